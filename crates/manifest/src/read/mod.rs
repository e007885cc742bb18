//! Readers that turn documents into the core's types.

mod container;
mod discover;
mod hints;
mod object;
mod pod;
pub(crate) mod sizes;
mod workloads;

pub use discover::{Found, Site, discover};
pub(crate) use object::labels;
pub use object::{Object, objects, secret_spans};
