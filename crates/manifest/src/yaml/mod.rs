//! Documents as borrowed trees with byte spans, and with the meaning that kubectl gives them.

mod build;
mod decode;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod parse;
mod quick;
mod scalar;
mod split;
mod tree;

pub use build::MAX_DEPTH;
pub(crate) use decode::table;
pub use decode::{DecodeError, decode};
pub use parse::{SyntaxError, first_map, parse};
pub use scalar::Scalar;
pub use split::{Chunk, split};
pub use tree::{Document, Entry, Node, Style};
