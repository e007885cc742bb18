//! The resource types that hold node pools and cluster limits, as their providers define them.

use plimsoll_core::capacity::{
    AutoProvisioning, Bounds, Cloud, Effect, Given, Limits, Machine, Owner, Pool, Taint, provisioning,
};
use plimsoll_core::{Quantity, Resource};

use crate::value::{Data, Value};

pub(crate) const GKE_CLUSTER: &str = "google_container_cluster";
pub(crate) const EKS_ADDON: &str = "aws_eks_addon";
pub(crate) const OKE_ADDON: &str = "oci_containerengine_addon";
pub(crate) const OKE_POOL: &str = "oci_containerengine_node_pool";
pub(crate) const OKE_LABEL: &str = "oke.oraclecloud.com/cluster_autoscaler";
const AUTOSCALER_TAG: &str = "k8s.io/cluster-autoscaler/enabled";
const NODE_TEMPLATE_TAG: &str = "k8s.io/cluster-autoscaler/node-template/";

pub(crate) struct PoolType {
    pub name: &'static str,
    pub cloud: Cloud,
    /// The nested block that holds the size, if one does.
    pub block: Option<&'static str>,
    pub size: &'static str,
    /// The attribute that names the pool, and the one that gives a prefix in its place.
    pub names: [&'static str; 2],
    /// The attribute that names its cluster.
    pub cluster: &'static str,
    read: fn(&Value) -> Reading,
}

const NAMES: [&str; 2] = ["name", "name_prefix"];

static POOL_TYPES: [PoolType; 7] = [
    PoolType {
        name: "aws_eks_node_group",
        cloud: Cloud::Eks,
        block: Some("scaling_config"),
        size: "desired_size",
        names: ["node_group_name", "node_group_name_prefix"],
        cluster: "cluster_name",
        read: eks,
    },
    PoolType {
        name: "aws_autoscaling_group",
        cloud: Cloud::Eks,
        block: None,
        size: "desired_capacity",
        names: NAMES,
        cluster: "region",
        read: auto_scaling_group,
    },
    PoolType {
        name: "google_container_node_pool",
        cloud: Cloud::Gke,
        block: None,
        size: "node_count",
        names: NAMES,
        cluster: "cluster",
        read: gke,
    },
    PoolType {
        name: GKE_CLUSTER,
        cloud: Cloud::Gke,
        block: Some("node_pool"),
        size: "node_count",
        names: NAMES,
        cluster: "name",
        read: gke,
    },
    PoolType {
        name: "azurerm_kubernetes_cluster_node_pool",
        cloud: Cloud::Aks,
        block: None,
        size: "node_count",
        names: NAMES,
        cluster: "kubernetes_cluster_id",
        read: aks,
    },
    PoolType {
        name: "azurerm_kubernetes_cluster",
        cloud: Cloud::Aks,
        block: Some("default_node_pool"),
        size: "node_count",
        names: NAMES,
        cluster: "name",
        read: aks,
    },
    PoolType {
        name: OKE_POOL,
        cloud: Cloud::Oke,
        block: Some("node_config_details"),
        size: "size",
        names: NAMES,
        cluster: "cluster_id",
        read: oke,
    },
];

/// One pool, with what its resource shows beyond the common model.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reading {
    /// Its owner is known only where the resource proves it.
    pub pool: Pool,
    /// What a declaration may call it, the likeliest first.
    pub names: Vec<String>,
    /// In the resource's own unit, like `bounds`.
    pub size: Given<u64>,
    pub bounds: Bounds<u64>,
    /// It would bear a mark if an autoscaler managed it, and bears none.
    pub seems_fixed: bool,
    /// The pool's place among a cluster resource's blocks.
    pub position: usize,
}

impl PoolType {
    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        POOL_TYPES.iter().find(|known| known.name == name)
    }

    /// Whether the resource is a cluster, whose pools are blocks in it.
    pub(crate) fn is_cluster(&self) -> bool {
        self.cluster == "name"
    }

    pub(crate) fn has_strict_bounds(&self) -> bool {
        self.block == Some("scaling_config")
    }

    /// As `ignore_changes` spells it.
    pub(crate) fn size_path(&self, position: usize) -> String {
        self.block.map_or(self.size.into(), |block| format!("{block}[{position}].{}", self.size))
    }

    pub(crate) fn pools(&self, resource: &Value) -> Vec<Reading> {
        if resource.is_null() {
            return Vec::new();
        }
        let Some(block) = self.block.filter(|_| self.is_cluster()) else {
            return vec![self.pool(resource, 0)];
        };
        let with_zones = |pool: &Value| {
            let zones = pool.get("node_locations").or(resource.get("node_locations"));
            let entries = pool.entries().map(|(key, entry)| (key, entry.value.clone()));
            Value {
                span: pool.span,
                ..Value::record(
                    entries.chain([("node_locations", zones), ("location", resource.get("location"))]),
                )
            }
        };
        let blocks = resource.get(block);
        blocks
            .items()
            .iter()
            .enumerate()
            .map(|(position, pool)| self.pool(&with_zones(pool), position))
            .collect()
    }

    fn pool(&self, value: &Value, position: usize) -> Reading {
        let [name, prefix] = self.names.map(|key| value.get(key).text());
        let prefix = prefix.map(|prefix| prefix.trim_end_matches('-').to_owned());
        let mut reading =
            Reading { names: prefix.into_iter().chain(name).collect(), position, ..(self.read)(value) };
        reading.pool.name = reading.names.first().cloned().unwrap_or_default();
        reading.pool.span = value.span;
        reading
    }
}

impl Reading {
    fn new(pool: Pool) -> Self {
        Self { size: pool.size, bounds: pool.bounds, pool, ..Self::default() }
    }
}

pub(crate) fn bounds(value: &Value, min: &str, max: &str) -> Bounds<u64> {
    Bounds { min: value.at(min).count(), max: value.at(max).count() }
}

/// From a list or a map of objects with `key`, `value` and `effect`.
pub(crate) fn taints(value: &Value) -> Vec<Taint> {
    let taint = |taint: &Value| {
        let effect = Effect::named(&taint.get("effect").text()?)?;
        Some(Taint {
            key: taint.get("key").text()?,
            value: taint.get("value").text().unwrap_or_default(),
            effect,
        })
    };
    value.children().filter_map(taint).collect()
}

pub(crate) fn machine(name: &Value) -> Machine {
    Machine { r#type: name.text(), ..Machine::default() }
}

pub(crate) fn with_gpus(mut machine: Machine, gpu_type: &Value, count: &Value) -> Machine {
    if let Some(count) = count.quantity("").get().filter(|count| count.is_positive()) {
        machine.resources.insert(Resource::new(Machine::GPU), count);
        machine.gpu_type = gpu_type.text();
    }
    machine
}

/// On AWS, equal bounds leave an autoscaler nothing to decide, and a tag invites it.
pub(crate) fn aws_owner(bounds: Bounds<u64>, tags: &Value) -> Owner {
    if bounds.min.get().is_some() && bounds.min.get() == bounds.max.get() {
        Owner::User
    } else if tags.labels().get(AUTOSCALER_TAG).is_some_and(|value| value != "false") {
        Owner::Autoscaler
    } else {
        Owner::Unknown
    }
}

fn eks(group: &Value) -> Reading {
    let bounds = bounds(group, "scaling_config.min_size", "scaling_config.max_size");
    Reading::new(Pool {
        machine: group.get("instance_types").items().first().map(machine).unwrap_or_default(),
        owner: aws_owner(bounds, &group.get("tags")),
        size: group.at("scaling_config.desired_size").count(),
        bounds,
        labels: group.get("labels").labels(),
        taints: taints(&group.get("taint")),
        ..Pool::default()
    })
}

fn auto_scaling_group(group: &Value) -> Reading {
    let (bounds, tags) = (bounds(group, "min_size", "max_size"), group.get("tag").labels());
    let template = |part: &'static str| {
        tags.iter().filter_map(move |(key, value)| {
            Some((key.strip_prefix(NODE_TEMPLATE_TAG)?.strip_prefix(part)?, value))
        })
    };
    Reading::new(Pool {
        machine: machine(&group.at("mixed_instances_policy.launch_template.override.instance_type")),
        owner: aws_owner(bounds, &group.get("tag")),
        size: group.get("desired_capacity").count(),
        bounds,
        zones: group.get("availability_zones").texts(),
        labels: template("label/").map(|(key, value)| (key.into(), value.clone())).collect(),
        taints: template("taint/").filter_map(|(key, rest)| Taint::parse(&format!("{key}={rest}"))).collect(),
        ..Pool::default()
    })
}

/// How many zones a GKE pool spans. A regional cluster takes three unless it is told otherwise.
pub(crate) fn zone_count(zones: &[String], is_regional: Option<bool>) -> Option<u64> {
    if zones.is_empty() {
        is_regional.map(|is_regional| if is_regional { 3 } else { 1 })
    } else {
        Some(zones.len() as u64)
    }
}

fn gke(pool: &Value) -> Reading {
    let (scaling, config, locations) =
        (pool.get("autoscaling"), pool.get("node_config"), pool.get("node_locations"));
    let zones = locations.texts();
    // Without zones of its own a pool takes its cluster's, and those are not in this resource.
    let is_zonal = pool.get("location").text().is_some_and(|location| location.matches('-').count() == 2);
    let spread = zone_count(&zones, is_zonal.then_some(false));
    let total =
        |per_zone: u64| spread.map(|zones| per_zone.saturating_mul(zones)).or((per_zone == 0).then_some(0));

    let totals = bounds(&scaling, "total_min_node_count", "total_max_node_count");
    let mut per_zone = bounds(&scaling, "min_node_count", "max_node_count");
    per_zone.max = per_zone.max.unset_if(|max| *max == 0);
    let (own_bounds, total_bounds) = if totals.max.unset_if(|max| *max == 0).is_unset() {
        (per_zone, per_zone.and_then(total))
    } else {
        let min = totals.min.and_then(|min| Some(min / spread?));
        (Bounds { min, max: totals.max.and_then(|max| Some(max.div_ceil(spread?))) }, totals)
    };
    let size = pool.get("node_count").count();
    let accelerator = config.get("guest_accelerator");
    let pool = Pool {
        machine: with_gpus(
            machine(&config.get("machine_type")),
            &accelerator.get("type"),
            &accelerator.get("count"),
        ),
        owner: match scaling.items() {
            _ if scaling.is_unknown() => Owner::Unknown,
            [] => Owner::User,
            _ => Owner::Autoscaler,
        },
        size: size.or(pool.get("initial_node_count").count()).and_then(total),
        bounds: total_bounds,
        zones,
        labels: config.get("labels").labels(),
        taints: taints(&config.get("taint")),
        max_pods: pool.get("max_pods_per_node").count().get().filter(|pods| *pods > 0),
        ..Pool::default()
    };
    Reading { size, bounds: own_bounds, ..Reading::new(pool) }
}

fn aks(pool: &Value) -> Reading {
    let (owner, bounds) = match pool
        .get("auto_scaling_enabled")
        .or(pool.get("enable_auto_scaling"))
        .flag()
        .or_value(false)
        .get()
    {
        Some(true) => (Owner::Autoscaler, bounds(pool, "min_count", "max_count")),
        Some(false) => (Owner::User, Bounds::default()),
        None => (Owner::Unknown, Bounds::default()),
    };
    Reading::new(Pool {
        machine: machine(&pool.get("vm_size")),
        owner,
        size: pool.get("node_count").count(),
        bounds,
        zones: pool.get("zones").texts(),
        labels: pool.get("node_labels").labels(),
        taints: pool.get("node_taints").texts().iter().filter_map(|text| Taint::parse(text)).collect(),
        max_pods: pool.get("max_pods").count().get().filter(|pods| *pods > 0),
        ..Pool::default()
    })
}

fn oke(pool: &Value) -> Reading {
    let (details, labels) = (pool.get("node_config_details"), pool.get("initial_node_labels").labels());
    let mark = labels.get(OKE_LABEL).cloned();
    let placements = details.get("placement_configs");
    let pool = Pool {
        machine: Machine {
            ocpus: pool.at("node_shape_config.ocpus").quantity("").get(),
            memory: pool.at("node_shape_config.memory_in_gbs").quantity("Gi").get(),
            ..machine(&pool.get("node_shape"))
        },
        owner: if mark.as_deref() == Some("managed") { Owner::Autoscaler } else { Owner::Unknown },
        size: details.get("size").count(),
        zones: placements
            .items()
            .iter()
            .filter_map(|place| place.get("availability_domain").text())
            .collect(),
        labels,
        max_pods: details
            .at("node_pool_pod_network_option_details.max_pods_per_node")
            .count()
            .get()
            .filter(|pods| *pods > 0),
        ..Pool::default()
    };
    Reading { seems_fixed: mark.is_some(), ..Reading::new(pool) }
}

/// The `min:max:pool` items of OKE's ClusterAutoscaler add-on, or `None` for another add-on or an unknown list.
pub(crate) fn oke_autoscaled(addon: &Value) -> Option<Vec<(String, Bounds<u64>)>> {
    addon.get("addon_name").text().filter(|name| name == "ClusterAutoscaler")?;
    let item = |item: &str| {
        let mut parts = item.trim().splitn(3, ':');
        let mut bound = || Value::from(Data::Text(parts.next().unwrap_or_default().into())).count();
        let bounds = Bounds { min: bound(), max: bound() };
        Some((parts.next()?.to_owned(), bounds))
    };
    Some(addon.get("configurations").labels().get("nodes")?.split(',').filter_map(item).collect())
}

pub(crate) fn limit(min: &Value, max: &Value, unit: &str) -> Bounds<Quantity> {
    Bounds { min: min.quantity(unit), max: max.quantity(unit).unset_if(|max| max.is_zero()) }
}

/// Adds items with `resource_type`, `minimum` and `maximum`.
pub(crate) fn add_limits(limits: &mut Limits, items: &Value) {
    for item in items.items() {
        let bounds = |unit| limit(&item.get("minimum"), &item.get("maximum"), unit);
        match item.get("resource_type").text().as_deref() {
            Some("cpu") => limits.cpu = bounds(""),
            Some("memory") => limits.memory = bounds("Gi"),
            Some(gpu) => drop(limits.gpus.insert(gpu.into(), bounds(""))),
            None => make_unknown(limits),
        }
    }
}

/// For a list of limits that cannot be worked out, and so may hold any of them.
pub(crate) fn make_unknown(limits: &mut Limits) {
    for bounds in [&mut limits.cpu, &mut limits.memory].into_iter().filter(|bounds| bounds.is_unset()) {
        *bounds = Bounds::UNKNOWN;
    }
}

/// `None` if the value cannot be converted to the field's type.
pub(crate) fn setting(field: &provisioning::Field, value: &Value) -> Option<Given<provisioning::Value>> {
    use provisioning::{Type, Value as Setting};
    let converted = match field.r#type {
        _ if value.is_null() => return Some(Given::Unset),
        _ if value.is_unknown() => return Some(Given::Unknown),
        Type::Flag => Setting::Flag(value.flag().get()?),
        Type::Count | Type::Fraction => Setting::Number(value.number()?),
        Type::Text | Type::OneOf(_) => Setting::Text(value.string()?.into()),
    };
    field.r#type.admits(&converted).then(|| Given::at(converted, value.span))
}

/// The `cluster_autoscaling` block of a `google_container_cluster`. Autopilot manages its own.
pub(crate) fn gke_provisioning(cluster: &Value) -> Option<(Limits, AutoProvisioning)> {
    let blocks = cluster.get("cluster_autoscaling");
    let block =
        blocks.items().first().filter(|_| cluster.get("enable_autopilot").flag().get() != Some(true))?;
    let defaults = block.get("auto_provisioning_defaults");
    let settings = provisioning::FIELDS.iter().filter_map(|field| {
        let (upgrade, name) = (defaults.get("upgrade_settings"), field.argument);
        let value = match name {
            "enabled" | "autoscaling_profile" => block.get(name),
            "enable_default_compute_class" => block.get("default_compute_class_enabled"),
            "auto_repair" | "auto_upgrade" => defaults.get("management").get(name),
            "enable_secure_boot" | "enable_integrity_monitoring" => {
                defaults.get("shielded_instance_config").get(name)
            }
            "strategy" | "max_surge" | "max_unavailable" => upgrade.get(name),
            "node_pool_soak_duration" => upgrade.get("blue_green_settings").get(name),
            _ if name.starts_with("batch_") => {
                upgrade.at("blue_green_settings.standard_rollout_policy").get(name)
            }
            _ => defaults.get(name),
        };
        Some((field.key, setting(field, &value)?))
    });
    let mut limits = Limits::default();
    add_limits(&mut limits, &block.get("resource_limits"));
    Some((limits, AutoProvisioning(settings.collect())))
}

/// Which of `cpu` and `memory` lack the maximum that auto-provisioning needs.
pub(crate) fn missing_maxima(limits: &Limits, provisioning: &AutoProvisioning) -> Vec<&'static str> {
    let both = [("cpu", limits.cpu), ("memory", limits.memory)].into_iter();
    both.filter(|(_, bounds)| provisioning.is_enabled() && bounds.max.is_unset())
        .map(|(name, _)| name)
        .collect()
}
