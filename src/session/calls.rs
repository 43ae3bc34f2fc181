//! Pairs calls with their results, and gives the events of both.

use super::demand::Events;
use crate::event::{Origin, Outcome, Stage, What};
use crate::fact::{Action, Blame, Call, Change, End, Fact, Status};
use crate::hash::Key;
use crate::recent::Recent;
use crate::time::Time;
use crate::{hash, paths, shell};
use std::borrow::Cow;
use std::sync::Arc;

const DISMISSED_KEPT: usize = 128;
const FEW_FILES: usize = 64;

/// The record that a fact comes from.
pub struct Scene<'a> {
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
}

/// What the log said of a call before the call itself.
struct EarlyEnd {
    result: (Time, End),
    /// The end of the work that it left running.
    finish: Option<(Time, End)>,
}

#[derive(Default)]
pub struct Calls {
    raw: bool,
    calls: Recent<Begun>,
    commands: Recent<Begun>,
    early_ends: Recent<Box<EarlyEnd>>,
    early_approvals: Recent<Time>,
    /// The link that each call's subagents have.
    links: Recent<Key>,
    /// The latest calls and links whose subagents are known to be over, and since when.
    pub dismissed: Vec<(Key, Time)>,
}

impl Calls {
    pub fn new(raw: bool) -> Calls {
        Calls { raw, ..Calls::default() }
    }

    pub fn spawned(&mut self, call: Key, link: Key) {
        self.links.put(call, link);
    }

    pub fn apply(&mut self, fact: Fact, scene: &Scene, events: &mut Events) {
        match fact {
            Fact::CallBegan(call) => {
                let begun = self.begin_call(call, scene, events);
                let id = begun.id;
                match self.early_ends.take(id).map(|early| *early) {
                    Some(EarlyEnd { result: (at, end), finish }) => {
                        self.end_call(begun, end, &Scene { at, ..*scene }, events);
                        if let Some((at, end)) = finish {
                            self.finish(id, end, &Scene { at, ..*scene }, events);
                        }
                    }
                    None => self.calls.put(id, begun),
                }
            }
            Fact::CallReported(call, end) => {
                let begun = self.begin_call(*call, scene, events);
                self.end_call(begun, end, scene, events);
            }
            Fact::CallEnded(id, end) => match self.calls.take(id) {
                Some(begun) => self.end_call(begun, end, scene, events),
                None => self.early_ends.put(id, Box::new(EarlyEnd { result: (scene.at, end), finish: None })),
            },
            Fact::CommandBegan(id, call) => {
                let begun = self.begun(id, *call, scene);
                self.begin_command(begun, events);
            }
            Fact::Finished(id, end) => self.finish(id, end, scene, events),
            Fact::Asked(id) => self.calls.get(id).into_iter().for_each(|begun| begun.asked = Some(scene.at)),
            Fact::Approved(id) => match self.calls.get(id) {
                Some(begun) => (begun.approved, begun.asked) = (Some(scene.at), None),
                None => self.early_approvals.put(id, scene.at),
            },
            Fact::CallsAbandoned => {
                let is_own = |begun: &Begun| begun.origin.subagent == scene.origin.subagent;
                while let Some(begun) = self.calls.take_where(|begun| !begun.in_background && is_own(begun)) {
                    let status = if begun.asked.is_some() { Status::Denied } else { Status::Interrupted };
                    self.end_call(begun, End::new(status), scene, events);
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self, id: Key, end: End, scene: &Scene, events: &mut Events) {
        if let Some(command) = self.commands.take(id) {
            command.end_command(&end, scene, events);
        } else if let Some(begun) = self.calls.take(id) {
            self.end_call(begun, end, scene, events);
        } else if let Some(early) = self.early_ends.get(id) {
            early.finish = Some((scene.at, end));
        }
    }

    /// Masks the call's command and makes its paths absolute. No event is made from any other call.
    fn begun(&mut self, id: Key, mut call: Call, scene: &Scene) -> Begun {
        match &mut call.action {
            Action::Command { text, reads } => {
                if let (false, Cow::Owned(masked)) = (self.raw, shell::mask(text)) {
                    *text = masked;
                }
                shell::limit_reads(reads, scene.directory);
                reads.iter_mut().for_each(|path| scene.resolve(path));
            }
            Action::Read(path) => scene.resolve(path),
            Action::Edit(change) => scene.place(std::slice::from_mut(change)),
            Action::Patch(changes) => scene.place(changes),
            _ => {}
        }
        Begun {
            approved: self.early_approvals.take(id),
            call: Arc::new(call),
            id,
            origin: scene.origin.clone(),
            key: hash::mix(scene.key, id.0),
            at: scene.at,
            turn: scene.turn,
            asked: None,
            in_background: false,
        }
    }

    fn begin_call(&mut self, call: Call, scene: &Scene, events: &mut Events) -> Begun {
        let begun = self.begun(call.key, call, scene);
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

    fn end_call(&mut self, begun: Begun, mut end: End, scene: &Scene, events: &mut Events) {
        let call = begun.call.clone();
        if call.command().is_none() && end.still_running {
            return self.calls.put(begun.id, Begun { in_background: true, ..begun });
        }
        if let Action::Command { .. } = call.action {
            if let Some(command) = (!end.still_running).then(|| self.commands.take(begun.id)).flatten() {
                Begun { approved: begun.approved, ..command }.end_command(&end, scene, events);
            }
            end.blame = Blame::Told;
        }
        // A call that succeeds at once may only have launched its subagents.
        if matches!(call.action, Action::Delegate) && (begun.in_background || end.status != Some(Status::Ok))
        {
            for key in [Some(begun.id), self.links.take(begun.id)].into_iter().flatten() {
                self.dismissed.truncate(DISMISSED_KEPT - 1);
                self.dismissed.insert(0, (key, scene.at));
            }
        }
        if !end.failed() {
            begun.emit_effects(end.changes.take(), scene, events);
        }
        let failure = match &end.blame {
            _ if !end.failed() => None,
            Blame::Call => Some(call.label()),
            Blame::Named(name) => Some(name.clone()),
            Blame::Told => None,
        };
        begun.emit(
            scene.at,
            0,
            What::ToolEnd { call, outcome: begun.outcome(&end, scene.at), failure },
            events,
        );
    }

    /// The calls of this turn that await their result.
    pub fn open(&self, turn: u64) -> impl Iterator<Item = &Begun> {
        self.calls.values().filter(move |begun| begun.turn == turn && !begun.in_background)
    }

    /// A script is better known by the commands in it.
    pub fn label(&self, begun: &Begun) -> String {
        let inside = self.commands.values().filter(|command| command.call.id == begun.call.id);
        let commands: Vec<_> = inside.filter_map(|command| command.call.command()).collect();
        if commands.is_empty() { begun.call.label() } else { commands.join("; ") }
    }
}

impl Scene<'_> {
    fn resolve(&self, path: &mut String) {
        *path = paths::resolve(self.directory, std::mem::take(path));
    }

    /// Many files under an absurd directory stay as typed, or their paths would far outgrow the record.
    fn place(&self, changes: &mut [Change]) {
        if changes.len() > FEW_FILES && self.directory.len() > paths::LONGEST_DIRECTORY {
            return;
        }
        for change in changes.iter_mut().filter(|change| !change.path.is_empty()) {
            self.resolve(&mut change.path);
            change.moved_from.iter_mut().for_each(|path| self.resolve(path));
        }
    }
}

impl Begun {
    /// `part` tells events of one kind apart. An end is never stamped before its start.
    fn emit(&self, at: Time, part: u64, what: What, events: &mut Events) {
        events.add(at.max(self.at), hash::mix(self.key, part), &self.origin, what);
    }

    fn outcome(&self, end: &End, at: Time) -> Outcome {
        let duration = end.duration.unwrap_or(at.since(self.approved.unwrap_or(self.at)));
        Outcome { status: end.status, exit_code: end.exit_code, duration }
    }

    fn end_command(&self, end: &End, scene: &Scene, events: &mut Events) {
        let outcome = self.outcome(end, scene.at);
        self.emit(scene.at, 0, What::CommandEnd { call: self.call.clone(), outcome }, events);
        if end.status.is_some() {
            self.emit_clones(scene.at, end.status, events);
        }
        if let (false, Action::Command { reads, .. }) = (end.failed(), &self.call.action) {
            reads
                .iter()
                .zip(1..)
                .for_each(|(path, part)| self.emit(scene.at, part, What::FileRead(path.clone()), events));
        }
    }

    /// Their starts, or else the ends that the command's status proves.
    fn emit_clones(&self, at: Time, ended: Option<Status>, events: &mut Events) {
        if !events.takes_clones {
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
    fn emit_effects(&self, mut reported: Option<Vec<Change>>, scene: &Scene, events: &mut Events) {
        reported.iter_mut().for_each(|changes| scene.place(changes));
        let changes = match (reported, &self.call.action) {
            (_, Action::Read(path)) => return self.emit(scene.at, 0, What::FileRead(path.clone()), events),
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
            self.emit(scene.at, hash::of(&change.path), What::FileChange(Box::new(change)), events);
        }
    }
}

#[cfg(test)]
#[path = "calls_tests.rs"]
mod tests;
