//! A session's state, from its logs' facts, its process and a clock. It claims no more than that evidence.

use super::standing::{OpenCall, Pending, REPLY_SETTLES, Standing, Turn};
use crate::event::{Origin, State, What};
use crate::fact::{Claim, Status, WaitingFor, Word};
use crate::time::{DAY, Time};
use std::sync::Arc;
use std::time::Duration;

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

    fn waiting(self, what: WaitingFor, call: Option<&OpenCall>, since: Time, certain: bool) -> Row {
        let current = call.map(|call| call.label.clone());
        Row { state: State::Waiting, waiting_for: Some(what), current, since, certain, ..self }
    }
}

/// The session's row, if it is to be listed.
#[cold]
pub fn judge(evidence: Evidence, now: Time, stale: Duration) -> Option<Row> {
    let case = Case::new(&evidence, now, stale);
    let row = case.verdict();
    let is_open = matches!(row.state, State::Waiting | State::Stall | State::Running);
    let is_recent = case.touched >= Some(evidence.listed_from);
    (case.life == Life::Alive || is_recent || is_open && now.since(case.last_sign()) <= DAY).then_some(row)
}

/// The evidence, weighed.
struct Case<'a> {
    evidence: &'a Evidence<'a>,
    now: Time,
    stale: Duration,
    /// The session itself, in the log where it acted last.
    own: Option<&'a Standing>,
    /// When any of its files last changed.
    touched: Option<Time>,
    life: Life,
    /// What its process says, if that still holds.
    word: Option<(Word, Time)>,
}

impl<'a> Case<'a> {
    fn new(evidence: &'a Evidence<'a>, now: Time, stale: Duration) -> Case<'a> {
        let standings = || evidence.standings.iter().copied();
        let (claim, life) = evidence.claim.unzip();
        let own = standings().filter(|it| it.origin.subagent.is_none()).max_by_key(|it| it.active);
        let touched = standings().map(|it| it.touched).chain(claim.and_then(|claim| claim.written)).max();
        let life = match life {
            Some(Life::Alive) => Life::Alive,
            _ if own.is_some_and(|own| own.exited) => Life::Dead,
            other => other.unwrap_or(Life::Unknown),
        };
        let case = Case { evidence, now, stale, own, touched, life, word: None };
        Case { word: claim.and_then(|claim| claim.word).filter(|&(word, at)| case.holds(word, at)), ..case }
    }

    /// A process that is gone speaks only if it had nothing more to do.
    fn holds(&self, word: Word, at: Time) -> bool {
        match (self.life, word) {
            (Life::Alive, _) => true,
            (Life::Unknown, Word::Waiting(_)) | (_, Word::Idle) => {
                self.own.is_none_or(|own| own.active <= at + REPLY_SETTLES)
            }
            (Life::Unknown, Word::Busy) => !self.is_silent(),
            (Life::Dead, _) => false,
        }
    }

    fn is_silent(&self) -> bool {
        self.touched.is_none_or(|touched| self.now.since(touched) > self.stale)
    }

    fn said_idle(&self) -> bool {
        matches!(self.word, Some((Word::Idle, _)))
    }

    fn last_sign(&self) -> Time {
        self.touched.unwrap_or(self.now)
    }

    fn is_at_work(&self, it: &Standing) -> bool {
        if !it.is_working(self.now) || self.said_idle() {
            return false;
        }
        let Some(subagent) = &it.origin.subagent else {
            return self.own.is_some_and(|own| std::ptr::eq(own, it));
        };
        let has_sign_of_life =
            self.now.since(it.touched) <= self.stale || self.life == Life::Alive && it.calls.newest.is_some();
        let is_dismissed = self.own.is_some_and(|own| own.has_dismissed(subagent, it.active));
        has_sign_of_life && self.life != Life::Dead && !is_dismissed
    }

    /// The process's own word counts first, then its death, then the logs.
    fn verdict(&self) -> Row {
        let working: Vec<_> =
            self.evidence.standings.iter().copied().filter(|it| self.is_at_work(it)).collect();
        let running = self.running(&working);
        let is_dead = self.life == Life::Dead;
        match (self.word, self.own.map(|own| own.turn)) {
            (Some((Word::Waiting(what), since)), _) => {
                let call = latest(&working, |calls| &calls.unapproved).filter(|_| what != WaitingFor::Dialog);
                running.waiting(what, call, since, self.life == Life::Alive)
            }
            (Some((Word::Busy, _)), _) => running,
            (None, Some(Turn::Open)) if is_dead => self.stalled(running),
            _ if !working.is_empty() && !is_dead => self.at_work(running, &working),
            _ => self.at_rest(running),
        }
    }

    /// The row that the other states are made from.
    fn running(&self, working: &[&Standing]) -> Row {
        Row {
            origin: self.evidence.origin.clone(),
            state: State::Running,
            since: self.own.map_or(self.last_sign(), |own| own.since),
            certain: true,
            waiting_for: None,
            failure: None,
            current: latest(working, |calls| &calls.newest).map(|call| call.label.clone()),
            pid: self.evidence.claim.map(|(claim, _)| claim.pid).filter(|_| self.life == Life::Alive),
            life: self.life,
            subagents: working.iter().filter(|it| it.origin.subagent.is_some()).count(),
        }
    }

    fn stalled(&self, row: Row) -> Row {
        let last_action =
            self.evidence.standings.iter().map(|it| it.active).max().filter(|&at| at > Time::MIN);
        let since = last_action.unwrap_or(self.last_sign());
        Row { state: State::Stall, since, certain: self.life == Life::Dead, ..row }
    }

    fn at_work(&self, row: Row, working: &[&Standing]) -> Row {
        let has_sign_of_life = self.life == Life::Alive || !self.is_silent();
        let is_overdue = |it: &&&Standing| it.calls.overdue_at.is_some_and(|deadline| deadline < self.now);
        if let Some((what, call)) = working.iter().find_map(|it| it.calls.asking.as_ref()) {
            row.waiting(*what, Some(call), call.since, has_sign_of_life)
        } else if let Some(it) = working.iter().find(is_overdue) {
            let call = it.calls.unapproved.as_ref();
            row.waiting(WaitingFor::Approval, call, call.map_or(it.active, |call| call.since), false)
        } else if has_sign_of_life {
            row
        } else {
            self.stalled(row)
        }
    }

    fn at_rest(&self, row: Row) -> Row {
        let Case { own, life, word, .. } = *self;
        let turn = own.map(|own| own.turn);
        let unattended = life != Life::Alive && own.is_some_and(|own| own.unattended);
        let state = match turn {
            Some(Turn::Over(Status::Error)) => State::Failed,
            _ if life == Life::Dead || unattended => State::Done,
            _ => State::Idle,
        };
        let ended = own.filter(|own| matches!(own.turn, Turn::Over(_))).map(|own| own.since);
        let since = ended.or(word.map(|(_, at)| at)).or(own.map(|own| own.active)).unwrap_or(row.since);
        let certain = turn != Some(Turn::Replied) || self.said_idle() || life == Life::Dead;
        let failure = own.filter(|_| state == State::Failed).and_then(|own| own.failure.clone());
        Row { state, since, certain, current: None, failure, ..row }
    }
}

fn latest<'a>(working: &[&'a Standing], call: fn(&Pending) -> &Option<OpenCall>) -> Option<&'a OpenCall> {
    working.iter().filter_map(|it| call(&it.calls).as_ref()).max_by_key(|call| call.since)
}

#[cfg(test)]
#[path = "state_tests.rs"]
mod tests;
