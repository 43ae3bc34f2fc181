//! Writes a session's log as Claude Code 2.1 or Codex 0.177 does.

use crate::random::Random;
use agentwatch::base::hash;
use agentwatch::base::time::Time;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

/// A megabyte of log takes five minutes.
const MICROS_PER_BYTE: i64 = 300;
const LOGS_PER_FOLDER: usize = 200;

const COMMANDS: &[&str] = &[
    "cargo test --workspace 2>&1 | tail -n 40",
    "git status --short && git diff --stat",
    "rg -n \"fn (parse|render)_\" src tests --glob '*.rs' | head -n 50",
    "sed -n '1,220p' src/billing/invoice.rs",
    "cat package.json README.md",
    "cd services/api && DATABASE_URL=postgres://dev:made-up@localhost/api npm run migrate",
    "python3 - <<'EOF'\nimport json\nrows = json.load(open(\"data/rows.json\"))\nprint(len(rows))\nEOF",
    "for file in src/*.ts; do npx prettier --check \"$file\" || echo \"$file\"; done",
];

/// Source code, ready to stand in a JSON string. It can be cut after any `;`.
static CODE: LazyLock<String> = LazyLock::new(|| {
    let words = ["let total ", "= items", ".map(render)", " + count", "self.rows[at] ", "return ", "{ é }, "];
    let mut random = Random(2);
    let line =
        |_| format!(r#"{}{}\n    ;"#, random.text(&words, 5), random.pick(&["", "", "", "", r#"\"id\""#]));
    (0..40_000).map(line).collect()
});

#[derive(Clone, Copy, PartialEq)]
pub enum Agent {
    Claude,
    Codex,
}

pub struct Log {
    pub path: PathBuf,
    agent: Agent,
    file: BufWriter<File>,
    session: String,
    cwd: String,
    /// `None` stamps records with the real time.
    clock: Option<Time>,
    written: usize,
    records: u64,
    responses: u64,
    random: Random,
}

/// The text as it stands between a JSON string's quotes.
fn escape(text: &str) -> String {
    text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n")
}

/// The session id of the log with this number.
pub fn session(number: usize) -> String {
    uuid(hash::mix(1, number as u64))
}

fn uuid(seed: u64) -> String {
    format!("{:08x}-1c2d-7e3f-8a4b-{:012x}", seed >> 32, seed << 16 >> 16)
}

impl Log {
    /// Writes the header and a prompt. The clock reaches `end` after `size` bytes.
    pub fn create(home: &Path, agent: Agent, number: usize, size: usize, end: Time) -> Log {
        let (session, folder) = (session(number), number / LOGS_PER_FOLDER + number % 10 / 2);
        let (month, day) = (1 + folder / 28, 1 + folder % 28);
        let path = home.join(match agent {
            Agent::Claude => format!(".claude/projects/-home-dev-project-{folder}/{session}.jsonl"),
            Agent::Codex => format!(
                ".codex/sessions/2026/{month:02}/{day:02}/rollout-2026-{month:02}-{day:02}T09-00-00-{session}.jsonl"
            ),
        });
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut log = Log {
            file: BufWriter::with_capacity(1 << 16, File::create_new(&path).unwrap()),
            path,
            agent,
            session,
            cwd: format!("/home/dev/project-{folder}"),
            clock: Some(Time(end.0 - size as i64 * MICROS_PER_BYTE)),
            written: 0,
            records: 0,
            responses: 0,
            random: Random(hash::mix(2, number as u64)),
        };
        if agent == Agent::Codex {
            let (id, cwd) = (&log.session, &log.cwd);
            let meta = format!(
                r#""session_id":"{id}","id":"{id}","cwd":"{cwd}","cli_version":"0.177.4","source":"cli","git":{{"branch":"main"}}"#
            );
            log.codex("session_meta", &meta);
        }
        log.prompt();
        log
    }

    /// Writes out what is held, and stamps later records with the real time.
    pub fn flush(&mut self) {
        self.clock = None;
        self.file.flush().unwrap();
    }

    pub fn records(&self) -> u64 {
        self.records
    }

    /// Ordinary work, until the log has `size` bytes.
    pub fn work(&mut self, size: usize) {
        while self.written < size {
            let output = self.code(&[100, 300, 600, 800, 1000, 1200, 1500, 2500, 4000, 7000]);
            match self.random.below(20) {
                0 => {
                    self.end_turn();
                    self.prompt();
                }
                1..=4 => self.think(),
                5..=7 => self.edit(output),
                step => {
                    let command = self.random.pick(COMMANDS);
                    self.run(command, output, u8::from(step == 8));
                }
            }
            self.count_tokens();
        }
    }

    /// A command and its result. The output is already escaped.
    pub fn run(&mut self, command: &str, output: &str, code: u8) {
        let (id, command) = (self.id(), escape(command));
        if self.agent == Agent::Claude {
            self.use_tool(
                &id,
                "Bash",
                &format!(r#""command":"{command}","description":"Run the next step""#),
            );
            let head = if code > 0 { format!(r"Exit code {code}\n") } else { String::new() };
            let detail = format!(r#""stdout":"{output}","stderr":"","interrupted":false,"isImage":false"#);
            return self.tool_result(&id, &(head + output), code > 0, &detail);
        }
        let arguments =
            escape(&format!(r#"{{"cmd":"{command}","workdir":"{}","yield_time_ms":10000}}"#, self.cwd));
        self.response(
            "function_call",
            &format!(r#""name":"exec_command","arguments":"{arguments}","call_id":"{id}""#),
        );
        let status = if code > 0 { "failed" } else { "completed" };
        self.item(&format!(
            r#""type":"CommandExecution","id":"{id}","command":["/bin/bash","-lc","{command}"],"cwd":"file://{}","source":"unified_exec_startup","status":"{status}","aggregated_output":"{output}","exit_code":{code},"duration":{{"secs":0,"nanos":10000000}}"#,
            self.cwd
        ));
        let head = format!(
            r"Chunk ID: ec7c3f\nWall time: 0.0100 seconds\nProcess exited with code {code}\nOutput:\n"
        );
        self.response("function_call_output", &format!(r#""call_id":"{id}","output":"{head}{output}""#));
    }

    fn edit(&mut self, original: &str) {
        let (id, path) = (self.id(), format!("{}/src/part_{}.rs", self.cwd, self.random.below(40)));
        let new = self.code(&[200, 600, 1500]);
        if self.agent == Agent::Claude {
            self.use_tool(
                &id,
                "Edit",
                &format!(r#""file_path":"{path}","old_string":"old","new_string":"{new}""#),
            );
            let lines = new.replace(r"\n", r#"","+"#);
            let detail = format!(
                r#""filePath":"{path}","oldString":"old","newString":"{new}","originalFile":"{original}","structuredPatch":[{{"oldStart":1,"oldLines":1,"newStart":1,"newLines":9,"lines":["-old","+{lines}"]}}]"#
            );
            return self.tool_result(&id, "The file has been updated.", false, &detail);
        }
        let diff = format!(r"-old\n+{}\n", new.replace(r"\n", r"\n+"));
        let patch = format!(r"*** Begin Patch\n*** Update File: {path}\n@@\n{diff}*** End Patch\n");
        self.response(
            "custom_tool_call",
            &format!(r#""name":"apply_patch","input":"{patch}","call_id":"{id}""#),
        );
        self.item(&format!(
            r#""type":"FileChange","id":"{id}","changes":{{"{path}":{{"type":"update","unified_diff":"@@ -1 +1 @@\n{diff}"}}}},"status":"completed""#
        ));
        self.response(
            "custom_tool_call_output",
            &format!(r#""call_id":"{id}","output":"Exit code: 0\nWall time: 0 seconds""#),
        );
    }

    fn think(&mut self) {
        let sealed = "gAAAAABo".repeat(50 + self.random.below(200));
        if self.agent == Agent::Claude {
            return self.assistant(
                &format!(r#""type":"thinking","thinking":"","signature":"{sealed}""#),
                "tool_use",
            );
        }
        self.response(
            "reasoning",
            &format!(r#""id":"{}","summary":[],"encrypted_content":"{sealed}""#, self.id()),
        );
    }

    /// Codex logs each response's tokens twice, with the totals so far. Claude Code's are in the response.
    fn count_tokens(&mut self) {
        if self.agent == Agent::Claude {
            return;
        }
        self.responses += 1;
        let usage = |times: u64| {
            let [input, cached, written, output] = [48_213, 46_080, 1187, 412].map(|count| count * times);
            format!(
                r#"{{"input_tokens":{input},"cached_input_tokens":{cached},"cache_write_input_tokens":{written},"output_tokens":{output},"total_tokens":{}}}"#,
                input + output
            )
        };
        let (id, last, total) = (self.id(), usage(1), usage(self.responses));
        self.codex(
            "token_usage_record",
            &format!(
                r#""response_id":"resp_{id}","model":"a-model","usage":{last},"thread_token_usage":{total}"#
            ),
        );
        let info =
            format!(r#""total_token_usage":{total},"last_token_usage":{last},"model_context_window":258400"#);
        self.codex("event_msg", &format!(r#""type":"token_count","info":{{{info}}}"#));
    }

    fn prompt(&mut self) {
        let text = self.code(&[60, 200, 500]);
        if self.agent == Agent::Claude {
            let message = format!(r#""message":{{"role":"user","content":"{text}"}}"#);
            return self.claude(&format!(
                r#""type":"user",{message},"origin":{{"kind":"human"}},"promptSource":"typed","permissionMode":"acceptEdits""#
            ));
        }
        let id = self.id();
        self.codex("event_msg", &format!(r#""type":"task_started","turn_id":"{id}""#));
        self.codex(
            "turn_context",
            &format!(r#""turn_id":"{id}","cwd":"{}","approval_policy":"never","model":"a-model","sandbox_policy":{{"type":"workspace-write"}}"#, self.cwd),
        );
        self.item(&format!(
            r#""type":"UserMessage","id":"{id}","content":[{{"type":"text","text":"{text}"}}]"#
        ));
    }

    fn end_turn(&mut self) {
        let text = self.code(&[300, 1000, 2000]);
        match self.agent {
            Agent::Claude => self.assistant(&format!(r#""type":"text","text":"{text}""#), "end_turn"),
            Agent::Codex => self.codex(
                "event_msg",
                &format!(r#""type":"task_complete","last_agent_message":"{text}","duration_ms":228"#),
            ),
        }
    }

    fn use_tool(&mut self, id: &str, name: &str, input: &str) {
        self.assistant(
            &format!(r#""type":"tool_use","id":"{id}","name":"{name}","input":{{{input}}}"#),
            "tool_use",
        );
    }

    fn tool_result(&mut self, id: &str, content: &str, failed: bool, detail: &str) {
        self.claude(&format!(
            r#""type":"user","message":{{"role":"user","content":[{{"tool_use_id":"{id}","type":"tool_result","content":"{content}","is_error":{failed}}}]}},"toolUseResult":{{{detail}}}"#
        ));
    }

    fn assistant(&mut self, block: &str, stop: &str) {
        let usage = r#""input_tokens":3,"cache_creation_input_tokens":1187,"cache_read_input_tokens":48213,"output_tokens":412,"service_tier":"standard","cache_creation":{"ephemeral_1h_input_tokens":1187,"ephemeral_5m_input_tokens":0}"#;
        let id = self.id();
        self.claude(&format!(
            r#""message":{{"model":"a-model","id":"msg_{id}","type":"message","role":"assistant","content":[{{{block}}}],"stop_reason":"{stop}","stop_sequence":null,"usage":{{{usage}}}}},"requestId":"req_{id}","type":"assistant""#
        ));
    }

    fn claude(&mut self, body: &str) {
        let parent = self.id();
        self.records += 1;
        let (id, at, cwd, session) = (self.id(), self.stamp(), &self.cwd, &self.session);
        self.write(&format!(
            r#"{{"parentUuid":"{parent}","isSidechain":false,{body},"uuid":"{id}","timestamp":"{at}","userType":"external","entrypoint":"cli","cwd":"{cwd}","sessionId":"{session}","version":"2.1.358","gitBranch":"main"}}"#
        ));
    }

    fn response(&mut self, kind: &str, fields: &str) {
        self.codex("response_item", &format!(r#""type":"{kind}",{fields}"#));
    }

    fn item(&mut self, fields: &str) {
        self.codex(
            "event_msg",
            &format!(r#""type":"item_completed","thread_id":"{}","item":{{{fields}}}"#, self.session),
        );
    }

    fn codex(&mut self, kind: &str, payload: &str) {
        let (at, ordinal) = (self.stamp(), self.records);
        self.records += 1;
        self.write(&format!(
            r#"{{"timestamp":"{at}","ordinal":{ordinal},"type":"{kind}","payload":{{{payload}}}}}"#
        ));
    }

    fn write(&mut self, record: &str) {
        writeln!(self.file, "{record}").unwrap();
        self.written += record.len() + 1;
        self.clock = self.clock.map(|at| Time(at.0 + record.len() as i64 * MICROS_PER_BYTE).min(Time::now()));
    }

    /// An id that no other record has.
    fn id(&self) -> String {
        uuid(hash::mix(hash::of(&self.session), self.records))
    }

    fn stamp(&self) -> String {
        let mut text = String::new();
        // Agents write milliseconds and a `Z`. The odd microsecond makes sure that there are decimals to cut.
        Time(self.clock.unwrap_or_else(Time::now).0 | 1).write_utc(&mut text);
        format!("{}Z", &text[..23])
    }

    /// Escaped text of about one of these lengths.
    fn code(&mut self, lengths: &[usize]) -> &'static str {
        let cut = |at: usize| at + CODE.as_bytes()[at..].iter().position(|&byte| byte == b';').unwrap();
        let start = cut(self.random.below(CODE.len() / 2));
        &CODE[start..cut(start + self.random.pick(lengths))]
    }
}

impl Drop for Log {
    /// Dates the file by its last record.
    fn drop(&mut self) {
        self.file.flush().unwrap();
        if let Some(Time(micros)) = self.clock {
            self.file.get_ref().set_modified(UNIX_EPOCH + Duration::from_micros(micros as u64)).unwrap();
        }
    }
}
