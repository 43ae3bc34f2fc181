//! Follows one log's facts: who acts, and where its turns begin and end.

use super::actor::{ActorState, Pending, REPLY_SETTLES, Turn};
use super::calls::{Calls, RecordContext};
use super::demand::Events;
use super::subagents::Spawn;
use crate::base::hash::{self, Key};
use crate::base::time::Time;
use crate::model::board::Details;
use crate::model::event::{Origin, What};
use crate::model::fact::{Fact, Settings, Status, Subagent};
use crate::model::inventory::Census;
use std::sync::Arc;
use std::time::Duration;

/// More names than this are not listed, and more subagents than this in one log not remembered.
const MOST: usize = 64;

/// The stamps of a log's records so far.
#[derive(Clone, Copy, Default)]
pub struct Dates {
    pub first_record: Option<Time>,
    /// In a fork this is a copy, and older than the first record.
    pub first_action: Option<Time>,
    pub newest_record: Option<Time>,
}

pub struct Tracker {
    /// Of the session itself.
    origin: Origin,
    directory: String,
    at: Time,
    key: u64,
    /// How many records had no key of their own.
    unkeyed: u64,
    /// The last one is acting.
    actors: Vec<Actor>,
    turns: u64,
    replies_settle: Duration,
    unattended: bool,
    exited: bool,
    keeps_pid_file: bool,
    calls: Calls,
    details: Details,
    /// The key of the last `settings` event.
    settings_told: Option<u64>,
    pub dates: Dates,
    pub restamps_copies: bool,
    pub spawns: Vec<Spawn>,
    pub census: Census,
}

struct Actor {
    origin: Arc<Origin>,
    turn: Turn,
    /// Which of the log's turns that is.
    number: u64,
    /// When the turn began or ended, and the key of that record.
    since: (Time, u64),
    /// While the turn is not known to be under way: how the actor stands instead, and since when.
    resting: Option<(Turn, Time)>,
    /// When the turn's `turn_start` was given, if its end has not been.
    announced: Option<Time>,
    /// When the work began that earlier turns left to subagents, unless a person has typed since.
    unfinished_since: Option<Time>,
    active: Option<Time>,
    /// Why the last turn that failed did.
    failure: Option<What>,
}

impl Actor {
    fn stance(&self) -> (Turn, Time) {
        self.resting.unwrap_or((self.turn, self.since.0))
    }
}

impl Tracker {
    /// Records are dated `at` until one has a time.
    pub fn new(source: &'static str, at: Time) -> Tracker {
        Tracker {
            origin: Origin { source, ..Origin::default() },
            directory: String::new(),
            at,
            key: 0,
            unkeyed: 0,
            actors: Vec::new(),
            turns: 0,
            replies_settle: REPLY_SETTLES,
            unattended: false,
            exited: false,
            keeps_pid_file: false,
            calls: Calls::default(),
            details: Details::default(),
            settings_told: None,
            dates: Dates::default(),
            restamps_copies: false,
            spawns: Vec::new(),
            census: Census::default(),
        }
    }

    /// Whose log it is, once that is known.
    pub fn origin(&self) -> Option<&Origin> {
        self.actors.first().map(|actor| &*actor.origin).filter(|origin| !origin.session.is_empty())
    }

    pub fn apply(&mut self, fact: Fact, events: &mut Events) {
        match fact {
            Fact::Record { at, key } => {
                self.at = at.unwrap_or(self.at);
                self.key = key.unwrap_or_else(|| self.key_by_place());
                self.dates.first_action.get_or_insert(self.at);
                self.date(self.at);
                events.is_muted = false;
            }
            Fact::Copied => events.is_muted = true,
            Fact::Written(at) => self.date(at),
            Fact::RestampsCopies => self.restamps_copies = true,
            Fact::Session(session) => {
                self.origin.session = session;
                self.actor();
                self.rename_actors();
            }
            Fact::Directory(directory) => {
                if self.origin.cwd.is_empty() {
                    self.origin.cwd.clone_from(&directory);
                    self.rename_actors();
                }
                self.directory = directory;
            }
            Fact::Actor(subagent) => self.switch_to(subagent),
            Fact::Unattended(unattended) => self.unattended = unattended,
            Fact::RepliesSettle(within) => self.replies_settle = within,
            Fact::KeepsPidFile => self.keeps_pid_file = true,
            Fact::Started => self.calls.disown_background(),
            Fact::AtPrompt => self.interrupt(events),
            Fact::Exited => {
                self.exited = true;
                self.calls.disown_background();
                self.interrupt(events);
            }
            Fact::Used(usage) => self.emit(What::Usage(usage), events),
            Fact::Context { .. } | Fact::ContextWindow(_) | Fact::Settings(_)
                if self.actor().origin.subagent.is_some() => {}
            Fact::Context { model, tokens } => {
                self.details.model = Some(model);
                self.details.context_tokens = Some(tokens);
            }
            Fact::ContextWindow(tokens) => self.details.context_window = Some(tokens),
            Fact::Settings(settings) => self.change_settings(settings, events),
            Fact::Version(version) if self.census.versions.len() < MOST => {
                _ = self.census.versions.insert(version)
            }
            Fact::Version(_) => {}
            Fact::Unknown(what, name) => {
                let key = (what, name);
                let has_room = self.census.unknown.len() < MOST || self.census.unknown.contains_key(&key);
                *self
                    .census
                    .unknown
                    .entry(if has_room { key } else { (what, String::new()) })
                    .or_default() += 1;
            }
            action => self.act(action, events),
        }
    }

    /// Its open calls get no end, since the log does not say what became of them.
    fn interrupt(&mut self, events: &mut Events) {
        let is_open = |actor: &Actor| actor.origin.subagent.is_none() && actor.stance().0 == Turn::Open;
        if self.actors.iter().any(is_open) {
            self.switch_to(None);
            self.end_turn(Status::Interrupted, None, false, events);
        }
    }

    fn change_settings(&mut self, Settings { branch, mode }: Settings, events: &mut Events) {
        let known = &self.details.settings;
        // Git calls no branch `HEAD`.
        let branch = branch.or_else(|| known.branch.clone()).filter(|branch| branch != "HEAD");
        let settings = Settings { branch, mode: mode.or_else(|| known.mode.clone()) };
        if settings != *known {
            self.details.settings = settings;
            self.tell_settings(events);
        }
    }

    fn tell_settings(&mut self, events: &mut Events) {
        let settings = self.details.settings.clone();
        let key =
            [&settings.branch, &settings.mode].into_iter().flatten().map(hash::of).fold(self.key, hash::mix);
        if self.settings_told.replace(key) != Some(key) {
            events.add(self.at, key, &self.actor().origin, What::Settings(Box::new(settings)));
        }
    }

    fn date(&mut self, at: Time) {
        self.dates.first_record.get_or_insert(at);
        self.dates.newest_record = self.dates.newest_record.max(Some(at));
    }

    fn key_by_place(&mut self) -> u64 {
        self.unkeyed += 1;
        let subagent = self.actors.last().and_then(|actor| actor.origin.subagent.as_ref());
        let log = hash::mix(hash::of(&self.origin.session), subagent.map_or(0, |it| hash::of(&it.id)));
        hash::mix(hash::mix(log, self.at.0 as u64), self.unkeyed)
    }

    fn act(&mut self, fact: Fact, events: &mut Events) {
        let (at, key) = (self.at, self.key);
        self.actor().active = Some(at);
        match fact {
            Fact::TurnBegan => self.begin_turn(),
            Fact::Notified => {
                let (exited, stance @ (turn, _)) = (self.exited, self.actor().stance());
                self.begin_turn();
                self.exited = exited;
                self.actor().resting = (turn != Turn::Open).then_some(stance);
            }
            Fact::Typed => {
                self.exited = false;
                self.actor().unfinished_since = None;
                self.announce((at, key), true, events);
                if self.details.settings != Settings::default() && self.actor().origin.subagent.is_none() {
                    self.tell_settings(events);
                }
            }
            Fact::Working => self.work(Turn::Open, events),
            Fact::Replied => self.work(Turn::Replied, events),
            Fact::TurnEnded(status, duration) => self.end_turn(status, duration, false, events),
            Fact::LimitReached => {
                self.work(Turn::Open, events);
                self.end_turn(Status::Error, None, true, events);
            }
            Fact::ApiFailed(http_status) => {
                self.emit(What::ApiError { http_status }, events);
                self.end_turn(Status::Error, None, false, events);
                // The reply before a cut stream may already have ended the turn well.
                let actor = self.actor();
                actor.turn = Turn::Over(Status::Error);
                actor.failure = Some(What::ApiError { http_status });
            }
            Fact::Thought { id, duration } => {
                self.work(Turn::Open, events);
                self.emit(What::Thinking { id, duration }, events);
            }
            Fact::Compacted { tokens_dropped } => self.emit(What::Compact { tokens_dropped }, events),
            Fact::Spawned { call, link } => {
                let depth = self.actor().origin.depth() + 1;
                self.calls.spawned(Key::from(&call), Key::from(&link));
                self.spawns.push(Spawn { link, call, depth });
            }
            about_a_call => {
                if matches!(about_a_call, Fact::CallBegan(_)) {
                    self.work(Turn::Open, events);
                }
                let Some(actor) = self.actors.last() else { return };
                let record = RecordContext {
                    at,
                    key,
                    origin: &actor.origin,
                    turn: actor.number,
                    directory: &self.directory,
                };
                self.calls.apply(about_a_call, &record, events);
            }
        }
    }

    fn actor(&mut self) -> &mut Actor {
        if self.actors.is_empty() {
            self.switch_to(None);
        }
        let last = self.actors.len() - 1;
        &mut self.actors[last]
    }

    fn switch_to(&mut self, subagent: Option<Subagent>) {
        let id = subagent.as_ref().map(|subagent| &subagent.id);
        let known =
            self.actors.iter().position(|actor| actor.origin.subagent.as_ref().map(|it| &it.id) == id);
        let origin = Arc::new(Origin { subagent, ..self.origin.clone() });
        let actor = match known {
            Some(at) => Actor { origin, ..self.actors.remove(at) },
            None => Actor {
                origin,
                turn: Turn::Over(Status::Ok),
                number: 0,
                since: (self.at, 0),
                resting: None,
                announced: None,
                unfinished_since: None,
                active: None,
                failure: None,
            },
        };
        if self.actors.len() == MOST {
            self.actors.remove(usize::from(self.actors[0].origin.subagent.is_none()));
        }
        self.actors.push(actor);
    }

    fn rename_actors(&mut self) {
        for actor in &mut self.actors {
            actor.origin =
                Arc::new(Origin { subagent: actor.origin.subagent.clone(), ..self.origin.clone() });
        }
    }

    fn emit(&mut self, what: What, events: &mut Events) {
        let (at, key) = (self.at, self.key);
        events.add(at, key, &self.actor().origin, what);
    }

    fn begin_turn(&mut self) {
        self.turns += 1;
        self.exited = false;
        let (number, since) = (self.turns, (self.at, self.key));
        let actor = self.actor();
        actor.turn = Turn::Open;
        actor.number = number;
        actor.since = since;
        actor.announced = None;
        actor.resting = None;
    }

    /// Only the session itself has turns in the stream. A subagent's work lies within the call that started it.
    fn announce(&mut self, (at, key): (Time, u64), typed: bool, events: &mut Events) {
        let actor = self.actor();
        if actor.origin.subagent.is_none() && (typed || actor.announced.is_none()) {
            events.add(at, key, &actor.origin, What::TurnStart { typed });
            actor.announced = actor.announced.max(Some(at));
        }
    }

    /// A turn that nobody typed is announced with its first work, since a prompt may yet come for it.
    fn work(&mut self, turn: Turn, events: &mut Events) {
        if let Actor { turn: Turn::Over(_), announced, .. } = *self.actor() {
            self.begin_turn();
            self.actor().announced = announced;
        }
        let actor = self.actor();
        actor.turn = turn;
        let (since, announced, was_resting) = (actor.since, actor.announced, actor.resting.take().is_some());
        self.exited &= !was_resting;
        if announced.is_none() {
            self.announce(since, false, events);
        }
    }

    fn end_turn(&mut self, status: Status, duration: Option<Duration>, at_limit: bool, events: &mut Events) {
        self.actor().resting = None;
        let Actor { turn, since, announced, .. } = *self.actor();
        let began = match (turn, announced) {
            (Turn::Over(_), None) => return,
            (Turn::Over(_), Some(typed)) => typed,
            _ => since.0,
        };
        self.announce(since, false, events);
        let (at, key) = (self.at, self.key);
        let has_subagent = self.calls.has_subagent_in_background();
        let actor = self.actor();
        if let Some(announced) = actor.announced.take() {
            let duration = duration.unwrap_or(at.since(began));
            let unfinished_since = actor.unfinished_since.take();
            let mut done_in = None;
            if status == Status::Ok && has_subagent {
                actor.unfinished_since = unfinished_since.or(Some(began));
            } else if status == Status::Ok {
                done_in = Some(unfinished_since.map_or(duration, |since| at.since(since)));
            }
            let what = What::TurnEnd { status, duration, at_limit, done_in };
            actor.failure = at_limit.then(|| what.clone());
            events.add(at.max(announced), key, &actor.origin, what);
        }
        actor.turn = Turn::Over(status);
        actor.since = (at, key);
    }

    /// Where each actor stands. `changed` is when the file last changed, which no record can be later than.
    #[cold]
    pub fn actors(&self, changed: Time) -> Vec<ActorState> {
        let touched = self.dates.newest_record.map_or(changed, |newest| newest.min(changed));
        let state = |actor: &Actor| {
            let (turn, since) = actor.stance();
            let is_open = !matches!(turn, Turn::Over(_));
            ActorState {
                origin: actor.origin.clone(),
                turn,
                since: if actor.number == 0 { touched } else { since },
                active: actor.active,
                touched,
                replies_settle: self.replies_settle,
                unattended: self.unattended,
                exited: self.exited,
                keeps_pid_file: self.keeps_pid_file,
                details: self.details.clone(),
                dismissed: self.calls.dismissed.clone(),
                failure: actor.failure.clone(),
                calls: if is_open { Pending::of(&self.calls, actor.number) } else { Pending::default() },
            }
        };
        self.actors.iter().filter(|actor| !actor.origin.session.is_empty()).map(state).collect()
    }
}
