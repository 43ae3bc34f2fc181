//! What events, calls and waits are called. No other folder has words for them.

use super::{span, thousands};
use crate::base::paths;
use crate::model::event::What;
use crate::model::fact::{Action, Call, Change, FailedPart, WaitingFor};
use std::borrow::Cow;
use std::sync::Arc;

/// Of a patch's files.
const MOST_NAMES: usize = 3;

/// The `text` of the event's line in the feed, as JSON has it.
pub fn of_event(what: &What) -> Cow<'_, str> {
    match what {
        What::CommandStart(call) | What::CommandEnd { call, .. } => of_call(call),
        What::ToolStart(call) => of_reach(call).unwrap_or_default(),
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
        What::TurnEnd { done_in: Some(_), .. } => "done".into(),
        What::StateChange { probably_done: true, .. } => "probably done".into(),
        What::AgentDisconnected => "agent died".into(),
        What::Compact { tokens_dropped: Some(count) } => {
            format!("compacted, {} tokens dropped", thousands(*count)).into()
        }
        What::Compact { .. } => "compacted".into(),
        _ => "".into(),
    }
}

/// As `of_event`, for a person. Scripts match on the JSON, so only this may say more.
pub fn of_event_as_text(what: &What) -> Cow<'_, str> {
    let fuller = match what {
        What::ToolEnd { failure: Some(FailedPart::Described(call)), .. } => of_reach(call),
        What::ToolEnd { call, failure: Some(FailedPart::Call | FailedPart::AlreadyReported), .. } => {
            of_reach(call)
        }
        What::TurnEnd { done_in: Some(duration), .. } => Some(format!("done in {}", span(*duration)).into()),
        _ => None,
    };
    fuller.unwrap_or_else(|| of_event(what))
}

/// The text of the call's `→` line, if it has one.
fn of_reach(call: &Call) -> Option<Cow<'_, str>> {
    let verb = match call.action {
        Action::Fetch(_) => "fetch",
        Action::WebSearch => "search the web",
        Action::Mcp { .. } => "mcp",
        Action::Delegate(_) => "subagent",
        Action::Skill(_) => "skill",
        Action::Other => &call.tool,
        _ => return None,
    };
    Some(call.target().map_or(verb.into(), |target| [verb, " ", target].concat().into()))
}

/// A call as JSON names it.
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

/// A call for a person: as its `→` line names it, and a file outside the project in full.
pub fn of_call_as_text<'a>(call: &'a Call, project: &str) -> Cow<'a, str> {
    let is_outside = |path: &str| paths::inside(project, path).is_none();
    let name = |path: &'a str| if is_outside(path) { path } else { paths::base_name(path) };
    match &call.action {
        Action::Read(path) => format!("read {}", name(path)).into(),
        Action::Edit(change) => format!("edit {}", name(&change.path)).into(),
        Action::Patch(changes) if !changes.is_empty() => {
            let mut files: Vec<&str> = changes.iter().map(|change| change.path.as_str()).collect();
            files.sort_by_key(|path| !is_outside(path));
            let names: Vec<&str> = files.into_iter().take(MOST_NAMES).map(name).collect();
            format!("patch {}", names.join(", ")).into()
        }
        _ => of_reach(call).unwrap_or_else(|| of_call(call)),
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
fn subjects(what: Option<WaitingFor>, calls: &[Arc<Call>]) -> &[Arc<Call>] {
    if what.is_none_or(|what| what == WaitingFor::Approval) { calls } else { &[] }
}

pub fn wait_subject(what: Option<WaitingFor>, calls: &[Arc<Call>]) -> String {
    of_calls(subjects(what, calls))
}

/// As `wait_subject`, for a person. With no wait, it names the calls that are running.
pub fn wait_subject_as_text(what: Option<WaitingFor>, calls: &[Arc<Call>], project: &str) -> String {
    subjects(what, calls).iter().map(|call| of_call_as_text(call, project)).collect::<Vec<_>>().join("; ")
}

/// The first base names.
fn names(changes: &[Change]) -> String {
    changes
        .iter()
        .take(MOST_NAMES)
        .map(|change| paths::base_name(&change.path))
        .collect::<Vec<_>>()
        .join(", ")
}
