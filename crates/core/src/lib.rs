//! Plimsoll's logic: quantities, pods, admission, rules and findings. It has no I/O, clock or YAML.
//!
//! This crate is internal. Plimsoll's stable interface is its command line, its JSON and its kinds.

pub mod admission;
pub mod autoscaler;
pub mod checks;
mod codes;
pub mod disruption;
pub mod drift;
pub mod engine;
mod finding;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
pub mod injection;
pub mod launch;
mod object;
pub mod observed;
pub mod operator_sizes;
pub mod placement;
mod pod;
pub mod profile;
pub mod quantity;
pub mod quota_use;
mod resource;
pub mod rules;
pub mod scenario;
pub mod selector;
mod sizes;
pub mod stackgres;
pub mod strategy;
mod taint;
mod units;
pub mod volume;
mod workload;

pub use codes::{ALLOW_ANNOTATION, Code, Severity};
pub use finding::{Delivery, Finding, Fix, Label, Remedy};
pub use object::{Labels, ObjectRef};
pub use plimsoll_base::{KubeVersion, SPANNED, Span, Spanned, text};
pub use pod::{Container, LimitReader, Pod, Qos, Role, fold_into};
pub use quantity::Quantity;
pub use resource::{Field, Resource, Side};
pub use sizes::{Action, Amount, Author, Cause, Origin, ResourceList, SizeValue, Sizes, Totals};
pub use taint::{Effect, Taint};
pub use workload::{Ancestor, Form, Identity, Landing, Lifetime, Replicas, Uncountable, Workload};
