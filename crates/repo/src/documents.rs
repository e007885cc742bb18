//! The objects in a text of manifests.

use std::ops::Range;
use std::sync::Arc;

use plimsoll_yaml::{Document, Node};

/// Kinds with no namespace, besides those that start with `Cluster`. A wrong guess at another changes no size.
const CLUSTER_KINDS: [&str; 17] = [
    "APIService",
    "CustomResourceDefinition",
    "EC2NodeClass",
    "GatewayClass",
    "IngressClass",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "NodePool",
    "PersistentVolume",
    "PriorityClass",
    "ResourceFlavor",
    "RuntimeClass",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
];

/// Part of an API group, with its kinds that make nodes: Crossplane's providers, Config Connector, AWS's and Azure's
/// operators, and Gardener, Rancher, OpenShift and Kubermatic.
const POOL_KINDS: [(&str, &[&str]); 12] = [
    ("eks.aws.", &["NodeGroup"]),
    ("container.gcp.", &["Cluster", "NodePool"]),
    (
        "containerservice.azure.",
        &["KubernetesCluster", "KubernetesClusterNodePool", "ManagedCluster", "ManagedClustersAgentPool"],
    ),
    ("container.cnrm.cloud.google.com", &["ContainerCluster", "ContainerNodePool"]),
    ("eks.services.k8s.aws", &["Nodegroup"]),
    ("core.gardener.cloud", &["Shoot"]),
    ("provisioning.cattle.io", &["Cluster"]),
    ("hypershift.openshift.io", &["NodePool"]),
    ("hive.openshift.io", &["MachinePool"]),
    ("machine.openshift.io", &["MachineSet"]),
    ("cluster.k8s.io", &["MachineDeployment"]),
    ("kubeone.k8c.io", &["KubeOneCluster"]),
];

/// What names an object.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Header {
    /// The `apiVersion` without its version. Empty for Kubernetes's core.
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Header {
    pub(crate) fn of(object: Node<'_>) -> Option<Self> {
        let (version, kind) = (object.text_at("apiVersion")?, object.text_at("kind")?);
        let text = |path| object.text_at(path).unwrap_or_default().to_owned();
        let group = version.split_once('/').map_or("", |(group, _)| group).into();
        Some(Self {
            group,
            kind: kind.into(),
            namespace: text("metadata.namespace"),
            name: text("metadata.name"),
        })
    }

    pub(crate) fn deployer(&self) -> Option<Deployer> {
        match (self.group.as_str(), self.kind.as_str()) {
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Some(Deployer::Kustomization),
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Some(Deployer::HelmRelease),
            ("argoproj.io", "Application") => Some(Deployer::Application),
            ("argoproj.io", "ApplicationSet") => Some(Deployer::ApplicationSet),
            ("fluxcd.controlplane.io", "ResourceSet") => Some(Deployer::ResourceSet),
            ("helm.cattle.io", "HelmChart")
            | ("helm.fluxcd.io", "HelmRelease")
            | ("helm.crossplane.io" | "helm.m.crossplane.io", "Release")
            | ("fleet.cattle.io", "GitRepo" | "HelmOp")
            | ("kappctrl.k14s.io", "App")
            | ("packaging.carvel.dev", "PackageInstall")
            | ("configsync.gke.io", "RootSync" | "RepoSync")
            | ("kro.run", "ResourceGraphDefinition")
            | ("addons.cluster.x-k8s.io", "HelmChartProxy")
            | ("config.projectsveltos.io", "ClusterProfile" | "Profile")
            | ("gitops.kluctl.io", "KluctlDeployment") => Some(Deployer::Other),
            (group, kind) => {
                let is_kind = |(part, kinds): &(&str, &[&str])| kinds.contains(&kind) && group.contains(part);
                POOL_KINDS.iter().any(is_kind).then_some(Deployer::Pools)
            }
        }
    }
}

impl std::fmt::Display for Header {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}

/// A kind whose objects deploy others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Deployer {
    Kustomization,
    HelmRelease,
    Application,
    ApplicationSet,
    ResourceSet,
    /// It makes nodes, which Plimsoll does not read.
    Pools,
    /// One that Plimsoll does not follow.
    Other,
}

/// Those of a text's documents that parse.
pub fn parsed(text: &str) -> Vec<Document<'_>> {
    plimsoll_yaml::split(text, 0).into_iter().flat_map(plimsoll_yaml::parse).flatten().collect()
}

/// Calls `visit` with each object, also those in a `List`, and with its document's bytes.
/// Returns whether every document parses.
pub(crate) fn each_object(text: &str, mut visit: impl FnMut(Header, Node<'_>, Range<usize>)) -> bool {
    let mut is_valid = true;
    for chunk in plimsoll_yaml::split(text, 0) {
        let documents = plimsoll_yaml::parse(chunk).inspect_err(|_| is_valid = false).unwrap_or_default();
        for root in documents.iter().map(Document::root) {
            let is_list = root.text_at("kind").is_some_and(|kind| kind.ends_with("List"))
                && root.get("items").is_some();
            let objects: Vec<Node> = if is_list { root.items_at("items").collect() } else { vec![root] };
            for (header, object) in
                objects.into_iter().filter_map(|object| Some((Header::of(object)?, object)))
            {
                visit(header, object, chunk.offset..chunk.offset + chunk.text.len());
            }
        }
    }
    is_valid
}

/// The text with `namespace` in each object that needs one and has none. It is the same `Arc` if none does.
pub(crate) fn with_namespace(text: Arc<str>, namespace: Option<&str>) -> Arc<str> {
    let Some(namespace) = namespace.filter(|namespace| !namespace.is_empty()) else { return text };
    let is_plain = namespace.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && plimsoll_yaml::Scalar::from_plain(namespace) == plimsoll_yaml::Scalar::Text(namespace);
    let quoted = serde_json::Value::from(namespace).to_string();
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    each_object(&text, |header, object, _| {
        let is_global = CLUSTER_KINDS.contains(&&*header.kind)
            || header.kind.strip_prefix("Cluster").is_some_and(|rest| !rest.is_empty());
        let Some(metadata) = object.get("metadata").filter(|_| header.namespace.is_empty() && !is_global)
        else {
            return;
        };
        let entry = metadata.entry("namespace");
        let Some(first) = entry.or(metadata.written_entries().next()) else { return };
        let at = first.key.span().range().start;
        let value = if is_plain && !metadata.is_flow() { namespace } else { &quoted };
        edits.push(match entry {
            Some(entry) => {
                let written = entry.value.span().range();
                let end = if written.is_empty() {
                    text[at..].find(':').map_or(at, |colon| at + colon + 1)
                } else {
                    written.end
                };
                (at..end.max(at), format!("\"namespace\": {value}"))
            }
            None if metadata.is_flow() => (at..at, format!("\"namespace\": {value}, ")),
            None => {
                let line = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
                let indent = text[line..].len() - text[line..].trim_start_matches(' ').len();
                (line..line, format!("{:indent$}namespace: {value}\n", ""))
            }
        });
    });
    if edits.is_empty() { text } else { spliced(&text, edits).into() }
}

/// An edit that overlaps an earlier one is dropped: two objects may share their metadata through an alias.
pub(crate) fn spliced(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    edits.dedup();
    let (mut result, mut done) = (String::with_capacity(text.len() + 64), 0);
    for (range, new) in edits {
        if let Some(kept) = text.get(done..range.start) {
            result.push_str(kept);
            result.push_str(&new);
            done = range.end;
        }
    }
    result + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fills_only_missing_namespaces() {
        let cases = [
            ("kind: Pod\nmetadata:\n  name: a\n", "1"),
            ("kind: Pod\nmetadata: {name: a}\n", "1"),
            ("kind: Pod\nmetadata:\n  namespace:\n  name: a\n", "1"),
            ("kind: Pod\nmetadata:\n  name: a\n  namespace: \"\" # none\n", "1"),
            ("kind: Pod\nmetadata:\n  &key name: a\n", "1"),
            ("kind: Pod\nmetadata: {name: a, namespace: own}\n", "own"),
            ("kind: List\nitems:\n- apiVersion: v1\n  kind: Pod\n  metadata:\n    name: a\n", "1"),
            ("kind: Cluster\nmetadata: {name: a}\n", "1"),
            ("kind: ClusterRole\nmetadata: {name: a}\n", ""),
        ];
        for (text, wanted) in cases {
            let filled = with_namespace(format!("apiVersion: v1\n{text}").into(), Some("1"));
            let mut found = Vec::new();
            assert!(each_object(&filled, |header, _, _| found.push((header.namespace, header.name))));
            assert_eq!(found, [(wanted.to_owned(), "a".to_owned())], "{filled}");
        }
    }
}
