//! Proves that the API server can call the webhook, by sending it a dry-run pod.
//!
//! The webhook for pods fails open, so nothing else would tell. The probe has an entry of its own, with the same address
//! and CAs, that fails closed: the server then says what went wrong.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use kube::api::{DynamicObject, Patch, PatchParams};
use kube::{Client, ResourceExt};
use plimsoll_live::connect::reason;
use plimsoll_live::kinds::POD;
use serde_json::{Value, json};
use tracing::{info, warn};

use crate::events::{self, Notice, Reason, Subject};
use crate::registration::{MUTATING, PROBE, PROBE_WEBHOOK};
use crate::{MANAGER, OperatorState};

const WHILE_IN_DOUBT: Duration = Duration::from_millis(500);
const WHILE_FAILING: Duration = Duration::from_secs(5);
const WHILE_FINE: Duration = Duration::from_secs(30);
/// A replica that has just died stays in the Service for a moment, and a new one is not in it at once.
const PATIENCE: Duration = Duration::from_secs(15);
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Reached,
    /// With the API server's words.
    Failed(String),
    /// Something else refused the pod.
    Unknown(String),
}

pub(super) async fn keep(shared: &OperatorState, client: &Client) {
    let mut failing_since = None;
    loop {
        let outcome = tokio::time::timeout(TIMEOUT, send(shared, client)).await;
        let reach = outcome.unwrap_or_else(|_| Reach::Unknown("the API server did not answer".into()));
        let pause = if let Reach::Failed(_) = reach {
            if failing_since.get_or_insert_with(Instant::now).elapsed() < PATIENCE {
                tokio::time::sleep(WHILE_IN_DOUBT).await;
                continue;
            }
            WHILE_FAILING
        } else {
            failing_since.take_if(|_| reach == Reach::Reached);
            WHILE_FINE
        };
        report(shared, client, reach).await;
        tokio::time::sleep(pause).await;
    }
}

async fn report(shared: &OperatorState, client: &Client, reach: Reach) {
    // The words of one failure differ from call to call, and each change would rewrite every rule's status.
    let is_news = shared.reach.send_if_modified(|known| {
        let is_news = known.as_ref().map(std::mem::discriminant) != Some(std::mem::discriminant(&reach));
        if is_news {
            *known = Some(reach.clone());
        }
        is_news
    });
    shared.metrics.probed(Some(&reach));
    match reach {
        _ if !is_news => {}
        Reach::Reached => info!("the API server can call the webhook"),
        Reach::Unknown(error) => warn!(error, "cannot tell whether the API server can call the webhook"),
        // That has an Event of its own.
        Reach::Failed(_) if shared.is_unregistered.load(Ordering::Relaxed) => {}
        Reach::Failed(error) => {
            let subjects =
                vec![Subject::new(&MUTATING.api_version(), MUTATING.name, "", &shared.options.name, "")];
            let note = explanation(&error, shared.options.listen.port());
            let notice = Notice { reason: Reason::WebhookUnreachable, topic: String::new(), note, subjects };
            events::publish(shared, client, &notice).await;
        }
    }
}

pub(super) fn explanation(error: &str, port: u16) -> String {
    format!(
        "No pod is sized: the API server cannot call the operator. Check its certificate, and that port {port} is open \
         to the control plane. The API server says: {error}"
    )
}

async fn send(shared: &OperatorState, client: &Client) -> Reach {
    let name = format!("{}-probe", shared.options.name);
    // A server-side apply names what it creates, so the right to create pods can be held to this one name.
    let (api, params) = (
        POD.api::<DynamicObject>(client, Some(&shared.options.namespace)),
        PatchParams::apply(MANAGER).dry_run(),
    );
    match api.patch(&name, &params, &Patch::Apply(pod(&name))).await {
        Ok(pod) if pod.annotations().contains_key(PROBE) => Reach::Reached,
        Ok(_) => Reach::Failed("it admitted a pod with no review".into()),
        Err(kube::Error::Api(status)) => {
            match status.message.split_once(&format!("failed calling webhook \"{PROBE_WEBHOOK}\": ")) {
                Some((_, cause)) => Reach::Failed(cause.into()),
                None => Reach::Unknown(status.message.clone()),
            }
        }
        Err(error) => Reach::Unknown(reason(&error)),
    }
}

/// It meets the restricted Pod Security Standard, and has the values that a quota may require.
fn pod(name: &str) -> Value {
    let sizes = json!({"cpu": "10m", "memory": "16Mi"});
    let security = json!({
        "runAsNonRoot": true,
        "allowPrivilegeEscalation": false,
        "readOnlyRootFilesystem": true,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    });
    let container = json!({
        "name": "probe",
        "image": "registry.k8s.io/pause:3.10",
        "resources": {"requests": sizes, "limits": sizes},
        "securityContext": security,
    });
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "labels": {PROBE: "true"}},
        "spec": {"automountServiceAccountToken": false, "containers": [container]},
    })
}
