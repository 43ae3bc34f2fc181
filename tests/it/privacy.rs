//! No message text in any output, no change to the home, and no look at a file that holds a key.

use crate::fixtures::{self, MARK};
use crate::logs::{CANARY, Claude, Log, PROJECT, set_modified};
use crate::sandbox::{Following, Ran, Sandbox, append, copy_home, files};
use agentwatch::base::time::Time;
use agentwatch::cli::flags::{Command, flags};
use std::fs::{self, File, FileTimes};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

/// Each command that reads logs, as it lists all of them.
pub const READERS: [(Command, &str); 5] = [
    (Command::Feed, "--once --since 2020-01-01"),
    (Command::Events, "events --since 2020-01-01"),
    (Command::Status, "status --since 2020-01-01"),
    (Command::Summary, "summary --since 2020-01-01"),
    (Command::Doctor, "doctor"),
];

/// A home with every fixture in it.
pub fn crowded() -> Sandbox {
    let sandbox = Sandbox::new();
    fixtures::all().for_each(|fixture| copy_home(&fixture.home(), &sandbox.home));
    // The databases have one name, so only the last is left, beside another's write-ahead log.
    let share = sandbox.home.join(".local/share");
    fs::remove_file(share.join("opencode/opencode.db-wal")).unwrap();
    fs::rename(sandbox.home.join("elsewhere/kilo"), share.join("kilo")).unwrap();
    sandbox
}

/// The flag as it could be typed, unless it makes the command follow.
fn typed(name: &str, value: &str) -> Option<String> {
    let value = match (name, value) {
        ("watch" | "ports", _) => return None,
        (_, "") => "",
        ("only", _) => "turn,cmd,write,read,call,error,compact,wait,done",
        ("kind", _) => "tool_start,tool_end,thinking,api_error,compact,usage,settings",
        ("since", _) => "2021-01-01",
        ("until", _) => "2099-01-01",
        ("project" | "session", _) => "a",
        ("home", _) => "home",
        ("cursor", _) => "cursor",
        (_, "SECONDS") => "5",
        _ => panic!("give --{name} a value here"),
    };
    Some(format!("--{name} {value}"))
}

#[test]
fn no_flag_of_any_command_prints_message_text() {
    let sandbox = crowded();
    for (command, line) in READERS {
        let own = flags().filter(|flag| flag.commands.contains(&command));
        for flag in own.filter_map(|flag| typed(flag.name, flag.value)).chain([String::new()]) {
            for form in if command == Command::Doctor { &[""][..] } else { &["", "--raw --json"] } {
                let ran = sandbox.ok(&format!("{line} {flag} {form}"));
                assert!(!ran.out.is_empty() && !ran.shows(MARK), "{}", ran.command);
                if let Ok(cursor) = fs::read(sandbox.root.join("cursor")) {
                    assert!(!String::from_utf8_lossy(&cursor).contains(MARK));
                    fs::remove_file(sandbox.root.join("cursor")).unwrap();
                }
            }
        }
    }
    // A command is an action, whatever it quotes, so this is what a leak would look like.
    sandbox.log(Claude, &[&format!("echo {CANARY}")]);
    assert!(sandbox.ok("--once").shows(MARK));
}

#[test]
fn following_prints_no_message_text() {
    let sandbox = crowded();
    for line in ["--reads --bell", "events tail --ports", "events tail --json", "status --watch"] {
        let following = Following::of(&mut sandbox.words(&format!("{line} --raw --since 2020-01-01")));
        following.until("the past", |ran| !ran.out.is_empty());
        let (log, last) = (sandbox.log(Claude, &[]), format!("echo {}", line.len()));
        log.append(log.prompt() + &log.call(&last));
        assert!(!following.until("a new call", |ran| ran.out.contains(&last)).shows(MARK), "{line}");
    }
}

/// Each file with its content, its time and its folder's.
fn snapshot(home: &Path) -> Vec<(PathBuf, Vec<u8>, Vec<SystemTime>)> {
    let times = |path: &Path| {
        let places = path.ancestors().take_while(|place| place.starts_with(home));
        places.map(|place| place.metadata().unwrap().modified().unwrap()).collect()
    };
    files(home).into_iter().map(|path| (path.clone(), fs::read(&path).unwrap(), times(&path))).collect()
}

#[test]
fn a_run_leaves_the_home_as_it_was() {
    let sandbox = crowded();
    let before = snapshot(&sandbox.home);
    READERS.iter().for_each(|(_, line)| _ = sandbox.ok(line));
    drop(sandbox.follow(&[]).started());
    assert!(snapshot(&sandbox.home) == before);
    assert_eq!(fs::read_dir(&sandbox.root).unwrap().count(), 1, "a file in the working directory");
    sandbox.ok("--once --cursor home/.claude/cursor");
    assert!(snapshot(&sandbox.home) != before, "a written file went unseen");
}

/// Writes the files that hold keys and prompts. Each would show as a session if it were read as a log or a sidecar.
pub fn plant_secrets(home: &Path) -> Vec<PathBuf> {
    let log = Log::new(Claude, home, PROJECT);
    let (pid, call) = (std::process::id(), log.call(CANARY));
    let claim =
        format!(r#"{{"pid":{pid},"sessionId":"{CANARY}","session_id":"{CANARY}","status":"waiting","#);
    let paths = [
        format!(".claude/sessions/{pid}.key"),
        format!(".claude/sessions/{pid}.0123abcd.key"),
        format!(".qwen/sessions/{pid}.json"),
        ".claude/.credentials.json".into(),
        ".claude/history.jsonl".into(),
        ".claude/projects/p/s/tool-results/output.jsonl".into(),
        ".codex/auth.json".into(),
        ".codex/history.jsonl".into(),
        ".gemini/oauth_creds.json".into(),
        ".pi/agent/auth.json".into(),
    ];
    let paths = paths.map(|path| home.join(path));
    paths.iter().for_each(|path| append(path, [&claim, &call[1..]].concat()));
    paths.into()
}

#[test]
fn files_that_hold_keys_are_never_read() {
    let sandbox = Sandbox::new();
    let (secrets, log) = (plant_secrets(&sandbox.home), sandbox.log(Claude, &["ls"]));
    // A read moves an access time that is older than the last change, where the file system keeps one.
    for path in &secrets {
        set_modified(path, Time::now());
        File::options()
            .write(true)
            .open(path)
            .unwrap()
            .set_times(FileTimes::new().set_accessed(UNIX_EPOCH))
            .unwrap();
    }
    let runs: Vec<Ran> = READERS.iter().map(|(_, line)| sandbox.ok(line)).collect();
    assert!(runs.iter().all(|ran| !ran.shows(MARK)), "{runs:#?}");
    for path in &secrets {
        assert_eq!(path.metadata().unwrap().accessed().unwrap(), UNIX_EPOCH, "{path:?}");
    }
    fs::copy(&secrets[0], &log.path).unwrap();
    assert!(sandbox.ok(READERS[0].1).shows(MARK), "reading one would go unseen");
}
