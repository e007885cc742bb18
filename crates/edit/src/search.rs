//! Finds as many changes as can be proved together.
//!
//! Each round writes a batch into a copy of the tree and builds it. A fault that points at one change costs that change
//! its place. One that points at several makes them suspects, which are then tried by halves. Builds are cached by their
//! input, so a round only runs those that it changes.

use std::collections::{BTreeSet, HashMap, HashSet};

use plimsoll_base::Error;

use crate::choose::{Choices, Chooser};
use crate::proof::{self, Fault};
use crate::refusal::Reason;
use crate::trace::deployed::OutputId;
use crate::trace::site::SiteKey;
use crate::want::Want;
use crate::writes::{self, Texts, Write};

/// A change that has failed in this many places is given up.
const MAX_ATTEMPTS: u8 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Trust {
    Proved,
    #[default]
    Untried,
    /// One of a numbered set, which is tried with no other set of its builds.
    Suspect(usize),
    /// The same, but the set is tried with proved changes only.
    Alone(usize),
}

#[derive(Clone, Default)]
struct State {
    trust: Trust,
    attempts: u8,
    /// Why its first place failed.
    failure: Option<Reason>,
    is_given_up: bool,
}

/// The wants that a fault points at.
struct Blame {
    wants: Vec<usize>,
    is_certain: bool,
    /// No other place would do better.
    is_final: bool,
    /// Only the places that this output reads are at fault.
    harmed: Option<OutputId>,
    reason: Reason,
}

pub(crate) struct Search<'a> {
    chooser: &'a Chooser<'a>,
    states: Vec<State>,
    banned: HashSet<(usize, SiteKey)>,
    /// How many sets of suspects have been made.
    sets: usize,
}

pub(crate) struct Found {
    pub texts: Texts,
    pub refused: Vec<(usize, Reason)>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(chooser: &'a Chooser<'a>) -> Self {
        Self { chooser, states: vec![State::default(); chooser.wants.len()], banned: HashSet::new(), sets: 0 }
    }

    pub(crate) fn run(mut self) -> Result<Found, Error> {
        let texts = loop {
            let choices = self.choices();
            let groups = groups(&choices);
            let batch = self.batch(&groups);
            let members: Vec<usize> = batch.iter().flat_map(|group| group.iter().copied()).collect();
            match self.attempt(&members, &choices)? {
                Ok(texts) if batch.len() == groups.len() => break texts,
                Ok(_) => members.iter().for_each(|index| self.states[*index].trust = Trust::Proved),
                Err(blames) => self.punish(blames, &batch, &choices),
            }
        };
        let given_up = self.states.into_iter().enumerate().filter(|(_, state)| state.is_given_up);
        Ok(Found {
            texts,
            refused: given_up
                .map(|(index, state)| (index, state.failure.unwrap_or(Reason::NoPlace)))
                .collect(),
        })
    }

    /// Giving up one want can take the place of another that shared it.
    fn choices(&mut self) -> Choices {
        loop {
            let active: Vec<usize> =
                (0..self.states.len()).filter(|index| !self.states[*index].is_given_up).collect();
            let stuck = match self.chooser.choose(&active, &self.banned) {
                Ok(choices) => return choices,
                Err(stuck) => stuck,
            };
            let untried = stuck.iter().filter(|(index, _)| self.states[*index].failure.is_none());
            let outputs: BTreeSet<OutputId> =
                untried.map(|(index, _)| self.chooser.wants[*index].at).collect();
            if outputs.into_iter().filter(|at| self.chooser.reach.widen(*at)).count() > 0 {
                continue;
            }
            for (index, reason) in stuck {
                self.states[index].is_given_up = true;
                self.states[index].failure.get_or_insert(reason);
            }
        }
    }

    fn trust(&self, group: &[usize]) -> Trust {
        group.iter().map(|index| self.states[*index].trust).max().unwrap_or_default()
    }

    fn batch<'g>(&self, groups: &'g [Vec<usize>]) -> Vec<&'g [usize]> {
        let mut busy: HashMap<OutputId, usize> = HashMap::new();
        let mut batch: Vec<&[usize]> = groups.iter().map(Vec::as_slice).collect();
        batch.retain(|group| {
            let outputs = || group.iter().map(|index| self.chooser.wants[*index].at);
            match self.trust(group) {
                Trust::Proved | Trust::Untried => true,
                Trust::Suspect(set) if outputs().all(|at| busy.get(&at).is_none_or(|own| *own == set)) => {
                    busy.extend(outputs().map(|at| (at, set)));
                    true
                }
                Trust::Suspect(_) | Trust::Alone(_) => false,
            }
        });
        if batch.iter().all(|group| self.trust(group) == Trust::Proved) {
            let first = groups.iter().map(|group| self.trust(group)).find(|trust| *trust != Trust::Proved);
            batch.extend(groups.iter().filter(|group| Some(self.trust(group)) == first).map(Vec::as_slice));
        }
        batch
    }

    /// The new texts if they are proved.
    fn attempt(&self, members: &[usize], choices: &Choices) -> Result<Result<Texts, Vec<Blame>>, Error> {
        let Chooser { tracer, wants, scope, .. } = *self.chooser;
        let own =
            members.iter().flat_map(|index| choices[index].iter().map(|it| (wants[*index].at, it.clone())));
        let own: Vec<(OutputId, Write)> = own.collect();
        let companions: Choices = members
            .iter()
            .map(|index| (*index, self.chooser.companions(&wants[*index], &choices[index])))
            .collect();
        let all = own.iter().map(|(_, write)| write).chain(companions.values().flatten());
        let having = |test: &dyn Fn(&Write) -> bool| {
            members.iter().copied().filter(|index| choices[index].iter().any(test)).collect()
        };
        let texts = match writes::texts(tracer.tree, all) {
            Ok(texts) => texts,
            Err(refused) => {
                let blame = |writes::Refused { file, document, why }| Blame {
                    wants: having(&|write| {
                        write.place.spot.file == file
                            && document.is_none_or(|index| index == write.place.spot.document)
                    }),
                    is_certain: document.is_none(),
                    is_final: false,
                    harmed: None,
                    reason: Reason::Layout(file, why),
                };
                return Ok(Err(refused.into_iter().map(blame).collect()));
            }
        };
        if members.is_empty() {
            return Ok(Ok(texts));
        }
        let tried: Vec<&Want> = members.iter().map(|index| &wants[*index]).collect();
        let faults = proof::faults(tracer, &scope.rebuild(&tracer.tree.with_edits(&texts))?, &tried, &own);
        let blame =
            |fault| self.leak(&fault, &companions).unwrap_or_else(|| self.blame(fault, members, choices));
        let blames: Vec<Blame> = faults.into_iter().map(blame).collect();
        Ok(if blames.is_empty() { Ok(texts) } else { Err(blames) })
    }

    /// A size that no want changes, and that another release's preset has brought into a file which they share.
    fn leak(&self, fault: &Fault, companions: &Choices) -> Option<Blame> {
        let Chooser { reach, wants, .. } = *self.chooser;
        let is_wanted = |want: &Want| fault.is_about(want);
        let is_shared = |write: &Write| {
            reach.reads_file(fault.at, &write.place.spot.file) && reach.takes(fault.at, &write.place)
        };
        let leaking = companions
            .iter()
            .filter(|(index, writes)| wants[**index].at != fault.at && writes.iter().any(is_shared));
        let leaking: Vec<usize> = leaking.map(|(index, _)| *index).collect();
        (fault.size.is_some() && !leaking.is_empty() && !wants.iter().any(is_wanted)).then(|| Blame {
            wants: leaking,
            is_certain: true,
            is_final: false,
            harmed: Some(fault.at),
            reason: fault.reason.clone(),
        })
    }

    /// The first of these that names any: the size's own want, its container's, those that edit the build, and all.
    fn blame(&self, fault: Fault, members: &[usize], choices: &Choices) -> Blame {
        let Chooser { tracer, reach, wants, .. } = *self.chooser;
        let at = fault.at;
        let edits = |index: usize, is_exact: bool| {
            let mut places = choices[&index].iter().map(|write| &write.place);
            places
                .any(|place| reach.reads_file(at, &place.spot.file) && (!is_exact || reach.takes(at, place)))
        };
        let tests: [&dyn Fn(usize) -> bool; 5] = [
            &|index| fault.is_about(&wants[index]),
            &|index| fault.is_in_block_of(&wants[index]),
            &|index| wants[index].at == at || edits(index, true),
            &|index| edits(index, false),
            &|_| true,
        ];
        let named =
            tests.iter().map(|test| members.iter().copied().filter(|index| test(*index)).collect::<Vec<_>>());
        let (rank, named) = named.enumerate().find(|(_, named)| !named.is_empty()).unwrap_or_default();
        // What a chart makes of a value is the same from whichever layer it comes.
        let is_final = fault.size.is_none()
            && tracer.helm(at).is_some()
            && named.iter().all(|index| wants[*index].at == at);
        Blame { wants: named, is_certain: rank == 0, is_final, harmed: None, reason: fault.reason }
    }

    fn punish(&mut self, blames: Vec<Blame>, batch: &[&[usize]], choices: &Choices) {
        let before: Vec<Trust> = batch.iter().map(|group| self.trust(group)).collect();
        let group_of: HashMap<usize, usize> = batch
            .iter()
            .enumerate()
            .flat_map(|(group, members)| members.iter().map(move |index| (*index, group)))
            .collect();
        let mut failed = HashSet::new();
        // A fault that is explained by a certain one needs no suspects.
        let certain: HashSet<usize> =
            blames.iter().filter(|blame| blame.is_certain).flat_map(|blame| blame.wants.clone()).collect();
        for Blame { mut wants, is_certain, is_final, harmed, reason } in blames {
            if !is_certain && wants.iter().any(|index| certain.contains(index)) {
                continue;
            }
            if wants.iter().any(|index| before[group_of[index]] != Trust::Proved) {
                wants.retain(|index| is_certain || before[group_of[index]] != Trust::Proved);
            }
            let groups: BTreeSet<usize> = wants.iter().map(|index| group_of[index]).collect();
            let is_guilty =
                is_certain || groups.len() == 1 || groups.iter().all(|group| before[*group] == Trust::Proved);
            if !is_guilty {
                self.suspect(&groups.iter().map(|group| (batch[*group], before[*group])).collect::<Vec<_>>());
                continue;
            }
            for index in wants {
                let state = &mut self.states[index];
                if failed.insert(index) {
                    state.attempts += 1;
                    state.trust = state.trust.max(Trust::Untried);
                    state.is_given_up = is_final || state.attempts >= MAX_ATTEMPTS;
                    state.failure.get_or_insert_with(|| reason.clone());
                    let is_at_fault = |write: &&Write| {
                        harmed.is_none_or(|at| self.chooser.reach.reads_file(at, &write.place.spot.file))
                    };
                    self.banned.extend(
                        choices[&index].iter().filter(is_at_fault).map(|write| (index, write.place.key())),
                    );
                }
            }
        }
    }

    /// One of these groups is at fault. A set of them is halved, and several sets are kept apart.
    fn suspect(&mut self, groups: &[(&[usize], Trust)]) {
        let is_one_set = groups.iter().all(|(_, trust)| *trust == groups[0].1);
        for (position, (group, trust)) in groups.iter().enumerate() {
            let half = self.sets + usize::from(position >= groups.len() / 2);
            let trust = match *trust {
                Trust::Alone(_) if is_one_set => Trust::Alone(half),
                _ if is_one_set => Trust::Suspect(half),
                Trust::Suspect(set) | Trust::Alone(set) => Trust::Alone(set),
                Trust::Proved | Trust::Untried => Trust::Alone(half),
            };
            group.iter().for_each(|index| self.states[*index].trust = trust);
        }
        self.sets += 2;
    }
}

/// Wants that share a place can only be tried together.
fn groups(choices: &Choices) -> Vec<Vec<usize>> {
    let mut sharers: HashMap<SiteKey, Vec<usize>> = HashMap::new();
    for (index, writes) in choices {
        for write in writes {
            sharers.entry(write.place.key()).or_default().push(*index);
        }
    }
    let (mut groups, mut seen) = (Vec::new(), HashSet::new());
    for first in choices.keys() {
        let (mut group, mut waiting) = (Vec::new(), vec![*first]);
        while let Some(index) = waiting.pop() {
            if seen.insert(index) {
                group.push(index);
                waiting.extend(
                    choices[&index].iter().filter_map(|write| sharers.remove(&write.place.key())).flatten(),
                );
            }
        }
        groups.extend((!group.is_empty()).then_some(group));
    }
    groups
}
