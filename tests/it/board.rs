//! `agentwatch status`, asked once.

use crate::logs::{CANARY, Claude, Codex, Log, PROJECT};
use crate::sandbox::{Sandbox, append};
use crate::summary::{set, used};
use agentwatch::base::time::Time;
use std::fs;

/// A session in each state that a log alone can show, the least urgent first.
fn sessions(sandbox: &Sandbox) -> [Log; 5] {
    // Past the hour, the board's clock moves only by the minute.
    let session = |agent, name: &str, minutes: u64, records: &dyn Fn(&Log) -> String| {
        let log = Log::new(agent, &sandbox.home, &format!("/home/dev/{name}"));
        log.append(log.ago(minutes * 60).header() + &log.prompt() + &records(&log));
        log.date();
        log
    };
    [
        session(Codex, "web", 61, &Log::reply),
        session(Codex, "api-server", 62, &|log| {
            log.call("cd /home/dev/api-server && cargo test --workspace --release")
        }),
        session(Claude, "docs", 63, &|log| log.api_error(429)),
        session(Claude, "infra", 300, &|log| log.call("terraform plan")),
        session(Codex, "shop", 64, &|log| {
            log.record("turn_context", r#""approval_policy":"on-request""#) + &log.call("git push")
        }),
    ]
}

#[test]
fn the_board_puts_the_most_urgent_first_at_any_width() {
    let sandbox = Sandbox::new();
    let logs = sessions(&sandbox);
    let wide = "\
WAITING?  1h04m  shop        ID  codex   approval: git push
STALL?    5h00m  infra       ID  claude  terraform plan
FAILED    1h03m  docs        ID  claude  api error 429
RUNNING   1h02m  api-server  ID  codex   cargo test --workspace --release
IDLE      1h01m  web         ID  codex
";
    let narrow = "\
WAITING? 1h04m shop       git push
STALL?   5h00m infra      terraform plan
FAILED   1h03m docs       api error 429
RUNNING  1h02m api-server cargo test --…
IDLE     1h01m web
";
    let wide = logs
        .iter()
        .rev()
        .fold(wide.to_owned(), |board, log| board.replacen(" ID ", &format!(" {} ", &log.session[28..]), 1));
    for (columns, wanted) in [("200", &*wide), ("", &wide), ("40", narrow)] {
        assert_eq!(
            sandbox.ok_with("status --stale 7200", &[("COLUMNS", columns)]).out,
            wanted,
            "{columns} columns"
        );
    }
}

#[test]
fn a_stale_session_is_listed_for_a_day_if_its_turn_is_open() {
    let sandbox = Sandbox::new();
    for (name, hours, is_over) in [("over", 1, true), ("open", 23, false), ("forgotten", 25, false)] {
        let log = Log::new(Claude, &sandbox.home, name);
        log.append(log.ago(hours * 3600).prompt() + &if is_over { log.reply() } else { log.call("make") });
        log.date();
    }
    let board = sandbox.ok("status --json").objects();
    assert_eq!(
        board.iter().map(|row| [&row["project"], &row["state"]]).collect::<Vec<_>>(),
        [["open", "stall"]]
    );
}

#[test]
fn a_row_in_json_has_every_field_and_counts_its_subagents() {
    let sandbox = Sandbox::new();
    let log = crate::layout::dated(&sandbox, Claude, PROJECT);
    log.append(log.prompt() + &log.tool("task", "Agent", ""));
    let subagent = log.subagent("task", 1);
    subagent.append(subagent.at("2024-08-06T09:41:05Z").prompt() + &subagent.call("make"));
    let wanted = r#"{"session": "ID", "source": "claude", "project": "api-server", "cwd": "/home/dev/api-server", "state": "running", "since": "2024-08-06T09:41:00+00:00", "certain": true, "waiting_for": null, "current": "make", "pid": null, "subagents": 1, "branch": null, "model": null, "mode": null, "context_tokens": null, "context_window": null, "pane": null}"#;
    assert_eq!(sandbox.ok("status --json --stale 9999d").lines(), [wanted.replace("ID", &log.session)]);
    assert!(sandbox.ok("status --stale 9999d").out.ends_with("[1 subagent] make\n"));
}

#[test]
fn an_empty_board_says_where_it_looked() {
    let ran = Sandbox::new().ok("status");
    assert!(
        ran.out.is_empty() && ["no sessions", ".claude", ".codex"].iter().all(|word| ran.err.contains(word)),
        "{ran:#?}"
    );
}

#[test]
fn a_torn_huge_or_foreign_sidecar_changes_no_state() {
    let sandbox = Sandbox::new();
    let (log, pid) = (sandbox.log(Claude, &[]), std::process::id());
    log.append(log.prompt() + &log.call("make"));
    let (path, session) = (sandbox.home.join(format!(".claude/sessions/{pid}.json")), &log.session);
    let state = |sidecar: &str| {
        _ = fs::remove_file(&path);
        append(&path, sidecar);
        let ran = sandbox.ok("status --json");
        assert!(ran.err.is_empty() && !ran.shows(CANARY), "{ran:#?}");
        ran.objects().iter().map(|row| format!("{} {}", &row["state"], &row["pid"])).collect::<Vec<_>>()
    };
    let whole = format!(
        r#"{{"pid":{pid},"sessionId":"{session}","status":"waiting","waitingFor":"permission prompt","name":"{CANARY}"}}"#
    );
    assert_eq!(state(&whole), [format!("waiting {pid}")]);
    let others = [
        whole.replace(CANARY, &CANARY.repeat(500_000)),
        whole.replace(&format!(":{pid},"), ":1,"),
        whole.replace(session, &format!("{CANARY} and more")),
        format!("[{whole}]"),
        r#"{"pid":[],"sessionId":7,"status":"waiting"}"#.into(),
        "\0".repeat(4096),
    ];
    for sidecar in
        (0..whole.len()).step_by(7).map(|length| &whole[..length]).chain(others.iter().map(String::as_str))
    {
        assert_eq!(state(sidecar), ["running null"], "{sidecar:.200}");
    }
}

#[test]
fn a_question_is_called_that_at_any_width() {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Claude, &[]);
    log.append(log.prompt() + &log.tool("ask", "AskUserQuestion", ""));
    for columns in ["200", "40"] {
        let board = sandbox.ok_with("status", &[("COLUMNS", columns)]).out;
        assert!(board.ends_with(" question\n"), "{board}");
    }
}

#[test]
fn a_session_is_as_old_as_its_records() {
    // The ages of its last record and of its file, in seconds.
    for (record, file, states, lines) in
        [(90 * 86_400, 0, "", 1), (3600, 0, "stall", 1), (5, 1800, "running", 1), (5, 2 * 86_400, "", 0)]
    {
        let sandbox = Sandbox::new();
        let log = Log::new(Claude, &sandbox.home, PROJECT);
        log.append(log.ago(record).prompt() + &log.call("make"));
        log.ago(file).date();
        let board = sandbox.ok("status --json").objects();
        assert_eq!(board.iter().map(|row| &row["state"]).collect::<String>(), states, "{record} {file}");
        assert_eq!(
            sandbox.ok("--once --only cmd").lines().iter().filter(|it| it.contains('$')).count(),
            lines
        );
    }
}

/// The session's process, which is this one, asks for an approval in tmux's pane `%7`.
pub fn wait_in_pane(sandbox: &Sandbox, log: &Log) {
    let (pid, session, now) = (std::process::id(), &log.session, Time::now().0 / 1000);
    let status = format!(r#""status":"waiting","waitingFor":"permission prompt","statusUpdatedAt":{now}"#);
    append(
        &sandbox.home.join(format!(".claude/sessions/{pid}.json")),
        format!(r#"{{"pid":{pid},"sessionId":"{session}",{status},"tmux":"work:@3.%7"}}"#),
    );
}

#[test]
fn details_come_where_there_is_room_and_never_cost_the_call() {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Claude, &[]);
    log.append(set(
        &(log.prompt() + &used(&log.call("git push origin main"), "big", [1, 143_000, 0, 9])),
        "plan",
    ));
    wait_in_pane(&sandbox, &log);
    let row = &sandbox.ok("status --json").objects()[0];
    let keys = ["branch", "model", "mode", "context_tokens", "context_window", "pane"];
    assert_eq!(keys.map(|key| &row[key]), ["fix-login", "big", "plan", "143001", "null", "%7"]);
    for (columns, wanted) in [
        ("", "│ big plan fix-login ctx 143k %7"),
        ("140", "│ big plan fix-login ctx 143k %7"),
        ("90", "│ ctx 143k %7"),
        ("80", "│ %7"),
        ("74", ""),
    ] {
        let board = sandbox.ok_with("status", &[("COLUMNS", columns)]).out;
        let (_, details) = board.split_once("approval: git push origin main").expect(&board);
        assert_eq!(Vec::from_iter(details.split_whitespace()).join(" "), wanted, "{board}");
        assert!(board.trim_end().chars().count() <= columns.parse().unwrap_or(200), "{board}");
    }
}

#[test]
fn a_part_of_an_id_finds_every_such_session_however_old() {
    let sandbox = Sandbox::new();
    let logs =
        [Claude, Codex].map(|agent| Log::new(agent, &sandbox.home, PROJECT).began(30 * 86_400, &["ls"]));
    let listed = |flags: &str| sandbox.ok(&format!("status --json {flags}")).lines().len();
    let one = format!("--session {}", logs[1].session);
    let flags = ["", &one, "--session -", "--session none", "--session - --since 1d"];
    assert_eq!(flags.map(listed), [0, 1, 2, 0, 0]);
    let watching = sandbox.follow(&["status", "--watch", "--json", "--session", &logs[0].session]);
    watching.until("the old session", |ran| ran.out.contains(&logs[0].session));
}

#[test]
fn a_file_outside_the_project_is_named_in_full() {
    for (path, wanted) in
        [("/home/dev/.bashrc", "/home/dev/.bashrc"), ("/home/dev/api-server/src/a.rs", "a.rs")]
    {
        let sandbox = Sandbox::new();
        let log = sandbox.log(Claude, &[]);
        log.append(log.prompt() + &log.tool("edit", "Edit", &format!(r#""file_path":"{path}""#)));
        let board = sandbox.ok("status").out;
        assert!(board.ends_with(&format!(" edit {wanted}\n")), "{board}");
    }
}

#[test]
fn a_long_call_keeps_its_last_step_in_view() {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Claude, &[]);
    log.append(
        log.prompt() + &log.call("git add src/one.rs src/two.rs src/three.rs src/four.rs && git push"),
    );
    let board = sandbox.ok_with("status", &[("COLUMNS", "80")]).out;
    assert!(board.ends_with("… && git push\n"), "{board}");
}

#[test]
fn a_failure_in_a_file_of_its_own_leaves_the_details_on_the_row() {
    let sandbox = Sandbox::new();
    let home = crate::sandbox::repository("fixtures/recordings/states/qwen-0.35.1-api_error/home");
    crate::sandbox::copy_home(&home, &sandbox.home);
    let row = &sandbox.ok("status --json --since 2020-01-01").objects()[0];
    assert_eq!([&row["state"], &row["branch"]], ["failed", "main"]);
}
