//! A JSON scanner that builds no tree and copies no string, and a writer.
//!
//! `index` marks where a record's strings and brackets are, `Value` walks those marks, and a string
//! comes out as a `Text`, which can be matched in place but not printed.

mod embedded;
mod index;
mod masks;
mod salvage;
mod scanner;
#[cfg(test)]
mod tests;
mod text;
mod value;
pub mod write;

pub use embedded::{Field, Token, Tokens};
pub use masks::first_hit;
pub use scanner::{Piece, Scanner, ends_line};
pub use text::{Kept, Text};
pub use value::Value;

/// A record nested deeper than this is skipped.
pub const MAX_DEPTH: usize = 1024;
