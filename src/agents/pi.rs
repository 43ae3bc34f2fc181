//! pi: a header, then one record per message.

use super::tools::{Tool, Tools, new_call};
use super::{
    Agent, Counter, Decoder, Facts, http_status, id, last_line, millis, name, path, record_key, stem, tokens,
    unknown,
};
use crate::base::hash;
use crate::base::time::Time;
use crate::json::{Text, Value};
use crate::logs::{Layout, Role};
use crate::model::fact::{Change, ChangeKind, End, Fact, FailedPart, Status, Subagent, Usage};
use std::path::Path;

pub const AGENT: Agent = Agent {
    layout: Layout {
        agent: "pi",
        folders: &[".pi/agent/sessions"],
        variables: &[("PI_CODING_AGENT_DIR", &["sessions"]), ("PI_CODING_AGENT_SESSION_DIR", &[""])],
        skips: |_, _| false,
        role: |_, name| name.ends_with(".jsonl").then_some(Role::Log),
    },
    help: "only pi",
    decoder,
    pid_file: |_, _| None,
};

/// Only the first four are looked into.
#[rustfmt::skip]
const RECORDS: &[&str] = &[
    "message", "session", "compaction", "usage",
    "branch_summary", "context_edit", "custom", "custom_message", "label", "model_change", "session_info",
    "thinking_level_change",
];
const ROLES: &[&str] = &["assistant", "toolResult", "user", "bashExecution", "system", "custom"];
const SHELLS: &[&str] = &["bash", "powershell"];
#[rustfmt::skip]
const TOOLS: Tools = &[
    (Tool::Command, &["bash", "powershell"]),
    (Tool::Read("path"), &["read"]),
    (Tool::Edit("path"), &["write", "edit"]),
    (Tool::Script, &["codemode"]),
    (Tool::Subagent("agent"), &["subagent"]),
    (Tool::Search, &["find", "grep", "ls"]),
    (Tool::Bookkeeping, &["tool_search"]),
];

fn decoder(log: &Path, facts: &mut Facts) -> Box<dyn Decoder> {
    // A subagent's log lies some folders below one that is named like its session's log.
    let parent = log.ancestors().skip(1).take(4).find_map(session_in_name);
    if parent.is_none() {
        facts.extend(stem(log).split_once('_').map(|(_time, session)| Fact::Session(session.into())));
    }
    Box::new(Pi { parent, ..Pi::default() })
}

/// From a name such as `2026-09-01T10-00-00-000Z_ID`.
fn session_in_name(folder: &Path) -> Option<String> {
    let (time, session) = folder.file_name()?.to_str()?.split_once("Z_")?;
    (time.len() == "2026-09-01T10-00-00-000".len()).then(|| session.into())
}

#[derive(Default)]
struct Pi {
    /// For a subagent, its session.
    parent: Option<String>,
    /// The last that answered. A compaction does not name its own.
    model: Option<String>,
    /// While a fork's copied history goes by: when the fork was made. Copies keep their older stamps.
    forked: Option<Time>,
    /// The last request failed. Each retry that fails is logged too, and is the same failure.
    is_failing: bool,
}

impl Decoder for Pi {
    fn record(&mut self, record: Value, facts: &mut Facts) {
        let [kind, own_id, stamp, message] = record.hot_fields(["type", "id", "timestamp", "message"]);
        let at = stamp.text().time();
        self.forked = self.forked.filter(|&forked| at.is_none_or(|at| at < forked));
        if self.forked.is_some() {
            return;
        }
        // An id has only eight digits.
        facts.push(Fact::Record { at, key: record_key(own_id).map(|id| hash::mix(id, stamp.text().hash())) });
        match kind.text().among(RECORDS) {
            Some("message") => self.message(message, facts),
            Some("session") => {
                let [cwd, parent] = record.fields(["cwd", "parentSession"]);
                if self.parent.is_some() {
                    facts.push(Fact::Actor(id(own_id).map(|id| Subagent { id, ..Subagent::default() })));
                }
                facts.extend(self.parent.clone().or(id(own_id)).map(Fact::Session));
                facts.extend(path(cwd).map(Fact::Directory));
                self.forked = at.filter(|_| parent.exists());
            }
            Some("compaction") => {
                facts.push(Fact::Compacted { tokens_dropped: None });
                facts.extend(self.usage(record, facts).map(|usage| Fact::Used(Box::new(usage))));
            }
            Some("usage") => facts.extend(self.usage(record, facts).map(|usage| Fact::Used(Box::new(usage)))),
            Some(_) => {}
            None => facts.push(unknown(kind)),
        }
    }
}

impl Pi {
    fn message(&mut self, message: Value, facts: &mut Facts) {
        let role = message.get("role");
        match role.text().among(ROLES) {
            Some("assistant") => self.assistant(message, facts),
            Some("toolResult") => result(message, facts),
            Some("user") => {
                self.is_failing = false;
                facts.extend([Fact::TurnBegan, Fact::Typed]);
            }
            Some("bashExecution") => facts.push(Fact::Typed),
            Some(_) => {}
            None => facts.push(unknown(role)),
        }
    }

    fn usage(&self, holder: Value, facts: &Facts) -> Option<Usage> {
        let [model, usage] = facts.details.then(|| holder.fields(["model", "usage"]))?;
        let counts = usage.fields(["input", "cacheRead", "cacheWrite", "output"]).map(tokens);
        (counts != [0; 4]).then(|| Usage::new(name(model).or_else(|| self.model.clone()), counts))
    }

    fn assistant(&mut self, message: Value, facts: &mut Facts) {
        if let Some(usage) = self.usage(message, facts) {
            self.model = Some(usage.model.clone());
            let prompt = usage.input + usage.cache_read + usage.cache_write;
            facts.used(usage, prompt);
        }
        let [content, stop] = message.fields(["content", "stopReason"]);
        let stop = stop.text().among(&["error", "aborted"]);
        let was_failing = std::mem::replace(&mut self.is_failing, stop == Some("error"));
        let blocks = |kind| content.items().filter(move |block| block.get("type").text().is(kind));
        // The calls in a message that was cut off are never run.
        match stop {
            Some("aborted") => facts.push(Fact::TurnEnded(Status::Interrupted, None)),
            Some(_) if was_failing => {}
            Some(_) => facts.push(Fact::ApiFailed(http_status(message.get("errorMessage").text()))),
            None => {
                facts.push(Fact::Working);
                facts.extend(blocks("thinking").next().map(|_| Fact::Thought { id: None, duration: None }));
                if blocks("toolCall").next().is_none() {
                    facts.push(Fact::TurnEnded(Status::Ok, None));
                }
                blocks("toolCall").for_each(|block| call(block, facts));
            }
        }
    }
}

fn call(block: Value, facts: &mut Facts) {
    let (call, _) = new_call(TOOLS, block.fields(["id", "name", "arguments"]), facts);
    facts.push(Fact::CallBegan(call));
}

fn result(message: Value, facts: &mut Facts) {
    let [call, name, failed, duration, content, details, nested] = message.fields([
        "toolCallId",
        "toolName",
        "isError",
        "durationMs",
        "content",
        "details",
        "nestedCalls",
    ]);
    let last_nested_failed =
        nested.get("calls").items().map(|call| nested_call(call, facts)).last() == Some(true);
    let error = failed.is_true().then(|| content.first().get("text").text());
    let mut end = End { duration: millis(duration.int()), ..outcome(name, error, details, facts.counter) };
    if last_nested_failed {
        end.failed_part = FailedPart::AlreadyReported;
    }
    facts.push(Fact::CallEnded(call.text().key(), end));
}

/// A call that a script made, which is logged only when the script has ended. Returns whether it failed.
fn nested_call(nested: Value, facts: &mut Facts) -> bool {
    let [call, name, arguments, status, error, duration] =
        nested.fields(["id", "name", "arguments", "status", "error", "durationMs"]);
    let (call, _) = new_call(TOOLS, [call, name, arguments], facts);
    let end = match status.text().among(&["ok", "error"]) {
        Some(status) => outcome(name, (status == "error").then(|| error.text()), nested, facts.counter),
        None => End::new(Status::Interrupted),
    };
    let failed = end.failed();
    facts.push(Fact::CallReported(Box::new(call), End { duration: millis(duration.int()), ..end }));
    failed
}

fn outcome(name: Value, error: Option<Text>, details: Value, counter: Counter) -> End {
    let is_shell = name.text().among(SHELLS).is_some();
    match error {
        Some(error) => failure(last_line(error), is_shell),
        None if is_shell => End::exited(0),
        None if name.text().is("edit") => {
            End { changes: Some(vec![edited(details.get("diff"), counter)]), ..End::new(Status::Ok) }
        }
        None => End::new(Status::Ok),
    }
}

fn failure(verdict: Text, is_shell: bool) -> End {
    match verdict.after("Command exited with code ").and_then(Text::int) {
        Some(code) if is_shell => End::exited(code),
        _ if verdict.is("Command aborted") || verdict.is("Operation aborted") => {
            End::new(Status::Interrupted)
        }
        _ => End::new(Status::Error),
    }
}

fn edited(diff: Value, counter: Counter) -> Change {
    let (lines_added, lines_removed) =
        if diff.is_text() { counter.diff(diff.text().lines()) } else { (None, None) };
    Change { kind: Some(ChangeKind::Edit), lines_added, lines_removed, ..Change::default() }
}
