//! Machines, node pools and cluster limits, and the packing of pods onto them. It has no I/O.
//!
//! This crate is internal. Plimsoll's stable interface is its command line, its JSON and its kinds.

mod check;
mod choice;
pub mod fargate;
pub mod fit;
pub mod guard;
mod machine;
mod machine_types;
mod model;
pub mod provisioning;
mod spec;

pub use check::inverted;
pub use choice::choose;
pub use machine::Machine;
pub use model::{
    Bounds, Capacity, Cloud, Dialect, Given, KIND, Limits, Owner, Pool, UNBOUNDED_CORES, UNBOUNDED_MEMORY_GIB,
};
pub use provisioning::AutoProvisioning;
pub use spec::CapacitySpec;
