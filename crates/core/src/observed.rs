//! The pods that a cluster has: their real sizes, where they run, and what is wrong with them.

use std::collections::{BTreeMap, HashSet};

use compact_str::CompactString;

use crate::drift::RunningPod;
use crate::{Container, Labels, ObjectRef, Origin, Pod, Quantity, Resource, Role, SizeValue, Span, Taint};

#[derive(Debug, Default)]
pub struct Observed {
    /// By the topmost of Kubernetes's own objects above each pod.
    pub workloads: BTreeMap<ObjectRef, ObservedWorkload>,
    /// Some pods on the nodes could not be listed.
    pub is_partial: bool,
    /// Only where a pod is Pending, and all pods are known.
    pub nodes: Vec<NodeRoom>,
}

#[derive(Debug, Default)]
pub struct ObservedWorkload {
    /// The kinds and names of its own owners, such as an operator's custom resource.
    pub owners: Vec<(CompactString, CompactString)>,
    /// The largest first.
    pub groups: Vec<PodGroup>,
    /// The API server's words for why its controller cannot create a pod.
    pub refusal: Option<String>,
    /// The next apply is known to write `replicas`.
    pub applies_replicas: bool,
    pub kills: Vec<OomKill>,
    pub stuck_resizes: Vec<StuckResize>,
}

/// Pods of one controller that have the same sizes.
#[derive(Debug)]
pub struct PodGroup {
    /// The first of them, without its node. It has no spans.
    pub pod: RunningPod,
    /// They were made from the template as it is now.
    pub is_current: bool,
    pub tie: Tie,
    /// The hostname of each pod that has a node.
    pub nodes: Vec<CompactString>,
    /// Those that the scheduler has yet to try.
    pub untried: u64,
    pub pending: Option<Pending>,
}

/// What keeps a pod where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    None,
    /// A volume.
    Zone,
    /// Nothing would make it again, or it must not be evicted.
    Node,
    DaemonSet,
    Static,
}

#[derive(Clone, Debug)]
pub struct Pending {
    pub pods: u64,
    /// The scheduler's words.
    pub why: String,
    /// An autoscaler may be about to add their node.
    pub is_new: bool,
}

#[derive(Clone, Debug)]
pub struct OomKill {
    pub pod: String,
    pub container: CompactString,
    pub limit: Option<Quantity>,
    pub restarts: u64,
    /// As Kubernetes writes a time.
    pub time: String,
}

#[derive(Clone, Debug)]
pub struct StuckResize {
    pub pod: String,
    /// `Deferred`, `Infeasible` or `Error`.
    pub reason: String,
    pub message: String,
}

#[derive(Debug)]
pub struct NodeRoom {
    pub name: CompactString,
    pub labels: Labels,
    pub taints: Vec<Taint>,
    pub allocatable: BTreeMap<Resource, Quantity>,
    pub free: BTreeMap<Resource, Quantity>,
}

impl Observed {
    /// The workloads that `input` neither has nor owns.
    pub fn beside<'a>(
        &self,
        input: impl Iterator<Item = &'a ObjectRef>,
    ) -> impl Iterator<Item = (&ObjectRef, &ObservedWorkload)> {
        let input: HashSet<_> = input.map(|id| (&id.namespace, &id.kind, &id.name)).collect();
        let is_beside = |(id, workload): &(&ObjectRef, &ObservedWorkload)| {
            let mut names =
                workload.owners.iter().map(|(kind, name)| (kind, name)).chain([(&id.kind, &id.name)]);
            !names.any(|(kind, name)| input.contains(&(&id.namespace, kind, name)))
        };
        self.workloads.iter().filter(is_beside).collect::<Vec<_>>().into_iter()
    }
}

impl PodGroup {
    pub fn sizes(&self) -> &Pod {
        &self.pod.workload.pod
    }

    pub fn count(&self) -> u64 {
        self.nodes.len() as u64 + self.untried + self.pending.as_ref().map_or(0, |pending| pending.pods)
    }

    /// Of one pod.
    pub fn requests(&self) -> BTreeMap<Resource, Quantity> {
        let known =
            self.sizes().requests().into_iter().filter_map(|(name, size)| Some((name, size.known()?)));
        known.filter(|(_, size)| size.is_positive()).collect()
    }

    /// `span` is that of its workload.
    fn value(&self, value: &SizeValue, span: Span) -> SizeValue {
        value.with_origin(Origin::Explained(
            format!("as pod {} has it", self.pod.workload.object.name).into(),
            span,
        ))
    }
}

impl ObservedWorkload {
    pub fn count(&self) -> u64 {
        self.groups.iter().map(PodGroup::count).sum()
    }

    /// The containers that its pods have gained at admission, each with its place among those of `pod`.
    pub fn injected(&self, pod: &Pod, span: Span) -> Vec<(usize, Container)> {
        let Some(group) = self.groups.iter().min_by_key(|group| !group.is_current) else { return Vec::new() };
        let (mut injected, mut inits) =
            (Vec::new(), pod.containers.iter().filter(|own| own.role != Role::App).count());
        for (index, running) in group.sizes().containers.iter().enumerate() {
            if running.is_injected && pod.containers.iter().all(|own| own.name != running.name) {
                let Container { name, image, role, .. } = running.clone();
                let mut container =
                    Container { name, image, role, span, is_injected: true, ..Container::default() };
                container.sizes.overlay(&running.sizes, &|value| group.value(value, span));
                let at =
                    if role == Role::App { pod.containers.len() + injected.len() } else { index.min(inits) };
                inits += usize::from(role != Role::App);
                injected.push((at, container));
            }
        }
        injected
    }

    /// Gives a template's pod the sizes that most pods made from it have, as after a resize.
    pub fn correct(&self, pod: &mut Pod, span: Span) {
        let Some(group) = self.groups.iter().find(|group| group.is_current) else { return };
        for container in &mut pod.containers {
            let Some(running) =
                group.sizes().containers.iter().find(|running| running.name == container.name)
            else {
                continue;
            };
            for field in container.sizes.differences(&running.sizes) {
                let value =
                    running.sizes.get(field.side, &field.resource).map(|value| group.value(value, span));
                container.sizes.put(field.side, &field.resource, value);
            }
        }
    }
}
