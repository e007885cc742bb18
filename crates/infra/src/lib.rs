//! Node pools and cluster limits in OpenTofu and Terraform: configurations, plans, and a wrapper around both tools.
//!
//! This crate is internal. Plimsoll's stable interface is its command line, its JSON and its kinds.

mod addons;
mod clouds;
pub mod config;
pub mod export;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod hcl;
mod owners;
pub mod plan;
mod pools;
pub mod post_planning;
mod value;
pub mod wrapper;
