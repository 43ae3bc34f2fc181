//! The loop's one step: look at the files, read what is new, and say what happened.
//! A listing is the first step alone. `gate.rs` says why no action is shown twice.

mod board;
pub mod cursor;
mod gate;
mod inventory;
mod known;
mod locks;
mod log;
mod lookup;
mod merge;
mod neighbours;
mod notes;
mod pace;
mod pid_files;
mod plan;
mod poll;
mod ports;
mod replay;
mod rows;
mod seen;
mod sessions;
mod transcript;
mod workers;

pub use inventory::take_inventory;
pub use lookup::find_sessions;
pub use pace::Pace;
pub use plan::{Plan, Project, Selection, States, Window};
pub use transcript::Transcript;

use crate::base::failure::Failure;
use crate::base::time::Time;
use crate::logs::{Reader, Role, Sighting};
use crate::model::board::Row;
use crate::model::event::Sink;
use crate::model::problem::Problem;
use crate::session::Subagents;
use board::Board;
use cursor::Saved;
use gate::Gate;
use known::KnownLogs;
use notes::Notes;
use poll::Poller;
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

const TIDY_PERIOD: Duration = Duration::from_secs(5);

pub struct Watcher {
    plan: Plan,
    poller: Poller,
    logs: KnownLogs,
    gate: Gate,
    subagents: Subagents,
    board: Board,
    notes: Notes,
    reader: Reader,
    tidy: Pace,
    has_stepped: bool,
}

impl Watcher {
    /// Finds the logs, and shows nothing yet.
    pub fn new(plan: Plan, saved: Option<Saved>, now: Time) -> Watcher {
        let (gate, logs) = match saved {
            Some(saved) => (Gate::new(saved.start, saved.seen), KnownLogs::resume(saved.logs, saved.hidden)),
            // Logs are stamped to the millisecond.
            None => (Gate::new(Time(now.0 - now.0 % 1000), Default::default()), KnownLogs::default()),
        };
        let mut watcher = Watcher {
            poller: Poller::new(&plan, now),
            plan,
            logs,
            gate,
            subagents: Subagents::default(),
            board: Board::new(now),
            notes: Notes::default(),
            reader: Reader::default(),
            tidy: Pace::new(TIDY_PERIOD, 10_000, now + TIDY_PERIOD),
            has_stepped: false,
        };
        watcher.look(now);
        watcher
    }

    /// Gives the sink the events since the last step. After a failure, nothing may be saved.
    pub fn step(&mut self, now: Time, sink: &mut dyn Sink) -> Result<(), Failure> {
        if std::mem::replace(&mut self.has_stepped, true) {
            self.look(now);
        }
        let judges = self.plan.states != States::None && self.board.is_due(now);
        if judges {
            // A session whose process lives is on the board, however stale its log.
            let living = self.board.refresh_processes(&mut self.reader, now);
            self.logs.request_sessions(living.filter(|session| !self.subagents.knows(session)));
        }
        for reading in replay::read_due(self, now, sink)? {
            self.notes.after_reading(&self.logs.get(reading.file).path, reading.file, &reading.problems);
            self.logs.finish(reading);
        }
        if judges {
            let events = self.board.changes(&self.plan, &self.logs, &self.subagents, now);
            sink.take(&events)?;
        }
        if self.plan.follow && self.tidy.begins(now) {
            let work = self.tidy.work(now);
            self.tidy_up(now);
            self.tidy.charge(work);
        }
        Ok(())
    }

    /// A row per selected session, most urgent first.
    pub fn board(&self, now: Time) -> Vec<Row> {
        self.board.rows(&self.plan, &self.logs, &self.subagents, now)
    }

    /// How many of the selected sessions are not stale.
    pub fn active_sessions(&self, now: Time) -> usize {
        let fresh = self.logs.in_use().filter(|log| now.since(log.touched) <= self.plan.stale);
        // A database is fresh as soon as one of its sessions is.
        let is_fresh =
            |log: &log::Log, touched| log.database.is_none() || now.since(touched) <= self.plan.stale;
        let actors =
            fresh.flat_map(|log| log.actors.iter().filter(move |actor| is_fresh(log, actor.touched)));
        let origins = actors.map(|actor| self.subagents.complete(&actor.origin));
        let selected = origins.filter(|origin| self.plan.selection.takes(origin));
        selected.map(|origin| origin.session.clone()).collect::<HashSet<_>>().len()
    }

    /// How many logs there are, and how many of them were read.
    pub fn logs_found_and_read(&self) -> (usize, usize) {
        (self.logs.all().count(), self.logs.in_use().count())
    }

    pub fn take_problems(&mut self) -> Vec<(PathBuf, Problem)> {
        std::mem::take(&mut self.notes.untold)
    }

    /// What a cursor must hold, if that has changed since the last call.
    pub fn save(&mut self, now: Time) -> Option<String> {
        std::mem::take(&mut self.logs.has_moved).then(|| {
            self.logs.forget_missing(now);
            cursor::encode(self.gate.start, &self.gate.seen, &self.logs.progress(), &self.logs.hidden, now)
        })
    }

    /// Finds out which logs have changed or appeared.
    fn look(&mut self, now: Time) {
        let (mut arrivals, plan) = (Vec::new(), &self.plan);
        self.poller.poll(&mut self.logs, plan, now, &mut |logs, sighting| match sighting {
            Sighting::File(role @ (Role::Log | Role::Database(_)), found) => {
                if !logs.recognises(&found, plan, now) {
                    arrivals.push(found.listed(role));
                }
            }
            Sighting::File(Role::PidFile, found) => self.board.pid_files.found(&found),
            Sighting::File(Role::OldLog, found) => {
                if plan.reaches(found.stat.modified, now) {
                    self.notes.add(&found.path(), Problem::OldLayout);
                }
            }
            Sighting::Problem(path, problem) => self.notes.add(&path, problem),
            Sighting::CompressedLog(found) => {
                let is_recent = plan.reaches(found.stat.modified, now);
                if logs.found_compressed(&found, now) && is_recent {
                    self.notes.add(&found.path(), Problem::Compressed);
                }
            }
        });
        self.logs.adopt(arrivals, self.poller.unreadable_folders(), plan, &mut self.reader, now);
    }

    /// Gives back the memory of the sessions that can no longer have a row.
    fn tidy_up(&mut self, now: Time) {
        let listed_for = now.since(self.plan.listed_since(now));
        let listed = self.logs.in_use().flat_map(|log| &log.actors).filter(|it| it.matters(now, listed_for));
        let sessions = listed.flat_map(|it| [&*it.origin.session, self.subagents.root(&it.origin.session)]);
        let sessions: HashSet<String> =
            sessions.chain(self.board.living_sessions()).map(String::from).collect();
        self.logs.release_stale(&sessions, self.plan.stale, now);
        self.subagents.keep_only(&sessions);
        self.gate.neighbours.release_if_idle(now);
    }
}
