//! Decodes Plimsoll's own kinds with serde, strictly, and with a place for every error.

use std::fmt::Display;

use plimsoll_base::{SPANNED, Span, text};
use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error, Expected, IntoDeserializer, Unexpected, Visitor};

use super::{Node, Scalar};

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct DecodeError {
    pub message: String,
    pub help: Option<String>,
    pub span: Span,
}

pub fn decode<T: DeserializeOwned>(node: Node<'_>) -> Result<T, DecodeError> {
    T::deserialize(Decoder::Value(node, node.span()))
}

/// A table that is built into the program, one entry a document. A test beside each table proves that none is lost.
pub fn table<T: DeserializeOwned>(text: &str) -> Vec<T> {
    let documents = super::split(text, Span::NONE.source).into_iter().flat_map(super::parse).flatten();
    documents.filter_map(|document| decode(document.root()).ok()).collect()
}

impl DecodeError {
    fn helped(message: String, help: impl Into<String>) -> Self {
        Self { message, help: Some(help.into()), span: Span::NONE }
    }
}

impl Error for DecodeError {
    fn custom<T: Display>(message: T) -> Self {
        Self { message: message.to_string(), help: None, span: Span::NONE }
    }

    fn unknown_field(key: &str, expected: &'static [&'static str]) -> Self {
        Self::helped(format!("unknown key `{}`", text::shortened(key)), text::suggestion(key, expected))
    }

    fn unknown_variant(value: &str, expected: &'static [&'static str]) -> Self {
        Self::helped(format!("unknown value `{}`", text::shortened(value)), text::suggestion(value, expected))
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format!("`{key}` is missing"))
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let expected = expected.to_string();
        let (expected, help) = match expected.as_str() {
            "a sequence" => ("a list", "put the items in [brackets], or start each with `- `"),
            "a string" => ("text", "put it in quotes"),
            "i32" | "u32" | "u64" => ("a whole number", "write digits only, without quotes"),
            rust if rust.starts_with("struct") || rust == "a map" => ("a map", "write `key: value` entries"),
            other => (other, "correct the value"),
        };
        let (found, help) = match found {
            Unexpected::Unit => {
                ("null".into(), "remove the key or give it a value; to remove a size, write `none` for it")
            }
            Unexpected::Seq => ("a list".into(), help),
            Unexpected::Map => ("a map".into(), help),
            other => (text::shortened(&other.to_string()).into_owned(), help),
        };
        Self::helped(format!("expected {expected}, found {found}"), help)
    }
}

#[derive(Clone, Copy)]
enum Decoder<'d> {
    Value(Node<'d>, Span),
    Key(Node<'d>),
    /// One number of a span.
    Offset(u32),
}

impl IntoDeserializer<'_, DecodeError> for Decoder<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl Decoder<'_> {
    fn span(self) -> Span {
        match self {
            Self::Value(_, span) => span,
            Self::Key(node) => node.span(),
            Self::Offset(_) => Span::NONE,
        }
    }

    /// The innermost node that an error passes through is its place.
    fn placed<T>(self, result: Result<T, DecodeError>) -> Result<T, DecodeError> {
        result.map_err(|error| DecodeError { span: error.span.or(self.span()), ..error })
    }
}

impl<'de> Deserializer<'de> for Decoder<'_> {
    type Error = DecodeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        self.placed(match self {
            Self::Offset(offset) => visitor.visit_u32(offset),
            Self::Key(node) => visitor.visit_str(node.text().unwrap_or_default()),
            Self::Value(node, _) => match node.scalar() {
                None if node.is_map() => {
                    let entries = node.entries().into_iter();
                    visitor.visit_map(MapDeserializer::new(
                        entries.map(|e| (Self::Key(e.key), Self::Value(e.value, e.span()))),
                    ))
                }
                None => visitor
                    .visit_seq(SeqDeserializer::new(node.items().map(|item| Self::Value(item, item.span())))),
                Some(Scalar::Null) => visitor.visit_unit(),
                Some(Scalar::Bool(value)) => visitor.visit_bool(value),
                Some(Scalar::Int(value)) => visitor.visit_i64(value),
                Some(Scalar::Float(value)) => visitor.visit_f64(value),
                Some(Scalar::Text(text)) => visitor.visit_str(text),
            },
        })
    }

    /// A key that is present never means "absent": a null `selector` must not match every pod.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, DecodeError> {
        if name != SPANNED {
            return visitor.visit_newtype_struct(self);
        }
        let span = self.span();
        let parts = [Self::Offset(span.source), Self::Offset(span.start), Self::Offset(span.end), self];
        visitor.visit_seq(SeqDeserializer::new(parts.into_iter()))
    }

    /// serde would also fill a struct from a list, by position.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, DecodeError> {
        match self {
            Self::Value(node, _) if node.is_list() => {
                self.placed(Err(Error::invalid_type(Unexpected::Seq, &visitor)))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, DecodeError> {
        let name = match self {
            Self::Value(node, _) if node.is_map() && node.entries().len() == 1 => {
                let entries =
                    node.entries().into_iter().map(|e| (Self::Key(e.key), Self::Value(e.value, e.span())));
                return self
                    .placed(visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(entries))));
            }
            Self::Value(node, _) | Self::Key(node) => node.text().unwrap_or(node.type_name()),
            Self::Offset(_) => "",
        };
        self.placed(visitor.visit_enum(name.into_deserializer()))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq
        tuple tuple_struct map identifier ignored_any
    }
}
