//! `plimsoll check`

mod baseline;
mod fix_hcl;
mod github;
mod sarif;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use plimsoll_core::engine::WorkloadContext;
use plimsoll_core::quota_use::{self, QuotaShare};
use plimsoll_core::{Finding, Fix, Severity, Span, checks, text};
use plimsoll_manifest::patch::put_size;
use plimsoll_yaml::edit::{self, Patch};
use serde::Serialize;

use self::baseline::{Baseline, Tally};
use crate::cli::InputArgs;
use crate::failure::{Failure, Status};
use crate::input::{self, Role, Skipped, Sources};
use crate::output::findings::{self, JsonFinding};
use crate::output::{self, markdown, style};
use crate::session::{self, Faults, Subject};
use crate::write;

#[derive(Args)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    shared: InputArgs,

    /// Make the fixes that have one right answer, in place, and report the rest
    #[arg(long, requires = "paths", conflicts_with = "kustomize")]
    fix: bool,

    /// Report only the findings that this file does not hold
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Accept every finding, and write them to this file for --baseline
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,

    /// How to print the findings
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
    Markdown,
}

type Outcome = session::Outcome<Vec<QuotaShare>>;

#[derive(Serialize)]
struct Report<'a> {
    findings: Vec<JsonFinding<'a>>,
    skipped: &'a [Skipped],
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<&'a Tally>,
}

pub(crate) fn run(args: &CheckArgs) -> Result<Status, Failure> {
    let shared = &args.shared;
    if args.fix {
        write::refuse_stdin(&shared.paths, "--fix")?;
    }
    let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
    let mut sources = input::gather(shared)?;
    let mut outcome = check(&mut sources, args)?;
    let status = if args.fix { fix(&mut sources, &mut outcome, args)? } else { Status::Fine };
    let quotas = quota_use::sum(outcome.items.iter().flatten());
    outcome.add_findings(quotas.findings, shared);
    quotas.notes.iter().for_each(|note| output::note(note));

    if shared.kustomize.is_empty()
        && sources.all.iter().any(|source| source.role == Role::Input && source.is_kustomization())
    {
        output::note(
            "files are checked one by one, and not as kustomize combines them; add -k DIR for each overlay",
        );
    }

    let mut tally = baseline.map(|baseline| baseline.subtract(&sources, &mut outcome.findings));
    if let Some(path) = &args.write_baseline {
        baseline::write(path, &sources, &outcome.findings)?;
        output::to_stderr(&format!("wrote {}\n", output::printable(&path.to_string_lossy())));
        tally = Some(Tally { accepted: std::mem::take(&mut outcome.findings).len(), mended: 0 });
    }
    print(&sources, &outcome, tally.as_ref(), args)?;
    Ok(status.max(outcome.status(shared)))
}

fn check(sources: &mut Sources, args: &CheckArgs) -> Result<Outcome, Failure> {
    session::run(sources, &args.shared, Faults::Report, |subject, decisions| {
        let mut findings = checks::check(subject.workload, subject.workload_context, subject.sizing);
        if args.fix {
            if subject.has_invalid_size && subject.site.is_addon() {
                let no_rules = WorkloadContext::default();
                let sizing = no_rules.size(subject.workload);
                decisions.findings.extend(subject.site.write(&no_rules, &sizing, &mut decisions.patch));
            }
            for finding in findings.iter().filter(|finding| (subject.reports)(finding.code)) {
                add_fix(subject, finding, &mut decisions.patch);
            }
        } else if args.format == Format::Sarif {
            for finding in &mut findings {
                spell_out_fix(subject, finding);
            }
        }
        decisions.findings.extend(findings);
        Some(subject.quota_shares()).filter(|quota_shares| !quota_shares.is_empty())
    })
}

fn add_fix(subject: &Subject, finding: &Finding, patch: &mut Patch) {
    if let Some(Fix::RemoveSize { container, field }) = &finding.fix {
        put_size(patch, &subject.site.blocks[*container], field, None);
    }
}

/// Turns a fix into verified edits of its own, for another tool to make.
fn spell_out_fix(subject: &Subject, finding: &mut Finding) {
    let mut patch = Patch::default();
    add_fix(subject, finding, &mut patch);
    if !patch.is_empty() {
        finding.fix = edit::edits(subject.document, &patch).ok().map(|edits| {
            let source = subject.document.chunk.source;
            let edits = edits.into_iter().map(|edit| (Span::new(source, edit.range), edit.text));
            Fix::Splice { edits: edits.collect(), outcome: String::new() }
        });
    }
}

/// Writes the fixes, and leaves in `outcome` what is still wrong afterwards.
fn fix(sources: &mut Sources, outcome: &mut Outcome, args: &CheckArgs) -> Result<Status, Failure> {
    let consequences = fix_hcl::add_edits(sources, outcome);
    if outcome.files.iter().all(|file| file.edits.is_empty()) {
        return Ok(Status::Fine);
    }
    let (written, status) = write::all(sources, &outcome.files);
    for file in &written {
        let source = &mut sources.all[file.source];
        source.replace_text(edit::apply(source.text(), &file.edits));
        output::to_stderr(&format!("fixed {}\n", output::printable(&source.name)));
    }
    if status == Status::Fine {
        output::to_stderr(&consequences);
    }
    *outcome = check(sources, args)?;
    Ok(status)
}

fn print(
    sources: &Sources,
    outcome: &Outcome,
    tally: Option<&Tally>,
    args: &CheckArgs,
) -> Result<(), Failure> {
    let Outcome { findings, skipped, .. } = outcome;
    let summary = summary(outcome, tally);
    match args.format {
        Format::Text => {
            let report = findings::text(sources, findings, args.shared.all_warnings);
            output::to_stdout(&(report + &findings::skipped_note(skipped) + &summary))
        }
        Format::Json => output::json_to_stdout(&Report {
            findings: findings::json(sources, findings),
            skipped,
            baseline: tally,
        }),
        Format::Sarif => output::json_to_stdout(&sarif::report(sources, findings, skipped)),
        Format::Github => output::to_stdout(&(github::report(sources, findings, skipped) + &summary)),
        Format::Markdown => {
            let summary = anstream::adapter::strip_str(&summary);
            let findings = markdown::findings(sources, findings, skipped);
            output::to_stdout(&format!("### Plimsoll check\n\n{summary}\n{findings}"))
        }
    }
}

fn summary(outcome: &Outcome, tally: Option<&Tally>) -> String {
    let errors = outcome.findings.iter().filter(|finding| finding.severity() == Severity::Error).count();
    let counts =
        [(errors, "error", style::ERROR), (outcome.findings.len() - errors, "warning", style::WARNING)];
    let counts = counts
        .iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, noun, style)| style::paint(*style, text::count(count, noun)));
    let verdict = Some(text::list(counts, "and"))
        .filter(|counts| !counts.is_empty())
        .unwrap_or(if tally.is_some() { "no new findings" } else { "no findings" }.into());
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
    let accepted = tally.map(Tally::sentences).unwrap_or_default();
    let ruled = if outcome.has_rules { ", with the rules applied" } else { "" };
    format!("Checked {scope}{ruled}: {verdict}.{accepted}{pointer}\n")
}
