//! `tail -f` for coding agents. `src/README.md` is the map.

pub mod cli;
pub mod failure;
pub mod hash;
pub mod json;
#[cfg(test)]
mod random;
pub mod shell;
pub mod sys;
pub mod terminal;
pub mod time;
