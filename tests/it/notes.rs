//! A quiet screen means a quiet agent: whatever hides activity is named on stderr, and the rest is still shown.

use crate::logs::{Claude, Codex, Log, PROJECT, set_modified};
use crate::sandbox::{Ran, Sandbox, append};
use agentwatch::base::time::Time;
use agentwatch::model::problem::MAX_RECORD;
use std::fs::File;
use std::path::Path;

/// The feed, `events` and `doctor` give the reason and the path once. Returns the feed's lines.
#[track_caller]
fn noted(run: impl Fn(&str) -> Ran, reason: &str, path: &Path) -> Vec<String> {
    let name = path.file_name().unwrap().to_str().unwrap();
    let feed = run("--once --json");
    for said in [&feed.err, &run("events").err, &run("doctor").out] {
        assert!(said.contains(reason) && said.matches(name).count() == 1, "{reason} for {name} in\n{said}");
    }
    feed.labels()
}

#[test]
fn an_empty_listing_says_why_but_not_to_a_program() {
    let sandbox = Sandbox::new();
    let said = |line| Some(sandbox.ok(line)).filter(|ran| ran.out.is_empty()).unwrap().err;
    assert_eq!(
        said("--once"),
        "  no session logs have been written to recently; `agentwatch doctor` says where it looked\n"
    );
    sandbox.log(Claude, &["ls"]);
    assert_eq!(said("--once --only error"), "  nothing has happened in that window\n");
    assert_eq!(said("--once --only error --json"), "");
}

#[test]
fn following_says_how_many_sessions_it_watches() {
    let sandbox = Sandbox::new();
    for note in ["waiting for a session to start", "watching 1 session", "watching 2 sessions"] {
        assert_eq!(sandbox.follow(&[]).started().so_far().err, format!("  {note} · Ctrl-C to stop\n"));
        sandbox.log(Codex, &["ls"]);
    }
}

#[test]
fn a_record_that_cannot_be_read_is_named_and_costs_no_other() {
    let nested = |levels| format!("{{\"a\":{}{}}}\n", "[".repeat(levels), "]".repeat(levels));
    for (record, reason) in [
        ("{\"type\":\"assist\nnot json\n".into(), "damaged records"),
        ("[1, 2]\n".into(), "damaged records"),
        (nested(1_024), "nested over 1024 levels"),
        (nested(200_000), "nested over 1024 levels"),
    ] {
        let sandbox = Sandbox::new();
        let log = sandbox.log(Claude, &["before"]);
        log.append(nested(1_023));
        assert_eq!(sandbox.ok("--once").err, "");
        log.append(record + &log.call("after"));
        assert_eq!(noted(|line| sandbox.ok(line), reason, &log.path), ["before", "after"]);
    }
}

#[test]
fn a_record_over_the_limit_is_named_and_costs_no_other() {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Claude, &["before"]);
    let megabyte = vec![b'x'; 1 << 20];
    log.append("{\"a\":\"");
    (0..MAX_RECORD >> 20).for_each(|_| log.append(&megabyte));
    log.append("\"}\n".to_owned() + &log.call("after"));
    assert_eq!(noted(|line| sandbox.ok(line), "over 256 MiB", &log.path), ["before", "after"]);
}

#[test]
fn a_compressed_log_is_named_only_inside_the_window() {
    let sandbox = Sandbox::new();
    let packed = Log::new(Codex, &sandbox.home, PROJECT).path.with_extension("jsonl.zst");
    append(&packed, b"\x28\xb5\x2f\xfd");
    assert_eq!(noted(|line| sandbox.ok(line), "compressed", &packed), [""; 0]);
    set_modified(&packed, Time::from_seconds(Time::now().seconds() - 7_200));
    assert!(
        !sandbox.ok("--once --since 1h").shows("compressed")
            && sandbox.ok("--once --since 3h").shows("compressed")
    );
}

#[test]
fn a_log_in_an_older_layout_is_named() {
    for file in [".copilot/session-state/old.jsonl", ".gemini/tmp/api/chats/session-old.json"] {
        let sandbox = Sandbox::new();
        append(&sandbox.home.join(file), "{}\n");
        assert_eq!(noted(|line| sandbox.ok(line), "layout", file.as_ref()), [""; 0]);
    }
}

#[test]
fn a_follower_says_once_that_a_format_has_changed() {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Claude, &[]);
    let feed = sandbox.follow(&[]).started();
    for (unknown, command, notes) in
        [(49, "first", 0), (49, "second", 0), (50, "third", 1), (50, "fourth", 1)]
    {
        log.append("{\"type\":\"novel\"}\n".repeat(unknown) + &log.call(command));
        feed.until(command, |ran| ran.shows(command) && ran.err.matches("doctor").count() == notes);
    }
}

#[test]
fn an_empty_log_is_no_problem() {
    let sandbox = Sandbox::new();
    File::create(sandbox.log(Claude, &["ls"]).path.with_file_name("empty.jsonl")).unwrap();
    assert_eq!(sandbox.ok("--once").err, "");
}

#[cfg(unix)]
mod unix {
    use super::*;
    use crate::sandbox::BINARY;
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
    use std::os::unix::process::CommandExt;

    #[test]
    fn a_root_may_be_a_link_but_one_below_it_is_named_and_not_followed() {
        let sandbox = Sandbox::new();
        let [real, other] =
            ["real", "other"].map(|name| Log::new(Claude, &sandbox.root.join(name), PROJECT).begin(&[name]));
        symlink(sandbox.root.join("real/.claude"), sandbox.home.join(".claude")).unwrap();
        for (name, target) in [("linked-folder", other.path.parent().unwrap()), ("linked.jsonl", &other.path)]
        {
            symlink(target, real.path.with_file_name(name)).unwrap();
            assert_eq!(noted(|line| sandbox.ok(line), "not followed", name.as_ref()), ["real"]);
        }
    }

    #[test]
    fn a_file_reached_twice_counts_once_and_a_pipe_is_not_opened() {
        let sandbox = Sandbox::new();
        let log = sandbox.log(Claude, &["ls"]);
        fs::hard_link(&log.path, log.path.with_file_name("twin.jsonl")).unwrap();
        Ran::of(sandbox.program("mkfifo").arg(log.path.with_file_name("pipe.jsonl"))).exits(0);
        assert_eq!(sandbox.follow(&["--once", "--json"]).finish().exits(0).labels(), ["ls"]);
    }

    #[test]
    fn what_cannot_be_read_is_named_with_the_cause() {
        let sandbox = Sandbox::new();
        let hidden = Log::new(Claude, &sandbox.home, "/hidden").begin(&["hidden"]);
        sandbox.log(Claude, &["shown"]);
        // Modes do not bind root, so root runs a copy that anyone can reach, as nobody.
        Ran::of(sandbox.program("cp").args([BINARY, "agentwatch"])).exits(0);
        Ran::of(sandbox.program("chmod").args(["-R", "a+rX", "."])).exits(0);
        let run = |line: &str| {
            let mut command = sandbox.program(sandbox.root.join("agentwatch"));
            if sandbox.root.metadata().unwrap().uid() == 0 {
                command.uid(65_534).gid(65_534);
            }
            Ran::of(command.args(line.split(' '))).exits(0)
        };
        for path in [&hidden.path, hidden.path.parent().unwrap()] {
            fs::set_permissions(path, Permissions::from_mode(0o000)).unwrap();
            assert_eq!(noted(run, "permission denied", path), ["shown"]);
            fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
        }
    }
}
