//! `plimsoll check`

use plimsoll_core::engine::Surroundings;
use plimsoll_core::usage::{self, Charge};
use plimsoll_core::{Fix, Severity, checks, text};
use plimsoll_manifest::edit;
use serde::Serialize;

use crate::cli::{CheckArgs, Format, Shared};
use crate::failure::{Failure, Status};
use crate::input::{self, Skipped, Sources};
use crate::output::findings::{self, JsonFinding};
use crate::output::{self, style};
use crate::session::{self, Faults, Outcome};
use crate::write;

#[derive(Serialize)]
struct Report<'a> {
    findings: Vec<JsonFinding<'a>>,
    skipped: &'a [Skipped],
}

pub(crate) fn run(args: &CheckArgs) -> Result<Status, Failure> {
    let shared = &args.shared;
    if args.fix {
        write::refuse_stdin(&shared.paths, "--fix")?;
    }
    let mut sources = input::gather(shared)?;
    let mut outcome = check(&mut sources, shared, args.fix)?;
    let mut status = Status::Fine;
    let consequences =
        if args.fix { super::fix_hcl::add_edits(&sources, &mut outcome) } else { String::new() };
    if outcome.files.iter().any(|file| !file.edits.is_empty()) {
        let written;
        (written, status) = write::all(&sources, &outcome.files);
        for file in &written {
            let source = &mut sources.all[file.source];
            source.replace_text(edit::apply(source.text(), &file.edits));
            output::to_stderr(&format!("fixed {}\n", output::printable(&source.name)));
        }
        if status == Status::Fine {
            output::to_stderr(&consequences);
        }
        outcome = check(&mut sources, shared, args.fix)?;
    }
    let quotas = usage::usage(outcome.items.iter().flatten());
    outcome.add_findings(quotas.findings, shared);
    output::to_stderr(
        &quotas
            .notes
            .iter()
            .map(|note| format!("note: {}\n", output::printable(note)))
            .collect::<Vec<_>>()
            .concat(),
    );
    match args.format {
        Format::Json => {
            output::json_to_stdout(&Report {
                findings: findings::json(&sources, &outcome.findings),
                skipped: &outcome.skipped,
            })?;
        }
        Format::Text => {
            let report = findings::text(&sources, &outcome.findings, shared.all_warnings);
            output::to_stdout(&(report + &findings::skipped_note(&outcome.skipped) + &summary(&outcome)))?;
        }
    }
    Ok(status.max(outcome.status(shared)))
}

fn check(sources: &mut Sources, shared: &Shared, with_fixes: bool) -> Result<Outcome<Vec<Charge>>, Failure> {
    session::run(sources, shared, Faults::Report, |subject, decisions| {
        let findings = checks::check(subject.workload, subject.surroundings, subject.sizing);
        if with_fixes && subject.is_misspelt && subject.site.is_addon() {
            let no_rules = Surroundings::default();
            decisions.findings.extend(subject.site.write(
                &no_rules,
                &no_rules.size(subject.workload),
                &mut decisions.patch,
            ));
        }
        for finding in findings.iter().filter(|finding| with_fixes && (subject.reports)(finding.code)) {
            if let Some(Fix::RemoveSize { container, field }) = &finding.fix {
                decisions.patch.put_size(&subject.site.blocks[*container], field, None);
            }
        }
        decisions.findings.extend(findings);
        Some(usage::charges(subject.workload, subject.surroundings, &subject.sizing.after))
            .filter(|charges| !charges.is_empty())
    })
}

fn summary(outcome: &Outcome<Vec<Charge>>) -> String {
    let errors = outcome.findings.iter().filter(|finding| finding.severity() == Severity::Error).count();
    let counts =
        [(errors, "error", style::ERROR), (outcome.findings.len() - errors, "warning", style::WARNING)];
    let counts = counts
        .iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, noun, style)| style::paint(*style, text::count(count, noun)));
    let verdict =
        Some(text::list(counts, "and")).filter(|counts| !counts.is_empty()).unwrap_or("no findings".into());
    let pools: usize = outcome.capacities.iter().map(|capacity| capacity.pools.len()).sum();
    let pools = if pools == 0 { String::new() } else { format!(" and {}", text::count(pools, "pool")) };
    let scope = format!(
        "{}{pools} in {}",
        text::count(outcome.workloads, "workload"),
        text::count(outcome.files.len(), "file")
    );
    let worst = outcome.findings.iter().max_by_key(|finding| finding.severity());
    let pointer = worst
        .map(|finding| format!(" For more, try `plimsoll explain {}`.", finding.code))
        .unwrap_or_default();
    format!("Checked {scope}: {verdict}.{pointer}\n")
}
