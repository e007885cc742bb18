//! Packs a cluster's pods onto its pools.

mod findings;
mod report;

use std::collections::BTreeSet;

use plimsoll_base::Error;
use plimsoll_capacity::fit::{self, Demand, Packing, Supply, TooLarge};
use plimsoll_core::scenario::Scenario;
use plimsoll_core::{Finding, Pod, Replicas, Uncountable};
pub use report::{Comparison, Limit, Pool, Report, Unplaced, fraction, requested};

use crate::evaluation::{Cluster, Evaluated};

pub struct Fit {
    pub report: Report,
    pub demands: Vec<Demand>,
    pub supply: Supply,
    pub packing: Packing,
    /// Those that take the nodes to know.
    pub findings: Vec<Finding>,
}

/// Why the nodes cannot be worked out.
pub enum Unknown {
    NoPools,
    Uncountable(Uncountable),
    TooLarge(TooLarge),
    Pool(Box<Finding>),
}

impl Unknown {
    pub fn error(&self) -> Error {
        match self {
            Self::NoPools => Error::new(
                "the input has no node pools",
                "pass a ClusterCapacity, Terraform files or a plan with -r, or use --live",
            ),
            Self::Uncountable(why) => {
                Error::new(format!("the number of nodes would be a guess, as {why}"), why.help())
            }
            Self::TooLarge(why) => {
                Error::new(why.to_string(), "check `replicas`, `maxReplicas` and the pools' sizes")
            }
            Self::Pool(finding) => Error::new(finding.headline(), finding.help.clone().unwrap_or_default()),
        }
    }
}

impl Cluster<'_> {
    pub fn fit(&self, scenario: Scenario) -> Result<Fit, Unknown> {
        self.pack(scenario, |each| (each.pod(), each.is_refused.after))
    }

    pub(crate) fn fit_without_rules(&self) -> Result<Fit, Unknown> {
        self.pack(Scenario::Steady, |each| (each.sizing().before, each.is_refused.before))
    }

    /// `pod` gives a workload's pod, and whether the server refuses it.
    fn pack(&self, scenario: Scenario, pod: fn(&Evaluated) -> (&Pod, bool)) -> Result<Fit, Unknown> {
        self.countable().map_err(Unknown::Uncountable)?;
        if self.capacities.is_empty() && self.nodes.is_empty() {
            return Err(Unknown::NoPools);
        }
        let (mut demands, mut refused, mut not_modelled) = (Vec::new(), Vec::new(), BTreeSet::new());
        for each in &self.workloads {
            let (workload, replicas, (pod, is_refused)) = (&each.workload, each.pods(scenario), pod(each));
            let requests = pod.requests();
            let is_known =
                replicas != Replicas::Unknown && requests.values().all(|size| size.known().is_some());
            not_modelled.extend(workload.placement.not_modelled.iter().map(ToString::to_string));
            if is_refused && replicas.count() != Some(0) {
                let reason = "the API server will refuse it; `plimsoll check` says why".into();
                refused.push(Unplaced {
                    object: workload.object.clone(),
                    pods: replicas.count().unwrap_or(1),
                    reason,
                });
            } else if !is_known {
                not_modelled
                    .insert(format!("{}, whose size or number of pods is not known", workload.object));
            }
            let requests = requests.into_iter().filter_map(|(name, size)| Some((name, size.known()?)));
            demands.push(Demand {
                object: workload.object.clone(),
                labels: workload.labels.clone(),
                placement: workload.placement.clone(),
                requests: requests.filter(|(_, size)| size.is_positive()).collect(),
                pods: if is_known && !is_refused { replicas.count() } else { Some(0) },
            });
        }
        for (index, each) in self.workloads.iter().enumerate().filter(|_| scenario == Scenario::Rollout) {
            if let Some((all, old)) =
                demands[index].pods.zip(each.pods(Scenario::Steady).count()).filter(|(all, old)| all > old)
            {
                demands[index].pods = Some(old);
                add_surge(&mut demands, index, all - old);
            }
        }
        let supply =
            Supply::new(&self.capacities, self.nodes, &fit::label_keys(&demands)).map_err(Unknown::Pool)?;
        if supply.pools.is_empty() {
            return Err(Unknown::NoPools);
        }
        let packing = fit::fit(&demands, &supply).map_err(Unknown::TooLarge)?;
        let mut quotas = self.quotas.clone();
        let mut findings = findings::count_daemons(&mut quotas, &demands, &packing, scenario);
        if scenario == Scenario::Steady {
            findings.extend(findings::stuck_rollouts(&self.workloads, &demands, &supply, &packing));
        }
        let mut report = Report::new(scenario, &demands, &supply, &packing, quotas, refused);
        report.not_modelled.extend(not_modelled);
        Ok(Fit { report, demands, supply, packing, findings })
    }

    /// Adds to `fit` the same pods on the pools' own machines, and on each of these, with no bounds.
    pub fn compare(&self, fit: &mut Fit, machines: &[String]) -> Result<(), Unknown> {
        let cloud = self.capacities.iter().find_map(|capacity| capacity.cloud);
        let own = (!machines.is_empty()).then_some(None);
        for machine in own.into_iter().chain(machines.iter().map(|name| Some(name.as_str()))) {
            let supply = fit.supply.rescaled(machine, cloud).map_err(Unknown::Pool)?;
            let packing = fit::fit(&fit.demands, &supply).map_err(Unknown::TooLarge)?;
            fit.report.comparison.push(Comparison::new(machine, &fit.demands, &supply, &packing));
        }
        Ok(())
    }
}

/// Adds pods of a new revision. They are a demand of their own only where a term tells revisions apart.
fn add_surge(demands: &mut Vec<Demand>, index: usize, pods: u64) {
    let old = &mut demands[index];
    if old.placement.terms().all(|term| term.controller.is_none()) {
        old.pods = old.pods.map(|old| old.saturating_add(pods));
        return;
    }
    let mut new = Demand { pods: Some(pods), ..old.clone() };
    new.object.name.push_str(" (new)");
    for (controller, _) in new.placement.terms().filter_map(|term| term.controller.as_mut()) {
        controller.clone_from(&new.object);
    }
    demands.push(new);
}
