//! Made-up sessions, in the shapes that Claude Code 2.1 and Codex 0.177 write.
//! The builders return records; only `append` and `date` touch the file.

use crate::json::quoted;
use crate::sandbox::{self, Sandbox};
use agentwatch::base::hash;
use agentwatch::base::time::Time;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, UNIX_EPOCH};

pub use Agent::{Claude, Codex};

pub const PROJECT: &str = "/home/dev/api-server";
/// Stands wherever a log holds message text.
pub const CANARY: &str = "CANARY_message_text";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agent {
    Claude,
    Codex,
}

pub struct Log {
    pub agent: Agent,
    pub session: String,
    pub cwd: String,
    pub path: PathBuf,
    /// Set in a subagent's log.
    pub subagent: Option<String>,
    /// The stamp of new records. With none, they are stamped now.
    pub clock: Cell<Option<Time>>,
    /// The id of the latest call about each command or path.
    calls: RefCell<HashMap<String, String>>,
}

/// A version 7 UUID, as Codex's are: they sort by time.
pub fn fresh_id() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let (millis, noise) = (Time::now().0 / 1000, hash::of(COUNT.fetch_add(1, Ordering::Relaxed).to_string()));
    format!("{:08x}-{:04x}-7000-8000-{:012x}", millis >> 16, millis & 0xffff, noise >> 16)
}

/// A time as the agents write it.
pub fn stamp(at: Time) -> String {
    let mut text = String::new();
    at.write_utc(&mut text);
    format!("{}.{:03}Z", &text[..19], at.0 / 1000 % 1000)
}

pub fn set_modified(path: &Path, at: Time) {
    let file = File::options().write(true).open(path).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_micros(at.0 as u64)).unwrap();
}

impl Sandbox {
    /// A session in `PROJECT` that has just run these commands.
    pub fn log(&self, agent: Agent, commands: &[&str]) -> Log {
        Log::new(agent, &self.home, PROJECT).begin(commands)
    }
}

impl Log {
    pub fn new(agent: Agent, home: &Path, cwd: &str) -> Log {
        let (session, folder) = (fresh_id(), cwd.replace(|sign: char| !sign.is_ascii_alphanumeric(), "-"));
        let path = home.join(match agent {
            Claude => format!(".claude/projects/{folder}/{session}.jsonl"),
            Codex => format!(".codex/sessions/2026/08/04/rollout-2026-08-04T09-41-00-{session}.jsonl"),
        });
        let (clock, calls) = Default::default();
        Log { agent, session, cwd: cwd.into(), path, subagent: None, clock, calls }
    }

    /// A Claude Code subagent, started by this log's call about `key`. Its `.meta.json` is written at once.
    pub fn subagent(&self, key: &str, depth: usize) -> Log {
        let id = format!("a{}", &fresh_id()[24..]);
        let folder = if self.subagent.is_some() {
            self.path.parent().unwrap().into()
        } else {
            self.path.with_extension("").join("subagents")
        };
        let (path, call) = (folder.join(format!("agent-{id}.jsonl")), self.call_id(key));
        let meta = format!(r#"{{"description":"{CANARY}","toolUseId":"{call}","spawnDepth":{depth}}}"#);
        sandbox::append(&path.with_extension("meta.json"), meta);
        let (session, clock) = (self.session.clone(), self.clock.clone());
        Log { session, clock, subagent: Some(id), path, ..Log::new(Claude, &folder, &self.cwd) }
    }

    /// Writes the header, and these commands.
    pub fn begin(self, commands: &[&str]) -> Log {
        self.append(commands.iter().fold(self.header(), |all, command| all + &self.ran(command, 0)));
        self
    }

    /// As `begin`, but so many seconds ago, by the stamps and by the file's time.
    pub fn began(self, seconds_ago: u64, commands: &[&str]) -> Log {
        self.ago(seconds_ago);
        let log = self.begin(commands);
        log.date();
        log
    }

    pub fn append(&self, records: impl AsRef<[u8]>) {
        sandbox::append(&self.path, records);
    }

    /// Sets the clock to an ISO 8601 time.
    pub fn at(&self, time: &str) -> &Log {
        self.clock.set(Some(Time::parse(time.as_bytes()).unwrap()));
        self
    }

    pub fn ago(&self, seconds: u64) -> &Log {
        self.clock.set(Some(Time::now() - Duration::from_secs(seconds)));
        self
    }

    /// Gives the file the clock's time, and lets the clock run again.
    pub fn date(&self) {
        set_modified(&self.path, self.clock.take().unwrap_or_else(Time::now));
    }

    pub fn call_id(&self, key: &str) -> String {
        self.calls.borrow()[key].clone()
    }

    fn new_call(&self, key: &str) -> String {
        self.calls.borrow_mut().insert(key.into(), format!("call_{}", &fresh_id()[24..]));
        self.call_id(key)
    }

    /// A record of any type. `fields` are JSON members: the record's own for Claude Code, its payload's for Codex.
    pub fn record(&self, kind: &str, fields: &str) -> String {
        let at = stamp(self.clock.get().unwrap_or_else(Time::now));
        if self.agent == Codex {
            return format!(r#"{{"timestamp":"{at}","type":"{kind}","payload":{{{fields}}}}}"#) + "\n";
        }
        let actor = self.subagent.as_ref().map_or("false".into(), |id| format!(r#"true,"agentId":"{id}""#));
        let (uuid, cwd, session) = (fresh_id(), quoted(&self.cwd), &self.session);
        format!(r#"{{"isSidechain":{actor},"type":"{kind}",{fields},"uuid":"{uuid}","timestamp":"{at}","#)
            + &format!(r#""cwd":{cwd},"sessionId":"{session}","version":"2.1.358"}}"#)
            + "\n"
    }

    /// What a log starts with. It is no line in the feed.
    pub fn header(&self) -> String {
        let (id, cwd) = (&self.session, quoted(&self.cwd));
        match self.agent {
            Claude => self
                .record("attachment", &format!(r#""attachment":{{"type":"skill_listing","content":"{CANARY}"}}"#)),
            Codex => self.record(
                "session_meta",
                &format!(r#""id":"{id}","cwd":{cwd},"cli_version":"0.177.4","source":"cli","base_instructions":{{"text":"{CANARY}"}}"#),
            ),
        }
    }

    /// A person types, and a turn begins.
    pub fn prompt(&self) -> String {
        match self.agent {
            Claude => self.record(
                "user",
                &format!(r#""message":{{"content":"{CANARY}"}},"origin":{{"kind":"human"}}"#),
            ),
            Codex => {
                self.record("event_msg", &format!(r#""type":"task_started","turn_id":"{}""#, fresh_id()))
                    + &self.item("UserMessage", &fresh_id(), &format!(r#""content":[{{"text":"{CANARY}"}}]"#))
            }
        }
    }

    /// The turn ends.
    pub fn reply(&self) -> String {
        match self.agent {
            Claude => self.block(&format!(r#""type":"text","text":"{CANARY}""#), "end_turn"),
            Codex => self
                .record("event_msg", &format!(r#""type":"task_complete","last_agent_message":"{CANARY}""#)),
        }
    }

    /// Exactly one record.
    pub fn call(&self, command: &str) -> String {
        let text = quoted(command);
        match self.agent {
            Claude => self.tool(command, "Bash", &format!(r#""command":{text},"description":"{CANARY}""#)),
            Codex => self.tool(command, "exec_command", &format!(r#""cmd":{text}"#)),
        }
    }

    /// The end of the latest call of that command.
    pub fn result(&self, command: &str, code: i32) -> String {
        let (id, text) = (self.call_id(command), quoted(command));
        match self.agent {
            Claude if code == 0 => {
                self.answer(command, &format!(r#""stdout":"{CANARY}","interrupted":false"#))
            }
            Claude => self.failure(command, &format!("Exit code {code}\n{CANARY}")),
            Codex => {
                let ran = format!(
                    r#""command":["/bin/bash","-lc",{text}],"aggregated_output":"{CANARY}","exit_code":{code}"#
                );
                let output =
                    format!("Wall time: 0.0100 seconds\nProcess exited with code {code}\nOutput:\n{CANARY}");
                self.item("CommandExecution", &id, &ran) + &self.output("function_call_output", &id, &output)
            }
        }
    }

    pub fn ran(&self, command: &str, code: i32) -> String {
        self.call(command) + &self.result(command, code)
    }

    /// One line is replaced, and that succeeds.
    pub fn edit(&self, path: &str) -> String {
        let file = quoted(path);
        if self.agent == Claude {
            let input = format!(r#""file_path":{file},"old_string":"{CANARY}","new_string":"{CANARY}""#);
            let patch =
                format!(r#""filePath":{file},"structuredPatch":[{{"lines":["-{CANARY}","+{CANARY}"]}}]"#);
            return self.tool(path, "Edit", &input) + &self.answer(path, &patch);
        }
        let (id, diff) = (self.new_call(path), format!("@@\n-{CANARY}\n+{CANARY}\n"));
        let patch = quoted(&format!("*** Begin Patch\n*** Update File: {path}\n{diff}*** End Patch\n"));
        let call =
            format!(r#""type":"custom_tool_call","name":"apply_patch","input":{patch},"call_id":"{id}""#);
        let changes = format!(r#""changes":{{{file}:{{"type":"update","unified_diff":{}}}}}"#, quoted(&diff));
        self.record("response_item", &call)
            + &self.item("FileChange", &id, &changes)
            + &self.output("custom_tool_call_output", &id, "Exit code: 0\nWall time: 0 seconds")
    }

    /// Codex reads with `cat`.
    pub fn read(&self, path: &str) -> String {
        match self.agent {
            Claude => {
                self.tool(path, "Read", &format!(r#""file_path":{}"#, quoted(path)))
                    + &self.answer(path, &format!(r#""file":{{"content":"{CANARY}"}}"#))
            }
            Codex => self.ran(&format!("cat {path}"), 0),
        }
    }

    /// A call of any tool, known afterwards by `key`. `input` is JSON members.
    pub fn tool(&self, key: &str, name: &str, input: &str) -> String {
        let (id, input) = (self.new_call(key), format!("{{{input}}}"));
        match self.agent {
            Claude => self.block(
                &format!(r#""type":"tool_use","id":"{id}","name":"{name}","input":{input}"#),
                "tool_use",
            ),
            Codex => self.record(
                "response_item",
                &format!(
                    r#""type":"function_call","name":"{name}","arguments":{},"call_id":"{id}""#,
                    quoted(&input)
                ),
            ),
        }
    }

    /// Claude Code: a call succeeds. `detail` is the members of `toolUseResult`.
    pub fn answer(&self, key: &str, detail: &str) -> String {
        self.record(
            "user",
            &format!(r#"{},"toolUseResult":{{{detail}}}"#, self.tool_result(key, CANARY, false)),
        )
    }

    /// Claude Code: a call fails with this text.
    pub fn failure(&self, key: &str, text: &str) -> String {
        self.record("user", &self.tool_result(key, text, true))
    }

    /// Claude Code: the model's API fails for good.
    pub fn api_error(&self, status: u16) -> String {
        let fields = format!(r#"{{"isApiErrorMessage":true,"apiErrorStatus":{status},"#);
        self.reply().replacen('{', &fields, 1)
    }

    /// Claude Code: the model's record with one block, given as JSON members.
    pub fn block(&self, block: &str, stop_reason: &str) -> String {
        self.record(
            "assistant",
            &format!(r#""message":{{"content":[{{{block}}}],"stop_reason":"{stop_reason}"}}"#),
        )
    }

    fn tool_result(&self, key: &str, text: &str, failed: bool) -> String {
        let (id, text) = (self.call_id(key), quoted(text));
        format!(
            r#""message":{{"content":[{{"tool_use_id":"{id}","type":"tool_result","content":{text},"is_error":{failed}}}]}}"#
        )
    }

    fn item(&self, kind: &str, id: &str, fields: &str) -> String {
        self.record(
            "event_msg",
            &format!(r#""type":"item_completed","item":{{"type":"{kind}","id":"{id}",{fields}}}"#),
        )
    }

    fn output(&self, kind: &str, id: &str, text: &str) -> String {
        self.record(
            "response_item",
            &format!(r#""type":"{kind}","call_id":"{id}","output":{}"#, quoted(text)),
        )
    }
}
