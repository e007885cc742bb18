//! CRDs, as far as they say which sizing fields a custom resource can have.

use std::collections::HashMap;
use std::sync::Arc;

use compact_str::CompactString;
use plimsoll_core::{Code, Container, Delivery, Finding, Span};
use plimsoll_yaml::edit::{Path, Step};
use plimsoll_yaml::{Node, Scalar};

use super::Object;
use super::values::{descend, is_on};

/// Which keys a structural schema keeps.
#[derive(Debug, Default)]
pub(crate) struct Schema {
    properties: HashMap<CompactString, Schema>,
    /// For a list's items, or the values of a map with free keys.
    each: Option<Box<Schema>>,
    keeps_unknown: bool,
    is_int_or_string: bool,
}

impl Schema {
    fn read(node: Node) -> Self {
        let properties = node.entries_at("properties").into_iter();
        Self {
            properties: properties.map(|entry| (entry.name().into(), Self::read(entry.value))).collect(),
            each: node
                .get("items")
                .or(node.get("additionalProperties"))
                .filter(|each| each.is_map())
                .map(|each| Box::new(Self::read(each))),
            keeps_unknown: is_on(node, "x-kubernetes-preserve-unknown-fields")
                || is_on(node, "additionalProperties"),
            is_int_or_string: is_on(node, "x-kubernetes-int-or-string"),
        }
    }

    /// The schema at the end of a path, `None` where anything goes, or the number of steps before one that it lacks.
    pub(crate) fn follow(&self, steps: &[Step]) -> Result<Option<&Self>, usize> {
        let mut schema = self;
        for (depth, step) in steps.iter().enumerate() {
            let named = if let Step::Key(key) = step { schema.properties.get(key) } else { None };
            match named.or(schema.each.as_deref()) {
                Some(inner) => schema = inner,
                None if schema.keeps_unknown => return Ok(None),
                None => return Err(depth),
            }
        }
        Ok(Some(schema))
    }

    /// The faults of the `resources` block at `block`, which is `container`'s if it is any known one's.
    pub(crate) fn faults(
        &self,
        object: &Object,
        block: &Path,
        container: Option<&Container>,
    ) -> Vec<Finding> {
        let steps = &block.0[object.path.0.len()..];
        let Some(node) = descend(object.node, steps) else { return Vec::new() };
        let mut paths = vec![steps.to_vec()];
        for side in node.entries() {
            let path = [steps, &[Step::Key(side.name().into())]].concat();
            paths.extend(
                side.value
                    .entries()
                    .iter()
                    .map(|value| [&path[..], &[Step::Key(value.name().into())]].concat()),
            );
        }
        let mut findings = Vec::new();
        for path in paths {
            let value = descend(object.node, &path);
            match (self.follow(&path), value.and_then(Node::scalar)) {
                (Err(depth), _) => return vec![not_in_crd(object, &path[..=depth], container)],
                (Ok(Some(Self { is_int_or_string: true, .. })), Some(Scalar::Float(number)))
                    if number.fract() != 0.0 =>
                {
                    let message = format!("the CRD takes a whole number or a string here, not {number}");
                    let finding =
                        Finding::new(Code::InvalidValue, value.map_or(Span::NONE, Node::span), message);
                    findings.push(finding.help("put it in quotes").replace_with(format!("\"{number}\"")));
                }
                _ => {}
            }
        }
        findings
    }
}

/// `field` is the path, within the object, of the first key that the CRD lacks.
pub(crate) fn not_in_crd(object: &Object, field: &[Step], container: Option<&Container>) -> Finding {
    let key = match field.split_last() {
        Some((Step::Key(key), parent)) => descend(object.node, parent).and_then(|parent| parent.entry(key)),
        _ => None,
    };
    let path = Path(field.to_vec()).below(&Path::default());
    let message = format!(
        "the CRD for {} has no `{path}`, so the server will refuse it or silently drop it",
        object.api_version
    );
    let finding =
        Finding::new(Code::FieldNotInCrd, key.map_or(object.span, |entry| entry.key.span()), message)
            .note("`helm upgrade` skips a chart's crds/, so a CRD can be older than its controller")
            .help("apply a CRD that has the field, in a version that has it");
    match container.filter(|container| !container.sizes.is_empty()) {
        Some(container) => {
            let values = container
                .sizes
                .values()
                .map(|(side, resource, value)| (side.of(resource), value.amount.to_string()));
            finding.remedy(&container.name, "set", values.collect()).routed(Delivery::Admission)
        }
        None => finding,
    }
}

/// Schemas by `group/version` and kind.
#[derive(Default)]
pub(crate) struct Crds(HashMap<(String, CompactString), Arc<Schema>>);

impl Crds {
    pub(crate) fn add(&mut self, crd: Node) {
        let [group, kind] =
            ["spec.group", "spec.names.kind"].map(|path| crd.text_at(path).unwrap_or_default());
        for version in crd.items_at("spec.versions") {
            if let Some((name, schema)) = version.text_at("name").zip(version.at("schema.openAPIV3Schema")) {
                self.0.insert((format!("{group}/{name}"), kind.into()), Arc::new(Schema::read(schema)));
            }
        }
    }

    pub(crate) fn of(&self, object: &Object) -> Option<&Arc<Schema>> {
        if self.0.is_empty() {
            None
        } else {
            self.0.get(&(object.api_version.into(), object.id.kind.clone()))
        }
    }
}
