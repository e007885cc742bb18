//! SizeProfiles: a named size for a whole pod, in which the main container gets what the others leave.

mod spec;
mod validate;

use std::sync::Arc;

pub use spec::{Allotment, Portion, ProfileQos, ProfileSpec, RequestsFor, Share};

pub use crate::rules::{ProfileKind, ProfileRef};

use crate::{Pod, Role, Span, Spanned, Workload};

/// On a pod, it names a SizeProfile. It counts as the lowest SizeRule.
pub const PROFILE_ANNOTATION: &str = "plimsoll.dev/profile";
pub const DEFAULT_CONTAINER_ANNOTATION: &str = "kubectl.kubernetes.io/default-container";
/// The main container of an SGInstanceProfile.
pub const STACKGRES_MAIN: &str = "patroni";

#[derive(Clone, Debug)]
pub struct Profile {
    pub kind: ProfileKind,
    pub name: Arc<str>,
    /// Its name.
    pub span: Span,
    pub spec: ProfileSpec,
}

impl Profile {
    /// The index of the main container, unless the pod lacks the one that the profile names.
    pub(crate) fn main_of(&self, workload: &Workload, pod: &Pod) -> Option<usize> {
        let position =
            |name: &str| pod.containers.iter().position(|c| c.role.keeps_running() && c.name == name);
        let by_convention = || {
            let annotated = workload.default_container.as_deref().and_then(position);
            annotated.or_else(|| pod.containers.iter().position(|container| container.role == Role::App))
        };
        match &self.spec.main {
            Some(name) => position(name),
            None if self.kind == ProfileKind::SGInstanceProfile => {
                position(STACKGRES_MAIN).or_else(by_convention)
            }
            None => by_convention(),
        }
    }
}

impl Workload {
    /// The profile that the pod's annotation names.
    pub fn annotated_profile(&self) -> Option<ProfileRef> {
        let name = self.profile.as_ref()?;
        Some(ProfileRef {
            kind: ProfileKind::SizeProfile,
            name: Spanned { value: name.to_string(), span: name.span },
        })
    }
}
