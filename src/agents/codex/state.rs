//! What is remembered of Codex's calls, commands and scripts between one record and the next.

use super::output::{Head, Output};
use super::subagents::Subagents;
use crate::base::hash::Key;
use crate::base::recent::Recent;
use crate::base::time::Time;
use crate::model::fact::Change;

#[derive(Default)]
pub struct Calls {
    pub now: Time,
    pub turn: Option<Key>,
    /// Commands are reported by items, also those that a snippet computes.
    pub has_items: bool,
    pub asks_approval: bool,
    pub has_directory: bool,
    pub on_windows: bool,
    /// The model has asked a question without waiting, and nobody has typed since.
    pub awaits_answer: bool,
    pub subagents: Subagents,
    pub open: Recent<Open>,
    /// Outputs that came before their call.
    pub early: Recent<Output>,
    /// Ids of calls whose item came before them.
    pub reported: Recent<()>,
    /// Ids of calls that their output has ended, whose item may still come.
    pub answered: Recent<()>,
    pub runs: Recent<Run>,
    /// Commands that have ended and may be reported again.
    pub ended: Recent<Run>,
    /// The last script failed over its patch, so a late report of that is no news.
    pub patch_was_blamed: bool,
}

pub struct Open {
    pub id: Key,
    pub kind: CallKind,
}

pub enum CallKind {
    Command,
    Patch,
    Poll(i64),
    Wait(i64),
    Script(Box<Script>),
    /// It starts a subagent, under this call id.
    Spawn(String),
    /// Its item has ended it, and the output is no news.
    Settled,
    Other,
}

/// A command that has begun.
pub struct Run {
    pub id: Key,
    pub call: Key,
    /// A hash of its text.
    pub text: u64,
    pub process: Option<i64>,
    /// It was given up on, so its item is still to come.
    pub abandoned: bool,
    /// Until then, an answer means that it has ended.
    pub yields_at: Time,
    /// The turn that its item will name, if that is known.
    pub turn: Option<Key>,
    /// When the next script began, once its own had ended. A command that starts from then on is another.
    pub starts_by: Option<Time>,
}

impl Run {
    pub fn new(id: Key, call: Key, text: u64, yields_at: Time) -> Run {
        Run { id, call, text, process: None, abandoned: false, yields_at, turn: None, starts_by: None }
    }
}

#[derive(Default)]
pub struct Script {
    pub id: String,
    pub began: Time,
    /// What each printed result belongs to, if the order tells.
    pub steps: Option<Vec<Target>>,
    pub printed: usize,
    pub polls: bool,
    /// The one command that stands for those which it computes.
    pub computed: Option<Key>,
    /// Patches that no item has reported yet.
    pub patches: Vec<Change>,
    /// The failure inside it that explains the most, of those that have had their line.
    pub told: Option<InnerFailure>,
    pub cell: Option<i64>,
}

/// What can fail inside a script. Each kind may be behind any end that the kinds before it may be behind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum InnerFailure {
    /// A command's exit code, which fails a script only if the script makes it.
    Exit,
    /// A call that threw.
    Call,
    Patch,
}

impl Script {
    pub fn tell(&mut self, failure: InnerFailure) {
        self.told = self.told.max(Some(failure));
    }

    /// Whether to report this cause would be to repeat a line.
    pub fn has_told(&self, cause: &Head) -> bool {
        let least = match cause {
            Head::Failed { of_patch: true, .. } => InnerFailure::Patch,
            Head::Failed { .. } => InnerFailure::Call,
            _ => InnerFailure::Exit,
        };
        self.told >= Some(least)
    }
}

pub enum Target {
    Run(Key),
    Process(i64),
    Unknown,
}
