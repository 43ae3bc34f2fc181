//! `events --json`: the fields that every event has, then those of its kind. What is not known is left out.

use super::place;
use crate::base::paths;
use crate::json::write::{Json, Literal, Object};
use crate::model::event::{Event, Origin, Outcome, What};
use crate::model::fact::Call;
use std::time::Duration;

struct Id(u64);
struct Input<'a>(&'a Call);

impl Json for Id {
    fn write(&self, out: &mut String) {
        out.push('"');
        let digits: [u8; 16] =
            std::array::from_fn(|place| b"0123456789abcdef"[(self.0 >> (60 - 4 * place)) as usize & 15]);
        out.push_str(str::from_utf8(&digits).unwrap_or_default());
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
        .field("status", outcome.status.map(|status| Literal(status.name())))
        .field("duration_ms", millis(outcome.duration))
}

pub fn origin(origin: &Origin, out: &mut String) {
    let subagent = origin.subagent.as_ref();
    Object::new(out)
        .field("project", origin.project())
        .field("cwd", &origin.cwd)
        .field("session", &origin.session)
        .field("source", origin.source)
        .field("subagent", subagent.map(|subagent| &subagent.id))
        .field("parent_tool_use_id", subagent.and_then(|subagent| subagent.parent_call.as_ref()))
        .end();
}

pub fn write(event: &Event, origin: &str, out: &mut String) {
    let mut object = Object::new(out);
    let object = object
        .field("at", event.at)
        .field("id", Id(event.id))
        .field("kind", Literal(event.what.kind().name()))
        .fields(origin);
    match &event.what {
        What::TurnStart { .. } | What::AgentDisconnected | What::AgentReconnected => object,
        What::TurnEnd { status, duration, .. } => {
            object.field("status", status.name()).field("duration_ms", millis(*duration))
        }
        What::ToolStart(call) => object
            .field("tool", &call.tool)
            .field("tool_use_id", &call.id)
            .field("input", Input(call))
            .field("tool_kind", Literal(call.kind().name()))
            .field("target", call.target()),
        What::ToolEnd { call, outcome, .. } => {
            ended(object.field("tool", &call.tool).field("tool_use_id", &call.id), *outcome)
        }
        What::CommandStart(call) => object
            .field("command", call.command())
            .field("tool_use_id", &call.id)
            .field("workdir", place::workdir(call, &event.origin.cwd)),
        What::CommandEnd { call, outcome } => {
            ended(object.field("command", call.command()).field("tool_use_id", &call.id), *outcome)
                .field("exit_code", outcome.exit_code)
                .field("workdir", place::workdir(call, &event.origin.cwd))
        }
        What::FileChange(change) => object
            .field("path", &change.path)
            .field("relative_path", paths::inside(&event.origin.cwd, &change.path))
            .field("action", change.kind.map(|kind| kind.name()))
            .field("lines_added", change.lines_added)
            .field("lines_removed", change.lines_removed)
            .field("moved_from", &change.moved_from),
        What::FileRead(path) => object.field("path", path),
        What::Thinking { id, duration } => match id {
            Some(id) => object.field("thinking_id", id),
            None => object.field("thinking_id", Id(event.id)),
        }
        .field("duration_ms", duration.and_then(millis)),
        What::Compact { tokens_dropped } => object.field("tokens_dropped", tokens_dropped),
        What::ApiError { http_status } => object.field("http_status", http_status),
        What::RepoClone { repo, stage } => object.field("repo", repo).field("stage", stage.name()),
        What::StateChange { state, waiting_for, certain, .. } => object
            .field("state", state.name())
            .field("waiting_for", waiting_for.map(|what| what.name()))
            .field("certain", certain),
        What::Usage(usage) => object
            .field("model", &usage.model)
            .field("input", usage.input)
            .field("cache_read", usage.cache_read)
            .field("cache_write", usage.cache_write)
            .field("output", usage.output),
        What::Settings(settings) => object.field("branch", &settings.branch).field("mode", &settings.mode),
        What::Port { port, process, .. } => object
            .field("port", i64::from(*port))
            .field("process", process)
            .field("preview_url", format!("http://localhost:{port}")),
    }
    .end();
}
