//! Linux's constants, and what it tells of processes through `/proc`.

use super::{Listener, Process};
use crate::base::time::Time;
use std::collections::{HashMap, HashSet};
use std::ffi::{CString, OsStr, OsString, c_char, c_int, c_ulong};
use std::fs;
use std::io::Read;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(super) type PollCount = c_ulong;
pub(super) const WINDOW_SIZE_REQUEST: c_ulong = 0x5413;
pub(super) const OPEN_NO_FOLLOW_NO_BLOCK: c_int =
    0x800 | if cfg!(target_arch = "aarch64") { 0x8000 } else { 0x20000 };

/// A `cpu_set_t`.
type Cores = [u64; 16];

unsafe extern "C" {
    safe fn sched_getcpu() -> c_int;
    fn sched_getaffinity(thread: c_int, size: usize, cores: &mut Cores) -> c_int;
    fn sched_setaffinity(thread: c_int, size: usize, cores: &Cores) -> c_int;
    safe fn kill(pid: c_int, signal: c_int) -> c_int;
    safe fn __errno_location() -> *mut c_int;
    fn ioctl(fd: c_int, request: c_ulong, ...) -> c_int;
    safe fn inotify_init1(flags: c_int) -> c_int;
    fn inotify_add_watch(descriptor: c_int, path: *const c_char, mask: u32) -> c_int;
}

/// The kernel's reports of which files in some folders have changed. They may be incomplete, or absent.
pub struct Hints(Option<fs::File>);

impl Hints {
    pub fn open() -> Hints {
        const NO_BLOCK_CLOSE_ON_EXEC: c_int = 0x800 | 0x8_0000;
        let descriptor = inotify_init1(NO_BLOCK_CLOSE_ON_EXEC);
        // SAFETY: the descriptor is new, and nothing else owns it.
        Hints((descriptor >= 0).then(|| unsafe { fs::File::from_raw_fd(descriptor) }))
    }

    /// Returns the number by which `take` will name the folder.
    pub fn ask_about(&self, folder: &Path) -> Option<i32> {
        const WRITTEN_MOVED_IN_OR_CREATED: u32 = 0x2 | 0x80 | 0x100;
        let path = CString::new(folder.as_os_str().as_bytes()).ok()?;
        // SAFETY: the path ends in a NUL.
        let number = unsafe {
            inotify_add_watch(self.0.as_ref()?.as_raw_fd(), path.as_ptr(), WRITTEN_MOVED_IN_OR_CREATED)
        };
        (number >= 0).then_some(number)
    }

    /// The folder and name of each file that has changed since the last call.
    pub fn take(&self) -> HashSet<(i32, OsString)> {
        let (mut changed, mut buffer) = (HashSet::new(), [0; 16 << 10]);
        // A queue that is filled as fast as it is read is left for the next call.
        for _ in 0..64 {
            let Some(Ok(filled @ 1..)) = self.0.as_ref().map(|mut file| file.read(&mut buffer)) else {
                break;
            };
            let mut rest = &buffer[..filled];
            // A `struct inotify_event` is four numbers: the folder's first, and last the length of the padded name.
            while let Some((&[a, b, c, d, .., w, x, y, z], after)) = rest.split_first_chunk::<16>()
                && let Some((name, after)) = after.split_at_checked(u32::from_ne_bytes([w, x, y, z]) as usize)
            {
                let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
                changed.insert((i32::from_ne_bytes([a, b, c, d]), OsStr::from_bytes(name).into()));
                rest = after;
            }
        }
        changed
    }
}

pub(super) fn errno() -> *mut c_int {
    __errno_location()
}

/// How many bytes in the pipe on stdout its reader has not taken. Anything but a pipe has none.
pub fn unread_output() -> usize {
    const FIONREAD: c_ulong = 0x541b;
    let is_pipe = super::stdout_file().metadata().is_ok_and(|metadata| metadata.file_type().is_fifo());
    let mut count: c_int = 0;
    // SAFETY: the request writes an `int`.
    if is_pipe && unsafe { ioctl(1, FIONREAD, &raw mut count) } == 0 { count as usize } else { 0 }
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
    parse_stat(&stat).map(|(process, _)| process)
}

/// A living process, and the id of its session.
fn parse_stat(stat: &[u8]) -> Option<(Process, u32)> {
    let stat = String::from_utf8_lossy(stat);
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    let state = fields.next().filter(|&state| state != "Z" && state != "X")?;
    let session = fields.nth(2).and_then(|id| id.parse().ok()).unwrap_or_default();
    let start = fields.nth(15).and_then(|ticks| ticks.parse().ok());
    Some((Process { start, stopped: matches!(state, "T" | "t") }, session))
}

/// When a process with this `start` began. Its unit is a hundredth of a second since the boot.
pub fn start_time(start: u64) -> Option<Time> {
    let uptime = fs::read_to_string("/proc/uptime").ok()?.split(' ').next()?.replace('.', "").parse().ok()?;
    let since_boot = |hundredths: u64| Duration::from_millis(hundredths.saturating_mul(10));
    Some(Time::now() - since_boot(uptime) + since_boot(start))
}

pub(super) fn entries(folder: String) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// `None` if the process is gone, or the kernel does not say.
fn children(pid: u32) -> Option<Vec<u32>> {
    let lists: Vec<String> = entries(format!("/proc/{pid}/task"))
        .filter_map(|task| fs::read_to_string(task.join("children")).ok())
        .collect();
    let pids = lists.iter().flat_map(|list| list.split_whitespace()).filter_map(|child| child.parse().ok());
    (!lists.is_empty()).then(|| pids.collect())
}

/// The living children of a process that lead a session of their own, each with its `start`.
pub fn leading_children(parent: u32) -> Option<Vec<(u32, u64)>> {
    let leader = |pid: u32| {
        let (process, session) = parse_stat(&fs::read(format!("/proc/{pid}/stat")).ok()?)?;
        (session == pid).then_some((pid, process.start?))
    };
    Some(children(parent)?.into_iter().filter_map(leader).collect())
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
    let children = |pid| children(pid).unwrap_or_default();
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

pub fn current_core() -> Option<usize> {
    usize::try_from(sched_getcpu()).ok().filter(|&core| core < 8 * size_of::<Cores>())
}

/// Moves this thread off that core, and then leaves it free again. Left alone, a new thread may share its
/// parent's core for a third of a whole replay.
pub fn leave_core(core: usize) {
    let mut allowed = Cores::default();
    // SAFETY: the size is that of the set, and thread 0 is the caller.
    unsafe {
        if sched_getaffinity(0, size_of::<Cores>(), &mut allowed) == 0 {
            let mut others = allowed;
            others[core / 64] &= !(1 << (core % 64));
            sched_setaffinity(0, size_of::<Cores>(), &others);
            sched_setaffinity(0, size_of::<Cores>(), &allowed);
        }
    }
}
