//! One pass over the input, which every command shares: context first, then each document on its own core.

mod gather;
mod infra;
mod places;
mod visit;

use std::collections::HashSet;

pub(crate) use infra::{capacities, configurations};
pub(crate) use places::places;
use plimsoll_core::capacity::Capacity;
use plimsoll_core::engine::{Sizing, Surroundings};
use plimsoll_core::fit::NodeKind;
use plimsoll_core::stackgres::InstanceProfile;
use plimsoll_core::usage::{self, Charge};
use plimsoll_core::{Code, Finding, Severity, Span, Workload};
use plimsoll_manifest::context::Context;
use plimsoll_manifest::edit::{Edit, Patch};
use plimsoll_manifest::read::Site;
use plimsoll_manifest::yaml::{Chunk, Document};
use rayon::prelude::*;
use visit::{Visited, Visitor};

use crate::cli::Shared;
use crate::failure::{Failure, Status};
use crate::input::{Role, Skipped, Source, Sources};
use crate::output::{self, progress};

/// One workload, sized.
pub(crate) struct Subject<'a> {
    pub document: &'a Document<'a>,
    pub site: &'a Site,
    pub workload: &'a Workload,
    pub surroundings: &'a Surroundings<'a>,
    pub sizing: &'a Sizing,
    pub sources: &'a Sources,
    /// Some of its sizes are written in a way that the server refuses.
    pub is_misspelt: bool,
    /// Whether findings with a code are wanted for it.
    pub reports: &'a dyn Fn(Code) -> bool,
}

impl Subject<'_> {
    /// Whether the server will refuse it or its pods.
    pub(crate) fn is_refused(&self) -> bool {
        self.is_misspelt || !self.surroundings.refusals(self.workload, self.sizing).is_empty()
    }

    /// What its sized pods take of each quota.
    pub(crate) fn charges(&self) -> Vec<Charge> {
        usage::charges(self.workload, self.surroundings, &self.sizing.after)
    }
}

/// What a command decides about the workloads of one document.
#[derive(Default)]
pub(crate) struct Decisions {
    pub findings: Vec<Finding>,
    pub patch: Patch,
}

/// What to do with the faults that the input had to begin with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Faults {
    Report,
    /// Pass over them, unless they keep a named file from being read.
    PassOn,
}

/// An input file that was read.
pub(crate) struct Edited {
    pub source: usize,
    /// Empty if any of its documents could not be edited.
    pub edits: Vec<Edit>,
    pub has_objects: bool,
    /// The documents that no cluster would take.
    pub files_only: Vec<Span>,
    /// Its edits would lose what the user meant, so they may be printed but not written.
    pub is_lossy: bool,
}

pub(crate) struct Outcome<T> {
    pub items: Vec<T>,
    /// In the order of their places.
    pub findings: Vec<Finding>,
    pub files: Vec<Edited>,
    pub skipped: Vec<Skipped>,
    pub workloads: usize,
    pub has_rules: bool,
    /// Those among the PATHs.
    pub instance_profiles: Vec<InstanceProfile>,
    /// From the PATHs and from `-r` alike.
    pub capacities: Vec<Capacity>,
    pub nodes: Vec<NodeKind>,
}

impl<T> Outcome<T> {
    /// For findings that take every workload into account.
    pub(crate) fn add_findings(&mut self, mut findings: Vec<Finding>, shared: &Shared) {
        if !findings.is_empty() {
            findings.append(&mut self.findings);
            self.findings = tidy(findings, shared);
        }
    }

    pub(crate) fn status(&self, shared: &Shared) -> Status {
        let least = if shared.deny.is_some() { Severity::Warning } else { Severity::Error };
        Status::found_if(self.findings.iter().any(|finding| finding.severity() >= least))
    }
}

/// Sizes every workload in `sources` and hands it to `decide`.
pub(crate) fn run<T: Send>(
    sources: &mut Sources,
    shared: &Shared,
    faults: Faults,
    decide: impl Fn(&Subject, &mut Decisions) -> Option<T> + Sync,
) -> Result<Outcome<T>, Failure> {
    let chunks: Vec<_> = sources.all.par_iter().map(Source::chunks).collect();
    let inputs = sources.all.iter().zip(&chunks).filter(|(source, _)| source.role == Role::Input);
    progress::stage("Sizing workloads", inputs.map(|(_, chunks)| chunks.len()).sum());
    let mut outcome = Outcome::new(sources);
    let (mut findings, mut secrets, mut unused) = (Vec::new(), Vec::new(), Vec::new());
    let mut must_stop = false;
    let worlds = worlds(sources, &chunks);
    for world in &worlds {
        let mut gathered = gather::gather(world, shared);
        must_stop |= gathered.findings.iter().any(is_fatal);
        secrets.append(&mut gathered.secrets);
        findings.extend(gathered.findings.into_iter().filter(|finding| {
            faults == Faults::Report || is_fatal(finding) || finding.object.as_ref().is_none_or(is_ours)
        }));
        if must_stop {
            break;
        }
        let context = &gathered.context;
        outcome.take_context(sources, context);
        let visitor = Visitor { sources, shared, context, faults, decide: &decide };
        let inputs = world.par_iter().filter(|(source, _)| source.role == Role::Input);
        let visited: Vec<_> = inputs.map(|(source, chunks)| (source, visitor.file(source, chunks))).collect();
        for (source, mut file) in visited {
            secrets.append(&mut file.secrets);
            outcome.take(sources, source, file, &mut findings);
        }
        unused.extend(context.rules.unused());
    }
    findings.extend(unused_everywhere(unused, worlds.len(), sources));
    if !must_stop {
        let infra = infra::read(sources, &mut outcome.capacities)?;
        findings.extend(
            infra.findings.into_iter().filter(|finding| faults == Faults::Report || is_fatal(finding)),
        );
        secrets.extend(infra.secrets);
        outcome.skipped.extend(infra.skipped);
        must_stop = faults == Faults::PassOn && findings.iter().any(is_fatal);
    }
    sources.hide(secrets);
    if must_stop {
        findings.retain(is_fatal);
        return Err(Failure(output::findings::text(sources, &findings, true)));
    }
    outcome.findings = tidy(findings, shared);
    Ok(outcome)
}

/// Sources that see each other's LimitRanges, rules and other context, with their documents.
type World<'a> = Vec<(&'a Source, &'a [Chunk<'a>])>;

/// The PATHs are one world, and each kustomize build is another. What `-r` gives is in all of them.
fn worlds<'a>(sources: &'a Sources, chunks: &'a [Vec<Chunk<'a>>]) -> Vec<World<'a>> {
    let all = sources.all.iter().zip(chunks.iter().map(Vec::as_slice));
    let (builds, plain): (World, World) = all.partition(|(source, _)| source.build.is_some());
    let context: World = plain.iter().copied().filter(|(source, _)| source.role == Role::Context).collect();
    let has_paths = builds.is_empty() || plain.len() > context.len();
    let builds = builds.into_iter().map(|build| [&context[..], &[build]].concat());
    has_paths.then_some(plain).into_iter().chain(builds).collect()
}

/// A rule from `-r` has earned its place if any world has a use for it.
fn unused_everywhere(mut unused: Vec<Finding>, worlds: usize, sources: &Sources) -> Vec<Finding> {
    unused.sort_by_key(|finding| finding.place.span);
    let is_shared =
        |rule: &Finding| sources.of(rule.place.span).is_none_or(|file| file.role == Role::Context);
    let by_rule = unused.chunk_by(|a, b| a.place.span == b.place.span);
    by_rule.filter(|same| same.len() >= worlds || !is_shared(&same[0])).map(|same| same[0].clone()).collect()
}

fn is_fatal(finding: &Finding) -> bool {
    matches!(finding.code, Code::InvalidRule | Code::InvalidYaml | Code::InvalidHcl)
}

fn is_ours(object: &plimsoll_core::ObjectRef) -> bool {
    object.api_group == plimsoll_core::rules::API_GROUP
}

impl<T> Outcome<T> {
    fn new(sources: &Sources) -> Self {
        let (items, findings, files, instance_profiles, capacities, nodes) = Default::default();
        let skipped = sources.skipped.clone();
        Self {
            items,
            findings,
            files,
            skipped,
            workloads: 0,
            has_rules: false,
            instance_profiles,
            capacities,
            nodes,
        }
    }

    /// What `-r` gives comes by once for each world.
    fn take_context(&mut self, sources: &Sources, context: &Context) {
        self.has_rules |= !context.rules.is_empty();
        let is_input = |span| sources.of(span).is_some_and(|source| source.role == Role::Input);
        self.instance_profiles
            .extend(context.profiles.instances().filter(|profile| is_input(profile.span)).cloned());
        let known: HashSet<Span> = self.capacities.iter().map(|capacity| capacity.span).collect();
        self.capacities
            .extend(context.capacities.iter().filter(|capacity| !known.contains(&capacity.span)).cloned());
        if context.nodes.len() > self.nodes.len() {
            self.nodes.clone_from(&context.nodes);
        }
    }

    fn take(
        &mut self,
        sources: &Sources,
        source: &Source,
        mut file: Visited<T>,
        findings: &mut Vec<Finding>,
    ) {
        if let Some(error) = file.errors.first().filter(|_| source.is_found) {
            let line = sources.locate(error.span).map_or(1, |location| location.line);
            let reason = if source.text().contains("{{") {
                Skipped::TEMPLATE.into()
            } else {
                format!("line {line}: {}", error.message)
            };
            self.skipped.push(Skipped { file: source.name.clone(), reason });
            return;
        }
        if file.findings.iter().any(|finding| finding.code == Code::CannotEdit) {
            file.edits.clear();
        }
        let is_lossy = file.findings.iter().any(|finding| finding.code == Code::AddonKeepsDefault);
        findings.extend(file.errors.into_iter().map(Finding::from).chain(file.findings));
        self.items.append(&mut file.items);
        self.workloads += file.workloads;
        self.files.push(Edited {
            source: source.id as usize,
            edits: file.edits,
            has_objects: file.has_objects,
            files_only: file.files_only,
            is_lossy,
        });
    }
}

/// In order, and once each: through an alias, several containers can share one fault.
fn tidy(mut findings: Vec<Finding>, shared: &Shared) -> Vec<Finding> {
    // An edit that was refused is never silent.
    findings.retain(|finding| finding.code == Code::CannotEdit || !shared.allow.contains(&finding.code));
    findings.sort_by_key(|finding| finding.place.span);
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        seen.insert((finding.place.span, finding.message.clone(), finding.address.clone()))
    });
    findings
}
