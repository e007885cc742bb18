//! A value of OpenTofu's language, from HCL or from a plan, so that one reader serves both.

use std::collections::BTreeMap;
use std::rc::Rc;

use plimsoll_capacity::Given;
use plimsoll_core::{Labels, Quantity, Span};
use plimsoll_yaml::{Node, Scalar};

#[derive(Clone, Debug, Default)]
pub(crate) struct Value {
    pub data: Data,
    /// Where it is written, which for a reference is at the definition.
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Data {
    #[default]
    Null,
    Unknown,
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    List(Rc<[Value]>),
    Map(Rc<Map>),
    /// The result of `jsonencode` or `yamlencode`, which keeps the places of its parts.
    Encoded(Rc<Value>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Map {
    pub entries: BTreeMap<String, Entry>,
    /// Written out between braces at its span, so an entry can be added there.
    pub is_literal: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: Span,
    pub value: Value,
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self { data, span: Span::NONE }
    }
}

impl From<Value> for Entry {
    fn from(value: Value) -> Self {
        Self { key: Span::NONE, value }
    }
}

impl Data {
    pub(crate) fn map(entries: impl IntoIterator<Item = (String, Entry)>, is_literal: bool) -> Self {
        Self::Map(Rc::new(Map { entries: entries.into_iter().collect(), is_literal }))
    }

    pub(crate) fn count(count: usize) -> Self {
        u32::try_from(count).map_or(Self::Unknown, |count| Self::Number(count.into()))
    }
}

impl Value {
    pub(crate) fn unknown() -> Self {
        Data::Unknown.into()
    }

    pub(crate) fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Data::map(fields.into_iter().map(|(key, value)| (key.into(), value.into())), false).into()
    }

    pub(crate) fn from_node(node: Node) -> Self {
        let data = match node.scalar() {
            None if node.is_map() => {
                let entries = node.entries().into_iter();
                Data::map(
                    entries.map(|e| {
                        (e.name().into(), Entry { key: e.key.span(), value: Self::from_node(e.value) })
                    }),
                    true,
                )
            }
            None => Data::List(node.items().map(Self::from_node).collect()),
            Some(Scalar::Null) => Data::Null,
            Some(Scalar::Bool(flag)) => Data::Bool(flag),
            Some(Scalar::Text(text)) => Data::Text(text.into()),
            Some(number) => number.to_text().parse().map_or(Data::Unknown, Data::Number),
        };
        Self { data, span: node.span() }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self.data, Data::Unknown)
    }

    pub(crate) fn or(self, fallback: Self) -> Self {
        if self.is_null() { fallback } else { self }
    }

    pub(crate) fn as_map(&self) -> Option<&Map> {
        if let Data::Map(map) = &self.data { Some(map) } else { None }
    }

    pub(crate) fn entry(&self, key: &str) -> Option<&Entry> {
        self.as_map()?.entries.get(key)
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.as_map().into_iter().flat_map(|map| &map.entries).map(|(key, entry)| (key.as_str(), entry))
    }

    pub(crate) fn items(&self) -> &[Self] {
        if let Data::List(items) = &self.data { items } else { &[] }
    }

    /// Null if it is missing. A list stands for its first item, because a block is a list of one.
    pub(crate) fn get(&self, key: &str) -> Self {
        match &self.data {
            Data::Unknown => Self::unknown(),
            Data::List(items) => items.first().map(|first| first.get(key)).unwrap_or_default(),
            _ => self.entry(key).map(|entry| entry.value.clone()).unwrap_or_default(),
        }
    }

    /// Follows keys that are joined by dots.
    pub(crate) fn at(&self, path: &str) -> Self {
        path.split('.').fold(self.clone(), |value, key| value.get(key))
    }

    fn given<T>(&self, value: Option<T>) -> Given<T> {
        match value {
            Some(value) => Given::at(value, self.span),
            None if self.is_null() => Given::Unset,
            None => Given::Unknown,
        }
    }

    /// With the language's own conversions, here and below: `"3"` is a number and `3` is a string.
    pub(crate) fn string(&self) -> Option<String> {
        match &self.data {
            Data::Text(text) => Some(text.to_string()),
            Data::Number(number) => Some(number.to_string()),
            Data::Bool(flag) => Some(flag.to_string()),
            _ => None,
        }
    }

    /// Providers write an empty string for a value that is not set.
    pub(crate) fn text(&self) -> Option<String> {
        self.string().filter(|text| !text.is_empty())
    }

    pub(crate) fn flag(&self) -> Given<bool> {
        self.given(self.string().and_then(|text| text.parse().ok()))
    }

    pub(crate) fn number(&self) -> Option<f64> {
        self.string()?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub(crate) fn count(&self) -> Given<u64> {
        self.given(self.number().and_then(|number| number.to_string().parse().ok()))
    }

    /// The number, counted in `unit`.
    pub(crate) fn quantity(&self, unit: &str) -> Given<Quantity> {
        self.given(self.number().and_then(|number| format!("{number}{unit}").parse().ok()))
    }

    pub(crate) fn texts(&self) -> Vec<String> {
        self.items().iter().filter_map(Self::text).collect()
    }

    /// From a map, or from a list of `key` and `value` pairs.
    pub(crate) fn labels(&self) -> Labels {
        let pairs = self.items().iter().filter_map(|pair| Some((pair.get("key").text()?, pair.get("value"))));
        let entries = self.entries().map(|(key, entry)| (key.to_owned(), entry.value.clone()));
        entries.chain(pairs).filter_map(|(key, value)| Some((key.into(), value.string()?.into()))).collect()
    }

    /// A list's items, or a map's values.
    pub(crate) fn children(&self) -> impl Iterator<Item = &Self> {
        self.items().iter().chain(self.entries().map(|(_, entry)| &entry.value))
    }
}
