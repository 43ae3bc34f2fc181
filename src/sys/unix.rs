//! POSIX calls, as Linux and macOS both have them.

use super::{OPEN_NO_FOLLOW_NO_BLOCK, OnInterrupt, PollCount, WINDOW_SIZE_REQUEST};
use crate::base::hash;
use crate::base::time::{Date, Time};
use std::ffi::{c_char, c_int, c_long, c_short, c_uint, c_ulong};
use std::fs::{File, Metadata};
use std::io::{self, Seek, SeekFrom, Write};
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed};
use std::time::{Duration, Instant};

const SIGINT: c_int = 2;
const SIGALRM: c_int = 14;
const SIGTERM: c_int = 15;
const STDOUT: c_int = 1;

#[repr(C)]
#[derive(Default)]
struct Tm {
    second: c_int,
    minute: c_int,
    hour: c_int,
    day: c_int,
    month: c_int,
    year: c_int,
    weekday: c_int,
    day_of_year: c_int,
    is_dst: c_int,
    offset: c_long,
    zone: Option<std::ptr::NonNull<c_char>>,
}

#[repr(C)]
struct PollFd {
    fd: c_int,
    events: c_short,
    returned: c_short,
}

unsafe extern "C" {
    fn localtime_r(time: &c_long, out: &mut Tm) -> *mut Tm;
    fn mktime(local: &mut Tm) -> c_long;
    fn signal(number: c_int, handler: extern "C" fn(c_int)) -> usize;
    fn ioctl(fd: c_int, request: c_ulong, ...) -> c_int;
    fn poll(fds: &mut PollFd, count: PollCount, timeout_ms: c_int) -> c_int;
    safe fn alarm(seconds: c_uint) -> c_uint;
    safe fn raise(number: c_int) -> c_int;
    safe fn clock() -> c_long;
    safe fn _exit(code: c_int) -> !;
}

/// Seconds that local time is ahead of UTC at that moment.
pub fn utc_offset(time: Time) -> i64 {
    let mut local = Tm::default();
    // SAFETY: both references are valid, and `Tm` has the layout of `struct tm`.
    unsafe { localtime_r(&time.seconds(), &mut local) };
    local.offset
}

/// The moment that local clocks show this date and minute of the day.
pub fn local_time(date: Date, minute: i64) -> Time {
    let [year, month, day, minute] = [date.year - 1900, date.month - 1, date.day, minute].map(|n| n as c_int);
    let mut local =
        Tm { year, month, day, hour: minute / 60, minute: minute % 60, is_dst: -1, ..Tm::default() };
    // SAFETY: `Tm` has the layout of `struct tm`.
    Time::from_seconds(unsafe { mktime(&mut local) })
}

/// The step in which `cpu_time` counts. Here it is too small to matter.
pub const CPU_TICK: Duration = Duration::ZERO;

/// Processor time that this process has used.
pub fn cpu_time() -> Duration {
    Duration::from_micros(clock() as u64)
}

/// The exit code that an interruption asks for, or -1 before there is one.
static ASKED: AtomicI32 = AtomicI32::new(-1);
static EXIT_CODE: AtomicI32 = AtomicI32::new(0);

extern "C" fn exit_now(_: c_int) {
    _exit(EXIT_CODE.load(Relaxed));
}

extern "C" fn ask_to_exit(number: c_int) {
    // An exit that the alarm forces is not a clean one.
    EXIT_CODE.store(128 + number, Relaxed);
    ASKED.store(if number == SIGINT { 0 } else { 128 + number }, Relaxed);
    alarm(1);
}

pub fn on_interrupt(action: OnInterrupt) {
    // SAFETY: the handlers use only atomics and calls that are safe in a handler.
    let handle = |number, handler| _ = unsafe { signal(number, handler) };
    match action {
        OnInterrupt::Exit(code) => {
            EXIT_CODE.store(code.into(), Relaxed);
            handle(SIGINT, exit_now as extern "C" fn(c_int));
        }
        OnInterrupt::Ask => {
            handle(SIGALRM, exit_now);
            [SIGINT, SIGTERM].into_iter().for_each(|number| handle(number, ask_to_exit));
        }
    }
}

/// The exit code, once the program has been asked to end.
pub fn interrupted() -> Option<u8> {
    ASKED.load(Relaxed).try_into().ok()
}

static ASKED_TO_PAUSE: AtomicBool = AtomicBool::new(false);

extern "C" fn ask_to_pause(_: c_int) {
    ASKED_TO_PAUSE.store(true, Relaxed);
}

/// From the first call on, Ctrl-Z waits for the next. That runs `before`, stops the process until it is
/// continued, and returns true.
pub fn pause_if_asked(before: impl FnOnce()) -> bool {
    let (stop, stop_from_terminal) = if cfg!(target_os = "linux") { (19, 20) } else { (17, 18) };
    // SAFETY: the handler only sets an atomic.
    unsafe { signal(stop_from_terminal, ask_to_pause) };
    let is_asked = ASKED_TO_PAUSE.swap(false, Relaxed);
    if is_asked {
        before();
        raise(stop);
    }
    is_asked
}

/// A terminal acts on escape sequences as it is.
pub fn prepare_terminal() {}

/// Columns and rows of the terminal on stdout.
pub fn window_size() -> Option<(usize, usize)> {
    let mut size = [0_u16; 4];
    // SAFETY: the request writes a `struct winsize`, which is four `unsigned short`s.
    let known = unsafe { ioctl(STDOUT, WINDOW_SIZE_REQUEST, size.as_mut_ptr()) } == 0 && size[1] > 0;
    known.then(|| (size[1].into(), size[0].into()))
}

/// Sleeps, but returns an error as soon as stdout's reader hangs up, and early on or after a signal.
pub fn sleep_while_read(duration: Duration) -> io::Result<()> {
    const POLLERR_OR_POLLHUP: c_short = 0x8 | 0x10;
    let mut stdout = PollFd { fd: STDOUT, events: POLLERR_OR_POLLHUP, returned: 0 };
    // After a signal, only a hang-up is still looked for.
    let duration = if interrupted().is_some() { duration.min(Duration::from_millis(1)) } else { duration };
    let timeout_ms = duration.as_micros().div_ceil(1000).try_into().unwrap_or(c_int::MAX);
    let began = Instant::now();
    // SAFETY: `PollFd` has the layout of `struct pollfd`, and the count is 1.
    let failed = unsafe { poll(&mut stdout, 1, timeout_ms) } < 0;
    if failed && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted {
        return Ok(());
    }
    if stdout.returned & POLLERR_OR_POLLHUP != 0 {
        return Err(io::ErrorKind::BrokenPipe.into());
    }
    // On macOS, `poll` comes back at once for a device, a file, or a terminal that holds typed input.
    std::thread::sleep(duration.saturating_sub(began.elapsed()));
    Ok(())
}

pub(super) fn stdout_file() -> ManuallyDrop<File> {
    // SAFETY: stdout is open for as long as the program runs, and this never closes it.
    ManuallyDrop::new(unsafe { File::from_raw_fd(STDOUT) })
}

/// Writes all of it, and waits if stdout does not block. After a failure, a file holds none of it.
pub fn write_stdout(bytes: &[u8]) -> io::Result<()> {
    const POLLOUT: c_short = 0x4;
    let (mut file, mut written) = (stdout_file(), 0);
    while written < bytes.len() {
        match file.write(&bytes[written..]) {
            Ok(count) => written += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                // SAFETY: `PollFd` has the layout of `struct pollfd`, and the count is 1.
                unsafe { poll(&mut PollFd { fd: STDOUT, events: POLLOUT, returned: 0 }, 1, -1) };
            }
            Err(error) => {
                // If the file ends elsewhere, the last bytes are another writer's.
                let end = file.metadata().map(|metadata| metadata.len()).ok();
                if let Some(start) = end
                    .filter(|_| file.stream_position().ok() == end)
                    .and_then(|end| end.checked_sub(written as u64))
                {
                    _ = file.set_len(start).and_then(|()| file.seek(SeekFrom::Start(start)));
                }
                return Err(error);
            }
        }
    }
    Ok(())
}

/// Opens for reading, without following a last link or waiting on a FIFO.
pub fn open_plain(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(OPEN_NO_FOLLOW_NO_BLOCK).open(path)
}

/// Stays the same across renames and links. The birth time tells a file from a later one in its inode.
pub fn file_id(metadata: &Metadata, _path: impl FnOnce() -> std::path::PathBuf) -> u64 {
    hash::mix(metadata.ino(), metadata.created().map_or(metadata.dev(), |born| Time::from(born).0 as u64))
}
