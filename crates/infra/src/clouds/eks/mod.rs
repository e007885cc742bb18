//! Amazon EKS, as the aws provider defines it.

pub(crate) mod export;
mod module;

use plimsoll_capacity::{Bounds, Cloud, Owner, Pool};
use plimsoll_core::{Code, Finding, Taint, text};

use super::{KnownModule, Provider};
use crate::pools::{PoolType, Reading, bounds, machine, taints};
use crate::value::Value;

pub(crate) const ADDON: &str = "aws_eks_addon";
pub(crate) const LAUNCH_TEMPLATE: &str = "aws_launch_template";
const AUTOSCALER_TAG: &str = "k8s.io/cluster-autoscaler/enabled";
const NODE_TEMPLATE_TAG: &str = "k8s.io/cluster-autoscaler/node-template/";

pub(super) static PROVIDER: Provider = Provider {
    cloud: Cloud::Eks,
    pool_types: &[
        PoolType {
            block: Some("scaling_config"),
            names: ["node_group_name", "node_group_name_prefix"],
            has_strict_bounds: true,
            ..PoolType::new("aws_eks_node_group", Cloud::Eks, "desired_size", "cluster_name", node_group)
        },
        PoolType::new("aws_autoscaling_group", Cloud::Eks, "desired_capacity", "region", auto_scaling_group),
    ],
    attributes: &[
        "addon_name",
        "addon_version",
        "availability_zones",
        "cluster_name",
        "configuration_values",
        "desired_capacity",
        "id",
        "instance_type",
        "instance_types",
        "labels",
        "launch_template",
        "max_size",
        "min_size",
        "mixed_instances_policy",
        "name",
        "name_prefix",
        "node_group_name",
        "node_group_name_prefix",
        "region",
        "scaling_config",
        "tag",
        "tags",
        "taint",
    ],
    names_machine: |name| name.contains('.') && name.starts_with(char::is_lowercase),
    module: Some(KnownModule {
        sources: ["terraform-aws-modules/eks/", "terraform-aws-modules/terraform-aws-eks"],
        arguments: &["eks_managed_node_groups", "self_managed_node_groups"],
        has_shape: module::has_shape,
        read: module::read,
    }),
};

/// On AWS, equal bounds leave an autoscaler nothing to decide, and a tag invites it.
fn owner(bounds: Bounds<u64>, tags: &Value) -> Owner {
    if bounds.min.get().is_some() && bounds.min.get() == bounds.max.get() {
        Owner::User
    } else if tags.labels().get(AUTOSCALER_TAG).is_some_and(|value| value != "false") {
        Owner::Autoscaler
    } else {
        Owner::Unknown
    }
}

fn node_group(group: &Value) -> Reading {
    let bounds = bounds(group, "scaling_config.min_size", "scaling_config.max_size");
    Reading::new(Pool {
        machine: group.get("instance_types").items().first().map(machine).unwrap_or_default(),
        owner: owner(bounds, &group.get("tags")),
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
        owner: owner(bounds, &group.get("tag")),
        size: group.get("desired_capacity").count(),
        bounds,
        zones: group.get("availability_zones").texts(),
        labels: template("label/").map(|(key, value)| (key.into(), value.clone())).collect(),
        taints: template("taint/").filter_map(|(key, rest)| Taint::parse(&format!("{key}={rest}"))).collect(),
        ..Pool::default()
    })
}

/// For a node group in a configuration. A size that `is_ignored` counts only at creation.
pub(crate) fn size_out_of_bounds(pool: &Pool, is_ignored: bool) -> Option<Finding> {
    let (size, Bounds { min, max }) = (pool.size.get()?, pool.bounds);
    let (side, bound) = match (min.get(), max.get()) {
        // That is a finding of its own.
        (Some(min), Some(max)) if min > max => return None,
        (Some(least), _) if size < least => (format!("below its minimum of {least}"), min),
        (_, Some(most)) if size > most => (format!("above its maximum of {most}"), max),
        _ => return None,
    };
    let (code, verb) = if is_ignored {
        (Code::InitialSizeOutOfBounds, "be created with")
    } else {
        (Code::PoolSizeOutOfBounds, "have")
    };
    let message = format!("pool {} would {verb} {}, {side}", pool.name, text::count(size, "node"));
    let place = pool.size.span().or(bound.span()).or(pool.span);
    Some(Finding::new(code, place, message).help("set `desired_size` between the bounds"))
}
