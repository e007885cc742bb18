//! Reads the kustomizations of a build in kustomize's order, to give each object its history.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use plimsoll_core::ObjectRef;
use plimsoll_manifest::read::objects;
use plimsoll_repo::kustomization::{Kustomization, is_inline};
use plimsoll_repo::{Overlay, Tree, path};
use plimsoll_yaml::edit::{Path, Step};
use serde_json::{Value, json};

use super::history::{Generated, History, Layer};
use super::site::{EditSite, NodePath, Target};
use super::{replacements, selector};
use plimsoll_analysis::objects::{Built, documents, embedded, items, key, may_become, roots, slot, text_at};

/// Kustomizations may include each other, or one many times over.
const MAX_DEPTH: usize = 32;
const MAX_VISITS: usize = 10_000;

/// A list of patches that a Flux or Argo CD object adds, as its file holds it.
#[derive(Clone)]
pub(super) struct PatchList {
    pub spot: NodePath,
    pub items: Value,
}

/// A patch with a `target`.
pub(crate) struct Tried {
    /// Of its entry in a list of patches.
    pub spot: NodePath,
    pub target: Value,
    pub patch: Value,
    pub is_matched: bool,
    /// The names of the objects of the target's kind.
    pub names: Vec<String>,
}

pub(super) struct Walk<'t> {
    pub tried: Vec<Tried>,
    tree: &'t Tree,
    /// Every file that was read.
    files: HashSet<String>,
    depth: usize,
    visits: usize,
}

/// What a deployer adds to the top kustomization.
#[derive(Default)]
struct Additions<'a> {
    kustomizations: &'a [String],
    patches: Option<&'a PatchList>,
    unknown: Option<&'a Value>,
}

/// What a kustomization makes of its own resources and of `bases`, as far as its files tell, as a stream of JSON.
pub(crate) fn modelled(tree: &Tree, bases: &[String], file: &str) -> String {
    let mut walk = Walk::new(tree);
    let mut all = bases.iter().flat_map(|base| walk.manifests(base)).collect();
    walk.kustomization(file, &mut all, &Additions::default());
    // The other bases may be parts of other builds, whose LimitRanges say nothing here.
    all.retain(|object| bases.is_empty() || object.is_patched());
    all.iter().flat_map(|object| [object.data.to_string(), "\n".into()]).collect()
}

impl<'t> Walk<'t> {
    pub(super) fn new(tree: &'t Tree) -> Self {
        Self { tried: Vec::new(), tree, files: HashSet::new(), depth: 0, visits: 0 }
    }

    /// `unknown` is an object of the build that no file gives, as from a remote base. It is last in the result.
    pub(super) fn overlay(
        &mut self,
        overlay: &Overlay,
        files: &[String],
        patches: Option<&PatchList>,
        unknown: Option<&Value>,
    ) -> Vec<History> {
        let mut all = Vec::new();
        let additions = Additions { kustomizations: &overlay.kustomizations, patches, unknown };
        if let Some(file) = &overlay.kustomization {
            self.kustomization(file, &mut all, &additions);
        } else {
            let is_component =
                |file: &&String| Kustomization::at(self.tree, file).is_some_and(|own| own.is_component());
            let folders: Vec<&String> =
                overlay.kustomizations.iter().rev().filter(|file| !is_component(file)).collect();
            for file in
                folders.into_iter().chain(files).filter(|file| path::under(&overlay.folder, file).is_some())
            {
                let is_own = !overlay
                    .kustomizations
                    .iter()
                    .any(|other| other != file && path::under(path::parent(other), file).is_some());
                if is_own && !self.files.contains(file) {
                    all.append(&mut self.resource(file));
                }
            }
            self.add(&additions, &mut all);
            all.extend(unknown.cloned().map(History::new));
            if let Some(list) = patches {
                self.patches(list, &overlay.folder, &mut all);
            }
        }
        all
    }

    fn data(&self, file: &str) -> Vec<Value> {
        roots(&self.tree.read(file).unwrap_or_default())
    }

    /// The file that a write would change.
    fn enter(&mut self, file: &str) -> String {
        let target = self.tree.target(file);
        self.files.extend([file.to_owned(), target.clone()]);
        target
    }

    pub(super) fn manifests(&mut self, file: &str) -> Vec<History> {
        let file = self.enter(file);
        let text = self.tree.read(&file).unwrap_or_default();
        let mut all = Vec::new();
        for (index, document) in documents(&text).iter().enumerate() {
            for object in objects(document, "") {
                let history = all.push_mut(History::new(object.node.to_json()));
                history.note(Layer::Manifest(NodePath {
                    file: file.clone(),
                    document: index,
                    path: object.path,
                }));
            }
        }
        all
    }

    fn kustomization_in(&self, folder: &str) -> Option<String> {
        Kustomization::file_in(folder, |file| self.tree.is_file(file))
    }

    fn resource(&mut self, name: &str) -> Vec<History> {
        let own = Kustomization::is_file(name).then(|| name.to_owned());
        let Some(file) = own.or_else(|| self.kustomization_in(name)) else { return self.manifests(name) };
        let mut all = Vec::new();
        self.kustomization(&file, &mut all, &Additions::default());
        all
    }

    /// The components that no kustomization names are the deployer's.
    fn add(&mut self, additions: &Additions, all: &mut Vec<History>) {
        for file in additions.kustomizations.iter().rev() {
            if !self.files.contains(file) {
                self.kustomization(file, all, &Additions::default());
            }
        }
    }

    /// `all` is empty, unless this is a component.
    fn kustomization(&mut self, name: &str, all: &mut Vec<History>, additions: &Additions) {
        self.visits += 1;
        let (file, folder) = (self.enter(name), path::parent(name));
        let root = self.data(name).into_iter().enumerate().find(|(_, root)| root.is_object());
        let Some((document, root)) = root.filter(|_| self.depth < MAX_DEPTH && self.visits < MAX_VISITS)
        else {
            return;
        };
        let (spot, own) = (NodePath::root(&file, document), Kustomization { file: name.into(), data: root });
        let root = &own.data;
        self.depth += 1;
        for resource in own.paths(&["resources", "bases"]) {
            all.append(&mut self.resource(&resource));
        }
        for generator in items(&root["configMapGenerator"]) {
            self.generate(&file, folder, generator, all);
        }
        for component in own.paths(&["components"]) {
            if let Some(file) = self.kustomization_in(&component) {
                self.kustomization(&file, all, &Additions::default());
            }
        }
        self.add(additions, all);
        self.depth -= 1;

        let [prefix, suffix] = ["/namePrefix", "/nameSuffix"].map(|key| text_at(root, key));
        if let Some(mut unknown) = additions.unknown.cloned().map(History::new) {
            let bare = unknown.name().strip_prefix(prefix).and_then(|name| name.strip_suffix(suffix));
            unknown.names.extend(bare.map(str::to_owned));
            all.push(unknown);
        }
        let list = |name: &str| PatchList { spot: spot.then([key(name)]), items: root[name].clone() };
        self.apply(&list("patchesStrategicMerge"), folder, all);
        self.patches(&list("patches"), folder, all);
        additions.patches.into_iter().for_each(|list| self.patches(list, folder, all));
        let pairs = items(&root["labels"]).iter().map(|entry| &entry["pairs"]).chain([&root["commonLabels"]]);
        let labels: Vec<_> = pairs.filter_map(Value::as_object).flatten().collect();
        for object in all.iter_mut() {
            object.names.push(format!("{prefix}{}{suffix}", object.name()));
            object.namespaces.extend(root["namespace"].as_str().map(str::to_owned));
            for (name, value) in &labels {
                let label = [key("metadata"), key("labels"), key(name)];
                if let Some(slot) = slot(Arc::make_mut(&mut object.data), &label) {
                    slot.clone_from(value);
                }
            }
        }
        self.apply(&list("patchesJson6902"), folder, all);
        for (index, entry) in items(&root["replicas"]).iter().enumerate() {
            let mut source = History::new(entry.clone());
            source.note(Layer::Manifest(spot.then([key("replicas"), Step::Index(index)])));
            let source = (source, Path::default().join("count"));
            let is_named = |it: &&mut History| it.names.iter().any(|name| entry["name"] == **name);
            for object in all.iter_mut().filter(is_named) {
                replacements::copy(object, &Path::default().join("spec.replicas"), Some(&source));
            }
        }
        self.replace(&root["replacements"], folder, all);
        for (index, entry) in items(&root["transformers"]).iter().enumerate() {
            let inline = entry.as_str().filter(|text| is_inline(text)).and_then(|_| embedded(entry));
            let at = spot.then([key("transformers"), Step::Index(index), Step::Embedded]);
            let configurations = match inline {
                Some(data) => vec![(at, data)],
                None => self.configurations(&path::join(folder, entry.as_str().unwrap_or_default())),
            };
            for (spot, configuration) in configurations {
                self.transform(&spot, &configuration, folder, all);
            }
        }
    }

    fn replace(&mut self, list: &Value, folder: &str, all: &mut [History]) {
        for entry in items(list) {
            let named = entry["path"].as_str().map(|file| self.data(&path::join(folder, file)));
            for own in named.unwrap_or_else(|| vec![entry.clone()]) {
                let each = own.as_array().map_or(std::slice::from_ref(&own), Vec::as_slice);
                for replacement in each {
                    replacements::replace(replacement, all);
                }
            }
        }
    }

    /// The plugins' configurations in a file, or in the build of a folder.
    fn configurations(&mut self, name: &str) -> Vec<(NodePath, Value)> {
        self.depth += 1;
        let all = self.resource(name);
        self.depth -= 1;
        all.into_iter()
            .filter_map(|history| Some((history.manifest()?.clone(), Value::clone(&history.data))))
            .collect()
    }

    /// The built-in transformers that can set a size.
    fn transform(&mut self, spot: &NodePath, settings: &Value, folder: &str, all: &mut Vec<History>) {
        match text_at(settings, "/kind") {
            "PatchTransformer" => self.apply_one(spot, settings, "patch", folder, all),
            "PatchJson6902Transformer" => self.apply_one(spot, settings, "jsonOp", folder, all),
            "PatchStrategicMergeTransformer" => {
                let files = PatchList { spot: spot.then([key("paths")]), items: settings["paths"].clone() };
                self.apply(&files, folder, all);
                self.apply_one(spot, settings, "patches", folder, all);
            }
            "ReplacementTransformer" => self.replace(&settings["replacements"], folder, all),
            _ => {}
        }
    }

    fn generate(&mut self, file: &str, folder: &str, generator: &Value, all: &mut Vec<History>) {
        let strings = |key: &str| items(&generator[key]).iter().filter_map(Value::as_str);
        let mut keys = Vec::new();
        for entry in strings("files") {
            let (name, source) = entry.split_once('=').unwrap_or((path::name(entry), entry));
            let source = self.enter(&path::join(folder, source));
            keys.push((
                name.to_owned(),
                self.tree.read(&source).unwrap_or_default().to_string(),
                Generated::File(source),
            ));
        }
        let mut lines: Vec<(String, String)> =
            strings("literals").map(|line| (file.into(), line.into())).collect();
        for source in strings("envs") {
            let source = self.enter(&path::join(folder, source));
            let text = self.tree.read(&source).unwrap_or_default();
            lines.extend(text.lines().map(|line| (source.clone(), line.to_owned())));
        }
        for (source, line) in lines {
            let text = self.tree.read(&source).unwrap_or_default();
            let starts_word = |at: &usize| !text[..*at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
            let start = text.match_indices(&line).map(|(at, _)| at).find(starts_word);
            let Some(((name, value), start)) = line.split_once('=').zip(start) else { continue };
            let bare = value.trim_matches(['"', '\'']);
            let start = start + name.len() + 1 + value.find(bare).unwrap_or_default();
            let place = EditSite::text(&source, start..start + bare.len(), bare);
            keys.push((name.into(), bare.into(), Generated::Text(Box::new(place))));
        }
        let name = text_at(generator, "/name");
        let known = all
            .iter()
            .position(|object| object.kind == "ConfigMap" && object.names.iter().any(|own| own == name));
        let object = match known.filter(|_| ["merge", "replace"].contains(&text_at(generator, "/behavior"))) {
            Some(known) => &mut all[known],
            None => all.push_mut(History::new(
                json!({"kind": "ConfigMap", "metadata": {"name": name, "namespace": generator["namespace"]}}),
            )),
        };
        let layer =
            Layer::Generated(keys.iter().map(|(name, _, source)| (name.clone(), source.clone())).collect());
        object.change(layer, |data| {
            for (name, text, _) in keys {
                if let Some(slot) = slot(data, &[key("data"), key(&name)]) {
                    *slot = text.as_str().into();
                }
            }
        });
    }

    /// Applies a list of patches that a new one could join.
    fn patches(&mut self, list: &PatchList, folder: &str, all: &mut Vec<History>) {
        self.apply(list, folder, all);
        let mut namesakes: HashMap<(String, String), usize> = HashMap::new();
        for object in all.iter() {
            // A target's name also matches an object that once had it.
            for name in object.names.iter().collect::<HashSet<_>>() {
                *namesakes.entry((object.kind.clone(), name.clone())).or_default() += 1;
            }
        }
        for object in all {
            let (group, kind, name) = (object.group.clone(), object.kind.clone(), object.name().to_owned());
            // The namespace is left out where it can be, as it may be set after the patches.
            let namespace = if namesakes[&(kind.clone(), name.clone())] > 1 {
                object.namespace().into()
            } else {
                String::new()
            };
            object.note(Layer::PatchesEnd(list.spot.clone(), Target { group, kind, namespace, name }));
        }
    }

    pub(super) fn apply(&mut self, list: &PatchList, folder: &str, all: &mut Vec<History>) {
        for (index, item) in items(&list.items).iter().enumerate() {
            self.apply_one(&list.spot.then([Step::Index(index)]), item, "patch", folder, all);
        }
    }

    /// `item` is a file's name, a patch, or a map with a `path` or with a patch under the key `inline`.
    fn apply_one(
        &mut self,
        spot: &NodePath,
        item: &Value,
        inline: &str,
        folder: &str,
        all: &mut Vec<History>,
    ) {
        let named = item.as_str().filter(|text| !is_inline(text)).or(item["path"].as_str());
        let patches: Vec<(NodePath, Value)> = if let Some(name) = named {
            let file = self.enter(&path::join(folder, name));
            let each = self.data(&file).into_iter().enumerate();
            each.map(|(index, patch)| (NodePath::root(&file, index), patch)).collect()
        } else if item.is_string() {
            embedded(item).map(|patch| (spot.then([Step::Embedded]), patch)).into_iter().collect()
        } else {
            let spot = spot.then([key(inline), Step::Embedded]);
            embedded(&item[inline]).map(|patch| (spot, patch)).into_iter().collect()
        };
        for (own, patch) in patches.into_iter().filter(|(_, patch)| !patch.is_null()) {
            if let Some(target) = item.get("target") {
                let is_matched = all.iter().any(|object| selector::is_target(target, object));
                let alike = all.iter().filter(|object| !is_matched && target["kind"] == object.kind);
                let names = alike.map(|object| object.name().to_owned()).collect();
                let (spot, target, patch) = (spot.clone(), target.clone(), patch.clone());
                self.tried.push(Tried { spot, target, patch, is_matched, names });
            }
            apply_patch(&own, &Arc::new(patch), item.get("target"), all);
        }
    }
}

fn apply_patch(spot: &NodePath, patch: &Arc<Value>, target: Option<&Value>, all: &mut Vec<History>) {
    let is_reached = |object: &History| {
        target.map_or_else(
            || selector::is_named_by(patch, object),
            |target| selector::is_target(target, object),
        )
    };
    if patch["$patch"] == "delete" {
        return all.retain(|object| !is_reached(object));
    }
    let reached: Vec<&mut History> = all.iter_mut().filter(|object| is_reached(object)).collect();
    let is_alone = reached.len() == 1;
    for object in reached {
        if patch.is_object() {
            object.merge(spot.clone(), patch, is_alone);
            continue;
        }
        for (index, operation) in items(patch).iter().enumerate() {
            object.operate(spot.then([Step::Index(index)]), operation);
        }
        if is_alone {
            object.note(Layer::OperationsEnd(spot.clone(), patch.clone()));
        }
    }
}

/// For each object of the build, the index of its history. A deployer or a hash may have added to its name.
pub(super) fn identify(built: &[Built], histories: &[History]) -> Vec<Option<usize>> {
    let mut by_kind: HashMap<&str, Vec<usize>> = HashMap::new();
    let mut by_name: HashMap<(&str, &str), Vec<usize>> = HashMap::new();
    for (index, history) in histories.iter().enumerate() {
        by_kind.entry(&history.kind).or_default().push(index);
        by_name.entry((&history.kind, history.name())).or_default().push(index);
    }
    let best = |id: &ObjectRef, candidates: &mut dyn Iterator<Item = usize>| {
        candidates.max_by_key(|index| {
            (histories[*index].name().len(), histories[*index].namespace() == id.namespace)
        })
    };
    let exact = |Built { id, .. }: &Built| {
        best(id, &mut by_name.get(&(id.kind.as_str(), id.name.as_str()))?.iter().copied())
    };
    let mut found: Vec<Option<usize>> = built.iter().map(exact).collect();
    let taken: HashSet<usize> = found.iter().flatten().copied().collect();
    for (Built { id, .. }, found) in built.iter().zip(&mut found).filter(|(_, found)| found.is_none()) {
        let free = by_kind
            .get(id.kind.as_str())
            .into_iter()
            .flatten()
            .copied()
            .filter(|index| !taken.contains(index));
        let is_like = |name: &str| id.name.contains(name) || may_become(name, &id.name);
        *found = best(id, &mut free.filter(|index| is_like(histories[*index].name())));
    }
    found
}
