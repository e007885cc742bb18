//! Reads YAML and JSON as kubectl does, finds the pods in it, and edits it byte for byte.
//!
//! This crate is internal. Plimsoll's stable interface is its command line, its JSON and its kinds.

pub mod addon;
pub mod context;
pub mod edit;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
pub mod kinds;
pub mod read;
pub mod slips;
mod stackgres;
pub mod yaml;
