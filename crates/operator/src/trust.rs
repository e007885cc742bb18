//! Keeps the certificate, its Secret and the webhook configurations in agreement.
//!
//! The leader renews the Secret, and registers a new CA next to the old one. Each replica moves to a certificate from
//! a new CA only after the configurations have trusted it for a while, so no handshake fails in between.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use k8s_openapi::api::core::v1::Secret;
use k8s_openapi::jiff::Timestamp;
use kube::api::{DynamicObject, Patch, PatchParams};
use kube::{Api, Client};
use plimsoll_live::connect::{reason, refusal_code};
use plimsoll_live::kinds::Kind;
use serde_json::Value;
use tokio::time::timeout;
use tracing::{info, warn};

use super::certificate::{Certificate, Issued, members, with_earlier};
use super::events::{self, Notice, Reason, Subject};
use super::registration::{self, MUTATING, VALIDATING};
use super::server::Served;
use super::{MANAGER, OperatorState, supplied};

const ROUND_TIMEOUT: Duration = Duration::from_secs(8);
const WHILE_STARTING: Duration = Duration::from_millis(200);
const BETWEEN_ROUNDS: Duration = Duration::from_secs(2);
/// For the API servers to learn of a new CA.
const SETTLING: Duration = Duration::from_secs(5);
/// `helm uninstall` deletes the configurations first, and the operator's rights a moment later.
const BEFORE_RESTORING: Duration = Duration::from_secs(3);
/// A leader that was started with another Secret never registers this replica's CA, and leads until this one is ready.
const WAIT_FOR_LEADER: Duration = Duration::from_secs(10);
/// How long the CAs before a supplied certificate's stay trusted.
const OVERLAP: Duration = Duration::from_mins(10);

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Api(#[from] kube::Error),
    #[error(transparent)]
    Issue(#[from] rcgen::Error),
    #[error("the Secret {0} cannot be served: {1}")]
    Unusable(String, String),
}

/// A webhook configuration, as the last round found it.
struct Configuration {
    kind: Kind,
    /// Null if there is none.
    actual: Value,
    has_existed: bool,
    missing_since: Option<Instant>,
    /// It is missing, and the API server has refused to create it.
    is_lost: bool,
}

impl Configuration {
    fn new(kind: Kind) -> Self {
        Self { kind, actual: Value::Null, has_existed: false, missing_since: None, is_lost: false }
    }

    fn bundle(&self) -> String {
        registration::bundle_in(&self.actual).unwrap_or_default()
    }

    fn trusts(&self, authorities: &str) -> bool {
        let bundle = self.bundle();
        members(authorities).all(|authority| bundle.contains(authority))
    }
}

struct Keeper {
    shared: Arc<OperatorState>,
    client: Client,
    served: Arc<Served>,
    settling: Duration,
    /// The mutating one, and the validating one.
    configurations: [Configuration; 2],
    helm_marks: Option<Value>,
    serving: Option<Certificate>,
    /// The CAs of the Secret's certificate, and since when the configurations have been seen to trust them.
    trusted: Option<(String, Instant)>,
}

pub(crate) async fn keep(shared: Arc<OperatorState>, client: Client, served: Arc<Served>) {
    let mut leadership = shared.is_leader.subscribe();
    let settling = (shared.options.certificate_lifetime / 30).min(SETTLING);
    let pause = settling.min(BETWEEN_ROUNDS);
    let configurations = [MUTATING, VALIDATING].map(Configuration::new);
    let mut keeper = Keeper {
        shared,
        client,
        served,
        settling,
        configurations,
        helm_marks: None,
        serving: None,
        trusted: None,
    };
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
        self.read_configurations().await?;
        let is_left_out = !self.shared.is_trusted.load(Ordering::Relaxed)
            && self.shared.started.elapsed() >= WAIT_FOR_LEADER;
        let may_write =
            (*self.shared.is_leader.borrow() || is_left_out) && !*self.shared.is_draining.borrow();
        let secrets: Api<Secret> = Api::namespaced(self.client.clone(), &self.shared.options.namespace);
        let certificate = match &self.shared.options.certificate_secret {
            Some(name) => self.supplied(&secrets, name).await?,
            None => self.own(&secrets, may_write).await?,
        };
        let Some(certificate) = certificate else { return Ok(()) };
        let bundle = certificate.bundle.clone();
        self.follow(certificate);
        if may_write {
            let outcomes = [self.register(0, &bundle).await, self.register(1, &bundle).await];
            self.shared.is_unregistered.store(self.configurations[0].is_lost, Ordering::Relaxed);
            outcomes.into_iter().collect::<Result<(), _>>()?;
        }
        Ok(())
    }

    async fn read_configurations(&mut self) -> kube::Result<()> {
        for configuration in &mut self.configurations {
            let found = configuration
                .kind
                .api::<DynamicObject>(&self.client, None)
                .get_opt(&self.shared.options.name)
                .await?;
            if let Some(found) = &found {
                self.helm_marks = registration::helm_marks(&found.metadata).or(self.helm_marks.take());
                (configuration.has_existed, configuration.missing_since, configuration.is_lost) =
                    (true, None, false);
            } else {
                configuration.missing_since.get_or_insert_with(Instant::now);
            }
            configuration.actual = found.map(|found| found.data).unwrap_or_default();
            self.shared.metrics.saw_configuration(configuration.kind, !configuration.bundle().is_empty());
        }
        Ok(())
    }

    /// The CAs that the API server trusts, or last did.
    fn registered(&self) -> String {
        let bundles = self.configurations.iter().map(Configuration::bundle);
        let mut bundles = bundles.chain(self.serving.iter().map(|serving| serving.bundle.clone()));
        bundles.find(|bundle| !bundle.is_empty()).unwrap_or_default()
    }

    async fn own(&self, secrets: &Api<Secret>, may_write: bool) -> Result<Option<Certificate>, Error> {
        let options = &self.shared.options;
        let (name, host) = (format!("{}-tls", options.name), registration::host(options));
        let secret = secrets.get_opt(&name).await?;
        let mut issued = secret.as_ref().and_then(Issued::from_secret);
        let lifetime = options.certificate_lifetime;
        if may_write
            && let Some(new) =
                Issued::successor(issued.as_ref(), &host, lifetime, &self.registered(), Timestamp::now())?
        {
            let mut written = new.to_secret(&name);
            written.metadata.resource_version = secret.and_then(|secret| secret.metadata.resource_version);
            secrets.patch(&name, &PatchParams::apply(MANAGER).force(), &Patch::Apply(written)).await?;
            info!(secret = name, expires = %new.expires, "issued a certificate");
            issued = Some(new);
        }
        Ok(issued.and_then(|issued| issued.certificate()))
    }

    /// While the Secret holds nothing that can be served, the last good certificate stands in.
    async fn supplied(&self, secrets: &Api<Secret>, name: &str) -> Result<Option<Certificate>, Error> {
        let secret = secrets.get_opt(name).await?.ok_or_else(|| "it does not exist".to_owned());
        let host = registration::host(&self.shared.options);
        let read = secret.and_then(|secret| supplied::read(&secret, &host, Timestamp::now()));
        let mut certificate = read.map_err(|why| Error::Unusable(name.into(), why)).or_else(|error| {
            let Some(serving) = self.serving.clone() else { return Err(error) };
            warn!(error = reason(&error), "keeping the last certificate");
            Ok(serving)
        })?;
        let is_settled = self
            .trusted
            .as_ref()
            .is_some_and(|(cas, since)| *cas == certificate.authorities && since.elapsed() >= OVERLAP);
        let earlier = if is_settled { String::new() } else { self.registered() };
        certificate.bundle = with_earlier(&certificate.authorities, &earlier);
        Ok(Some(certificate))
    }

    /// Moves to the certificate once that is safe.
    fn follow(&mut self, certificate: Certificate) {
        let [mutating, validating] = &self.configurations;
        // Pods are sized without the validating one.
        let is_trusted = mutating.trusts(&certificate.authorities)
            && (validating.actual.is_null() || validating.trusts(&certificate.authorities));
        self.trusted.take_if(|(authorities, _)| !is_trusted || *authorities != certificate.authorities);
        if is_trusted {
            self.trusted.get_or_insert_with(|| (certificate.authorities.clone(), Instant::now()));
        }
        let is_safe = !self.shared.is_trusted.load(Ordering::Relaxed)
            || self.serving.as_ref().is_none_or(|serving| serving.authorities == certificate.authorities)
            || self.trusted.as_ref().is_some_and(|(_, since)| since.elapsed() >= self.settling);
        if is_safe {
            if self.serving.as_ref().is_none_or(|serving| serving.pair.cert != certificate.pair.cert) {
                *self.served.0.write() = Some(certificate.pair.clone());
                self.shared.metrics.certificate_expiry.set(certificate.expires.as_second());
                info!(expires = %certificate.expires, "serving a certificate");
            }
            self.serving = Some(certificate);
            self.shared.is_trusted.fetch_or(is_trusted, Ordering::Relaxed);
        }
    }

    async fn register(&mut self, index: usize, bundle: &str) -> kube::Result<()> {
        let (shared, configuration) = (&self.shared, &mut self.configurations[index]);
        let (kind, name) = (configuration.kind, &shared.options.name);
        let desired = registration::desired(kind, &shared.options, bundle, self.helm_marks.as_ref());
        let deleted = configuration.missing_since.filter(|_| configuration.has_existed);
        if registration::covers(&configuration.actual["webhooks"], &desired["webhooks"])
            || deleted.is_some_and(|since| since.elapsed() < BEFORE_RESTORING)
        {
            return Ok(());
        }
        let api = kind.api::<DynamicObject>(&self.client, None);
        let outcome = api.patch(name, &PatchParams::apply(MANAGER).force(), &Patch::Apply(desired)).await;
        let news = match &outcome {
            Ok(_) => {
                info!(kind = kind.name, name, "registered the webhooks");
                (configuration.missing_since, configuration.is_lost) = (None, false);
                deleted.map(|_| {
                    shared.metrics.restored(kind);
                    (Reason::WebhookRestored, "It was deleted, and the operator has made it again".to_owned())
                })
            }
            Err(error) if configuration.actual.is_null() && refusal_code(error).is_some() => {
                let note = format!("It is gone, and the operator cannot create it: {}", reason(error));
                (!std::mem::replace(&mut configuration.is_lost, true))
                    .then_some((Reason::WebhookMissing, note))
            }
            Err(_) => None,
        };
        if let Some((reason, note)) = news {
            let subjects = vec![Subject::new(&kind.api_version(), kind.name, "", name, "")];
            events::publish(shared, &self.client, &Notice { reason, topic: String::new(), note, subjects })
                .await;
        }
        outcome.map(drop)
    }
}
