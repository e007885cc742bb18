//! Reads what a command is given: files, folders, pipes and builds.

mod files;
mod kustomize;
mod walk;

use std::path::PathBuf;

pub use files::{add_file, files};
use plimsoll_base::Error;
pub use walk::is_stdin;

use crate::input::Input;
use crate::options::Progress;

#[derive(Clone, Default)]
pub struct Request {
    pub paths: Vec<PathBuf>,
    /// Folders to build, each into an environment.
    pub kustomize: Vec<PathBuf>,
    /// Context for every environment.
    pub rules: Vec<PathBuf>,
}

pub fn load(request: &Request, progress: &dyn Progress) -> Result<Input, Error> {
    let mut input = files(&request.paths, &request.rules)?;
    kustomize::add(&mut input, &request.kustomize, progress)?;
    Ok(input)
}
