//! The real binary, run as a user would run it.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod bad_input;
mod corpus;
mod docs;
mod findings;
mod folders;
mod oracle;
mod reading;
mod rules;
mod shop;
#[path = "../support/mod.rs"]
mod support;
