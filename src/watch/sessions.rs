//! The transcripts of a log that holds many sessions, as a database does.
//!
//! A session whose transcript is kept gives each event once. Any other is decoded from a day before the floor,
//! which restores its open calls, and only its events from the floor on count.

use super::transcript::Transcript;
use crate::agents::Agent;
use crate::base::time::{DAY, Time};
use crate::logs::{Bookmark, Database, Session, Wal};
use crate::model::event::Event;
use crate::session::{Demand, Tracker};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io;
use std::path::Path;

#[derive(Default)]
pub struct Sessions {
    pub wal: Wal,
    kept: BTreeMap<String, (Bookmark, Transcript)>,
}

pub struct Request<'a> {
    pub agent: &'a Agent,
    pub path: &'a Path,
    pub demand: Demand,
    /// With none, each session is read whole.
    pub floor: Option<Time>,
}

/// Is given a session's new events and its tracker, and returns whether to keep its transcript.
type Each<'a> = &'a mut dyn FnMut(Vec<Event>, &mut Tracker) -> bool;

impl Sessions {
    /// Reads the `due` sessions, those above them, and those that had an unfinished message. `each` gets these
    /// and all that were kept.
    pub fn read(
        &mut self,
        database: &mut Database,
        mut due: BTreeSet<String>,
        Request { agent, path, demand, floor }: Request,
        each: Each,
    ) -> io::Result<()> {
        let mut earlier = std::mem::take(&mut self.kept);
        due.extend(earlier.iter().filter(|(_, (bookmark, _))| bookmark.is_open).map(|(id, _)| id.clone()));
        let mut done = HashSet::new();
        while let Some(id) = due.pop_last() {
            let kept = earlier.remove(&id);
            let floor = floor.filter(|_| kept.is_none());
            let (mut bookmark, mut transcript) = kept.unwrap_or_else(|| {
                let from = floor.map_or(Time::default(), |floor| floor - DAY);
                (Bookmark::new(from), Transcript::new(agent, path, database.stat.modified, demand))
            });
            let mut events = Vec::new();
            let session = database.read(&id, &mut bookmark, &mut |row| {
                let (is_final, new) = transcript.row(row);
                events.extend(new.filter(|event| floor.is_none_or(|floor| event.at >= floor)));
                is_final
            })?;
            done.insert(id.clone());
            let Some(Session { parent, .. }) = session else { continue };
            due.extend(parent.filter(|parent| !done.contains(parent)));
            if each(events, &mut transcript.tracker) {
                self.kept.insert(id, (bookmark, transcript));
            }
        }
        earlier.retain(|_, (_, transcript)| each(Vec::new(), &mut transcript.tracker));
        self.kept.append(&mut earlier);
        Ok(())
    }
}

/// Each session's id, with that of the session at the top of its subagents.
pub fn with_roots(sessions: &[Session]) -> impl Iterator<Item = (&str, &str)> {
    let parents: HashMap<&str, &str> =
        sessions.iter().filter_map(|it| Some((it.id.as_str(), it.parent.as_deref()?))).collect();
    sessions.iter().map(move |session| {
        let ancestry = std::iter::successors(Some(session.id.as_str()), |id| parents.get(id).copied());
        (session.id.as_str(), ancestry.take(16).last().unwrap_or(&session.id))
    })
}
