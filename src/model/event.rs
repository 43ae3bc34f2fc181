//! The one event model. The feed and `events` are views of it. No field can hold message text.

use super::fact::{Call, Change, FailedPart, Settings, Status, Subagent, Usage, WaitingFor};
use crate::base::failure::Failure;
use crate::base::paths;
use crate::base::time::Time;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Event {
    pub at: Time,
    /// The same in every run, and in every copy of the record.
    pub id: u64,
    pub origin: Arc<Origin>,
    pub what: What,
}

/// Whose event it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    pub source: &'static str,
    pub session: String,
    /// The session's first working directory.
    pub cwd: String,
    pub subagent: Option<Subagent>,
}

#[derive(Clone, Debug)]
pub enum What {
    TurnStart {
        typed: bool,
    },
    TurnEnd {
        status: Status,
        duration: Duration,
        at_limit: bool,
        /// If it ended well and left no subagent in the background: how long that took, with the turns before
        /// it that did leave one.
        done_in: Option<Duration>,
    },
    ToolStart(Arc<Call>),
    /// `failure` is there if the call failed and no other event reports that.
    ToolEnd {
        call: Arc<Call>,
        outcome: Outcome,
        failure: Option<FailedPart>,
    },
    CommandStart(Arc<Call>),
    CommandEnd {
        call: Arc<Call>,
        outcome: Outcome,
    },
    FileChange(Box<Change>),
    FileRead(String),
    /// Without an id of its own, the event's stands for it.
    Thinking {
        id: Option<String>,
        duration: Option<Duration>,
    },
    Compact {
        tokens_dropped: Option<i64>,
    },
    ApiError {
        http_status: Option<i64>,
    },
    RepoClone {
        repo: String,
        stage: Stage,
    },
    /// `new_wait` is there once per wait, with the calls that the wait is about.
    StateChange {
        state: State,
        waiting_for: Option<WaitingFor>,
        certain: bool,
        new_wait: Option<Vec<Arc<Call>>>,
        /// The agent marks no end of a turn, and one has just been inferred.
        probably_done: bool,
    },
    AgentDisconnected,
    AgentReconnected,
    Port {
        port: u16,
        process: String,
        exposed: bool,
    },
    Usage(Box<Usage>),
    Settings(Box<Settings>),
}

#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub status: Option<Status>,
    pub exit_code: Option<i64>,
    pub duration: Duration,
}

crate::named! {
    /// A kind's place in this list is part of its events' ids, so a new one goes last.
    pub enum EventKind {
        TurnStart = "turn_start", TurnEnd = "turn_end",
        ToolStart = "tool_start", ToolEnd = "tool_end",
        CommandStart = "command_start", CommandEnd = "command_end",
        FileChange = "file_change", FileRead = "file_read",
        Thinking = "thinking", Compact = "compact", ApiError = "api_error", RepoClone = "repo_clone",
        StateChange = "state_change",
        AgentDisconnected = "agent_disconnected", AgentReconnected = "agent_reconnected",
        PortExposed = "port_exposed", PortUnexposed = "port_unexposed",
        Usage = "usage", Settings = "settings"
    }
    pub enum Stage { Starting = "starting", Done = "done", Error = "error" }
    /// Most urgent first.
    pub enum State {
        Waiting = "waiting", Stall = "stall", Failed = "failed", Running = "running", Idle = "idle", Done = "done"
    }
}

/// Where a run's events go, in time order and a few hundred at a time.
pub trait Sink: Send {
    /// Gives the projects' directories before their events, so that they can be told apart from the first line on.
    fn expect(&mut self, _directories: &[&str]) {}

    fn take(&mut self, events: &[Event]) -> Result<(), Failure>;
}

impl Sink for Vec<Event> {
    fn take(&mut self, events: &[Event]) -> Result<(), Failure> {
        self.extend_from_slice(events);
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
pub struct KindSet(u32);

impl KindSet {
    pub fn has(self, kind: EventKind) -> bool {
        self.0 & 1 << kind as u32 != 0
    }
}

impl FromIterator<EventKind> for KindSet {
    fn from_iter<I: IntoIterator<Item = EventKind>>(kinds: I) -> KindSet {
        KindSet(kinds.into_iter().fold(0, |bits, kind| bits | 1 << kind as u32))
    }
}

impl EventKind {
    pub fn is_port(self) -> bool {
        matches!(self, EventKind::PortExposed | EventKind::PortUnexposed)
    }

    /// Whether it comes from watching a session, and is in no log.
    pub fn is_observed(self) -> bool {
        use EventKind::*;
        self.is_port() || matches!(self, StateChange | AgentDisconnected | AgentReconnected)
    }
}

impl Event {
    /// `key` stands for what the event is about; with the kind it makes the id.
    pub fn new(at: Time, key: u64, origin: &Arc<Origin>, what: What) -> Event {
        let id = crate::base::hash::mix(key, what.kind() as u64);
        Event { at, id, origin: origin.clone(), what }
    }
}

impl Origin {
    pub fn project(&self) -> &str {
        paths::base_name(&self.cwd)
    }

    /// 0 for the session itself.
    pub fn depth(&self) -> usize {
        self.subagent.as_ref().map_or(0, |subagent| subagent.depth.unwrap_or(1))
    }
}

impl Outcome {
    pub fn failed(self) -> bool {
        self.status.is_some_and(Status::is_failure)
    }
}

impl What {
    pub fn kind(&self) -> EventKind {
        match self {
            What::TurnStart { .. } => EventKind::TurnStart,
            What::TurnEnd { .. } => EventKind::TurnEnd,
            What::ToolStart(_) => EventKind::ToolStart,
            What::ToolEnd { .. } => EventKind::ToolEnd,
            What::CommandStart(_) => EventKind::CommandStart,
            What::CommandEnd { .. } => EventKind::CommandEnd,
            What::FileChange(_) => EventKind::FileChange,
            What::FileRead(_) => EventKind::FileRead,
            What::Thinking { .. } => EventKind::Thinking,
            What::Compact { .. } => EventKind::Compact,
            What::ApiError { .. } => EventKind::ApiError,
            What::RepoClone { .. } => EventKind::RepoClone,
            What::StateChange { .. } => EventKind::StateChange,
            What::Usage(_) => EventKind::Usage,
            What::Settings(_) => EventKind::Settings,
            What::AgentDisconnected => EventKind::AgentDisconnected,
            What::AgentReconnected => EventKind::AgentReconnected,
            What::Port { exposed: true, .. } => EventKind::PortExposed,
            What::Port { exposed: false, .. } => EventKind::PortUnexposed,
        }
    }
}
