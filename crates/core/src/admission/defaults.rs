//! The defaults that a pod gets from its operator, and then from Kubernetes.

use crate::{Origin, Pod, Resource, Side, Sizes, Value};

pub(super) fn apply(pod: &mut Pod) {
    for container in &mut pod.containers {
        if !container.operator.is_empty() {
            container.sizes = std::mem::take(&mut container.operator).made_from(&container.sizes);
        }
        copy_limits(&mut container.sizes, |_| true);
    }
    if !pod.has_pod_resources() {
        return;
    }
    let [requests, limits] = Side::BOTH.map(|side| pod.container_totals(side));
    let Some(pod_resources) = pod.pod_resources.as_mut().map(|pod_resources| &mut pod_resources.value) else {
        return;
    };
    let summed = |amount| Value { amount, origin: Origin::Containers };
    for (resource, amount) in limits {
        if resource.is_huge_pages() && !pod_resources.requests.contains_key(&resource) {
            pod_resources.limits.entry(resource).or_insert(summed(amount));
        }
    }
    if !pod_resources.limits.is_empty() {
        for (resource, amount) in requests.into_iter().filter(|(resource, _)| resource.is_compute()) {
            pod_resources.requests.entry(resource).or_insert(summed(amount));
        }
        copy_limits(pod_resources, Resource::is_allowed_at_pod_level);
    }
}

fn copy_limits(sizes: &mut Sizes, is_copied: fn(&Resource) -> bool) {
    for (resource, limit) in &sizes.limits {
        if is_copied(resource) && !sizes.requests.contains_key(resource) {
            sizes.requests.insert(resource.clone(), limit.with_origin(Origin::Limit(limit.span())));
        }
    }
}
