//! A chart's `values.schema.json`. Helm compiles it for every release, which can take longer than the rest of the
//! build. So once helm has accepted the schema, values that surely meet it are built without it. All else goes to helm.
//!
//! A full validator would not do here: a pull request's schema could keep it busy for ever, and Helm 3 and 4 read
//! some keywords differently. This one knows only those on which they agree.

use std::time::{Duration, Instant};

use regex_lite::RegexBuilder;
use serde_json::{Map, Value};

use crate::values;

/// Helm would be quicker after this.
const MAX_TIME: Duration = Duration::from_millis(50);
const MAX_DEPTH: usize = 64;
/// Of a compiled pattern, and of the text that it searches.
const MAX_PATTERN_BYTES: usize = 16 << 10;
const NOT_ASSERTED: [&str; 10] = [
    "$comment",
    "$defs",
    "$schema",
    "default",
    "definitions",
    "deprecated",
    "description",
    "examples",
    "readOnly",
    "title",
];

/// Whether helm checks the values against the chart's schemas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Schemas {
    Checked,
    Skipped,
}

/// Whether it refers to no file or URL, which helm would open.
pub(super) fn is_self_contained(schema: &Value) -> bool {
    match schema {
        Value::Object(entries) => entries.iter().all(|(key, value)| match (key.as_str(), value.as_str()) {
            ("$ref" | "$dynamicRef" | "$recursiveRef", Some(target)) => target.starts_with('#'),
            ("$schema", Some(url)) => {
                ["http://json-schema.org/", "https://json-schema.org/"]
                    .iter()
                    .any(|start| url.starts_with(start))
                    && url.trim_end_matches('#').ends_with("/schema")
            }
            _ => is_self_contained(value),
        }),
        Value::Array(items) => items.iter().all(is_self_contained),
        _ => true,
    }
}

/// False also where it cannot tell.
pub(super) fn surely_accepts(schema: &Value, values: &Value) -> bool {
    Check { root: schema, deadline: Instant::now() + MAX_TIME }.holds(schema, values, 0)
}

struct Check<'s> {
    root: &'s Value,
    deadline: Instant,
}

impl Check<'_> {
    fn holds(&self, schema: &Value, value: &Value, depth: usize) -> bool {
        let Some(keywords) = schema.as_object() else { return *schema == true };
        if depth > MAX_DEPTH || Instant::now() > self.deadline {
            return false;
        }
        let holds = |schema: &Value, value: &Value| self.holds(schema, value, depth + 1);
        keywords.iter().all(|(keyword, wanted)| {
            let mut listed = values::items(wanted).iter();
            let within = |size: Option<f64>| match (size, wanted.as_f64()) {
                (Some(size), Some(bound)) if keyword.starts_with("min") => size >= bound,
                (Some(size), Some(bound)) => size <= bound,
                (size, _) => size.is_none(),
            };
            let count = |count: usize| f64::from(u32::try_from(count).unwrap_or(u32::MAX));
            match keyword.as_str() {
                "type" => types(wanted).any(|name| is_of(name, value)),
                "const" => !value.is_object() && wanted == value,
                "enum" => !value.is_object() && listed.any(|each| each == value),
                "minimum" | "maximum" => within(value.as_f64()),
                "minLength" | "maxLength" => within(value.as_str().map(|text| count(text.chars().count()))),
                "minItems" | "maxItems" => within(value.as_array().map(|items| count(items.len()))),
                "uniqueItems" => values::items(value).len() < 2,
                "pattern" => value.as_str().is_none_or(|text| matches(wanted, text)),
                // Versions of helm differ in which nulls they remove, so a null must pass both there and absent.
                "required" => {
                    !value.is_object()
                        || listed.all(|key| key.as_str().is_some_and(|key| !value[key].is_null()))
                }
                "properties" | "additionalProperties" => values::entries(value)
                    .all(|(key, value)| of_entry(keywords, keyword, key).is_none_or(|it| holds(it, value))),
                "items" => values::items(value).iter().all(|item| holds(wanted, item)),
                "allOf" => listed.all(|each| holds(each, value)),
                "anyOf" => listed.any(|each| holds(each, value)),
                "oneOf" => {
                    let mut open = listed.filter(|each| !rules_out(each, value));
                    open.next().is_some_and(|only| holds(only, value)) && open.next().is_none()
                }
                "$ref" => {
                    let pointer = wanted.as_str().and_then(|target| target.strip_prefix('#'));
                    pointer.and_then(|it| self.root.pointer(it)).is_some_and(|target| holds(target, value))
                }
                // Any other would change what a reference means.
                "$id" => depth == 0 || wanted.as_str().is_some_and(|id| id.starts_with('#')),
                other => NOT_ASSERTED.contains(&other),
            }
        })
    }
}

/// The schema that this keyword gives to one entry of a map.
fn of_entry<'s>(keywords: &'s Map<String, Value>, keyword: &str, key: &str) -> Option<&'s Value> {
    let own = keywords.get("properties").and_then(|properties| properties.get(key));
    if keyword == "properties" { own } else { keywords.get(keyword).filter(|_| own.is_none()) }
}

fn types(wanted: &Value) -> impl Iterator<Item = &str> {
    values::items(wanted).iter().chain([wanted]).filter_map(Value::as_str)
}

fn is_of(name: &str, value: &Value) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || name == "integer" && number.is_i64(),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

/// By its `type` alone, which older drafts ignore beside a reference. 1.0 is an integer too.
fn rules_out(schema: &Value, value: &Value) -> bool {
    let may_be = |name| is_of(name, value) || name == "integer" && value.is_number();
    schema.get("$ref").is_none() && schema.get("type").is_some_and(|wanted| !types(wanted).any(may_be))
}

fn matches(pattern: &Value, text: &str) -> bool {
    let compiled = |pattern| RegexBuilder::new(pattern).size_limit(MAX_PATTERN_BYTES).build().ok();
    text.len() <= MAX_PATTERN_BYTES && pattern.as_str().and_then(compiled).is_some_and(|it| it.is_match(text))
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use jsonschema::Draft;
    use serde_json::json;

    use super::*;

    fn value(dice: &mut Rng, depth: u8) -> Value {
        match dice.u8(..if depth == 0 { 1 } else { 4 }) {
            1 => (0..dice.u8(..3)).map(|_| value(dice, depth - 1)).collect(),
            2 | 3 => (0..dice.u8(..3)).map(|_| (dice.char('a'..='c'), value(dice, depth - 1))).collect(),
            _ => json!([null, true, 0, 1, 1.0, 2.5, "", "a", "né"])[dice.usize(..9)].take(),
        }
    }

    fn schema(dice: &mut Rng, depth: u8) -> Value {
        let mut keyword = || {
            let name = ["null", "boolean", "integer", "number", "string", "array", "object"][dice.usize(..7)];
            let size =
                ["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "minProperties"];
            match dice.u8(..if depth == 0 { 7 } else { 15 }) {
                0 => ("type", json!(name)),
                1 => ("type", json!([name, if name == "object" { "string" } else { "object" }])),
                2 => ("const", value(dice, 1)),
                3 => ("enum", json!([value(dice, 1), "b"])),
                4 => (size[dice.usize(..7)], json!(dice.u8(..3))),
                5 => ("pattern", json!(["^a", "^.{2}$"][dice.usize(..2)])),
                6 if dice.bool() => ("uniqueItems", json!(true)),
                6 => ("required", json!(["a"])),
                7 => ("$ref", json!("#/definitions/a")),
                8 | 9 => ("properties", json!({"a": schema(dice, depth - 1), "b": schema(dice, depth - 1)})),
                10 => ("additionalProperties", json!(false)),
                11 => (["additionalProperties", "items", "not"][dice.usize(..3)], schema(dice, depth - 1)),
                n => (
                    ["allOf", "anyOf", "oneOf"][usize::from(n - 12)],
                    json!([schema(dice, depth - 1), schema(dice, depth - 1)]),
                ),
            }
        };
        [keyword(), keyword()].into_iter().collect()
    }

    #[test]
    fn what_it_accepts_is_valid_in_every_draft_with_or_without_nulls() {
        let (mut dice, mut accepted, mut valid) = (Rng::with_seed(1), 0, 0);
        for _ in 0..1000 {
            let mut root = schema(&mut dice, 2);
            root["definitions"] = json!({"a": schema(&mut dice, 0)});
            let judges = [Draft::Draft4, Draft::Draft7, Draft::Draft202012]
                .map(|draft| jsonschema::options().with_draft(draft).build(&root).unwrap());
            for _ in 0..30 {
                let given = value(&mut dice, 2);
                let mut bare = given.clone();
                values::drop_nulls(&mut bare);
                let is_valid = judges.iter().all(|judge| judge.is_valid(&given) && judge.is_valid(&bare));
                let is_accepted = surely_accepts(&root, &given);
                assert!(is_valid || !is_accepted, "{root} does not accept {given}");
                (accepted, valid) = (accepted + u32::from(is_accepted), valid + u32::from(is_valid));
            }
        }
        assert!(accepted * 3 > valid * 2, "it is sure of only {accepted} of {valid}");
    }

    #[test]
    fn a_schema_without_end_is_left_to_helm() {
        let again = json!({"$ref": "#"});
        assert!(!surely_accepts(&json!({"anyOf": [again, again, again]}), &json!({})));
    }
}
