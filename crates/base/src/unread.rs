//! What may hold pods or nodes, and was not read.

use std::fmt;

use serde::Serialize;

/// A line of a file. Unlike a `Span`, it needs no list of the run's sources.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Place {
    /// As the user would write it from the working directory.
    pub file: String,
    /// From 1.
    pub line: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Every report names these, so that "no findings" and "fits" never cover more than was read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Unread {
    #[serde(flatten)]
    pub place: Place,
    /// Such as "HelmRelease data/db".
    pub what: String,
    /// Follows "X is not read: ".
    pub reason: String,
    /// How to get it read. Text output prints entries with the same help together.
    pub help: String,
}
