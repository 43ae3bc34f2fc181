//! Which logs are read, and which of their lines are shown.

use crate::fixtures;
use crate::logs::{Claude, Codex, Log, PROJECT, stamp};
use crate::sandbox::{HOME, Ran, Sandbox, copy_home};
use agentwatch::agents::AGENTS;
use agentwatch::base::time::Time;
use std::fs;

#[track_caller]
fn feed(sandbox: &Sandbox, flags: &str, variables: &[(&str, &str)]) -> String {
    sandbox.ok_with(&format!("--once --json {flags}"), variables).labels().join(", ")
}

#[test]
fn both_agents_give_the_same_lines_for_the_same_work() {
    for agent in [Claude, Codex] {
        let sandbox = Sandbox::new();
        let log = sandbox.log(agent, &["ls"]);
        let following = sandbox.follow(&["--json"]).started();
        log.append(log.prompt() + &log.ran("make", 2) + &log.edit(&format!("{PROJECT}/a.py")) + &log.reply());
        let wanted = ["turn", "make", "error: make", "write: /home/dev/api-server/a.py", "done: done"];
        assert_eq!(following.until("the end", |ran| ran.out.contains("done")).labels(), wanted);
        assert_eq!(sandbox.ok("--once --json").labels(), [&["ls"], &wanted[..]].concat());
    }
}

#[test]
fn flags_choose_the_kinds_of_line() {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Claude, &[]);
    log.append(log.prompt() + &log.ran("make", 1) + &log.edit("/a") + &log.read("/b"));
    log.append(log.tool("web", "WebSearch", "") + &log.answer("web", "") + &log.reply());
    for (flags, wanted) in [
        ("", "turn, make, error: make, write: /a, call: search the web, done: done"),
        ("--reads", "turn, make, error: make, write: /a, read: /b, call: search the web, done: done"),
        ("--only call,done", "call: search the web, done: done"),
        ("--only cmd,error", "make, error: make"),
        ("--only=read", "read: /b"),
        ("--only turn --reads", "turn, read: /b"),
        ("--only compact", ""),
    ] {
        assert_eq!(feed(&sandbox, flags, &[]), wanted, "{flags}");
    }
}

#[test]
fn flags_choose_the_sessions_in_every_view() {
    let sandbox = Sandbox::new();
    let here = sandbox.root.canonicalize().unwrap().display().to_string().replace(r"\\?\", "");
    let sessions = [
        ("a", Claude, PROJECT.into()),
        ("b", Codex, PROJECT.into()),
        ("c", Claude, "/home/dev/Web".into()),
        ("d", Codex, format!("{here}/inner")),
        ("e", Claude, format!("{here}-namesake")),
    ];
    let logs =
        sessions.map(|(name, agent, cwd)| (name, Log::new(agent, &sandbox.home, &cwd).began(60, &[name])));
    let part = &logs[1].1.session[26..34];
    for (flags, wanted) in [
        ("", "abcde"),
        ("--claude", "ace"),
        ("--codex", "bd"),
        ("--codex --claude", "abcde"),
        ("--project api-server", "ab"),
        ("--project api-server --codex", "b"),
        ("--project dev/web", "c"),
        ("--project .", "d"),
        ("--project nowhere", ""),
        (&format!("--session {part}"), "b"),
        (&format!("--session {part} --claude"), ""),
    ] {
        for view in ["--once", "events", "status"] {
            let out = sandbox.ok(&format!("{view} --json {flags}")).out;
            let shown: String =
                logs.iter().filter(|(_, log)| out.contains(&log.session)).map(|log| log.0).collect();
            assert_eq!(shown, wanted, "{view} {flags}");
        }
    }
}

#[test]
fn a_listing_merges_the_logs_that_are_not_stale_by_time() {
    let sandbox = Sandbox::new();
    Log::new(Codex, &sandbox.home, PROJECT).began(960, &["stale"]);
    let logs = [Claude, Codex].map(|agent| Log::new(agent, &sandbox.home, PROJECT).began(7_200, &[]));
    for (log, (command, age)) in logs.iter().cycle().zip([("a", 7_000), ("b", 500), ("c", 400), ("d", 300)]) {
        log.append(log.ago(age).ran(command, 0));
    }
    for (flags, wanted) in [
        ("", "a, b, c, d"),
        ("--stale 3600", "a, stale, b, c, d"),
        ("--since 1h", "stale, b, c, d"),
        ("--since 450s", "c, d"),
    ] {
        assert_eq!(feed(&sandbox, flags, &[]), wanted, "{flags}");
    }
}

#[test]
fn a_home_that_is_given_replaces_every_other_place() {
    let sandbox = Sandbox::new();
    let in_home =
        |agent, folder, age, name| Log::new(agent, &sandbox.root.join(folder), PROJECT).began(age, &[name]);
    in_home(Claude, "home", 60, "config");
    fs::create_dir(sandbox.home.join(".config")).unwrap();
    fs::rename(sandbox.home.join(".claude"), sandbox.home.join(".config/claude")).unwrap();
    in_home(Codex, "home", 50, "archived");
    fs::rename(sandbox.home.join(".codex/sessions"), sandbox.home.join(".codex/archived_sessions")).unwrap();
    in_home(Claude, "home", 40, "usual");
    in_home(Claude, "other", 30, "other");
    in_home(Codex, "third", 20, "third");
    let (own, other) = (("CODEX_HOME", "third/.codex"), ("AGENTWATCH_HOME", "other"));
    for (flags, variables, wanted) in [
        ("", &[][..], "config, archived, usual"),
        ("", &[own], "config, archived, usual, third"),
        ("", &[("CLAUDE_CONFIG_DIR", "home/.claude")], "config, archived, usual"),
        ("", &[("AGENTWATCH_HOME", ""), ("CODEX_HOME", "")], "config, archived, usual"),
        ("", &[own, (HOME, "")], "third"),
        ("", &[own, other], "other"),
        ("--home other", &[own], "other"),
        ("--home third", &[other], "third"),
    ] {
        assert_eq!(feed(&sandbox, flags, variables), wanted, "{flags} {variables:?}");
    }
}

#[test]
fn every_agent_has_a_flag_and_a_variable() {
    let recordings = fixtures::recordings();
    for agent in AGENTS {
        let is_moved = |fixture: &&fixtures::Fixture| {
            fixture.agent() == agent.layout.agent && fixture.variable().is_some()
        };
        let (moved, sandbox) = (recordings.iter().find(is_moved).expect(agent.layout.agent), Sandbox::new());
        copy_home(&moved.home(), &sandbox.home);
        let lines = |flags: &str, variable| {
            let mut command = sandbox.words(&format!("--once --since 2020-01-01 {flags}"));
            Ran::of(command.envs(variable)).exits(0).out
        };
        assert_eq!(lines("", None) + &lines("--home home", moved.variable()), "", "{}", agent.layout.agent);
        for flag in AGENTS.iter().map(|other| other.layout.agent) {
            assert_eq!(
                lines(&format!("--{flag}"), moved.variable()).is_empty(),
                flag != agent.layout.agent,
                "--{flag}"
            );
        }
    }
}

#[test]
fn until_ends_a_listing_before_that_moment() {
    let sandbox = Sandbox::new();
    let log = Log::new(Claude, &sandbox.home, PROJECT);
    for second in ["10.250", "10.500", "30.000", "40.000"] {
        log.append(log.at(&format!("2024-08-03T10:00:{second}Z")).ran(second, 0));
    }
    let own_stamp = sandbox.ok("--once --json --since 2020-01-01").objects()[1]["at"].to_owned();
    for view in ["", "events --kind command_start"] {
        let line = format!("{view} --json --since {own_stamp} --until 2024-08-03T12:00:40+02:00");
        assert_eq!(sandbox.ok(&line).labels(), ["10.500", "30.000"], "{line}");
    }
    for line in
        ["--since 1h --until 2h", "--since 1h --until 1h", "--until 1h --cursor c", "events tail --until 1h"]
    {
        assert!(Ran::of(&mut sandbox.words(line)).exits(2).err.contains("--until"), "{line}");
    }
}

/// Of two commands `margin` seconds either side of the boundary, only the later is shown.
#[track_caller]
fn assert_splits(since: &str, zone: &str, boundary: i64, margin: i64) {
    let sandbox = Sandbox::new();
    let log = Log::new(Claude, &sandbox.home, PROJECT);
    for (command, at) in [("before", boundary - margin), ("after", boundary + margin)] {
        log.append(log.at(&stamp(Time::from_seconds(at))).ran(command, 0));
    }
    log.date();
    assert_eq!(feed(&sandbox, &format!("--since {since}"), &[("TZ", zone)]), "after", "{since} in {zone}");
}

#[test]
fn since_takes_a_length_of_time() {
    for (since, seconds) in [("90s", 90), ("10m", 600), ("2h", 7_200), ("3d", 259_200), ("1w", 604_800)] {
        assert_splits(since, "UTC", Time::now().seconds() - seconds, 25);
    }
}

#[test]
#[cfg(unix)]
fn since_takes_a_local_date_also_across_dst() {
    use crate::layout::NEW_YORK;
    for (since, zone, boundary) in [
        ("2025-03-09", NEW_YORK, "2025-03-09T05:00:00"),
        ("2025-03-10", NEW_YORK, "2025-03-10T04:00:00"),
        ("2025-03-09T03:30", NEW_YORK, "2025-03-09T07:30:00"),
        ("2025-11-02", NEW_YORK, "2025-11-02T04:00:00"),
        ("2025-11-03", NEW_YORK, "2025-11-03T05:00:00"),
        ("2024-02-29", "NPT-5:45", "2024-02-28T18:15:00"),
        // Here the clocks skip midnight itself.
        ("2018-11-04", "BRT3BRST,M11.1.0/0,M2.3.0/0", "2018-11-04T03:00:00"),
    ] {
        assert_splits(since, zone, Time::parse(boundary.as_bytes()).unwrap().seconds(), 1);
    }
}

#[test]
#[cfg(unix)]
fn since_takes_a_day_or_the_last_time_that_the_clock_showed() {
    let (zone, midnight) = crate::layout::noon();
    for (since, hours) in [("today", 0), ("yesterday", -24), ("09:00", 9), ("9:00", 9), ("18:00", -6)] {
        assert_splits(since, &zone, midnight + hours * 3600, 1);
    }
}
