//! `-k DIR`: input from `kubectl kustomize`.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use plimsoll_yaml::{self as yaml, Node};
use rayon::prelude::*;

use super::walk::Candidate;
use super::{Role, Source, Sources};
use crate::failure::Failure;
use crate::output::progress;

const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// What Plimsoll needs to know about a kustomization file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Kustomization {
    pub file: PathBuf,
    /// The files that it lists as patches.
    pub patch_files: Vec<PathBuf>,
    pub has_patches_key: bool,
    name_prefix: String,
    name_suffix: String,
}

impl Kustomization {
    /// `None` if the folder has none that can be read.
    pub(super) fn in_folder(folder: &Path) -> Option<Self> {
        let file = NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())?;
        let text = super::read(Some(&file)).ok()?;
        let document = yaml::first_map(&text)?;
        let root = document.root();
        let patches = root.items_at("patchesStrategicMerge").chain(root.items_at("patches"));
        let names = patches.map(|item| item.get("path").unwrap_or(item)).filter_map(Node::text);
        Some(Self {
            file,
            patch_files: names.flat_map(|name| folder.join(name).canonicalize()).collect(),
            has_patches_key: root.entry("patches").is_some(),
            name_prefix: root.text_at("namePrefix").unwrap_or_default().into(),
            name_suffix: root.text_at("nameSuffix").unwrap_or_default().into(),
        })
    }

    /// The name by which its own patches know an object of its build. They run before it renames anything.
    pub(crate) fn name_for_patches<'a>(&self, built: &'a str) -> &'a str {
        built
            .strip_prefix(&self.name_prefix)
            .and_then(|name| name.strip_suffix(&self.name_suffix))
            .unwrap_or(built)
    }
}

impl Source {
    pub(crate) fn is_kustomization(&self) -> bool {
        self.path.as_ref().is_some_and(|path| NAMES.iter().any(|name| path.ends_with(name)))
    }
}

/// Adds each folder's build as one source.
pub(super) fn add(sources: &mut Sources, folders: &[PathBuf]) -> Result<(), Failure> {
    if !folders.is_empty() {
        progress::stage("Running kubectl kustomize", 0);
    }
    let builds: Vec<_> = folders.par_iter().map(|folder| build(folder)).collect();
    for (folder, text) in folders.iter().zip(builds) {
        let shown = folder.components().as_path().display();
        let name = format!("<kustomize {shown}>");
        let candidate =
            Candidate { name, path: None, folder: None, role: Role::Input, is_from_folder: false };
        sources.push(candidate, text?, false).build =
            Some(Kustomization::in_folder(folder).unwrap_or_default());
    }
    Ok(())
}

fn build(folder: &Path) -> Result<String, Failure> {
    let shown = folder.display();
    let output = Command::new("kubectl").args(["kustomize", "--"]).arg(folder).stdin(Stdio::null()).output();
    let pipe = |flags: &str| format!("kustomize build {flags}{shown} | plimsoll … -");
    let output = output.map_err(|error| {
        let why = if error.kind() == io::ErrorKind::NotFound {
            "it is not on PATH".into()
        } else {
            error.to_string()
        };
        Failure::new(
            format!("-k needs kubectl, and {why}"),
            format!("install it, or pipe a build in: {}", pipe("")),
        )
    })?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let said = said.trim().rsplit_once("error: ").map_or(said.trim(), |(_, last)| last);
        let needs = [
            ("plugins disabled", "--enable-alpha-plugins --enable-exec"),
            ("--enable-helm", "--enable-helm"),
        ];
        let help = match needs.iter().find(|(sign, _)| said.contains(sign)) {
            Some((_, flags)) => {
                format!("-k runs no other program, so pipe the build in: {}", pipe(&format!("{flags} ")))
            }
            None => "name a folder that `kubectl kustomize` can build".into(),
        };
        return Err(Failure::new(format!("kubectl kustomize {shown} failed: {said}"), help));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
