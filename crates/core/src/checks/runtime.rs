//! Pods that are admitted and then misbehave.

use super::{named, of_container};
use crate::{Code, Container, Finding, Form, Pod, Resource, Side, Sizes, Workload};

pub(super) fn check(workload: &Workload, pod: &Pod, findings: &mut Vec<Finding>) {
    for container in &pod.containers {
        if workload.form != Form::Patch {
            findings.extend(no_request(pod, container));
        }
        heaps(pod, container, false, findings);
    }
    if let Some(pod_resources) = pod.pod_resources.as_ref().filter(|pod_resources| pod_resources.is_empty())
        && pod.containers.iter().any(|container| has_compute_request(&container.sizes))
    {
        let message = "an empty pod-level `resources` makes the pod BestEffort on Kubernetes 1.34";
        findings
            .push(Finding::new(Code::EmptyPodResources, pod_resources.span, message).help("remove the key"));
    }
}

fn has_compute_request(sizes: &Sizes) -> bool {
    sizes.requests.keys().any(Resource::is_compute)
}

fn no_request(pod: &Pod, container: &Container) -> Option<Finding> {
    let is_covered = has_compute_request(&container.sizes)
        || pod.pod_resources.as_deref().is_some_and(has_compute_request);
    (container.role.keeps_running() && !is_covered).then(|| {
        let starting_point = [(Resource::CPU, "100m"), (Resource::MEMORY, "128Mi")];
        let values = starting_point.map(|(resource, value)| (Side::Request.of(&resource), value.to_owned()));
        Finding::new(Code::NoRequest, container.span, format!("{} requests no cpu and no memory", named(container)))
            .note("the scheduler reserves nothing for it, and under memory pressure its pod is among the first to go")
            .help("request what it uses in normal operation")
            .remedy(&container.name, "default", values.into())
    })
}

/// Only where a rule gave the limit, or only where none did: every command reports what a rule causes.
pub(super) fn heaps(pod: &Pod, container: &Container, by_rule: bool, findings: &mut Vec<Finding>) {
    let blocks = [Some(&container.sizes), pod.pod_resources.as_deref()];
    let Some(limit) = blocks.into_iter().flatten().find_map(|sizes| sizes.limits.get(&Resource::MEMORY))
    else {
        return;
    };
    let Some(most) =
        limit.known().filter(|most| most.is_positive() && limit.origin.cause().is_some() == by_rule)
    else {
        return;
    };
    for heap in container.heaps.iter().filter(|heap| heap.bytes.value >= most) {
        let (setting, bytes) = (heap.setting, heap.bytes.brief_bytes());
        let message = format!(
            "{setting} is {bytes}, but the memory limit{} is {}",
            of_container(container),
            limit.amount
        );
        findings.push(
            Finding::new(Code::HeapAboveLimit, heap.bytes.span, message)
                .related(limit.span(), format!("the limit: {}", limit.origin))
                .note("the process needs memory beside its heap, so it is killed before the heap is full")
                .help(format!(
                    "lower {setting} to about {}, or raise the limit",
                    most.scaled(3, 4).brief_bytes()
                )),
        );
    }
}
