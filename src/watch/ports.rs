//! Ports that an agent's descendants listen on.

use super::pace::Pace;
use crate::base::hash;
use crate::base::time::Time;
use crate::model::board::Row;
use crate::model::event::{Event, Origin, State, What};
use crate::sys;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

type Listeners = BTreeMap<(String, u16), (Arc<Origin>, String)>;

pub struct Ports {
    /// The origin and the process's name, by session and port.
    open: Listeners,
    pace: Pace,
}

impl Ports {
    pub fn new(now: Time) -> Ports {
        let period = Duration::from_millis(500);
        Ports { open: Listeners::new(), pace: Pace::new(period, 200, now) }
    }

    pub fn update(&mut self, rows: &[Row], now: Time) -> Vec<Event> {
        if !self.pace.begins(now) {
            return Vec::new();
        }
        let work = self.pace.work(now);
        let mut agents: BTreeMap<u32, Vec<&Row>> = BTreeMap::new();
        for (pid, row) in rows.iter().filter_map(|row| Some((row.pid?, row))) {
            agents.entry(pid).or_default().push(row);
        }
        let pids: Vec<u32> = agents.keys().copied().collect();
        let was_open = std::mem::take(&mut self.open);
        self.open.extend(sys::listeners(&pids).into_iter().filter_map(|listener| {
            // One process may run several sessions. A new port goes to one that is running, and stays there.
            let had_it = |row: &Row| was_open.contains_key(&(row.origin.session.clone(), listener.port));
            let sessions = agents.get(&listener.ancestor)?.iter();
            let origin = &sessions.min_by_key(|row| (!had_it(row), row.state != State::Running))?.origin;
            Some(((origin.session.clone(), listener.port), (origin.clone(), listener.process)))
        }));
        self.pace.charge(work);
        [(&was_open, &self.open, false), (&self.open, &was_open, true)]
            .into_iter()
            .flat_map(|(these, others, exposed)| {
                these.iter().filter(|(key, _)| !others.contains_key(key)).map(
                    move |((session, port), (origin, process))| {
                        let key =
                            [now.0 as u64, u64::from(*port)].into_iter().fold(hash::of(session), hash::mix);
                        Event::new(
                            now,
                            key,
                            origin,
                            What::Port { port: *port, process: process.clone(), exposed },
                        )
                    },
                )
            })
            .collect()
    }
}
