//! `tail -f` for coding agents. `src/README.md` is the map.

pub mod agents;
pub mod base;
pub mod cli;
pub mod json;
pub mod logs;
pub mod model;
pub mod session;
pub mod shell;
pub mod sys;
pub mod view;
pub mod watch;
pub mod worker;
