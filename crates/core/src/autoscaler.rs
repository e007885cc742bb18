//! The autoscalers that own a workload's replica count or its requests.

use compact_str::CompactString;

use crate::{Code, Finding, ObjectRef, Origin, Pod, Quantity, Resource, Side, SizeValue, Span, Spanned};

/// By this tag, the cluster autoscaler finds its groups on AWS.
pub const AUTOSCALER_TAG: &str = "k8s.io/cluster-autoscaler/enabled";

/// A HorizontalPodAutoscaler, or a KEDA ScaledObject.
#[derive(Clone, Debug)]
pub struct HorizontalScaler {
    pub object: ObjectRef,
    /// Where it names its target.
    pub span: Span,
    pub min: Option<u64>,
    pub max: Option<u64>,
    pub targets: Vec<Utilisation>,
    /// Those that are no percentage of a request, each with the name of its metric.
    pub other_targets: Vec<(String, Quantity)>,
    pub behavior: ScalingBehavior,
    /// The name of the HPA that KEDA runs for a ScaledObject.
    pub own_hpa: Option<CompactString>,
}

/// An HPA's `behavior`.
#[derive(Clone, Copy, Debug)]
pub struct ScalingBehavior {
    pub up: ScalingRules,
    pub down: ScalingRules,
}

#[derive(Clone, Copy, Debug)]
pub struct ScalingRules {
    /// It acts only when use is further from a target than this many thousandths.
    pub tolerance: u64,
    /// About how long it takes to double the pods, or to halve them. It is `u64::MAX` if that is disabled.
    pub seconds: u64,
}

impl HorizontalScaler {
    /// An HPA leaves a target of 0 replicas alone, unless it may scale to 0 itself. KEDA does not.
    pub fn wakes_target(&self) -> bool {
        self.object.kind != "HorizontalPodAutoscaler" || self.min == Some(0)
    }

    pub fn fault(&self) -> Option<Finding> {
        let (min, max) = self.min.zip(self.max).filter(|(min, max)| min > max)?;
        let message = format!("its minimum of {min} replicas is above its maximum of {max}");
        Some(Finding::new(Code::MinAboveMax, self.span, message).help("swap them, or change one"))
    }
}

/// A scaling target that is a percentage of a request.
#[derive(Clone, Debug)]
pub struct Utilisation {
    pub resource: Resource,
    /// `None` for the whole pod.
    pub container: Option<CompactString>,
    pub container_span: Span,
    pub percent: Spanned<Option<u64>>,
}

impl Utilisation {
    /// The containers whose requests the percentage is of.
    pub fn measured<'a>(&'a self, pod: &'a Pod) -> impl Iterator<Item = &'a crate::Container> {
        let running = pod.containers.iter().filter(|container| container.role.keeps_running());
        running.filter(|container| self.container.as_ref().is_none_or(|name| *name == container.name))
    }

    /// The pod-level request, which stands in for the containers' when the whole pod is measured.
    pub fn pod_level_request<'a>(&self, pod: &'a Pod) -> Option<&'a crate::SizeValue> {
        pod.pod_resources.as_ref().filter(|_| self.container.is_none())?.requests.get(&self.resource)
    }

    /// The use per pod above which the autoscaler adds pods. `None` if it cannot be worked out.
    pub fn trigger_point(&self, pod: &Pod) -> Option<Quantity> {
        let request = match self.pod_level_request(pod) {
            Some(request) => request.known()?,
            None => {
                self.measured(pod).map(|c| c.sizes.known(Side::Request, &self.resource)).sum::<Option<_>>()?
            }
        };
        let step = if self.resource.is_cpu() { Quantity::MILLI } else { Quantity::ONE };
        Some(request.scaled(self.percent.value?, 100).rounded_up_to(step)).filter(|point| point.is_positive())
    }
}

/// A VerticalPodAutoscaler whose update mode is not `Off`.
#[derive(Clone, Debug)]
pub struct VerticalScaler {
    pub object: ObjectRef,
    pub span: Span,
    /// Container names, or `*`, with the resources that it controls in each.
    pub policies: Vec<(CompactString, Vec<Resource>)>,
    /// The `minAllowed` of those policies.
    pub floors: Vec<(CompactString, Resource, Spanned<Quantity>)>,
}

impl VerticalScaler {
    /// Raises each request that it controls to the least that it would set.
    pub fn raise_to_floor(&self, pod: &mut Pod) {
        for container in &mut pod.containers {
            let has_own = self.policies.iter().any(|(name, _)| *name == container.name);
            let policy = if has_own { container.name.as_str().to_owned() } else { "*".into() };
            for (_, resource, floor) in self.floors.iter().filter(|(name, ..)| *name == policy) {
                let written = container.sizes.known(Side::Request, resource);
                if self.controls(container, resource) && written < Some(floor.value) {
                    let origin =
                        Origin::Explained(format!("the least that {} sets", self.object).into(), floor.span);
                    container.sizes.put(Side::Request, resource, Some(SizeValue::new(floor.value, origin)));
                }
            }
        }
    }

    pub fn controls(&self, container: &crate::Container, resource: &Resource) -> bool {
        let policy = |name: &str| self.policies.iter().find(|(container, _)| container == name);
        let policy = policy(&container.name).or_else(|| policy("*"));
        container.role == crate::Role::App
            && policy.map_or(resource.is_compute(), |(_, resources)| resources.contains(resource))
    }
}
