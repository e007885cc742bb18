//! The bridge to the engine, which reads objects as text.

use kube::api::DynamicObject;
use plimsoll_core::profile::DEFAULT_CONTAINER_ANNOTATION;
use plimsoll_core::rules::Rule;
use plimsoll_core::{Code, Finding};
use plimsoll_manifest::context::{Context, Home};
use plimsoll_manifest::read::{Object, PodSite, discover, objects};
use plimsoll_yaml::{self as yaml, Chunk};
use serde::Serialize;
use serde_json::{Value, json};

use crate::kinds::Kind;

/// The source of an object that nothing will refer back to.
pub const PASSING: u32 = u32::MAX - 1;

/// With room for a usual answer, so that the text is not moved as it grows.
pub fn json(value: &impl Serialize) -> String {
    let mut bytes = Vec::with_capacity(1024);
    serde_json::to_writer(&mut bytes, value)
        .ok()
        .and_then(|()| String::from_utf8(bytes).ok())
        .unwrap_or_default()
}

/// JSON that is also YAML, which takes some characters only as escapes.
pub fn of(value: &impl Serialize) -> String {
    let needs_escape =
        |c| matches!(c, '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    let json = serde_json::to_string(value).unwrap_or_default();
    if (json.is_ascii() && !json.contains('\u{7f}')) || !json.contains(needs_escape) {
        return json;
    }
    json.chars()
        .map(|c| if needs_escape(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() })
        .collect()
}

/// Reads the object in `text`. Its spans carry `source`.
pub fn read<T>(text: &str, source: u32, take: impl FnOnce(&Object) -> T) -> Result<T, String> {
    let documents = yaml::parse(Chunk::of_json(text, source)).map_err(|error| error.message)?;
    let objects = documents.first().map(|document| objects(document, "")).unwrap_or_default();
    objects.first().map(take).ok_or_else(|| "there is no object".into())
}

/// Reads the pod or the pod template of a built-in workload.
pub fn read_pod<T>(text: &str, take: impl FnOnce(&Object, PodSite) -> T) -> Result<T, String> {
    let with_site = |object: &Object| Some(take(object, discover(object, false).sites.pop()?));
    read(text, PASSING, with_site)?.ok_or_else(|| "it has no containers".into())
}

/// Whether an annotation can change what the engine does.
pub fn is_meaningful(annotation: &str) -> bool {
    annotation.starts_with("plimsoll.dev/") || annotation == DEFAULT_CONTAINER_ANNOTATION
}

/// An object as its author would write it: without its status and the server's bookkeeping.
pub fn manifest(kind: Kind, object: &DynamicObject) -> Value {
    let meta = &object.metadata;
    let mut annotations = meta.annotations.clone().unwrap_or_default();
    annotations.retain(|key, _| is_meaningful(key));
    let mut metadata = json!({
        "name": meta.name.as_ref().or(meta.generate_name.as_ref()),
        "namespace": meta.namespace,
        "labels": meta.labels,
        "annotations": (!annotations.is_empty()).then_some(annotations),
        "ownerReferences": meta.owner_references,
    });
    if let Some(fields) = metadata.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    let mut manifest = json!({"apiVersion": kind.api_version(), "kind": kind.name, "metadata": metadata});
    for (key, value) in object.data.as_object().into_iter().flatten().filter(|(key, _)| *key != "status") {
        manifest[key] = value.clone();
    }
    manifest
}

/// A finding on one line.
pub fn sentence(finding: &Finding) -> String {
    let parts = [&finding.message].into_iter().chain(&finding.notes).chain(&finding.help);
    parts.map(String::as_str).collect::<Vec<_>>().join("; ")
}

/// What `check` says about a rule or profile on its own.
#[derive(Debug, Default)]
pub struct Vetting {
    /// With any of these, it must not be used.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    pub rule: Option<Rule>,
}

/// The rule's spans carry `source`.
pub fn vet(text: &str, source: u32) -> Vetting {
    let judge = |object: &Object| {
        let (mut verdict, mut context) = (Vetting::default(), Context::default());
        for finding in context.add(object, Home::Everywhere) {
            if finding.code == Code::InvalidRule {
                verdict.errors.push(sentence(&finding));
            } else if !object.allows(finding.code) {
                verdict.warnings.push(sentence(&finding));
            }
        }
        verdict.rule = context.rules.iter().next().cloned();
        verdict
    };
    read(text, source, judge).unwrap_or_else(|error| Vetting { errors: vec![error], ..Vetting::default() })
}

/// At most `bytes` of a message, as the API server takes only so much.
pub fn clipped(message: &str, bytes: usize) -> String {
    message[..message.floor_char_boundary(bytes)].into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_json_string_is_read_back() {
        let odd = "a\u{0}\u{7f}\u{85}\u{2028}\u{feff}\u{ffff}\"\\ 🚢\n--- ";
        let text = of(&json!({"apiVersion": "v1", "kind": "Pod", "note": odd}));
        assert_eq!(
            read(&text, 0, |object| object.node.text_at("note").map(String::from)),
            Ok(Some(odd.into()))
        );
    }
}
