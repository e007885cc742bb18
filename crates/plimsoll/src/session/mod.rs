//! One pass over the input, which every command shares: context first, then each document on its own core.

mod gather;
mod infra;
mod visit;

use std::collections::HashSet;

pub(crate) use infra::{capacities, configurations};
use plimsoll_core::capacity::Capacity;
use plimsoll_core::engine::{Sizing, Surroundings};
use plimsoll_core::fit::NodeKind;
use plimsoll_core::stackgres::InstanceProfile;
use plimsoll_core::{Code, Finding, Severity, Span, Workload};
use plimsoll_manifest::edit::{Edit, Patch};
use plimsoll_manifest::read::Site;
use rayon::prelude::*;
use visit::{Visited, Visitor};

use crate::cli::Shared;
use crate::failure::{Failure, Status};
use crate::input::{Role, Skipped, Source, Sources};
use crate::output;

/// One workload, sized.
pub(crate) struct Subject<'a> {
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
    let gather::Gathered { context, mut findings, mut secrets } = gather::gather(sources, &chunks, shared);
    let is_input = |profile: &&InstanceProfile| {
        sources.of(profile.span).is_some_and(|source| source.role == Role::Input)
    };
    let mut outcome = Outcome {
        items: Vec::new(),
        findings: Vec::new(),
        files: Vec::new(),
        skipped: sources.skipped.clone(),
        workloads: 0,
        has_rules: !context.rules.is_empty(),
        instance_profiles: context.profiles.instances().filter(is_input).cloned().collect(),
        capacities: context.capacities.clone(),
        nodes: context.nodes.clone(),
    };
    let is_fatal =
        |finding: &Finding| matches!(finding.code, Code::InvalidRule | Code::InvalidYaml | Code::InvalidHcl);
    let mut must_stop = findings.iter().any(is_fatal);
    findings.retain(|finding| {
        faults == Faults::Report || is_fatal(finding) || finding.object.as_ref().is_none_or(is_ours)
    });
    if !must_stop {
        let infra = infra::read(sources, &mut outcome.capacities)?;
        findings.extend(
            infra.findings.into_iter().filter(|finding| faults == Faults::Report || is_fatal(finding)),
        );
        secrets.extend(infra.secrets);
        outcome.skipped.extend(infra.skipped);
        let visitor = Visitor { sources, shared, context: &context, faults, decide };
        let inputs = sources.all.par_iter().zip(&chunks).filter(|(source, _)| source.role == Role::Input);
        let visited: Vec<_> = inputs.map(|(source, chunks)| (source, visitor.file(source, chunks))).collect();
        for (source, mut file) in visited {
            secrets.append(&mut file.secrets);
            outcome.take(sources, source, file, &mut findings);
        }
        findings.extend(context.rules.unused());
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

fn is_ours(object: &plimsoll_core::ObjectRef) -> bool {
    object.api_group == plimsoll_core::rules::API_GROUP
}

impl<T> Outcome<T> {
    fn take(
        &mut self,
        sources: &Sources,
        source: &Source,
        mut file: Visited<T>,
        findings: &mut Vec<Finding>,
    ) {
        if let Some(error) = file.errors.first().filter(|_| source.is_found) {
            let line = sources.locate(error.span).map_or(1, |location| location.line);
            self.skipped.push(Skipped {
                file: source.name.clone(),
                reason: format!("line {line}: {}", error.message),
            });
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
