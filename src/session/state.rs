//! A session's state, from its logs' facts, its process and a clock. It claims no more than that evidence.

use super::actor::{ActorState, OpenCall, Pending, REPLY_SETTLES, Turn};
use crate::base::time::{DAY, Time};
use crate::model::board::{Life, Row};
use crate::model::event::{Origin, State};
use crate::model::fact::{Status, WaitingFor};
use crate::model::pid_file::{PidFile, ReportedState};
use std::sync::Arc;
use std::time::Duration;

pub struct Evidence<'a> {
    pub origin: Arc<Origin>,
    pub actors: Vec<&'a ActorState>,
    pub pid_file: Option<(&'a PidFile, Life)>,
    /// A session at rest is listed if it has been active since then.
    pub listed_from: Time,
}

fn waiting(row: Row, what: WaitingFor, call: Option<&OpenCall>, since: Time, certain: bool) -> Row {
    let current = call.map(|call| call.calls.clone()).unwrap_or_default();
    Row { state: State::Waiting, waiting_for: Some(what), current, since, certain, ..row }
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
    own: Option<&'a ActorState>,
    /// When its newest record or its pid file was written.
    touched: Option<Time>,
    life: Life,
    /// What its process says, if that still holds.
    reported: Option<(ReportedState, Time)>,
}

impl<'a> Case<'a> {
    fn new(evidence: &'a Evidence<'a>, now: Time, stale: Duration) -> Case<'a> {
        let actors = || evidence.actors.iter().copied();
        let (pid_file, life) = evidence.pid_file.unzip();
        let own = actors().filter(|it| it.origin.subagent.is_none()).max_by_key(|it| it.active);
        let touched =
            actors().map(|it| it.touched).chain(pid_file.and_then(|pid_file| pid_file.written)).max();
        let life = match life {
            Some(Life::Alive) => Life::Alive,
            _ if own.is_some_and(|own| own.exited) => Life::Dead,
            other => other.unwrap_or(Life::Unknown),
        };
        let case = Case { evidence, now, stale, own, touched, life, reported: None };
        Case {
            reported: pid_file
                .and_then(|pid_file| pid_file.reported)
                .filter(|&(reported, at)| case.holds(reported, at)),
            ..case
        }
    }

    /// Whether what the process reported can still be believed. From a dead process, trust only `idle`.
    fn holds(&self, reported: ReportedState, at: Time) -> bool {
        match (self.life, reported) {
            (Life::Alive, _) => true,
            (Life::Unknown, ReportedState::Waiting(_)) | (_, ReportedState::Idle) => {
                self.own.is_none_or(|own| own.active <= Some(at + REPLY_SETTLES))
            }
            (Life::Unknown, ReportedState::Busy) => !self.is_silent(),
            (Life::Dead, _) => false,
        }
    }

    fn is_silent(&self) -> bool {
        self.touched.is_none_or(|touched| self.now.since(touched) > self.stale)
    }

    fn said_idle(&self) -> bool {
        matches!(self.reported, Some((ReportedState::Idle, _)))
    }

    fn last_sign(&self) -> Time {
        self.touched.unwrap_or(self.now)
    }

    fn is_at_work(&self, it: &ActorState) -> bool {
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

    /// What the process reports counts first, then its death, then the logs.
    fn verdict(&self) -> Row {
        let working: Vec<_> = self.evidence.actors.iter().copied().filter(|it| self.is_at_work(it)).collect();
        let running = self.running(&working);
        let is_dead = self.life == Life::Dead;
        match (self.reported, self.own.map(|own| own.turn)) {
            (Some((ReportedState::Waiting(what), since)), _) => {
                let call = latest(&working, |calls| &calls.unapproved).filter(|_| what != WaitingFor::Dialog);
                waiting(running, what, call, since, self.life == Life::Alive)
            }
            (Some((ReportedState::Busy, _)), _) => running,
            (None, Some(Turn::Open)) if is_dead => self.stalled(running),
            _ if !working.is_empty() && !is_dead => self.at_work(running, &working),
            _ => self.at_rest(running),
        }
    }

    /// The row that the other states are made from.
    fn running(&self, working: &[&ActorState]) -> Row {
        Row {
            origin: self.evidence.origin.clone(),
            state: State::Running,
            since: self.own.map_or(self.last_sign(), |own| own.since),
            certain: true,
            waiting_for: None,
            failure: None,
            current: latest(working, |calls| &calls.newest)
                .map(|call| call.calls.clone())
                .unwrap_or_default(),
            pid: self
                .evidence
                .pid_file
                .map(|(pid_file, _)| pid_file.pid)
                .filter(|_| self.life == Life::Alive),
            life: self.life,
            details: self.own.map(|own| own.details.clone()).unwrap_or_default(),
            pane: self
                .evidence
                .pid_file
                .filter(|_| self.life == Life::Alive)
                .and_then(|(it, _)| it.pane.clone()),
            subagents: working.iter().filter(|it| it.origin.subagent.is_some()).count(),
        }
    }

    fn stalled(&self, row: Row) -> Row {
        let last_action = self.evidence.actors.iter().filter_map(|it| it.active).max();
        let since = last_action.unwrap_or(self.last_sign());
        Row { state: State::Stall, since, certain: self.life == Life::Dead, ..row }
    }

    fn at_work(&self, row: Row, working: &[&ActorState]) -> Row {
        let has_sign_of_life = self.life == Life::Alive || !self.is_silent();
        let is_overdue = |it: &&&ActorState| it.calls.overdue_at.is_some_and(|deadline| deadline < self.now);
        if let Some((what, call)) = working.iter().find_map(|it| it.calls.asking.as_ref()) {
            waiting(row, *what, Some(call), call.since, has_sign_of_life)
        } else if let Some(it) = working.iter().find(is_overdue) {
            let call = it.calls.unapproved.as_ref();
            waiting(row, WaitingFor::Approval, call, call.map_or(it.touched, |call| call.since), false)
        } else if has_sign_of_life {
            row
        } else {
            self.stalled(row)
        }
    }

    fn at_rest(&self, row: Row) -> Row {
        let Case { own, life, reported, .. } = *self;
        let turn = own.map(|own| own.turn);
        let unattended = life != Life::Alive && own.is_some_and(|own| own.unattended);
        let state = match turn {
            Some(Turn::Over(Status::Error)) => State::Failed,
            _ if life == Life::Dead || unattended => State::Done,
            _ => State::Idle,
        };
        let ended = own.filter(|own| matches!(own.turn, Turn::Over(_))).map(|own| own.since);
        let since =
            ended.or(reported.map(|(_, at)| at)).or(own.and_then(|own| own.active)).unwrap_or(row.since);
        let certain = turn != Some(Turn::Replied) || self.said_idle() || life == Life::Dead;
        let failure = own.filter(|_| state == State::Failed).and_then(|own| own.failure.clone());
        Row { state, since, certain, current: Vec::new(), failure, ..row }
    }
}

fn latest<'a>(working: &[&'a ActorState], call: fn(&Pending) -> &Option<OpenCall>) -> Option<&'a OpenCall> {
    working.iter().filter_map(|it| call(&it.calls).as_ref()).max_by_key(|call| call.since)
}

#[cfg(test)]
#[path = "state_tests.rs"]
mod tests;
