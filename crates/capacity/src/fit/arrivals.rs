//! Whether the scheduler will find room that a packing has, whatever the order in which workloads come.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fastrand::Rng;
use plimsoll_core::placement::Volumes;
use plimsoll_core::text;

use super::cluster::Cluster;
use super::scheduler::{Scheduler, Waiting};
use super::spreading::Spread;
use super::topology::Topology;

const ORDERS: u64 = 60;
/// Pods that wait in more than one order in this many put the verdict in doubt.
const RARELY: u64 = 4;
/// If no pod waits in the first orders, no more are tried. With less than this, no trial is made.
const FEWEST_ORDERS: u64 = 12;
/// The nodes that all orders of one trial may look at.
const VISITS: u64 = 3_000_000;
/// How often nodes are added in search of a size that is enough.
const MAX_STEPS: usize = 12;

/// The pods that a bound may leave without a node, and those that they compete with.
struct Trial<'c, 'a> {
    packed: &'c Cluster<'a>,
    topology: &'c Topology<'a>,
    groups: Vec<usize>,
    /// By group, whether a node can always be added for it.
    is_safe: Vec<bool>,
    orders: u64,
}

impl<'c, 'a> Trial<'c, 'a> {
    fn new(packed: &'c Cluster<'a>, topology: &'c Topology<'a>) -> Self {
        let model = packed.model;
        let is_ample: Vec<bool> = (0..model.kinds.len()).map(|kind| packed.is_ample(kind)).collect();
        let is_safe = |group: usize| {
            let mut kinds = model.groups[group].pools.iter().flat_map(|pool| model.pools[*pool].clone());
            model.groups[group].pods() == 0 || kinds.any(|kind| is_ample[kind] && model.suits(group, kind))
        };
        let is_safe: Vec<bool> = (0..model.groups.len()).map(is_safe).collect();
        let mut is_contested = vec![false; model.pools.len()];
        for (group, _) in model.groups.iter().zip(&is_safe).filter(|(_, is_safe)| !**is_safe) {
            group.pools.iter().for_each(|pool| is_contested[*pool] = true);
        }
        let competes = |group: &usize| {
            let group = &model.groups[*group];
            group.pods() > 0 && group.pools.iter().any(|pool| is_contested[*pool])
        };
        let groups: Vec<usize> = (0..model.groups.len()).filter(competes).collect();
        let visits = groups.iter().map(|group| &model.groups[*group]).map(|group| {
            group.pods().saturating_mul(group.pools.iter().map(|pool| packed.size(*pool) + 1).sum())
        });
        // Each order also begins with a copy of the cluster.
        let visits = visits.fold((model.groups.len() + packed.nodes.len()) as u64 * 10, u64::saturating_add);
        Self { packed, topology, groups, is_safe, orders: (VISITS / visits.max(1)).min(ORDERS) }
    }

    /// The packing's nodes without their pods, and `more` nodes in some pools.
    fn empty(&self, more: &BTreeMap<usize, u64>) -> Scheduler<'a> {
        let (model, kinds) = (self.packed.model, self.packed.nodes.iter().map(|node| node.kind));
        let mut cluster = Cluster::with_nodes(model, self.topology.clone(), kinds);
        for (pool, _) in more.iter().flat_map(|(pool, count)| (0..*count).map(move |turn| (*pool, turn))) {
            let kind = model.pools[pool].clone().min_by_key(|kind| cluster.by_kind[*kind].len());
            kind.map(|kind| cluster.open(kind));
        }
        Scheduler::new(cluster)
    }

    /// One order. It gives a group that is left waiting, if any is.
    fn run(&self, scheduler: &mut Scheduler, seed: u64) -> Option<usize> {
        let (model, mut order) = (self.packed.model, self.groups.clone());
        scheduler.rng = Rng::with_seed(seed);
        scheduler.rng.shuffle(&mut order);
        let mut pods = VecDeque::new();
        for group in order.iter().copied() {
            let zones = self.zones_of_volumes(group, &mut scheduler.rng);
            let own = (0..model.groups[group].count).zip(zones.iter().cycle());
            pods.extend(own.map(|(_, zone)| Waiting { group, zone: *zone }));
        }
        let pending = scheduler.schedule(pods);
        let lacks_room =
            |group: &usize| !self.is_safe[*group] && !scheduler.cluster.has_room_on_occasion(*group);
        let mut pending = pending.iter().map(|pod| pod.group);
        pending.find(|group| !self.is_safe[*group]).or_else(|| order.into_iter().find(lacks_room))
    }

    /// Volumes that were made beforehand may lie in any zone, and those of one workload take turns.
    fn zones_of_volumes(&self, group: usize, rng: &mut Rng) -> Vec<Option<usize>> {
        let model = self.packed.model;
        if model.demands[group].placement.volumes != Volumes::Given {
            return vec![None];
        }
        let kinds = model.groups[group].pools.iter().flat_map(|pool| model.pools[*pool].clone());
        let kinds = kinds.filter(|kind| model.suits(group, *kind));
        let zones: BTreeSet<usize> = kinds.map(|kind| model.kinds[kind].zone).collect();
        let mut zones: Vec<_> = zones.into_iter().map(Some).collect();
        zones.resize(zones.len().max(1), None);
        rng.shuffle(&mut zones);
        zones
    }

    /// The group that waits most often, unless pods wait but rarely.
    fn waiting(&self, more: &BTreeMap<usize, u64>) -> Option<usize> {
        let (empty, mut waits, mut failed) = (self.empty(more), BTreeMap::<usize, u64>::new(), 0);
        for seed in 0..self.orders {
            if let Some(group) = self.run(&mut empty.clone(), seed) {
                *waits.entry(group).or_default() += 1;
                failed += 1;
            }
            if failed * RARELY > self.orders || failed > FEWEST_ORDERS / 2 && failed * 4 > seed * 3 {
                return waits.into_iter().max_by_key(|(_, waits)| *waits).map(|(group, _)| group);
            } else if failed == 0 && seed + 1 >= FEWEST_ORDERS {
                break;
            }
        }
        None
    }
}

/// Why the scheduler may leave a pod of a complete packing without a node, and what would settle that.
pub(super) fn doubt<'a>(packed: &Cluster<'a>, topology: &Topology<'a>, pools: &[Spread]) -> Option<String> {
    let (model, trial) = (packed.model, Trial::new(packed, topology));
    if trial.groups.is_empty() {
        return None;
    } else if trial.orders < FEWEST_ORDERS {
        return estimated_doubt(packed, pools);
    }
    let mut more = BTreeMap::new();
    let first = trial.waiting(&more)?;
    let mut waiting = Some(first);
    for _ in 0..MAX_STEPS {
        let Some(group) = waiting else { break };
        let holds = |pool: &&usize| pools[**pool].pods.contains_key(&group);
        let own = &model.groups[group].pools;
        let Some(pool) = own.iter().find(holds).or(own.first()).copied() else { break };
        let added: &mut u64 = more.entry(pool).or_default();
        *added += (packed.size(pool) / 16).max(*added / 3).max(1);
        waiting = trial.waiting(&more);
    }
    let more = more.into_iter().filter(|_| waiting.is_none());
    Some(reason(packed, &model.demands[first].object.to_string(), more))
}

/// The same from the estimate of lost room alone.
pub(super) fn estimated_doubt(packed: &Cluster, pools: &[Spread]) -> Option<String> {
    let more = pools.iter().map(|pool| pool.lacking).enumerate().filter(|(_, more)| *more > 0);
    more.clone().next().map(|_| reason(packed, "the largest pods", more))
}

fn reason(packed: &Cluster, what: &str, more: impl Iterator<Item = (usize, u64)>) -> String {
    let sizes = more.map(|(pool, more)| {
        let nodes = text::count(packed.size(pool) + more, "node");
        format!("{nodes} in pool {}", packed.model.supply.pools[pool].name)
    });
    let sizes: Vec<String> = sizes.collect();
    let remedy = match sizes[..] {
        [] => "give it a higher priority, or a pool of its own".into(),
        _ => text::list(sizes, "and") + " would settle it",
    };
    format!("the scheduler spreads pods as they come, and may leave no room for {what}; {remedy}")
}

/// A place for every pod, where the packer has found none: the hardest pods first, and then in other orders.
pub(super) fn find_places<'a>(packed: &Cluster<'a>, topology: &Topology<'a>) -> Option<Cluster<'a>> {
    let (model, trial) = (packed.model, Trial::new(packed, topology));
    let waiting = packed.left.iter().position(|left| *left > 0)?;
    if trial.orders == 0 || trial.groups.is_empty() || packed.is_past_hope(waiting) {
        return None;
    }
    let mut order = trial.groups.clone();
    order.sort_by_key(|group| model.groups[*group].hardness());
    // The pods that do not compete with those stay where they are.
    let mut empty = trial.empty(&BTreeMap::new());
    for node in 0..packed.nodes.len() {
        let others = packed.each_pod(node).filter(|group| trial.groups.binary_search(group).is_err());
        others.for_each(|group| empty.cluster.place(group, node));
    }
    (0..trial.orders).find_map(|seed| {
        let mut scheduler = empty.clone();
        scheduler.rng = Rng::with_seed(seed);
        let is_placed = |group: &usize| {
            let pods = (0..model.groups[*group].count).map(|_| Waiting { group: *group, zone: None });
            scheduler.schedule(pods.collect()).is_empty()
        };
        if order.iter().all(is_placed) {
            return Some(scheduler.cluster);
        }
        // The group that failed goes earlier next time.
        let failed = order.iter().position(|group| scheduler.cluster.left[*group] > 0)?;
        order[scheduler.rng.usize(..=failed / 2)..=failed].rotate_right(1);
        None
    })
}
