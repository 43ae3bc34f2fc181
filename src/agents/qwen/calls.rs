//! Qwen Code's calls and their results.

use crate::agents::gemini::{edited, trailer};
use crate::agents::tools::{Tool, Tools, new_call};
use crate::agents::{Facts, key, millis, path, tool_name};
use crate::base::hash::Key;
use crate::base::recent::Recent;
use crate::json::{Text, Value};
use crate::model::fact::{End, Fact, Status};

#[rustfmt::skip]
const TOOLS: Tools = &[
    (Tool::Command, &["run_shell_command", "monitor"]),
    (Tool::Read("file_path"), &["read_file"]),
    (Tool::Edit("file_path"), &["write_file", "edit"]),
    (Tool::Edit("notebook_path"), &["notebook_edit"]),
    (Tool::Subagent("subagent_type"), &["agent", "task", "workflow"]),
    (Tool::Question, &["ask_user_question", "wait_for_user_input"]),
    (Tool::Plan, &["exit_plan_mode"]),
    (Tool::Search, &["glob", "grep_search", "list_directory"]),
    (Tool::Fetch("url"), &["web_fetch"]),
    (Tool::WebSearch, &["web_search"]),
    (Tool::Skill("skill"), &["skill"]),
    (Tool::Stop, &["task_stop"]),
    (Tool::Bookkeeping, &[
        "ask_user_question_async", "cron_create", "cron_delete", "cron_list", "enter_plan_mode",
        "enter_worktree", "exit_worktree", "get_context_remaining", "get_goal", "list_agents", "loop_wakeup",
        "lsp", "manage_memory", "propose_goal", "read_mcp_resource", "report_findings", "save_memory",
        "search_memory", "send_message", "structured_output", "task_create", "task_list",
        "task_update", "todo_write", "tool_search", "update_goal",
    ]),
];

/// Calls a tool that the model was not given at the start.
const WRAPPER: &str = "tool_call";

#[derive(Default)]
pub struct Calls {
    /// A person approves commands and edits, and not a model or nobody.
    pub asks_approval: bool,
    /// The tool inside each open wrapper, since the result names only the wrapper.
    wrapped: Recent<String>,
    /// The task that each open `task_stop` names.
    stopping: Recent<Key>,
}

impl Calls {
    pub fn call(&mut self, request: Value, facts: &mut Facts) {
        let [id, mut name, mut arguments] = request.fields(["id", "name", "args"]);
        let is_wrapped = name.text().is(WRAPPER) && arguments.get("name").is_text();
        if is_wrapped {
            [name, arguments] = arguments.fields(["name", "arguments"]);
        }
        let (mut call, tool) = new_call(TOOLS, [id, name, arguments], facts);
        if is_wrapped {
            self.wrapped.put(call.key, call.tool.clone());
        }
        if tool == Some(Tool::Command) {
            call.workdir = path(arguments.get("directory"));
        } else if tool == Some(Tool::Stop) {
            self.stopping.put(call.key, arguments.get("task_id").text().key());
        }
        call.needs_worker = self.asks_approval && matches!(tool, Some(Tool::Command | Tool::Edit(_)));
        facts.push(Fact::CallBegan(call));
    }

    /// A subagent's results have no status, so there the response tells.
    pub fn result(&mut self, record: Value, part: Value, facts: &mut Facts) {
        let [call, name, response] = part.get("functionResponse").fields(["id", "name", "response"]);
        let Some(call) = key(call) else { return notifications(part.get("text").text(), facts) };
        let [output, error] = response.fields(["output", "error"]);
        let [status, execution, cause, display, duration] = record.get("toolCallResult").fields([
            "status",
            "executionStatus",
            "errorType",
            "resultDisplay",
            "durationMs",
        ]);
        let text = error.or(output).text();
        let failed = status.text().is("error") || error.exists();
        let reason = error.text().after("[Operation Cancelled] Reason: ");
        let is_cancelled = status.text().is("cancelled") || reason.is_some();
        let is_refused = execution.text().is("not_started")
            || reason.is_some_and(|reason| reason.starts_with("User did not allow"));
        let end = match self.wrapped.take(call).unwrap_or_else(|| tool_name(name)).as_str() {
            _ if is_cancelled => End::new(if is_refused { Status::Denied } else { Status::Interrupted }),
            _ if cause.text().is("execution_denied") => End::new(Status::Denied),
            "run_shell_command" => command_end(display, text, failed),
            _ if failed => End::new(Status::Error),
            "monitor" => End::running(),
            "agent" | "task" => subagent_end(display, text),
            "write_file" | "edit" | "notebook_edit" => {
                edited(display, Some(text.starts_with_any(&["Successfully created", "Created new file"])))
            }
            _ => End::new(Status::Ok),
        };
        if let Some(task) = self.stopping.take(call).filter(|_| !end.failed()) {
            // The agent stopped it on purpose, which is no failure.
            facts.push(Fact::TaskEnded { task, early_as: None, end: End::default() });
        }
        facts.push(Fact::CallEnded(call, End { duration: millis(duration.int()), ..end }));
        if is_cancelled {
            facts.push(Fact::TurnEnded(Status::Interrupted, None));
        }
    }
}

fn command_end(display: Value, text: Text, failed: bool) -> End {
    // Early versions call these two a success, and the command's own output follows them.
    if text.starts_with("Command timed out") {
        return End::new(Status::Error);
    } else if text.starts_with("Command was cancelled") {
        return End::new(Status::Interrupted);
    }
    match display.get("exitCode").int().map(End::exited).or_else(|| trailer(text)) {
        Some(end) if end.failed() || !failed => end,
        _ if failed => End::new(Status::Error),
        _ if text.starts_with("Background shell started") => End::running(),
        _ => End::new(Status::Ok),
    }
}

fn subagent_end(display: Value, text: Text) -> End {
    match text.after("Background agent launched successfully.\n").and_then(|rest| rest.past(": ")) {
        Some(task) => End::running_as(task.before("\n").before(" ").key()),
        None if display.get("status").text().is("failed") => End::new(Status::Error),
        None => End::new(Status::Ok),
    }
}

/// Ends the subagents that a message reports on. Their failures are in their own logs.
pub fn notifications(mut message: Text, facts: &mut Facts) {
    while let Some((task, rest)) =
        message.past("<task-notification>\n<task-id>").and_then(|rest| rest.split("<"))
    {
        facts.push(Fact::TaskEnded { task: task.key(), early_as: None, end: End::new(Status::Ok) });
        message = rest;
    }
}
