//! The keys in any data that look like sizes, for values and patches whose chart or base cannot tell.

use plimsoll_yaml::edit::{Path, Step};
use serde_json::Value;

use crate::objects::{embedded, items, key, text};

const RESOURCES: [&str; 7] = ["cpu", "cpus", "memory", "mem", "ram", "gpu", "ephemeral"];
const COUNTS: [&str; 4] = ["replicas", "replica", "instances", "parallelism"];
/// A key with one of these holds something else, whatever its other words.
const NO_SIZES: [&str; 7] = ["password", "secret", "token", "key", "port", "pin", "id"];
const MAX_EMBEDDING: usize = 3;

pub struct SizeKey {
    pub path: Path,
    /// Such as `containers[app].resources.requests.cpu`. For an operation of a JSON patch, it goes on from its `path`.
    pub name: String,
    pub value: String,
    pub is_count: bool,
}

/// In the order of the data. Each value is a number with at most a unit, so none is a secret worth the name.
pub fn size_keys(data: &Value) -> Vec<SizeKey> {
    let mut found = Vec::new();
    visit(data, &mut Path::default(), "", &mut found);
    found
}

fn visit(data: &Value, path: &mut Path, name: &str, found: &mut Vec<SizeKey>) {
    let depth = path.0.iter().filter(|step| **step == Step::Embedded).count();
    let mut inside = |step: Step, inner: &Value, name: &str| {
        path.0.push(step);
        visit(inner, path, name, found);
        path.0.pop();
    };
    let joined = |key: &str| if name.is_empty() { key.to_owned() } else { format!("{name}.{key}") };
    match data {
        Value::Object(_) if data["kind"] == "Secret" => {}
        Value::Object(_) if let Some(pointer) = data["path"].as_str().filter(|_| data["op"].is_string()) => {
            let keys = pointer.trim_start_matches('/').replace('/', ".").replace("~1", "/");
            if data["op"] != "test" {
                inside(key("value"), &data["value"], &keys);
            }
        }
        Value::Object(entries) => {
            entries.iter().for_each(|(own, inner)| inside(key(own), inner, &joined(own)))
        }
        Value::Array(_) => {
            for (index, item) in items(data).iter().enumerate() {
                let own = item["name"].as_str().map_or_else(|| index.to_string(), str::to_owned);
                inside(Step::Index(index), item, &format!("{name}[{own}]"));
            }
        }
        Value::String(lines) if lines.contains('\n') && depth < MAX_EMBEDDING => {
            inside(Step::Embedded, &embedded(data).filter(|it| !it.is_string()).unwrap_or_default(), name);
        }
        _ => {
            let Some(value) = text(data).filter(|value| is_amount(value)) else { return };
            if let Some(is_count) = meaning(name, &value) {
                found.push(SizeKey { path: path.clone(), name: name.into(), value, is_count });
            }
        }
    }
}

/// Also `8GB`, which the server refuses and a reviewer should see.
fn is_amount(value: &str) -> bool {
    let number = value.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    value.len() - number.len() <= 3 && number.len() <= 13 && number.parse::<f64>().is_ok()
}

/// The words of a key in camel, snake or kebab case.
fn words(key: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in " ".chars().chain(key.chars()).zip(key.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Whether it is a number of pods, or else a size. `None` if it is neither.
fn meaning(name: &str, value: &str) -> Option<bool> {
    let mut keys = name.rsplit('.').map(words);
    let (last, parent) = (keys.next().unwrap_or_default(), keys.next().unwrap_or_default());
    let has = |words: &[String], known: &[&str]| words.iter().any(|word| known.contains(&word.as_str()));
    let is_side = |words: &[String]| has(words, &["request", "requests", "limit", "limits", "min", "max"]);
    let is_volume =
        has(&last, &["storage", "size"]) && ["Mi", "Gi", "Ti"].iter().any(|it| value.ends_with(it));
    match () {
        () if has(&last, &NO_SIZES) => None,
        () if has(&last, &COUNTS) => Some(true),
        () if has(&last, &RESOURCES) || is_volume || has(&parent, &RESOURCES) && is_side(&last) => {
            Some(false)
        }
        () => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn only_sizes_and_counts_are_found() {
        let data = json!({
            "web": {"replicaCount": 2, "memoryLimits": "8GB", "cpu": {"request": "1"}, "image": {"tag": "1"}},
            "memoryPassword": 1234, "memcachedPort": 11211, "memory": "hunter2",
            "workers": [{"name": "pdf", "resources": {"limits": {"nvidia.com/gpu": 1}}}],
            "patch": "- op: add\n  path: /spec/replicas\n  value: 3\n",
            "extra": [{"kind": "Secret", "stringData": {"cpu": "1"}}],
        });
        let names: Vec<_> = super::size_keys(&data).into_iter().map(|found| found.name).collect();
        let gpu = "workers[pdf].resources.limits.nvidia.com/gpu";
        assert_eq!(names, ["web.replicaCount", "web.memoryLimits", "web.cpu.request", gpu, "spec.replicas"]);
    }
}
