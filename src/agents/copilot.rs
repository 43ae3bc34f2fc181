//! Copilot CLI: one log for a session and its subagents, with approvals, and commands that end after their call.

use super::tools::{Tool, Tools, mcp_call, new_call};
use super::{
    Agent, Decoder, Facts, id, key, last_line, name, path, record_key, stem, tokens, tokens_dropped, unknown,
};
use crate::base::hash::Key;
use crate::base::recent::Recent;
use crate::json::{Text, Value};
use crate::logs::{Layout, Role};
use crate::model::fact::{Action, Change, ChangeKind, End, Fact, Settings, Status, Subagent, Usage};
use crate::model::pid_file::PidFile;
use std::path::Path;

pub const AGENT: Agent = Agent {
    layout: Layout {
        agent: "copilot",
        folders: &[".copilot/session-state"],
        variables: &[("COPILOT_HOME", &["session-state"])],
        skips: |_, name| matches!(name, "checkpoints" | "files" | "research" | "rewind-snapshots"),
        role,
    },
    help: "only Copilot CLI",
    decoder,
    pid_file,
};

#[rustfmt::skip]
const RECORDS: &[&str] = &[
    "assistant.message", "assistant.turn_start", "assistant.turn_end", "tool.execution_start",
    "tool.execution_complete", "user.message", "tool.user_requested", "permission.requested",
    "permission.completed", "system.notification", "abort", "subagent.started", "subagent.completed",
    "subagent.failed", "session.start", "session.resume", "session.context_changed", "session.error",
    "session.compaction_complete", "session.shutdown", "session.task_complete", "session.usage_record",
];

/// How the other types start. None is an action, and none is looked into.
#[rustfmt::skip]
const QUIET_RECORDS: &[&str] = &[
    "session.", "model.", "assistant.", "system.message", "subagent.", "permission.", "hook.", "skill.", "mcp.",
    "instruction.", "external_tool.", "tool_search.", "human_response.",
];

#[rustfmt::skip]
const TOOLS: Tools = &[
    (Tool::Command, &["bash", "powershell"]),
    (Tool::Poll, &["read_bash", "write_bash", "read_powershell", "write_powershell"]),
    (Tool::Stop, &["stop_bash", "stop_powershell"]),
    (Tool::Read("path"), &["view"]),
    (Tool::Edit("path"), &["create", "edit"]),
    (Tool::Patch, &["apply_patch"]),
    (Tool::Subagent("agent_type"), &["task"]),
    (Tool::Question, &["ask_user"]),
    (Tool::Plan, &["exit_plan_mode"]),
    (Tool::Search, &["glob", "grep", "rg"]),
    (Tool::Fetch("url"), &["web_fetch"]),
    (Tool::WebSearch, &["web_search"]),
    (Tool::Skill("skill"), &["skill"]),
    (Tool::Bookkeeping, &[
        "context_board", "fetch_copilot_cli_documentation", "list_agents", "list_bash", "list_powershell",
        "read_agent", "report_intent", "send_inbox", "sql", "store_memory", "task_complete", "update_todo",
        "write_agent",
    ]),
];

fn role(folder: &Path, name: &str) -> Option<Role> {
    match name {
        "events.jsonl" => Some(Role::Log),
        _ if name.ends_with(".jsonl") && folder.ends_with("session-state") => Some(Role::OldLog),
        _ => lock_pid(name).map(|_| Role::PidFile),
    }
}

fn lock_pid(name: &str) -> Option<u32> {
    name.strip_prefix("inuse.")?.strip_suffix(".lock")?.parse().ok()
}

/// The lock's name says it all, so it is never opened.
fn pid_file(lock: &Path, _: Option<Value>) -> Option<PidFile> {
    let pid = lock_pid(lock.file_name()?.to_str()?)?;
    Some(PidFile { session: stem(lock.parent()?), pid, ..PidFile::default() })
}

fn decoder(log: &Path, facts: &mut Facts) -> Box<dyn Decoder> {
    facts.extend(log.parent().map(|folder| Fact::Session(stem(folder))));
    Box::new(Copilot::default())
}

/// What a call's result will be about, where that is not plain.
enum Open {
    Command,
    /// A shell that was left running, by its id.
    Poll(Key),
    Stop(Key),
    /// The envelope says more than the result does.
    Patch,
    /// A subagent that works on after its call has returned.
    Background,
    Refused,
}

#[derive(Default)]
struct Copilot {
    actor: Option<Subagent>,
    has_shut_down: bool,
    /// Those that have not finished.
    subagents: Recent<Subagent>,
    /// The actors whose last message asked for no tool, so that their turn ends with the round.
    answered: Recent<()>,
    open: Recent<Open>,
}

impl Decoder for Copilot {
    fn record(&mut self, record: Value, facts: &mut Facts) {
        let [name, data, own_id, at, agent] =
            record.hot_fields(["type", "data", "id", "timestamp", "agentId"]);
        let Some(kind) = name.text().among(RECORDS) else {
            let is_known = name.text().starts_with_any(QUIET_RECORDS);
            return facts.extend((!is_known).then(|| unknown(name)));
        };
        facts.push(Fact::Record { at: at.text().time(), key: record_key(own_id) });
        // Early versions give a subagent no id, and mark its records only by the call that started it.
        let agent = match kind {
            _ if agent.exists() => agent,
            "subagent.completed" | "subagent.failed" => data.get("toolCallId"),
            _ => data.get("parentToolCallId"),
        };
        let parent_call = if kind.starts_with("subagent.") { "toolCallId" } else { "parentToolCallId" };
        self.switch_to(agent, || id(data.get(parent_call)), facts);
        let actor = agent.text().key();
        match kind {
            "assistant.turn_start" => {
                self.answered.take(actor);
                facts.push(Fact::Working);
            }
            "assistant.message" => {
                let [requests, text, opaque] =
                    data.fields(["toolRequests", "reasoningText", "reasoningOpaque"]);
                facts.extend(text.or(opaque).exists().then_some(Fact::Thought { id: None, duration: None }));
                self.answered.take(actor);
                if !requests.first().exists() {
                    self.answered.put(actor, ());
                }
            }
            "assistant.turn_end" => {
                facts.extend(self.answered.take(actor).map(|()| Fact::TurnEnded(Status::Ok, None)))
            }
            "session.task_complete" if !data.get("success").is_false() => self.answered.put(actor, ()),
            "session.usage_record" if facts.details => usage(data.get("usage"), facts),
            "tool.execution_start" => self.call(data, facts),
            "tool.execution_complete" => self.result(data, facts),
            "user.message" => {
                let [source, automatic, mode, content] =
                    data.fields(["source", "isAutopilotContinuation", "agentMode", "content"]);
                let is_nudge =
                    automatic.is_true() || mode.text().is("autopilot") && content.text().is_empty();
                facts.push(Fact::TurnBegan);
                if !source.exists() && !is_nudge {
                    facts.push(Fact::Typed);
                }
            }
            "tool.user_requested" => facts.push(Fact::Typed),
            "permission.requested" => {
                facts.extend(key(data.get("permissionRequest").get("toolCallId")).map(Fact::Asked))
            }
            "permission.completed" => self.decision(data, facts),
            "system.notification" => {
                let [shell, code] = data.get("kind").fields(["shellId", "exitCode"]);
                task_ended(shell.text().key(), code.int().map(End::exited).unwrap_or_default(), facts);
            }
            "abort" => self.abort(facts),
            "subagent.completed" | "subagent.failed" if agent.exists() => {
                self.subagents.take(actor);
                facts.push(Fact::TurnEnded(Status::Ok, None));
                let status = if kind == "subagent.failed" { Status::Error } else { Status::Ok };
                // A quick one in the background ends before its call returns.
                let task = data.get("toolCallId").text().key();
                let early_as = self.open.get(task).map(|_| task);
                facts.push(Fact::TaskEnded { task, early_as, end: End::new(status) });
            }
            "session.shutdown" => {
                self.has_shut_down = true;
                facts.push(Fact::Exited);
            }
            "session.resume" => {
                // A process that was killed left its turn open.
                if !std::mem::take(&mut self.has_shut_down) && !data.get("sessionWasActive").is_true() {
                    self.abort(facts);
                }
                locate(data, facts);
            }
            "session.start" | "session.context_changed" => locate(data, facts),
            "session.error" => facts.push(Fact::ApiFailed(data.get("statusCode").int())),
            "session.compaction_complete" if data.get("success").is_true() => {
                let [before, after] = data.fields(["preCompactionTokens", "postCompactionTokens"]);
                facts.push(Fact::Compacted { tokens_dropped: tokens_dropped(before, after) });
            }
            _ => {}
        }
    }
}

impl Copilot {
    fn switch_to(&mut self, agent: Value, parent_call: impl Fn() -> Option<String>, facts: &mut Facts) {
        let actor = id(agent).map(|agent| {
            let new = || Subagent { id: agent.clone(), parent_call: parent_call(), ..Subagent::default() };
            let subagent = self.subagents.take(&agent).unwrap_or_else(new);
            self.subagents.put(&agent, subagent.clone());
            subagent
        });
        if self.actor != actor {
            self.actor.clone_from(&actor);
            facts.push(Fact::Actor(actor));
        }
    }

    /// When the session's own turn is cut off, so are its subagents'.
    fn abort(&mut self, facts: &mut Facts) {
        let cut =
            |actor| [Fact::Actor(actor), Fact::CallsAbandoned, Fact::TurnEnded(Status::Interrupted, None)];
        if self.actor.is_none() {
            facts.extend(std::mem::take(&mut self.subagents).values().cloned().map(Some).flat_map(cut));
            facts.push(Fact::Started);
        }
        facts.extend(cut(self.actor.clone()));
    }

    /// A request that is cancelled stays open for the `abort` that comes with it.
    fn decision(&mut self, data: Value, facts: &mut Facts) {
        let [call, result] = data.fields(["toolCallId", "result"]);
        let (Some(call), decision) = (key(call), result.get("kind").text()) else { return };
        if decision.starts_with("approved") {
            facts.push(Fact::Approved(call));
        } else if decision.starts_with("denied") {
            self.open.take(call);
            self.open.put(call, Open::Refused);
        }
    }

    fn call(&mut self, data: Value, facts: &mut Facts) {
        let [call, name, arguments, server, tool] =
            data.fields(["toolCallId", "toolName", "arguments", "mcpServerName", "mcpToolName"]);
        if server.exists() {
            return facts.push(Fact::CallBegan(mcp_call(call, name, [server.text(), tool.or(name).text()])));
        }
        let (call, tool) = new_call(TOOLS, [call, name, arguments], facts);
        let shell = || arguments.get("shellId").text().key();
        match (tool, &call.action) {
            (Some(Tool::Command), _) => self.open.put(call.key, Open::Command),
            (Some(Tool::Poll), _) => self.open.put(call.key, Open::Poll(shell())),
            (Some(Tool::Stop), _) => self.open.put(call.key, Open::Stop(shell())),
            (Some(Tool::Subagent(_)), _) if arguments.get("mode").text().is("background") => {
                self.open.put(call.key, Open::Background)
            }
            (_, Action::Patch(changes)) if !changes.is_empty() => self.open.put(call.key, Open::Patch),
            _ => {}
        }
        facts.push(Fact::CallBegan(call));
    }

    fn result(&mut self, data: Value, facts: &mut Facts) {
        let [call, success, error, execution, result, by_person] =
            data.fields(["toolCallId", "success", "error", "shellExecution", "result", "isUserRequested"]);
        let Some(call) = key(call).filter(|_| !by_person.is_true()) else { return };
        let verdict = || last_line(result.get("content").text());
        let quoted_code = || verdict().after("<")?.past("with exit code ")?.int();
        let exited = || execution.get("exitCode").int().or_else(quoted_code).map(End::exited);
        let end = match self.open.take(call) {
            Some(Open::Refused) => End::new(Status::Denied),
            _ if error.get("code").text().among(&["denied", "rejected"]).is_some() => {
                End::new(Status::Denied)
            }
            _ if success.is_false() => {
                End { exit_code: execution.get("exitCode").int(), ..End::new(Status::Error) }
            }
            Some(Open::Command) => match running_shell(verdict()).filter(|_| !execution.exists()) {
                Some(shell) => End::running_as(shell.key()),
                None => exited().unwrap_or(End::new(Status::Ok)),
            },
            Some(Open::Poll(shell)) => {
                exited().into_iter().for_each(|end| task_ended(shell, end, facts));
                End::new(Status::Ok)
            }
            Some(Open::Stop(shell)) => {
                // The agent stopped it on purpose, which is no failure.
                task_ended(shell, End::default(), facts);
                End::new(Status::Ok)
            }
            Some(Open::Background) => End::running_as(call),
            Some(Open::Patch) => End::new(Status::Ok),
            None => execution.get("exitCode").int().map_or_else(|| edited(data), End::exited),
        };
        facts.push(Fact::CallEnded(call, end));
    }
}

fn task_ended(task: Key, end: End, facts: &mut Facts) {
    facts.push(Fact::TaskEnded { task, early_as: None, end });
}

fn locate(data: Value, facts: &mut Facts) {
    let [context, version] = data.fields(["context", "copilotVersion"]);
    facts.extend(path(context.or(data).get("cwd")).map(Fact::Directory));
    facts.extend(name(version).map(Fact::Version));
    if facts.details {
        facts.push(Fact::Settings(Settings { branch: name(context.or(data).get("branch")), mode: None }));
    }
}

fn usage(usage: Value, facts: &mut Facts) {
    let [model, window, purpose] = usage.fields(["model", "maxPromptTokens", "interactionType"]);
    let counts @ [prompt, ..] =
        usage.fields(["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"]).map(tokens);
    let usage = Usage::of_prompt(name(model), counts);
    // A request on the side, such as a compaction, says nothing of the conversation's context.
    if purpose.exists() && !purpose.text().is("conversation-agent") {
        return facts.push(Fact::Used(Box::new(usage)));
    }
    facts.extend(window.int().map(Fact::ContextWindow));
    facts.used(usage, prompt);
}

/// The shell's id, if a result's last line says that its command goes on.
fn running_shell(verdict: Text) -> Option<Text> {
    Some(verdict.after("<command ")?.past("shellId: ")?.before(" ").before(">"))
}

/// The result counts lines only for all its files together.
fn edited(data: Value) -> End {
    let [files, telemetry] = data.fields(["fileEdits", "toolTelemetry"]);
    let is_single = files.items().count() == 1;
    let counts = telemetry.get("metrics").fields(["linesAdded", "linesRemoved"]);
    let [lines_added, lines_removed] = counts.map(|count| count.int().filter(|_| is_single));
    let change = |file: Value| {
        let [name, kind] = file.fields(["path", "kind"]);
        let kind = ChangeKind::ALL.iter().copied().find(|known| kind.text().is(known.name()));
        Some(Change { path: path(name)?, kind, lines_added, lines_removed, moved_from: None })
    };
    End {
        changes: files.exists().then(|| files.items().filter_map(change).collect()),
        ..End::new(Status::Ok)
    }
}
