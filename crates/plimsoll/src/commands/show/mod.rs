//! `plimsoll show`

mod capacity;
mod fargate;
mod json;
mod profiles;
mod table;
mod why;

use clap::{Args, ValueEnum};
use plimsoll_core::{Form, Replicas, checks, text};

use self::profiles::Stored;
use super::totals::{self, Share, Sums};
use crate::cli::InputArgs;
use crate::failure::{Failure, Status};
use crate::input::{self, Sources};
use crate::output::{self, findings, printable};
use crate::session::{self, Faults, Outcome, Subject};

#[derive(Args)]
pub(crate) struct ShowArgs {
    #[command(flatten)]
    shared: InputArgs,

    /// Say where each number comes from
    #[arg(long)]
    why: bool,

    /// Add the Fargate size that each pod is rounded up to, and what it wastes
    #[arg(long)]
    fargate: bool,

    /// How to print the sizes
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

/// One workload, in the form that the output needs.
struct Shown<T> {
    view: T,
    share: Share,
    is_refused: bool,
    assumptions: Vec<String>,
    fargate: Option<(String, fargate::Sizing)>,
}

pub(crate) fn run(args: &ShowArgs) -> Result<Status, Failure> {
    let mut sources = input::gather(&args.shared)?;
    match args.format {
        Format::Json => {
            let outcome = examine(&mut sources, args, |subject| json::workload(subject, args))?;
            output::json_to_stdout(&json::Report {
                workloads: outcome.items.iter().map(|shown| &shown.view).collect(),
                capacities: capacity::json(&sources, &outcome.capacities),
                totals: sums(&outcome).ok(),
                profiles: outcome.instance_profiles.iter().map(Stored::new).collect(),
                findings: findings::json(&sources, &outcome.findings),
                skipped: &outcome.skipped,
            })?;
            Ok(outcome.status(&args.shared))
        }
        Format::Text if args.why => {
            let outcome = examine(&mut sources, args, why::workload)?;
            let blocks: String = outcome.items.iter().map(|shown| shown.view.as_str()).collect();
            print(&sources, args, &outcome, blocks + &table::text([], sums(&outcome).ok().as_ref()))
        }
        Format::Text => {
            let outcome = examine(&mut sources, args, table::rows)?;
            let rows = outcome.items.iter().flat_map(|shown| &shown.view);
            print(&sources, args, &outcome, table::text(rows, sums(&outcome).ok().as_ref()))
        }
    }
}

fn examine<T: Send>(
    sources: &mut Sources,
    args: &ShowArgs,
    view: impl Fn(&Subject) -> T + Sync,
) -> Result<Outcome<Shown<T>>, Failure> {
    session::run(sources, &args.shared, Faults::PassOn, |subject, decisions| {
        let Subject { workload, workload_context, sizing, .. } = subject;
        decisions.findings.extend(checks::sizing_findings(workload, workload_context, sizing));
        Some(Shown {
            view: view(subject),
            share: Share::new(subject, &sizing.after),
            is_refused: subject.is_refused(),
            assumptions: workload
                .assumptions
                .iter()
                .map(|text| format!("Assumed for {}: {text}.", workload.object))
                .collect(),
            fargate: args.fargate.then(|| (super::title(workload), fargate::size(subject))),
        })
    })
}

fn sums<T>(outcome: &Outcome<Shown<T>>) -> Result<Sums, String> {
    totals::sum(outcome.items.iter().map(|shown| &shown.share))
}

fn print<T>(
    sources: &Sources,
    args: &ShowArgs,
    outcome: &Outcome<Shown<T>>,
    mut report: String,
) -> Result<Status, Failure> {
    super::remarks_to_stderr(sources, outcome, &args.shared);
    if outcome.items.is_empty() || args.why {
        report.insert_str(
            0,
            &outcome.instance_profiles.iter().map(|profile| Stored::new(profile).text()).collect::<String>(),
        );
    }
    let capacities = capacity::text(sources, &outcome.capacities);
    if !capacities.is_empty() {
        report.insert_str(0, &(capacities + if report.is_empty() { "" } else { "\n" }));
    }
    if report.is_empty() {
        report = format!("No workloads in {}.\n", text::count(outcome.files.len(), "file"));
    } else if args.fargate {
        report += &fargate::text(outcome.items.iter().filter_map(|shown| shown.fargate.as_ref()));
    }
    let assumptions: Vec<_> =
        outcome.items.iter().flat_map(|shown| &shown.assumptions).map(|line| printable(line)).collect();
    if !assumptions.is_empty() {
        report += &format!("\n{}\n", assumptions.join("\n"));
    }
    match sums(outcome) {
        Err(reason) => report += &format!("\n{}\n", printable(&reason)),
        Ok(Sums { uncounted: 0, .. }) => {}
        Ok(Sums { uncounted, .. }) => {
            report += &format!(
                "\nThe totals leave out {} with an unknown number of pods.\n",
                text::count(uncounted, "workload")
            );
        }
    }
    let refused = outcome.items.iter().filter(|shown| shown.is_refused).count();
    if refused > 0 {
        report +=
            &format!("\n{} will be refused. `plimsoll check` says why.\n", text::count(refused, "workload"));
    }
    output::to_stdout(&report)?;
    Ok(outcome.status(&args.shared))
}

/// "3", "2-10" under an autoscaler, or "1/node".
fn pods(subject: &Subject) -> String {
    let number = |count: Option<u64>| count.map_or("?".into(), |count| count.to_string());
    match (subject.workload_context.horizontal.first(), subject.workload.replicas.value) {
        (Some(scaler), _) => format!("{}-{}", number(scaler.min), number(scaler.max)),
        (None, Replicas::PerNode) => "1/node".into(),
        (None, replicas) => number(replicas.count()),
    }
}

fn qos(subject: &Subject) -> String {
    // A patch's class depends on its base.
    subject
        .sizing
        .after
        .qos()
        .filter(|_| subject.workload.form != Form::Patch)
        .map_or("?".into(), |qos| qos.to_string())
}
