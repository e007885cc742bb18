//! Oracle's OKE, as the oci provider defines it.

pub(crate) mod autoscaler;
mod module;

use plimsoll_capacity::{Cloud, Machine, Pool, PoolOwner};
use plimsoll_hcl::value::Value;

use super::{KnownModule, Provider, setup};
use crate::given::AsGiven;
use crate::pools::{Needs, PoolType, Reading, machine};

pub(crate) const ADDON: &str = "oci_containerengine_addon";
const POOL: &str = "oci_containerengine_node_pool";
const LABEL: &str = "oke.oraclecloud.com/cluster_autoscaler";

pub(super) static PROVIDER: Provider = Provider {
    cloud: Cloud::Oke,
    cluster_type: "oci_containerengine_cluster",
    pool_types: &[PoolType {
        block: Some("node_config_details"),
        ..PoolType::new(POOL, Cloud::Oke, "size", "cluster_id", pool)
    }],
    attributes: &[
        "addon_name",
        "cluster_id",
        "configurations",
        "id",
        "initial_node_labels",
        "name",
        "node_config_details",
        "node_shape",
        "node_shape_config",
    ],
    names_machine: |name| name.starts_with("VM.") || name.starts_with("BM."),
    module: Some(KnownModule {
        sources: ["oracle-terraform-modules/oke/", "terraform-oci-oke"],
        arguments: &["worker_pools"],
        has_shape: module::has_shape,
        is_copy: module::is_copy,
        part: module::part,
        read: module::read,
    }),
};

fn pool(pool: &Value, _: &Value) -> Reading {
    let (details, labels) = (pool.get("node_config_details"), pool.get("initial_node_labels").labels());
    let mark = labels.get(LABEL).cloned();
    let placements = details.get("placement_configs");
    let needs = Needs::new([details.get("size")], &pool.get("node_shape"), &Value::default());
    let pool = Pool {
        machine: Machine {
            ocpus: pool.at("node_shape_config.ocpus").quantity("").get(),
            memory: pool.at("node_shape_config.memory_in_gbs").quantity("Gi").get(),
            ..machine(&pool.get("node_shape"))
        },
        setup: setup::oke(&pool.get("node_shape"), &pool.at("node_source_details.boot_volume_size_in_gbs")),
        owner: if mark.as_deref() == Some("managed") { PoolOwner::Autoscaler } else { PoolOwner::Unknown },
        size: details.get("size").count(),
        zones: placements
            .blocks()
            .iter()
            .filter_map(|place| place.get("availability_domain").text())
            .collect(),
        labels,
        max_pods: details.at("node_pool_pod_network_option_details.max_pods_per_node").positive(),
        ..Pool::default()
    };
    // It would bear the other mark if an autoscaler managed it.
    Reading {
        seems: if mark.is_some() { PoolOwner::User } else { PoolOwner::Unknown },
        needs,
        ..Reading::new(pool)
    }
}
