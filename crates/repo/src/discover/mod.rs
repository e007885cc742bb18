//! `--build`: finds the environments of a folder. A root is whatever nothing else deploys, and only building shows
//! that for certain, so what deploys others is built first, and what it reaches is struck off.

mod candidates;
mod survey;
mod tools;

use std::collections::BTreeSet;

use plimsoll_base::text::{count, list};
use rayon::prelude::*;

use self::candidates::{Candidate, Deploys};
use self::survey::Survey;
use crate::follow::{Followed, Reader, follow, unique};
use crate::path;
use crate::project::EnvironmentSpec;

pub(crate) struct Found {
    /// By name. One that had to be followed to find the others comes with what that gave.
    pub roots: Vec<(EnvironmentSpec, Option<Followed>)>,
    /// Files of Plimsoll's own kinds that nothing deploys, which are for every environment.
    pub rules: Vec<String>,
    pub notes: Vec<String>,
}

struct Search<'a> {
    reader: &'a Reader,
    /// Each with one environment.
    roots: Vec<(Candidate, Followed)>,
    reached: BTreeSet<String>,
    /// What nothing deploys, and is no root either.
    idle: Vec<String>,
}

/// If `wanted` names only roots that deploy others, the search ends with those.
pub(crate) fn discover(reader: &Reader, paths: &[String], wanted: &[String]) -> Found {
    let survey = Survey::of(reader, paths);
    let mut candidates = candidates::of(reader, &survey, paths);
    let specs = candidates
        .iter()
        .filter(|candidate| candidate.deploys != Deploys::Nothing)
        .flat_map(|candidate| &candidate.environments);
    let named: Vec<_> =
        specs.filter(|spec| wanted.contains(&spec.name)).map(|spec| (spec.clone(), None)).collect();
    let mut context = survey.loose_context();
    if !wanted.is_empty() && named.len() == wanted.len() && context.is_empty() {
        return Found { roots: named, rules: Vec::new(), notes: Vec::new() };
    }
    let mut search = Search { reader, roots: Vec::new(), reached: BTreeSet::new(), idle: Vec::new() };
    while let Some(due) = take_due(&mut candidates) {
        search.follow(due);
        search.strike_off(&mut candidates);
    }
    // A template may name another root, which no reading of the text foresees.
    for at in (0..search.roots.len()).rev() {
        let (candidate, _) = &search.roots[at];
        let is_built = |followed: &Followed| {
            candidate.is_among(&followed.reached)
                && candidate.marks.iter().all(|mark| followed.reached.contains(mark))
        };
        if search.roots.iter().any(|(other, followed)| other.name != candidate.name && is_built(followed)) {
            search.roots.remove(at);
        }
    }
    let has_roots = !search.roots.is_empty() || !candidates.is_empty();
    context.retain(|(file, _)| has_roots && search.reached.insert((*file).clone()));
    let mut notes = Vec::new();
    let capacities: Vec<_> = context
        .iter()
        .filter(|(_, is_capacity)| *is_capacity)
        .map(|(file, _)| reader.tree.shown(file))
        .collect();
    if capacities.len() > 1 {
        context.retain(|(_, is_capacity)| !is_capacity);
        notes.push(format!(
            "{} each describe a cluster; list each under its environment's `rules` in plimsoll.yaml",
            list(capacities, "and")
        ));
    }
    let rules = context.into_iter().map(|(file, _)| file.clone()).collect();
    let flux = search.flux_folders();
    let rest = survey.rest(reader, paths, &search.reached, &flux, &mut search.idle);
    // It is followed now, since a release in it may install a chart that would else be a root.
    search.follow(rest.into_iter().map(|spec| Candidate::new("", Vec::new(), vec![spec], [])).collect());
    candidates
        .retain(|candidate| !search.roots.last().is_some_and(|(_, rest)| candidate.is_among(&rest.reached)));

    let built = search
        .roots
        .into_iter()
        .filter_map(|(root, followed)| Some((root.environments.into_iter().next()?, Some(followed))));
    let unbuilt =
        candidates.into_iter().flat_map(|candidate| candidate.environments).map(|spec| (spec, None));
    let mut roots: Vec<_> = built.chain(unbuilt).collect();
    roots.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
    let mut names = BTreeSet::new();
    for (spec, _) in &mut roots {
        spec.name = unique(&mut names, &spec.name, "-");
    }
    notes.extend(idle_note(reader, search.idle));
    Found { roots, rules, notes }
}

/// The next to follow: those that deploy the most, and that no other seems to name.
fn take_due(candidates: &mut Vec<Candidate>) -> Option<Vec<Candidate>> {
    let rank = candidates
        .iter()
        .map(|candidate| candidate.deploys)
        .max()
        .filter(|rank| *rank != Deploys::Nothing)?;
    let is_due = |candidate: &Candidate| {
        let is_named =
            || candidates.iter().any(|other| other.name != candidate.name && other.may_reach(candidate));
        candidate.deploys == rank && (candidate.is_cluster || !is_named())
    };
    let mut is_due: Vec<bool> = candidates.iter().map(is_due).collect();
    if !is_due.contains(&true) {
        // In a cycle, any will do.
        is_due[candidates.iter().position(|candidate| candidate.deploys == rank)?] = true;
    }
    let mut is_due = is_due.into_iter();
    Some(candidates.extract_if(.., |_| is_due.next() == Some(true)).collect())
}

impl Search<'_> {
    fn follow(&mut self, due: Vec<Candidate>) {
        let each = due.into_iter().flat_map(|mut candidate| {
            let specs = std::mem::take(&mut candidate.environments).into_iter();
            specs.map(move |spec| Candidate { environments: vec![spec], ..candidate.clone() })
        });
        let each: Vec<Candidate> = each.collect();
        let followed: Vec<Followed> =
            each.par_iter().with_max_len(1).map(|root| follow(self.reader, &root.environments[0])).collect();
        self.reached.extend(
            followed.iter().flat_map(|followed| followed.reached.iter().chain(&followed.own)).cloned(),
        );
        self.roots.extend(each.into_iter().zip(followed));
    }

    /// The folders that hold something which a Flux cluster gets.
    fn flux_folders(&self) -> BTreeSet<String> {
        let paths = self
            .roots
            .iter()
            .filter(|(root, _)| root.deploys == Deploys::Cluster)
            .flat_map(|(_, followed)| &followed.reached);
        paths
            .flat_map(|path| path::ancestors(path))
            .filter(|folder| !folder.is_empty())
            .map(str::to_owned)
            .collect()
    }

    fn strike_off(&mut self, candidates: &mut Vec<Candidate>) {
        candidates.retain(|candidate| !candidate.is_among(&self.reached));
        let flux = self.flux_folders();
        // An app that is commented out lies in a folder that is deployed without it. Flux's objects do nothing
        // outside a cluster, so for those it is enough to lie among what the clusters get.
        let is_switched_off = |candidate: &mut Candidate| {
            let holds = |folder: &str| {
                let is_deployed = || self.roots.iter().any(|(_, followed)| followed.reached.contains(folder));
                !folder.is_empty()
                    && (is_deployed()
                        || (candidate.needs_flux
                            && candidate.deploys != Deploys::Cluster
                            && flux.contains(folder)))
            };
            !candidate.is_cluster && path::ancestors(&candidate.key).any(holds)
        };
        let idle: Vec<String> =
            candidates.extract_if(.., is_switched_off).flat_map(Candidate::paths).collect();
        self.idle.extend(idle);
    }
}

fn idle_note(reader: &Reader, mut idle: Vec<String>) -> Option<String> {
    idle.sort();
    let folders: BTreeSet<String> = idle.iter().cloned().collect();
    idle.retain(|path| !path::ancestors(path).any(|above| folders.contains(above)));
    idle.dedup();
    let more = idle.len().checked_sub(3).filter(|more| *more > 0).map(|more| format!("{more} more"));
    let names = list(idle.iter().take(3).map(|path| reader.tree.shown(path)).chain(more), "and");
    (!idle.is_empty())
        .then(|| format!("left out {} that nothing deploys: {names}", count(idle.len(), "path")))
}
