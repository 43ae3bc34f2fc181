//! What the reading commands ask of the kernel, as `strace` sees it.

use crate::live::processes::{Agent, asks};
use crate::logs::Codex;
use crate::privacy::{READERS, crowded, plant_secrets};
use crate::sandbox::{BINARY, Ran, Sandbox};
use std::fs;

/// The calls on files, sockets and processes that change nothing and reach nothing.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "open", "openat", "stat", "lstat", "statx", "newfstatat", "statfs", "access", "faccessat", "faccessat2",
    "readlink", "readlinkat", "getcwd", "exit", "exit_group",
];

/// A line per call, from after the binary has started.
fn trace(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let mut strace = sandbox.program("strace");
    strace.args(["-f", "-qq", "-o", "trace", "-e", "trace=%network,%file,%process", BINARY]);
    Ran::of(strace.args(line.split(' '))).exits(0);
    let trace = fs::read_to_string(sandbox.root.join("trace")).unwrap();
    let calls = trace.lines().skip(1).map(|line| line.split_once(' ').unwrap().1.trim_start());
    calls.filter(|call| call.starts_with(char::is_alphabetic)).map(String::from).collect()
}

fn is_harmless(call: &str) -> bool {
    let (name, arguments) = call.split_once('(').unwrap();
    let writes = ["O_WRONLY", "O_RDWR", "O_CREAT", "O_TRUNC"].iter().any(|flag| arguments.contains(flag));
    HARMLESS.contains(&name) && !writes || arguments.contains("CLONE_THREAD")
}

#[test]
#[ignore = "needs strace; run by make test-system"]
fn reading_opens_no_socket_writes_no_file_and_starts_no_program() {
    let sandbox = crowded();
    let secrets = plant_secrets(&sandbox.home);
    for (_, line) in READERS {
        let calls = trace(&sandbox, line);
        assert!(
            calls.iter().any(|call| call.starts_with("open") && call.contains(".jsonl")),
            "{line} read no log"
        );
        for call in calls {
            let names_secret = secrets.iter().any(|path| call.contains(path.to_str().unwrap()));
            assert!(is_harmless(&call) && !names_secret, "{line}: {call}");
        }
    }
    assert!(!trace(&sandbox, "--once --cursor cursor").iter().all(|call| is_harmless(call)));
    assert!(!is_harmless("socket(AF_INET, SOCK_STREAM, IPPROTO_IP) = 3"));
}

#[test]
#[ignore = "needs strace; run by make test-system"]
fn no_lock_is_opened_and_no_process_is_asked_for_its_environment_or_arguments() {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Codex, &[]);
    let _agent = Agent::holding(&sandbox, &log);
    let opened =
        || trace(&sandbox, "status").into_iter().filter(|call| call.starts_with("open")).collect::<String>();
    assert!(!opened().contains("/children"), "no call is open");
    asks(&log, "git push");
    let opened = opened();
    assert!(opened.contains("/proc/locks") && opened.contains("/children"), "{opened}");
    assert!(![".lock\"", "/environ", "/cmdline"].iter().any(|name| opened.contains(name)), "{opened}");
}
