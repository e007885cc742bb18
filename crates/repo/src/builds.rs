//! What reading a repository gives. A `String` that names a file or folder is its path in the `Tree`.

use std::collections::BTreeSet;
use std::sync::Arc;

use plimsoll_base::{Feed, Place, Unread};

use crate::build::Release;
use crate::project::{PrometheusSpec, TerraformSource};
use crate::values::ObjectField;

#[derive(Clone, Debug, Default)]
pub struct Builds {
    pub environments: Vec<BuiltEnvironment>,
    /// The folders of the `terraform` sources in the environments that were not asked for.
    pub other_terraform: Vec<String>,
    /// The Project file, if one was read.
    pub project_file: Option<String>,
    /// The names of all the environments that it lists, if it lists any.
    pub listed: Option<Vec<String>>,
    /// The names of those that were not needed. They are there, and empty.
    pub unbuilt: BTreeSet<String>,
    /// Its machine type and region for environments with no pools.
    pub machine: Option<String>,
    pub region: Option<String>,
    /// Finding codes from the Project file, which this crate does not check.
    pub allow: Vec<(String, Place)>,
    pub deny: Vec<(String, Place)>,
    pub recommend: Vec<(String, Place)>,
    /// What the user should know and need not fix, such as a pinned revision or a repaired cache.
    pub notes: Vec<String>,
}

/// What one cluster gets.
#[derive(Clone, Debug, Default)]
pub struct BuiltEnvironment {
    pub name: String,
    /// A parent comes before its children.
    pub outputs: Vec<Output>,
    /// Files and folders of rules: the Project's, then its own.
    pub rules: Vec<String>,
    /// With paths in the tree.
    pub terraform: Vec<(TerraformSource, Place)>,
    pub prometheus: Option<PrometheusSpec>,
    pub kube_version: Option<plimsoll_base::KubeVersion>,
    pub unread: Vec<Unread>,
    /// What it deploys, and the user excludes, by name.
    pub left_out: Vec<(String, Feed)>,
}

/// One file or build.
#[derive(Clone, Debug)]
pub struct Output {
    /// Unique in its environment, and the same in every revision and edit of the tree.
    pub id: String,
    /// Such as "HelmRelease shop/web" or "kustomize overlays/prod". For a file, its name as the user writes it.
    pub label: String,
    /// Manifests, with the namespaces that the deployer gives them. Hooks and tests keep their annotations.
    pub text: Arc<str>,
    /// Where it is declared.
    pub place: Place,
    /// The files that it was made from, in order. Those of its parents shape it too.
    pub files: Vec<String>,
    /// The id of the output that holds its HelmRelease, Kustomization or Application.
    pub parent: Option<String>,
    pub made: OutputKind,
    /// Whether its HelmReleases, Kustomizations and Applications are followed.
    pub is_followed: bool,
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "an output's text is far larger")]
pub enum OutputKind {
    File {
        path: String,
        /// False if Argo CD gives its objects a namespace, so that `text` is not the file's.
        is_as_written: bool,
        /// Found in a folder, so it may be no manifest at all.
        is_from_folder: bool,
    },
    Kustomize(Overlay),
    Helm(Arc<Release>),
    /// By `command` or `helmfile`, or the Applications of an ApplicationSet.
    Program,
}

/// A kustomize build, alone or as Flux or Argo CD runs it.
#[derive(Clone, Debug, Default)]
pub struct Overlay {
    pub folder: String,
    /// The folder's kustomization file. Flux needs none.
    pub kustomization: Option<String>,
    /// Every kustomization file that is read, each after those that it includes.
    pub kustomizations: Vec<String>,
    /// The list of patches that Flux or Argo CD adds, whether or not it is set.
    pub patches: Option<ObjectField>,
    /// The Flux variables that the build uses.
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// `None` if it is unknown or comes from a Secret.
    pub value: Option<String>,
    /// Where it is set. `None` if it is unknown, takes its default, or comes from the Project file.
    pub field: Option<ObjectField>,
}

impl Output {
    /// The file, if `text` is just what it holds.
    pub fn plain_file(&self) -> Option<&str> {
        match &self.made {
            OutputKind::File { path, is_as_written: true, .. } => Some(path),
            _ => None,
        }
    }
}

impl BuiltEnvironment {
    /// The ids of the outputs that are absent or partial.
    pub fn incomplete(&self) -> impl Iterator<Item = &String> {
        self.unread.iter().flat_map(|unread| &unread.outputs)
    }

    /// Why it is not whole: what fails to build comes first.
    pub fn first_fault(&self) -> Option<&Unread> {
        self.unread.iter().rev().max_by_key(|unread| unread.kind)
    }

    pub fn output(&self, id: &str) -> Option<&Output> {
        self.outputs.iter().find(|output| output.id == id)
    }
}
