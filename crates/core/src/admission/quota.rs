//! ResourceQuotas: their keys, and the requests and limits that they oblige every container to state.

use compact_str::CompactString;

use super::{Reason, Refusal};
use crate::selector::Operator;
use crate::{Code, Finding, ObjectRef, Pod, Qos, Resource, ResourceList, Side, Span, Workload, text};

/// Those without a slash, but for huge pages.
const STANDARD_KEYS: [&str; 19] = [
    "cpu",
    "memory",
    "ephemeral-storage",
    "requests.cpu",
    "requests.memory",
    "requests.storage",
    "requests.ephemeral-storage",
    "limits.cpu",
    "limits.memory",
    "limits.ephemeral-storage",
    "pods",
    "resourcequotas",
    "services",
    "services.nodeports",
    "services.loadbalancers",
    "replicationcontrollers",
    "secrets",
    "persistentvolumeclaims",
    "configmaps",
];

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

    /// Keys that the server refuses, and those that it takes and never counts.
    pub fn faults(&self) -> impl Iterator<Item = Finding> {
        self.hard.iter().filter(|(key, _)| !text::is_placeholder(key.as_str())).filter_map(|(key, value)| {
            let key = key.as_str();
            let Some((domain, _)) = key.split_once('/') else {
                let is_standard = STANDARD_KEYS.contains(&key)
                    || key.trim_start_matches("requests.").starts_with("hugepages-");
                let help = text::closest(key, STANDARD_KEYS)
                    .map_or("use a standard key, `requests.DEVICE` or `count/KINDS`".into(), |meant| {
                        format!("did you mean `{meant}`?")
                    });
                let message = format!("a quota has no key `{}`", text::shortened(key));
                return (!is_standard)
                    .then(|| Finding::new(Code::InvalidQuota, value.span(), message).help(help));
            };
            let is_counted = domain == "count"
                || domain.starts_with("requests.")
                || ["k8s.io", "kubernetes.io", "openshift.io"].iter().any(|own| domain.ends_with(own));
            let meant = format!("requests.{}", key.trim_start_matches("limits."));
            (!is_counted && !self.hard.contains_key(&Resource::new(&meant))).then(|| {
                Finding::new(
                    Code::QuotaKeyIgnored,
                    value.span(),
                    format!("nothing is counted against `{key}`"),
                )
                .help(format!("write `{meant}`"))
            })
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
