//! The nodes opened so far, and the bounds on opening more.

use plimsoll_core::placement::HostPort;
use plimsoll_core::{Quantity, Resource};

use super::MAX_NODES;
use super::model::{Model, Vector, clashes, fits, take};
use super::topology::Topology;

pub(super) struct Node<'a> {
    pub kind: usize,
    pub free: Vector,
    pub ports: Vec<&'a HostPort>,
    pub pods: Vec<(usize, u64)>,
}

/// Why no more nodes of a kind can be opened.
pub(super) enum Bound<'a> {
    Pool(u64),
    Cluster(&'a Resource, Quantity),
    Nodes,
}

struct Limit {
    name: Resource,
    min: Option<Quantity>,
    max: Option<Quantity>,
    used: Quantity,
}

pub(super) struct Cluster<'a> {
    pub model: &'a Model<'a>,
    pub topology: Topology<'a>,
    pub nodes: Vec<Node<'a>>,
    /// Each kind's nodes.
    pub by_kind: Vec<Vec<usize>>,
    /// Each group's pods that have no node yet.
    pub left: Vec<u64>,
    pool_sizes: Vec<u64>,
    limits: Vec<Limit>,
}

impl<'a> Cluster<'a> {
    /// With the nodes that exist, each pool's minimum spread over its zones, and at least `counts` of each kind.
    pub(super) fn new(model: &'a Model<'a>, topology: Topology<'a>, counts: &[usize]) -> Self {
        let limits = model.supply.limits.iter();
        let mut cluster = Self {
            model,
            topology,
            nodes: Vec::new(),
            by_kind: vec![Vec::new(); model.kinds.len()],
            left: model.demands.iter().map(|demand| demand.pods.unwrap_or(0)).collect(),
            pool_sizes: vec![0; model.supply.pools.len()],
            limits: limits
                .map(|(name, bounds)| Limit {
                    name: Resource::new(name),
                    min: bounds.min.get(),
                    max: bounds.max.get(),
                    used: Quantity::ZERO,
                })
                .collect(),
        };
        let wanted: Vec<u64> = model
            .kinds
            .iter()
            .zip(counts)
            .map(|(kind, count)| {
                let pool = &model.supply.pools[kind.pool];
                let zones = pool.kinds.len() as u64;
                kind.node
                    .existing
                    .unwrap_or(pool.min / zones + u64::from((kind.position as u64) < pool.min % zones))
                    .max(*count as u64)
            })
            .collect();
        // Zones take turns, so that neighbours in the list of nodes are in different ones.
        let mut order: Vec<(u64, usize)> = wanted
            .iter()
            .enumerate()
            .flat_map(|(kind, count)| (0..*count).map(move |turn| (turn, kind)))
            .collect();
        order.sort_unstable();
        for (_, kind) in order {
            cluster.open(kind);
        }
        cluster
    }

    pub(super) fn bound(&self, kind: usize) -> Option<Bound<'_>> {
        let kind = &self.model.kinds[kind];
        let exceeds = |limit: &'_ Limit| {
            limit
                .max
                .zip(kind.node.capacity.get(&limit.name))
                .is_some_and(|(max, each)| limit.used + *each > max)
        };
        match self.model.supply.pools[kind.pool].max {
            Some(max) if self.pool_sizes[kind.pool] >= max => Some(Bound::Pool(max)),
            _ if self.nodes.len() as u64 >= MAX_NODES => Some(Bound::Nodes),
            _ => self
                .limits
                .iter()
                .find(|limit| exceeds(limit))
                .and_then(|limit| Some(Bound::Cluster(&limit.name, limit.max?))),
        }
    }

    /// Of the kinds that can grow and pass `is_wanted`, the one with the fewest nodes in each pool.
    pub(super) fn openable(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut kinds: Vec<usize> =
            (0..self.by_kind.len()).filter(|kind| is_wanted(*kind) && self.bound(*kind).is_none()).collect();
        kinds.sort_by_key(|kind| (self.model.kinds[*kind].pool, self.by_kind[*kind].len()));
        kinds.dedup_by_key(|kind| self.model.kinds[*kind].pool);
        kinds
    }

    pub(super) fn open(&mut self, index: usize) -> usize {
        let (kind, node) = (&self.model.kinds[index], self.nodes.len());
        for limit in &mut self.limits {
            limit.used = limit.used + kind.node.capacity.get(&limit.name).copied().unwrap_or_default();
        }
        kind.daemons.iter().for_each(|daemon| self.topology.record(*daemon, node, index));
        let pods = kind.daemons.iter().map(|daemon| (*daemon, 1)).collect();
        self.nodes.push(Node {
            kind: index,
            free: kind.room.clone(),
            ports: kind.daemon_ports.clone(),
            pods,
        });
        self.by_kind[index].push(node);
        self.pool_sizes[kind.pool] += 1;
        node
    }

    /// Opens nodes until the cluster's minimums are met, or no pool that would help can grow.
    pub(super) fn meet_minimums(&mut self) {
        for index in 0..self.limits.len() {
            while self.limits[index].min > Some(self.limits[index].used) {
                let helps = |kind: usize| {
                    self.model.kinds[kind]
                        .node
                        .capacity
                        .get(&self.limits[index].name)
                        .is_some_and(|each| each.is_positive())
                };
                let Some(kind) = self.openable(helps).first().copied() else { break };
                self.open(kind);
            }
        }
    }

    pub(super) fn has_room(&self, group: usize, node: usize) -> bool {
        fits(&self.model.groups[group].need, &self.nodes[node].free)
    }

    pub(super) fn takes(&self, group: usize, ceilings: &[u64], index: usize) -> bool {
        let node = &self.nodes[index];
        self.model.groups[group].allowed[node.kind]
            && self.has_room(group, index)
            && !clashes(&self.model.demands[group].placement.host_ports, &node.ports)
            && self.topology.conflict(group, ceilings, index, node.kind).is_none()
    }

    pub(super) fn place(&mut self, group: usize, index: usize) {
        let node = &mut self.nodes[index];
        take(&mut node.free, &self.model.groups[group].need);
        node.ports.extend(&self.model.demands[group].placement.host_ports);
        match node.pods.iter_mut().rfind(|(known, _)| *known == group) {
            Some((_, count)) => *count += 1,
            None => node.pods.push((group, 1)),
        }
        self.topology.record(group, index, node.kind);
        self.left[group] -= 1;
    }
}
