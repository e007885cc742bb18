//! A packing, summed up by pool. Every format prints this.

use std::collections::BTreeMap;

use plimsoll_base::{Unread, UnreadKind};
use plimsoll_capacity::Money;
use plimsoll_capacity::fit::{Amounts, Demand, NodeKind, PackedNode, Packing, Supply, SupplyPool};
use plimsoll_core::placement::ZONE_LABEL;
use plimsoll_core::quota_use::QuotaUse;
use plimsoll_core::scenario::Scenario;
use plimsoll_core::{ObjectRef, Quantity, Resource};
use serde::Serialize;

use super::cost::{self, Bill};
use super::{Cheapest, Running};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// True if the scheduler will place every pod, and false if no packing can.
    pub fits: Option<bool>,
    /// Why `fits` is `None`, and what would settle it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Which pods there are.
    #[serde(skip)]
    pub scenario: Scenario,
    #[serde(rename = "scenario")]
    question: Question,
    /// Empty if the zones have no names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lost_zone: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running: Option<Running>,
    #[serde(flatten)]
    pub bill: Bill,
    pub pools: Vec<PoolReport>,
    /// Of a live cluster in which all fits, the nodes that are not needed.
    #[serde(rename = "removableNodes", skip_serializing_if = "Option::is_none")]
    pub could_go: Option<Vec<String>>,
    pub unplaced: Vec<UnplacedReport>,
    /// How many pods the cloud is taken to run by itself.
    pub system_pods: u64,
    pub limits: Vec<Limit>,
    pub quotas: Vec<QuotaUse>,
    pub not_modelled: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub comparison: Vec<Comparison>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cheapest: Option<Cheapest>,
    /// The server or a quota refuses some pod, whatever the nodes are.
    #[serde(skip)]
    is_refused: bool,
    /// Only a source that is out of reach puts the verdict in doubt.
    #[serde(skip)]
    fits_as_read: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
enum Question {
    ZoneLoss,
    #[serde(untagged)]
    Pods(Scenario),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolReport {
    pub name: String,
    pub machine: String,
    /// The number of nodes of each type.
    pub machines: BTreeMap<String, u64>,
    /// Those that the cluster will have.
    pub nodes: u64,
    /// Those of the tightest packing.
    pub fewest_nodes: u64,
    /// Nodes that only the pool's size or minimum keeps.
    pub idle_nodes: u64,
    pub min: u64,
    pub max: Option<u64>,
    pub estimated: bool,
    /// Its nodes come from a model of Karpenter.
    pub modelled: bool,
    pub monthly_cost: Option<Money>,
    pub idle_cost: Option<Money>,
    pub allocatable: Amounts,
    /// With DaemonSets, and with `pods`.
    pub requested: Amounts,
    /// The resource that is fullest.
    pub binds: Option<Resource>,
    /// Cpu and memory that is free on nodes where another resource has run out.
    pub stranded: Amounts,
}

#[derive(Serialize)]
pub struct UnplacedReport {
    pub object: ObjectRef,
    pub pods: u64,
    pub reason: String,
}

#[derive(Serialize)]
pub struct Limit {
    pub name: Resource,
    pub used: Quantity,
    pub min: Option<Quantity>,
    pub max: Option<Quantity>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// `None` for the pools' own machines.
    pub machine: Option<String>,
    pub nodes: u64,
    pub capacity: Amounts,
    pub allocatable: Amounts,
    pub requested: Amounts,
    pub unplaced: u64,
    pub monthly_cost: Option<Money>,
}

/// A node that has this little of a resource left can take no ordinary pod.
const EXHAUSTED: f64 = 0.95;

fn add(sum: &mut Amounts, amounts: &Amounts, times: u64) {
    for (resource, amount) in amounts {
        let total = sum.entry(resource.clone()).or_default();
        *total = *total + amount.times(times);
    }
}

/// From 0 to 1, or above where it is over.
pub fn fraction(part: Option<&Quantity>, whole: Option<&Quantity>) -> f64 {
    match part.zip(whole).filter(|(part, _)| part.is_positive()) {
        Some((part, whole)) => (part.approximate() / whole.approximate()).min(99.99),
        None => 0.0,
    }
}

pub fn requested(demands: &[Demand], pods: &[(usize, u64)]) -> Amounts {
    let mut sum =
        Amounts::from([(Resource::PODS, Quantity::ONE.times(pods.iter().map(|(_, count)| count).sum()))]);
    for (demand, count) in pods {
        add(&mut sum, &demands[*demand].requests, *count);
    }
    sum
}

impl PoolReport {
    pub fn fullness(&self, resource: &Resource) -> f64 {
        fraction(self.requested.get(resource), self.allocatable.get(resource))
    }

    fn new(pool: &SupplyPool, fewest_nodes: u64) -> Self {
        let (allocatable, requested, stranded) = Default::default();
        let SupplyPool { name, machine, min, max, is_estimate, .. } = pool;
        Self {
            name: name.clone(),
            machine: machine.clone(),
            nodes: 0,
            fewest_nodes,
            idle_nodes: 0,
            min: *min,
            max: *max,
            estimated: *is_estimate,
            modelled: pool.is_karpenters(),
            machines: BTreeMap::new(),
            monthly_cost: None,
            idle_cost: None,
            allocatable,
            requested,
            binds: None,
            stranded,
        }
    }

    fn add(&mut self, demands: &[Demand], node: &PackedNode, kind: &NodeKind) {
        let allocatable = &kind.allocatable;
        if !kind.machine.is_empty() {
            *self.machines.entry(kind.machine.to_string()).or_default() += 1;
        }
        let used = requested(demands, &node.pods);
        self.nodes += 1;
        self.idle_nodes += u64::from(node.is_idle);
        let is_exhausted = |resource| fraction(used.get(resource), allocatable.get(resource)) >= EXHAUSTED;
        let is_full = used.keys().any(|resource| !resource.is_exclusive() && is_exhausted(resource));
        for (resource, all) in allocatable
            .iter()
            .filter(|(resource, _)| is_full && resource.is_compute() && !is_exhausted(resource))
        {
            add(
                &mut self.stranded,
                &[(resource.clone(), *all - used.get(resource).copied().unwrap_or_default())].into(),
                1,
            );
        }
        add(&mut self.allocatable, allocatable, 1);
        add(&mut self.requested, &used, 1);
    }
}

fn pools(demands: &[Demand], supply: &Supply, packing: &Packing) -> Vec<PoolReport> {
    let mut pools: Vec<PoolReport> = supply
        .pools
        .iter()
        .zip(&packing.fewest)
        .map(|(pool, fewest)| PoolReport::new(pool, *fewest))
        .collect();
    for node in &packing.nodes {
        pools[node.pool].add(demands, node, &supply.pools[node.pool].kinds[node.kind]);
    }
    for pool in pools.iter_mut().filter(|pool| pool.idle_nodes < pool.nodes) {
        pool.binds =
            pool.requested.keys().max_by(|a, b| pool.fullness(a).total_cmp(&pool.fullness(b))).cloned();
    }
    pools
}

fn capacity(supply: &Supply, packing: &Packing) -> Amounts {
    let mut sum = Amounts::new();
    packing
        .nodes
        .iter()
        .for_each(|node| add(&mut sum, &supply.pools[node.pool].kinds[node.kind].capacity, 1));
    sum
}

impl Report {
    pub(super) fn new(
        scenario: Scenario,
        demands: &[Demand],
        supply: &Supply,
        packing: &Packing,
        bill: Bill,
        quotas: Vec<QuotaUse>,
        mut unplaced: Vec<UnplacedReport>,
    ) -> Self {
        let has_refused = !unplaced.is_empty();
        unplaced.extend(packing.unplaced.iter().map(|left| UnplacedReport {
            object: demands[left.demand].object.clone(),
            pods: left.pods,
            reason: left.reason.clone(),
        }));
        let capacity = capacity(supply, packing);
        let limits = supply.limits.iter().filter(|(_, bounds)| !bounds.is_unset()).map(|(name, bounds)| {
            let name = Resource::new(name);
            Limit {
                used: capacity.get(&name).copied().unwrap_or_default(),
                name,
                min: bounds.min.get(),
                max: bounds.max.get(),
            }
        });
        let lacks_disk = supply
            .pools
            .iter()
            .flat_map(|pool| &pool.kinds)
            .any(|kind| !kind.allocatable.contains_key(&Resource::new("ephemeral-storage")));
        let uses_disk =
            demands.iter().any(|demand| demand.requests.contains_key(&Resource::new("ephemeral-storage")));
        let disks = (lacks_disk && uses_disk).then_some("ephemeral storage, where a pool does not state it");
        let is_within_quotas = quotas.iter().all(|gauge| gauge.used(scenario) <= gauge.hard);
        let may_grow = !supply.open_pools.is_empty() && !packing.unplaced.is_empty();
        let open = supply.open_pools.iter().filter(|_| may_grow);
        let open = open.map(|pool| format!("the growth of pool {pool}, whose maximum is not known"));
        let mut pools = pools(demands, supply, packing);
        let grown = supply
            .pools
            .iter()
            .zip(&pools)
            .filter(|(known, pool)| known.has_unknown_owner && pool.nodes > pool.min);
        let grown: Vec<String> = grown
            .map(|(pool, _)| format!("what scales pool {}, which must grow from {}", pool.name, pool.min))
            .collect();
        for (pool, cost) in pools.iter_mut().zip(&bill.pools) {
            (pool.monthly_cost, pool.idle_cost) = cost.map(|[all, idle]| (all, idle)).unzip();
        }
        let placed = packing.nodes.iter().flat_map(|node| &node.pods);
        Self {
            fits: Some(unplaced.is_empty() && is_within_quotas),
            reason: None,
            running: None,
            could_go: None,
            is_refused: has_refused || !is_within_quotas,
            fits_as_read: false,
            scenario,
            question: Question::Pods(scenario),
            lost_zone: None,
            bill,
            cheapest: None,
            pools,
            unplaced,
            system_pods: placed.filter(|(demand, _)| demands[*demand].is_clouds).map(|(_, pods)| pods).sum(),
            limits: limits.collect(),
            quotas,
            not_modelled: supply
                .not_modelled
                .iter()
                .cloned()
                .chain(disks.map(Into::into))
                .chain(open)
                .chain(grown)
                .collect(),
            comparison: Vec::new(),
        }
    }

    /// The pods of a source that was not built need room too, and may fit on no node.
    pub fn doubt_unread(&mut self, unread: &[&Unread], has_workloads: bool) {
        let fault = unread.iter().find(|it| it.kind == UnreadKind::BuildFailed || !has_workloads);
        let missing = fault.or_else(|| unread.iter().find(|it| !it.outputs.is_empty()));
        if let Some(missing) = missing.filter(|_| self.fits == Some(true)) {
            self.put_in_doubt(Some(format!("{} is not read", missing.what)));
            self.fits_as_read = fault.is_none();
        }
    }

    /// A source that is only out of reach is a warning, and fails a run if that is denied.
    pub fn fails(&self) -> bool {
        self.fits != Some(true) && !self.fits_as_read
    }

    pub(super) fn put_in_doubt(&mut self, reason: Option<String>) {
        if reason.is_some() && !self.is_refused {
            (self.fits, self.reason) = (None, reason);
        }
    }

    pub(super) fn lose(&mut self, zone: String, running: Option<Running>, demands: &[Demand]) {
        (self.question, self.lost_zone, self.running) = (Question::ZoneLoss, Some(zone), running);
        let mut spreads = demands.iter().flat_map(|demand| &demand.placement.spread);
        if spreads.any(|spread| spread.term.topology_key == ZONE_LABEL) {
            self.not_modelled.push(
                "the lost zone as a place to spread over, which it is until its Nodes are deleted".into(),
            );
        }
    }

    pub fn nodes(&self) -> u64 {
        self.pools.iter().map(|pool| pool.nodes).sum()
    }

    pub fn unplaced_pods(&self) -> u64 {
        self.unplaced.iter().map(|unplaced| unplaced.pods).sum()
    }

    /// "12 pods fit on 4 nodes at steady state."
    pub fn verdict(&self) -> String {
        use plimsoll_core::text::count;
        let placed: u64 = self
            .pools
            .iter()
            .filter_map(|pool| pool.requested.get(&Resource::PODS))
            .map(|pods| pods.in_units(Quantity::ONE))
            .sum();
        let by_pod = self.bill.billed_by_pod.as_ref();
        let placed = placed.saturating_sub(self.system_pods).saturating_add(by_pod.map_or(0, |all| all.pods));
        let nodes = (!self.pools.is_empty() || by_pod.is_none()).then(|| count(self.nodes(), "node"));
        let nodes = plimsoll_core::text::list(
            nodes.into_iter().chain(by_pod.map(|all| all.service.name().into())),
            "and",
        );
        let when = match self.lost_zone.as_deref() {
            Some(zone) if zone.is_empty() || zone.ends_with(']') => "with a zone gone".into(),
            Some(zone) => format!("with zone {zone} gone"),
            None => self.scenario.phrase().to_owned(),
        };
        let verb = if placed == 1 { "fits" } else { "fit" };
        let (verb, but) = match (self.unplaced_pods(), &self.reason) {
            (0, Some(reason)) => {
                ("can be packed", format!(", but whether all will run is not known: {reason}"))
            }
            (left, Some(reason)) => (verb, format!(", and whether {left} more would is not known: {reason}")),
            (0, None) if self.fits == Some(true) => (verb, String::new()),
            (0, None) => (verb, ", but a quota will refuse some".into()),
            (left, None) => {
                (verb, format!(", and {left} more {} not", if left == 1 { "does" } else { "do" }))
            }
        };
        let running = self.running.as_ref().filter(|running| running.nodes > 0).map(Running::sentence);
        format!("{} {verb} on {nodes} {when}{but}.{}", count(placed, "pod"), running.unwrap_or_default())
    }
}

impl Comparison {
    pub(super) fn new(machine: Option<&str>, demands: &[Demand], supply: &Supply, packing: &Packing) -> Self {
        let (mut allocatable, mut requested) = Default::default();
        for pool in pools(demands, supply, packing) {
            add(&mut allocatable, &pool.allocatable, 1);
            add(&mut requested, &pool.requested, 1);
        }
        let unplaced = packing.unplaced.iter().map(|unplaced| unplaced.pods).sum();
        Self {
            machine: machine.map(Into::into),
            nodes: packing.nodes.len() as u64,
            capacity: capacity(supply, packing),
            allocatable,
            requested,
            unplaced,
            monthly_cost: cost::of_pools(supply, packing).into_iter().sum(),
        }
    }
}
