//! The nodes on offer: from declared pools, or from the Nodes that a cluster has.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use compact_str::CompactString;
use plimsoll_core::placement::{HOSTNAME_LABEL, ZONE_LABEL};
use plimsoll_core::{Code, Finding, Labels, Quantity, Resource, Span, Taint};

use super::reserve::reservation;
use crate::{Capacity, Cloud, Limits, Machine, Pool, choice, machine_types};

const INSTANCE_TYPE_LABEL: &str = "node.kubernetes.io/instance-type";
/// The labels by which each cloud, and Karpenter, names a node's pool.
const POOL_LABELS: [(Option<Cloud>, &str); 6] = [
    (Some(Cloud::Gke), "cloud.google.com/gke-nodepool"),
    (Some(Cloud::Eks), "eks.amazonaws.com/nodegroup"),
    (Some(Cloud::Aks), "kubernetes.azure.com/agentpool"),
    (Some(Cloud::Aks), "agentpool"),
    (Some(Cloud::Oke), "oke.oraclecloud.com/pool.name"),
    (None, "karpenter.sh/nodepool"),
];

pub type Amounts = BTreeMap<Resource, Quantity>;

/// A Node object, or what a pool's nodes in one zone will be.
#[derive(Clone, Debug, Default)]
pub struct NodeKind {
    pub labels: Labels,
    pub taints: Vec<Taint>,
    /// What counts towards the cluster's limits: `cpu`, `memory` and its type of GPU.
    pub capacity: Amounts,
    pub allocatable: Amounts,
    /// How many there are, if they exist already.
    pub existing: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct NodePool {
    pub name: String,
    pub machine: String,
    pub min: u64,
    pub max: Option<u64>,
    /// Its allocatable is worked out from a nominal size.
    pub is_estimate: bool,
    pub kinds: Vec<NodeKind>,
}

#[derive(Clone, Debug, Default)]
pub struct Supply {
    pub pools: Vec<NodePool>,
    pub limits: Limits,
    pub not_modelled: Vec<&'static str>,
    /// The pools that may grow beyond their `max`, by a number that is unknown.
    pub open_pools: Vec<String>,
}

impl NodeKind {
    fn pool_name(&self) -> &str {
        let mut keys = POOL_LABELS.iter().map(|(_, key)| *key).chain([INSTANCE_TYPE_LABEL]);
        keys.find_map(|key| self.labels.get(key)).map_or("nodes", CompactString::as_str)
    }
}

impl Supply {
    /// Declared pools if there are any, and else the nodes as they are. Of a node's labels, only `keys` matter.
    pub fn new(
        capacities: &[Capacity],
        nodes: &[NodeKind],
        keys: &BTreeSet<&str>,
    ) -> Result<Self, Box<Finding>> {
        let mut supply = Self::default();
        for capacity in capacities {
            if supply.limits.is_unset() {
                supply.limits = capacity.limits_in_force();
            }
            if capacity.auto_provisioning.as_ref().is_some_and(crate::AutoProvisioning::is_enabled) {
                supply.not_modelled.push("node auto-provisioning");
            }
        }
        // An unknown bound is not the same as none, so only the nodes that are sure to come are counted.
        let is_limit_unknown = supply.limits.iter().any(|(_, bounds)| bounds.max.is_unknown());
        for (capacity, pool) in choice::pools(capacities)? {
            let mut planned = planned_pool(capacity.cloud, &pool, nodes)?;
            let sure = Some(pool.sure_nodes());
            if pool.range().max.is_unknown() || is_limit_unknown && planned.max != sure {
                planned.max = sure;
                supply.open_pools.push(pool.name);
            }
            supply.pools.push(planned);
        }
        if supply.pools.is_empty() {
            supply.pools = existing_pools(nodes, keys);
        }
        Ok(supply)
    }

    /// The same pools free to have any size, and with this machine in all that have no devices.
    pub fn rescaled(&self, machine: Option<&str>, cloud: Option<Cloud>) -> Result<Self, Box<Finding>> {
        let mut supply = Self { limits: Limits::default(), ..self.clone() };
        for pool in &mut supply.pools {
            (pool.min, pool.max) = (0, None);
            for kind in &mut pool.kinds {
                kind.existing = None;
                if let Some(name) = machine.filter(|_| !kind.allocatable.keys().any(Resource::is_extended)) {
                    let machine = Machine { r#type: Some(name.into()), ..Machine::default() };
                    let sized = sized_kind(cloud_of(name).or(cloud), &Pool { machine, ..Pool::default() })?;
                    (kind.capacity, kind.allocatable) = (sized.capacity, sized.allocatable);
                    kind.labels.extend(sized.labels);
                }
            }
        }
        Ok(supply)
    }
}

fn cloud_of(machine: &str) -> Option<Cloud> {
    let signs = [("Standard_", Cloud::Aks), ("VM.", Cloud::Oke), (".", Cloud::Eks), ("-", Cloud::Gke)];
    signs.into_iter().find(|(sign, _)| machine.contains(sign)).map(|(_, cloud)| cloud)
}

fn planned_pool(cloud: Option<Cloud>, pool: &Pool, nodes: &[NodeKind]) -> Result<NodePool, Box<Finding>> {
    let type_name = pool.machine.r#type.as_deref();
    let cloud = cloud.or(type_name.and_then(cloud_of));
    let has_type = |node: &&NodeKind| {
        type_name.is_none_or(|name| node.labels.get(INSTANCE_TYPE_LABEL).is_none_or(|own| own == name))
    };
    let live = nodes.iter().filter(has_type).find(|node| node.pool_name() == pool.name);
    let mut kind = match live {
        Some(node) => NodeKind { existing: None, taints: Vec::new(), ..node.clone() },
        None => sized_kind(cloud, pool)?,
    };
    kind.labels.remove(HOSTNAME_LABEL);
    kind.labels.extend(
        POOL_LABELS
            .iter()
            .filter(|(of, _)| of.is_some() && *of == cloud)
            .map(|(_, key)| ((*key).into(), pool.name.as_str().into())),
    );
    kind.labels.extend(pool.labels.clone());
    kind.taints.clone_from(&pool.taints);
    let in_zone = |zone: &String| {
        let mut kind = kind.clone();
        kind.labels.insert(ZONE_LABEL.into(), zone.into());
        kind
    };
    let mut kinds: Vec<NodeKind> = pool.zones.iter().map(in_zone).collect();
    if kinds.is_empty() {
        // Every cloud's nodes have a zone. Without a list, they are taken to share one.
        kind.labels.entry(ZONE_LABEL.into()).or_default();
        kinds.push(kind);
    }
    let range = pool.range();
    Ok(NodePool {
        name: pool.name.clone(),
        machine: type_name.unwrap_or_default().into(),
        min: range.min.get().unwrap_or(0),
        max: range.max.get(),
        is_estimate: live.is_none() && pool.machine.allocatable.is_empty(),
        kinds,
    })
}

/// A node of the pool's machine, with the labels that follow from that alone.
fn sized_kind(cloud: Option<Cloud>, pool: &Pool) -> Result<NodeKind, Box<Finding>> {
    let machine = &pool.machine;
    let name = machine.r#type.as_deref().unwrap_or_default();
    let (cpu, memory) = machine
        .counted("cpu")
        .zip(machine.counted("memory"))
        .ok_or_else(|| unknown_machine(pool.span, &pool.name, name))?;
    let kept = reservation(cloud, machine, cpu, memory, pool.max_pods);
    let mut allocatable = machine.allocatable.clone();
    if allocatable.is_empty() {
        let left = |whole: Quantity, kept: Quantity| (whole - kept).max(Quantity::ZERO);
        allocatable =
            [(Resource::CPU, left(cpu, kept.cpu)), (Resource::MEMORY, left(memory, kept.memory))].into();
    }
    let built_in_gpus = machine_types::listed(name)
        .filter(|row| row.3 > 0)
        .map(|row| (Resource::new(Machine::GPU), Quantity::ONE.times(row.3)));
    for (resource, amount) in machine
        .resources
        .clone()
        .into_iter()
        .chain(built_in_gpus)
        .chain([(Resource::PODS, Quantity::ONE.times(kept.max_pods))])
    {
        allocatable.entry(resource).or_insert(amount);
    }
    let gpus = machine
        .gpu_type
        .as_deref()
        .and_then(|name| Some((Resource::new(name), *allocatable.get(&Resource::new(Machine::GPU))?)));
    let labels = [
        ("kubernetes.io/os", "linux"),
        ("kubernetes.io/arch", architecture(name)),
        (INSTANCE_TYPE_LABEL, name),
    ]
    .into_iter();
    let labels = labels.chain(
        machine
            .gpu_type
            .as_deref()
            .filter(|_| cloud == Some(Cloud::Gke))
            .map(|name| ("cloud.google.com/gke-accelerator", name)),
    );
    Ok(NodeKind {
        labels: labels
            .filter(|(_, value)| !value.is_empty())
            .map(|(key, value)| (key.into(), value.into()))
            .collect(),
        capacity: [(Resource::CPU, cpu), (Resource::MEMORY, memory)].into_iter().chain(gpus).collect(),
        allocatable,
        ..NodeKind::default()
    })
}

fn architecture(machine: &str) -> &'static str {
    let is_graviton =
        machine.split_once('.').is_some_and(|(family, _)| family.as_bytes().get(2) == Some(&b'g'));
    let is_cobalt = machine.strip_prefix("Standard_").is_some_and(|size| size.contains('p'));
    let is_ampere = ["t2a-", "c4a-", "VM.Standard.A"].iter().any(|prefix| machine.starts_with(prefix));
    if is_graviton || is_cobalt || is_ampere { "arm64" } else { "amd64" }
}

fn unknown_machine(span: Span, pool: &str, machine: &str) -> Box<Finding> {
    let message = if machine.is_empty() {
        format!("pool {pool} has no machine")
    } else {
        format!("the size of machine type `{machine}` is not known")
    };
    let name = if pool.is_empty() { "NAME" } else { pool };
    let help = format!(
        "give its size in a ClusterCapacity: pools: [{{name: {name}, machine: {{cpu: 8, memory: 32Gi}}}}]"
    );
    Box::new(Finding::new(Code::UnknownMachine, span, message).help(help))
}

/// Nodes that differ in nothing that any pod looks at are one kind.
fn existing_pools(nodes: &[NodeKind], keys: &BTreeSet<&str>) -> Vec<NodePool> {
    let mut pools: BTreeMap<&str, NodePool> = BTreeMap::new();
    let mut positions = HashMap::new();
    for node in nodes {
        let pool = pools.entry(node.pool_name()).or_insert_with(|| NodePool {
            name: node.pool_name().into(),
            machine: node.labels.get(INSTANCE_TYPE_LABEL).map(ToString::to_string).unwrap_or_default(),
            min: 0,
            max: None,
            is_estimate: false,
            kinds: Vec::new(),
        });
        let mut kind = NodeKind { existing: Some(0), ..node.clone() };
        kind.labels.retain(|key, _| keys.contains(key.as_str()) || key == ZONE_LABEL);
        let position = *positions.entry(format!("{} {kind:?}", pool.name)).or_insert_with(|| {
            pool.kinds.push(kind);
            pool.kinds.len() - 1
        });
        pool.kinds[position].existing = pool.kinds[position].existing.map(|count| count + 1);
        pool.min += 1;
        pool.max = Some(pool.min);
    }
    pools.into_values().collect()
}
