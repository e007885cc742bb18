//! Something that may be a root.

use std::collections::BTreeSet;

use super::manifest::Manifest;
use crate::follow::Reader;
use crate::path;
use crate::project::{EnvironmentSpec, SourceSpec};

/// What building a candidate may reach.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Deploys {
    #[default]
    Nothing,
    /// Through kustomize's `helmCharts`.
    Charts,
    Releases,
    /// Through Kustomizations and Applications.
    Anything,
    /// The same, and it is a Flux cluster, by its files or its path.
    Cluster,
}

#[derive(Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is known apart from the others")]
pub(super) struct Candidate {
    pub name: String,
    /// Its folder, or its first file.
    pub key: String,
    /// If another root reaches all of these, it is none.
    pub marks: Vec<String>,
    pub environments: Vec<EnvironmentSpec>,
    pub deploys: Deploys,
    pub needs_flux: bool,
    /// Flux was bootstrapped in it, so it is a root whatever else reaches it.
    pub is_cluster: bool,
    pub targets: Vec<String>,
    /// Its files show that it has no pods and no nodes.
    pub is_empty: bool,
    /// It has only Jobs and Pods, which nothing deploys.
    pub is_one_off: bool,
    /// It has only patches, and nothing that they apply to.
    pub is_patch: bool,
    /// It is a chart that another needs, from wherever it is published.
    pub is_dependency: bool,
}

impl Candidate {
    pub(super) fn new<'m>(
        key: &str,
        marks: Vec<String>,
        environments: Vec<EnvironmentSpec>,
        manifests: impl IntoIterator<Item = &'m Manifest>,
    ) -> Self {
        let name = format!("{key} {}", environments.first().map_or("", |environment| &environment.name));
        let mut candidate = Self { name, key: key.into(), marks, environments, ..Self::default() };
        for manifest in manifests {
            candidate.deploys = candidate.deploys.max(match manifest {
                _ if manifest.has_flux && key.split('/').any(|name| name.starts_with("cluster")) => {
                    Deploys::Cluster
                }
                _ if manifest.has_flux || manifest.has_argo => Deploys::Anything,
                _ if manifest.has_releases => Deploys::Releases,
                _ => Deploys::Nothing,
            });
            candidate.needs_flux |= manifest.has_flux || manifest.has_releases;
            candidate.targets.extend(manifest.targets.iter().cloned());
        }
        candidate
    }

    /// What a person would call it.
    pub(super) fn paths(self) -> Vec<String> {
        if self.key.ends_with('*') { self.marks } else { vec![self.key] }
    }

    pub(super) fn may_reach(&self, other: &Self) -> bool {
        self.targets.iter().any(|target| path::under(target, &other.key).is_some())
    }

    pub(super) fn is_among(&self, reached: &BTreeSet<String>) -> bool {
        // A chart of Applications is often named with values that only a bootstrap knows. Unless that got as far
        // as building it, its own values files say more.
        let has_variants = self.deploys == Deploys::Anything && self.environments.len() > 1;
        !self.is_cluster
            && ((reached.contains(&self.key) && !has_variants)
                || (!self.marks.is_empty() && self.marks.iter().all(|mark| reached.contains(mark))))
    }
}

/// Each source comes with the file or folder that stands for its place.
pub(super) fn environment(
    reader: &Reader,
    path: &str,
    sources: impl IntoIterator<Item = (SourceSpec, String)>,
) -> EnvironmentSpec {
    let (sources, places) =
        sources.into_iter().map(|(source, file)| (source, reader.tree.place(&file, 1))).unzip();
    EnvironmentSpec {
        name: path::relative(&reader.folder, path),
        sources,
        places,
        ..EnvironmentSpec::default()
    }
}
