//! Every log that is known, and which one a file is: the same, one that took another's place, or a new one.

use super::Plan;
use super::log::{Held, Log, Progress, Reading, Trust};
use super::transcript::Transcript;
use crate::agents;
use crate::base::hash::{IdMap, IdSet};
use crate::base::time::{DAY, Time};
use crate::logs::{Found, Listed, Part, Position, Reader, Source, Stat, identity, in_parallel};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

/// A log that has been missing for this long is forgotten,
const REMEMBERED: Duration = DAY.saturating_mul(30);
/// or for this long, if another file of its name has taken its place.
const REMEMBERED_IF_REPLACED: Duration = Duration::from_secs(600);
/// How many of the logs that exist at the start get a fingerprint then. To open thousands would delay it.
const FINGERPRINTED: usize = 128;

#[derive(Default)]
pub struct KnownLogs {
    /// By file id, so that a rename or a second link changes nothing.
    logs: IdMap<Box<Log>>,
    /// Of logs that a cursor knows but that have not been found, and of compressed ones.
    absent: IdMap<Progress>,
    /// Each name, with each file that has had it.
    names: BTreeSet<(u64, u64)>,
    /// The logs to read next.
    pub due: BTreeSet<u64>,
    /// The logs that hold a transcript or their actors' states.
    in_use: IdSet,
    /// Sessions whose logs have been looked for.
    requested: HashSet<String>,
    /// The folders that no run could list yet. What they hold from before each one's time is history.
    pub hidden: BTreeMap<u64, Time>,
    /// A log that is found from now on is new, and not history.
    has_started: bool,
    /// Whether a cursor would have to be saved.
    pub has_moved: bool,
}

impl KnownLogs {
    pub fn resume(saved: Vec<(u64, Progress)>, hidden: BTreeMap<u64, Time>) -> KnownLogs {
        let mut known = KnownLogs { has_started: true, hidden, ..KnownLogs::default() };
        saved.into_iter().for_each(|(file, progress)| known.remember(file, progress));
        known
    }

    fn remember(&mut self, file: u64, progress: Progress) {
        self.names.insert((progress.name, file));
        self.absent.insert(file, progress);
    }

    pub fn get(&self, file: u64) -> &Log {
        &self.logs[&file]
    }

    pub fn all(&self) -> impl Iterator<Item = &Log> {
        self.logs.values().map(|log| &**log)
    }

    pub fn in_use(&self) -> impl Iterator<Item = &Log> {
        self.in_use.iter().filter_map(|file| self.logs.get(file)).map(|log| &**log)
    }

    /// By file, in a fixed order.
    pub fn progress(&self) -> BTreeMap<u64, Progress> {
        let absent = self.absent.iter().map(|(&file, &progress)| (file, progress));
        self.all().map(|log| (log.stat.file, log.progress)).chain(absent).collect()
    }

    /// The files that had this name when they were last found.
    fn namesakes(&self, name: u64) -> impl Iterator<Item = (u64, Progress)> {
        self.names.range((name, 0)..=(name, u64::MAX)).filter_map(move |&(_, file)| {
            let progress = self.logs.get(&file).map(|log| &log.progress).or(self.absent.get(&file))?;
            (progress.name == name).then_some((file, *progress))
        })
    }

    pub fn has_namesake(&self, log: &Log) -> bool {
        self.namesakes(log.progress.name).any(|(file, _)| file != log.stat.file)
    }

    fn is_gone(&self, file: u64) -> bool {
        self.logs.get(&file).is_none_or(|log| !Stat::of(&log.path).is_ok_and(|stat| stat.file == file))
    }

    /// Takes note of a file's place, size and time, and returns whether it is known.
    pub fn recognises(&mut self, found: &Found, plan: &Plan, now: Time) -> bool {
        let file = found.stat.file;
        let Some(log) = self.logs.get_mut(&file) else { return false };
        log.progress.last_found = now;
        if !found.is_at(&log.path) {
            log.path = found.path();
            let name = identity::name(&log.path);
            // Without a birth time, an inode that is used again looks like a file that was renamed.
            log.may_be_another |= name != log.progress.name && found.stat.born.is_none();
            log.progress.name = name;
            log.progress.folder = Some(identity::path_key(found.folder));
            self.names.insert((name, file));
            // If it was missed under its old name, its state is gone.
            if log.actors.is_empty() && plan.needs_state(log.touched, now) {
                self.due.insert(file);
            }
        }
        if log.observe(found.stat, now) {
            self.due.insert(file);
        }
        true
    }

    /// Looks at the size and time of each log in use that has been quiet for a wanted time.
    pub fn check_in_use(&mut self, now: Time, wanted: impl Fn(Duration) -> bool) {
        for file in &self.in_use {
            let Some(log) = self.logs.get_mut(file).filter(|log| wanted(now.since(log.touched))) else {
                continue;
            };
            match log.stat_now().map_err(|error| error.kind()) {
                Ok(stat) if stat.file == *file => {
                    if log.observe(stat, now) {
                        self.due.insert(*file);
                    }
                }
                Ok(_) | Err(ErrorKind::NotFound) => {
                    log.transcript = None;
                    log.actors.clear();
                }
                // The sweep will name the folder.
                Err(_) => {}
            }
        }
    }

    /// Takes on the files that a look found and did not recognise. Those of the first look are history.
    pub fn adopt<'a>(
        &mut self,
        mut arrivals: Vec<Listed>,
        unreadable: impl Iterator<Item = &'a Path>,
        plan: &Plan,
        reader: &mut Reader,
        now: Time,
    ) {
        // Those that a cursor knows go first, so that no other file is taken to have replaced them.
        arrivals.sort_by_key(|listed| !self.absent.contains_key(&listed.stat.file));
        let dates =
            if self.has_started { IdMap::default() } else { dates_by_records(&arrivals, plan, reader, now) };
        for Listed { layout, path, stat, database } in arrivals {
            if self.logs.contains_key(&stat.file) {
                continue;
            }
            let touched = now.min(*dates.get(&stat.file).unwrap_or(&stat.modified));
            let (name, folder) = (identity::name(&path), path.parent().map(identity::path_key));
            let (progress, may_be_another) = match self.absent.remove(&stat.file) {
                Some(saved) => {
                    let is_renamed = ![name, identity::short_name(&path)].contains(&saved.name);
                    (saved, is_renamed && stat.born.is_none())
                }
                None if self.has_started => self.progress_of_new(&path, folder, now),
                // A fork that is there from the start is merged with its original, which drops its copies.
                None if plan.replays(stat.file, touched, now) => {
                    (whole(Trust::Trusted, plan.window.since, now), false)
                }
                None => (Progress::new(name, Position::end_of(stat), Trust::Trusted, now), false),
            };
            let progress = Progress { name, folder, last_found: now, ..progress };
            let agent = agents::of(layout);
            let log = Log {
                agent,
                path,
                stat,
                database,
                progress,
                touched,
                may_be_another,
                transcript: None,
                actors: Vec::new(),
            };
            if log.has_changed() || plan.needs_state(touched, now) {
                self.due.insert(stat.file);
            }
            self.names.insert((name, stat.file));
            self.logs.insert(stat.file, Box::new(log));
        }
        if !self.has_started || !self.hidden.is_empty() {
            let since = |folder| {
                if self.has_started { self.hidden_since(folder) } else { Some(plan.history_ends(now)) }
            };
            self.hidden =
                unreadable.filter_map(|folder| Some((identity::path_key(folder), since(folder)?))).collect();
        }
        if !std::mem::replace(&mut self.has_started, true) && plan.resumes() {
            self.has_moved = true;
            self.take_fingerprints(reader);
        }
    }

    fn hidden_since(&self, path: &Path) -> Option<Time> {
        path.ancestors().find_map(|folder| self.hidden.get(&identity::path_key(folder)).copied())
    }

    /// A file takes over the progress of a log of its name that is gone, as after a replacement or a move between
    /// disks. Also returns whether it may well be another log, because the name is in use in several folders.
    fn progress_of_new(&mut self, path: &Path, folder: Option<u64>, now: Time) -> (Progress, bool) {
        let namesakes =
            self.namesakes(identity::name(path)).chain(self.namesakes(identity::short_name(path)));
        let (gone, present): (Vec<_>, Vec<_>) = namesakes.partition(|&(file, _)| self.is_gone(file));
        let is_here = |progress: &Progress| progress.folder.is_none() || progress.folder == folder;
        let likeliest =
            gone.into_iter().max_by_key(|(_, it)| (is_here(it), it.newest, it.position.modified()));
        let Some((file, progress)) = likeliest else {
            return (whole(Trust::Suspect, self.hidden_since(path), now), false);
        };
        let may_be_another = !is_here(&progress) && !present.is_empty();
        let replaced = self.logs.get_mut(&file).map(|log| &mut log.progress).or(self.absent.get_mut(&file));
        if let (Some(replaced), false) = (replaced, may_be_another) {
            replaced.last_found = now - REMEMBERED + REMEMBERED_IF_REPLACED;
        }
        (Progress { position: progress.position.inherited(), ..progress }, may_be_another)
    }

    /// Only a fingerprint tells a rewrite from a record that was half written. The latest logs are the likeliest
    /// to change.
    fn take_fingerprints(&mut self, reader: &mut Reader) {
        let mut passed: Vec<_> = self
            .logs
            .values_mut()
            .filter(|log| log.database.is_none() && !log.progress.position.is_start())
            .collect();
        passed.sort_by_cached_key(|log| log.touched);
        for log in passed.into_iter().rev().take(FINGERPRINTED) {
            let source = Source::open(&log.path, log.stat.file, log.progress.position, reader).ok();
            let unchanged = source.filter(|source| log.progress.position.is_current(source.stat));
            if let Some(Ok(position)) = unchanged.map(|source| source.position(reader)) {
                log.progress.position = position;
            }
        }
    }

    /// Keeps its name, so that its history is not news when it is unpacked. Returns whether it may
    /// hold what has not been read.
    pub fn found_compressed(&mut self, found: &Found, now: Time) -> bool {
        let name = identity::name(&found.path());
        let namesake = self.namesakes(name).max_by_key(|(_, progress)| progress.position.modified());
        match namesake {
            Some((file, _)) => {
                self.absent.get_mut(&file).into_iter().for_each(|known| known.last_found = now)
            }
            None => self.remember(
                found.stat.file,
                Progress::new(name, Position::end_of(found.stat), Trust::Trusted, now),
            ),
        }
        namesake.is_none_or(|(_, known)| known.position.modified() < found.stat.modified)
    }

    /// Has the logs of these sessions read, unless that was tried before.
    pub fn request_sessions<'a>(&mut self, sessions: impl Iterator<Item = &'a str>) {
        let new = sessions.filter(|&session| self.requested.insert(session.into()));
        let starts: HashSet<&[u8]> = new.filter_map(identity::id_start).collect();
        if !starts.is_empty() {
            let is_wanted = |log: &Log| {
                log.actors.is_empty() && identity::words(&log.path).any(|word| starts.contains(word))
            };
            self.due.extend(self.logs.iter().filter(|(_, log)| is_wanted(log)).map(|(&file, _)| file));
        }
    }

    /// How many bytes there are to read, and the transcript to go on with.
    pub fn take_transcript(&mut self, file: u64) -> Option<(u64, Option<Held>)> {
        let log = self.logs.get_mut(&file)?;
        let kept = log.transcript.take();
        Some((if kept.is_some() { log.progress.position.backlog(log.stat) } else { log.stat.size }, kept))
    }

    /// Moves a log on past a reading whose events are out.
    pub fn finish(&mut self, reading: Reading) {
        let Some(log) = self.logs.get_mut(&reading.file) else { return };
        log.transcript = reading.transcript;
        log.actors = reading.actors;
        if let Some(stat) = reading.stat {
            log.stat = stat;
            log.progress = reading.progress;
            log.may_be_another = false;
            self.has_moved = true;
        }
        self.in_use.insert(reading.file);
    }

    /// A stale log gives back its transcript, and its actors' states too unless their session is among these.
    /// A database lets go of its transcripts as it is read.
    pub fn release_stale(&mut self, sessions: &HashSet<String>, stale: Duration, now: Time) {
        self.in_use.retain(|file| {
            let Some(log) = self.logs.get_mut(file) else { return false };
            if now.since(log.touched) <= stale {
                return true;
            }
            log.transcript.take_if(|held| matches!(held, Held::One(_)));
            log.actors.retain(|it| {
                sessions.contains(&it.origin.session)
                    && (it.origin.subagent.is_none() || it.matters(now, stale))
            });
            !log.actors.is_empty()
        });
        self.requested.retain(|session| sessions.contains(session));
        self.forget_missing(now);
    }

    /// A log that is still there was only not looked for, as when the machine slept or its clock was set.
    pub fn forget_missing(&mut self, now: Time) {
        let known = self.logs.iter().map(|(file, log)| (file, &log.progress)).chain(&self.absent);
        let overdue = known
            .filter(|&(&file, progress)| now.since(progress.last_found) >= REMEMBERED && self.is_gone(file));
        let files: Vec<u64> = overdue.map(|(&file, _)| file).collect();
        for file in &files {
            self.logs.remove(file);
            self.absent.remove(file);
        }
        if !files.is_empty() {
            self.names.retain(|(_, file)| self.logs.contains_key(file) || self.absent.contains_key(file));
        }
    }
}

/// For a log that is shown from its start.
fn whole(trust: Trust, not_before: Option<Time>, now: Time) -> Progress {
    Progress { not_before, ..Progress::new(0, Position::default(), trust, now) }
}

/// Windows freezes the mtime of a log that is open. So a log that looks stale by less than a day is dated by its
/// last record.
fn dates_by_records(logs: &[Listed], plan: &Plan, reader: &mut Reader, now: Time) -> IdMap<Time> {
    let may_be_frozen = |log: &&Listed| {
        log.database.is_none()
            && now.since(log.stat.modified) <= DAY
            && log.stat.modified < plan.history_ends(now).max(now - plan.stale)
    };
    let date = |reader: &mut Reader, log: &Listed| {
        let tracker = Transcript::peek(agents::of(log.layout), &log.path, log.stat, Part::Tail, reader)?;
        Some((log.stat.file, tracker.dates.newest_record?.max(log.stat.modified)))
    };
    in_parallel(reader, logs.iter().filter(may_be_frozen).collect(), |_| 0, date)
        .into_iter()
        .flatten()
        .collect()
}
