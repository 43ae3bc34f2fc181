//! A JSON scanner that builds no tree and copies no string, and a writer.
//!
//! `index` marks where a record's strings and brackets are, `Value` walks those marks, and a string
//! comes out as a `Text`, which can be matched in place but not printed.

mod embedded;
mod index;
mod salvage;
mod scanner;
#[cfg(test)]
mod tests;
mod text;
mod value;
pub mod write;

pub use embedded::{Field, Token, Tokens};
pub use scanner::{Piece, Scanner};
pub use text::{Kept, Text};
pub use value::Value;

/// A record nested deeper than this is skipped.
pub const MAX_DEPTH: usize = 1024;

/// A NUL ends a line too: a crash leaves runs of them, and JSON never holds one.
#[inline]
pub fn ends_line(byte: u8) -> bool {
    (byte == b'\n') | (byte == 0)
}
