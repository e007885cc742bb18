//! Every active pod, with what the rules make of it. A pod is assessed again only when it or the rules change.

use std::sync::Arc;
use std::time::{Duration, Instant};

use kube::runtime::watcher::Event;

use super::assess::{Assessment, Resize, Standing, assess};
use super::churn::Churn;
use super::events::{Notice, Notices, Reason, Subject};
use crate::operator::OperatorState;
use crate::operator::mirror::{self, Key, Mirror};
use crate::operator::snapshot::Snapshot;
use crate::pod::{SlimPod, WatchedPod};
use crate::status::PodCounts;

/// Before a pod is resized again for the same rules, so that a quarrel with another controller stays slow.
const RESIZE_PAUSE: Duration = Duration::from_secs(30);
/// After a refusal, which a quota with more room may lift.
const REFUSAL_PAUSE: Duration = Duration::from_mins(5);

struct Tracked {
    uid: Box<str>,
    text: Box<str>,
    assessment: Assessment,
    is_resize_pending: bool,
    is_refused: bool,
    rests_until: Option<Instant>,
}

pub(super) struct Census<'a> {
    shared: &'a OperatorState,
    /// The one that the assessments come from.
    snapshot: Arc<Snapshot>,
    pods: Mirror<Tracked>,
    churn: Churn,
    pub notices: Notices,
}

impl<'a> Census<'a> {
    pub(super) fn new(shared: &'a OperatorState, snapshot: Arc<Snapshot>, notices: Notices) -> Self {
        Self { shared, snapshot, pods: Mirror::default(), churn: Churn::default(), notices }
    }

    pub(super) fn take(&mut self, event: &Event<WatchedPod>) {
        if let Event::Apply(watched) | Event::Delete(watched) = event {
            self.note_churn(watched, matches!(event, Event::Delete(_)));
        }
        self.pods.take(event, |watched, old| {
            let pod = &watched.pod;
            if !pod.is_active() || self.shared.options.excludes(&pod.metadata.namespace) {
                return None;
            }
            let (text, uid) = (pod.text(), pod.metadata.uid.as_str());
            let is_resize_pending = pod.is_resize_pending();
            let rests_until = match old.filter(|old| *old.uid == *uid) {
                Some(old) if *old.text == text => return Some(Tracked { is_resize_pending, ..old }),
                old => old.and_then(|old| old.rests_until),
            };
            let (assessment, put_back) = assess(self.shared, &self.snapshot, &text);
            // A pod from a listing was told about when it was created.
            if let (Some(note), Event::Apply(_)) = (put_back, event) {
                let rules = assessment.standings.iter().filter(|standing| standing.is_put_back);
                self.notices.send(about_pod(&self.snapshot, pod, rules, &note));
            }
            Some(Tracked {
                uid: uid.into(),
                text: text.into(),
                assessment,
                is_resize_pending,
                is_refused: false,
                rests_until,
            })
        });
    }

    fn note_churn(&mut self, watched: &WatchedPod, is_gone: bool) {
        let pod = &watched.pod;
        let is_known = self.pods.get(&mirror::key(watched)).is_some_and(|old| *old.uid == *pod.metadata.uid);
        match (is_known, is_gone || pod.metadata.deletion_timestamp.is_some()) {
            (true, true) => self.churn.deleted(pod, Instant::now()),
            (false, false) if pod.is_active() => {
                if let Some(notice) = self.churn.created(pod, Instant::now()) {
                    self.notices.send(notice);
                }
            }
            _ => {}
        }
    }

    /// Assesses every pod again if the rules have changed. Returns whether they had.
    pub(super) fn refresh(&mut self) -> bool {
        let Some(latest) = self.shared.snapshot().filter(|latest| !Arc::ptr_eq(latest, &self.snapshot))
        else {
            return false;
        };
        self.snapshot = latest;
        for (_, pod) in self.pods.iter_mut() {
            let (assessment, _) = assess(self.shared, &self.snapshot, &pod.text);
            let spec = |assessment: &Assessment| assessment.resize.as_ref().map(|resize| resize.spec.clone());
            if spec(&assessment) != spec(&pod.assessment) {
                (pod.is_refused, pod.rests_until) = (false, None);
            }
            pod.assessment = assessment;
        }
        true
    }

    /// The counts for each of the snapshot's own objects. `None` until the pods have been listed.
    pub(super) fn tally(&self) -> Option<(Arc<Snapshot>, Vec<PodCounts>)> {
        let mut all = vec![PodCounts::default(); self.snapshot.own.len()];
        for (_, pod) in self.pods.iter() {
            for standing in &pod.assessment.standings {
                let counts = &mut all[standing.rule as usize];
                counts.matched += 1;
                counts.outdated += u32::from(standing.is_outdated);
                counts.need_restart +=
                    u32::from(standing.needs_restart || (standing.is_outdated && pod.is_refused));
                counts.resize_pending += u32::from(pod.is_resize_pending);
                counts.put_back += u32::from(standing.is_put_back);
                counts.would_change += u32::from(standing.would_change);
            }
        }
        self.pods.is_synced().then(|| (self.snapshot.clone(), all))
    }

    /// The pod that has waited longest for a resize, with its uid. It is not offered again for a while.
    pub(super) fn next_resize(&mut self, now: Instant) -> Option<(Key, String, Resize)> {
        // Never by a rule that has been changed or deleted since.
        self.shared.snapshot().filter(|latest| Arc::ptr_eq(latest, &self.snapshot))?;
        let due = self
            .pods
            .iter_mut()
            .filter(|(_, pod)| pod.assessment.resize.is_some() && pod.rests_until <= Some(now));
        let (key, pod) = due.min_by_key(|(_, pod)| pod.rests_until)?;
        pod.rests_until = Some(now + RESIZE_PAUSE);
        Some((key.clone(), pod.uid.to_string(), pod.assessment.resize.as_deref()?.clone()))
    }

    pub(super) fn resize_refused(&mut self, key: &Key) {
        if let Some(pod) = self.pods.get_mut(key) {
            (pod.is_refused, pod.rests_until) = (true, Some(Instant::now() + REFUSAL_PAUSE));
        }
    }
}

/// Tells of a value that was put back, on the pod and on its rules.
fn about_pod<'a>(
    snapshot: &Snapshot,
    pod: &SlimPod,
    rules: impl Iterator<Item = &'a Standing>,
    note: &str,
) -> Notice {
    let meta = &pod.metadata;
    let name = meta.name.as_deref().unwrap_or_default();
    let mut subjects = vec![Subject::new("v1", "Pod", &meta.namespace, name, &meta.uid)];
    subjects.extend(rules.map(|standing| Subject::own(&snapshot.own[standing.rule as usize])));
    Notice {
        reason: Reason::PutBack,
        // A workload's replicas would all say the same.
        topic: pod.controller().map_or(&meta.uid, |owner| &owner.uid).clone() + note,
        note: format!("Pod {}/{name}: {note}", meta.namespace),
        subjects,
    }
}
