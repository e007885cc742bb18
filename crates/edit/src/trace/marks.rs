//! Finds the values key behind a size. A chart is a program, so only its output can tell: it is built once more with a
//! different number at every key that may hold a size.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use plimsoll_core::{Field, Quantity, Resource, Side};
use plimsoll_manifest::patch::field_path;
use plimsoll_repo::{Release, merge};
use plimsoll_yaml::edit::{Path, Step};
use regex_lite::Regex;
use serde_json::Value;

use super::helm::Helm;
use plimsoll_analysis::objects::{self, Route, at, is_empty, is_side, key, paths_where, slot, text, walk};

/// Charts compare the two sides, so every marked limit is above every marked request.
const FIRST_REQUEST: u64 = 7001;
const FIRST_LIMIT: u64 = 37001;
const MAX_SCHEMA_DEPTH: usize = 6;
/// Keys that stand next to a container's `resources`, where a chart's defaults leave that out.
const NEIGHBOURS: [&str; 5] =
    ["image", "containerSecurityContext", "replicas", "replicaCount", "resourcesPreset"];

/// Which keys to mark.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Probe {
    /// The sizes that the values hold.
    Written,
    /// Also these fields in every block that may hold sizes. The others stay unset, which shows whether a preset
    /// would be dropped.
    Blocks(BTreeSet<Field>),
}

/// A release's values, with the chart's.
pub(crate) struct Values {
    pub defaults: Value,
    pub merged: Value,
    /// The keys that hold a size which the build has too.
    pub sizes: Vec<(Path, String)>,
}

impl Values {
    pub(super) fn of(release: &Release, build: &str) -> Self {
        let defaults = release.chart.defaults();
        let mut merged = defaults.clone();
        merge(&mut merged, &release.values());
        let (mut sizes, mut built) = (Vec::new(), HashMap::new());
        walk(&merged, |path, value| {
            let is_size = |written: &String| {
                let has_unit = ["m", "Mi", "Gi"].iter().any(|unit| written.ends_with(unit))
                    && written.parse::<Quantity>().is_ok();
                let is_in_side = path.iter().rev().nth(1).is_some_and(is_side);
                let is_number = written.starts_with(|c: char| c.is_ascii_digit() || "-.".contains(c));
                !written.is_empty()
                    && (is_in_side || (is_number && (has_unit || mentions(path, &["cpu", "mem", "gpu"]))))
            };
            let is_built =
                |written: &String| *built.entry(written.clone()).or_insert_with(|| build.contains(written));
            sizes.extend(text(value).filter(is_size).filter(is_built).map(|it| (Path(path.to_vec()), it)));
        });
        Self { defaults, merged, sizes }
    }
}

fn name(step: &Step) -> String {
    if let Step::Key(name) = step { name.to_lowercase().into() } else { String::new() }
}

/// Whether one of the last two keys holds one of the words.
fn mentions(path: &[Step], words: &[&str]) -> bool {
    path.iter().rev().take(2).any(|step| words.iter().any(|word| name(step).contains(word)))
}

/// The marked build.
#[derive(Default)]
pub(crate) struct Marks {
    keys: HashMap<u64, Path>,
    /// By the objects of the plain build. Null where no mark arrived.
    objects: Vec<Value>,
    /// The keys whose mark is nowhere in the build.
    pub lost: HashSet<Path>,
}

impl Marks {
    /// Guessed keys can break a chart, so each failed build is tried again with fewer.
    pub(super) fn build(helm: &Helm, probe: &Probe) -> Self {
        let (release, values, plain) = (helm.release, helm.values(), helm.objects());
        let written: BTreeSet<Path> = values.sizes.iter().map(|(path, _)| path.clone()).collect();
        let mut attempts = vec![written];
        if let Probe::Blocks(fields) = probe {
            let (known, guessed) = blocks(release, &values.merged);
            for (blocks, leaves) in [(known, unset_sizes(&values.merged)), (guessed, Vec::new())] {
                let inside =
                    blocks.iter().flat_map(|block| fields.iter().map(|field| field_path(block, field)));
                let so_far = attempts.last().cloned().unwrap_or_default();
                attempts.push(so_far.into_iter().chain(leaves).chain(inside).collect());
            }
        }
        attempts.dedup();
        let attempt = |paths: &BTreeSet<Path>| {
            let (extra, keys) = marked_values(&values.merged, paths, helm.text());
            let text = release.build(helm.tracer.builder, &extra).ok()?;
            let (mut marked, arrived) = (objects::built(&text), numbers_in(&text));
            let lost = keys.iter().filter(|(number, _)| !arrived.contains(number));
            let lost = lost.map(|(_, path)| path.clone()).collect();
            let partners = objects::pair(plain, &marked).into_iter().zip(plain);
            let objects = partners.map(|(partner, old)| {
                partner
                    .map(|index| marked[index].data.take())
                    .filter(|data| *data != old.data)
                    .unwrap_or_default()
            });
            Some(Self { objects: objects.collect(), keys, lost })
        };
        attempts.iter().rev().filter(|paths| !paths.is_empty()).find_map(attempt).unwrap_or_default()
    }

    pub(crate) fn value(&self, object: usize, route: &Route) -> Option<Value> {
        route.follow(self.objects.get(object)?)?.held().cloned()
    }

    /// The key whose mark arrived at a field.
    pub(crate) fn key(&self, object: usize, route: &Route) -> Option<&Path> {
        let marked = text(&self.value(object, route)?)?;
        self.keys.get(&marked.trim_end_matches(char::is_alphabetic).parse().ok()?)
    }
}

fn numbers_in(text: &str) -> HashSet<u64> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

/// Values that put a number of its own at each path, and the paths by those numbers.
fn marked_values(merged: &Value, paths: &BTreeSet<Path>, build: &str) -> (Value, HashMap<u64, Path>) {
    let taken = numbers_in(build);
    let [mut requests, mut limits] =
        [FIRST_REQUEST, FIRST_LIMIT].map(|first| (first..).filter(|number| !taken.contains(number)));
    let (mut extra, mut keys) = (Value::Object(serde_json::Map::new()), HashMap::new());
    for path in paths {
        let number =
            if mentions(&path.0, &["lim"]) { limits.next() } else { requests.next() }.unwrap_or_default();
        let old = at(merged, &path.0).map(std::borrow::Cow::into_owned).unwrap_or_default();
        let is_counted = path.0.last().is_some_and(|last| Resource::new(&name(last)).is_extended());
        let mark: Value = match text(&old) {
            _ if old.is_number() => number.into(),
            Some(old) if old.ends_with('m') => format!("{number}m").into(),
            _ if is_counted => number.to_string().into(),
            _ if mentions(&path.0, &["cpu"]) => format!("{number}m").into(),
            _ => format!("{number}Mi").into(),
        };
        // A list is replaced whole.
        if let Some(list) =
            path.0.iter().position(|step| matches!(step, Step::Index(_))).map(|end| &path.0[..end])
            && let Some((place, items)) =
                slot(&mut extra, list).filter(|place| place.is_null()).zip(at(merged, list))
        {
            *place = items.into_owned();
        }
        if let Some(place) = slot(&mut extra, &path.0) {
            *place = mark;
            keys.insert(number, path.clone());
        }
    }
    (extra, keys)
}

/// Keys that wait for one size, as in `cpu: {request: ""}`.
fn unset_sizes(merged: &Value) -> Vec<Path> {
    paths_where(merged, |path, value| {
        let is_size = mentions(path, &["cpu", "mem", "ephemeral"]) && mentions(path, &["request", "limit"]);
        is_size && !path.last().is_some_and(is_side) && (value.is_null() || value == "")
    })
}

/// The keys that the chart shows to hold `requests` and `limits`, and those that only may.
pub(crate) fn blocks(release: &Release, merged: &Value) -> (Vec<Path>, Vec<Path>) {
    let has_side = |value: &Value| {
        let mut sides = Side::BOTH.iter().filter_map(|side| value.get(side.key()));
        sides.any(|side| side.is_object() || side.is_null())
    };
    let is_resources = |step: Option<&Step>| {
        step.is_some_and(|step| name(step).ends_with("resources") || name(step).starts_with("resources"))
    };
    let (mut known, mut guessed) = (Vec::new(), vec![Path::default().join("resources")]);
    walk(merged, |path, value| {
        let (here, is_side) = (
            Path(path.to_vec()),
            mentions(&path[path.len().saturating_sub(1)..], &["requests", "limits", "claims"]),
        );
        if has_side(value) || (is_empty(value) && is_resources(path.last()) && !mentions(path, &["preset"])) {
            known.push(here);
        } else if is_empty(value) && !is_side && is_resources(path.iter().rev().nth(1)) {
            guessed.push(here);
        } else if NEIGHBOURS.iter().any(|neighbour| value.get(neighbour).is_some()) {
            guessed.push(here.join("resources"));
        }
    });
    in_schema(&release.chart.schema().unwrap_or_default(), &Path::default(), &mut guessed);
    for (prefix, template) in release.chart.templates() {
        let prefix = Path(prefix.iter().map(|name| key(name)).collect());
        let named = named_in_template(&template).into_iter();
        guessed.extend(named.map(|keys| {
            if keys.starts_with("global.") { Path::default().join(keys) } else { prefix.join(keys) }
        }));
    }
    guessed.retain(|path| {
        Route::of(merged, &path.0)
            .follow(merged)
            .is_some_and(|found| found.value.as_ref().is_none_or(is_empty))
    });
    guessed.retain(|path| !mentions(&path.0, &["requests", "limits"]));
    (known, guessed)
}

fn in_schema(schema: &Value, path: &Path, found: &mut Vec<Path>) {
    let properties =
        schema["properties"].as_object().into_iter().flatten().filter(|_| path.0.len() < MAX_SCHEMA_DEPTH);
    for (name, inner) in properties {
        let path = path.clone().with(key(name));
        if name.to_lowercase().ends_with("resources")
            && inner["type"] != "array"
            && inner["type"] != "boolean"
        {
            found.push(path);
        } else {
            in_schema(inner, &path, found);
        }
    }
}

/// The values that a template names on its `resources:` lines, in the condition before them, or on the line after.
fn named_in_template(template: &str) -> Vec<&str> {
    static VALUE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\.Values\.(\w[\w.]*)").ok());
    let lines: Vec<&str> = template.lines().collect();
    let anchors = lines.iter().enumerate().filter(|(_, line)| line.trim_start().starts_with("resources:"));
    let near = anchors.flat_map(|(i, line)| {
        let before = lines[..i].last().filter(|line| line.contains("with ") || line.contains("if "));
        let after = lines
            .get(i + 1)
            .filter(|next| line.trim() == "resources:" && next.trim_start().starts_with("{{"));
        before.into_iter().chain([line]).chain(after)
    });
    let captures = near.flat_map(|line| VALUE.iter().flat_map(move |value| value.captures_iter(line)));
    captures
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .filter(|keys| !keys.ends_with("nabled") && !keys.ends_with("Preset"))
        .collect()
}
