//! What a pass over the input leaves for a command to print or write.

use std::collections::HashSet;

use plimsoll_capacity::Capacity;
use plimsoll_capacity::fit::NodeKind;
use plimsoll_core::stackgres::InstanceProfile;
use plimsoll_core::{Code, Finding, Severity, Span};
use plimsoll_manifest::context::Context;
use plimsoll_yaml::edit::Edit;

use super::visit::Visited;
use crate::cli::InputArgs;
use crate::failure::Status;
use crate::input::{Role, Skipped, Source, Sources};

/// An input file that was read.
#[derive(Default)]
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
    /// Keeps the findings in order, and leaves out those that are allowed.
    pub(crate) fn add_findings(&mut self, mut findings: Vec<Finding>, shared: &InputArgs) {
        if !findings.is_empty() {
            findings.append(&mut self.findings);
            self.findings = tidy(findings, shared);
        }
    }

    pub(crate) fn status(&self, shared: &InputArgs) -> Status {
        let least = if shared.deny.is_some() { Severity::Warning } else { Severity::Error };
        Status::found_if(self.findings.iter().any(|finding| finding.severity() >= least))
    }

    pub(super) fn new(sources: &Sources) -> Self {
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
    pub(super) fn take_context(&mut self, sources: &Sources, context: &Context) {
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

    pub(super) fn take(
        &mut self,
        sources: &Sources,
        source: &Source,
        mut file: Visited<T>,
        findings: &mut Vec<Finding>,
    ) {
        if let Some(error) = file.errors.first().filter(|_| source.is_from_folder) {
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
        findings
            .extend(file.errors.iter().map(plimsoll_manifest::findings::invalid_yaml).chain(file.findings));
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
fn tidy(mut findings: Vec<Finding>, shared: &InputArgs) -> Vec<Finding> {
    // An edit that was refused is never silent.
    findings.retain(|finding| finding.code == Code::CannotEdit || !shared.allow.contains(&finding.code));
    findings.sort_by_key(|finding| finding.place.span);
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        seen.insert((finding.place.span, finding.message.clone(), finding.address.clone()))
    });
    findings
}
