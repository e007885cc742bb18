//! A capacity as `locals` for terraform-aws-modules/eks.

use plimsoll_base::Error;
use plimsoll_capacity::{Cloud, Pool};
use plimsoll_hcl::syntax::write::{ObjectText, list, string};

use super::{Export, Size, labels, size, taint};

/// The most that EKS allows in a group.
const NODES: u64 = 450;

/// `None` where the module's default suits, which is `AL2023_x86_64_STANDARD`. EKS refuses that on Arm, and it has
/// no drivers. The names are those of the module's `modules/eks-managed-node-group/main.tf`.
fn image(export: &mut Export, pool: &Pool, instance_type: &str) -> Option<&'static str> {
    // As in `g5g`: a series, a generation, and options.
    let (family, _) = instance_type.split_once('.')?;
    let (series, rest) = family.split_at(family.find(|c: char| c.is_ascii_digit())?);
    let options = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_arm = options.starts_with('g') || options.starts_with("e-gb") || family == "a1";
    match (series, is_arm) {
        ("g", _) if options == "ad" => {
            export
                .notes
                .push(format!("pool {} has AMD GPUs, for which EKS has no image with drivers", pool.name));
            None
        }
        ("g" | "gr" | "p", true) => Some("AL2023_ARM_64_NVIDIA"),
        ("g" | "gr" | "p", false) => Some("AL2023_x86_64_NVIDIA"),
        ("inf" | "trn", _) => Some("AL2023_x86_64_NEURON"),
        (_, true) => Some("AL2023_ARM_64_STANDARD"),
        _ => None,
    }
}

pub(super) fn group(export: &mut Export, pool: &Pool) -> Result<ObjectText, Error> {
    let (min, max, desired) = match size(pool)? {
        // EKS refuses a maximum of 0.
        Size::Fixed(size) => (Some(size), size.max(1), size),
        Size::Autoscaled { min, max } => (min, export.pool_maximum(pool, min, max, NODES), min.unwrap_or(1)),
    };
    let (mut object, mut taints) = (ObjectText::default(), ObjectText::default());
    for one in &pool.taints {
        let is_unique = pool.taints.iter().filter(|other| other.key == one.key).count() == 1;
        taints.set(
            &if is_unique { one.key.clone() } else { format!("{}:{}", one.key, one.effect.names()[0]) },
            taint(one),
        );
    }
    object.maybe(
        "instance_types",
        export.machine_type(pool, Cloud::Eks, pool.machine.r#type.as_ref()).map(|name| list([name])),
    );
    object.maybe(
        "ami_type",
        pool.machine.r#type.as_deref().and_then(|name| image(export, pool, name)).map(string),
    );
    object.maybe("min_size", min);
    object.set("max_size", max);
    object.set("desired_size", desired);
    object.maybe("labels", labels(pool));
    object.maybe("taints", Some(taints).filter(|taints| !taints.is_empty()));
    if !pool.zones.is_empty() || pool.max_pods.is_some() {
        export.notes.push(format!(
            "the zones and maxPods of pool {} are left out: EKS takes them from subnets and user data",
            pool.name
        ));
    }
    Ok(object)
}
