//! A worker's files, and what they say of whether it still runs.

use crate::base::failure::Failure;
use crate::sys::{self, Process};
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::path::{Path, PathBuf, is_separator};

/// No pid or exit record is longer.
const RECORD_LIMIT: u64 = 4096;

pub struct Files {
    pub log: PathBuf,
    pub exit: PathBuf,
}

impl Files {
    pub fn named(folder: &Path, name: &OsStr) -> Result<Files, Failure> {
        if name.is_empty() || name.to_string_lossy().contains(is_separator) {
            let name = name.display();
            return Err(Failure::usage(format!("NAME cannot be '{name}': give a word with no / in it")));
        }
        let file = |suffix: &str| folder.join(OsString::from_iter([name, suffix.as_ref()]));
        Ok(Files { log: file(".log"), exit: file(".exit") })
    }

    pub fn pid(&self) -> PathBuf {
        self.beside_exit("pid")
    }

    /// Locked while the supervisor lives. It holds the supervisor's pid, then the worker's pid and start time.
    pub fn supervisor(&self) -> PathBuf {
        self.beside_exit("supervisor")
    }

    fn beside_exit(&self, extension: &str) -> PathBuf {
        let mut path = self.exit.clone();
        path.set_extension(extension);
        path
    }

    pub fn recorded_pid(&self) -> String {
        read_record(&self.pid()).unwrap_or_default()
    }

    /// The process behind `pid`, if it still runs. `supervised` says that the supervisor's lock is held.
    pub fn running(&self, pid: &str, supervised: bool) -> Option<Process> {
        let record = read_record(&self.supervisor()).unwrap_or_default();
        let mut fields = record.split_ascii_whitespace();
        let (supervisor, worker, start) = (fields.next(), fields.next(), fields.next());
        let process = |pid: &str| sys::process(pid.parse().ok()?);
        let started = start.and_then(|start| start.parse().ok());
        let worker = worker.and_then(process).filter(|worker| worker.start == started);
        if supervised {
            let stopped = [worker, process(pid)].iter().flatten().any(|process| process.stopped);
            Some(Process { stopped, ..Process::default() })
        } else if supervisor == Some(pid) {
            // The supervisor is gone, whoever has its pid now. If it was killed, the worker may have outlived it.
            worker.filter(|_| !self.exit.exists())
        } else {
            process(pid)
        }
    }
}

/// Whether a supervisor holds this file's lock. If none does, none can take it until the file is closed.
pub fn is_supervised(lock: &File) -> bool {
    matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock))
}

/// Opens a regular file, or a link to one.
pub fn open(path: &Path) -> Option<File> {
    path.is_file().then(|| File::open(path).ok())?
}

/// A small file, trimmed. One that is too long to be a record reads as empty.
pub fn read_record(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    let length = open(path)?.take(RECORD_LIMIT).read_to_end(&mut bytes).ok()?;
    let text = match &bytes[..] {
        _ if length as u64 >= RECORD_LIMIT => String::new(),
        // Windows PowerShell's `>` writes UTF-16.
        [0xff, 0xfe, wide @ ..] => {
            let units: Vec<u16> = wide.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
            String::from_utf16_lossy(&units)
        }
        _ => String::from_utf8_lossy(&bytes).into(),
    };
    Some(text.trim_start_matches('\u{feff}').trim().into())
}

/// Every worker with a `.pid` or a `.log`, sorted.
pub fn names(folder: &Path) -> io::Result<Vec<OsString>> {
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "pid" || extension == "log") {
            names.extend(path.file_stem().map(OsString::from));
        }
    }
    Ok(names.into_iter().collect())
}
