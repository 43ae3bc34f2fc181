//! Who holds a file's `flock`. The file is never opened: whoever holds it for an instant can make its owner fail.

use super::linux::{entries, process};
use std::collections::{HashMap, HashSet};
use std::ffi::{CString, c_char, c_int};
use std::fs::{self, Metadata};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

unsafe extern "C" {
    fn statfs(path: *const c_char, answer: *mut [u64; 15]) -> c_int;
}

pub const LISTS_LOCKS: bool = true;

/// A device and an inode.
type FileId = (u64, u64);

/// One look at the system's locks, taken when it is first needed.
#[derive(Default)]
pub struct LockTable {
    /// Each device and pid, by inode.
    locks: Option<HashMap<u64, HashSet<(u64, u32)>>>,
    is_readable: bool,
    /// The links in `/proc` to a process's open files.
    descriptors: HashMap<u32, HashMap<FileId, PathBuf>>,
}

pub struct Holder {
    pub pid: u32,
    pub start: u64,
    file: FileId,
    /// Another user's descriptors cannot be seen.
    descriptor: Option<PathBuf>,
}

fn id(metadata: Metadata) -> FileId {
    (metadata.dev(), metadata.ino())
}

impl LockTable {
    pub fn holder(&mut self, lock: &Path) -> Option<Holder> {
        let file = id(lock.symlink_metadata().ok()?);
        self.read();
        self.locks.as_ref()?.get(&file.1)?.iter().find_map(|&(device, pid)| {
            let open_files = self.descriptors.entry(pid).or_insert_with(|| {
                let links = entries(format!("/proc/{pid}/fd"));
                links.filter_map(|link| Some((id(link.metadata().ok()?), link))).collect()
            });
            let descriptor = open_files.get(&file).cloned();
            // On overlayfs and btrfs the table names another device than `stat` does.
            let is_this_file = descriptor.is_some() || device == file.0;
            is_this_file.then_some(Holder { pid, start: process(pid)?.start?, file, descriptor })
        })
    }

    /// Whether a lock that has no holder here has none at all. A container does not see the processes outside
    /// it, and no machine sees those of another.
    pub fn is_complete_for(&mut self, lock: &Path) -> bool {
        const FIRST_PID_NAMESPACE: &str = "pid:[4026531836]";
        self.read();
        let is_listed = |it: Metadata| self.locks.as_ref().is_some_and(|locks| locks.contains_key(&it.ino()));
        self.is_readable
            && !lock.symlink_metadata().is_ok_and(is_listed)
            && fs::read_link("/proc/self/ns/pid").is_ok_and(|own| own == Path::new(FIRST_PID_NAMESPACE))
            && is_on_local_disk(lock)
    }

    /// A reading skips lines while locks change, so it is repeated until two agree.
    fn read(&mut self) {
        const MOST_READINGS: usize = 8;
        if self.locks.is_some() {
            return;
        }
        let (locks, mut last) = (self.locks.insert(HashMap::new()), None);
        for _ in 0..MOST_READINGS {
            let mut text = String::with_capacity(16 << 10);
            self.is_readable =
                fs::File::open("/proc/locks").and_then(|mut it| it.read_to_string(&mut text)).is_ok();
            for ((device, inode), pid) in text.lines().filter_map(parse_lock) {
                locks.entry(inode).or_default().insert((device, pid));
            }
            if last.as_ref() == Some(&text) {
                break;
            }
            last = Some(text);
        }
    }
}

impl Holder {
    pub fn still_holds(&self, lock: &Path) -> bool {
        let is_the_file = |path: &Path| path.metadata().is_ok_and(|it| id(it) == self.file);
        let lives = || process(self.pid).is_some_and(|it| it.start == Some(self.start));
        is_the_file(lock) && self.descriptor.as_deref().map_or_else(lives, is_the_file)
    }
}

/// The file and the pid in a line of `/proc/locks`, if that is of an exclusive `flock` that is held.
fn parse_lock(line: &str) -> Option<(FileId, u32)> {
    let [_, "FLOCK", _, "WRITE", pid, file, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let [major, minor, inode] = file.split(':').collect::<Vec<_>>()[..] else { return None };
    let (major, minor) = (u64::from_str_radix(major, 16).ok()?, u64::from_str_radix(minor, 16).ok()?);
    // As the C library's `makedev`, for the kernel's 12 and 20 bits.
    let device = major << 8 | minor & 0xff | (minor & !0xff) << 12;
    Some(((device, inode.parse().ok()?), pid.parse().ok()?))
}

fn is_on_local_disk(path: &Path) -> bool {
    // ext4, XFS, btrfs, ZFS, F2FS, bcachefs, tmpfs and overlayfs.
    const LOCAL: [u64; 8] =
        [0xef53, 0x5846_5342, 0x9123_683e, 0x2fc1_2fc1, 0xf2f5_2010, 0xca45_1a4e, 0x0102_1994, 0x794c_7630];
    let Ok(path) = CString::new(path.as_os_str().as_bytes()) else { return false };
    let mut answer = [0; 15];
    // SAFETY: the path ends in a NUL, and a `struct statfs` is 15 words, of which the first is the type.
    unsafe { statfs(path.as_ptr(), &raw mut answer) == 0 && LOCAL.contains(&answer[0]) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_held_exclusive_flock_is_a_lock() {
        for (line, wanted) in [
            ("3: FLOCK  ADVISORY  WRITE 41 fe:00:77 0 EOF", Some(((0xfe00, 77), 41))),
            ("3: FLOCK  ADVISORY  WRITE 41 103:1a2:77 0 EOF", Some(((0x11_03a2, 77), 41))),
            ("3: -> FLOCK  ADVISORY  WRITE 42 fe:00:77 0 EOF", None),
            ("3: FLOCK  ADVISORY  READ 41 fe:00:77 0 EOF", None),
            ("3: POSIX  ADVISORY  WRITE 41 fe:00:77 0 EOF", None),
            ("3: FLOCK  ADVISORY  WRITE 41 <none>:0 0 EOF", None),
            ("3: FLOCK  ADVISORY  WRITE", None),
        ] {
            assert_eq!(parse_lock(line), wanted, "{line}");
        }
    }
}
