//! `plimsoll recommend`

mod chart;
mod document;
mod json;
mod lead;
mod prometheus;
mod rules;
mod sources;
mod words;

use clap::{Args, ValueEnum};
use plimsoll_analysis::Input;
use plimsoll_analysis::recommend::{Recommendations, Today, recommend};
use plimsoll_edit::trace;
use plimsoll_usage::{Measured, Tune};
use sources::SourceArgs;

use super::view;
use crate::failure::{Failure, Status};
use crate::input::InputArgs;
use crate::output::progress::Terminal;
use crate::output::{self, Format};
use crate::write;

#[derive(Args)]
#[command(mut_arg("paths", |arg| {
    arg.help("Files, folders, or - for standard input [default: what plimsoll.yaml lists, or else all that was measured]")
}))]
pub(crate) struct RecommendArgs {
    /// Change a setting, as [NAMESPACE/NAME:]KEY=VALUE. The keys are cpu-percentile, cpu-margin, memory-margin, min-cpu, min-memory, min-change, max-step, min-days, keep-qos and only. `off` and `on` take no value
    #[arg(long, value_name = "SETTING")]
    tune: Vec<Tune>,

    /// Write the new sizes into the files that set them
    #[arg(long)]
    write: bool,

    /// Print the advice as SizeRules
    #[arg(long, value_name = "SHAPE", conflicts_with_all = ["write", "format"])]
    r#as: Option<Shape>,

    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    #[command(flatten)]
    source: SourceArgs,

    #[command(flatten)]
    #[command(next_help_heading = None)]
    shared: InputArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shape {
    Rules,
}

impl RecommendArgs {
    /// `None` if there are no manifests to read.
    fn input(&self) -> Result<Option<Input>, Failure> {
        let (shared, request) = (&self.shared, self.shared.request());
        if self.write {
            write::refuse_stdin(&shared.paths, "--write")?;
            if request.paths.is_empty() {
                let help = "name files or folders, or add --build to edit what a build is made from";
                return Err(Failure::new("--write edits files, and no PATH is given", help));
            }
        }
        if !request.paths.is_empty() || !request.kustomize.is_empty() || shared.live.live {
            return shared.load(true).map(Some);
        }
        if shared.rules.is_empty() && shared.set.is_empty() && shared.default.is_empty() {
            return Ok(None);
        }
        Err(Failure::new("rules apply to manifests, and no PATH is given", "name some, or add --live"))
    }
}

pub(crate) fn run(args: &RecommendArgs) -> Result<Status, Failure> {
    let (shared, input) = (&args.shared, args.input()?);
    let today = input.map(|input| Today::new(input, &shared.options(), &Terminal)).transpose()?;
    let usage = args.source.read(today.as_ref(), shared)?;
    let mut advice = match today {
        Some(today) => recommend(today, &usage, &args.tune, &Terminal)?,
        None => Recommendations::without_input(
            usage.first().map_or(&Measured::default(), |only| &only.measured),
            &args.tune,
        )?,
    };
    if advice.run.environments.is_empty() {
        let chosen = shared.options().workloads;
        advice.entries.retain(|entry| chosen.has(&entry.workload.object));
        chosen.expect_matches()?;
    }
    let notes: Vec<&String> = usage.iter().flat_map(|each| &each.measured.notes).collect();
    advice.run.notes.iter().chain(notes.iter().copied()).for_each(|note| output::note(note));
    let written = if args.write { write_advice(&mut advice, shared)? } else { Status::Fine };
    trace::findings(&mut advice.run);
    if args.r#as.is_some() {
        view::remarks_to_stderr(&advice.run, shared);
        view::unread_to_stderr(&advice.run);
        output::to_stdout(&rules::print(&advice)?)?;
    } else {
        // A terminal has had the notes.
        let report =
            || document::report(&advice, if args.format == Format::Text { &[] } else { &notes }, args.write);
        let json = || json::report(&advice, &notes);
        output::report("recommend", args.format, json, || view::with_remarks(report(), &advice.run, shared))?;
    }
    Ok(shared.status(&advice.run).max(written))
}

fn write_advice(advice: &mut Recommendations, shared: &InputArgs) -> Result<Status, Failure> {
    let options = advice.plan_edits(&Terminal)?;
    let changes = write::changes(&mut advice.run, &options)?;
    let status = write::aloud(&advice.run.input.sources, &changes, None);
    if !advice.changed().is_empty() {
        advice.keep_written(shared.load(true)?, &Terminal)?;
    }
    Ok(status)
}
