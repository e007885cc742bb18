//! Some sizes that the user has written, and whether they arrive.

use std::collections::BTreeSet;
use std::sync::Arc;

use plimsoll_analysis::size_keys::SizeKey;
use plimsoll_core::text;
use plimsoll_yaml::edit::Path;

use crate::trace::site::EditSite;

const NAMED: usize = 4;

pub(super) struct Setting {
    /// `None` if no line holds it, as when an ApplicationSet works it out.
    pub site: Option<EditSite>,
    /// For a value, the name of the chart that gets it, and the keys that its templates read.
    pub chart: Option<(String, Arc<BTreeSet<Path>>)>,
    /// Other sources may read the same place for their own ends.
    pub is_shared: bool,
    /// `None` if it arrives, or may.
    pub fault: Option<Fault>,
}

#[derive(Clone, Default)]
pub(super) struct Fault {
    pub message: String,
    pub help: String,
    pub notes: Vec<String>,
    /// If only one place can be meant: each key of the values, the key that it should be, and its size.
    pub moves: Vec<(Path, Path, String)>,
}

/// Such as "requests.cpu 1 and limits.memory 2Gi".
pub(super) fn listed<'k>(sizes: impl IntoIterator<Item = &'k SizeKey>) -> String {
    let short = |size: &SizeKey| {
        let start = ["requests.", "limits."].iter().find_map(|side| size.name.rfind(side));
        let start = start.or(size.name.rfind('.').map(|dot| dot + 1)).unwrap_or_default();
        format!("{} {}", &size.name[start..], size.value)
    };
    text::first_few(sizes.into_iter().map(short).collect(), NAMED)
}
