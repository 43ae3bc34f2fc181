//! `agentwatch events`: each kind that a log holds, for a person and for a program.

use crate::json::{Json, quoted};
use crate::layout::dated;
use crate::logs::{CANARY, Claude, Codex, Log, PROJECT};
use crate::sandbox::{Ran, Sandbox};
use agentwatch::model::event::EventKind;

/// Sets the clock to so many seconds past the session's start.
fn at(log: &Log, seconds: f32) -> &Log {
    log.at(&format!("2024-08-06T09:41:{seconds:06.3}Z"))
}

/// The text form, without the day rule, the clocks and the project.
fn text(sandbox: &Sandbox, flags: &str) -> String {
    sandbox
        .ok(&format!("events {flags}"))
        .out
        .lines()
        .skip(1)
        .map(|line| format!("{}\n", &line[24..]))
        .collect()
}

/// A session with an event of every kind that is logged.
fn eventful(sandbox: &Sandbox) -> Log {
    let log = dated(sandbox, Claude, PROJECT);
    let clone = "git clone https://example.com/acme/lib.git";
    let thinking = format!(
        r#""message":{{"content":[{{"type":"thinking","thinking":"{CANARY}"}}]}},"thinkingDurationMs":1500"#
    );
    let records = [
        log.prompt(),
        log.record("assistant", &thinking),
        at(&log, 2.0).call(clone),
        at(&log, 6.5).result(clone, 128),
        log.read("/etc/hosts"),
        log.edit(&format!("{PROJECT}/src/a.py")),
        log.record(
            "system",
            r#""subtype":"compact_boundary","compactMetadata":{"preTokens":9000,"postTokens":1000}"#,
        ),
        at(&log, 12.0).api_error(529),
    ];
    log.append(records.concat());
    log
}

#[test]
fn the_text_form_has_durations_exit_codes_and_line_counts() {
    let sandbox = Sandbox::new();
    eventful(&sandbox);
    let wanted = "\
turn_start    you
thinking      (1.5s)
tool_start    Bash
command_start git clone https://example.com/acme/lib.git
repo_clone    https://example.com/acme/lib.git (starting)
command_end   git clone https://example.com/acme/lib.git (exit 128, 4.5s)
repo_clone    https://example.com/acme/lib.git (error)
tool_end      Bash (error, 4.5s)
tool_start    Read /etc/hosts
file_read     /etc/hosts
tool_end      Read (ok, 0ms)
tool_start    Edit src/a.py
file_change   src/a.py (edit, +1 -1)
tool_end      Edit (ok, 0ms)
compact       compacted, 8,000 tokens dropped
api_error     api error 529
turn_end      (error, 12s)
";
    assert_eq!(text(&sandbox, ""), wanted);
}

#[test]
fn each_kind_has_the_common_fields_and_exactly_its_own() {
    let sandbox = Sandbox::new();
    let log = eventful(&sandbox);
    let common =
        format!(r#""project":"api-server","cwd":"{PROJECT}","session":"{}","source":"claude""#, log.session);
    let clone = "git clone https://example.com/acme/lib.git";
    let (command, call) =
        (format!(r#""command":"{clone}""#), format!(r#""tool_use_id":"{}""#, log.call_id(clone)));
    for kind in EventKind::ALL.iter().filter(|&&kind| kind < EventKind::StateChange) {
        let first = sandbox.ok(&format!("events --json --kind {}", kind.name())).objects().remove(0);
        let (second, own) = match kind {
            EventKind::TurnStart => ("00", String::new()),
            EventKind::Thinking => (
                "00",
                format!(r#","thinking_id":{},"duration_ms":1500"#, quoted(first.get("thinking_id").unwrap())),
            ),
            EventKind::ToolStart => {
                ("02", format!(r#","tool":"Bash",{call},"input":{{{command}}},"tool_kind":"command""#))
            }
            EventKind::CommandStart => ("02", format!(",{command},{call}")),
            EventKind::RepoClone => {
                ("02", r#","repo":"https://example.com/acme/lib.git","stage":"starting""#.into())
            }
            EventKind::CommandEnd => (
                "06.500000",
                format!(r#",{command},{call},"status":"error","duration_ms":4500,"exit_code":128"#),
            ),
            EventKind::ToolEnd => {
                ("06.500000", format!(r#","tool":"Bash",{call},"status":"error","duration_ms":4500"#))
            }
            EventKind::FileRead => ("06.500000", r#","path":"/etc/hosts""#.into()),
            EventKind::FileChange => (
                "06.500000",
                format!(
                    r#","path":"{PROJECT}/src/a.py","relative_path":"src/a.py","action":"edit","lines_added":1,"lines_removed":1"#
                ),
            ),
            EventKind::Compact => ("06.500000", r#","tokens_dropped":8000"#.into()),
            EventKind::ApiError => ("12", r#","http_status":529"#.into()),
            EventKind::TurnEnd => ("12", r#","status":"error","duration_ms":12000"#.into()),
            _ => panic!("add {kind:?} to the session above"),
        };
        let head = format!(
            r#""at":"2024-08-06T09:41:{second}+00:00","id":"{}","kind":"{}""#,
            &first["id"],
            kind.name()
        );
        assert_eq!(first.to_string(), format!("{{{head},{common}{own}}}"));
    }
}

#[test]
fn a_clone_is_told_from_its_command() {
    for agent in [Claude, Codex] {
        let sandbox = Sandbox::new();
        sandbox.log(
            agent,
            &["cd /srv && gh repo clone acme/lib", "git clone --depth 1 -b dev ../b c", "echo git clone x"],
        );
        let clones = sandbox.ok("events --json --kind repo_clone").objects();
        let clones: Vec<_> = clones.iter().map(|clone| [&clone["repo"], &clone["stage"]]).collect();
        assert_eq!(
            clones,
            [["acme/lib", "starting"], ["acme/lib", "done"], ["../b", "starting"], ["../b", "done"]]
        );
    }
}

#[test]
fn a_subagent_is_indented_by_its_depth_and_names_the_call_that_started_it() {
    let sandbox = Sandbox::new();
    let log = dated(&sandbox, Claude, PROJECT);
    log.append(log.tool("task", "Agent", "") + &at(&log, 9.0).call("last"));
    let child = log.subagent("task", 1);
    child.append(at(&child, 1.0).call("outer") + &child.tool("task", "Agent", ""));
    let grandchild = child.subagent("task", 2);
    grandchild.append(at(&grandchild, 2.0).call("inner"));
    let lines = text(&sandbox, "--kind command_start");
    assert_eq!(lines, "  command_start outer\n    command_start inner\ncommand_start last\n");
    let whose = |event: &Json| {
        ["session", "subagent", "parent_tool_use_id"].map(|key| event.get(key).map(String::from))
    };
    let events = sandbox.ok(&format!("events {} --json --kind command_start", log.session)).objects();
    let wanted = [
        [Some(log.session.clone()), child.subagent.clone(), Some(log.call_id("task"))],
        [Some(log.session.clone()), grandchild.subagent, Some(child.call_id("task"))],
        [Some(log.session.clone()), None, None],
    ];
    assert_eq!(events.iter().map(whose).collect::<Vec<_>>(), wanted);
}

#[test]
fn a_background_command_ends_when_it_really_ends() {
    let sandbox = Sandbox::new();
    let log = dated(&sandbox, Claude, PROJECT);
    log.append(log.call("make") + &log.answer("make", r#""backgroundTaskId":"b1""#));
    let kinds = "--kind tool_end,command_end";
    assert_eq!(text(&sandbox, kinds), "tool_end      Bash (ok, 0ms)\n");
    let notice = format!(
        "<task-notification><task-id>b1</task-id><status>failed</status>\
         <summary>{CANARY} failed with exit code 3</summary></task-notification>"
    );
    log.append(at(&log, 42.0).record("user", &format!(r#""message":{{"content":"{notice}"}}"#)));
    assert_eq!(text(&sandbox, kinds), "tool_end      Bash (ok, 0ms)\ncommand_end   make (exit 3, 42s)\n");
    assert_eq!(sandbox.ok("--once --json").labels(), ["make", "error: make"]);
}

#[test]
fn a_named_session_is_listed_whole_however_old() {
    let sandbox = Sandbox::new();
    sandbox.log(Claude, &["current"]);
    for agent in [Claude, Codex] {
        let old = Log::new(agent, &sandbox.home, PROJECT).began(400 * 86_400, &["first", "second"]);
        for (name, wanted) in [
            ("", &["current"][..]),
            (&old.session, &["first", "second"]),
            (&old.session[28..], &["first", "second"]),
        ] {
            assert_eq!(sandbox.ok(&format!("events {name} --json --kind command_start")).labels(), wanted);
        }
    }
}

#[test]
fn an_ambiguous_session_is_exit_2_with_the_candidates() {
    let sandbox = Sandbox::new();
    let logs = [Claude, Codex].map(|agent| sandbox.log(agent, &["ls"]));
    let ran = Ran::of(&mut sandbox.words("events 7000-8000")).exits(2);
    assert!(ran.out.is_empty() && logs.iter().all(|log| ran.err.contains(&log.session)), "{ran:#?}");
    let narrowed = sandbox.ok("events 7000-8000 --codex --json").objects();
    assert_eq!(narrowed[0]["session"], logs[1].session);
}

#[test]
fn a_deep_subagents_lines_fit_the_window() {
    let sandbox = Sandbox::new();
    let log = dated(&sandbox, Claude, PROJECT);
    log.append(log.tool("task", "Agent", ""));
    let child = log.subagent("task", 5);
    child.append(child.call("make") + &at(&child, 4.5).result("make", 127));
    let out = sandbox.ok_with("events", &[("COLUMNS", "40")]).out;
    assert!(out.lines().all(|line| agentwatch::base::terminal::cells(line) <= 40), "{out}");
}
