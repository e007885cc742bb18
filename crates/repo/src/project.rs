//! The Project file, `plimsoll.yaml`.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_base::{Error, KubeVersion, Place, Span, text};
use plimsoll_yaml::Node;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::tree::Tree;
use crate::{path, values};

pub const PROJECT_FILE: &str = "plimsoll.yaml";
pub(crate) const API_VERSION: &str = "plimsoll.dev/v1";
/// A larger file of another name is taken for manifests, so that it is not read twice.
const MAX_PROJECT_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Project {
    api_version: String,
    kind: String,
    #[serde(default, rename = "metadata")]
    _metadata: Value,
    #[serde(default)]
    spec: ProjectSpec,
}

/// Says what each cluster gets. It is a file only, and its paths are relative to it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectSpec {
    /// Files and folders to leave out, as patterns of `.gitignore`.
    pub exclude: Vec<String>,
    /// Files and folders of rules for every environment, as `-r` takes.
    pub rules: Vec<String>,
    /// Finding codes to leave out, as `--allow` takes.
    pub allow: Vec<String>,
    /// Finding codes that fail the run, as `--deny` takes.
    pub deny: Vec<String>,
    /// As `--machine` takes: an environment with no pools gets one autoscaled pool of this type.
    pub machine: Option<String>,
    /// The region of that pool.
    pub region: Option<String>,
    /// Settings for `recommend`, each as `--tune` takes.
    pub recommend: Vec<String>,
    /// A local folder or archive to use for the remote chart or dependency of each name.
    pub charts: BTreeMap<String, String>,
    /// A checkout to use for the Git or OCI source at each URL.
    pub repositories: BTreeMap<String, String>,
    /// One for each cluster. With none, they are found as `--build` finds them.
    pub environments: Vec<EnvironmentSpec>,
}

/// What one cluster gets.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct EnvironmentSpec {
    /// What `--env` and reports call it.
    pub name: String,
    /// Applications, Kustomizations and HelmReleases are followed out of every source.
    pub sources: Vec<SourceSpec>,
    /// Files and folders of rules for this environment alone.
    #[serde(default)]
    pub rules: Vec<String>,
    /// Flux substitutions that are not in Git, and environment variables for helmfile.
    #[serde(default)]
    pub variables: BTreeMap<String, Value>,
    /// The version of Kubernetes whose rules apply, and that charts are told. The default is the live server's, or "1.34".
    #[serde(default)]
    pub kube_version: Option<String>,
    /// The APIs that charts are told the cluster has, such as `monitoring.coreos.com/v1`.
    #[serde(default)]
    pub api_versions: Vec<String>,
    /// Keeps only what Argo CD sends to the cluster of this name or server.
    #[serde(default)]
    pub destination: Option<String>,
    /// Where `recommend` asks for its measured use.
    #[serde(default)]
    pub prometheus: Option<PrometheusSpec>,
    /// Where each source is written.
    #[serde(skip)]
    pub(crate) places: Vec<Place>,
    /// Nothing is followed out of its sources.
    #[serde(skip)]
    pub(crate) is_shallow: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum SourceSpec {
    /// A cluster's folder, as Flux applies it, or one file.
    Flux(String),
    /// A file or folder of Applications and ApplicationSets.
    Argocd(String),
    /// A folder with a kustomization.
    Kustomize(String),
    /// A Helm release.
    Helm(HelmSource),
    /// The releases of a helmfile. It needs `--allow-exec`.
    Helmfile(HelmfileSource),
    /// A program that prints manifests, and its arguments. It needs `--allow-exec`.
    Command(Vec<String>),
    /// A file or folder that is read as written.
    Files(String),
    /// An OpenTofu or Terraform root module.
    Terraform(TerraformSource),
}

impl SourceSpec {
    /// Those that are relative to the Project file.
    pub(crate) fn paths(&mut self) -> Vec<&mut String> {
        match self {
            Self::Flux(path) | Self::Argocd(path) | Self::Kustomize(path) | Self::Files(path) => vec![path],
            Self::Helm(HelmSource { chart, repo, values, .. }) => {
                let is_local = repo.is_none() && !chart.starts_with("oci://");
                values.iter_mut().chain(is_local.then_some(chart)).collect()
            }
            Self::Helmfile(source) => vec![&mut source.file],
            Self::Terraform(TerraformSource { dir, repo, .. }) => {
                Vec::from_iter(repo.is_none().then_some(dir))
            }
            Self::Command(_) => Vec::new(),
        }
    }
}

const SOURCES: [&str; 8] =
    ["flux", "argocd", "kustomize", "helm", "helmfile", "command", "files", "terraform"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HelmSource {
    /// A folder or archive, an `oci://` URL, or the chart's name in `repo`.
    pub chart: String,
    /// The URL of a Helm repository or OCI registry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repo: Option<String>,
    /// The version or range of a remote chart. The default is the newest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The default is the chart's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
    /// For the release, and for objects that name none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// Values files. A later one wins.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
    #[serde(skip)]
    pub inline: Option<Box<Inline>>,
}

/// What a release has in place of values files, if another tool's language declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inline {
    pub label: String,
    pub values: Value,
    pub written: std::sync::Arc<[crate::values::Written]>,
    /// Some values are unknown, so the chart's schema cannot judge them.
    pub has_placeholders: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HelmfileSource {
    /// The helmfile, or a folder of them.
    pub file: String,
    /// As `helmfile --environment` takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct TerraformSource {
    /// The root module's folder: in `repo`, or else from this file. That may lead into a checkout under `repositories`.
    pub dir: String,
    /// The URL of the Git repository that holds it, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repo: Option<String>,
    /// The branch, tag, commit or range of versions in `repo`. The default is its default branch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub r#ref: Option<String>,
    /// As `--var-file` takes, relative to `dir`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub var_files: Vec<String>,
    /// As `--workspace` takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    /// The cluster whose pools count, if the module has several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
}

/// A Prometheus, or a store with its API. Credentials come from flags and variables, never from this file.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PrometheusSpec {
    /// What `/api/v1/query` is under.
    pub url: String,
    /// Labels that this cluster's series have, in a store of several clusters.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    /// Headers that are no secret, such as a tenant's.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
}

/// A Project with the places that later messages need.
#[derive(Default)]
pub(crate) struct ProjectFile {
    pub folder: String,
    pub spec: ProjectSpec,
    pub allow: Vec<(String, Place)>,
    pub deny: Vec<(String, Place)>,
    pub recommend: Vec<(String, Place)>,
}

/// Whether an environment of the Project in `file` has the Prometheus at `url`.
pub fn names_prometheus(tree: &Tree, file: &str, url: &str) -> bool {
    let environments =
        ProjectFile::read(tree, file).map(|project| project.spec.environments).unwrap_or_default();
    environments.into_iter().any(|each| each.prometheus.is_some_and(|prometheus| prometheus.url == url))
}

/// The Project file that `path` is, or that its folder holds.
pub fn project_file(tree: &Tree, path: &str) -> Option<String> {
    let is_named = tree.is_file(path);
    let file = if is_named { path.to_owned() } else { path::join(path, PROJECT_FILE) };
    let limit = if path::name(&file) == PROJECT_FILE { crate::MAX_FILE_BYTES } else { MAX_PROJECT_BYTES };
    let bytes = tree.resolve(&file).and_then(|target| tree.read_resolved(&target, limit)).ok()?;
    let text = Some(text::decode(bytes)).filter(|text| text.contains("Project"))?;
    // A file of that name may hold rules instead, and a broken Project must still get its error.
    let is_project = match plimsoll_yaml::first_map(&text) {
        Some(document) => {
            let root = document.root();
            let is_ours =
                root.text_at("apiVersion").is_some_and(|version| version.starts_with("plimsoll.dev"));
            root.text_at("kind") == Some("Project") && (is_ours || path::name(&file) == PROJECT_FILE)
        }
        None => path::name(&file) == PROJECT_FILE,
    };
    is_project.then_some(file)
}

type Fault = (Span, Error);

impl ProjectFile {
    pub(crate) fn read(tree: &Tree, file: &str) -> Result<Self, Error> {
        let text = tree.read(file)?;
        let place = |span: Span| tree.place(file, values::line_at(&text, span.range().start));
        Self::parse(tree, &text, path::parent(file), &place)
            .map_err(|(span, error)| Error::new(format!("{}: {}", place(span), error.message), error.help))
    }

    fn parse(tree: &Tree, text: &str, folder: &str, place: &dyn Fn(Span) -> Place) -> Result<Self, Fault> {
        let mut documents = Vec::new();
        for chunk in plimsoll_yaml::split(text, 0) {
            let parsed = plimsoll_yaml::parse(chunk).map_err(|e| (e.span, Error::new(e.message, e.help)))?;
            documents.extend(parsed.into_iter().filter(|document| !document.root().is_null()));
        }
        let [document] = &documents[..] else {
            let span = documents.get(1).map_or(Span::NONE, |document| document.root().span());
            return Err((
                span,
                Error::new("a Project file holds one document", "move the others to a file under `rules`"),
            ));
        };
        let root = document.root();
        check(tree, root, folder)?;
        let project: Project = plimsoll_yaml::decode(root).map_err(|error| {
            let help = error.help.unwrap_or_else(|| "see docs/guides/projects.md for the file's keys".into());
            (error.span, Error::new(error.message, help))
        })?;
        if project.api_version != API_VERSION || project.kind != "Project" {
            let message = format!("`{}` is not a version of Project", project.api_version);
            return Err((root.span(), Error::new(message, format!("write `apiVersion: {API_VERSION}`"))));
        }
        let mut spec = project.spec;
        for (environment, node) in spec.environments.iter_mut().zip(root.items_at("spec.environments")) {
            if let Some(text) =
                environment.kube_version.as_ref().filter(|text| KubeVersion::parse(text).is_none())
            {
                let error = Error::new(
                    format!("`{text}` is not a version of Kubernetes"),
                    "write one such as \"1.34\"",
                );
                return Err((node.get("kubeVersion").unwrap_or(node).span(), error));
            }
            environment.places = node.items_at("sources").map(|source| place(source.span())).collect();
        }
        let codes =
            |key| root.items_at(key).filter_map(|code| Some((code.text()?.into(), place(code.span()))));
        Ok(Self {
            folder: folder.into(),
            spec,
            recommend: codes("spec.recommend").collect(),
            allow: codes("spec.allow").collect(),
            deny: codes("spec.deny").collect(),
        })
    }
}

/// What the types cannot say.
fn check(tree: &Tree, root: Node<'_>, folder: &str) -> Result<(), Fault> {
    let fault = |node: Node<'_>, message: String, help: &str| Err((node.span(), Error::new(message, help)));
    let mut names = BTreeSet::new();
    for environment in root.items_at("spec.environments") {
        if let Some(node) = environment.get("name")
            && let Some(name) = node.text()
            && (name.is_empty() || !names.insert(name))
        {
            return fault(
                node,
                format!("the name `{name}` is empty or taken"),
                "give each environment its own name",
            );
        }
        if let Some(sources) =
            environment.get("sources").filter(|list| list.is_list() && list.items().count() == 0)
        {
            return fault(
                sources,
                "the environment has no source".into(),
                "add one, such as `- kustomize: prod`",
            );
        }
        for source in environment.items_at("sources") {
            let [entry] = source.entries()[..] else {
                return fault(
                    source,
                    "a source is a map with one key".into(),
                    "write each as `- kustomize: prod`",
                );
            };
            let kind = entry.name();
            if !SOURCES.contains(&&*kind) {
                return fault(
                    entry.key,
                    format!("`{kind}` is not a source"),
                    &text::suggestion(&kind, &SOURCES),
                );
            }
            if kind == "command" && entry.value.items().count() == 0 {
                return fault(
                    entry.key,
                    "`command` names no program".into(),
                    "write a list: `[tk, show, prod]`",
                );
            }
        }
        if let Some(entry) =
            environment.entries_at("variables").iter().find(|entry| entry.value.text().is_none())
        {
            return fault(
                entry.key,
                format!("the variable `{}` is not text", entry.name()),
                "give it one value",
            );
        }
    }
    let own_rules = root.items_at("spec.environments").flat_map(|environment| environment.items_at("rules"));
    for rule in root.items_at("spec.rules").chain(own_rules) {
        let path = path::join_inside(folder, rule.text().unwrap_or_default())
            .map_err(|error| (rule.span(), error))?;
        tree.resolve(&path).map_err(|error| (rule.span(), error.of(&tree.shown(&path))))?;
        if !tree.exists(&path) {
            return fault(
                rule,
                format!("{} does not exist", tree.shown(&path)),
                "paths are relative to this file",
            );
        }
    }
    Ok(())
}
