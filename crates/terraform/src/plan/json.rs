//! The JSON that `show -json` prints. Only the few resources that matter are built into values.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use plimsoll_base::Error;
use plimsoll_core::{Span, text};
use plimsoll_hcl::value::{Data, Value};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::clouds;

pub const SHOW_JSON: &str =
    "save a plan with `tofu plan -out=tfplan`, and give Plimsoll the output of `tofu show -json tfplan`";

#[derive(Deserialize)]
pub(crate) struct Document<'a> {
    #[serde(default)]
    pub terraform_version: String,
    #[serde(default)]
    errored: bool,
    #[serde(borrow)]
    format_version: Option<&'a RawValue>,
    planned_values: Option<serde::de::IgnoredAny>,
    #[serde(borrow)]
    pub resource_changes: Option<Vec<ResourceChange<'a>>>,
    #[serde(borrow)]
    pub prior_state: Option<&'a RawValue>,
    #[serde(borrow)]
    pub variables: Option<BTreeMap<String, Variable<'a>>>,
    #[serde(borrow)]
    configuration: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(crate) struct Variable<'a> {
    #[serde(borrow)]
    pub value: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(crate) struct ResourceChange<'a> {
    #[serde(borrow)]
    pub address: Cow<'a, str>,
    #[serde(borrow, default)]
    pub module_address: Cow<'a, str>,
    #[serde(borrow, default)]
    pub mode: Cow<'a, str>,
    #[serde(borrow)]
    pub r#type: Cow<'a, str>,
    #[serde(borrow, default)]
    pub name: Cow<'a, str>,
    pub index: Option<serde_json::Value>,
    pub deposed: Option<String>,
    #[serde(borrow)]
    pub change: Sides<'a>,
}

#[derive(Deserialize)]
pub(crate) struct Sides<'a> {
    pub actions: Vec<String>,
    #[serde(borrow)]
    before: Option<&'a RawValue>,
    #[serde(borrow)]
    after: Option<&'a RawValue>,
    #[serde(borrow)]
    after_unknown: Option<&'a RawValue>,
    #[serde(borrow)]
    before_sensitive: Option<&'a RawValue>,
    #[serde(borrow)]
    after_sensitive: Option<&'a RawValue>,
    pub replace_paths: Option<Vec<Vec<serde_json::Value>>>,
}

/// Whether a text is meant as a plan, whole or not. Such a text must never be shown, because plans hold secrets.
pub fn is_plan(text: &str) -> bool {
    let Some(rest) = text.trim_start_matches('\u{feff}').trim_start().strip_prefix('{') else {
        // A CI wrapper prints its command first, and a chat puts a fence there.
        let start = &text[..text.floor_char_boundary(1000)];
        return start
            .split_once("\n{")
            .is_some_and(|(_, rest)| rest.trim_start().starts_with("\"format_version\""));
    };
    let has = |keys: &[&str]| keys.iter().any(|key| text::contains(rest, key));
    ["\"format_version\"", "\"@level\""].iter().any(|first| rest.trim_start().starts_with(first))
        || has(&["\"planned_values\"", "\"resource_changes\""]) && has(&["\"format_version\""])
        || has(&["\"encrypted_data\""]) && has(&["\"encryption_version\""])
}

/// serde's own messages quote the text, so only the place is passed on.
pub(crate) fn unreadable(error: &serde_json::Error) -> Error {
    if error.is_eof() {
        return Error::new(
            "the plan is cut short",
            "write it again with `tofu show -json tfplan`, and check that the command succeeds",
        );
    }
    if is_too_deep(error) {
        return Error::new("a value in it nests deeper than 127 levels", SHOW_JSON);
    }
    Error::new(
        format!("it is not a plan's JSON at line {}, column {}", error.line(), error.column()),
        SHOW_JSON,
    )
}

/// serde_json has no category for it.
fn is_too_deep(error: &serde_json::Error) -> bool {
    error.to_string().starts_with("recursion limit")
}

impl<'a> Document<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned<'a> {
            #[serde(borrow)]
            format_version: Option<&'a RawValue>,
        }
        let text = text.trim_start_matches('\u{feff}');
        if text.starts_with("{\"@level\"") {
            return Err(Error::new("it is the log that `plan -json` prints, not a plan", SHOW_JSON));
        }
        if !text.trim_start().starts_with('{') && is_plan(text) {
            return Err(Error::new(
                "other text stands before its JSON",
                "remove the lines above the first `{`",
            ));
        }
        let document: Self = serde_json::from_str(text).or_else(|error| {
            // Another version's layout is the likelier cause, and the more useful one to name.
            check_version(serde_json::from_str(text).ok().and_then(|only: Versioned| only.format_version))?;
            Err(unreadable(&error))
        })?;
        check_version(document.format_version)?;
        if document.format_version.is_none()
            || document.planned_values.is_none() && document.resource_changes.is_none()
        {
            return Err(Error::new(
                "it holds no planned changes, as with a state or an encrypted plan",
                SHOW_JSON,
            ));
        }
        if document.errored {
            return Err(Error::new(
                "planning failed, so the plan is incomplete",
                "fix what `tofu plan` reports, and plan again",
            ));
        }
        Ok(document)
    }

    /// The root module's variables that have no default.
    pub(crate) fn required_variables(&self) -> Vec<String> {
        #[derive(Deserialize)]
        struct Configuration {
            root_module: Root,
        }
        #[derive(Deserialize)]
        struct Root {
            variables: BTreeMap<String, serde_json::Map<String, serde_json::Value>>,
        }
        let configuration =
            self.configuration.and_then(|raw| serde_json::from_str::<Configuration>(raw.get()).ok());
        let variables =
            configuration.into_iter().flat_map(|configuration| configuration.root_module.variables);
        variables.filter(|(_, keys)| !keys.contains_key("default")).map(|(name, _)| name).collect()
    }
}

/// A minor version only adds to the format.
fn check_version(version: Option<&RawValue>) -> Result<(), Error> {
    match version.map(|version| version.get().trim_matches('"')) {
        Some(version) if version.split('.').next() != Some("1") => Err(Error::new(
            format!("its format version is {}, and this release reads 1.x", text::shortened(version)),
            "upgrade Plimsoll, or write the plan with OpenTofu or Terraform 1.x",
        )),
        _ => Ok(()),
    }
}

impl Sides<'_> {
    pub(crate) fn before(&self, span: Span) -> Result<Value, Error> {
        attributes(self.before, span)
    }

    pub(crate) fn after(&self, span: Span) -> Result<Value, Error> {
        Ok(blank(attributes(self.after, span)?, &attributes(self.after_unknown, span)?))
    }

    /// The masks of what is sensitive, from either side.
    pub(crate) fn sensitive(&self) -> Result<Vec<Value>, Error> {
        let masks = [self.before_sensitive, self.after_sensitive].into_iter();
        masks
            .filter(|mask| mask.is_some_and(|mask| mask.get().contains("true")))
            .map(|mask| attributes(mask, Span::NONE))
            .collect()
    }
}

pub(crate) fn attributes(raw: Option<&RawValue>, span: Span) -> Result<Value, Error> {
    let Some(text) = raw.map(RawValue::get) else { return Ok(Value::default()) };
    let parse =
        |text| serde_json::from_str(text).map(|json| convert(json, span)).map_err(|error| unreadable(&error));
    if !text.starts_with('{') {
        return parse(text);
    }
    let all: HashMap<&str, &RawValue> = serde_json::from_str(text).map_err(|error| unreadable(&error))?;
    let wanted = all
        .into_iter()
        .filter(|(key, _)| clouds::ALL.iter().any(|provider| provider.attributes.contains(key)));
    let entries: Result<Vec<_>, Error> =
        wanted.map(|(key, raw)| Ok((key.into(), parse(raw.get())?.into()))).collect();
    Ok(Value::new(Data::object(entries?), span))
}

fn convert(json: serde_json::Value, span: Span) -> Value {
    use serde_json::Value as Json;
    let data = match json {
        Json::Null => Data::default(),
        Json::Bool(flag) => Data::Bool(flag),
        Json::Number(number) => number.as_f64().map_or_else(|| Value::unknown().data, Data::Number),
        Json::String(text) => Data::Text(text.into()),
        Json::Array(items) => Data::tuple(items.into_iter().map(|item| convert(item, span))),
        Json::Object(map) => {
            Data::object(map.into_iter().map(|(key, item)| (key, convert(item, span).into())))
        }
    };
    Value::new(data, span)
}

/// Makes unknown every part that `mask` marks with `true`.
pub(crate) fn blank(value: Value, mask: &Value) -> Value {
    let data = match (&mask.data, &value.data) {
        (Data::Bool(true), _) => Value::unknown().data,
        (Data::List(masks), Data::List(items)) => {
            let masked = |(index, item): (usize, &Value)| {
                masks.items.get(index).map_or(item.clone(), |mask| blank(item.clone(), mask))
            };
            Data::tuple(items.items.iter().enumerate().map(masked))
        }
        (Data::Map(masks), Data::Map(map)) if !masks.entries.is_empty() => {
            let mut entries = map.entries.clone();
            for (key, mask) in &masks.entries {
                entries.insert(key.clone(), blank(value.get(key), &mask.value).into());
            }
            Data::object(entries)
        }
        _ => return value,
    };
    value.with(data)
}

#[cfg(test)]
mod tests {
    #[test]
    fn serde_still_words_its_limit_as_expected() {
        let is_too_deep = |text: &str| {
            serde_json::from_str::<serde_json::Value>(text).is_err_and(|e| super::is_too_deep(&e))
        };
        assert!(is_too_deep(&"[".repeat(200)) && !is_too_deep("[}"));
    }
}
