//! `thread-writer-locks/THREAD.lock`, which the Codex process that runs a thread holds. It is never opened.

use crate::json::Value;
use crate::logs::Role;
use crate::model::pid_file::PidFile;
use std::path::Path;

pub fn role(name: &str) -> Option<Role> {
    name.ends_with(".lock").then_some(Role::PidFile)
}

pub fn read(_lock: &Path, _: Option<Value>) -> Option<PidFile> {
    None
}
