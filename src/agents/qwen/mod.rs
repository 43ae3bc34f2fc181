//! Qwen Code: a log per session and per subagent, and the file in which its terminal UI leaves its pid.

mod calls;
mod telemetry;
#[cfg(test)]
mod tests;

use super::{
    Agent, Companion, Decoder, Facts, Repeated, id, name, path, record_key, stem, tokens, tokens_dropped,
    unknown,
};
use crate::base::time::Time;
use crate::json::{Kept, Value};
use crate::logs::{Layout, Role};
use crate::model::fact::{Fact, Settings, Status, Subagent, Usage};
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

fn holds_subagents(folder: &Path) -> bool {
    folder.parent().is_some_and(|parent| parent.ends_with("subagents"))
}

fn role(folder: &Path, name: &str) -> Option<Role> {
    let in_chats = folder.ancestors().take(2).any(|folder| folder.ends_with("chats"));
    if name.ends_with(".jsonl") || name.ends_with(".telemetry.json") {
        (in_chats || holds_subagents(folder) && name.ends_with(".jsonl")).then_some(Role::Log)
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
    if let Some(session) = stem(log).strip_suffix(".telemetry") {
        facts.push(Fact::Session(session.into()));
        return Box::new(telemetry::Telemetry::default());
    }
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
    branch: Repeated,
    /// A subagent's records do not name its model.
    model: Option<String>,
    failing: telemetry::Failing,
    calls: calls::Calls,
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
            Some("assistant") => {
                if facts.details {
                    self.response_details(record, facts);
                }
                self.assistant(parts, facts);
            }
            Some("tool_result") => parts.items().for_each(|part| self.calls.result(record, part, facts)),
            Some(_) => self.prompt(record, parts, facts),
            None => facts.push(unknown(kind)),
        }
        self.failing.clear();
    }

    fn companion_path(&self, log: &Path) -> Option<PathBuf> {
        self.subagent.is_some().then(|| log.with_extension("meta.json"))
    }

    fn companion(&mut self, content: Companion, facts: &mut Facts) {
        if let (Companion::Json(meta), Some(subagent)) = (content, &mut self.subagent) {
            let [call, depth] = meta.fields(["toolUseId", "depth"]);
            self.model = name(meta.get("persistedCliFlags").get("model"));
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
            Some("ui_telemetry") => {
                if let Some(error) = self.failing.new_error(payload.get("uiEvent")) {
                    error.tell(self.subagent.clone(), facts);
                }
            }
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

    /// A subagent's calls come in a record of their own, which opens its turn again.
    fn assistant(&mut self, parts: Value, facts: &mut Facts) {
        facts.push(Fact::Working);
        if parts.items().any(|part| part.get("thought").is_true()) {
            facts.push(Fact::Thought { id: None, duration: None });
        }
        let calls = || parts.items().map(|part| part.get("functionCall")).filter(|call| call.exists());
        if calls().next().is_none() {
            facts.push(Fact::TurnEnded(Status::Ok, None));
        }
        calls().for_each(|request| self.calls.call(request, facts));
    }

    fn prompt(&mut self, record: Value, parts: Value, facts: &mut Facts) {
        let [provenance, subtype, context] = record.fields(["provenance", "subtype", "executionContext"]);
        let mode = context.get("approvalMode");
        if context.exists() {
            self.calls.asks_approval = mode.text().is("default");
        }
        if facts.details {
            let branch = self.branch.changed(record.get("gitBranch"), Kept::Name);
            facts.push(Fact::Settings(Settings { branch, mode: name(mode) }));
        }
        facts.push(Fact::TurnBegan);
        if provenance.text().is("real_user") || !provenance.or(subtype).exists() {
            facts.push(Fact::Typed);
        } else {
            parts.items().for_each(|part| calls::notifications(part.get("text").text(), facts));
        }
    }

    fn response_details(&mut self, record: Value, facts: &mut Facts) {
        let [branch, model, usage] = record.fields(["gitBranch", "model", "usageMetadata"]);
        if let branch @ Some(_) = self.branch.changed(branch, Kept::Name) {
            facts.push(Fact::Settings(Settings { branch, mode: None }));
        }
        let [prompt, cache_read, answer, thinking, total] = usage
            .fields([
                "promptTokenCount",
                "cachedContentTokenCount",
                "candidatesTokenCount",
                "thoughtsTokenCount",
                "totalTokenCount",
            ])
            .map(tokens);
        // Only the total says whether this provider counts thinking apart from the answer.
        let output = if total == prompt + answer + thinking { answer + thinking } else { answer };
        if prompt + output > 0 {
            let model = name(model).or_else(|| self.model.clone());
            facts.used(Usage::of_prompt(model, [prompt, cache_read, 0, output]), prompt);
        }
    }
}
