//! From an environment's sources to all that they deploy. Each build may hold more Kustomizations, HelmReleases
//! and Applications, so they are followed in waves until none is new.

mod application;
mod application_set;
mod application_tool;
mod clusters;
mod flux_source;
mod helm_release;
mod helmfile;
mod kustomization;
mod objects;
mod reader;
mod resource_set;
mod scope;
mod sources;
mod substitute;
mod waves;

pub(crate) use clusters::split;
pub(crate) use reader::Reader;
pub(crate) use waves::{Followed, follow, unique};
