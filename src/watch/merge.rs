//! Reads the logs that are due, and merges their events into one stream with each action once.

use super::log::{Log, Phase, Reading};
use super::{News, Watcher};
use crate::event::{Event, Origin};
use crate::hash::IdSet;
use crate::logs::{Memory, in_parallel};
use crate::time::Time;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

/// How far a log's mtime may lag behind the stamps in it.
const CLOCK_SKEW: Duration = Duration::from_secs(600);

type Batch = Vec<(Box<Log>, Reading)>;

impl Watcher {
    pub(super) fn read_due(&mut self, now: Time) -> News {
        let mut batch = Batch::new();
        while !self.ledger.due.is_empty() {
            let due = std::mem::take(&mut self.ledger.due)
                .into_iter()
                .filter_map(|file| self.ledger.logs.remove(&file));
            let plan = &self.plan;
            let mut read = in_parallel(
                &mut self.reader,
                due.collect(),
                if plan.follow { Memory::GivenBack } else { Memory::KeptToTheEnd },
                |log| log.backlog(),
                |reader, mut log| {
                    let reading = log.catch_up(reader, plan);
                    (log, reading)
                },
            );
            self.learn_kin(&mut read);
            batch.append(&mut read);
        }
        // Of the logs that hold an event, the one least recently written is the likeliest to have done the work.
        batch.sort_by_cached_key(|(log, _)| {
            (log.position.phase == Phase::Copying, log.stat.modified, log.path.as_os_str().to_owned())
        });
        self.shown.reserve(batch.iter().map(|(_, reading)| reading.events.len()).sum());
        batch
            .iter()
            .flat_map(|(_, reading)| &reading.muted)
            .for_each(|&(id, at)| _ = self.shown.insert(id, at));
        let copies = self.find_copies(&batch);
        let mut news = News::default();
        for (mut log, mut reading) in batch {
            self.notes.after_reading(&log, std::mem::take(&mut reading.problems));
            news.0.push(self.admit(&mut log, reading, &copies, now));
            self.in_use.insert(log.stat.file);
            self.ledger.logs.insert(log.stat.file, log);
            self.has_moved = true;
        }
        news
    }

    /// A subagent's events take their project and parent from its session's log, so that is joined too.
    fn learn_kin(&mut self, read: &mut Batch) {
        for (log, reading) in read.iter_mut() {
            log.standings
                .iter()
                .for_each(|standing| self.kin.learn(&standing.origin, reading.spawns.drain(..)));
        }
        let origins = read.iter().flat_map(|(log, _)| &log.standings).map(|standing| &standing.origin);
        let orphans = origins.filter(|origin| origin.subagent.is_some() && !self.kin.knows(&origin.session));
        let sessions: Vec<String> = orphans.map(|origin| origin.session.clone()).collect();
        self.join_sessions(sessions);
    }

    /// Has the logs of these sessions read, unless that was tried before. A log's path holds its session's id.
    pub(super) fn join_sessions(&mut self, mut sessions: Vec<String>) {
        sessions.retain(|session| self.sought.insert(session.clone()));
        if sessions.is_empty() {
            return;
        }
        // Some names hold only the id's first eight characters.
        let starts: HashSet<&[u8]> =
            sessions.iter().filter_map(|session| session.as_bytes().get(..8)).collect();
        for (&file, log) in self.ledger.logs.iter().filter(|(_, log)| log.standings.is_empty()) {
            let names = log.path.iter().rev().take(2).map(|name| name.as_encoded_bytes());
            if names
                .flat_map(|name| name.split(|byte| !byte.is_ascii_alphanumeric()))
                .any(|word| starts.contains(word))
            {
                self.ledger.due.insert(file);
            }
        }
    }

    /// Of the old events that new logs begin with, those that another log held already.
    fn find_copies(&mut self, batch: &Batch) -> IdSet {
        // Anything later would be among the ids that are remembered.
        let horizon = self.start.max(self.shown.forgotten);
        let is_suspect = |event: &&Event| event.at <= horizon && !self.shown.contains(event.id);
        let (copying, settled): (Vec<_>, Vec<_>) = batch.iter().partition(|(log, reading)| {
            log.position.phase == Phase::Copying && reading.events.iter().any(|event| is_suspect(&event))
        });
        let suspects: Vec<&Event> =
            copying.iter().flat_map(|(_, reading)| &reading.events).filter(is_suspect).collect();
        let Some(earliest) = suspects.iter().map(|event| event.at).min() else { return IdSet::default() };
        let ids: IdSet = suspects.iter().map(|event| event.id).collect();
        let sources: HashSet<&str> = suspects.iter().map(|event| event.origin.source).collect();

        let settled = settled.iter().map(|(log, _)| log);
        let neighbours = self.ledger.logs.values().chain(settled).filter(|log| {
            sources.contains(log.agent.name) && log.touched.max(log.position.newest) + CLOCK_SKEW >= earliest
        });
        let found = in_parallel(
            &mut self.reader,
            neighbours.collect(),
            Memory::GivenBack,
            |log| log.position.offset,
            |reader, log| {
                let mut found = Vec::new();
                // A log that cannot be read now explains nothing.
                _ = log.recall(reader, &self.plan, |id| found.extend(ids.contains(&id).then_some(id)));
                found
            },
        );
        found.into_iter().flatten().collect()
    }

    /// A reading's events that are selected and have not been shown.
    fn admit(&mut self, log: &mut Log, reading: Reading, copies: &IdSet, now: Time) -> Vec<Event> {
        let position = &mut log.position;
        let stamps = reading.events.iter().chain(&reading.in_doubt).map(|event| event.at);
        let newest =
            stamps.chain(reading.muted.iter().map(|&(_, at)| at)).max().map_or(Time::MIN, |at| at.min(now));
        // An event up to here may have been shown, and its id forgotten since.
        let floor = position.newest.min(self.shown.forgotten);
        let (start, mut last_was_news) = (self.start, false);
        let not_old = reading.in_doubt.into_iter().filter(|event| event.at >= start && event.at > floor);
        let mut events = reading.events;
        events.splice(..0, not_old.collect::<Vec<_>>());
        let mut known: Option<(Arc<Origin>, Option<Arc<Origin>>)> = None;
        events.retain_mut(|event| {
            // Events come in runs from one origin, so it is completed and judged once per run.
            let (_, selected) = match &known {
                Some(known) if Arc::ptr_eq(&known.0, &event.origin) => known,
                _ => {
                    let whole = Some(self.kin.complete(&event.origin))
                        .filter(|whole| self.plan.selection.takes(whole));
                    known.insert((event.origin.clone(), whole))
                }
            };
            let is_copy = position.phase == Phase::Copying && copies.contains(&event.id);
            last_was_news = !is_copy && (selected.is_none() || self.shown.insert(event.id, event.at));
            if let Some(whole) = selected.as_ref().filter(|whole| !Arc::ptr_eq(whole, &event.origin)) {
                event.origin = whole.clone();
            }
            last_was_news && selected.is_some()
        });
        if last_was_news || reading.has_come_as_far && position.phase == Phase::Retelling {
            position.phase = Phase::Growing;
        }
        if position.phase != Phase::Retelling {
            position.last = reading.last.or(position.last);
        }
        position.newest = position.newest.max(newest);
        events
    }
}
