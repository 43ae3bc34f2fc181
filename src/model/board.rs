//! A session's row on the board that `status` prints.

use super::event::{Origin, State, What};
use super::fact::{Call, Settings, WaitingFor};
use crate::base::time::Time;
use std::cmp::Ordering;
use std::sync::Arc;

/// What is known of the agent's process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Life {
    Dead,
    Unknown,
    Alive,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub origin: Arc<Origin>,
    pub state: State,
    pub since: Time,
    pub certain: bool,
    pub waiting_for: Option<WaitingFor>,
    /// The call that it is on or asks about. For a script, these are the commands in it.
    pub current: Vec<Arc<Call>>,
    /// The event that says why it failed.
    pub failure: Option<What>,
    pub pid: Option<u32>,
    pub life: Life,
    /// How many are at work.
    pub subagents: usize,
    pub details: Details,
    /// The tmux pane of its process.
    pub pane: Option<String>,
}

/// The latest that the session's own log says of how it runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Details {
    pub settings: Settings,
    pub model: Option<String>,
    pub context_tokens: Option<i64>,
    pub context_window: Option<i64>,
}

impl Row {
    /// Of those that need a person the longest waiting comes first, and of the rest the latest.
    pub fn by_urgency(&self, other: &Row) -> Ordering {
        let by_age = self.since.cmp(&other.since);
        self.state.cmp(&other.state).then(if self.state == State::Waiting {
            by_age
        } else {
            by_age.reverse()
        })
    }
}
