//! What only Linux can do.

use super::Listener;
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;

pub const LISTS_PORTS: bool = false;

pub fn listeners(_ancestors: &[u32]) -> Vec<Listener> {
    Vec::new()
}

pub fn current_core() -> Option<usize> {
    None
}

pub fn leave_core(_core: usize) {}

pub fn pid_namespace() -> Option<String> {
    None
}

pub fn leading_children(_parent: u32) -> Option<Vec<(u32, u64)>> {
    None
}

pub const LISTS_LOCKS: bool = false;

#[derive(Default)]
pub struct LockTable {}

pub struct Holder {
    pub pid: u32,
    pub start: u64,
}

impl LockTable {
    pub fn holder(&mut self, _lock: &Path) -> Option<Holder> {
        None
    }

    pub fn is_complete_for(&mut self, _lock: &Path) -> bool {
        false
    }
}

impl Holder {
    pub fn still_holds(&self, _lock: &Path) -> bool {
        false
    }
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
