//! How far an object of the context reaches in a tree of folders.
//!
//! One that is found in a folder applies there and below. It applies everywhere if its file was named, or if it
//! names its namespace and the tree holds no variant of it. Of several variants, the nearest counts.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::path::{Path, PathBuf};

use compact_str::CompactString;

use crate::read::Object;

/// Where an object's file is.
#[derive(Clone, Copy, Debug, Default)]
pub enum Home<'a> {
    /// It is in no folder of the input, and applies everywhere.
    #[default]
    Everywhere,
    /// Its file was named, so its folder only tells it from its variants.
    Named(&'a Path),
    Found(&'a Path),
}

impl<'a> Home<'a> {
    pub(super) fn folder(self) -> Option<&'a Path> {
        match self {
            Self::Everywhere => None,
            Self::Named(folder) | Self::Found(folder) => Some(folder),
        }
    }
}

struct Item<T> {
    value: T,
    /// Its kind and name.
    identity: (CompactString, CompactString),
    /// Only if it names one.
    namespace: Option<CompactString>,
    has_folder: bool,
}

/// The items that a folder sees before any from further up.
#[derive(Default)]
struct Level {
    own: Vec<usize>,
    /// From named files below it, or for the empty path from anywhere.
    others: Vec<usize>,
}

pub(super) struct FolderScoped<K, T> {
    items: Vec<Item<T>>,
    /// Indexes into `items`, by key and then by folder. The empty path stands for everywhere.
    places: HashMap<K, HashMap<PathBuf, Level>>,
}

impl<K, T> Default for FolderScoped<K, T> {
    fn default() -> Self {
        Self { items: Vec::new(), places: HashMap::new() }
    }
}

impl<K: Hash + Eq, T> FolderScoped<K, T> {
    pub(super) fn add(&mut self, key: K, value: T, object: &Object, home: Home) {
        let (levels, index) = (self.places.entry(key).or_default(), self.items.len());
        levels.entry(home.folder().unwrap_or(Path::new("")).to_owned()).or_default().own.push(index);
        if let Home::Named(folder) = home {
            for above in folder.ancestors().skip(1).chain([Path::new("")]) {
                levels.entry(above.to_owned()).or_default().others.push(index);
            }
        }
        self.items.push(Item {
            value,
            identity: (object.id.kind.clone(), object.id.name.clone()),
            namespace: object.names_namespace.then(|| object.id.namespace.clone()),
            has_folder: home.folder().is_some(),
        });
    }

    pub(super) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &T> {
        self.items.iter().map(|item| &item.value)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &K> {
        self.places.keys()
    }

    /// For objects that are looked up by name: one reaches everywhere unless it has a variant that differs.
    pub(super) fn finish_by_name(&mut self, is_same: impl Fn(&T, &T) -> bool) {
        for levels in self.places.values_mut() {
            let newest: Vec<usize> = levels.values().filter_map(|level| level.own.last().copied()).collect();
            if newest.windows(2).all(|pair| is_same(&self.items[pair[0]].value, &self.items[pair[1]].value)) {
                levels.entry(PathBuf::new()).or_default().others.extend(newest.into_iter().max());
            }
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
        for levels in self.places.values_mut() {
            let own = levels.values().flat_map(|level| &level.own).copied();
            let sole: Vec<usize> = own.filter(|index| is_sole(&self.items[*index])).collect();
            levels.entry(PathBuf::new()).or_default().others.extend(sole);
        }
    }

    /// Nearest first, each with how far up it was found.
    fn candidates<'a>(&'a self, key: &K, folder: Option<&Path>) -> Vec<(usize, &'a Item<T>)> {
        let Some(levels) = self.places.get(key) else { return Vec::new() };
        let nearest_first = folder.into_iter().flat_map(Path::ancestors).chain([Path::new("")]).enumerate();
        let found = nearest_first.filter_map(|(up, folder)| Some((up, levels.get(folder)?))).flat_map(
            |(up, level)| {
                level
                    .own
                    .iter()
                    .rev()
                    .chain(level.others.iter().rev())
                    .map(move |index| (up, &self.items[*index]))
            },
        );
        found.collect()
    }

    /// In order of name, which is the order in which LimitRanges give their defaults.
    pub(super) fn reaching(&self, key: &K, folder: Option<&Path>) -> Vec<&T> {
        one_of_each(self.candidates(key, folder))
    }

    /// For objects that name a workload: those of another folder are for that folder's copy, if there are nearer ones.
    pub(super) fn nearest(&self, keys: &[K], folder: Option<&Path>) -> Vec<&T> {
        let mut candidates: Vec<_> = keys.iter().flat_map(|key| self.candidates(key, folder)).collect();
        candidates.sort_by_key(|(up, _)| *up);
        let nearest = candidates.first().map(|(up, _)| *up);
        candidates.retain(|(up, item)| Some(*up) == nearest || !item.has_folder);
        one_of_each(candidates)
    }

    pub(super) fn named(&self, key: &K, folder: Option<&Path>) -> Option<&T> {
        self.candidates(key, folder).first().map(|(_, item)| &item.value)
    }
}

fn one_of_each<T>(nearest_first: Vec<(usize, &Item<T>)>) -> Vec<&T> {
    let mut found = BTreeMap::new();
    for (_, item) in nearest_first {
        found.entry(&item.identity).or_insert(&item.value);
    }
    found.into_values().collect()
}
