//! Who owns the controllers of pods, so that a rule can name a resource several steps above a pod.

use std::collections::BTreeMap;
use std::sync::Arc;

use kube::api::{DynamicObject, PartialObjectMeta};
use kube::{Api, Client};
use parking_lot::RwLock;
use plimsoll_core::{Ancestor, Workload};
use tokio::task::JoinSet;

use super::OperatorState;
use super::mirror::{self, Mirror};
use crate::kinds::{CONTROLLERS, Kind};

/// Owner references can form a circle.
const MAX_LINEAGE: usize = 32;

type Metadata = PartialObjectMeta<DynamicObject>;

/// An object without owners is not kept.
#[derive(Default)]
pub(super) struct Owners(RwLock<BTreeMap<Kind, Mirror<Box<[Ancestor]>>>>);

impl Owners {
    pub(super) fn is_synced(&self) -> bool {
        self.0.read().values().filter(|mirror| mirror.is_synced()).count() == CONTROLLERS.len()
    }

    /// Adds the owners of the workload's owners.
    pub(super) fn complete(&self, workload: &mut Workload) {
        let kinds = self.0.read();
        for index in 0..MAX_LINEAGE {
            let Some(ancestor) = workload.lineage.get(index) else { break };
            let key = (workload.object.namespace.clone(), ancestor.name.clone());
            let mirror =
                kinds.iter().find(|(kind, _)| ancestor.api_group == kind.group && ancestor.kind == kind.name);
            for owner in mirror.and_then(|(_, mirror)| mirror.get(&key)).into_iter().flatten() {
                if !workload.lineage.contains(owner) {
                    workload.lineage.push(owner.clone());
                }
            }
        }
    }
}

fn owners_of(object: &Metadata) -> Option<Box<[Ancestor]>> {
    let owners = object.metadata.owner_references.as_ref()?.iter().map(|owner| Ancestor {
        api_group: owner.api_version.split_once('/').map_or("", |(group, _)| group).into(),
        kind: owner.kind.as_str().into(),
        name: owner.name.as_str().into(),
        is_generated: false,
    });
    Some(owners.collect())
}

pub(super) fn start(shared: &Arc<OperatorState>, client: &Client, tasks: &mut JoinSet<()>) {
    for kind in CONTROLLERS {
        let (shared, api) = (shared.clone(), Api::<Metadata>::all_with(client.clone(), &kind.resource()));
        tasks.spawn(async move {
            let take = |event| {
                let mut kinds = shared.owners.0.write();
                let mirror = kinds.entry(kind).or_default();
                let was_synced = mirror.is_synced();
                mirror.take(&event, |object, _| owners_of(object));
                if mirror.is_synced() && !was_synced {
                    shared.cache.changed.notify_one();
                }
            };
            mirror::follow(&shared, kind, api, take).await;
        });
    }
}
