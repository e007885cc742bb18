//! Kubernetes's own defaults for a pod.

use crate::{Origin, Pod, Resource, Side, Sizes, Value};

pub(super) fn apply(pod: &mut Pod) {
    for container in &mut pod.containers {
        copy_limits(&mut container.sizes, |_| true);
    }
    if !pod.has_budget() {
        return;
    }
    let [requests, limits] = Side::BOTH.map(|side| pod.container_totals(side));
    let Some(budget) = pod.budget.as_mut().map(|budget| &mut budget.value) else { return };
    let summed = |amount| Value { amount, origin: Origin::Containers };
    for (resource, amount) in limits {
        if resource.is_huge_pages() && !budget.requests.contains_key(&resource) {
            budget.limits.entry(resource).or_insert(summed(amount));
        }
    }
    if !budget.limits.is_empty() {
        for (resource, amount) in requests.into_iter().filter(|(resource, _)| resource.is_compute()) {
            budget.requests.entry(resource).or_insert(summed(amount));
        }
        copy_limits(budget, Resource::is_allowed_at_pod_level);
    }
}

fn copy_limits(sizes: &mut Sizes, is_copied: fn(&Resource) -> bool) {
    for (resource, limit) in &sizes.limits {
        if is_copied(resource) && !sizes.requests.contains_key(resource) {
            sizes.requests.insert(resource.clone(), limit.with_origin(Origin::Limit(limit.span())));
        }
    }
}
