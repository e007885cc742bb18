//! Keeps a small value for each object of a kind, in step with the API server.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::Duration;

use compact_str::CompactString;
use futures::StreamExt;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Resource};
use serde::de::DeserializeOwned;
use tracing::{info, warn};

use super::OperatorState;
use crate::connect::{reason, refusal_code};
use crate::kinds::Kind;

/// Only one page is in memory in full.
const PAGE_SIZE: u32 = 200;
const FIRST_RETRY: Duration = Duration::from_millis(200);
const LAST_RETRY: Duration = Duration::from_secs(5);

/// A namespace, which may be empty, and a name.
pub(super) type Key = (CompactString, CompactString);

pub(super) fn key(object: &impl Resource) -> Key {
    let meta = object.meta();
    (meta.namespace.as_deref().unwrap_or_default().into(), meta.name.as_deref().unwrap_or_default().into())
}

pub(super) struct Mirror<V> {
    /// Each value, with the listing that last saw its object.
    values: BTreeMap<Key, (u32, V)>,
    listing: u32,
    is_synced: bool,
}

impl<V> Default for Mirror<V> {
    fn default() -> Self {
        Self { values: BTreeMap::new(), listing: 0, is_synced: false }
    }
}

impl<V> Mirror<V> {
    /// `project` is given the object's value so far, and returns the one to keep, if any.
    /// Returns whether a value went because its object did, or the first listing ended.
    pub(super) fn take<K: Resource>(
        &mut self,
        event: &Event<K>,
        project: impl FnOnce(&K, Option<V>) -> Option<V>,
    ) -> bool {
        match event {
            Event::Apply(object) | Event::InitApply(object) => {
                let key = key(object);
                let old = self.values.remove(&key).map(|(_, value)| value);
                self.values.extend(project(object, old).map(|value| (key, (self.listing, value))));
                false
            }
            Event::Delete(object) => self.values.remove(&key(object)).is_some(),
            // The old values stay in use while the kind is listed again.
            Event::Init => {
                self.listing = self.listing.wrapping_add(1);
                false
            }
            Event::InitDone => {
                let before = self.values.len();
                self.values.retain(|_, (listing, _)| *listing == self.listing);
                !std::mem::replace(&mut self.is_synced, true) || self.values.len() < before
            }
        }
    }

    pub(super) fn is_synced(&self) -> bool {
        self.is_synced
    }

    pub(super) fn get(&self, key: &Key) -> Option<&V> {
        self.values.get(key).map(|(_, value)| value)
    }

    pub(super) fn get_mut(&mut self, key: &Key) -> Option<&mut V> {
        self.values.get_mut(key).map(|(_, value)| value)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&Key, &V)> {
        self.values.iter().map(|(key, (_, value))| (key, value))
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (&Key, &mut V)> {
        self.values.iter_mut().map(|(key, (_, value))| (key, value))
    }
}

/// Lists and watches for good. A kind without a CRD is empty until its CRD arrives.
pub(super) async fn follow<K>(shared: &OperatorState, kind: Kind, api: Api<K>, mut take: impl FnMut(Event<K>))
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let start = || Box::pin(watcher::watcher(api.clone(), watcher::Config::default().page_size(PAGE_SIZE)));
    let (mut events, mut retry, mut was_missing) = (start(), FIRST_RETRY, false);
    while let Some(event) = events.next().await {
        let error = match event {
            Ok(event) => {
                if !matches!(event, Event::Init) {
                    (retry, was_missing) = (FIRST_RETRY, false);
                }
                take(event);
                continue;
            }
            Err(error) => error,
        };
        match &error {
            watcher::Error::InitialListFailed(cause) | watcher::Error::WatchStartFailed(cause)
                if refusal_code(cause) == Some(404) =>
            {
                match (std::mem::replace(&mut was_missing, true), kind.is_own()) {
                    (true, _) => {}
                    (_, true) => {
                        warn!(kind = kind.name, "no CRD yet: run `plimsoll crds | kubectl apply -f -`")
                    }
                    (_, false) => info!(kind = kind.name, "no CRD; it is watched if one arrives"),
                }
                [Event::Init, Event::InitDone].into_iter().for_each(&mut take);
                events = start();
            }
            // The watch fell behind, and the watcher lists again.
            watcher::Error::WatchError(status) if status.code == 410 => {}
            _ => {
                shared.metrics.watch_failed(kind);
                warn!(kind = kind.name, error = reason(&error), "cannot watch");
            }
        }
        tokio::time::sleep(retry).await;
        retry = (retry * 2).min(LAST_RETRY);
    }
}

#[cfg(test)]
mod tests {
    use kube::api::DynamicObject;

    use super::*;
    use crate::kinds::NAMESPACE;

    #[test]
    fn a_new_listing_drops_what_went_unseen_but_only_at_its_end() {
        let object = |name| DynamicObject::new(name, &NAMESPACE.resource());
        let mut mirror = Mirror::default();
        let mut take = |event| (mirror.take(&event, |_, _| Some(())), mirror.iter().count());
        take(Event::Init);
        take(Event::InitApply(object("a")));
        take(Event::InitApply(object("b")));
        assert_eq!(take(Event::InitDone), (true, 2));
        take(Event::Init);
        assert_eq!(take(Event::InitApply(object("b"))), (false, 2));
        assert_eq!(take(Event::InitDone), (true, 1));
        assert_eq!(take(Event::Delete(object("b"))), (true, 0));
    }
}
