//! Turns a sized workload into findings. Each file here covers one family of codes.

mod autoscalers;
mod heaps;
mod observed;
mod refusals;
mod required;
mod rule_issues;
mod runtime;
pub mod together;

pub use heaps::{HEAP_WORDS, READ_BY_JVM, heap_setting};
pub use observed::troubles;
pub use required::broken_rules;
pub use rule_issues::{rewrite_findings, sizing_findings};

use crate::admission::validate_block;
use crate::engine::{Sizing, WorkloadContext};
use crate::{Container, Delivery, Finding, Form, Pod, Sizes, Span, Workload, units};

/// Everything that `check` reports about one workload.
pub fn check(workload: &Workload, context: &WorkloadContext, sizing: &Sizing) -> Vec<Finding> {
    let mut findings = pod_findings(workload, context, sizing);
    findings.extend(sizing_findings(workload, context, sizing));
    findings.extend(broken_rules(workload, context, sizing));
    findings
}

/// The faults of the sized pod, however it came to have them.
pub fn pod_findings(workload: &Workload, context: &WorkloadContext, sizing: &Sizing) -> Vec<Finding> {
    let mut findings = refusals::describe_all(workload, &sizing.after, &context.refusals(workload, sizing));
    findings.extend(sizing.after.blocks().flat_map(units::block_mistakes));
    runtime::check(workload, &sizing.after, &mut findings);
    autoscalers::check(workload, context, &sizing.after, &mut findings);
    findings.extend(together::several_budgets(workload, context));
    findings.extend(workload.claims.iter().flat_map(|claim| context.admission.claim_faults(claim)));
    for finding in &mut findings {
        finding.object = Some(workload.object.clone());
        // A rule's `default` may not reach such a pod.
        finding.remedy.take_if(|_| workload.pod.has_pod_resources());
        if workload.form == Form::Derived {
            finding.fix = None;
            finding.remedy.iter_mut().for_each(|remedy| remedy.route = Delivery::Admission);
        }
    }
    findings
}

/// Checks a `resources` block that belongs to no known pod, as in Helm values. Other values may be merged into it.
pub fn check_loose_block(sizes: &Sizes, span: Span) -> Vec<Finding> {
    let container = Container { span, sizes: sizes.clone(), ..Container::default() };
    let pod = Pod { containers: vec![container], ..Pod::default() };
    let mut refusals = validate_block(sizes, Some(0));
    refusals.retain(|refusal| !refusal.lacks_a_value());
    let mut findings =
        refusals::describe_all(&Workload::new(crate::ObjectRef::default(), Pod::default()), &pod, &refusals);
    for finding in &mut findings {
        (finding.remedy, finding.fix) = (None, None);
    }
    findings.extend(units::block_mistakes(sizes));
    findings
}

/// " of container `app`", or nothing for one without a name.
fn of_container(container: &Container) -> String {
    if container.name.is_empty() { String::new() } else { format!(" of container `{}`", container.name) }
}

/// "container `app`", also for one without a name.
fn named(container: &Container) -> String {
    if container.name.is_empty() { "the container".into() } else { format!("container `{}`", container.name) }
}
