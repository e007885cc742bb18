//! Each namespace's pods, summed against its ResourceQuotas.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::admission::Quota;
use crate::engine::WorkloadContext;
use crate::scenario::Scenario;
use crate::{
    Amount, Code, Finding, Identity, ObjectRef, Pod, Quantity, Resource, Side, Span, Workload, text,
};

const NAMED_CONTRIBUTORS: usize = 3;

/// What one workload takes of one quota.
#[derive(Clone, Debug)]
pub struct QuotaShare {
    quota: Quota,
    identity: Identity,
    span: Span,
    /// By scenario. `None` for a DaemonSet or a placeholder.
    pods: [Option<u64>; 3],
    /// For one pod, by the quota's keys.
    each: BTreeMap<Resource, Quantity>,
}

pub fn quota_shares(workload: &Workload, context: &WorkloadContext, pod: &Pod) -> Vec<QuotaShare> {
    let covering = context.admission.quotas.iter().filter(|quota| quota.covers(workload, pod));
    let share = |quota: &&Quota| QuotaShare {
        quota: (*quota).clone(),
        identity: workload.identity(),
        span: workload.span,
        pods: Scenario::ALL.map(|scenario| context.replicas(workload, scenario).count()),
        each: quota.hard.keys().filter_map(|key| Some((key.clone(), used(key, pod)?))).collect(),
    };
    covering.map(share).collect()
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
pub struct QuotaUse {
    pub object: ObjectRef,
    pub key: Resource,
    pub hard: Quantity,
    pub steady: Quantity,
    pub rollout: Quantity,
    pub peak: Quantity,
}

impl QuotaUse {
    pub fn used(&self, scenario: Scenario) -> Quantity {
        [self.steady, self.rollout, self.peak][scenario as usize]
    }

    pub fn brief(&self, amount: Quantity) -> String {
        Resource::new(self.key.as_str().trim_start_matches("requests.").trim_start_matches("limits."))
            .brief(amount)
    }
}

#[derive(Debug, Default)]
pub struct QuotaSums {
    pub uses: Vec<QuotaUse>,
    pub findings: Vec<Finding>,
    /// Why some quotas were not summed.
    pub notes: Vec<String>,
}

pub fn sum<'a>(quota_shares: impl Iterator<Item = &'a QuotaShare>) -> QuotaSums {
    let mut by_quota: BTreeMap<Span, Vec<&QuotaShare>> = BTreeMap::new();
    for share in quota_shares {
        by_quota.entry(share.quota.span).or_default().push(share);
    }
    let mut sums = QuotaSums::default();
    for quota_shares in by_quota.into_values() {
        let quota = &quota_shares[0].quota;
        if let Some(why) = Identity::uncountable(quota_shares.iter().map(|share| &share.identity)) {
            sums.notes.push(format!("{} is not summed, as {why}. {}", quota.object, why.help()));
            continue;
        }
        for (key, value) in
            quota.hard.iter().filter(|(key, _)| quota_shares.iter().any(|share| share.each.contains_key(key)))
        {
            let Some(hard) = value.known() else { continue };
            let [steady, rollout, peak] = Scenario::ALL
                .map(|scenario| quota_shares.iter().map(|share| share.total(key, scenario)).sum());
            let quota_use =
                QuotaUse { object: quota.object.clone(), key: key.clone(), hard, steady, rollout, peak };
            let exceeded = Scenario::ALL.into_iter().filter(|scenario| quota_use.used(*scenario) > hard);
            // What is over at rest is over in the other two as well.
            let findings = exceeded
                .take(if steady > hard { 1 } else { 2 })
                .map(|scenario| excess(&quota_use, value.span(), scenario, &quota_shares));
            sums.findings.extend(findings.filter(|finding| !quota.silenced.contains(&finding.code)));
            sums.uses.push(quota_use);
        }
    }
    sums
}

impl QuotaShare {
    fn total(&self, key: &Resource, scenario: Scenario) -> Quantity {
        self.each
            .get(key)
            .zip(self.pods[scenario as usize])
            .map_or(Quantity::ZERO, |(each, pods)| each.times(pods))
    }
}

fn excess(quota_use: &QuotaUse, span: Span, scenario: Scenario, quota_shares: &[&QuotaShare]) -> Finding {
    let (code, way_out) = match scenario {
        Scenario::Steady => (Code::QuotaExceeded, "shrink the largest workloads"),
        Scenario::Rollout => (Code::QuotaExceededInRollout, "lower maxSurge"),
        Scenario::Peak => (Code::QuotaExceededAtPeak, "lower maxReplicas"),
    };
    let (key, used) = (&quota_use.key, quota_use.brief(quota_use.used(scenario)));
    let message = format!(
        "{key} adds up to {used} {}, and the quota is {}",
        scenario.phrase(),
        quota_use.brief(quota_use.hard)
    );
    let mut finding = Finding::new(code, span, message)
        .about(&quota_use.object)
        .help(format!("raise the quota to {used}, or {way_out}"));

    let mut largest: Vec<_> = quota_shares
        .iter()
        .map(|share| (share.total(key, scenario), *share))
        .filter(|(total, _)| total.is_positive())
        .collect();
    largest.sort_by_key(|(total, _)| std::cmp::Reverse(*total));
    for (total, share) in largest.into_iter().take(NAMED_CONTRIBUTORS) {
        let pods = text::count(share.pods[scenario as usize].unwrap_or(0), "pod");
        finding = finding.related(
            share.span,
            format!("{} takes {} with {pods}", share.identity.object, quota_use.brief(total)),
        );
    }
    match quota_shares.iter().filter(|share| share.pods[scenario as usize].is_none()).count() {
        0 => finding,
        uncounted => finding.note(format!(
            "that leaves out {} whose number of pods is not known",
            text::count(uncounted, "workload")
        )),
    }
}
