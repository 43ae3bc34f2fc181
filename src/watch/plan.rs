//! What a run asks of the watcher.

use crate::base::hash::IdSet;
use crate::base::paths;
use crate::base::time::{DAY, Time};
use crate::logs::Root;
use crate::model::event::Origin;
use crate::session::Demand;
use std::time::Duration;

pub struct Plan {
    pub roots: Vec<Root>,
    pub window: Window,
    pub selection: Selection,
    pub demand: Demand,
    pub states: States,
    pub follow: bool,
    pub has_cursor: bool,
    pub ports: bool,
    pub interval: Duration,
    pub stale: Duration,
    /// The board also lists the sessions that have been active since then.
    pub listed_from: Option<Time>,
}

/// Which of the logs that exist at the start are shown. With neither field: when listing, those not stale.
#[derive(Default)]
pub struct Window {
    pub since: Option<Time>,
    /// Only events before this are shown.
    pub until: Option<Time>,
    /// Only these files; when listing, however old.
    pub files: Option<IdSet>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum States {
    None,
    /// Of the sessions that are read anyway, and those whose process lives.
    OfThoseRead,
    All,
}

#[derive(Default)]
pub struct Selection {
    pub project: Option<Project>,
    /// A part of the session's id.
    pub session: Option<String>,
}

pub enum Project {
    /// A part of its path, in lower case.
    Containing(String),
    /// This folder, or one in it.
    Within(String),
}

impl Plan {
    /// Whether a log will be read from its offset later.
    pub(super) fn resumes(&self) -> bool {
        self.follow || self.has_cursor
    }

    /// Whether a log that exists at the start, and last changed then, is shown from its beginning.
    pub(super) fn replays(&self, file: u64, touched: Time, now: Time) -> bool {
        let is_named = self.window.files.as_ref().map(|files| files.contains(&file));
        is_named != Some(false)
            && match self.window.since {
                Some(since) => touched >= since,
                None => !self.follow && (is_named.is_some() || now.since(touched) <= self.stale),
            }
    }

    /// For a run that begins now: what happened before this is not asked for.
    pub(super) fn history_ends(&self, now: Time) -> Time {
        self.window.since.unwrap_or(if self.follow { now } else { now - self.stale })
    }

    /// Whether a file that last changed then could hold something that is asked for.
    pub(super) fn reaches(&self, modified: Time, now: Time) -> bool {
        now.since(modified) <= self.stale || self.window.since.is_some_and(|since| modified >= since)
    }

    /// A session at rest is on the board if it has been active since then.
    pub(super) fn listed_since(&self, now: Time) -> Time {
        self.listed_from.unwrap_or(now).min(now - self.stale)
    }

    /// Whether a log is read for its state, even with nothing to show.
    pub(super) fn needs_state(&self, touched: Time, now: Time) -> bool {
        let silent = now.since(touched);
        self.follow && silent <= self.stale || self.states == States::All && silent <= DAY.max(self.stale)
    }
}

impl Selection {
    pub fn takes(&self, origin: &Origin) -> bool {
        self.session.as_ref().is_none_or(|part| origin.session.contains(part))
            && self.project.as_ref().is_none_or(|project| match project {
                Project::Containing(part) => paths::contains(&origin.cwd, part),
                Project::Within(folder) => paths::is_within(folder, &origin.cwd),
            })
    }
}
