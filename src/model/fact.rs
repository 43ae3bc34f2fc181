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
    /// This version of the agent always has a pid file or a lock while it runs, if it has the folder for them.
    KeepsPidFile,
    /// The name of a record type or tool that the decoder does not know.
    Unknown(Unknown, String),

    /// The model was given something to do, by anyone.
    TurnBegan,
    /// The model was told of something. That begins a turn only if it sets to work.
    Notified,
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
    /// The agent is seen to be at its prompt. A turn that is still open ends as interrupted.
    AtPrompt,
    /// The agent's process began again. What the last one left in the background is over.
    Started,
    /// The agent exited in good order, which implies `AtPrompt`.
    Exited,
    /// The tokens of one response, or what has been added to them since it was last logged.
    Used(Box<Usage>),
    /// The whole prompt of the model's latest response.
    Context {
        model: String,
        tokens: i64,
    },
    ContextWindow(i64),
    /// What is `None` stays as it was.
    Settings(Settings),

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
pub struct Usage {
    pub model: String,
    /// Without what was read from the cache or written to it.
    pub input: i64,
    pub cache_read: i64,
    pub cache_write: i64,
    /// With the thinking.
    pub output: i64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub branch: Option<String>,
    /// The agent's own word for what it may do without asking.
    pub mode: Option<String>,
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
    /// Where it runs, if that may be elsewhere than in the project. Its relative paths start there.
    pub workdir: Option<String>,
    /// How long it can go unanswered unless someone is being asked to approve it.
    pub patience: Option<Duration>,
    /// A person may be asked to approve it, and otherwise it either starts a process or is answered at once.
    pub needs_worker: bool,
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
    /// Looks for files, or for text in them.
    Search,
    /// With the URL's host and port.
    Fetch(Option<String>),
    WebSearch,
    Mcp {
        /// `server/tool`.
        name: String,
        /// Whether the agent itself knows the call by that, and not by its tool's name.
        is_label: bool,
    },
    /// Hands work to a subagent of this type.
    Delegate(Option<String>),
    Skill(Option<String>),
    /// Waits for a person by its nature.
    Ask(WaitingFor),
    /// Keeps the agent's own plans, tasks or tools in order.
    Bookkeeping,
    /// A tool that is not known, or a call without the argument that its tool needs.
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

crate::named! {
    pub enum Status { Ok = "ok", Error = "error", Denied = "denied", Interrupted = "interrupted" }
    pub enum ChangeKind { Create = "create", Edit = "edit", Delete = "delete" }
    pub enum ToolKind {
        Command = "command", Read = "read", Edit = "edit", Search = "search", Web = "web", Mcp = "mcp",
        Subagent = "subagent", Skill = "skill", Question = "question", Other = "other"
    }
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
        Call { key: Key::from(&id), id, tool, action, workdir: None, patience: None, needs_worker: false }
    }

    pub fn kind(&self) -> ToolKind {
        match &self.action {
            Action::Command { .. } => ToolKind::Command,
            Action::Read(_) => ToolKind::Read,
            Action::Patch(changes) if changes.is_empty() => ToolKind::Other,
            Action::Edit(_) | Action::Patch(_) => ToolKind::Edit,
            Action::Search => ToolKind::Search,
            Action::Fetch(_) | Action::WebSearch => ToolKind::Web,
            Action::Mcp { .. } => ToolKind::Mcp,
            Action::Delegate(_) => ToolKind::Subagent,
            Action::Skill(_) => ToolKind::Skill,
            Action::Ask(_) => ToolKind::Question,
            Action::Bookkeeping | Action::Other => ToolKind::Other,
        }
    }

    /// The host, `server/tool`, the subagent's type or the skill's name.
    pub fn target(&self) -> Option<&str> {
        match &self.action {
            Action::Fetch(target) | Action::Delegate(target) | Action::Skill(target) => target.as_deref(),
            Action::Mcp { name, .. } => Some(name),
            _ => None,
        }
    }

    /// Whether it is an action that no command, read or write accounts for.
    pub fn reaches_out(&self) -> bool {
        use ToolKind::*;
        matches!(self.kind(), Web | Mcp | Subagent | Skill) || matches!(self.action, Action::Other)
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
