//! How many pods a workload has: at rest, while it rolls out, and when its autoscaler is at its maximum.

use serde::Serialize;

use crate::autoscaler::HorizontalScaler;
use crate::engine::WorkloadContext;
use crate::{Replicas, Workload};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scenario {
    #[default]
    Steady,
    /// Every workload rolls out at once, as after one apply.
    Rollout,
    Peak,
}

impl Scenario {
    pub const ALL: [Self; 3] = [Self::Steady, Self::Rollout, Self::Peak];

    pub fn phrase(self) -> &'static str {
        match self {
            Self::Steady => "at steady state",
            Self::Rollout => "during a rollout",
            Self::Peak => "at the autoscalers' maximum",
        }
    }
}

impl WorkloadContext<'_> {
    /// At steady state, the written number brought within its autoscaler's bounds.
    pub fn replicas(&self, workload: &Workload, scenario: Scenario) -> Replicas {
        let Some(written) = workload.replicas.count() else { return workload.replicas.value };
        let within = |scaler: &&HorizontalScaler| {
            written.max(scaler.min.unwrap_or(0)).min(scaler.max.unwrap_or(u64::MAX))
        };
        let steady = self.horizontal.first().map_or(written, within);
        Replicas::Count(match scenario {
            Scenario::Steady => steady,
            Scenario::Rollout => steady.saturating_add(workload.strategy.surge(steady)),
            Scenario::Peak => self.horizontal.first().and_then(|scaler| scaler.max).unwrap_or(steady),
        })
    }
}
