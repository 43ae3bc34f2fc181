//! The few C calls that std lacks, a file per platform. Each platform has the same functions.
#![allow(unsafe_code)]

// Constants and layouts differ between systems and between processors, and a wrong one would fail silently.
#[cfg(not(any(
    windows,
    all(
        any(target_os = "linux", target_os = "macos"),
        any(target_arch = "x86_64", target_arch = "aarch64"),
        target_pointer_width = "64"
    )
)))]
compile_error!(
    "agentwatch builds on Windows, and on Linux and macOS for x86-64 and aarch64; src/sys lacks this target"
);

pub mod cores;
#[cfg(unix)]
pub mod supervise;
#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use unix::*;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(target_os = "linux")]
mod linux_locks;
#[cfg(target_os = "linux")]
pub use linux_locks::*;

#[cfg(target_os = "macos")]
mod macos;
#[cfg(target_os = "macos")]
pub use macos::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;

#[cfg(not(target_os = "linux"))]
mod not_linux;
#[cfg(not(target_os = "linux"))]
pub use not_linux::*;

#[cfg(test)]
mod tests;

/// What Ctrl-C does.
pub enum OnInterrupt {
    /// End at once, with this code.
    Exit(u8),
    /// Let `interrupted` say so, and end after a second if the program has not. Being told to terminate counts too.
    Ask,
}

/// What the system says of a process id.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Process {
    /// When it started, in the system's own unit, where that is known. It tells a process from a later one with its id.
    pub start: Option<u64>,
    pub stopped: bool,
}

/// A TCP port that a process listens on.
pub struct Listener {
    /// Which of the processes asked about it descends from.
    pub ancestor: u32,
    pub process: String,
    pub port: u16,
}

/// What follows the first `=` in an argument, byte for byte.
pub fn after_equals(argument: &std::ffi::OsStr) -> Option<&std::ffi::OsStr> {
    let bytes = argument.as_encoded_bytes();
    let value = &bytes[bytes.iter().position(|&byte| byte == b'=')? + 1..];
    // SAFETY: an `OsStr` may be split straight after an ASCII character.
    Some(unsafe { std::ffi::OsStr::from_encoded_bytes_unchecked(value) })
}
