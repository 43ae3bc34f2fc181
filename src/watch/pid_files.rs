//! The files in which agents' processes speak for themselves, and whether those processes live.

use crate::agents::{self, Agent};
use crate::base::time::Time;
use crate::logs::{self, Found, Reader, Stat};
use crate::model::board::Life;
use crate::model::pid_file::PidFile;
use crate::sys;
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A process that started this long after a pid file was written is not the one that wrote it.
const START_SLACK: Duration = Duration::from_secs(60);

struct Entry {
    agent: &'static Agent,
    stat: Stat,
    /// The last that could be read.
    pid_file: Option<PidFile>,
    life: Life,
    is_read: bool,
}

#[derive(Default)]
pub struct PidFiles {
    entries: BTreeMap<PathBuf, Entry>,
    /// This machine's pid namespace and name.
    here: Option<(Option<String>, Option<String>)>,
}

impl PidFiles {
    pub fn found(&mut self, found: &Found) {
        let new = || Entry {
            agent: agents::of(found.layout),
            stat: found.stat,
            pid_file: None,
            life: Life::Dead,
            is_read: false,
        };
        let entry = self.entries.entry(found.path()).or_insert_with(new);
        entry.is_read &= entry.stat == found.stat;
        entry.stat = found.stat;
    }

    /// Reads the files that have changed, and those whose process may live: they are written over in place.
    pub fn refresh(&mut self, reader: &mut Reader) {
        self.entries.retain(|path, entry| {
            if std::mem::replace(&mut entry.is_read, true) && entry.life == Life::Dead {
                return true;
            }
            match read(entry.agent, path, reader) {
                Err(ErrorKind::NotFound) => return false,
                Ok(Some(pid_file)) => {
                    entry.pid_file =
                        Some(PidFile { written: pid_file.written.max(Some(entry.stat.modified)), ..pid_file })
                }
                _ => {}
            }
            let here = self.here.get_or_insert_with(|| (sys::pid_namespace(), sys::host_name()));
            entry.life = entry.pid_file.as_ref().map_or(Life::Dead, |pid_file| life(pid_file, here));
            true
        });
    }

    pub fn all(&self) -> impl Iterator<Item = (&'static str, &PidFile, Life)> {
        self.entries
            .values()
            .filter_map(|entry| Some((entry.agent.layout.agent, entry.pid_file.as_ref()?, entry.life)))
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
    // Only on Linux is a pid fileed start known to be in the system's own unit.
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
