//! Each namespace's pods, summed against its ResourceQuotas.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::admission::Quota;
use crate::engine::Surroundings;
use crate::scenario::Scenario;
use crate::{
    Amount, Code, Finding, Identity, ObjectRef, Pod, Quantity, Resource, Side, Span, Workload, text,
};

const NAMED_CONTRIBUTORS: usize = 3;

/// What one workload takes of one quota.
#[derive(Clone, Debug)]
pub struct Charge {
    quota: Quota,
    identity: Identity,
    span: Span,
    /// By scenario. `None` for a DaemonSet or a placeholder.
    pods: [Option<u64>; 3],
    /// For one pod, by the quota's keys.
    each: BTreeMap<Resource, Quantity>,
}

pub fn charges(workload: &Workload, surroundings: &Surroundings, pod: &Pod) -> Vec<Charge> {
    let covering = surroundings.admission.quotas.iter().filter(|quota| quota.covers(workload, pod));
    let charge = |quota: &&Quota| Charge {
        quota: (*quota).clone(),
        identity: workload.identity(),
        span: workload.span,
        pods: Scenario::ALL.map(|scenario| surroundings.replicas(workload, scenario).count()),
        each: quota.hard.keys().filter_map(|key| Some((key.clone(), used(key, pod)?))).collect(),
    };
    covering.map(charge).collect()
}

/// `None` for a key that is not about pods, or an amount that is not known.
fn used(key: &Resource, pod: &Pod) -> Option<Quantity> {
    let (side, resource) = match key.as_str().split_once('.') {
        _ if matches!(key.as_str(), "pods" | "count/pods") => return Some(Quantity::ONE),
        Some(("requests", name)) => (Side::Request, Resource::new(name)),
        Some(("limits", name)) => (Side::Limit, Resource::new(name)),
        _ => (Side::Request, key.clone()),
    };
    // Extended resources count only under `requests.`, and huge pages only as requests.
    let is_counted = resource.fault().is_none()
        && !(resource.is_extended() && resource == *key)
        && !(resource.is_exclusive() && side == Side::Limit);
    let total =
        pod.totals(side).get(&resource).map_or(Some(Quantity::ZERO), Amount::known).filter(|_| is_counted)?;
    let overhead = pod
        .overhead
        .get(&resource)
        .and_then(crate::Value::known)
        .filter(|_| side == Side::Request || !total.is_zero());
    Some(total + overhead.unwrap_or_default())
}

/// One key of one quota.
#[derive(Clone, Debug, Serialize)]
pub struct Gauge {
    pub object: ObjectRef,
    pub key: Resource,
    pub hard: Quantity,
    pub steady: Quantity,
    pub rollout: Quantity,
    pub peak: Quantity,
}

impl Gauge {
    pub fn used(&self, scenario: Scenario) -> Quantity {
        [self.steady, self.rollout, self.peak][scenario as usize]
    }

    pub fn brief(&self, amount: Quantity) -> String {
        Resource::new(self.key.as_str().trim_start_matches("requests.").trim_start_matches("limits."))
            .brief(amount)
    }
}

#[derive(Debug, Default)]
pub struct Usage {
    pub gauges: Vec<Gauge>,
    pub findings: Vec<Finding>,
    /// Why some quotas were not summed.
    pub notes: Vec<String>,
}

pub fn usage<'a>(charges: impl Iterator<Item = &'a Charge>) -> Usage {
    let mut by_quota: BTreeMap<Span, Vec<&Charge>> = BTreeMap::new();
    for charge in charges {
        by_quota.entry(charge.quota.span).or_default().push(charge);
    }
    let mut usage = Usage::default();
    for charges in by_quota.into_values() {
        let quota = &charges[0].quota;
        if let Some(doubt) = Identity::doubt(charges.iter().map(|charge| &charge.identity)) {
            usage.notes.push(format!("{} is not summed, as {doubt}", quota.object));
            continue;
        }
        for (key, value) in
            quota.hard.iter().filter(|(key, _)| charges.iter().any(|charge| charge.each.contains_key(key)))
        {
            let Some(hard) = value.known() else { continue };
            let [steady, rollout, peak] =
                Scenario::ALL.map(|scenario| charges.iter().map(|charge| charge.total(key, scenario)).sum());
            let gauge = Gauge { object: quota.object.clone(), key: key.clone(), hard, steady, rollout, peak };
            let exceeded = Scenario::ALL.into_iter().filter(|scenario| gauge.used(*scenario) > hard);
            // What is over at rest is over in the other two as well.
            let findings = exceeded
                .take(if steady > hard { 1 } else { 2 })
                .map(|scenario| excess(&gauge, value.span(), scenario, &charges));
            usage.findings.extend(findings.filter(|finding| !quota.silenced.contains(&finding.code)));
            usage.gauges.push(gauge);
        }
    }
    usage
}

impl Charge {
    fn total(&self, key: &Resource, scenario: Scenario) -> Quantity {
        self.each
            .get(key)
            .zip(self.pods[scenario as usize])
            .map_or(Quantity::ZERO, |(each, pods)| each.times(pods))
    }
}

fn excess(gauge: &Gauge, span: Span, scenario: Scenario, charges: &[&Charge]) -> Finding {
    let (code, way_out) = match scenario {
        Scenario::Steady => (Code::QuotaExceeded, "shrink the largest workloads"),
        Scenario::Rollout => (Code::QuotaExceededInRollout, "lower maxSurge"),
        Scenario::Peak => (Code::QuotaExceededAtPeak, "lower maxReplicas"),
    };
    let (key, used) = (&gauge.key, gauge.brief(gauge.used(scenario)));
    let message = format!(
        "{key} adds up to {used} {}, and the quota is {}",
        scenario.phrase(),
        gauge.brief(gauge.hard)
    );
    let mut finding = Finding::new(code, span, message)
        .about(&gauge.object)
        .help(format!("raise the quota to {used}, or {way_out}"));

    let mut largest: Vec<_> = charges
        .iter()
        .map(|charge| (charge.total(key, scenario), *charge))
        .filter(|(total, _)| total.is_positive())
        .collect();
    largest.sort_by_key(|(total, _)| std::cmp::Reverse(*total));
    for (total, charge) in largest.into_iter().take(NAMED_CONTRIBUTORS) {
        let pods = text::count(charge.pods[scenario as usize].unwrap_or(0), "pod");
        finding = finding.related(
            charge.span,
            format!("{} takes {} with {pods}", charge.identity.object, gauge.brief(total)),
        );
    }
    match charges.iter().filter(|charge| charge.pods[0].is_none()).count() {
        0 => finding,
        uncounted => finding.note(format!(
            "that leaves out {} whose number of pods is not known",
            text::count(uncounted, "workload")
        )),
    }
}
