//! A pod template, with what is known about the object that holds it.

use std::collections::HashSet;

use compact_str::CompactString;
use serde::Serialize;

use crate::placement::Placement;
use crate::selector::Selector;
use crate::strategy::UpdateStrategy;
use crate::volume::{Claim, EmptyDir};
use crate::{Labels, ObjectRef, Pod, Span, Spanned};

/// The pod itself, or a controller above it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ancestor {
    pub api_group: CompactString,
    pub kind: CompactString,
    pub name: CompactString,
    /// The name is only a prefix: the cluster makes up the rest.
    pub is_generated: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Replicas {
    /// Not written, which means one.
    #[default]
    Unset,
    Count(u64),
    PerNode,
    Unknown,
}

impl Replicas {
    pub fn count(self) -> Option<u64> {
        match self {
            Self::Unset => Some(1),
            Self::Count(count) => Some(count),
            Self::PerNode | Self::Unknown => None,
        }
    }
}

/// When a workload has pods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lifetime {
    #[default]
    Steady,
    /// For a while in each install, upgrade or sync.
    Hook,
    /// Only when somebody asks: a test, a rollback's or a deletion's hook, or a template.
    OnRequest,
}

/// What the API server sees of a pod's sizes before the pod exists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Pod,
    /// A built-in workload's template, which is validated once as written and again as a pod.
    Template,
    /// Part of a custom resource, from which an operator makes pods.
    Custom,
    /// Worked out from other objects, as an SGCluster's pod is. No file holds its sizes.
    Derived,
    /// A kustomize patch. What it lacks may be in its base.
    Patch,
}

#[derive(Clone, Debug, Default)]
pub struct Workload {
    pub object: ObjectRef,
    /// The object's name.
    pub span: Span,
    /// Where the pod template is in the object, such as `spec.template`. Empty for a Pod.
    pub path: CompactString,
    pub form: Form,
    pub replicas: Spanned<Replicas>,
    /// The most pods that its operator scales it to.
    pub peak: Option<u64>,
    pub lineage: Vec<Ancestor>,
    /// The pod's labels.
    pub labels: Labels,
    /// The keys of those that its controller adds, whose values only the cluster knows.
    pub generated_labels: &'static [&'static str],
    pub lifetime: Lifetime,
    /// A changed template does not reach all of its pods until somebody lets it.
    pub is_held_back: bool,
    /// The sizes as written.
    pub pod: Pod,
    pub placement: Placement,
    /// The claims that each of its pods gets.
    pub claims: Vec<Claim>,
    pub empty_dirs: Vec<EmptyDir>,
    /// How its controller finds its pods. It is read only where there are autoscalers.
    pub selector: Option<Box<Spanned<Selector>>>,
    pub strategy: UpdateStrategy,
    pub priority_class: CompactString,
    pub runtime_class: CompactString,
    /// Whether the pod has `activeDeadlineSeconds`.
    pub has_deadline: bool,
    /// The pod's `plimsoll.dev/profile` annotation.
    pub profile: Option<Spanned<CompactString>>,
    /// The pod's `kubectl.kubernetes.io/default-container` annotation.
    pub default_container: Option<CompactString>,
    /// What its sizes rest on that is not confirmed.
    pub assumptions: Vec<String>,
}

/// What tells whether a workload may be added to a sum.
#[derive(Clone, Debug)]
pub struct Identity {
    pub object: ObjectRef,
    path: CompactString,
    is_patch: bool,
    /// It has a `generateName` or no name, so two such are not the same one.
    is_anonymous: bool,
    /// The kinds and names of its owners.
    owners: Vec<(CompactString, CompactString)>,
}

/// Why a sum over some workloads would be a guess.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Uncountable {
    #[error("{0} is there with its owner, {1}")]
    WithOwner(ObjectRef, String),
    #[error("{0} appears twice")]
    Twice(ObjectRef),
    #[error("{0} is a patch")]
    Patch(ObjectRef),
}

impl Uncountable {
    pub fn help(&self) -> &'static str {
        match self {
            Self::WithOwner(..) => "Leave it out, or use --live",
            Self::Twice(_) => {
                "Read each cluster by itself: with --build, -k DIR for each overlay, or its own environment in plimsoll.yaml"
            }
            Self::Patch(_) => "Read each environment by itself: with --build, or -k DIR for each overlay",
        }
    }
}

/// How a changed template reaches the running pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Landing {
    Rollout,
    /// Its rollout is paused, or has a partition.
    HeldBack,
    NextCreation,
    Recreate,
    Operator,
    /// In a cluster, as each change says.
    PerChange,
}

impl Identity {
    pub fn uncountable<'a>(mut identities: impl Iterator<Item = &'a Self> + Clone) -> Option<Uncountable> {
        let all: HashSet<_> = identities
            .clone()
            .map(|Self { object, .. }| (&object.namespace, &object.kind, &object.name))
            .collect();
        let mut seen = HashSet::new();
        identities.find_map(|Self { object, path, is_patch, is_anonymous, owners }| {
            if let Some((kind, name)) =
                owners.iter().find(|(kind, name)| all.contains(&(&object.namespace, kind, name)))
            {
                Some(Uncountable::WithOwner(object.clone(), format!("{kind} {name}")))
            } else if !is_anonymous && !seen.insert((object, path)) {
                Some(Uncountable::Twice(object.clone()))
            } else {
                is_patch.then(|| Uncountable::Patch(object.clone()))
            }
        })
    }
}

impl Workload {
    /// Whether its pods run only now and then, as a CronJob's do.
    pub fn is_periodic(&self) -> bool {
        (self.object.api_group.as_str(), self.object.kind.as_str()) == ("batch", "CronJob")
    }

    pub fn landing(&self) -> Landing {
        match self.object.kind.as_str() {
            _ if self.form == Form::Derived => Landing::NextCreation,
            _ if self.form == Form::Custom => Landing::Operator,
            _ if matches!(self.strategy, UpdateStrategy::OnDelete) => Landing::NextCreation,
            "Job" if self.is_held_back && self.pod.version >= crate::KubeVersion::RESIZES_SUSPENDED_JOBS => {
                Landing::NextCreation
            }
            "Pod" | "Job" => Landing::Recreate,
            _ if self.is_held_back => Landing::HeldBack,
            "Deployment" | "StatefulSet" | "DaemonSet" => Landing::Rollout,
            _ => Landing::NextCreation,
        }
    }

    /// Whether the selector is sure to match its pods.
    pub fn is_selected_by(&self, selector: &Selector) -> bool {
        let label = |key: &str| match self.labels.get(key) {
            None if self.generated_labels.contains(&key) => None,
            value => Some(value.map(CompactString::as_str)),
        };
        selector.verdict(label) == Some(true)
    }

    pub fn identity(&self) -> Identity {
        Identity {
            object: self.object.clone(),
            path: self.path.clone(),
            is_patch: self.form == Form::Patch,
            owners: self
                .lineage
                .iter()
                .skip(1)
                .filter(|owner| {
                    !owner.is_generated
                        && (&owner.kind, &owner.name) != (&self.object.kind, &self.object.name)
                })
                .map(|owner| (owner.kind.clone(), owner.name.clone()))
                .collect(),
            is_anonymous: self.lineage.first().is_some_and(|own| own.is_generated),
        }
    }

    pub fn new(object: ObjectRef, pod: Pod) -> Self {
        Self { object, pod, ..Self::default() }
    }
}
