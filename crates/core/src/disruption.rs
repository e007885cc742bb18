//! PodDisruptionBudgets.

use crate::selector::Selector;
use crate::strategy::PodCount;
use crate::{Code, ObjectRef, Span, Spanned, Workload};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    MinAvailable,
    MaxUnavailable,
}

#[derive(Clone, Debug)]
pub struct DisruptionBudget {
    pub object: ObjectRef,
    /// Its name.
    pub span: Span,
    /// The findings that its annotation allows.
    pub silenced: Vec<Code>,
    pub selector: Selector,
    pub bound: Bound,
    pub pods: Spanned<PodCount>,
}

impl DisruptionBudget {
    pub fn selects(&self, workload: &Workload) -> bool {
        workload.is_selected_by(&self.selector)
    }

    /// How many of so many healthy pods may be evicted. Both kinds of percentage round up.
    pub fn allows(&self, healthy: u64) -> Option<u64> {
        let pods = self.pods.rounded_up(healthy)?;
        Some(if self.bound == Bound::MinAvailable { healthy.saturating_sub(pods) } else { pods })
    }
}
