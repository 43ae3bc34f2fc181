//! The feed: the events that are actions, one line each.

use super::lines::{Line, Lines, Text};
use super::{BLUE, CYAN, DIM, GREEN, MAGENTA, RED, YELLOW, thousands};
use crate::event::{Event, Origin, Outcome, What};
use crate::fact::Status;
use crate::json::write::{Object, Word};
use std::borrow::Cow;

crate::named! {
    pub enum Mark {
        Turn = "turn", Cmd = "cmd", Write = "write", Read = "read", Error = "error", Compact = "compact", Wait = "wait"
    }
}

impl Mark {
    /// `None` for an event that is no line in the feed.
    pub fn of(what: &What) -> Option<Mark> {
        Some(match what {
            What::TurnStart { typed: true } => Mark::Turn,
            What::CommandStart(_) => Mark::Cmd,
            What::FileChange(_) => Mark::Write,
            What::FileRead(_) => Mark::Read,
            What::CommandEnd { outcome, .. } if outcome.failed() => Mark::Error,
            What::ToolEnd { failure: Some(_), .. }
            | What::ApiError { .. }
            | What::TurnEnd { at_limit: true, .. } => Mark::Error,
            What::Compact { .. } => Mark::Compact,
            What::StateChange { new_wait: Some(_), .. } => Mark::Wait,
            _ => return None,
        })
    }
}

/// The line's `text`, as JSON has it.
pub(super) fn words(what: &What) -> Cow<'_, str> {
    match what {
        What::CommandStart(call) | What::CommandEnd { call, .. } => call.command().unwrap_or_default().into(),
        What::FileChange(change) => change.path.as_str().into(),
        What::FileRead(text)
        | What::ToolEnd { failure: Some(text), .. }
        | What::StateChange { new_wait: Some(text), .. } => text.into(),
        What::ApiError { http_status: Some(status) } => format!("api error {status}").into(),
        What::ApiError { .. } => "api error".into(),
        What::TurnEnd { at_limit: true, .. } => "max turns reached".into(),
        What::Compact { tokens_dropped: Some(count) } => {
            format!("compacted, {} tokens dropped", thousands(*count)).into()
        }
        What::Compact { .. } => "compacted".into(),
        _ => "".into(),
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
    let kind = Mark::of(&event.what).map(|mark| Word(mark.name()));
    Object::new(out)
        .field("at", event.at)
        .field("kind", kind)
        .fields(origin)
        .field("text", &*words(&event.what))
        .end();
}

pub(super) fn text(event: &Event, lines: &mut Lines, out: &mut String) {
    let Some(mark) = Mark::of(&event.what) else { return };
    let words = words(&event.what);
    let (mark, colour, text) = match mark {
        Mark::Turn => ("»", MAGENTA, Text::Words("you")),
        Mark::Cmd => ("$", CYAN, Text::Words(&words)),
        Mark::Write => ("✎", GREEN, Text::Path(&words)),
        Mark::Read => ("·", DIM, Text::Path(&words)),
        Mark::Error => ("✗", RED, Text::Words(&words)),
        Mark::Compact => ("≡", BLUE, Text::Words(&words)),
        Mark::Wait => match words.find(": ") {
            Some(at) => ("?", YELLOW, Text::Labelled(&words[..at + 2], &words[at + 2..])),
            None => ("?", YELLOW, Text::Words(&words)),
        },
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
