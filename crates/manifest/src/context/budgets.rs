//! PodDisruptionBudgets, filed so that a workload meets only those that may select it.

use std::path::Path;

use compact_str::CompactString;
use plimsoll_core::disruption::{Bound, DisruptionBudget};
use plimsoll_core::{Code, Finding, Workload};

use super::folder_scoped::{FolderScoped, Home};
use crate::read::Object;
use crate::read::placement::selector;
use crate::read::strategy::pod_count;

/// By namespace and by one label that their selector requires, which is empty if it requires none.
#[derive(Default)]
pub(super) struct Budgets(FolderScoped<[CompactString; 3], DisruptionBudget>);

impl Budgets {
    pub(super) fn add(&mut self, object: &Object, home: Home) -> Option<Finding> {
        let spec = object.node.get("spec")?;
        let (bound, pods) = match (spec.get("minAvailable"), spec.get("maxUnavailable")) {
            (Some(min), Some(max)) => {
                let message = "it has both `minAvailable` and `maxUnavailable`";
                let finding = Finding::new(Code::InvalidDisruptionBudget, max.span(), message);
                return Some(
                    finding.related(min.span(), "the other").help("remove one of them; 0 counts as a value"),
                );
            }
            (Some(min), None) => (Bound::MinAvailable, pod_count(min)),
            (None, max) => (Bound::MaxUnavailable, pod_count(max?)),
        };
        // An empty selector matches every pod in policy/v1, and none before.
        let selector = Some(selector(spec.get("selector")?))
            .filter(|own| !own.is_empty() || object.api_version == "policy/v1")?;
        let (key, value) =
            selector.match_labels.last_key_value().map_or(("", ""), |(key, value)| (key, value));
        let place = [object.id.namespace.clone(), key.into(), value.into()];
        let budget = DisruptionBudget {
            object: object.id.clone(),
            span: object.span,
            silenced: object.silenced(),
            selector,
            bound,
            pods,
        };
        self.0.add(place, budget, object, home);
        None
    }

    pub(super) fn finish(&mut self) {
        self.0.finish();
    }

    pub(super) fn selecting(&self, workload: &Workload, folder: Option<&Path>) -> Vec<&DisruptionBudget> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let labels =
            workload.labels.iter().map(|(key, value)| (key.as_str(), value.as_str())).chain([("", "")]);
        let places: Vec<_> = labels
            .map(|(key, value)| [workload.object.namespace.clone(), key.into(), value.into()])
            .collect();
        let mut budgets = self.0.nearest(&places, folder);
        budgets.retain(|budget| budget.selects(workload));
        budgets
    }
}
