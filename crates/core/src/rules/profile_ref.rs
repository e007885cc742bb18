//! How a rule or a pod names a profile.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Spanned;

/// Names a profile.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProfileRef {
    /// `SizeProfile` (the default), or `SGInstanceProfile` for one in the pod's namespace.
    #[serde(default)]
    pub kind: ProfileKind,
    pub name: Spanned<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
pub enum ProfileKind {
    #[default]
    SizeProfile,
    SGInstanceProfile,
}

impl fmt::Display for ProfileKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
