//! Linux's constants, and what it tells of processes through `/proc`.

use super::Process;
use std::ffi::{c_int, c_ulong};
use std::fs;

pub(super) const WINDOW_SIZE_REQUEST: c_ulong = 0x5413;
pub(super) const OPEN_NO_FOLLOW_NO_BLOCK: c_int =
    0x800 | if cfg!(target_arch = "aarch64") { 0x8000 } else { 0x20000 };

unsafe extern "C" {
    safe fn kill(pid: c_int, signal: c_int) -> c_int;
}

/// The process with this id, unless there is none or it is a zombie.
pub fn process(pid: u32) -> Option<Process> {
    const EPERM: i32 = 1;
    let Ok(stat) = fs::read(format!("/proc/{pid}/stat")) else {
        // `/proc` may be missing, or hide other users' processes.
        let pid = c_int::try_from(pid).ok().filter(|&pid| pid > 0)?;
        let exists = kill(pid, 0) == 0 || std::io::Error::last_os_error().raw_os_error() == Some(EPERM);
        return exists.then(Process::default);
    };
    let stat = String::from_utf8_lossy(&stat);
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    let state = fields.next().filter(|&state| state != "Z" && state != "X")?;
    Some(Process {
        start: fields.nth(18).and_then(|ticks| ticks.parse().ok()),
        stopped: matches!(state, "T" | "t"),
    })
}
