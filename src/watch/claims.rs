//! The files in which agents' processes speak for themselves, and whether those processes live.

use crate::agents::Agent;
use crate::fact::Claim;
use crate::logs::{self, Found, Reader, Stat};
use crate::session::Life;
use crate::sys;
use crate::time::Time;
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A process that started this long after a claim was written is not the one that wrote it.
const START_SLACK: Duration = Duration::from_secs(60);

struct Entry {
    agent: &'static Agent,
    stat: Stat,
    /// The last that could be read.
    claim: Option<Claim>,
    life: Life,
    is_read: bool,
}

#[derive(Default)]
pub struct Claims {
    entries: BTreeMap<PathBuf, Entry>,
    /// This machine's pid namespace and name.
    here: Option<(Option<String>, Option<String>)>,
}

impl Claims {
    pub fn found(&mut self, found: &Found) {
        let new =
            || Entry { agent: found.agent, stat: found.stat, claim: None, life: Life::Dead, is_read: false };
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
                Ok(Some(claim)) => {
                    entry.claim =
                        Some(Claim { written: claim.written.max(Some(entry.stat.modified)), ..claim })
                }
                _ => {}
            }
            let here = self.here.get_or_insert_with(|| (sys::pid_namespace(), sys::host_name()));
            entry.life = entry.claim.as_ref().map_or(Life::Dead, |claim| life(claim, here));
            true
        });
    }

    pub fn all(&self) -> impl Iterator<Item = (&'static Agent, &Claim, Life)> {
        self.entries.values().filter_map(|entry| Some((entry.agent, entry.claim.as_ref()?, entry.life)))
    }
}

fn read(agent: &Agent, path: &Path, reader: &mut Reader) -> Result<Option<Claim>, ErrorKind> {
    if path.extension().is_none_or(|extension| extension != "json") {
        return Stat::of(path).map(|_| (agent.claim)(path, None)).map_err(|error| error.kind());
    }
    let (file, _) = logs::open(path).map_err(|error| error.kind())?;
    Ok(reader.document(&file, |content| (agent.claim)(path, Some(content))).flatten())
}

fn life(claim: &Claim, (namespace, host): &(Option<String>, Option<String>)) -> Life {
    let is_linux = |namespace: &String| namespace.starts_with("linux:");
    let differs =
        |theirs: &Option<String>, ours: &Option<String>| theirs.is_some() && ours.is_some() && theirs != ours;
    let is_foreign = differs(&claim.pid_namespace, namespace)
        || differs(&claim.host, host)
        || namespace.is_none() && claim.pid_namespace.as_ref().is_some_and(is_linux);
    if is_foreign {
        return Life::Unknown;
    }
    // Only on Linux is a claimed start known to be in the system's own unit.
    let is_same = |start: u64| match claim.process_start.filter(|_| cfg!(target_os = "linux")) {
        Some(claimed) => claimed == start,
        None => sys::start_time(start)
            .is_none_or(|at: Time| claim.written.is_none_or(|written| at <= written + START_SLACK)),
    };
    if sys::process(claim.pid).is_some_and(|process| process.start.is_none_or(is_same)) {
        Life::Alive
    } else {
        Life::Dead
    }
}
