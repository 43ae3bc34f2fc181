//! What a log says, in words that are the same for every agent. No field can hold message text.

use crate::hash::Key;
use crate::paths;
use crate::time::Time;
use std::time::Duration;

#[derive(Debug)]
pub enum Fact {
    /// Starts a record. Event ids are made from `key`, so it is the same in every copy of the record and
    /// differs for every other, in any session. With no time, the last one holds.
    Record {
        at: Option<Time>,
        key: u64,
    },
    Session(String),
    /// Where the agent works now. The first one is the project.
    Directory(String),
    /// Who acts from here on: a subagent, or the session itself. A subagent's own log says this first of all.
    Actor(Option<Subagent>),
    /// Whether the agent exits by itself when its turn is over.
    Unattended(bool),
    /// How soon after `Replied` the log shows it if the turn goes on, where that is known.
    RepliesSettle(Duration),
    Version(String),
    /// A record type or tool that the decoder does not know.
    Unknown(&'static str, String),

    /// The model was given something to do, by anyone.
    TurnBegan,
    /// The model was told of something. That begins a turn only if it sets to work.
    Notified,
    /// The turn's prompt will get no reply, and the log does not say when it was taken back.
    Withdrawn,
    /// A person typed. That alone sets no model to work.
    Typed,
    /// The model is at work.
    Working,
    /// The model answered, and the log will not say whether that ends the turn.
    Replied,
    TurnEnded(Status, Option<Duration>),
    /// The turn ended because it was allowed no more steps.
    LimitReached,
    /// The model's API failed for good, with this HTTP status. The turn ends with it.
    ApiFailed(Option<i64>),
    Thought {
        id: Option<String>,
        duration: Option<Duration>,
    },
    Compacted {
        tokens_dropped: Option<i64>,
    },
    Exited,

    CallBegan(Call),
    /// A person is being asked to approve this call.
    Asked(Key),
    /// This call was approved and runs. It may come before the call.
    Approved(Key),
    /// It may come before the call.
    CallEnded(Key, End),
    /// A call that the log names only once it is over.
    CallReported(Box<Call>, End),
    /// The actor's open calls will never end: those being asked about were refused, the others interrupted.
    CallsAbandoned,
    /// One of several commands in a call. It ends under this key.
    CommandBegan(Key, Box<Call>),
    /// Ends a command, or a call that was left running, by its key.
    Finished(Key, End),
    /// This call started the subagents whose `link` this is.
    Spawned {
        call: String,
        link: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Subagent {
    pub id: String,
    /// How the log that started it names it, if not by its id.
    pub link: Option<String>,
    pub parent_call: Option<String>,
    /// 1 for the session's own subagents.
    pub depth: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub id: String,
    /// Stands for the id.
    pub key: Key,
    pub tool: String,
    pub action: Action,
    /// How long it can go unanswered unless someone is being asked to approve it.
    pub patience: Option<Duration>,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// `reads` are the files that it reads, for agents that have no tool for that.
    Command {
        text: String,
        reads: Vec<String>,
    },
    Read(String),
    /// The change that it makes if it succeeds.
    Edit(Box<Change>),
    Patch(Vec<Change>),
    /// `server/tool`.
    Mcp(String),
    /// Hands work to a subagent.
    Delegate,
    /// Waits for a person by its nature.
    Ask(WaitingFor),
    Other,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Change {
    /// In a result, an empty path stands for the call's.
    pub path: String,
    pub kind: Option<ChangeKind>,
    pub lines_added: Option<i64>,
    pub lines_removed: Option<i64>,
    pub moved_from: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct End {
    /// `None` where the log says that it ended but not how.
    pub status: Option<Status>,
    pub exit_code: Option<i64>,
    /// Without one, the time between the records counts.
    pub duration: Option<Duration>,
    /// What was changed, if the result says. Otherwise success means the changes that the call asked for.
    pub changes: Option<Vec<Change>>,
    /// The work goes on in the background, until `Finished`.
    pub still_running: bool,
    pub blame: Blame,
}

/// What a failure is called in the feed.
#[derive(Clone, Debug, Default)]
pub enum Blame {
    #[default]
    Call,
    Named(String),
    /// Another record has reported it.
    Told,
}

/// What an agent's process says of itself, in a file beside the logs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claim {
    pub session: String,
    pub cwd: Option<String>,
    pub pid: u32,
    /// The process's start, in the system's own unit.
    pub process_start: Option<u64>,
    /// When the process was certainly running.
    pub written: Option<Time>,
    /// The pid means nothing outside this namespace, or off this host.
    pub pid_namespace: Option<String>,
    pub host: Option<String>,
    /// What it is doing, and since when.
    pub word: Option<(Word, Time)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word {
    Busy,
    Idle,
    Waiting(WaitingFor),
}

crate::named! {
    pub enum Status { Ok = "ok", Error = "error", Denied = "denied", Interrupted = "interrupted" }
    pub enum ChangeKind { Create = "create", Edit = "edit", Delete = "delete" }
    pub enum WaitingFor { Approval = "approval", Question = "question", Dialog = "dialog" }
}

impl Subagent {
    /// How the log that started it names it.
    pub fn link(&self) -> &str {
        self.link.as_ref().unwrap_or(&self.id)
    }
}

impl Status {
    pub fn is_failure(self) -> bool {
        self != Status::Ok
    }
}

impl Call {
    pub fn new(id: String, tool: String, action: Action) -> Call {
        Call { key: Key::from(&id), id, tool, action, patience: None }
    }

    /// What the call is called, where it failed or waits.
    pub fn label(&self) -> String {
        match &self.action {
            Action::Command { text, .. } => text.clone(),
            Action::Read(path) => format!("read {}", paths::base_name(path)),
            Action::Edit(change) => format!("edit {}", paths::base_name(&change.path)),
            Action::Patch(changes) if !changes.is_empty() => format!("patch {}", Change::names(changes)),
            Action::Mcp(name) => format!("mcp {name}"),
            _ => self.tool.clone(),
        }
    }

    pub fn command(&self) -> Option<&str> {
        if let Action::Command { text, .. } = &self.action { Some(text) } else { None }
    }

    /// The one file that it is about.
    pub fn path(&self) -> Option<&str> {
        match &self.action {
            Action::Read(path) => Some(path),
            Action::Edit(change) => Some(&change.path),
            Action::Patch(changes) if changes.len() == 1 => Some(&changes[0].path),
            _ => None,
        }
    }
}

impl Action {
    pub fn command(text: String) -> Action {
        Action::Command { text, reads: Vec::new() }
    }

    pub fn edit(path: String) -> Action {
        Action::Edit(Box::new(Change { path, ..Change::default() }))
    }
}

impl Change {
    /// The first three base names.
    pub fn names(changes: &[Change]) -> String {
        changes.iter().take(3).map(|change| paths::base_name(&change.path)).collect::<Vec<_>>().join(", ")
    }
}

impl End {
    pub fn new(status: Status) -> End {
        End { status: Some(status), ..End::default() }
    }

    pub fn exited(code: i64) -> End {
        End { exit_code: Some(code), ..End::new(if code == 0 { Status::Ok } else { Status::Error }) }
    }

    pub fn running() -> End {
        End { still_running: true, ..End::new(Status::Ok) }
    }

    pub fn failed(&self) -> bool {
        self.status.is_some_and(Status::is_failure)
    }
}
