//! The product's promises, held against the real binary.

#[cfg(target_os = "linux")]
mod examples;
mod help;
#[allow(dead_code)]
mod json;
#[cfg(unix)]
mod live;
#[allow(dead_code)]
mod logs;
#[allow(dead_code)]
#[path = "../../src/random.rs"]
mod random;
#[allow(dead_code)]
mod sandbox;
mod selection;
#[cfg(unix)]
mod system_completions;
#[cfg(target_os = "linux")]
mod system_examples;
#[cfg(unix)]
mod system_preflight;
#[cfg(unix)]
mod system_redis;
#[cfg(unix)]
mod workers;
