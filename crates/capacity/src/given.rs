//! Values and bounds as a source gives them: set, unset or unknown.

use plimsoll_core::{Span, Spanned};
use serde::{Serialize, Serializer};

/// A value that may be left out, or be written in a way that cannot be worked out.
#[derive(Clone, Copy, Debug, Default)]
pub enum Given<T> {
    #[default]
    Unset,
    Unknown,
    Is(Spanned<T>),
}

impl<T> Given<T> {
    pub fn at(value: T, span: Span) -> Self {
        Self::Is(Spanned { value, span })
    }

    /// The value, if it is both set and known.
    pub fn get(self) -> Option<T> {
        match self {
            Self::Is(given) => Some(given.value),
            _ => None,
        }
    }

    pub fn span(&self) -> Span {
        match self {
            Self::Is(given) => given.span,
            _ => Span::NONE,
        }
    }

    pub fn is_unset(&self) -> bool {
        matches!(self, Self::Unset)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }

    /// `fallback` stands in for an unset value, and not for an unknown one.
    pub fn or(self, fallback: Self) -> Self {
        if self.is_unset() { fallback } else { self }
    }

    pub fn or_value(self, default: T) -> Self {
        self.or(Self::Is(default.into()))
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Given<U> {
        self.and_then(|value| Some(convert(value)))
    }

    /// Unknown where `convert` gives nothing.
    pub fn and_then<U>(self, convert: impl FnOnce(T) -> Option<U>) -> Given<U> {
        match self {
            Self::Unset => Given::Unset,
            Self::Unknown => Given::Unknown,
            Self::Is(Spanned { value, span }) => {
                convert(value).map_or(Given::Unknown, |new| Given::at(new, span))
            }
        }
    }

    pub fn unset_if(self, is_void: impl FnOnce(&T) -> bool) -> Self {
        match &self {
            Self::Is(given) if is_void(given) => Self::Unset,
            _ => self,
        }
    }
}

impl<T> From<Option<Spanned<T>>> for Given<T> {
    fn from(value: Option<Spanned<T>>) -> Self {
        value.map_or(Self::Unset, Self::Is)
    }
}

/// Null if unknown. A field that may be unset is skipped with [`Given::is_unset`].
impl<T: Serialize> Serialize for Given<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Is(given) => given.value.serialize(serializer),
            _ => serializer.serialize_none(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Bounds<T> {
    #[serde(skip_serializing_if = "Given::is_unset")]
    pub min: Given<T>,
    #[serde(skip_serializing_if = "Given::is_unset")]
    pub max: Given<T>,
}

impl<T> Bounds<T> {
    pub const UNKNOWN: Self = Self { min: Given::Unknown, max: Given::Unknown };

    pub fn is_unset(&self) -> bool {
        self.min.is_unset() && self.max.is_unset()
    }

    pub fn and_then<U>(self, convert: impl Fn(T) -> Option<U>) -> Bounds<U> {
        Bounds { min: self.min.and_then(&convert), max: self.max.and_then(&convert) }
    }
}

impl Bounds<u64> {
    pub fn clamp(self, size: u64) -> u64 {
        size.min(self.max.get().unwrap_or(u64::MAX)).max(self.min.get().unwrap_or(0))
    }
}
