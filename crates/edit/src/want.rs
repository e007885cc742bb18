//! The unit that is written or left out: one resource of one container, so that a request and its limit go together.

use std::collections::BTreeMap;

use plimsoll_core::{Field, Quantity, Resource, Side};
use plimsoll_manifest::misplaced::is_container;
use plimsoll_manifest::patch::field_path;
use plimsoll_yaml::edit::Path;
use serde_json::Value;

use crate::trace::deployed::OutputId;
use plimsoll_analysis::Wanted;
use plimsoll_analysis::objects::{at, paths_where, text};

#[derive(Clone)]
pub(crate) struct Want<'a> {
    pub wanted: &'a Wanted,
    pub at: OutputId,
    pub object: usize,
    /// From the object's root.
    pub block: Path,
    /// One side or both. `None` removes a size.
    pub sizes: Vec<(Field, Option<String>)>,
}

/// One size of one container in one build, whether or not it is set.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub at: OutputId,
    pub object: usize,
    pub path: Path,
}

impl<'a> Want<'a> {
    /// One for each resource.
    pub(crate) fn each_of(wanted: &'a Wanted, at: OutputId, object: usize) -> impl Iterator<Item = Self> {
        let mut by_resource: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for size in &wanted.sizes {
            by_resource.entry(&size.0.resource).or_default().push(size.clone());
        }
        by_resource.into_values().map(move |sizes| Self {
            wanted,
            at,
            object,
            block: wanted.block.clone(),
            sizes,
        })
    }

    pub(crate) fn slot(&self, field: &Field) -> Slot {
        Slot { at: self.at, object: self.object, path: field_path(&self.block, field) }
    }
}

/// The `resources` of each container, whether or not it is there.
pub(crate) fn blocks_in(object: &Value) -> impl Iterator<Item = Path> {
    paths_where(object, |path, _| is_container(path)).into_iter().map(|path| path.join("resources"))
}

/// What a `resources` block holds. A null stays, as the server reads it as 0.
pub(crate) fn sizes_in(object: &Value, block: &Path) -> Vec<(Field, String)> {
    let block = at(object, &block.0).unwrap_or_default();
    let of_side = |side: Side| {
        let entries = block[side.key()].as_object().into_iter().flatten();
        entries.map(move |(name, value)| {
            (side.of(&Resource::new(name)), text(value).unwrap_or_else(|| value.to_string()))
        })
    };
    Side::BOTH.into_iter().flat_map(of_side).collect()
}

pub(crate) fn is_same_size(a: Option<&str>, b: Option<&str>) -> bool {
    let amount = |text: Option<&str>| text?.parse::<Quantity>().ok();
    a == b || amount(a).is_some_and(|a| Some(a) == amount(b))
}
