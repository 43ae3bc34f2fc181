//! Gemini CLI: messages that are appended again as their calls go on, and history copied under new ids.

use super::tools::{Tool, Tools, mcp_call, new_call};
use super::{
    Agent, Companion, Decoder, Facts, http_status, id, name, path, record_key, stem, text_of, tokens, unknown,
};
use crate::base::hash::Key;
use crate::base::recent::Recent;
use crate::base::time::Time;
use crate::json::{Kept, Text, Value};
use crate::logs::{Layout, Role};
use crate::model::fact::{Call, Change, ChangeKind, End, Fact, Status, Subagent, Unknown, Usage};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const AGENT: Agent = Agent {
    layout: Layout {
        agent: "gemini",
        // In the macOS sandbox it keeps its files under `.cache`.
        folders: &[".gemini/tmp", ".cache/.gemini/tmp"],
        variables: &[("GEMINI_CLI_HOME", &[".gemini/tmp"])],
        skips: |_, name| name == "tool-outputs",
        role,
    },
    help: "only Gemini CLI",
    decoder,
    pid_file: |_, _| None,
};

#[rustfmt::skip]
const TOOLS: Tools = &[
    (Tool::Command, &["run_shell_command"]),
    (Tool::Read("file_path"), &["read_file"]),
    (Tool::Edit("file_path"), &["write_file", "replace"]),
    (Tool::Subagent("agent_name"), &["invoke_agent"]),
    (Tool::Question, &["ask_user"]),
    (Tool::Plan, &["exit_plan_mode"]),
    (Tool::Search, &["glob", "grep_search", "list_directory"]),
    (Tool::Fetch("url"), &["web_fetch"]),
    (Tool::WebSearch, &["google_web_search"]),
    (Tool::Skill("name"), &["activate_skill"]),
    (Tool::Bookkeeping, &[
        "complete_task", "enter_plan_mode", "get_internal_docs", "list_background_processes",
        "list_mcp_resources", "read_background_output", "read_many_files", "read_mcp_resource",
        "save_memory", "tracker_add_dependency", "tracker_create_task", "tracker_get_task",
        "tracker_list_tasks", "tracker_update_task", "tracker_visualize", "update_topic", "write_todos",
    ]),
];

/// The id of the context that opens every session. Under any other id it leads a copy of the history.
const OPENING_CONTEXT: &str = "d04923d38bb0f6017037e74183378ef4";
/// What is written in one go comes within this time: a reply and its calls, or one copy and the next.
const BURST: Duration = Duration::from_millis(750);

/// A session's log is in `chats/`, a subagent's in `chats/SESSION/`.
fn chats(folder: &Path) -> Option<&Path> {
    folder.ancestors().take(2).find(|folder| folder.ends_with("chats"))
}

fn role(folder: &Path, name: &str) -> Option<Role> {
    match name.rsplit_once('.')? {
        (_, "jsonl") => chats(folder).map(|_| Role::Log),
        (stem, "json") if stem.starts_with("session-") => chats(folder).map(|_| Role::OldLog),
        _ => None,
    }
}

fn decoder(log: &Path, facts: &mut Facts) -> Box<dyn Decoder> {
    let parent = log.parent().filter(|&folder| chats(folder).is_some_and(|chats| chats != folder));
    facts.push(Fact::Actor(parent.map(|_| Subagent { id: stem(log), ..Subagent::default() })));
    facts.extend(parent.map(|session| Fact::Session(stem(session))));
    facts.push(Fact::RepliesSettle(BURST));
    let short_id = stem(log).rsplit('-').next().filter(|_| parent.is_none()).map(String::from);
    Box::new(Gemini { is_subagent: parent.is_some(), short_id, ..Gemini::default() })
}

/// A message's time and key, for an event that a later record completes.
type Place = (Option<Time>, Option<u64>);

#[derive(Default)]
struct Gemini {
    is_subagent: bool,
    /// From the file's name, until the session is known. It stands in if the header is lost.
    short_id: Option<String>,
    /// The last record, if it reads like something typed, and whether it is for the model.
    prompt: Option<(Place, bool)>,
    /// A reply that no call has followed. Only the next prompt proves that it ended the turn.
    reply: Option<Place>,
    /// While copied history goes by: the time of its latest record.
    copying: Option<Time>,
    /// When the model last answered. A call that is logged after its turn was issued then.
    responded: Option<Time>,
    is_cancelled: bool,
    messages: Recent<()>,
    /// The messages whose tokens have been counted.
    counted: Recent<()>,
    /// Whether each call has ended.
    calls: Recent<bool>,
}

impl Decoder for Gemini {
    fn record(&mut self, record: Value, facts: &mut Facts) {
        let [kind, own_id, at, content] = record.hot_fields(["type", "id", "timestamp", "content"]);
        let prompt = self.prompt.take();
        if !kind.exists() {
            return self.bookkeeping(record, prompt, facts);
        }
        facts.extend(self.short_id.take().map(Fact::Session));
        let place @ (at, key) = (at.text().time(), record_key(own_id));
        let text = text_of(content);
        let is_context = kind.text().is("user") && text.starts_with("<session_context>");
        let goes_on = self.copying.zip(at).is_some_and(|(last, at)| at.since(last) < BURST);
        self.copying = at.filter(|_| goes_on || is_context && !own_id.text().is(OPENING_CONTEXT));
        facts.push(Fact::Record { at, key });
        match kind.text().among(&["gemini", "user", "info", "error", "warning"]) {
            Some("gemini") => self.response(record, place, content, facts),
            Some("user") => {
                let is_result = content.items().any(|part| part.get("functionResponse").exists());
                if !(is_result || is_context || self.copying.is_some() || text.starts_with("System: ")) {
                    self.prompt = Some((place, !text.starts_with("I ran the following shell command:")));
                }
            }
            Some(_) => self.notice(text, facts),
            None => facts.push(unknown(kind)),
        }
    }

    fn companion_path(&self, log: &Path) -> Option<PathBuf> {
        Some(chats(log.parent()?)?.with_file_name(".project_root"))
    }

    fn companion(&mut self, content: Companion, facts: &mut Facts) {
        if let Companion::Plain(root) = content {
            facts.extend(root.keep(Kept::Path).map(Fact::Directory));
        }
    }
}

impl Gemini {
    /// The header, and the edits to the history. `$set` directly follows a new message, but not a compaction's copy.
    fn bookkeeping(&mut self, record: Value, prompt: Option<(Place, bool)>, facts: &mut Facts) {
        let [set, patch, rewind, session] = record.fields(["$set", "$patch", "$rewindTo", "sessionId"]);
        let [updated, messages] = set.fields(["lastUpdated", "messages"]);
        if messages.or(patch).or(rewind).or(session).exists() {
            self.copying = None;
            facts.extend(id(session).filter(|_| self.short_id.take().is_some()).map(Fact::Session));
        } else if let (true, Some(((at, key), for_model))) = (updated.exists(), prompt) {
            if let Some((at, key)) = self.reply.take() {
                facts.extend([Fact::Record { at, key }, Fact::TurnEnded(Status::Ok, None)]);
            }
            self.is_cancelled = false;
            facts.push(Fact::Record { at, key });
            facts.extend(for_model.then_some(Fact::TurnBegan));
            facts.push(Fact::Typed);
        } else if !set.exists() {
            facts.push(Fact::Unknown(Unknown::Record, String::new()));
        }
    }

    fn notice(&mut self, text: Text, facts: &mut Facts) {
        facts.push(if text.starts_with("Request cancelled") {
            self.is_cancelled = true;
            Fact::TurnEnded(Status::Interrupted, None)
        } else if let Some(error) = text.after("[API Error") {
            Fact::ApiFailed(error.past("\"code\":").and_then(http_status))
        } else if text.starts_with("The session has reached the maximum number of turns") {
            Fact::LimitReached
        } else {
            return;
        });
        self.reply = None;
    }

    fn response(&mut self, record: Value, place: Place, content: Value, facts: &mut Facts) {
        let [thoughts, calls] = record.fields(["thoughts", "toolCalls"]);
        let key = Key(place.1.or(place.0.map(|at| at.0 as u64)).unwrap_or_default());
        // The model's own words are a string. Copies and filler come as parts.
        if content.is_text() && self.messages.get(key).is_none() {
            self.messages.put(key, ());
            self.is_cancelled &= calls.exists();
            if !self.is_cancelled {
                self.responded = place.0;
                facts.extend(thoughts.first().exists().then_some(Fact::Thought { id: None, duration: None }));
                self.reply = (!content.text().is_empty()).then_some(place);
                facts.push(if self.reply.is_some() { Fact::Replied } else { Fact::Working });
            }
        }
        if facts.details
            && let Some(usage) = usage(record)
            && self.counted.get(key).is_none()
        {
            self.counted.put(key, ());
            let prompt = usage.input + usage.cache_read;
            facts.used(usage, prompt);
        }
        calls.items().for_each(|call| self.call(call, place, facts));
    }

    fn call(&mut self, call: Value, (issued, key): Place, facts: &mut Facts) {
        let [call_id, name, status, at] = call.fields(["id", "name", "status", "timestamp"]);
        let Some(call_id) = id(call_id) else { return };
        let status = status.text().among(&["success", "error", "cancelled"]);
        let had_ended = self.calls.take(&call_id);
        self.calls.put(&call_id, had_ended == Some(true) || status.is_some());
        let mut unseen = had_ended.is_none().then(|| request(call, facts));
        // Some versions log a call only when it is over, which may be after its turn.
        if let Some(call) = unseen.take_if(|_| !self.is_cancelled || status.is_none()) {
            self.reply = None;
            facts.extend([Fact::Record { at: issued, key }, Fact::CallBegan(call)]);
        }
        let Some(status) = status.filter(|_| had_ended != Some(true)) else { return };
        let at = at.text().time();
        facts.push(Fact::Record { at, key });
        facts.extend(id(call.get("agentId")).map(|link| Fact::Spawned { call: call_id.clone(), link }));
        let end = outcome(call, name.text(), status);
        facts.push(match unseen {
            Some(call) => {
                let duration = at.zip(self.responded).map(|(at, issued)| at.since(issued));
                Fact::CallReported(Box::new(call), End { duration, ..end })
            }
            None => Fact::CallEnded(Key::from(&call_id), end),
        });
        if self.is_subagent
            && (status == "cancelled" || status == "success" && name.text().is("complete_task"))
        {
            facts.push(Fact::TurnEnded(Status::Ok, None));
        }
    }
}

fn usage(record: Value) -> Option<Usage> {
    let [model, counts] = record.fields(["model", "tokens"]);
    let [prompt, cache_read, output, thoughts] =
        counts.fields(["input", "cached", "output", "thoughts"]).map(tokens);
    counts.exists().then(|| Usage::of_prompt(name(model), [prompt, cache_read, 0, output + thoughts]))
}

/// Only the name that it shows parts an MCP tool from its server, as in `lookup (docs MCP Server)`.
fn request(call: Value, facts: &mut Facts) -> Call {
    let [call, name, arguments, shown] = call.fields(["id", "name", "args", "displayName"]);
    match shown.text().split(" MCP Server)").and_then(|(names, _)| names.split(" (")) {
        Some((tool, server)) => mcp_call(call, name, [server, tool]),
        None => new_call(TOOLS, [call, name, arguments], facts).0,
    }
}

fn outcome(call: Value, name: Text, status: &str) -> End {
    let [result, display] = call.fields(["result", "resultDisplay"]);
    let [output, error] = result.first().get("functionResponse").get("response").fields(["output", "error"]);
    let (output, error) = (output.text(), error.text());
    let head = output.after("<untrusted_context>\n").unwrap_or(output);
    match status {
        "cancelled" if error.starts_with("[Operation Cancelled] Reason: User denied") => {
            End::new(Status::Denied)
        }
        "cancelled" => End::new(Status::Interrupted),
        "error" if error.starts_with("Tool execution denied by policy") => End::new(Status::Denied),
        "error" => End::new(Status::Error),
        _ if name.is("write_file") || name.is("replace") => {
            let is_new = display.get("isNewFile");
            edited(display, is_new.exists().then(|| is_new.is_true()))
        }
        _ if !name.is("run_shell_command") => End::new(Status::Ok),
        // A command is a success whatever became of it.
        _ if head.starts_with("Command injection detected") => End::new(Status::Denied),
        _ if head.starts_with("Command moved to background") => End::running(),
        _ if head.starts_with("Command was cancelled by user") => End::new(Status::Interrupted),
        _ if head.starts_with("Command was automatically cancelled") => End::new(Status::Error),
        _ => trailer(output).unwrap_or(End::new(Status::Ok)),
    }
}

/// How a command ended, from the lines after its output. They are read from the very end and in their fixed
/// order, since the output can hold the same words. Qwen Code, a fork, writes them too.
pub(super) fn trailer(output: Text) -> Option<End> {
    let mut lines: Vec<Text> = output.tail(1024).lines().collect();
    let mut take = |label| lines.pop_if(|line| line.starts_with(label))?.after(label);
    let [_, group, _, signal, code] =
        ["</untrusted_context>", "Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: "]
            .map(&mut take);
    match code.and_then(Text::int) {
        Some(code) => Some(End::exited(code)),
        None if signal.is_some_and(|signal| !signal.is("(none)")) => Some(End::new(Status::Error)),
        None => group.filter(|_| code.is_none()).map(|_| End::exited(0)),
    }
}

/// A write that succeeded, from its `resultDisplay`.
pub(super) fn edited(display: Value, is_new: Option<bool>) -> End {
    let [file, counts] = display.fields(["filePath", "diffStat"]);
    let [lines_added, lines_removed] =
        counts.fields(["model_added_lines", "model_removed_lines"]).map(Value::int);
    let kind = is_new.map(|is_new| if is_new { ChangeKind::Create } else { ChangeKind::Edit });
    let change =
        Change { path: path(file).unwrap_or_default(), kind, lines_added, lines_removed, moved_from: None };
    End { changes: Some(vec![change]), ..End::new(Status::Ok) }
}
