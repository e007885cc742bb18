//! Sums over all workloads, where the input allows any.

use std::ops::Add;

use plimsoll_core::scenario::Scenario;
use plimsoll_core::{Amount, Identity, Pod, Quantity, Replicas, Resource, Totals, fold_into};
use serde::Serialize;

use crate::session::Subject;

/// One workload's part in the totals.
pub(super) struct Share {
    identity: Identity,
    pods: Replicas,
    requests: Totals,
    limits: Totals,
}

impl Share {
    pub(super) fn new(subject: &Subject, pod: &Pod) -> Self {
        let workload = subject.workload;
        Self {
            identity: workload.identity(),
            pods: subject.workload_context.replicas(workload, Scenario::Steady),
            requests: pod.requests(),
            limits: pod.limits(),
        }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Sum {
    pub pods: u64,
    pub requests: Totals,
    /// Of the pods that have one.
    pub limits: Totals,
    /// How many pods lack a limit, for cpu and for memory.
    pub pods_without_limit: std::collections::BTreeMap<Resource, u64>,
}

impl Sum {
    fn add(&mut self, share: &Share, pods: u64) {
        self.pods = self.pods.saturating_add(pods);
        for (sum, list) in [(&mut self.requests, &share.requests), (&mut self.limits, &share.limits)] {
            for (resource, amount) in list {
                fold_into(
                    sum,
                    resource,
                    &amount.combine(&Amount::Known(Quantity::ZERO), |each, _| each.times(pods)),
                    Add::add,
                );
            }
        }
        for resource in
            Resource::COMPUTE.into_iter().filter(|resource| pods > 0 && !share.limits.contains_key(resource))
        {
            let count = self.pods_without_limit.entry(resource).or_default();
            *count = count.saturating_add(pods);
        }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Sums {
    #[serde(flatten)]
    pub replicated: Sum,
    /// DaemonSets.
    pub per_node: Sum,
    /// Workloads whose number of pods is a placeholder.
    pub uncounted: usize,
}

/// The sums, or why they would be guesses.
pub(super) fn sum<'a>(shares: impl Iterator<Item = &'a Share> + Clone) -> Result<Sums, String> {
    if let Some(doubt) = Identity::doubt(shares.clone().map(|share| &share.identity)) {
        return Err(format!("No totals, as {doubt}"));
    }
    let mut sums = Sums::default();
    for share in shares {
        match (share.pods, share.pods.count()) {
            (_, Some(pods)) => sums.replicated.add(share, pods),
            (Replicas::PerNode, _) => sums.per_node.add(share, 1),
            _ => sums.uncounted += 1,
        }
    }
    Ok(sums)
}

/// An amount for a table: `-` if it is unset, `?` if it is unknown.
pub(super) fn brief(resource: &Resource, amount: Option<&Amount>) -> String {
    amount.map_or("-".into(), |amount| amount.known().map_or("?".into(), |quantity| resource.brief(quantity)))
}
