//! Following: each action once, cursors, and the events that no log holds.

mod cursor;
mod endings;
mod following;
mod memory;
mod model;
#[cfg(target_os = "linux")]
mod ports;
#[cfg(target_os = "linux")]
pub mod processes;
mod states;

use crate::logs::{CANARY, Log, PROJECT};
use crate::sandbox::{Following, Ran, Sandbox, append};
use agentwatch::agents::AGENTS;
use agentwatch::base::time::Time;
use agentwatch::model::event::{Event, EventKind, What};
use agentwatch::session::Demand;
use agentwatch::watch::{Plan, States, Watcher};
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

/// Follows every agent's commands in the sandbox, for a watcher that a test steps by its own clock.
fn plan(sandbox: &Sandbox, stale: Duration) -> Plan {
    let roots = AGENTS.iter().flat_map(|agent| agent.layout.roots(Some(&sandbox.home), |_| None));
    Plan {
        roots: roots.collect(),
        window: Default::default(),
        selection: Default::default(),
        demand: asking_for(&[EventKind::CommandStart, EventKind::CommandEnd]),
        states: States::None,
        follow: true,
        has_cursor: true,
        ports: false,
        listed_from: None,
        interval: Duration::ZERO,
        stale,
    }
}

fn asking_for(kinds: &[EventKind]) -> Demand {
    Demand { kinds: kinds.iter().copied().collect(), ..Demand::everything() }
}

fn step(watcher: &mut Watcher, now: Time) -> Vec<Event> {
    let mut events = Vec::new();
    watcher.step(now, &mut events).unwrap();
    events
}

fn labels(events: Vec<Event>) -> Vec<String> {
    events.iter().map(label).collect()
}

fn label(event: &Event) -> String {
    match &event.what {
        What::CommandStart(call) => call.command().unwrap().into(),
        What::CommandEnd { call, .. } => format!("end of {}", call.command().unwrap()),
        wait @ What::StateChange { new_wait: Some(_), .. } => agentwatch::view::words::of_event(wait).into(),
        other => other.kind().name().into(),
    }
}

/// Runs the rows side by side, each on a thread that bears its name.
pub fn each_row<T: Send>(rows: impl IntoIterator<Item = (String, T)>, check: impl Fn(T) + Sync) {
    let (mut rows, check) = (rows.into_iter().peekable(), &check);
    while rows.peek().is_some() {
        std::thread::scope(|scope| {
            for (name, row) in rows.by_ref().take(12) {
                std::thread::Builder::new().name(name).spawn_scoped(scope, move || check(row)).unwrap();
            }
        });
    }
}

/// Waits until as many lines as expected have come, and then they must be these.
#[track_caller]
fn shows(feed: &Following, expected: &[impl AsRef<str>]) -> Ran {
    let expected: Vec<&str> = expected.iter().map(AsRef::as_ref).collect();
    let ran = feed.until(&format!("{expected:?}"), |ran| ran.lines().len() >= expected.len());
    assert_eq!(ran.labels(), expected);
    ran
}

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// The binary, run by a user whom permissions bind. Root's own copy may be out of that user's reach.
fn unprivileged(sandbox: &Sandbox, args: &[&str]) -> Command {
    const NOBODY: u32 = 65534;
    if sandbox.root.metadata().unwrap().uid() != 0 {
        return sandbox.command(args);
    }
    Ran::of(sandbox.program("cp").args([crate::sandbox::BINARY, "agentwatch"])).exits(0);
    Ran::of(sandbox.program("chmod").args(["a+rx", ".", "home", "agentwatch"])).exits(0);
    let mut command = sandbox.program(sandbox.root.join("agentwatch"));
    command.args(args).uid(NOBODY).gid(NOBODY);
    command
}

/// A child that is ended with its test.
pub struct Process(pub Child);

impl Process {
    fn asleep(sandbox: &Sandbox) -> Process {
        Process(sandbox.program("sleep").arg("600").spawn().unwrap())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Writes what Claude Code says of itself: `busy`, `idle`, or else what it waits for.
pub fn sidecar(sandbox: &Sandbox, log: &Log, pid: u32, word: &str) {
    let status = match word {
        "busy" | "idle" => format!(r#""status":"{word}""#),
        _ => format!(r#""status":"waiting","waitingFor":"{word}""#),
    };
    let (session, now) = (&log.session, Time::now().0 / 1000);
    let path = sandbox.home.join(format!(".claude/sessions/{pid}.json"));
    append(&path, "");
    let about = format!(r#""pid":{pid},"sessionId":"{session}","cwd":"{PROJECT}","name":"{CANARY}""#);
    fs::write(path, format!(r#"{{{about},{status},"statusUpdatedAt":{now}}}"#)).unwrap();
}
