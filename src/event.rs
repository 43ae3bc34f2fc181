//! The one event model. The feed and `events` are views of it. No field can hold message text.

use crate::fact::{Call, Change, Status, Subagent, WaitingFor};
use crate::paths;
use crate::time::Time;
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
    },
    ToolStart(Arc<Call>),
    /// `failure` is its line in the feed, unless another event has that.
    ToolEnd {
        call: Arc<Call>,
        outcome: Outcome,
        failure: Option<String>,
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
    /// `new_wait` is its line in the feed, once per wait.
    StateChange {
        state: State,
        waiting_for: Option<WaitingFor>,
        certain: bool,
        new_wait: Option<String>,
    },
    AgentDisconnected,
    AgentReconnected,
    Port {
        port: u16,
        process: String,
        exposed: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub status: Option<Status>,
    pub exit_code: Option<i64>,
    pub duration: Duration,
}

crate::named! {
    /// A kind's place in this list is part of its events' ids, so a new one goes last.
    pub enum Kind {
        TurnStart = "turn_start", TurnEnd = "turn_end",
        ToolStart = "tool_start", ToolEnd = "tool_end",
        CommandStart = "command_start", CommandEnd = "command_end",
        FileChange = "file_change", FileRead = "file_read",
        Thinking = "thinking", Compact = "compact", ApiError = "api_error", RepoClone = "repo_clone",
        StateChange = "state_change",
        AgentDisconnected = "agent_disconnected", AgentReconnected = "agent_reconnected",
        PortExposed = "port_exposed", PortUnexposed = "port_unexposed"
    }
    pub enum Stage { Starting = "starting", Done = "done", Error = "error" }
    /// Most urgent first.
    pub enum State {
        Waiting = "waiting", Stall = "stall", Failed = "failed", Running = "running", Idle = "idle", Done = "done"
    }
}

impl Event {
    /// `key` stands for what the event is about; with the kind it makes the id.
    pub fn new(at: Time, key: u64, origin: &Arc<Origin>, what: What) -> Event {
        let id = crate::hash::mix(key, what.kind() as u64);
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
    pub fn kind(&self) -> Kind {
        match self {
            What::TurnStart { .. } => Kind::TurnStart,
            What::TurnEnd { .. } => Kind::TurnEnd,
            What::ToolStart(_) => Kind::ToolStart,
            What::ToolEnd { .. } => Kind::ToolEnd,
            What::CommandStart(_) => Kind::CommandStart,
            What::CommandEnd { .. } => Kind::CommandEnd,
            What::FileChange(_) => Kind::FileChange,
            What::FileRead(_) => Kind::FileRead,
            What::Thinking { .. } => Kind::Thinking,
            What::Compact { .. } => Kind::Compact,
            What::ApiError { .. } => Kind::ApiError,
            What::RepoClone { .. } => Kind::RepoClone,
            What::StateChange { .. } => Kind::StateChange,
            What::AgentDisconnected => Kind::AgentDisconnected,
            What::AgentReconnected => Kind::AgentReconnected,
            What::Port { exposed: true, .. } => Kind::PortExposed,
            What::Port { exposed: false, .. } => Kind::PortUnexposed,
        }
    }
}
