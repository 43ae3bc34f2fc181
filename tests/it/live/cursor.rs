//! `--cursor`: runs in steps are one run, and a cursor that cannot be used is left alone.

use super::{Process, chmod, shows, unprivileged};
use crate::logs::{CANARY, Claude, Codex, Log, PROJECT, set_modified};
use crate::random::Random;
use crate::sandbox::{Ran, Sandbox, files, repository, signal};
use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

const FEED: &[&str] = &["--once", "--json"];
const EVENTS: &[&str] = &["events", "--json"];
const STARTS: &[&str] = &["events", "--json", "--kind", "command_start"];

fn resume(sandbox: &Sandbox, command: &[&str]) -> Ran {
    sandbox.run(&[command, &["--cursor", "cursor"]].concat())
}

/// A sandbox whose cursor is past the only command.
fn saved() -> (Sandbox, Log) {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Claude, &["old"]);
    assert_eq!(resume(&sandbox, FEED).exits(0).labels(), ["old"]);
    (sandbox, log)
}

/// A turn with overlapping calls, a failure and an edit.
fn turn(log: &Log) -> String {
    let begin = log.prompt() + &log.call("make");
    begin
        + &log.ran("echo 'é🦀'", 0)
        + &log.edit("/home/dev/api-server/a.rs")
        + &log.result("make", 2)
        + &log.reply()
}

#[test]
fn runs_in_steps_write_what_one_run_does() {
    for (seed, command) in (0..4).zip([FEED, EVENTS].into_iter().cycle()) {
        let (sandbox, mut random) = (Sandbox::new(), Random(seed));
        let [claude, codex] = [Claude, Codex].map(|agent| sandbox.log(agent, &[]));
        claude.append(claude.prompt() + &claude.tool("task", "Agent", ""));
        let child = claude.subagent("task", 1);
        child.append(child.prompt() + &child.tool("task", "Agent", ""));
        let logs = [child.subagent("task", 2), child, claude, codex];
        let mut unwritten = logs.each_ref().map(|log| VecDeque::from((turn(log) + &turn(log)).into_bytes()));
        let mut stepped = String::new();
        while unwritten.iter().any(|bytes| !bytes.is_empty()) {
            for (log, bytes) in logs.iter().zip(&mut unwritten) {
                let line = bytes.iter().position(|&byte| byte == b'\n').unwrap_or(0);
                let anywhere = random.below(1500);
                let count = random.pick(&[0, line, line + 1, anywhere, anywhere]).min(bytes.len());
                log.append(bytes.drain(..count).collect::<Vec<_>>());
            }
            stepped += &resume(&sandbox, command).exits(0).out;
        }
        let whole = sandbox.run(command).exits(0);
        assert_eq!(whole.labels().iter().filter(|label| *label == "make").count(), 8);
        let (mut stepped, mut whole) = (stepped.lines().collect::<Vec<_>>(), whole.lines());
        stepped.sort_unstable();
        whole.sort_unstable();
        assert_eq!(stepped, whole, "seed {seed}");
    }
}

#[test]
fn a_follower_resumes_after_each_way_of_ending() {
    for (signal, code) in [("INT", Some(0)), ("TERM", Some(143)), ("KILL", None)] {
        let sandbox = Sandbox::new();
        let (log, follow) =
            (sandbox.log(Codex, &["old"]), || sandbox.follow(&["--json", "--cursor", "cursor"]));
        let first = follow().started();
        log.append(log.ran("seen", 0));
        shows(&first, &["seen"]);
        first.signal(signal);
        assert_eq!(first.finish().code, code);
        log.append(log.ran("meanwhile", 0));
        let labels = follow().until("the gap", |ran| ran.out.contains("meanwhile")).labels();
        assert!(labels == ["meanwhile"] || code.is_none() && labels == ["seen", "meanwhile"], "{labels:?}");
    }
}

#[test]
fn output_that_was_not_written_comes_again_with_its_ids() {
    for is_killed in [true, false] {
        let (sandbox, log) = saved();
        // Far more than a pipe holds.
        let commands: Vec<String> = (0..2000).map(|number| format!("job {number}")).collect();
        log.append(commands.iter().map(|command| log.call(command)).collect::<String>());
        let mut command = sandbox.command(STARTS);
        let mut process =
            Process(command.args(["--cursor", "cursor"]).stdout(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(process.0.stdout.take().unwrap()).lines();
        let first = lines.next().unwrap().unwrap();
        match is_killed {
            true => process.0.kill().unwrap(),
            false => drop(lines),
        }
        assert_eq!(process.0.wait().unwrap().code(), (!is_killed).then_some(141));
        let again = resume(&sandbox, STARTS).exits(0);
        assert_eq!((again.labels(), again.lines()[0]), (commands, &*first));
    }
}

#[test]
fn ctrl_c_during_output_is_a_clean_exit_only_if_the_cursor_was_saved() {
    for is_read in [true, false] {
        let (sandbox, log) = saved();
        log.append((0..2000).map(|number| log.call(&format!("job {number}"))).collect::<String>());
        let mut command = sandbox.command(&["--json", "--cursor", "cursor", "--interval", "3600"]);
        let mut process = Process(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let mut lines = BufReader::new(process.0.stdout.take().unwrap()).lines();
        lines.next().unwrap().unwrap();
        signal(&process.0, "INT");
        if is_read {
            assert_eq!(lines.by_ref().count(), 1999);
        }
        let (code, repeats) = (process.0.wait().unwrap().code(), resume(&sandbox, FEED).labels().len());
        assert_eq!((code, repeats), if is_read { (Some(0), 0) } else { (Some(130), 2000) });
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_loses_nothing() {
    let (sandbox, log) = saved();
    log.append(log.ran("new", 0));
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    Ran::of(sandbox.command(FEED).args(["--cursor", "cursor"]).stdout(full)).exits(74);
    assert_eq!(resume(&sandbox, FEED).labels(), ["new"]);
}

#[track_caller]
fn refused(ran: Ran, cause: &str) {
    let ran = ran.exits(2);
    assert!(ran.out.is_empty() && ran.err.lines().count() == 1 && ran.err.contains(cause), "{ran:?}");
}

#[test]
fn a_cursor_that_cannot_be_read_is_refused_and_kept() {
    let (sandbox, log) = saved();
    log.append(log.ran("new", 0));
    let path = sandbox.root.join("cursor");
    let good = fs::read_to_string(&path).unwrap();
    for (content, cause) in [
        ("", "is not a cursor file"),
        ("my notes\n", "is not a cursor file"),
        (&good[..good.len() / 2], "is damaged"),
        (&good.replace("trusted", "suspect"), "is damaged"),
        (&good.replace("cursor 2", "cursor 3"), "has format version 3"),
    ] {
        fs::write(&path, content).unwrap();
        for command in [FEED, EVENTS, &["events", "tail"]] {
            refused(resume(&sandbox, command), &format!("--cursor cursor: {cause}"));
            assert_eq!(fs::read_to_string(&path).unwrap(), content);
        }
    }
}

#[test]
fn a_refused_run_leaves_the_cursor_as_it_was() {
    let (sandbox, log) = saved();
    let holder = sandbox.follow(&["--cursor", "cursor", "--interval", "3600"]).started();
    std::os::unix::fs::symlink("cursor", sandbox.root.join("link")).unwrap();
    for path in ["cursor", "link"] {
        refused(sandbox.run(&["--once", "--cursor", path]), "is in use");
    }
    drop(holder);
    log.append(log.ran("new", 0));
    sandbox.log(Codex, &["other"]);
    let before = fs::read(sandbox.root.join("cursor")).unwrap();
    refused(resume(&sandbox, &["events", "--kind", "nothing"]), "nothing");
    refused(resume(&sandbox, &["events", "nobody"]), "no session has 'nobody'");
    refused(resume(&sandbox, &["events", "7000"]), "2 sessions");
    refused(sandbox.run(&["--once", "--cursor", "home"]), "is not a regular file");
    refused(
        sandbox.run(&["--once", "--cursor", "no/such"]),
        "no/such: cannot be written: its folder does not exist",
    );
    for (file, folder) in [(0o444, 0o777), (0o666, 0o555)] {
        let mut command = unprivileged(&sandbox, &["--once", "--cursor", "cursor"]);
        chmod(&sandbox.root.join("cursor.lock"), 0o666);
        chmod(&sandbox.root.join("cursor"), file);
        chmod(&sandbox.root, folder);
        let ran = Ran::of(&mut command);
        chmod(&sandbox.root, 0o755);
        refused(ran, "permission denied");
    }
    assert_eq!(fs::read(sandbox.root.join("cursor")).unwrap(), before);
    assert_eq!(resume(&sandbox, FEED).labels(), ["new", "other"]);
}

#[test]
fn a_cursor_holds_numbers_only_and_is_replaced_whole() {
    let (sandbox, log) = saved();
    let [cursor, link] = ["cursor", "link"].map(|name| sandbox.root.join(name));
    let before = fs::hard_link(&cursor, &link).and_then(|()| fs::read(&cursor)).unwrap();
    log.append(turn(&log) + &log.call("unanswered") + &log.call(CANARY)[..200]);
    resume(&sandbox, EVENTS).exits(0);
    assert_eq!(fs::read(link).unwrap(), before);
    let text = fs::read_to_string(cursor).unwrap();
    let is_number = |word: &&str| *word == "-" || u64::from_str_radix(word, 16).is_ok();
    let words: Vec<&str> =
        BTreeSet::from_iter(text.split_whitespace()).into_iter().filter(|it| !is_number(it)).collect();
    assert_eq!(words, ["agentwatch", "cursor", "end", "log", "shown", "start", "trusted"]);
}

/// Opening the log would cause a note.
#[test]
fn resuming_with_nothing_new_opens_no_log() {
    let (sandbox, log) = saved();
    Ran::of(sandbox.program("chmod").args(["-R", "a+rwX", "."])).exits(0);
    let mut writer = fs::File::options().append(true).open(&log.path).unwrap();
    chmod(&log.path, 0);
    let run = |command| Ran::of(unprivileged(&sandbox, command).args(["--cursor", "cursor"])).exits(0);
    for command in [FEED, EVENTS] {
        let ran = run(command);
        assert_eq!([ran.out, ran.err], ["", ""]);
    }
    std::io::Write::write_all(&mut writer, log.call("new").as_bytes()).unwrap();
    assert!(run(FEED).err.contains("could not be read"));
    chmod(&log.path, 0o644);
    assert_eq!(resume(&sandbox, FEED).labels(), ["new"]);
}

#[test]
fn a_cursor_outranks_stale() {
    let (sandbox, log) = saved();
    log.append(log.ago(86_400).ran("grown", 0));
    log.date();
    Log::new(Codex, &sandbox.home, PROJECT).began(7200, &["created"]);
    assert_eq!(resume(&sandbox, FEED).labels(), ["grown", "created"]);
}

/// `fixtures/cursor/README.md` says what each log stands for.
#[test]
fn a_cursor_of_version_1_takes_effect_and_ids_never_change() {
    let (sandbox, fixture) = (Sandbox::new(), repository("fixtures/cursor"));
    for path in files(&fixture) {
        crate::sandbox::append(
            &sandbox.root.join(path.strip_prefix(&fixture).unwrap()),
            fs::read(&path).unwrap(),
        );
    }
    let ran = sandbox.run(&["events", "--json", "--cursor", "version-1"]).exits(0);
    let events: Vec<String> =
        ran.objects().iter().map(|it| format!("{} {}", &it["id"], it.label())).collect();
    assert_eq!(events, fs::read_to_string(fixture.join("resumed.txt")).unwrap().lines().collect::<Vec<_>>());
    assert_eq!(ran.err, "");
}

#[test]
fn a_mirror_that_catches_up_repeats_nothing() {
    let (sandbox, log) = saved();
    let mirror = sandbox.home.join(".claude/projects/mirror").join(log.path.file_name().unwrap());
    let sync = || fs::create_dir_all(mirror.parent().unwrap()).and_then(|()| fs::copy(&log.path, &mirror));
    // More than the cursor remembers by id.
    for count in [0, 1500, 1] {
        log.append((0..count).map(|number| log.call(&format!("job {number}"))).collect::<String>());
        assert_eq!(resume(&sandbox, FEED).labels().len(), count);
        sync().unwrap();
        assert_eq!(resume(&sandbox, FEED).labels().len(), 0);
    }
}

#[test]
fn a_log_that_grew_before_it_was_compressed_is_named() {
    for has_grown in [false, true] {
        let (sandbox, log) = saved();
        let (packed, read_at) =
            (log.path.with_extension("jsonl.zst"), log.path.metadata().unwrap().modified().unwrap());
        fs::write(&packed, b"\x28\xb5\x2f\xfd").and_then(|()| fs::remove_file(&log.path)).unwrap();
        set_modified(&packed, (read_at + Duration::from_secs(has_grown.into())).into());
        assert_eq!(resume(&sandbox, FEED).err.contains("compressed session log"), has_grown);
        assert!(sandbox.run(&["events", &log.session]).exits(2).err.contains(&*packed.to_string_lossy()));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_its_reader_never_took_comes_again() {
    let (sandbox, log) = saved();
    log.append(log.ran("new", 0));
    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut process =
        Process(sandbox.command(FEED).args(["--cursor", "cursor"]).stdout(writer).spawn().unwrap());
    std::io::Read::read_exact(&mut reader, &mut [0]).unwrap();
    drop(reader);
    assert_eq!(process.0.wait().unwrap().code(), Some(141));
    assert_eq!(resume(&sandbox, FEED).labels(), ["new"]);
}

#[test]
fn a_failed_write_leaves_no_half_line() {
    let (sandbox, log) = saved();
    log.append((0..50).map(|number| log.call(&format!("job {number}"))).collect::<String>());
    let script = r#"trap '' XFSZ; ulimit -f 1; exec "$0" --once --json --cursor cursor >> out"#;
    Ran::of(sandbox.program("sh").args(["-c", script, crate::sandbox::BINARY])).exits(74);
    assert_eq!(fs::read_to_string(sandbox.root.join("out")).unwrap(), "");
    assert_eq!(resume(&sandbox, FEED).labels().len(), 50);
}

#[test]
fn a_stdout_that_does_not_block_is_waited_on() {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Claude, &[]);
    log.append((0..5000).map(|number| log.call(&format!("job {number}"))).collect::<String>());
    let (ours, theirs) = std::os::unix::net::UnixStream::pair().unwrap();
    theirs.set_nonblocking(true).unwrap();
    let mut process =
        Process(sandbox.command(FEED).stdout(std::os::fd::OwnedFd::from(theirs)).spawn().unwrap());
    assert_eq!(BufReader::with_capacity(16, ours).lines().count(), 5000);
    assert_eq!(process.0.wait().unwrap().code(), Some(0));
}

#[test]
#[cfg(target_os = "linux")]
fn a_path_after_an_equals_sign_keeps_its_bytes() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = Sandbox::new();
    Ran::of(sandbox.command(FEED).arg(std::ffi::OsStr::from_bytes(b"--cursor=c\xff"))).exits(0);
    assert!(sandbox.root.join(std::ffi::OsStr::from_bytes(b"c\xff")).exists());
}

#[test]
fn a_folder_that_the_first_run_could_not_read_holds_history() {
    let sandbox = Sandbox::new();
    let log = Log::new(Claude, &sandbox.home, PROJECT).began(90 * 86_400, &["old"]);
    Ran::of(sandbox.program("chmod").args(["-R", "a+rwX", "."])).exits(0);
    let mut writer = fs::File::options().append(true).open(&log.path).unwrap();
    let run = || Ran::of(unprivileged(&sandbox, FEED).args(["--cursor", "cursor"])).exits(0).labels();
    chmod(log.path.parent().unwrap(), 0);
    assert_eq!([run(), run()], [[""; 0]; 2]);
    std::io::Write::write_all(&mut writer, log.call("meanwhile").as_bytes()).unwrap();
    chmod(log.path.parent().unwrap(), 0o755);
    assert_eq!(run(), ["meanwhile"]);
}
