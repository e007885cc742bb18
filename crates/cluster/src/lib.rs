//! Plimsoll in a cluster: its CRDs, the reads behind `--live`, and the operator.
//!
//! Objects reach the engine as text, through the readers that files go through, so a cluster and a
//! file give the same sizes and the same messages.
//!
//! This crate is internal. Plimsoll's stable interface is its command line, its JSON and its kinds.

mod connect;
pub mod crds;
mod kinds;
mod limits;
pub mod live;
pub mod operator;
mod pod;
pub mod prometheus;
mod running;
mod status;
mod text;

pub use connect::Target;
pub use kinds::is_dns_label;
