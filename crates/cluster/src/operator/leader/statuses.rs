//! Writes the status of rules and profiles, when it differs and at a bounded rate.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use k8s_openapi::jiff::Timestamp;
use kube::Client;
use kube::api::{Patch, PatchParams};
use parking_lot::Mutex;
use plimsoll_core::profile::ProfileKind;
use plimsoll_core::rules::{Mode, Rule, Scope};
use plimsoll_core::text::list;
use serde_json::json;
use tracing::warn;

use super::census::Census;
use crate::connect::{reason, refusal_code};
use crate::kinds::SIZE_PROFILE;
use crate::operator::snapshot::{Snapshot, Stored};
use crate::operator::{MANAGER, OperatorState, Options};
use crate::status::{Condition, PodCounts, Status};
use crate::text;

const ROUND: Duration = Duration::from_millis(500);
/// Someone may be waiting for a condition. Counts change with every pod, so they take turns.
const CONDITIONS_PER_ROUND: usize = 50;
const COUNTS_PER_ROUND: usize = 2;
const COUNTS_PAUSE: Duration = Duration::from_secs(2);
/// While nothing changes, in case someone else has written a status.
const RECHECK: Duration = Duration::from_secs(30);
const MAX_MESSAGE: usize = 4096;

pub(super) async fn keep(shared: &OperatorState, client: &Client, census: &Mutex<Census<'_>>) {
    // By uid.
    let mut written: HashMap<String, Instant> = HashMap::new();
    let mut reported = Vec::new();
    let mut settled_since: Option<Instant> = None;
    loop {
        let started = Instant::now();
        let is_new = census.lock().refresh();
        // However often the rules change, assessing every pod takes a fifth of one core at most.
        let pause = ROUND.max(started.elapsed() * 4);
        let tally = census.lock().tally();
        if let Some((snapshot, counts)) = tally {
            if is_new || counts != reported {
                shared.metrics.count_pods(snapshot.own.iter().map(AsRef::as_ref).zip(counts.iter().copied()));
                settled_since = None;
            }
            if is_new {
                written =
                    snapshot.own.iter().filter_map(|object| written.remove_entry(&object.uid)).collect();
            }
            if settled_since.is_none_or(|since| since.elapsed() >= RECHECK) {
                let due = due(shared, &snapshot, &counts, &written);
                let is_settled =
                    due.is_empty() && written.values().all(|at| at.elapsed() >= COUNTS_PAUSE + ROUND);
                settled_since = is_settled.then(Instant::now);
                for (object, status) in due {
                    written.insert(object.uid.clone(), Instant::now());
                    write(client, object, &status).await;
                }
            }
            reported = counts;
        }
        tokio::time::sleep(pause).await;
    }
}

/// The statuses to write in this round. Those that have waited longest come first.
fn due<'a>(
    shared: &OperatorState,
    snapshot: &'a Snapshot,
    counts: &[PodCounts],
    written: &HashMap<String, Instant>,
) -> Vec<(&'a Stored, Status)> {
    let rules: HashMap<_, _> =
        snapshot.rules().filter_map(|rule| Some((snapshot.index(rule)?, rule))).collect();
    let profiles = snapshot.own.iter().filter(|own| own.kind == SIZE_PROFILE && own.fault().is_none());
    let profiles: HashSet<&str> = profiles.map(|own| own.key.1.as_str()).collect();
    let now = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
    let (mut conditions, mut only_counts) = (Vec::new(), Vec::new());
    for ((index, object), counts) in (0..).zip(&snapshot.own).zip(counts) {
        let Some(old) = shared.cache.status(object.kind, &object.key) else { continue };
        let new = Status {
            observed_generation: object.generation,
            conditions: dated(
                describe(object, rules.get(&index).copied(), &profiles, &shared.options),
                &old,
                &now,
            ),
            pods: (object.kind != SIZE_PROFILE).then_some(*counts),
        };
        if new.conditions != old.conditions {
            conditions.push((&**object, new));
        } else if new != old && written.get(&object.uid).is_none_or(|at| at.elapsed() >= COUNTS_PAUSE) {
            only_counts.push((&**object, new));
        }
    }
    for (list, most) in [(&mut conditions, CONDITIONS_PER_ROUND), (&mut only_counts, COUNTS_PER_ROUND)] {
        list.sort_by_key(|(object, _)| written.get(&object.uid));
        list.truncate(most);
    }
    conditions.into_iter().chain(only_counts).collect()
}

/// As kstatus reads them: `Stalled` is present only while it is true.
fn describe(
    object: &Stored,
    rule: Option<&Rule>,
    profiles: &HashSet<&str>,
    options: &Options,
) -> Vec<Condition> {
    let condition = |r#type: &str, holds: bool, reason: &str, message: &str| Condition {
        r#type: r#type.into(),
        status: if holds { "True" } else { "False" }.into(),
        reason: reason.into(),
        message: text::clipped(message, MAX_MESSAGE),
        observed_generation: object.generation,
        last_transition_time: String::new(),
    };
    if let Some(fault) = object.fault() {
        return vec![
            condition("Ready", false, "Invalid", fault),
            condition("Stalled", true, "Invalid", fault),
        ];
    }
    let Some(rule) = rule else { return vec![condition("Ready", true, "Valid", "Rules can use it")] };
    let (excluded, are_all) = excluded_namespaces(rule, options);
    let exclusion = format!(
        "The operator leaves namespace {} alone: see the chart's excludedNamespaces, or --exclude-namespaces. Its own is always excluded",
        list(&excluded, "and")
    );
    let missing =
        rule.spec.profile.as_ref().filter(|wanted| {
            wanted.kind == ProfileKind::SizeProfile && !profiles.contains(wanted.name.as_str())
        });
    let ready = match rule.spec.mode {
        _ if are_all => condition("Ready", false, "NamespaceExcluded", &exclusion),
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
    [ready].into_iter().chain(exclusion).collect()
}

/// The excluded namespaces that a rule names, and whether it reaches no others.
fn excluded_namespaces<'a>(rule: &Rule, options: &'a Options) -> (Vec<&'a str>, bool) {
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
        .and_then(|selector| selector.match_labels.get("kubernetes.io/metadata.name"));
    let named: Vec<&str> = by_label.map_or(named, |name| vec![name]);
    let is_named = |namespace: &&str| {
        named
            .iter()
            .any(|name| *name != "*" && plimsoll_core::selector::Pattern((*name).into()).matches(namespace))
    };
    let excluded = options.exclusions().filter(is_named).collect();
    (excluded, !named.is_empty() && named.iter().all(|name| options.excludes(name)))
}

fn dated(mut conditions: Vec<Condition>, old: &Status, now: &str) -> Vec<Condition> {
    for condition in &mut conditions {
        let same = old
            .conditions
            .iter()
            .find(|old| (&old.r#type, &old.status) == (&condition.r#type, &condition.status));
        condition.last_transition_time = same.map_or(now, |same| &same.last_transition_time).into();
    }
    conditions
}

async fn write(client: &Client, object: &Stored, status: &Status) {
    let (namespace, name) = (object.key.0.as_str(), object.key.1.as_str());
    let params = PatchParams { field_manager: Some(MANAGER.into()), ..PatchParams::default() };
    // With the uid, a new object of the same name does not get the old one's status.
    let patch = Patch::Merge(json!({"metadata": {"uid": object.uid}, "status": status}));
    if let Err(error) = object.kind.api(client, Some(namespace)).patch_status(name, &params, &patch).await
        && !matches!(refusal_code(&error), Some(404 | 409))
    {
        warn!(kind = object.kind.name, namespace, name, error = reason(&error), "cannot write a status");
    }
}
