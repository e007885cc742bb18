//! Node objects, from a cluster or a dump of one.

use plimsoll_capacity::fit::{Amounts, NodeKind};
use plimsoll_core::placement::{HOSTNAME_LABEL, present_label};
use plimsoll_core::{Effect, Taint};
use plimsoll_yaml::Node;

use crate::read::values::{amounts, is_on};
use crate::read::{Object, labels};

const CORDONED: &str = "node.kubernetes.io/unschedulable";

/// `None` for one that reports no size.
pub(crate) fn node(object: &Object) -> Option<NodeKind> {
    let [capacity, allocatable]: [Amounts; 2] =
        ["status.capacity", "status.allocatable"].map(|path| amounts(object.node, path).collect());
    let mut node = NodeKind {
        labels: labels(object.node.get("metadata")),
        taints: object.node.items_at("spec.taints").filter_map(taint).collect(),
        allocatable: if allocatable.is_empty() { capacity.clone() } else { allocatable },
        capacity,
        existing: Some(1),
        ..NodeKind::default()
    };
    // Pods are read with the present names, which an old node may lack.
    for (key, value) in node.labels.clone() {
        node.labels.entry(present_label(&key).into()).or_insert(value);
    }
    node.labels.entry(HOSTNAME_LABEL.into()).or_insert_with(|| object.id.name.clone());
    if is_on(object.node, "spec.unschedulable") && node.taints.iter().all(|taint| taint.key != CORDONED) {
        node.taints.push(Taint { key: CORDONED.into(), value: String::new(), effect: Effect::NoSchedule });
    }
    (!node.allocatable.is_empty()).then_some(node)
}

pub(crate) fn taint(item: Node) -> Option<Taint> {
    let value =
        item.get("value").and_then(Node::scalar).map(|value| value.to_text().into()).unwrap_or_default();
    Some(Taint { key: item.text_at("key")?.into(), value, effect: Effect::named(item.text_at("effect")?)? })
}
