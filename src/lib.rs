//! `tail -f` for coding agents. `src/README.md` is the map.

pub mod hash;
pub mod json;
#[cfg(test)]
mod random;
pub mod terminal;
pub mod time;
