//! The feed: the events that are actions, one line each.

use super::lines::{Content, Line, Lines};
use super::{BLUE, CYAN, DIM, GREEN, MAGENTA, RED, YELLOW, words};
use crate::json::write::{Literal, Object};
use crate::model::event::{Event, EventKind, Origin, Outcome, What};
use crate::model::fact::Status;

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
            What::TurnEnd { is_done: true, .. } | What::StateChange { probably_done: true, .. } => Mark::Done,
            _ => return None,
        })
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

pub(super) fn text(event: &Event, lines: &mut Lines, out: &mut String) {
    let Some(mark) = Mark::of(&event.what) else { return };
    let (label, words) = match &event.what {
        What::StateChange { new_wait: Some(calls), waiting_for, certain, .. } => (
            words::wait_label(*waiting_for, *certain, calls),
            words::wait_subject_as_text(*waiting_for, calls, &event.origin.cwd).into(),
        ),
        what => (String::new(), words::of_event_as_text(what)),
    };
    let (mark, colour, text) = match mark {
        Mark::Turn => ("»", MAGENTA, Content::Words("you")),
        Mark::Cmd => ("$", CYAN, Content::Words(&words)),
        Mark::Write => ("✎", GREEN, Content::Path(&words)),
        Mark::Read => ("·", DIM, Content::Path(&words)),
        Mark::Call => ("→", BLUE, Content::Words(&words)),
        Mark::Done => ("■", MAGENTA, Content::Words(&words)),
        Mark::Error => ("✗", RED, Content::Words(&words)),
        Mark::Compact => ("≡", BLUE, Content::Words(&words)),
        Mark::Wait => ("?", YELLOW, Content::Labelled(&label, &words)),
    };
    let suffix = match event.what {
        What::CommandEnd { outcome, .. } | What::ToolEnd { outcome, .. } => {
            cause(outcome).map(|cause| format!(" ({cause})"))
        }
        _ => None,
    };
    lines.write(event, Line { mark, indent: 0, colour, text, suffix: &suffix.unwrap_or_default() }, out);
}

/// `denied`, `interrupted` or `exit 3`, where known.
pub(super) fn cause(outcome: Outcome) -> Option<String> {
    match outcome.status {
        Some(status @ (Status::Denied | Status::Interrupted)) => Some(status.name().into()),
        _ => outcome.exit_code.map(|code| format!("exit {code}")),
    }
}
