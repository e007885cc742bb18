//! What the rules make of one existing pod.

use plimsoll_core::drift::{Step, is_resize_wanted};
use plimsoll_core::engine::{RuleIssue, changes};
use plimsoll_core::rules::Mode;
use plimsoll_core::{Cause, Code, Pod, Role, checks};
use serde_json::{Value, json};

use crate::operator::OperatorState;
use crate::operator::snapshot::{Snapshot, author};
use crate::text;

/// One rule and one pod.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is counted in the rule's status")]
pub(super) struct Standing {
    /// An index into the snapshot's own objects.
    pub rule: u32,
    pub is_outdated: bool,
    pub needs_restart: bool,
    pub is_put_back: bool,
    pub would_change: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Resize {
    /// The pod's `spec` in a strategic merge patch. As text it is a tenth of the size.
    pub spec: String,
    /// `app requests.cpu=200m`, and so on.
    pub summary: String,
}

#[derive(Debug, Default)]
pub(super) struct Assessment {
    /// For each rule that matches.
    pub standings: Box<[Standing]>,
    pub resize: Option<Box<Resize>>,
}

/// The pod's assessment, and what to say about the values that were put back.
pub(super) fn assess(
    shared: &OperatorState,
    snapshot: &Snapshot,
    text: &str,
) -> (Assessment, Option<String>) {
    let kubernetes = *shared.kubernetes.lock();
    let Ok(mut running) = crate::running::read(text, kubernetes) else { return Default::default() };
    shared.owners.complete(&mut running.workload);
    let workload = &running.workload;
    let workload_context = snapshot.for_workload(workload);
    let sizing = workload_context.size(workload);
    let steps = running.drift(&workload_context, &sizing);
    let audited = workload_context.audit(workload);
    let required = workload_context.require(workload).map(|required| required.after);
    let unapplied = |mode| {
        let pod = match mode {
            Mode::Enforce => None,
            Mode::Audit => audited.as_ref(),
            Mode::Require => required.as_ref(),
        };
        pod.map(|pod| changes(&sizing.after, pod)).unwrap_or_default()
    };
    let put_back = sizing.issues.iter().filter_map(|issue| match issue {
        RuleIssue::Reverted(put_back) => put_back.cause.as_ref(),
        _ => None,
    });

    let concerned = workload_context.rules.iter().filter(|rule| rule.concerns(&workload.pod));
    let standings = concerned.filter_map(|rule| {
        let is_author = |cause: &Cause| {
            author(cause, &workload_context).is_some_and(|author| std::ptr::eq(author, *rule))
        };
        let mut own_steps = steps.iter().filter(|step| is_author(&step.cause)).peekable();
        Some(Standing {
            rule: snapshot.index(rule)?,
            is_outdated: own_steps.peek().is_some(),
            needs_restart: own_steps.any(|step| !step.is_in_place),
            is_put_back: put_back.clone().any(is_author),
            would_change: unapplied(rule.spec.mode).iter().filter_map(|change| change.cause).any(is_author),
        })
    });
    let findings = checks::sizing_findings(workload, &workload_context, &sizing);
    let resize = is_resize_wanted(&workload_context).then(|| resize(&workload.pod, &steps)).flatten();
    let assessment = Assessment { standings: standings.collect(), resize: resize.map(Box::new) };
    (assessment, findings.iter().find(|finding| finding.code == Code::PutBack).map(text::sentence))
}

/// `None` if no step can be taken in place.
fn resize(pod: &Pod, steps: &[Step]) -> Option<Resize> {
    let (mut spec, mut summary) = (json!({}), Vec::new());
    let steps: Vec<&Step> = steps.iter().filter(|step| step.is_in_place).collect();
    for steps in steps.chunk_by(|a, b| a.container == b.container) {
        let container = &pod.containers[steps[0].container];
        let mut patch = json!({"name": container.name});
        for Step { field, target, .. } in steps {
            let amount = target.as_ref()?.amount.to_string();
            summary.push(format!("{} {field}={amount}", container.name));
            patch["resources"][field.side.key()][field.resource.as_str()] = amount.into();
        }
        match &mut spec[if container.role == Role::App { "containers" } else { "initContainers" }] {
            Value::Array(list) => list.push(patch),
            list => *list = json!([patch]),
        }
    }
    (!summary.is_empty()).then(|| Resize { spec: spec.to_string(), summary: summary.join(", ") })
}
