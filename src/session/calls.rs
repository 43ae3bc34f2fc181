//! Pairs calls with their results, and gives the events of both.

use super::demand::Events;
use crate::base::hash::{self, IdMap, Key};
use crate::base::paths;
use crate::base::recent::Recent;
use crate::base::time::Time;
use crate::model::event::{EventKind, Origin, Outcome, Stage, What};
use crate::model::fact::{Action, Call, Change, ChangeKind, End, Fact, FailedPart, Status};
use crate::shell;
use std::borrow::Cow;
use std::sync::Arc;

const DISMISSED_KEPT: usize = 128;
const FEW_FILES: usize = 64;

/// The record that a fact comes from.
pub struct RecordContext<'a> {
    pub at: Time,
    pub key: u64,
    pub origin: &'a Arc<Origin>,
    pub turn: u64,
    pub directory: &'a str,
}

/// A call or a command that has begun. Its later events take their ids and their origin from here.
#[derive(Clone)]
pub struct Begun {
    pub call: Arc<Call>,
    id: Key,
    origin: Arc<Origin>,
    key: u64,
    pub at: Time,
    turn: u64,
    /// When it was approved, if the log says.
    pub approved: Option<Time>,
    pub asked: Option<Time>,
    in_background: bool,
    /// It began in a record that is marked as a copy, so its end is a copy too.
    is_copy: bool,
}

#[derive(Default)]
pub struct Calls {
    calls: Recent<Begun>,
    commands: Recent<Begun>,
    /// The call behind each task in the background. `None` once it has ended, since the log may say so twice.
    tasks: Recent<Option<Key>>,
    /// What the log said of a call before the call itself: its result, the end of its task, and its approval.
    early_results: Recent<Box<(Time, End)>>,
    early_task_ends: Recent<Box<(Time, End)>>,
    early_approvals: Recent<Time>,
    /// The calls that left a subagent at work, since the agent last started.
    background_subagents: Recent<()>,
    /// How many calls had no id.
    unnamed: u64,
    /// The link that each call's subagents have.
    links: Recent<Key>,
    /// The latest calls and links whose subagents are known to be over, and since when.
    pub dismissed: Vec<(Key, Time)>,
}

impl Calls {
    pub fn spawned(&mut self, call: Key, link: Key) {
        self.links.put(call, link);
    }

    pub fn has_subagent_in_background(&self) -> bool {
        self.background_subagents.values().next().is_some()
    }

    pub fn disown_background(&mut self) {
        self.background_subagents = Recent::default();
    }

    pub fn apply(&mut self, fact: Fact, record: &RecordContext, events: &mut Events) {
        match fact {
            Fact::CallBegan(call) => {
                let begun = self.begin_call(call, record, events);
                match self.early_results.take(begun.id).map(|early| *early) {
                    Some((at, end)) => self.end_call(begun, end, &RecordContext { at, ..*record }, events),
                    None => self.calls.put(begun.id, begun),
                }
            }
            Fact::CallReported(call, end) => {
                let begun = self.begin_call(*call, record, events);
                self.end_call(begun, end, record, events);
            }
            Fact::CallEnded(id, end) => match self.calls.take(id) {
                Some(begun) => self.end_call(begun, end, record, events),
                None => self.early_results.put(id, Box::new((record.at, end))),
            },
            Fact::CommandBegan(id, call) => {
                let begun = self.begun(id, *call, record, events);
                self.begin_command(begun, events);
            }
            Fact::Finished(id, end) => self.finish(id, end, record, events),
            Fact::TaskEnded { task, early_as, end } => match (self.tasks.take(task), early_as) {
                (Some(Some(id)), _) => {
                    self.tasks.put(task, None);
                    self.finish(id, end, record, events);
                }
                (None, Some(name)) => self.early_task_ends.put(name, Box::new((record.at, end))),
                _ => {}
            },
            Fact::Asked(id) => self.calls.get(id).into_iter().for_each(|begun| begun.asked = Some(record.at)),
            Fact::Approved(id) => match self.calls.get(id) {
                Some(begun) => {
                    begun.approved = Some(record.at);
                    begun.asked = None;
                }
                None => self.early_approvals.put(id, record.at),
            },
            Fact::CallsAbandoned => {
                let is_own = |begun: &Begun| begun.origin.subagent == record.origin.subagent;
                while let Some(begun) = self.calls.take_where(|begun| !begun.in_background && is_own(begun)) {
                    let status = if begun.asked.is_some() { Status::Denied } else { Status::Interrupted };
                    self.end_call(begun, End::new(status), record, events);
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self, id: Key, end: End, record: &RecordContext, events: &mut Events) {
        if let Some(command) = self.commands.take(id) {
            command.end_command(&end, record, events);
        } else if let Some(begun) = self.calls.take(id) {
            self.end_call(begun, end, record, events);
        }
    }

    /// Masks the call's command and makes its paths absolute. No event is made from any other call.
    fn begun(&mut self, id: Key, mut call: Call, record: &RecordContext, events: &Events) -> Begun {
        call.workdir = call.workdir.map(|workdir| paths::resolve(record.directory, workdir));
        let directory = call.workdir.as_deref().unwrap_or(record.directory);
        match &mut call.action {
            Action::Command { text, reads } => {
                if !events.demand.raw
                    && let Cow::Owned(masked) = shell::mask(text)
                {
                    *text = masked;
                }
                resolve_all(directory, reads.len(), reads.iter_mut());
            }
            Action::Read(path) => resolve_all(directory, 1, std::iter::once(path)),
            Action::Edit(change) => resolve_changes(directory, std::slice::from_mut(change)),
            Action::Patch(changes) => {
                resolve_changes(directory, changes);
                merge_by_path(changes);
            }
            _ => {}
        }
        // A subagent's project is its session's, which only that session's log tells.
        let is_elsewhere = record.directory != record.origin.cwd || record.origin.subagent.is_some();
        if call.workdir.is_none() && is_elsewhere && call.command().is_some() && !record.directory.is_empty()
        {
            call.workdir = Some(record.directory.into());
        }
        let mut key = hash::mix(record.key, id.0);
        if call.id.is_empty() {
            self.unnamed += 1;
            key = hash::mix(key, self.unnamed);
        }
        Begun {
            approved: self.early_approvals.take(id),
            call: Arc::new(call),
            id,
            origin: record.origin.clone(),
            key,
            at: record.at,
            turn: record.turn,
            asked: None,
            in_background: false,
            is_copy: events.is_muted,
        }
    }

    fn begin_call(&mut self, call: Call, record: &RecordContext, events: &mut Events) -> Begun {
        let begun = self.begun(call.key, call, record, events);
        begun.emit(begun.at, 0, What::ToolStart(begun.call.clone()), events);
        if begun.call.command().is_some() {
            self.begin_command(begun.clone(), events);
        }
        begun
    }

    fn begin_command(&mut self, begun: Begun, events: &mut Events) {
        begun.emit(begun.at, 0, What::CommandStart(begun.call.clone()), events);
        begun.emit_clones(begun.at, None, events);
        self.commands.put(begun.id, begun);
    }

    fn end_call(&mut self, begun: Begun, end: End, record: &RecordContext, events: &mut Events) {
        let (id, task) = (begun.id, end.task);
        self.take_result(begun, end, record, events);
        let Some(task) = task else { return };
        match self.early_task_ends.take(id).or_else(|| self.early_task_ends.take(task)).map(|early| *early) {
            Some((at, end)) => self.finish(id, end, &RecordContext { at, ..*record }, events),
            None => self.tasks.put(task, Some(id)),
        }
    }

    fn take_result(&mut self, begun: Begun, mut end: End, record: &RecordContext, events: &mut Events) {
        let call = begun.call.clone();
        let may_start_subagent = matches!(call.action, Action::Delegate(_) | Action::Skill(_));
        if may_start_subagent {
            self.background_subagents.take(begun.id);
            if end.still_running && !begun.is_copy {
                self.background_subagents.put(begun.id, ());
            }
        }
        if call.command().is_none() && end.still_running {
            return self.calls.put(begun.id, Begun { in_background: true, ..begun });
        }
        if let Action::Command { .. } = call.action {
            if let Some(command) = (!end.still_running).then(|| self.commands.take(begun.id)).flatten() {
                Begun { approved: begun.approved, ..command }.end_command(&end, record, events);
            }
            end.failed_part = FailedPart::AlreadyReported;
        }
        // A call that succeeds at once may only have launched its subagents.
        if may_start_subagent && (begun.in_background || end.status != Some(Status::Ok)) {
            for key in [Some(begun.id), self.links.take(begun.id)].into_iter().flatten() {
                self.dismissed.truncate(DISMISSED_KEPT - 1);
                self.dismissed.insert(0, (key, record.at));
            }
        }
        if !end.failed() {
            begun.emit_effects(end.changes.take(), record, events);
        }
        let outcome = begun.outcome(&end, record.at);
        let failure = Some(end.failed_part)
            .filter(|part| outcome.failed() && !matches!(part, FailedPart::AlreadyReported));
        begun.emit(record.at, 0, What::ToolEnd { call, outcome, failure }, events);
    }

    /// The calls of this turn that await their result.
    pub fn open(&self, turn: u64) -> impl Iterator<Item = &Begun> {
        self.calls.values().filter(move |begun| begun.turn == turn && !begun.in_background)
    }

    /// The commands that run inside a script, or else the call itself.
    pub fn at_work_in(&self, begun: &Begun) -> Vec<Arc<Call>> {
        let inside = self.commands.values().filter(|command| command.call.id == begun.call.id);
        let commands: Vec<_> = inside.map(|command| command.call.clone()).collect();
        if commands.is_empty() { vec![begun.call.clone()] } else { commands }
    }
}

/// Many paths under an absurdly long directory stay as typed, or they would far outgrow their record.
fn resolve_all<'a>(directory: &str, count: usize, paths: impl Iterator<Item = &'a mut String>) {
    if count <= FEW_FILES || directory.len() <= paths::LONGEST_DIRECTORY {
        paths
            .filter(|path| !path.is_empty())
            .for_each(|path| *path = paths::resolve(directory, std::mem::take(path)));
    }
}

fn resolve_changes(directory: &str, changes: &mut [Change]) {
    let count = changes.len();
    let paths =
        changes.iter_mut().flat_map(|change| [&mut change.path].into_iter().chain(&mut change.moved_from));
    resolve_all(directory, count, paths);
}

/// A call has one event for each file, so what it does to one file comes to one change.
fn merge_by_path(changes: &mut Vec<Change>) {
    if changes.len() < 2 {
        return;
    }
    let sum = |a: Option<i64>, b: Option<i64>| Some(a?.saturating_add(b?));
    let mut places = IdMap::default();
    for next in std::mem::take(changes) {
        let place = *places.entry(hash::of(&next.path)).or_insert(changes.len());
        let Some(change) = changes.get_mut(place) else {
            changes.push(next);
            continue;
        };
        change.kind = match (change.kind, next.kind) {
            (_, Some(ChangeKind::Delete)) => next.kind,
            (Some(ChangeKind::Create), _) => change.kind,
            _ => Some(ChangeKind::Edit),
        };
        change.lines_added = sum(change.lines_added, next.lines_added);
        change.lines_removed = sum(change.lines_removed, next.lines_removed);
        change.moved_from = change.moved_from.take().or(next.moved_from);
    }
}

impl Begun {
    /// `part` tells events of one kind apart. An end is never stamped before its start.
    fn emit(&self, at: Time, part: u64, what: What, events: &mut Events) {
        if !self.is_copy {
            events.add(at.max(self.at), hash::mix(self.key, part), &self.origin, what);
        }
    }

    fn outcome(&self, end: &End, at: Time) -> Outcome {
        let duration = end.duration.unwrap_or(at.since(self.approved.unwrap_or(self.at)));
        Outcome { status: end.status, exit_code: end.exit_code, duration }
    }

    fn end_command(&self, end: &End, record: &RecordContext, events: &mut Events) {
        let outcome = self.outcome(end, record.at);
        self.emit(record.at, 0, What::CommandEnd { call: self.call.clone(), outcome }, events);
        if end.status.is_some() {
            self.emit_clones(record.at, end.status, events);
        }
        if let (false, Action::Command { reads, .. }) = (end.failed(), &self.call.action) {
            reads
                .iter()
                .zip(1..)
                .for_each(|(path, part)| self.emit(record.at, part, What::FileRead(path.clone()), events));
        }
    }

    /// Their starts, or else the ends that the command's status proves.
    fn emit_clones(&self, at: Time, ended: Option<Status>, events: &mut Events) {
        if !events.demand.kinds.has(EventKind::RepoClone) {
            return;
        }
        for (clone, part) in shell::cloned_repos(self.call.command().unwrap_or_default()).into_iter().zip(0..)
        {
            let stage = match ended {
                None => Stage::Starting,
                Some(Status::Ok) if clone.shares_success => Stage::Done,
                Some(Status::Denied) => Stage::Error,
                Some(Status::Error | Status::Interrupted) if clone.shares_failure => Stage::Error,
                Some(_) => continue,
            };
            self.emit(at, hash::mix(part, stage as u64), What::RepoClone { repo: clone.repo, stage }, events);
        }
    }

    /// What a call that succeeded did to files: what its result says, or else what it asked for.
    fn emit_effects(&self, mut reported: Option<Vec<Change>>, record: &RecordContext, events: &mut Events) {
        if let Some(changes) = &mut reported {
            resolve_changes(record.directory, changes);
            merge_by_path(changes);
        }
        let changes = match (reported, &self.call.action) {
            (_, Action::Read(path)) => return self.emit(record.at, 0, What::FileRead(path.clone()), events),
            (Some(mut changes), Action::Edit(asked)) => {
                for change in &mut changes {
                    change.kind = change.kind.or(asked.kind);
                    if change.path.is_empty() {
                        change.path.clone_from(&asked.path);
                    }
                }
                changes
            }
            (Some(changes), _) => changes,
            (None, Action::Edit(change)) => vec![(**change).clone()],
            (None, Action::Patch(changes)) => changes.clone(),
            (None, _) => return,
        };
        for change in changes.into_iter().filter(|change| !change.path.is_empty()) {
            // By path and not by position, since a log's migration reorders a patch's files.
            self.emit(record.at, hash::of(&change.path), What::FileChange(Box::new(change)), events);
        }
    }
}

#[cfg(test)]
#[path = "calls_tests.rs"]
mod tests;
