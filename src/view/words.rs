//! What events, calls and waits are called. No other folder has words for them.

use super::thousands;
use crate::base::paths;
use crate::model::event::What;
use crate::model::fact::{Action, Call, Change, FailedPart, WaitingFor};
use std::borrow::Cow;
use std::sync::Arc;

/// The `text` of the event's line in the feed, as JSON has it.
pub fn of_event(what: &What) -> Cow<'_, str> {
    match what {
        What::CommandStart(call) | What::CommandEnd { call, .. } => of_call(call),
        What::FileChange(change) => change.path.as_str().into(),
        What::FileRead(path) => path.into(),
        What::ToolEnd { call, failure: Some(part), .. } => match part {
            FailedPart::Call | FailedPart::AlreadyReported => of_call(call),
            FailedPart::Described(call) => of_call(call),
            FailedPart::Script => "script failed".into(),
            FailedPart::Patch(changes) if changes.is_empty() => "patch did not apply".into(),
            FailedPart::Patch(changes) => format!("patch did not apply: {}", names(changes)).into(),
        },
        What::StateChange { new_wait: Some(calls), waiting_for, certain, .. } => {
            (wait_label(*waiting_for, *certain, calls) + &wait_subject(*waiting_for, calls)).into()
        }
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

pub fn of_call(call: &Call) -> Cow<'_, str> {
    match &call.action {
        Action::Command { text, .. } => text.into(),
        Action::Read(path) => format!("read {}", paths::base_name(path)).into(),
        Action::Edit(change) => format!("edit {}", paths::base_name(&change.path)).into(),
        Action::Patch(changes) if !changes.is_empty() => format!("patch {}", names(changes)).into(),
        Action::Mcp { name, is_label: true } => format!("mcp {name}").into(),
        _ => call.tool.as_str().into(),
    }
}

pub fn of_calls(calls: &[Arc<Call>]) -> String {
    calls.iter().map(|call| of_call(call)).collect::<Vec<_>>().join("; ")
}

/// `question`, or `probably approval: ` before its subject.
pub fn wait_label(what: Option<WaitingFor>, certain: bool, calls: &[Arc<Call>]) -> String {
    let has_subject = what == Some(WaitingFor::Approval) && !calls.is_empty();
    [
        if certain { "" } else { "probably " },
        what.map_or("", WaitingFor::name),
        if has_subject { ": " } else { "" },
    ]
    .concat()
}

/// The calls, unless they only stand for a question or a dialog.
pub fn wait_subject(what: Option<WaitingFor>, calls: &[Arc<Call>]) -> String {
    if what.is_none_or(|what| what == WaitingFor::Approval) { of_calls(calls) } else { String::new() }
}

/// The first three base names.
fn names(changes: &[Change]) -> String {
    changes.iter().take(3).map(|change| paths::base_name(&change.path)).collect::<Vec<_>>().join(", ")
}
