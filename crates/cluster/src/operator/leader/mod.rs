//! The leader's work: it follows the pods, and writes statuses, Events and resizes.

mod assess;
mod census;
mod churn;
mod events;
mod resize;
mod statuses;

use kube::{Api, Client};
use parking_lot::Mutex;

use super::{OperatorState, mirror};
use crate::kinds::POD;
use census::Census;

/// Leads for as long as this replica holds the Lease, again and again.
pub(super) async fn lead_when_elected(shared: &OperatorState, client: &Client) {
    let mut leadership = shared.is_leader.subscribe();
    while leadership.wait_for(|is_leader| *is_leader).await.is_ok() {
        tokio::select! {
            () = lead(shared, client) => return,
            _ = leadership.wait_for(|is_leader| !is_leader) => shared.metrics.count_pods([]),
        }
    }
}

async fn lead(shared: &OperatorState, client: &Client) {
    let snapshot =
        shared.snapshot.subscribe().wait_for(Option::is_some).await.ok().and_then(|first| first.clone());
    let Some(snapshot) = snapshot else { return };
    let version = client.apiserver_version().await.ok();
    *shared.kubernetes.lock() = version.and_then(|version| crate::running::minor_version(&version.minor));
    let (notices, inbox) = events::channel();
    let census = Mutex::new(Census::new(shared, snapshot, notices));
    tokio::select! {
        () = mirror::follow(shared, POD, Api::all(client.clone()), |event| census.lock().take(&event)) => {}
        () = statuses::keep(shared, client, &census) => {}
        () = resize::keep(shared, client, &census) => {}
        () = events::publish(shared, client, inbox) => {}
    }
}
