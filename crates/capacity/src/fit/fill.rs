//! Fills one node at a time with pods that depend on no others.
//!
//! Pods are sorted into a few shapes by their ratio of cpu to memory. Each pick looks only at the
//! largest pod of each shape that still fits, so the work grows with the pods and not with their square.

use std::collections::BTreeSet;

use super::model::{CPU, MEMORY, Model, PODS, Vector, fits, share, take};

const SHAPES: u32 = 12;
/// How many pods of a shape are tried before it is given up.
const LOOKAHEAD: usize = 6;
/// A node this full is not worth another try.
const GOOD_ENOUGH: f64 = 0.995;

/// The pods that one kind of node could take.
pub(super) struct Stock<'a> {
    model: &'a Model<'a>,
    room: &'a [u64],
    /// Each shape's groups by size. Positive floats sort as their bits do.
    shapes: Vec<BTreeSet<(u64, usize)>>,
    /// How scarce each resource is, from 0 to 1.
    weights: Vec<f64>,
}

/// The pods for one node, and how full they leave it.
#[derive(Default)]
pub(super) struct Load {
    pub groups: Vec<usize>,
    pub free: Vector,
    worth: f64,
}

impl<'a> Stock<'a> {
    pub(super) fn new(model: &'a Model<'a>, kind: usize, groups: &[usize], left: &[u64]) -> Self {
        let room = &model.kinds[kind].room;
        let mut stock = Self {
            model,
            room,
            shapes: vec![BTreeSet::new(); SHAPES as usize],
            weights: vec![0.0; room.len()],
        };
        for group in groups.iter().copied().filter(|group| left[*group] > 0 && model.suits(*group, kind)) {
            let (shape, key) = stock.key(group);
            stock.shapes[shape].insert(key);
            for ((weight, need), room) in stock.weights.iter_mut().zip(&model.groups[group].need).zip(room) {
                *weight += share(*need, *room) * share(left[group], 1);
            }
        }
        let scarcest = stock.weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        stock.weights.iter_mut().for_each(|weight| *weight /= scarcest);
        stock
    }

    fn shares(&self, amounts: &[u64]) -> [f64; 2] {
        [CPU, MEMORY].map(|index| share(amounts[index], self.room[index]))
    }

    fn key(&self, group: usize) -> (usize, (u64, usize)) {
        let [cpu, memory] = self.shares(&self.model.groups[group].need);
        let shape = (1..SHAPES)
            .take_while(|shape| f64::from(*shape) * (cpu + memory) <= f64::from(SHAPES) * cpu)
            .count();
        (shape, ((cpu + memory).to_bits(), group))
    }

    pub(super) fn forget(&mut self, group: usize) {
        let (shape, key) = self.key(group);
        self.shapes[shape].remove(&key);
    }

    /// The fullest of several tries, each of which starts with `first`. `left` is as it was afterwards.
    pub(super) fn best_load(
        &self,
        free: &[u64],
        first: Option<usize>,
        left: &mut [u64],
        tries: u64,
        dice: &mut Dice,
    ) -> Load {
        let mut best = self.load(free, first, left, None);
        for _ in 1..tries {
            if best.groups.is_empty() || best.worth >= GOOD_ENOUGH {
                break;
            }
            let load = self.load(free, first, left, Some(dice));
            if load.worth > best.worth {
                best = load;
            }
        }
        best
    }

    fn load(
        &self,
        free: &[u64],
        mut first: Option<usize>,
        left: &mut [u64],
        mut dice: Option<&mut Dice>,
    ) -> Load {
        let mut load = Load { free: free.to_vec(), ..Load::default() };
        while let Some(group) = first.take().or_else(|| self.pick(&load.free, left, dice.as_deref_mut())) {
            take(&mut load.free, &self.model.groups[group].need);
            left[group] -= 1;
            load.groups.push(group);
        }
        load.groups.iter().for_each(|group| left[*group] += 1);
        let used =
            self.weights.iter().enumerate().map(|(index, weight)| weight * self.used(&load.free, index));
        load.worth = used.sum::<f64>() / self.weights.iter().map(|weight| weight * weight).sum::<f64>();
        load
    }

    fn used(&self, free: &[u64], index: usize) -> f64 {
        share(self.room[index] - free[index], self.room[index])
    }

    /// The pod that best matches what is left of the node. With dice, one of the better ones.
    fn pick(&self, free: &[u64], left: &[u64], mut dice: Option<&mut Dice>) -> Option<usize> {
        let need = |group: usize| &self.model.groups[group].need;
        let first_fit = |groups: &mut dyn Iterator<Item = &(u64, usize)>| {
            groups
                .map(|(_, group)| *group)
                .filter(|group| left[*group] > 0)
                .take(LOOKAHEAD)
                .find(|group| fits(need(*group), free))
        };
        // Where the number of pods binds, small pods must be mixed in, or they are left to fill nodes alone.
        let wants_small = self.weights[PODS] > 0.7
            && self.used(free, PODS) < self.weights[PODS] * self.used(free, CPU).max(self.used(free, MEMORY));
        let [cpu, memory] = self.shares(free);
        let reach = dice.as_mut().map_or(1.0, |dice| (0.3 + dice.roll()).min(1.0));
        let candidates = self.shapes.iter().zip(0..).filter(|(groups, _)| !groups.is_empty()).filter_map(
            |(groups, shape)| {
                let [low, high] = [shape, shape + 1].map(|edge: u32| f64::from(edge) / f64::from(SHAPES));
                // A pod of this shape may fit up to the first size, and is sure to up to the second.
                let sizes = [
                    (cpu / low).min(memory / (1.0 - high)).min(cpu + memory) * 1.000_001,
                    (cpu / high).min(memory / (1.0 - low)),
                ];
                let largest = || {
                    sizes.iter().find_map(|size| {
                        first_fit(&mut groups.range(..=((size * reach).to_bits(), usize::MAX)).rev())
                    })
                };
                (!wants_small).then(largest).flatten().or_else(|| first_fit(&mut groups.iter()))
            },
        );
        let scored = candidates.map(|group| {
            let parts = need(group).iter().zip(free).zip(self.room).zip(&self.weights);
            let overlap: f64 = parts
                .map(|(((need, free), room), weight)| weight * share(*need, *room) * share(*free, *room))
                .sum();
            (
                if wants_small { -overlap } else { overlap }
                    * dice.as_mut().map_or(1.0, |dice| 1.0 + dice.roll() * 0.4),
                group,
            )
        });
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, group)| group)
    }
}

/// A fixed sequence of numbers from 0 to 1, so that the same input always gives the same packing.
pub(super) struct Dice(fastrand::Rng);

impl Dice {
    pub(super) fn new() -> Self {
        Self(fastrand::Rng::with_seed(1))
    }

    fn roll(&mut self) -> f64 {
        self.0.f64()
    }
}
