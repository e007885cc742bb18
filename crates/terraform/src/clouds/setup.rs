//! A pool's disks and image, as each provider and module spells them.

use plimsoll_capacity::{Cloud, Setup};
use plimsoll_core::Spanned;
use plimsoll_hcl::value::Value;

use crate::given::AsGiven;

fn named(value: &Value) -> Option<Spanned<String>> {
    value.text().map(|text| Spanned { value: text, span: value.span })
}

fn with_disk(machine: &Value, gibibytes: &Value, r#type: &Value) -> Setup {
    Setup {
        machine_span: machine.span,
        disk_size: gibibytes.quantity("Gi").get().filter(|size| size.is_positive()),
        disk_type: named(r#type),
        ..Setup::default()
    }
}

/// Of a launch template's volumes, the largest is the one that pods write to.
fn launch_template(machine: &Value, mappings: &Value, disk_size: Value) -> Setup {
    let volumes = mappings.children().map(|mapping| mapping.get("ebs"));
    let largest = volumes.max_by_key(|volume| volume.get("volume_size").count().get()).unwrap_or_default();
    with_disk(machine, &largest.get("volume_size").or(disk_size), &largest.get("volume_type"))
}

/// An `aws_eks_node_group`, with its launch template or null.
pub(super) fn eks_group(machine: &Value, group: &Value, template: &Value) -> Setup {
    let image = group.get("ami_type").or(Setup::DEFAULT_IMAGE.into());
    Setup {
        image: named(&image).filter(|_| template.get("image_id").is_null()),
        is_templated: group.get("instance_types").first().is_null() && !template.is_null(),
        ..launch_template(machine, &template.get("block_device_mappings"), group.get("disk_size"))
    }
}

pub(super) fn eks_scaling_group(machine: &Value, template: &Value) -> Setup {
    let disks = launch_template(machine, &template.get("block_device_mappings"), Value::default());
    Setup { is_templated: true, ..disks }
}

/// A group of the EKS module. Under another source, a module may have other defaults.
pub(super) fn eks_module(
    machine: &Value,
    get: &dyn Fn(&str) -> Value,
    is_managed: bool,
    is_named: bool,
) -> Setup {
    let image = get("ami_type").or(if is_named { Setup::DEFAULT_IMAGE.into() } else { Value::default() });
    let is_unset = |key| get(key).is_null() || get(key).string().is_some_and(|text| text.is_empty());
    // The module's own launch template, which is its default, takes no `disk_size`.
    let disk_size =
        if get("use_custom_launch_template").is_false() { get("disk_size") } else { Value::default() };
    Setup {
        image: named(&image).filter(|_| is_unset("ami_id") && is_unset("launch_template_id")),
        is_templated: !is_managed,
        ..launch_template(machine, &get("block_device_mappings"), disk_size)
    }
}

/// A `node_config`, or a pool of the GKE module. `usual_disk` is the type of one that names none.
pub(super) fn gke(machine: &Value, config: &Value, usual_disk: Option<&str>) -> Setup {
    let counts = [
        "local_ssd_count",
        "local_ssd_ephemeral_storage_count",
        "local_nvme_ssd_count",
        "ephemeral_storage_local_ssd_config.local_ssd_count",
        "local_nvme_ssd_block_config.local_ssd_count",
    ];
    let disk = config.get("disk_type").or(usual_disk.map(Value::from).unwrap_or_default());
    Setup {
        has_local_ssds: counts.iter().any(|path| config.at(path).positive().is_some()),
        ..with_disk(machine, &config.get("disk_size_gb"), &disk)
    }
}

/// A cluster's `default_node_pool` names no cluster, and is a system pool.
pub(super) fn aks(pool: &Value) -> Setup {
    let is_default = pool.get("kubernetes_cluster_id").is_null();
    Setup {
        is_system: pool.get("mode").text().map_or(is_default, |mode| mode == "System"),
        ..with_disk(&pool.get("vm_size"), &pool.get("os_disk_size_gb"), &pool.get("os_disk_type"))
    }
}

pub(super) fn oke(shape: &Value, gibibytes: &Value) -> Setup {
    with_disk(shape, gibibytes, &Value::default())
}

/// The tier of the control plane that a resource or a module call makes.
pub(crate) fn tier(cloud: Cloud, declaration: &Value) -> Option<String> {
    let written = match cloud {
        _ if declaration.is_null() => return None,
        Cloud::Aks => declaration.get("sku_tier").or("free".into()),
        Cloud::Oke => declaration.get("type").or(declaration.get("cluster_type")).or("basic".into()),
        Cloud::Eks | Cloud::Gke => return None,
    };
    Some(written.text()?.to_lowercase().trim_end_matches("_cluster").into())
}
