//! The objects that following needs: those that deploy, and those that they refer to.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use plimsoll_base::Place;
use serde_json::Value;

use crate::documents::{self, Header};
use crate::secrets::Secrets;
use crate::url;
use crate::values::{self, ObjectField};

/// How a value starts that SOPS has encrypted.
const ENCRYPTED: &str = "ENC[AES256_GCM";

/// The Argo CD destination, or Flux kubeconfig, that gets an output. `None` is the cluster of the root.
pub(crate) type Cluster = Option<String>;

pub(super) const HOME: &str = "in-cluster";

/// What a destination's name or server is called. `None` is the cluster that Argo CD runs in.
pub(super) fn cluster_named(name_or_server: &str) -> Cluster {
    let name =
        name_or_server.split_once("://").map_or(name_or_server, |(_, rest)| rest).trim_end_matches('/');
    let is_home = ["", HOME].contains(&name) || url::host(name).starts_with("kubernetes.default.svc");
    (!is_home).then(|| name.rsplit('@').next().unwrap_or(name).to_owned())
}

/// The output that holds some objects.
#[derive(Debug, Default)]
pub(super) struct Holder {
    pub id: String,
    pub text: Arc<str>,
    pub place: Place,
    pub files: Vec<String>,
    pub cluster: Cluster,
    /// The ids of the objects that were followed to reach it, the root's first.
    pub chain: Vec<String>,
    /// What was substituted into it from Secrets.
    pub secrets: Secrets,
    pub applied: Applied,
}

/// How objects reach the API server. A client-side apply drops their nulls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Applied {
    /// By hand, or by something that is not in Git.
    #[default]
    Unknown,
    ClientSide,
    Whole,
}

/// It is parsed again when needed, since most ConfigMaps never are.
#[derive(Clone, Debug)]
pub(super) struct Object {
    pub header: Header,
    pub holder: Arc<Holder>,
    pub range: Range<usize>,
}

impl Object {
    /// Its whole document.
    pub(super) fn text(&self) -> &str {
        &self.holder.text[self.range.clone()]
    }
    pub(super) fn value(&self) -> Value {
        let mut value = Value::Null;
        documents::each_object(self.text(), |header, object, _| {
            if header == self.header {
                value = object.to_json();
            }
        });
        value
    }

    pub(super) fn content(&self) -> String {
        crate::feed::content(self.value())
    }

    /// Always a map.
    pub(super) fn spec(&self) -> Value {
        self.value().get_mut("spec").filter(|spec| spec.is_object()).map_or_else(values::empty, Value::take)
    }

    /// The template that helm says it came from, as a path in its chart.
    pub(super) fn template(&self) -> Option<&str> {
        let mut lines = self.text().lines().take(2);
        let source = lines.find_map(|line| line.strip_prefix("# Source: "))?;
        Some(&source[source.rfind("/templates/")? + 1..])
    }

    pub(super) fn id(&self) -> String {
        let mut header = self.header.clone();
        // A root Application is often written without the namespace that it has when it deploys itself.
        if header.group == "argoproj.io" && header.namespace.is_empty() {
            header.namespace = "argocd".into();
        }
        self.holder
            .cluster
            .as_ref()
            .map_or_else(|| header.to_string(), |cluster| format!("{header}@{cluster}"))
    }

    pub(super) fn field(&self, place: Place, keys: &[&str]) -> ObjectField {
        let Header { kind, namespace, name, .. } = self.header.clone();
        let keys = keys.iter().map(|key| (*key).to_owned()).collect();
        ObjectField { output: self.holder.id.clone(), kind, namespace, name, place, keys }
    }

    /// The keys of a ConfigMap or Secret: each with its section, and its text unless that is encrypted.
    pub(super) fn data(&self) -> Vec<(String, &'static str, Option<String>)> {
        let value = self.value();
        let decoded = |text: &str| {
            let packed: String = text.split_whitespace().collect();
            String::from_utf8(base64::engine::general_purpose::STANDARD.decode(packed).ok()?).ok()
        };
        let mut data = Vec::new();
        for section in ["data", "stringData"] {
            for (key, entry) in values::entries(&value[section]) {
                let text = values::text(entry);
                let text = if section == "data" && self.header.kind == "Secret" {
                    decoded(&text)
                } else {
                    Some(text)
                };
                data.push((key.clone(), section, text.filter(|text| !text.contains(ENCRYPTED))));
            }
        }
        data
    }
}

/// A cluster, kind and name. Namespaces are compared later, as one may be missing.
pub(super) type Key = (Cluster, String, String);

#[derive(Clone, Default)]
pub(super) struct Objects {
    by_key: HashMap<Key, Vec<Object>>,
    /// What each cluster is seen to serve, besides Kubernetes's own kinds.
    pub apis: HashMap<Cluster, BTreeSet<String>>,
}

impl Objects {
    pub(super) fn is_worth_keeping(header: &Header) -> bool {
        header.deployer().is_some()
            || header.group.ends_with("fluxcd.io")
            || header.group == "fluxcd.controlplane.io"
            || (header.kind == "Deployment" && header.name == "kustomize-controller")
            || (header.group.is_empty() && ["ConfigMap", "Secret"].contains(&&*header.kind))
    }

    pub(super) fn add(&mut self, object: Object) {
        let key = (object.holder.cluster.clone(), object.header.kind.clone(), object.header.name.clone());
        self.by_key.entry(key).or_default().push(object);
    }

    /// The last that was added.
    pub(super) fn find(&self, key: &Key, namespace: &str) -> Option<&Object> {
        // An artifact is asked for by its own name, which only its generator's text holds.
        if key.2.is_empty() {
            return self.of_kind(&key.0, &key.1).into_iter().find(|object| object.text().contains(namespace));
        }
        let objects = self.by_key.get(key)?;
        // A plain stand-in beats the encrypted original.
        let is_plain = |object: &&Object| !object.text().contains(ENCRYPTED);
        let exact = objects.iter().filter(|object| object.header.namespace == namespace).max_by_key(is_plain);
        exact.or_else(|| {
            objects.iter().rfind(|object| object.header.namespace.is_empty() || namespace.is_empty())
        })
    }

    pub(super) fn serves(&self, cluster: &Cluster, api: &str) -> bool {
        self.apis.get(cluster).is_some_and(|served| served.contains(api))
    }

    /// In a stable order.
    pub(super) fn of_kind(&self, cluster: &Cluster, kind: &str) -> Vec<&Object> {
        let lists = self.by_key.iter().filter(|(key, _)| key.0 == *cluster && key.1 == kind);
        let mut objects: Vec<&Object> = lists.flat_map(|(_, objects)| objects.iter().rev()).collect();
        objects.sort_by_key(|object| &object.header);
        objects.dedup_by_key(|object| &object.header);
        objects
    }
}
