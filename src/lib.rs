//! `tail -f` for coding agents. `src/README.md` is the map.

pub mod agents;
pub mod cli;
mod cores;
pub mod event;
pub mod fact;
pub mod failure;
pub mod hash;
pub mod json;
pub mod logs;
mod named;
pub mod paths;
#[cfg(test)]
mod random;
pub mod recent;
mod search;
pub mod session;
pub mod shell;
pub mod sys;
pub mod terminal;
pub mod time;
pub mod view;
pub mod watch;
pub mod worker;
