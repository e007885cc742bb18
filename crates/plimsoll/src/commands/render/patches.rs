//! `render --as patches`: the edits as a kustomization's `patches`.
//!
//! They are JSON patches. A strategic merge would reorder containers, and replace a custom resource's lists whole.

use std::collections::HashMap;

use plimsoll_core::ObjectRef;
use plimsoll_manifest::read::objects;
use plimsoll_project::Edited;
use plimsoll_project::source::{Source, Sources};
use plimsoll_yaml::edit::{self, Edit, scalar};
use plimsoll_yaml::{self as yaml, Chunk};
use rayon::prelude::*;
use serde_json::Value;

use crate::failure::Failure;

struct Target {
    id: ObjectRef,
    /// Empty if the object stays as it is.
    operations: Vec<String>,
}

/// The items of the list, not indented.
pub(super) fn items(sources: &Sources, files: &[Edited], namespace: &str) -> Result<String, Failure> {
    let targets: Vec<Target> =
        files.iter().flat_map(|file| targets(&sources.all[file.source], &file.edits, namespace)).collect();
    let mut namesakes: HashMap<_, Vec<&str>> = HashMap::new();
    for Target { id, .. } in &targets {
        namesakes.entry((&id.api_group, &id.kind, &id.name)).or_default().push(&id.namespace);
    }
    let mut text = String::new();
    for Target { id, operations } in targets.iter().filter(|target| !target.operations.is_empty()) {
        let namespaces = &namesakes[&(&id.api_group, &id.kind, &id.name)];
        if namespaces.iter().filter(|namespace| **namespace == id.namespace).count() > 1 {
            return Err(Failure::new(
                format!("{id} appears twice, so no patch can name one of them"),
                "give one build: -k DIR",
            ));
        }
        if id.kind.is_empty() || id.name.is_empty() || id.name.ends_with('-') {
            return Err(Failure::new(
                format!("{id} has no name for a patch to find it by"),
                "give it one, or use `render --write`",
            ));
        }
        // The namespace is left out where it can be, as a kustomization or Helm may set it after the patches.
        let namespace = if namespaces.len() > 1 { id.namespace.as_str() } else { "" };
        let selector = [
            ("group", id.api_group.as_str()),
            ("kind", &id.kind),
            ("namespace", namespace),
            ("name", &id.name),
        ];
        let selector = selector.iter().filter(|(_, value)| !value.is_empty());
        let selector: Vec<_> =
            selector.map(|(key, value)| format!("{key}: {}", literal_pattern(value))).collect();
        text += &format!("- target: {{{}}}\n  patch: |\n", selector.join(", "));
        text.extend(operations.iter().map(|operation| format!("    - {operation}\n")));
    }
    Ok(text)
}

/// Every object of a file, compared with what the verified edits make of it.
fn targets(source: &Source, edits: &[Edit], namespace: &str) -> Vec<Target> {
    let edited = edit::apply(source.text(), edits);
    let compare = |(old, new): (Chunk, Chunk)| {
        let is_same = old.text == new.text;
        let [old, new] = [old, new].map(|chunk| yaml::parse(chunk).unwrap_or_default());
        let [old, new] = [&old, &new].map(|all| all.iter().flat_map(|document| objects(document, namespace)));
        let target = |(old, new): (plimsoll_manifest::read::Object, plimsoll_manifest::read::Object)| {
            let (mut id, mut operations) = (old.id, Vec::new());
            if let Some(build) = &source.build {
                id.name = build.name_for_patches(&id.name).into();
            }
            if !is_same {
                differences("", &old.node.to_json(), &new.node.to_json(), &mut operations);
            }
            Target { id, operations }
        };
        old.zip(new).map(target).collect::<Vec<_>>()
    };
    source.chunks().into_par_iter().zip(yaml::split(&edited, source.id)).flat_map_iter(compare).collect()
}

/// Sizing adds no item to a list and removes none.
fn differences(path: &str, old: &Value, new: &Value, operations: &mut Vec<String>) {
    match (old, new) {
        _ if old == new => {}
        (Value::Object(old), Value::Object(new)) => {
            let below = |key: &str| format!("{path}/{}", key.replace('~', "~0").replace('/', "~1"));
            let removed = old.keys().filter(|key| !new.contains_key(*key));
            operations.extend(removed.map(|key| operation("remove", &below(key), None)));
            for (key, value) in new {
                differences(&below(key), old.get(key).unwrap_or(&Value::Null), value, operations);
            }
        }
        (Value::Array(old), Value::Array(new)) => {
            for (index, (old, new)) in old.iter().zip(new).enumerate().filter(|(_, (old, new))| old != new) {
                // Should a chart's next release reorder its containers, the build fails and no wrong one is sized.
                let name = old
                    .get("name")
                    .map(|name| operation("test", &format!("{path}/{index}/name"), Some(name)));
                operations.extend(name);
                differences(&format!("{path}/{index}"), old, new, operations);
            }
        }
        _ => operations.push(operation("add", path, Some(new))),
    }
}

fn operation(verb: &str, path: &str, value: Option<&Value>) -> String {
    let is_plain = path.chars().all(|c| c.is_ascii_alphanumeric() || "/.-_~".contains(c));
    let path = if is_plain { path.to_owned() } else { scalar(path) };
    let value = value.map(|value| format!(", value: {}", flow(value))).unwrap_or_default();
    format!("{{op: {verb}, path: {path}{value}}}")
}

fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Object(map) => {
            let entries: Vec<_> =
                map.iter().map(|(key, value)| format!("{}: {}", scalar(key), flow(value))).collect();
            format!("{{{}}}", entries.join(", "))
        }
        other => other.to_string(),
    }
}

/// A target's fields are regular expressions.
fn literal_pattern(text: &str) -> String {
    let escape = |c| ["\\.+*?()|[]{}^$".contains(c).then_some('\\'), Some(c)];
    scalar(&text.chars().flat_map(escape).flatten().collect::<String>())
}
