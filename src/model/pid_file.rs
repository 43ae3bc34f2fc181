//! What an agent's process leaves beside its logs.

use super::board::Life;
use super::fact::WaitingFor;
use crate::base::time::Time;

/// The pid in a file that is a lock, `SESSION.lock`: its process is whichever holds it.
pub const LOCK_HOLDER: u32 = 0;

/// What an agent's process says of itself, in a file beside the logs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PidFile {
    pub session: String,
    pub cwd: Option<String>,
    pub pid: u32,
    /// The process's start, in the system's own unit.
    pub process_start: Option<u64>,
    /// When the process was certainly running.
    pub written: Option<Time>,
    /// The pid means nothing on another system, in another namespace or on another host.
    /// The system is named as in `std::env::consts::OS`.
    pub system: Option<&'static str>,
    pub pid_namespace: Option<String>,
    pub host: Option<String>,
    /// The tmux pane that it runs in, such as `%7`.
    pub pane: Option<String>,
    /// What it is doing, and since when.
    pub reported: Option<(ReportedState, Time)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReportedState {
    Busy,
    Idle,
    Waiting(WaitingFor),
}

impl PidFile {
    /// A file that says nothing but a pid may be from a container, where that pid lives.
    pub fn is_bare(&self) -> bool {
        self.host.is_none() && self.pid_namespace.is_none() && self.reported.is_none()
    }

    /// A note of where a process once started. Nothing keeps it up, and the session can go on without another.
    pub fn is_only_a_start(&self) -> bool {
        self.host.is_some() && self.reported.is_none()
    }
}

/// The process that a pid file or a lock names, as the system knows it.
#[derive(Clone, Debug, Default)]
pub struct AgentProcess {
    /// For a lock, this has the holder's pid, and counts as written when the lock was taken.
    pub file: PidFile,
    pub is_lock: bool,
    pub presence: Presence,
    /// When it took up another session in place of this one.
    pub moved_on: Option<Time>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Presence {
    #[default]
    Unknown,
    Alive,
    Dead,
    /// Dead, but work after this time would be that of another process, of which nothing is known.
    DeadAfter(Time),
}

impl AgentProcess {
    pub fn life(&self) -> Life {
        match self.presence {
            Presence::Unknown => Life::Unknown,
            Presence::Alive => Life::Alive,
            Presence::Dead | Presence::DeadAfter(_) => Life::Dead,
        }
    }

    /// Whether it says more of a session than another process of that session does.
    pub fn outranks(&self, other: &AgentProcess) -> bool {
        // Of the locks of a session and its subagents, the oldest covers all their work.
        let by_age = self.file.written.cmp(&other.file.written);
        self.life().cmp(&other.life()).then(if self.is_lock { by_age.reverse() } else { by_age }).is_gt()
    }
}
