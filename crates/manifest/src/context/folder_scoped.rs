//! How far a LimitRange, quota or autoscaler reaches in a tree of folders.
//!
//! One that is found in a folder applies there and below. It applies everywhere if it names its
//! namespace and the tree holds no variant of it. Of several variants, the nearest counts.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::path::{Path, PathBuf};

use compact_str::CompactString;

use crate::read::Object;

struct Item<T> {
    value: T,
    /// Its kind and name.
    identity: (CompactString, CompactString),
    /// Only if it names one.
    namespace: Option<CompactString>,
}

pub(super) struct FolderScoped<K, T> {
    items: Vec<Item<T>>,
    /// Indexes into `items`, by key and then by folder. The empty path stands for everywhere.
    places: HashMap<K, HashMap<PathBuf, Vec<usize>>>,
}

impl<K, T> Default for FolderScoped<K, T> {
    fn default() -> Self {
        Self { items: Vec::new(), places: HashMap::new() }
    }
}

impl<K: Hash + Eq, T> FolderScoped<K, T> {
    pub(super) fn add(&mut self, key: K, value: T, object: &Object, folder: Option<&Path>) {
        let folder = folder.map(Path::to_owned).unwrap_or_default();
        self.places.entry(key).or_default().entry(folder).or_default().push(self.items.len());
        let identity = (object.id.kind.clone(), object.id.name.clone());
        self.items.push(Item {
            value,
            identity,
            namespace: object.names_namespace.then(|| object.id.namespace.clone()),
        });
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &T> {
        self.items.iter().map(|item| &item.value)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &K> {
        self.places.keys()
    }

    /// For objects that are looked up by name: one that is alone under its key reaches everywhere.
    pub(super) fn finish_by_name(&mut self) {
        for folders in self.places.values_mut().filter(|folders| folders.len() == 1) {
            *folders = folders.drain().map(|(_, indexes)| (PathBuf::new(), indexes)).collect();
        }
    }

    pub(super) fn finish(&mut self) {
        let mut copies = HashMap::new();
        for item in &self.items {
            *copies.entry((&item.identity, item.namespace.as_ref())).or_insert(0) += 1;
        }
        // A copy without a namespace may be given any by its overlay, so it is a variant too.
        let is_sole = |item: &Item<T>| {
            copies[&(&item.identity, item.namespace.as_ref())] == 1
                && !copies.contains_key(&(&item.identity, None))
        };
        for folders in self.places.values_mut() {
            let sole: Vec<usize> =
                folders.values().flatten().copied().filter(|index| is_sole(&self.items[*index])).collect();
            folders.entry(PathBuf::new()).or_default().extend(sole);
        }
    }

    /// In order of name, which is the order in which LimitRanges give their defaults.
    pub(super) fn reaching(&self, key: &K, folder: Option<&Path>) -> Vec<&T> {
        let Some(folders) = self.places.get(key) else { return Vec::new() };
        let nearest_first = folder.into_iter().flat_map(Path::ancestors).chain([Path::new("")]);
        let mut found = BTreeMap::new();
        for index in
            nearest_first.filter_map(|folder| folders.get(folder)).flat_map(|indexes| indexes.iter().rev())
        {
            found.entry(&self.items[*index].identity).or_insert(&self.items[*index].value);
        }
        found.into_values().collect()
    }
}
