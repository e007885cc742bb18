//! The order in which pods are placed and nodes are opened.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use super::cluster::Cluster;
use super::fill::{Dice, Stock};
use super::model::{CPU, MEMORY, Model, PODS, share, take};
use super::topology::Topology;
use super::{PackedNode, Packing, reasons};

/// The pods that may be picked in all, over every try at filling a node. Small inputs get more tries.
const EFFORT: u64 = 150_000;
const MAX_TRIES: u64 = 200;
/// A node that has been too full this often is no longer tried first.
const MAX_MISSES: u32 = 48;
const MAX_ROUNDS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// One try at filling each node.
    Quick,
    Full,
}

/// `choose` gives nodes of Karpenter's pools to the pods that the others have no room for.
pub(super) fn pack(model: &Model, effort: Effort, choose: fn(&mut Cluster)) -> Packing {
    let topology = Topology::new(model);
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
    choose(&mut cluster);
    let unplaced = reasons::unplaced(&cluster);
    let nodes = cluster.nodes.into_iter().filter_map(|node| {
        let kind = &model.kinds[node.kind];
        let is_needed = !kind.is_chosen || node.pods.len() > kind.daemons.len();
        is_needed.then_some(PackedNode { pool: kind.pool, kind: kind.position, pods: node.pods })
    });
    Packing { nodes: nodes.collect(), unplaced }
}

/// Puts the pods that are left on the nodes that are open, and on new ones in any pool but Karpenter's.
pub(super) fn place(cluster: &mut Cluster, effort: Effort) {
    let model = cluster.model;
    let largest =
        [CPU, MEMORY].map(|index| model.kinds.iter().map(|kind| kind.room[index]).max().unwrap_or(1));
    let size = |group: usize| {
        share(model.groups[group].need[CPU], largest[0]) + share(model.groups[group].need[MEMORY], largest[1])
    };
    // Pods with the fewest pools to choose from go first, or others would take their room.
    let mut tiers: BTreeMap<(usize, BTreeSet<usize>), Vec<usize>> = BTreeMap::new();
    for group in (0..model.groups.len()).filter(|group| cluster.left[*group] > 0) {
        let suits = |pool: &usize| model.pools[*pool].clone().any(|kind| model.suits(group, kind));
        let pools: BTreeSet<usize> = (0..model.pools.len()).filter(suits).collect();
        if !pools.is_empty() {
            tiers.entry((pools.len(), pools)).or_default().push(group);
        }
    }
    let tries = (EFFORT / cluster.left.iter().sum::<u64>().max(1))
        .clamp(1, if effort == Effort::Full { MAX_TRIES } else { 1 });
    let mut packer = Packer { cluster, promising: VecDeque::new(), tries, dice: Dice::new() };
    for ((_, pools), mut groups) in tiers {
        groups.sort_by(|a, b| size(*b).total_cmp(&size(*a)));
        let is_tied = |group: &usize| {
            packer.cluster.topology.binds(*group) || !model.demands[*group].placement.host_ports.is_empty()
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
    fn nodes_in(&self, pools: &BTreeSet<usize>) -> Vec<usize> {
        let kinds = self
            .cluster
            .model
            .kinds
            .iter()
            .zip(&self.cluster.by_kind)
            .filter(|(kind, _)| pools.contains(&kind.pool));
        let mut nodes: Vec<usize> = kinds.flat_map(|(_, nodes)| nodes).copied().collect();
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
        let cluster = &self.cluster;
        let (model, next) = (cluster.model, cluster.nodes.len());
        let would_take = |kind: usize| {
            cluster.welcomes(group, kind) && cluster.topology.conflict(group, ceilings, next, kind).is_none()
        };
        let with_one = |kind: usize| {
            let mut free = model.kinds[kind].room.clone();
            take(&mut free, &model.groups[group].need);
            (kind, free)
        };
        let (kind, _) =
            least_waste(model, cluster.openable(would_take).into_iter().map(with_one), |free| free)?;
        let node = self.cluster.open(kind);
        self.promising.push_front((node, 0));
        Some(node)
    }

    /// Tops up the nodes that are open, and then opens one for the largest pod that is left, until none is.
    fn fill_nodes(&mut self, groups: &[usize], pools: &BTreeSet<usize>) {
        let model = self.cluster.model;
        let mut stocks: HashMap<usize, Stock> = HashMap::new();
        let load_for = |packer: &mut Self, stocks: &mut HashMap<_, _>, kind: usize, free: &[u64], first| {
            let stock: &mut Stock =
                stocks.entry(kind).or_insert_with(|| Stock::new(model, kind, groups, &packer.cluster.left));
            stock.best_load(free, first, &mut packer.cluster.left, packer.tries, &mut packer.dice)
        };
        for node in self.nodes_in(pools) {
            let (kind, free) = (self.cluster.nodes[node].kind, self.cluster.nodes[node].free.clone());
            let load = load_for(self, &mut stocks, kind, &free, None);
            self.commit(node, &load.groups, &mut stocks);
        }
        for group in groups.iter().copied() {
            while self.cluster.left[group] > 0 {
                let kinds = self.cluster.openable(|kind| model.suits(group, kind)).into_iter();
                let loads = kinds.map(|kind| {
                    (kind, load_for(self, &mut stocks, kind, &model.kinds[kind].room, Some(group)))
                });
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

/// The kind that would be left with the least to spare, as the cluster autoscaler chooses. Idle devices weigh most.
fn least_waste<T>(
    model: &Model,
    options: impl Iterator<Item = (usize, T)>,
    free: fn(&T) -> &Vec<u64>,
) -> Option<(usize, T)> {
    let waste = |(kind, option): &(usize, T)| {
        let (kind, free) = (&model.kinds[*kind], free(option));
        let is_idle = |device| {
            model
                .resources
                .iter()
                .skip(PODS)
                .zip(free.iter().zip(&kind.room).skip(PODS))
                .all(|(name, (free, room))| name != device || free == room)
        };
        let has_idle_device = kind.node.allocatable.keys().any(|name| name.is_extended() && is_idle(name));
        f64::from(u8::from(has_idle_device)) * 2.0
            + share(free[CPU], kind.room[CPU])
            + share(free[MEMORY], kind.room[MEMORY])
    };
    options.min_by(|a, b| waste(a).total_cmp(&waste(b)))
}
