//! What cannot be worked out, and why.

use std::rc::Rc;
use std::sync::Arc;

use plimsoll_core::{Span, text};

use super::{Data, Value};

/// Starts the marker that stands for an unknown part of a text. YAML and JSON both take it is.
const MARKER: &str = "$(tf.";

#[derive(Clone, Debug)]
pub struct Unknown {
    pub cause: UnknownCause,
    /// What is missing, such as `var.size` or `data.aws_ssm_parameter.max.value`.
    pub name: Arc<str>,
    /// Its text, with markers. Two unknown values with the same sketch are equal.
    pub sketch: Option<Arc<str>>,
    /// It is a number very close to this one. OpenTofu computes with more digits than Plimsoll has.
    pub near: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnknownCause {
    /// A variable with no value.
    Variable,
    Sensitive,
    /// A file or module that is reported as unread by itself.
    Unread,
    /// A file that a function asks for.
    File,
    Apply,
    /// An output of a module whose files are not at hand.
    Module,
    /// A function, or a use of one, that only OpenTofu can work out.
    Unsupported,
    /// OpenTofu would stop with an error.
    Error,
    Limit,
}

/// Why an expression has no value.
#[derive(Clone, Debug)]
pub enum Stop {
    /// OpenTofu fails here for certain, so `try` passes over it.
    Error,
    Unknown(Rc<Unknown>),
}

pub type Outcome<T> = Result<T, Stop>;

impl Unknown {
    pub fn new(cause: UnknownCause, name: &str) -> Self {
        Self { cause, name: name.into(), sketch: None, near: None }
    }

    /// The very thing that `name` names, and nothing made from it.
    pub fn named(cause: UnknownCause, name: &str) -> Self {
        let unknown = Self::new(cause, name);
        Self { sketch: Some(unknown.marker().into()), ..unknown }
    }

    /// Something made from this.
    pub fn derived(&self) -> Self {
        Self { sketch: None, near: None, ..self.clone() }
    }

    /// An attribute or item of this.
    pub fn part(&self, key: &str) -> Self {
        if self.sketch.as_deref() == Some(&self.marker()) && self.name.len() + key.len() < 500 {
            Self::named(self.cause, &format!("{}.{key}", self.name))
        } else {
            self.derived()
        }
    }

    pub fn marker(&self) -> String {
        let plain = |c: char| if c.is_alphanumeric() || "_-".contains(c) { c } else { '.' };
        format!("{MARKER}{})", self.name.chars().map(plain).collect::<String>())
    }

    pub fn derived_marker(&self, span: Span) -> String {
        Self::new(self.cause, &format!("{}.{}.{}", self.name, span.source, span.start)).marker()
    }

    pub fn is_marked(text: &str) -> bool {
        text.contains(MARKER)
    }

    /// Follows "it depends on ".
    pub fn reason(&self) -> String {
        let why = match self.cause {
            UnknownCause::Variable => "has no value",
            UnknownCause::Sensitive => "is sensitive",
            UnknownCause::Unread => "is not read",
            UnknownCause::File => "is missing, too large, or outside the repository",
            UnknownCause::Apply => "only a provider knows",
            UnknownCause::Module => "comes from a module that is not installed",
            UnknownCause::Unsupported => "only OpenTofu can work out",
            UnknownCause::Error => "OpenTofu would refuse",
            UnknownCause::Limit => "is too large to work out, or refers to itself",
        };
        format!("{}, which {why}", text::shortened(&self.name))
    }
}

impl From<Unknown> for Data {
    fn from(unknown: Unknown) -> Self {
        Self::Unknown(unknown.into())
    }
}

impl From<Unknown> for Value {
    fn from(unknown: Unknown) -> Self {
        Data::from(unknown).into()
    }
}

impl From<Unknown> for Stop {
    fn from(unknown: Unknown) -> Self {
        Self::Unknown(unknown.into())
    }
}

impl Stop {
    pub fn unsupported(what: &str) -> Self {
        Unknown::new(UnknownCause::Unsupported, what).into()
    }

    pub fn into_unknown(self) -> Rc<Unknown> {
        match self {
            Self::Unknown(unknown) => unknown,
            Self::Error => Unknown::new(UnknownCause::Error, "an expression").into(),
        }
    }

    pub fn after(unknown: &Unknown) -> Self {
        unknown.derived().into()
    }
}
