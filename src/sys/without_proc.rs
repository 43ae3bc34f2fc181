//! What only Linux's `/proc` can answer.

use super::Listener;

pub const LISTS_PORTS: bool = false;

pub fn listeners(_ancestors: &[u32]) -> Vec<Listener> {
    Vec::new()
}

pub fn pid_namespace() -> Option<String> {
    None
}
