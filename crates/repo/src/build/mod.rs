//! Runs helm, kustomize and other programs. Helm and kustomize work in a scratch folder that holds just the files
//! in the build's cache key, so a build can neither change the tree nor depend on anything unseen.

#![expect(clippy::disallowed_methods, reason = "builds run programs, in scratch folders and with a cache")]

pub(crate) mod apis;
mod builder;
mod cache;
mod chart;
mod charts;
pub(crate) mod exec;
pub(crate) mod fetch;
mod helm;
pub(crate) mod helmfile;
mod helmignore;
mod inputs;
pub(crate) mod kustomize;
mod leftovers;
mod process;
mod pull;
mod schema;
mod scratch;
mod settings;
mod untrusted;

pub use builder::{BuildProgress, Builder};
pub use chart::Chart;
pub(crate) use charts::Charts;
pub use helm::Release;
pub(crate) use helm::Switches;
pub use leftovers::abandon_builds;
pub(crate) use pull::RemoteChart;
pub use settings::BuildSettings;
