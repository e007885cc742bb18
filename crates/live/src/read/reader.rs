//! Paged lists, and what their failures mean to the user.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use kube::Client;
use kube::api::{DynamicObject, ListParams};
use kube::core::{ListMeta, Request};
use plimsoll_base::Error;
use serde_json::value::RawValue;

use crate::connect::{self, KubeTarget, failed, reason, refusal_code};
use crate::kinds::{CRD, EVENT, Kind, NAMESPACE};

const PAGE_SIZE: u32 = 500;
const FIRST_ANSWER: Duration = Duration::from_secs(10);
const LATER_ANSWERS: Duration = Duration::from_mins(1);
const MOST_RESTARTS: u32 = 2;
const NAMESPACES_AT_ONCE: usize = 4;

/// Why one kind could not be read, in the API server's words.
#[derive(Debug)]
pub(super) enum Missed {
    Denied(String),
    Failed(String),
}

impl std::fmt::Display for Missed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Denied(words) | Self::Failed(words)) = self;
        f.write_str(words)
    }
}

/// The outer error ends the command. The inner one may not.
pub(super) type Answer<T> = Result<Result<T, Missed>, Error>;

/// Its objects stay text until their turn, as their trees would be ten times the size.
#[derive(serde::Deserialize)]
struct Page {
    #[serde(default)]
    metadata: ListMeta,
    items: Option<Vec<Box<RawValue>>>,
}

pub(super) struct Reader {
    client: Client,
    server: String,
    pub minor_version: Option<u32>,
}

impl Reader {
    pub(super) async fn connect(target: &KubeTarget) -> Result<Self, Error> {
        let config = target.config().await?;
        let server = config.cluster_url.to_string();
        let mut reader = Self { server, client: connect::client(config)?, minor_version: None };
        // One small request first, so that a cluster that is down is reported once and soon.
        let version = reader.ask(FIRST_ANSWER, reader.client.apiserver_version()).await?.ok().flatten();
        reader.minor_version = version.and_then(|version| crate::running::minor_version(&version.minor));
        Ok(reader)
    }

    /// `None` for what does not exist.
    async fn ask<T>(
        &self,
        patience: Duration,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Answer<Option<T>> {
        const CHECK: &str = "check that the cluster is up and that this is the right --context";
        let server = &self.server;
        let late = |_| {
            Error::new(
                format!("cannot reach the cluster at {server}: no answer in {} s", patience.as_secs()),
                CHECK,
            )
        };
        let error = match tokio::time::timeout(patience, request).await.map_err(late)? {
            Ok(value) => return Ok(Ok(Some(value))),
            Err(error) => error,
        };
        match (refusal_code(&error), &error) {
            (Some(404), _) => Ok(Ok(None)),
            (Some(403), kube::Error::Api(status)) => Ok(Err(Missed::Denied(status.message.clone()))),
            (Some(401), _) | (_, kube::Error::Auth(_)) => Err(failed(
                format!("no access to the cluster at {server}"),
                &error,
                "log in again: your credentials may have expired",
            )),
            (Some(_), kube::Error::Api(status)) => Ok(Err(Missed::Failed(status.message.clone()))),
            _ => Err(Error::new(format!("cannot reach the cluster at {server}: {}", reason(&error)), CHECK)),
        }
    }

    /// Each object is converted as its page arrives. A kind without a CRD has none.
    pub(super) async fn list<T>(
        &self,
        kind: Kind,
        namespaces: Option<&BTreeSet<String>>,
        convert: impl Fn(DynamicObject) -> T,
    ) -> Answer<Vec<T>> {
        let Some(namespaces) = namespaces.filter(|_| kind.is_namespaced || kind == NAMESPACE) else {
            return self.pages(kind, None, &convert).await;
        };
        let lists = stream::iter(namespaces).map(|namespace| self.pages(kind, Some(namespace), &convert));
        let lists: Vec<_> = lists.buffered(NAMESPACES_AT_ONCE).try_collect().await?;
        Ok(lists
            .into_iter()
            .collect::<Result<Vec<_>, _>>()
            .map(|lists| lists.into_iter().flatten().collect()))
    }

    async fn pages<T>(
        &self,
        kind: Kind,
        namespace: Option<&str>,
        convert: &impl Fn(DynamicObject) -> T,
    ) -> Answer<Vec<T>> {
        let api = kind.api::<DynamicObject>(&self.client, namespace);
        // A role in one namespace may get that Namespace, but never list them.
        if let Some(name) = namespace.filter(|_| kind == NAMESPACE) {
            return Ok(self
                .ask(LATER_ANSWERS, api.get(name))
                .await?
                .map(|found| found.into_iter().map(convert).collect()));
        }
        let (mut all, mut params) = (Vec::new(), ListParams::default().limit(PAGE_SIZE));
        params.field_selector = (kind == EVENT).then(|| "reason=FailedCreate".into());
        let mut restarts = 0;
        loop {
            // A token expires when etcd compacts its history. Starting again keeps the list consistent.
            let request = async {
                let request =
                    Request::new(api.resource_url()).list(&params).map_err(kube::Error::BuildRequest)?;
                match self.client.request::<Page>(request).await {
                    Err(error) if refusal_code(&error) == Some(410) && restarts < MOST_RESTARTS => Ok(None),
                    answer => answer.map(Some),
                }
            };
            let page = match self.ask(LATER_ANSWERS, request).await? {
                Ok(Some(Some(page))) => page,
                Ok(Some(None)) => {
                    (all, params.continue_token, restarts) = (Vec::new(), None, restarts + 1);
                    continue;
                }
                other => return Ok(other.map(|_| all)),
            };
            for item in page.items.unwrap_or_default() {
                match serde_json::from_str(item.get()) {
                    Ok(object) => all.push(convert(object)),
                    Err(error) => {
                        return Ok(Err(Missed::Failed(format!("an object cannot be read: {error}"))));
                    }
                }
            }
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(Ok(all));
            }
        }
    }

    /// The CRDs of these groups and kinds. All of a cluster's CRDs together can be a hundred megabytes.
    pub(super) async fn definitions(&self, kinds: &BTreeSet<(String, String)>) -> Answer<Vec<DynamicObject>> {
        let mut definitions = Vec::new();
        for group in kinds.iter().map(|(group, _)| group).collect::<BTreeSet<_>>() {
            let discovery = async {
                match kube::discovery::group(&self.client, group).await {
                    Err(kube::Error::Discovery(_)) => Ok(None),
                    found => found.map(Some),
                }
            };
            let Ok(Some(Some(served))) = self.ask(LATER_ANSWERS, discovery).await? else { continue };
            let resources = served.resources_by_stability().into_iter().map(|(resource, _)| resource);
            for resource in
                resources.filter(|resource| kinds.contains(&(group.clone(), resource.kind.clone())))
            {
                let name = format!("{}.{group}", resource.plural);
                match self.ask(LATER_ANSWERS, CRD.api::<DynamicObject>(&self.client, None).get(&name)).await?
                {
                    Ok(found) => definitions.extend(found),
                    Err(missed) => return Ok(Err(missed)),
                }
            }
        }
        Ok(Ok(definitions))
    }
}
