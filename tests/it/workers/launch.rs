use super::{done, finished, read, refused};
use crate::sandbox::{BINARY, Ran, Sandbox, append, files, until};
use agentwatch::sys;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

/// Writes its pid to `held`, and runs until that file is gone.
const HOLD: &str = "echo $$ >> held; while [ -e held ]; do sleep 0.02; done";

/// Returns the recorded pid.
fn launch(sandbox: &Sandbox, script: &str) -> u32 {
    let ran = sandbox.run(&["launch", "w", "logs", "--", "sh", "-c", script]).exits(0);
    let pid = read(sandbox, "logs/w.pid").strip_suffix('\n').unwrap().parse().unwrap();
    assert_eq!(ran.lines(), [format!("LAUNCHED w pid={pid} log=logs/w.log")]);
    pid
}

fn held(sandbox: &Sandbox) -> u32 {
    until("the worker to start", || read(sandbox, "held").ends_with('\n'));
    read(sandbox, "held").trim().parse().expect("one worker")
}

fn release(sandbox: &Sandbox) {
    fs::remove_file(sandbox.root.join("held")).unwrap();
}

fn signal(sandbox: &Sandbox, name: &str, target: impl ToString) {
    Ran::of(sandbox.program("sh").args(["-c", r#"kill -s "$0" -- "$1""#, name, &target.to_string()]))
        .exits(0);
}

fn await_end(pid: u32) {
    until("the process to end", || sys::process(pid).is_none());
}

fn board(sandbox: &Sandbox) -> String {
    sandbox.run(&["check", "logs"]).out.trim_end().into()
}

/// The first verdict that is not RUNNING.
fn outcome(sandbox: &Sandbox) -> String {
    let mut line = String::new();
    until("a verdict", || {
        line = board(sandbox);
        !line.starts_with("RUNNING")
    });
    line
}

#[test]
fn a_run_replaces_the_last_ones_files() {
    let sandbox = Sandbox::new();
    finished(&sandbox, "w", "old", "0");
    let pid = launch(&sandbox, &format!("cat; echo out; echo err >&2; {HOLD}; exit 7"));
    let worker = held(&sandbox);
    assert_eq!(board(&sandbox), format!("RUNNING w pid={pid}"));
    assert!(!sandbox.root.join("logs/w.exit").exists());
    assert!(read(&sandbox, "logs/w.supervisor").starts_with(&format!("{pid}\n{worker} ")));
    release(&sandbox);
    await_end(pid);
    assert_eq!([read(&sandbox, "logs/w.log"), read(&sandbox, "logs/w.exit")], ["out\nerr\n", "7\n"]);
    let logs = sandbox.root.join("logs");
    assert_eq!(files(&logs), ["w.exit", "w.log", "w.pid", "w.supervisor"].map(|name| logs.join(name)));
    assert_eq!(fs::metadata(logs.join("w.log")).unwrap().mode() & 0o777, 0o600);
}

#[test]
fn arguments_pass_as_bytes() {
    let sandbox = Sandbox::new();
    let mut command =
        sandbox.command(&["launch", "w", "deep/er", "printf", "[%s]", "a b", "", "$HOME", "--json"]);
    Ran::of(command.arg(OsStr::from_bytes(b"\xff"))).exits(0);
    until("the exit record", || read(&sandbox, "deep/er/w.exit") == "0\n");
    assert_eq!(fs::read(sandbox.root.join("deep/er/w.log")).unwrap(), b"[a b][][$HOME][--json][\xff]");
}

#[test]
fn names_with_dots_keep_their_files_in_the_folder() {
    for name in [".", "..", ".w", "w.", "w.log"] {
        let sandbox = Sandbox::new();
        sandbox.run(&["launch", name, "logs", "true"]).exits(0);
        assert_eq!(outcome(&sandbox), done(name, "none"));
        assert_eq!(files(&sandbox.root.join("logs")), files(&sandbox.root));
    }
}

#[test]
fn a_command_that_cannot_run_fails_as_in_a_shell() {
    for (program, code) in [("./missing", 127), ("./home", 126)] {
        let sandbox = Sandbox::new();
        sandbox.run(&["launch", "w", "logs", "--", program]).exits(0);
        assert_eq!(outcome(&sandbox), format!("FAILED w — exit={code}"));
        assert!(read(&sandbox, "logs/w.log").contains(&format!("cannot run {program}")));
    }
}

#[test]
fn a_usage_error_touches_no_file() {
    let sandbox = Sandbox::new();
    let rows: &[&[&str]] = &[
        &["w"],
        &["w", "logs", "--"],
        &["w", "logs", ""],
        &["w", "", "true"],
        &["", "logs", "true"],
        &["a/b", "logs", "true"],
        &["../w", "logs", "true"],
    ];
    for args in rows {
        refused(Ran::of(sandbox.command(&["launch"]).args(*args)), "NAME");
        assert_eq!(fs::read_dir(&sandbox.root).unwrap().count(), 1, "only the home");
    }
}

#[test]
fn a_folder_that_cannot_be_written_starts_nothing() {
    let sandbox = Sandbox::new();
    append(&sandbox.root.join("file"), "kept");
    append(&sandbox.root.join("taken/w.log/inside"), "");
    symlink("../file", sandbox.home.join("w.supervisor")).unwrap();
    for (folder, reason) in [
        ("file/logs", "cannot create file/logs"),
        ("taken", "cannot replace taken/w.log"),
        ("home", "cannot write home/w.supervisor"),
    ] {
        refused(sandbox.run(&["launch", "w", folder, "--", "touch", "ran"]), reason);
    }
    await_end(read(&sandbox, "taken/w.pid").trim().parse().unwrap());
    assert!(!sandbox.root.join("ran").exists() && read(&sandbox, "file") == "kept");
}

#[test]
fn of_launches_at_one_moment_exactly_one_runs() {
    for _ in 0..10 {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(&["launch", "w", "logs", "--", "sh", "-c", HOLD]);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let launches = [(); 4].map(|()| command.spawn().unwrap());
        let mut codes = launches.map(|mut launch| launch.wait().unwrap().code().unwrap());
        codes.sort();
        assert_eq!(codes, [0, 2, 2, 2]);
        held(&sandbox);
        release(&sandbox);
        assert_eq!(outcome(&sandbox), done("w", "none"));
    }
}

#[test]
fn a_name_that_a_script_runs_is_refused_too() {
    let sandbox = Sandbox::new();
    let pid = sandbox.root.join("logs/w.pid");
    append(&pid, std::process::id().to_string());
    refused(sandbox.run(&["launch", "w", "logs", "true"]), "still running");
    assert_eq!(files(&sandbox.root), [pid]);
}

#[test]
fn a_check_never_makes_a_launch_fail_nor_sees_half_of_one() {
    let sandbox = Sandbox::new();
    let run = || await_end(launch(&sandbox, "echo FAILED"));
    run();
    std::thread::scope(|scope| {
        let launcher = scope.spawn(|| (0..40).for_each(|_| run()));
        while !launcher.is_finished() {
            let line = board(&sandbox);
            assert!(line.starts_with("RUNNING") || line == "FAILED w — worker reported failure", "{line}");
        }
    });
}

#[test]
fn a_run_whose_folder_was_cleared_does_not_speak_for_the_next() {
    let sandbox = Sandbox::new();
    let first = launch(&sandbox, HOLD);
    held(&sandbox);
    fs::remove_dir_all(sandbox.root.join("logs")).unwrap();
    await_end(launch(&sandbox, "exit 3"));
    release(&sandbox);
    await_end(first);
    assert_eq!(board(&sandbox), "FAILED w — exit=3");
}

#[test]
fn it_keeps_no_descriptor_of_its_caller_and_survives_a_hangup() {
    let sandbox = Sandbox::new();
    let script = r#""$0" launch w logs -- sh -c "$1" 7>&1 && kill -s HUP 0"#;
    // Returns only once every copy of the output pipes is closed.
    let ran = Ran::of(sandbox.program("sh").args(["-c", script, BINARY, HOLD]).process_group(0));
    assert!(ran.code.is_none() && ran.out.starts_with("LAUNCHED"), "{ran:?}");
    held(&sandbox);
    release(&sandbox);
    assert_eq!(outcome(&sandbox), done("w", "none"));
}

#[test]
fn a_signal_reaches_the_group_and_is_recorded_despite_exit_0() {
    for (name, code) in [("HUP", 129), ("TERM", 143)] {
        let sandbox = Sandbox::new();
        let pid = launch(&sandbox, &format!("trap 'exit 0' {name}; sh -c '{HOLD}' & wait"));
        let grandchild = held(&sandbox);
        signal(&sandbox, name, pid);
        await_end(grandchild);
        assert_eq!(outcome(&sandbox), format!("FAILED w — exit={code}"));
    }
}

#[test]
fn signals_that_the_caller_ignores_still_work() {
    let sandbox = Sandbox::new();
    let script = r#"trap '' INT CHLD; exec "$0" launch w logs -- sh -c "$1""#;
    Ran::of(sandbox.program("bash").args(["-c", script, BINARY, HOLD])).exits(0);
    held(&sandbox);
    signal(&sandbox, "INT", read(&sandbox, "logs/w.pid").trim());
    assert_eq!(outcome(&sandbox), "FAILED w — exit=130");
}

#[test]
fn a_killed_worker_is_137() {
    let sandbox = Sandbox::new();
    launch(&sandbox, "kill -s KILL $$");
    assert_eq!(outcome(&sandbox), "FAILED w — exit=137");
}

#[test]
fn a_worker_that_outlives_its_supervisor_is_running_then_stalled() {
    let sandbox = Sandbox::new();
    let pid = launch(&sandbox, HOLD);
    held(&sandbox);
    signal(&sandbox, "KILL", pid);
    await_end(pid);
    assert_eq!(board(&sandbox), format!("RUNNING w pid={pid}"));
    refused(sandbox.run(&["launch", "w", "logs", "true"]), "still running");
    release(&sandbox);
    assert_eq!(outcome(&sandbox), "STALL w — process exited but exit code is unavailable");
}

#[test]
fn a_stopped_worker_is_noted_and_can_be_ended() {
    let sandbox = Sandbox::new();
    let pid = launch(&sandbox, "kill -s STOP $$");
    until("the note", || sandbox.run(&["check", "logs"]).exits(0).err.contains("stopped"));
    signal(&sandbox, "TERM", pid);
    assert_eq!(outcome(&sandbox), "FAILED w — exit=143");
}

#[test]
fn a_background_child_holds_neither_the_verdict_nor_the_next_log() {
    let sandbox = Sandbox::new();
    launch(&sandbox, &format!("sh -c '{HOLD}; echo FAILED' &"));
    let child = held(&sandbox);
    assert_eq!(outcome(&sandbox), done("w", "none"));
    launch(&sandbox, "true");
    release(&sandbox);
    await_end(child);
    assert_eq!(outcome(&sandbox), done("w", "none"));
}

#[test]
fn the_installed_names_are_the_commands() {
    let sandbox = Sandbox::new();
    let run_as = |name, args: &[&str]| Ran::of(sandbox.command(args).arg0(name));
    run_as("agent-launch", &["w", "logs", "--", "true"]).exits(0);
    assert_eq!(outcome(&sandbox), done("w", "none"));
    assert_eq!(run_as("/bin/agent-watch", &["logs"]).exits(0).lines(), [done("w", "none")]);
    refused(run_as("agent-preflight", &["--host", "a b"]), "--host is not a host");
}
