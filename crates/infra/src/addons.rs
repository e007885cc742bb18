//! The add-on checks, for `configuration_values` in a plan or in HCL.

use plimsoll_core::Finding;
use plimsoll_manifest::addon::Addon;
use serde_json::Value as Json;

use crate::value::{Data, Value};

/// The checks take this for a size that a template has yet to fill in.
const UNKNOWN: &str = "${unknown}";
/// Locals can share their parts, so a short file can hold an enormous value. No add-on's has this many.
const MAX_PARTS: usize = 10_000;

/// `addon` has the values under `configuration_values`. An add-on that Plimsoll does not know has no findings.
pub(crate) fn check(name: &Value, addon: &Value) -> Vec<Finding> {
    let values = addon.get("configuration_values");
    let text = match &values.data {
        Data::Encoded(value) => json(value, "", &mut { MAX_PARTS }).map(|json| json.to_string()),
        _ => values.text(),
    };
    let Some((addon, text)) = name.text().and_then(|name| Addon::named(&name).ok()).zip(text) else {
        return Vec::new();
    };
    // The findings point at the whole expression, so their edits do not apply here.
    let without_edits = |finding| Finding { fix: None, replacement: None, ..finding };
    addon.check_text(&text, values.span).into_iter().map(without_edits).collect()
}

/// `None` for a part that is unknown and holds no size, which is then left out.
fn json(value: &Value, key: &str, budget: &mut usize) -> Option<Json> {
    *budget = budget.checked_sub(1)?;
    let is_side = ["requests", "limits"].contains(&key);
    Some(match &value.data {
        Data::Unknown | Data::Encoded(_) if is_side => serde_json::json!({"cpu": UNKNOWN, "memory": UNKNOWN}),
        Data::Unknown | Data::Encoded(_) => ["cpu", "memory"].contains(&key).then_some(UNKNOWN)?.into(),
        Data::Null => Json::Null,
        Data::Bool(flag) => (*flag).into(),
        Data::Number(number) => number.to_string().parse().ok()?,
        Data::Text(text) => (**text).into(),
        Data::List(items) => items.iter().filter_map(|item| json(item, "", budget)).collect(),
        Data::Map(_) => {
            value.entries().filter_map(|(key, entry)| Some((key, json(&entry.value, key, budget)?))).collect()
        }
    })
}
