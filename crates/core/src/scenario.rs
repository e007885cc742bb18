//! How many pods a workload has: at rest, while it rolls out, and when its autoscaler is at its maximum.

use serde::Serialize;

use crate::autoscaler::HorizontalScaler;
use crate::engine::WorkloadContext;
use crate::{Lifetime, Replicas, Workload};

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
        let (written, scaler) = (workload.replicas.value, self.horizontal.first());
        let is_running = workload.lifetime == Lifetime::Steady
            || workload.lifetime == Lifetime::Hook && scenario == Scenario::Rollout;
        if !is_running || written == Replicas::Count(0) && scaler.is_some_and(|scaler| !scaler.wakes_target())
        {
            return Replicas::Count(0);
        }
        let Some(written) = written.count() else {
            let known = scaler.filter(|scaler| scenario == Scenario::Peak || scaler.min == scaler.max);
            return known
                .and_then(|scaler| scaler.max)
                .filter(|_| written == Replicas::Unknown)
                .map_or(written, Replicas::Count);
        };
        let within = |scaler: &&HorizontalScaler| {
            written.max(scaler.min.unwrap_or(0)).min(scaler.max.unwrap_or(u64::MAX))
        };
        let steady = scaler.map_or(written, within);
        Replicas::Count(match scenario {
            Scenario::Steady => steady,
            Scenario::Rollout => steady.saturating_add(workload.strategy.surge(steady)),
            Scenario::Peak => scaler.and_then(|scaler| scaler.max).or(workload.peak).unwrap_or(steady),
        })
    }
}
