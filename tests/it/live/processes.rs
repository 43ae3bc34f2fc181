//! Waits and deaths that only the process table shows. A shell stands in for the agent.

use super::{Process, asking_for, plan, sidecar, step};
use crate::logs::{Claude, Codex, Log, PROJECT, set_modified, stamp};
use crate::sandbox::{Sandbox, append, until};
use agentwatch::base::time::{DAY, Time};
use agentwatch::model::event::{EventKind, What};
use agentwatch::watch::{Plan, States, Watcher};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

pub struct Agent(Process);

impl Agent {
    /// A process that holds the log's lock.
    pub fn holding(sandbox: &Sandbox, log: &Log) -> Agent {
        let lock = lock_of(sandbox, log);
        append(&lock, "");
        let mut shell = sandbox.program("flock");
        shell.arg("--no-fork").arg(lock).arg("sh").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut agent = Agent(Process(shell.spawn().unwrap()));
        agent.says("echo");
        agent
    }

    /// Runs a line of shell, and waits for its line of output.
    fn says(&mut self, line: &str) {
        writeln!(self.0.0.stdin.as_ref().unwrap(), "{line}").unwrap();
        let read = BufReader::new(self.0.0.stdout.as_mut().unwrap()).read_line(&mut String::new());
        assert!(read.unwrap() > 0, "{line}");
    }

    /// Starts a child that lacks the lock, and ends when the agent is dropped.
    fn starts(&mut self, launcher: &str) {
        self.says(&format!("{launcher} sh -c 'echo; while kill -0 $PPID; do sleep 0.2; done' 2>&- 3>&- &"));
    }
}

fn lock_of(sandbox: &Sandbox, log: &Log) -> PathBuf {
    sandbox.home.join(format!(".codex/thread-writer-locks/{}.lock", log.session))
}

/// Begins a turn in which a person approves.
pub fn asks(log: &Log, command: &str) {
    let context = log.record("turn_context", r#""approval_policy":"on-request","approvals_reviewer":"user""#);
    log.append(log.prompt() + &context + &log.call(command));
}

/// A follower whose clock runs a minute a step.
struct Follower {
    watcher: Watcher,
    now: Time,
    deaths: usize,
}

impl Follower {
    fn new(sandbox: &Sandbox) -> Follower {
        let (demand, now) = (asking_for(&[EventKind::AgentDisconnected]), Time::now());
        let watcher = Watcher::new(Plan { demand, states: States::All, ..plan(sandbox, DAY) }, None, now);
        Follower { watcher, now, deaths: 0 }
    }

    /// The session's state and pid, after the steps that it takes for a wait to show.
    fn sees(&mut self, session: &str) -> (String, Option<u32>) {
        for _ in 0..3 {
            self.now = self.now + Duration::from_secs(60);
            let events = step(&mut self.watcher, self.now);
            self.deaths += events.iter().filter(|it| matches!(it.what, What::AgentDisconnected)).count();
        }
        let rows = self.watcher.board(self.now);
        let row = rows.iter().find(|row| row.origin.session == session).expect("no row");
        (format!("{}{}", row.state.name(), if row.certain { "" } else { "?" }), row.pid)
    }
}

#[test]
fn a_command_waits_until_it_has_a_process_and_a_kill_is_told_once() {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Codex, &[]);
    let mut agent = Agent::holding(&sandbox, &log);
    let (pid, mut follower) = (Some(agent.0.0.id()), Follower::new(&sandbox));
    asks(&log, "git push");
    agent.starts("env");
    assert_eq!(follower.sees(&log.session), ("waiting?".into(), pid), "a helper is no worker");
    agent.starts("setsid");
    assert_eq!(follower.sees(&log.session), ("running".into(), pid));
    drop(agent);
    assert_eq!(follower.sees(&log.session), ("stall".into(), None));
    assert_eq!(follower.deaths, 1);
}

#[test]
fn a_process_from_before_the_call_hides_no_wait() {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Codex, &[]);
    let mut agent = Agent::holding(&sandbox, &log);
    agent.starts("setsid");
    log.clock.set(Some(Time::now() + Duration::from_secs(1)));
    asks(&log, "git push");
    assert_eq!(Follower::new(&sandbox).sees(&log.session).0, "waiting?");
}

#[test]
fn a_lock_released_after_the_turn_is_no_death() {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Codex, &[]);
    let (_daemon, mut follower) = (Agent::holding(&sandbox, &log), Follower::new(&sandbox));
    log.append(log.prompt());
    assert_eq!(follower.sees(&log.session).0, "running");
    log.append(log.reply());
    fs::remove_file(lock_of(&sandbox, &log)).unwrap();
    assert_eq!((follower.sees(&log.session), follower.deaths), (("done".into(), None), 0));
}

#[test]
fn an_old_turn_is_judged_by_its_lock_and_without_the_folder_by_the_clock() {
    let sandbox = Sandbox::new();
    let log = Log::new(Codex, &sandbox.home, PROJECT).began(60, &[]);
    asks(log.ago(60), "git push");
    let mut follower = Follower::new(&sandbox);
    assert_eq!(follower.sees(&log.session), ("waiting?".into(), None));
    fs::create_dir(lock_of(&sandbox, &log).parent().unwrap()).unwrap();
    assert_eq!(follower.sees(&log.session), ("stall".into(), None));
    let resumed = Agent::holding(&sandbox, &log);
    assert_eq!(follower.sees(&log.session), ("idle".into(), Some(resumed.0.0.id())));
    assert_eq!(follower.deaths, 0, "it died before the follower began");
}

#[test]
fn a_lock_without_a_log_is_no_session() {
    let sandbox = Sandbox::new();
    let _agent = Agent::holding(&sandbox, &Log::new(Codex, &sandbox.home, PROJECT));
    assert_eq!(sandbox.ok("status --json").out, "");
}

fn qwen_file(sandbox: &Sandbox, name: String) -> PathBuf {
    sandbox.home.join(".qwen/projects/api/chats").join(name)
}

fn qwen_starts(sandbox: &Sandbox, session: &str, pid: u32, at: Time) {
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    let path = qwen_file(sandbox, format!("{session}.runtime.json"));
    append(&path, format!(r#"{{"pid":{pid},"session_id":"{session}","hostname":"{}"}}"#, host.trim()));
    set_modified(&path, at);
}

fn qwen_is_prompted(sandbox: &Sandbox, session: &str, at: Time) {
    let head = format!(r#""uuid":"{}","sessionId":"{session}","timestamp":"{}""#, at.0, stamp(at));
    let record = format!(r#"{{{head},"type":"user","cwd":"/api","message":{{"parts":[{{"text":"go"}}]}}}}"#);
    append(&qwen_file(sandbox, format!("{session}.jsonl")), record + "\n");
}

#[test]
fn a_runtime_file_speaks_only_for_the_work_of_its_own_process() {
    let (sandbox, now) = (Sandbox::new(), Time::now());
    let (terminal, ago) = (Process::asleep(&sandbox), |seconds| now - Duration::from_secs(seconds));
    for (session, seconds) in [("cleared", 9), ("next", 6)] {
        qwen_starts(&sandbox, session, terminal.0.id(), ago(seconds));
        qwen_is_prompted(&sandbox, session, ago(seconds - 1));
    }
    let mut follower = Follower::new(&sandbox);
    assert_eq!(follower.sees("cleared"), ("done".into(), None));
    assert_eq!(follower.sees("next"), ("running".into(), Some(terminal.0.id())));
    drop(terminal);
    assert_eq!([follower.sees("cleared").0, follower.sees("next").0], ["done", "stall"]);
    qwen_is_prompted(&sandbox, "next", now);
    assert_eq!((follower.sees("next"), follower.deaths), (("running".into(), None), 1));
}

#[test]
fn a_session_whose_pid_file_now_names_another_is_done() {
    let sandbox = Sandbox::new();
    let (logs, process) = ([(); 2].map(|_| sandbox.log(Claude, &["make"])), Process::asleep(&sandbox));
    sidecar(&sandbox, &logs[0], process.0.id(), "busy");
    let mut follower = Follower::new(&sandbox);
    assert_eq!(follower.sees(&logs[0].session).0, "running");
    sidecar(&sandbox, &logs[1], process.0.id(), "busy");
    until("the old session's end", || follower.sees(&logs[0].session) == ("done".into(), None));
    assert_eq!(follower.deaths, 0);
}
