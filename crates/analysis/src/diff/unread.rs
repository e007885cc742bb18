//! Whether the change reaches what could not be read, and which sizes in its values it changes.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};

use plimsoll_base::{Feed, Place, Unread};
use plimsoll_repo::kustomization::Kustomization;
use plimsoll_repo::{Tree, feed, path};
use serde::Serialize;
use serde_json::Value;

use super::half::Half;
use super::objects::differences;
use super::pairs::pairs;
use super::template::{is_template, without_actions};
use crate::evaluation::BeforeAfter;
use crate::objects::{built, roots, text_at};
use crate::size_keys::size_keys;
use crate::source::Source;

#[derive(Serialize)]
pub struct UnreadSide<'a> {
    #[serde(flatten)]
    pub unread: Cow<'a, Unread>,
    pub side: DiffSide,
    /// Something that feeds it differs between the two sides.
    pub changed: bool,
    pub values: Vec<ValueChange>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DiffSide {
    Before,
    After,
    Both,
}

/// A key that looks like a size or a number of replicas.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct ValueChange {
    pub key: String,
    #[serde(flatten)]
    pub value: BeforeAfter<Option<String>>,
}

/// Each key with its value.
type Sizes = Vec<(String, String)>;

pub(super) fn compare<'a>(
    halves: BeforeAfter<Option<Half<'a>>>,
    trees: BeforeAfter<&Tree>,
) -> Vec<UnreadSide<'a>> {
    let lists = halves.map(|half| half.into_iter().flat_map(|half| &half.evaluation.unread).collect());
    let what = |unread: &&'a Unread| &unread.what;
    let all = pairs(lists, |unread| (what(unread), &unread.place.file), what);
    let each = all.iter().filter_map(|pair| pair.after.or(pair.before));
    let loose = if each.clone().any(|unread| unread.feed.is_partial) {
        loose_changes(halves, trees, &each.clone().map(|unread| unread.place.file.as_str()).collect())
    } else {
        Vec::new()
    };
    // Values next to a chart are that chart's. Any others may be anyone's.
    let is_beside = |unread: &Unread, file: &str| {
        let chart = Some(&unread.place.file).filter(|own| path::name(own) == "Chart.yaml");
        chart.is_some_and(|chart| path::under(path::parent(chart), file).is_some())
    };
    let (owned, free): (Vec<_>, Vec<_>) =
        loose.iter().partition(|file| each.clone().any(|unread| is_beside(unread, file)));
    let config_maps = LazyCell::new(|| halves.map(|half| half.map(sizes_in_config_maps).unwrap_or_default()));
    let compared = all.iter().filter_map(|pair| {
        let (unread, nothing) = (pair.after.or(pair.before)?, Feed::default());
        let feeds = pair.map(|side| side.map_or(&nothing, |unread| &unread.feed));
        let mut files = feed::changed_files([(trees.before, feeds.before), (trees.after, feeds.after)]);
        let own = owned.iter().filter(|file| is_beside(unread, file));
        files.extend(
            own.chain(&free).filter(|_| unread.feed.is_partial).map(|file| trees.after.path_of(file)),
        );
        let side = match pair {
            BeforeAfter { after: None, .. } => DiffSide::Before,
            BeforeAfter { before: None, .. } => DiffSide::After,
            _ => DiffSide::Both,
        };
        let given = feeds.map(|feed| (&feed.objects, &feed.values));
        let changed = side != DiffSide::Both || given.before != given.after || !files.is_empty();
        // If the other side was read, or may have been, its values are not at hand.
        let is_comparable =
            side == DiffSide::Both || side == DiffSide::After && !is_built(halves.before, unread);
        let mut values = if changed && is_comparable { changes(feeds.map(in_values)) } else { Vec::new() };
        // A release's files are merged into its values.
        if values.is_empty() && (unread.feed.values.is_none() || unread.feed.is_partial) {
            values = in_files(trees, &files);
        }
        if unread.feed.values.is_some() && !unread.feed.is_partial {
            let templates = files.iter().filter(|file| is_template(file));
            values.extend(templates.flat_map(|file| changes(trees.map(|tree| in_file(tree, file)))));
        }
        // As a Gateway does, it may take its pods' sizes from a ConfigMap that it names.
        let settings =
            unread.feed.values.as_deref().filter(|it| side == DiffSide::Both && it.contains("onfigMap"));
        if let Some(settings) = settings {
            let is_named = |(name, _): &&(String, Sizes)| settings.contains(&format!("\"{name}\""));
            let named =
                |all: &Vec<_>| all.iter().filter(is_named).flat_map(|(_, sizes)| sizes.clone()).collect();
            values.extend(changes(BeforeAfter {
                before: named(&config_maps.before),
                after: named(&config_maps.after),
            }));
        }
        let changed = changed || !values.is_empty();
        Some(UnreadSide { unread: Cow::Borrowed(unread), side, changed, values })
    });
    compared.chain(skipped(halves.after, trees)).collect()
}

/// Each with its name.
fn sizes_in_config_maps(Half { run, input, .. }: Half) -> Vec<(String, Sizes)> {
    let chunks = input.members(&run.input.sources).flat_map(Source::chunks);
    let objects = chunks.filter(|it| it.text.contains("ConfigMap")).flat_map(|it| built(it.text));
    let each = objects.filter(|object| object.id.kind == "ConfigMap").map(|object| {
        let name = object.id.name.to_string();
        let sizes =
            in_data(&object.data).map(|(key, value)| (format!("ConfigMap {name}: {key}"), value)).collect();
        (name, sizes)
    });
    each.collect()
}

fn is_built(half: Option<Half>, unread: &Unread) -> bool {
    let outputs = half.iter().flat_map(|half| &half.input.deployed).flat_map(|deployed| &deployed.outputs);
    { outputs }.any(|output| output.label == unread.what)
}

/// The changed patches and values among files that are read as they are written, where nothing shows what they feed.
fn loose_changes(
    halves: BeforeAfter<Option<Half>>,
    trees: BeforeAfter<&Tree>,
    declaring: &HashSet<&str>,
) -> Vec<String> {
    let mut files = BTreeSet::new();
    for Half { run, input, evaluation } in [halves.before, halves.after].into_iter().flatten() {
        let with_pods: HashSet<u32> =
            evaluation.workloads.iter().map(|each| each.workload.span.source).collect();
        let members = input.members(&run.input.sources).filter(|source| source.path.is_some());
        let others = members.filter(|it| it.is_patch() || !with_pods.contains(&it.id));
        files.extend(others.map(|it| &it.name).filter(|name| !declaring.contains(name.as_str())));
    }
    let is_changed = |name: &&String| {
        let file = trees.after.path_of(name);
        let sizes = || trees.map(|tree| in_file(tree, &file));
        !trees.before.is_same(trees.after, &file)
            && (Kustomization::is_file(&file) || !changes(sizes()).is_empty())
    };
    files.into_iter().filter(is_changed).cloned().collect()
}

/// A template that is skipped is named only where the change is to one of its lines of sizes.
fn skipped<'a>(half: Option<Half>, trees: BeforeAfter<&Tree>) -> Vec<UnreadSide<'a>> {
    let Some(Half { run, evaluation, .. }) = half else { return Vec::new() };
    let homes: Vec<&str> = evaluation.unread.iter().map(|unread| unread.place.file.as_str()).collect();
    let is_named = |file: &str| {
        let is_chart = |home: &str| path::name(home) == "Chart.yaml";
        homes
            .iter()
            .any(|home| *home == file || is_chart(home) && path::under(path::parent(home), file).is_some())
    };
    let is_size =
        |line: &&str| ["cpu", "memory", "replica"].iter().any(|it| line.to_lowercase().contains(it));
    let changed = run.skipped.iter().filter(|skipped| !is_named(&skipped.file)).filter(|skipped| {
        let texts = trees.map(|tree| tree.read(&tree.path_of(&skipped.file)).unwrap_or_default());
        texts.before.lines().filter(is_size).ne(texts.after.lines().filter(is_size))
    });
    let entry = |file: &str| {
        let (place, help) = (Place { file: file.into(), line: 1 }, "pipe in what it is rendered to");
        let unread = Unread::new(place, file, "it is a template, or does not parse", help);
        UnreadSide { unread: Cow::Owned(unread), side: DiffSide::Both, changed: true, values: Vec::new() }
    };
    changed.map(|skipped| entry(&skipped.file)).collect()
}

fn in_data(data: &Value) -> impl Iterator<Item = (String, String)> + use<> {
    size_keys(data).into_iter().map(|found| (found.name, found.value))
}

fn in_values(feed: &Feed) -> Sizes {
    let values = feed.values.as_deref().and_then(|json| serde_json::from_str(json).ok());
    in_data(&values.unwrap_or_default()).collect()
}

/// Where several files change, each key follows the part of its file's path that tells them apart.
fn in_files(trees: BeforeAfter<&Tree>, files: &[String]) -> Vec<ValueChange> {
    let each = files.iter().map(|file| (file, changes(trees.map(|tree| in_file(tree, file)))));
    let each: Vec<_> = each.filter(|(_, changes)| !changes.is_empty()).collect();
    let holds_all = |folder: &&str| each.iter().all(|(file, _)| path::under(folder, file).is_some());
    let shared = each.get(1).and_then(|(file, _)| path::ancestors(file).find(holds_all));
    let named = each.iter().flat_map(|(file, changes)| {
        let own = shared.and_then(|folder| path::under(folder, file));
        changes.iter().map(move |change| ValueChange {
            key: own.into_iter().chain([change.key.as_str()]).collect::<Vec<_>>().join(": "),
            value: change.value.clone(),
        })
    });
    named.collect()
}

/// Each key follows its object's name, where the file holds objects.
fn in_file(tree: &Tree, file: &str) -> Sizes {
    let text = path::is_manifest(file).then(|| tree.read(file).ok()).flatten().unwrap_or_default();
    let text = if is_template(file) { without_actions(&text).into() } else { text };
    let named = roots(&text).into_iter().flat_map(|root| {
        let owner = match text_at(&root, "/metadata/name") {
            "" => String::new(),
            name => format!("{} {name}: ", text_at(&root, "/kind")),
        };
        in_data(&root).map(move |(key, value)| (format!("{owner}{key}"), value))
    });
    named.collect()
}

fn changes(sizes: BeforeAfter<Sizes>) -> Vec<ValueChange> {
    // Several patches may set one key, so equal entries pair first.
    let mut seen = HashSet::new();
    let changed = differences(sizes).map(|it| ValueChange { key: it.field, value: it.value });
    changed.filter(|change| seen.insert(change.clone())).collect()
}
