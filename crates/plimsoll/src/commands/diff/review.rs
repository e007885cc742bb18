//! A comparison's verdict.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;

use plimsoll_analysis::Run;
use plimsoll_analysis::diff::{EnvironmentDiff, ObjectChange, Subject, Summary, UnreadSide};
use plimsoll_capacity::Money;
use plimsoll_core::text;

use super::totals::costs;
use crate::commands::view::title;
use crate::output::document::{Document, Tone};
use crate::output::groups;

/// What every format prints.
pub(super) struct Review<'a> {
    /// The working tree's, with only its new findings.
    pub run: &'a Run,
    pub environments: &'a [EnvironmentDiff<'a>],
    pub fixed: usize,
    pub fails: bool,
    pub revision: &'a str,
    pub base: &'a str,
    /// Whether the format shows a name between backticks as code.
    pub has_code: bool,
}

impl Review<'_> {
    pub(super) fn changed(&self) -> impl Iterator<Item = &EnvironmentDiff<'_>> + Clone {
        self.environments.iter().filter(|each| each.is_changed())
    }

    pub(super) fn code(&self, name: &dyn Display) -> String {
        if self.has_code { format!("`{name}`") } else { name.to_string() }
    }

    /// For programs.
    pub(super) fn verdict(&self) -> &'static str {
        match () {
            () if self.fails => "fails",
            () if self.unread().iter().any(|each| each.changed) => "unknown",
            () if self.changed().next().is_some() => "changed",
            () => "unchanged",
        }
    }

    /// All that changed was read, it fits, and nothing new is wrong with it.
    fn is_green(&self) -> bool {
        ["changed", "unchanged"].contains(&self.verdict())
            && self.run.findings.is_empty()
            && !self.environments.iter().any(EnvironmentDiff::is_in_doubt)
    }

    /// The worst first: "1 new error. prod stops fitting. 2 workloads change."
    fn headline(&self) -> String {
        let [errors, warnings] = groups::counts(&self.run.input.sources, &self.run.findings);

        let overfull = self.environments.iter().filter(|each| each.stops_fitting()).count();
        let still_overfull =
            self.changed().filter(|each| each.summary.after.fits == Some(false)).count() - overfull;
        let (count, subjects) = subjects(self.changed());
        let several = |count: usize| {
            let place = format!(" in {}", text::count(count, "environment"));
            if self.run.names_environments() { place } else { String::new() }
        };
        let unseen = self.unread().iter().filter(|each| each.changed).count();
        let sentences = [
            (overfull > 0).then(|| format!("Pods stop fitting{}", several(overfull))),
            groups::counted(&[(errors, "new error"), (warnings, "new warning")]),
            (unseen > 0).then(|| format!("{} could not be read", text::count(unseen, "changed source"))),
            Some(match count {
                0 if self.changed().next().is_some() => "The totals change".into(),
                0 if self.unread().is_empty() => "No sizes change".into(),
                0 => "No sizes change in what was read".into(),
                1 => format!("{subjects} changes{}", several(self.changed().count())),
                _ => format!("{subjects} change{}", several(self.changed().count())),
            }),
            self.cost_change(|side| side.monthly_cost).or_else(|| {
                Some(format!("The requests cost {}", self.cost_change(|side| side.requests_cost)?))
            }),
            (still_overfull > 0).then(|| format!("Pods still do not fit{}", several(still_overfull))),
            self.changed().find_map(|each| {
                let why = each.summary.after.unknown.as_ref().or(each.summary.before.unknown.as_ref())?;
                let place = self.run.names_environments().then(|| format!(" in {}", each.name));
                Some(format!("Nodes are not known{}: {why}", place.unwrap_or_default()))
            }),
            self.changed().find_map(|each| {
                Some(format!(
                    "Whether all pods will run is not known: {}",
                    each.summary.after.reason.as_ref()?
                ))
            }),
            (self.fixed > 0).then(|| format!("{} fixed", text::count(self.fixed, "finding"))),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(". ") + "."
    }

    /// Only if every environment that changes has a cost on both sides.
    fn cost_change(&self, cost: fn(&Summary) -> Option<Money>) -> Option<String> {
        let changes = self.changed().map(|each| costs(each.exists, each.summary.as_ref().map(cost)));
        let change = changes.map(|cost| Some(cost.after?.less(cost.before?))).sum::<Option<Money>>()?;
        let zero = Money::default();
        (change != zero).then(|| {
            format!("{} a month {}", change.abs_diff(zero), if change > zero { "more" } else { "less" })
        })
    }

    /// Each once, and first those that the change reaches.
    pub(super) fn unread(&self) -> Vec<&UnreadSide<'_>> {
        let mut unread: Vec<_> = self.environments.iter().flat_map(|each| &each.unread).collect();
        unread.sort_by_key(|each| !each.changed);
        let mut seen = HashSet::new();
        unread.retain(|each| seen.insert((&each.unread.place, &each.unread.what)));
        unread
    }

    pub(super) fn verdict_alone<'d>(&self) -> Document<'d> {
        let tone = match () {
            () if self.fails => Tone::Bad,
            () if self.is_green() => Tone::Good,
            () => Tone::Warning,
        };
        let unchanged = self.environments.iter().filter(|each| !each.is_changed());
        let unchanged = unchanged.filter(|each| !each.unread.iter().any(|unread| unread.changed)).count();
        let others = (unchanged > 0 && self.run.names_environments())
            .then(|| format!(" No change in {}.", text::count(unchanged, "environment")));
        let short = self.base.get(..7).unwrap_or(self.base);
        let aside =
            format!("Compared with {} at {short}.{}", self.code(&self.revision), others.unwrap_or_default());
        let summaries = || self.changed().map(|each| &each.summary);
        let prices = summaries().filter(|it| it.before.monthly_cost != it.after.monthly_cost);
        let prices: BTreeSet<_> = prices.filter_map(|it| it.after.basis.prices.as_deref()).collect();
        let aside = [aside.as_str()].into_iter().chain(prices).collect::<Vec<_>>().join(" ");
        let mut document = Document::new(tone, self.headline(), aside);
        let notes: BTreeSet<_> =
            summaries().flat_map(|it| it.after.basis.saving_notes(&it.before.basis)).collect();
        document.notes = Tone::Plain.lines(notes);
        document
    }
}

pub(super) fn object_name(change: &ObjectChange) -> String {
    change.workload.map_or_else(|| change.object.to_string(), title)
}

pub(super) fn pool_name(subject: Subject) -> String {
    match subject {
        Subject { cluster: Some(cluster), pool: Some(pool) } => format!("pool {pool} of {cluster}"),
        Subject { cluster: Some(cluster), pool: None } => format!("cluster {cluster}"),
        Subject { cluster: None, pool } => format!("NodePool {}", pool.unwrap_or_default()),
    }
}

/// How many things change, and "2 workloads and 1 pool". One that several environments have counts once.
fn subjects<'a>(environments: impl Iterator<Item = &'a EnvironmentDiff<'a>>) -> (usize, String) {
    let mut all = HashSet::new();
    for each in environments {
        let objects = each.objects.iter().filter(|change| !change.is_on_request());
        all.extend(objects.map(|change| match change.workload {
            Some(_) => ("workload", object_name(change)),
            None if change.object.kind == "Addon" => ("add-on", object_name(change)),
            None => ("volume claim", object_name(change)),
        }));
        all.extend(
            each.pools.iter().map(|it| {
                (if it.subject.pool.is_some() { "pool" } else { "cluster" }, pool_name(it.subject))
            }),
        );
    }
    let counts = ["workload", "volume claim", "add-on", "pool", "cluster"]
        .map(|noun| (all.iter().filter(|(own, _)| *own == noun).count(), noun));
    (all.len(), groups::counted(&counts).unwrap_or_default())
}
