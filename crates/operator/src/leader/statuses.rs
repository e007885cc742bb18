//! Writes the status of rules and profiles, when it differs and at a bounded rate.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use k8s_openapi::jiff::Timestamp;
use kube::Client;
use kube::api::{Patch, PatchParams};
use parking_lot::Mutex;
use plimsoll_live::connect::{reason, refusal_code};
use plimsoll_live::kinds::SIZE_PROFILE;
use serde_json::json;
use tracing::warn;

use super::census::{Census, Tally};
use super::conditions::{Situation, dated, describe};
use crate::status::Status;
use crate::stored::Stored;
use crate::watched::Watched;
use crate::{MANAGER, OperatorState};

const ROUND: Duration = Duration::from_millis(500);
/// Someone may be waiting for a condition. Counts change with every pod, so they take turns.
const CONDITIONS_PER_ROUND: usize = 50;
const COUNTS_PER_ROUND: usize = 2;
const COUNTS_PAUSE: Duration = Duration::from_secs(2);
/// Counts wait until all of a rule's pods have been assessed, but in a cluster that never rests only this long.
const COUNTS_PATIENCE: Duration = Duration::from_secs(10);
/// While nothing changes, in case someone else has written a status.
const RECHECK: Duration = Duration::from_secs(30);

pub(super) async fn keep(shared: &OperatorState, client: &Client, census: &Mutex<Census<'_>>) {
    // By id.
    let mut written: HashMap<u32, Instant> = HashMap::new();
    // Changed rules whose status went out before all of their pods were assessed.
    let mut uncounted: HashSet<u32> = HashSet::new();
    let mut reported = None;
    let mut settled_since: Option<Instant> = None;
    let mut caught_up = Instant::now();
    // No rule is called ready before the first probe.
    drop(shared.reach.subscribe().wait_for(Option::is_some).await);
    loop {
        census.lock().catch_up();
        let webhook = (shared.is_unregistered.load(Ordering::Relaxed), shared.reach.borrow().clone());
        let changes = (shared.cache.store.lock().changes(), webhook);
        let latest = census.lock().tally().map(|tally| (changes, tally));
        if latest.as_ref().is_none_or(|(_, tally)| tally.behind.is_empty()) {
            caught_up = Instant::now();
            for id in uncounted.drain() {
                written.remove(&id);
            }
        }
        let is_patient = caught_up.elapsed() < COUNTS_PATIENCE;
        if latest != reported {
            (reported, settled_since) = (latest, None);
        }
        if let Some((_, tally)) = &reported
            && settled_since.is_none_or(|since| since.elapsed() >= RECHECK)
        {
            let situation = Situation::now(shared);
            let counted =
                situation.own.iter().filter_map(|own| Some((&**own, tally.counts.get(&own.id)?.states())));
            shared.metrics.count_pods(counted);
            written = situation.own.iter().filter_map(|object| written.remove_entry(&object.id)).collect();
            let due = due(shared, &situation, tally, is_patient, &written);
            let is_settled =
                due.is_empty() && written.values().all(|at| at.elapsed() >= COUNTS_PAUSE + ROUND);
            settled_since = is_settled.then(Instant::now);
            for (object, status) in due {
                let old = shared.cache.status(object.kind, &object.key);
                if is_behind(object, tally)
                    && old.is_some_and(|old| old.observed_generation != object.generation)
                {
                    uncounted.insert(object.id);
                }
                // One that goes out before its pods are counted is first in line for that: someone has just changed it.
                if is_patient && is_behind(object, tally) {
                    written.remove(&object.id);
                } else {
                    written.insert(object.id, Instant::now());
                }
                write(client, object, &status).await;
            }
        }
        tokio::time::sleep(ROUND).await;
    }
}

fn is_behind(object: &Stored, tally: &Tally) -> bool {
    if object.kind.is_namespaced { tally.behind.contains(&object.key.0) } else { !tally.behind.is_empty() }
}

/// The statuses to write in this round.
fn due<'a>(
    shared: &OperatorState,
    situation: &'a Situation,
    tally: &Tally,
    is_patient: bool,
    written: &HashMap<u32, Instant>,
) -> Vec<(&'a Stored, Status)> {
    let now = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
    let (mut conditions, mut only_counts) = (Vec::new(), Vec::new());
    for object in &situation.own {
        let Some(old) = shared.cache.status(object.kind, &object.key) else { continue };
        let age = written.get(&object.id).map(Instant::elapsed);
        let new = Status {
            observed_generation: object.generation,
            conditions: dated(describe(object, situation, &shared.options), &old, &now),
            pods: match tally.counts.get(&object.id).copied().unwrap_or_default() {
                _ if object.kind == SIZE_PROFILE => None,
                _ if is_patient && is_behind(object, tally) => old.pods,
                count => Some(count.pods),
            },
        };
        if new.conditions != old.conditions {
            conditions.push((&**object, new));
        } else if new != old && age.is_none_or(|age| age >= COUNTS_PAUSE) {
            only_counts.push((&**object, new));
        }
    }
    // Those that have waited longest come first, and namespaces take turns.
    for (list, most) in [(&mut conditions, CONDITIONS_PER_ROUND), (&mut only_counts, COUNTS_PER_ROUND)] {
        list.sort_by_key(|(object, _)| written.get(&object.id));
        let mut ahead: HashMap<&str, usize> = HashMap::new();
        list.sort_by_cached_key(|(object, _)| {
            *ahead.entry(&object.key.0).and_modify(|count| *count += 1).or_default()
        });
        list.truncate(most);
    }
    conditions.into_iter().chain(only_counts).collect()
}

async fn write(client: &Client, object: &Stored, status: &Status) {
    let (namespace, name) = (object.key.0.as_str(), object.key.1.as_str());
    let params = PatchParams { field_manager: Some(MANAGER.into()), ..PatchParams::default() };
    // With the uid, a new object of the same name does not get the old one's status.
    let patch = Patch::Merge(json!({"metadata": {"uid": object.uid}, "status": status}));
    if let Err(error) =
        object.kind.api::<Watched>(client, Some(namespace)).patch_status(name, &params, &patch).await
        && !matches!(refusal_code(&error), Some(404 | 409))
    {
        warn!(kind = object.kind.name, namespace, name, error = reason(&error), "cannot write a status");
    }
}
