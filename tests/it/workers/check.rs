use super::{GONE, done, finished, refused};
use crate::sandbox::{Ran, Sandbox, append, repository, until};
use std::fs;

#[test]
fn recorded_runs_get_their_verdict_and_keep_their_text() {
    let sandbox = Sandbox::new();
    let table = fs::read_to_string(repository("fixtures/workers/verdicts.tsv")).unwrap();
    assert!(table.lines().count() > 30);
    for row in table.lines().skip(1) {
        let [name, kind, state] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let recorded = |suffix| fs::read_to_string(repository(&format!("fixtures/workers/{name}.{suffix}")));
        finished(&sandbox, name, &recorded("log").unwrap(), &recorded("exit").unwrap());
        let (log, exit) = (format!("logs/{name}.log"), format!("logs/{name}.exit"));
        let ran = sandbox.run(&["check", name, GONE, &log, kind, &exit]);
        let ran = ran.exits(if state == "DONE" { 0 } else { 2 });
        assert!(ran.out.starts_with(&format!("{state} {name} — ")) && ran.lines().len() == 1, "{ran:?}");
        assert_eq!(ran.err, format!("  log: {log}\n"));
        if kind != "codex" {
            assert_eq!(sandbox.run(&["check", "logs", name]).out, ran.out, "the board finds the kind");
        }
    }
}

/// Every pid in the fixture is 1, which is alive, so this also shows that a reused pid is not taken for the worker.
#[test]
fn a_stored_folder_stays_readable() {
    let ran =
        Sandbox::new().run(&["check", repository("fixtures/workers/launched").to_str().unwrap()]).exits(2);
    let stall = "STALL lost — process exited but exit code is unavailable";
    assert_eq!(ran.lines(), [&done("good", "conclusion line seen"), stall, "FAILED stopped — exit=143"]);
}

#[test]
fn the_board_and_the_gate() {
    let sandbox = Sandbox::new();
    finished(&sandbox, "b.1", "tokens used", "0");
    let (good, running) = (done("b.1", "none"), format!("RUNNING c pid={}", std::process::id()));
    assert_eq!(sandbox.run(&["check", "--gate", "logs"]).exits(0).lines(), [&good]);
    let as_codex = sandbox.run(&["check", "logs", "--kind", "codex"]);
    assert_eq!(as_codex.lines(), [done("b.1", "codex 'tokens used' seen")]);

    append(&sandbox.root.join("logs/c.pid"), std::process::id().to_string());
    assert_eq!(sandbox.run(&["check", "logs"]).exits(0).lines(), [&good, &running]);
    assert_eq!(sandbox.run(&["check", "--gate", "logs"]).exits(2).lines(), [&good, &running]);

    append(&sandbox.root.join("logs/a.log"), "");
    let stall = "STALL a — invalid pid record";
    assert_eq!(sandbox.run(&["check", "logs"]).exits(2).lines(), [stall, &good, &running]);
    let four_names = sandbox.run(&["check", "logs", "c", "b.1", "a", "c"]).exits(2);
    assert_eq!(four_names.lines(), [&running, &good, stall, &running]);
}

#[test]
fn waiting_gives_one_board_when_no_worker_runs() {
    let sandbox = Sandbox::new();
    let gated = "until [ -e go ] || [ ! -d logs ]; do sleep 0.01; done; exit $0";
    for (name, code) in [("a", "0"), ("b", "3")] {
        sandbox.run(&["launch", name, "logs", "--", "sh", "-c", gated, code]).exits(0);
    }
    let pid = super::read(&sandbox, "logs/a.pid");
    let board = sandbox.follow(&["check", "--wait", "logs"]);
    let one = sandbox.follow(&["check", "--wait", "a", pid.trim(), "logs/a.log", "other", "logs/a.exit"]);
    assert_eq!(sandbox.ok("check logs").out.matches("RUNNING").count(), 2);
    assert_eq!(board.so_far().out + &one.so_far().out, "");
    append(&sandbox.root.join("go"), "");
    assert_eq!(board.finish().exits(2).lines(), [&done("a", "none"), "FAILED b — exit=3"]);
    assert_eq!(one.finish().exits(0).lines(), [done("a", "none")]);
}

#[test]
fn a_name_stays_text() {
    let sandbox = Sandbox::new();
    finished(&sandbox, "a\"\n\x1b", "", "3");
    assert_eq!(sandbox.run(&["check", "logs"]).out, "FAILED a\" \u{fffd} — exit=3\n");
    let json = r#"{"name": "a\"\n\u001b", "state": "failed", "summary": "FAILED a\" � — exit=3"}"#;
    assert_eq!(sandbox.run(&["check", "logs", "--json"]).exits(2).lines(), [json]);
}

#[test]
fn a_zombie_has_exited() {
    let sandbox = Sandbox::new();
    finished(&sandbox, "w", "", " 00\r");
    let mut child = sandbox.program("true").spawn().unwrap();
    let args = ["check", "w", &child.id().to_string(), "logs/w.log", "other", "logs/w.exit"];
    until("DONE before the child is reaped", || sandbox.run(&args).lines() == [done("w", "none")]);
    child.wait().unwrap();
}

#[test]
fn only_regular_files_are_evidence() {
    let sandbox = Sandbox::new();
    finished(&sandbox, "w", "", "0");
    Ran::of(sandbox.program("mkfifo").args(["fifo", "logs/w.supervisor"])).exits(0);
    append(&sandbox.root.join("long"), "0".repeat(5_000) + "1");
    for (log, exit, reason) in [
        ("fifo", "logs/w.exit", "log missing"),
        ("logs", "logs/w.exit", "log missing"),
        ("logs/w.log", "fifo", "process exited but exit code is unavailable"),
        ("logs/w.log", "long", "invalid exit code record"),
    ] {
        let ran = sandbox.run(&["check", "w", GONE, log, "other", exit]).exits(2);
        assert_eq!(ran.lines(), [format!("STALL w — {reason}")]);
    }
}

#[test]
fn usage_errors() {
    let sandbox = Sandbox::new();
    finished(&sandbox, "w", "", "0");
    for (line, reason) in [
        ("check", "give LOGDIR"),
        ("check w 7 logs/w.log codex_json logs/w.exit", "KIND cannot be 'codex_json'"),
        ("check w 7 logs/w.log other", "cannot read the folder 'w'"),
        ("check w 7 logs/w.log other logs/w.exit --kind codex", "--kind is for the board"),
        ("check logs --kind json", "--kind cannot be 'json'"),
        ("check logs w ../w", "NAME cannot be '../w'"),
        ("check --gate home", "no worker in home"),
    ] {
        refused(sandbox.run(&line.split(' ').collect::<Vec<_>>()), reason);
    }
}
