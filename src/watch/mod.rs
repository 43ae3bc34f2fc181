//! The loop's one step: look at the files, read what is new, and say what happened.
//! Listing is the first step alone.

mod claims;
pub mod cursor;
mod ledger;
mod log;
mod lookup;
mod merge;
mod news;
mod notes;
mod pace;
mod plan;
mod ports;
mod stock;
mod transcript;

pub use lookup::find_sessions;
pub use news::News;
pub use pace::Pace;
pub use plan::{Plan, Project, Replay, Selection, States};
pub use stock::{Stock, take_stock};
pub use transcript::Transcript;

use crate::agents::Role;
use crate::event::Origin;
use crate::hash::IdSet;
use crate::logs::{Problem, Reader, Sighting, Stat, Tree};
use crate::session::{Changes, Evidence, Kin, Life, Row, Shown, judge};
use crate::sys;
use crate::time::Time;
use cursor::Saved;
use std::collections::{BTreeMap, HashSet};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// A log that has been quiet for this long is looked at only with the folders.
const QUIET: Duration = Duration::from_secs(60);
const GLANCE_PERIOD: Duration = Duration::from_millis(200);
const SWEEP_PERIOD: Duration = Duration::from_secs(1);
const TIDY_PERIOD: Duration = Duration::from_secs(5);

pub struct Watcher {
    plan: Plan,
    /// When the first run began.
    start: Time,
    tree: Tree,
    ledger: ledger::Ledger,
    /// The logs that hold a transcript or standings.
    in_use: IdSet,
    reader: Reader,
    shown: Shown,
    kin: Kin,
    /// Sessions whose logs have been looked for.
    sought: HashSet<String>,
    claims: claims::Claims,
    changes: Changes,
    ports: ports::Ports,
    notes: notes::Notes,
    /// Quiet logs, hints and processes.
    glance: Pace,
    folders: Pace,
    /// Every log, stale ones too.
    sweep: Pace,
    is_sweeping: bool,
    tidy: Pace,
    is_first: bool,
    /// A position has changed since `save`.
    has_moved: bool,
}

impl Watcher {
    /// Finds the logs, and reads none yet.
    pub fn new(plan: Plan, saved: Option<Saved>, now: Time) -> Watcher {
        let has_moved = saved.is_none();
        let (start, shown, ledger) = match saved {
            Some(saved) => (saved.start, saved.shown, ledger::Ledger::resume(saved.positions)),
            // Logs are stamped to the millisecond.
            None => (Time(now.0 - now.0 % 1000), Shown::default(), ledger::Ledger::default()),
        };
        let mut watcher = Watcher {
            start,
            tree: Tree::new(&plan.roots, plan.follow.then(sys::Hints::open)),
            ledger,
            in_use: IdSet::default(),
            reader: Reader::default(),
            shown,
            kin: Kin::default(),
            sought: HashSet::new(),
            claims: claims::Claims::default(),
            changes: Changes::default(),
            ports: ports::Ports::new(now),
            notes: notes::Notes::default(),
            glance: Pace::new(GLANCE_PERIOD, 300, now),
            folders: Pace::new(GLANCE_PERIOD, 1500, now),
            sweep: Pace::new(SWEEP_PERIOD, 280, now),
            is_sweeping: false,
            tidy: Pace::new(TIDY_PERIOD, 10_000, now),
            is_first: true,
            has_moved,
            plan,
        };
        watcher.walk(now, |tree, see| tree.refresh(see));
        watcher.ledger.start(&watcher.plan, &mut watcher.reader);
        watcher
    }

    /// The events since the last step.
    pub fn step(&mut self, now: Time) -> News {
        let is_first = std::mem::take(&mut self.is_first);
        let glances = !is_first && self.glance.begins(now);
        if !is_first {
            self.look_at_logs_in_use(now, |quiet| quiet < QUIET);
        }
        if glances {
            let before = sys::cpu_time();
            self.look_at_logs_in_use(now, |quiet| quiet >= QUIET);
            let is_hinted = self.walk(now, |tree, see| tree.take_hints(see));
            self.glance.charge(before, now);
            if self.folders.begins(now) || is_hinted {
                let before = sys::cpu_time();
                self.walk(now, |tree, see| tree.refresh(see));
                self.folders.charge(before, now);
            }
            self.sweep_on(now);
            self.tidy_up(now);
        }
        let judges = (is_first || glances) && self.plan.states != States::None;
        if judges {
            self.claims.refresh(&mut self.reader);
            let living = self
                .claims
                .all()
                .filter(|&(_, claim, life)| life == Life::Alive && !self.kin.knows(&claim.session));
            self.join_sessions(living.map(|(_, claim, _)| claim.session.clone()).collect());
        }
        let mut news = self.read_due(now);
        if judges {
            let rows = self.board(now);
            let mut unlogged = self.changes.update(&rows, now);
            if self.plan.ports {
                unlogged.append(&mut self.ports.update(&rows, now));
            }
            unlogged.retain(|event| (self.plan.demand.takes)(&event.what));
            news.0.push(unlogged);
        }
        if self.plan.follow {
            self.shown.trim(now);
        }
        news
    }

    /// A row per selected session, most urgent first.
    pub fn board(&self, now: Time) -> Vec<Row> {
        let mut sessions: BTreeMap<&str, Evidence> = BTreeMap::new();
        let listed_from = self.plan.listed_since(now);
        let new = |origin| Evidence { origin, standings: Vec::new(), claim: None, listed_from };
        let mut standings: Vec<_> = self.logs_in_use().flat_map(|log| &log.standings).collect();
        standings.sort_by_cached_key(|standing| (standing.origin.depth() as u64, standing.active));
        for standing in standings {
            let session = self.kin.root(&standing.origin.session);
            let origin =
                || Arc::new(Origin { subagent: None, ..(*self.kin.complete(&standing.origin)).clone() });
            sessions.entry(session).or_insert_with(|| new(origin())).standings.push(standing);
        }
        for (agent, claim, life) in self.claims.all() {
            if life == Life::Dead && !sessions.contains_key(claim.session.as_str()) {
                continue;
            }
            let cwd = || claim.cwd.clone().unwrap_or_default();
            let origin =
                || Origin { source: agent.name, session: claim.session.clone(), cwd: cwd(), subagent: None };
            let best = &mut sessions.entry(&claim.session).or_insert_with(|| new(Arc::new(origin()))).claim;
            if best.is_none_or(|(other, its_life)| (its_life, other.written) < (life, claim.written)) {
                *best = Some((claim, life));
            }
        }
        let selected = sessions.into_values().filter(|evidence| self.plan.selection.takes(&evidence.origin));
        let mut rows: Vec<Row> =
            selected.filter_map(|evidence| judge(evidence, now, self.plan.stale)).collect();
        rows.sort_by_cached_key(Row::urgency);
        rows
    }

    /// How many of the selected sessions are not stale.
    pub fn active_sessions(&self, now: Time) -> usize {
        let fresh = self.logs_in_use().filter(|log| now.since(log.touched) <= self.plan.stale);
        let origins =
            fresh.flat_map(|log| &log.standings).map(|standing| self.kin.complete(&standing.origin));
        origins
            .filter(|origin| self.plan.selection.takes(origin))
            .map(|origin| origin.session.clone())
            .collect::<HashSet<_>>()
            .len()
    }

    /// How many logs there are, and how many of them were read.
    pub fn logs_found_and_read(&self) -> (usize, usize) {
        (self.ledger.logs.len(), self.in_use.len())
    }

    pub fn take_problems(&mut self) -> Vec<(PathBuf, Problem)> {
        std::mem::take(&mut self.notes.untold)
    }

    /// What a cursor must hold, if that has changed since the last call.
    pub fn save(&mut self, now: Time) -> Option<String> {
        std::mem::take(&mut self.has_moved).then(|| {
            self.ledger.forget_missing(now);
            cursor::encode(self.start, &self.shown, &self.ledger.positions(), now)
        })
    }

    fn logs_in_use(&self) -> impl Iterator<Item = &log::Log> {
        self.in_use.iter().filter_map(|file| self.ledger.logs.get(file)).map(|log| &**log)
    }

    fn walk<T>(&mut self, now: Time, walk: impl FnOnce(&mut Tree, &mut dyn FnMut(Sighting)) -> T) -> T {
        walk(&mut self.tree, &mut |sighting| match sighting {
            Sighting::File(Role::Log, found) => self.ledger.found(&found, &self.plan, self.start, now),
            Sighting::File(Role::Claim, found) => self.claims.found(&found),
            Sighting::Problem(path, problem) => self.notes.add(&path, problem),
            Sighting::CompressedLog(found) => {
                let in_window =
                    self.plan.replays(found.stat, now) || now.since(found.stat.modified) <= self.plan.stale;
                if self.ledger.found_compressed(&found, now) && in_window {
                    self.notes.add(&found.path(), Problem::Compressed);
                }
            }
        })
    }

    fn look_at_logs_in_use(&mut self, now: Time, wanted: impl Fn(Duration) -> bool) {
        for file in &self.in_use {
            let Some(log) = self.ledger.logs.get_mut(file) else { continue };
            let quiet = now.since(log.touched);
            if !wanted(quiet) {
                continue;
            }
            match Stat::of(&log.path).map_err(|error| error.kind()) {
                Ok(stat) if stat.file == *file => self.ledger.observe(stat, now),
                Ok(_) | Err(ErrorKind::NotFound) => log.vanish(),
                // The sweep will name the folder.
                Err(_) => {}
            }
        }
    }

    /// Sweeps as many folders as its share of the processor allows.
    fn sweep_on(&mut self, now: Time) {
        self.is_sweeping = self.is_sweeping || self.sweep.begins(now);
        while self.is_sweeping && self.sweep.can_afford(now) {
            let before = sys::cpu_time();
            self.is_sweeping = self.walk(now, |tree, see| tree.sweep(see));
            self.sweep.charge(before, now);
        }
    }

    /// A stale log gives back its transcript, and then its standings once its session has no row.
    fn tidy_up(&mut self, now: Time) {
        if !self.tidy.begins(now) {
            return;
        }
        let before = sys::cpu_time();
        let (stale, listed_for) = (self.plan.stale, now.since(self.plan.listed_since(now)));
        let living = self
            .claims
            .all()
            .filter(|&(.., life)| life == Life::Alive)
            .map(|(_, claim, _)| claim.session.clone());
        let mattering =
            self.logs_in_use().flat_map(|log| &log.standings).filter(|it| it.matters(now, listed_for));
        let sessions: Vec<String> = mattering
            .flat_map(|it| [&*it.origin.session, self.kin.root(&it.origin.session)])
            .map(String::from)
            .chain(living)
            .collect();
        let sessions: HashSet<&str> = sessions.iter().map(String::as_str).collect();
        self.in_use.retain(|file| {
            let Some(log) = self.ledger.logs.get_mut(file) else { return false };
            // One that has changed and is still unread could not be opened, and is tried until it can.
            if now.since(log.touched) <= stale || log.has_changed() {
                return true;
            }
            log.transcript = None;
            let is_needed =
                |it: &crate::session::Standing| it.origin.subagent.is_none() || it.matters(now, stale);
            log.standings.retain(|it| sessions.contains(it.origin.session.as_str()) && is_needed(it));
            !log.standings.is_empty()
        });
        self.ledger.forget_missing(now);
        self.kin.keep_only(&sessions);
        self.sought.retain(|session| sessions.contains(session.as_str()));
        self.tidy.charge(before, now);
    }
}
