//! Whether a rule reaches a workload, and an entry a container.

use super::{ContainerRule, Match, Rule, Scope, WorkloadMatch};
use crate::selector::{Pattern, all, any};
use crate::{Ancestor, Container, Form, Labels, Pod, Spanned, Workload};

/// Known for every namespace, also where its other labels are not.
pub const NAMESPACE_NAME_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub applies: bool,
    /// The outcome rests on something that files do not tell, which was taken not to match.
    pub is_guess: bool,
}

impl Rule {
    /// Whether it has anything to say about a pod that it matches.
    pub fn concerns(&self, pod: &Pod) -> bool {
        let entries = &self.spec.containers;
        entries.is_empty()
            || self.spec.zero_limits.is_some()
            || self.spec.profile.is_some()
            || entries.iter().any(|entry| pod.containers.iter().any(|container| entry.matches(container)))
    }

    /// `namespace_labels` is `None` if the input does not hold the workload's Namespace.
    pub fn verdict(&self, workload: &Workload, namespace_labels: Option<&Labels>) -> Verdict {
        let in_reach = !matches!(&self.scope, Scope::Namespace(own) if *own != workload.object.namespace);
        let matched =
            if in_reach { self.spec.r#match.verdict(workload, namespace_labels) } else { Some(false) };
        if matched == Some(false) {
            return Verdict { applies: false, is_guess: false };
        }
        let excluded = any(self.spec.exclude.iter().map(|entry| entry.verdict(workload, namespace_labels)));
        let is_open = excluded != Some(true);
        // Editing the patch of a base that is excluded would undo the exclusion.
        let is_spared = workload.form == Form::Patch && excluded.is_none();
        Verdict {
            applies: is_open && matched.is_some() && !is_spared,
            is_guess: is_open && matched.and(excluded).is_none(),
        }
    }
}

impl Match {
    fn verdict(&self, workload: &Workload, namespace_labels: Option<&Labels>) -> Option<bool> {
        let namespace = workload.object.namespace.as_str();
        // A label that a patch lacks may be in its base.
        let by_labels = self.selector.as_ref().map(|selector| {
            selector.verdict(|key| match workload.labels.get(key) {
                Some(value) => Some(Some(value.as_str())),
                None if workload.generated_labels.contains(&key) => {
                    (!selector.compares(key)).then_some(Some(""))
                }
                None => (workload.form != Form::Patch).then_some(None),
            })
        });
        if !is_among(self.namespaces.as_ref(), namespace) || by_labels == Some(Some(false)) {
            return Some(false);
        }
        let namespace_label = |key: &str| match key {
            NAMESPACE_NAME_LABEL => Some(Some(namespace)),
            _ => namespace_labels.map(|labels| labels.get(key).map(AsRef::as_ref)),
        };
        let by_namespace = self.namespace_selector.as_ref().map(|selector| selector.verdict(namespace_label));
        let by_lineage = self.workloads.as_ref().map(|entries| {
            any(entries
                .iter()
                .flat_map(|entry| workload.lineage.iter().map(|ancestor| entry.verdict(ancestor))))
        });
        all(by_labels.into_iter().chain(by_namespace).chain(by_lineage))
    }
}

impl WorkloadMatch {
    fn verdict(&self, ancestor: &Ancestor) -> Option<bool> {
        let holds =
            |pattern: &Option<Pattern>, text| pattern.as_ref().is_none_or(|pattern| pattern.matches(text));
        if !holds(&self.kind, &ancestor.kind) || !holds(&self.api_group, &ancestor.api_group) {
            return Some(false);
        }
        match &self.name {
            // Without a kind, a name is meant for the workload and not for a made-up pod name.
            Some(name) if ancestor.is_generated => {
                name.matches_prefix(&ancestor.name).or(self.kind.is_none().then_some(false))
            }
            _ => Some(holds(&self.name, &ancestor.name)),
        }
    }
}

impl ContainerRule {
    pub fn matches(&self, container: &Container) -> bool {
        is_among(self.names.as_ref(), &container.name)
            && is_among(self.images.as_ref(), &container.image)
            && self.types.as_ref().is_none_or(|roles| roles.contains(&container.role))
    }
}

fn is_among(patterns: Option<&Spanned<Vec<Pattern>>>, name: &str) -> bool {
    patterns.is_none_or(|patterns| patterns.iter().any(|pattern| pattern.matches(name)))
}
