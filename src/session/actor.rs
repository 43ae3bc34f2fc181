//! Where an actor stands at the end of a log: all that the log adds to a session's state.

use super::calls::{Begun, Calls};
use crate::base::hash::Key;
use crate::base::time::{DAY, Time};
use crate::model::board::Details;
use crate::model::event::{Origin, What};
use crate::model::fact::{Action, Call, Status, Subagent, WaitingFor};
use std::sync::Arc;
use std::time::Duration;

/// Where no record ends a turn, a reply with nothing after it for this long probably did.
pub const REPLY_SETTLES: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Turn {
    Open,
    /// Open, unless the last reply ended it.
    Replied,
    Over(Status),
}

/// Where the session itself, or one subagent, stands at the end of a log.
#[derive(Clone, Debug)]
pub struct ActorState {
    pub origin: Arc<Origin>,
    pub turn: Turn,
    /// When the turn began or ended.
    pub since: Time,
    /// Its last action, by the log's clock.
    pub active: Option<Time>,
    /// The stamp of the log's newest record, whoever wrote it.
    pub touched: Time,
    /// How long a reply must be the last record to count as the turn's end.
    pub replies_settle: Duration,
    pub unattended: bool,
    pub exited: bool,
    /// Its agent always has a pid file or a lock while it runs.
    pub keeps_pid_file: bool,
    pub details: Details,
    pub calls: Pending,
    /// The calls and links whose subagents are known to be over, and since when.
    pub dismissed: Vec<(Key, Time)>,
    pub failure: Option<What>,
}

/// The calls of an open turn that await their result.
#[derive(Clone, Debug, Default)]
pub struct Pending {
    pub newest: Option<OpenCall>,
    /// The one that an approval would be about.
    pub unapproved: Option<OpenCall>,
    /// One that the log says waits for a person.
    pub asking: Option<(WaitingFor, OpenCall)>,
    /// When all would have answered if nobody were being asked.
    pub overdue_at: Option<Time>,
    /// When the oldest began, if each of them either has a process at work or waits for a person.
    pub need_worker_since: Option<Time>,
}

#[derive(Clone, Debug)]
pub struct OpenCall {
    pub calls: Vec<Arc<Call>>,
    pub since: Time,
}

impl ActorState {
    pub fn is_open(&self) -> bool {
        self.turn == Turn::Open
    }

    pub(super) fn is_working(&self, now: Time) -> bool {
        self.is_open()
            || self.turn == Turn::Replied && self.active.is_some_and(|at| now.since(at) < self.replies_settle)
    }

    /// Whether this log says that the subagent is over, and it has done nothing since.
    pub(super) fn has_dismissed(&self, subagent: &Subagent, active: Option<Time>) -> bool {
        let mut names =
            [Some(subagent.link()), subagent.parent_call.as_deref()].into_iter().flatten().map(Key::from);
        names.any(|name| self.dismissed.iter().any(|&(key, at)| key == name && Some(at) >= active))
    }

    /// Whether it can still give its session a row, if no process of that session is known to be alive.
    pub fn matters(&self, now: Time, within: Duration) -> bool {
        let silent = now.since(self.touched);
        silent <= within || silent <= DAY && self.is_open()
    }
}

impl Pending {
    pub(super) fn of(calls: &Calls, turn: u64) -> Pending {
        let open: Vec<&Begun> = calls.open(turn).collect();
        let open = || open.iter().copied();
        let describe = |begun: &Begun, since: Time| OpenCall { calls: calls.at_work_in(begun), since };
        let own_work = || open().filter(|begun| !matches!(begun.call.action, Action::Delegate(_)));
        let unapproved = own_work().find(|begun| begun.approved.is_none());
        let asking = open().find_map(|begun| match (begun.asked, &begun.call.action) {
            (Some(at), _) => Some((WaitingFor::Approval, describe(begun, at))),
            (_, &Action::Ask(what)) if begun.approved.is_none() => Some((what, describe(begun, begun.at))),
            _ => None,
        });
        // Results may be written together, so silence means nothing until the slowest call is overdue.
        let overdue_at = open().try_fold(None, |latest: Option<Time>, begun| {
            let patience = begun.call.patience.filter(|_| begun.approved.is_none())?;
            Some(latest.max(Some(begun.at + patience)))
        });
        let need_worker = unapproved.is_some() && open().all(|begun| begun.call.needs_worker);
        Pending {
            need_worker_since: open().map(|begun| begun.at).min().filter(|_| need_worker),
            newest: own_work().next_back().or(open().next_back()).map(|begun| describe(begun, begun.at)),
            unapproved: unapproved.map(|begun| describe(begun, begun.at)),
            asking,
            overdue_at: overdue_at.flatten(),
        }
    }
}
