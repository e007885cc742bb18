//! Readers that turn documents into the core's types.

pub(crate) mod container;
pub(crate) mod crds;
mod discover;
pub(crate) mod hints;
mod lifetime;
mod locate;
pub(crate) mod mesh;
mod object;
pub(crate) mod placement;
pub(crate) mod pod;
mod site;
pub(crate) mod sizes;
pub(crate) mod strategy;
pub mod template;
pub(crate) mod values;
pub(crate) mod volumes;
pub(crate) mod workloads;

pub use discover::{FoundPods, NotRead, discover};
pub(crate) use discover::{HELM_VALUES, search};
pub(crate) use lifetime::lifetime;
pub(crate) use object::api_group;
pub(crate) use object::labels;
pub use object::{Object, RESOURCE_LIST, objects, secret_spans};
pub use site::PodSite;
pub(crate) use site::{AddonSlot, Target};
