//! Watches what bears on sizes, and publishes a new snapshot when any of it changes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kube::Client;
use kube::api::DynamicObject;
use kube::runtime::watcher::Event;
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tracing::{debug, info};

use super::OperatorState;
use super::mirror::{self, Key, Mirror};
use super::snapshot::{Snapshot, Stored};
use crate::kinds::{Kind, SIZING};
use crate::status::Status;

#[derive(Default)]
pub(super) struct Cache {
    kinds: Mutex<BTreeMap<Kind, Mirror<Cached>>>,
    pub changed: Notify,
}

struct Cached {
    stored: Arc<Stored>,
    /// Of our own kinds. It is kept apart, as writing one must not make a new snapshot.
    status: Option<Box<Status>>,
}

impl Cache {
    fn take(&self, kind: Kind, event: &Event<DynamicObject>) {
        let mut is_new = false;
        let project = |object: &DynamicObject, old: Option<Cached>| {
            let fresh = Stored::new(kind, object);
            let same = old.map(|old| old.stored).filter(|old| **old == fresh);
            is_new = same.is_none();
            let status =
                kind.is_own().then(|| Status::deserialize(&object.data["status"]).unwrap_or_default());
            Some(Cached { stored: same.unwrap_or_else(|| Arc::new(fresh)), status: status.map(Box::new) })
        };
        if self.kinds.lock().entry(kind).or_default().take(event, project) || is_new {
            self.changed.notify_one();
        }
    }

    pub(super) fn status(&self, kind: Kind, key: &Key) -> Option<Status> {
        self.kinds.lock().get(&kind)?.get(key)?.status.as_deref().cloned()
    }

    /// `None` until every kind has been listed.
    fn all(&self) -> Option<Vec<Arc<Stored>>> {
        let kinds = self.kinds.lock();
        let is_synced = SIZING.iter().all(|kind| kinds.get(kind).is_some_and(Mirror::is_synced));
        is_synced
            .then(|| kinds.values().flat_map(Mirror::iter).map(|(_, cached)| cached.stored.clone()).collect())
    }
}

pub(super) fn start(shared: &Arc<OperatorState>, client: &Client, tasks: &mut JoinSet<()>) {
    for kind in SIZING {
        let (shared, api) = (shared.clone(), kind.api(client, None));
        tasks.spawn(async move {
            mirror::follow(&shared, kind, api, |event| shared.cache.take(kind, &event)).await
        });
    }
    let shared = shared.clone();
    tasks.spawn(async move {
        loop {
            shared.cache.changed.notified().await;
            let Some(objects) = shared.cache.all().filter(|_| shared.owners.is_synced()) else { continue };
            let started = Instant::now();
            let snapshot = tokio::task::block_in_place(|| Snapshot::new(&objects));
            shared.metrics.count_objects(&snapshot);
            debug!(
                objects = objects.len(),
                milliseconds = started.elapsed().as_millis(),
                "read the cluster's rules"
            );
            if shared.snapshot.send_replace(Some(Arc::new(snapshot))).is_none() {
                info!(objects = objects.len(), "the caches are ready");
            }
            // However fast objects change, reading them takes a fifth of one core at most.
            tokio::time::sleep((started.elapsed() * 4).min(Duration::from_secs(5))).await;
        }
    });
}
