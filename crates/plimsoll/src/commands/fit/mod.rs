//! `plimsoll fit`

mod chart;
mod cheapest;
mod document;
mod money;

use clap::{Args, ValueEnum};
use plimsoll_analysis::fit::{Families, Fit, Report, UnknownNodes};
use plimsoll_analysis::{ClusterView, Options, Progress, Run};
use plimsoll_base::{Error, Unread};
use plimsoll_core::scenario::Scenario;
use plimsoll_repo::terraform_files::Syntax;
use serde::Serialize;

use self::document::Answer;
use super::view;
use crate::failure::{Failure, Status};
use crate::input::InputArgs;
use crate::output::json::{Named, Remarks};
use crate::output::progress::Terminal;
use crate::output::{self, Format};

#[derive(Args)]
pub(crate) struct FitArgs {
    #[command(flatten)]
    shared: InputArgs,

    /// `steady`, `rollout` (every workload surges), `peak` (every autoscaler is at its maximum), or `zone-loss` (the worst zone is gone)
    #[arg(long, value_enum, default_value = "steady", hide_possible_values = true)]
    scenario: When,

    /// Also pack the same pods onto these machine types
    #[arg(long, value_name = "TYPE", value_delimiter = ',')]
    compare: Vec<String>,

    /// Also find the cheapest machine types for these pods
    #[arg(long)]
    cheapest: bool,

    /// With --cheapest, try only these machine families, such as m7i,c7*
    #[arg(long, value_name = "FAMILY", value_delimiter = ',', requires = "cheapest")]
    families: Vec<String>,

    /// How to print the report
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
    /// As at steady state, with the worst zone gone
    ZoneLoss,
}

pub(crate) fn run(args: &FitArgs) -> Result<Status, Failure> {
    let shared = &args.shared;
    let options = Options { report: plimsoll_analysis::Reported::CausedByRulesAndQuotas, ..shared.options() };
    let families = Families::new(&args.families)?;
    let mut run = shared.evaluate(&options, true)?;
    Terminal.stage("Packing pods onto nodes", 0);
    let fit = |mut cluster: ClusterView, unread: Vec<&Unread>| {
        // Other machines start empty, so the pools' own must too.
        cluster.keeps_places = !args.cheapest && args.compare.is_empty();
        let mut fit = match args.scenario {
            When::Steady => cluster.fit(Scenario::Steady),
            When::Rollout => cluster.fit(Scenario::Rollout),
            When::Peak => cluster.fit(Scenario::Peak),
            When::ZoneLoss => cluster.fit_without_a_zone(),
        }?;
        fit.report.doubt_unread(&unread, !cluster.workloads.is_empty());
        if args.cheapest {
            cluster.find_cheapest(&mut fit, &families, unread.is_empty(), &run.input.sources);
        }
        fit.compare(&args.compare).map(|()| fit)
    };
    let mut each: Vec<_> =
        run.environments.iter().map(|of| fit(of.cluster(), of.unread.iter().collect())).collect();
    let mut together = run
        .together()
        .filter(|_| each.len() > 1)
        .map(|all| fit(all, run.unread().map(|(_, it)| it).collect()));
    let deciding = together.as_mut().map_or(&mut each[..], std::slice::from_mut);
    if deciding.iter().all(Result::is_err) {
        // That an environment has no pools says least.
        let is_named = deciding.len() > 1;
        let mut causes = deciding.iter().zip(&run.environments);
        return Err(match causes.find(|(fit, _)| !matches!(fit, Err(UnknownNodes::NoPools))) {
            Some((Err(UnknownNodes::Pool(finding)), _)) => {
                Failure::Findings(Box::new(run.input.sources), vec![*finding.clone()])
            }
            Some((Err(unknown), of)) => {
                let Error { message, help } = unknown.error();
                Error::new(if is_named { format!("in {}, {message}", of.name) } else { message }, help).into()
            }
            _ => no_pools(&run).into(),
        });
    }
    // Builds that share their pools have one packing.
    let found = deciding
        .iter_mut()
        .map(|fit| fit.as_mut().map(|fit| std::mem::take(&mut fit.findings)).unwrap_or_default());
    run.add_findings(found.collect(), &options.allow);
    let has_names = run.input.is_project() || each.len() > 1;
    let named = run.environments.iter().zip(&each);
    let named: Vec<_> = named.map(|(of, fit)| Answer { name: has_names.then_some(&of.name), fit }).collect();
    let together = together.as_ref().map(|fit| Answer { name: None, fit });
    let answers = together.as_ref().map_or(&named[..], std::slice::from_ref);
    let is_short = answers.iter().flat_map(|answer| answer.fit).any(|fit| fit.report.fails());
    let verdicts = || answers.iter().map(|answer| answer.fit.as_ref().ok()?.report.fits);
    let fits =
        if verdicts().any(|fits| fits == Some(false)) { Some(false) } else { verdicts().min().flatten() };

    let json = || json(&run, answers, &each, fits);
    let page = (args.format == Format::Html).then_some(&run.input.sources);
    let report = || document::report(answers, run.unread().next().is_none(), page);
    output::report("fit", args.format, json, || view::beside_remarks(report(), &run, shared, args.format))?;
    // An environment without pools is not asked about. One with pools that cannot be packed is.
    let is_open =
        each.iter().any(|fit| !matches!(fit, Ok(_) | Err(UnknownNodes::NoPools))) && together.is_none();
    let status = if is_open { Status::CouldNotRun } else { Status::found_if(is_short) };
    Ok(shared.finish(run).max(status))
}

/// They may be in Terraform that was given, and could not be read.
fn no_pools(run: &Run) -> Error {
    let error = UnknownNodes::NoPools.error();
    let Some((_, unread)) = run.unread().find(|(_, unread)| Syntax::of(&unread.place.file).is_some()) else {
        return error;
    };
    let why = format!("{} at {} is not read: {}", unread.what, unread.place, unread.reason);
    Error::new(format!("{}, and {why}", error.message), &unread.help)
}

#[derive(Serialize)]
#[serde(untagged)]
enum Verdict<'a> {
    Known(&'a Report),
    Summed { fits: Option<bool> },
    Unknown { fits: (), reason: String },
}

impl<'a> From<&'a Result<Fit, UnknownNodes>> for Verdict<'a> {
    fn from(fit: &'a Result<Fit, UnknownNodes>) -> Self {
        match fit {
            Ok(fit) => Self::Known(&fit.report),
            Err(unknown) => Self::Unknown { fits: (), reason: unknown.error().message },
        }
    }
}

fn json<'a>(
    run: &'a Run,
    answers: &[Answer<'a>],
    each: &'a [Result<Fit, UnknownNodes>],
    fits: Option<bool>,
) -> impl Serialize + use<'a> {
    #[derive(Serialize)]
    struct Json<'a> {
        #[serde(flatten)]
        verdict: Verdict<'a>,
        environments: Vec<Named<'a, Entry<'a>>>,
        #[serde(flatten)]
        remarks: Remarks<'a>,
    }
    #[derive(Serialize)]
    struct Entry<'a> {
        totals: Option<plimsoll_analysis::totals::Sums>,
        #[serde(flatten)]
        verdict: Verdict<'a>,
    }
    let environments = run.environments.iter().zip(each).map(|(of, fit)| Named {
        name: &of.name,
        entry: Entry { totals: of.cluster().totals().ok(), verdict: fit.into() },
    });
    Json {
        verdict: if let [only] = answers { only.fit.into() } else { Verdict::Summed { fits } },
        environments: environments.collect(),
        remarks: Remarks::new(run),
    }
}
