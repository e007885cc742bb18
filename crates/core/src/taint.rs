//! A node's taints.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Taint {
    /// The key that a toleration names.
    pub key: String,
    /// Empty if left out.
    #[serde(default)]
    pub value: String,
    /// `NoSchedule`, `PreferNoSchedule` or `NoExecute`.
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

impl Effect {
    /// Kubernetes's spelling, and that of the GKE and EKS APIs.
    pub fn names(self) -> [&'static str; 2] {
        match self {
            Self::NoSchedule => ["NoSchedule", "NO_SCHEDULE"],
            Self::PreferNoSchedule => ["PreferNoSchedule", "PREFER_NO_SCHEDULE"],
            Self::NoExecute => ["NoExecute", "NO_EXECUTE"],
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::NoSchedule, Self::PreferNoSchedule, Self::NoExecute]
            .into_iter()
            .find(|e| e.names().contains(&name))
    }
}

impl Taint {
    /// Reads `key=value:Effect` or `key:Effect`.
    pub fn parse(text: &str) -> Option<Self> {
        let (pair, effect) = text.trim().rsplit_once(':')?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        Some(Self { key: key.into(), value: value.into(), effect: Effect::named(effect)? })
    }
}
