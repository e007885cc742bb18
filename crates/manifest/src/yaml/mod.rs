//! Documents as borrowed trees with byte spans, and with the meaning that kubectl gives them.

mod decode;
mod parse;
mod scalar;
mod split;
mod tree;

pub(crate) use decode::table;
pub use decode::{DecodeError, decode};
pub use parse::{MAX_DEPTH, SyntaxError, parse};
pub use scalar::Scalar;
pub use split::{Chunk, split};
pub use tree::{Document, Entry, Node, Style};
