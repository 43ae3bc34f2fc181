//! The locks that agents' processes hold on their sessions: `SESSION.lock`, in a folder beside that of the logs.

use super::known::KnownLogs;
use super::log::Log;
use crate::agents;
use crate::base::time::Time;
use crate::logs::{Found, Layout, Root, Stat};
use crate::model::pid_file::{AgentProcess, LOCK_HOLDER, PidFile, Presence};
use crate::session::ActorState;
use crate::sys::{self, Holder, LockTable};
use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A lock is made a moment before it is taken, so one this new is looked at whenever it is found.
const NEW_FOR: Duration = Duration::from_secs(3);
/// Taking a lock that was left behind changes no file. It is looked at this often while its turn is open,
const OPEN_PERIOD: Duration = Duration::from_secs(1);
/// and this often otherwise.
const QUIET_PERIOD: Duration = Duration::from_secs(30);

#[derive(Default)]
enum Sight {
    Held(Holder),
    Free,
    NoFile,
    #[default]
    Unclear,
}

#[derive(Default)]
struct Lock {
    path: PathBuf,
    process: AgentProcess,
    sight: Sight,
    /// When it was last looked at, unless that is due.
    looked: Option<Time>,
    /// The file that was last found at its path.
    file: Option<u64>,
    /// The session's last work, as of the last look.
    last_work: Option<Time>,
    has_log: bool,
}

struct Folder {
    source: &'static str,
    path: PathBuf,
    /// By session.
    locks: HashMap<String, Lock>,
}

#[derive(Default)]
pub struct Locks {
    folders: Vec<Folder>,
}

/// The session, if this is the path of a lock.
fn session_of(layout: &'static Layout, path: &Path) -> Option<String> {
    let file = (agents::of(layout).pid_file)(path, None).filter(|file| file.pid == LOCK_HOLDER)?;
    (path.file_stem()? == file.session.as_str()).then_some(file.session)
}

impl Locks {
    fn folder(&mut self, layout: &'static Layout, path: &Path) -> &mut Folder {
        let at = self.folders.iter().position(|folder| folder.path == path).unwrap_or_else(|| {
            self.folders.push(Folder { source: layout.agent, path: path.into(), locks: HashMap::new() });
            self.folders.len() - 1
        });
        &mut self.folders[at]
    }

    /// Returns false if the file is no lock.
    pub fn takes(&mut self, found: &Found) -> bool {
        let Some(session) = session_of(found.layout, &found.path()) else { return false };
        if sys::LISTS_LOCKS {
            let lock = self.folder(found.layout, found.folder).lock(&session);
            let is_another = lock.file.replace(found.stat.file) != Some(found.stat.file);
            if is_another || (found.stat.modified..found.stat.modified + NEW_FOR).contains(&Time::now()) {
                lock.looked = None;
            }
        }
        true
    }

    /// A lock that is still held costs two `stat`s. Only a new or a released one is looked up in the table.
    pub fn refresh(&mut self, now: Time) {
        let mut table = LockTable::default();
        for lock in self.folders.iter_mut().flat_map(|folder| folder.locks.values_mut()) {
            let is_due = match &lock.sight {
                Sight::Held(holder) => !holder.still_holds(&lock.path),
                Sight::NoFile => lock.looked.is_none(),
                _ => lock.looked.is_none_or(|at| now.since(at) >= QUIET_PERIOD),
            };
            if is_due {
                lock.look(&mut table, now);
            }
        }
    }

    /// Finds the sessions whose process is gone, now that their logs have been read.
    pub fn compare_with(&mut self, logs: &KnownLogs, roots: &[Root], now: Time) {
        for Root { layout, path } in roots {
            if sys::LISTS_LOCKS && session_of(layout, &path.join("any.lock")).is_some() {
                self.folder(layout, path);
            }
        }
        let mut table = LockTable::default();
        for folder in &mut self.folders {
            folder.compare_with(logs, &mut table, now);
        }
    }

    pub fn all(&self) -> impl Iterator<Item = (&'static str, &AgentProcess)> {
        self.folders
            .iter()
            .flat_map(|folder| folder.locks.values().map(|lock| (folder.source, &lock.process)))
    }
}

impl Folder {
    fn lock(&mut self, session: &str) -> &mut Lock {
        self.locks.entry(session.into()).or_insert_with(|| {
            let file = PidFile { session: session.into(), ..PidFile::default() };
            Lock {
                path: self.path.join(format!("{session}.lock")),
                process: AgentProcess { file, is_lock: true, ..AgentProcess::default() },
                ..Lock::default()
            }
        })
    }

    fn compare_with(&mut self, logs: &KnownLogs, table: &mut LockTable, now: Time) {
        // Without the folder, a missing lock proves nothing.
        let Some(home) = self.path.parent().filter(|_| self.path.is_dir()).map(Path::to_owned) else {
            return self.locks.clear();
        };
        for log in logs.in_use() {
            for own in log.actors.iter().filter(|it| it.origin.subagent.is_none()) {
                let session = &own.origin.session;
                if (own.keeps_pid_file || self.locks.contains_key(session)) && log.path.starts_with(&home) {
                    self.lock(session).compare_with(log, own, table, now);
                }
            }
        }
        self.locks.retain(|_, lock| {
            if std::mem::take(&mut lock.has_log) || matches!(lock.sight, Sight::Held(_)) {
                return true;
            }
            lock.settle(Presence::Unknown);
            !matches!(lock.sight, Sight::NoFile)
        });
    }
}

impl Lock {
    /// Believes a holder at once. That there is none is believed only by `compare_with`.
    fn look(&mut self, table: &mut LockTable, now: Time) {
        self.looked = Some(now);
        self.sight = match Stat::of(&self.path) {
            Ok(stat) => match table.holder(&self.path) {
                Some(holder) => {
                    let made = stat.born.unwrap_or(stat.modified);
                    self.process.file.written = sys::start_time(holder.start).max(Some(made));
                    self.process.file.pid = holder.pid;
                    self.process.presence = Presence::Alive;
                    Sight::Held(holder)
                }
                None if table.is_complete_for(&self.path) => Sight::Free,
                None => Sight::Unclear,
            },
            Err(error) if error.kind() == ErrorKind::NotFound => Sight::NoFile,
            Err(_) => Sight::Unclear,
        };
    }

    fn compare_with(&mut self, log: &Log, own: &ActorState, table: &mut LockTable, now: Time) {
        self.has_log = true;
        let has_worked = own.active > self.last_work;
        self.last_work = self.last_work.max(own.active);
        let is_due = match self.sight {
            Sight::Held(_) => false,
            Sight::NoFile => has_worked,
            _ => has_worked || self.looked.is_none_or(|at| own.is_open() && now.since(at) >= OPEN_PERIOD),
        };
        if is_due {
            self.look(table, now);
        }
        let was_held = self.process.presence == Presence::Alive;
        let is_gone = match self.sight {
            Sight::Held(_) => false,
            Sight::Free => true,
            Sight::NoFile => was_held || own.keeps_pid_file,
            Sight::Unclear => was_held,
        };
        let dead = Presence::DeadAfter(self.last_work.unwrap_or_default());
        if is_gone && self.process.presence != dead && log.is_read_to_its_end() {
            self.settle(dead);
        }
    }

    fn settle(&mut self, without_holder: Presence) {
        self.process.presence = without_holder;
        self.process.file.written = None;
    }
}
