//! `plimsoll plan`

mod document;

use clap::Args;
use plimsoll_analysis::plan::{Nodes, Planned, PlannedSize, Trigger};
use plimsoll_analysis::totals::Sums;
use plimsoll_analysis::{BeforeAfter, Edits, Options, Reported, Run};
use plimsoll_core::{Landing, ObjectRef, Qos};
use serde::Serialize;

use self::document::Plan;
use super::view;
use crate::failure::{Failure, Status};
use crate::input::InputArgs;
use crate::output::json::{In, Named, Remarks};
use crate::output::{self, Format};

#[derive(Args)]
pub(crate) struct PlanArgs {
    #[command(flatten)]
    shared: InputArgs,

    /// Exit with status 1 if something would change
    #[arg(long)]
    exit_code: bool,

    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub(crate) fn run(args: &PlanArgs) -> Result<Status, Failure> {
    let shared = &args.shared;
    let options = Options { report: Reported::CausedByRules, edits: Edits::RulesDryRun, ..shared.options() };
    let mut run = shared.evaluate(&options, false)?;
    plimsoll_edit::trace::workloads(&mut run);
    let plans: Vec<Plan> = run.environments.iter().map(Plan::new).collect();
    let is_changed = plans.iter().any(Plan::is_changed);
    if args.format == Format::Text && !run.has_rules() && !is_changed {
        output::note(view::NO_RULES);
    }
    let several = run.together().filter(|_| plans.len() > 1 && args.format == Format::Json);
    let (totals, nodes) =
        several.map(|all| (all.planned_totals().ok(), all.planned_nodes())).unwrap_or_default();
    let json = || json(&run, &plans, Moved { totals: totals.as_ref(), nodes: nodes.as_ref() });
    output::report("plan", args.format, json, || {
        let reports = plans.iter().map(|plan| plan.report(&run.input.sources));
        view::beside_remarks(view::by_environment(&run, reports), &run, shared, args.format)
    })?;
    drop(plans);
    Ok(shared.finish(run).max(Status::found_if(args.exit_code && is_changed)))
}

#[derive(Serialize)]
struct Json<'a> {
    changes: Vec<In<'a, &'a PlannedSize<'a>>>,
    workloads: Vec<In<'a, Workload<'a>>>,
    #[serde(flatten)]
    together: Moved<'a>,
    environments: Vec<Named<'a, Moved<'a>>>,
    #[serde(flatten)]
    remarks: Remarks<'a>,
}

#[derive(Serialize)]
struct Workload<'a> {
    object: &'a ObjectRef,
    path: &'a str,
    lands: Landing,
    qos: BeforeAfter<Option<Qos>>,
    triggers: &'a [Trigger<'a>],
}

#[derive(Default, Serialize)]
struct Moved<'a> {
    totals: Option<&'a BeforeAfter<Sums>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nodes: Option<&'a Nodes>,
}

fn json<'a>(run: &'a Run, plans: &'a [Plan], together: Moved<'a>) -> Json<'a> {
    let all = || {
        plans.iter().flat_map(|plan| plan.workloads.iter().map(|each| (run.label(plan.environment), each)))
    };
    let changes =
        all().flat_map(|(environment, each)| each.changes.iter().map(move |entry| In { environment, entry }));
    let workloads = all().filter(|(_, each)| each.is_changed()).map(|(environment, each)| {
        let Planned { workload, lands, qos, ref triggers, .. } = *each;
        In {
            environment,
            entry: Workload { object: &workload.object, path: &workload.path, lands, qos, triggers },
        }
    });
    let moved = |at: usize| Moved { totals: plans[at].totals.as_ref().ok(), nodes: plans[at].nodes.as_ref() };
    Json {
        changes: changes.collect(),
        workloads: workloads.collect(),
        together: if plans.len() == 1 { moved(0) } else { together },
        environments: (0..plans.len())
            .map(|at| Named { name: &plans[at].environment.name, entry: moved(at) })
            .collect(),
        remarks: Remarks::new(run),
    }
}
