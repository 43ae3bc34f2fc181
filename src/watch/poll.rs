//! When to look at what. Each kind of look has its own share of a core, so that none delays another.

use super::Plan;
use super::known::KnownLogs;
use super::pace::Pace;
use crate::base::hash::{self, IdSet};
use crate::base::time::Time;
use crate::logs::{Sighting, Tree};
use crate::sys::Hints;
use std::path::Path;
use std::time::Duration;

/// A log that changed within this time is looked at in every step.
const BUSY_FOR: Duration = Duration::from_secs(60);
const GLANCE_PERIOD: Duration = Duration::from_millis(200);
const SWEEP_PERIOD: Duration = Duration::from_secs(1);

pub struct Poller {
    tree: Tree,
    has_walked: bool,
    /// Logs that are neither busy nor stale.
    quiet_logs: Pace,
    /// The folders where a new log is likely.
    folders: Pace,
    /// Every log, stale ones too.
    sweep: Pace,
    is_sweeping: bool,
}

impl Poller {
    pub fn new(plan: &Plan, now: Time) -> Poller {
        Poller {
            tree: Tree::new(&plan.roots, plan.follow.then(Hints::open)),
            has_walked: false,
            quiet_logs: Pace::new(GLANCE_PERIOD, 300, now),
            folders: Pace::new(GLANCE_PERIOD, 300, now + GLANCE_PERIOD),
            sweep: Pace::new(SWEEP_PERIOD, 500, now + SWEEP_PERIOD),
            is_sweeping: false,
        }
    }

    pub fn unreadable_folders(&self) -> impl Iterator<Item = &Path> {
        self.tree.unreadable_folders()
    }

    /// The first call walks every folder.
    pub fn poll(
        &mut self,
        logs: &mut KnownLogs,
        plan: &Plan,
        now: Time,
        see: &mut dyn FnMut(&mut KnownLogs, Sighting),
    ) {
        if !std::mem::replace(&mut self.has_walked, true) {
            return self.tree.refresh(&|_| true, &mut |sighting| see(logs, sighting));
        }
        logs.check_in_use(now, |quiet| quiet < BUSY_FOR);
        self.quiet_logs.run(now, || logs.check_in_use(now, |quiet| (BUSY_FOR..=plan.stale).contains(&quiet)));
        self.tree.take_hints(&mut |sighting| see(logs, sighting));
        self.folders.run(now, || {
            let fresh = logs.in_use().filter(|log| now.since(log.touched) <= plan.stale);
            let sessions: IdSet =
                fresh.flat_map(|log| &log.actors).map(|it| hash::of(&it.origin.session)).collect();
            self.tree.refresh(&|session| sessions.contains(&session), &mut |sighting| see(logs, sighting));
        });
        self.is_sweeping = self.is_sweeping || self.sweep.begins(now);
        while self.is_sweeping && self.sweep.can_afford(now) {
            let work = self.sweep.work(now);
            self.is_sweeping = self.tree.sweep(&mut |sighting| see(logs, sighting));
            self.sweep.charge(work);
        }
    }
}
