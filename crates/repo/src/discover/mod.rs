//! `--build`: finds the environments of a folder. A root is whatever nothing else deploys, and only building shows
//! that for certain, so what deploys others is built first, and what it reaches is struck off.

mod candidates;
mod survey;
mod tools;

use std::collections::BTreeSet;

use plimsoll_base::text::{count, list};
use rayon::prelude::*;

use self::candidates::Candidate;
use self::survey::Survey;
use crate::follow::{Followed, Reader, follow};
use crate::path;
use crate::project::EnvironmentSpec;

pub(crate) struct Found {
    /// By name. One that had to be followed to find the others comes with what that gave.
    pub roots: Vec<(EnvironmentSpec, Option<Followed>)>,
    pub notes: Vec<String>,
}

/// If `wanted` names roots that deploy others, the search ends with those.
pub(crate) fn discover(reader: &Reader, paths: &[String], wanted: &[String]) -> Found {
    let survey = Survey::of(reader, paths);
    let (mut deployers, mut others): (Vec<Candidate>, Vec<Candidate>) =
        candidates::of(reader, &survey, paths).into_iter().partition(|candidate| candidate.deploys);
    let specs = deployers.iter().flat_map(|candidate| &candidate.environments);
    let named: Vec<_> =
        specs.filter(|spec| wanted.contains(&spec.name)).map(|spec| (spec.clone(), None)).collect();
    if !wanted.is_empty() && named.len() == wanted.len() {
        return Found { roots: named, notes: Vec::new() };
    }
    let mut roots: Vec<(Candidate, Followed)> = Vec::new();
    let mut reached = BTreeSet::new();
    let mut idle = Vec::new();
    while !deployers.is_empty() {
        let is_named = |candidate: &Candidate| {
            deployers.iter().any(|other| other.name != candidate.name && other.may_reach(candidate))
        };
        let mut is_due: Vec<bool> =
            deployers.iter().map(|candidate| candidate.is_cluster || !is_named(candidate)).collect();
        // In a cycle, any will do.
        is_due[0] |= !is_due.contains(&true);
        let mut is_due = is_due.into_iter();
        let due: Vec<Candidate> = deployers.extract_if(.., |_| is_due.next() == Some(true)).collect();
        let followed = due.into_par_iter().flat_map(|candidate| {
            let specs = candidate.environments.par_iter();
            specs
                .map(|spec| {
                    (
                        Candidate { environments: vec![spec.clone()], ..candidate.clone() },
                        follow(reader, spec),
                    )
                })
                .collect::<Vec<_>>()
        });
        for (candidate, followed) in followed.collect::<Vec<_>>() {
            reached.extend(followed.reached.iter().chain(&followed.own).cloned());
            roots.push((candidate, followed));
        }
        for list in [&mut deployers, &mut others] {
            list.retain(|candidate| !candidate.is_among(&reached));
            idle.extend(
                list.extract_if(.., |candidate| candidate.is_switched_off(&roots)).flat_map(Candidate::paths),
            );
        }
    }
    // A template may name another root, which no reading of the text foresees.
    let mut index = roots.len();
    while let Some(at) = index.checked_sub(1) {
        let (candidate, _) = &roots[at];
        if !candidate.is_cluster
            && roots.iter().any(|(other, followed)| {
                other.name != candidate.name && candidate.is_among(&followed.reached)
            })
        {
            roots.remove(at);
        }
        index = at;
    }
    let rest = survey.rest(reader, paths, &reached, &mut idle);
    let built = roots.into_iter().filter_map(|(candidate, followed)| {
        Some((candidate.environments.into_iter().next()?, Some(followed)))
    });
    let unbuilt =
        others.into_iter().flat_map(|candidate| candidate.environments).chain(rest).map(|spec| (spec, None));
    let mut roots: Vec<_> = built.chain(unbuilt).collect();
    roots.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
    let mut names = BTreeSet::new();
    for (spec, _) in &mut roots {
        let base = spec.name.clone();
        for number in 2.. {
            if names.insert(spec.name.clone()) {
                break;
            }
            spec.name = format!("{base}-{number}");
        }
    }
    Found { roots, notes: idle_note(reader, idle).into_iter().collect() }
}

fn idle_note(reader: &Reader, mut idle: Vec<String>) -> Option<String> {
    idle.sort();
    let folders: BTreeSet<String> = idle.iter().cloned().collect();
    idle.retain(|path| !path::ancestors(path).any(|above| folders.contains(above)));
    idle.dedup();
    let more = idle.len().checked_sub(3).filter(|more| *more > 0).map(|more| format!("{more} more"));
    let names = list(idle.iter().take(3).map(|path| reader.tree.shown(path)).chain(more), "and");
    (!idle.is_empty()).then(|| {
        format!(
            "left out {} that nothing deploys, next to others that are: {names}",
            count(idle.len(), "path")
        )
    })
}
