//! What an agent's process leaves beside its logs.

use super::fact::WaitingFor;
use crate::base::time::Time;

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
