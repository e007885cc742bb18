//! Azure Kubernetes Service, as the azurerm provider defines it.

use plimsoll_capacity::{Bounds, Cloud, Owner, Pool};
use plimsoll_core::Taint;

use super::Provider;
use crate::pools::{Needs, PoolType, Reading, bounds, machine};
use crate::value::Value;

const CLUSTER: &str = "azurerm_kubernetes_cluster";

pub(super) static PROVIDER: Provider = Provider {
    cloud: Cloud::Aks,
    cluster_type: CLUSTER,
    pool_types: &[
        PoolType::new(
            "azurerm_kubernetes_cluster_node_pool",
            Cloud::Aks,
            "node_count",
            "kubernetes_cluster_id",
            pool,
        ),
        PoolType {
            block: Some("default_node_pool"),
            is_cluster: true,
            ..PoolType::new(CLUSTER, Cloud::Aks, "node_count", "name", pool)
        },
    ],
    attributes: &[
        "auto_scaling_enabled",
        "default_node_pool",
        "enable_auto_scaling",
        "id",
        "kubernetes_cluster_id",
        "max_count",
        "max_pods",
        "min_count",
        "name",
        "node_count",
        "node_labels",
        "node_taints",
        "vm_size",
        "zones",
    ],
    names_machine: |name| name.starts_with("Standard_"),
    module: None,
};

fn pool(pool: &Value, _: &Value) -> Reading {
    let is_autoscaled = pool.get("auto_scaling_enabled").or(pool.get("enable_auto_scaling"));
    let (owner, bounds) = match is_autoscaled.flag().or_value(false).get() {
        Some(true) => (Owner::Autoscaler, bounds(pool, "min_count", "max_count")),
        Some(false) => (Owner::User, Bounds::default()),
        None => (Owner::Unknown, Bounds::UNKNOWN),
    };
    let mut taints = pool.get("node_taints").texts();
    taints.extend(
        pool.get("only_critical_addons_enabled")
            .is_true()
            .then(|| "CriticalAddonsOnly=true:NoSchedule".into()),
    );
    let sizes = ["max_count", "min_count", "node_count"].map(|key| pool.get(key));
    let needs =
        Needs::new([is_autoscaled].into_iter().chain(sizes), &pool.get("vm_size"), &pool.get("node_taints"));
    let pool = Pool {
        machine: machine(&pool.get("vm_size")),
        owner,
        size: pool.get("node_count").count(),
        bounds,
        zones: pool.get("zones").texts(),
        labels: pool.get("node_labels").labels(),
        taints: taints.iter().filter_map(|text| Taint::parse(text)).collect(),
        max_pods: pool.get("max_pods").count().get().filter(|pods| *pods > 0),
        ..Pool::default()
    };
    Reading { needs, ..Reading::new(pool) }
}
