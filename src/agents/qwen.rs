//! Qwen Code: a log per session and per subagent, and the file in which its terminal UI leaves its pid.

use super::gemini::{edited, trailer};
use super::tools::{Tool, Tools, new_call};
use super::{
    Agent, Companion, Decoder, Facts, Repeated, id, key, millis, path, record_key, stem, tokens_dropped,
    tool_name, unknown,
};
use crate::base::time::Time;
use crate::json::{Kept, Text, Value};
use crate::logs::{Layout, Role};
use crate::model::fact::{End, Fact, Status, Subagent};
use crate::model::pid_file::PidFile;
use std::path::{Path, PathBuf};

pub const AGENT: Agent = Agent {
    layout: Layout {
        agent: "qwen",
        // Never `sessions`: its files hold a token.
        folders: &[".qwen/projects"],
        variables: &[("QWEN_HOME", &["projects"]), ("QWEN_RUNTIME_DIR", &["projects"])],
        skips: |_, name| name == "memory",
        role,
    },
    help: "only Qwen Code",
    decoder,
    pid_file,
};

#[rustfmt::skip]
const TOOLS: Tools = &[
    (Tool::Command, &["run_shell_command", "monitor"]),
    (Tool::Read("file_path"), &["read_file"]),
    (Tool::Edit("file_path"), &["write_file", "edit"]),
    (Tool::Edit("notebook_path"), &["notebook_edit"]),
    (Tool::Subagent("subagent_type"), &["agent", "workflow"]),
    (Tool::Question, &["ask_user_question"]),
    (Tool::Plan, &["exit_plan_mode"]),
    (Tool::Search, &["glob", "grep_search", "list_directory"]),
    (Tool::Fetch("url"), &["web_fetch"]),
    (Tool::WebSearch, &["web_search"]),
    (Tool::Skill("skill"), &["skill"]),
    (Tool::Bookkeeping, &[
        "cron_create", "cron_delete", "cron_list", "enter_plan_mode", "enter_worktree", "exit_worktree",
        "get_goal", "list_agents", "loop_wakeup", "lsp", "propose_goal", "read_mcp_resource",
        "report_findings", "save_memory", "send_message", "structured_output", "task_create", "task_list",
        "task_stop", "task_update", "todo_write", "tool_search", "update_goal",
    ]),
];

fn holds_subagents(folder: &Path) -> bool {
    folder.parent().is_some_and(|parent| parent.ends_with("subagents"))
}

fn role(folder: &Path, name: &str) -> Option<Role> {
    let in_chats = folder.ancestors().take(2).any(|folder| folder.ends_with("chats"));
    if name.ends_with(".jsonl") {
        (in_chats || holds_subagents(folder)).then_some(Role::Log)
    } else {
        (in_chats && name.ends_with(".runtime.json")).then_some(Role::PidFile)
    }
}

fn pid_file(_: &Path, content: Option<Value>) -> Option<PidFile> {
    let [pid, session, cwd, host, started] =
        content?.fields(["pid", "session_id", "work_dir", "hostname", "started_at"]);
    Some(PidFile {
        session: id(session)?,
        cwd: path(cwd),
        pid: pid.int()?.try_into().ok()?,
        written: started.int().and_then(|seconds| Time::from_millis(seconds.checked_mul(1000)?)),
        host: id(host),
        ..PidFile::default()
    })
}

fn decoder(log: &Path, facts: &mut Facts) -> Box<dyn Decoder> {
    let parent = log.parent().filter(|folder| holds_subagents(folder));
    let subagent =
        parent.map(|_| Subagent { id: stem(log).trim_start_matches("agent-").into(), ..Subagent::default() });
    facts.extend([Fact::Actor(subagent.clone()), Fact::Session(stem(parent.unwrap_or(log)))]);
    Box::new(Qwen { subagent, ..Qwen::default() })
}

#[derive(Default)]
struct Qwen {
    /// Set if the log is a subagent's.
    subagent: Option<Subagent>,
    cwd: Repeated,
    version: Repeated,
    /// The prompt whose last request failed. Each retry that fails is logged too, and is the same failure.
    failing: Option<u64>,
    /// A person approves commands and edits, and not a model or nobody.
    asks_approval: bool,
}

impl Decoder for Qwen {
    fn record(&mut self, record: Value, facts: &mut Facts) {
        let [kind, uuid, at, cwd, version, message, fork] =
            record.hot_fields(["type", "uuid", "timestamp", "cwd", "version", "message", "forkedFrom"]);
        facts.push(Fact::Record { at: at.text().time(), key: record_key(uuid) });
        if fork.exists() {
            facts.push(Fact::Copied);
        }
        facts.extend(self.cwd.changed(cwd, Kept::Path).map(Fact::Directory));
        facts.extend(self.version.changed(version, Kept::Name).map(Fact::Version));
        let parts = message.get("parts");
        match kind.text().among(&["system", "assistant", "tool_result", "user"]) {
            Some("system") => return self.system(record, facts),
            Some("assistant") => assistant(parts, self.asks_approval, facts),
            Some("tool_result") => parts.items().for_each(|part| result(record, part, facts)),
            Some(_) => {
                let [provenance, subtype, context] =
                    record.fields(["provenance", "subtype", "executionContext"]);
                if context.exists() {
                    self.asks_approval = context.get("approvalMode").text().is("default");
                }
                let is_typed = provenance.text().is("real_user") || !provenance.or(subtype).exists();
                facts.push(Fact::TurnBegan);
                facts.extend(is_typed.then_some(Fact::Typed));
            }
            None => facts.push(unknown(kind)),
        }
        self.failing = None;
    }

    fn companion_path(&self, log: &Path) -> Option<PathBuf> {
        self.subagent.is_some().then(|| log.with_extension("meta.json"))
    }

    fn companion(&mut self, content: Companion, facts: &mut Facts) {
        if let (Companion::Json(meta), Some(subagent)) = (content, &mut self.subagent) {
            let [call, depth] = meta.fields(["toolUseId", "depth"]);
            subagent.parent_call = id(call);
            subagent.depth = depth.int().and_then(|depth| usize::try_from(depth).ok()?.checked_add(1));
            facts.push(Fact::Actor(Some(subagent.clone())));
        }
    }
}

impl Qwen {
    fn system(&mut self, record: Value, facts: &mut Facts) {
        let [subtype, payload] = record.fields(["subtype", "systemPayload"]);
        match subtype.text().among(&["ui_telemetry", "chat_compression", "slash_command"]) {
            Some("ui_telemetry") => self.telemetry(payload.get("uiEvent"), facts),
            Some("chat_compression") => {
                let [before, after] = payload.get("info").fields(["originalTokenCount", "newTokenCount"]);
                facts.push(Fact::Compacted { tokens_dropped: tokens_dropped(before, after) });
            }
            Some(_) => {
                // One that goes to the model is logged as a prompt too.
                let [phase, is_prompt] = payload.fields(["phase", "sentToModel"]);
                facts.extend((phase.text().is("invocation") && !is_prompt.is_true()).then_some(Fact::Typed));
            }
            None => {}
        }
    }

    /// The only trace of an API error, also of a subagent's.
    fn telemetry(&mut self, event: Value, facts: &mut Facts) {
        if !event.get("event.name").text().is("qwen-code.api_error") {
            return;
        }
        let [status, prompt, agent, agent_name] =
            event.fields(["status_code", "prompt_id", "subagent_id", "subagent_name"]);
        let prompt_key = Some(prompt.text().hash());
        if std::mem::replace(&mut self.failing, prompt_key) != prompt_key {
            let subagent = id(agent.or(agent_name)).map(|id| Subagent { id, ..Subagent::default() });
            facts.extend([
                Fact::Actor(subagent.or(self.subagent.clone())),
                Fact::ApiFailed(status.int()),
                Fact::Actor(self.subagent.clone()),
            ]);
        }
    }
}

/// A subagent's calls come in a record of their own, which opens its turn again.
fn assistant(parts: Value, asks_approval: bool, facts: &mut Facts) {
    facts.push(Fact::Working);
    if parts.items().any(|part| part.get("thought").is_true()) {
        facts.push(Fact::Thought { id: None, duration: None });
    }
    let calls = || parts.items().map(|part| part.get("functionCall")).filter(|call| call.exists());
    if calls().next().is_none() {
        facts.push(Fact::TurnEnded(Status::Ok, None));
    }
    calls().for_each(|request| call(request, asks_approval, facts));
}

fn call(request: Value, asks_approval: bool, facts: &mut Facts) {
    let (mut call, tool) = new_call(TOOLS, request.fields(["id", "name", "args"]), facts);
    call.needs_worker = asks_approval && matches!(tool, Some(Tool::Command | Tool::Edit(_)));
    facts.push(Fact::CallBegan(call));
}

/// A subagent's results have no status, so there the response tells.
fn result(record: Value, part: Value, facts: &mut Facts) {
    let [call, name, response] = part.get("functionResponse").fields(["id", "name", "response"]);
    let Some(call) = key(call) else { return };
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
    let end = match tool_name(name).as_str() {
        _ if is_cancelled => End::new(if is_refused { Status::Denied } else { Status::Interrupted }),
        _ if cause.text().is("execution_denied") => End::new(Status::Denied),
        "run_shell_command" => command_end(display, text, failed),
        _ if failed => End::new(Status::Error),
        "monitor" => End::running(),
        "write_file" | "edit" => {
            edited(display, Some(text.starts_with_any(&["Successfully created", "Created new file"])))
        }
        _ => End::new(Status::Ok),
    };
    facts.push(Fact::CallEnded(call, End { duration: millis(duration.int()), ..end }));
    facts.extend(is_cancelled.then_some(Fact::TurnEnded(Status::Interrupted, None)));
}

fn command_end(display: Value, text: Text, failed: bool) -> End {
    match display.get("exitCode").int().map(End::exited).or_else(|| trailer(text)) {
        Some(end) if end.failed() || !failed => end,
        _ if failed => End::new(Status::Error),
        _ if text.starts_with("Background shell started") => End::running(),
        _ => End::new(Status::Ok),
    }
}
