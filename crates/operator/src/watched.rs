//! An object that bears on sizes, as it arrives. Its `spec` stays text until it is known to be of a size worth reading.

use std::borrow::Cow;
use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{OwnerReference, Time};
use kube::api::{DynamicObject, ObjectMeta};
use kube::core::{ApiResource, DynamicResourceScope};

use plimsoll_live::kinds::Kind;
use plimsoll_live::text;
use plimsoll_manifest::limits::SpecSize;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::status::Status;

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Sent")]
pub(crate) struct Watched {
    pub meta: ObjectMeta,
    /// When it was last written, but for its status, in seconds since 1970.
    pub changed: i64,
    spec: Option<Box<RawValue>>,
    status: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Sent {
    #[serde(default)]
    metadata: Metadata,
    spec: Option<Box<RawValue>>,
    status: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: Option<String>,
    generate_name: Option<String>,
    namespace: Option<String>,
    uid: Option<String>,
    generation: Option<i64>,
    resource_version: Option<String>,
    creation_timestamp: Option<Time>,
    labels: Option<BTreeMap<String, String>>,
    annotations: Option<BTreeMap<String, String>>,
    owner_references: Option<Vec<OwnerReference>>,
    managed_fields: Option<Vec<Write>>,
}

#[derive(Deserialize)]
struct Write {
    time: Option<Time>,
    subresource: Option<String>,
}

impl From<Sent> for Watched {
    fn from(Sent { metadata: sent, spec, status }: Sent) -> Self {
        let writes = sent.managed_fields.iter().flatten().filter(|write| write.subresource.is_none());
        let times = writes.filter_map(|write| write.time.as_ref()).chain(&sent.creation_timestamp);
        let changed = times.map(|time| time.0.as_second()).max().unwrap_or_default();
        let mut meta = ObjectMeta {
            name: sent.name,
            generate_name: sent.generate_name,
            namespace: sent.namespace,
            uid: sent.uid,
            generation: sent.generation,
            resource_version: sent.resource_version,
            creation_timestamp: sent.creation_timestamp,
            labels: sent.labels,
            annotations: sent.annotations,
            owner_references: sent.owner_references,
            ..ObjectMeta::default()
        };
        meta.annotations.iter_mut().for_each(|all| all.retain(|key, _| text::is_meaningful(key)));
        Self { meta, changed, spec, status }
    }
}

impl Watched {
    /// As JSON.
    pub(crate) fn spec(&self) -> &str {
        self.spec.as_deref().map_or("", RawValue::get)
    }

    pub(crate) fn size(&self) -> SpecSize {
        SpecSize::of(self.spec())
    }

    /// Of one of our own kinds.
    pub(crate) fn status(&self) -> Status {
        self.status.as_deref().and_then(|status| serde_json::from_str(status.get()).ok()).unwrap_or_default()
    }

    /// For the engine.
    pub(crate) fn text(&self, kind: Kind) -> String {
        let data = self.spec().parse::<Value>().map_or_else(|_| json!({}), |spec| json!({"spec": spec}));
        text::of(&text::manifest(kind, &DynamicObject { types: None, metadata: self.meta.clone(), data }))
    }
}

impl kube::Resource for Watched {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::kind(resource)
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::group(resource)
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::version(resource)
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::plural(resource)
    }

    fn meta(&self) -> &ObjectMeta {
        &self.meta
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.meta
    }
}
