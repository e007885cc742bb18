//! The cheapest nodes for some pods, as a cutting-stock problem.
//!
//! A linear program over whole nodes' loads says what each pod is worth, and a knapsack finds loads that
//! are worth more than their price (Gilmore and Gomory). Whole nodes are taken from its answer until no
//! pod is left. Then a few nodes at a time are solved again. Effort is counted in steps, never in time,
//! so the same input gives the same answer.

use std::rc::Rc;

use fastrand::Rng;

use super::knapsack::{self, Candidate};
use super::simplex::Simplex;

/// A load has to be worth this much more than its price to be of use.
const GAIN: f64 = 1.0005;
/// An answer this close to the linear program's is not improved.
const CLOSE_ENOUGH: f64 = 1.002;
const TINY: f64 = 1e-9;

pub(super) struct Item {
    pub need: Vec<f64>,
    pub count: f64,
}

pub(super) struct Offer {
    pub price: f64,
    pub room: Vec<f64>,
    /// Of each item, on a node that has nothing else.
    pub most: Vec<f64>,
}

/// One node.
#[derive(Clone)]
pub(super) struct Load {
    pub offer: usize,
    /// Items, each with how many.
    pub pods: Vec<(usize, f64)>,
}

/// Loads, each with how many nodes have it.
type Fractions = Vec<(Load, f64)>;

struct Solver<'a> {
    items: &'a [Item],
    offers: &'a [Offer],
    rng: Rng,
    work: u64,
    effort: u64,
}

/// The offers are in order of price, and each item fits one of them.
pub(super) fn solve(items: &[Item], offers: &[Offer], effort: u64) -> Vec<Rc<Load>> {
    let mut solver = Solver { items, offers, rng: Rng::with_seed(1), work: 0, effort };
    let all: Vec<f64> = items.iter().map(|item| item.count).collect();
    let root = solver.relax(&all, &[], f64::INFINITY, 200);
    let floor = solver.fractional_cost(&root);
    let mut nodes = solver.dive(all, root, f64::INFINITY).unwrap_or_default();
    let (mut stalls, patience) = (0, 40 * items.len().min(nodes.len() * 4));
    while solver.work < effort && stalls < patience && solver.cost(&nodes) > floor * CLOSE_ENOUGH {
        stalls = if solver.improve(&mut nodes) { 0 } else { stalls + 1 };
    }
    nodes
}

impl Solver<'_> {
    fn price(&self, load: &Load) -> f64 {
        self.offers[load.offer].price
    }

    fn cost(&self, nodes: &[Rc<Load>]) -> f64 {
        nodes.iter().map(|load| self.price(load)).sum()
    }

    fn fractional_cost(&self, fractions: &Fractions) -> f64 {
        fractions.iter().map(|(load, amount)| self.price(load) * amount).sum()
    }

    /// The cheapest offer that holds these pods.
    fn holding(&self, pods: &[(usize, f64)]) -> Option<usize> {
        let mut used = vec![0.0; self.items[0].need.len()];
        for (item, count) in pods {
            used.iter_mut().zip(&self.items[*item].need).for_each(|(used, need)| *used += need * count);
        }
        self.offers.iter().position(|offer| {
            used.iter().zip(&offer.room).all(|(used, room)| used <= room)
                && pods.iter().all(|(item, count)| *count <= offer.most[*item])
        })
    }

    /// The load without the pods that are placed already, on the cheapest offer.
    fn trimmed(&self, load: &Load, left: &[f64]) -> Option<Load> {
        let pods = load.pods.iter().map(|(item, count)| (*item, count.min(left[*item])));
        let pods: Vec<_> = pods.filter(|(_, count)| *count > 0.0).collect();
        (!pods.is_empty()).then(|| Load { offer: self.holding(&pods).unwrap_or(load.offer), pods })
    }

    /// The linear program for the pods that are `left`, with no node dearer than `ceiling`.
    fn relax(&mut self, left: &[f64], seeds: &[Load], ceiling: f64, rounds: usize) -> Fractions {
        let rows: Vec<usize> = (0..left.len()).filter(|item| left[*item] > 0.0).collect();
        let mut row_of = vec![0; left.len()];
        rows.iter().enumerate().for_each(|(row, item)| row_of[*item] = row);
        let everything: Vec<_> = rows.iter().map(|item| (*item, left[*item])).collect();
        let whole = self.holding(&everything).map(|offer| Load { offer, pods: everything });
        let ceiling = whole.as_ref().map_or(ceiling, |load| self.price(load).min(ceiling));

        let single = |item: &usize| {
            let pods = vec![(*item, 1.0)];
            Load { offer: self.holding(&pods).unwrap_or_default(), pods }
        };
        let mut columns: Vec<Load> = rows.iter().map(single).collect();
        let singles: Vec<_> =
            columns.iter().zip(&rows).map(|(load, item)| (self.price(load), 1.0, left[*item])).collect();
        let mut simplex = Simplex::new(&singles);
        columns.extend(seeds.iter().filter_map(|load| self.trimmed(load, left)).chain(whole));

        let (mut worth, mut rounds) = (vec![0.0; left.len()], rounds);
        for _ in 0..200 * rows.len() {
            let duals = simplex.duals();
            rows.iter().zip(&duals).for_each(|(item, dual)| worth[*item] = *dual);
            self.work += (rows.len() * rows.len() / 8 + columns.len() * 2) as u64;
            let gain = |load: &Load| {
                load.pods.iter().map(|(item, count)| worth[*item] * count).sum::<f64>() / self.price(load)
            };
            let best = columns.iter().map(gain).enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
            let goes_on = if let Some(row) = duals.iter().position(|dual| *dual < -TINY) {
                simplex.enter(None, 0.0, &[(row, -1.0)])
            } else if let Some((index, _)) = best.filter(|(_, gain)| *gain > 1.0 + 1e-5) {
                let covers: Vec<_> =
                    columns[index].pods.iter().map(|(item, count)| (row_of[*item], *count)).collect();
                simplex.enter(Some(index), self.price(&columns[index]), &covers)
            } else if rounds > 0 {
                // With the effort spent, what is under way is only finished.
                rounds = if self.work < self.effort { rounds - 1 } else { (rounds - 1).min(3) };
                let known = columns.len();
                columns.extend(self.generate(left, &worth, ceiling));
                columns.len() > known
            } else {
                false
            };
            if !goes_on {
                break;
            }
        }
        simplex.solution().map(|(index, amount)| (columns[index].clone(), amount)).collect()
    }

    /// Loads that are worth more than they cost.
    fn generate(&mut self, left: &[f64], worth: &[f64], ceiling: f64) -> Vec<Load> {
        let (mut found, mut items, mut candidates) = (Vec::new(), Vec::new(), Vec::new());
        // A longer search is for when a short one finds nothing.
        for swaps in [2, 16] {
            for (index, offer) in
                self.offers.iter().enumerate().take_while(|(_, offer)| offer.price <= ceiling + TINY)
            {
                let most = |item: usize| offer.most[item].min(left[item]);
                items.clear();
                items.extend((0..left.len()).filter(|item| worth[*item] > TINY && most(*item) > 0.0));
                candidates.clear();
                candidates.extend(items.iter().map(|item| Candidate {
                    need: &self.items[*item].need,
                    worth: worth[*item],
                    most: most(*item),
                }));
                self.work += left.len() as u64 / 4;
                if candidates.iter().map(|each| each.worth * each.most).sum::<f64>() <= offer.price * GAIN {
                    continue;
                }
                let sack = knapsack::best(
                    &candidates,
                    &offer.room,
                    offer.price,
                    swaps,
                    &mut self.rng,
                    &mut self.work,
                );
                if sack.worth > offer.price * GAIN {
                    let pods = items.iter().copied().zip(sack.counts).filter(|(_, count)| *count > 0.0);
                    found.push((sack.worth / offer.price, Load { offer: index, pods: pods.collect() }));
                }
            }
            if !found.is_empty() {
                break;
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.into_iter().take(24).map(|(_, load)| load).collect()
    }

    /// Takes whole nodes from `fractions` and solves for the rest. `None` once that would pass `ceiling`.
    fn dive(
        &mut self,
        mut left: Vec<f64>,
        mut fractions: Fractions,
        mut ceiling: f64,
    ) -> Option<Vec<Rc<Load>>> {
        let is_first = ceiling.is_infinite();
        let mut nodes = Vec::new();
        while !fractions.is_empty() {
            if self.fractional_cost(&fractions) > ceiling * GAIN {
                return None;
            }
            let mut taken: Vec<_> =
                fractions.iter().map(|(load, amount)| (load, (amount + 1e-6).floor())).collect();
            taken.retain(|(_, count)| *count > 0.0 && (is_first || self.rng.bool()));
            if taken.is_empty() {
                let scored = fractions.iter().map(|(load, amount)| {
                    (load, amount.min(1.0) * if is_first { 1.0 } else { 0.2 + self.rng.f64() })
                });
                taken.extend(scored.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(load, _)| (load, 1.0)));
            }
            for (load, mut count) in taken {
                let whole = self.trimmed(load, &left).map(Rc::new);
                while count > 0.0 {
                    let is_there =
                        |whole: &Rc<Load>| whole.pods.iter().all(|(item, count)| *count <= left[*item]);
                    let Some(node) = whole.clone().filter(is_there) else { break };
                    node.pods.iter().for_each(|(item, count)| left[*item] -= count);
                    ceiling -= self.price(&node);
                    nodes.push(node);
                    count -= 1.0;
                }
            }
            let seeds: Vec<Load> = fractions.into_iter().map(|(load, _)| load).collect();
            fractions = self.relax(&left, &seeds, ceiling, if is_first { 8 } else { 4 });
        }
        (ceiling > -TINY).then_some(nodes)
    }

    /// Solves the pods of a few nodes again, and keeps the answer if it costs no more. True if it costs less.
    fn improve(&mut self, nodes: &mut Vec<Rc<Load>>) -> bool {
        let mut removed = Vec::new();
        self.work += nodes.len() as u64;
        for _ in 0..self.rng.usize(2..=6).min(nodes.len()) {
            // The last to be taken are the least well filled.
            let from = if self.rng.bool() { nodes.len().saturating_sub(6) } else { 0 };
            removed.push(nodes.remove(self.rng.usize(from..nodes.len())));
        }
        let mut left = vec![0.0; self.items.len()];
        removed.iter().flat_map(|load| &load.pods).for_each(|(item, count)| left[*item] += count);
        let before = self.cost(&removed);
        let fractions = self.relax(&left, &[], before, 12);
        let replacement = self.dive(left, fractions, before).unwrap_or(removed);
        let is_cheaper = self.cost(&replacement) < before - TINY;
        nodes.extend(replacement);
        is_cheaper
    }
}
