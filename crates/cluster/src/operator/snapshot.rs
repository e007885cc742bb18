//! The cluster's rules and policies at one moment, as the engine takes them.

use std::sync::{Arc, OnceLock};

use kube::api::DynamicObject;
use plimsoll_core::engine::WorkloadContext;
use plimsoll_core::rules::{Rule, Scope};
use plimsoll_core::{Cause, Workload};
use plimsoll_manifest::context::{Context, Home};
use tracing::warn;

use super::mirror::{self, Key};
use crate::kinds::Kind;
use crate::text;

/// One object, without anything that changes while its meaning does not.
#[derive(Debug)]
pub(crate) struct Stored {
    pub kind: Kind,
    pub key: Key,
    pub uid: String,
    pub generation: i64,
    text: String,
    fault: OnceLock<Option<String>>,
}

impl PartialEq for Stored {
    fn eq(&self, other: &Self) -> bool {
        (&self.uid, self.generation, &self.text) == (&other.uid, other.generation, &other.text)
    }
}

impl Stored {
    pub(crate) fn new(kind: Kind, object: &DynamicObject) -> Self {
        Self {
            kind,
            key: mirror::key(object),
            uid: object.metadata.uid.clone().unwrap_or_default(),
            generation: object.metadata.generation.unwrap_or_default(),
            text: text::of(&text::manifest(kind, object)),
            fault: OnceLock::new(),
        }
    }

    /// Why it is ignored.
    pub(super) fn fault(&self) -> Option<&str> {
        let find = || {
            let errors = Some(text::vet(&self.text).errors).filter(|errors| !errors.is_empty())?.join("\n");
            warn!(kind = self.kind.name, namespace = %self.key.0, name = %self.key.1, errors, "ignored, as it is invalid");
            Some(errors)
        };
        self.fault.get_or_init(find).as_deref()
    }
}

pub(crate) struct Snapshot {
    context: Context,
    /// Our own kinds, valid or not. An object's index here is the source in its spans.
    pub(super) own: Vec<Arc<Stored>>,
}

impl Snapshot {
    pub(crate) fn new(objects: &[Arc<Stored>]) -> Self {
        let (own, others): (Vec<_>, Vec<_>) =
            objects.iter().cloned().partition(|object| object.kind.is_own());
        let mut context = Context::default();
        for (source, object) in
            (0..).zip(own.iter().chain(&others)).filter(|(_, object)| object.fault().is_none())
        {
            // `fault` has read the same text, and has told of whatever is wrong with it.
            drop(text::read(&object.text, source, |object| context.add(object, Home::Everywhere)));
        }
        context.finish(None);
        Self { context, own }
    }

    pub(crate) fn for_workload(&self, workload: &Workload) -> WorkloadContext<'_> {
        self.context.for_workload(workload, None, &mut Vec::new())
    }

    /// The valid rules.
    pub(super) fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.context.rules.iter()
    }

    /// A rule's place in `own`.
    pub(super) fn index(&self, rule: &Rule) -> Option<u32> {
        Some(rule.span.source).filter(|source| (*source as usize) < self.own.len())
    }
}

/// The rule behind a cause. A SizeRule and a ClusterSizeRule may share a name.
pub(super) fn author<'a>(cause: &Cause, workload_context: &WorkloadContext<'a>) -> Option<&'a Rule> {
    let namesakes = workload_context.rules.iter().copied().filter(|rule| rule.name == cause.rule);
    namesakes.min_by_key(|rule| rule.span.source != cause.span.source)
}

/// `ClusterSizeRule/house-style`, as kubectl takes it.
pub(super) fn author_name(cause: &Cause, workload_context: &WorkloadContext) -> String {
    match author(cause, workload_context).map(|rule| &rule.scope) {
        Some(Scope::Cluster) => format!("ClusterSizeRule/{}", cause.rule),
        Some(Scope::Namespace(_)) => format!("SizeRule/{}", cause.rule),
        _ => cause.rule.to_string(),
    }
}
