//! `plimsoll plan`

mod live;
mod markdown;
mod text;

use clap::{Args, ValueEnum};
use plimsoll_core::engine::changes;
use plimsoll_core::quota_use::{self, QuotaShare};
use plimsoll_core::rules::Mode;
use plimsoll_core::scenario::Scenario;
use plimsoll_core::{Amount, Field, Form, ObjectRef, Pod, Qos, Quantity, Resource, Workload};
use plimsoll_yaml::edit::Patch;
use serde::Serialize;

use super::fit::{self, Wanted};
use super::totals::{self, Share, Sums};
use crate::cli::InputArgs;
use crate::failure::{Failure, Status};
use crate::input::{self, Skipped};
use crate::output::findings::{self, JsonFinding};
use crate::output::{self};
use crate::session::{self, Faults, Outcome, Subject};

#[derive(Args)]
pub(crate) struct PlanArgs {
    #[command(flatten)]
    shared: InputArgs,

    /// Exit with status 1 if something would change
    #[arg(long)]
    exit_code: bool,

    /// How to print the changes
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

#[derive(Clone, Copy, Serialize)]
struct Shift<T> {
    before: T,
    after: T,
}

#[derive(Serialize)]
struct Change {
    object: ObjectRef,
    path: String,
    container: String,
    field: Field,
    before: Option<Amount>,
    after: Option<Amount>,
    rule: Option<String>,
    mode: Mode,
    reason: String,
    /// Only if the input is a cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    lands: Option<live::Arrival>,
}

/// How a change to a file reaches the running pods.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Landing {
    Rollout,
    NextCreation,
    Recreate,
    Operator,
    /// In a cluster, as each change says.
    PerChange,
}

#[derive(Serialize)]
struct Trigger {
    autoscaler: ObjectRef,
    resource: Resource,
    percent: Option<u64>,
    #[serde(flatten)]
    point: Shift<Option<Quantity>>,
}

/// What the rules do to one workload.
#[derive(Serialize)]
struct Planned {
    object: ObjectRef,
    path: String,
    lands: Landing,
    qos: Shift<Option<Qos>>,
    triggers: Vec<Trigger>,
    #[serde(skip)]
    heading: (String, String),
    #[serde(skip)]
    changes: Vec<Change>,
    #[serde(skip)]
    shares: Shift<Share>,
    #[serde(skip)]
    wanted: Shift<Wanted>,
    #[serde(skip)]
    quota_shares: Shift<Vec<QuotaShare>>,
}

impl Planned {
    fn is_changed(&self) -> bool {
        self.changes.iter().any(|change| change.mode != Mode::Audit)
    }
}

#[derive(Serialize)]
struct PoolShift {
    name: String,
    #[serde(flatten)]
    nodes: Shift<u64>,
}

/// What the rules do to the packing.
#[derive(Serialize)]
struct Nodes {
    pools: Vec<PoolShift>,
    unplaced: Shift<u64>,
}

fn quotas_newly_exceeded(planned: &[Planned]) -> Vec<plimsoll_core::Finding> {
    let before = quota_use::sum(planned.iter().flat_map(|workload| &workload.quota_shares.before)).findings;
    let mut after = quota_use::sum(planned.iter().flat_map(|workload| &workload.quota_shares.after)).findings;
    after.retain(|new| {
        !before.iter().any(|old| old.place.span == new.place.span && old.severity() >= new.severity())
    });
    after
}

fn nodes(outcome: &Outcome<Planned>) -> Option<Nodes> {
    let before = fit::node_counts(outcome.items.iter().map(|planned| &planned.wanted.before), outcome)?;
    let after = fit::node_counts(outcome.items.iter().map(|planned| &planned.wanted.after), outcome)?;
    let pools = before
        .pools
        .into_iter()
        .zip(after.pools)
        .map(|((name, before), (_, after))| PoolShift { name, nodes: Shift { before, after } });
    Some(Nodes { pools: pools.collect(), unplaced: Shift { before: before.unplaced, after: after.unplaced } })
}

#[derive(Serialize)]
struct Report<'a> {
    changes: Vec<&'a Change>,
    workloads: Vec<&'a Planned>,
    totals: Option<Shift<Sums>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nodes: Option<&'a Nodes>,
    findings: Vec<JsonFinding<'a>>,
    skipped: &'a [Skipped],
}

pub(crate) fn run(args: &PlanArgs) -> Result<Status, Failure> {
    let shared = &args.shared;
    let mut sources = input::gather(shared)?;
    let mut outcome = session::run(&mut sources, shared, Faults::PassOn, |subject, decisions| {
        decisions.findings.extend(subject.site.write(
            subject.workload_context,
            subject.sizing,
            &mut Patch::default(),
        ));
        Some(plan(subject))
    })?;
    outcome.add_findings(quotas_newly_exceeded(&outcome.items), shared);
    let planned = &outcome.items;
    let before = totals::sum(planned.iter().map(|workload| &workload.shares.before));
    let totals = before.and_then(|before| {
        Ok(Shift { before, after: totals::sum(planned.iter().map(|workload| &workload.shares.after))? })
    });
    let nodes = nodes(&outcome);
    match args.format {
        Format::Json => output::json_to_stdout(&Report {
            changes: planned.iter().flat_map(|workload| &workload.changes).collect(),
            workloads: planned.iter().filter(|workload| workload.is_changed()).collect(),
            totals: totals.ok(),
            nodes: nodes.as_ref(),
            findings: findings::json(&sources, &outcome.findings),
            skipped: &outcome.skipped,
        })?,
        Format::Markdown => output::to_stdout(
            &(markdown::report(planned, nodes.as_ref(), &totals)
                + &output::markdown::findings(&sources, &outcome.findings, &outcome.skipped)),
        )?,
        Format::Text => {
            super::remarks_to_stderr(&sources, &outcome, shared);
            if !outcome.has_rules && !planned.iter().any(Planned::is_changed) {
                output::note(super::NO_RULES);
            }
            output::to_stdout(&text::report(planned, nodes.as_ref(), &totals))?;
        }
    }
    Ok(outcome
        .status(shared)
        .max(Status::found_if(args.exit_code && planned.iter().any(Planned::is_changed))))
}

fn plan(subject: &Subject) -> Planned {
    let (workload, enforced) = (subject.workload, &subject.sizing.after);
    let after = &subject.workload_context.to_write(workload, subject.sizing).after;
    let running = live::Running::of(subject);
    let before = running.as_ref().map_or(&subject.sizing.before, |running| &running.before);
    let mut all = describe(workload, before, after, Mode::Enforce);
    let required = changes(enforced, after);
    for change in &mut all {
        if required
            .iter()
            .any(|other| other.container.name == change.container && other.field == change.field)
        {
            change.mode = Mode::Require;
        }
        change.lands = running.as_ref().map(|running| running.arrival(change));
    }
    if let Some(audited) = subject.workload_context.audit(workload) {
        all.extend(describe(workload, after, &audited, Mode::Audit));
    }
    let targets = subject
        .workload_context
        .horizontal
        .iter()
        .flat_map(|scaler| scaler.targets.iter().map(move |target| (scaler, target)));
    let triggers = targets.map(|(scaler, target)| Trigger {
        autoscaler: scaler.object.clone(),
        resource: target.resource.clone(),
        percent: target.percent.value,
        point: Shift { before: target.trigger_point(before), after: target.trigger_point(after) },
    });
    let qos = |pod: &Pod| pod.qos().filter(|_| workload.form != Form::Patch);
    Planned {
        object: workload.object.clone(),
        path: workload.path.to_string(),
        lands: if running.is_some() { Landing::PerChange } else { landing(workload) },
        qos: Shift { before: qos(before), after: qos(after) },
        triggers: triggers.filter(|trigger| trigger.point.before != trigger.point.after).collect(),
        heading: (super::title(workload), subject.sources.place(workload.span)),
        changes: all,
        quota_shares: Shift {
            before: quota_use::quota_shares(workload, subject.workload_context, before),
            after: quota_use::quota_shares(workload, subject.workload_context, after),
        },
        wanted: Shift {
            before: Wanted::new(subject, before, Scenario::Steady),
            after: Wanted::new(subject, after, Scenario::Steady),
        },
        shares: Shift { before: Share::new(subject, before), after: Share::new(subject, after) },
    }
}

fn describe(workload: &Workload, before: &Pod, after: &Pod, mode: Mode) -> Vec<Change> {
    let convert = |change: plimsoll_core::engine::Change| Change {
        object: workload.object.clone(),
        path: workload.path.to_string(),
        container: change.container.name.to_string(),
        field: change.field,
        before: change.before.map(|value| value.amount.clone()),
        after: change.after.map(|value| value.amount.clone()),
        rule: change.cause.map(|cause| cause.rule.to_string()),
        mode,
        reason: change
            .after
            .map(|value| value.origin.to_string())
            .or(change.cause.map(ToString::to_string))
            .unwrap_or_default(),
        lands: None,
    };
    // What a patch does not hold is its base's to say.
    let is_held = |change: &plimsoll_core::engine::Change| {
        let mut written =
            workload.pod.containers.iter().filter(|written| written.name == change.container.name);
        workload.form != Form::Patch
            || written.any(|written| written.sizes.get(change.field.side, &change.field.resource).is_some())
    };
    changes(before, after).into_iter().filter(is_held).map(convert).collect()
}

fn landing(workload: &Workload) -> Landing {
    match workload.object.kind.as_str() {
        _ if workload.form == Form::Derived => Landing::NextCreation,
        _ if workload.form == Form::Custom => Landing::Operator,
        "Deployment" | "StatefulSet" | "DaemonSet" => Landing::Rollout,
        "Pod" | "Job" => Landing::Recreate,
        _ => Landing::NextCreation,
    }
}
