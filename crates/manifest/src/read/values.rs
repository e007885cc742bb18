//! Plain values, for readers that pass over what they cannot use.

use std::str::FromStr;

use plimsoll_capacity::Given;
use plimsoll_core::{Quantity, Resource};
use plimsoll_yaml::Node;
use plimsoll_yaml::edit::Step;

pub(crate) fn parsed<T: FromStr>(node: Node) -> Option<T> {
    node.scalar()?.to_text().parse().ok()
}

pub(crate) fn count(node: Option<Node>) -> Given<u64> {
    node.map_or(Given::Unset, |node| {
        node.as_count().map_or(Given::Unknown, |count| Given::at(count, node.span()))
    })
}

pub(crate) fn is_on(node: Node, path: &str) -> bool {
    node.at(path).and_then(Node::as_bool) == Some(true)
}

pub(crate) fn texts<'d, T: From<&'d str>>(node: Node<'d>, path: &str) -> Vec<T> {
    node.items_at(path).filter_map(Node::text).map(T::from).collect()
}

pub(crate) fn amounts(node: Node, path: &str) -> impl Iterator<Item = (Resource, Quantity)> {
    let entries = node.entries_at(path).into_iter();
    entries.filter_map(|entry| Some((Resource::new(&entry.name()), parsed(entry.value)?)))
}

pub(crate) fn descend<'d>(node: Node<'d>, steps: &[Step]) -> Option<Node<'d>> {
    steps.iter().try_fold(node, |node, step| match step {
        Step::Key(key) => node.get(key),
        Step::Index(index) => node.items().nth(*index),
        Step::Embedded => None,
    })
}
