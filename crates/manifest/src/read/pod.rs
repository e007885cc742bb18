//! A pod's `spec`.

use plimsoll_core::{Code, Finding, Origin, Pod, Quantity, Role, Spanned, Workload};

use super::sizes::{Dialect, SizeReader};
use super::{Object, Site, container};
use crate::edit::{Path, Step};
use crate::yaml::Node;

/// The site of the pod whose `spec` is at `path`. The caller fills in what the surrounding object says.
pub(super) fn read(object: &Object, spec: Node, path: &Path, reader: &mut SizeReader) -> Site {
    let (mut pod, mut blocks) = (Pod::default(), Vec::new());
    for (key, role) in [("initContainers", Role::Init), ("containers", Role::App)] {
        for (index, node) in spec.items_at(key).enumerate() {
            if node.is_map() && node.text_at("$patch") != Some("delete") {
                pod.containers.push(container::read(node, role, spec, reader));
                blocks.push(path.join(key).with(Step::Index(index)).with(Step::Key("resources".into())));
            }
        }
    }
    if let Some(entry) = spec.entry("resources").filter(|entry| !entry.value.is_null()) {
        pod.budget = Some(Spanned { value: reader.block(entry), span: entry.key.span() });
        if reader.dialect == Dialect::Server {
            reader.findings.extend(budget_fault(spec, entry.value, entry.key));
        }
    }
    pod.overhead = reader.list_at(spec, "overhead");
    size_limits(spec, reader);

    let mut workload = Workload::new(object.id.clone(), pod);
    workload.span = object.span;
    workload.priority_class = spec.text_at("priorityClassName").unwrap_or_default().into();
    workload.runtime_class = spec.text_at("runtimeClassName").unwrap_or_default().into();
    workload.has_deadline = spec.get("activeDeadlineSeconds").is_some();
    Site { workload, blocks }
}

fn budget_fault(spec: Node, budget: Node, key: Node) -> Option<Finding> {
    let message = if spec.text_at("os.name") == Some("windows") {
        "a Windows pod cannot have pod-level `resources`"
    } else if budget.get("claims").is_some() {
        "pod-level `resources` cannot have `claims`"
    } else {
        return None;
    };
    Some(Finding::new(Code::InvalidValue, key.span(), message).help("move them to the containers"))
}

/// An `emptyDir`'s size is no container's, but a bad one gets the pod refused all the same.
fn size_limits(spec: Node, reader: &mut SizeReader) {
    let entries = spec.items_at("volumes").filter_map(|volume| volume.get("emptyDir")?.entry("sizeLimit"));
    for entry in entries.filter(|entry| !entry.value.is_null()) {
        if let Some(value) = reader.value(entry)
            && let Origin::Written(span) = value.origin
            && value.known().is_some_and(Quantity::is_negative)
        {
            let finding = Finding::new(
                Code::NegativeQuantity,
                span,
                format!("sizeLimit is negative: {}", value.amount),
            );
            reader.findings.push(finding.help("to have no limit, leave it out"));
        }
    }
}
