//! Every log that is known, and which one a file is: the same, a namesake or a new one.

use super::log::{Log, Phase, Position};
use super::{Plan, Replay};
use crate::hash::{self, IdMap};
use crate::logs::{Found, Reader, Stat};
use crate::time::{DAY, Time};
use std::collections::BTreeSet;
use std::time::Duration;

/// A log that has been missing for this long is forgotten.
const REMEMBERED: Duration = DAY.saturating_mul(30);
/// Or for this long, if another file of its name has come further.
const REMEMBERED_IF_REPLACED: Duration = Duration::from_secs(600);
/// How many of the logs that exist at the start get a fingerprint then. To open thousands would delay it.
const FINGERPRINTED: usize = 128;

#[derive(Default)]
pub struct Ledger {
    /// By file id, so that a rename or a second link changes nothing.
    pub logs: IdMap<Box<Log>>,
    /// Of logs that a cursor knows but have not been found, and of compressed ones.
    absent: IdMap<Position>,
    /// Each name, with each file that has had it.
    names: BTreeSet<(u64, u64)>,
    /// The logs to read next.
    pub due: BTreeSet<u64>,
    /// A log found from now on is new, and not history.
    started: bool,
}

/// The folder's name counts too if it is a UUID, or if the file's name has no digit and so holds no id.
fn name_of(found: &Found) -> u64 {
    let name = found.name.as_encoded_bytes().split(|&byte| byte == b'.').next().unwrap_or_default();
    let folder = found.folder.file_name().unwrap_or_default().as_encoded_bytes();
    let is_uuid = || folder.split(|&byte| byte == b'-').map(<[u8]>::len).eq([8, 4, 4, 4, 12]);
    let counts = !name.iter().any(u8::is_ascii_digit) || is_uuid();
    hash::mix(hash::of(name), hash::of(if counts { folder } else { b"" }))
}

impl Ledger {
    pub fn resume(positions: Vec<Position>) -> Ledger {
        let mut ledger = Ledger { started: true, ..Ledger::default() };
        positions.into_iter().for_each(|position| ledger.remember(position));
        ledger
    }

    /// Every log that is history has been found. The latest are the likeliest to change, and only a
    /// fingerprint tells a rewrite from a record that was half written.
    pub fn start(&mut self, plan: &Plan, reader: &mut Reader) {
        if !std::mem::replace(&mut self.started, true) && plan.resumes() {
            let mut passed: Vec<_> = self.logs.values_mut().filter(|log| log.position.offset > 0).collect();
            passed.sort_by_cached_key(|log| log.stat.modified);
            passed.into_iter().rev().take(FINGERPRINTED).for_each(|log| log.take_fingerprint(reader));
        }
    }

    fn remember(&mut self, position: Position) {
        self.names.insert((position.name, position.stat.file));
        self.absent.insert(position.stat.file, position);
    }

    /// Of the files that have had this name, the one that came furthest.
    fn namesake(&self, name: u64) -> Option<Position> {
        let files = self.names.range((name, 0)..=(name, u64::MAX));
        let position =
            |(_, file): &(u64, u64)| self.logs.get(file).map(|log| &log.position).or(self.absent.get(file));
        files.filter_map(position).max_by_key(|position| (position.newest, position.stat.modified)).copied()
    }

    /// Takes out the logs to read next.
    pub fn take_due(&mut self) -> impl Iterator<Item = Box<Log>> {
        let due = std::mem::take(&mut self.due);
        for file in &due {
            // A mirror that catches up with its original gains only copies.
            let lags = |log: &Log| {
                self.namesake(log.position.name).is_some_and(|it| it.newest > log.position.newest)
            };
            if self.logs.get(file).is_some_and(|log| log.position.phase == Phase::Growing && lags(log)) {
                self.logs.entry(*file).and_modify(|log| log.position.phase = Phase::Copying);
            }
        }
        due.into_iter().filter_map(|file| self.logs.remove(&file))
    }

    /// In a fixed order.
    pub fn positions(&self) -> Vec<Position> {
        let mut all: Vec<_> =
            self.logs.values().map(|log| log.position).chain(self.absent.values().copied()).collect();
        all.sort_by_cached_key(|position| position.stat.file);
        all
    }

    pub fn found(&mut self, found: &Found, plan: &Plan, start: Time, now: Time) {
        let file = found.stat.file;
        let Some(log) = self.logs.get_mut(&file) else { return self.adopt(found, plan, start, now) };
        log.position.last_found = now;
        let path = log.path.as_os_str().as_encoded_bytes();
        let (folder, name) = (found.folder.as_os_str().as_encoded_bytes(), found.name.as_encoded_bytes());
        if path.len() != folder.len() + 1 + name.len() || !path.starts_with(folder) || !path.ends_with(name) {
            (log.path, log.position.name) = (found.path(), name_of(found));
            self.names.insert((log.position.name, file));
            // If it was missed under its old name, its state is gone.
            self.due.extend((log.standings.is_empty() && plan.joins(log.touched, now)).then_some(file));
        }
        self.observe(found.stat, now);
    }

    /// Takes note of a known log's size and time.
    pub fn observe(&mut self, stat: Stat, now: Time) {
        let Some(log) = self.logs.get_mut(&stat.file) else { return };
        if stat.size != log.stat.size {
            log.touched = now;
        }
        (log.stat, log.touched) = (stat, log.touched.max(stat.modified.min(now)));
        if log.has_changed() {
            self.due.insert(stat.file);
        }
    }

    fn adopt(&mut self, found: &Found, plan: &Plan, start: Time, now: Time) {
        let (stat, name) = (found.stat, name_of(found));
        let since = if let Replay { since: Some(since), .. } = plan.replay { since } else { Time::MIN };
        let position =
            match (self.absent.remove(&stat.file), self.started.then(|| self.namesake(name)).flatten()) {
                (Some(own), _) => own,
                _ if !self.started && plan.replays(stat, now) => {
                    Position::at_start(stat, name, Phase::Growing, since)
                }
                _ if !self.started => Position::at_end(stat, name),
                (_, Some(namesake)) => namesake.inherited_by(stat.file),
                _ if found.was_hidden => {
                    Position::at_start(stat, name, Phase::Copying, plan.replay.since.unwrap_or(start))
                }
                _ => Position::at_start(stat, name, Phase::Copying, Time::MIN),
            };
        let position = Position { name, last_found: now, ..position };
        let (path, touched) = (found.path(), stat.modified.min(now));
        let log = Log {
            agent: found.agent,
            path,
            position,
            stat,
            touched,
            transcript: None,
            standings: Vec::new(),
            stamps: None,
        };
        self.due.extend((log.has_changed() || plan.joins(touched, now)).then_some(stat.file));
        self.names.insert((name, stat.file));
        self.logs.insert(stat.file, Box::new(log));
    }

    /// Keeps its name, so that its history is not news when it is unpacked. Returns whether it may
    /// hold what has not been read.
    pub fn found_compressed(&mut self, found: &Found, now: Time) -> bool {
        let name = name_of(found);
        let namesake = self.namesake(name);
        let position = Position { last_found: now, ..Position::at_end(found.stat, name) };
        match namesake.and_then(|known| self.absent.get_mut(&known.stat.file)) {
            Some(known) => known.last_found = now,
            None if namesake.is_none() => self.remember(position),
            None => {}
        }
        namesake.is_none_or(|known| known.stat.modified < found.stat.modified)
    }

    /// A log that is still there was only not looked for, as when the machine slept or its clock was set.
    pub fn forget_missing(&mut self, now: Time) {
        let is_forgotten = |position: &&Position| match now.since(position.last_found) {
            missing if missing < REMEMBERED_IF_REPLACED => false,
            missing if missing >= REMEMBERED => true,
            _ => {
                self.namesake(position.name).is_some_and(|furthest| furthest.stat.file != position.stat.file)
            }
        };
        let is_gone = |file| {
            self.logs.get(&file).is_none_or(|log| !Stat::of(&log.path).is_ok_and(|stat| stat.file == file))
        };
        let known = self.logs.values().map(|log| &log.position).chain(self.absent.values());
        let files: Vec<u64> =
            known.filter(is_forgotten).map(|it| it.stat.file).filter(|&file| is_gone(file)).collect();
        for file in &files {
            self.logs.remove(file);
            self.absent.remove(file);
        }
        if !files.is_empty() {
            self.names.retain(|(_, file)| self.logs.contains_key(file) || self.absent.contains_key(file));
        }
    }
}
