//! The parts that several commands' reports have in common.

use std::collections::HashSet;

use plimsoll_analysis::source::Sources;
use plimsoll_analysis::{Edited, Run};
use plimsoll_capacity::fit::Amounts;
use plimsoll_core::{Amount, Container, Form, Resource, Role, Uncountable, Workload, text};

use crate::input::InputArgs;
use crate::output::document::{Block, Document, Level};
use crate::output::{self, Format, findings, groups, terminal};

pub(super) const NO_RULES: &str = "no rules were given; pass some with -r, --set or --default";

/// Prints findings and skipped files where they do not mix with a command's own output.
pub(super) fn remarks_to_stderr(run: &Run, shared: &InputArgs) {
    let findings = findings::text(&run.input.sources, &run.findings, shared.all_warnings);
    output::to_stderr(&(findings + &terminal::lines(&findings::skipped_lines(&run.skipped), "")));
}

pub(super) fn unread_to_stderr(run: &Run) {
    output::to_stderr(&terminal::lines(&findings::unread_lines(run), ""));
}

/// Adds a run's findings to its report, and what it left out.
pub(super) fn with_remarks<'a>(mut report: Document<'a>, run: &'a Run, shared: &InputArgs) -> Document<'a> {
    report.notes.extend(findings::unread_lines(run));
    report.summarize(findings::skipped_lines(&run.skipped));
    let (sources, findings) = (&run.input.sources, run.findings[..].into());
    report.summarize(Block::Findings { sources, findings, in_full: shared.all_warnings });
    report
}

/// The same for a report that is not about findings. As text, it leaves those to standard error.
pub(super) fn beside_remarks<'a>(
    mut report: Document<'a>,
    run: &'a Run,
    shared: &InputArgs,
    format: Format,
) -> Document<'a> {
    if format != Format::Text {
        return with_remarks(report, run, shared);
    }
    remarks_to_stderr(run, shared);
    report.notes.extend(findings::unread_lines(run));
    report
}

/// Each environment's report under its name.
pub(super) fn by_environment<'a>(run: &Run, mut reports: impl Iterator<Item = Document<'a>>) -> Document<'a> {
    if !run.input.is_project() && run.environments.len() == 1 {
        return reports.next().unwrap_or_default();
    }
    run.environments
        .iter()
        .zip(reports)
        .map(|(of, report)| report.under(Level::Environment, &of.name, ""))
        .collect()
}

/// "3 files", or "3 files and 2 builds".
pub(super) fn scope<'a>(sources: &Sources, files: impl Iterator<Item = &'a Edited>) -> String {
    let ids: HashSet<usize> = files.map(|file| file.source).collect();
    let builds = ids.iter().filter(|id| sources.all[**id].declared().is_some()).count();
    groups::counted(&[(ids.len() - builds, "file"), (builds, "build")]).unwrap_or("0 files".into())
}

pub(super) fn no_totals(why: &Uncountable) -> String {
    format!("No totals, as {why}. {}", why.help())
}

/// "Deployment shop/cart", and for a custom resource which of its pods.
pub(super) fn title(workload: &Workload) -> String {
    match workload.form {
        Form::Custom | Form::Derived if !["spec", "spec.template"].contains(&workload.path.as_str()) => {
            format!("{} {}", workload.object, workload.path)
        }
        Form::Patch => format!("{} (patch)", workload.object),
        _ => workload.object.to_string(),
    }
}

pub(super) fn container_name(container: &Container) -> String {
    let name = if container.name.is_empty() { "(unnamed)" } else { &container.name };
    match container.role {
        Role::App => name.into(),
        Role::Init => format!("{name} (init)"),
        Role::Sidecar => format!("{name} (sidecar)"),
    }
}

/// An amount for a table: `-` if it is unset, `?` if it is unknown.
pub(super) fn brief(resource: &Resource, amount: Option<&Amount>) -> String {
    amount.map_or("-".into(), |amount| amount.known().map_or("?".into(), |quantity| resource.brief(quantity)))
}

/// "2 cpu and 4Gi memory"
pub(super) fn amounts(amounts: &Amounts) -> String {
    text::list(
        amounts.iter().map(|(resource, amount)| format!("{} {resource}", resource.brief(*amount))),
        "and",
    )
}
