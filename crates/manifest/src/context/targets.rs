//! Whether the workloads that autoscalers name exist.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use compact_str::CompactString;
use plimsoll_core::{Code, Finding, ObjectRef, Span, text};

use crate::read::Object;

/// The kinds that are mistaken for each other.
const SCALABLE: [&str; 5] = ["Deployment", "StatefulSet", "ReplicaSet", "DaemonSet", "Rollout"];

struct Target {
    scaler: ObjectRef,
    kind: CompactString,
    span: Span,
    /// Files are read in parallel.
    seen: Mutex<Seen>,
}

#[derive(Clone, Default)]
struct Seen {
    exists: bool,
    /// A custom resource is named so that its operator may make the target.
    may_be_made: bool,
    /// The first workload of the same name and another kind.
    namesake: Option<(Span, CompactString)>,
}

/// By namespace.
#[derive(Default)]
pub(super) struct Targets(HashMap<CompactString, Namespace>);

#[derive(Default)]
struct Namespace {
    by_name: BTreeMap<CompactString, Vec<Target>>,
    /// Without any, the input only adds to a namespace that something else deploys.
    has_workloads: AtomicBool,
}

impl Targets {
    pub(super) fn add(&mut self, scaler: &Object, target: &ObjectRef, span: Span) {
        if !scaler.allows(Code::AutoscalerTargetMissing)
            && ![&target.kind, &target.name].iter().any(|part| text::is_placeholder(part))
        {
            let own =
                Target { scaler: scaler.id.clone(), kind: target.kind.clone(), span, seen: Mutex::default() };
            self.0
                .entry(target.namespace.clone())
                .or_default()
                .by_name
                .entry(target.name.clone())
                .or_default()
                .push(own);
        }
    }

    /// Takes note of an object of the input.
    pub(super) fn see(&self, object: &Object, has_pods: bool) {
        let id = &object.id;
        let Some(Namespace { by_name, has_workloads }) =
            self.0.get(&id.namespace).filter(|_| !id.name.is_empty())
        else {
            return;
        };
        has_workloads.fetch_or(has_pods, Ordering::Relaxed);
        for target in by_name.get(&id.name).into_iter().flatten() {
            let mut seen = target.seen.lock().unwrap_or_else(PoisonError::into_inner);
            seen.exists |= target.kind == id.kind;
            if SCALABLE.contains(&id.kind.as_str()) {
                seen.namesake =
                    seen.namesake.take().into_iter().chain([(object.span, id.kind.clone())]).min();
            }
        }
        if id.api_group.contains('.') {
            // Operators name what they make after their object, with a prefix or a suffix.
            let made = by_name
                .iter()
                .filter(|(name, _)| name.contains(&*id.name) && (has_pods || **name != id.name));
            for target in made.flat_map(|(_, targets)| targets).filter(|target| target.scaler != *id) {
                target.seen.lock().unwrap_or_else(PoisonError::into_inner).may_be_made = true;
            }
        }
    }

    /// Unless the input `is_whole`, a target may be elsewhere, and only one with a namesake is reported.
    pub(super) fn missing(&self, is_whole: bool) -> Vec<Finding> {
        let all = self.0.values().flat_map(|namespace| {
            let is_whole = is_whole && namespace.has_workloads.load(Ordering::Relaxed);
            namespace
                .by_name
                .iter()
                .flat_map(move |(name, targets)| targets.iter().map(move |target| (name, target, is_whole)))
        });
        let missing =
            |(name, Target { scaler, kind, span, seen }, is_whole): (&CompactString, &Target, bool)| {
                let seen = seen.lock().unwrap_or_else(PoisonError::into_inner).clone();
                let finding = || {
                    let message = format!("there is no {kind} {name} for it to scale");
                    Finding::new(Code::AutoscalerTargetMissing, *span, message).about(scaler)
                };
                let is_clusters_own =
                    ["kube-", "openshift-"].iter().any(|prefix| scaler.namespace.starts_with(prefix));
                match seen.namesake {
                    _ if seen.exists => None,
                    Some((other, meant)) if SCALABLE.iter().any(|known| known.eq_ignore_ascii_case(kind)) => {
                        Some(
                            finding()
                                .related(other, format!("this is a {meant}"))
                                .help(format!("write `kind: {meant}`")),
                        )
                    }
                    _ if is_whole && !seen.may_be_made && !is_clusters_own => {
                        Some(finding().help("correct the name, or remove the autoscaler"))
                    }
                    _ => None,
                }
            };
        all.filter_map(missing).collect()
    }
}
