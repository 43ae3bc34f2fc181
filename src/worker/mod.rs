//! Background workers: start one, judge one, and test the network before either.
//! This is the only place that starts a process.
//!
//! `launch` writes the files that `folder` names. `evidence` reads them back, the log through `tail`,
//! `records` and `prose`, and `verdict` turns that evidence into a line.

pub mod evidence;
pub mod folder;
#[cfg(unix)]
pub mod launch;
pub mod preflight;
mod probe;
mod prose;
mod records;
mod tail;
#[cfg(test)]
mod tests;
pub mod verdict;
