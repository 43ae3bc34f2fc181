//! Starts a worker under a detached supervisor, which records how it ends.

use super::folder::{Files, is_supervised};
use crate::sys::{self, supervise};
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{self, Child, Command, Stdio};
use std::time::Duration;

/// What the supervisor tells the launcher when all is well. Anything else is the reason why not.
const STARTED: &str = "started";

/// Returns the supervisor's pid once the worker has been started and its files are in place.
/// It is all that its command does, so no file is open yet and no second thread has started.
#[allow(unsafe_code)]
pub fn launch(folder: &Path, files: &Files, program: &OsString, arguments: &[OsString]) -> io::Result<u32> {
    // SAFETY: nothing has been opened yet.
    unsafe { supervise::close_inherited() };
    let lock = claim(folder, files)?;
    let (mut reports, mut report) = io::pipe()?;
    // SAFETY: this is the only thread.
    let Some(pid) = (unsafe { supervise::split_off() })? else {
        supervise::catch_signals();
        let worker = prepare(files, &lock).map(|log| start(program, arguments, log, &lock));
        _ = write!(report, "{}", worker.as_ref().map_or_else(io::Error::to_string, |_| STARTED.into()));
        drop(report);
        // With no exit record the verdict is STALL, and there is nobody left to tell more.
        let recorded = worker.and_then(|worker| record_end(worker, files, &lock));
        process::exit(recorded.is_err().into());
    };
    drop((lock, report));
    let mut answer = String::new();
    reports.read_to_string(&mut answer)?;
    match answer.as_str() {
        STARTED => Ok(pid),
        "" => Err(io::Error::other("its supervisor was killed")),
        _ => Err(io::Error::other(answer)),
    }
}

/// Takes the name's lock, unless the name is still running.
fn claim(folder: &Path, files: &Files) -> io::Result<File> {
    let refuse_if_running = |supervised| match files.running(&files.recorded_pid(), supervised) {
        Some(_) => Err(io::Error::other("it is still running; wait for it, or give another name")),
        None => Ok(()),
    };
    // Asked before the lock too, so that a worker started by other means is refused with no file touched.
    refuse_if_running(false)?;
    fs::create_dir_all(folder).map_err(cannot("create", folder))?;
    let path = files.supervisor();
    let lock = supervise::open_to_lock(&path).map_err(cannot("write", &path))?;
    loop {
        match lock.try_lock() {
            Ok(()) => return refuse_if_running(false).map(|()| lock),
            Err(TryLockError::Error(error)) => return Err(cannot("lock", &path)(error)),
            Err(TryLockError::WouldBlock) => refuse_if_running(is_supervised(&lock))?,
        }
        // Only a `check` is reading the last run's files.
        lock.unlock()?;
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Replaces the last run's files, and returns the log. The pid comes first, so the board never finds a log without one.
fn prepare(files: &Files, mut lock: &File) -> io::Result<File> {
    supervise::detach().map_err(cannot("detach to", Path::new("/dev/null")))?;
    replace(&files.pid(), process::id())?;
    remove(&files.exit)?;
    let named = lock.set_len(0).and_then(|()| lock.write_all(format!("{}\n", process::id()).as_bytes()));
    named.map_err(cannot("write", &files.supervisor()))?;
    create(&files.log, 0o600)
}

/// The worker, or the status that a shell gives a command that it cannot run.
fn start(program: &OsString, arguments: &[OsString], mut log: File, mut lock: &File) -> Result<Child, i32> {
    let spawn = || {
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        command.process_group(0).spawn()
    };
    let worker = spawn().map_err(|error| {
        _ = writeln!(log, "agentwatch: cannot run {}: {error}", program.display());
        if error.kind() == ErrorKind::NotFound { 127 } else { 126 }
    })?;
    supervise::forward_signals_to(worker.id());
    if let Some(process) = sys::process(worker.id()) {
        let start = process.start.map_or("-".into(), |start| start.to_string());
        _ = lock.write_all(format!("{} {start}\n", worker.id()).as_bytes());
    }
    Ok(worker)
}

fn record_end(worker: Result<Child, i32>, files: &Files, lock: &File) -> io::Result<()> {
    let code = match worker {
        Err(code) => code,
        Ok(mut worker) => {
            let status = worker.wait()?;
            let signal = status.signal().or(supervise::caught_signal());
            signal.map(|number| 128 + number).or(status.code()).ok_or(ErrorKind::InvalidData)?
        }
    };
    // If the folder was cleared and the name launched again, the exit record is that run's to write.
    let id = |metadata| sys::file_id(&metadata, || files.supervisor());
    let own = id(lock.metadata()?);
    if fs::metadata(files.supervisor()).is_ok_and(|now| id(now) != own) {
        return Ok(());
    }
    replace(&files.exit, code)
}

/// Writes a number and a newline, so that a reader finds all of it or none.
fn replace(path: &Path, number: impl std::fmt::Display) -> io::Result<()> {
    let mut draft = path.to_owned();
    draft.as_mut_os_string().push(".tmp");
    let written = writeln!(create(&draft, 0o666)?, "{number}");
    written
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| _ = remove(&draft))
        .map_err(cannot("write", path))
}

/// Always a new file: a link is not followed, and what the last run left behind cannot write to it.
fn create(path: &Path, mode: u32) -> io::Result<File> {
    remove(path)?;
    File::options().append(true).create_new(true).mode(mode).open(path).map_err(cannot("write", path))
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(cannot("replace", path)(error)),
        _ => Ok(()),
    }
}

fn cannot(action: &str, path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::other(format!("cannot {action} {}: {error}", path.display()))
}
