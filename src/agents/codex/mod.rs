//! Codex: its files, its threads and turns, and the history that a fork copies.

mod calls;
mod items;
mod lock;
mod output;
mod request;
mod script;
mod snippet;
mod state;
#[cfg(test)]
mod tests;

use super::{Agent, Decoder, Facts, id, key, millis, name, patch, path, stem, unknown};
use crate::base::hash;
use crate::base::time::Time;
use crate::json::Value;
use crate::logs::{Layout, Role};
use crate::model::fact::{Fact, Status, Subagent};
use std::path::Path;
use std::time::Duration;

pub const AGENT: Agent = Agent {
    layout: Layout {
        agent: "codex",
        folders: &[".codex/sessions", ".codex/archived_sessions", ".codex/thread-writer-locks"],
        variables: &[("CODEX_HOME", &["sessions", "archived_sessions", "thread-writer-locks"])],
        skips: |_, _| false,
        role: |_, name| name.ends_with(".jsonl").then_some(Role::Log).or(lock::role(name)),
    },
    help: "only Codex",
    decoder,
    pid_file: lock::read,
};

#[rustfmt::skip]
const RECORDS: &[&str] = &[
    "response_item", "event_msg", "turn_context", "session_meta", "compacted",
    "inter_agent_communication_metadata", "token_usage_record", "world_state",
];

/// The types of payloads and of their items. A migration turns one into the other.
#[rustfmt::skip]
const PAYLOADS: &[&str] = &[
    "token_count", "function_call", "function_call_output", "reasoning", "message", "custom_tool_call",
    "custom_tool_call_output", "task_started", "task_complete", "turn_aborted", "user_message", "UserMessage",
    "exec_command_end", "CommandExecution", "patch_apply_end", "FileChange", "mcp_tool_call_end", "McpToolCall",
    "sub_agent_activity", "SubAgentActivity", "entered_review_mode", "EnteredReviewMode", "exited_review_mode",
    "ExitedReviewMode", "context_compacted", "ContextCompaction", "web_search_call",
    // These repeat what another record says, or say nothing of an action.
    "agent_message", "agent_reasoning", "AgentMessage", "Reasoning", "CollabAgentToolCall", "ImageView", "Plan",
    "WebSearch", "additional_tools", "collab_agent_interaction_end", "collab_agent_spawn_end", "collab_close_end",
    "collab_waiting_end", "dynamic_tool_call_request", "dynamic_tool_call_response", "raw_response_completed",
    "thread_name_updated", "thread_rolled_back", "thread_settings_applied", "tool_search_call",
    "tool_search_output", "web_search_end",
];

/// A copy is written in one burst. Where it marks no turn, a pause this long ends it.
const COPY_PAUSE: Duration = Duration::from_millis(500);

fn decoder(log: &Path, _: &mut Facts) -> Box<dyn Decoder> {
    // Until a header says otherwise, the thread's id is the end of the file's name.
    let name = stem(log);
    let thread = name.get(name.len().saturating_sub(36)..).unwrap_or(&name).to_owned();
    Box::new(Codex { thread_key: hash::of(&thread), thread, ..Codex::default() })
}

#[derive(Default)]
struct Codex {
    thread: String,
    thread_key: u64,
    has_header: bool,
    has_session: bool,
    /// While a fork's copied history goes by: the time of its latest record.
    copying: Option<Time>,
    /// Early versions mark neither the start of a turn nor its end.
    marks_turns: bool,
    /// A review's work is in its own log too.
    in_review: bool,
    /// A compaction is logged twice, and the second record is still to come.
    just_compacted: bool,
    /// Records have no id. One is known by its time, and by how many like it have had that time.
    stamp: u64,
    alike: [u64; 6],
    calls: state::Calls,
}

impl Decoder for Codex {
    fn record(&mut self, record: Value, facts: &mut Facts) {
        let [at, outer, whole] = record.hot_fields(["timestamp", "type", "payload"]);
        let (mut name, mut payload) = (outer, whole);
        let mut kind = outer.text().among(RECORDS);
        if let Some("response_item" | "event_msg") = kind {
            [name] = payload.hot_fields(["type"]);
            let is_item = name.text().is("item_completed");
            if is_item {
                payload = payload.get("item");
                name = payload.get("type");
            }
            kind = name.text().among(PAYLOADS);
            // A plan is an item even in a log that has no others.
            self.calls.has_items |= is_item && kind.is_some_and(|kind| kind != "Plan");
        }
        let Some(kind) = kind else { return facts.push(unknown(name)) };
        if kind == "token_count" {
            return;
        }
        let time = at.text().time();
        if kind == "session_meta" {
            facts.push(Fact::Record { at: time, key: Some(0) });
            return self.header(payload, time.unwrap_or_default(), facts);
        }
        if self.is_copy(kind, payload, time.unwrap_or_default()) {
            return;
        }
        if !std::mem::replace(&mut self.has_session, true) {
            facts.push(Fact::Session(self.thread.clone()));
        }
        facts.push(Fact::Record { at: time, key: Some(self.key(kind, time.unwrap_or(self.calls.now))) });
        self.calls.now = time.unwrap_or(self.calls.now);
        self.payload(kind, payload, whole, facts);
    }
}

impl Codex {
    fn header(&mut self, meta: Value, at: Time, facts: &mut Facts) {
        let [thread, session, fork, cwd, version, source] =
            meta.fields(["id", "session_id", "forked_from_id", "cwd", "cli_version", "source"]);
        if std::mem::replace(&mut self.has_header, true) {
            // Another thread's header leads a copy of its history. An editor repeats the log's own.
            self.copying = if thread.text().is(&self.thread) { self.copying } else { Some(at) };
            return;
        }
        self.thread = id(thread).unwrap_or(self.thread.clone());
        self.thread_key = hash::of(&self.thread);
        self.copying = fork.exists().then_some(at);
        self.has_session = true;
        let subagent = source.get("subagent");
        let [parent, depth] = subagent.get("thread_spawn").fields(["parent_thread_id", "depth"]);
        let session = id(session.or(parent).or(meta.get("parent_thread_id"))).unwrap_or(self.thread.clone());
        if subagent.exists() || session != self.thread {
            let depth = depth.int().and_then(|depth| depth.try_into().ok());
            facts.push(Fact::Actor(Some(Subagent { id: self.thread.clone(), depth, ..Subagent::default() })));
        }
        facts.extend([Fact::Session(session), Fact::Unattended(source.text().is("exec"))]);
        self.calls.works_in(path(cwd), facts);
        let version = name(version);
        if version.as_deref().is_some_and(lock_is_held_by) {
            facts.push(Fact::KeepsPidFile);
        }
        facts.extend(version.map(Fact::Version));
    }

    /// Copies are restamped but keep their ids, which sort by time: a turn older than the thread is a copy.
    fn is_copy(&mut self, kind: &str, payload: Value, at: Time) -> bool {
        let Some(last) = self.copying else { return false };
        let born = |id: &str| id.get(..15).filter(|time| time.ends_with("-7")).map(str::to_owned);
        let turn = (kind == "task_started").then(|| born(&id(payload.get("turn_id"))?)).flatten();
        self.marks_turns |= turn.is_some();
        let is_own =
            turn.is_some() && turn >= born(&self.thread) || !self.marks_turns && at.since(last) > COPY_PAUSE;
        self.copying = (!is_own).then_some(at);
        !is_own
    }

    fn key(&mut self, kind: &'static str, at: Time) -> u64 {
        let stamp = hash::mix(self.thread_key, at.0 as u64);
        if std::mem::replace(&mut self.stamp, stamp) != stamp {
            self.alike = [0; 6];
        }
        let class = match kind {
            "user_message" | "UserMessage" | "message" => 0,
            "task_started" => 1,
            "task_complete" | "turn_aborted" => 2,
            "reasoning" => 3,
            "compacted" => 4,
            "web_search_call" => 5,
            // A call's id tells it from the others.
            _ => return stamp,
        };
        self.alike[class] += 1;
        hash::mix(stamp, self.alike[class])
    }

    /// For an item, `payload` is the item and `whole` is what holds it.
    fn payload(&mut self, kind: &str, payload: Value, whole: Value, facts: &mut Facts) {
        match kind {
            "function_call" | "custom_tool_call" => self.calls.call(payload, facts),
            "function_call_output" | "custom_tool_call_output" => self.calls.output(payload, facts),
            "exec_command_end" | "CommandExecution" if !self.in_review => {
                self.calls.command_item(payload, whole, facts)
            }
            "patch_apply_end" | "FileChange" if !self.in_review => self.calls.patch_item(payload, facts),
            "mcp_tool_call_end" | "McpToolCall" if !self.in_review => self.calls.mcp_item(payload, facts),
            "web_search_call" => items::web_search(payload, facts),
            "sub_agent_activity" | "SubAgentActivity" => items::spawn(payload, facts),
            "entered_review_mode" | "EnteredReviewMode" => self.in_review = true,
            "exited_review_mode" | "ExitedReviewMode" => self.in_review = false,
            "reasoning" => facts.push(Fact::Thought { id: id(payload.get("id")), duration: None }),
            "message" => self.message(payload, facts),
            // Viewing an image adds an empty message in early versions.
            "user_message" if !self.marks_turns && payload.get("message").text().is_empty() => {}
            "user_message" | "UserMessage" => {
                facts.extend((!self.marks_turns).then_some(Fact::TurnBegan));
                facts.push(Fact::Typed);
            }
            "task_started" => {
                self.marks_turns = true;
                let [turn, attribution] = payload.fields(["turn_id", "turn_attribution"]);
                self.calls.turn = key(turn);
                let trigger = attribution.get("turn_trigger").text().among(&["exec", "user"]);
                facts.extend(trigger.map(|trigger| Fact::Unattended(trigger == "exec")));
                facts.push(Fact::TurnBegan);
            }
            "task_complete" | "turn_aborted" => {
                self.in_review = false;
                facts.push(turn_end(kind == "turn_aborted", payload));
            }
            "compacted" | "context_compacted" | "ContextCompaction" => {
                let is_echo =
                    std::mem::replace(&mut self.just_compacted, kind == "compacted") && kind != "compacted";
                facts.extend((!is_echo).then_some(Fact::Compacted { tokens_dropped: None }));
            }
            "turn_context" => {
                let [cwd, policy, reviewer] =
                    payload.fields(["cwd", "approval_policy", "approvals_reviewer"]);
                let person_reviews = !reviewer.exists() || reviewer.text().is("user");
                self.calls.asks_approval = policy.exists() && !policy.text().is("never") && person_reviews;
                self.calls.works_in(path(cwd), facts);
            }
            _ => {}
        }
    }

    fn message(&self, message: Value, facts: &mut Facts) {
        let [role, content] = message.hot_fields(["role", "content"]);
        if role.text().is("user") && content.first().get("text").text().starts_with("<user_shell_command>") {
            facts.push(Fact::Typed);
        } else if role.text().is("assistant") && !self.marks_turns {
            facts.push(match message.get("phase").text().among(&["final_answer", "commentary"]) {
                Some("final_answer") => Fact::TurnEnded(Status::Ok, None),
                Some(_) => Fact::Working,
                None => Fact::Replied,
            });
        }
    }
}

/// Whether this version of Codex holds a lock for each thread that it has open.
fn lock_is_held_by(version: &str) -> bool {
    let mut numbers = version.split('.').map(|number| number.parse::<u32>().unwrap_or(0));
    (numbers.next(), numbers.next()) >= (Some(0), Some(147))
}

fn turn_end(aborted: bool, payload: Value) -> Fact {
    let [error, duration] = payload.fields(["error", "duration_ms"]);
    if error.exists() {
        let mut causes = error.get("codex_error_info").members();
        return Fact::ApiFailed(causes.find_map(|(_, cause)| cause.get("http_status_code").int()));
    }
    Fact::TurnEnded(if aborted { Status::Interrupted } else { Status::Ok }, millis(duration.int()))
}
