//! `tail -f` for coding agents. `src/README.md` is the map.

pub mod hash;
#[cfg(test)]
mod random;
