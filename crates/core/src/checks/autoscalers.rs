//! Workloads that work against their horizontal autoscaler.

use super::named;
use crate::engine::WorkloadContext;
use crate::{Code, Finding, Form, Pod, Replicas, Side, Workload};

pub(super) fn check(workload: &Workload, context: &WorkloadContext, pod: &Pod, findings: &mut Vec<Finding>) {
    for scaler in &context.horizontal {
        let scaler_name = format!("{} {}", scaler.object.kind, scaler.object.name);
        if let Replicas::Count(count) = workload.replicas.value
            && !workload.replicas.span.is_none()
        {
            let message = format!(
                "`replicas` is set, so each apply goes back to {count}, whatever {scaler_name} has chosen"
            );
            findings.push(
                Finding::new(Code::ReplicasFightAutoscaler, workload.replicas.span, message)
                    .related(scaler.span, "this owns the number of replicas")
                    .help("remove `replicas`, but make the cluster forget it first, or the next apply falls to 1 pod")
                    .note("with client-side apply, delete it in `kubectl apply edit-last-applied` first")
                    .note("with server-side apply or Helm, see `plimsoll explain replicas-fight-autoscaler`"),
            );
        }
        let targets = scaler.targets.iter().filter(|target| target.pod_level_request(pod).is_none());
        for target in targets.filter(|_| workload.form != Form::Patch) {
            let resource = &target.resource;
            for container in
                target.measured(pod).filter(|container| !container.sizes.requests.contains_key(resource))
            {
                let message =
                    format!("{} has no {resource} request, so {scaler_name} cannot scale", named(container));
                let starting_point = if resource.is_cpu() { "100m" } else { "128Mi" };
                findings.push(
                    Finding::new(Code::AutoscalerNeedsRequest, container.span, message)
                        .related(
                            target.percent.span.or(scaler.span),
                            "utilisation is a percentage of the requests",
                        )
                        .help(format!("add requests.{resource}"))
                        .remedy(
                            &container.name,
                            "default",
                            vec![(Side::Request.of(resource), starting_point.into())],
                        ),
                );
            }
        }
    }
}
