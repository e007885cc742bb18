//! Plimsoll beside the real programs that it predicts. `tools/e2e.sh` installs them and runs these tests.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod admission;
mod cluster;
mod generate;
mod helm;
#[path = "../support/mod.rs"]
mod support;
