//! ResourceQuotas, as far as they oblige every container to state a request or a limit.

use compact_str::CompactString;

use super::{Reason, Refusal};
use crate::selector::Operator;
use crate::{Code, ObjectRef, Pod, Qos, Resource, ResourceList, Side, Span, Workload};

#[derive(Clone, Debug)]
pub enum QuotaScope {
    Terminating(bool),
    BestEffort(bool),
    PriorityClass(Operator, Vec<CompactString>),
    /// A scope that is not modelled. No pod is taken to be in it.
    Other,
}

#[derive(Clone, Debug)]
pub struct Quota {
    pub object: ObjectRef,
    /// Its name.
    pub span: Span,
    /// The findings that its annotation allows.
    pub silenced: Vec<Code>,
    pub hard: ResourceList,
    pub scopes: Vec<QuotaScope>,
}

impl Quota {
    pub fn covers(&self, workload: &Workload, pod: &Pod) -> bool {
        self.scopes.iter().all(|scope| match scope {
            QuotaScope::Terminating(wanted) => workload.has_deadline == *wanted,
            QuotaScope::BestEffort(wanted) => (pod.qos() == Some(Qos::BestEffort)) == *wanted,
            QuotaScope::PriorityClass(operator, names) => {
                operator.holds(Some(workload.priority_class.as_str()).filter(|name| !name.is_empty()), names)
            }
            QuotaScope::Other => false,
        })
    }

    pub(super) fn validate(&self, workload: &Workload, pod: &Pod, refusals: &mut Vec<Refusal>) {
        if pod.has_pod_resources() || !self.covers(workload, pod) {
            return;
        }
        for (key, value) in &self.hard {
            let (side, resource) = match key.as_str() {
                "cpu" | "requests.cpu" => (Side::Request, Resource::CPU),
                "memory" | "requests.memory" => (Side::Request, Resource::MEMORY),
                "limits.cpu" => (Side::Limit, Resource::CPU),
                "limits.memory" => (Side::Limit, Resource::MEMORY),
                _ => continue,
            };
            for (index, container) in pod.containers.iter().enumerate() {
                let reason =
                    Reason::QuotaNeedsValue { name: self.object.name.as_str().into(), span: value.span() };
                let refusal = Refusal { container: Some(index), resource: resource.clone(), side, reason };
                if container.sizes.get(side, &resource).is_none() {
                    refusals.push(refusal);
                }
            }
        }
    }
}
