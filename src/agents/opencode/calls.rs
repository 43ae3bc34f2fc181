//! A tool's part, which is rewritten as the call goes on.

use super::{OpenCode, Stage, span};
use crate::agents::tools::{Tool, Tools, new_call};
use crate::agents::{Facts, id, name, patch, path, text_of, tool_name};
use crate::json::{Text, Value};
use crate::model::fact::{Action, Call, Change, ChangeKind, End, Fact, FailedPart, Status};
use std::time::Duration;

/// A call that takes no time by itself and is open for longer is probably waiting for approval.
const PATIENCE: Duration = Duration::from_secs(10);

#[rustfmt::skip]
const TOOLS: Tools = &[
    (Tool::Command, &["bash", "shell"]),
    (Tool::Read("filePath"), &["read"]),
    (Tool::Edit("filePath"), &["write", "edit", "multiedit"]),
    (Tool::Patch, &["apply_patch", "patch"]),
    (Tool::Script, &["execute"]),
    (Tool::Search, &["glob", "grep", "list", "lsp"]),
    (Tool::Fetch("url"), &["webfetch"]),
    (Tool::WebSearch, &["websearch", "codesearch"]),
    (Tool::Subagent("subagent_type"), &["task"]),
    (Tool::Subagent("agent"), &["subagent"]),
    (Tool::Skill("name"), &["skill"]),
    (Tool::Question, &["question"]),
    (Tool::Plan, &["plan_enter", "plan_exit"]),
    (Tool::Bookkeeping, &["todowrite", "todoread", "batch", "invalid"]),
];
/// Version 2 names their argument otherwise.
const FILE_TOOLS: Tools = &[(Tool::Read("path"), &["read"]), (Tool::Edit("path"), &["write", "edit"])];

/// How version 1's errors start when a person says no and gives the model nothing to go on with.
const REFUSALS: &[&str] =
    &["The user rejected permission to use this specific tool call.", "The user dismissed"];
const DENIALS: &[&str] =
    &["The user rejected permission", "The user has specified a rule", "The user dismissed"];

impl OpenCode {
    pub(super) fn call(&mut self, part: Value, facts: &mut Facts) {
        let [call_id, own_id, tool, named, state, times] =
            part.fields(["callID", "id", "tool", "name", "state", "time"]);
        let (call_id, tool) = (call_id.or(own_id), tool.or(named));
        let [status, input, metadata, own_times] = state.fields(["status", "input", "metadata", "time"]);
        let status = status.text().among(&["running", "completed", "error"]);
        let is_over = status.is_some_and(|status| status != "running");
        self.message.is_open |= !is_over;
        self.message.has_call |= !part.get("metadata").get("providerExecuted").is_true();
        // Until it runs, its arguments are still being written.
        if status.is_none() {
            return;
        }
        let (key, [start, end]) = (call_id.text().key(), span(own_times.or(times)));
        // Version 1's command gains metadata once it really runs.
        let is_bash = tool.text().is("bash");
        if self.tells(key.0, Stage::Begun, start, facts) {
            let mut call = begin([call_id, tool, input], facts);
            if is_bash || matches!(call.action, Action::Read(_) | Action::Edit(_) | Action::Patch(_)) {
                call.patience = Some(PATIENCE);
            }
            facts.push(Fact::CallBegan(call));
        }
        if is_bash && !is_over && metadata.exists() && self.tells(key.0, Stage::Approved, start, facts) {
            facts.push(Fact::Approved(key));
        }
        if tool.text().among(&["task", "subagent"]).is_some()
            && let (Some(call), Some(link)) =
                (id(call_id), id(metadata.get("sessionId").or(metadata.get("sessionID"))))
            && self.tells(key.0, Stage::Spawned, start, facts)
        {
            facts.push(Fact::Spawned { call, link });
        }
        self.message.was_refused |= status == Some("error") && reason(state).starts_with_any(REFUSALS);
        if is_over && self.tells(key.0, Stage::Ended, end.or(start), facts) {
            let mut result = match status {
                Some("error") => End::new(failure(state)),
                _ => completion(tool.text(), state, facts),
            };
            if tool.text().is("execute") {
                result.failed_part = report_inner_calls(call_id, metadata, facts);
            }
            result.duration = start.zip(end).map(|(start, end)| end.since(start));
            facts.push(Fact::CallEnded(key, result));
        }
    }
}

fn begin([call_id, tool, input]: [Value; 3], facts: &mut Facts) -> Call {
    let is_in = |table: Tools| table.iter().any(|(_, names)| tool.text().among(names).is_some());
    // An MCP server's tool is `SERVER_TOOL`, and nothing says at which underscore to part them.
    if !is_in(TOOLS) && tool.text().holds("_") {
        return Call::new(id(call_id).unwrap_or_default(), tool_name(tool), Action::Other);
    }
    let [file, patch, workdir] = input.fields(["path", "patchText", "workdir"]);
    let table = if file.exists() && is_in(FILE_TOOLS) { FILE_TOOLS } else { TOOLS };
    let (mut call, kind) = new_call(table, [call_id, tool, patch.or(input)], facts);
    if kind == Some(Tool::Command) {
        call.workdir = path(workdir);
    }
    call
}

fn reason(state: Value) -> Text {
    let error = state.get("error");
    let text = error.get("message").or(error).text();
    text.after("Error: ").unwrap_or(text)
}

fn failure(state: Value) -> Status {
    let (kind, reason) = (state.get("error").get("type").text(), reason(state));
    let is_aborted = kind.is("aborted") || reason.starts_with("Tool execution aborted");
    if kind.is("permission.rejected")
        || reason.starts_with_any(DENIALS)
        || is_aborted && reason.starts_with("The user")
    {
        Status::Denied
    } else if is_aborted {
        Status::Interrupted
    } else {
        Status::Error
    }
}

/// A call that is `completed` may have failed all the same.
fn completion(tool: Text, state: Value, facts: &Facts) -> End {
    let [input, metadata, output, content] = state.fields(["input", "metadata", "output", "content"]);
    let output = text_of(output.or(content));
    let changed = |changes| End { changes: Some(changes), ..End::new(Status::Ok) };
    match tool.among(&["bash", "shell", "write", "edit", "apply_patch", "patch", "invalid", "execute"]) {
        Some("bash" | "shell") => command_end(metadata, output),
        Some("write") if metadata.get("exists").is_false() || output.starts_with("Created file") => {
            let lines_added = facts.counter.lines(input.get("content").text());
            let kind = Some(ChangeKind::Create);
            changed(vec![Change {
                kind,
                lines_added,
                lines_removed: lines_added.and(Some(0)),
                ..Change::default()
            }])
        }
        Some("write" | "edit") => {
            let diff = metadata.get("filediff").or(metadata.get("files").first());
            let is_new = diff.get("status").text().is("added");
            let kind = Some(if is_new { ChangeKind::Create } else { ChangeKind::Edit });
            changed(vec![counted(Change { kind, ..Change::default() }, diff)])
        }
        // Only the patch says where a file was moved from, and only the result how long a deleted one was.
        Some("apply_patch" | "patch") => {
            let changes = patch::from_envelope(input.get("patchText").text(), facts.counter);
            let files = metadata.get("files");
            if files.items().count() != changes.len() {
                return changed(changes);
            }
            changed(
                changes.into_iter().zip(files.items()).map(|(change, file)| counted(change, file)).collect(),
            )
        }
        Some("invalid") => End::new(Status::Error),
        Some(_) if metadata.get("error").is_true() => End::new(Status::Error),
        _ => End::new(Status::Ok),
    }
}

fn counted(change: Change, diff: Value) -> Change {
    let [lines_added, lines_removed] = diff.fields(["additions", "deletions"]).map(Value::int);
    Change { lines_added, lines_removed, ..change }
}

fn command_end(metadata: Value, output: Text) -> End {
    let [exit, status, shell, timeout] = metadata.fields(["exit", "status", "shellID", "timeout"]);
    // The exit code of a command that was stopped is null.
    let was_stopped = || timeout.is_true() || metadata.members().any(|(key, _)| key.is("exit"));
    match exit.int() {
        Some(code) => End::exited(code),
        None if status.text().is("running") => End::running_as(shell.text().key()),
        None if !was_stopped() => End::new(Status::Ok),
        None if output.tail(100).holds("User aborted the command") => End::new(Status::Interrupted),
        None => End::new(Status::Error),
    }
}

/// Version 2 calls MCP tools from a script, and lists them in its result. Returns what failed, if the script did.
fn report_inner_calls(script: Value, metadata: Value, facts: &mut Facts) -> FailedPart {
    let (script, mut failed_part) = (id(script).unwrap_or_default(), FailedPart::Script);
    for (inner, number) in metadata.get("toolCalls").items().zip(1..) {
        let Some(tool) = name(inner.get("tool")) else { continue };
        let action = match tool.split_once('.') {
            Some((server, tool)) => Action::Mcp { name: format!("{server}/{tool}"), is_label: true },
            None => Action::Other,
        };
        let has_failed = inner.get("status").text().is("error");
        if has_failed {
            failed_part = FailedPart::AlreadyReported;
        }
        let end = End::new(if has_failed { Status::Error } else { Status::Ok });
        facts.push(Fact::CallReported(Box::new(Call::new(format!("{script}.{number}"), tool, action)), end));
    }
    failed_part
}
