//! The `?` line, and the events about a session's state.

use super::{Process, asking_for, labels, plan, shows, sidecar, step};
use crate::logs::{CANARY, Claude, Codex, Log};
use crate::sandbox::{Following, Sandbox};
use agentwatch::base::time::{DAY, Time};
use agentwatch::model::event::EventKind;
use agentwatch::watch::{Plan, States, Watcher};
use std::fs;
use std::time::Duration;

/// A Claude Code session in the middle of a turn, and its process.
fn busy(sandbox: &Sandbox) -> (Log, Process) {
    let (log, process) = (sandbox.log(Claude, &[]), Process::asleep(sandbox));
    log.append(log.ago(5).prompt());
    log.clock.set(None);
    sidecar(sandbox, &log, process.0.id(), "busy");
    (log, process)
}

#[test]
fn each_wait_is_one_line() {
    let sandbox = Sandbox::new();
    let (log, process) = busy(&sandbox);
    let feed = sandbox.follow(&["--json", "--only", "wait"]).started();
    let mut expected = Vec::new();
    for (word, call, line) in [
        ("permission prompt", log.call("git push"), "wait: approval: git push"),
        ("permission prompt", log.result("git push", 0) + &log.call("git push"), "wait: approval: git push"),
        (
            "input needed",
            log.result("git push", 0) + &log.tool("ask", "AskUserQuestion", ""),
            "wait: question",
        ),
        ("dialog open", log.answer("ask", ""), "wait: dialog"),
    ] {
        log.append(call);
        sidecar(&sandbox, &log, process.0.id(), word);
        expected.push(line);
        assert!(!shows(&feed, &expected).out.contains(CANARY));
    }
}

#[test]
fn a_wait_from_before_the_start_is_shown_and_rings_only_on_request() {
    let sandbox = Sandbox::new();
    let (log, process) = busy(&sandbox);
    log.append(log.ago(2).call("rm -r build"));
    log.clock.set(None);
    sidecar(&sandbox, &log, process.0.id(), "permission prompt");
    for (args, rings) in [(&["--bell"][..], 1), (&[], 0)] {
        let feed = sandbox.follow(args).started();
        // Finding a new log takes a look at the states too.
        sandbox.log(Codex, &["marker"]);
        let ran = feed.until("the marker", |ran| ran.out.contains("marker"));
        assert_eq!(ran.out.matches("? approval: rm -r build").count(), 1, "{ran:?}");
        assert_eq!([ran.out, ran.err].concat().matches('\x07').count(), rings);
    }
}

#[test]
fn a_codex_wait_is_inferred_once_a_call_is_overdue_and_someone_could_be_asked() {
    for (policy, expected) in [("on-request", &["probably approval: git push"][..]), ("never", &[])] {
        let (sandbox, start) = (Sandbox::new(), Time::now());
        let log = sandbox.log(Codex, &[]);
        let context = log.record("turn_context", &format!(r#""approval_policy":"{policy}""#));
        log.append(log.prompt() + &context + &log.call("git push"));
        let demand = asking_for(&[EventKind::StateChange]);
        let mut watcher =
            Watcher::new(Plan { demand, states: States::All, ..plan(&sandbox, DAY) }, None, start);
        assert!(step(&mut watcher, start).is_empty());
        let later = (1..20).map(|count| step(&mut watcher, start + Duration::from_secs(600 * count)));
        assert_eq!(later.flat_map(labels).collect::<Vec<_>>(), expected);
    }
}

/// Waits for these events: each is its state and what qualifies that, or else its kind.
#[track_caller]
fn tells(tail: &Following, told: &mut Vec<&'static str>, more: &[&'static str]) {
    told.extend(more);
    let events = tail.until(&format!("{told:?}"), |ran| ran.lines().len() >= told.len()).objects();
    let words = events.iter().map(|event| match event.get("state") {
        Some(state) if &event["certain"] == "true" => [state, &event["waiting_for"]].join(" ").trim().into(),
        Some(state) => format!("{state}?"),
        None => event["kind"].to_owned(),
    });
    assert_eq!(words.collect::<Vec<_>>(), *told);
}

#[test]
fn a_session_is_followed_through_its_states_and_a_crash() {
    let sandbox = Sandbox::new();
    let (log, first) = busy(&sandbox);
    let kinds = "state_change,agent_disconnected,agent_reconnected";
    let (tail, told) =
        (&sandbox.follow(&["events", "tail", "--json", "--kind", kinds]).started(), &mut vec![]);
    log.append(log.call("make"));
    sidecar(&sandbox, &log, first.0.id(), "permission prompt");
    tells(tail, told, &["waiting approval"]);
    sidecar(&sandbox, &log, first.0.id(), "busy");
    tells(tail, told, &["running"]);
    drop(first);
    tells(tail, told, &["agent_disconnected", "stall"]);
    let second = Process::asleep(&sandbox);
    sidecar(&sandbox, &log, second.0.id(), "busy");
    tells(tail, told, &["agent_reconnected", "running"]);
    log.append(log.result("make", 0) + &log.reply());
    sidecar(&sandbox, &log, second.0.id(), "idle");
    tells(tail, told, &["idle"]);
    drop(second);
    tells(tail, told, &["done"]);
}

#[test]
fn a_torn_huge_or_foreign_sidecar_changes_no_state() {
    let sandbox = Sandbox::new();
    let (log, process) = busy(&sandbox);
    sidecar(&sandbox, &log, process.0.id(), "dialog open");
    let path = sandbox.home.join(format!(".claude/sessions/{}.json", process.0.id()));
    let (whole, mut now) = (fs::read_to_string(&path).unwrap(), Time::now());
    let demand = asking_for(&[EventKind::StateChange]);
    let mut watcher = Watcher::new(Plan { demand, states: States::All, ..plan(&sandbox, DAY) }, None, now);
    assert_eq!(labels(step(&mut watcher, now)), ["dialog"]);
    let huge = whole.replace("waiting", "idle").replace(CANARY, &"x".repeat(1 << 20));
    let foreign = whole.replace("waiting", "idle").replace(r#""pid":"#, r#""pid":1"#);
    for content in ["", &whole[..whole.len() / 2], &huge, &foreign, "[]", &whole] {
        fs::write(&path, content).unwrap();
        now = now + Duration::from_secs(3600);
        assert!(step(&mut watcher, now).is_empty(), "{content:.200}");
    }
}

#[test]
fn since_widens_the_board_for_as_long_as_it_is_watched() {
    let minutes = |count: u64| Duration::from_secs(60 * count);
    for (idle, since, rows) in [(120, 180, 1), (120, 60, 0), (5, 1, 1)] {
        let sandbox = Sandbox::new();
        let log = Log::new(Claude, &sandbox.home, "/srv/api");
        log.append(log.ago(idle * 60).prompt() + &log.reply());
        log.date();
        let start = Time::now();
        let listed_from = Some(start - minutes(since));
        let plan = Plan { listed_from, states: States::All, ..plan(&sandbox, minutes(15)) };
        let mut watcher = Watcher::new(plan, None, start);
        for now in [0, 1, 2].map(|step| start + minutes(step)) {
            step(&mut watcher, now);
            assert_eq!(watcher.board(now).len(), rows, "idle for {idle} minutes, since {since}");
        }
    }
}
