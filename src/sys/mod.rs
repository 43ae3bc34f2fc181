//! The few C calls that std lacks, a file per platform. Each file has the same functions.
#![allow(unsafe_code)]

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
