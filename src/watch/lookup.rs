//! Finds a session's logs by a part of its id.

use super::{Transcript, sessions};
use crate::agents;
use crate::base::hash::IdSet;
use crate::base::time::Time;
use crate::logs::{Database, Listed, Part, Reader, Session, Wal, in_parallel};
use crate::session::{Demand, Subagents};
use std::collections::BTreeMap;

/// The files of each session whose id contains `part`. Only a log whose path does not say is opened, for its head.
pub fn find_sessions(logs: Vec<Listed>, part: &str) -> BTreeMap<String, IdSet> {
    let (databases, logs): (Vec<_>, Vec<_>) = logs.into_iter().partition(|log| log.database.is_some());
    let origin_of = |reader: &mut Reader, log: Listed| {
        let agent = agents::of(log.layout);
        let by_path =
            Transcript::new(agent, &log.path, Time::default(), Demand::default()).tracker.origin().cloned();
        let by_head = || Transcript::peek(agent, &log.path, log.stat, Part::Head, reader)?.origin().cloned();
        Some((log.stat.file, by_path.or_else(by_head)?))
    };
    let origins = in_parallel(&mut Reader::default(), logs, |_| 0, origin_of);
    let mut subagents = Subagents::default();
    origins.iter().flatten().for_each(|(_, origin)| subagents.learn(origin, []));
    let mut sessions: BTreeMap<String, IdSet> = BTreeMap::new();
    for (file, origin) in origins.iter().flatten() {
        let session = subagents.root(&origin.session);
        if session.contains(part) {
            sessions.entry(session.into()).or_default().insert(*file);
        }
    }
    for log in databases {
        for (_, session) in sessions::with_roots(&sessions_in(&log).unwrap_or_default()) {
            if session.contains(part) {
                sessions.entry(session.into()).or_default().insert(log.stat.file);
            }
        }
    }
    sessions
}

fn sessions_in(log: &Listed) -> Option<Vec<Session>> {
    let reader = &mut Reader::default();
    let mut database =
        Database::open(&log.path, log.stat.file, log.database?, Wal::default(), reader).ok()?;
    database.sessions().ok()
}
