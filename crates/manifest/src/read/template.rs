//! An OpenShift Template, as `oc process` fills it when it is given no parameter.

use plimsoll_core::{Code, Finding, Span};
use plimsoll_yaml::edit::{Patch, Path, Step};
use plimsoll_yaml::{Document, Node};

use super::values::descend;
use super::{FoundPods, Object};

pub(super) fn is_template(node: Node) -> bool {
    node.text_at("kind") == Some("Template")
        && matches!(node.text_at("apiVersion"), Some("v1" | "template.openshift.io/v1"))
}

impl Object<'_> {
    pub fn is_in_template(&self) -> bool {
        matches!(&self.path.0[..], [.., Step::Key(key), Step::Index(_)] if key == "objects")
    }
}

/// With each parameter's default, if the document is a Template. One that has none stays a placeholder.
pub fn with_defaults<'t>(written: &Document<'t>) -> Option<Document<'t>> {
    let root = Some(written.root()).filter(|root| is_template(*root))?;
    let mut document = written.clone();
    let default = |parameter: Node| {
        let value = parameter.get("value")?.text()?;
        Some((parameter.text_at("name")?.to_owned(), value.to_owned()))
    };
    let defaults: Vec<(String, String)> = root.items_at("parameters").filter_map(default).collect();
    document.replace_scalars(|text| {
        let find = |name: &str| defaults.iter().find(|(known, _)| known == name).map(|(_, value)| value);
        // This form gives a number, or whatever else its text is.
        if let Some(name) = text.strip_prefix("${{").and_then(|rest| rest.strip_suffix("}}")) {
            return Some((find(name)?.clone(), false));
        }
        let (start, rest) = text.split_once("${")?;
        let fill = |part: &str| {
            let filled =
                part.split_once('}').and_then(|(name, after)| Some(format!("{}{after}", find(name)?)));
            filled.unwrap_or_else(|| format!("${{{part}"))
        };
        Some((start.to_owned() + &rest.split("${").map(fill).collect::<String>(), true))
    });
    Some(document)
}

fn is_parameter(span: Span, text: &str) -> bool {
    text.get(span.range()).is_some_and(|written| written.contains("${"))
}

/// Whoever processes the Template may give other values. `text` is the file's.
pub fn note_defaults(object: &Object, text: &str, found: &mut FoundPods) {
    for workload in found.sites.iter_mut().map(|site| &mut site.workload).filter(|_| object.is_in_template())
    {
        let sizes = workload.pod.containers.iter().flat_map(|container| container.sizes.values());
        if sizes
            .map(|(_, _, value)| value.span())
            .chain([workload.replicas.span])
            .any(|it| is_parameter(it, text))
        {
            workload.assumptions.push("its Template's parameters keep their defaults".into());
        }
    }
}

/// A number in place of a parameter would cut off whoever gives that a value.
pub fn refusal(object: &Object, text: &str, patch: &Patch) -> Option<Finding> {
    let place = |(path, _): (Path, _)| {
        let steps = path.0.strip_prefix(&object.path.0[..]).filter(|_| object.is_in_template())?;
        Some(descend(object.node, steps)?.span()).filter(|span| is_parameter(*span, text))
    };
    let span = patch.leaves().into_iter().find_map(place)?;
    let finding =
        Finding::new(Code::CannotEdit, span, "cannot change this size: it is a parameter of the Template");
    Some(finding.help("change the parameter's `value`, or what `oc process` is given for it"))
}
