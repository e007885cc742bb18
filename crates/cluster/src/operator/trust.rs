//! Keeps the certificate, its Secret and the webhook configurations in agreement.
//!
//! The leader renews the Secret, and registers the new CA beside the old one. Each replica moves to the new
//! certificate only after the configurations have trusted it for a while, so no handshake fails in between.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use k8s_openapi::api::core::v1::Secret;
use k8s_openapi::jiff::Timestamp;
use kube::api::{Patch, PatchParams};
use kube::{Api, Client};
use serde_json::Value;
use tokio::time::timeout;
use tracing::{info, warn};

use super::certificate::Certificate;
use super::registration::{self, MUTATING, VALIDATING};
use super::server::Served;
use super::{MANAGER, OperatorState};
use crate::connect::reason;
use crate::kinds::Kind;

const ROUND_TIMEOUT: Duration = Duration::from_secs(8);
const WHILE_STARTING: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Api(#[from] kube::Error),
    #[error(transparent)]
    Issue(#[from] rcgen::Error),
}

struct Keeper {
    shared: Arc<OperatorState>,
    client: Client,
    served: Arc<Served>,
    /// Between rounds, and for the API servers to learn of a new CA.
    pause: Duration,
    /// The CA of the certificate that is served.
    serving: String,
    /// The CA of the Secret's certificate, and since when the configurations have been seen to trust it.
    trusted: Option<(String, Instant)>,
}

pub(super) async fn keep(shared: Arc<OperatorState>, client: Client, served: Arc<Served>) {
    let mut leadership = shared.is_leader.subscribe();
    let pause = (shared.options.certificate_lifetime / 30).min(LONGEST_PAUSE);
    let mut keeper = Keeper { shared, client, served, pause, serving: String::new(), trusted: None };
    loop {
        match timeout(ROUND_TIMEOUT, keeper.round()).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => {
                warn!(error = reason(&error), "cannot keep the certificate and the webhook configurations");
                tokio::time::sleep(pause).await;
            }
            Err(_) => warn!("no answer about the certificate and the webhook configurations"),
        }
        let is_started = keeper.shared.is_trusted.load(Ordering::Relaxed);
        drop(timeout(if is_started { pause } else { WHILE_STARTING }, leadership.changed()).await);
    }
}

impl Keeper {
    async fn round(&mut self) -> Result<(), Error> {
        let options = &self.shared.options;
        let secrets: Api<Secret> = Api::namespaced(self.client.clone(), &options.namespace);
        let (name, host) = (format!("{}-tls", options.name), registration::host(options));
        let apply = PatchParams::apply(MANAGER).force();
        let secret = secrets.get_opt(&name).await?;
        let mut certificate = secret.as_ref().and_then(Certificate::from_secret);
        let configurations =
            [(MUTATING, self.read(MUTATING).await?), (VALIDATING, self.read(VALIDATING).await?)];

        let is_leader = *self.shared.is_leader.borrow();
        let lifetime = options.certificate_lifetime;
        if is_leader && certificate.as_ref().is_none_or(|old| old.is_due(&host, lifetime, Timestamp::now())) {
            let trusted = registration::bundle_in(&configurations[0].1).unwrap_or_default();
            let renewed = Certificate::issue(&host, lifetime, &trusted)?;
            let mut written = renewed.to_secret(&name);
            written.metadata.resource_version = secret.and_then(|secret| secret.metadata.resource_version);
            secrets.patch(&name, &apply, &Patch::Apply(written)).await?;
            info!(secret = name, expires = %renewed.expires, "issued a certificate");
            certificate = Some(renewed);
        }
        let Some(certificate) = certificate else { return Ok(()) };
        if self.serving.is_empty() {
            self.serve(&certificate);
        }

        let options = &self.shared.options;
        let mut is_trusted = true;
        for (kind, actual) in configurations {
            let desired = registration::desired(kind, options, &certificate.bundle);
            if is_leader && !registration::covers(&actual["webhooks"], &desired["webhooks"]) {
                kind.api(&self.client, None).patch(&options.name, &apply, &Patch::Apply(desired)).await?;
                info!(kind = kind.name, name = options.name, "registered the webhooks");
            }
            is_trusted &= registration::bundle_in(&actual)
                .is_some_and(|bundle| bundle.contains(certificate.authority()));
        }
        self.trusted.take_if(|(authority, _)| !is_trusted || authority != certificate.authority());
        if is_trusted {
            let since =
                self.trusted.get_or_insert_with(|| (certificate.authority().into(), Instant::now())).1;
            if self.serving == certificate.authority() {
                self.shared.is_trusted.store(true, Ordering::Relaxed);
            } else if since.elapsed() >= self.pause || !self.shared.is_trusted.load(Ordering::Relaxed) {
                self.serve(&certificate);
            }
        }
        Ok(())
    }

    /// Null if there is none.
    async fn read(&self, kind: Kind) -> kube::Result<Value> {
        let configuration = kind.api(&self.client, None).get_opt(&self.shared.options.name).await?;
        Ok(configuration.map(|configuration| configuration.data).unwrap_or_default())
    }

    fn serve(&mut self, certificate: &Certificate) {
        *self.served.0.write() = certificate.for_serving();
        self.serving = certificate.authority().into();
        self.shared.metrics.certificate_expiry.set(certificate.expires.as_second());
        info!(expires = %certificate.expires, "serving a certificate");
    }
}
