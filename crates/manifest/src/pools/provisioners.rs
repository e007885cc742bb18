//! The pools in eksctl's and kOps's own files.

use std::collections::{BTreeMap, HashMap};

use plimsoll_capacity::karpenter::NodePool;
use plimsoll_capacity::{Billing, Bounds, Capacity, Cloud, Dialect, Machine, Pool, PoolOwner, Setup, guard};
use plimsoll_core::autoscaler::AUTOSCALER_TAG;
use plimsoll_core::{Finding, Labels, Quantity, Span, Taint, text};
use plimsoll_yaml::Node;

use super::nodes::taint;
use crate::read::Object;
use crate::read::values::{count, is_on, texts};

pub(crate) const EKSCTL: &str = "eksctl.io";
pub(crate) const KOPS: &str = "kops.k8s.io";
/// Of both tools.
const DEFAULT_SIZE: u64 = 2;

#[derive(Default)]
pub(crate) struct Provisioners {
    /// Each pool has the owner that its file proves, and after it the one that only seems so.
    eksctl: Vec<(Capacity, PoolOwner)>,
    kops_clusters: HashMap<String, KopsCluster>,
    /// By cluster, each with its subnets.
    kops_groups: BTreeMap<String, Vec<(Pool, Vec<String>)>>,
}

struct KopsCluster {
    has_autoscaler: bool,
    /// By subnet.
    zones: HashMap<String, String>,
    max_pods: Option<u64>,
}

fn labels(node: Node, path: &str) -> Labels {
    let entries = node.entries_at(path).into_iter();
    entries.filter_map(|entry| Some((entry.name().into(), entry.value.text()?.into()))).collect()
}

fn machine(r#type: Option<&str>) -> Machine {
    Machine {
        r#type: r#type.filter(|name| !text::is_placeholder(name)).map(String::from),
        ..Machine::default()
    }
}

/// Equal bounds leave an autoscaler nothing to decide.
fn owner(bounds: Bounds<u64>, is_autoscaled: bool) -> PoolOwner {
    match bounds.min.get() {
        Some(min) if Some(min) == bounds.max.get() => PoolOwner::User,
        _ if is_autoscaled => PoolOwner::Autoscaler,
        _ => PoolOwner::Unknown,
    }
}

fn faults<'p>(pools: impl IntoIterator<Item = &'p Pool>) -> Vec<Finding> {
    let fault = |pool: &Pool| plimsoll_capacity::inverted(&format!("pool {}", pool.name), pool.bounds);
    pools.into_iter().filter_map(fault).collect()
}

impl Provisioners {
    pub(crate) fn add(&mut self, object: &Object) -> Vec<Finding> {
        let node = object.node;
        match (object.id.api_group.as_str(), object.id.kind.as_str()) {
            (EKSCTL, "ClusterConfig") => {
                let capacity = eksctl(&object.id.name, object.span, node);
                let faults = faults(&capacity.pools);
                let seems =
                    if node.get("karpenter").is_some() { PoolOwner::User } else { PoolOwner::Unknown };
                self.eksctl.push((capacity, seems));
                faults
            }
            (KOPS, "Cluster") => {
                let zone =
                    |subnet: Node| Some((subnet.text_at("name")?.into(), subnet.text_at("zone")?.into()));
                let cluster = KopsCluster {
                    has_autoscaler: is_on(node, "spec.clusterAutoscaler.enabled"),
                    zones: node.items_at("spec.subnets").filter_map(zone).collect(),
                    max_pods: count(node.at("spec.kubelet.maxPods")).get(),
                };
                self.kops_clusters.insert(object.id.name.to_string(), cluster);
                Vec::new()
            }
            // The other roles are tainted, and take no ordinary pod.
            (KOPS, "InstanceGroup") if node.text_at("spec.role") == Some("Node") => {
                let cluster =
                    labels(node, "metadata.labels").remove("kops.k8s.io/cluster").unwrap_or("kops".into());
                let pool = instance_group(&object.id.name, object.span, node.get("spec").unwrap_or(node));
                let faults = faults([&pool]);
                self.kops_groups.entry(cluster.into()).or_default().push((pool, texts(node, "spec.subnets")));
                faults
            }
            _ => Vec::new(),
        }
    }

    /// Also those of clusters that declare no pool.
    pub(crate) fn regions(&self) -> impl Iterator<Item = String> {
        self.eksctl.iter().filter_map(|(capacity, _)| capacity.region.clone())
    }

    /// `declared` says who owns the pools whose files do not.
    pub(crate) fn into_capacities(self, declared: &[Capacity]) -> Vec<Capacity> {
        let kops = self
            .kops_groups
            .into_iter()
            .flat_map(|(name, groups)| kops(&name, groups, self.kops_clusters.get(&name)));
        let mut all: Vec<(Capacity, PoolOwner)> = self.eksctl.into_iter().chain(kops).collect();
        for (capacity, seems) in &mut all {
            for pool in capacity.pools.iter_mut().filter(|pool| pool.owner == PoolOwner::Unknown) {
                let declared = guard::declared(declared, std::slice::from_ref(&pool.name), capacity.cloud);
                pool.owner = declared.map_or(*seems, |declared| declared.owner);
            }
        }
        all.into_iter().map(|(capacity, _)| capacity).filter(|capacity| !capacity.is_empty()).collect()
    }
}

/// From eksctl-io/eksctl: `pkg/apis/eksctl.io/v1alpha5` and `pkg/cfn/builder/nodegroup.go`.
fn eksctl(name: &str, span: Span, config: Node) -> Capacity {
    let has_policy = |group: Node| is_on(group, "iam.withAddonPolicies.autoScaler");
    let has_role = |account: Node| is_on(account, "wellKnownPolicies.autoScaler");
    // EKS tags every managed group for an autoscaler, so a sign of one anywhere is enough for those.
    let mut groups = config.items_at("managedNodeGroups").chain(config.items_at("nodeGroups"));
    let mut accounts =
        config.items_at("iam.serviceAccounts").chain(config.items_at("iam.podIdentityAssociations"));
    let has_autoscaler = groups.any(has_policy) || accounts.any(has_role);
    let is_tagged =
        |group: Node| labels(group, "tags").get(AUTOSCALER_TAG).is_some_and(|value| value != "false");
    let managed = config.items_at("managedNodeGroups").map(|group| Pool {
        takes_prefixes: group.get("ami").is_none(),
        ..node_group(group, config, has_autoscaler || is_tagged(group))
    });
    let own = config
        .items_at("nodeGroups")
        .map(|group| node_group(group, config, has_policy(group) || is_tagged(group)));
    let selectors = config.items_at("fargateProfiles").flat_map(|profile| profile.items_at("selectors"));
    // Without a list, Auto Mode has both of its own NodePools.
    let built_in = match config.at("autoModeConfig.nodePools") {
        _ if !is_on(config, "autoModeConfig.enabled") => Vec::new(),
        Some(_) => texts(config, "autoModeConfig.nodePools"),
        None => vec!["general-purpose", "system"],
    };
    let delegates = |addon: Node| {
        let setting = addon.text_at("configurationValues")?.split_once("ENABLE_PREFIX_DELEGATION")?.1;
        Some(setting.trim_start_matches([':', ' ', '"', '\'']).starts_with("true"))
    };
    Capacity {
        node_pools: built_in.iter().filter_map(|name| NodePool::built_in(Cloud::Eks, name, span)).collect(),
        has_prefix_delegation: config.items_at("addons").any(|addon| delegates(addon) == Some(true)),
        name: name.into(),
        cluster: Some(name.into()),
        span,
        dialect: Dialect::Eksctl,
        cloud: Some(Cloud::Eks),
        pools: managed.chain(own).collect(),
        region: config
            .text_at("metadata.region")
            .filter(|name| !text::is_placeholder(name))
            .map(String::from),
        fargate: selectors.filter_map(|selector| plimsoll_yaml::decode(selector).ok()).collect(),
        ..Capacity::default()
    }
}

fn node_group(group: Node, config: Node, is_autoscaled: bool) -> Pool {
    let desired = count(group.get("desiredCapacity"));
    let min = count(group.get("minSize")).or(desired).or_value(DEFAULT_SIZE);
    let bounds = Bounds { min, max: count(group.get("maxSize")).or(desired).or(min) };
    let mut listed =
        group.items_at("instanceTypes").chain(group.items_at("instancesDistribution.instanceTypes"));
    let is_chosen_later = group.get("instanceSelector").or(group.get("launchTemplate")).is_some();
    let written = listed.next().or(group.get("instanceType"));
    let r#type = written.and_then(Node::text);
    let as_list = group.items_at("taints").filter_map(taint);
    let as_map = labels(group, "taints").into_iter().filter_map(|(key, rest)| {
        Taint::parse(&format!("{key}{}{rest}", if rest.contains(':') { "=" } else { ":" }))
    });
    let name = group.get("name").unwrap_or(group);
    Pool {
        name: name.text().unwrap_or("?").into(),
        span: name.span(),
        machine: machine(r#type.or((!is_chosen_later).then_some("m5.large"))),
        setup: Setup {
            machine_span: written.map_or(Span::NONE, Node::span),
            disk_size: count(group.get("volumeSize"))
                .or_value(80)
                .get()
                .map(|size| Quantity::GIBI.times(size)),
            ..Setup::default()
        },
        owner: owner(bounds, is_autoscaled),
        size: desired.or(min),
        bounds,
        zones: zones(group, config),
        is_windows: group.text_at("amiFamily").is_some_and(|family| family.starts_with("Windows")),
        billing: Billing { is_spot: is_on(group, "spot"), ..Billing::default() },
        labels: labels(group, "labels"),
        taints: as_list.chain(as_map).collect(),
        max_pods: count(group.get("maxPodsPerNode")).get().filter(|pods| *pods > 0),
        ..Pool::default()
    }
}

/// Its own zones, else those of its subnets, else the cluster's. None if one of them is not known.
fn zones(group: Node, config: Node) -> Vec<String> {
    let (own, named): (_, Vec<&str>) = (texts(group, "availabilityZones"), texts(group, "subnets"));
    let side = if is_on(group, "privateNetworking") { "vpc.subnets.private" } else { "vpc.subnets.public" };
    let region = config.text_at("metadata.region").unwrap_or("?");
    let subnets = config.entries_at(side).into_iter().filter(|subnet| {
        named.is_empty()
            || named.iter().any(|name| *name == subnet.name() || subnet.value.text_at("id") == Some(*name))
    });
    let of_subnets = subnets.map(|subnet| {
        subnet
            .value
            .text_at("az")
            .map(String::from)
            .or(subnet.name().starts_with(region).then(|| subnet.name().into()))
    });
    let of_subnets = of_subnets.collect::<Option<Vec<_>>>().unwrap_or_default();
    let of_cluster = if named.is_empty() { texts(config, "availabilityZones") } else { Vec::new() };
    let mut zones =
        [own, of_subnets, of_cluster].into_iter().find(|zones| !zones.is_empty()).unwrap_or_default();
    zones.sort();
    zones.dedup();
    zones
}

/// From kubernetes/kops: `pkg/apis/kops/v1alpha2/instancegroup.go` and `populate_instancegroup_spec.go`.
fn instance_group(name: &str, span: Span, spec: Node) -> Pool {
    let [min, max] = ["minSize", "maxSize"].map(|key| count(spec.get(key)).or_value(DEFAULT_SIZE));
    let is_karpenters = spec.text_at("manager") == Some("Karpenter");
    let bounds = if is_karpenters { Bounds::UNKNOWN } else { Bounds { min, max } };
    let mixed = spec.items_at("mixedInstancesPolicy.instances").next().and_then(Node::text);
    let is_tagged = labels(spec, "cloudLabels").contains_key(AUTOSCALER_TAG);
    let is_fixed = spec.get("autoscale").and_then(Node::as_bool) == Some(false) && !is_karpenters;
    let mut labels = labels(spec, "nodeLabels");
    labels.insert("kops.k8s.io/instancegroup".into(), name.into());
    Pool {
        name: name.into(),
        span,
        machine: machine(mixed.or(spec.text_at("machineType")).and_then(|list| list.split(',').next())),
        owner: if is_fixed { PoolOwner::User } else { owner(bounds, is_tagged || is_karpenters) },
        size: bounds.min,
        bounds,
        zones: texts(spec, "zones"),
        labels,
        taints: spec.items_at("taints").filter_map(|taint| Taint::parse(taint.text()?)).collect(),
        max_pods: count(spec.at("kubelet.maxPods")).get(),
        ..Pool::default()
    }
}

/// Several, if a group is there in several variants.
fn kops(
    name: &str,
    groups: Vec<(Pool, Vec<String>)>,
    cluster: Option<&KopsCluster>,
) -> Vec<(Capacity, PoolOwner)> {
    let seems = if cluster.is_some_and(|cluster| cluster.has_autoscaler) {
        PoolOwner::Autoscaler
    } else {
        PoolOwner::Unknown
    };
    let (mut variants, mut seen): (Vec<(Capacity, PoolOwner)>, HashMap<String, usize>) = Default::default();
    for (mut pool, subnets) in groups {
        if let Some(cluster) = cluster {
            pool.max_pods = pool.max_pods.or(cluster.max_pods);
            if pool.zones.is_empty() {
                let zones = subnets.iter().map(|subnet| cluster.zones.get(subnet).cloned());
                pool.zones = zones.collect::<Option<_>>().unwrap_or_default();
            }
        }
        let variant = *seen.entry(pool.name.clone()).and_modify(|count| *count += 1).or_default();
        if variant == variants.len() {
            let (name, cluster) = (name.to_owned(), Some(name.to_owned()));
            variants.push((
                Capacity { name, cluster, span: pool.span, dialect: Dialect::Kops, ..Capacity::default() },
                seems,
            ));
        }
        variants[variant].0.pools.push(pool);
    }
    variants
}
