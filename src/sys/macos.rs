//! The constants of macOS, and what it tells of processes through `libproc`.

use super::Process;
use crate::base::time::Time;
use std::ffi::{CStr, c_int, c_uint, c_ulong};
use std::io;

pub(super) type PollCount = c_uint;
pub(super) const WINDOW_SIZE_REQUEST: c_ulong = 0x4008_7468;
pub(super) const OPEN_NO_FOLLOW_NO_BLOCK: c_int = 0x100 | 0x4;

/// `struct proc_bsdinfo`
#[repr(C)]
#[derive(Default)]
struct ProcessInfo {
    flags: u32,
    status: u32,
    ids_and_names: [u32; 28],
    start_seconds: u64,
    start_micros: u64,
}

unsafe extern "C" {
    fn proc_pidinfo(pid: c_int, flavor: c_int, arg: u64, out: &mut ProcessInfo, size: c_int) -> c_int;
    fn gethostname(out: *mut u8, size: usize) -> c_int;
    safe fn __error() -> *mut c_int;
}

pub(super) fn errno() -> *mut c_int {
    __error()
}

/// The process with this id, unless there is none or it is a zombie.
pub fn process(pid: u32) -> Option<Process> {
    const PROC_PIDTBSDINFO: c_int = 3;
    const ESRCH: i32 = 3;
    const SSTOP: u32 = 4;
    const SZOMB: u32 = 5;
    let pid = c_int::try_from(pid).ok().filter(|&pid| pid > 0)?;
    let (mut info, size) = (ProcessInfo::default(), size_of::<ProcessInfo>() as c_int);
    // SAFETY: `ProcessInfo` has the layout that this flavor writes, and `size` is its size.
    if unsafe { proc_pidinfo(pid, PROC_PIDTBSDINFO, 0, &mut info, size) } != size {
        // A zombie is not found either. Another user's process is found, and refused.
        return (io::Error::last_os_error().raw_os_error() != Some(ESRCH)).then(Process::default);
    }
    let start = Some(info.start_seconds * 1_000_000 + info.start_micros);
    (info.status != SZOMB).then_some(Process { start, stopped: info.status == SSTOP })
}

/// When a process with this `start` began. Its unit is a microsecond since 1970.
pub fn start_time(start: u64) -> Option<Time> {
    start.try_into().ok().map(Time)
}

pub fn host_name() -> Option<String> {
    let mut name = [0; 257];
    // SAFETY: the size is the buffer's.
    let is_known = unsafe { gethostname(name.as_mut_ptr(), name.len()) } == 0;
    Some(CStr::from_bytes_until_nul(&name).ok().filter(|_| is_known)?.to_str().ok()?.into())
}
