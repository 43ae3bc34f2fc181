//! `events --json`: the fields that every event has, then those of its kind. What is not known is left out.

use crate::event::{Event, Outcome, What};
use crate::fact::Call;
use crate::json::write::{Json, Object};
use crate::paths;
use std::time::Duration;

struct Id(u64);
struct Input<'a>(&'a Call);

impl Json for Id {
    fn write(&self, out: &mut String) {
        out.push('"');
        out.extend(
            (0..16).rev().map(|place| char::from(b"0123456789abcdef"[(self.0 >> (4 * place)) as usize & 15])),
        );
        out.push('"');
    }
}

impl Json for Input<'_> {
    fn write(&self, out: &mut String) {
        Object::new(out).field("command", self.0.command()).field("path", self.0.path()).end();
    }

    fn is_known(&self) -> bool {
        self.0.command().or(self.0.path()).is_some()
    }
}

fn millis(duration: Duration) -> Option<i64> {
    duration.as_millis().try_into().ok()
}

fn ended<'a, 'b>(object: &'a mut Object<'b>, outcome: Outcome) -> &'a mut Object<'b> {
    object
        .field("status", outcome.status.map(|status| status.name()))
        .field("duration_ms", millis(outcome.duration))
}

pub fn write(event: &Event, out: &mut String) {
    let (origin, subagent) = (&event.origin, event.origin.subagent.as_ref());
    let mut object = Object::new(out);
    let object = object
        .field("at", event.at)
        .field("id", Id(event.id))
        .field("kind", event.what.kind().name())
        .field("project", origin.project())
        .field("cwd", &origin.cwd)
        .field("session", &origin.session)
        .field("source", origin.source)
        .field("subagent", subagent.map(|subagent| &subagent.id))
        .field("parent_tool_use_id", subagent.and_then(|subagent| subagent.parent_call.as_ref()));
    match &event.what {
        What::TurnStart { .. } | What::AgentDisconnected | What::AgentReconnected => object,
        What::TurnEnd { status, duration, .. } => {
            object.field("status", status.name()).field("duration_ms", millis(*duration))
        }
        What::ToolStart(call) => {
            object.field("tool", &call.tool).field("tool_use_id", &call.id).field("input", Input(call))
        }
        What::ToolEnd { call, outcome, .. } => {
            ended(object.field("tool", &call.tool).field("tool_use_id", &call.id), *outcome)
        }
        What::CommandStart(call) => object.field("command", call.command()).field("tool_use_id", &call.id),
        What::CommandEnd { call, outcome } => {
            ended(object.field("command", call.command()).field("tool_use_id", &call.id), *outcome)
                .field("exit_code", outcome.exit_code)
        }
        What::FileChange(change) => object
            .field("path", &change.path)
            .field("relative_path", paths::inside(&origin.cwd, &change.path))
            .field("action", change.kind.map(|kind| kind.name()))
            .field("lines_added", change.lines_added)
            .field("lines_removed", change.lines_removed)
            .field("moved_from", &change.moved_from),
        What::FileRead(path) => object.field("path", path),
        What::Thinking { id, duration } => {
            object.field("thinking_id", id).field("duration_ms", duration.and_then(millis))
        }
        What::Compact { tokens_dropped } => object.field("tokens_dropped", tokens_dropped),
        What::ApiError { http_status } => object.field("http_status", http_status),
        What::RepoClone { repo, stage } => object.field("repo", repo).field("stage", stage.name()),
        What::StateChange { state, waiting_for, certain, .. } => object
            .field("state", state.name())
            .field("waiting_for", waiting_for.map(|what| what.name()))
            .field("certain", certain),
        What::Port { port, process, .. } => object
            .field("port", i64::from(*port))
            .field("process", process)
            .field("preview_url", format!("http://localhost:{port}")),
    }
    .end();
}
