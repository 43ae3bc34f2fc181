//! The files in which agents' processes speak for themselves, and whether those processes live.

use super::known::KnownLogs;
use super::locks::Locks;
use super::log::Log;
use crate::agents::{self, Agent};
use crate::base::time::Time;
use crate::logs::{self, Found, Reader, Root, Stat};
use crate::model::board::Life;
use crate::model::pid_file::{AgentProcess, PidFile, Presence};
use crate::sys;
use std::collections::{BTreeMap, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A process that started this long after a pid file was written is not the one that wrote it.
const START_SLACK: Duration = Duration::from_secs(60);

struct Entry {
    agent: &'static Agent,
    stat: Stat,
    /// From the last content that could be read.
    process: Option<AgentProcess>,
    is_read: bool,
    /// Its process is gone, but counts as alive until its last records have been read.
    is_ending: bool,
}

#[derive(Default)]
pub struct PidFiles {
    entries: BTreeMap<PathBuf, Entry>,
    /// By session: what a file said before it was written over with another session.
    replaced: HashMap<String, (&'static str, AgentProcess)>,
    locks: Locks,
    /// This machine's pid namespace and name.
    here: Option<(Option<String>, Option<String>)>,
}

impl PidFiles {
    pub fn found(&mut self, found: &Found) {
        if self.locks.takes(found) {
            return;
        }
        let agent = agents::of(found.layout);
        let new = || Entry { agent, stat: found.stat, process: None, is_read: false, is_ending: false };
        let entry = self.entries.entry(found.path()).or_insert_with(new);
        entry.is_read &= entry.stat == found.stat;
        entry.stat = found.stat;
    }

    /// Reads the files that have changed, and those whose process may live: they are written over in place.
    pub fn refresh(&mut self, reader: &mut Reader, now: Time) {
        self.locks.refresh(now);
        self.entries.retain(|path, entry| {
            let is_dead = entry.process.as_ref().is_none_or(|process| process.life() == Life::Dead);
            if std::mem::replace(&mut entry.is_read, true) && is_dead {
                return true;
            }
            match read(entry.agent, path, reader) {
                Err(ErrorKind::NotFound) => return false,
                Ok(Some(file)) => {
                    if let Some(old) = entry.process.take_if(|old| old.file.session != file.session) {
                        let presence = Presence::DeadAfter(now);
                        let old = AgentProcess { presence, moved_on: Some(now), ..old };
                        self.replaced.insert(old.file.session.clone(), (entry.agent.layout.agent, old));
                    }
                    let written = file.written.max(Some(entry.stat.modified));
                    entry.process.get_or_insert_default().file = PidFile { written, ..file };
                }
                _ => {}
            }
            if let Some(process) = &mut entry.process {
                let here = self.here.get_or_insert_with(|| (sys::pid_namespace(), sys::host_name()));
                let life = life(&process.file, here);
                entry.is_ending = life == Life::Dead && process.presence == Presence::Alive;
                process.presence = match life {
                    Life::Unknown => Presence::Unknown,
                    Life::Dead if !entry.is_ending => death(&process.file, None),
                    _ => Presence::Alive,
                };
            }
            true
        });
        self.mark_those_left();
    }

    /// A process with a file for each of several sessions runs the one that it took up last.
    fn mark_those_left(&mut self) {
        let processes = self.entries.values_mut().filter_map(|entry| entry.process.as_mut());
        let mut living: Vec<_> = processes.filter(|process| process.presence == Presence::Alive).collect();
        let mut newest = HashMap::new();
        for AgentProcess { file, .. } in living.iter().map(|process| &**process) {
            let newest = newest.entry(file.pid).or_insert(None);
            *newest = file.written.max(*newest);
        }
        for process in &mut living {
            process.moved_on = newest[&process.file.pid].filter(|&at| Some(at) > process.file.written);
        }
    }

    /// Believes a death once the logs are read: a process may have ended its turn just before it went.
    pub fn compare_with(&mut self, logs: &KnownLogs, roots: &[Root], now: Time) {
        self.locks.compare_with(logs, roots, now);
        let is_of = |session: &str, log: &Log| log.actors.iter().any(|it| it.origin.session == session);
        for entry in self.entries.values_mut().filter(|entry| entry.is_ending) {
            let Some(process) = &mut entry.process else { continue };
            let its_logs = || logs.in_use().filter(|log| is_of(&process.file.session, log));
            if its_logs().all(Log::is_read_to_its_end) {
                let last_work = its_logs().flat_map(|log| &log.actors).filter_map(|it| it.active).max();
                (process.presence, entry.is_ending) = (death(&process.file, last_work), false);
            }
        }
        self.replaced.retain(|session, _| logs.in_use().any(|log| is_of(session, log)));
    }

    pub fn all(&self) -> impl Iterator<Item = (&'static str, &AgentProcess)> {
        let current =
            self.entries.values().filter_map(|it| Some((it.agent.layout.agent, it.process.as_ref()?)));
        let replaced = self.replaced.values().map(|(source, process)| (*source, process));
        current.chain(replaced).chain(self.locks.all())
    }
}

/// `last_work` is the latest that the process is known to have done.
fn death(file: &PidFile, last_work: Option<Time>) -> Presence {
    match last_work.max(file.written) {
        Some(at) if file.is_only_a_start() => Presence::DeadAfter(at),
        _ => Presence::Dead,
    }
}

fn read(agent: &Agent, path: &Path, reader: &mut Reader) -> Result<Option<PidFile>, ErrorKind> {
    if path.extension().is_none_or(|extension| extension != "json") {
        return Stat::of(path).map(|_| (agent.pid_file)(path, None)).map_err(|error| error.kind());
    }
    let (file, _) = logs::open(path).map_err(|error| error.kind())?;
    Ok(reader.document(&file, |content| (agent.pid_file)(path, Some(content))).flatten())
}

fn life(pid_file: &PidFile, (namespace, host): &(Option<String>, Option<String>)) -> Life {
    let differs =
        |theirs: &Option<String>, ours: &Option<String>| theirs.is_some() && ours.is_some() && theirs != ours;
    let is_foreign = differs(&pid_file.pid_namespace, namespace)
        || differs(&pid_file.host, host)
        || pid_file.system.is_some_and(|system| system != std::env::consts::OS);
    if is_foreign {
        return Life::Unknown;
    }
    // Only on Linux is the start in a pid file known to be in the system's own unit.
    let is_same = |start: u64| match pid_file.process_start.filter(|_| cfg!(target_os = "linux")) {
        Some(claimed) => claimed == start,
        None => sys::start_time(start)
            .is_none_or(|at: Time| pid_file.written.is_none_or(|written| at <= written + START_SLACK)),
    };
    if sys::process(pid_file.pid).is_some_and(|process| process.start.is_none_or(is_same)) {
        Life::Alive
    } else {
        Life::Dead
    }
}
