//! `status` on homes that were caught in a known state, with a real process standing in for the agent.

use crate::fixtures::{self, Fixture, MARK, Row};
use crate::json::Json;
use crate::logs::{set_modified, stamp};
use crate::recordings::hold;
use crate::sandbox::{Following, Sandbox, append, files, until};
use agentwatch::base::time::Time;
use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

/// The fields of `/proc/PID/stat`, from the state on.
fn stat(pid: u32) -> Vec<String> {
    let line = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    line.rsplit_once(')').unwrap().1.split_whitespace().map(String::from).collect()
}

/// Replaces each time, in ISO 8601 or as a number of seconds or milliseconds, by what `moved` makes of it.
fn restamp(text: &str, mut moved: impl FnMut(Time) -> Time) -> String {
    let piece = |piece: &str| {
        if let Some(at) = Time::parse(piece.as_bytes()).filter(|_| piece.ends_with('Z')) {
            return stamp(moved(at));
        }
        let Some(value) = piece.strip_prefix(":1") else { return piece.into() };
        let (number, rest) = piece[1..].split_at(1 + value.bytes().take_while(u8::is_ascii_digit).count());
        let unit = match number.len() {
            10 => 1_000_000,
            13 => 1_000,
            _ => return piece.into(),
        };
        format!(":{}{rest}", moved(Time(number.parse::<i64>().unwrap() * unit)).0 / unit)
    };
    text.split('"').map(piece).collect::<Vec<_>>().join("\"")
}

fn with_fields(document: &str, fields: &[(&str, Json)]) -> String {
    let Some(Json::Object(mut members)) = Json::parse(document) else { panic!("not an object: {document}") };
    members.retain(|(key, _)| fields.iter().all(|(name, _)| name != key));
    members.extend(fields.iter().map(|(key, value)| (key.to_string(), value.clone())));
    Json::Object(members).to_string()
}

/// Copies the home so that its last record is as old as the row says, and its sidecars name `pid`.
fn stage(fixture: &Fixture, row: &Row, pid: u32, home: &Path) {
    let (now, read) = (Time::now(), |path: &Path| fs::read_to_string(path).unwrap_or_default());
    let then = now - Duration::from_secs(row["age"].parse().unwrap());
    let logs: String = fixture.logs().iter().map(|(_, path)| read(path)).collect();
    let last = logs.split('"').filter_map(|piece| Time::parse(piece.as_bytes())).max().unwrap_or(then);
    let start = stat(pid)[19].parse::<u64>().unwrap() + if row["process"] == "reused" { 1000 } else { 0 };
    let namespace = match &*row["process"] {
        "foreign" => "pid:[1]".into(),
        _ => fs::read_link("/proc/self/ns/pid").unwrap(),
    };
    let domain = format!("linux:{}:{}", read("/etc/machine-id".as_ref()).trim(), namespace.display());
    let own_pid = ("pid", Json::Bare(pid.to_string()));
    for source in files(&fixture.home()) {
        let mut path = home.join(source.strip_prefix(fixture.home()).unwrap());
        let mut text = restamp(&read(&source), |at| Time(at.0 + then.0 - last.0));
        let (name, mut modified) = (source.file_name().unwrap().to_str().unwrap(), then);
        if source.parent().unwrap().ends_with(".claude/sessions") {
            let (start, domain) = (Json::Text(start.to_string()), Json::Text(domain.clone()));
            text = with_fields(&text, &[own_pid.clone(), ("procStart", start), ("pidDomain", domain)]);
            path.set_file_name(format!("{pid}.json"));
        } else if name.starts_with("inuse.") {
            (text, modified) = (format!("{pid}\n"), now);
            path.set_file_name(format!("inuse.{pid}.lock"));
        } else if name.ends_with(".runtime.json") {
            let host = Json::Text(read("/proc/sys/kernel/hostname".as_ref()).trim().into());
            let started = Json::Bare(now.seconds().to_string());
            text = with_fields(&text, &[own_pid.clone(), ("hostname", host), ("started_at", started)]);
        }
        append(&path, text);
        set_modified(&path, modified);
    }
}

fn fault(fixture: &Fixture, row: &Row) -> Option<String> {
    let sandbox = Sandbox::new();
    let mut agent = Following::of(sandbox.program("cat").stdin(Stdio::piped()));
    let pid = agent.process.id();
    stage(fixture, row, pid, &sandbox.home);
    match &*row["process"] {
        "zombie" => {
            agent.process.kill().unwrap();
            until("a zombie", || stat(pid)[0] == "Z");
        }
        "dead" | "foreign" => drop(agent),
        _ => {}
    }
    let ran = sandbox.ok("status --json --raw");
    let state = match &ran.objects()[..] {
        [] => "absent".into(),
        [own] if own["session"] != row["session"] => "another session".into(),
        [own] if &own["state"] == "waiting" && &own["certain"] == "false" => "waiting?".into(),
        [own] => own["state"].to_owned(),
        _ => "several rows".into(),
    };
    let is_right = row["accept"].split('|').any(|accepted| accepted == state) && !ran.shows(MARK);
    (!is_right).then(|| format!("{state} for {row:?}\n{}", ran.out))
}

#[test]
fn the_board_has_the_state_that_the_agent_was_in() {
    // A database cannot be restamped, so `database.rs` moves the clock for those.
    let states = fixtures::states().into_iter().filter(|fixture| !fixture.is_database()).collect();
    hold(states, |fixture| fixture.rows().iter().filter_map(|row| fault(fixture, row)).collect());
}
