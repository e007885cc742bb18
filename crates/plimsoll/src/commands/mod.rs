//! One module for each command.

pub(crate) mod check;
pub(crate) mod diff;
pub(crate) mod export;
pub(crate) mod fit;
pub(crate) mod function;
pub(crate) mod init;
#[cfg(feature = "cluster")]
pub(crate) mod operator;
pub(crate) mod plan;
pub(crate) mod recommend;
pub(crate) mod reference;
pub(crate) mod render;
pub(crate) mod show;
pub(crate) mod tofu;
mod view;
