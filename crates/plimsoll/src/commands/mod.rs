//! One module for each command.

pub(crate) mod check;
pub(crate) mod explain;
pub(crate) mod plan;
pub(crate) mod render;
pub(crate) mod show;
mod totals;

use plimsoll_core::engine::Rewrite;
use plimsoll_core::{Workload, checks};

use crate::cli::Shared;
use crate::input::Sources;
use crate::output::{self, findings};
use crate::session::{Decisions, Outcome, Subject};

const NO_RULES: &str = "note: no rules were given; pass some with -r, --set or --default\n";

/// Prints findings and skipped files where they do not mix with a command's own output.
fn remarks_to_stderr<T>(sources: &Sources, outcome: &Outcome<T>, shared: &Shared) {
    output::to_stderr(
        &(findings::text(sources, &outcome.findings, shared.all_warnings)
            + &findings::skipped_note(&outcome.skipped)),
    );
}

/// The edits that put a workload's sizes into its file, with warnings for whatever they fall short of.
fn rewrite(subject: &Subject, decisions: &mut Decisions) -> Rewrite {
    let Subject { workload, surroundings, sizing, .. } = subject;
    let rewrite = surroundings.rewrite(workload, sizing);
    decisions.findings.extend(checks::sizing_findings(workload, surroundings, sizing));
    decisions.findings.extend(checks::rewrite_findings(workload, surroundings, &rewrite));
    rewrite
}

/// "Deployment shop/cart", and for a custom resource which of its pods.
fn title(workload: &Workload) -> String {
    match workload.form {
        plimsoll_core::Form::Custom if workload.path != "spec.template" => {
            format!("{} {}", workload.object, workload.path)
        }
        plimsoll_core::Form::Fragment => format!("{} (patch)", workload.object),
        _ => workload.object.to_string(),
    }
}

fn container_name(container: &plimsoll_core::Container) -> String {
    let name = if container.name.is_empty() { "(unnamed)" } else { &container.name };
    match container.role {
        plimsoll_core::Role::App => name.into(),
        plimsoll_core::Role::Init => format!("{name} (init)"),
        plimsoll_core::Role::Sidecar => format!("{name} (sidecar)"),
    }
}
