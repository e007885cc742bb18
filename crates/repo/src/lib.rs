//! Reads a repository as it deploys: finds its environments, does what Flux and Argo CD do around helm and
//! kustomize, and gives the manifests of each cluster as text. It knows nothing of sizes.
//!
//! This crate is internal. Plimsoll's stable interface is its command line, its JSON and its kinds.

mod build;
mod builds;
mod digest;
mod discover;
mod documents;
mod draft;
mod exclude;
pub mod feed;
mod follow;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod install;
pub mod kustomization;
mod memo;
pub mod path;
mod problem;
pub mod programs;
mod project;
mod read;
mod secrets;
pub mod terraform_files;
mod tree;
mod unbuilt;
mod url;
mod values;

pub use build::{BuildProgress, BuildSettings, Builder, Chart, Release, abandon_builds};
pub use builds::{Builds, BuiltEnvironment, Output, OutputKind, Overlay, Variable};
pub use documents::parsed as documents;
pub use draft::{Draft, draft};
pub use exclude::Exclude;
pub use install::install;
pub use memo::Memo;
pub use project::{
    HelmSource, Inline, PROJECT_FILE, ProjectSpec, PrometheusSpec, TerraformSource, names_prometheus,
    project_file,
};
pub use read::{BuildRequest, read};
pub use tree::{MAX_FILE_BYTES, ReadError, Tree, read_stream};
pub use unbuilt::{is_helmfile_text, unread_files, unread_helmfile, unread_in_kustomization, unread_object};
pub use values::{Layer, LayerSource, ObjectField, Written, items, merge};
