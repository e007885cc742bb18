//! Misspelt and misplaced sizing keys. The rest of a document varies by version, and is left to EKS.

use std::collections::BTreeSet;

use plimsoll_core::{Code, Finding, text};
use plimsoll_yaml::Node;

use super::Addon;

const REPLICA_KEYS: [&str; 2] = ["replicas", "replicaCount"];

impl Addon {
    pub(super) fn key_faults(&self, root: Node) -> Vec<Finding> {
        let containers = self.workloads.iter().flat_map(|workload| &workload.containers);
        let counts = self.workloads.iter().filter_map(|workload| workload.replicas.as_ref());
        let paths: BTreeSet<&str> =
            containers.map(|c| c.path.as_str()).chain(counts.map(|count| count.path.as_str())).collect();
        let mut findings = Vec::new();
        self.check_level(root, &paths.iter().copied().collect::<Vec<_>>(), &mut findings);
        findings
    }

    /// `paths` lead on from `node`.
    fn check_level(&self, node: Node, paths: &[&str], findings: &mut Vec<Finding>) {
        for entry in node.entries() {
            let key = entry.name();
            let below: Vec<&str> =
                paths.iter().filter_map(|path| path.strip_prefix(&*key)?.strip_prefix('.')).collect();
            if !below.is_empty() {
                self.check_level(entry.value, &below, findings);
            } else if !paths.contains(&&*key) {
                let ending_in = |keys: &[&str]| {
                    paths.iter().copied().filter(|path| keys.iter().any(|key| path.ends_with(key))).collect()
                };
                let meant: Vec<&str> = match &*key {
                    "replicas" | "replicaCount" => ending_in(&REPLICA_KEYS),
                    "resources" | "requests" | "limits" => ending_in(&["resources"]),
                    _ => text::closest(&key, paths.iter().filter_map(|path| path.split('.').next()))
                        .into_iter()
                        .collect(),
                };
                let help = match meant.first() {
                    Some(path) if ["requests", "limits"].contains(&&*key) => format!("put it under `{path}`"),
                    Some(path) => format!("did you mean `{path}`?"),
                    None if REPLICA_KEYS.contains(&&*key) => "remove it: this runs once on each node".into(),
                    None => continue,
                };
                let message =
                    format!("EKS will refuse the values: add-on {} has no key `{key}` here", self.name);
                findings.push(Finding::new(Code::UnknownField, entry.key.span(), message).help(help));
            }
        }
    }
}
