//! An exit code means one thing, and a refusal names its cause.

use crate::logs::Claude;
use crate::sandbox::{HOME, Ran, Sandbox};

#[test]
fn a_usage_error_is_exit_2_and_says_what_would_work() {
    let sandbox = Sandbox::new();
    sandbox.log(Claude, &["ls"]);
    for (line, words) in [
        ("--once --frobnicate", "--frobnicate --help"),
        ("statsu", "statsu status"),
        ("status now", "now --help"),
        ("status --once", "--once status"),
        ("--once --since", "--since WHEN"),
        ("--once --since soon", "--since soon 10m yesterday"),
        ("--once --since 2026-02-30", "--since 2026-02-30"),
        ("--once --since 24:00", "--since 24:00"),
        ("--once --since -5m", "--since -5m"),
        ("--once --since 99999999999999999999w", "--since 99999999999999999999w"),
        ("--once --only cmd,shell", "--only shell write compact"),
        ("--once --interval 0", "--interval '0' seconds"),
        ("--once --interval nan", "--interval nan"),
        ("--once --stale inf", "--stale inf"),
        ("--once --stale -1", "--stale -1"),
        ("--once --home absent", "--home absent directory"),
        ("doctor --home absent", "--home absent"),
        ("events --kind cmd", "--kind cmd command_start"),
        ("events --ports", "--ports tail"),
        ("events no-such-id", "no-such-id session"),
        ("events tail no-such-id", "no-such-id session"),
    ] {
        let ran = Ran::of(&mut sandbox.words(line)).exits(2);
        let names_all = words.split(' ').all(|word| ran.err.contains(word));
        assert!(names_all && ran.out.is_empty() && ran.err.lines().count() == 1, "{ran:#?}");
    }
    assert!(Ran::of(sandbox.words("--once").env_remove(HOME)).exits(2).err.contains("--home"));
    assert!(
        Ran::of(sandbox.words("--once").env("AGENTWATCH_HOME", "absent"))
            .exits(2)
            .err
            .contains("AGENTWATCH_HOME")
    );
}

#[test]
fn the_version_is_one_line() {
    assert_eq!(Sandbox::new().ok("--version").out, concat!("agentwatch ", env!("CARGO_PKG_VERSION"), "\n"));
}

mod cut_short {
    use super::*;
    use crate::sandbox::until;
    use std::io::Read;
    use std::process::{Child, Stdio};

    /// Starts on a log of so many commands, and waits for a first byte.
    fn printing(sandbox: &Sandbox, commands: usize, line: &str) -> Child {
        sandbox.log(Claude, &vec!["make all"; commands]);
        let mut child = sandbox.words(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        child
    }

    fn end(mut child: Child) -> (Option<i32>, String) {
        until("an exit", || child.try_wait().unwrap().is_some());
        let output = child.wait_with_output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    }

    const MORE_THAN_A_PIPE_HOLDS: usize = 8_000;

    #[test]
    #[cfg(unix)]
    fn ctrl_c_is_exit_130_in_a_listing_and_exit_0_while_following() {
        for (line, code) in [("--once --json", 130), ("events --json", 130), ("--since 1h --json", 0)] {
            let sandbox = Sandbox::new();
            let child = printing(&sandbox, MORE_THAN_A_PIPE_HOLDS, line);
            crate::sandbox::signal(&child, "INT");
            assert_eq!(end(child).0, Some(code), "{line}");
        }
    }

    #[test]
    fn a_reader_that_hangs_up_is_exit_141_in_silence_even_while_idle() {
        for (line, commands) in [
            ("--once --json", MORE_THAN_A_PIPE_HOLDS),
            ("events --json", MORE_THAN_A_PIPE_HOLDS),
            ("--since 1h", 1),
            ("--since 1h --interval 3600", 1),
            ("status --watch", 1),
        ] {
            let sandbox = Sandbox::new();
            let mut child = printing(&sandbox, commands, line);
            child.stdout = None;
            let (code, said) = end(child);
            assert!(
                code == Some(141) && said.lines().all(|note| note.contains("watching")),
                "{line}: {code:?} {said}"
            );
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_full_disk_is_exit_74_with_one_line() {
        let sandbox = Sandbox::new();
        sandbox.log(Claude, &["ls"]);
        for line in ["--once", "events --redis", "status", "doctor", "--help", "--version"] {
            let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
            let ran = Ran::of(sandbox.words(line).stdout(full)).exits(74);
            assert!(ran.err.lines().count() == 1 && ran.err.contains("stdout: No space left"), "{ran:#?}");
        }
    }
}
