//! How far an object of the context reaches in a tree of folders.
//!
//! One that is found in a folder applies there and below. It applies everywhere if its file was named, or if it
//! names its namespace and the tree holds no variant of it. Of several variants, the nearest counts.

use std::collections::HashMap;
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

struct Item {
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

/// By folder. The empty path stands for everywhere.
type Levels = HashMap<PathBuf, Level>;

/// Its logic works on indexes, so that it is compiled once for all types of values.
pub(super) struct FolderScoped<K, T> {
    values: Vec<T>,
    /// One for each value.
    items: Vec<Item>,
    places: HashMap<K, Levels>,
}

impl<K, T> Default for FolderScoped<K, T> {
    fn default() -> Self {
        Self { values: Vec::new(), items: Vec::new(), places: HashMap::new() }
    }
}

impl<K: Hash + Eq, T> FolderScoped<K, T> {
    pub(super) fn add(&mut self, key: K, value: T, object: &Object, home: Home) {
        self.items.push(place(self.places.entry(key).or_default(), self.values.len(), object, home));
        self.values.push(value);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &T> {
        self.values.iter()
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &K> {
        self.places.keys()
    }

    /// For objects that are looked up by name: one reaches everywhere unless it has a variant that differs.
    pub(super) fn finish_by_name(&mut self, is_same: fn(&T, &T) -> bool) {
        spread_alike(&mut self.places.values_mut(), &|a, b| is_same(&self.values[a], &self.values[b]));
    }

    pub(super) fn finish(&mut self) {
        spread_sole(&mut self.places.values_mut(), &self.items);
    }

    /// In order of name, which is the order in which LimitRanges give their defaults.
    pub(super) fn reaching(&self, key: &K, folder: Option<&Path>) -> Vec<&T> {
        self.one_of_each(candidates(self.places.get(key), folder))
    }

    /// For objects that name a workload: those of another folder are for that folder's copy, if there are nearer ones.
    pub(super) fn nearest(&self, keys: &[K], folder: Option<&Path>) -> Vec<&T> {
        self.one_of_each(nearest(&mut keys.iter().map(|key| self.places.get(key)), folder, &self.items))
    }

    pub(super) fn named(&self, key: &K, folder: Option<&Path>) -> Option<&T> {
        candidates(self.places.get(key), folder).first().map(|(_, index)| &self.values[*index])
    }

    fn one_of_each(&self, nearest_first: Candidates) -> Vec<&T> {
        distinct(nearest_first, &self.items).iter().map(|(_, index)| &self.values[*index]).collect()
    }
}

fn place(levels: &mut Levels, index: usize, object: &Object, home: Home) -> Item {
    levels.entry(home.folder().unwrap_or(Path::new("")).to_owned()).or_default().own.push(index);
    if let Home::Named(folder) = home {
        for above in folder.ancestors().skip(1).chain([Path::new("")]) {
            levels.entry(above.to_owned()).or_default().others.push(index);
        }
    }
    Item {
        identity: (object.id.kind.clone(), object.id.name.clone()),
        namespace: object.names_namespace.then(|| object.id.namespace.clone()),
        has_folder: home.folder().is_some(),
    }
}

fn spread_alike(places: &mut dyn Iterator<Item = &mut Levels>, is_same: &dyn Fn(usize, usize) -> bool) {
    for levels in places {
        let newest: Vec<usize> = levels.values().filter_map(|level| level.own.last().copied()).collect();
        if newest.windows(2).all(|pair| is_same(pair[0], pair[1])) {
            levels.entry(PathBuf::new()).or_default().others.extend(newest.into_iter().max());
        }
    }
}

fn spread_sole(places: &mut dyn Iterator<Item = &mut Levels>, items: &[Item]) {
    let mut copies = HashMap::new();
    for item in items {
        *copies.entry((&item.identity, item.namespace.as_ref())).or_insert(0) += 1;
    }
    // A copy without a namespace may be given any by its overlay, so it is a variant too.
    let is_sole = |item: &Item| {
        copies[&(&item.identity, item.namespace.as_ref())] == 1
            && !copies.contains_key(&(&item.identity, None))
    };
    for levels in places {
        let own = levels.values().flat_map(|level| &level.own).copied();
        let sole: Vec<usize> = own.filter(|index| is_sole(&items[*index])).collect();
        levels.entry(PathBuf::new()).or_default().others.extend(sole);
    }
}

/// Indexes, nearest first, each after how far up it was found.
type Candidates = Vec<(usize, usize)>;

fn candidates(levels: Option<&Levels>, folder: Option<&Path>) -> Candidates {
    let Some(levels) = levels else { return Vec::new() };
    let nearest_first = folder.into_iter().flat_map(Path::ancestors).chain([Path::new("")]).enumerate();
    let found = nearest_first.filter_map(|(up, folder)| Some((up, levels.get(folder)?)));
    found
        .flat_map(|(up, level)| {
            level.own.iter().rev().chain(level.others.iter().rev()).map(move |index| (up, *index))
        })
        .collect()
}

fn nearest(
    places: &mut dyn Iterator<Item = Option<&Levels>>,
    folder: Option<&Path>,
    items: &[Item],
) -> Candidates {
    let mut found: Candidates = places.flat_map(|levels| candidates(levels, folder)).collect();
    found.sort_by_key(|(up, _)| *up);
    let nearest = found.first().map(|(up, _)| *up);
    found.retain(|(up, index)| Some(*up) == nearest || !items[*index].has_folder);
    found
}

/// The nearest of each kind and name, in the order of those.
fn distinct(mut found: Candidates, items: &[Item]) -> Candidates {
    found.sort_by_key(|(_, index)| &items[*index].identity);
    found.dedup_by_key(|(_, index)| &items[*index].identity);
    found
}
