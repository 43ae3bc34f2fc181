//! A session's state, from its logs' facts, its process and a clock. It claims no more than that evidence.

use crate::event::{Origin, State, What};
use crate::fact::{Claim, Status, WaitingFor, Word};
use crate::time::{DAY, Time};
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
pub struct Standing {
    pub origin: Arc<Origin>,
    pub turn: Turn,
    /// When the turn began or ended.
    pub since: Time,
    /// Its last action, by the log's clock.
    pub active: Time,
    /// The log's last change, by this machine's clock.
    pub touched: Time,
    /// How long a reply must be the last word to count as the turn's end.
    pub replies_settle: Duration,
    pub unattended: bool,
    pub exited: bool,
    pub calls: Pending,
    /// Calls whose subagents were cut short, and when.
    pub stopped: Vec<(String, Time)>,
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
}

#[derive(Clone, Debug)]
pub struct OpenCall {
    pub label: String,
    pub since: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Life {
    Dead,
    Unknown,
    Alive,
}

pub struct Evidence<'a> {
    pub origin: Arc<Origin>,
    pub standings: Vec<&'a Standing>,
    pub claim: Option<(&'a Claim, Life)>,
    /// A session at rest is listed if it has been active since then.
    pub listed_from: Time,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub origin: Arc<Origin>,
    pub state: State,
    pub since: Time,
    pub certain: bool,
    pub waiting_for: Option<WaitingFor>,
    pub current: Option<String>,
    /// The event that says why it failed.
    pub failure: Option<What>,
    pub pid: Option<u32>,
    pub life: Life,
    /// How many are at work.
    pub subagents: usize,
}

impl Row {
    /// Sorts the most urgent first: of those that need a person the longest waiting, of the rest the latest.
    pub fn urgency(&self) -> (u64, Time) {
        (self.state as u64, if self.state == State::Waiting { self.since } else { Time(!self.since.0) })
    }

    /// What it waits for, or else the call that it is on.
    pub fn reason(&self) -> String {
        match (self.waiting_for, &self.current) {
            (Some(WaitingFor::Approval), Some(call)) => format!("approval: {call}"),
            (Some(what), _) => what.name().into(),
            (None, call) => call.clone().unwrap_or_default(),
        }
    }
}

impl Standing {
    fn is_working(&self, now: Time) -> bool {
        self.turn == Turn::Open || self.turn == Turn::Replied && now.since(self.active) < self.replies_settle
    }

    /// Whether it is still worth a row, or a thought, with no process to speak for it.
    pub fn matters(&self, now: Time, stale: Duration) -> bool {
        let silent = now.since(self.touched);
        silent <= stale || silent <= DAY && self.turn == Turn::Open
    }
}

/// The session's row, if it is to be listed.
pub fn judge(evidence: Evidence, now: Time, stale: Duration) -> Option<Row> {
    let Evidence { origin, standings, claim, listed_from } = evidence;
    let own = standings.iter().copied().filter(|it| it.origin.subagent.is_none()).max_by_key(|it| it.active);
    let written = claim.and_then(|(claim, _)| claim.written);
    let touched = standings.iter().map(|it| it.touched).chain(written).max();
    let silent = touched.is_none_or(|touched| now.since(touched) > stale);
    let life = match claim.map(|(_, life)| life) {
        Some(Life::Alive) => Life::Alive,
        _ if own.is_some_and(|own| own.exited) => Life::Dead,
        other => other.unwrap_or(Life::Unknown),
    };
    // A process that is gone speaks only if it had nothing more to do.
    let word = claim.and_then(|(claim, _)| claim.word).filter(|&(word, at)| match (life, word) {
        (Life::Alive, _) => true,
        (Life::Unknown, Word::Waiting(_)) | (_, Word::Idle) => {
            own.is_none_or(|own| own.active <= at + REPLY_SETTLES)
        }
        (Life::Unknown, Word::Busy) => !silent,
        (Life::Dead, _) => false,
    });
    let said_idle = matches!(word, Some((Word::Idle, _)));
    let was_stopped = |it: &Standing| {
        let parent = it.origin.subagent.as_ref().and_then(|subagent| subagent.parent_call.as_ref());
        own.is_some_and(|own| own.stopped.iter().any(|(call, at)| Some(call) == parent && *at >= it.active))
    };
    let is_at_work = |it: &&Standing| {
        let has_sign_of_life =
            now.since(it.touched) <= stale || life == Life::Alive && it.calls.newest.is_some();
        it.is_working(now)
            && !said_idle
            && (it.origin.subagent.is_none() || has_sign_of_life && life != Life::Dead && !was_stopped(it))
    };
    let working: Vec<&Standing> = standings
        .iter()
        .copied()
        .filter(|it| it.origin.subagent.is_some() || own.is_some_and(|own| std::ptr::eq(own, *it)))
        .filter(is_at_work)
        .collect();
    let latest = |call: fn(&Pending) -> &Option<OpenCall>| {
        working.iter().filter_map(|it| call(&it.calls).as_ref()).max_by_key(|call| call.since)
    };
    let row = Row {
        origin,
        state: State::Running,
        since: own.map(|own| own.since).or(touched).unwrap_or(now),
        certain: true,
        waiting_for: None,
        failure: None,
        current: latest(|calls| &calls.newest).map(|call| call.label.clone()),
        pid: claim.map(|(claim, _)| claim.pid).filter(|_| life != Life::Dead),
        life,
        subagents: working.iter().filter(|it| it.origin.subagent.is_some()).count(),
    };
    let waiting = |what, call: Option<&OpenCall>, since, certain| Row {
        state: State::Waiting,
        waiting_for: Some(what),
        current: call.map(|call| call.label.clone()),
        since,
        certain,
        ..row.clone()
    };
    let asking = working.iter().find_map(|it| it.calls.asking.as_ref());
    let overdue = working.iter().find(|it| it.calls.overdue_at.is_some_and(|deadline| deadline < now));
    let unapproved = latest(|calls| &calls.unapproved);
    let last_sign = touched.unwrap_or(now);
    let last_action =
        standings.iter().map(|it| it.active).max().filter(|&at| at > Time::MIN).unwrap_or(last_sign);

    let row = match (word, own.map(|own| own.turn)) {
        (Some((Word::Waiting(what), since)), _) => {
            waiting(what, unapproved.filter(|_| what != WaitingFor::Dialog), since, life == Life::Alive)
        }
        (Some((Word::Busy, _)), _) => row,
        (None, Some(Turn::Open)) if life == Life::Dead => {
            Row { state: State::Stall, since: last_action, ..row }
        }
        _ if !working.is_empty() && life != Life::Dead => match (asking, overdue) {
            (Some((what, call)), _) => waiting(*what, Some(call), call.since, life == Life::Alive || !silent),
            (_, Some(it)) => {
                let call = it.calls.unapproved.as_ref();
                waiting(WaitingFor::Approval, call, call.map_or(it.active, |call| call.since), false)
            }
            _ if silent && life != Life::Alive => {
                Row { state: State::Stall, since: last_action, certain: false, ..row }
            }
            _ => row,
        },
        (_, turn) => {
            let unattended = life != Life::Alive && own.is_some_and(|own| own.unattended);
            let state = match turn {
                Some(Turn::Over(Status::Error)) => State::Failed,
                _ if life == Life::Dead || unattended => State::Done,
                _ => State::Idle,
            };
            let ended = own.filter(|own| matches!(own.turn, Turn::Over(_))).map(|own| own.since);
            let since = ended.or(word.map(|(_, at)| at)).or(own.map(|own| own.active)).unwrap_or(row.since);
            let certain = turn != Some(Turn::Replied) || said_idle || life == Life::Dead;
            let failure = own.filter(|_| state == State::Failed).and_then(|own| own.failure.clone());
            Row { state, since, certain, current: None, failure, ..row }
        }
    };
    let is_open = matches!(row.state, State::Waiting | State::Stall | State::Running);
    (life == Life::Alive || touched >= Some(listed_from) || is_open && now.since(last_sign) <= DAY)
        .then_some(row)
}

#[cfg(test)]
#[path = "state_tests.rs"]
mod tests;
