//! Runs helm, kustomize and other programs. Helm and kustomize work in a scratch folder that holds just the files
//! in the build's cache key, so a build can neither change the tree nor depend on anything unseen.

mod builder;
mod cache;
mod chart;
mod charts;
pub(crate) mod exec;
mod helm;
pub(crate) mod helmfile;
mod inputs;
pub(crate) mod kustomize;
mod process;
mod pull;
mod scratch;
mod settings;

pub use builder::{Builder, Progress};
pub use chart::Chart;
pub(crate) use charts::Charts;
pub use helm::Release;
pub(crate) use helm::Switches;
pub(crate) use pull::RemoteChart;
pub use settings::Settings;
