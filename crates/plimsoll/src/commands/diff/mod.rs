//! `plimsoll diff`

mod document;
mod json;
mod review;
pub(super) mod totals;

use clap::Args;
use plimsoll_analysis::Options;
use plimsoll_analysis::diff::{self, Diff, EnvironmentDiff};
use review::Review;

use crate::failure::{Failure, Status};
use crate::input::InputArgs;
use crate::output::progress::Terminal;
use crate::output::{self, CiFormat, Format};

#[derive(Args)]
#[command(
    mut_arg("paths", |arg| arg.help("Files or folders in a Git checkout [default: what plimsoll.yaml lists, or else this folder]")),
    mut_arg("live", |arg| arg.hide(true)),
    mut_arg("kubeconfig", |arg| arg.hide(true)),
    mut_arg("context", |arg| arg.hide(true))
)]
pub(crate) struct DiffArgs {
    /// A branch, tag or commit. The working tree is compared with its merge base with HEAD
    #[arg(value_name = "REV")]
    revision: String,

    #[command(flatten)]
    shared: InputArgs,

    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    format: CiFormat,
}

pub(crate) fn run(args: &DiffArgs) -> Result<Status, Failure> {
    let shared = &args.shared;
    if shared.live.live {
        return Err(Failure::new(
            "diff compares two revisions, and reads no cluster",
            "try `plimsoll plan --live`",
        ));
    }
    let mut request = shared.request();
    if request.paths.is_empty() && request.kustomize.is_empty() {
        request.paths.push(".".into());
    }
    // JSON and HTML give the totals of every environment.
    let builds_all = matches!(args.format, CiFormat::Json | CiFormat::Html);
    let options = Options { packs: true, ..shared.options() };
    let mut sides =
        diff::sides(&args.revision, &request, builds_all, &shared.builder()?, &options, &Terminal)?;
    for run in [&mut sides.runs.before, &mut sides.runs.after] {
        plimsoll_edit::no_effect::check(run, &options);
    }
    let fixed = diff::keep_new_findings(&mut sides.runs, &options.allow);
    plimsoll_edit::trace::findings(&mut sides.runs.after);
    let run = &sides.runs.after;
    run.notes.iter().for_each(|note| output::note(note));
    let diff = Diff::between(&sides);
    let stops_fitting = diff.environments.iter().any(EnvironmentDiff::stops_fitting);
    let status = shared.status(run).max(Status::found_if(stops_fitting));
    let review = Review {
        run,
        environments: &diff.environments,
        fixed,
        fails: status != Status::Fine,
        revision: &args.revision,
        base: &sides.base,
        has_code: matches!(args.format, CiFormat::Markdown | CiFormat::Html),
    };
    let Some(format) = args.format.annotate(run, || review.verdict_alone())? else { return Ok(status) };
    let in_full = shared.all_warnings || format != Format::Text;
    output::report("diff", format, || json::report(&review), || document::report(&review, in_full))?;
    Ok(status)
}
