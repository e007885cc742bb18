//! Requests and limits, each with its origin.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use crate::{Field, Quantity, Resource, Side, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Amount {
    Known(Quantity),
    /// A placeholder, or text that is no quantity. Nothing is concluded from it.
    Unknown(Arc<str>),
}

impl Amount {
    pub fn known(&self) -> Option<Quantity> {
        match self {
            Self::Known(quantity) => Some(*quantity),
            Self::Unknown(_) => None,
        }
    }

    /// Unknown if either is.
    pub fn combine(&self, other: &Self, operation: impl FnOnce(Quantity, Quantity) -> Quantity) -> Self {
        match (self, other) {
            (Self::Known(a), Self::Known(b)) => Self::Known(operation(*a, *b)),
            (Self::Unknown(_), _) => self.clone(),
            _ => other.clone(),
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(quantity) => f.write_str(&quantity.spelling()),
            Self::Unknown(text) => f.write_str(text),
        }
    }
}

/// The canonical string, or null if unknown.
impl serde::Serialize for Amount {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.known().serialize(serializer)
    }
}

/// What a rule did to a number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Set,
    Default,
    Min,
    Max,
    /// Moved to agree with the other side, which the rule gave.
    Follow,
    /// A missing request, which Kubernetes copies from the limit.
    CopyLimit,
    RemoveZeroLimit,
    /// Which profile, and how it arrives at the number.
    Profile(Arc<str>),
}

/// What a cause's `rule` is the name of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Rule,
    Flag,
    ProfileAnnotation,
}

/// A rule's part in a number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    pub rule: Arc<str>,
    pub by: Author,
    pub action: Action,
    pub span: Span,
}

impl Cause {
    pub fn doing(&self, action: Action) -> Self {
        Self { action, ..self.clone() }
    }

    /// "rule house-style", or the flag's name.
    pub fn author(&self) -> String {
        match self.by {
            Author::Rule => format!("rule {}", self.rule),
            Author::Flag => self.rule.to_string(),
            Author::ProfileAnnotation => "the profile annotation".into(),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let author = self.author();
        match &self.action {
            Action::Profile(explanation) => f.write_str(explanation),
            Action::Set => write!(f, "set by {author}"),
            Action::Default => write!(f, "default from {author}"),
            Action::Min => write!(f, "raised to the min of {author}"),
            Action::Max => write!(f, "lowered to the max of {author}"),
            Action::Follow => write!(f, "moved by {author} so that request and limit agree"),
            Action::CopyLimit => write!(f, "copied from the limit by Kubernetes, after {author}"),
            Action::RemoveZeroLimit => write!(f, "a limit of 0, removed by {author}"),
        }
    }
}

/// Where a number comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Written(Span),
    /// Written as `null`, which the server reads as 0.
    Null(Span),
    /// A request that Kubernetes copies from the limit at this place.
    Limit(Span),
    /// A pod-level value that Kubernetes sums from the containers.
    Containers,
    LimitRange(Arc<str>, Span),
    RuntimeClass(Arc<str>, Span),
    Rule(Cause),
    /// From an operator or an add-on, in these words.
    Explained(Arc<str>, Span),
}

impl Origin {
    pub fn span(&self) -> Span {
        match self {
            Self::Written(span)
            | Self::Null(span)
            | Self::Limit(span)
            | Self::LimitRange(_, span)
            | Self::RuntimeClass(_, span)
            | Self::Explained(_, span) => *span,
            Self::Rule(cause) => cause.span,
            Self::Containers => Span::NONE,
        }
    }

    /// `None` for an origin that is in no manifest.
    pub fn span_mut(&mut self) -> Option<&mut Span> {
        match self {
            Self::Written(span)
            | Self::Null(span)
            | Self::Limit(span)
            | Self::LimitRange(_, span)
            | Self::RuntimeClass(_, span)
            | Self::Explained(_, span)
            | Self::Rule(Cause { span, .. }) => Some(span),
            Self::Containers => None,
        }
    }

    /// Whether the place is in the workload's own text.
    pub fn is_in_workload(&self) -> bool {
        matches!(self, Self::Written(_) | Self::Null(_) | Self::Limit(_))
    }

    pub fn cause(&self) -> Option<&Cause> {
        match self {
            Self::Rule(cause) => Some(cause),
            _ => None,
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Written(_) => f.write_str("written"),
            Self::Null(_) => f.write_str("written as null, which the server reads as 0"),
            Self::Limit(_) => f.write_str("copied from the limit by Kubernetes"),
            Self::Containers => f.write_str("summed from the containers by Kubernetes"),
            Self::LimitRange(name, _) => write!(f, "default of LimitRange {name}"),
            Self::RuntimeClass(name, _) => write!(f, "overhead of RuntimeClass {name}"),
            Self::Rule(cause) => cause.fmt(f),
            Self::Explained(explanation, _) => f.write_str(explanation),
        }
    }
}

#[derive(Clone, Debug)]
pub struct SizeValue {
    pub amount: Amount,
    pub origin: Origin,
}

impl SizeValue {
    pub fn new(quantity: Quantity, origin: Origin) -> Self {
        Self { amount: Amount::Known(quantity), origin }
    }

    pub fn known(&self) -> Option<Quantity> {
        self.amount.known()
    }

    pub fn span(&self) -> Span {
        self.origin.span()
    }

    pub fn with_origin(&self, origin: Origin) -> Self {
        Self { amount: self.amount.clone(), origin }
    }

    /// The same amount at the same place, from an operator or an add-on.
    pub fn explained(&self, explanation: &str) -> Self {
        self.with_origin(Origin::Explained(explanation.into(), self.span()))
    }
}

/// Values are equal when their amounts are, wherever they come from.
impl PartialEq for SizeValue {
    fn eq(&self, other: &Self) -> bool {
        self.amount == other.amount
    }
}

pub type Totals = plimsoll_base::SmallMap<Resource, Amount>;
pub type ResourceList = plimsoll_base::SmallMap<Resource, SizeValue>;

/// A `resources` block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sizes {
    pub requests: ResourceList,
    pub limits: ResourceList,
}

impl Sizes {
    pub fn side(&self, side: Side) -> &ResourceList {
        match side {
            Side::Request => &self.requests,
            Side::Limit => &self.limits,
        }
    }

    pub fn side_mut(&mut self, side: Side) -> &mut ResourceList {
        match side {
            Side::Request => &mut self.requests,
            Side::Limit => &mut self.limits,
        }
    }

    pub fn get(&self, side: Side, resource: &Resource) -> Option<&SizeValue> {
        self.side(side).get(resource)
    }

    pub fn known(&self, side: Side, resource: &Resource) -> Option<Quantity> {
        self.get(side, resource)?.known()
    }

    /// Sets or, given `None`, removes one number.
    pub fn put(&mut self, side: Side, resource: &Resource, value: Option<SizeValue>) {
        match value {
            Some(value) => self.side_mut(side).insert(resource.clone(), value),
            None => self.side_mut(side).remove(resource),
        };
    }

    /// Sets every number that `other` has, each as `convert` makes it.
    pub fn overlay(&mut self, other: &Self, convert: &dyn Fn(&SizeValue) -> SizeValue) {
        for (side, resource, value) in other.values() {
            self.put(side, resource, Some(convert(value)));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.requests.is_empty() && self.limits.is_empty()
    }

    pub fn amounts(&self, side: Side) -> Totals {
        self.side(side).iter().map(|(resource, value)| (resource.clone(), value.amount.clone())).collect()
    }

    /// Every resource with a request or a limit.
    pub fn resources(&self) -> BTreeSet<&Resource> {
        self.requests.keys().chain(self.limits.keys()).collect()
    }

    /// Every number, requests first.
    pub fn values(&self) -> impl Iterator<Item = (Side, &Resource, &SizeValue)> {
        Side::BOTH
            .into_iter()
            .flat_map(|side| self.side(side).iter().map(move |(name, value)| (side, name, value)))
    }

    /// The fields whose amounts differ, requests first.
    pub fn differences(&self, other: &Self) -> Vec<Field> {
        let changed = self.values().filter(|(side, name, value)| other.get(*side, name) != Some(value));
        let added = other.values().filter(|(side, name, _)| self.get(*side, name).is_none());
        let mut fields: Vec<Field> = changed.chain(added).map(|(side, name, _)| side.of(name)).collect();
        fields.sort();
        fields
    }
}
