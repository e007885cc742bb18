//! Cluster API's pools: MachineDeployments, MachineSets, MachinePools and the workers of a Cluster's topology.

use std::collections::{BTreeMap, HashMap, HashSet};

use plimsoll_capacity::{Bounds, Capacity, Dialect, Machine, Pool, PoolOwner};
use plimsoll_core::{Code, Finding, Quantity, Resource, Span, Taint};
use plimsoll_yaml::Node;

use super::nodes::taint;
use crate::read::Object;
use crate::read::values::{amounts, count};

pub(crate) const GROUP: &str = "cluster.x-k8s.io";
const BOUND: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-";
const MANAGED_BY: &str = "cluster.x-k8s.io/replicas-managed-by";
const HINT: &str = "capacity.cluster-autoscaler.kubernetes.io/";
/// Where the infrastructure providers keep a machine's type.
const TYPE_KEYS: [&str; 7] = [
    "instanceType",
    "vmSize",
    "shape",
    "sku",
    "machineType",
    "awsLaunchTemplate.instanceType",
    "template.vmSize",
];

/// The domains of the labels that Cluster API copies from a Machine to its Node. The last two take in their subdomains.
const NODE_LABELS: [&str; 3] =
    ["node-role.kubernetes.io", "node-restriction.kubernetes.io", "node.cluster.x-k8s.io"];
/// The labels with which a topology names the worker that an object was made for.
const WORKER_LABELS: [&str; 2] =
    ["topology.cluster.x-k8s.io/deployment-name", "topology.cluster.x-k8s.io/pool-name"];

/// A namespace, a kind and a name.
type TemplateKey = [String; 3];

#[derive(Default)]
pub(crate) struct ClusterApi {
    /// By namespace and cluster, each with the template that it names.
    pools: BTreeMap<[String; 2], Vec<(Pool, Option<TemplateKey>)>>,
    templates: HashMap<TemplateKey, Machine>,
    /// The workers of topologies, by namespace and cluster.
    workers: Vec<([String; 2], Pool)>,
    /// The namespaces, clusters and names of the workers whose own objects are in the input.
    made: HashSet<([String; 2], String)>,
}

impl ClusterApi {
    pub(crate) fn add(&mut self, object: &Object) -> Vec<Finding> {
        let (node, id) = (object.node, &object.id);
        let mut findings = Vec::new();
        let key = |cluster: &str| [id.namespace.to_string(), cluster.into()];
        // What a cluster reports is no manifest that anyone applies.
        let is_manifest = node.at("metadata.uid").is_none();
        match (id.api_group.as_str(), id.kind.as_str()) {
            (GROUP, "MachineSet") if node.at("metadata.ownerReferences").is_some() => {}
            (GROUP, "MachineDeployment" | "MachineSet" | "MachinePool") => {
                let mut pool =
                    pool(&id.name, object.span, node.at("metadata.annotations"), node.at("spec.replicas"));
                let zones =
                    node.items_at("spec.failureDomains").chain(node.at("spec.template.spec.failureDomain"));
                pool.zones = zones.filter_map(Node::text).map(String::from).collect();
                findings.extend(faults(&pool, node.at("spec.replicas").filter(|_| is_manifest)));
                let reference =
                    |key| node.at("spec.template.spec.infrastructureRef")?.text_at(key).map(String::from);
                let template = reference("kind")
                    .zip(reference("name"))
                    .map(|(kind, name)| [id.namespace.to_string(), kind, name]);
                add_to_nodes(
                    &mut pool,
                    node.at("spec.template.metadata"),
                    node.at("spec.template.spec.taints"),
                );
                let cluster = key(node.text_at("spec.clusterName").unwrap_or_default());
                let worker =
                    WORKER_LABELS.iter().find_map(|label| node.at("metadata.labels")?.get(label)?.text());
                self.made.extend(worker.map(|worker| (cluster.clone(), worker.into())));
                self.pools.entry(cluster).or_default().push((pool, template));
            }
            (GROUP, "Cluster") => {
                for worker in ["machineDeployments", "machinePools"]
                    .iter()
                    .flat_map(|key| node.items_at(&format!("spec.topology.workers.{key}")))
                {
                    let name = worker.get("name").unwrap_or(worker);
                    let mut pool = pool(
                        name.text().unwrap_or_default(),
                        name.span(),
                        worker.at("metadata.annotations"),
                        worker.get("replicas"),
                    );
                    findings.extend(faults(&pool, worker.get("replicas")));
                    add_to_nodes(&mut pool, worker.get("metadata"), worker.get("taints"));
                    let zones = worker.items_at("failureDomains").chain(worker.get("failureDomain"));
                    pool.zones = zones.filter_map(Node::text).map(String::from).collect();
                    self.workers.push((key(&id.name), pool));
                }
            }
            ("infrastructure.cluster.x-k8s.io", kind) => {
                if let Some(spec) = node.at("spec.template.spec").or(node.get("spec")) {
                    let r#type = TYPE_KEYS
                        .iter()
                        .find_map(|key| spec.text_at(key))
                        .filter(|name| !plimsoll_core::text::is_placeholder(name));
                    let amount = |key, unit| format!("{}{unit}", spec.text_at(key)?).parse().ok();
                    let (ocpus, memory) =
                        (amount("shapeConfig.ocpus", ""), amount("shapeConfig.memoryInGBs", "Gi"));
                    let mut resources: BTreeMap<Resource, Quantity> =
                        amounts(node, "status.capacity").collect();
                    let (cpu, memory) =
                        (resources.remove(&Resource::CPU), resources.remove(&Resource::MEMORY).or(memory));
                    let resources = resources.into_iter().filter(|(name, _)| name.is_extended()).collect();
                    let r#type = r#type.map(String::from);
                    let machine = Machine { r#type, cpu, memory, ocpus, resources, ..Machine::default() };
                    self.templates
                        .insert([id.namespace.to_string(), kind.into(), id.name.to_string()], machine);
                }
            }
            _ => {}
        }
        findings
    }

    pub(crate) fn into_capacities(mut self) -> impl Iterator<Item = Capacity> {
        for (cluster, pool) in std::mem::take(&mut self.workers) {
            if !self.made.contains(&(cluster.clone(), pool.name.clone())) {
                self.pools.entry(cluster).or_default().push((pool, None));
            }
        }
        self.pools.into_iter().map(move |([_, name], pools)| {
            let with_template = |(mut pool, template): (Pool, Option<TemplateKey>)| {
                if let Some(known) = template.and_then(|key| self.templates.get(&key)) {
                    // The autoscaler's annotations come before what the template reports.
                    let own = pool.machine;
                    let resources = known.resources.clone().into_iter().chain(own.resources).collect();
                    let (cpu, memory) = (own.cpu.or(known.cpu), own.memory.or(known.memory));
                    pool.machine = Machine { cpu, memory, resources, ..known.clone() };
                }
                pool
            };
            let pools: Vec<Pool> = pools.into_iter().map(with_template).collect();
            let span = pools.first().map(|pool| pool.span).unwrap_or_default();
            Capacity { name, span, dialect: Dialect::ClusterApi, pools, ..Capacity::default() }
        })
    }
}

/// The labels and taints that a pool's Machines pass on to their Nodes.
fn add_to_nodes(pool: &mut Pool, metadata: Option<Node>, taints: Option<Node>) {
    let reaches_node = |key: &str| {
        let domain = key.split('/').next().unwrap_or_default();
        let is_below = |known: &&str| domain.strip_suffix(known).is_some_and(|sub| sub.ends_with('.'));
        NODE_LABELS.contains(&domain) || NODE_LABELS[1..].iter().any(is_below)
    };
    let labels = crate::read::labels(metadata).into_iter().filter(|(key, _)| reaches_node(key));
    pool.labels.extend(labels);
    // One that is only set when the Node starts is there to be taken off.
    let stays = |item: &Node| item.text_at("propagation") != Some("OnInitialization");
    let taints: Vec<Taint> =
        taints.into_iter().flat_map(Node::items).filter(stays).filter_map(taint).collect();
    pool.taints.retain(|known| !taints.contains(known));
    pool.taints.extend(taints);
}

fn pool(name: &str, span: Span, annotations: Option<Node>, replicas: Option<Node>) -> Pool {
    let annotation = |key: &str| annotations?.get(key);
    let hint = |key: &str| annotation(&format!("{HINT}{key}"))?.text();
    let amount = |key| hint(key)?.parse::<Quantity>().ok();
    let [min, max] = ["min-size", "max-size"].map(|key| count(annotation(&format!("{BOUND}{key}"))));
    // The autoscaler wants both annotations.
    let (owner, size, bounds) = if !min.is_unset() && !max.is_unset() {
        (PoolOwner::Autoscaler, count(replicas), Bounds { min, max })
    } else if annotation(MANAGED_BY).is_some() {
        (PoolOwner::Autoscaler, count(replicas), Bounds::UNKNOWN)
    } else {
        (PoolOwner::User, count(replicas).or_value(1), Bounds::default())
    };
    let gpus =
        amount("gpu-count").map(|count| (Resource::new(hint("gpu-type").unwrap_or(Machine::GPU)), count));
    let listed = |key| hint(key).unwrap_or_default().split(',');
    Pool {
        name: name.into(),
        span,
        machine: Machine {
            cpu: amount("cpu"),
            memory: amount("memory"),
            resources: gpus.into_iter().collect(),
            ..Machine::default()
        },
        owner,
        size,
        bounds,
        labels: listed("labels")
            .filter_map(|pair| pair.split_once('='))
            .map(|(key, value)| (key.trim().into(), value.into()))
            .collect(),
        taints: listed("taints").filter_map(Taint::parse).collect(),
        max_pods: hint("maxPods").and_then(|pods| pods.parse().ok()),
        ..Pool::default()
    }
}

fn faults(pool: &Pool, replicas: Option<Node>) -> impl Iterator<Item = Finding> + use<> {
    let has_bounds = !(pool.bounds.min.is_unknown() && pool.bounds.max.is_unknown());
    let reset = replicas.filter(|_| pool.owner == PoolOwner::Autoscaler && has_bounds).map(|replicas| {
        let message = format!("every apply will reset autoscaled pool {} to its `replicas`", pool.name);
        Finding::new(Code::AutoscaledMachineReplicas, replicas.span(), message)
            .related(pool.bounds.max.span(), "the cluster autoscaler owns the size")
            .help("remove `replicas`; with both annotations in place, Cluster API keeps the present size")
    });
    reset.into_iter().chain(plimsoll_capacity::inverted(&format!("pool {}", pool.name), pool.bounds))
}
