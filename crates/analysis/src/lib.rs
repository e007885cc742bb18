//! From a run's input to one [`Evaluation`] for each environment. Every command is a view of those.
//!
//! `load` reads files and starts programs. Evaluating, and all that is worked out from it, has no I/O.
//!
//! This crate is internal. Plimsoll's stable interface is its command line, its JSON and its kinds.

mod advisor;
mod choice;
pub mod diff;
mod evaluate;
mod evaluation;
mod failure;
pub mod fit;
mod input;
pub mod load;
pub mod machine;
pub mod objects;
mod options;
mod places;
pub mod plan;
pub mod recommend;
mod run;
pub mod running;
pub mod size_keys;
pub mod source;
pub mod terraform;
pub mod totals;

pub use choice::Choice;
pub use evaluate::gather::rulebook;
pub use evaluate::run::evaluate;
pub use evaluation::{BeforeAfter, ClusterView, Edited, Evaluated, Evaluation, Wanted};
pub use failure::Failure;
pub use input::{Environment, Input, InputMode};
pub use load::Loader;
pub use options::{Edits, Options, Progress, Reported, Silent};
pub use places::{FindingKey, places};
pub use run::Run;
