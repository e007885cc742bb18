//! `--build`: finds the environments of a folder. A root is whatever nothing else deploys, and only building shows
//! that for certain, so what deploys others is built first, and what it reaches is struck off.

mod candidate;
mod candidates;
mod clusters;
mod manifest;
mod roots;
mod survey;
mod tools;
mod words;

use std::collections::BTreeSet;

use plimsoll_base::Unread;
use plimsoll_base::text::{count, list};
use rayon::prelude::*;

use self::candidate::{Candidate, Deploys};
pub(crate) use self::clusters::Clusters;
pub(crate) use self::roots::unlisted;
use self::roots::{Around, Root};
use self::survey::Survey;
pub(crate) use self::tools::helmfile_environments;
use crate::follow::{Followed, Reader, follow, unique};
use crate::path;
use crate::project::EnvironmentSpec;

/// `T` is the environments.
#[derive(Default)]
pub(crate) struct Found<T> {
    pub environments: T,
    /// Files of Plimsoll's own kinds that nothing deploys, which are for every environment.
    pub rules: Vec<String>,
    /// Programs that print manifests.
    pub unread: Vec<Unread>,
    pub notes: Vec<String>,
}

/// By name. One that had to be followed to find the others comes with what that gave.
pub(crate) type Roots = Vec<(EnvironmentSpec, Option<Followed>)>;

/// Each root as an environment. If `wanted` names only roots that deploy others, the search ends with those.
pub(crate) fn discover(reader: &Reader, paths: &[String], wanted: &[String]) -> Found<Roots> {
    let survey = Survey::of(reader, paths, &[]);
    let candidates = candidates::of(reader, &survey, paths, false);
    let specs = candidates
        .iter()
        .filter(|candidate| candidate.deploys != Deploys::Nothing)
        .flat_map(|candidate| &candidate.environments);
    let named: Roots =
        specs.filter(|spec| wanted.contains(&spec.name)).map(|spec| (spec.clone(), None)).collect();
    if !wanted.is_empty() && named.len() == wanted.len() && survey.loose_context().is_empty() {
        return Found { environments: named, ..Found::default() };
    }
    let whole = |rest: BTreeSet<&str>| survey.as_one(reader, paths, &rest).into_iter().collect();
    Search::run(reader, &survey, candidates, whole).finish(|followed, unbuilt| {
        let built = followed
            .into_iter()
            .filter_map(|(root, done)| Some((root.environments.into_iter().next()?, Some(done))));
        let unbuilt =
            unbuilt.into_iter().flat_map(|candidate| candidate.environments).map(|spec| (spec, None));
        let (mut roots, mut names): (Roots, _) = (built.chain(unbuilt).collect(), BTreeSet::new());
        roots.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
        for (spec, _) in &mut roots {
            spec.name = unique(&mut names, &spec.name, "-");
        }
        roots
    })
}

/// An environment for each cluster of the reader's folder.
pub(crate) fn clusters(reader: &Reader) -> Found<Clusters> {
    let paths = [reader.folder.clone()];
    let survey = Survey::of(reader, &paths, &[]);
    let candidates = candidates::of(reader, &survey, &paths, true);
    let search =
        Search::run(reader, &survey, candidates.clone(), |rest| survey.by_cluster(reader, &paths, rest));
    search.finish(|followed, unbuilt| {
        let around = Around::of(reader, &survey, &candidates, followed.iter().map(|(_, done)| done));
        let all = followed.iter().map(|(root, _)| root).chain(&unbuilt);
        clusters::join(reader, all.flat_map(|candidate| Root::all_of(reader, candidate)).collect(), &around)
    })
}

struct Search<'a> {
    reader: &'a Reader,
    /// Each with one environment.
    roots: Vec<(Candidate, Followed)>,
    /// Those that deploy nothing else, and so need no build.
    unbuilt: Vec<Candidate>,
    deployed: Deployed,
    found: Found<()>,
}

impl<'a> Search<'a> {
    /// `group` makes roots of the manifests that nothing deploys.
    fn run<'s>(
        reader: &'a Reader,
        survey: &'s Survey,
        unbuilt: Vec<Candidate>,
        group: impl FnOnce(BTreeSet<&'s str>) -> Vec<Candidate>,
    ) -> Self {
        let (roots, deployed, found) = Default::default();
        let mut search = Self { reader, roots, unbuilt, deployed, found };
        let mut idle = Vec::new();
        while let Some(due) = take_due(&mut search.unbuilt) {
            search.follow(due);
            idle.extend(search.deployed.strike_off(&mut search.unbuilt));
        }
        // A template may name another root, which no reading of the text foresees.
        for at in (0..search.roots.len()).rev() {
            let (candidate, _) = &search.roots[at];
            let is_built = |followed: &Followed| {
                candidate.is_among(&followed.reached)
                    && candidate.marks.iter().all(|mark| followed.reached.contains(mark))
            };
            if search.roots.iter().any(|(other, followed)| other.name != candidate.name && is_built(followed))
            {
                search.roots.remove(at);
            }
        }
        search.add_rules(survey);
        let (rest, known) =
            (survey.rest(&search.deployed.reached, &search.deployed.flux, &mut idle), search.roots.len());
        // They are followed now, since a release in them may install a chart that would else be a root.
        search.follow(group(rest));
        search.unbuilt.retain(|candidate| {
            !search.roots[known..].iter().any(|(_, rest)| candidate.is_among(&rest.reached))
        });
        search.found.unread = survey.programs(reader, &search.deployed.followed);
        search.found.notes.extend(idle_note(reader, idle));
        search
    }

    fn follow(&mut self, due: Vec<Candidate>) {
        let each = due.into_iter().flat_map(|mut candidate| {
            let specs = std::mem::take(&mut candidate.environments).into_iter();
            specs.map(move |spec| Candidate { environments: vec![spec], ..candidate.clone() })
        });
        let each: Vec<Candidate> = each.collect();
        let followed: Vec<Followed> =
            each.par_iter().with_max_len(1).map(|root| follow(self.reader, &root.environments[0])).collect();
        for (root, followed) in each.into_iter().zip(followed) {
            self.deployed.add(&followed, root.deploys == Deploys::Cluster);
            self.roots.push((root, followed));
        }
    }

    fn add_rules(&mut self, survey: &Survey) {
        let (mut context, has_roots) =
            (survey.loose_context(), !self.roots.is_empty() || !self.unbuilt.is_empty());
        context.retain(|(file, _)| has_roots && self.deployed.reached.insert((*file).clone()));
        let capacities = context.iter().filter(|(_, is_capacity)| *is_capacity);
        let capacities: Vec<_> = capacities.map(|(file, _)| self.reader.tree.shown(file)).collect();
        if capacities.len() > 1 {
            context.retain(|(_, is_capacity)| !is_capacity);
            self.found.notes.push(format!(
                "{} each describe a cluster; list each under its environment's `rules` in plimsoll.yaml",
                list(capacities, "and")
            ));
        }
        self.found.rules = context.into_iter().map(|(file, _)| file.clone()).collect();
    }

    fn finish<T>(
        self,
        environments: impl FnOnce(Vec<(Candidate, Followed)>, Vec<Candidate>) -> T,
    ) -> Found<T> {
        let Found { rules, unread, notes, .. } = self.found;
        Found { environments: environments(self.roots, self.unbuilt), rules, unread, notes }
    }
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

/// The files and folders that some roots deploy.
#[derive(Default)]
struct Deployed {
    reached: BTreeSet<String>,
    /// Those that are reached through Flux and Argo CD.
    followed: BTreeSet<String>,
    /// The folders that hold something which a Flux cluster gets.
    flux: BTreeSet<String>,
}

impl Deployed {
    fn add(&mut self, root: &Followed, is_flux_cluster: bool) {
        self.reached.extend(root.reached.iter().chain(&root.own).cloned());
        self.followed.extend(root.reached.iter().cloned());
        let folders = root.reached.iter().filter(|_| is_flux_cluster).flat_map(|path| path::ancestors(path));
        self.flux.extend(folders.filter(|folder| !folder.is_empty()).map(str::to_owned));
    }

    /// Takes out those that are deployed, and those that are switched off. Returns the paths of the latter.
    fn strike_off(&self, candidates: &mut Vec<Candidate>) -> Vec<String> {
        candidates.retain(|candidate| !candidate.is_among(&self.reached));
        // An app that is commented out lies in a folder that is deployed without it. Flux's objects do nothing
        // outside a cluster, so for those it is enough to lie among what the clusters get.
        let is_switched_off = |candidate: &mut Candidate| {
            let is_for_flux = candidate.needs_flux && candidate.deploys != Deploys::Cluster;
            let holds = |folder: &str| {
                !folder.is_empty()
                    && (self.followed.contains(folder) || is_for_flux && self.flux.contains(folder))
            };
            !candidate.is_cluster && path::ancestors(&candidate.key).any(holds)
        };
        candidates.extract_if(.., is_switched_off).flat_map(Candidate::paths).collect()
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
