//! A cluster's context in parts, so that a change to one part leaves the others as they are.

use std::sync::Arc;

use plimsoll_core::engine::WorkloadContext;
use plimsoll_core::rules::Rule;
use plimsoll_core::{Labels, Workload};

use super::Context;
use super::rule_index::RuleIndex;

/// Rules that have been read already.
pub struct RuleSet {
    /// Highest first.
    rules: Vec<Arc<Rule>>,
    index: RuleIndex,
}

impl RuleSet {
    pub fn new(mut rules: Vec<Arc<Rule>>) -> Self {
        rules.sort_by_cached_key(|rule| rule.precedence());
        Self { index: RuleIndex::new(rules.iter().map(AsRef::as_ref)), rules }
    }

    fn matching(&self, workload: &Workload, namespace_labels: Option<&Labels>) -> Vec<&Rule> {
        let candidates = self.index.candidates(workload, namespace_labels).into_iter();
        let candidates = candidates.map(|at| &*self.rules[at]);
        candidates.filter(|rule| rule.verdict(workload, namespace_labels).applies).collect()
    }
}

/// All that bears on the workloads of one namespace.
pub struct Parts<'a> {
    pub cluster_rules: &'a RuleSet,
    pub namespace_rules: &'a RuleSet,
    /// The SizeProfiles.
    pub cluster: &'a Context,
    /// The Namespace, and all in it but its rules.
    pub namespace: &'a Context,
}

impl<'a> Parts<'a> {
    /// The same as from one `Context` that holds all the parts.
    pub fn for_workload(&self, workload: &Workload) -> WorkloadContext<'a> {
        let namespace = &workload.object.namespace;
        let labels = self.namespace.namespaces.named(namespace, None);
        let mut rules = self.cluster_rules.matching(workload, labels);
        rules.extend(self.namespace_rules.matching(workload, labels));
        let annotated = workload.annotated_profile();
        let wanted = rules.iter().filter_map(|rule| rule.spec.profile.as_ref()).chain(&annotated);
        let profiles = wanted.filter_map(|wanted| {
            [self.cluster, self.namespace].into_iter().find_map(|part| part.profiles.get(wanted, namespace))
        });
        let profiles = profiles.collect();
        WorkloadContext { rules, profiles, ..self.namespace.for_workload(workload, None, &mut Vec::new()) }
    }
}
