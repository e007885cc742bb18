//! A pod's sizes, and what follows from them: its totals and its QoS class.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Add;
use std::sync::Arc;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::launch::Launch;
use crate::operator_sizes::OperatorSizes;
use crate::{
    Amount, Cause, Field, KubeVersion, Quantity, Resource, ResourceList, Side, SizeValue, Sizes, Span,
    Spanned, Totals,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    App,
    Init,
    /// An init container with `restartPolicy: Always`.
    Sidecar,
}

impl Role {
    /// Whether it runs for the pod's whole life.
    pub fn keeps_running(self) -> bool {
        self != Self::Init
    }
}

#[derive(Clone, Debug, Default)]
pub struct Container {
    pub name: CompactString,
    pub image: CompactString,
    pub role: Role,
    /// Its name, or else its first key.
    pub span: Span,
    pub sizes: Sizes,
    /// What its operator has yet to fill in.
    pub operator: OperatorSizes,
    /// A webhook or an operator adds it, so no file holds it.
    pub is_injected: bool,
    /// The numbers that rules took away.
    pub removed: Vec<(Field, Cause)>,
    /// Its environment and arguments, if they may set the size of a heap.
    pub launch: Option<Arc<Launch>>,
    /// Its environment variables that read a limit.
    pub limit_readers: Vec<LimitReader>,
    /// The page sizes of the huge page volumes that it mounts. `None` is for any size.
    pub huge_page_mounts: Vec<Option<Quantity>>,
}

impl Container {
    pub fn removal(&self, side: Side, resource: &Resource) -> Option<&Cause> {
        let mut removals = self.removed.iter();
        removals.find(|(field, _)| field.side == side && field.resource == *resource).map(|(_, cause)| cause)
    }

    /// The numbers that rules took away and that nothing has filled in since, once each.
    pub fn removals(&self) -> impl Iterator<Item = (&Field, &Cause)> {
        let gone =
            self.removed.iter().filter(|(field, _)| self.sizes.get(field.side, &field.resource).is_none());
        gone.map(|(field, cause)| (field, cause)).collect::<BTreeMap<_, _>>().into_iter()
    }

    /// The rule that gave a field its value, or took it away.
    pub fn cause(&self, field: &Field) -> Option<&Cause> {
        match self.sizes.get(field.side, &field.resource) {
            Some(value) => value.origin.cause(),
            None => self.removal(field.side, &field.resource),
        }
    }
}

#[derive(Clone, Debug)]
pub struct LimitReader {
    pub variable: Spanned<CompactString>,
    pub container: CompactString,
    pub resource: Resource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Qos {
    BestEffort,
    Burstable,
    Guaranteed,
}

impl fmt::Display for Qos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Pod {
    /// In starting order: init containers and sidecars, then the others.
    pub containers: Vec<Container>,
    /// `spec.resources`. An empty block differs from none: see [`Pod::qos_block`].
    pub pod_resources: Option<Spanned<Sizes>>,
    pub overhead: ResourceList,
    /// That of its cluster.
    pub version: KubeVersion,
}

impl Pod {
    /// Each container's `resources`, and then the pod's own.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = &Sizes> {
        self.containers.iter().map(|container| &container.sizes).chain(self.pod_resources.as_deref())
    }

    pub fn has_pod_resources(&self) -> bool {
        self.pod_resources.as_ref().is_some_and(|pod_resources| !pod_resources.is_empty())
    }

    /// The pod-level block, if the QoS class comes from it alone.
    pub fn qos_block(&self) -> Option<&Spanned<Sizes>> {
        let block = self.pod_resources.as_ref();
        block.filter(|block| !block.is_empty() || self.version < KubeVersion::IGNORES_EMPTY_POD_LEVEL)
    }

    /// Of the containers. Rules change a pod-level block only with them.
    pub fn has_same_sizes(&self, other: &Self) -> bool {
        self.containers.iter().map(|c| &c.sizes).eq(other.containers.iter().map(|c| &c.sizes))
    }

    /// The most that the containers hold at one time. A container without a value counts as 0.
    pub fn container_totals(&self, side: Side) -> Totals {
        let (mut running, mut peak) = (Totals::new(), Totals::new());
        for container in &self.containers {
            for (resource, value) in container.sizes.side(side) {
                if container.role.keeps_running() {
                    fold_into(&mut running, resource, &value.amount, Add::add);
                } else {
                    let beside_sidecars =
                        running.get(resource).map(|sum| value.amount.combine(sum, Add::add));
                    fold_into(
                        &mut peak,
                        resource,
                        beside_sidecars.as_ref().unwrap_or(&value.amount),
                        Ord::max,
                    );
                }
            }
        }
        for (resource, amount) in &peak {
            fold_into(&mut running, resource, amount, Ord::max);
        }
        running
    }

    /// The containers whose requests for `resource` add up to the pod's, with those requests.
    pub fn containers_at_peak(&self, resource: &Resource) -> impl Iterator<Item = (&Container, &SizeValue)> {
        let mut all: Vec<_> =
            self.containers.iter().filter_map(|c| Some((c, c.sizes.requests.get(resource)?))).collect();
        let (mut running, mut peak) = (Quantity::ZERO, (Quantity::ZERO, 0));
        for (index, (container, value)) in all.iter().enumerate() {
            let with_it = running + value.known().unwrap_or_default();
            if container.role.keeps_running() {
                running = with_it;
            } else {
                peak = peak.max((with_it, index));
            }
        }
        let init = (peak.0 > running).then_some(peak.1);
        all.truncate(init.map_or(usize::MAX, |index| index + 1));
        all.into_iter()
            .enumerate()
            .filter(move |(i, (c, _))| c.role.keeps_running() || Some(*i) == init)
            .map(|(_, part)| part)
    }

    /// The containers' totals, with pod-level values in their place.
    pub fn totals(&self, side: Side) -> Totals {
        let mut totals = self.container_totals(side);
        let pod_resources = self.pod_resources.iter().flat_map(|pod_resources| pod_resources.side(side));
        let pod_resources = pod_resources.filter(|(resource, _)| resource.is_allowed_at_pod_level());
        totals.extend(pod_resources.map(|(resource, value)| (resource.clone(), value.amount.clone())));
        totals
    }

    /// What the scheduler reserves for the pod.
    pub fn requests(&self) -> Totals {
        let mut totals = self.totals(Side::Request);
        for (resource, value) in &self.overhead {
            fold_into(&mut totals, resource, &value.amount, Add::add);
        }
        totals
    }

    /// What the pod can use at most. One running container without a limit leaves the pod without one.
    pub fn limits(&self) -> Totals {
        let mut totals = self.totals(Side::Limit);
        totals.retain(|resource, _| {
            let caps =
                |sizes: &Sizes| sizes.limits.get(resource).is_some_and(|v| v.known() != Some(Quantity::ZERO));
            resource.is_exclusive()
                || self.pod_resources.as_ref().is_some_and(|pod_resources| caps(pod_resources))
                || self.containers.iter().filter(|c| c.role.keeps_running()).all(|c| caps(&c.sizes))
        });
        for (resource, amount) in totals.iter_mut() {
            if let Some(overhead) = self.overhead.get(resource) {
                *amount = amount.combine(&overhead.amount, Add::add);
            }
        }
        totals
    }

    /// Why the pod has its QoS class.
    pub fn qos_reason(&self) -> String {
        let blocks: Vec<(&str, &Sizes)> = match self.qos_block() {
            Some(pod_resources) => vec![("the pod-level block", pod_resources)],
            None => {
                self.containers.iter().map(|container| (container.name.as_str(), &container.sizes)).collect()
            }
        };
        let shortfall = |(name, sizes): &(&str, &Sizes)| {
            Resource::COMPUTE.iter().find_map(|resource| {
                match Side::BOTH.map(|side| sizes.known(side, resource)) {
                    [_, limit] if limit.is_none_or(Quantity::is_zero) => {
                        Some(format!("{name} has no {resource} limit"))
                    }
                    [request, limit] if request != limit => {
                        Some(format!("the {resource} request of {name} differs from its limit"))
                    }
                    _ => None,
                }
            })
        };
        match self.qos() {
            None => "the QoS class depends on a value that is not known".into(),
            Some(Qos::BestEffort) if self.qos_block().is_some() => {
                "the pod-level block sets no cpu or memory".into()
            }
            Some(Qos::BestEffort) => "no container has a cpu or memory size above 0".into(),
            Some(Qos::Guaranteed) => "every cpu and memory request equals its limit".into(),
            Some(Qos::Burstable) => blocks.iter().find_map(shortfall).unwrap_or_default(),
        }
    }

    /// `None` if it turns on an unknown amount.
    pub fn qos(&self) -> Option<Qos> {
        let blocks: Vec<&Sizes> = match self.qos_block() {
            Some(pod_resources) => vec![pod_resources],
            None => self.containers.iter().map(|container| &container.sizes).collect(),
        };
        let (mut any_set, mut all_equal, mut any_unknown) = (false, true, false);
        for sizes in blocks {
            for resource in &Resource::COMPUTE {
                let [request, limit] = Side::BOTH.map(|side| {
                    sizes.get(side, resource).filter(|value| value.known().is_none_or(Quantity::is_positive))
                });
                any_set |= request.or(limit).is_some();
                match request.zip(limit) {
                    Some((request, limit)) if request == limit => {}
                    Some((request, limit)) if request.known().and(limit.known()).is_none() => {
                        any_unknown = true;
                    }
                    _ => all_equal = false,
                }
            }
        }
        match (any_set, all_equal) {
            (false, _) => Some(Qos::BestEffort),
            (true, false) => Some(Qos::Burstable),
            (true, true) => (!any_unknown).then_some(Qos::Guaranteed),
        }
    }
}

/// Combines `amount` with the total for `resource`, or starts that total.
pub fn fold_into(
    totals: &mut Totals,
    resource: &Resource,
    amount: &Amount,
    by: fn(Quantity, Quantity) -> Quantity,
) {
    match totals.get_mut(resource) {
        Some(total) => *total = total.combine(amount, by),
        None => drop(totals.insert(resource.clone(), amount.clone())),
    }
}
