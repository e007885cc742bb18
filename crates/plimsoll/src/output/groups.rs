//! Findings and changes by the environments that have them, so that what several share is printed once.

use std::collections::HashMap;
use std::fmt::Display;
use std::hash::Hash;

use plimsoll_analysis::source::Sources;
use plimsoll_core::{Finding, Severity, text};

const NAMED_ENVIRONMENTS: usize = 6;

/// What the same environments have.
pub(crate) struct Shared<'a, T> {
    /// Empty if the run names none.
    environments: Vec<&'a str>,
    pub items: Vec<T>,
}

pub(crate) type Group<'a> = Shared<'a, &'a Finding>;

impl<T> Shared<'_, T> {
    /// "dev and prod"
    pub(crate) fn names(&self) -> String {
        some(&self.environments, NAMED_ENVIRONMENTS)
    }
}

/// "a, b and 2 more"
pub(crate) fn some(names: &[impl Display], most: usize) -> String {
    let more = (names.len() > most).then(|| format!("{} more", names.len() - most));
    text::list(names.iter().take(most).map(ToString::to_string).chain(more), "and")
}

/// "1 error and 2 warnings", without what there is none of.
pub(crate) fn counted(counts: &[(usize, &str)]) -> Option<String> {
    let some = counts.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| text::count(count, noun));
    Some(text::list(some, "and")).filter(|list| !list.is_empty())
}

impl Group<'_> {
    /// All that one of its findings says, with the environments that have it.
    pub(crate) fn paragraph(&self, finding: &Finding) -> Vec<String> {
        let mut lines = finding.paragraph();
        lines.extend(finding.environment.as_ref().map(|_| format!("environment: {}", self.names())));
        lines
    }
}

/// Takes each item with its environment, and a key that equal items have in common. Those that most environments
/// share come first.
pub(crate) fn shared<'a, K: Hash + Eq + Clone, T>(
    all: impl Iterator<Item = (&'a str, K, T)>,
) -> Vec<Shared<'a, T>> {
    let mut distinct: Vec<(T, Vec<&str>)> = Vec::new();
    let (mut positions, mut repeats) = (HashMap::new(), HashMap::new());
    for (environment, key, item) in all {
        let repeat: &mut usize = repeats.entry((environment, key.clone())).or_default();
        *repeat += 1;
        let position = *positions.entry((key, *repeat)).or_insert(distinct.len());
        if position == distinct.len() {
            distinct.push((item, Vec::new()));
        }
        distinct[position].1.push(environment);
    }
    let (mut groups, mut positions) = (Vec::new(), HashMap::new());
    for (item, environments) in distinct {
        let position = *positions.entry(environments.clone()).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Shared { environments, items: Vec::new() });
        }
        groups[position].items.push(item);
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.environments.len()));
    groups
}

pub(crate) fn groups<'a>(sources: &Sources, findings: &'a [Finding]) -> Vec<Group<'a>> {
    if findings.iter().all(|finding| finding.environment.is_none()) {
        return vec![Group { environments: Vec::new(), items: findings.iter().collect() }];
    }
    shared(findings.iter().map(|finding| {
        // An overlay may rename an object, but a line of a file is the same fault under any name.
        let place = sources.in_file(finding.place.span).map(|at| (at.file, at.line, at.column));
        let object = finding.object.as_ref().filter(|_| place.is_none()).map(|id| (&id.kind, &id.name));
        let fault = (finding.code, &finding.message, &finding.address, place, object);
        (finding.environment.as_deref().unwrap_or_default(), fault, finding)
    }))
}

/// Errors and warnings, each once however many environments share it.
pub(crate) fn counts(sources: &Sources, findings: &[Finding]) -> [usize; 2] {
    let groups = groups(sources, findings);
    let all = || groups.iter().flat_map(|group| &group.items);
    [Severity::Error, Severity::Warning]
        .map(|severity| all().filter(|each| each.severity() == severity).count())
}
