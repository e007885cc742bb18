//! The conditions of a rule or a profile.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use plimsoll_core::profile::ProfileKind;
use plimsoll_core::rules::{Mode, NAMESPACE_NAME_LABEL, Rule, Scope};
use plimsoll_core::text::list;
use plimsoll_live::kinds::{Kind, SIZE_PROFILE, VERTICAL_POD_AUTOSCALER};
use plimsoll_live::text;

use super::probe::{self, Reach};
use crate::snapshot::awaits_profile;
use crate::status::{Condition, Status};
use crate::stored::{MAX_FAULT, Stored};
use crate::{OperatorOptions, OperatorState};

/// The rules and profiles, and all else that their conditions depend on.
pub(super) struct Situation {
    pub own: Vec<Arc<Stored>>,
    /// The names of the valid SizeProfiles.
    profiles: HashSet<String>,
    unlisted: Arc<BTreeSet<Kind>>,
    is_unregistered: bool,
    reach: Option<Reach>,
}

impl Situation {
    pub(super) fn now(shared: &OperatorState) -> Self {
        let (own, unlisted) = {
            let store = shared.cache.store.lock();
            (store.own(), store.unlisted().clone())
        };
        let profiles = own.iter().filter(|own| own.kind == SIZE_PROFILE && own.fault().is_none());
        let profiles = profiles.map(|own| own.key.1.to_string()).collect();
        let is_unregistered = shared.is_unregistered.load(Ordering::Relaxed);
        Self { own, profiles, unlisted, is_unregistered, reach: shared.reach.borrow().clone() }
    }
}

/// As kstatus reads them: `Stalled` is present only while it is true.
pub(super) fn describe(object: &Stored, situation: &Situation, options: &OperatorOptions) -> Vec<Condition> {
    let condition = |r#type: &str, holds: bool, reason: &str, message: &str| Condition {
        r#type: r#type.into(),
        status: if holds { "True" } else { "False" }.into(),
        reason: reason.into(),
        message: text::clipped(message, MAX_FAULT),
        observed_generation: object.generation,
        last_transition_time: String::new(),
    };
    if let Some(fault) = object.fault() {
        return vec![
            condition("Ready", false, "Invalid", fault),
            condition("Stalled", true, "Invalid", fault),
        ];
    }
    let Some(rule) = object.rule() else {
        return vec![condition("Ready", true, "Valid", "Rules can use it")];
    };
    let (excluded, are_all) = excluded_namespaces(rule, options);
    let exclusion = format!(
        "The operator leaves namespace {} alone: see the chart's excludedNamespaces, or --exclude-namespaces. Its own is always excluded",
        list(&excluded, "and")
    );
    let missing = rule.spec.profile.as_ref().filter(|wanted| {
        wanted.kind == ProfileKind::SizeProfile && !situation.profiles.contains(wanted.name.as_str())
    });
    let ready = match rule.spec.mode {
        _ if are_all => condition("Ready", false, "NamespaceExcluded", &exclusion),
        _ if situation.is_unregistered => condition(
            "Ready",
            false,
            "WebhookMissing",
            &format!(
                "No pod is sized: the MutatingWebhookConfiguration {} is gone, and the operator cannot create it. Apply the chart again",
                options.name
            ),
        ),
        _ if let Some(Reach::Failed(error)) = &situation.reach => {
            condition("Ready", false, "WebhookUnreachable", &probe::explanation(error, options.listen.port()))
        }
        _ if awaits_profile(rule, &situation.unlisted) => condition(
            "Ready",
            false,
            "KindUnavailable",
            "SGInstanceProfiles cannot be listed, so only the rest of the rule applies. The operator's log says why",
        ),
        _ if let Some(wanted) = missing => condition(
            "Ready",
            false,
            "ProfileNotFound",
            &format!("There is no valid SizeProfile {}", wanted.name.value),
        ),
        Mode::Enforce => condition("Ready", true, "Enforced", "It sizes pods as they are created"),
        Mode::Require => {
            condition("Ready", true, "Required", "It warns of the pods that break it, and changes none")
        }
        Mode::Audit => {
            condition("Ready", true, "Audited", "It counts the pods that it would change, and changes none")
        }
    };
    let exclusion =
        (!excluded.is_empty()).then(|| condition("NamespaceExcluded", true, "NamespaceExcluded", &exclusion));
    let degradation = situation.unlisted.contains(&VERTICAL_POD_AUTOSCALER).then(|| {
        let message = "VerticalPodAutoscalers cannot be listed, so their pods are left alone. The operator's log says why";
        condition("Degraded", true, "KindUnavailable", message)
    });
    [ready].into_iter().chain(exclusion).chain(degradation).collect()
}

/// The excluded namespaces that a rule names, and whether it reaches no others.
fn excluded_namespaces<'a>(rule: &Rule, options: &'a OperatorOptions) -> (Vec<&'a str>, bool) {
    let named: Vec<&str> = match &rule.scope {
        Scope::Namespace(own) => vec![own],
        _ => rule
            .spec
            .r#match
            .namespaces
            .iter()
            .flat_map(|patterns| patterns.iter())
            .map(|pattern| pattern.0.as_str())
            .collect(),
    };
    let by_label = rule
        .spec
        .r#match
        .namespace_selector
        .as_ref()
        .and_then(|selector| selector.match_labels.get(NAMESPACE_NAME_LABEL));
    let named: Vec<&str> = by_label.map_or(named, |name| vec![name]);
    let is_named = |namespace: &&str| {
        named
            .iter()
            .any(|name| *name != "*" && plimsoll_core::selector::Pattern((*name).into()).matches(namespace))
    };
    let excluded = options.exclusions().filter(is_named).collect();
    (excluded, !named.is_empty() && named.iter().all(|name| options.excludes(name)))
}

pub(super) fn dated(mut conditions: Vec<Condition>, old: &Status, now: &str) -> Vec<Condition> {
    for condition in &mut conditions {
        let same = old
            .conditions
            .iter()
            .find(|old| (&old.r#type, &old.status) == (&condition.r#type, &condition.status));
        condition.last_transition_time = same.map_or(now, |same| &same.last_transition_time).into();
    }
    conditions
}
