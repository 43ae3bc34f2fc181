//! `thread-writer-locks/THREAD.lock`, which the Codex process that runs a thread holds. It is never opened.

use crate::agents::stem;
use crate::json::Value;
use crate::logs::Role;
use crate::model::pid_file::{LOCK_HOLDER, PidFile};
use std::path::Path;

pub fn role(name: &str) -> Option<Role> {
    // `.coordination.lock` is no thread's.
    (name.ends_with(".lock") && !name.starts_with('.')).then_some(Role::PidFile)
}

pub fn read(lock: &Path, _: Option<Value>) -> Option<PidFile> {
    let is_threads = lock.parent()?.ends_with("thread-writer-locks");
    is_threads.then(|| PidFile { session: stem(lock), pid: LOCK_HOLDER, ..PidFile::default() })
}
