//! Codex: its files, its threads and turns, and the history that a fork copies.

mod calls;
mod items;
mod lock;
mod output;
mod records;
mod request;
mod script;
mod snippet;
mod state;
mod subagents;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod thread_tests;
mod tools;
mod turns;
mod usage;

use super::{Agent, Decoder, Facts, id, name, patch, path, stem, unknown};
use crate::base::hash;
use crate::base::time::Time;
use crate::json::Value;
use crate::logs::{Layout, Role};
use crate::model::fact::{Fact, Status, Subagent};
use records::{LONE_ITEMS, PAYLOADS, RECORDS};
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

/// The first releases that are known to do so.
const HAS_LOCKS_AND_ITEMS: [u32; 2] = [0, 147];
const HAS_USAGE_RECORDS: [u32; 2] = [0, 177];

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
    /// The turn was imported from another agent, whose own log has it.
    is_imported: bool,
    /// A review's work is in its own log too.
    in_review: bool,
    /// A compaction is logged twice, and the second record is still to come.
    just_compacted: bool,
    /// Records have no id. One is known by its time, and by how many like it have had that time.
    stamp: u64,
    alike: [u64; 6],
    turns: turns::Turns,
    calls: state::Calls,
    meter: usage::Meter,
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
            self.calls.has_items |= is_item && kind.is_some_and(|kind| !LONE_ITEMS.contains(&kind));
        }
        let Some(kind) = kind else { return facts.push(unknown(name)) };
        if kind == "token_count" {
            if facts.details {
                let is_copy = self.copying.is_some() || self.is_imported;
                self.meter.totals(payload.get("info"), is_copy, at.text().time(), self.thread_key, facts);
            }
            return;
        }
        let time = at.text().time();
        if kind == "session_meta" {
            facts.push(Fact::Record { at: time, key: Some(0) });
            return self.header(payload, time.unwrap_or_default(), facts);
        }
        if kind == "task_started" {
            self.is_imported = payload.get("turn_id").text().starts_with("external-import");
        }
        if self.is_copy(kind, payload, time.unwrap_or_default()) || self.is_imported {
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
        let release = version.as_deref().map(release).unwrap_or_default();
        if release >= HAS_LOCKS_AND_ITEMS {
            facts.push(Fact::KeepsPidFile);
            self.calls.has_items = meta.get("history_mode").text().is("paginated");
        }
        if facts.details {
            self.meter.branch = name(meta.get("git").get("branch"));
            // Such a log starts with the totals of another, which are not to be counted.
            self.meter.has_records = release >= HAS_USAGE_RECORDS && meta.get("history_base").exists();
        }
        facts.extend(version.map(Fact::Version));
    }

    /// Copies are restamped but keep their ids, which sort by time: a turn older than the thread is a copy.
    fn is_copy(&mut self, kind: &str, payload: Value, at: Time) -> bool {
        let Some(last) = self.copying else { return false };
        let born = |id: &str| id.get(..15).filter(|time| time.ends_with("-7")).map(str::to_owned);
        let turn = (kind == "task_started").then(|| born(&id(payload.get("turn_id"))?)).flatten();
        self.turns.are_marked |= turn.is_some();
        let is_own = turn.is_some() && turn >= born(&self.thread)
            || !self.turns.are_marked && at.since(last) > COPY_PAUSE;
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
            "web_search_call" | "image_generation_call" => 5,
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
            "local_shell_call" => self.calls.local_shell_call(payload, facts),
            "web_search_call" | "image_generation_call" => items::hosted_call(kind, payload, facts),
            "web_search_end" | "WebSearch" | "Extension" | "ImageView" if !self.in_review => {
                items::call_in_script(kind, payload, facts)
            }
            "sub_agent_activity" | "SubAgentActivity" => self.calls.subagents.activity(payload, facts),
            "agent_message" => self.calls.subagents.message(payload, facts),
            "entered_review_mode" | "EnteredReviewMode" => self.in_review = true,
            "exited_review_mode" | "ExitedReviewMode" => self.in_review = false,
            "reasoning" => facts.push(Fact::Thought { id: id(payload.get("id")), duration: None }),
            "message" => self.message(payload, facts),
            "user_message" | "UserMessage" => self.prompt(payload, facts),
            "thread_goal_updated" => self.goal_updated(payload.get("goal"), facts),
            "task_started" | "turn_started" => self.turn_began(payload, facts),
            "task_complete" | "turn_complete" => self.turn_ended(Status::Ok, payload, facts),
            "turn_aborted" => self.turn_ended(Status::Interrupted, payload, facts),
            "token_usage_record" if facts.details => self.meter.response(payload, facts),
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
                if facts.details {
                    self.meter.turn_context(payload, facts);
                }
            }
            _ => {}
        }
    }
}

/// The first two numbers of a version.
fn release(version: &str) -> [u32; 2] {
    let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
    [(); 2].map(|()| numbers.next().unwrap_or(0))
}
