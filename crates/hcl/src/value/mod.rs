//! A value of OpenTofu's language, from HCL or from a plan, so that one reader serves both.

pub mod convert;
pub mod json;
mod read;
mod types;
mod unknown;

use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use plimsoll_core::Span;
pub use types::{ObjectAttribute, Type};
pub use unknown::{Outcome, Stop, Unknown, UnknownCause};

/// Values share their parts, so a short file can describe an enormous one. Past either limit it is unknown.
const MAX_WEIGHT: usize = 1_000_000;
const MAX_DEPTH: usize = 128;
/// This much text weighs as much as one value.
pub const BYTES_PER_STEP: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct Value {
    pub data: Data,
    /// Where it is written, which for a reference is at the definition.
    pub span: Span,
    /// The resource that it is an attribute of.
    owner: Weak<Map>,
}

#[derive(Clone, Debug)]
pub enum Data {
    Null(Type),
    Unknown(Rc<Unknown>),
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    List(Rc<List>),
    Map(Rc<Map>),
    /// The result of `jsonencode` or `yamlencode`, which keeps the places of its parts.
    Encoded(Encoding, Rc<Value>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Json,
    Yaml,
}

#[derive(Clone, Copy, Debug)]
struct Extent {
    weight: usize,
    depth: usize,
}

#[derive(Debug)]
pub struct List {
    pub items: Vec<Value>,
    pub kind: ListKind,
    extent: Extent,
}

#[derive(Clone, Debug)]
pub enum ListKind {
    Tuple,
    List(Type),
    Set(Type),
}

#[derive(Debug)]
pub struct Map {
    pub entries: BTreeMap<String, MapEntry>,
    pub kind: MapKind,
    /// Written out between braces at its span, so an entry can be added there.
    pub is_literal: bool,
    extent: Extent,
}

#[derive(Clone, Debug)]
pub enum MapKind {
    Object,
    Map(Type),
    /// What is written in a resource or in one of its blocks. The provider adds more at apply.
    Block(Rc<Block>),
}

#[derive(Debug, Default)]
pub struct Block {
    /// The resource's type. Empty for a nested block.
    pub r#type: String,
    pub address: String,
}

impl Block {
    /// The types of a call's outputs: those of a well-known module, and of any other without files.
    pub const KNOWN_MODULE: &str = "known module";
    pub const ABSENT_MODULE: &str = "absent module";

    /// A data source, which looks up what is made elsewhere.
    pub fn is_data(&self) -> bool {
        self.address.contains(&format!("data.{}.", self.r#type))
    }
}

#[derive(Clone, Debug)]
pub struct MapEntry {
    pub key: Span,
    pub value: Value,
}

impl Default for Data {
    fn default() -> Self {
        Self::Null(Type::Any)
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self::new(data, Span::NONE)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Data::Text(text.into()).into()
    }
}

impl From<Value> for MapEntry {
    fn from(value: Value) -> Self {
        Self { key: Span::NONE, value }
    }
}

impl Extent {
    fn of<'v>(parts: impl Iterator<Item = &'v Value>, key_bytes: usize) -> Option<Self> {
        let empty = Self { weight: 1 + key_bytes / BYTES_PER_STEP, depth: 1 };
        let whole = parts.map(Value::extent).fold(empty, |sum, part| Self {
            weight: sum.weight.saturating_add(part.weight),
            depth: sum.depth.max(part.depth + 1),
        });
        (whole.weight <= MAX_WEIGHT && whole.depth <= MAX_DEPTH).then_some(whole)
    }
}

impl Data {
    pub fn list(items: impl IntoIterator<Item = Value>, kind: ListKind) -> Self {
        Self::list_of(items.into_iter().collect(), kind)
    }

    fn list_of(items: Vec<Value>, kind: ListKind) -> Self {
        Extent::of(items.iter(), 0)
            .map_or_else(Self::too_large, |extent| Self::List(Rc::new(List { items, kind, extent })))
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Self {
        Self::list(items, ListKind::Tuple)
    }

    pub fn texts<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::list(items.into_iter().map(|text| text.as_ref().into()), ListKind::List(Type::Text))
    }

    pub fn map(
        entries: impl IntoIterator<Item = (String, MapEntry)>,
        kind: MapKind,
        is_literal: bool,
    ) -> Self {
        Self::map_of(entries.into_iter().collect(), kind, is_literal)
    }

    /// Not generic, because a `BTreeMap` compiles a sort for each type of iterator that it is made from.
    fn map_of(entries: Vec<(String, MapEntry)>, kind: MapKind, is_literal: bool) -> Self {
        let entries = BTreeMap::from_iter(entries);
        Extent::of(entries.values().map(|entry| &entry.value), entries.keys().map(String::len).sum())
            .map_or_else(Self::too_large, |extent| {
                Self::Map(Rc::new(Map { entries, kind, is_literal, extent }))
            })
    }

    pub fn object(entries: impl IntoIterator<Item = (String, MapEntry)>) -> Self {
        Self::map(entries, MapKind::Object, false)
    }

    pub fn encoded(encoding: Encoding, value: Value) -> Self {
        Extent::of([&value].into_iter(), 0)
            .map_or_else(Self::too_large, |_| Self::Encoded(encoding, Rc::new(value)))
    }

    pub fn count(count: usize) -> Self {
        u32::try_from(count).map_or_else(|_| Self::too_large(), |count| Self::Number(count.into()))
    }

    fn too_large() -> Self {
        Unknown::new(UnknownCause::Limit, "a value").into()
    }
}

impl Value {
    pub fn new(data: Data, span: Span) -> Self {
        Self { data, span, owner: Weak::new() }
    }

    /// For what a plan leaves open, where there is no cause to name.
    pub fn unknown() -> Self {
        Unknown::new(UnknownCause::Apply, "a value").into()
    }

    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Data::object(fields.into_iter().map(|(key, value)| (key.into(), value.into()))).into()
    }

    /// The same value in another form.
    pub fn with(&self, data: Data) -> Self {
        Self { data, span: self.span, owner: self.owner.clone() }
    }

    pub fn placed(self, span: Span) -> Self {
        Self { span, ..self }
    }

    /// This map with more entries, which go over its own.
    pub fn extended<'a>(&self, fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let own = self.entries().map(|(key, entry)| (key.into(), entry.clone()));
        self.with(Data::object(own.chain(fields.into_iter().map(|(key, value)| (key.into(), value.into())))))
    }

    fn extent(&self) -> Extent {
        match &self.data {
            Data::List(list) => list.extent,
            Data::Map(map) => map.extent,
            Data::Encoded(_, inner) => Extent { depth: inner.extent().depth + 1, ..inner.extent() },
            Data::Text(text) => Extent { weight: 1 + text.len() / BYTES_PER_STEP, depth: 0 },
            Data::Unknown(unknown) => Extent {
                weight: 1 + unknown.sketch.as_deref().map_or(0, str::len) / BYTES_PER_STEP,
                depth: 0,
            },
            _ => Extent { weight: 1, depth: 0 },
        }
    }

    /// The work of visiting all of it.
    pub fn weight(&self) -> usize {
        self.extent().weight
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null(_))
    }

    pub fn is_unknown(&self) -> bool {
        self.as_unknown().is_some()
    }

    /// Unknown here, though OpenTofu works it out.
    pub fn is_unsupported(&self) -> bool {
        self.as_unknown().is_some_and(|unknown| unknown.cause == UnknownCause::Unsupported)
    }

    pub fn as_unknown(&self) -> Option<&Rc<Unknown>> {
        if let Data::Unknown(unknown) = &self.data { Some(unknown) } else { None }
    }

    /// The first part of it that is unknown.
    pub fn find_unknown(&self) -> Option<Rc<Unknown>> {
        match (&self.data, self.as_block()) {
            (Data::Unknown(unknown), _) => Some(unknown.clone()),
            (Data::Encoded(_, inner), _) => inner.find_unknown(),
            (_, Some(block)) => Some(Unknown::new(UnknownCause::Apply, &block.address).into()),
            _ => self.children().find_map(Self::find_unknown),
        }
    }

    pub fn or(self, fallback: Self) -> Self {
        if self.is_null() { fallback } else { self }
    }

    pub fn as_list(&self) -> Option<&List> {
        if let Data::List(list) = &self.data { Some(list) } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Data::Map(map) = &self.data { Some(map) } else { None }
    }

    pub fn as_block(&self) -> Option<&Block> {
        if let MapKind::Block(block) = &self.as_map()?.kind { Some(block) } else { None }
    }

    /// Marks this as an attribute of `resource`.
    pub fn owned_by(self, resource: &Self) -> Self {
        let Data::Map(map) = &resource.data else { return self };
        Self { owner: Rc::downgrade(map), ..self }
    }

    /// The resource that this is an attribute of, as with the subnet behind a subnet's id.
    pub fn owner(&self) -> Option<Self> {
        Some(Data::Map(self.owner.upgrade()?).into())
    }

    pub fn owner_of_type(&self, r#type: &str) -> Option<Self> {
        self.owner().filter(|owner| owner.as_block().is_some_and(|block| block.r#type == r#type))
    }

    pub fn entry(&self, key: &str) -> Option<&MapEntry> {
        self.as_map()?.entries.get(key)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &MapEntry)> {
        self.as_map().into_iter().flat_map(|map| &map.entries).map(|(key, entry)| (key.as_str(), entry))
    }

    pub fn items(&self) -> &[Self] {
        self.as_list().map_or(&[], |list| &list.items)
    }

    /// Nested blocks. JSON may write a single one without a list around it.
    pub fn blocks(&self) -> &[Self] {
        if self.as_map().is_some() { std::slice::from_ref(self) } else { self.items() }
    }

    /// A list's items, or a map's values.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.items().iter().chain(self.entries().map(|(_, entry)| &entry.value))
    }
}
