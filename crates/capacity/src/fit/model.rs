//! The problem in whole numbers: what each pod needs, and what each kind of node has room for.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use plimsoll_core::placement::{HostPort, NodeChoice, PodTerm};
use plimsoll_core::{Quantity, Resource};

use super::{Amounts, Demand, NodeKind, Scaling, Supply};

/// One amount for each of the model's resources.
pub(super) type Vector = Vec<u64>;

/// The first three resources.
pub(super) const CPU: usize = 0;
pub(super) const MEMORY: usize = 1;
pub(super) const PODS: usize = 2;

pub(super) struct Kind<'a> {
    pub pool: usize,
    /// Among the pool's kinds.
    pub position: usize,
    pub node: &'a NodeKind,
    /// The number of its zone.
    pub zone: usize,
    /// Its allocatable.
    pub whole: Vector,
    /// What a new node has left once its DaemonSets run.
    pub room: Vector,
    pub daemons: Vec<usize>,
    pub daemon_ports: Vec<&'a HostPort>,
    /// DaemonSets that are meant for it and do not fit.
    pub misfits: Vec<usize>,
    /// Karpenter chooses it for the pods.
    pub is_chosen: bool,
    /// The limits that it counts towards, each with how much.
    pub counted: Vec<(usize, u64)>,
}

/// On the capacity of whole nodes, in the resource's [`unit`].
pub(super) struct Limit {
    pub name: Resource,
    /// `None` for the whole cluster.
    pub pool: Option<usize>,
    pub min: u64,
    pub max: Option<Quantity>,
    pub most: u64,
}

pub(super) struct Group {
    pub need: Vector,
    /// For each kind, whether its labels and taints allow these pods.
    pub allowed: Rc<[bool]>,
    /// The pools with such a kind.
    pub pools: Rc<[usize]>,
    /// Only some of a pool's nodes allow them, such as those of one zone.
    pub is_pinned: bool,
    /// They prefer nodes that have none of them yet.
    pub prefers_apart: bool,
    /// None for a DaemonSet.
    pub count: u64,
    pub occasional: u64,
    /// Their cpu and memory together, in millionths of the largest node's.
    size: u64,
}

impl Group {
    pub(super) fn pods(&self) -> u64 {
        self.count.saturating_add(self.occasional)
    }

    /// Sorts first the pods that are hardest to place.
    pub(super) fn hardness(&self) -> impl Ord + use<> {
        (!self.is_pinned, self.pools.len(), Reverse(self.size))
    }
}

/// What one choice of nodes comes to.
#[derive(Clone)]
struct Choice {
    allowed: Rc<[bool]>,
    pools: Rc<[usize]>,
    is_pinned: bool,
}

impl Choice {
    fn new(choice: &NodeChoice, kinds: &[Kind], pools: &[Range<usize>]) -> Self {
        let allows = |kind: &Kind| {
            choice.selects(&kind.node.labels) && choice.untolerated(&kind.node.taints).is_none()
        };
        let allowed: Rc<[bool]> = kinds.iter().map(allows).collect();
        let of = |pool: &usize| &allowed[pools[*pool].clone()];
        let own: Rc<[usize]> = (0..pools.len()).filter(|pool| of(pool).contains(&true)).collect();
        let is_pinned =
            own.iter().any(|pool| !kinds[pools[*pool].start].is_chosen && of(pool).contains(&false));
        Self { allowed, pools: own, is_pinned }
    }
}

pub(super) struct Model<'a> {
    /// In an order that neither their names nor the order of the input have a say in.
    pub demands: Vec<&'a Demand>,
    /// Where each of those is in the input.
    pub positions: Vec<usize>,
    /// How many zones there are.
    pub zones: usize,
    pub supply: &'a Supply,
    pub resources: Vec<Resource>,
    pub kinds: Vec<Kind<'a>>,
    /// Each pool's kinds.
    pub pools: Vec<Range<usize>>,
    pub limits: Vec<Limit>,
    /// One for each demand.
    pub groups: Vec<Group>,
}

pub(super) fn unit(resource: &Resource) -> Quantity {
    if resource.is_cpu() { Quantity::MILLI } else { Quantity::ONE }
}

pub(super) fn fits(need: &[u64], free: &[u64]) -> bool {
    need.iter().zip(free).all(|(need, free)| need <= free)
}

pub(super) fn take(free: &mut [u64], need: &[u64]) {
    free.iter_mut().zip(need).for_each(|(free, need)| *free -= need);
}

pub(super) fn clashes(ports: &[HostPort], used: &[&HostPort]) -> bool {
    ports.iter().any(|port| used.iter().any(|used| port.clashes_with(used)))
}

impl<'a> Model<'a> {
    pub(super) fn new(demands: &'a [Demand], supply: &'a Supply) -> Self {
        let others: BTreeSet<_> = demands
            .iter()
            .flat_map(|demand| demand.requests.keys())
            .filter(|name| !name.is_compute())
            .collect();
        let resources: Vec<Resource> = Resource::COMPUTE
            .into_iter()
            .chain([Resource::PODS])
            .chain(others.into_iter().cloned())
            .collect();
        let vector = |amounts: &Amounts, absent: fn(&Resource) -> u64| -> Vector {
            resources
                .iter()
                .map(|name| amounts.get(name).map_or(absent(name), |amount| amount.in_units(unit(name))))
                .collect()
        };
        let nodes = supply
            .pools
            .iter()
            .enumerate()
            .flat_map(|(pool, known)| known.kinds.iter().enumerate().map(move |kind| (pool, kind)));
        // A disk's size is not part of a machine type, so unless it is given it sets no bound.
        let unstated = |name: &Resource| if name.as_str() == "ephemeral-storage" { u64::MAX } else { 0 };
        let limits = limits(supply);
        let mut zones: HashMap<&str, usize> = HashMap::new();
        let mut kinds: Vec<Kind> = nodes
            .map(|(pool, (position, node))| {
                let (daemons, daemon_ports, misfits) = Default::default();
                let (next, whole) = (zones.len(), vector(&node.allocatable, unstated));
                Kind {
                    pool,
                    position,
                    node,
                    zone: *zones.entry(node.zone()).or_insert(next),
                    room: whole.clone(),
                    whole,
                    daemons,
                    daemon_ports,
                    misfits,
                    is_chosen: supply.pools[pool].is_karpenters(),
                    counted: counted(&limits, pool, node),
                }
            })
            .collect();

        let start = |pool: usize| kinds.partition_point(|kind| kind.pool < pool);
        let pools: Vec<_> = (0..supply.pools.len()).map(|pool| start(pool)..start(pool + 1)).collect();
        let largest = [CPU, MEMORY].map(|at| kinds.iter().map(|kind| kind.whole[at]).fold(1, u64::max));
        let mut choices: HashMap<&NodeChoice, Choice> = HashMap::new();
        let group = |demand: &'a Demand| {
            let choice = &demand.placement.nodes;
            let Choice { allowed, pools, is_pinned } =
                choices.entry(choice).or_insert_with(|| Choice::new(choice, &kinds, &pools)).clone();
            let need = vector(&demand.requests, |name| u64::from(*name == Resource::PODS));
            let size =
                |at: usize| need[at].min(largest[at]).saturating_mul(1000) / largest[at].div_ceil(1000);
            let mut preferred = demand.placement.preferred_terms();
            Some(Group {
                size: size(CPU).saturating_add(size(MEMORY)),
                need,
                allowed,
                pools,
                is_pinned,
                prefers_apart: preferred.any(|term| term.matches(&demand.object, &demand.labels)),
                count: demand.pods.unwrap_or(0),
                occasional: demand.occasional,
            })
        };
        let mut groups: Vec<Option<Group>> = demands.iter().map(group).collect();
        let mut positions: Vec<usize> = (0..demands.len()).collect();
        positions.sort_by_cached_key(|at| groups[*at].as_ref().map(|group| outline(&demands[*at], group)));
        let groups: Vec<Group> = positions.iter().filter_map(|at| groups[*at].take()).collect();
        let demands: Vec<&Demand> = positions.iter().map(|at| &demands[*at]).collect();

        for (index, (demand, group)) in
            demands.iter().zip(&groups).enumerate().filter(|(_, (demand, _))| demand.pods.is_none())
        {
            for (kind, _) in kinds.iter_mut().zip(group.allowed.iter()).filter(|(_, is_allowed)| **is_allowed)
            {
                if fits(&group.need, &kind.room) && !clashes(&demand.placement.host_ports, &kind.daemon_ports)
                {
                    take(&mut kind.room, &group.need);
                    kind.daemons.push(index);
                    kind.daemon_ports.extend(&demand.placement.host_ports);
                } else {
                    kind.misfits.push(index);
                }
            }
        }
        // Karpenter launches no type that is too small for its DaemonSets.
        for kind in kinds.iter_mut().filter(|kind| kind.is_chosen) {
            if kind.misfits.iter().any(|daemon| !fits(&groups[*daemon].need, &kind.room)) {
                kind.room[PODS] = 0;
            }
        }
        Self { demands, positions, zones: zones.len(), supply, resources, kinds, pools, limits, groups }
    }

    /// Whether a new node of this kind could take one of the group's pods.
    pub(super) fn suits(&self, group: usize, kind: usize) -> bool {
        let Kind { room, daemon_ports, .. } = &self.kinds[kind];
        self.groups[group].allowed[kind]
            && fits(&self.groups[group].need, room)
            && !clashes(&self.demands[group].placement.host_ports, daemon_ports)
    }
}

/// All about a group that bears on a packing, without any name.
fn outline<'a>(demand: &'a Demand, group: &'a Group) -> impl Ord + use<'a> {
    let placement = &demand.placement;
    let term = |term: &'a PodTerm| (&term.topology_key, term.matches(&demand.object, &demand.labels));
    let ties = (
        placement.anti_affinity.iter().map(term).collect::<Vec<_>>(),
        placement.spread.iter().map(|spread| (term(&spread.term), spread.max_skew)).collect::<Vec<_>>(),
        placement.preferred_terms().map(term).collect::<Vec<_>>(),
        placement.host_ports.iter().map(|port| port.port).collect::<Vec<_>>(),
    );
    let pods = (demand.pods, demand.occasional);
    (Reverse(placement.priority), &group.need, pods, ties, placement.volumes, &group.allowed)
}

fn limits(supply: &Supply) -> Vec<Limit> {
    let limit = |name: Resource, pool, min: Option<Quantity>, max: Option<Quantity>| {
        let in_units = |amount: Quantity| amount.in_units(unit(&name));
        Limit { min: min.map_or(0, in_units), most: max.map_or(u64::MAX, in_units), name, pool, max }
    };
    let stated = supply.limits.iter().filter(|(_, bounds)| !bounds.is_unset());
    let mut all: Vec<Limit> = stated
        .map(|(name, bounds)| limit(Resource::new(name), None, bounds.min.get(), bounds.max.get()))
        .collect();
    for (index, pool) in supply.pools.iter().enumerate() {
        if let Scaling::Karpenter { limits, .. } = &pool.scaling {
            all.extend(limits.iter().map(|(name, max)| limit(name.clone(), Some(index), None, Some(*max))));
        }
    }
    all
}

fn counted(limits: &[Limit], pool: usize, node: &NodeKind) -> Vec<(usize, u64)> {
    let own = limits.iter().enumerate().filter(|(_, limit)| limit.pool.is_none_or(|only| only == pool));
    own.filter_map(|(index, limit)| {
        Some((index, node.capacity.get(&limit.name)?.in_units(unit(&limit.name))))
    })
    .collect()
}

/// A part of a whole, for heuristics only.
#[expect(clippy::cast_precision_loss)]
pub(super) fn share(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

/// The kind that would be left with the least to spare, as the cluster autoscaler chooses. Idle devices weigh most.
pub(super) fn least_waste<T>(
    model: &Model,
    options: impl Iterator<Item = (usize, T)>,
    free: fn(&T) -> &Vec<u64>,
) -> Option<(usize, T)> {
    let waste = |(kind, option): &(usize, T)| waste(model, *kind, free(option));
    options.min_by(|a, b| waste(a).total_cmp(&waste(b)))
}

pub(super) fn waste(model: &Model, kind: usize, free: &[u64]) -> f64 {
    let kind = &model.kinds[kind];
    let is_idle = |device| {
        let mut amounts = model.resources.iter().zip(free.iter().zip(&kind.room)).skip(PODS);
        amounts.all(|(name, (free, room))| name != device || free == room)
    };
    let has_idle_device = kind.node.allocatable.keys().any(|name| name.is_extended() && is_idle(name));
    f64::from(u8::from(has_idle_device)) * 2.0
        + share(free[CPU], kind.room[CPU])
        + share(free[MEMORY], kind.room[MEMORY])
}
