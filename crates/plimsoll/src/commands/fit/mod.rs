//! `plimsoll fit`

mod html;
mod markdown;
mod report;
mod text;

use std::collections::BTreeSet;

use clap::{Args, ValueEnum};
use plimsoll_capacity::fit::{self, Demand, Packing, Supply};
use plimsoll_core::quota_use::{self, QuotaShare};
use plimsoll_core::scenario::Scenario;
use plimsoll_core::{Finding, Identity, Pod, Replicas, checks};
use report::{Comparison, Report, Unplaced};

use crate::cli::InputArgs;
use crate::failure::{Failure, Status};
use crate::input::{self, Sources};
use crate::output::{self, findings};
use crate::session::{self, Faults, Outcome, Subject};

#[derive(Args)]
pub(crate) struct FitArgs {
    #[command(flatten)]
    shared: InputArgs,

    /// How many pods each workload has
    #[arg(long, value_enum, default_value = "steady")]
    scenario: When,

    /// Also pack the same pods onto these machine types
    #[arg(long, value_name = "TYPE", value_delimiter = ',')]
    compare: Vec<String>,

    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum When {
    /// As written, within their autoscalers' bounds
    Steady,
    /// With every workload's maxSurge
    Rollout,
    /// With every autoscaler at its maximum
    Peak,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Html,
    Markdown,
}

/// One workload's pods, or why they cannot be packed.
pub(super) struct Wanted {
    identity: Identity,
    pub demand: Demand,
    is_known: bool,
}

impl Wanted {
    pub(super) fn new(subject: &Subject, pod: &Pod, scenario: Scenario) -> Self {
        let (workload, requests) = (subject.workload, pod.requests());
        let replicas = subject.workload_context.replicas(workload, scenario);
        let is_known =
            replicas != Replicas::Unknown && requests.values().all(|amount| amount.known().is_some());
        let demand = Demand {
            object: workload.object.clone(),
            labels: workload.labels.clone(),
            placement: workload.placement.clone(),
            requests: requests
                .into_iter()
                .filter_map(|(resource, amount)| {
                    Some((resource, amount.known().filter(|size| size.is_positive())?))
                })
                .collect(),
            pods: if is_known || subject.has_invalid_size { replicas.count() } else { Some(0) },
        };
        Self { identity: workload.identity(), demand, is_known }
    }
}

struct Item {
    wanted: Wanted,
    quota_shares: Vec<QuotaShare>,
    is_refused: bool,
}

pub(crate) fn run(args: &FitArgs) -> Result<Status, Failure> {
    let (shared, scenario) = (&args.shared, Scenario::ALL[args.scenario as usize]);
    let mut sources = input::gather_with_nodes(shared)?;
    let mut outcome = session::run(&mut sources, shared, Faults::PassOn, |subject, decisions| {
        let Subject { workload, workload_context, sizing, .. } = subject;
        decisions.findings.extend(checks::sizing_findings(workload, workload_context, sizing));
        let wanted = Wanted::new(subject, &sizing.after, scenario);
        Some(Item { wanted, quota_shares: subject.quota_shares(), is_refused: subject.is_refused() })
    })?;
    let items = std::mem::take(&mut outcome.items);
    if let Some(doubt) = Identity::doubt(items.iter().map(|item| &item.wanted.identity)) {
        let (fault, way_out) = doubt.rsplit_once(". ").unwrap_or((&doubt, ""));
        return Err(Failure::new(format!("the number of nodes would be a guess, as {fault}"), way_out));
    }
    let quotas = quota_use::sum(items.iter().flat_map(|item| &item.quota_shares));
    outcome.add_findings(quotas.findings, shared);

    let (mut demands, mut refused, mut not_modelled) = (Vec::new(), Vec::new(), BTreeSet::new());
    for Item { wanted: Wanted { mut demand, is_known, .. }, is_refused, .. } in items {
        not_modelled.extend(demand.placement.not_modelled.iter().map(ToString::to_string));
        if is_refused && demand.pods != Some(0) {
            let (pods, reason) = (
                demand.pods.replace(0).unwrap_or(1),
                "the API server will refuse it; `plimsoll check` says why".into(),
            );
            refused.push(Unplaced { object: demand.object.clone(), pods, reason });
        } else if !is_known {
            not_modelled.insert(format!("{}, whose size or number of pods is not known", demand.object));
        }
        demands.push(demand);
    }
    let worded = |finding: Box<Finding>| Failure(findings::text(&sources, &[*finding], true));
    let supply =
        Supply::new(&outcome.capacities, &outcome.nodes, &fit::label_keys(&demands)).map_err(worded)?;
    if supply.pools.is_empty() {
        return Err(Failure::new(
            "the input has no node pools",
            "pass a ClusterCapacity, Terraform files or a plan with -r, or use --live",
        ));
    }
    let packing = pack(&demands, &supply)?;
    let mut report = Report::new(scenario, &demands, &supply, &packing, quotas.uses, refused);
    report.not_modelled.extend(not_modelled);
    let cloud = outcome.capacities.iter().find_map(|capacity| capacity.cloud);
    for machine in [None]
        .into_iter()
        .filter(|_| !args.compare.is_empty())
        .chain(args.compare.iter().map(|name| Some(name.as_str())))
    {
        let other = supply.rescaled(machine, cloud).map_err(worded)?;
        report.comparison.push(Comparison::new(machine, &demands, &other, &pack(&demands, &other)?));
    }
    print(
        args,
        &sources,
        &outcome,
        &report,
        &html::Picture { demands: &demands, supply: &supply, packing: &packing },
    )?;
    Ok(outcome.status(shared).max(Status::found_if(!report.fits)))
}

fn pack(demands: &[Demand], supply: &Supply) -> Result<Packing, Failure> {
    output::progress::stage("Packing pods onto nodes", 0);
    fit::fit(demands, supply).map_err(|error| {
        Failure::new(error.to_string(), "check `replicas`, `maxReplicas` and the pools' sizes")
    })
}

fn print(
    args: &FitArgs,
    sources: &Sources,
    outcome: &Outcome<Item>,
    report: &Report,
    picture: &html::Picture,
) -> Result<(), Failure> {
    #[derive(serde::Serialize)]
    struct Json<'a> {
        #[serde(flatten)]
        report: &'a Report,
        findings: Vec<findings::JsonFinding<'a>>,
        skipped: &'a [input::Skipped],
    }
    if matches!(args.format, Format::Text | Format::Html) {
        super::remarks_to_stderr(sources, outcome, &args.shared);
    }
    match args.format {
        Format::Text => output::to_stdout(&text::report(report)),
        Format::Json => output::json_to_stdout(&Json {
            report,
            findings: findings::json(sources, &outcome.findings),
            skipped: &outcome.skipped,
        }),
        Format::Html => output::raw_to_stdout(|out| out.write_all(html::page(report, picture).as_bytes())),
        Format::Markdown => output::to_stdout(
            &(markdown::report(report)
                + &output::markdown::findings(sources, &outcome.findings, &outcome.skipped)),
        ),
    }
}

pub(super) struct Counts {
    pub pools: Vec<(String, u64)>,
    pub unplaced: u64,
}

/// For `plan`: each pool's nodes for these pods, unless there are no pools or they cannot be worked out.
pub(super) fn node_counts<'a, T>(
    wanted: impl Iterator<Item = &'a Wanted> + Clone,
    outcome: &Outcome<T>,
) -> Option<Counts> {
    if outcome.capacities.is_empty() && outcome.nodes.is_empty()
        || Identity::doubt(wanted.clone().map(|wanted| &wanted.identity)).is_some()
    {
        return None;
    }
    let demands: Vec<Demand> = wanted.map(|wanted| wanted.demand.clone()).collect();
    let supply = Supply::new(&outcome.capacities, &outcome.nodes, &fit::label_keys(&demands)).ok()?;
    let packing = fit::fit(&demands, &supply).ok()?;
    let mut pools: Vec<_> = supply.pools.into_iter().map(|pool| (pool.name, 0)).collect();
    packing.nodes.iter().for_each(|node| pools[node.pool].1 += 1);
    (!pools.is_empty())
        .then(|| Counts { pools, unplaced: packing.unplaced.iter().map(|unplaced| unplaced.pods).sum() })
}
