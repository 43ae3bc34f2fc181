//! The product's promises, held against the real binary.

mod help;
#[allow(dead_code)]
mod json;
#[allow(dead_code)]
mod logs;
#[allow(dead_code)]
mod sandbox;
mod selection;
#[cfg(unix)]
mod system_completions;
#[cfg(unix)]
mod system_preflight;
#[cfg(unix)]
mod workers;
