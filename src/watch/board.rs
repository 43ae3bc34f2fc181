//! The sessions' states, and the events that come from a change in them.

use super::Plan;
use super::known::KnownLogs;
use super::pace::Pace;
use super::pid_files::PidFiles;
use super::ports::Ports;
use super::workers::WorkerTable;
use crate::base::time::Time;
use crate::logs::Reader;
use crate::model::board::{Life, Row};
use crate::model::event::{Event, Origin};
use crate::session::{Changes, Evidence, Subagents, judge};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(200);

pub struct Board {
    pub pid_files: PidFiles,
    changes: Changes,
    workers: WorkerTable,
    ports: Ports,
    pace: Pace,
}

impl Board {
    pub fn new(now: Time) -> Board {
        let pace = Pace::new(PERIOD, 200, now);
        Board {
            pid_files: PidFiles::default(),
            changes: Changes::default(),
            workers: WorkerTable::default(),
            ports: Ports::new(now),
            pace,
        }
    }

    pub fn is_due(&mut self, now: Time) -> bool {
        self.pace.begins(now)
    }

    /// Asks again which processes live, and returns their sessions.
    pub fn refresh_processes(
        &mut self,
        reader: &mut Reader,
        now: Time,
    ) -> impl Iterator<Item = &str> + use<'_> {
        let work = self.pace.work(now);
        self.pid_files.refresh(reader, now);
        self.pace.charge(work);
        self.living_sessions()
    }

    pub fn living_sessions(&self) -> impl Iterator<Item = &str> {
        let living = self.pid_files.all().filter(|(_, process)| process.life() == Life::Alive);
        living.map(|(_, process)| process.file.session.as_str())
    }

    /// The events that are asked for, since the last call.
    pub fn changes(&mut self, plan: &Plan, logs: &KnownLogs, subagents: &Subagents, now: Time) -> Vec<Event> {
        let work = self.pace.work(now);
        self.pid_files.compare_with(logs, &plan.roots, now);
        let sessions = gather(&self.pid_files, plan, logs, subagents, now);
        self.workers.refresh(sessions.iter().flat_map(Evidence::calls_that_need_workers), now);
        let rows = self.judge(sessions, plan, now);
        let mut events = self.changes.update(&rows, now);
        self.pace.charge(work);
        if plan.ports {
            events.append(&mut self.ports.update(&rows, now));
        }
        events.retain(|event| plan.demand.takes(&event.what));
        events.sort_by_cached_key(|event| event.at);
        events
    }

    /// A row per selected session, most urgent first.
    pub fn rows(&self, plan: &Plan, logs: &KnownLogs, subagents: &Subagents, now: Time) -> Vec<Row> {
        self.judge(gather(&self.pid_files, plan, logs, subagents, now), plan, now)
    }

    fn judge(&self, sessions: Vec<Evidence>, plan: &Plan, now: Time) -> Vec<Row> {
        let workers = |agent, since| self.workers.of(agent, since);
        let mut rows: Vec<Row> =
            sessions.iter().filter_map(|it| judge(it, &workers, now, plan.stale)).collect();
        rows.sort_by(Row::by_urgency);
        rows
    }
}

/// What the logs and the pid files say of each selected session.
fn gather<'a>(
    pid_files: &'a PidFiles,
    plan: &Plan,
    logs: &'a KnownLogs,
    subagents: &'a Subagents,
    now: Time,
) -> Vec<Evidence<'a>> {
    let mut sessions: BTreeMap<&str, Evidence> = BTreeMap::new();
    let listed_from = plan.listed_since(now);
    let new = |origin| Evidence { origin: Arc::new(origin), actors: Vec::new(), process: None, listed_from };
    let mut actors: Vec<_> = logs.in_use().flat_map(|log| &log.actors).collect();
    actors.sort_by_key(|actor| (actor.origin.depth(), actor.active));
    for actor in actors {
        let origin = || Origin { subagent: None, ..(*subagents.complete(&actor.origin)).clone() };
        sessions
            .entry(subagents.root(&actor.origin.session))
            .or_insert_with(|| new(origin()))
            .actors
            .push(actor);
    }
    for (source, process) in pid_files.all() {
        let (file, life) = (&process.file, process.life());
        // A subagent's lock shows that its session lives, but not that it is dead.
        let session = if life == Life::Alive { subagents.root(&file.session) } else { &file.session };
        // Only a log says whether a lock is a session's at all.
        let needs_log = life == Life::Dead || process.is_lock || process.moved_on.is_some();
        if needs_log && !sessions.contains_key(session) {
            continue;
        }
        let cwd = || file.cwd.clone().unwrap_or_default();
        let origin = || Origin { source, session: session.into(), cwd: cwd(), subagent: None };
        let best = &mut sessions.entry(session).or_insert_with(|| new(origin())).process;
        if best.is_none_or(|other| process.outranks(other)) {
            *best = Some(process);
        }
    }
    sessions.into_values().filter(|evidence| plan.selection.takes(&evidence.origin)).collect()
}
