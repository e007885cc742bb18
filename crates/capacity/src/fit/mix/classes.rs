//! The pods that are left, in few enough classes for the solver.

use std::collections::HashMap;
use std::rc::Rc;

use crate::fit::cluster::Cluster;
use crate::fit::model::{PODS, Vector, fits, share};
use crate::fit::topology::Domain;

const MAX_CLASSES: usize = 64;
/// Pods of one class differ by up to this many doublings. The first width that gives few enough is taken.
const WIDTHS: [f64; 5] = [0.5, 1.0, 2.0, 4.0, 64.0];

pub(super) struct Class {
    /// Groups, each with its number of pods here.
    pub members: Vec<(usize, u64)>,
    /// Where its pods have to be.
    domain: Option<Domain>,
    /// The most that any member needs.
    largest: Vector,
    per_node: u64,
}

pub(super) struct Classes {
    pub all: Vec<Class>,
    /// Any pod of a class can stand for any other.
    pub is_exact: bool,
}

impl Class {
    pub(super) fn count(&self) -> u64 {
        self.members.iter().map(|(_, count)| count).sum()
    }

    pub(super) fn mean_need(&self, cluster: &Cluster) -> Vec<f64> {
        let count = self.count();
        let mean = |resource: usize| {
            let parts = self.members.iter().map(|(group, pods)| {
                share(cluster.model.groups[*group].need[resource], 1) * share(*pods, count)
            });
            parts.sum::<f64>().round()
        };
        (0..self.largest.len()).map(mean).collect()
    }

    /// How many of its pods the rules allow on a node of this kind.
    pub(super) fn most_on(&self, cluster: &Cluster, kind: usize) -> u64 {
        let suits = cluster.welcomes(self.members[0].0, kind)
            && fits(&self.largest, &cluster.model.kinds[kind].room)
            && self.domain.as_ref().is_none_or(|domain| domain.has(kind));
        if suits { self.per_node } else { 0 }
    }
}

/// Those that one of `kinds` can take.
pub(super) fn classes(cluster: &Cluster, kinds: &[usize]) -> Classes {
    let is_wanted =
        |group: &usize| cluster.left[*group] > 0 && kinds.iter().any(|kind| cluster.welcomes(*group, *kind));
    let groups: Vec<usize> = (0..cluster.left.len()).filter(is_wanted).collect();
    let mut all = sorted(cluster, kinds, &groups, None);
    let is_exact = all.len() <= MAX_CLASSES;
    for width in WIDTHS {
        if all.len() > MAX_CLASSES {
            all = sorted(cluster, kinds, &groups, Some(width));
        }
    }
    all.retain(|class| kinds.iter().any(|kind| class.most_on(cluster, *kind) > 0));
    all.sort_by_key(|class| std::cmp::Reverse(class.count()));
    all.truncate(MAX_CLASSES);
    Classes { all, is_exact }
}

fn sorted(cluster: &Cluster, kinds: &[usize], groups: &[usize], width: Option<f64>) -> Vec<Class> {
    let (model, topology) = (cluster.model, &cluster.topology);
    let (mut classes, mut positions) = (Vec::<Class>::new(), HashMap::new());
    let mut choices: HashMap<&Rc<[bool]>, usize> = HashMap::new();
    for group in groups.iter().copied() {
        if classes.len() > MAX_CLASSES && width != WIDTHS.last().copied() {
            break;
        }
        let (need, left) = (&model.groups[group].need, cluster.left[group]);
        let has_ports = !model.demands[group].placement.host_ports.is_empty();
        let per_node = if has_ports { 1 } else { topology.most_per_node(group).min(left) };
        let class =
            |domain, pods| Class { members: vec![(group, pods)], domain, largest: need.clone(), per_node };
        if width.is_none() && (has_ports || topology.binds(group)) {
            match topology.deal(group, left, kinds.iter().copied().filter(|kind| model.suits(group, *kind))) {
                Some(shares) => {
                    classes.extend(shares.into_iter().map(|(domain, pods)| class(Some(domain), pods)))
                }
                None => classes.push(class(None, left)),
            }
            continue;
        }
        let cell = |(resource, amount): (usize, &u64)| match width {
            Some(width) if resource < PODS || model.resources[resource].is_bytes() => {
                (share(*amount, 1).max(1.0).log2() / width).floor().to_bits()
            }
            _ => *amount,
        };
        let next = choices.len();
        let key = (
            *choices.entry(&model.groups[group].allowed).or_insert(next),
            need.iter().enumerate().map(cell).collect::<Vector>(),
        );
        let position = *positions.entry(key).or_insert(classes.len());
        if let Some(known) = classes.get_mut(position) {
            known.members.push((group, left));
            known.per_node += per_node;
            known.largest.iter_mut().zip(need).for_each(|(largest, need)| *largest = *need.max(largest));
        } else {
            classes.push(class(None, left));
        }
    }
    classes
}
