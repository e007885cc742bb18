//! Paths such as `spec.templates[*].container`.

use plimsoll_yaml::Node;
use plimsoll_yaml::edit::{Path, Step};
use schemars::JsonSchema;
use serde::Deserialize;

const EACH: &str = "[*]";

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub(super) struct Place(String);

impl TryFrom<String> for Place {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        let is_key = |part: &str| {
            let key = part.strip_suffix(EACH).unwrap_or(part);
            !key.is_empty() && !key.contains(['[', ']', '*', ' '])
        };
        if path.split('.').all(is_key) && !path.ends_with(EACH) {
            Ok(Self(path))
        } else {
            Err("a path is keys joined by dots, with [*] for a list's items: spec.groups[*].resources".into())
        }
    }
}

/// An object, with each `[*]` of some path standing for one item.
#[derive(Clone)]
pub(super) struct Binding<'a, 'd> {
    /// Each prefix of that path that ends in `[*]`, with its item. The first is the object itself.
    levels: Vec<(&'a str, Node<'d>, Path)>,
}

impl Place {
    pub(super) fn bindings<'a, 'd>(&'a self, object: Node<'d>, path: &Path) -> Vec<Binding<'a, 'd>> {
        let mut bindings = vec![Binding { levels: vec![("", object, path.clone())] }];
        for (at, _) in self.0.match_indices(EACH) {
            let expand = |binding: Binding<'a, 'd>| {
                let (list, path) = binding.follow(&self.0[..at]);
                list.into_iter().flat_map(Node::items).enumerate().map(move |(index, item)| {
                    let level = (&self.0[..at + EACH.len()], item, path.clone().with(Step::Index(index)));
                    Binding { levels: binding.levels.iter().cloned().chain([level]).collect() }
                })
            };
            bindings = bindings.into_iter().flat_map(expand).collect();
        }
        bindings
    }

    /// The path without its last key, and that key.
    pub(super) fn split(&self) -> (&str, &str) {
        self.0.rsplit_once('.').unwrap_or(("", &self.0))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

impl<'d> Binding<'_, 'd> {
    /// The node at a path, if there is one, and the way to it.
    pub(super) fn follow(&self, path: &str) -> (Option<Node<'d>>, Path) {
        let (prefix, node, way) =
            self.levels.iter().rfind(|(prefix, ..)| path.starts_with(prefix)).unwrap_or(&self.levels[0]);
        let rest = &path[prefix.len()..];
        (node.at(rest), way.join(rest))
    }

    pub(super) fn get(&self, place: Option<&Place>) -> Option<Node<'d>> {
        self.follow(place?.as_str()).0
    }
}
