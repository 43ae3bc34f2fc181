//! `launch`, `check`, `preflight` and the GitHub Action. Workers are small shell commands.

mod action;
mod check;
mod launch;
mod preflight;

use crate::sandbox::{Ran, Sandbox, append};
use std::fs;
use std::os::unix::fs::PermissionsExt;

/// Above any kernel's limit.
const GONE: &str = "4194305";

fn done(name: &str, diagnostic: &str) -> String {
    format!("DONE {name} — exit=0; read the result body before accepting (diagnostic: {diagnostic})")
}

/// The files of a worker that has ended, as a script would leave them.
fn finished(sandbox: &Sandbox, name: &str, log: &str, code: &str) {
    for (suffix, text) in [("log", log), ("exit", code), ("pid", GONE)] {
        append(&sandbox.root.join(format!("logs/{name}.{suffix}")), format!("{text}\n"));
    }
}

fn read(sandbox: &Sandbox, path: &str) -> String {
    fs::read_to_string(sandbox.root.join(path)).unwrap_or_default()
}

/// Puts a shell script in the sandbox's `bin`. A child writes it: a file that a thread here
/// has open for writing may be inherited by another test's child, and then cannot be run.
pub fn install(sandbox: &Sandbox, name: &str, script: &str) {
    let write = r#"mkdir -p bin && printf '#!/bin/sh\n%s\n' "$1" > "bin/$0""#;
    Ran::of(sandbox.program("sh").args(["-c", write, name, script])).exits(0);
    fs::set_permissions(sandbox.root.join("bin").join(name), fs::Permissions::from_mode(0o755)).unwrap();
}

#[track_caller]
fn refused(ran: Ran, reason: &str) {
    let ran = ran.exits(2);
    assert!(ran.out.is_empty() && ran.err.contains(reason) && ran.err.lines().count() == 1, "{ran:?}");
}
