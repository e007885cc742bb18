//! What the API server does with a pod's sizes: it fills in defaults, then accepts or refuses them.

mod defaults;
mod limit_range;
mod quota;
mod validate;

use std::sync::Arc;

pub(crate) use defaults::pod_level_defaults;
pub use limit_range::{Constraint, LimitItem, LimitRange, LimitScope};
pub use quota::{Quota, QuotaScope};
pub use validate::validate_block;

use crate::volume::Claim;
use crate::{
    Finding, Form, KubeVersion, Origin, Pod, Quantity, Resource, ResourceList, Side, Sizes, Span, Workload,
};

/// One reason for which the server refuses a pod.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// An index into the pod's containers, or `None` for the pod as a whole.
    pub container: Option<usize>,
    pub resource: Resource,
    pub side: Side,
    pub reason: Reason,
}

#[derive(Clone, Debug)]
pub enum Reason {
    Negative,
    InvalidName,
    NotAtPodLevel,
    NotWhole,
    NotWholePages,
    HugePagesAlone,
    AboveLimit,
    NotEqualToLimit,
    LimitRequired,
    /// The containers together have this much, which is more than the pod-level value.
    PodLevelBelowContainers(Quantity),
    AbovePodLimit,
    OverheadMismatch,
    LimitRange {
        name: Arc<str>,
        constraint: Constraint,
        bound: Quantity,
        span: Span,
        actual: Option<Quantity>,
    },
    QuotaNeedsValue {
        name: Arc<str>,
        span: Span,
    },
}

impl Refusal {
    /// Whether a value from elsewhere, such as a patch's base, may mend it.
    pub(crate) fn lacks_a_value(&self) -> bool {
        matches!(self.reason, Reason::LimitRequired | Reason::HugePagesAlone)
    }

    /// Whether both break the same requirement at the same place, whatever the amounts.
    pub fn is_like(&self, other: &Self) -> bool {
        let same_reason = match (&self.reason, &other.reason) {
            (Reason::LimitRange { constraint: a, .. }, Reason::LimitRange { constraint: b, .. }) => a == b,
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        };
        same_reason
            && (self.container, &self.resource, self.side) == (other.container, &other.resource, other.side)
    }
}

#[derive(Clone, Debug)]
pub struct RuntimeClass {
    pub name: Arc<str>,
    pub overhead: ResourceList,
}

/// The objects that the server consults when it admits one workload's pods.
#[derive(Clone, Debug, Default)]
pub struct Admission<'a> {
    pub limit_ranges: Vec<&'a LimitRange>,
    pub quotas: Vec<&'a Quota>,
    /// The class that the pod names, if it is known.
    pub runtime_class: Option<&'a RuntimeClass>,
}

impl Admission<'_> {
    /// The pod as a webhook receives it: Kubernetes's defaults, then the LimitRanges'.
    pub fn defaulted(&self, mut pod: Pod) -> Pod {
        defaults::containers(&mut pod);
        if pod.version < KubeVersion::DEFAULTS_POD_LEVEL_LAST {
            pod_level_defaults(&mut pod);
        }
        for range in &self.limit_ranges {
            pod.containers.iter_mut().for_each(|container| range.fill(&mut container.sizes));
        }
        if pod.has_pod_resources() {
            // The stored pod is defaulted once more, so pod-level requests take in the LimitRanges' defaults.
            defaults::containers(&mut pod);
            pod_level_defaults(&mut pod);
        }
        if let Some(class) = self.runtime_class.filter(|_| pod.overhead.is_empty()) {
            for (resource, value) in &class.overhead {
                let origin = Origin::RuntimeClass(class.name.clone(), value.span());
                pod.overhead.insert(resource.clone(), value.with_origin(origin));
            }
        }
        pod
    }

    /// What the LimitRanges give a container that states nothing.
    pub fn range_defaults(&self) -> Sizes {
        let mut sizes = Sizes::default();
        self.limit_ranges.iter().for_each(|range| range.fill(&mut sizes));
        sizes
    }

    /// Every reason to refuse `pod`, which is `workload`'s pod after defaults and any rules.
    pub fn refusals(&self, workload: &Workload, pod: &Pod) -> Vec<Refusal> {
        let mut refusals = validate::validate_pod(pod);
        if workload.form == Form::Patch {
            refusals.retain(|refusal| !refusal.lacks_a_value());
            return refusals;
        }
        refusals.extend(self.overhead_refusal(workload, pod));
        for range in &self.limit_ranges {
            range.validate(pod, &mut refusals);
        }
        for quota in &self.quotas {
            quota.validate(workload, pod, &mut refusals);
        }
        refusals
    }

    /// Every reason to refuse a workload whose text holds `written`, or to refuse its pods.
    pub fn refusals_as_written(&self, workload: &Workload, written: &Pod) -> Vec<Refusal> {
        let mut refusals = self.refusals(workload, &self.defaulted(written.clone()));
        for refusal in template_refusals(workload, written) {
            if !refusals.iter().any(|known| known.is_like(&refusal)) {
                refusals.push(refusal);
            }
        }
        refusals
    }

    /// Why the server would refuse a volume claim.
    pub fn claim_faults(&self, claim: &Claim) -> Vec<Finding> {
        self.limit_ranges.iter().filter_map(|range| range.claim_fault(claim)).collect()
    }

    fn overhead_refusal(&self, workload: &Workload, pod: &Pod) -> Option<Refusal> {
        let (resource, _) = pod.overhead.iter().next()?;
        let is_refused = match self.runtime_class {
            Some(class) => class.overhead != pod.overhead,
            None => workload.runtime_class.is_empty(),
        };
        let reason = Reason::OverheadMismatch;
        is_refused.then(|| Refusal {
            container: None,
            resource: resource.clone(),
            side: Side::Request,
            reason,
        })
    }
}

/// The faults in a template that defaults would cure in a pod. The server refuses the template before that.
pub fn template_refusals(workload: &Workload, written: &Pod) -> Vec<Refusal> {
    let is_affected =
        written.blocks().flat_map(Sizes::values).any(|(_, resource, _)| resource.is_exclusive());
    if workload.form != Form::Template || !is_affected {
        return Vec::new();
    }
    let mut refusals = validate::validate_pod(written);
    refusals.retain(Refusal::lacks_a_value);
    refusals
}
