//! What only Linux can do.

use super::Listener;
use crate::time::Time;
use std::ffi::OsStr;
use std::path::Path;

pub const LISTS_PORTS: bool = false;

pub fn listeners(_ancestors: &[u32]) -> Vec<Listener> {
    Vec::new()
}

pub fn pid_namespace() -> Option<String> {
    None
}

pub fn sizes_in(_folder: &Path) -> impl FnMut(&OsStr) -> Option<(u64, Time)> + use<> {
    |_| None
}

pub(super) fn spread() -> impl Fn() + Copy + Send {
    || {}
}
