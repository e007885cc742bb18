//! Google Kubernetes Engine, as the google provider defines it.

pub(crate) mod limits;
pub(crate) mod maxima;
mod module;

use plimsoll_capacity::{Bounds, Cloud, Machine, Pool, PoolOwner};
use plimsoll_core::Resource;
use plimsoll_hcl::value::{Data, Unknown, UnknownCause, Value};

use super::{KnownModule, Provider, setup};
use crate::given::AsGiven;
use crate::pools::{Needs, PoolType, Reading, billing, bounds, machine, taints};

pub(crate) const CLUSTER: &str = "google_container_cluster";

pub(super) static PROVIDER: Provider = Provider {
    cloud: Cloud::Gke,
    cluster_type: CLUSTER,
    pool_types: &[
        PoolType::new("google_container_node_pool", Cloud::Gke, "node_count", "cluster", pool),
        PoolType {
            block: Some("node_pool"),
            is_cluster: true,
            ..PoolType::new(CLUSTER, Cloud::Gke, "node_count", "name", pool)
        },
    ],
    attributes: &[
        "autoscaling",
        "cluster",
        "cluster_autoscaling",
        "default_max_pods_per_node",
        "enable_autopilot",
        "id",
        "initial_node_count",
        "location",
        "max_pods_per_node",
        "name",
        "name_prefix",
        "node_config",
        "node_count",
        "node_locations",
        "node_pool",
    ],
    names_machine: |name| name.contains('-') && !name.contains('.'),
    module: Some(KnownModule {
        sources: ["terraform-google-modules/kubernetes-engine/", "terraform-google-kubernetes-engine"],
        arguments: &["cluster_autoscaling", "node_pools"],
        has_shape: module::has_shape,
        is_copy: |module| {
            let takes =
                |names: &[&str]| names.iter().all(|it| module.definition("variable", &[it]).is_some());
            (takes(&["node_pools_oauth_scopes", "ip_range_pods"])
                || takes(&["cluster_autoscaling", "node_pools_labels", "node_pools_taints"]))
                && module.definitions("resource").any(|it| it.labels.first().is_some_and(|it| *it == CLUSTER))
        },
        part: module::part,
        read: module::read,
    }),
};

/// A regional cluster takes three zones unless it is told which.
fn any_three() -> Value {
    Data::tuple([(); 3].map(|()| Value::unknown())).into()
}

/// A pool with no zones of its own takes its cluster's. A zonal cluster lists only those besides its location.
fn zones(pool: &Value, cluster: &Value) -> Value {
    let listed = |owner: &Value| {
        Some(owner.get("node_locations")).filter(|it| it.is_unknown() || !it.items().is_empty())
    };
    let location = cluster.get("location").or(pool.get("location"));
    let is_zonal = location.text().map(|location| location.matches('-').count() == 2);
    // A reference to zones that the cluster leaves to GKE says no more than the cluster does.
    let own = listed(pool).filter(|own| !own.is_unknown() || own.owner_of_type(CLUSTER).is_none());
    match (own, listed(cluster), is_zonal) {
        (Some(own), ..) => own,
        (_, Some(more), Some(true)) if !more.is_unknown() => {
            let others = more.items().iter().filter(|zone| zone.text() != location.text());
            Data::tuple(std::iter::once(&location).chain(others).cloned()).into()
        }
        (_, Some(all), _) => all,
        (_, _, Some(true)) => Data::tuple([location]).into(),
        (_, _, Some(false)) if !cluster.is_null() => any_three(),
        _ if location.is_unknown() => location,
        _ => Unknown::new(UnknownCause::Apply, "the zones of its cluster").into(),
    }
}

/// None, unless all are known.
fn zone_names(zones: &Value) -> Vec<String> {
    zones.items().iter().map(Value::text).collect::<Option<_>>().unwrap_or_default()
}

fn zone_count(zones: &Value) -> Option<u64> {
    Some(zones.items().len() as u64).filter(|count| *count > 0)
}

/// The pool that GKE gives a cluster with no `node_pool` block, unless it is removed.
pub(crate) fn default_pool(cluster: &Value) -> Option<Reading> {
    let is_off = |key| cluster.get(key).is_null() || cluster.get(key).is_false();
    let count = cluster.get("initial_node_count");
    (is_off("remove_default_node_pool")
        && is_off("enable_autopilot")
        && is_off("node_pool")
        && !count.is_null())
    .then(|| {
        let own = Value::record([("initial_node_count", count), ("node_config", cluster.get("node_config"))]);
        let mut reading = Reading { names: vec!["default-pool".into()], ..pool(&own, cluster) };
        (reading.pool.name, reading.pool.span) = (reading.names.concat(), cluster.span);
        reading
    })
}

fn pool(pool: &Value, cluster: &Value) -> Reading {
    let (scaling, config, zones) = (pool.get("autoscaling"), pool.get("node_config"), zones(pool, cluster));
    let spread = zone_count(&zones);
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
    let r#type = config.get("machine_type").or("e2-medium".into());
    let limits = ["max_node_count", "total_max_node_count", "min_node_count", "total_min_node_count"];
    let sizes = limits.map(|key| scaling.get(key)).into_iter().chain([pool.get("node_count"), zones.clone()]);
    let needs = Needs::new(sizes.chain([pool.get("initial_node_count")]), &r#type, &config.get("taint"));
    let accelerator = config.get("guest_accelerator");
    let pool = Pool {
        machine: with_gpus(machine(&r#type), &accelerator.get("type"), &accelerator.get("count")),
        setup: setup::gke(&r#type, &config, None),
        owner: match scaling.blocks() {
            _ if scaling.is_unknown() => PoolOwner::Unknown,
            [] => PoolOwner::User,
            _ => PoolOwner::Autoscaler,
        },
        size: size.or(pool.get("initial_node_count").count()).and_then(total),
        bounds: total_bounds,
        zones: zone_names(&zones),
        is_windows: crate::pools::is_windows(&config.get("image_type")),
        zone_count: spread.filter(|count| *count > 1),
        is_per_zone: !per_zone.max.is_unset(),
        region: cluster.get("location").or(pool.get("location")).text(),
        billing: billing(config.get("spot").is_true() || config.get("preemptible").is_true()),
        labels: config.get("labels").labels(),
        taints: taints(&config.get("taint")),
        max_pods: pool
            .get("max_pods_per_node")
            .positive()
            .or(cluster.get("default_max_pods_per_node").positive()),
        ..Pool::default()
    };
    Reading { size, needs, bounds: own_bounds, ..Reading::new(pool) }
}

fn with_gpus(mut machine: Machine, gpu_type: &Value, count: &Value) -> Machine {
    if let Some(count) = count.quantity("").get().filter(|count| count.is_positive()) {
        machine.resources.insert(Resource::new(Machine::GPU), count);
        machine.gpu_type = gpu_type.text();
    }
    machine
}
