//! What a follower says when it is a person's turn, and when it rings.

use super::{Process, shows, sidecar};
use crate::logs::{CANARY, Claude, PROJECT, fresh_id, stamp};
use crate::sandbox::{Sandbox, append};
use agentwatch::base::time::Time;

#[test]
fn the_bell_rings_for_a_turn_that_is_done_and_for_a_death_but_no_other_error() {
    for (only, wanted) in [
        ("error,done", &["done: done", "error: make", "error: agent died"][..]),
        ("error", &["error: make", "error: agent died"]),
    ] {
        let sandbox = Sandbox::new();
        let (log, agent) = (sandbox.log(Claude, &[]), Process::asleep(&sandbox));
        sidecar(&sandbox, &log, agent.0.id(), "busy");
        log.append(log.prompt());
        let feed = sandbox.follow(&["--json", "--bell", "--only", only]).started();
        log.append(log.reply() + &log.prompt() + &log.ran("make", 2) + &log.call("sleep 9"));
        feed.until("the failure", |ran| ran.out.contains("make"));
        drop(agent);
        shows(&feed, wanted);
        feed.signal("INT");
        assert_eq!(feed.finish().err.matches('\x07').count(), wanted.len() - 1, "--only {only}");
    }
}

#[test]
fn a_turn_that_was_probably_done_is_not_done_again() {
    let sandbox = Sandbox::new();
    let path = sandbox.home.join(".gemini/tmp/api/chats/session-2026-08-04T09-41-3dc70612.jsonl");
    let says = |kind: &str, content: &str| {
        let (id, at) = (fresh_id(), stamp(Time::now()));
        let message = format!(r#"{{"id":"{id}","timestamp":"{at}","type":"{kind}","content":{content}}}"#);
        append(&path, format!("{message}\n{{\"$set\":{{\"lastUpdated\":\"{at}\"}}}}\n"));
    };
    let (prompt, start) = (format!(r#"[{{"text":"{CANARY}"}}]"#), stamp(Time::now()));
    append(&sandbox.home.join(".gemini/tmp/api/.project_root"), PROJECT);
    append(&path, format!(r#"{{"sessionId":"3dc70612-7851","startTime":"{start}","kind":"main"}}"#) + "\n");
    let feed = sandbox.follow(&["--json"]).started();
    says("user", &prompt);
    shows(&feed, &["turn"]);
    says("gemini", &format!("\"{CANARY}\""));
    shows(&feed, &["turn", "done: probably done"]);
    says("user", &prompt);
    shows(&feed, &["turn", "done: probably done", "turn"]);
    assert_eq!(sandbox.ok("--once --json").labels(), ["turn", "done: done", "turn"]);

    says("gemini", &format!("\"{CANARY}\""));
    let guessed = ["turn", "done: probably done", "turn", "done: probably done"];
    shows(&feed, &guessed);
    says("gemini", r#""","toolCalls":[{"id":"c","name":"novel","status":"success"}]"#);
    shows(&feed, &[&guessed[..], &["call: novel"]].concat());
    says("gemini", &format!("\"{CANARY}\""));
    says("user", &prompt);
    feed.until("the real end", |ran| ran.out.matches("done\"}").count() == 3);
}

#[test]
fn an_approval_names_a_file_outside_the_project_in_full_but_only_as_text() {
    for (path, text, json) in [
        ("/home/dev/.bashrc", "? approval: edit /home/dev/.bashrc", "wait: approval: edit .bashrc"),
        ("/home/dev/api-server/src/a.py", "? approval: edit a.py", "wait: approval: edit a.py"),
    ] {
        let sandbox = Sandbox::new();
        let (log, agent) = (sandbox.log(Claude, &[]), Process::asleep(&sandbox));
        log.append(log.prompt() + &log.tool("write", "Write", &format!(r#""file_path":"{path}""#)));
        sidecar(&sandbox, &log, agent.0.id(), "permission prompt");
        let out = sandbox.ok("--once --only wait").out;
        assert!(out.trim_end().ends_with(text), "{out}");
        assert_eq!(sandbox.ok("--once --only wait --json").labels(), [json]);
    }
}
