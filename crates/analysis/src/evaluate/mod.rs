//! One pass over an environment: its context first, then each document on its own core.

pub(crate) mod gather;
mod lists;
mod observed;
pub(crate) mod run;
mod undecided;
mod visit;
mod wanted;
mod workload;

use plimsoll_base::{Error, Unread, UnreadKind};
use plimsoll_capacity::catalogue;
use plimsoll_core::quota_use::{self, QuotaShare};
use plimsoll_core::rules::API_GROUP;
use plimsoll_core::{Code, Finding, checks};
use plimsoll_manifest::context::Context;
use plimsoll_manifest::findings::invalid_yaml;
use plimsoll_yaml::Chunk;
use rayon::prelude::*;
use visit::{Visited, Visitor};

use crate::evaluation::{BeforeAfter, Edited, Evaluation};
use crate::input::{Environment, Input};
use crate::options::{Options, Progress, Reported};
use crate::source::{Content, SkipReason, Skipped, Source, SourceRole, Sources};
use crate::terraform;

/// An environment's sources, each with its documents.
type Members<'a> = [(&'a Source, &'a [Chunk<'a>])];

#[derive(Default)]
struct Outcome {
    evaluation: Evaluation,
    findings: Vec<Finding>,
    /// Another environment may yet use them.
    unused_rules: Vec<Finding>,
    /// Those of the manifests that could not be parsed.
    syntax_errors: Vec<Finding>,
    skipped: Vec<Skipped>,
    notes: Vec<String>,
}

enum Stop {
    Error(Error),
    Findings(Vec<Finding>),
}

fn environment(
    input: &Input,
    environment: &Environment,
    chunks: &[Vec<Chunk>],
    options: &Options,
    progress: &dyn Progress,
) -> Result<Outcome, Stop> {
    let sources = &input.sources;
    let members: Vec<_> =
        environment.members(sources).map(|source| (source, &chunks[source.id as usize][..])).collect();
    let is_all_wanted = options.report == Reported::Everything;
    let (mut context, mut findings) = gather::gather(&members, options);
    let declared = environment.deployed.as_ref().and_then(|deployed| deployed.kube_version);
    context.version =
        declared.or_else(|| input.loader.as_ref()?.builder.settings().kube_version).unwrap_or_default();
    if findings.iter().any(Finding::is_fatal) {
        findings.retain(Finding::is_fatal);
        return Err(Stop::Findings(findings));
    }
    let is_ours = |finding: &Finding| finding.object.as_ref().is_none_or(|id| id.api_group == API_GROUP);
    findings.retain(|finding| is_all_wanted || is_ours(finding));
    let mut outcome = Outcome { findings, ..Outcome::default() };

    let undecided = undecided::Undecided::default();
    let visitor = Visitor {
        environment: &environment.name,
        undecided: &undecided,
        input,
        options,
        context: &context,
        progress,
        keeps_workloads: options.keeps_workloads || options.packs && may_have_pools(&context, &members),
    };
    let inputs = members.par_iter().filter(|(source, _)| source.role == SourceRole::Input);
    let visited: Vec<_> = inputs.map(|(source, chunks)| (*source, visitor.file(source, chunks))).collect();
    let mut shares = BeforeAfter::<Vec<QuotaShare>>::default();
    let (mut together, mut objects) = (Vec::new(), Vec::new());
    for (source, mut file) in visited {
        if let Some(skipped) = skipped(sources, source, &file) {
            outcome.skipped.push(skipped);
            continue;
        }
        shares.before.append(&mut file.shares.before);
        shares.after.append(&mut file.shares.after);
        together.append(&mut file.members);
        objects.append(&mut file.objects);
        outcome.add_file(sources, source, file);
    }
    if let Some(cluster) = &sources.observed {
        let beside = observed::shares(cluster, &objects, &members, &context);
        shares.before.extend_from_slice(&beside);
        shares.after.extend(beside);
    }
    outcome.add_quotas(&shares, options.report);
    let unread = context.unread().into_iter().map(|unread| (sources.place_of(unread.span), unread));
    outcome.evaluation.unread.extend(unread.map(|(place, unread)| unread.at(place)));
    outcome.findings.extend(undecided.into_findings());
    outcome.unused_rules = context.rules.unused().collect();

    let infra = terraform::read(sources, environment, &mut context.capacities).map_err(Stop::Error)?;
    outcome.findings.extend(infra.findings.into_iter().filter(|finding| is_all_wanted || finding.is_fatal()));
    outcome.skipped.extend(infra.skipped);
    outcome.evaluation.unread.extend(infra.unread);
    if !is_all_wanted && outcome.findings.iter().any(Finding::is_fatal) {
        outcome.findings.retain(Finding::is_fatal);
        return Err(Stop::Findings(outcome.findings));
    }

    let is_input = |span| sources.of(span).is_some_and(|source| source.role == SourceRole::Input);
    if is_all_wanted {
        // Next to other environments, the files that nothing deploys are only a remainder.
        let is_remainder = input.project_file.is_none()
            && input.environments.len() > 1
            && members.iter().all(|(source, _)| source.declared().is_none());
        let is_whole = input.is_project()
            && !is_remainder
            && environment.unread.is_empty()
            && outcome.evaluation.unread.is_empty();
        let missing = context.missing_targets(is_whole).into_iter();
        outcome.findings.extend(missing.filter(|finding| is_input(finding.place.span)));
        // Vendored manifests often have these faults, and an overlay that corrects them.
        let patches = |source: &Source| {
            source.is_kustomization()
                && ["patches", "replicas:"].iter().any(|key| source.text().contains(key))
        };
        if input.is_project() || !members.iter().any(|(source, _)| patches(source)) {
            outcome.findings.extend(checks::together::check(&together));
        }
    }
    let profiles = context.profiles.instances().filter(|profile| is_input(profile.span));
    let region = cluster_region(input, environment, &context, options);
    outcome.evaluation = Evaluation {
        name: environment.name.clone(),
        has_rules: !context.rules.is_empty(),
        instance_profiles: profiles.cloned().collect(),
        capacities: context.capacities,
        nodes: context.nodes,
        node_pools: context.node_pools,
        observed: sources.observed.clone(),
        region: options.region.clone().or(region),
        ..outcome.evaluation
    };
    Ok(outcome)
}

/// The region of a cluster that declares no pool, for the NodePools or the `--machine` that give it nodes.
fn cluster_region(
    input: &Input,
    environment: &Environment,
    context: &Context,
    options: &Options,
) -> Option<String> {
    let mut regions = environment.configured.regions.iter().chain(&context.regions);
    let region = regions.next().filter(|first| regions.all(|other| other == *first))?;
    let is_wanted = if context.node_pools.is_empty() {
        let cloud = catalogue::spelling(options.machine.as_ref().or(input.machine.as_ref())?)?;
        let is_open = input.region.is_none() && context.capacities.is_empty() && context.nodes.is_empty();
        is_open && catalogue::regions(cloud).any(|known| known == region)
    } else {
        context.capacities.iter().all(|it| it.region.is_none())
    };
    is_wanted.then(|| region.clone())
}

fn may_have_pools(context: &Context, members: &Members) -> bool {
    context.capacities.len() + context.nodes.len() + context.node_pools.len() > 0
        || members.iter().any(|(source, _)| source.content != Content::Manifests)
}

/// A folder holds templates and other tools' files, which need not parse.
fn skipped(sources: &Sources, source: &Source, file: &Visited) -> Option<Skipped> {
    let error = file.errors.first().filter(|_| source.may_be_skipped())?;
    let reason = if source.is_template() {
        SkipReason::Template
    } else {
        SkipReason::Unparsed(format!("line {}: {}", sources.place_of(error.span).line, error.message))
    };
    Some(Skipped { file: source.name.clone(), reason })
}

impl Outcome {
    fn add_file(&mut self, sources: &Sources, source: &Source, mut file: Visited) {
        let has = |code| file.findings.iter().any(|finding| finding.code == code);
        // A manifest that HCL makes is no file.
        self.evaluation.files.extend(source.hcl().is_none().then(|| Edited {
            source: source.id as usize,
            is_lossy: has(Code::AddonKeepsDefault),
            edits: if has(Code::CannotEdit) { Vec::new() } else { file.edits },
            has_objects: file.has_objects || !file.errors.is_empty(),
            files_only: file.files_only,
        }));
        self.evaluation.broken.extend(file.errors.first().map(|_| source.id));
        for error in &file.errors {
            // It stops the commands that cannot go on without a named file. The others print it once.
            self.findings.extend(source.is_named().then(|| invalid_yaml(error)));
            let (place, what) = (sources.place_of(error.span), format!("a manifest in {}", source.name));
            let unread = Unread::new(place, what, "it is not valid YAML", error.help);
            self.evaluation.unread.push(unread.of_kind(UnreadKind::Invalid));
            self.syntax_errors.push(invalid_yaml(error));
        }
        self.findings.append(&mut file.findings);
        self.evaluation.unread.append(&mut file.unread);
        self.evaluation.wanted.append(&mut file.wanted);
        self.evaluation.claims.append(&mut file.claims);
        self.evaluation.workload_count += file.workload_count;
        if self.evaluation.workloads.is_empty() {
            self.evaluation.workloads = file.workloads;
        } else {
            self.evaluation.workloads.append(&mut file.workloads);
        }
    }

    fn add_quotas(&mut self, shares: &BeforeAfter<Vec<QuotaShare>>, report: Reported) {
        let mut sums = quota_use::sum(shares.after.iter());
        if report == Reported::CausedByRules {
            let before = quota_use::sum(shares.before.iter()).findings;
            sums.findings
                .retain(|new| !before.iter().any(|old| old.is_at(new) && old.severity() >= new.severity()));
        } else if report == Reported::Everything {
            self.notes.extend(sums.notes);
        }
        self.findings.extend(sums.findings);
        self.evaluation.quotas = sums.uses;
    }
}
