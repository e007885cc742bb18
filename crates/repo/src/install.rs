//! Helm releases that another tool's language declares, such as a `helm_release` in HCL.

use plimsoll_base::Place;

use crate::build::Builder;
use crate::builds::BuiltEnvironment;
use crate::exclude::Exclude;
use crate::follow::{Reader, follow, split};
use crate::project::{EnvironmentSpec, HelmSource, ProjectFile, SourceSpec};
use crate::tree::Tree;

/// Builds them with the local copies and versions that the Project file gives the environment of this name.
pub fn install(
    tree: &Tree,
    builder: &Builder,
    project_file: Option<&str>,
    name: &str,
    all: Vec<(HelmSource, Place)>,
) -> BuiltEnvironment {
    let project = project_file.and_then(|file| ProjectFile::read(tree, file).ok()).unwrap_or_default();
    let listed = project.spec.environments.iter().find(|spec| spec.name == name).cloned().unwrap_or_default();
    let (sources, places) = all.into_iter().map(|(source, place)| (SourceSpec::Helm(source), place)).unzip();
    let spec = EnvironmentSpec { sources, places, ..listed };
    let followed = follow(&Reader::new(tree, builder, &project, Exclude::default()), &spec);
    let mut whole = BuiltEnvironment { name: name.into(), ..BuiltEnvironment::default() };
    // What the releases have Argo CD send elsewhere is no part of this cluster.
    for (index, part) in split(&followed, &whole.clone(), None).into_iter().enumerate() {
        whole.outputs.extend(part.outputs.into_iter().filter(|output| index == 0 || output.parent.is_none()));
        whole.unread.extend(part.unread);
    }
    whole
}
