//! Linux's constants, and what it tells of processes through `/proc`.

use super::{Listener, Process};
use crate::time::Time;
use std::collections::HashMap;
use std::ffi::{OsStr, c_int, c_uint, c_ulong};
use std::fs;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::time::Duration;

pub(super) type PollCount = c_ulong;
pub(super) const WINDOW_SIZE_REQUEST: c_ulong = 0x5413;
pub(super) const OPEN_NO_FOLLOW_NO_BLOCK: c_int =
    0x800 | if cfg!(target_arch = "aarch64") { 0x8000 } else { 0x20000 };

/// A `cpu_set_t`.
type Cores = [u64; 16];

unsafe extern "C" {
    safe fn kill(pid: c_int, signal: c_int) -> c_int;
    fn statx(folder: c_int, name: *const u8, flags: c_int, mask: c_uint, out: &mut [i64; 32]) -> c_int;
    safe fn sched_getcpu() -> c_int;
    fn sched_getaffinity(thread: c_int, size: usize, cores: &mut Cores) -> c_int;
    fn sched_setaffinity(thread: c_int, size: usize, cores: &Cores) -> c_int;
}

/// A way to ask for the size and time of many files in one folder, without walking the path to each.
pub fn sizes_in(folder: &Path) -> impl FnMut(&OsStr) -> Option<(u64, Time)> + use<> {
    const AT_SYMLINK_NOFOLLOW: c_int = 0x100;
    const SIZE_AND_TIME: c_uint = 0x200 | 0x40;
    let (folder, mut c_name, mut words) = (super::open_plain(folder).ok(), Vec::new(), [0; 32]);
    move |name| {
        c_name.clear();
        c_name.extend(name.as_encoded_bytes());
        c_name.push(0);
        let folder = folder.as_ref()?.as_raw_fd();
        // SAFETY: the name ends in a NUL, and a `struct statx` is 32 words.
        let found =
            unsafe { statx(folder, c_name.as_ptr(), AT_SYMLINK_NOFOLLOW, SIZE_AND_TIME, &mut words) } == 0;
        let [size, seconds, nanos] = [words[5], words[14], words[15]];
        found
            .then(|| (size as u64, Time::from_seconds(seconds) + Duration::from_nanos((nanos as u32).into())))
    }
}

/// What a new thread calls to run beside this one. Left alone, the scheduler may keep both on one core
/// for longer than a whole replay takes.
pub(super) fn spread() -> impl Fn() + Copy + Send {
    let busy = usize::try_from(sched_getcpu()).ok().filter(|&core| core < 8 * size_of::<Cores>());
    move || {
        let mut allowed = Cores::default();
        // SAFETY: the size is that of the set, and thread 0 is the caller.
        unsafe {
            if let (Some(busy), 0) = (busy, sched_getaffinity(0, size_of::<Cores>(), &mut allowed)) {
                let mut others = allowed;
                others[busy / 64] &= !(1 << (busy % 64));
                // Once it has moved, it is free again.
                [others, allowed]
                    .iter()
                    .for_each(|cores| _ = sched_setaffinity(0, size_of::<Cores>(), cores));
            }
        }
    }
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

/// When a process with this `start` began. Its unit is a hundredth of a second since the boot.
pub fn start_time(start: u64) -> Option<Time> {
    let uptime = fs::read_to_string("/proc/uptime").ok()?.split('.').next()?.parse().ok()?;
    Some(Time::now() - Duration::from_secs(uptime) + Duration::from_secs(start / 100))
}

/// This machine and this pid namespace, as Claude Code spells them.
pub fn pid_namespace() -> Option<String> {
    let machine = fs::read_to_string("/etc/machine-id").unwrap_or_default();
    Some(format!("linux:{}:{}", machine.trim(), fs::read_link("/proc/self/ns/pid").ok()?.display()))
}

pub fn host_name() -> Option<String> {
    Some(fs::read_to_string("/proc/sys/kernel/hostname").ok()?.trim().into())
}

pub const LISTS_PORTS: bool = true;

/// The ports that descendants of these processes listen on.
pub fn listeners(ancestors: &[u32]) -> Vec<Listener> {
    let entries =
        |folder: String| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let children = |pid: u32| -> Vec<u32> {
        let lists = entries(format!("/proc/{pid}/task"))
            .filter_map(|task| fs::read_to_string(task.join("children")).ok());
        lists
            .collect::<Vec<_>>()
            .join(" ")
            .split_whitespace()
            .filter_map(|child| child.parse().ok())
            .collect()
    };
    let mut queue: Vec<(u32, u32)> = ancestors
        .iter()
        .flat_map(|&ancestor| children(ancestor).into_iter().map(move |pid| (ancestor, pid)))
        .collect();
    let ports = if queue.is_empty() { HashMap::new() } else { listening_ports() };
    let mut listeners = Vec::new();
    while let Some((ancestor, pid)) = queue.pop() {
        queue.extend(children(pid).into_iter().map(|child| (ancestor, child)));
        let targets =
            entries(format!("/proc/{pid}/fd")).filter_map(|descriptor| fs::read_link(descriptor).ok());
        for &port in targets.filter_map(|target| ports.get(target.to_str()?)) {
            let name = fs::read(format!("/proc/{pid}/comm")).unwrap_or_default();
            listeners.push(Listener {
                ancestor,
                process: String::from_utf8_lossy(&name).trim_end().into(),
                port,
            });
        }
    }
    listeners
}

/// By the target of the descriptor's link in `/proc`.
fn listening_ports() -> HashMap<String, u16> {
    const LISTEN: &str = "0A";
    let tables =
        ["/proc/net/tcp", "/proc/net/tcp6"].map(|table| fs::read_to_string(table).unwrap_or_default());
    let listening = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, address, _, LISTEN, _, _, _, _, _, inode, ..] => {
            Some((format!("socket:[{inode}]"), u16::from_str_radix(address.rsplit(':').next()?, 16).ok()?))
        }
        _ => None,
    };
    tables.iter().flat_map(|table| table.lines()).filter_map(listening).collect()
}
