//! The same functions as on the other platforms, from `kernel32` and `ntdll`.

use super::{OnInterrupt, Process};
use crate::base::hash;
use crate::base::time::{Date, Time};
use std::fs::{File, Metadata};
use std::io::{self, Write, stdout};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsHandle, BorrowedHandle, HandleOrNull, OwnedHandle};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// `SYSTEMTIME`
#[repr(C)]
#[derive(Default)]
struct Calendar {
    year: u16,
    month: u16,
    weekday: u16,
    day: u16,
    hour: u16,
    minute: u16,
    second: u16,
    millisecond: u16,
}

/// `CONSOLE_SCREEN_BUFFER_INFO`
#[repr(C)]
#[derive(Default)]
struct Console {
    size_cursor_and_attributes: [u16; 5],
    left: i16,
    top: i16,
    right: i16,
    bottom: i16,
    largest_size: [i16; 2],
}

/// `FILE_PIPE_LOCAL_INFORMATION`
#[repr(C)]
#[derive(Default)]
struct Pipe {
    kind_counts_and_quotas: [u32; 8],
    state: u32,
    end: u32,
}

/// A `FILETIME`, in tenths of a microsecond.
type Ticks = u64;
/// Null stands for the system's time zone.
type Zone = Option<&'static u8>;

// Each `safe` function takes only references and live handles, so no call of it can go wrong.
#[link(name = "kernel32")]
unsafe extern "system" {
    fn SystemTimeToTzSpecificLocalTime(zone: Zone, utc: &Calendar, local: &mut Calendar) -> i32;
    fn TzSpecificLocalTimeToSystemTime(zone: Zone, local: &Calendar, utc: &mut Calendar) -> i32;
    fn GetComputerNameExW(format: i32, out: *mut u16, length: &mut u32) -> i32;
    safe fn GetCurrentProcess() -> BorrowedHandle<'static>;
    safe fn OpenProcess(access: u32, inherit: i32, pid: u32) -> HandleOrNull;
    safe fn GetExitCodeProcess(process: BorrowedHandle, code: &mut u32) -> i32;
    safe fn GetProcessTimes(
        process: BorrowedHandle,
        created: &mut Ticks,
        exited: &mut Ticks,
        kernel: &mut Ticks,
        user: &mut Ticks,
    ) -> i32;
    safe fn SetConsoleCtrlHandler(handler: extern "system" fn(u32) -> i32, add: i32) -> i32;
    safe fn GetConsoleScreenBufferInfo(console: BorrowedHandle, out: &mut Console) -> i32;
    safe fn GetConsoleMode(console: BorrowedHandle, mode: &mut u32) -> i32;
    safe fn SetConsoleMode(console: BorrowedHandle, mode: u32) -> i32;
}

#[link(name = "ntdll")]
unsafe extern "system" {
    /// `status` is an `IO_STATUS_BLOCK`.
    fn NtQueryInformationFile(
        file: BorrowedHandle,
        status: &mut [usize; 2],
        out: &mut Pipe,
        size: u32,
        class: i32,
    ) -> i32;
}

/// Takes a count of seconds to UTC or from it. One that the system cannot convert stays as it is.
fn convert(seconds: i64, call: unsafe extern "system" fn(Zone, &Calendar, &mut Calendar) -> i32) -> i64 {
    let (date, clock) = (Date::from_days(seconds.div_euclid(86_400)), seconds.rem_euclid(86_400));
    let [year, month, day, hour, minute, second] =
        [date.year, date.month, date.day, clock / 3600, clock / 60 % 60, clock % 60]
            .map(|part| part.try_into().unwrap_or(0));
    let mut to = Calendar::default();
    // SAFETY: the zone is null, and `Calendar` has the layout of `SYSTEMTIME`.
    if unsafe { call(None, &Calendar { year, month, day, hour, minute, second, ..to }, &mut to) } == 0 {
        return seconds;
    }
    let [year, month, day, hour, minute, second] =
        [to.year, to.month, to.day, to.hour, to.minute, to.second].map(i64::from);
    Date { year, month, day }.days() * 86_400 + hour * 3600 + minute * 60 + second
}

/// Seconds that local time is ahead of UTC at that moment.
pub fn utc_offset(time: Time) -> i64 {
    const END_OF_9999: i64 = 253_402_300_799;
    let seconds = time.seconds().clamp(0, END_OF_9999);
    convert(seconds, SystemTimeToTzSpecificLocalTime) - seconds
}

/// The moment that local clocks show this date and minute of the day.
pub fn local_time(date: Date, minute: i64) -> Time {
    Time::from_seconds(convert(date.days() * 86_400 + minute * 60, TzSpecificLocalTimeToSystemTime))
}

/// When a process was created, and the processor time that it has used.
fn times(process: BorrowedHandle) -> Option<(Ticks, Ticks)> {
    let [mut created, mut exited, mut kernel, mut user] = [0; 4];
    let is_known = GetProcessTimes(process, &mut created, &mut exited, &mut kernel, &mut user) != 0;
    is_known.then_some((created, kernel + user))
}

/// The step in which `cpu_time` counts.
pub const CPU_TICK: Duration = Duration::from_micros(15_625);

/// Processor time that this process has used.
pub fn cpu_time() -> Duration {
    Duration::from_micros(times(GetCurrentProcess()).map_or(0, |(_, used)| used / 10))
}

/// The process with this id, unless there is none or it has exited.
pub fn process(pid: u32) -> Option<Process> {
    const PROCESS_QUERY_LIMITED_INFORMATION: u32 = 0x1000;
    const ERROR_INVALID_PARAMETER: i32 = 87;
    const STILL_ACTIVE: u32 = 259;
    let Ok(handle) = OwnedHandle::try_from(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, pid)) else {
        // Another user's process is found, and refused.
        let exists = io::Error::last_os_error().raw_os_error() != Some(ERROR_INVALID_PARAMETER);
        return exists.then(Process::default);
    };
    let mut code = STILL_ACTIVE;
    GetExitCodeProcess(handle.as_handle(), &mut code);
    let start = times(handle.as_handle()).map(|(created, _)| created);
    (code == STILL_ACTIVE).then_some(Process { start, stopped: false })
}

/// When a process with this `start` began. Its unit is a tenth of a microsecond since 1601.
pub fn start_time(start: u64) -> Option<Time> {
    const MICROS_UNTIL_1970: i64 = 11_644_473_600_000_000;
    Some(Time((start / 10) as i64 - MICROS_UNTIL_1970))
}

pub fn host_name() -> Option<String> {
    const DNS_HOST_NAME: i32 = 1;
    let mut name = [0; 256];
    let mut length = name.len() as u32;
    // SAFETY: the length is the buffer's.
    let is_known = unsafe { GetComputerNameExW(DNS_HOST_NAME, name.as_mut_ptr(), &mut length) } != 0;
    is_known.then(|| String::from_utf16_lossy(&name[..length as usize]))
}

/// What an interruption does, and the thread whose sleep it ends.
static ON_INTERRUPT: OnceLock<(OnInterrupt, Thread)> = OnceLock::new();
/// The exit code that an interruption asks for.
static ASKED: OnceLock<u8> = OnceLock::new();

/// The system calls this on a new thread.
extern "system" fn handle_interrupt(event: u32) -> i32 {
    const CTRL_C_EVENT: u32 = 0;
    const TERMINATED: u8 = 143;
    let code = match ON_INTERRUPT.wait() {
        (OnInterrupt::Exit(code), _) if event == CTRL_C_EVENT => *code,
        (OnInterrupt::Exit(_), _) => TERMINATED,
        (OnInterrupt::Ask, sleeper) => {
            let code = *ASKED.get_or_init(|| if event == CTRL_C_EVENT { 0 } else { TERMINATED });
            sleeper.unpark();
            thread::sleep(Duration::from_secs(1));
            code
        }
    };
    std::process::exit(code.into())
}

pub fn on_interrupt(action: OnInterrupt) {
    if ON_INTERRUPT.set((action, thread::current())).is_ok() {
        SetConsoleCtrlHandler(handle_interrupt, 1);
    }
}

/// The exit code, once the program has been asked to end.
pub fn interrupted() -> Option<u8> {
    ASKED.get().copied()
}

/// A console has no Ctrl-Z.
pub fn pause_if_asked(_before: impl FnOnce()) -> bool {
    false
}

/// Has a console on stdout act on escape sequences.
pub fn prepare_terminal() {
    const PROCESSED_OUTPUT_AND_VIRTUAL_TERMINAL: u32 = 0x1 | 0x4;
    let mut mode = 0;
    if GetConsoleMode(stdout().as_handle(), &mut mode) != 0 {
        SetConsoleMode(stdout().as_handle(), mode | PROCESSED_OUTPUT_AND_VIRTUAL_TERMINAL);
    }
}

/// Columns and rows of the terminal on stdout.
pub fn window_size() -> Option<(usize, usize)> {
    let mut console = Console::default();
    let is_known = GetConsoleScreenBufferInfo(stdout().as_handle(), &mut console) != 0;
    let span = |first: i16, last: i16| usize::from(last.abs_diff(first)) + 1;
    is_known.then(|| (span(console.left, console.right), span(console.top, console.bottom)))
}

/// Whether stdout is a pipe whose reader has gone. Asking by an empty write could pass for the pipe's end.
fn has_hung_up() -> bool {
    const FILE_PIPE_LOCAL_INFORMATION: i32 = 24;
    const DISCONNECTED: u32 = 1;
    const CLOSING: u32 = 4;
    let (mut pipe, size) = (Pipe::default(), size_of::<Pipe>() as u32);
    // SAFETY: `Pipe` has the layout that this class writes, and `size` is its size.
    let status = unsafe {
        NtQueryInformationFile(
            stdout().as_handle(),
            &mut [0; 2],
            &mut pipe,
            size,
            FILE_PIPE_LOCAL_INFORMATION,
        )
    };
    status == 0 && matches!(pipe.state, DISCONNECTED | CLOSING)
}

/// Sleeps, but returns an error soon after stdout's reader hangs up, and early on an interruption.
pub fn sleep_while_read(duration: Duration) -> io::Result<()> {
    const LOOK_EVERY: Duration = Duration::from_millis(200);
    let began = Instant::now();
    loop {
        thread::park_timeout(duration.saturating_sub(began.elapsed()).min(LOOK_EVERY));
        if has_hung_up() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        if interrupted().is_some() || began.elapsed() >= duration {
            return Ok(());
        }
    }
}

/// Through std, which converts the text for a console.
pub fn write_stdout(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush())
}

/// Opens for reading, without following a last link.
pub fn open_plain(path: &Path) -> io::Result<File> {
    const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x20_0000;
    File::options().read(true).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(path)
}

/// A file is known by its path, since a listing gives no index and files can share a birth time.
/// So a renamed log is a copy of the old one, and a replaced log is one that was rewritten.
pub fn file_id(_metadata: &Metadata, path: impl FnOnce() -> PathBuf) -> u64 {
    // Mixed again, since ids share tables with the plain hashes of paths.
    hash::mix(1, hash::of(path().as_os_str().as_encoded_bytes()))
}
