//! What a supervisor needs of POSIX: to leave its caller behind, and to pass signals on.

use super::OPEN_NO_FOLLOW_NO_BLOCK;
use std::ffi::c_int;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

const LINUX: bool = cfg!(target_os = "linux");
const SIGCHLD: c_int = if LINUX { 17 } else { 20 };
const SIGCONT: c_int = if LINUX { 18 } else { 19 };
const SIG_SETMASK: c_int = if LINUX { 2 } else { 3 };
/// HUP, INT, QUIT, TERM, USR1 and USR2.
const FORWARDED: [c_int; 6] = if LINUX { [1, 2, 3, 15, 10, 12] } else { [1, 2, 3, 15, 30, 31] };

/// Room for a `sigset_t` on any platform.
type SignalSet = [u64; 16];

unsafe extern "C" {
    fn fork() -> c_int;
    fn close(fd: c_int) -> c_int;
    fn dup2(from: c_int, to: c_int) -> c_int;
    fn signal(number: c_int, handler: extern "C" fn(c_int)) -> usize;
    fn sigprocmask(how: c_int, set: &SignalSet, old: Option<&mut SignalSet>) -> c_int;
    safe fn setsid() -> c_int;
    safe fn kill(pid: c_int, signal: c_int) -> c_int;
}

fn checked(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Closes every descriptor but the standard three.
///
/// # Safety
/// The program must not have opened any of its own.
pub unsafe fn close_inherited() {
    let entries = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<c_int> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for fd in open.into_iter().filter(|&fd| fd > 2) {
        // SAFETY: nothing in this process owns the descriptor.
        unsafe { close(fd) };
    }
}

/// Copies the process. The caller gets the copy's pid, and the copy `None`.
///
/// # Safety
/// The process must have one thread.
pub unsafe fn split_off() -> io::Result<Option<u32>> {
    // SAFETY: with one thread, no lock is held that the copy could never take.
    let pid = checked(unsafe { fork() })?;
    Ok((pid > 0).then_some(pid as u32))
}

/// Leaves the terminal's session, and lets go of the standard streams.
pub fn detach() -> io::Result<()> {
    checked(setsid())?;
    let null = File::options().read(true).write(true).open("/dev/null")?;
    // SAFETY: the standard streams stay open, on another file.
    (0..=2).try_for_each(|fd| checked(unsafe { dup2(null.as_raw_fd(), fd) }).map(drop))
}

/// Opens or creates a file to lock and write, without following a last link or waiting on a FIFO.
pub fn open_to_lock(path: &Path) -> io::Result<File> {
    File::options().read(true).append(true).create(true).custom_flags(OPEN_NO_FOLLOW_NO_BLOCK).open(path)
}

static GROUP: AtomicI32 = AtomicI32::new(0);
static CAUGHT: AtomicI32 = AtomicI32::new(0);

extern "C" fn forward(number: c_int) {
    CAUGHT.store(number, SeqCst);
    let group = GROUP.load(SeqCst);
    if group > 0 {
        // SAFETY: the pointer is to this thread's `errno`, which the interrupted code may be about to read.
        unsafe {
            let errno = *super::errno();
            kill(-group, number);
            // A stopped process acts on a signal only once it runs.
            kill(-group, SIGCONT);
            *super::errno() = errno;
        }
    }
}

extern "C" fn do_nothing(_: c_int) {}

/// Catches the signals that are passed on, whatever the caller ignored or blocked. A child starts with their defaults.
pub fn catch_signals() {
    // SAFETY: the handlers use only atomics and `kill`, and zeroes are the empty set.
    unsafe {
        FORWARDED.into_iter().for_each(|number| _ = signal(number, forward));
        // While this one is ignored, the system discards a child's status.
        signal(SIGCHLD, do_nothing);
        sigprocmask(SIG_SETMASK, &SignalSet::default(), None);
    }
}

/// Sends caught signals to this process group, also one that came before the group existed.
pub fn forward_signals_to(group: u32) {
    GROUP.store(group as c_int, SeqCst);
    if let Some(number) = caught_signal() {
        forward(number);
    }
}

/// The last signal that was caught.
pub fn caught_signal() -> Option<i32> {
    Some(CAUGHT.load(SeqCst)).filter(|&number| number > 0)
}
