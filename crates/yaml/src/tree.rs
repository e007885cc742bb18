//! A parsed document. Aliases stay unexpanded, and lookups see through them and through merges.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use plimsoll_base::Span;

use super::keys::{Keys, is_same};
use super::{Chunk, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    /// After `|` or `>`.
    Block,
}

/// A tag of its own is quicker to test than one that is folded into `value`, and in this order it takes no more room.
#[derive(Clone, Debug, PartialEq)]
#[repr(u8)]
pub(crate) enum Kind<'t> {
    Scalar { style: Style, is_text: bool, value: Cow<'t, str> },
    Map { is_flow: bool, has_merge: bool, keys: Keys },
    List { is_flow: bool },
    Alias { target: usize },
}

impl Kind<'_> {
    pub(crate) fn empty_map(is_flow: bool) -> Self {
        Self::Map { is_flow, has_merge: false, keys: Keys::default() }
    }

    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Scalar { value: a, is_text, .. }, Self::Scalar { value: b, is_text: also, .. }) => {
                is_text == also && is_same(a, b)
            }
            _ => self == other,
        }
    }
}

/// One node. Slots are in document order, so a collection's children follow it directly.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Slot<'t> {
    pub kind: Kind<'t>,
    pub start: usize,
    pub end: usize,
    /// The first slot after this node's descendants.
    pub next: usize,
}

/// Tells the map at `map` that the last slot is one of its keys.
#[inline]
pub(crate) fn add_key(slots: &mut [Slot], map: usize) {
    if let [Slot { kind: Kind::Map { keys, .. }, .. }, .., Slot { kind: Kind::Scalar { value, .. }, .. }] =
        &mut slots[map..]
    {
        keys.add(value);
    }
}

#[derive(Clone, Debug)]
pub struct Document<'t> {
    pub chunk: Chunk<'t>,
    /// Among the chunk's documents. Only `...` puts a second one into a chunk.
    pub(crate) position: usize,
    pub(crate) slots: Vec<Slot<'t>>,
    pub(crate) has_aliases: bool,
}

impl Document<'_> {
    /// The bytes of each node that an alias stands for.
    pub fn anchored(&self) -> impl Iterator<Item = Range<usize>> {
        self.nodes().filter(|node| node.is_alias()).map(|alias| alias.resolved().span().range())
    }

    /// Gives scalars other values, each with whether it is a string. They keep their places.
    pub fn replace_scalars(&mut self, replace: impl Fn(&str) -> Option<(String, bool)>) {
        for slot in &mut self.slots {
            if let Kind::Scalar { value, is_text, .. } = &mut slot.kind
                && let Some((new, is_new_text)) = replace(value)
            {
                (*value, *is_text) = (new.into(), is_new_text);
            }
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node { document: self, index: 0 }
    }

    /// Every node as written, in document order.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.slots.len()).map(|index| Node { document: self, index })
    }
}

#[derive(Clone, Copy)]
pub struct Node<'d> {
    document: &'d Document<'d>,
    index: usize,
}

#[derive(Clone, Copy)]
pub struct Entry<'d> {
    pub key: Node<'d>,
    pub value: Node<'d>,
}

impl<'d> Entry<'d> {
    pub fn name(&self) -> Cow<'d, str> {
        self.key.scalar().map(Scalar::to_text).unwrap_or_default()
    }

    fn is_merge(&self) -> bool {
        matches!(self.key.kind(), Kind::Scalar { value, is_text: false, .. } if value == "<<")
    }

    /// The maps that a `<<` brings in, the weakest first.
    fn merged_maps(&self) -> Vec<Node<'d>> {
        let mut maps: Vec<Node> =
            if self.value.is_list() { self.value.items().collect() } else { vec![self.value] };
        maps.reverse();
        maps
    }

    fn merged(&self, key: &str) -> Option<Entry<'d>> {
        self.merged_maps().into_iter().rev().find_map(|map| map.entry(key))
    }

    /// The value's place, or the key's if the value is omitted or starts on a later line.
    pub fn span(&self) -> Span {
        if self.value.scalar().is_some() && !self.value.range().is_empty() {
            self.value.span()
        } else {
            self.key.span()
        }
    }
}

impl<'d> Node<'d> {
    #[inline]
    fn slot(self) -> &'d Slot<'d> {
        &self.document.slots[self.index]
    }

    #[inline]
    fn kind(self) -> &'d Kind<'d> {
        &self.resolved().slot().kind
    }

    /// The anchored node, if this is an alias.
    #[inline]
    pub(crate) fn resolved(self) -> Self {
        match self.slot().kind {
            Kind::Alias { target } => Self { index: target, ..self },
            _ => self,
        }
    }

    /// Unique within the document, and in document order.
    pub(crate) fn id(self) -> usize {
        self.index
    }

    /// Its own bytes in the chunk, without any anchor or tag.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.slot().start..self.slot().end
    }

    /// Where its value is written. For an alias, that is at the anchor.
    #[inline]
    pub fn span(self) -> Span {
        self.document.chunk.span(self.resolved().range())
    }

    pub fn is_alias(self) -> bool {
        matches!(self.slot().kind, Kind::Alias { .. })
    }

    #[inline]
    pub fn is_map(self) -> bool {
        matches!(self.kind(), Kind::Map { .. })
    }

    #[inline]
    pub fn is_list(self) -> bool {
        matches!(self.kind(), Kind::List { .. })
    }

    pub fn is_flow(self) -> bool {
        matches!(self.kind(), Kind::Map { is_flow: true, .. } | Kind::List { is_flow: true })
    }

    pub(crate) fn has_merge(self) -> bool {
        matches!(self.kind(), Kind::Map { has_merge: true, .. })
    }

    pub fn style(self) -> Option<Style> {
        match self.kind() {
            Kind::Scalar { style, .. } => Some(*style),
            _ => None,
        }
    }

    /// The last node written inside it, or itself.
    pub(crate) fn last_descendant(self) -> Self {
        Self { index: self.slot().next - 1, ..self }
    }

    pub fn scalar(self) -> Option<Scalar<'d>> {
        match self.kind() {
            Kind::Scalar { value, is_text: true, .. } => Some(Scalar::Text(value)),
            Kind::Scalar { value, .. } => Some(Scalar::from_plain(value)),
            _ => None,
        }
    }

    #[inline]
    pub fn is_null(self) -> bool {
        matches!(self.kind(), Kind::Scalar { value, is_text: false, .. } if Scalar::is_null_word(value))
    }

    /// A scalar's characters, whatever its type.
    #[inline]
    pub fn text(self) -> Option<&'d str> {
        match self.kind() {
            Kind::Scalar { value, .. } => Some(value),
            _ => None,
        }
    }

    /// A string's text as a document of its own, with true places if the file holds that text as it is.
    pub fn embedded(self) -> Option<Chunk<'d>> {
        let (text, outer, range) = (self.text()?, self.document.chunk, self.resolved().range());
        let range = match self.style()? {
            Style::Block => outer.text[..range.start].rfind('\n').map_or(0, |newline| newline + 1)..range.end,
            Style::Plain => range,
            Style::SingleQuoted | Style::DoubleQuoted => range.start + 1..range.end - 1,
        };
        let (written, pinned) = (outer.text.get(range.clone())?, Chunk::pinned(text, self.span()));
        let is_verbatim = written.trim().lines().map(str::trim).eq(text.trim().lines().map(str::trim));
        Some(if is_verbatim {
            Chunk { text: written, offset: outer.offset + range.start, pin: outer.pin, ..pinned }
        } else {
            pinned
        })
    }

    pub fn as_bool(self) -> Option<bool> {
        match self.scalar()? {
            Scalar::Bool(value) => Some(value),
            _ => None,
        }
    }

    /// A whole number that is not negative, quoted or not.
    pub fn as_count(self) -> Option<u64> {
        self.scalar()?.to_text().parse().ok()
    }

    /// "a map", "a list", "text" and so on, for messages.
    pub fn type_name(self) -> &'static str {
        match self.scalar() {
            None if self.is_map() => "a map",
            None => "a list",
            Some(Scalar::Null) => "null",
            Some(Scalar::Bool(_)) => "a boolean",
            Some(Scalar::Int(_) | Scalar::Float(_)) => "a number",
            Some(Scalar::Text(_)) => "text",
        }
    }

    #[inline]
    fn children(self, is_wanted: bool) -> impl Iterator<Item = Self> {
        let parent = self.resolved();
        let end = if is_wanted { parent.slot().next } else { 0 };
        let within = move |index| (index < end).then_some(Self { index, ..self });
        std::iter::successors(within(parent.index + 1), move |child| within(child.slot().next))
    }

    /// A list's items. Anything else has none.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children(self.is_list())
    }

    /// A map's entries as they are written, with duplicates and `<<`.
    pub fn written_entries(self) -> impl Iterator<Item = Entry<'d>> {
        let mut children = self.children(self.is_map());
        std::iter::from_fn(move || Some(Entry { key: children.next()?, value: children.next()? }))
    }

    /// A map's entries as kubectl sees them: a later one, written or merged, replaces an earlier.
    pub fn entries(self) -> Vec<Entry<'d>> {
        let mut all = Vec::with_capacity(if self.is_map() { 8 } else { 0 });
        self.flatten(&mut all);
        // Hashing costs more than comparing all pairs in the small maps that are the rule.
        let is_unique =
            |(i, entry): (usize, &Entry)| all[..i].iter().all(|other| other.key.text() != entry.key.text());
        if !self.may_repeat_keys() || all.len() <= 16 && all.iter().enumerate().all(is_unique) {
            return all;
        }
        let last: HashMap<_, _> = all.iter().enumerate().map(|(i, entry)| (entry.key.text(), i)).collect();
        all.iter()
            .enumerate()
            .filter(|(i, entry)| last[&entry.key.text()] == *i)
            .map(|(_, entry)| *entry)
            .collect()
    }

    /// False only if it is sure that no key comes twice.
    pub fn may_repeat_keys(self) -> bool {
        self.document.has_aliases
            || matches!(self.kind(), Kind::Map { has_merge, keys, .. } if *has_merge || keys.may_repeat)
    }

    fn flatten(self, all: &mut Vec<Entry<'d>>) {
        for entry in self.written_entries() {
            if self.has_merge() && entry.is_merge() {
                entry.merged_maps().into_iter().for_each(|map| map.flatten(all));
            } else {
                all.push(entry);
            }
        }
    }

    /// The entry that counts for `key`, even if its value is null.
    #[inline]
    pub fn entry(self, key: &str) -> Option<Entry<'d>> {
        match self.slot().kind {
            _ if self.document.has_aliases => self.entry_through_aliases(key),
            Kind::Map { has_merge: true, .. } => self.entry_through_aliases(key),
            Kind::Map { keys, .. } if keys.may_hold(key) => self.written_entry(key, keys.may_repeat),
            _ => None,
        }
    }

    fn written_entry(self, key: &str, may_repeat: bool) -> Option<Entry<'d>> {
        let (map, slots) = (self.index, &self.document.slots[..]);
        // A key is one slot, so its value is the next.
        let (mut index, mut found, slots) = (map + 1, None, &slots[..slots[map].next]);
        while let Some([written, value]) = slots.get(index..index + 2) {
            if matches!(&written.kind, Kind::Scalar { value, .. } if is_same(value, key)) {
                found = Some(index);
                if !may_repeat {
                    break;
                }
            }
            index = value.next;
        }
        found.map(|index| Entry { key: Self { index, ..self }, value: Self { index: index + 1, ..self } })
    }

    fn entry_through_aliases(self, key: &str) -> Option<Entry<'d>> {
        let matching = |entry: Entry<'d>| {
            if entry.is_merge() {
                entry.merged(key)
            } else {
                (entry.key.text() == Some(key)).then_some(entry)
            }
        };
        self.written_entries().filter_map(matching).last()
    }

    /// The entry for `key` that a merge brings in, whether or not it counts.
    pub(crate) fn merged_entry(self, key: &str) -> Option<Entry<'d>> {
        self.written_entries().filter(Entry::is_merge).filter_map(|entry| entry.merged(key)).last()
    }

    /// The value for `key`, unless it is null.
    #[inline]
    pub fn get(self, key: &str) -> Option<Self> {
        Some(self.entry(key)?.value).filter(|value| !value.is_null())
    }

    /// Follows keys that are joined by dots.
    #[inline]
    pub fn at(self, path: &str) -> Option<Self> {
        let (mut node, mut rest) = (self, path);
        while !rest.is_empty() {
            // On keys this short, `split` costs more than the lookup.
            let (key, later) =
                rest.split_at(rest.bytes().position(|byte| byte == b'.').unwrap_or(rest.len()));
            node = if key.is_empty() { node } else { node.get(key)? };
            rest = later.get(1..).unwrap_or_default();
        }
        Some(node)
    }

    #[inline]
    pub fn text_at(self, path: &str) -> Option<&'d str> {
        self.at(path)?.text()
    }

    pub fn items_at(self, path: &str) -> impl Iterator<Item = Self> + use<'d> {
        self.at(path).into_iter().flat_map(Self::items)
    }

    pub fn entries_at(self, path: &str) -> Vec<Entry<'d>> {
        self.at(path).map(Self::entries).unwrap_or_default()
    }

    /// Whether both hold the same data, however it is written.
    pub fn has_same_data(self, other: Node<'_>) -> bool {
        if self.is_written_like(other) {
            return true;
        }
        if self.is_map() && other.is_map() {
            let theirs: HashMap<_, _> =
                other.entries().into_iter().map(|entry| (entry.name(), entry.value)).collect();
            let ours = self.entries();
            let is_shared = |entry: &Entry| {
                theirs.get(&entry.name()).is_some_and(|value| entry.value.has_same_data(*value))
            };
            ours.len() == theirs.len() && ours.iter().all(is_shared)
        } else if self.is_list() && other.is_list() {
            self.items().count() == other.items().count()
                && self.items().zip(other.items()).all(|(a, b)| a.has_same_data(b))
        } else {
            self.scalar().is_some_and(|scalar| other.scalar() == Some(scalar))
        }
    }

    /// The quick way to show that two subtrees are equal: the same nodes in the same shape.
    fn is_written_like(self, other: Node<'_>) -> bool {
        let (ours, theirs) = (
            &self.document.slots[self.index..self.slot().next],
            &other.document.slots[other.index..other.slot().next],
        );
        !self.document.has_aliases
            && ours.len() == theirs.len()
            && ours
                .iter()
                .zip(theirs)
                .all(|(a, b)| a.kind.is_same(&b.kind) && a.next - self.index == b.next - other.index)
    }

    /// The JSON that kubectl would send.
    pub fn to_json(self) -> serde_json::Value {
        match self.scalar() {
            None if self.is_map() => {
                self.entries().iter().map(|entry| (entry.name(), entry.value.to_json())).collect()
            }
            None => self.items().map(Self::to_json).collect(),
            Some(Scalar::Null) => serde_json::Value::Null,
            Some(Scalar::Bool(value)) => value.into(),
            Some(Scalar::Int(value)) => value.into(),
            Some(Scalar::Float(value)) => value.into(),
            Some(Scalar::Text(text)) => text.into(),
        }
    }
}
