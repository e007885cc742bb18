//! What one file holds, as far as discovery cares.

use plimsoll_yaml::Node;

use crate::documents::{self, Deployer, Header};
use crate::path;

/// Kinds that alone are no reason for an environment.
const PODLESS_KINDS: [&str; 16] = [
    "AppProject",
    "ClusterRole",
    "ClusterRoleBinding",
    "Config",
    "ConfigMap",
    "CustomResourceDefinition",
    "ExternalSecret",
    "GitRepository",
    "HelmRepository",
    "Namespace",
    "OCIRepository",
    "Role",
    "RoleBinding",
    "SealedSecret",
    "Secret",
    "ServiceAccount",
];

/// The groups of files that configure a tool, and reach no cluster.
const TOOL_GROUPS: [&str; 7] = [
    "backstage.io",
    "k3d.io",
    "kind.x-k8s.io",
    "kubelet.config.k8s.io",
    "upgrade.cattle.io",
    "kustomize.config.k8s.io",
    "skaffold",
];

/// A custom resource that has none of these makes no pods and no nodes.
const POD_WORDS: [&str; 9] =
    ["ontainers", "image", "nstance", "limits", "achine", "nodeGroup", "odePool", "eplicas", "requests"];

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "a file may hold any mix of kinds")]
pub(super) struct Manifest {
    /// Whether it holds an object that may have to do with pods or nodes, or is broken.
    pub matters: bool,
    /// The kinds in it, if all are Plimsoll's own.
    pub own_kinds: Option<Vec<String>>,
    /// It may hold pods or nodes, or deploy what does.
    pub has_pods: bool,
    /// Some of that is more than a Job or a Pod.
    pub has_lasting_pods: bool,
    /// All of that is Flux's objects with no source, which can only patch others.
    pub is_patch: bool,
    /// All its objects configure a tool.
    pub is_for_tool: bool,
    pub has_flux: bool,
    pub has_argo: bool,
    pub has_releases: bool,
    /// The fixed start of each path that it deploys.
    pub targets: Vec<String>,
}

/// `None` if it holds no object.
pub(super) fn inspect(text: &str) -> Option<Manifest> {
    if !text.contains("apiVersion") {
        // An OpenTofu plan is input too.
        return text.contains("\"resource_changes\"").then(|| Manifest {
            matters: true,
            has_pods: true,
            has_lasting_pods: true,
            ..Manifest::default()
        });
    }
    let (mut manifest, mut has_objects) = (Manifest::default(), false);
    let is_valid = documents::each_object(text, |header, object, _| {
        let kinds = if has_objects { manifest.own_kinds.take() } else { Some(Vec::new()) };
        let kinds = kinds.filter(|_| header.group == "plimsoll.dev" && header.kind != "Project");
        manifest.own_kinds = kinds.map(|kinds| [kinds, vec![header.kind.clone()]].concat());
        let is_for_tool = TOOL_GROUPS.contains(&&*header.group);
        manifest.is_for_tool = is_for_tool && (manifest.is_for_tool || !has_objects);
        has_objects = true;
        let written = text.get(object.span().range()).unwrap_or_default();
        if !PODLESS_KINDS.contains(&&*header.kind) && !is_for_tool {
            manifest.matters = true;
            let has_pods = header.deployer().is_some() || POD_WORDS.iter().any(|word| written.contains(word));
            if has_pods {
                manifest.is_patch = is_patch(&header, object) && (manifest.is_patch || !manifest.has_pods);
            }
            manifest.has_pods |= has_pods;
            manifest.has_lasting_pods |=
                has_pods && !["Job", "PersistentVolumeClaim", "Pod"].contains(&&*header.kind);
        }
        match header.deployer() {
            Some(Deployer::Kustomization | Deployer::ResourceSet) => manifest.has_flux = true,
            Some(Deployer::Application | Deployer::ApplicationSet) => manifest.has_argo = true,
            Some(Deployer::HelmRelease) => manifest.has_releases = true,
            _ => return,
        }
        if header.deployer() != Some(Deployer::HelmRelease) {
            manifest.targets.extend(targets(written));
        }
    });
    let is_broken = !is_valid && !text.contains("{{");
    (manifest.matters, manifest.has_pods) = (manifest.matters || is_broken, manifest.has_pods || is_broken);
    manifest.has_lasting_pods |= is_broken;
    manifest.is_patch &= !is_broken;
    (has_objects || manifest.matters).then_some(manifest)
}

fn is_patch(header: &Header, object: Node<'_>) -> bool {
    matches!(header.deployer(), Some(Deployer::Kustomization | Deployer::HelmRelease))
        && ["spec.sourceRef", "spec.chartRef", "spec.chart.spec.sourceRef"]
            .iter()
            .all(|it| object.at(it).is_none())
}

/// A template cannot be parsed, so this goes by its words.
pub(super) fn skim(text: &str) -> Manifest {
    let has = |kind: &str, group: &str| {
        text.contains(group)
            && text.lines().any(|line| line.trim().replace('"', "") == format!("kind: {kind}"))
    };
    let has_argo = has("Application", "argoproj.io/") || has("ApplicationSet", "argoproj.io/");
    let has_flux = has("Kustomization", "kustomize.toolkit.fluxcd.io/");
    let targets = if has_argo || has_flux { targets(text) } else { Vec::new() };
    Manifest {
        has_flux,
        has_argo,
        has_releases: has("HelmRelease", "helm.toolkit.fluxcd.io/"),
        targets,
        ..Manifest::default()
    }
}

fn targets(text: &str) -> Vec<String> {
    let paths = text.split("path:").skip(1).filter_map(|rest| {
        let value = rest.trim_start_matches([' ', '"', '\'']);
        let end = value.find(['\n', '\r', '"', '\'', ',', '}', ' ', '{', '*', '$']).unwrap_or(value.len());
        let is_cut = value[end..].starts_with(['{', '*', '$']);
        let fixed = if is_cut { path::parent(&value[..end]) } else { &value[..end] };
        (value.starts_with('*') || !fixed.is_empty() && !fixed.starts_with('/'))
            .then(|| path::join("", fixed))
    });
    paths.collect()
}
