//! What one side of an environment comes to: its totals, its nodes and their cost.

use std::collections::{BTreeSet, HashMap};

use plimsoll_base::Unread;
use plimsoll_capacity::{Capacity, Money};
use plimsoll_core::scenario::Scenario;
use plimsoll_core::{ObjectRef, Totals, Workload};
use serde::Serialize;

use crate::evaluation::{ClusterView, Evaluation};
use crate::fit::{Fit, UnknownNodes};
use crate::totals::Sum;

#[derive(Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// `None` where a sum would be a guess, and the same below.
    pub pods: Option<u64>,
    pub requests: Option<Totals>,
    pub limits: Option<Totals>,
    /// DaemonSets.
    pub per_node: Option<Sum>,
    /// `None` also without pools.
    pub nodes: Option<u64>,
    /// `None` also if a price is not known, or if it would leave out pods that no node takes.
    pub monthly_cost: Option<Money>,
    /// The part of that cost which pods request.
    pub requests_cost: Option<Money>,
    /// With every autoscaler at its maximum. Only in a diff, and where that is more pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peak_cost: Option<Money>,
    pub fits: Option<bool>,
    /// Why that is not known, though the nodes are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Why some pods do not fit.
    #[serde(skip)]
    pub unplaced: Vec<String>,
    /// Why the totals or the nodes are not known, unless it is that there are no pools.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unknown: Option<String>,
    #[serde(skip)]
    pub basis: crate::fit::CostBasis,
}

pub(crate) fn summary(of: &Evaluation) -> Summary {
    packed(&of.cluster(), &of.unread.iter().collect::<Vec<_>>()).0
}

pub(super) fn packed(cluster: &ClusterView, unread: &[&Unread]) -> (Summary, Option<Fit>) {
    let totals = match cluster.totals() {
        Ok(totals) => totals,
        Err(why) => return (Summary { unknown: Some(why.to_string()), ..Summary::default() }, None),
    };
    let (fit, unknown) = match cluster.fit(Scenario::Steady) {
        Ok(mut fit) => {
            fit.report.doubt_unread(unread, !cluster.workloads.is_empty());
            (Some(fit), None)
        }
        Err(UnknownNodes::NoPools) => (None, None),
        Err(why) => (None, Some(why.error().message)),
    };
    let report = fit.as_ref().map(|fit| &fit.report);
    let unplaced =
        report.iter().flat_map(|it| &it.unplaced).map(|left| format!("{}: {}", left.object, left.reason));
    let quotas = report.iter().flat_map(|it| &it.quotas).filter(|quota| quota.steady > quota.hard);
    let bill = report.filter(|it| it.unplaced.is_empty()).map(|it| &it.bill);
    let summary = Summary {
        unknown,
        basis: fit.as_ref().map(Fit::cost_basis).unwrap_or_default(),
        pods: Some(totals.replicated.pods),
        limits: Some(totals.replicated.whole_limits()),
        requests: Some(totals.replicated.requests),
        per_node: Some(totals.per_node),
        nodes: report.map(crate::fit::Report::nodes),
        monthly_cost: bill.and_then(|bill| bill.monthly_cost),
        requests_cost: bill.and_then(|bill| Some(bill.monthly_cost?.less(bill.idle_cost?))),
        peak_cost: None,
        reason: report.and_then(|it| it.reason.clone()),
        fits: report.and_then(|it| it.fits),
        unplaced: unplaced
            .chain(quotas.map(|quota| format!("{}: {} is exceeded", quota.object, quota.key)))
            .collect(),
    };
    (summary, fit)
}

pub(super) fn peak_cost(cluster: &ClusterView) -> Option<Money> {
    let report = cluster.fit(Scenario::Peak).ok()?.report;
    report.bill.monthly_cost.filter(|_| report.unplaced.is_empty())
}

pub(super) fn without_pods(capacity: &Capacity, region: Option<&str>) -> Summary {
    let empty = ClusterView { capacities: vec![capacity.clone()], region, ..ClusterView::default() };
    let (alone, _) = packed(&empty, &[]);
    // One that bills by the pod has nothing to bill.
    let is_free = capacity.pools.is_empty();
    let monthly_cost = alone.monthly_cost.or(is_free.then(Money::default));
    Summary {
        nodes: alone.nodes.or(is_free.then_some(0)),
        monthly_cost,
        unknown: alone.unknown,
        ..Summary::default()
    }
}

/// The pools that hold each workload's pods.
pub(super) fn homes(fit: &Fit) -> HashMap<&ObjectRef, BTreeSet<&str>> {
    let mut homes: HashMap<_, BTreeSet<_>> = HashMap::new();
    for node in &fit.packing.nodes {
        for (demand, _) in &node.pods {
            homes
                .entry(&fit.demands[*demand].object)
                .or_default()
                .insert(fit.supply.pools[node.pool].name.as_str());
        }
    }
    homes
}

/// Whether a pool of this name has nodes that the workload selects and tolerates.
pub(super) fn is_open_to(fit: &Fit, pool: &str, workload: &Workload) -> bool {
    let (choice, pools) =
        (&workload.placement.nodes, fit.supply.pools.iter().filter(|each| each.name == pool));
    pools
        .flat_map(|pool| &pool.kinds)
        .any(|kind| choice.selects(&kind.labels) && choice.untolerated(&kind.taints).is_none())
}
