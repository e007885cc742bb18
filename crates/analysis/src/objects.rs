//! The objects of a build as data, and paths that find the same field in another form of an object.

use std::borrow::Cow;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use plimsoll_core::{ObjectRef, Side};
use plimsoll_manifest::read::{Object, objects};
pub use plimsoll_repo::{documents, items};
use plimsoll_yaml::edit::{Path, Step};
use plimsoll_yaml::{Chunk, Node};
use serde_json::Value;

use crate::diff::pairs;
use crate::evaluation::BeforeAfter;

pub struct Built {
    /// Its namespace is empty if it names none.
    pub id: ObjectRef,
    pub data: Value,
    /// Its bytes in the build.
    pub range: Range<usize>,
    /// From its document's root, for an item of a List.
    pub path: Path,
}

impl Built {
    /// Whether only `helm test` makes it.
    pub fn is_test(&self) -> bool {
        text_at(&self.data, "/metadata/annotations/helm.sh~1hook")
            .split(',')
            .all(|hook| hook.trim().starts_with("test"))
    }
}

/// Null, or a map with no entry.
pub fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(serde_json::Map::is_empty)
}

/// The data of each document.
pub fn roots(text: &str) -> Vec<Value> {
    documents(text).iter().map(|document| document.root().to_json()).collect()
}

pub fn built(text: &str) -> Vec<Built> {
    let documents = documents(text);
    let all = documents.iter().flat_map(|document| objects(document, ""));
    all.map(|object| {
        let range = object.node.span().range();
        // These hold no sizes, and can be most of a build.
        let data = if object.id.kind == "CustomResourceDefinition" {
            BuildHasherDefault::<DefaultHasher>::default().hash_one(text.get(range.clone())).into()
        } else {
            object.node.to_json()
        };
        Built { id: object.id, data, range, path: object.path }
    })
    .collect()
}

/// Those in the documents that hold one of `words`. Syntax errors are reported when the environment is evaluated.
pub(crate) fn each_object<'a>(
    chunks: impl IntoIterator<Item = Chunk<'a>>,
    words: &[&str],
    namespace: &str,
    mut take: impl FnMut(&Object),
) {
    let chunks = chunks.into_iter().filter(|chunk| words.iter().any(|word| chunk.text.contains(word)));
    for document in chunks.flat_map(plimsoll_yaml::parse).flatten() {
        objects(&document, namespace).iter().for_each(&mut take);
    }
}

/// The way from `node` to the key or value at these bytes.
pub fn path_to(mut node: Node, range: &Range<usize>) -> Path {
    let holds = |node: Node| {
        let own = node.span().range();
        !node.is_alias() && own.start <= range.start && range.end <= own.end
    };
    let mut path = Path::default();
    loop {
        let entry = node.written_entries().find(|entry| holds(entry.key) || holds(entry.value));
        let item = || {
            node.items().enumerate().find(|(_, item)| holds(*item)).map(|(i, item)| (Step::Index(i), item))
        };
        let Some((step, inner)) = entry.map(|entry| (key(&entry.name()), entry.value)).or_else(item) else {
            return path;
        };
        path.0.push(step);
        node = inner;
    }
}

/// The document that a string holds.
pub fn embedded(value: &Value) -> Option<Value> {
    Some(roots(value.as_str()?).into_iter().find(|root| !root.is_null()).unwrap_or_default())
}

/// For each old object, its index among the new. Those whose names hold a hash or a random part pair up in order.
pub fn pair(old: &[Built], new: &[Built]) -> Vec<Option<usize>> {
    let lists =
        BeforeAfter { before: new, after: old }.map(|all| all.iter().map(|it| &it.id).zip(0..).collect());
    let paired = pairs(lists, |(id, _)| *id, |(id, _): &(&ObjectRef, usize)| id.kind.clone());
    paired.iter().take(old.len()).map(|pair| Some(pair.before?.1)).collect()
}

pub fn key(name: &str) -> Step {
    Step::Key(name.into())
}

/// Whether it is `requests` or `limits`.
pub fn is_side(step: &Step) -> bool {
    matches!(step, Step::Key(name) if Side::BOTH.iter().any(|side| name == side.key()))
}

/// Among `names`, a list's index is written as a number.
pub fn starts_with_names(steps: &[Step], names: &[String]) -> bool {
    let is_named = |(step, name): (&Step, &String)| match step {
        Step::Key(key) => key == name,
        Step::Index(index) => index.to_string() == *name,
        Step::Embedded => false,
    };
    names.len() <= steps.len() && steps.iter().zip(names).all(is_named)
}

fn child<'v>(value: &'v Value, step: &Step) -> Option<Cow<'v, Value>> {
    match step {
        Step::Key(key) => value.get(key.as_str()).map(Cow::Borrowed),
        Step::Index(index) => value.get(index).map(Cow::Borrowed),
        Step::Embedded => embedded(value).map(Cow::Owned),
    }
}

/// The value at a path, also if it is null.
pub fn at<'v>(value: &'v Value, steps: &[Step]) -> Option<Cow<'v, Value>> {
    let Some((step, rest)) = steps.split_first() else { return Some(Cow::Borrowed(value)) };
    match child(value, step)? {
        Cow::Borrowed(inner) => at(inner, rest),
        Cow::Owned(inner) => at(&inner, rest).map(|found| Cow::Owned(found.into_owned())),
    }
}

/// The place for a value, with missing maps made. `None` if a list or a scalar is in the way.
pub fn slot<'v>(value: &'v mut Value, steps: &[Step]) -> Option<&'v mut Value> {
    steps.iter().try_fold(value, |value, step| match step {
        Step::Key(key) if value.is_null() || value.is_object() => Some(&mut value[key.as_str()]),
        Step::Index(index) => value.get_mut(index),
        _ => None,
    })
}

/// A string's or a number's characters.
pub fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

pub fn text_at<'v>(value: &'v Value, pointer: &str) -> &'v str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

/// Calls `visit` with this value and every one below it, each before those inside it.
pub fn walk(value: &Value, mut visit: impl FnMut(&[Step], &Value)) {
    fn below(value: &Value, path: &mut Vec<Step>, visit: &mut dyn FnMut(&[Step], &Value)) {
        visit(path, value);
        let entries = value.as_object().into_iter().flatten().map(|(name, inner)| (key(name), inner));
        for (step, inner) in entries.chain((0..).map(Step::Index).zip(items(value))) {
            path.push(step);
            below(inner, path, visit);
            path.pop();
        }
    }
    below(value, &mut Vec::new(), &mut visit);
}

/// The paths of the values that pass a test, in the order of [`walk`].
pub fn paths_where(value: &Value, test: impl Fn(&[Step], &Value) -> bool) -> Vec<Path> {
    let mut found = Vec::new();
    walk(value, |path, inner| found.extend(test(path, inner).then(|| Path(path.to_vec()))));
    found
}

/// Whether `written` gives `built`, with any text in place of each `${VARIABLE}`.
pub fn may_become(written: &str, built: &str) -> bool {
    let Some((start, (_, rest))) =
        written.split_once("${").and_then(|(start, rest)| Some((start, rest.split_once('}')?)))
    else {
        return written == built;
    };
    let end = rest.rsplit('}').next().unwrap_or_default();
    built.strip_prefix(start).is_some_and(|middle| middle.ends_with(end))
}

/// A path whose list items are known by their names, where they have them.
#[derive(Clone, Debug)]
pub struct Route(pub Vec<(Step, Option<String>)>);

/// Where a route leads in some data.
pub struct RouteEnd {
    pub path: Path,
    /// `None` if it is absent. A null is there.
    pub value: Option<Value>,
    /// How many of the last steps are keys that the data lacks.
    pub missing: usize,
}

impl RouteEnd {
    pub fn held(&self) -> Option<&Value> {
        self.value.as_ref().filter(|value| !value.is_null())
    }
}

impl Route {
    pub fn of(data: &Value, steps: &[Step]) -> Self {
        let name = |end: usize| Some(at(data, &steps[..=end])?.get("name")?.as_str()?.to_owned());
        let hops = steps.iter().enumerate();
        Self(
            hops.map(|(i, step)| (step.clone(), matches!(step, Step::Index(_)).then(|| name(i)).flatten()))
                .collect(),
        )
    }

    /// `None` if the data lacks a list item or a string on the way, or has a scalar where a map should be.
    pub fn follow(&self, data: &Value) -> Option<RouteEnd> {
        follow(&self.0, data, Path::default())
    }

    pub fn is_set_in(&self, data: &Value) -> bool {
        self.follow(data).is_some_and(|found| found.held().is_some())
    }
}

fn follow(hops: &[(Step, Option<String>)], data: &Value, mut path: Path) -> Option<RouteEnd> {
    let Some(((step, name), rest)) = hops.split_first() else {
        return Some(RouteEnd { path, value: Some(data.clone()), missing: 0 });
    };
    let step = match (step, name) {
        (Step::Index(index), Some(name)) => {
            let names = || items(data).iter().map(|item| text_at(item, "/name"));
            let exact = (data[*index]["name"] == **name).then_some(*index);
            let exact = exact.or_else(|| names().position(|written| written == name));
            Step::Index(exact.or_else(|| names().position(|written| may_become(written, name)))?)
        }
        _ => step.clone(),
    };
    if let Some(inner) = child(data, &step) {
        return follow(rest, &inner, path.with(step));
    }
    let can_be_made =
        (data.is_object() || data.is_null()) && hops.iter().all(|(step, _)| matches!(step, Step::Key(_)));
    path.0.extend(hops.iter().map(|(step, _)| step.clone()));
    can_be_made.then_some(RouteEnd { path, value: None, missing: hops.len() })
}
