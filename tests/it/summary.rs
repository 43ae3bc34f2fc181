//! `agentwatch summary`

use crate::json::Json;
use crate::logs::{Claude, Codex, Log, PROJECT, fresh_id};
use crate::privacy::crowded;
use crate::sandbox::Sandbox;
use std::collections::BTreeMap;

/// Claude Code's records, on the branch `fix-login` and in this mode.
pub fn set(records: &str, mode: &str) -> String {
    records.replace(r#""uuid":"#, &format!(r#""gitBranch":"fix-login","permissionMode":"{mode}","uuid":"#))
}

/// Claude Code's record of a response, with its input, cache read, cache write and output tokens.
pub fn used(record: &str, model: &str, [input, read, write, output]: [u64; 4]) -> String {
    let usage = format!(
        r#""input_tokens":{input},"cache_read_input_tokens":{read},"cache_creation_input_tokens":{write},"output_tokens":{output}"#
    );
    let fields = format!(r#""id":"msg_{}","model":"{model}","usage":{{{usage}}},"#, fresh_id());
    record.replacen(r#""message":{"#, &format!(r#""message":{{{fields}"#), 1)
}

/// Two sessions of one project on 2026-08-04. The Codex session ends first.
fn days_work(sandbox: &Sandbox) -> [Log; 2] {
    let [log, other] = [Claude, Codex].map(|agent| Log::new(agent, &sandbox.home, PROJECT));
    let mut work = log.at("2026-08-04T09:12:00Z").prompt();
    for (command, code) in [("make test", 1), ("make lint", 2), ("make lint", 2), ("make lint", 0)] {
        work += &log.ran(command, code);
    }
    for path in ["/tmp/a.py", "README.md", "src/auth.py", "src/auth.py", "/home/dev/.bashrc"] {
        work += &log.edit(&if path.starts_with('/') { path.into() } else { format!("{PROJECT}/{path}") });
    }
    work += &log.tool("fetch", "WebFetch", r#""url":"https://docs.example.com/a""#);
    work += &log.failure("fetch", "no");
    work += &used(&log.at("2026-08-04T11:22:00Z").reply(), "big", [5, 31_000_000, 70, 240_000]);
    log.append(set(&work, "plan"));
    other.append(other.at("2026-08-04T10:00:00Z").header() + &other.prompt());
    other.append(other.edit(&format!("{PROJECT}/src/auth.py")));
    other.append(other.at("2026-08-04T10:13:00Z").edit(&format!("{PROJECT}/README.md")));
    [log, other]
}

#[test]
fn the_text_fits_any_width() {
    let sandbox = Sandbox::new();
    let [log, other] = days_work(&sandbox);
    let wide = "\
api-server  CODEX-ID  codex  2026-08-04 10:00 to 10:13
  1 turn, 0 commands, 0 errors
  changed  2 files +2 -2: src/auth.py, README.md
  shared   src/auth.py, also by CLAUDEID

api-server  CLAUDEID  claude  2026-08-04 09:12 to 11:22  plan  fix-login
  1 turn, 4 commands, 4 errors; 31M tokens in, 240k out
  changed  4 files +5 -5: src/auth.py, README.md
  outside  /home/dev/.bashrc, /tmp/a.py
  shared   src/auth.py, also by CODEX-ID
  failed   2× make lint, make test, fetch docs.example.com
  calls    fetch docs.example.com
";
    let narrow = "\
api-server  CLAUDEID  claude
  2026-08-04 09:12 to 11:22  plan
  fix-login
  1 turn, 4 commands, 4 errors;
  31M tokens in, 240k out
  changed  4 files +5 -5: src/auth.py, …
  outside  /home/dev/.bashrc, /tmp/a.py
  shared   src/auth.py, also by CODEX-ID
  failed   2× make lint, make test, …
  calls    fetch docs.example.com
";
    let shown = |columns: usize| {
        let ran = sandbox.ok_with("summary --since 2020-01-01", &[("COLUMNS", &columns.to_string())]);
        assert!(ran.lines().iter().all(|line| line.chars().count() <= columns), "{}", ran.out);
        [(&log, "CLAUDEID"), (&other, "CODEX-ID")].iter().fold(ran.out, |out, (log, name)| {
            out.replace(&log.session[..8], name).replace(&log.session[28..], name)
        })
    };
    assert_eq!(shown(80), wide);
    assert_eq!(shown(40).split_once("\n\n").unwrap().1, narrow);
    (1..30).for_each(|columns| _ = shown(columns));
}

#[test]
fn the_json_is_complete() {
    let sandbox = Sandbox::new();
    let [log, other] = days_work(&sandbox);
    let file = |path: &str, lines, outside, also: &str| {
        format!(
            r#"{{"path": "{path}", "action": "edit", "lines_added": {lines}, "lines_removed": {lines}, "outside": {outside}, "also": [{also}]}}"#
        )
    };
    let files = [
        file("/tmp/a.py", 1, true, ""),
        file("/home/dev/api-server/README.md", 1, false, ""),
        file("/home/dev/api-server/src/auth.py", 2, false, &format!(r#""{}""#, other.session)),
        file("/home/dev/.bashrc", 1, true, ""),
    ];
    let wanted = [
        &format!(r#"{{"session": "{}", "source": "claude", "project": "api-server""#, log.session),
        r#""cwd": "/home/dev/api-server", "start": "2026-08-04T09:12:00+00:00", "end": "2026-08-04T11:22:00+00:00""#,
        r#""branch": "fix-login", "modes": ["plan"], "turns": 1, "commands": 4, "errors": 4"#,
        &format!(r#""files": [{}]"#, files.join(", ")),
        r#""failures": [{"text": "make lint", "count": 2}, {"text": "make test", "count": 1}, {"text": "WebFetch", "count": 1}]"#,
        r#""calls": [{"text": "fetch docs.example.com", "count": 1}]"#,
        r#""tokens": [{"model": "big", "input": 5, "cache_read": 31000000, "cache_write": 70, "output": 240000}]}"#,
    ];
    assert_eq!(sandbox.ok("summary --json --since 2020-01-01").lines()[1], wanted.join(", "));
}

#[test]
fn the_window_is_today_unless_a_session_is_named() {
    let sandbox = Sandbox::new();
    let old = Log::new(Claude, &sandbox.home, "/home/dev/old").began(7 * 86_400, &["make"]);
    let empty = sandbox.ok("summary");
    assert!(empty.out.is_empty() && empty.err.contains("nothing has happened today"), "{empty:?}");
    // From a little ahead, so that midnight cannot come between the record and the run.
    let new = Log::new(Codex, &sandbox.home, "/home/dev/new");
    new.clock.set(Some(agentwatch::base::time::Time::now() + std::time::Duration::from_secs(30)));
    new.begin(&["make"]).date();
    for (flags, wanted) in [
        ("", "new"),
        ("--since 8d", "old new"),
        ("--since 8d --until 6d", "old"),
        ("--since 8d --claude", "old"),
        ("--since 8d --project new", "new"),
        (&old.session, "old"),
        (&format!("{} --since 1d", old.session), ""),
    ] {
        let rows = sandbox.ok(&format!("summary --json {flags}")).objects();
        assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["project"])).join(" "), wanted, "{flags}");
    }
    for (args, reason) in [
        (&["summary", "nothing"][..], "no session has 'nothing'"),
        (&["summary", "a", "--session", "a"], "not both"),
        (&["summary", "a", "b"], "unexpected argument 'b'"),
        (&["summary", "--until", "2d"], "give --since too"),
    ] {
        assert!(sandbox.run(args).exits(2).err.contains(reason), "{args:?}");
    }
}

fn list<'a>(object: &'a Json, key: &str) -> &'a [Json] {
    let Json::Object(members) = object else { panic!("{object}") };
    let Some((_, Json::List(items))) = members.iter().find(|(name, _)| name == key) else { panic!("{key}") };
    items
}

#[test]
fn it_adds_up_to_the_feed_and_the_usage_events_on_every_fixture() {
    let sandbox = crowded();
    let objects = |line: &str| sandbox.ok(&format!("{line} --json --since 2020-01-01")).objects();
    let (mut summed, mut streamed) = (BTreeMap::new(), BTreeMap::new());
    let add = |sums: &mut BTreeMap<String, i64>, whose: &Json, what: &[&str], count: &str| {
        if count != "0" {
            *sums.entry(format!("{} {what:?}", &whose["session"])).or_default() +=
                count.parse::<i64>().unwrap();
        }
    };
    let counts = ["input", "cache_read", "cache_write", "output"];
    for row in objects("summary") {
        add(&mut summed, &row, &["turn"], &row["turns"]);
        add(&mut summed, &row, &["cmd"], &row["commands"]);
        add(&mut summed, &row, &["error"], &row["errors"]);
        for (key, kind) in [("failures", "error"), ("calls", "call")] {
            list(&row, key).iter().for_each(|it| add(&mut summed, &row, &[kind, &it["text"]], &it["count"]));
        }
        for model in list(&row, "tokens") {
            counts.iter().for_each(|&key| add(&mut summed, &row, &[&model["model"], key], &model[key]));
        }
    }
    for line in objects("--once --only turn,cmd,error") {
        add(&mut streamed, &line, &[&line["kind"]], "1");
    }
    for line in objects("--once --only error,call") {
        add(&mut streamed, &line, &[&line["kind"], &line["text"]], "1");
    }
    for event in objects("events --kind usage") {
        counts.iter().for_each(|&key| add(&mut streamed, &event, &[&event["model"], key], &event[key]));
    }
    assert!(summed.len() > 100);
    assert_eq!(summed, streamed);
}

#[test]
fn text_from_a_log_stays_text() {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Claude, &[]);
    let odd = "\x1b[2J##[error]\u{202e}";
    let work = log.prompt() + &log.ran(&format!("make {odd}"), 1) + &log.edit(&format!("/etc/{odd}"));
    log.append(work + &log.edit(&format!("{PROJECT}/{odd}")));
    for line in ["summary --since 1h", "summary --since 1h --raw", "summary --since 1h --json"] {
        let out = sandbox.ok(line).out;
        assert_eq!(out.matches("[error]").count(), 3, "{out}");
        assert!(!out.contains(['\x1b', '\u{202e}']) && !out.contains("##["), "{out}");
    }
}
