//! What a log says, in words that are the same for every agent. No field can hold message text.

use crate::base::hash::Key;
use crate::base::time::Time;
use std::time::Duration;

#[derive(Debug)]
pub enum Fact {
    /// Starts a record. Event ids are made from `key`, so it must be the same in every copy of the record and
    /// differ for every other, in any session. Without one, the record's place in its log stands in.
    /// Without a time, the last one holds.
    Record {
        at: Option<Time>,
        key: Option<u64>,
    },
    /// The log marks this record as a copy of another session's. It changes the state and gives no event.
    Copied,
    /// A record that is no action was written at this time.
    Written(Time),
    /// This agent gives copied records new stamps, so their times say nothing of where the originals are.
    RestampsCopies,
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
    /// The name of a record type or tool that the decoder does not know.
    Unknown(Unknown, String),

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
    /// Ends the work that a call left running as this task. If the log can say so before that call's result,
    /// `early_as` is the key of the call or the task to hold it under.
    TaskEnded {
        task: Key,
        early_as: Option<Key>,
        end: End,
    },
    /// This call started the subagents whose `link` this is.
    Spawned {
        call: String,
        link: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unknown {
    Record,
    Tool,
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
    /// Where it runs, if the call says. Its relative paths start there.
    pub workdir: Option<String>,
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
    /// The work goes on in the background, until `Finished` or `TaskEnded`.
    pub still_running: bool,
    /// What the log will call that work when it ends.
    pub task: Option<Key>,
    pub failed_part: FailedPart,
}

/// What it was that failed, if the call did.
#[derive(Clone, Debug, Default)]
pub enum FailedPart {
    #[default]
    Call,
    /// A script's own code, and none of the calls in it.
    Script,
    /// The call as its result describes it, which says more than the request did.
    Described(Box<Call>),
    /// A patch to these files did not apply.
    Patch(Vec<Change>),
    /// Something whose failure has an event of its own.
    AlreadyReported,
}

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
    /// What it is doing, and since when.
    pub reported: Option<(ReportedState, Time)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReportedState {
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
        Call { key: Key::from(&id), id, tool, action, workdir: None, patience: None }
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

    pub fn running_as(task: Key) -> End {
        End { task: Some(task), ..End::running() }
    }

    pub fn failed(&self) -> bool {
        self.status.is_some_and(Status::is_failure)
    }
}
