//! Azure Kubernetes Service, as the azurerm provider defines it.

use plimsoll_capacity::{Bounds, Cloud, Pool, PoolOwner};
use plimsoll_core::Taint;
use plimsoll_hcl::value::Value;

use super::{Provider, setup};
use crate::given::AsGiven;
use crate::pools::{Needs, PoolType, Reading, billing, bounds, machine};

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
        "location",
        "max_count",
        "max_pods",
        "min_count",
        "mode",
        "name",
        "network_profile",
        "node_count",
        "node_labels",
        "node_provisioning_profile",
        "node_taints",
        "os_disk_size_gb",
        "os_disk_type",
        "os_type",
        "pod_subnet_id",
        "priority",
        "type",
        "vm_size",
        "zones",
    ],
    names_machine: |name| name.starts_with("Standard_"),
    module: Some(super::azapi::MODULE),
};

/// Without an overlay or a subnet of their own, pods take addresses from the nodes' subnet, and fewer are allowed.
fn default_max_pods(pool: &Value, cluster: &Value) -> Option<u64> {
    let network = cluster.get("network_profile");
    match network.get("network_plugin").text()?.as_str() {
        "kubenet" => Some(110),
        "azure" if !pool.get("pod_subnet_id").is_null() => Some(110),
        "azure" if network.get("network_plugin_mode").is_null() => Some(30),
        _ => None,
    }
}

pub(super) fn pool(pool: &Value, cluster: &Value) -> Reading {
    let is_autoscaled = pool.get("auto_scaling_enabled").or(pool.get("enable_auto_scaling"));
    let (owner, bounds) = match is_autoscaled.flag().or_value(false).get() {
        Some(true) => (PoolOwner::Autoscaler, bounds(pool, "min_count", "max_count")),
        Some(false) => (PoolOwner::User, Bounds::default()),
        None => (PoolOwner::Unknown, Bounds::UNKNOWN),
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
        setup: setup::aks(pool),
        owner,
        size: pool.get("node_count").count(),
        bounds,
        is_windows: crate::pools::is_windows(&pool.get("os_type")),
        zones: pool.get("zones").texts(),
        labels: pool.get("node_labels").labels(),
        taints: taints.iter().filter_map(|text| Taint::parse(text)).collect(),
        max_pods: pool.get("max_pods").positive().or_else(|| default_max_pods(pool, cluster)),
        region: cluster.get("location").text(),
        billing: billing(pool.get("priority").text().is_some_and(|priority| priority == "Spot")),
        ..Pool::default()
    };
    Reading { needs, ..Reading::new(pool) }
}
