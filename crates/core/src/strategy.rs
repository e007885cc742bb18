//! How a controller replaces its pods when their template changes.

use crate::Spanned;

/// A number of pods, or a percentage of the desired number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodCount {
    Pods(u64),
    Percent(u64),
    /// A placeholder, or text that is neither.
    Unknown,
}

impl PodCount {
    pub fn rounded_up(self, desired: u64) -> Option<u64> {
        self.of(desired, |hundredths| hundredths.div_ceil(100))
    }

    pub fn rounded_down(self, desired: u64) -> Option<u64> {
        self.of(desired, |hundredths| hundredths / 100)
    }

    fn of(self, desired: u64, round: fn(u64) -> u64) -> Option<u64> {
        match self {
            Self::Pods(pods) => Some(pods),
            Self::Percent(percent) => Some(round(desired.saturating_mul(percent))),
            Self::Unknown => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub enum UpdateStrategy {
    /// The kind has none, as a Job, or its operator decides.
    #[default]
    None,
    RollingUpdate {
        surge: Spanned<PodCount>,
        unavailable: Spanned<PodCount>,
    },
    Recreate,
    OnDelete,
}

impl UpdateStrategy {
    /// The `maxSurge` and `maxUnavailable` of a Deployment that writes none.
    pub const DEFAULT_SHARE: PodCount = PodCount::Percent(25);

    /// The pods that a rollout adds before it takes old ones away.
    pub fn surge(self, desired: u64) -> u64 {
        let Self::RollingUpdate { surge, .. } = self else { return 0 };
        surge.rounded_up(desired).or(Self::DEFAULT_SHARE.rounded_up(desired)).unwrap_or(0).min(desired)
    }

    /// Whether no old pod goes until a new one is ready.
    pub fn needs_extra_pod(self, desired: u64) -> bool {
        let Self::RollingUpdate { surge, unavailable } = self else { return false };
        desired > 0 && surge.rounded_up(desired) > Some(0) && unavailable.rounded_down(desired) == Some(0)
    }
}
