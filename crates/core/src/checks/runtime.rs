//! Pods that are admitted and then misbehave.

use super::named;
use crate::{Code, Container, Finding, Form, Pod, Resource, Side, Sizes, Workload};

pub(super) fn check(workload: &Workload, pod: &Pod, findings: &mut Vec<Finding>) {
    for container in &pod.containers {
        if workload.form != Form::Patch {
            findings.extend(no_request(pod, container));
        }
        super::heaps::check(pod, container, false, findings);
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
