//! What happens to a log, and what the running feed shows of it.

use super::{chmod, each_row, shows, unprivileged};
use crate::logs::{Agent, CANARY, Claude, Codex, Log, PROJECT, set_modified};
use crate::sandbox::{Following, Ran, Sandbox, append, signal, until};
use agentwatch::json::MAX_DEPTH;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Stdio;

const IN_USE: u64 = 60;
const STALE: u64 = 3 * 86_400;
/// More than the read buffer holds at its widest.
const LONG: usize = 1_500_000;

/// A log that has run `old`, and later a feed.
struct Scene {
    feed: Option<Following>,
    log: Log,
    expected: Vec<String>,
    sandbox: Sandbox,
}

impl Scene {
    fn new(agent: Agent, age: u64) -> Scene {
        let sandbox = Sandbox::new();
        let log = Log::new(agent, &sandbox.home, PROJECT).began(age, &["old"]);
        Scene { feed: None, log, expected: Vec::new(), sandbox }
    }

    fn start(&mut self) -> &mut Scene {
        self.feed = Some(self.sandbox.follow(&["--json"]).started());
        self
    }

    fn feed(&self) -> &Following {
        self.feed.as_ref().unwrap()
    }

    #[track_caller]
    fn shows(&mut self, more: &[&str]) -> &mut Scene {
        self.expected.extend(more.iter().map(|&label| label.into()));
        shows(self.feed(), &self.expected);
        self
    }

    /// A repeat from this log would come before its newest record.
    #[track_caller]
    fn runs(&mut self, command: &str) -> &mut Scene {
        self.log.append(self.log.ran(command, 0));
        self.shows(&[command])
    }

    /// Lets the feed look at the files as they are now: it finds a new log only after those in use.
    #[track_caller]
    fn is_looked_at(&mut self) -> &mut Scene {
        self.sandbox.log(self.log.agent, &["marker"]);
        self.shows(&["marker"])
    }

    /// Does something between two looks.
    fn unseen(&mut self, change: impl FnOnce(&mut Log)) -> &mut Scene {
        self.feed().signal("STOP");
        change(&mut self.log);
        self.feed().signal("CONT");
        self
    }

    #[track_caller]
    fn notes(&mut self, words: &str) -> &mut Scene {
        self.feed().until(words, |ran| ran.err.contains(words));
        self
    }

    fn content(&self) -> String {
        fs::read_to_string(&self.log.path).unwrap()
    }

    /// The log's name in a new folder beside its own.
    fn elsewhere(&self) -> PathBuf {
        let folder = self.log.path.parent().unwrap().with_file_name("elsewhere");
        fs::create_dir_all(&folder).unwrap();
        folder.join(self.log.path.file_name().unwrap())
    }

    /// A path for another log in the same folder.
    fn sibling(&self) -> PathBuf {
        Log::new(self.log.agent, &self.sandbox.home, PROJECT).path
    }

    fn moves_to(&mut self, path: PathBuf) -> &mut Scene {
        fs::rename(std::mem::replace(&mut self.log.path, path), &self.log.path).unwrap();
        self
    }

    fn is_replaced_by(&mut self, content: String) -> &mut Scene {
        let scratch = self.sandbox.root.join("scratch");
        fs::write(&scratch, content).and_then(|()| fs::rename(&scratch, &self.log.path)).unwrap();
        self
    }

    /// Nobody may read `locked` until the feed has said so. Meanwhile the log grows.
    fn is_locked(&mut self, locked: &Path, at_the_start: bool) {
        let mut writer = File::options().append(true).open(&self.log.path).unwrap();
        Ran::of(self.sandbox.program("chmod").args(["-R", "a+rX", "home"])).exits(0);
        chmod(locked, if at_the_start { 0 } else { 0o755 });
        self.feed = Some(Following::of(&mut unprivileged(&self.sandbox, &["--json"])).started());
        chmod(locked, 0);
        writer.write_all(self.log.ran("missed", 0).as_bytes()).unwrap();
        self.notes(&format!("{} (permission denied)", locked.display()));
        chmod(locked, 0o755);
        self.shows(&["missed"]);
    }

    /// A call whose record also holds this JSON value.
    fn call_with(&self, command: &str, value: &str) -> String {
        self.log.call(command).replacen('{', &format!(r#"{{"extra":{value},"#), 1)
    }
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

/// What happens, and the note that it must cause once. An empty note means that there is none.
type Row = (&'static str, &'static str, fn(&mut Scene));

const GROWTH: &[Row] = &[
    ("growth", "", |scene| _ = scene.start().runs("twice").runs("twice")),
    ("half written at the start", "", |scene| {
        let age = scene.log.path.metadata().unwrap().modified().unwrap();
        scene.log.clock.set(Some(age.into()));
        let record = scene.log.call("straddles");
        scene.log.append(&record[..70]);
        scene.log.date();
        scene.start().log.append(&record[70..]);
        scene.shows(&["straddles"]);
    }),
    ("a call from before the start fails", "", |scene| {
        let age = scene.log.path.metadata().unwrap().modified().unwrap();
        scene.log.clock.set(Some(age.into()));
        scene.log.append(scene.log.call("make"));
        scene.log.date();
        scene.start();
        scene.log.append(scene.log.result("make", 2));
        scene.shows(&["error: make"]);
    }),
    ("growth with the time unchanged", "", |scene| {
        let age = scene.log.path.metadata().unwrap().modified().unwrap();
        scene.start().unseen(|log| {
            log.append(log.ran("new", 0));
            set_modified(&log.path, age.into());
        });
        scene.shows(&["new"]);
    }),
    ("an old stamp", "", |scene| {
        scene.start().log.ago(STALE * 2);
        scene.runs("synced");
    }),
    ("a new log", "", |scene| {
        scene.start();
        scene.log = Log::new(scene.log.agent, &scene.sandbox.home, "/srv/web").began(STALE, &["a", "b"]);
        scene.shows(&["a", "b"]);
    }),
];

const COPIES: &[Row] = &[
    ("copied folder", "", |scene| {
        let copy = scene.start().runs("seen").elsewhere();
        fs::copy(std::mem::replace(&mut scene.log.path, copy.clone()), copy).unwrap();
    }),
    ("copy under a new name", "", |scene| {
        let copy = scene.start().sibling();
        fs::copy(std::mem::replace(&mut scene.log.path, copy.clone()), copy).unwrap();
    }),
    ("renamed", "", |scene| {
        let name = scene.start().runs("seen").sibling();
        scene.moves_to(name);
    }),
    ("moved with records unread", "", |scene| {
        let path = scene.start().elsewhere();
        scene.unseen(|log| {
            log.append(log.ran("unread", 0));
            fs::rename(std::mem::replace(&mut log.path, path), &log.path).unwrap();
        });
        scene.shows(&["unread"]);
    }),
    ("hard links", "", |scene| {
        fs::hard_link(&scene.log.path, scene.elsewhere()).unwrap();
        scene.start().runs("seen");
        fs::hard_link(&scene.log.path, scene.sibling()).unwrap();
        scene.is_looked_at();
    }),
];

const REWRITES: &[Row] = &[
    ("truncated", "", |scene| {
        let before = scene.content();
        fs::write(&scene.start().runs("seen").log.path, before).unwrap();
        scene.is_looked_at();
    }),
    ("replaced by itself and more", "", |scene| {
        let content = scene.start().runs("seen").content() + &scene.log.ran("more", 0);
        scene.is_replaced_by(content).shows(&["more"]);
    }),
    ("replaced by other records", "", |scene| {
        let content = scene.start().log.header() + &scene.log.ran("a", 0) + &scene.log.ran("b", 0);
        scene.is_replaced_by(content).shows(&["a", "b"]);
    }),
    ("respelt in place", "", |scene| {
        let content = scene.start().content().replace('\n', &[&" ".repeat(900), "\r\n"].concat());
        scene.unseen(|log| fs::write(&log.path, content).unwrap()).is_looked_at();
    }),
    ("rewritten to the same size", "", |scene| {
        let content = scene.start().log.header() + &scene.log.ran("new", 0);
        assert_eq!(content.len(), scene.content().len());
        scene.unseen(|log| fs::write(&log.path, content).unwrap()).shows(&["new"]);
    }),
    ("rewritten with a record ending where the old ones did", "", |scene| {
        let content = scene.start().log.header() + &scene.log.ran("new", 0) + &scene.log.ran("more", 0);
        scene.unseen(|log| fs::write(&log.path, content).unwrap()).shows(&["new", "more"]);
    }),
    ("deleted and restored", "", |scene| {
        let content = scene.start().runs("seen").content();
        fs::remove_file(&scene.log.path).unwrap();
        scene.is_looked_at().log.append(content);
    }),
];

const OBSTACLES: &[Row] = &[
    ("unreadable log", "log could not be read", |scene| scene.is_locked(&scene.log.path.clone(), false)),
    ("unreadable log at the start", "log could not be read", |scene| {
        scene.is_locked(&scene.log.path.clone(), true)
    }),
    ("unreadable folder", "folder could not be read", |scene| {
        scene.is_locked(scene.log.path.clone().parent().unwrap(), false)
    }),
    ("unreadable folder at the start", "folder could not be read", |scene| {
        scene.is_locked(scene.log.path.clone().parent().unwrap(), true)
    }),
    ("FIFOs", "", |scene| {
        let fifo =
            |scene: &Scene, path| Ran::of(scene.sandbox.program("mkfifo").arg::<PathBuf>(path)).exits(0);
        fifo(scene, scene.sibling());
        let (old, new) = (scene.log.path.clone(), scene.sibling());
        scene.start().runs("seen").moves_to(new);
        fifo(scene, old);
        scene.is_looked_at();
    }),
    ("linked log", "symbolic link not followed", |scene| {
        let outside = Log::new(scene.log.agent, &scene.sandbox.root, PROJECT).begin(&[]);
        symlink(&outside.path, scene.sibling()).and_then(|()| symlink("nowhere", scene.sibling())).unwrap();
        scene.start();
        outside.append(outside.ran("outside", 0));
        scene.is_looked_at();
    }),
    ("linked folder", "symbolic link not followed", |scene| {
        symlink(".", scene.start().log.path.with_file_name("loop")).unwrap();
        scene.notes("/loop").is_looked_at();
    }),
    ("linked root", "", |scene| {
        let root = scene.sandbox.home.join(if scene.log.agent == Claude { ".claude" } else { ".codex" });
        let target = scene.sandbox.root.join("dotfiles");
        fs::rename(&root, &target).and_then(|()| symlink(&target, &root)).unwrap();
        scene.start();
    }),
    ("compressed and unpacked", "compressed session log not read", |scene| {
        let (content, packed) = (scene.content(), scene.log.path.with_extension("jsonl.zst"));
        fs::write(&packed, b"\x28\xb5\x2f\xfd").and_then(|()| fs::remove_file(&scene.log.path)).unwrap();
        scene.start().is_replaced_by(content);
        fs::remove_file(packed).unwrap();
    }),
];

const RECORDS: &[Row] = &[
    ("damage, also under another name", "damaged records", |scene| {
        let torn = |scene: &mut Scene| scene.log.append([&scene.log.call("torn")[..70], "\n"].concat());
        torn(scene.start());
        let path = scene.runs("between").elsewhere();
        torn(scene.moves_to(path));
    }),
    ("a long record torn after a backslash", "damaged records", |scene| {
        scene.start();
        for (length, end) in [(LONG / 3, "\n"), (LONG, "\n"), (LONG, "\0\0\0")] {
            scene.log.append([r#"{"a":""#, &"x".repeat(length), "\\", end].concat());
            scene.runs("next");
        }
    }),
    ("no newline yet", "", |scene| {
        scene.start();
        scene.log.append(scene.log.call("bare").trim_end());
        scene.shows(&["bare"]).log.append("\n");
    }),
    ("a character in pieces", "", |scene| {
        let record = scene.start().runs("awake").log.call("echo 🦀");
        let (head, tail) = record.as_bytes().split_at(record.find('🦀').unwrap() + 2);
        scene.log.append(head);
        scene.is_looked_at().log.append(tail);
        scene.shows(&["echo 🦀"]);
    }),
    ("nesting", "nested over 1024 levels", |scene| {
        scene.start();
        scene.log.append(scene.call_with("too deep", &nested(MAX_DEPTH)));
        scene.log.append(scene.call_with("deepest", &nested(MAX_DEPTH - 1)));
        scene.log.append(scene.call_with("far too deep", &nested(LONG)));
        scene.shows(&["deepest"]);
    }),
    ("a long line that grows", "", |scene| {
        // Each piece ends as a record does.
        let record = scene.start().runs("awake").call_with("long", &format!(r#""{}""#, "}".repeat(LONG)));
        let (head, tail) = record.trim_end().split_at(LONG);
        for piece in head.as_bytes().chunks(LONG / 3) {
            scene.log.append(piece);
            scene.is_looked_at();
        }
        scene.log.append(tail);
        scene.shows(&["long"]).log.append("\n");
    }),
];

/// Each row holds for both agents, and for a log in use as for a stale one.
fn hold(rows: &'static [Row]) {
    let settings = [(Claude, IN_USE), (Claude, STALE), (Codex, IN_USE), (Codex, STALE)];
    let cases = rows.iter().flat_map(|row| settings.map(|it| (format!("{} {it:?}", row.0), (row, it))));
    each_row(cases, |(&(_, note, happen), (agent, age))| {
        let mut scene = Scene::new(agent, age);
        happen(&mut scene);
        scene.runs("last").feed().signal("INT");
        let ran = scene.feed.take().unwrap().finish().exits(0);
        assert_eq!(ran.labels(), scene.expected);
        let notes: Vec<&str> = ran.err.lines().filter(|line| line.contains("not shown")).collect();
        assert_eq!(notes.len(), usize::from(!note.is_empty()), "{}", ran.err);
        assert!(notes.concat().contains(note) && !ran.err.contains(CANARY), "{}", ran.err);
    });
}

#[test]
fn what_is_added_is_shown() {
    hold(GROWTH);
}

#[test]
fn copies_and_other_names_repeat_nothing() {
    hold(COPIES);
}

#[test]
fn a_rewritten_log_shows_only_its_news() {
    hold(REWRITES);
}

#[test]
fn what_hides_activity_is_noted_once() {
    hold(OBSTACLES);
}

#[test]
fn odd_records_hide_no_others() {
    hold(RECORDS);
}

#[test]
fn a_log_too_old_to_be_opened_at_the_start_loses_nothing() {
    for is_rewritten in [false, true] {
        let mut scene = Scene::new(Claude, STALE);
        (0..200).for_each(|_| _ = Log::new(Claude, &scene.sandbox.home, PROJECT).began(STALE / 2, &[]));
        let before = if is_rewritten { scene.log.header() } else { scene.content() };
        scene
            .start()
            .unseen(|log| fs::write(&log.path, before + &log.ran("new", 0) + &log.ran("more", 0)).unwrap());
        scene.shows(&["new", "more"]).runs("last");
    }
}

#[test]
fn a_selected_fork_does_not_show_what_its_original_did() {
    let sandbox = Sandbox::new();
    let (original, fork) = (sandbox.log(Claude, &["old"]), Log::new(Claude, &sandbox.home, PROJECT));
    let [of_fork, of_all] =
        [&["--json", "--session", &fork.session][..], &["--json"]].map(|args| sandbox.follow(args).started());
    original.append(original.ran("original", 0));
    shows(&of_all, &["original"]);
    fork.append(fs::read_to_string(&original.path).unwrap() + &fork.ran("fork", 0));
    shows(&of_fork, &["fork"]);
}

#[test]
fn what_is_not_selected_hides_no_news_in_a_rewritten_log() {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Claude, &[]);
    let [selected, all] =
        [&["--json", "--project", "api"][..], &["--json"]].map(|args| sandbox.follow(args).started());
    let (unseen, seen) = (log.ran("unseen", 0), log.ran("seen", 0));
    log.append(&seen);
    Log::new(Claude, &sandbox.home, "/srv/web").begin(&["other"]);
    shows(&all, &["seen", "other"]);
    log.append(log.ran("marker", 0));
    shows(&selected, &["seen", "marker"]);
    let scratch = sandbox.root.join("scratch");
    fs::write(&scratch, log.header() + &unseen + &seen)
        .and_then(|()| fs::rename(&scratch, &log.path))
        .unwrap();
    shows(&selected, &["seen", "marker", "unseen"]);
}

#[test]
fn an_archived_log_carries_on() {
    let mut scene = Scene::new(Codex, IN_USE);
    let home = scene.log.path.clone();
    let archived = scene.sandbox.home.join(".codex/archived_sessions").join(home.file_name().unwrap());
    fs::create_dir(archived.parent().unwrap()).unwrap();
    scene.start().runs("seen").moves_to(archived).runs("archived").moves_to(home).runs("back");
}

#[test]
fn a_record_over_the_size_limit_is_skipped_alone() {
    let mut scene = Scene::new(Claude, IN_USE);
    let record = scene.start().call_with("huge", r#""@""#);
    let (head, tail) = record.split_once('@').unwrap();
    scene.unseen(|log| {
        log.append(head);
        (0..256).for_each(|_| append(&log.path, vec![b'x'; 1 << 20]));
        log.append(tail);
    });
    scene.runs("next").notes("a record over 256 MiB");
}

/// The interval is far longer than a test waits, so neither end can come from the next poll.
#[test]
fn an_idle_follower_ends_on_ctrl_c_and_when_its_reader_hangs_up() {
    let commands: [&[&str]; 4] = [&[], &["--cursor", "cursor"], &["events", "tail"], &["status", "--watch"]];
    for (command, code) in commands.into_iter().flat_map(|command| [(command, 0), (command, 141)]) {
        let sandbox = Sandbox::new();
        sandbox.log(Claude, &["only"]);
        let mut follower = sandbox.command(command);
        follower.args(["--since", "1h", "--interval", "3600"]).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = super::Process(follower.spawn().unwrap());
        let mut reader = BufReader::new(process.0.stdout.take().unwrap());
        assert!(reader.read_line(&mut String::new()).unwrap() > 0, "{command:?}");
        match code {
            0 => signal(&process.0, "INT"),
            _ => drop(reader),
        }
        until("an exit", || process.0.try_wait().unwrap().is_some());
        assert_eq!(process.0.wait().unwrap().code(), Some(code), "{command:?}");
    }
}
