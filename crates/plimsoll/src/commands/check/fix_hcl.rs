//! The part of `check --fix` that edits HCL and tfvars files.

use plimsoll_capacity::Dialect;
use plimsoll_core::Fix;
use plimsoll_infra::config;
use plimsoll_project::{Run, terraform};

use crate::output::printable;

/// Adds the edits to the run's files. Returns what the user must know about them once they are made.
pub(super) fn add_edits(run: &mut Run) -> String {
    for (environment, evaluation) in run.input.environments.iter().zip(&mut run.environments) {
        let declared =
            evaluation.capacities.iter().filter(|capacity| capacity.dialect == Dialect::ClusterCapacity);
        let declared: Vec<_> = declared.cloned().collect();
        let configurations = terraform::configurations(&run.input.sources, environment);
        match config::edits(&configurations, &declared, &run.findings) {
            Ok(mut edits) => {
                for file in &mut evaluation.files {
                    file.edits
                        .extend(edits.remove(&run.input.sources.all[file.source].id).unwrap_or_default());
                }
            }
            Err(refusal) => {
                run.findings.push(*refusal);
                return String::new();
            }
        }
    }
    let mut outcomes: Vec<_> = run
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
