//! The product's promises, held against the real binary.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

mod fixtures;
mod imports;
mod json;
mod logs;
#[allow(dead_code)]
#[path = "../../src/base/random.rs"]
mod random;
mod sandbox;
#[allow(dead_code)]
mod sqlite_file;

mod audit;
mod board;
mod copies;
mod database;
mod doctor;
mod events;
#[cfg(target_os = "linux")]
mod examples;
mod exits;
mod harmless;
mod help;
#[cfg(target_os = "linux")]
mod hints;
mod kept;
mod layout;
#[cfg(unix)]
mod live;
mod notes;
mod privacy;
mod properties;
#[cfg(target_os = "linux")]
mod recorded_states;
mod recordings;
mod selection;
mod story;
mod summary;
#[cfg(unix)]
mod system_completions;
#[cfg(target_os = "linux")]
mod system_examples;
#[cfg(unix)]
mod system_preflight;
#[cfg(unix)]
mod system_redis;
#[cfg(target_os = "linux")]
mod system_strace;
mod usage;
mod windows;
#[cfg(unix)]
mod workers;
