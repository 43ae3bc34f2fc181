//! On logs that the real agents wrote: every action is shown, and nothing that did not happen.

use crate::fixtures::{self, Fixture, MARK, Row};
use crate::json::Json;
use crate::sandbox::{HOME, Ran, Sandbox, copy_home, files, repository};
use std::collections::{HashMap, HashSet, VecDeque};
use std::fs;

#[rustfmt::skip]
const DETAILS: &[&str] = &[
    "status", "exit_code", "http_status", "action", "lines_added", "lines_removed", "moved_from",
    "parent_tool_use_id", "project",
];

/// Fails with everything that `check` finds, in all the fixtures.
pub fn hold(fixtures: Vec<Fixture>, check: impl Fn(&Fixture) -> Vec<String>) {
    let named = |fixture: &Fixture| -> Vec<String> {
        check(fixture).iter().map(|fault| format!("{}: {fault}", fixture.name)).collect()
    };
    let faults: Vec<String> = fixtures.iter().flat_map(named).collect();
    assert!(faults.is_empty(), "{} faults\n{}", faults.len(), faults.join("\n"));
}

pub fn list(fixture: &Fixture, args: &str) -> Vec<Json> {
    let sandbox = Sandbox::new();
    let mut command = sandbox.words(&format!("{args} --json --since 2020-01-01"));
    command.env(HOME, fixture.home()).envs(fixture.variable());
    let ran = Ran::of(&mut command).exits(0);
    assert!(!ran.shows(MARK), "{ran:#?}");
    let objects = ran.objects();
    assert!(objects.iter().all(|object| object["source"] == *fixture.agent()), "{ran:#?}");
    objects
}

fn fits(cell: &str, value: Option<&str>) -> bool {
    fn glob(pattern: &str, text: &str) -> bool {
        let Some((head, tail)) = pattern.split_once('*') else { return pattern == text };
        let Some(rest) = text.strip_prefix(head) else { return false };
        (0..=rest.len()).filter_map(|skipped| rest.get(skipped..)).any(|rest| glob(tail, rest))
    }
    let choices = cell.strip_suffix('?').unwrap_or(cell);
    match value {
        None => cell == "-" || cell.ends_with('?'),
        Some(text) => cell != "-" && choices.split('|').any(|choice| glob(choice, text)),
    }
}

/// Gives as many rows as can be a line of their own, `must` rows first.
/// A fault is a `must` row without a line, or a line without a row that `needs_row`.
fn compare(
    mut rows: Vec<Row>,
    lines: &[Json],
    same: impl Fn(&Row, &Json) -> bool,
    needs_row: impl Fn(&Json) -> bool,
) -> Vec<String> {
    fn seat(row: usize, choices: &[Vec<usize>], owners: &mut [Option<usize>], tried: &mut [bool]) -> bool {
        choices[row].iter().any(|&line| {
            let is_free = !std::mem::replace(&mut tried[line], true)
                && owners[line].is_none_or(|owner| seat(owner, choices, owners, tried));
            owners[line] = if is_free { Some(row) } else { owners[line] };
            is_free
        })
    }
    rows.sort_by_key(|row| row["need"] != "must");
    let choices: Vec<Vec<usize>> =
        rows.iter().map(|row| (0..lines.len()).filter(|&line| same(row, &lines[line])).collect()).collect();
    let (mut owners, mut faults) = (vec![None; lines.len()], Vec::new());
    for (number, mut row) in rows.into_iter().enumerate() {
        if !seat(number, &choices, &mut owners, &mut vec![false; lines.len()]) && row["need"] == "must" {
            row.retain(|_, cell| !cell.is_empty());
            faults.push(format!("missed {row:?}"));
        }
    }
    let unowned = lines.iter().zip(owners).filter(|(line, owner)| owner.is_none() && needs_row(line));
    faults.extend(unowned.map(|(line, _)| format!("false {line}")));
    faults
}

fn feed_faults(rows: Vec<Row>, lines: &[Json]) -> Vec<String> {
    let same = |row: &Row, line: &Json| row["kind"] == line["kind"] && fits(&row["text"], line.get("text"));
    compare(rows, lines, same, |line| !matches!(&line["kind"], "wait" | "call" | "done"))
}

/// The tables have no rows for these lines, so the events vouch for them.
#[test]
fn every_call_that_reaches_out_is_a_line_and_only_a_good_end_is_done() {
    hold(fixtures::recordings(), |fixture| {
        let mut lines = list(fixture, "--once --only call,done");
        let mut faults = Vec::new();
        for event in list(fixture, "events --kind tool_start,turn_end") {
            let (kind, is_needed) = match event.get("tool_kind").or(event.get("status")) {
                Some("web" | "mcp" | "subagent" | "skill") => ("call", true),
                Some("other") => ("call", false),
                Some("ok") => ("done", false),
                _ => continue,
            };
            let is_its_line = |line: &Json| {
                &line["kind"] == kind
                    && ["at", "session"].iter().all(|&key| line[key] == event[key])
                    && (event.get("tool_kind") != Some("other") || line["text"] == event["tool"])
                    && line["text"].ends_with(event.get("target").unwrap_or_default())
            };
            match lines.iter().position(is_its_line) {
                Some(found) => _ = lines.remove(found),
                None if is_needed => faults.push(format!("missed {event}")),
                None => {}
            }
        }
        faults.into_iter().chain(lines.iter().map(|line| format!("false {line}"))).collect()
    });
}

#[test]
fn the_feed_has_every_action_in_time_order_and_no_other() {
    hold(fixtures::recordings(), |fixture| {
        let lines = list(fixture, "--once --reads");
        let mut faults = feed_faults(fixture.rows(), &lines);
        faults.extend((!lines.is_sorted_by_key(|line| line["at"].to_owned())).then(|| "out of order".into()));
        faults
    });
}

#[test]
fn a_missing_or_a_doubled_line_is_a_fault() {
    let fixture = &fixtures::recordings()[0];
    let lines = list(fixture, "--once --reads");
    assert!(feed_faults(fixture.rows(), &lines[1..])[0].starts_with("missed"));
    assert!(feed_faults(fixture.rows(), &[&lines[..1], &lines].concat())[0].starts_with("false"));
}

/// The events as the tables have them: a command is one, by its end if it has one. Also the ends with no start.
fn actions(events: &[Json]) -> (Vec<Json>, Vec<String>) {
    let commands = events.iter().filter(|event| &event["kind"] == "command_start");
    let commands: HashSet<&str> = commands.map(|event| &event["tool_use_id"]).collect();
    let mut open: HashMap<[&str; 4], VecDeque<&Json>> = HashMap::new();
    let (mut actions, mut faults) = (Vec::new(), Vec::new());
    for event in events {
        let (what, edge) = event["kind"].split_once('_').unwrap_or_default();
        let starts =
            open.entry([what, &event["session"], &event["tool_use_id"], &event["command"]]).or_default();
        if edge == "start" {
            starts.push_back(event);
        } else if edge == "end" && starts.pop_front().is_none() {
            faults.push(format!("an end with no start: {event}"));
        } else if what != "tool" || !commands.contains(&event["tool_use_id"]) {
            actions.push(event.clone());
        }
    }
    actions.extend(
        open.into_iter().filter(|(key, _)| key[0] == "command").flat_map(|(_, starts)| starts).cloned(),
    );
    (actions, faults)
}

#[test]
fn events_pair_up_and_have_the_details_of_every_action() {
    fn kind(event: &Json) -> &str {
        if event["kind"].starts_with("command_") { "command" } else { &event["kind"] }
    }
    let same = |row: &Row, event: &Json| {
        let is_named = matches!(&*row["kind"], "cmd" | "write" | "read");
        row["event"] == kind(event)
            && (!is_named || fits(&row["text"], event.get("command").or(event.get("path"))))
            && DETAILS.iter().all(|&key| row[key].is_empty() || fits(&row[key], event.get(key)))
    };
    let needs_row = |event: &Json| matches!(kind(event), "command" | "file_change" | "file_read" | "compact");
    hold(fixtures::recordings(), |fixture| {
        let (actions, unpaired) = actions(&list(fixture, "events"));
        let rows = fixture.rows().into_iter().filter(|row| !row["event"].is_empty()).collect();
        [unpaired, compare(rows, &actions, same, needs_row)].concat()
    });
}

#[test]
fn an_event_has_an_id_of_its_own_in_every_run_and_a_parent_in_its_session() {
    hold(fixtures::recordings(), |fixture| {
        let (events, again) = (list(fixture, "events"), list(fixture, "events --raw"));
        let calls = events.iter().filter(|event| &event["kind"] == "tool_start");
        let calls: HashSet<_> = calls.map(|call| (&call["session"], &call["tool_use_id"])).collect();
        let (mut ids, mut faults) = (HashSet::new(), Vec::new());
        assert_eq!(events.len(), again.len(), "{}", fixture.name);
        for (event, twin) in events.iter().zip(&again) {
            let parent = event.get("parent_tool_use_id");
            let promises = [
                (
                    "common fields",
                    ["at", "id", "project", "cwd", "session"].iter().all(|&key| !event[key].is_empty()),
                ),
                ("unique id", ids.insert(&event["id"])),
                ("stable id", event["id"] == twin["id"]),
                ("known parent", parent.is_none_or(|parent| calls.contains(&(&event["session"], parent)))),
            ];
            faults.extend(
                promises.iter().filter(|(_, kept)| !kept).map(|(what, _)| format!("no {what}: {event}")),
            );
        }
        faults
    });
}

#[test]
fn doctor_understands_every_recording() {
    hold(fixtures::recordings(), |fixture| {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(&["doctor"]);
        let ran = Ran::of(command.env(HOME, fixture.home()).envs(fixture.variable())).exits(0);
        let complaints = ["unknown records", "not read", "warning"];
        ran.out
            .lines()
            .filter(|line| complaints.iter().any(|word| line.contains(word)))
            .map(String::from)
            .collect()
    });
}

#[test]
fn odd_logs_give_exactly_their_lines() {
    hold(fixtures::cases(), |case| {
        let sandbox = Sandbox::new();
        copy_home(&case.home(), &sandbox.home);
        for path in files(&sandbox.home) {
            let text = fs::read_to_string(&path).unwrap_or_default();
            if let Some((head, (size, tail))) =
                text.split_once("<<FILL ").and_then(|(head, rest)| Some((head, rest.split_once(">>")?)))
            {
                fs::write(&path, [head, &"QUJD".repeat(size.parse::<usize>().unwrap() / 4), tail].concat())
                    .unwrap();
            }
        }
        let lines = sandbox.ok("--once --reads --json --since 2020-01-01").objects();
        let table: String =
            lines.iter().map(|line| format!("{}\t{}\n", &line["kind"], &line["text"])).collect();
        (table != case.table()).then_some(table).into_iter().collect()
    });
}

#[test]
fn the_demo_shows_every_logged_mark_and_a_masked_credential() {
    let sandbox = Sandbox::new();
    copy_home(&repository("fixtures/demo"), &sandbox.home);
    let ran = sandbox.ok("--once --reads --since 2020-01-01");
    for wanted in [" » ", " $ ", " ✎ ", " · ", " ✗ ", " ≡ ", " → ", " ■ ", "(in ui)", "(new)", "Bearer ***"]
    {
        assert!(ran.out.contains(wanted) && ran.err.is_empty(), "{wanted} in {ran:#?}");
    }
}
