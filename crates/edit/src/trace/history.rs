//! What each layer of a kustomize build does to one object, and so where one of its fields is decided.
//!
//! This follows kustomize only far enough to find places. No edit rests on it, as each is proved by a real build.

use std::sync::Arc;

use plimsoll_yaml::edit::{Path, Step};
use serde_json::Value;

use super::site::{EditSite, Effort, Form, NodePath, Target};
use plimsoll_analysis::objects::{Route, items, key, starts_with_names, text_at};

/// kustomize merges the lists of these groups' kinds by name, and replaces those of all others.
const BUILT_IN_GROUPS: [&str; 3] = ["", "apps", "batch"];

#[derive(Clone)]
pub(super) enum Layer {
    Manifest(NodePath),
    /// The keys of a generated ConfigMap, each with a file's data or the place of its text.
    Generated(Vec<(String, Generated)>),
    Merge {
        spot: NodePath,
        patch: Arc<Value>,
        /// No other object gets it.
        is_alone: bool,
    },
    /// One operation of a JSON patch, with `-` in its path worked out.
    Operation {
        spot: NodePath,
        path: Vec<String>,
        is_removal: bool,
    },
    /// A field, and all below it, that a replacement or `replicas` has set.
    Copied {
        path: Path,
        /// `None` if only a part of a string is copied, or the source is not known.
        source: Option<Box<(History, Route)>>,
    },
    /// The end of a JSON patch that no other object gets.
    OperationsEnd(NodePath, Arc<Value>),
    /// The end of a list of patches.
    PatchesEnd(NodePath, Target),
}

#[derive(Clone)]
pub(super) enum Generated {
    File(String),
    Text(Box<EditSite>),
}

#[derive(Clone)]
pub(super) struct History {
    pub group: String,
    pub kind: String,
    /// Every name and namespace that it has had. The last is today's.
    pub names: Vec<String>,
    pub namespaces: Vec<String>,
    pub data: Arc<Value>,
    /// Each with the object before and after it.
    layers: Vec<(Layer, [Arc<Value>; 2])>,
}

impl History {
    /// Of an object that comes from no file of the repository.
    pub(super) fn new(data: Value) -> Self {
        let group = text_at(&data, "/apiVersion").split_once('/').map_or("", |(group, _)| group);
        Self {
            group: group.into(),
            kind: text_at(&data, "/kind").into(),
            names: vec![text_at(&data, "/metadata/name").into()],
            namespaces: vec![text_at(&data, "/metadata/namespace").into()],
            data: Arc::new(data),
            layers: Vec::new(),
        }
    }

    pub(super) fn name(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    pub(super) fn namespace(&self) -> &str {
        self.namespaces.last().map_or("", String::as_str)
    }

    /// Whether a write to a place would change this object.
    pub(super) fn is_shaped_by(&self, place: &EditSite) -> bool {
        let target = place.layer().2;
        self.layers.iter().any(|(layer, _)| match layer {
            Layer::Manifest(spot)
            | Layer::Merge { spot, .. }
            | Layer::Operation { spot, .. }
            | Layer::OperationsEnd(spot, _) => spot.holds(&place.spot),
            Layer::PatchesEnd(spot, own) => spot.holds(&place.spot) && target.as_ref() == Some(own),
            Layer::Generated(keys) => keys.iter().any(|(_, source)| match source {
                Generated::File(file) => *file == place.spot.file,
                Generated::Text(own) => own.key() == place.key(),
            }),
            Layer::Copied { source, .. } => source.as_ref().is_some_and(|from| from.0.is_shaped_by(place)),
        })
    }

    pub(super) fn is_patched(&self) -> bool {
        self.layers.iter().any(|(layer, _)| !matches!(layer, Layer::Manifest(_) | Layer::PatchesEnd(..)))
    }

    /// Where it is first written.
    pub(super) fn manifest(&self) -> Option<&NodePath> {
        if let (Layer::Manifest(spot), _) = self.layers.first()? { Some(spot) } else { None }
    }

    pub(super) fn note(&mut self, layer: Layer) {
        self.layers.push((layer, [self.data.clone(), self.data.clone()]));
    }

    pub(super) fn change(&mut self, layer: Layer, change: impl FnOnce(&mut Value)) {
        let before = self.data.clone();
        change(Arc::make_mut(&mut self.data));
        self.layers.push((layer, [before, self.data.clone()]));
    }

    fn merges_lists(&self) -> bool {
        BUILT_IN_GROUPS.contains(&self.group.as_str())
    }

    pub(super) fn merge(&mut self, spot: NodePath, patch: &Arc<Value>, is_alone: bool) {
        let merges_lists = self.merges_lists();
        self.change(Layer::Merge { spot, patch: patch.clone(), is_alone }, |data| {
            merge(data, patch, merges_lists)
        });
    }

    pub(super) fn operate(&mut self, spot: NodePath, operation: &Value) {
        let verb = text_at(operation, "/op");
        if !["add", "replace", "remove"].contains(&verb) {
            return;
        }
        let pointer = text_at(operation, "/path");
        let mut path: Vec<String> =
            pointer.split('/').skip(1).map(|name| name.replace("~1", "/").replace("~0", "~")).collect();
        let parent = pointer.rsplit_once('/').map_or("", |(parent, _)| parent);
        let Some(last) = path.last_mut() else { return };
        if last == "-" {
            *last = self.data.pointer(parent).map_or(0, |list| items(list).len()).to_string();
        }
        let (last, value) = (last.clone(), operation["value"].clone());
        self.change(Layer::Operation { spot, path, is_removal: verb == "remove" }, |data| {
            match (data.pointer_mut(parent), last.parse::<usize>(), verb) {
                (Some(Value::Object(map)), _, "remove") => _ = map.shift_remove(&last),
                (Some(Value::Object(map)), ..) => _ = map.insert(last, value),
                (Some(Value::Array(list)), Ok(index), "add") if index <= list.len() => {
                    list.insert(index, value)
                }
                (Some(Value::Array(list)), Ok(index), "remove") if index < list.len() => {
                    _ = list.remove(index)
                }
                (Some(Value::Array(list)), Ok(index), _) if index < list.len() => list[index] = value,
                _ => {}
            }
        });
        if pointer == "/metadata/name" {
            self.names.push(text_at(operation, "/value").into());
        }
    }

    /// The layer that has the last word on a field, and then every higher one that could have it.
    pub(super) fn places(&self, route: &Route) -> Vec<EditSite> {
        self.places_up_to(self.layers.len(), route)
    }

    /// The lowest layer that has a field.
    pub(super) fn introduction(&self, route: &Route) -> Option<EditSite> {
        (1..=self.layers.len())
            .find_map(|count| self.places_up_to(count, route).into_iter().find(|place| place.held.is_some()))
    }

    fn places_up_to(&self, count: usize, route: &Route) -> Vec<EditSite> {
        let mut places = Vec::new();
        for (layer, [before, after]) in &self.layers[..count] {
            let is_set_below = route.is_set_in(before);
            let (place, overrides) = match layer {
                Layer::Manifest(spot) => {
                    // SOPS signs the whole object.
                    let is_read_only = self.kind == "Secret" || after["sops"].is_object();
                    let place = route.follow(after).map(|found| EditSite::found(spot, &found));
                    (place.map(|place| place.read_only_if(is_read_only)), true)
                }
                Layer::Generated(keys) => generated(keys, route, after),
                Layer::Merge { spot, patch, is_alone } => {
                    let place = self.in_merge(spot, patch, route, [before, after]);
                    // A patch for many objects is no place for the new size of one.
                    let place = place.filter(|place| *is_alone || place.effort == Effort::Replace);
                    let holds = place.as_ref().is_some_and(|place| place.held.is_some());
                    (place, holds || (is_set_below && !route.is_set_in(after)))
                }
                Layer::Operation { spot, path, is_removal } => {
                    in_operation(spot, path, *is_removal, route, [before, after])
                }
                Layer::Copied { path, source } => {
                    if route.follow(after).is_some_and(|found| found.path.0.starts_with(&path.0)) {
                        let rest = &route.0[path.0.len()..];
                        let there = |(history, from): &(Self, Route)| {
                            history.places(&Route([&from.0[..], rest].concat()))
                        };
                        places = source.as_deref().map(there).unwrap_or_default();
                    }
                    continue;
                }
                Layer::OperationsEnd(spot, known) => (new_operation(spot, None, known, route, after), false),
                Layer::PatchesEnd(spot, target) => {
                    (new_operation(spot, Some(target), &Arc::default(), route, after), false)
                }
            };
            if overrides {
                places.clear();
            }
            places.extend(place);
        }
        places
    }

    fn in_merge(
        &self,
        spot: &NodePath,
        patch: &Value,
        route: &Route,
        [before, after]: [&Value; 2],
    ) -> Option<EditSite> {
        let is_set_below = route.is_set_in(before);
        let Some(found) = route.follow(patch) else {
            return Some(EditSite { is_set_below, ..self.new_item(spot, patch, route, after)? });
        };
        let steps = &found.path.0;
        let is_replaced =
            |step: &Step| *step == Step::Embedded || (matches!(step, Step::Index(_)) && !self.merges_lists());
        let nearest = plimsoll_analysis::objects::at(patch, &steps[..steps.len() - found.missing])?;
        // A key below a deletion would undo it.
        if found.missing > 0 && (nearest.is_null() || nearest["$patch"] == "delete") {
            return None;
        }
        let place = EditSite::found(spot, &found);
        Some(if steps.iter().any(is_replaced) {
            place
        } else {
            EditSite { form: Form::Merged, is_set_below, ..place }
        })
    }

    /// A patch's items come first in the result, so only the container that follows them can join them unnoticed.
    fn new_item(&self, spot: &NodePath, patch: &Value, route: &Route, after: &Value) -> Option<EditSite> {
        let position = route.0.iter().position(|(step, _)| !matches!(step, Step::Key(_)))?;
        let (name, inside) = (route.0[position].1.clone()?, &route.0[position + 1..]);
        let list = Route(route.0[..position].to_vec()).follow(patch)?;
        let is_next = route.follow(after)?.path.0[position]
            == Step::Index(list.held().map_or(0, |list| items(list).len()));
        let is_possible =
            self.merges_lists() && is_next && inside.iter().all(|(step, _)| matches!(step, Step::Key(_)));
        let form =
            Form::NewItem { name, inside: Path(inside.iter().map(|(step, _)| step.clone()).collect()) };
        let place = EditSite::new(spot.then(list.path.0), form, Effort::AddKey);
        is_possible.then_some(EditSite { missing: list.missing + 1 + inside.len(), ..place })
    }
}

/// With whether the layer overrides those below.
fn generated(keys: &[(String, Generated)], route: &Route, after: &Value) -> (Option<EditSite>, bool) {
    let steps: Vec<&Step> = route.0.iter().map(|(step, _)| step).collect();
    let Some((_, source)) = keys.iter().find(|(name, _)| steps.starts_with(&[&key("data"), &key(name)]))
    else {
        return (None, false);
    };
    let place = match (source, steps.get(2)) {
        (Generated::Text(place), None) => Some((**place).clone()),
        (Generated::File(file), Some(Step::Embedded)) => route.follow(after).map(|mut found| {
            found.path.0.drain(..3);
            EditSite::found(&NodePath::root(file, 0), &found)
        }),
        _ => None,
    };
    (place, true)
}

/// With whether the operation overrides the layers below.
fn in_operation(
    spot: &NodePath,
    pointer: &[String],
    is_removal: bool,
    route: &Route,
    [before, after]: [&Value; 2],
) -> (Option<EditSite>, bool) {
    let found = route.follow(if is_removal { before } else { after });
    let Some(mut found) = found.filter(|found| starts_with_names(&found.path.0, pointer)) else {
        return (None, false);
    };
    found.path.0.drain(..pointer.len());
    let place = if found.path.0.is_empty() {
        let held = found.held().filter(|_| !is_removal).cloned();
        Some(EditSite {
            held,
            is_set_below: route.is_set_in(before),
            ..EditSite::new(spot.clone(), Form::Operation, Effort::Replace)
        })
    } else {
        (!is_removal).then(|| EditSite::found(&spot.then([key("value")]), &found))
    };
    (place, true)
}

fn new_operation(
    spot: &NodePath,
    target: Option<&Target>,
    known: &Arc<Value>,
    route: &Route,
    object: &Arc<Value>,
) -> Option<EditSite> {
    let found = route.follow(object).filter(|found| !found.path.0.contains(&Step::Embedded))?;
    let (is_set_below, effort) =
        (found.held().is_some(), if target.is_some() { Effort::AddPatch } else { Effort::AddOperation });
    let form = Form::NewOperation {
        target: target.cloned(),
        object: object.clone(),
        path: found.path,
        known: known.clone(),
    };
    Some(EditSite { is_set_below, ..EditSite::new(spot.clone(), form, effort) })
}

fn merge(base: &mut Value, patch: &Value, merges_lists: bool) {
    let is_named = |list: &[Value]| list.iter().all(|item| item["name"].is_string());
    let is_deletion = |value: &Value| value.is_null() || value["$patch"] == "delete";
    match (base, patch) {
        (Value::Object(base), Value::Object(changes)) if patch["$patch"] != "replace" => {
            for (name, change) in changes {
                if is_deletion(change) {
                    base.shift_remove(name);
                } else {
                    merge(base.entry(name).or_insert(Value::Null), change, merges_lists);
                }
            }
        }
        (Value::Array(base), Value::Array(changes))
            if merges_lists && is_named(base) && is_named(changes) =>
        {
            let mut rest = std::mem::take(base);
            for change in changes {
                let position = rest.iter().position(|item| item["name"] == change["name"]);
                let mut item = position.map(|position| rest.remove(position)).unwrap_or_default();
                merge(&mut item, change, merges_lists);
                base.extend((!is_deletion(change)).then_some(item));
            }
            base.append(&mut rest);
        }
        (base, _) => patch.clone_into(base),
    }
}
