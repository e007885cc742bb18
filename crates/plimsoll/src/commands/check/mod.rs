//! `plimsoll check`

mod baseline;

use std::path::PathBuf;

use clap::Args;
use plimsoll_analysis::source::{Source, SourceRole};
use plimsoll_analysis::{Edits, Input, InputMode, Options, Run};
use plimsoll_core::text;
use plimsoll_edit::{Changes, no_effect};
use plimsoll_yaml::edit;
use serde::Serialize;

use self::baseline::{Baseline, Tally};
use super::view;
use crate::failure::{Failure, Status};
use crate::input::{self, InputArgs};
use crate::output::document::{Document, Tone};
use crate::output::json::{Named, Remarks};
use crate::output::{self, CiFormat, findings, groups};
use crate::write;

#[derive(Args)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    shared: InputArgs,

    /// Write the fixes that have one right answer into the files
    #[arg(long, conflicts_with = "kustomize")]
    fix: bool,

    /// Report only the findings that are not in this file
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Accept today's findings, and write them to this file for --baseline
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,

    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    format: CiFormat,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    remarks: Remarks<'a>,
    environments: Vec<Named<'a, ()>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<&'a Tally>,
}

pub(crate) fn run(args: &CheckArgs) -> Result<Status, Failure> {
    let shared = &args.shared;
    if args.fix && shared.live.live && shared.request().paths.is_empty() {
        return Err(Failure::new("--fix edits files, and never a cluster", "name a <PATH>"));
    }
    if args.fix {
        write::refuse_stdin(&shared.paths, "--fix")?;
    }
    let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
    let edits = match args.format {
        _ if args.fix => Edits::Fixes,
        CiFormat::Sarif => Edits::FixesInFindings,
        _ => Edits::None,
    };
    let input = shared.load(false)?;
    let options = Options { edits, keeps_workloads: false, packs: true, ..shared.options() };
    let (mut run, mut status) = (checked(input, &options)?, Status::Fine);
    if args.fix {
        // A size that is moved can be in need of a fix itself.
        let moves = no_effect::moves(&mut run)?;
        (run, status) = fix(run, &moves, shared, &options)?;
        let known = run.findings.len();
        let changes = write::changes(&mut run, &options)?;
        let is_stale = run.findings.len() > known && changes.files.iter().any(|file| !file.edits.is_empty());
        let (fixed, written) = fix(run, &changes, shared, &options)?;
        (run, status) = (fixed, status.max(written));
        // A refusal points into a build, which may have changed. Asking again puts it in its new place.
        if is_stale {
            write::changes(&mut run, &options)?;
        }
    }

    let mut inputs = run.input.sources.all.iter().filter(|source| source.role == SourceRole::Input);
    if !run.names_environments() && inputs.any(Source::is_kustomization) {
        output::note("files are checked one by one, and not as kustomize combines them; add --build");
    }
    let mut tally = baseline.map(|baseline| baseline.subtract(&mut run));
    if let Some(path) = &args.write_baseline {
        baseline::write(path, &run)?;
        output::to_stderr(&format!("wrote {}\n", output::printable(&path.to_string_lossy())));
        tally = Some(Tally { accepted: std::mem::take(&mut run.findings).len(), mended: 0 });
    }
    plimsoll_edit::trace::findings(&mut run);
    print(&run, tally.as_ref(), args)?;
    Ok(status.max(shared.finish(run)))
}

fn checked(input: Input, options: &Options) -> Result<Run, Failure> {
    let mut run = input::evaluate(input, options)?;
    no_effect::check(&mut run, options);
    Ok(run)
}

/// Writes the changes, and returns what is still wrong afterwards.
fn fix(
    mut run: Run,
    changes: &Changes,
    shared: &InputArgs,
    options: &Options,
) -> Result<(Run, Status), Failure> {
    if changes.files.iter().all(|file| file.edits.is_empty()) {
        return Ok((run, Status::Fine));
    }
    let (written, status) = write::all(&run.input.sources, changes);
    for file in &written {
        let source = &mut run.input.sources.all[file.source];
        source.replace_text(edit::apply(source.text(), &file.edits));
        output::to_stderr(&format!("fixed {}\n", output::printable(&source.name)));
    }
    if status == Status::Fine {
        changes.consequences.iter().for_each(|consequence| output::note(consequence));
    }
    let mut input = run.input;
    if input.mode == InputMode::Files {
        plimsoll_analysis::terraform::configure(&mut input)?;
    } else {
        input = shared.load(false)?;
    }
    Ok((checked(Input { notes: Vec::new(), ..input }, options)?, status))
}

fn print(run: &Run, tally: Option<&Tally>, args: &CheckArgs) -> Result<(), Failure> {
    let verdict = || {
        let mut summary = summary(run, tally);
        summary.notes = findings::unread_lines(run);
        summary
    };
    let Some(format) = args.format.annotate(run, verdict)? else { return Ok(()) };
    let json = || Report {
        remarks: Remarks::new(run),
        environments: run.environments.iter().map(|each| Named { name: &each.name, entry: () }).collect(),
        baseline: tally,
    };
    output::report("check", format, json, || view::with_remarks(summary(run, tally), run, &args.shared))
}

fn summary<'a>(run: &Run, tally: Option<&Tally>) -> Document<'a> {
    let (sources, environments) = (&run.input.sources, &run.environments);
    let [errors, warnings] = groups::counts(sources, &run.findings);
    let verdict = groups::counted(&[(errors, "error"), (warnings, "warning")])
        .unwrap_or(if tally.is_some() { "no new findings" } else { "no findings" }.into());
    let capacities = environments.iter().flat_map(|each| &each.capacities);
    let pools: usize = capacities.map(|capacity| capacity.pools.len()).sum();
    let pools = if pools == 0 { String::new() } else { format!(" and {}", text::count(pools, "pool")) };
    let workloads =
        text::count(environments.iter().map(|each| each.workload_count).sum::<usize>(), "workload");
    let scope = if run.input.is_project() {
        text::count(environments.len(), "environment")
    } else {
        view::scope(sources, run.files())
    };
    let worst = run.findings.iter().max_by_key(|finding| finding.severity());
    let pointer = worst
        .map(|finding| format!("For more, try `plimsoll explain {}`.", finding.code))
        .unwrap_or_default();
    let accepted = tally.map(Tally::sentences).unwrap_or_default();
    let ruled = if run.has_rules() { ", with the rules applied" } else { "" };
    let tone = match (errors, warnings) {
        (0, 0) => Tone::Strong,
        (0, _) => Tone::Warning,
        _ => Tone::Bad,
    };
    let verdict = format!("Checked {workloads}{pools} in {scope}{ruled}: {verdict}.{accepted}");
    Document::new(tone, verdict, pointer)
}
