//! The order in which pods are placed and nodes are opened.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::cluster::Cluster;
use super::fill::{Dice, Stock};
use super::model::{Model, least_waste, waste};
use super::spreading::Spread;
use super::topology::Topology;
use super::{PackedNode, Packing, arrivals, layout, reasons, spreading};

/// The pods that may be picked in all, over every try at filling a node. Small inputs get more tries.
const EFFORT: u64 = 150_000;
const MAX_TRIES: u64 = 200;
/// A node that has been too full this often is no longer tried first.
const MAX_MISSES: u32 = 48;
const MAX_ROUNDS: usize = 6;
/// Of more pools than this, only those whose first try wastes least get the other tries at a new node.
const SHORTLIST: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// One try at filling each node.
    Quick,
    Full,
}

/// `choose` gives nodes of Karpenter's pools to the pods that the others have no room for.
pub(super) fn pack(model: &Model, effort: Effort, choose: fn(&mut Cluster)) -> Packing {
    let (topology, is_full) = (Topology::new(model), effort == Effort::Full);
    let is_complete = |cluster: &Cluster| cluster.left.iter().all(|left| *left == 0);
    let mut cluster = tightest(model, &topology, effort);
    if model.kinds.iter().any(|kind| kind.is_chosen) {
        cluster.topology.require_preferences(&cluster.left);
        choose(&mut cluster);
    } else if is_full && !is_complete(&cluster) {
        cluster = arrivals::find_places(&cluster, &topology).unwrap_or(cluster);
    }
    let is_kept = |cluster: &Cluster, node: usize| {
        !model.kinds[cluster.nodes[node].kind].is_chosen || !cluster.is_empty(node)
    };
    let mut fewest = vec![0; model.pools.len()];
    for node in (0..cluster.nodes.len()).filter(|node| is_kept(&cluster, *node)) {
        fewest[model.kinds[cluster.nodes[node].kind].pool] += 1;
    }
    let pools = spreading::add_nodes(&mut cluster);
    for (index, group) in model.groups.iter().enumerate() {
        if !cluster.has_room_on_occasion(index) {
            cluster.left[index] += group.occasional;
        }
    }
    let unplaced = reasons::unplaced(&cluster);
    let doubt = match effort {
        _ if !unplaced.is_empty() => None,
        Effort::Quick => arrivals::estimated_doubt(&cluster, &pools),
        Effort::Full => arrivals::doubt(&cluster, &topology, &pools),
    };
    let is_needed = needed(&cluster, &pools);
    if is_full {
        layout::even_out(&mut cluster, &pools, &is_needed);
    }
    let packed = |index: usize| {
        let (node, kind) = (&cluster.nodes[index], &model.kinds[cluster.nodes[index].kind]);
        let pods = node.pods.iter().map(|(group, count)| (model.positions[*group], *count)).collect();
        PackedNode { pool: kind.pool, kind: kind.position, pods, is_idle: !is_needed[index] }
    };
    let nodes = (0..cluster.nodes.len()).filter(|node| is_kept(&cluster, *node)).map(packed).collect();
    Packing { nodes, fewest, unplaced, doubt }
}

/// By node, whether the pods need it once they are spread.
fn needed(cluster: &Cluster, pools: &[Spread]) -> Vec<bool> {
    let pool_of = |node: usize| cluster.model.kinds[cluster.nodes[node].kind].pool;
    let mut is_needed: Vec<bool> = (0..cluster.nodes.len()).map(|node| !cluster.is_empty(node)).collect();
    let mut more: Vec<u64> = pools.iter().map(Spread::nodes).collect();
    for was_needed in [true, false] {
        for (node, is_needed) in is_needed.iter_mut().enumerate().filter(|(_, it)| **it == was_needed) {
            if let Some(rest) = more[pool_of(node)].checked_sub(1) {
                (*is_needed, more[pool_of(node)]) = (true, rest);
            }
        }
    }
    is_needed
}

/// The packing of all pools but Karpenter's.
fn tightest<'a>(model: &'a Model, topology: &Topology<'a>, effort: Effort) -> Cluster<'a> {
    let round = |counts: &[usize]| {
        let mut cluster = Cluster::new(model, topology.clone(), counts);
        if model.kinds.iter().any(|kind| !kind.is_chosen) {
            place(&mut cluster, effort);
        }
        cluster.meet_minimums();
        cluster
    };
    let mut counts = vec![0; model.kinds.len()];
    let mut cluster = round(&counts);
    // A new node is one more place to spread over, so such pods are placed again once the nodes are known.
    for _ in 1..MAX_ROUNDS {
        let opened: Vec<usize> = cluster.by_kind.iter().map(Vec::len).collect();
        if !topology.spreads_over_hosts() || opened == counts {
            break;
        }
        counts = opened;
        cluster = round(&counts);
    }
    cluster
}

/// Puts the pods that are left on the nodes that are open, and on new ones in any pool but Karpenter's.
pub(super) fn place(cluster: &mut Cluster, effort: Effort) {
    let model = cluster.model;
    // Pods with the fewest pools to choose from go first, or others would take their room.
    let mut tiers: BTreeMap<(usize, Vec<usize>), Vec<usize>> = BTreeMap::new();
    for group in (0..model.groups.len()).filter(|group| cluster.left[*group] > 0) {
        let suits = |pool: &usize| model.pools[*pool].clone().any(|kind| model.suits(group, kind));
        let pools: Vec<usize> = model.groups[group].pools.iter().copied().filter(suits).collect();
        if !pools.is_empty() {
            tiers.entry((pools.len(), pools)).or_default().push(group);
        }
    }
    let tries = (EFFORT / cluster.left.iter().sum::<u64>().max(1))
        .clamp(1, if effort == Effort::Full { MAX_TRIES } else { 1 });
    let mut packer = Packer { cluster, promising: VecDeque::new(), tries, dice: Dice::new() };
    for ((_, pools), mut groups) in tiers {
        groups.sort_by_key(|group| model.groups[*group].hardness());
        let is_tied = |group: &usize| {
            model.groups[*group].is_pinned
                || model.demands[*group].is_clouds
                || packer.cluster.topology.binds(*group)
                || !model.demands[*group].placement.host_ports.is_empty()
        };
        let (tied, free): (Vec<usize>, Vec<usize>) = groups.into_iter().partition(is_tied);
        packer.promising = packer.nodes_in(&pools).into_iter().rev().map(|node| (node, 0)).collect();
        for group in tied {
            packer.place_one_by_one(group);
        }
        packer.fill_nodes(&free, &pools);
        packer.promising.clear();
        // The fill looks at only a few pods for each node, so what it has left over is tried on every node.
        for group in free {
            packer.place_one_by_one(group);
        }
    }
}

struct Packer<'c, 'a> {
    cluster: &'c mut Cluster<'a>,
    /// Nodes that may still have room, the oldest last, each with how often it has had too little.
    promising: VecDeque<(usize, u32)>,
    tries: u64,
    dice: Dice,
}

impl Packer<'_, '_> {
    fn nodes_in(&self, pools: &[usize]) -> Vec<usize> {
        let kinds =
            pools.iter().flat_map(|pool| &self.cluster.by_kind[self.cluster.model.pools[*pool].clone()]);
        let mut nodes: Vec<usize> = kinds.flatten().copied().collect();
        nodes.sort_unstable();
        nodes
    }

    /// Each pod goes to the first node that takes it, or else to a new one.
    fn place_one_by_one(&mut self, group: usize) {
        let (mut passed, mut swept) = (0, 0);
        while self.cluster.left[group] > 0 {
            let ceilings = self.cluster.topology.ceilings(group, &self.cluster.by_kind);
            let mut node = self.first_promising(group, &ceilings, &mut passed);
            if node.is_none() && self.cluster.topology.spreads(group) {
                // The pods placed since may have made room again on the nodes that were passed.
                (passed, swept) = (0, 0);
                node = self.first_promising(group, &ceilings, &mut passed);
            }
            let node = node.or_else(|| self.open_for(group, &ceilings)).or_else(|| {
                swept = (swept..self.cluster.nodes.len())
                    .find(|node| self.cluster.takes(group, &ceilings, *node))?;
                Some(swept)
            });
            let Some(node) = node else { return };
            self.cluster.place(group, node);
        }
    }

    /// `passed` counts the nodes that have refused this group already.
    fn first_promising(&mut self, group: usize, ceilings: &[u64], passed: &mut usize) -> Option<usize> {
        loop {
            let position = self.promising.len().checked_sub(*passed + 1)?;
            let (node, misses) = &mut self.promising[position];
            if self.cluster.takes(group, ceilings, *node) {
                return Some(*node);
            }
            *misses += u32::from(!self.cluster.has_room(group, *node));
            if *misses > MAX_MISSES {
                self.promising.remove(position);
            } else {
                *passed += 1;
            }
        }
    }

    fn open_for(&mut self, group: usize, ceilings: &[u64]) -> Option<usize> {
        let kind = self.cluster.kind_for(group, ceilings, |_| true)?;
        let node = self.cluster.open(kind);
        self.promising.push_front((node, 0));
        Some(node)
    }

    /// Tops up the nodes that are open, and then opens one for the largest pod that is left, until none is.
    fn fill_nodes(&mut self, groups: &[usize], pools: &[usize]) {
        let model = self.cluster.model;
        let mut stocks: HashMap<usize, Stock> = HashMap::new();
        let tries = self.tries;
        let load_for = |packer: &mut Self, stocks: &mut HashMap<_, _>, kind, free: &[u64], first, tries| {
            let stock: &mut Stock =
                stocks.entry(kind).or_insert_with(|| Stock::new(model, kind, groups, &packer.cluster.left));
            stock.best_load(free, first, &mut packer.cluster.left, tries, &mut packer.dice)
        };
        for node in self.nodes_in(pools) {
            let (kind, free) = (self.cluster.nodes[node].kind, self.cluster.nodes[node].free.clone());
            let load = load_for(self, &mut stocks, kind, &free, None, tries);
            self.commit(node, &load.groups, &mut stocks);
        }
        for group in groups.iter().copied() {
            while self.cluster.left[group] > 0 {
                let mut kinds = self.cluster.openable(pools, |kind| model.suits(group, kind));
                let mut fill = |kind: usize, tries| {
                    load_for(self, &mut stocks, kind, &model.kinds[kind].room, Some(group), tries)
                };
                if kinds.len() > SHORTLIST && tries > 1 {
                    // Positive floats sort as their bits do.
                    kinds.sort_by_cached_key(|kind| waste(model, *kind, &fill(*kind, 1).free).to_bits());
                    kinds.truncate(SHORTLIST);
                }
                let loads = kinds.into_iter().map(|kind| (kind, fill(kind, tries)));
                let Some((kind, load)) = least_waste(model, loads, |load| &load.free) else { break };
                let node = self.cluster.open(kind);
                self.commit(node, &load.groups, &mut stocks);
            }
        }
    }

    fn commit(&mut self, node: usize, groups: &[usize], stocks: &mut HashMap<usize, Stock>) {
        for group in groups {
            self.cluster.place(*group, node);
            if self.cluster.left[*group] == 0 {
                for stock in stocks.values_mut() {
                    stock.forget(*group);
                }
            }
        }
    }
}
