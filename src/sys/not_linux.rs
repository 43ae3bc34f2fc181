//! What only Linux can do.

use super::Listener;
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;

pub const LISTS_PORTS: bool = false;

pub fn listeners(_ancestors: &[u32]) -> Vec<Listener> {
    Vec::new()
}

pub fn pid_namespace() -> Option<String> {
    None
}

pub struct Hints;

impl Hints {
    pub fn open() -> Hints {
        Hints
    }

    pub fn ask_about(&self, _folder: &Path) -> Option<i32> {
        None
    }

    pub fn take(&self) -> HashSet<(i32, OsString)> {
        HashSet::new()
    }
}

pub fn unread_output() -> usize {
    0
}
