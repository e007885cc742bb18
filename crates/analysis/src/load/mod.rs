//! Reads what a command is given: files, folders, pipes and builds.

mod files;
mod project;

use std::path::{Path, PathBuf};

pub use files::{files, is_stdin};
use plimsoll_base::{Error, UnreadKind};
use plimsoll_repo::feed::Needed;
use plimsoll_repo::kustomization::Kustomization;
use plimsoll_repo::{Builder, Tree, project_file};

use crate::input::{Input, InputMode, Terraform};
use crate::terraform::{self, TerraformSettings};

#[derive(Clone, Default)]
pub struct Request {
    pub paths: Vec<PathBuf>,
    /// Folders to build, each into an environment.
    pub kustomize: Vec<PathBuf>,
    /// Context for every environment.
    pub rules: Vec<PathBuf>,
    /// The paths are read as they deploy, and not as they are written.
    pub build: bool,
    /// Names, with wildcards. None means all.
    pub environments: Vec<String>,
    /// Patterns as in `.gitignore`, from the working directory.
    pub exclude: Vec<String>,
    /// A path or an environment may be missing, as on one side of a comparison.
    pub may_be_absent: bool,
    pub terraform: TerraformSettings,
}

impl Request {
    /// Says in full what a Project file implies: `build`, and with no path the working directory.
    pub fn with_project(mut self) -> Self {
        let here = [PathBuf::from(".")];
        let has_input = !self.paths.is_empty() || !self.kustomize.is_empty();
        if let [path] = if has_input { &self.paths[..] } else { &here } {
            self.build |= is_project(path);
        }
        if self.build && !has_input {
            self.paths = here.into();
        }
        self
    }

    /// The repository that its input is in.
    pub fn tree(&self, builder: &Builder) -> Result<Tree, Error> {
        let first = self.paths.iter().chain(&self.kustomize).next().map_or(Path::new("."), PathBuf::as_path);
        let tree = Tree::working(first)?.fetching(!builder.settings().offline);
        // Outside Git, a base may lie anywhere.
        let overlays =
            self.kustomize.iter().filter_map(|folder| Kustomization::at(&tree, &tree.path_of(folder)));
        let files =
            overlays.flat_map(|overlay| overlay.files(&tree)).filter(|file| Kustomization::is_file(file));
        Ok(tree.widened(files))
    }
}

fn is_project(path: &Path) -> bool {
    Tree::working(path).is_ok_and(|tree| project_file(&tree, &tree.path_of(path)).is_some())
}

/// Reads the working tree.
pub fn load(request: &Request, builder: &Builder) -> Result<Input, Error> {
    if !request.kustomize.is_empty() && !builder.has_kustomize() {
        let help = "install one, or pipe a build in: kustomize build DIR | plimsoll … -";
        return Err(Error::new("-k needs kubectl or kustomize, and neither is on PATH", help));
    }
    let input = load_from(&request.tree(builder)?, request, None, builder)?;
    // Like a file that is named, a folder of `-k` is needed whole.
    match input
        .environments
        .iter()
        .flat_map(|each| &each.unread)
        .find(|it| it.kind == UnreadKind::BuildFailed)
    {
        Some(failed) if input.mode == InputMode::Kustomize => {
            Err(Error::new(format!("{} does not build: {}", failed.what, failed.reason), &failed.help))
        }
        _ => Ok(input),
    }
}

/// Reads any tree: the working one, a revision, or one with edits. Without `needed`, every environment is built.
pub fn load_from(
    tree: &Tree,
    request: &Request,
    needed: Option<Needed>,
    builder: &Builder,
) -> Result<Input, Error> {
    let has_builds = request.build || !request.kustomize.is_empty();
    if !has_builds && !request.environments.is_empty() {
        return Err(Error::new(
            "--env picks among a project's environments, and there is none",
            "add --build",
        ));
    }
    if request.build && request.paths.iter().any(|path| is_stdin(path)) {
        return Err(Error::new("standard input cannot be built", "name a folder, or leave out --build"));
    }
    let paths = if request.build { &[] } else { &request.paths[..] };
    let mut input = files::read_all(tree, paths, &request.rules, request)?;
    if has_builds {
        project::add(&mut input, request, needed, builder)?;
    }
    input.terraform = Terraform { settings: request.terraform.clone(), may_be_absent: request.may_be_absent };
    input.loader = Some(Loader { builder: builder.clone(), request: request.clone() });
    terraform::configure(&mut input)?;
    input.notes.extend(tree.notes());
    Ok(input)
}

/// Reads the same input from another tree, as the proof of an edit does.
#[derive(Clone)]
pub struct Loader {
    pub builder: Builder,
    request: Request,
}

impl Loader {
    /// Whether some environments were not asked for.
    pub fn is_narrowed(&self) -> bool {
        !self.request.environments.is_empty()
    }

    /// It gives those environments too. Standard input is left out.
    pub fn read(&self, tree: &Tree, needed: Option<Needed>) -> Result<Input, Error> {
        let mut whole = Request { environments: Vec::new(), may_be_absent: true, ..self.request.clone() };
        whole.paths.retain(|path| !is_stdin(path));
        whole.rules.retain(|path| !is_stdin(path));
        load_from(tree, &whole, needed, &self.builder)
    }
}
