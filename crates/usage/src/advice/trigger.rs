//! Requests that an autoscaler divides by. Moving one moves the point at which pods are added.

use plimsoll_core::engine::WorkloadContext;
use plimsoll_core::{ObjectRef, Origin, Pod, Quantity, Resource, Side, Value};
use serde::Serialize;

/// The request that measured use asks for, and the target at which the autoscaler would act as it does today.
#[derive(Clone, Debug, Serialize)]
pub struct Trigger {
    pub autoscaler: ObjectRef,
    pub resource: Resource,
    pub request: Quantity,
    /// `None` if today's trigger is not known.
    pub percent: Option<u64>,
}

impl Trigger {
    pub(super) fn reason(&self) -> String {
        let ObjectRef { kind, name, .. } = &self.autoscaler;
        let target =
            self.percent.map(|percent| format!(", which keeps the trigger with a target of {percent}%"));
        format!(
            "{kind} {name} scales on it; use asks for {}{}",
            self.request.spelling(),
            target.unwrap_or_default()
        )
    }
}

/// For each container, what stands against the request that is `wanted` for it.
pub(super) fn triggers(
    context: &WorkloadContext,
    pod: &Pod,
    resource: &Resource,
    wanted: &[Option<Quantity>],
) -> Vec<Option<Trigger>> {
    let mut moved = pod.clone();
    for (container, size) in moved.containers.iter_mut().zip(wanted) {
        if let Some(size) = size {
            container.sizes.put(Side::Request, resource, Some(Value::new(*size, Origin::Containers)));
        }
    }
    let targets =
        context.horizontal.iter().flat_map(|scaler| scaler.targets.iter().map(move |each| (scaler, each)));
    let targets = targets.filter(|(_, target)| target.resource == *resource);
    let trigger = |(container, size): (&plimsoll_core::Container, &Option<Quantity>)| {
        let (scaler, target) = targets
            .clone()
            .find(|(_, target)| target.measured(pod).any(|each| each.name == container.name))?;
        let percent = || {
            let (old, new) = target.trigger_point(pod).zip(target.trigger_point(&moved))?;
            Some(
                ((target.percent.value? as f64 * old.approximate() / new.approximate()).round() as u64)
                    .max(1),
            )
        };
        let autoscaler = scaler.object.clone();
        Some(Trigger { autoscaler, resource: resource.clone(), request: (*size)?, percent: percent() })
    };
    pod.containers.iter().zip(wanted).map(trigger).collect()
}
