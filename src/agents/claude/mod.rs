//! Claude Code: the records that are not about a tool.

mod details;
mod files;
mod pid_file;
#[cfg(test)]
mod tests;
mod tools;

use super::{
    Agent, Companion, Decoder, Facts, Repeated, id, key, millis, record_key, stem, text_of, tokens_dropped,
    unknown,
};
use crate::base::hash::Key;
use crate::base::paths;
use crate::base::recent::Recent;
use crate::json::{Kept, Text, Value};
use crate::model::fact::{Fact, Status, Subagent};
use files::is_named;
use std::path::{Path, PathBuf};

pub const AGENT: Agent = Agent {
    layout: files::LAYOUT,
    help: "only Claude Code; agents' flags add up",
    decoder,
    pid_file: pid_file::read,
};

const RECORDS: &[&str] =
    &["assistant", "user", "attachment", "system", "call-started", "cost-state", "fork-context-ref"];

/// Of these, only the type and the time are read.
#[rustfmt::skip]
const QUIET_RECORDS: &[&str] = &[
    "agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob", "api-request-route",
    "api-request-shape", "atis-latch", "attribution-snapshot", "bridge-session", "content-replacement",
    "custom-title", "declined-call", "file-history-delta", "file-history-snapshot", "frame-link", "last-prompt",
    "mode", "permission-mode", "pr-link", "progress", "queue-operation", "relocated", "summary", "tag",
    "tools-used", "worktree-state",
];

/// How a message from another agent starts. Nothing else marks it.
const FROM_TEAMMATES: &[&str] = &["<teammate-message", "Another Claude session sent a message"];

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
    let folder_session = session.as_ref().filter(|_| holder.is_some()).map(Key::from);
    facts.push(Fact::Actor(subagent.clone()));
    facts.extend(session.map(Fact::Session));
    Box::new(Claude { folder_session, subagent, knows_session, ..Claude::default() })
}

#[derive(Default)]
struct Claude {
    /// For a subagent's log, the session of its folder, until a record names that one. `/branch` copies these
    /// logs into the new session's folder as they are.
    folder_session: Option<Key>,
    /// A forked subagent's log begins with a copy of the call that started it.
    awaits_copied_call: bool,
    /// Set if the whole log is a subagent's.
    subagent: Option<Subagent>,
    knows_session: bool,
    /// Subagents that write into the main log, by their last record.
    chains: Recent<String>,
    in_sidechain: bool,
    cwd: Repeated,
    version: Repeated,
    details: details::Details,
}

impl Decoder for Claude {
    fn record(&mut self, record: Value, facts: &mut Facts) {
        let [kind, uuid, at, sidechain, message, fork, requester] = record.hot_fields([
            "type",
            "uuid",
            "timestamp",
            "isSidechain",
            "message",
            "forkedFrom",
            "requestSessionId",
        ]);
        let known = kind.text().among(RECORDS);
        let attached = match known {
            Some("attachment") => {
                record.get("attachment").get("type").text().among(&["queued_command", "max_turns_reached"])
            }
            _ => None,
        };
        let is_action = attached.is_some() || matches!(known, Some("assistant" | "user" | "system"));
        let at = at.text().time();
        if is_action {
            facts.push(Fact::Record { at, key: record_key(uuid) });
            if self.is_copy(record, known, requester) || fork.exists() {
                facts.push(Fact::Copied);
            }
        } else {
            facts.extend(at.map(Fact::Written));
        }
        // Most attachments are only context. They may still give the directory, or be a link in a chain.
        if is_action || known == Some("attachment") && (self.cwd.0.is_none() || sidechain.is_true()) {
            self.identify(record, uuid, sidechain, facts);
        }
        if is_action && facts.details && !sidechain.is_true() {
            self.details.settings(record, facts);
        }
        if known == Some("assistant") && facts.details {
            self.details.usage(message, facts);
        }
        let [content] = message.hot_fields(["content"]);
        match known {
            Some("assistant") => self.assistant(record, message, content, facts),
            Some("user") => self.user(record, content, facts),
            Some("attachment") if attached == Some("queued_command") => self.queued(record, facts),
            Some("attachment") => facts.extend(attached.map(|_| Fact::LimitReached)),
            Some("system") => system(record, facts),
            Some("call-started") => {
                facts.push(Fact::Record { at, key: Some(0) });
                facts.extend(key(record.get("toolUseId")).map(Fact::Approved));
            }
            Some("cost-state") => facts.push(Fact::Exited),
            Some("fork-context-ref") => self.awaits_copied_call = true,
            _ if kind.text().among(QUIET_RECORDS).is_some() => {}
            _ => facts.push(unknown(kind)),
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
    /// Says where and by whom a record was written.
    fn identify(&mut self, record: Value, uuid: Value, sidechain: Value, facts: &mut Facts) {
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

    /// `requester` is the session that asked the model for this record, where that is logged.
    fn is_copy(&mut self, record: Value, kind: Option<&str>, requester: Value) -> bool {
        let session = || key(record.get("sessionId"));
        self.folder_session.take_if(|folder| session().is_none_or(|named| named == *folder));
        let is_copied_call = kind == Some("assistant") && std::mem::take(&mut self.awaits_copied_call);
        is_copied_call || self.folder_session.is_some() || requester.exists() && key(requester) != session()
    }

    /// Every record says where the agent works and what version it is. That is read only when it can matter.
    fn locate(&mut self, record: Value, facts: &mut Facts) {
        let [cwd, version] = record.fields(["cwd", "version"]);
        facts.extend(self.cwd.changed(cwd, Kept::Path).map(Fact::Directory));
        if let Some(version) = self.version.changed(version, Kept::Name) {
            if version.starts_with("1.") {
                facts.push(Fact::RestampsCopies);
            }
            facts.push(Fact::Version(version));
        }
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
        let mut replied = true;
        for block in content.items() {
            let [name] = block.hot_fields(["type"]);
            let kind = name.text().among(&["text", "tool_use", "thinking", "redacted_thinking"]);
            replied = kind == Some("text");
            match kind {
                Some("tool_use") => {
                    let call = tools::call(block, facts);
                    if call.command().is_some() || call.path().is_some_and(|path| !paths::is_absolute(path)) {
                        self.locate(record, facts);
                    }
                    facts.push(Fact::CallBegan(call));
                }
                Some("text") => {}
                None => facts.push(unknown(name)),
                Some(_) => facts.push(Fact::Thought {
                    id: None,
                    duration: millis(record.get("thinkingDurationMs").int()),
                }),
            }
        }
        if !replied {
            return;
        }
        let stop =
            message.get("stop_reason").text().among(&["tool_use", "end_turn", "stop_sequence", "refusal"]);
        facts.push(match stop {
            // Also after an API error: a cut stream that had delivered a call does not end the turn.
            Some("tool_use") => Fact::Working,
            _ if record.get("isApiErrorMessage").is_true() => {
                let quoted = || text_of(content).after("API Error: ")?.int();
                Fact::ApiFailed(record.get("apiErrorStatus").int().or_else(quoted))
            }
            // It is tried again.
            Some("refusal") => Fact::Working,
            Some(_) => Fact::TurnEnded(Status::Ok, None),
            None => Fact::Replied,
        });
    }

    fn user(&mut self, record: Value, content: Value, facts: &mut Facts) {
        let mut answered = false;
        for block in content.items() {
            answered |= tools::result(record, block, facts);
        }
        if answered || !content.exists() {
            return;
        }
        // Blocks of another kind may be results under a new name, which nobody typed.
        let kind = content.first().get("type");
        if kind.exists() && kind.text().among(&["text", "image", "document"]).is_none() {
            return facts.push(unknown(kind));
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
            tools::notifications(text, facts);
            facts.push(Fact::Notified);
        } else if !by_person && text.starts_with("[Request interrupted") {
            facts.push(Fact::TurnEnded(Status::Interrupted, None));
        } else if meta.is_true() || summary.is_true() {
            // Put there by Claude Code itself.
        } else if text.starts_with_any(FROM_TEAMMATES) && !by_person {
            facts.push(Fact::TurnBegan);
        } else if by_person {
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
            tools::notifications(text_of(prompt), facts);
        } else if by_person && mode.text().is("prompt") && !text_of(prompt).starts_with_any(FROM_TEAMMATES) {
            facts.push(Fact::Typed);
        }
    }
}

fn system(record: Value, facts: &mut Facts) {
    match record.get("subtype").text().among(&["turn_duration", "compact_boundary", "local_command"]) {
        Some("turn_duration") => facts.push(Fact::TurnEnded(Status::Ok, None)),
        Some("compact_boundary") => {
            let [trigger, before, after] =
                record.get("compactMetadata").fields(["trigger", "preTokens", "postTokens"]);
            if trigger.text().is("manual") {
                facts.push(Fact::AtPrompt);
            }
            facts.push(Fact::Compacted { tokens_dropped: tokens_dropped(before, after) });
        }
        Some(_) if record.get("content").text().starts_with("<command-") => facts.push(Fact::Typed),
        _ => {}
    }
}
