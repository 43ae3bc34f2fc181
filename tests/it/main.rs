//! The product's promises, held against the real binary.

mod sandbox;
#[cfg(unix)]
mod system_preflight;
#[cfg(unix)]
mod workers;
