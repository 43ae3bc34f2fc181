//! Claude Code: its files, and the records that are not about a tool.

mod sidecar;
#[cfg(test)]
mod tests;
mod tools;

use super::{
    Agent, Companion, Decoder, Facts, Repeated, Role, id, key, millis, stem, text_of, tokens_dropped, unknown,
};
use crate::fact::{Fact, Status, Subagent};
use crate::json::{Kept, Text, Value};
use crate::recent::Recent;
use crate::{hash, paths};
use std::path::{Path, PathBuf};

pub const AGENT: Agent = Agent {
    name: "claude",
    help: "only Claude Code; agents' flags add up",
    roots: &[".claude", ".config/claude"],
    variable: ("CLAUDE_CONFIG_DIR", ""),
    places: &["projects", "sessions"],
    skipped: &["tool-results", "model-calls"],
    role,
    decoder,
    claim: sidecar::claim,
};

/// Of these, only the type is read.
#[rustfmt::skip]
const QUIET_RECORDS: &[&str] = &[
    "agent-name", "ai-title", "api-request", "api-request-blob", "api-request-route", "api-request-shape",
    "atis-latch", "bridge-session", "custom-title", "declined-call", "file-history-delta", "file-history-snapshot",
    "frame-link", "last-prompt", "mode", "permission-mode", "pr-link", "progress", "queue-operation", "relocated",
    "summary", "tools-used", "worktree-state",
];

fn role(folder: &Path, name: &str) -> Option<Role> {
    match name.rsplit_once('.')? {
        ("journal", _) => None,
        (_, "jsonl") if !is_named(folder, "sessions") => Some(Role::Log),
        (pid, "json") if is_named(folder, "sessions") && pid.parse::<u32>().is_ok() => Some(Role::Claim),
        _ => None,
    }
}

/// As `Path::ends_with`, which is slow for the many paths that do not.
fn is_named(folder: &Path, name: &str) -> bool {
    folder.as_os_str().as_encoded_bytes().ends_with(name.as_bytes()) && folder.ends_with(name)
}

fn decoder(log: &Path, facts: &mut Facts) -> Box<dyn Decoder> {
    let name = stem(log);
    // `subagents/`, or a workflow's `subagents/workflows/RUN/`.
    let holder = log.ancestors().skip(1).take(3).find(|folder| is_named(folder, "subagents"));
    let subagent = (holder.is_some() || name.starts_with("agent-")).then(|| Subagent {
        id: name.trim_start_matches("agent-").into(),
        link: log.parent().filter(|&folder| holder.is_some_and(|holder| holder != folder)).map(stem),
        ..Subagent::default()
    });
    let session =
        if subagent.is_some() { holder.and_then(Path::parent).map(stem) } else { Some(name.clone()) };
    let knows_session = session.is_some();
    facts.push(Fact::Actor(subagent.clone()));
    facts.extend(session.map(Fact::Session));
    Box::new(Claude { name: hash::of(name), subagent, knows_session, ..Claude::default() })
}

#[derive(Default)]
struct Claude {
    /// Stands for the log in the key of a record with no `uuid`.
    name: u64,
    /// Set if the whole log is a subagent's.
    subagent: Option<Subagent>,
    knows_session: bool,
    /// Subagents that write into the main log, by their last record.
    chains: Recent<String>,
    in_sidechain: bool,
    /// A person's prompt is the last word. Esc before any reply leaves no record.
    is_unanswered: bool,
    cwd: Repeated,
    version: Repeated,
    tools: tools::Tools,
}

impl Decoder for Claude {
    fn record(&mut self, record: Value, facts: &mut Facts) {
        let [kind, uuid, at, sidechain, message] =
            record.hot_fields(["type", "uuid", "timestamp", "isSidechain", "message"]);
        let known =
            kind.text().among(&["assistant", "user", "attachment", "system", "call-started", "cost-state"]);
        let attached = match known {
            Some("attachment") => {
                record.get("attachment").get("type").text().among(&["queued_command", "max_turns_reached"])
            }
            _ => None,
        };
        let matters = match known {
            // Most are only context. They may still give the directory, or be a link in a chain.
            Some("attachment") => attached.is_some() || self.cwd.0.is_none() || sidechain.is_true(),
            other => matches!(other, Some("assistant" | "user" | "system")),
        };
        if matters {
            self.begin(record, [uuid, at, sidechain], facts);
        }
        let [content] = message.hot_fields(["content"]);
        match known {
            Some("assistant") => self.assistant(record, message, content, facts),
            Some("user") => self.user(record, content, facts),
            Some("attachment") if attached == Some("queued_command") => self.queued(record, facts),
            Some("attachment") => facts.extend(attached.map(|_| Fact::LimitReached)),
            Some("system") => system(record, facts),
            Some("call-started") => {
                self.is_unanswered = false;
                facts.push(Fact::Record { at: at.text().time(), key: 0 });
                facts.extend(key(record.get("toolUseId")).map(Fact::Approved));
            }
            Some("cost-state") => {
                facts.extend(std::mem::take(&mut self.is_unanswered).then_some(Fact::Withdrawn));
                facts.push(Fact::Exited);
            }
            _ if kind.text().among(QUIET_RECORDS).is_some() => {}
            _ => facts.push(unknown("record", kind)),
        }
    }

    fn companion_path(&self, log: &Path) -> Option<PathBuf> {
        self.subagent.is_some().then(|| log.with_extension("meta.json"))
    }

    fn companion(&mut self, content: Companion, facts: &mut Facts) {
        if let (Companion::Json(meta), Some(subagent)) = (content, &self.subagent) {
            let [call, depth] = meta.fields(["toolUseId", "spawnDepth"]);
            let depth = depth.int().and_then(|depth| depth.try_into().ok());
            facts.push(Fact::Actor(Some(Subagent { parent_call: id(call), depth, ..subagent.clone() })));
        }
    }
}

impl Claude {
    /// Says when and by whom a record was written.
    fn begin(&mut self, record: Value, [uuid, at, sidechain]: [Value; 3], facts: &mut Facts) {
        let key = if uuid.is_text() { uuid.text().hash() } else { hash::mix(self.name, at.text().hash()) };
        facts.push(Fact::Record { at: at.text().time(), key });
        if self.cwd.0.is_none() {
            self.locate(record, facts);
        }
        if !self.knows_session {
            let session = id(record.get("sessionId"));
            self.knows_session = session.is_some();
            facts.extend(session.map(Fact::Session));
        }
        if self.subagent.is_none() && (sidechain.is_true() || self.in_sidechain) {
            self.in_sidechain = sidechain.is_true();
            let actor =
                self.in_sidechain.then(|| Subagent { id: self.chain(record, uuid), ..Subagent::default() });
            facts.push(Fact::Actor(actor));
        }
    }

    /// Every record says where the agent works and what version it is. That is read only when it can matter.
    fn locate(&mut self, record: Value, facts: &mut Facts) {
        let [cwd, version] = record.fields(["cwd", "version"]);
        facts.extend(self.cwd.changed(cwd, Kept::Path).map(Fact::Directory));
        facts.extend(self.version.changed(version, Kept::Name).map(Fact::Version));
    }

    /// A subagent in the main log may have no id; then the first record of its chain names it.
    fn chain(&mut self, record: Value, uuid: Value) -> String {
        let [agent, parent] = record.fields(["agentId", "parentUuid"]);
        let uuid = id(uuid).unwrap_or_default();
        let name =
            id(agent).or_else(|| self.chains.get(key(parent)?).cloned()).unwrap_or_else(|| uuid.clone());
        self.chains.put(&uuid, name.clone());
        name
    }

    fn assistant(&mut self, record: Value, message: Value, content: Value, facts: &mut Facts) {
        self.is_unanswered = false;
        let mut replied = true;
        for block in content.items() {
            let [name] = block.hot_fields(["type"]);
            let kind = name.text().among(&["text", "tool_use", "thinking", "redacted_thinking"]);
            replied = kind == Some("text");
            match kind {
                Some("tool_use") => {
                    let call = tools::call(block, facts);
                    if call.path().is_some_and(|path| !paths::is_absolute(path)) {
                        self.locate(record, facts);
                    }
                    facts.push(Fact::CallBegan(call));
                }
                Some("text") => {}
                None => facts.push(unknown("record", name)),
                Some(_) => facts.push(Fact::Thought {
                    id: None,
                    duration: millis(record.get("thinkingDurationMs").int()),
                }),
            }
        }
        if !replied {
            return;
        }
        facts.push(
            match message.get("stop_reason").text().among(&[
                "tool_use",
                "end_turn",
                "stop_sequence",
                "refusal",
            ]) {
                // Also after an API error: a cut stream that had delivered a call does not end the turn.
                Some("tool_use") => Fact::Working,
                _ if record.get("isApiErrorMessage").is_true() => {
                    let quoted = || text_of(content).after("API Error: ")?.int();
                    Fact::ApiFailed(record.get("apiErrorStatus").int().or_else(quoted))
                }
                Some(_) => Fact::TurnEnded(Status::Ok, None),
                None => Fact::Replied,
            },
        );
    }

    fn user(&mut self, record: Value, content: Value, facts: &mut Facts) {
        let mut answered = false;
        for block in content.items() {
            answered |= self.tools.result(record, block, facts);
        }
        if answered || !content.exists() {
            return;
        }
        // Blocks of another kind may be results under a new name, which nobody typed.
        let kind = content.first().get("type");
        if kind.exists() && kind.text().among(&["text", "image", "document"]).is_none() {
            return facts.push(unknown("record", kind));
        }
        self.locate(record, facts);
        self.prompt(record, text_of(content), facts);
    }

    /// Most `user` records that answer no call were not typed either; a tag or a flag tells.
    fn prompt(&mut self, record: Value, text: Text, facts: &mut Facts) {
        let [meta, summary, origin] = record.fields(["isMeta", "isCompactSummary", "origin"]);
        let origin = origin.get("kind");
        let by_person = origin.text().is("human");
        if !by_person && text.starts_with("<task-notification") {
            self.tools.notifications(record, text, facts);
            facts.push(Fact::Notified);
        } else if !by_person && text.starts_with("[Request interrupted") {
            facts.push(Fact::TurnEnded(Status::Interrupted, None));
        } else if meta.is_true() || summary.is_true() {
            // Put there by Claude Code itself.
        } else if by_person {
            self.is_unanswered = true;
            facts.extend([Fact::TurnBegan, Fact::Typed]);
        } else if origin.exists() {
            facts.push(Fact::TurnBegan);
        } else if text.starts_with_any(&["<command-name>", "<bash-input>"]) {
            facts.push(Fact::Typed);
        } else if !text.starts_with_any(&["<local-command-", "<bash-stdout", "<bash-stderr"]) {
            facts.extend([Fact::TurnBegan, Fact::Typed]);
        }
    }

    /// What came in during a turn.
    #[cold]
    fn queued(&mut self, record: Value, facts: &mut Facts) {
        let [mode, prompt, origin, meta] =
            record.get("attachment").fields(["commandMode", "prompt", "origin", "isMeta"]);
        let by_person = !meta.is_true() && (!origin.exists() || origin.get("kind").text().is("human"));
        if text_of(prompt).starts_with("<task-notification") {
            self.tools.notifications(record, text_of(prompt), facts);
        } else if by_person && mode.text().is("prompt") {
            facts.push(Fact::Typed);
        }
    }
}

fn system(record: Value, facts: &mut Facts) {
    match record.get("subtype").text().among(&["turn_duration", "compact_boundary", "local_command"]) {
        Some("turn_duration") => facts.push(Fact::TurnEnded(Status::Ok, None)),
        Some("compact_boundary") => {
            let [before, after] = record.get("compactMetadata").fields(["preTokens", "postTokens"]);
            facts.push(Fact::Compacted { tokens_dropped: tokens_dropped(before, after) });
        }
        Some(_) if record.get("content").text().starts_with("<command-") => facts.push(Fact::Typed),
        _ => {}
    }
}
