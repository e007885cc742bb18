//! Helm values: their layers, and how those merge.

use std::ops::Range;
use std::sync::Arc;

use plimsoll_base::set_key::{self, KeyStep};
use plimsoll_base::{Error, Place};
use serde_json::{Map, Value};

/// A field of an object in some output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ObjectField {
    /// The id of the output that holds the object.
    pub output: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// Where the object starts in the file that holds it, or else where its output is declared.
    /// A patch or template may set the field elsewhere.
    pub place: Place,
    /// From the object's root. A list's index is written as a number.
    pub keys: Vec<String>,
}

/// Values from one place.
#[derive(Clone, Debug)]
pub struct Layer {
    pub source: LayerSource,
    /// Nested as the chart sees them, also for a parameter.
    pub values: Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LayerSource {
    /// A values file, by its path in the tree.
    File(String),
    /// A map: a HelmRelease's `values` or an Application's `valuesObject`. It is there, and empty, if
    /// the object sets no values inline.
    Map(ObjectField),
    /// YAML in a string: an Application's `values`, or a key of a ConfigMap or Secret.
    Text(ObjectField),
    /// A file inside a remote chart, which this field of an Application names.
    Packaged(ObjectField),
    /// One value, as `--set KEY=…` gives it.
    Parameter { field: ObjectField, key: String },
    /// Values that another tool's language works out, with where each is written.
    Computed(Arc<[Written]>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    /// A list's index is written as a number.
    pub keys: Vec<String>,
    /// A path in the tree.
    pub file: String,
    pub range: Range<usize>,
    /// Those bytes are the value, and may be replaced.
    pub is_literal: bool,
}

/// Maps merge, and anything else replaces. A null is kept, since Helm reads it as "remove the chart's default".
pub fn merge(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, over) => over.clone_into(base),
    }
}

/// Puts null in place of each scalar that fails the test.
pub(crate) fn retain(value: &mut Value, is_kept: &dyn Fn(&str) -> bool) {
    match value {
        Value::Object(entries) => entries.values_mut().for_each(|inner| retain(inner, is_kept)),
        Value::Array(items) => items.iter_mut().for_each(|inner| retain(inner, is_kept)),
        _ if is_kept(&text(value)) => {}
        _ => *value = Value::Null,
    }
}

/// Removes each key whose value is null.
pub(crate) fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(entries) => {
            entries.retain(|_, inner| !inner.is_null());
            entries.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

pub(crate) fn empty() -> Value {
    Value::Object(Map::new())
}

pub(crate) fn map_or_empty(value: &Value) -> Value {
    value.as_object().cloned().unwrap_or_default().into()
}

/// A scalar as text. Anything else is empty.
pub(crate) fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => String::new(),
    }
}

/// Like `text`, but `None` for an empty one.
pub(crate) fn given(value: &Value) -> Option<String> {
    Some(text(value)).filter(|text| !text.is_empty())
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// A values file's map. The error quotes nothing, as the text may be a Secret's.
pub(crate) fn parse(text: &str, name: &str) -> Result<Value, Error> {
    let mut values = empty();
    for chunk in plimsoll_yaml::split(text, 0) {
        let documents = plimsoll_yaml::parse(chunk).map_err(|error| {
            let line = line_at(text, error.span.range().start);
            Error::new(format!("{name} is not valid YAML at line {line}: {}", error.message), error.help)
        })?;
        for root in documents.iter().map(plimsoll_yaml::Document::root).filter(|root| !root.is_null()) {
            if !root.is_map() {
                return Err(Error::new(format!("{name} holds {}", root.type_name()), "write a map of keys"));
            }
            merge(&mut values, &root.to_json());
        }
    }
    Ok(values)
}

pub(crate) fn line_at(text: &str, offset: usize) -> u32 {
    let newlines = text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
    u32::try_from(newlines + 1).unwrap_or(u32::MAX)
}

/// The place that a `--set` key names, such as `a.b[0].c\.d`, made if it is not there.
pub(crate) fn slot<'v>(values: &'v mut Value, key: &str) -> Option<&'v mut Value> {
    set_key::steps(key)?.into_iter().try_fold(values, |slot, step| match step {
        KeyStep::Key(key) => {
            if !slot.is_object() {
                *slot = empty();
            }
            Some(slot.as_object_mut()?.entry(key).or_insert(Value::Null))
        }
        KeyStep::Index(index) => {
            if !slot.is_array() {
                *slot = Value::Array(Vec::new());
            }
            let items = slot.as_array_mut()?;
            items.resize(items.len().max(index + 1), Value::Null);
            items.get_mut(index)
        }
    })
}

/// The type that `--set` gives a value. See helm/helm, `pkg/strvals/parser.go`.
pub(crate) fn typed(text: &str) -> Value {
    if let Some(items) = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        return items.split(',').map(typed_scalar).collect();
    }
    typed_scalar(text)
}

fn typed_scalar(text: &str) -> Value {
    match text.to_lowercase().as_str() {
        "true" => true.into(),
        "false" => false.into(),
        "null" => Value::Null,
        "0" => 0.into(),
        _ if text.starts_with('0') => text.into(),
        _ => text.parse::<i64>().map_or_else(|_| text.replace("\\,", ",").into(), Value::from),
    }
}

impl Layer {
    pub(crate) fn parameter(field: ObjectField, key: &str, value: Value) -> Result<Self, Error> {
        let mut values = empty();
        *slot(&mut values, key).ok_or_else(|| {
            Error::new(format!("`{key}` is not a key that Helm can set"), "write it as `a.b[0].c`")
        })? = value;
        Ok(Self { source: LayerSource::Parameter { field, key: key.into() }, values })
    }

    pub(crate) fn file(&self) -> Option<&String> {
        if let LayerSource::File(file) = &self.source { Some(file) } else { None }
    }

    pub fn is_secret(&self) -> bool {
        matches!(&self.source, LayerSource::Text(field) | LayerSource::Parameter { field, .. } if field.kind == "Secret")
    }

    /// The one value of a parameter.
    pub(crate) fn set(&self) -> Option<(&str, Value)> {
        let LayerSource::Parameter { key, .. } = &self.source else { return None };
        Some((key, slot(&mut self.values.clone(), key)?.take()))
    }
}

pub(crate) fn merged(layers: &[Layer]) -> Value {
    let mut values = empty();
    for layer in layers {
        // A parameter changes one item of a list, where a file replaces the list.
        match layer.set() {
            Some((key, value)) => _ = slot(&mut values, key).map(|slot| *slot = value),
            None => merge(&mut values, &layer.values),
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn layers_merge_as_in_helm() {
        let file =
            |text| Layer { source: LayerSource::File(String::new()), values: parse(text, "").unwrap() };
        let set = |key, text| Layer::parameter(ObjectField::default(), key, typed(text)).unwrap();
        let layers = [
            file("a: {b: 1, c: [1, 2]}\nl: [{x: 1, z: 2}]"),
            file("a: {b: null, c: [3]}"),
            set("l[0].x", "5"),
            set(r"k\.8s.v", "010"),
            set("list", "{a,true}"),
        ];
        let wanted = json!({"a": {"b": null, "c": [3]}, "l": [{"x": 5, "z": 2}], "k.8s": {"v": "010"}, "list": ["a", true]});
        assert_eq!(merged(&layers), wanted);
        assert!(Layer::parameter(ObjectField::default(), "a[99999999]", Value::Null).is_err());
    }
}
