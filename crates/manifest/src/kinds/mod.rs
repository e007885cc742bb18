//! WorkloadKinds: where a custom resource keeps sizes that no pod template holds.

mod place;
mod read;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use place::Place;
use plimsoll_core::selector::Pattern;
use plimsoll_yaml as yaml;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::read::Object;

pub const KIND: &str = "WorkloadKind";

/// Says where a kind keeps the sizes of its pods. Paths are keys joined by dots, with `[*]` for each item of a list.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct WorkloadKind {
    pub api_group: String,
    /// With `*` wildcards.
    pub kind: Pattern,
    /// Versions of the kind that lack these fields.
    #[serde(default)]
    pub not_in_versions: Vec<String>,
    pub pods: Vec<PodEntry>,
}

/// One pod, or one for each item that a `[*]` in `resources` stands for.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct PodEntry {
    /// The path of the main container's `resources` block. Rules make it if it is missing.
    resources: Place,
    /// That container's name. `{name}` stands for the object's.
    container: String,
    /// A path that must exist for the container to.
    requires: Option<Place>,
    /// Further containers that have a bare block.
    #[serde(default)]
    beside: Vec<BareContainer>,
    /// The path of a list of further containers.
    containers: Option<Place>,
    /// The path of a list of init containers.
    init_containers: Option<Place>,
    /// The path of the pod-level `resources`.
    pod_resources: Option<Place>,
    /// The path of the number of pods. Without it there is one.
    replicas: Option<Place>,
    /// The path of a map with the pod's `labels` and `annotations`.
    metadata: Option<Place>,
    /// The labels that the operator gives the pod. `{name}` stands for the object's name.
    #[serde(default)]
    labels: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BareContainer {
    resources: Place,
    container: String,
    requires: Option<Place>,
}

static BUILT_IN: LazyLock<Vec<WorkloadKind>> = LazyLock::new(|| yaml::table(include_str!("built_in.yaml")));

impl WorkloadKind {
    /// A user's entry replaces a built-in one, and a later one an earlier.
    pub(crate) fn of<'a>(object: &Object, declared: &'a [Self]) -> Option<&'a Self> {
        let describes =
            |known: &&Self| known.api_group == object.id.api_group && known.kind.matches(&object.id.kind);
        // Every table entry has a dot in its group, which spares core objects the loading of the table.
        declared
            .iter()
            .rev()
            .find(describes)
            .or_else(|| object.id.api_group.contains('.').then(|| BUILT_IN.iter().find(describes))?)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_built_in_entry_is_valid() {
        assert_eq!(super::BUILT_IN.len(), include_str!("built_in.yaml").matches("\nkind: ").count());
    }
}
