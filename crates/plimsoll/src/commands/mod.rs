//! One module for each command.

pub(crate) mod check;
pub(crate) mod export;
pub(crate) mod fit;
pub(crate) mod function;
#[cfg(feature = "cluster")]
pub(crate) mod operator;
pub(crate) mod plan;
pub(crate) mod reference;
pub(crate) mod render;
pub(crate) mod show;
pub(crate) mod tofu;
mod totals;

use plimsoll_core::{Form, Workload};

use crate::cli::InputArgs;
use crate::input::Sources;
use crate::output::{self, findings};
use crate::session::Outcome;

const NO_RULES: &str = "no rules were given; pass some with -r, --set or --default";

/// Prints findings and skipped files where they do not mix with a command's own output.
fn remarks_to_stderr<T>(sources: &Sources, outcome: &Outcome<T>, shared: &InputArgs) {
    output::to_stderr(
        &(findings::text(sources, &outcome.findings, shared.all_warnings)
            + &findings::skipped_note(&outcome.skipped)),
    );
}

/// "Deployment shop/cart", and for a custom resource which of its pods.
fn title(workload: &Workload) -> String {
    match workload.form {
        Form::Custom | Form::Derived if !["spec", "spec.template"].contains(&workload.path.as_str()) => {
            format!("{} {}", workload.object, workload.path)
        }
        Form::Patch => format!("{} (patch)", workload.object),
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
