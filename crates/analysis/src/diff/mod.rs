//! What a change does to each environment: two runs, compared.
//!
//! Spans mean nothing across revisions, so workloads pair by object, containers by name and findings by key.

mod environment;
mod half;
mod objects;
mod pairs;
mod pools;
mod read;
mod summary;
mod template;
mod unread;
mod updates;

use std::collections::HashSet;

use environment::environment;
pub use environment::{ClusterDiff, EnvironmentDiff};
use half::Half;
pub use objects::{FieldChange, ObjectChange};
pub(crate) use pairs::pairs;
use plimsoll_core::Code;
pub use pools::{PoolChange, Subject};
use rayon::prelude::*;
pub use read::{Sides, sides};
pub use summary::Summary;
pub(crate) use summary::summary;
pub use unread::{DiffSide, UnreadSide, ValueChange};

use crate::evaluation::BeforeAfter;
use crate::run::Run;

pub struct Diff<'a> {
    /// Those of the newer side, then those that it lacks.
    pub environments: Vec<EnvironmentDiff<'a>>,
}

impl<'a> Diff<'a> {
    pub fn between(sides: &'a Sides) -> Self {
        let halves = sides.runs.as_ref().map(|run| {
            let both = run.input.environments.iter().zip(&run.environments);
            both.map(|(input, evaluation)| Half { run, input, evaluation }).collect::<Vec<_>>()
        });
        let name = |half: &Half<'a>| half.input.name.as_str();
        let environments =
            pairs(halves, name, name).into_par_iter().map(|pair| environment(pair, sides.trees.as_ref()));
        Self { environments: environments.collect() }
    }
}

/// Leaves the newer side with the findings that the older one lacks, and adds those about the change itself.
/// Returns how many only the older side has.
/// None counts as fixed in an environment that is not equally readable on both sides, as it may only be out of sight.
pub fn keep_new_findings(runs: &mut BeforeAfter<Run>, allow: &[Code]) -> usize {
    let keys = runs.as_ref().map(|run| {
        let files =
            run.findings.iter().map(|each| run.input.sources.of(each.place.span).map(|file| &file.name));
        // To change a size that has no effect is a new mistake.
        let sizes =
            run.findings.iter().map(|each| (each.code == Code::SizeHasNoEffect).then_some(&each.message));
        run.finding_keys().into_iter().zip(sizes).zip(files).enumerate().collect::<Vec<_>>()
    });
    let unread = runs.as_ref().map(|run| {
        run.unread().map(|(each, unread)| (run.label(each), &unread.what)).collect::<HashSet<_>>()
    });
    let unequal: HashSet<_> =
        unread.before.symmetric_difference(&unread.after).map(|(name, _)| *name).collect();
    let with_sizes = keys.after.iter().map(|(_, (key, _))| key).filter(|(_, sizes)| sizes.is_some());
    let changed_sizes: HashSet<_> = with_sizes.map(|(key, _)| key.clone()).collect();
    let (mut is_new, mut fixed) = (vec![false; keys.after.len()], 0);
    for pair in pairs(keys, |(_, both)| both.clone(), |(_, (key, _))| key.clone()) {
        match (pair.before, pair.after) {
            (None, Some((index, _))) => is_new[index] = true,
            (Some((index, (key, _))), None) => {
                let old = &runs.before.findings[index];
                let is_replaced = old.code == Code::SizeHasNoEffect && changed_sizes.contains(&key.0);
                fixed += usize::from(!unequal.contains(&old.environment.as_deref()) && !is_replaced);
            }
            _ => {}
        }
    }
    let mut is_new = is_new.into_iter();
    runs.after.findings.retain(|_| is_new.next().unwrap_or_default());
    let updates = runs.after.environments.iter().map(|after| {
        let before = runs.before.environments.iter().find(|before| before.name == after.name);
        before.map(|before| updates::findings(BeforeAfter { before, after })).unwrap_or_default()
    });
    let updates = updates.collect();
    runs.after.add_findings(updates, allow);
    fixed
}
