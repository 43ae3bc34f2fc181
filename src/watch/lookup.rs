//! Finds a session's logs by a part of its id.

use super::Transcript;
use crate::hash::IdSet;
use crate::logs::{self, Listed, Memory, Reader, in_parallel};
use crate::session::{Demand, Kin};
use std::collections::BTreeMap;

/// A log names its session within this many bytes, unless its first record is longer.
const HEAD: u64 = 32 << 10;

/// The files of each session whose id contains `part`. Only a log whose path does not say is opened, for its head.
pub fn find_sessions(logs: Vec<Listed>, part: &str) -> BTreeMap<String, IdSet> {
    let origins = in_parallel(
        &mut Reader::default(),
        logs,
        Memory::GivenBack,
        |log| log.stat.size.min(HEAD),
        |reader, log| {
            let mut transcript = Transcript::new(log.agent, &log.path, log.stat.modified, Demand::nothing());
            let mut range = 0..HEAD.min(log.stat.size);
            while transcript.tracker.origin().is_none() {
                let (file, _) = logs::open(&log.path).ok()?;
                transcript.skim(reader, &file, &mut range, |_| {}).ok()?;
                if range.end >= log.stat.size {
                    break;
                }
                range.end = log.stat.size.min(range.end * 8);
            }
            Some((log.stat.file, transcript.tracker.origin()?.clone()))
        },
    );
    let mut kin = Kin::default();
    origins.iter().flatten().for_each(|(_, origin)| kin.learn(origin, std::iter::empty()));
    let mut sessions: BTreeMap<String, IdSet> = BTreeMap::new();
    for (file, origin) in origins.iter().flatten() {
        let session = kin.root(&origin.session);
        if session.contains(part) {
            sessions.entry(session.into()).or_default().insert(*file);
        }
    }
    sessions
}
