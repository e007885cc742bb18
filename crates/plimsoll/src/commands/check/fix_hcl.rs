//! The part of `check --fix` that edits HCL and tfvars files.

use plimsoll_capacity::Dialect;
use plimsoll_core::Fix;
use plimsoll_infra::config;

use crate::input::Sources;
use crate::output::printable;
use crate::session::{self, Outcome};

/// Adds the edits to `outcome`'s files. Returns what the user must know about them once they are made.
pub(super) fn add_edits<T>(sources: &Sources, outcome: &mut Outcome<T>) -> String {
    let declared: Vec<_> = outcome
        .capacities
        .iter()
        .filter(|capacity| capacity.dialect == Dialect::ClusterCapacity)
        .cloned()
        .collect();
    match config::edits(&session::configurations(sources), &declared, &outcome.findings) {
        Ok(mut edits) => {
            for file in &mut outcome.files {
                file.edits.extend(edits.remove(&sources.all[file.source].id).unwrap_or_default());
            }
        }
        Err(refusal) => {
            outcome.findings.push(*refusal);
            return String::new();
        }
    }
    let mut outcomes: Vec<_> = outcome
        .findings
        .iter()
        .filter_map(|finding| match &finding.fix {
            Some(Fix::Splice { outcome, .. }) => Some(format!("note: {}\n", printable(outcome))),
            _ => None,
        })
        .collect();
    outcomes.dedup();
    outcomes.concat()
}
