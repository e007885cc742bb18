//! `plimsoll show`

mod capacity;
mod fargate;
mod json;
mod node_pools;
mod profiles;
mod table;
mod why;

use clap::Args;
use plimsoll_analysis::source::Sources;
use plimsoll_analysis::totals::Sums;
use plimsoll_analysis::{Evaluated, Evaluation, Options, Reported};
use plimsoll_core::scenario::Scenario;
use plimsoll_core::{Form, Lifetime, Replicas, text};
use rayon::prelude::*;

use self::profiles::Stored;
use super::view;
use crate::failure::{Failure, Status};
use crate::input::InputArgs;
use crate::output::document::{Block, Document, Tone};
use crate::output::{self, Format};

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

    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub(crate) fn run(args: &ShowArgs) -> Result<Status, Failure> {
    let shared = &args.shared;
    let options = Options { report: Reported::CausedByRules, ..shared.options() };
    let mut run = shared.evaluate(&options, false)?;
    for environment in &mut run.environments {
        environment.workloads.retain(|each| options.workloads.has(&each.workload.object));
    }
    plimsoll_edit::trace::workloads(&mut run);
    if args.why {
        plimsoll_edit::trace::origins(&mut run);
    }
    output::report(
        "show",
        args.format,
        || json::report(&run, args),
        || {
            let reports = run.environments.iter().map(|each| environment(&run.input.sources, each, args));
            view::beside_remarks(view::by_environment(&run, reports), &run, shared, args.format)
        },
    )?;
    Ok(shared.finish(run))
}

fn environment<'a>(sources: &Sources, environment: &Evaluation, args: &ShowArgs) -> Document<'a> {
    let (workloads, totals) = (&environment.workloads, environment.cluster().totals());
    let mut blocks = capacity::parts(sources, &environment.capacities);
    blocks.push(node_pools::table(sources, environment).into());
    if workloads.is_empty() || args.why {
        blocks.extend(environment.instance_profiles.iter().map(|profile| Stored::new(profile).part()));
    }
    if args.why {
        blocks.par_extend(workloads.par_iter().map(|each| why::workload(sources, each)));
    }
    blocks.push(Block::Table(table::all(if args.why { &[] } else { workloads }, totals.as_ref().ok())));
    let mut report = Document::from_iter(blocks);
    if report.is_empty() {
        report.add(
            Tone::Plain
                .lines([format!("No workloads in {}.", view::scope(sources, environment.files.iter()))]),
        );
    } else if args.fargate {
        report.add(fargate::table(workloads));
    }
    report.add(Tone::Plain.lines(workloads.iter().map(|each| &each.workload).flat_map(|workload| {
        workload.assumptions.iter().map(|text| format!("Assumed for {}: {text}.", workload.object))
    })));
    report.notes = Tone::Plain.lines(match totals {
        Err(why) => Some(view::no_totals(&why)),
        Ok(Sums { uncounted: 0, .. }) => None,
        Ok(Sums { uncounted, .. }) => Some(format!(
            "The totals leave out {} with an unknown number of pods.",
            text::count(uncounted, "workload")
        )),
    });
    let refused = workloads.iter().filter(|each| each.is_refused.after).count();
    if refused > 0 {
        let line =
            format!("{} will be refused. `plimsoll check` says why.", text::count(refused, "workload"));
        report.notes.push((Tone::Bad, line));
    }
    report
}

/// "3", "2-10" under an autoscaler, "1/node", or when it has any.
fn pods(each: &Evaluated) -> String {
    let number = |count: Option<u64>| count.map_or("?".into(), |count| count.to_string());
    match (each.autoscalers.first(), each.workload.replicas.value) {
        _ if each.workload.lifetime == Lifetime::Hook => "hook".into(),
        _ if each.workload.lifetime == Lifetime::OnRequest => "on request".into(),
        _ if each.pods(Scenario::Peak) == Replicas::Count(0) => "0".into(),
        (Some(scaler), _) => format!("{}-{}", number(scaler.min), number(scaler.max)),
        (None, Replicas::PerNode) => "1/node".into(),
        (None, replicas) => number(replicas.count()),
    }
}

fn qos(each: &Evaluated) -> String {
    // A patch's class depends on its base.
    each.pod().qos().filter(|_| each.workload.form != Form::Patch).map_or("?".into(), |qos| qos.to_string())
}
