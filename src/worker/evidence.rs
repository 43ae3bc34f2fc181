//! Gathers the evidence on one worker.

use super::folder::{self, Files};
use super::tail::Tail;
use super::verdict::{Ending, Evidence, Log, WorkerKind};
use super::{prose, records};
use std::io::{self, Read, Seek};

/// The evidence, and what a person should be told beside the verdict. With no kind, the log tells its own.
pub fn gather(pid: String, files: &Files, kind: Option<WorkerKind>) -> (Evidence, Option<String>) {
    // Held to the end, so that a new launch cannot replace some of the files while the others are read.
    let lock = folder::open(&files.supervisor());
    let process = files.running(&pid, lock.as_ref().is_some_and(folder::is_supervised));
    // The exit record is read after the process is known to be gone, by when it has been written.
    let exit = folder::read_record(&files.exit);
    let log = if files.log.is_file() { Log::Unread } else { Log::Missing };
    let mut evidence = Evidence { pid, alive: process.is_some(), exit, log };
    let mut note = match process {
        Some(process) => process.stopped.then(|| "stopped by a signal; SIGCONT resumes it".into()),
        None => (log != Log::Missing).then(|| format!("log: {}", files.log.display())),
    };
    if evidence.needs_log() {
        let read = std::fs::File::open(&files.log).and_then(Tail::new).and_then(|mut tail| {
            evidence.log = if tail.is_utf16()? { Log::Utf16 } else { Log::Read(ending(&mut tail, kind)?) };
            Ok(tail.skipped_a_record)
        });
        let remark = match read {
            Ok(skipped) => {
                if skipped {
                    " (a record was too large to read)".into()
                } else {
                    String::new()
                }
            }
            Err(error) => format!(": {error}"),
        };
        note = note.map(|note| note + &remark);
    }
    (evidence, note)
}

pub(super) fn ending(tail: &mut Tail<impl Read + Seek>, kind: Option<WorkerKind>) -> io::Result<Ending> {
    match kind.map_or_else(|| records::recognise(tail), Ok)? {
        WorkerKind::CodexJson => records::codex(tail),
        WorkerKind::ClaudeJson => records::claude(tail),
        kind => prose::ending(tail, kind),
    }
}
