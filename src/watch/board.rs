//! The sessions' states, and the events that come from a change in them.

use super::Plan;
use super::known::KnownLogs;
use super::pace::Pace;
use super::pid_files::PidFiles;
use super::ports::Ports;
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
    ports: Ports,
    pace: Pace,
}

impl Board {
    pub fn new(now: Time) -> Board {
        let pace = Pace::new(PERIOD, 200, now);
        Board { pid_files: PidFiles::default(), changes: Changes::default(), ports: Ports::new(now), pace }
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
        self.pid_files.refresh(reader);
        self.pace.charge(work);
        self.living_sessions()
    }

    pub fn living_sessions(&self) -> impl Iterator<Item = &str> {
        let living = self.pid_files.all().filter(|&(.., life)| life == Life::Alive);
        living.map(|(_, pid_file, _)| pid_file.session.as_str())
    }

    /// The events that are asked for, since the last call.
    pub fn changes(&mut self, plan: &Plan, logs: &KnownLogs, subagents: &Subagents, now: Time) -> Vec<Event> {
        let work = self.pace.work(now);
        let rows = self.rows(plan, logs, subagents, now);
        let mut events = self.changes.update(&rows, now);
        self.pace.charge(work);
        if plan.ports {
            events.append(&mut self.ports.update(&rows, now));
        }
        events.retain(|event| plan.demand.takes(&event.what));
        events.sort_by_key(|event| event.at);
        events
    }

    /// A row per selected session, most urgent first.
    pub fn rows(&self, plan: &Plan, logs: &KnownLogs, subagents: &Subagents, now: Time) -> Vec<Row> {
        let mut sessions: BTreeMap<&str, Evidence> = BTreeMap::new();
        let listed_from = plan.listed_since(now);
        let new =
            |origin| Evidence { origin: Arc::new(origin), actors: Vec::new(), pid_file: None, listed_from };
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
        for (source, pid_file, life) in self.pid_files.all() {
            let session = &pid_file.session;
            if life == Life::Dead && !sessions.contains_key(session.as_str()) {
                continue;
            }
            let cwd = || pid_file.cwd.clone().unwrap_or_default();
            let origin = || Origin { source, session: session.clone(), cwd: cwd(), subagent: None };
            let best = &mut sessions.entry(session).or_insert_with(|| new(origin())).pid_file;
            if best.is_none_or(|(other, its_life)| (its_life, other.written) < (life, pid_file.written)) {
                *best = Some((pid_file, life));
            }
        }
        let selected = sessions.into_values().filter(|evidence| plan.selection.takes(&evidence.origin));
        let mut rows: Vec<Row> = selected.filter_map(|evidence| judge(evidence, now, plan.stale)).collect();
        rows.sort_by(Row::by_urgency);
        rows
    }
}
