//! The objects that bear on other objects' sizes, gathered before any workload is read.

mod autoscalers;
mod budgets;
mod find;
mod folder_scoped;
mod links;
mod own_kinds;
mod parts;
mod policies;
mod profiles;
mod reloaders;
mod rule_index;
mod rulebook;
mod scheduling;
mod schema;
mod targets;

use std::path::Path;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
pub use autoscalers::scaling_behavior;
use compact_str::CompactString;
pub use find::FileInfo;
use folder_scoped::FolderScoped;
pub use folder_scoped::Home;
use memchr::memmem::Finder;
pub use own_kinds::is_files_only;
pub use parts::{Parts, RuleSet};
use plimsoll_capacity::Capacity;
use plimsoll_capacity::fit::NodeKind;
use plimsoll_capacity::karpenter::{AUTO_MODE_GROUP, AWS_GROUP, AZURE_GROUP, NodePool};
use plimsoll_core::admission::{Admission, LimitRange, Quota, RuntimeClass};
use plimsoll_core::autoscaler::{HorizontalScaler, VerticalScaler};
use plimsoll_core::engine::WorkloadContext;
use plimsoll_core::injection::Injection;
use plimsoll_core::rules::Rule;
use plimsoll_core::{Ancestor, Finding, KubeVersion, Labels, ObjectRef, Workload};
pub use profiles::Profiles;
pub use rulebook::Rulebook;
pub use schema::json_schema;

use crate::kinds::WorkloadKind;
use crate::pools::{cluster_api, karpenter, nodes, provisioners};
use crate::read::{Object, crds, labels};
use crate::stackgres;

/// Whether a document's text could hold context. Most documents cannot, and are then parsed only once.
pub fn may_hold_context(text: &str) -> bool {
    const KINDS: [&str; 17] = [
        "PodDisruptionBudget",
        "SGCluster",
        "SGShardedCluster",
        "LimitRange",
        "ResourceQuota",
        "PodAutoscaler",
        "ScaledObject",
        "Namespace",
        "RuntimeClass",
        "PriorityClass",
        "Node",
        "CustomResourceDefinition",
        stackgres::PROFILE_KIND,
        "Machine",
        "ClusterConfig",
        "InstanceGroup",
        "ComputeClass",
    ];
    static NEEDLES: LazyLock<[Finder; 2]> = LazyLock::new(|| ["plimsoll.dev/v", "kind"].map(Finder::new));
    static WORDS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
        AhoCorasick::new(KINDS.iter().chain(&own_kinds::KINDS).chain(&scheduling::KINDS)).ok()
    });
    let names_context = |at: usize| {
        let Some(value) = text[at + "kind".len()..].trim_start_matches(['"', '\'', ' ']).strip_prefix(':')
        else {
            return false;
        };
        let value = value.trim_start_matches([' ', '"', '\'']);
        let (word, rest) = value.split_at(value.bytes().take_while(u8::is_ascii_alphanumeric).count());
        // An alias, a tag, an escape or a value on the next line could be any kind.
        word.is_empty()
            || ["Cluster", "Provisioner"].contains(&word)
            || rest.starts_with('\\')
            || links::may_link(word, text)
            || WORDS.as_ref().is_none_or(|kinds| kinds.is_match(word))
    };
    let [own_group, kind] = &*NEEDLES;
    own_group.find(text.as_bytes()).is_some() || kind.find_iter(text.as_bytes()).any(names_context)
}

#[derive(Default)]
pub struct Context {
    pub version: KubeVersion,
    pub rules: Rulebook,
    pub profiles: Profiles,
    pub nodes: Vec<NodeKind>,
    pub node_pools: Vec<NodePool>,
    karpenter: karpenter::Karpenter,
    /// Each with its `spec`, to tell a copy from a variant.
    injections: FolderScoped<CompactString, (Injection, Option<serde_json::Value>)>,
    /// In the order of the input, which is the order of their containers.
    injection_names: Vec<CompactString>,
    kinds: Vec<WorkloadKind>,
    crds: crds::Crds,
    links: links::Links,
    scheduling: scheduling::Scheduling,
    budgets: budgets::Budgets,
    targets: targets::Targets,
    pub capacities: Vec<Capacity>,
    pub regions: Vec<String>,
    cluster_api: cluster_api::ClusterApi,
    provisioners: provisioners::Provisioners,
    /// By namespace.
    limit_ranges: FolderScoped<CompactString, LimitRange>,
    quotas: FolderScoped<CompactString, Quota>,
    /// By the workload that they scale.
    horizontal: FolderScoped<ObjectRef, HorizontalScaler>,
    vertical: FolderScoped<ObjectRef, VerticalScaler>,
    namespaces: FolderScoped<CompactString, Labels>,
    runtime_classes: FolderScoped<CompactString, RuntimeClass>,
}

impl Context {
    /// Takes note of `object` if it is context, and returns its faults.
    pub fn add(&mut self, object: &Object, home: Home) -> Vec<Finding> {
        let mut findings = Vec::new();
        let namespace = || object.id.namespace.clone();
        self.links.add(object, home);
        self.scheduling.add(object, home);
        match (object.id.api_group.as_str(), object.id.kind.as_str()) {
            ("", "LimitRange") => {
                self.limit_ranges.add(namespace(), policies::limit_range(object, &mut findings), object, home)
            }
            ("", "ResourceQuota") => {
                self.quotas.add(namespace(), policies::quota(object, &mut findings), object, home)
            }
            ("", "Namespace") => {
                self.namespaces.add(object.id.name.clone(), labels(object.node.get("metadata")), object, home)
            }
            ("", "Node") => self.nodes.extend(nodes::node(object)),
            (karpenter::GROUP | AWS_GROUP | AUTO_MODE_GROUP | AZURE_GROUP, _)
            | ("cloud.google.com", "ComputeClass") => self.karpenter.add(object),
            ("node.k8s.io", "RuntimeClass") => {
                self.runtime_classes.add(
                    object.id.name.clone(),
                    policies::runtime_class(object, &mut findings),
                    object,
                    home,
                );
            }
            ("autoscaling", "HorizontalPodAutoscaler") | ("keda.sh", "ScaledObject") => {
                if let Some((target, scaler)) = autoscalers::horizontal(object) {
                    findings.extend(scaler.fault().or_else(|| autoscalers::cannot_wake(object)));
                    self.targets.add(object, &target, scaler.span);
                    self.horizontal.add(target, scaler, object, home);
                }
            }
            ("autoscaling.k8s.io", "VerticalPodAutoscaler") => {
                findings.extend(autoscalers::inverted_bounds(object));
                if let Some((target, scaler)) = autoscalers::vertical(object) {
                    self.targets.add(object, &target, scaler.span);
                    self.vertical.add(target, scaler, object, home);
                }
            }
            ("policy", "PodDisruptionBudget") => findings.extend(self.budgets.add(object, home)),
            ("apiextensions.k8s.io", "CustomResourceDefinition") => self.crds.add(object.node),
            (stackgres::API_GROUP, stackgres::PROFILE_KIND) => {
                let instance = stackgres::read_profile(object, &mut findings);
                self.profiles.add(instance.as_profile(), Some(instance), object, home);
            }
            (stackgres::API_GROUP, _) => {
                if let Some(scaler) = stackgres::vertical_scaler(object) {
                    self.vertical.add(object.id.clone(), scaler, object, home);
                }
            }
            (provisioners::EKSCTL | provisioners::KOPS, _) => findings.extend(self.provisioners.add(object)),
            (group, _) if group.ends_with(cluster_api::GROUP) => {
                findings.extend(self.cluster_api.add(object))
            }
            _ => findings.extend(own_kinds::add(self, object, home)),
        }
        for finding in &mut findings {
            finding.object.get_or_insert_with(|| object.id.clone());
        }
        findings
    }

    /// Settles how far each object reaches. Call it after the last `add`.
    pub fn finish(&mut self, command_line: Option<Rule>) {
        self.rules.finish(command_line);
        self.profiles.finish();
        self.links.finish();
        self.scheduling.finish(&mut self.nodes);
        self.node_pools = self.karpenter.take_pools();
        self.budgets.finish();
        self.regions.extend(self.provisioners.regions());
        self.capacities.extend(std::mem::take(&mut self.provisioners).into_capacities(&self.capacities));
        self.capacities.extend(std::mem::take(&mut self.cluster_api).into_capacities());
        self.limit_ranges.finish();
        self.quotas.finish();
        self.horizontal.finish();
        self.vertical.finish();
        self.namespaces.finish_by_name(PartialEq::eq);
        self.runtime_classes.finish_by_name(|a, b| a.overhead == b.overhead);
        self.injections.finish_by_name(|a, b| a.1 == b.1);
    }

    /// A pod's requests belong to the autoscaler of any controller above it.
    fn vertical_scalers(&self, workload: &Workload, folder: Option<&Path>) -> Vec<&VerticalScaler> {
        let mut scalers: Vec<&VerticalScaler> = Vec::new();
        for Ancestor { api_group, kind, name, .. } in
            workload.lineage.iter().filter(|ancestor| !ancestor.is_generated)
        {
            let (api_group, namespace) = (api_group.clone(), workload.object.namespace.clone());
            let target = ObjectRef { api_group, namespace, kind: kind.clone(), name: name.clone() };
            scalers.extend(autoscalers::of(&self.vertical, &target, folder));
        }
        scalers
    }

    /// A namespace's LimitRanges and quotas.
    pub fn admission(&self, namespace: &CompactString, folder: Option<&Path>) -> Admission<'_> {
        let (limit_ranges, quotas) =
            (self.limit_ranges.reaching(namespace, folder), self.quotas.reaching(namespace, folder));
        Admission { limit_ranges, quotas, runtime_class: None }
    }

    /// What applies to a workload from a file in `folder`, with findings about matches that cannot be decided.
    pub fn for_workload(
        &self,
        workload: &Workload,
        folder: Option<&Path>,
        findings: &mut Vec<Finding>,
    ) -> WorkloadContext<'_> {
        let namespace = &workload.object.namespace;
        let rules = self.rules.matching(workload, self.namespaces.named(namespace, folder), folder, findings);
        WorkloadContext {
            profiles: self.profiles.named(workload, &rules, folder, findings),
            rules,
            admission: Admission {
                runtime_class: self.runtime_classes.named(&workload.runtime_class, folder),
                ..self.admission(namespace, folder)
            },
            horizontal: autoscalers::without_kedas(&autoscalers::of(
                &self.horizontal,
                &workload.object,
                folder,
            )),
            budgets: self.budgets.selecting(workload, folder),
            vertical: self.vertical_scalers(workload, folder),
        }
    }
}
