//! `summary`: folds the stream of events into what each session did.

mod json;
mod sharing;
mod table;
mod text;

use super::feed::Mark;
use super::{Style, print, words};
use crate::base::failure::Failure;
use crate::base::hash::{self, IdMap};
use crate::base::paths;
use crate::base::time::Time;
use crate::model::event::{Event, EventKind, KindSet, Origin, Sink, What};
use crate::model::fact::{Change, ChangeKind, Settings, Usage};
use sharing::{Hours, Sharing};
use std::sync::Arc;
use table::Table;

/// Output is written once there is this much of it.
const BATCH: usize = 64 << 10;

pub struct Summary {
    is_json: bool,
    sessions: Vec<Session>,
    /// Each session's place in the list, by a hash of its agent and its id.
    places: IdMap<usize>,
}

#[derive(Default)]
struct Session {
    origin: Arc<Origin>,
    start: Time,
    end: Time,
    branch: Option<String>,
    modes: Table<()>,
    turns: usize,
    commands: usize,
    /// By comparable path.
    files: Table<File>,
    failures: Table<usize>,
    calls: Table<usize>,
    /// By model.
    tokens: Table<Tokens>,
}

#[derive(Default)]
struct File {
    /// As it was first spelled.
    path: String,
    /// Whether the first change made it.
    is_new: bool,
    /// Whether the last change removed it.
    is_gone: bool,
    lines_added: Option<i64>,
    lines_removed: Option<i64>,
    hours: Hours,
}

#[derive(Default)]
struct Tokens {
    input: i64,
    cache_read: i64,
    cache_write: i64,
    output: i64,
}

impl Summary {
    pub fn new(is_json: bool) -> Summary {
        Summary { is_json, sessions: Vec::new(), places: IdMap::default() }
    }

    /// The kinds of event that it is made from.
    pub fn kinds() -> KindSet {
        let counted = [Mark::Turn, Mark::Cmd, Mark::Write, Mark::Call, Mark::Error];
        let lines = counted.into_iter().flat_map(Mark::kinds).copied();
        lines.chain([EventKind::Usage, EventKind::Settings]).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty()
    }

    pub fn print(self, style: Style, now: Time) -> Result<(), Failure> {
        if self.is_json {
            return self.print_each(json::write);
        }
        let mut page = text::Page::new(&self.sessions, style, now);
        self.print_each(|session, sharing, out| page.write(session, sharing, out))
    }

    /// The most recently active comes last.
    fn print_each(mut self, mut write: impl FnMut(&Session, &Sharing, &mut String)) -> Result<(), Failure> {
        self.sessions.sort_by(|a, b| (a.end, &a.origin.session).cmp(&(b.end, &b.origin.session)));
        let (sharing, mut out) = (Sharing::among(&self.sessions), String::new());
        for session in &self.sessions {
            write(session, &sharing, &mut out);
            if out.len() >= BATCH {
                print(&out)?;
                out.clear();
            }
        }
        print(&out)
    }

    fn session_of(&mut self, event: &Event) -> &mut Session {
        let Event { origin, at, .. } = event;
        let key = hash::mix(hash::of(origin.source), hash::of(&origin.session));
        let place = *self.places.entry(key).or_insert_with(|| {
            self.sessions.push(Session {
                origin: origin.clone(),
                start: *at,
                end: *at,
                ..Session::default()
            });
            self.sessions.len() - 1
        });
        let session = &mut self.sessions[place];
        // A log may name its directory only after its first event.
        if session.origin.cwd.is_empty() {
            session.origin = origin.clone();
        }
        session
    }
}

impl Sink for Summary {
    fn take(&mut self, events: &[Event]) -> Result<(), Failure> {
        let is_json = self.is_json;
        for run in events.chunk_by(|a, b| Arc::ptr_eq(&a.origin, &b.origin)) {
            let session = self.session_of(&run[0]);
            run.iter().for_each(|event| session.add(event, is_json));
        }
        Ok(())
    }
}

impl Session {
    fn add(&mut self, event: &Event, is_json: bool) {
        // The feed's text names a failed call more fully than its JSON does.
        let words = if is_json { words::of_event } else { words::of_event_as_text };
        (self.start, self.end) = (self.start.min(event.at), self.end.max(event.at));
        match (&event.what, Mark::of(&event.what)) {
            (_, Some(Mark::Turn)) => self.turns += 1,
            (_, Some(Mark::Cmd)) => self.commands += 1,
            (what, Some(Mark::Error)) => *self.failures.row(&words(what)) += 1,
            (what, Some(Mark::Call)) => *self.calls.row(&words(what)) += 1,
            (What::FileChange(change), _) => {
                if let Some(from) = &change.moved_from {
                    self.rename(from, &change.path, event.at);
                }
                self.change(change, event.at);
            }
            (What::Usage(usage), _) => self.tokens.row(&usage.model).add(usage),
            (What::Settings(settings), _) => self.note(settings, &event.origin),
            _ => {}
        }
    }

    fn change(&mut self, change: &Change, at: Time) {
        self.files.row(&paths::comparable(&change.path)).add(change, at);
    }

    /// A file's changes follow it to its new name. One that was there before, outside the project, is missed there.
    fn rename(&mut self, from: &str, to: &str, at: Time) {
        let name = paths::comparable(from);
        self.change(&Change { path: from.into(), kind: Some(ChangeKind::Delete), ..Change::default() }, at);
        if (self.files.row(&name).is_new || self.relative(from).is_some())
            && let Some(File { is_new, lines_added, lines_removed, .. }) = self.files.remove(&name)
        {
            let kind = is_new.then_some(ChangeKind::Create);
            self.change(&Change { path: to.into(), kind, lines_added, lines_removed, moved_from: None }, at);
        }
    }

    fn note(&mut self, settings: &Settings, origin: &Origin) {
        if let Some(mode) = &settings.mode {
            self.modes.row(mode);
        }
        // A subagent may have a branch of its own.
        if settings.branch.is_some() && (origin.subagent.is_none() || self.branch.is_none()) {
            self.branch.clone_from(&settings.branch);
        }
    }

    fn errors(&self) -> usize {
        self.failures.values().sum()
    }

    /// The file's path from the project, unless it is outside.
    fn relative<'a>(&self, path: &'a str) -> Option<&'a str> {
        let cwd = &self.origin.cwd;
        if is_located(path) && cwd != "/" { paths::inside(cwd, path) } else { Some(path) }
    }
}

impl File {
    fn add(&mut self, change: &Change, at: Time) {
        if self.hours.is_empty() {
            self.path.clone_from(&change.path);
            self.is_new = change.kind == Some(ChangeKind::Create);
        }
        self.is_gone = change.kind == Some(ChangeKind::Delete);
        self.lines_added = total([self.lines_added, change.lines_added].into_iter().flatten());
        self.lines_removed = total([self.lines_removed, change.lines_removed].into_iter().flatten());
        self.hours.add(at);
    }

    /// What all of its changes come to.
    fn action(&self) -> ChangeKind {
        match self {
            File { is_gone: true, .. } => ChangeKind::Delete,
            File { is_new: true, .. } => ChangeKind::Create,
            _ => ChangeKind::Edit,
        }
    }
}

/// A path stays relative if its log names no directory.
fn is_located(path: &str) -> bool {
    paths::is_absolute(path) || paths::starts_at_home(path)
}

impl Tokens {
    fn add(&mut self, usage: &Usage) {
        self.input = self.input.saturating_add(usage.input);
        self.cache_read = self.cache_read.saturating_add(usage.cache_read);
        self.cache_write = self.cache_write.saturating_add(usage.cache_write);
        self.output = self.output.saturating_add(usage.output);
    }
}

/// `None` if there is nothing to add up. A log may hold any number, so the sum saturates.
fn total(counts: impl Iterator<Item = i64>) -> Option<i64> {
    counts.reduce(i64::saturating_add)
}

#[cfg(test)]
mod tests;
