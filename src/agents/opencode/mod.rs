//! OpenCode, and Kilo, whose rows are those of OpenCode 1: one database for all sessions.
//!
//! Version 1 has a row per message and per part; version 2 holds the parts in the message's row. A message
//! comes by again until it is final, so each thing in it is told only the first time.

mod calls;

use super::{Agent, Decoder, Facts, Repeated, name, tokens, unknown};
use crate::base::hash::{self, IdSet};
use crate::base::time::Time;
use crate::json::{Kept, Text, Value};
use crate::logs::{Columns, Description, Layout, Name, Names, Role, Row, Session};
use crate::model::fact::{End, Fact, Settings, Status, Subagent, Unknown, Usage};
use std::path::Path;

pub const AGENT: Agent = Agent {
    layout: Layout {
        agent: "opencode",
        folders: &[".local/share/opencode"],
        variables: &[("XDG_DATA_HOME", &["opencode"]), ("OPENCODE_DB", &[""])],
        skips,
        role: |folder, name| role("opencode", folder, name),
    },
    help: "only OpenCode",
    decoder: |_, _| Box::new(OpenCode::default()),
    pid_file: |_, _| None,
};

pub const KILO: Agent = Agent {
    layout: Layout {
        agent: "kilo",
        folders: &[".local/share/kilo"],
        variables: &[("XDG_DATA_HOME", &["kilo"])],
        skips,
        role: |folder, name| role("kilo", folder, name),
    },
    help: "only Kilo",
    ..AGENT
};

const fn table(table: &'static str, id_prefix: &'static str, key: &'static str) -> Name {
    Name { table, id_prefix, key }
}

static DATABASE: Description = Description {
    versions: &[
        Names {
            sessions: table("session", "ses", "id"),
            messages: table("message", "msg", "session_id"),
            parts: Some(table("part", "prt", "message_id")),
        },
        Names {
            sessions: table("session_v2", "ses", "id"),
            messages: table("session_message", "msg", "session_id"),
            parts: None,
        },
    ],
    columns: Columns {
        id: "id",
        created: "time_created",
        updated: "time_updated",
        kind: "type",
        data: "data",
        parent: "parent_id",
        directory: "directory",
        version: "version",
    },
    is_unanswered: |kind, data| match kind_of(kind, data).among(&["idle", "assistant"]) {
        Some("assistant") => !data.get("error").exists() && !is_answer(data),
        idle => idle.is_none(),
    },
};

#[rustfmt::skip]
const MESSAGES: &[&str] = &[
    "assistant", "user", "idle", "shell", "synthetic", "compaction",
    "system", "agent-switched", "model-switched",
];
#[rustfmt::skip]
const PARTS: &[&str] = &[
    "tool", "reasoning", "text", "subtask",
    "step-start", "step-finish", "patch", "snapshot", "file", "agent", "retry", "compaction",
];
/// The text that version 1 adds for a `!` line.
const SHELL_LINE: &str = "The following tool was executed by the user";

/// Before 1.2, each session was a file in `storage/session/PROJECT/`. No other folder is entered.
fn skips(parent: &Path, name: &str) -> bool {
    !(name == "storage"
        || parent.join(name).ends_with("storage/session")
        || parent.ends_with("storage/session"))
}

fn role(agent: &str, folder: &Path, name: &str) -> Option<Role> {
    let channel = name.strip_prefix(agent).and_then(|rest| rest.strip_suffix(".db"));
    if name.is_empty() || channel.is_some_and(|channel| channel.is_empty() || channel.starts_with('-')) {
        return Some(Role::Database(&DATABASE));
    }
    (name.ends_with(".json") && folder.parent()?.ends_with("storage/session")).then_some(Role::OldLog)
}

fn kind_of<'a>(column: Text<'a>, data: Value<'a>) -> Text<'a> {
    if column.is_empty() { data.get("role").text() } else { column }
}

/// Whether a reply without an error ends its turn, unless it holds a call.
fn is_answer(reply: Value) -> bool {
    let [times, summary, finish] = reply.fields(["time", "summary", "finish"]);
    // Version 2 stamps its own replies as streamed, and ends their turn with a message for that.
    let [completed, streamed] = times.fields(["completed", "streamed"]);
    completed.exists() && !streamed.exists() && !summary.is_true() && !finish.text().is("tool-calls")
}

fn time(millis: Value) -> Option<Time> {
    Time::from_millis(millis.int()?)
}

#[derive(Default)]
struct OpenCode {
    told: IdSet,
    message: Message,
    mode: Repeated,
    /// The last message that was a `!` line. Version 1 logs its command as a reply to it.
    shell_line: Option<u64>,
    /// The last reply failed. Version 2 says so again when it comes to rest.
    has_failed: bool,
    /// The last reply, until it is completed.
    open_reply: Option<u64>,
    /// The time and key of a prompt that was typed during that reply. Its turn begins with the next one.
    queued: Option<(Option<Time>, u64)>,
    /// When the latest message was created.
    latest: Option<Time>,
}

/// The message whose rows are going by.
#[derive(Default)]
struct Message {
    /// Of its id, which an upgrade to version 2 keeps.
    key: u64,
    created: Option<Time>,
    role: Speaker,
    is_open: bool,
    /// A person refused one of its calls, which ends the turn.
    was_refused: bool,
    /// The model will be given a result, whatever reason it gave for stopping.
    has_call: bool,
    /// When it was completed, and what that means. It is told after the parts.
    ending: Option<(Time, Vec<Fact>)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Speaker {
    User,
    Model,
    /// Its parts say nothing of what the agent does.
    #[default]
    Other,
}

/// What can be told of a message, or of a part of it.
#[derive(Clone, Copy)]
enum Stage {
    Begun,
    Approved,
    Spawned,
    Ended,
}

impl Decoder for OpenCode {
    fn record(&mut self, _: Value, _: &mut Facts) {}

    fn row(&mut self, row: Row, facts: &mut Facts) -> bool {
        match row {
            Row::Session(session) => introduce(session, facts),
            Row::Message { id, kind, updated, data } => {
                self.message(id, kind_of(kind, data), updated, data, facts);
                self.note_life(updated, facts);
            }
            Row::Part { updated, data } => {
                self.part(data, facts);
                self.note_life(updated, facts);
            }
            Row::MessageEnd => self.end_message(facts),
        }
        !self.message.is_open
    }
}

fn introduce(session: &Session, facts: &mut Facts) {
    let Session { id, parent, directory, version, created } = session.clone();
    if parent.is_some() {
        facts.push(Fact::Actor(Some(Subagent { id: id.clone(), ..Subagent::default() })));
    }
    facts.extend([Fact::Session(parent.unwrap_or(id)), Fact::Written(created)]);
    facts.extend(directory.map(Fact::Directory));
    facts.extend(version.map(Fact::Version));
}

impl OpenCode {
    /// Starts a record, unless this stage of this part was told before. Part 0 is the message itself.
    fn tells(&mut self, part: u64, stage: Stage, at: Option<Time>, facts: &mut Facts) -> bool {
        let key = hash::mix(self.message.key, part);
        let is_new = self.told.insert(hash::mix(key, stage as u64));
        if is_new {
            facts.push(Fact::Record { at: at.or(self.message.created), key: Some(key) });
        }
        is_new
    }

    /// A reply that is being written shows that the agent lives. Finished rows are saved again for other reasons.
    fn note_life(&self, updated: Time, facts: &mut Facts) {
        if self.message.role == Speaker::Model && self.message.ending.is_none() {
            facts.push(Fact::Written(updated));
        }
    }

    fn message(&mut self, id: Text, kind: Text, updated: Time, data: Value, facts: &mut Facts) {
        let created = time(data.get("time").get("created"));
        self.message = Message { key: id.hash(), created, ..Message::default() };
        self.latest = self.latest.max(created);
        let known = kind.among(MESSAGES);
        match known {
            Some("assistant") => return self.reply(data, facts),
            // In version 1, only its parts say whether a person typed it. They precede the next message.
            Some("user") if data.get("role").exists() => {
                self.message.role = Speaker::User;
                self.message.is_open = created == self.latest;
                return;
            }
            Some("compaction") if data.get("status").text().among(&["completed", "failed"]).is_none() => {
                self.message.is_open = true;
                return;
            }
            _ => {}
        }
        // A compaction is told when it is over, which can be long after it began.
        let at = if known == Some("compaction") { Some(updated) } else { created };
        if !self.tells(0, Stage::Begun, at, facts) {
            return;
        }
        match known {
            Some("user") => self.prompt(facts),
            Some("shell") => facts.push(Fact::Typed),
            Some("idle") => facts.push(match data.get("outcome").text().among(&["failed", "interrupted"]) {
                Some("failed") if !self.has_failed && data.get("error").exists() => {
                    failure(data.get("error"))
                }
                Some("failed") => Fact::TurnEnded(Status::Error, None),
                Some(_) => Fact::TurnEnded(Status::Interrupted, None),
                None => Fact::TurnEnded(Status::Ok, None),
            }),
            Some("synthetic") => {
                let [shell, exit] = data.get("metadata").fields(["shellID", "exit"]);
                if shell.is_text() {
                    let end = exit.int().map_or(End::default(), End::exited);
                    facts.push(Fact::TaskEnded { task: shell.text().key(), early_as: None, end });
                }
            }
            Some("compaction") if data.get("status").text().is("completed") => {
                facts.push(Fact::Compacted { tokens_dropped: None })
            }
            Some(_) => {}
            None => facts.push(Fact::Unknown(Unknown::Record, kind.keep(Kept::Name).unwrap_or_default())),
        }
    }

    fn prompt(&mut self, facts: &mut Facts) {
        (self.has_failed, self.queued) = (false, None);
        facts.extend([Fact::TurnBegan, Fact::Typed]);
    }

    fn reply(&mut self, data: Value, facts: &mut Facts) {
        let [times, parent, summary, error, content] =
            data.fields(["time", "parentID", "summary", "error", "content"]);
        if self.shell_line == Some(parent.text().hash()) {
            return;
        }
        if !summary.is_true() {
            self.message.role = Speaker::Model;
            if self.open_reply != Some(self.message.key)
                && let Some((at, key)) = self.queued.take_if(|(at, _)| *at <= self.message.created)
            {
                // The prompt was shown when it was typed.
                facts.extend([Fact::Record { at, key: Some(key) }, Fact::Copied]);
                self.prompt(facts);
            }
            if self.tells(0, Stage::Begun, None, facts) {
                self.open_reply = Some(self.message.key);
                facts.push(Fact::Working);
                if facts.details
                    && let Some(mode) = self.mode.changed(data.get("agent"), Kept::Name)
                {
                    facts.push(Fact::Settings(Settings { branch: None, mode: Some(mode) }));
                }
            }
        }
        content.items().for_each(|part| self.part(part, facts));
        let Some(completed) = time(times.get("completed")) else {
            self.message.is_open = true;
            return;
        };
        let mut ending = if facts.details { usage(data) } else { Vec::new() };
        if error.exists() {
            ending.push(failure(error));
        } else if summary.is_true() {
            ending.push(Fact::Compacted { tokens_dropped: None });
        } else if is_answer(data) {
            ending.push(Fact::TurnEnded(Status::Ok, None));
        }
        self.message.ending = Some((completed, ending));
    }

    fn part(&mut self, part: Value, facts: &mut Facts) {
        let kind = part.get("type");
        match (kind.text().among(PARTS), self.message.role) {
            (Some("tool"), Speaker::Model) => self.call(part, facts),
            (Some("reasoning"), Speaker::Model) => {
                if let [Some(start), Some(end)] = span(part.get("time"))
                    && self.tells(start.0 as u64, Stage::Ended, Some(end), facts)
                {
                    facts.push(Fact::Thought { id: None, duration: Some(end.since(start)) });
                }
            }
            (Some("text" | "subtask"), Speaker::User) => {
                let is_synthetic = part.get("synthetic").is_true();
                if is_synthetic && !part.get("text").text().starts_with(SHELL_LINE) {
                    return;
                }
                self.message.is_open = false;
                match (self.tells(0, Stage::Begun, None, facts), is_synthetic) {
                    (true, true) => {
                        self.shell_line = Some(self.message.key);
                        facts.push(Fact::Typed);
                    }
                    (true, false) if self.open_reply.is_some() => {
                        self.queued = Some((self.message.created, hash::mix(self.message.key, 0)));
                        facts.push(Fact::Typed);
                    }
                    (true, false) => self.prompt(facts),
                    (false, _) => {}
                }
            }
            (Some(_), _) => {}
            (None, _) => facts.push(unknown(kind)),
        }
    }

    fn end_message(&mut self, facts: &mut Facts) {
        let Some((completed, mut ending)) = self.message.ending.take() else { return };
        if self.tells(0, Stage::Ended, Some(completed), facts) {
            self.open_reply.take_if(|reply| *reply == self.message.key);
            ending.pop_if(|last| self.message.has_call && matches!(last, Fact::TurnEnded(Status::Ok, _)));
            self.has_failed = matches!(ending.last(), Some(Fact::ApiFailed(_)));
            if self.message.was_refused {
                facts.push(Fact::TurnEnded(Status::Interrupted, None));
            }
            facts.extend(ending);
        }
    }
}

/// When a part began and ended, by the names of either version.
fn span(times: Value) -> [Option<Time>; 2] {
    let [start, end, created, ran, completed] = times.fields(["start", "end", "created", "ran", "completed"]);
    [start.or(ran).or(created), end.or(completed)].map(time)
}

fn failure(error: Value) -> Fact {
    let [name, kind, status, data] = error.fields(["name", "type", "status", "data"]);
    match name.or(kind).text().among(&["MessageAbortedError", "aborted"]) {
        Some(_) => Fact::TurnEnded(Status::Interrupted, None),
        None => Fact::ApiFailed(status.or(data.get("statusCode")).int()),
    }
}

fn usage(reply: Value) -> Vec<Fact> {
    let [counts, model_id, model] = reply.fields(["tokens", "modelID", "model"]);
    let [input, output, reasoning, total] =
        counts.fields(["input", "output", "reasoning", "total"]).map(tokens);
    let [cache_read, cache_write] = counts.get("cache").fields(["read", "write"]).map(tokens);
    let prompt = input + cache_read + cache_write;
    // Early versions count the reasoning in the output too, which only the total shows.
    let output = if total == prompt + output { output } else { output + reasoning };
    if prompt + output == 0 {
        return Vec::new();
    }
    let usage = Usage::new(name(model_id.or(model.get("id"))), [input, cache_read, cache_write, output]);
    let context = Fact::Context { model: usage.model.clone(), tokens: prompt };
    vec![Fact::Used(Box::new(usage)), context]
}
