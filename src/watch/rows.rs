//! How a log that is a database reads on: by its rows' times, since it has no offsets.

use super::States;
use super::log::{Held, Log, Progress, Reading, Step, Trust};
use super::seen::{Horizon, plausible};
use super::sessions::{self, Request, Sessions};
use crate::base::time::{DAY, Time};
use crate::logs::{Database, Description, Position, Reader, is_settled};
use crate::model::problem::Problem;
use std::io;
use std::time::Duration;

/// How long after its stamp a row may be committed. The gate drops what is read twice for this.
const COMMIT_DELAY: Duration = Duration::from_secs(60);

impl Log {
    /// The stamp from which events are news. With none, sessions are shown whole.
    fn floor_of_rows(&self, horizon: Horizon, now: Time) -> Option<Time> {
        let Progress { position, trust, newest, not_before, .. } = self.progress;
        if !position.is_start() {
            let read_to = position.latest_change().map(|at| at.min(now) - COMMIT_DELAY);
            return read_to.max(Some(horizon.floor(newest)));
        }
        // One that turns up later may be a copy of another, whose history is not searched for the originals.
        not_before.or((trust != Trust::Trusted).then(|| horizon.floor(Some(now))))
    }

    pub fn read_rows(
        &self,
        reading: &mut Reading,
        description: &'static Description,
        kept: Option<Box<Sessions>>,
        reader: &mut Reader,
        Step { plan, horizon, now }: Step,
    ) -> io::Result<()> {
        let (is_first, mut sessions) = (kept.is_none(), kept.unwrap_or_default());
        let wal = std::mem::take(&mut sessions.wal);
        let mut database = Database::open(&self.path, self.stat.file, description, wal, reader)?;
        let (floor, listed_since) = (self.floor_of_rows(horizon, now), plan.listed_since(now));
        let named = plan.selection.session.as_ref().filter(|_| is_first && plan.window.files.is_some());
        let mut since = floor.unwrap_or(now - plan.stale);
        if named.is_some() {
            since = now;
        } else if is_first && (plan.follow || plan.states == States::All) {
            since = since.min(listed_since);
        }
        // Without transcripts, nothing says which earlier messages were still open.
        let reach = since - if is_first { DAY } else { COMMIT_DELAY };
        let (mut due, latest_change) = database.changed(since, reach)?;
        if let Some(part) = named {
            let all = database.sessions()?;
            let family = sessions::with_roots(&all).filter(|(_, root)| root.contains(part));
            due = family.map(|(id, _)| id.into()).collect();
        }

        let latest_change = latest_change.min(now);
        // The sessions that changed last will be due again, however long ago that was.
        let kept_for = now.since(listed_since.min(latest_change - 2 * COMMIT_DELAY));
        let request = Request { agent: self.agent, path: &self.path, demand: plan.demand, floor };
        sessions.read(&mut database, due, request, &mut |mut events, tracker| {
            let actors = reading.take_from(tracker, now);
            let is_kept = plan.follow && actors.iter().any(|actor| actor.matters(now, kept_for));
            let is_fresh = actors.iter().any(|actor| now.since(actor.touched) <= plan.stale);
            if floor.is_some() || named.is_some() || is_fresh {
                let newest = events.iter().map(|event| plausible(event.at, now)).max();
                reading.progress.newest = reading.progress.newest.max(newest);
                reading.events.append(&mut events);
            }
            is_kept
        })?;

        let position = Position::in_database(database.stat, latest_change);
        reading.progress = Progress { position, not_before: None, trust: Trust::Trusted, ..reading.progress };
        reading.stat = Some(database.stat);
        // A new database gets its tables one by one.
        if database.is_unknown() && is_settled(database.stat.modified) {
            reading.problems.push(Problem::Drift);
        }
        let (problems, wal) = database.close();
        reading.problems.extend(problems);
        sessions.wal = wal;
        reading.transcript = plan.follow.then_some(Held::Many(sessions));
        Ok(())
    }
}
