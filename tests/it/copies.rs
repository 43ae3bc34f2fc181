//! Copied history is shown once, under the session that made it, and different records are never taken for copies.

use crate::logs::{Claude, Log, PROJECT};
use crate::sandbox::{Sandbox, append};
use std::fs;

const ALL: &str = "--once --json --only cmd --since 2020-01-01";

/// As `--fork-session` writes it: a record of its own, then the copies with their old stamps.
fn fork(sandbox: &Sandbox, original: &Log, respell: impl Fn(String) -> String) -> Log {
    let fork = Log::new(Claude, &sandbox.home, PROJECT);
    let copies = fs::read_to_string(&original.path).unwrap().replace(&original.session, &fork.session);
    fork.append(
        fork.record("queue-operation", r#""operation":"enqueue""#) + &respell(copies) + &fork.ran("own", 0),
    );
    fork
}

fn owners(sandbox: &Sandbox, line: &str) -> Vec<[String; 2]> {
    sandbox.ok(line).objects().iter().map(|it| [it["text"].to_owned(), it["session"].to_owned()]).collect()
}

#[test]
fn history_stays_with_its_original_whatever_the_mtimes() {
    let sandbox = Sandbox::new();
    let log = Log::new(Claude, &sandbox.home, PROJECT).began(600, &["before"]);
    let fork = fork(&sandbox, &log, |copies| copies);
    fork.ago(300).date();
    log.append(log.ago(0).header());
    assert_eq!(owners(&sandbox, ALL), [["before", &log.session], ["own", &fork.session]]);
}

#[test]
fn a_marked_copy_is_never_shown_even_without_its_original() {
    for mark in [r#""forkedFrom":{"sessionId":"a"}"#, r#""requestSessionId":"a""#] {
        let sandbox = Sandbox::new();
        let log = Log::new(Claude, &sandbox.home, PROJECT).began(600, &[]);
        log.append(log.ago(500).ran("copied", 1));
        fork(&sandbox, &log, |copies| {
            copies.replace(r#""type":"assistant""#, &format!(r#""type":"assistant",{mark}"#))
        });
        fs::remove_file(&log.path).unwrap();
        assert_eq!(sandbox.ok("--once --json").labels(), ["own"], "{mark}");
    }
}

#[test]
fn a_subagent_repeats_neither_another_session_nor_the_call_that_started_it() {
    let sandbox = Sandbox::new();
    let [log, branch] = [(); 2].map(|()| sandbox.log(Claude, &[]));
    log.append(log.tool("task", "Agent", ""));
    let child = log.subagent("task", 1);
    child.append(
        child.record("fork-context-ref", r#""a":1"#) + &child.ran("copied", 1) + &child.ran("own", 0),
    );
    let copy = branch.path.with_extension("").join("subagents").join(child.path.file_name().unwrap());
    append(&copy, child.ran("only in the copy", 0));
    assert_eq!(owners(&sandbox, ALL), [["own", &log.session]]);
    assert_eq!(sandbox.ok("--once --only error --json").out, "");
}

#[test]
fn restamped_copies_are_known_in_a_listing_and_under_a_cursor() {
    let sandbox = Sandbox::new();
    let (log, resumed) = (Log::new(Claude, &sandbox.home, PROJECT), Log::new(Claude, &sandbox.home, PROJECT));
    let history = log.at("2024-01-01T00:00:00Z").ran("old", 0).replace("2.1.358", "1.0.128");
    log.append(&history);
    log.date();
    let resume = "--once --json --only cmd --cursor cursor";
    assert_eq!(sandbox.ok(resume).out, "");
    resumed.append(history.replace("2024-01-01", "2025-01-01") + &resumed.ran("new", 0));
    assert_eq!(sandbox.ok(resume).labels(), ["new"]);
    assert_eq!(sandbox.ok(ALL).labels(), ["old", "new"]);
}

#[test]
fn records_and_calls_without_ids_stay_apart() {
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        let log = Log::new(Claude, &sandbox.home, PROJECT);
        let call = r#""type":"tool_use","name":"Bash","input":{"command":"make"}"#;
        let record = log.at("2024-01-01T00:00:00Z").block(&format!("{call}}},{{{call}"), "tool_use");
        log.append(record.replace(r#""uuid""#, r#""renamed""#).repeat(2));
    }
    assert_eq!(sandbox.ok(ALL).labels(), ["make"; 8]);
}

/// The logs are too large to be read at once, and hold more events than there is room for ids.
#[test]
fn a_streamed_listing_is_in_order_and_drops_even_a_late_copy() {
    let sandbox = Sandbox::new();
    let padding = format!(r#""padding":"{}""#, "x".repeat(5 << 20));
    let write = |day: usize, count: usize| {
        let log = Log::new(Claude, &sandbox.home, PROJECT);
        let call = |second: usize| {
            log.at(&format!(
                "2024-01-0{day}T{:02}:{:02}:{:02}Z",
                second / 3600,
                second / 60 % 60,
                second % 60
            ))
            .call("make")
        };
        log.append((0..count).map(call).collect::<String>() + &log.record("summary", &padding));
        log
    };
    let logs =
        [(1, 10), (2, 9000), (2, 9000), (3, 10), (4, 10), (5, 10)].map(|(day, count)| write(day, count));
    // Its own work comes first, so its head does not show how far back it reaches.
    logs[5].append(fs::read(&logs[0].path).unwrap());
    let lines = owners(&sandbox, ALL);
    assert_eq!(lines.len(), 18_040);
    assert!(lines[..10].iter().all(|[_, session]| *session == logs[0].session));
    assert!(sandbox.ok(ALL).objects().iter().map(|it| it["at"].to_owned()).is_sorted());
}

/// The fork is read while its original's events still wait their turn.
#[test]
fn a_late_copy_does_not_take_its_originals_events_with_it() {
    let sandbox = Sandbox::new();
    let log = Log::new(Claude, &sandbox.home, PROJECT);
    let padding = format!(r#""padding":"{}""#, "x".repeat(9 << 20));
    log.append(log.at("2024-01-01T10:00:00Z").call("first") + &log.record("summary", &padding));
    log.append(log.at("2024-01-01T09:00:00Z").call("stamped early"));
    log.append(log.at("2024-01-01T10:01:00Z").call("last"));
    let fork = Log::new(Claude, &sandbox.home, PROJECT);
    fork.append(fs::read_to_string(&log.path).unwrap().replace(&log.session, &fork.session));
    assert_eq!(sandbox.ok(ALL).labels(), ["stamped early", "first", "last"]);
}
