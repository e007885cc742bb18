//! The pods that are worth the most on one node.

use fastrand::Rng;

/// Pods that are alike. Amounts and counts are whole numbers, which floats hold exactly.
#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub need: &'a [f64],
    pub worth: f64,
    pub most: f64,
}

#[derive(Clone)]
pub(super) struct Sack {
    /// For each candidate.
    pub counts: Vec<f64>,
    pub worth: f64,
    free: Vec<f64>,
}

/// A first fill that is worth less than this part of the target will not reach it.
const PROMISING: f64 = 0.9;

/// A good load, by filling the node and then swapping a few pods at a time. `work` counts the steps.
pub(super) fn best(
    candidates: &[Candidate],
    room: &[f64],
    target: f64,
    swaps: usize,
    rng: &mut Rng,
    work: &mut u64,
) -> Sack {
    let mut best = Sack { counts: vec![0.0; candidates.len()], worth: 0.0, free: room.to_vec() };
    let mut scratch = Scratch::default();
    *work += best.fill(candidates, 0.0, rng, &mut scratch);
    if best.worth < target * PROMISING {
        return best;
    }
    let (mut other, mut held) = (best.clone(), Vec::new());
    for _ in 0..swaps {
        held.clear();
        held.extend((0..candidates.len()).filter(|index| best.counts[*index] > 0.0));
        if held.is_empty() {
            break;
        }
        other.counts.copy_from_slice(&best.counts);
        other.free.copy_from_slice(&best.free);
        other.worth = best.worth;
        for _ in 0..rng.usize(1..=3) {
            let index = held[rng.usize(..held.len())];
            let count = (other.counts[index] * rng.f64() * rng.f64()).ceil();
            other.add(&candidates[index], index, -count);
        }
        *work += other.fill(candidates, 0.5, rng, &mut scratch);
        if other.worth >= best.worth {
            std::mem::swap(&mut best, &mut other);
        }
    }
    best
}

#[derive(Default)]
struct Scratch {
    open: Vec<usize>,
    scarcity: Vec<f64>,
}

impl Sack {
    fn add(&mut self, candidate: &Candidate, index: usize, count: f64) {
        self.counts[index] += count;
        self.worth += count * candidate.worth;
        self.free.iter_mut().zip(candidate.need).for_each(|(free, need)| *free -= count * need);
    }

    /// Adds the pods that are worth most for their part of what is left, until none fits.
    fn fill(&mut self, candidates: &[Candidate], noise: f64, rng: &mut Rng, scratch: &mut Scratch) -> u64 {
        let Scratch { open, scarcity } = scratch;
        open.clear();
        open.extend(0..candidates.len());
        let mut work = 0;
        loop {
            scarcity.clear();
            scarcity.extend(self.free.iter().map(|free| 1.0 / (free + 0.5)));
            work += open.len() as u64 + 4;
            let (mut pick, mut highest) = (None, 0.0);
            open.retain(|index| {
                let candidate = &candidates[*index];
                let (mut sum, mut largest) = (0.0, 0.0);
                for (need, scarcity) in candidate.need.iter().zip(&*scarcity) {
                    let part = need * scarcity;
                    sum += part;
                    largest = if part > largest { part } else { largest };
                }
                let is_open = largest < 1.0 && self.counts[*index] < candidate.most;
                if is_open {
                    let score = candidate.worth * (1.0 + noise * rng.f64()) / (largest + sum * 0.3);
                    if score > highest {
                        (pick, highest) = (Some((*index, largest)), score);
                    }
                }
                is_open
            });
            let Some((index, largest)) = pick else { return work };
            // A third of what fits leaves room to balance the resources with other pods.
            let count = (0.34 / largest).floor().max(1.0).min(candidates[index].most - self.counts[index]);
            self.add(&candidates[index], index, count);
        }
    }
}
