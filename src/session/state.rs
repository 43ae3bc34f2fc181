//! A session's state, from its logs' facts, its process and a clock. It claims no more than that evidence.

use super::actor::{ActorState, OpenCall, Pending, REPLY_SETTLES, Turn};
use crate::base::time::{DAY, Time};
use crate::model::board::{Details, Life, Row};
use crate::model::event::{Origin, State};
use crate::model::fact::{Status, WaitingFor};
use crate::model::pid_file::{AgentProcess, Presence, ReportedState};
use std::sync::Arc;
use std::time::Duration;

/// With no worker and no new record for this long, a call that needs a worker is being asked about.
const APPROVAL_SHOWS: Duration = Duration::from_secs(2);
/// How far a record's stamp may be from the system's date for the same moment.
pub const STAMP_SLACK: Duration = Duration::from_millis(200);

/// What the process table says of the processes that an agent started for some open calls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workers {
    AtWork,
    NoneSince(Time),
}

/// Answers, if it can, for an agent's pid and the time of the oldest of the calls.
type FindWorkers<'a> = &'a dyn Fn(u32, Time) -> Option<Workers>;

pub struct Evidence<'a> {
    pub origin: Arc<Origin>,
    pub actors: Vec<&'a ActorState>,
    pub process: Option<&'a AgentProcess>,
    /// A session at rest is listed if it has been active since then.
    pub listed_from: Time,
}

impl Evidence<'_> {
    /// Each pid and time whose workers `judge` may ask for.
    pub fn calls_that_need_workers(&self) -> impl Iterator<Item = (u32, Time)> {
        let living = self.process.filter(|process| process.presence == Presence::Alive);
        let actors = self.actors.iter().filter(|it| !self.was_cut_off(it));
        actors.filter_map(move |it| Some((living?.file.pid, it.calls.need_worker_since?)))
    }

    /// A resume takes the lock and logs nothing, so a turn that is older than the lock only looks open.
    fn was_cut_off(&self, it: &ActorState) -> bool {
        let taken = self.process.filter(|process| process.is_lock).and_then(|lock| lock.file.written);
        taken.is_some_and(|taken| it.active < Some(taken - STAMP_SLACK))
    }
}

fn waiting(row: Row, what: WaitingFor, call: Option<&OpenCall>, since: Time, certain: bool) -> Row {
    let current = call.map(|call| call.calls.clone()).unwrap_or_default();
    Row { state: State::Waiting, waiting_for: Some(what), current, since, certain, ..row }
}

/// The session's row, if it is to be listed.
#[cold]
pub fn judge(evidence: &Evidence, workers: FindWorkers, now: Time, stale: Duration) -> Option<Row> {
    let case = Case::new(evidence, workers, now, stale);
    let row = case.verdict();
    let is_open = matches!(row.state, State::Waiting | State::Stall | State::Running);
    let is_recent = case.touched >= Some(evidence.listed_from);
    (case.life == Life::Alive || is_recent || is_open && now.since(case.last_sign()) <= DAY).then_some(row)
}

/// The evidence, weighed.
struct Case<'a> {
    evidence: &'a Evidence<'a>,
    workers: FindWorkers<'a>,
    now: Time,
    stale: Duration,
    /// The session itself, in the log where it acted last.
    own: Option<&'a ActorState>,
    /// When its newest record or its pid file was written.
    touched: Option<Time>,
    life: Life,
    /// Its process left it for another session, which is an orderly end.
    is_left: bool,
    /// What its process says, if that still holds.
    reported: Option<(ReportedState, Time)>,
}

impl<'a> Case<'a> {
    fn new(evidence: &'a Evidence<'a>, workers: FindWorkers<'a>, now: Time, stale: Duration) -> Case<'a> {
        let actors = || evidence.actors.iter().copied();
        let pid_file = evidence.process.map(|process| &process.file);
        let own = actors().filter(|it| it.origin.subagent.is_none()).max_by_key(|it| it.active);
        let touched =
            actors().map(|it| it.touched).chain(pid_file.and_then(|pid_file| pid_file.written)).max();
        let last_work = own.and_then(|own| own.active);
        // A bare pid in two sessions may be a server's, which runs both.
        let may_run_both = pid_file.is_some_and(|it| it.is_bare()) && actors().any(|it| it.is_working(now));
        let moved_on = evidence.process.and_then(|process| process.moved_on);
        let is_left = !may_run_both && moved_on.is_some_and(|at| last_work <= Some(at + STAMP_SLACK));
        let life = match evidence.process.map(|process| process.presence) {
            _ if is_left => Life::Dead,
            Some(Presence::Alive) => Life::Alive,
            Some(Presence::Dead) => Life::Dead,
            Some(Presence::DeadAfter(at)) if last_work <= Some(at) => Life::Dead,
            _ if own.is_some_and(|own| own.exited) => Life::Dead,
            _ => Life::Unknown,
        };
        let case = Case { evidence, workers, now, stale, own, touched, life, is_left, reported: None };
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

    fn living_process(&self) -> Option<&AgentProcess> {
        self.evidence.process.filter(|_| self.life == Life::Alive)
    }

    fn last_sign(&self) -> Time {
        self.touched.unwrap_or(self.now)
    }

    fn is_at_work(&self, it: &ActorState) -> bool {
        if !it.is_working(self.now) || self.said_idle() || self.evidence.was_cut_off(it) {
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
            (None, Some(Turn::Open)) if is_dead && !self.is_left => self.stalled(running),
            _ if !working.is_empty() && !is_dead => self.at_work(running, &working),
            _ => self.at_rest(running),
        }
    }

    /// The row that the other states are made from.
    fn running(&self, working: &[&ActorState]) -> Row {
        let pid_file = self.living_process().map(|process| &process.file);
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
            pid: pid_file.map(|it| it.pid),
            life: self.life,
            details: self.details(),
            pane: pid_file.and_then(|it| it.pane.clone()),
            subagents: working.iter().filter(|it| it.origin.subagent.is_some()).count(),
        }
    }

    /// The log where the session acted last may hold only its API errors.
    fn details(&self) -> Details {
        let own = self.evidence.actors.iter().filter(|it| it.origin.subagent.is_none());
        let telling = own.filter(|it| it.details != Details::default());
        telling.max_by_key(|it| it.active).map(|it| it.details.clone()).unwrap_or_default()
    }

    fn stalled(&self, row: Row) -> Row {
        let last_action = self.evidence.actors.iter().filter_map(|it| it.active).max();
        let since = last_action.unwrap_or(self.last_sign());
        let may_be_foreign = self.evidence.process.is_some_and(|it| !it.is_lock && it.file.is_bare());
        Row { state: State::Stall, since, certain: self.life == Life::Dead && !may_be_foreign, ..row }
    }

    /// The process table decides where it can, and else the time that the calls may take.
    fn seems_to_ask(&self, it: &ActorState) -> bool {
        let process_and_calls = self.living_process().zip(it.calls.need_worker_since);
        match process_and_calls.and_then(|(agent, since)| (self.workers)(agent.file.pid, since)) {
            Some(Workers::AtWork) => false,
            Some(Workers::NoneSince(at)) => self.now.since(at.max(it.touched)) >= APPROVAL_SHOWS,
            None => it.calls.overdue_at.is_some_and(|deadline| deadline < self.now),
        }
    }

    fn at_work(&self, row: Row, working: &[&ActorState]) -> Row {
        let has_sign_of_life = self.life == Life::Alive || !self.is_silent();
        if let Some((what, call)) = working.iter().find_map(|it| it.calls.asking.as_ref()) {
            waiting(row, *what, Some(call), call.since, has_sign_of_life)
        } else if let Some(it) = working.iter().find(|it| self.seems_to_ask(it)) {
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
