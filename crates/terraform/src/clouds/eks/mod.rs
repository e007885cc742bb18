//! Amazon EKS, as the aws provider defines it.

mod kubelet;
mod module;
pub(crate) mod zones;

use plimsoll_capacity::by_pod::FargateSelector;
use plimsoll_capacity::{Bounds, Cloud, Pool, PoolOwner};
use plimsoll_core::autoscaler::AUTOSCALER_TAG;
use plimsoll_core::selector::Pattern;
use plimsoll_core::{Code, Finding, Span, Taint, text};
use plimsoll_hcl::value::{Unknown, UnknownCause, Value};

use super::{KnownModule, Provider, setup};
use crate::given::AsGiven;
use crate::pools::{Needs, PoolType, Reading, billing, bounds, machine, taints};
use crate::survey::Survey;

pub(crate) const CLUSTER: &str = "aws_eks_cluster";
pub(crate) const ADDON: &str = "aws_eks_addon";
pub(crate) const FARGATE_PROFILE: &str = "aws_eks_fargate_profile";
pub(crate) const LAUNCH_TEMPLATE: &str = "aws_launch_template";
pub(crate) const GROUP: &str = "aws_autoscaling_group";
const CLUSTER_TAG: &str = "kubernetes.io/cluster/";
const NODE_TEMPLATE_TAG: &str = "k8s.io/cluster-autoscaler/node-template/";

pub(super) static PROVIDER: Provider = Provider {
    cloud: Cloud::Eks,
    cluster_type: CLUSTER,
    pool_types: &[
        PoolType {
            block: Some("scaling_config"),
            names: ["node_group_name", "node_group_name_prefix"],
            has_strict_bounds: true,
            ..PoolType::new("aws_eks_node_group", Cloud::Eks, "desired_size", "cluster_name", node_group)
        },
        PoolType::new(GROUP, Cloud::Eks, "desired_capacity", "region", auto_scaling_group),
    ],
    attributes: &[
        "addon_name",
        "addon_version",
        "ami_type",
        "availability_zones",
        "capacity_type",
        "cluster_name",
        "compute_config",
        "configuration_values",
        "desired_capacity",
        "disk_size",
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
        is_copy: |module| module.definition("module", &["eks_managed_node_group"]).is_some(),
        part: module::part,
        read: module::read,
    }),
};

/// On AWS, equal bounds leave an autoscaler nothing to decide, and a tag invites it.
fn owner(bounds: Bounds<u64>, tags: &Value) -> PoolOwner {
    if bounds.min.get().is_some() && bounds.min.get() == bounds.max.get() {
        PoolOwner::User
    } else if tags.labels().get(AUTOSCALER_TAG).is_some_and(|value| value != "false") {
        PoolOwner::Autoscaler
    } else {
        PoolOwner::Unknown
    }
}

/// The launch template that a block with an `id` or a `name` refers to. Unknown if it is not at hand.
fn launch_template(reference: &Value) -> Value {
    let mut keys =
        ["id", "name", "launch_template_id", "launch_template_name"].iter().map(|key| reference.get(key));
    let Some(key) = keys.find(|key| !key.is_null()) else { return Value::default() };
    let is_made_here = |template: &Value| template.as_block().is_some_and(|block| !block.is_data());
    key.owner_of_type(LAUNCH_TEMPLATE).filter(is_made_here).unwrap_or_else(|| {
        Unknown::new(UnknownCause::Apply, "a launch template that is made elsewhere").into()
    })
}

/// A managed group's first type, else its launch template's, else EKS's default.
fn instance_type(types: &Value, template: &Value) -> Value {
    types.first().or(launch_template(template).get("instance_type")).or("t3.medium".into())
}

fn node_group(group: &Value, _: &Value) -> Reading {
    let bounds = bounds(group, "scaling_config.min_size", "scaling_config.max_size");
    let r#type = instance_type(&group.get("instance_types"), &group.get("launch_template"));
    let sizes = ["max_size", "min_size", "desired_size"].map(|key| group.get("scaling_config").get(key));
    let template = launch_template(&group.get("launch_template"));
    let mut pool = Pool {
        takes_prefixes: template.is_unknown() || template.get("image_id").text().is_none(),
        machine: machine(&r#type),
        setup: setup::eks_group(&r#type, group, &template),
        owner: owner(bounds, &group.get("tags")),
        size: group.at("scaling_config.desired_size").count(),
        bounds,
        zones: zones::of_subnets(&group.get("subnet_ids")),
        is_windows: crate::pools::is_windows(&group.get("ami_type")),
        labels: group.get("labels").labels(),
        taints: taints(&group.get("taint")),
        region: group.get("region").text(),
        billing: billing(is_spot(&group.get("capacity_type"))),
        ..Pool::default()
    };
    kubelet::of_launch_template(&mut pool, &template);
    Reading {
        is_discoverable: true,
        needs: Needs::new(sizes, &r#type, &group.get("taint")),
        ..Reading::new(pool)
    }
}

fn is_spot(capacity_type: &Value) -> bool {
    capacity_type.text().is_some_and(|name| name == "SPOT")
}

fn is_on_spot_market(options: &Value) -> bool {
    options.get("market_type").text().is_some_and(|name| name == "spot")
}

/// Whether an add-on is the VPC CNI with prefix delegation on.
pub(crate) fn delegates_prefixes(addon: &Value) -> bool {
    let values = plimsoll_hcl::eval::document(&addon.get("configuration_values"), None);
    values.is_ok_and(|values| values.at("env.ENABLE_PREFIX_DELEGATION").is_true())
}

/// From a list of objects with `namespace` and `labels`.
pub(crate) fn add_fargate_selectors(survey: &mut Survey, cluster: usize, selectors: &Value, place: Span) {
    survey.require(selectors, place, || "a Fargate profile".into());
    for selector in selectors.blocks() {
        let (namespace, labels) = (selector.get("namespace"), selector.get("labels"));
        if let Some(unknown) = [&namespace, &labels].into_iter().find(|part| part.is_unknown()) {
            survey.require(unknown, place, || "a selector of a Fargate profile".into());
        } else if let Some(namespace) = namespace.text() {
            let labels =
                labels.labels().into_iter().map(|(key, value)| (key.into(), Pattern(value.into()))).collect();
            survey.clusters[cluster]
                .capacity
                .fargate
                .push(FargateSelector { namespace: Pattern(namespace), labels });
        }
    }
}

fn group_template(group: &Value) -> Value {
    let mixed = group.at("mixed_instances_policy.launch_template.launch_template_specification");
    launch_template(&group.get("launch_template").or(mixed))
}

/// The keys of the tags that an Auto Scaling group's machines get.
fn tag_keys(group: &Value) -> Vec<Value> {
    let (own, template) =
        (group.get("tag").or(group.get("tags")), group_template(group).get("tag_specifications"));
    let inherited = template
        .blocks()
        .iter()
        .flat_map(|block| block.get("tags").entries().map(|(key, _)| Value::from(key)).collect::<Vec<_>>());
    let own =
        if own.is_unknown() { vec![own] } else { own.blocks().iter().map(|tag| tag.get("key")).collect() };
    own.into_iter().chain(inherited).collect()
}

/// The cluster that an Auto Scaling group's tags name. Null if they name none, and unknown if they may.
pub(crate) fn tagged_cluster(group: &Value) -> Value {
    let keys = tag_keys(group);
    let named = keys.iter().find_map(|key| {
        let sketch = key.sketch()?;
        let name = sketch.strip_prefix(CLUSTER_TAG)?;
        Some(match key.as_unknown() {
            Some(unknown) => Unknown { sketch: Some(name.into()), ..unknown.derived() }.into(),
            None => name.into(),
        })
    });
    named
        .or_else(|| keys.into_iter().find(|key| key.sketch().is_none() && key.is_unknown()))
        .unwrap_or_default()
}

fn auto_scaling_group(group: &Value, _: &Value) -> Reading {
    let (bounds, tags) = (bounds(group, "min_size", "max_size"), group.get("tag").labels());
    let template = |part: &'static str| {
        tags.iter().filter_map(move |(key, value)| {
            Some((key.strip_prefix(NODE_TEMPLATE_TAG)?.strip_prefix(part)?, value))
        })
    };
    let configuration = group.get("launch_configuration").owner().unwrap_or_default();
    let r#type = group.at("mixed_instances_policy.launch_template.override.instance_type");
    let r#type = r#type.or(group_template(group).get("instance_type")).or(configuration.get("instance_type"));
    let listed = group.get("availability_zones").texts();
    let mut pool = Pool {
        billing: billing(is_on_spot_market(&group_template(group).get("instance_market_options"))),
        machine: machine(&r#type),
        setup: setup::eks_scaling_group(&r#type, &group_template(group)),
        owner: owner(bounds, &group.get("tag")),
        size: group.get("desired_capacity").count(),
        bounds,
        zones: if listed.is_empty() { zones::of_subnets(&group.get("vpc_zone_identifier")) } else { listed },
        labels: template("label/").map(|(key, value)| (key.into(), value.clone())).collect(),
        taints: template("taint/").filter_map(|(key, rest)| Taint::parse(&format!("{key}={rest}"))).collect(),
        ..Pool::default()
    };
    kubelet::of_launch_template(&mut pool, &group_template(group));
    let is_sign = |key: String| {
        ["kubernetes.io/", "k8s.io/", "eks:", "KubernetesCluster"].iter().any(|sign| key.starts_with(sign))
    };
    let sizes = ["max_size", "min_size", "desired_capacity"].map(|key| group.get(key));
    Reading {
        is_stray: !tag_keys(group).iter().filter_map(Value::sketch).any(is_sign),
        needs: Needs::new(sizes, &r#type, &Value::default()),
        ..Reading::new(pool)
    }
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
