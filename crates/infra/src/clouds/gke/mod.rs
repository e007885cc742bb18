//! Google Kubernetes Engine, as the google provider defines it.

pub(crate) mod export;
pub(crate) mod limits;
pub(crate) mod maxima;
mod module;

use plimsoll_capacity::{Bounds, Cloud, Machine, Owner, Pool};
use plimsoll_core::Resource;

use super::{KnownModule, Provider};
use crate::pools::{PoolType, Reading, bounds, machine, taints};
use crate::value::Value;

pub(crate) const CLUSTER: &str = "google_container_cluster";

pub(super) static PROVIDER: Provider = Provider {
    cloud: Cloud::Gke,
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
        read: module::read,
    }),
};

fn pool(pool: &Value) -> Reading {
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

/// How many zones a GKE pool spans. A regional cluster takes three unless it is told otherwise.
fn zone_count(zones: &[String], is_regional: Option<bool>) -> Option<u64> {
    if zones.is_empty() {
        is_regional.map(|is_regional| if is_regional { 3 } else { 1 })
    } else {
        Some(zones.len() as u64)
    }
}

fn with_gpus(mut machine: Machine, gpu_type: &Value, count: &Value) -> Machine {
    if let Some(count) = count.quantity("").get().filter(|count| count.is_positive()) {
        machine.resources.insert(Resource::new(Machine::GPU), count);
        machine.gpu_type = gpu_type.text();
    }
    machine
}
