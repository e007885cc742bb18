//! Azure Kubernetes Service, as the azurerm provider defines it.

use plimsoll_capacity::{Bounds, Cloud, Owner, Pool};
use plimsoll_core::Taint;

use super::Provider;
use crate::pools::{PoolType, Reading, bounds, machine};
use crate::value::Value;

pub(super) static PROVIDER: Provider = Provider {
    cloud: Cloud::Aks,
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
            ..PoolType::new("azurerm_kubernetes_cluster", Cloud::Aks, "node_count", "name", pool)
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

fn pool(pool: &Value) -> Reading {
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
