//! Every environment of a run, evaluated.

use std::collections::HashSet;

use plimsoll_base::Unread;
use plimsoll_capacity::karpenter::NodePool;
use plimsoll_core::{Code, Finding};

use crate::evaluation::{ClusterView, Edited, Evaluation};
use crate::input::{Input, InputMode};
use crate::objects::each_object;
use crate::source::{Skipped, Source, Sources};

pub struct Run {
    pub input: Input,
    /// One for each of the input's environments.
    pub environments: Vec<Evaluation>,
    /// By environment, and then in the order of their places.
    pub findings: Vec<Finding>,
    pub skipped: Vec<Skipped>,
    /// Remarks for the user.
    pub notes: Vec<String>,
}

impl Run {
    /// Whether it has builds. Plain files make one environment, whose name says nothing.
    pub fn names_environments(&self) -> bool {
        self.input.mode != InputMode::Files
    }

    /// The name to put on what comes from this environment.
    pub fn label<'a>(&self, environment: &'a Evaluation) -> Option<&'a str> {
        self.names_environments().then_some(&environment.name)
    }

    /// The whole input as one cluster: its only environment, or builds from `-k` that share no workload.
    pub fn together(&self) -> Option<ClusterView<'_>> {
        let (first, others) = self.environments.split_first()?;
        let mut all = first.cluster();
        if others.is_empty() {
            return Some(all);
        }
        if self.input.is_project() {
            return None;
        }
        let mut known: HashSet<_> = all.capacities.iter().map(|capacity| capacity.span).collect();
        for other in others {
            all.workloads.extend(&other.workloads);
            all.claims.extend(&other.claims);
            all.unread_pools.extend(other.cluster().unread_pools);
            all.quotas.extend_from_slice(&other.quotas);
            all.capacities.extend(other.capacities.iter().filter(|new| known.insert(new.span)).cloned());
            let is_new = |new: &&NodePool| !all.node_pools.iter().any(|known| known.name == new.name);
            let new: Vec<_> = other.node_pools.iter().filter(is_new).cloned().collect();
            all.node_pools.extend(new);
            if other.nodes.len() > all.nodes.len() {
                all.nodes = &other.nodes;
            }
        }
        all.countable().is_ok().then_some(all)
    }

    pub fn files(&self) -> impl Iterator<Item = &Edited> + Clone {
        self.environments.iter().flat_map(|environment| &environment.files)
    }

    pub fn unread(&self) -> impl Iterator<Item = (&Evaluation, &Unread)> + Clone {
        self.environments.iter().flat_map(|each| each.unread.iter().map(move |unread| (each, unread)))
    }

    /// Adds the findings that were made after the evaluation, by environment.
    pub fn add_findings(&mut self, lists: Vec<Vec<Finding>>, allow: &[Code]) {
        let is_named = self.names_environments();
        for (environment, findings) in self.environments.iter().zip(lists) {
            let name = is_named.then(|| environment.name.as_str().into());
            let wanted = findings
                .into_iter()
                .filter(|each| !allow.contains(&each.code) && !self.input.allow.contains(&each.code))
                .filter(|each| !is_allowed_by_object(&self.input.sources, each));
            let end = self
                .findings
                .iter()
                .rposition(|each| each.environment == name)
                .map_or(self.findings.len(), |last| last + 1);
            self.findings.splice(
                end..end,
                wanted.map(|mut each| {
                    crate::terraform::place_in_hcl(&self.input.sources, &mut each);
                    Finding { environment: name.clone(), ..each }
                }),
            );
        }
    }

    pub fn has_rules(&self) -> bool {
        self.environments.iter().any(|environment| environment.has_rules)
    }

    pub fn has_finding(&self, code: Code) -> bool {
        self.findings.iter().any(|finding| finding.code == code)
    }
}

/// Whether the object that holds a finding's place has an annotation that allows it.
fn is_allowed_by_object(sources: &Sources, finding: &Finding) -> bool {
    let (span, name, mut is_allowed) = (finding.place.span, finding.code.name(), false);
    let chunks = sources.of(span).filter(|it| it.text().contains(name)).into_iter().flat_map(Source::chunks);
    each_object(chunks, &[name], "", |object| {
        is_allowed |= object.allows(finding.code) && object.node.span().range().contains(&span.range().start);
    });
    is_allowed
}
