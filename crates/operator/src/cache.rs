//! Watches what bears on sizes, and keeps it in the store.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use kube::api::ListParams;
use kube::runtime::watcher::Event;
use parking_lot::Mutex;
use plimsoll_live::connect::reason;
use plimsoll_live::kinds::{Kind, SIZE_RULE, SIZING};
use tokio::sync::Notify;
use tokio::task::{JoinSet, block_in_place};
use tracing::warn;

use super::OperatorState;
use super::mirror::{self, Key, Mirror};
use super::store::Store;
use super::stored::Stored;
use super::watched::Watched;
use crate::status::Status;

/// A longer `spec` is read where it holds up no review.
const QUICK_TO_READ: usize = 2048;
const RETRY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Cache {
    pub store: Mutex<Store>,
    /// Every object's key, with the status of our own kinds. Writing one changes nothing in the store.
    mirrors: Mutex<BTreeMap<Kind, Mirror<Option<Box<Status>>>>>,
    rules_changed: Notify,
}

impl Cache {
    fn take(&self, kind: Kind, event: &Event<Watched>) {
        if let Event::Apply(object) | Event::InitApply(object) = event {
            let key = mirror::key(object);
            let old = self.store.lock().get(kind, &key).cloned();
            let read = || Stored::if_changed(kind, object, old.as_deref());
            if let Some(new) = if object.spec().len() > QUICK_TO_READ { block_in_place(read) } else { read() }
            {
                self.store.lock().set(kind, &key, Some(new));
            }
        }
        let status = |object: &Watched, _| Some(kind.is_own().then(|| Box::new(object.status())));
        let gone = self.mirrors.lock().entry(kind).or_default().take(event, status);
        for key in gone {
            self.store.lock().set(kind, &key, None);
        }
        if matches!(event, Event::InitDone) {
            self.store.lock().mark_listed(kind);
        }
        if kind == SIZE_RULE {
            self.rules_changed.notify_one();
        }
    }

    pub(crate) fn status(&self, kind: Kind, key: &Key) -> Option<Status> {
        self.mirrors.lock().get(&kind)?.get(key)?.as_deref().cloned()
    }

    /// Reads a dropped rule again. Returns whether it was still as the store has it; if not, the watch will tell.
    async fn bring_back(&self, client: &Client, dropped: &Arc<Stored>) -> kube::Result<bool> {
        let (namespace, name) = &dropped.key;
        // A list, as that needs no further right.
        let only = ListParams::default().fields(&format!("metadata.name={name}"));
        let listed = SIZE_RULE.api::<Watched>(client, Some(namespace)).list(&only).await?;
        let is_same = |object: &&Watched| {
            (object.meta.uid.as_ref(), object.meta.generation)
                == (Some(&dropped.uid), Some(dropped.generation))
        };
        let Some(object) = listed.items.iter().find(is_same) else { return Ok(false) };
        let whole = block_in_place(|| Stored::read(SIZE_RULE, object, dropped.id));
        let mut store = self.store.lock();
        if store.get(SIZE_RULE, &dropped.key).is_some_and(|now| Arc::ptr_eq(now, dropped)) {
            store.set(SIZE_RULE, &dropped.key, Some(whole));
        }
        Ok(true)
    }
}

pub(crate) fn start(shared: &Arc<OperatorState>, client: &Client, tasks: &mut JoinSet<()>) {
    for kind in SIZING {
        let (shared, api) = (shared.clone(), kind.api::<Watched>(client, None));
        tasks.spawn(async move {
            mirror::follow(&shared, kind, api, |event| shared.cache.take(kind, &event)).await
        });
    }
    let (shared, client) = (shared.clone(), client.clone());
    tasks.spawn(async move {
        loop {
            let wanted = shared.cache.store.lock().wanted();
            let mut has_moved = false;
            for dropped in &wanted {
                match shared.cache.bring_back(&client, dropped).await {
                    Ok(is_back) => has_moved |= is_back,
                    Err(error) => warn!(error = reason(&error), "cannot read a SizeRule again"),
                }
            }
            if wanted.is_empty() {
                shared.cache.rules_changed.notified().await;
            } else if !has_moved {
                tokio::time::sleep(RETRY).await;
            }
        }
    });
}
