//! The feed: the events that are actions, one line each.

use super::lines::{Content, Line, Lines};
use super::{BLUE, CYAN, DIM, GREEN, MAGENTA, RED, YELLOW, place, words};
use crate::base::time::Time;
use crate::json::write::{Literal, Object};
use crate::model::event::{Event, EventKind, Origin, Outcome, What};
use crate::model::fact::{Change, ChangeKind, Status};
use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Write;

crate::named! {
    pub enum Mark {
        Turn = "turn", Cmd = "cmd", Write = "write", Read = "read", Call = "call",
        Error = "error", Compact = "compact", Wait = "wait", Done = "done"
    }
}

impl Mark {
    /// The kinds of event that can be such a line.
    pub fn kinds(self) -> &'static [EventKind] {
        use EventKind::*;
        match self {
            Mark::Turn => &[TurnStart],
            Mark::Cmd => &[CommandStart],
            Mark::Write => &[FileChange],
            Mark::Read => &[FileRead],
            Mark::Call => &[ToolStart],
            Mark::Error => &[CommandEnd, ToolEnd, ApiError, TurnEnd, AgentDisconnected],
            Mark::Compact => &[Compact],
            Mark::Wait => &[StateChange],
            Mark::Done => &[TurnEnd, StateChange],
        }
    }

    /// `None` for an event that is no line in the feed.
    pub fn of(what: &What) -> Option<Mark> {
        Some(match what {
            What::TurnStart { typed: true } => Mark::Turn,
            What::CommandStart(_) => Mark::Cmd,
            What::FileChange(_) => Mark::Write,
            What::FileRead(_) => Mark::Read,
            What::ToolStart(call) if call.reaches_out() => Mark::Call,
            What::CommandEnd { outcome, .. } if outcome.failed() => Mark::Error,
            What::ToolEnd { failure: Some(_), .. }
            | What::ApiError { .. }
            | What::AgentDisconnected
            | What::TurnEnd { at_limit: true, .. } => Mark::Error,
            What::Compact { .. } => Mark::Compact,
            What::StateChange { new_wait: Some(_), .. } => Mark::Wait,
            What::TurnEnd { done_in: Some(_), .. } | What::StateChange { probably_done: true, .. } => {
                Mark::Done
            }
            _ => return None,
        })
    }
}

/// Says of each turn only once that it is over: the end that follows `probably done` is no news.
#[derive(Default)]
pub(super) struct Guesses {
    /// When each session was said to be probably done.
    by_session: HashMap<String, Time>,
}

impl Guesses {
    pub fn is_news(&mut self, event: &Event) -> bool {
        let session = &event.origin.session;
        match event.what {
            What::StateChange { probably_done: true, .. } => {
                self.by_session.insert(session.clone(), event.at);
                true
            }
            What::TurnEnd { duration, done_in, .. } => {
                let was_guessed = self.by_session.remove(session).is_some_and(|at| event.at - duration < at);
                !(done_in.is_some() && was_guessed)
            }
            // The guess was wrong, so the turn's real end is still news.
            What::ToolStart(_) if !self.by_session.is_empty() => {
                self.by_session.remove(session);
                true
            }
            _ => true,
        }
    }
}

pub(super) fn json_origin(origin: &Origin, out: &mut String) {
    Object::new(out)
        .field("project", origin.project())
        .field("session", &origin.session)
        .field("source", origin.source)
        .end();
}

pub(super) fn json(event: &Event, origin: &str, out: &mut String) {
    let kind = Mark::of(&event.what).map(|mark| Literal(mark.name()));
    Object::new(out)
        .field("at", event.at)
        .field("kind", kind)
        .fields(origin)
        .field("text", &*words::of_event(&event.what))
        .end();
}

/// `suffix` is only a buffer, kept from line to line.
pub(super) fn text(event: &Event, lines: &mut Lines, suffix: &mut String, out: &mut String) {
    let Some(mark) = Mark::of(&event.what) else { return };
    let (label, words): (String, Cow<str>);
    let text = match &event.what {
        What::TurnStart { .. } => Content::Words("you"),
        What::StateChange { new_wait: Some(calls), waiting_for, certain, .. } => {
            label = words::wait_label(*waiting_for, *certain, calls);
            words = words::wait_subject_as_text(*waiting_for, calls, &event.origin.cwd).into();
            Content::Command { label: &label, text: &words, base: place::base(calls, &event.origin.cwd) }
        }
        what => {
            words = words::of_event_as_text(what);
            Content::of(event, &words)
        }
    };
    let (mark, colour) = match mark {
        Mark::Turn => ("»", MAGENTA),
        Mark::Cmd => ("$", CYAN),
        Mark::Write => ("✎", GREEN),
        Mark::Read => ("·", DIM),
        Mark::Call => ("→", BLUE),
        Mark::Error => ("✗", RED),
        Mark::Compact => ("≡", BLUE),
        Mark::Wait => ("?", YELLOW),
        Mark::Done => ("■", MAGENTA),
    };
    suffix.clear();
    match &event.what {
        What::CommandEnd { outcome, .. } | What::ToolEnd { outcome, .. } => {
            if let Some(cause) = cause(*outcome) {
                suffix.extend([" (", &cause, ")"]);
            }
        }
        What::FileChange(change) => write_change(change, suffix),
        _ => {}
    }
    lines.write(event, Line { mark, indent: 0, colour, text, suffix }, out);
}

/// ` +12 -3`, ` +2 (new)` or ` (deleted)`.
fn write_change(change: &Change, out: &mut String) {
    if change.kind == Some(ChangeKind::Delete) {
        return out.push_str(" (deleted)");
    }
    for (sign, count) in [('+', change.lines_added), ('-', change.lines_removed)] {
        if let Some(count @ 1..) = count {
            _ = write!(out, " {sign}{count}");
        }
    }
    if change.kind == Some(ChangeKind::Create) {
        out.push_str(" (new)");
    }
}

/// `denied`, `interrupted` or `exit 3`, where known.
pub(super) fn cause(outcome: Outcome) -> Option<String> {
    match outcome.status {
        Some(status @ (Status::Denied | Status::Interrupted)) => Some(status.name().into()),
        _ => outcome.exit_code.map(|code| format!("exit {code}")),
    }
}
