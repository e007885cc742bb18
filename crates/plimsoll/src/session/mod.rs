//! One pass over the input, which every command shares: context first, then each document on its own core.

mod gather;
mod infra;
mod outcome;
mod places;
mod visit;
mod worlds;

pub(crate) use infra::{capacities, configurations};
pub(crate) use outcome::{Edited, Outcome};
pub(crate) use places::places;
use plimsoll_core::engine::{Sizing, WorkloadContext};
use plimsoll_core::quota_use::{self, QuotaShare};
use plimsoll_core::{Code, Finding, Workload};
use plimsoll_manifest::read::PodSite;
use plimsoll_yaml::Document;
use plimsoll_yaml::edit::Patch;
use rayon::prelude::*;
use visit::Visitor;
use worlds::{World, unused_everywhere, worlds};

use crate::cli::InputArgs;
use crate::failure::Failure;
use crate::input::{Role, Source, Sources};
use crate::output::{self, progress};

/// One workload, sized.
pub(crate) struct Subject<'a> {
    pub document: &'a Document<'a>,
    pub site: &'a PodSite,
    pub workload: &'a Workload,
    pub workload_context: &'a WorkloadContext<'a>,
    pub sizing: &'a Sizing,
    pub sources: &'a Sources,
    /// Some of its sizes are written in a way that the server refuses.
    pub has_invalid_size: bool,
    /// Whether findings with a code are wanted for it.
    pub reports: &'a dyn Fn(Code) -> bool,
}

impl Subject<'_> {
    /// Whether the server will refuse it or its pods.
    pub(crate) fn is_refused(&self) -> bool {
        self.has_invalid_size || !self.workload_context.refusals(self.workload, self.sizing).is_empty()
    }

    /// What its sized pods take of each quota.
    pub(crate) fn quota_shares(&self) -> Vec<QuotaShare> {
        quota_use::quota_shares(self.workload, self.workload_context, &self.sizing.after)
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

/// Sizes every workload in `sources` and hands it to `decide`.
pub(crate) fn run<T: Send>(
    sources: &mut Sources,
    shared: &InputArgs,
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
    outcome.add_findings(findings, shared);
    Ok(outcome)
}

fn is_fatal(finding: &Finding) -> bool {
    matches!(finding.code, Code::InvalidRule | Code::InvalidYaml | Code::InvalidHcl)
}

fn is_ours(object: &plimsoll_core::ObjectRef) -> bool {
    object.api_group == plimsoll_core::rules::API_GROUP
}
