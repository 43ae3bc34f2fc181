//! A database: each action once however it grows, a cost that follows the window, and no harm from damage.

use crate::fixtures::{self, Fixture, MARK};
use crate::logs::{PROJECT, set_modified};
use crate::random::Random;
use crate::sandbox::{Sandbox, append, copy_home, files};
use crate::sqlite_file::Rows;
use agentwatch::agents::AGENTS;
use agentwatch::base::time::{DAY, Time};
use agentwatch::model::event::{Event, What};
use agentwatch::model::problem::Problem;
use agentwatch::session::Demand;
use agentwatch::watch::{Plan, States, Watcher, Window, cursor};
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

const PLACE: &str = ".local/share/opencode/opencode.db";
const WAL: &str = ".local/share/opencode/opencode.db-wal";
const ALL: &str = "--once --json --since 2020-01-01";
const MINUTE: Duration = Duration::from_secs(60);

fn recording(name: &str) -> Fixture {
    fixtures::all().find(|fixture| fixture.name == name).unwrap()
}

fn staged(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    copy_home(&recording(name).home(), &sandbox.home);
    sandbox
}

fn plan(sandbox: &Sandbox, follow: bool, since: Option<Time>) -> Plan {
    Plan {
        roots: AGENTS.iter().flat_map(|agent| agent.layout.roots(Some(&sandbox.home), |_| None)).collect(),
        window: Window { since, ..Window::default() },
        selection: Default::default(),
        demand: Demand::everything(),
        states: States::None,
        follow,
        has_cursor: true,
        ports: false,
        listed_from: None,
        interval: Duration::ZERO,
        stale: 10 * MINUTE,
    }
}

fn step(watcher: &mut Watcher, now: Time) -> Vec<Event> {
    let mut events = Vec::new();
    watcher.step(now, &mut events).unwrap();
    events
}

fn listing(sandbox: &Sandbox) -> (Vec<Event>, Vec<(PathBuf, Problem)>) {
    let mut watcher = Watcher::new(plan(sandbox, false, Some(Time(0))), None, Time::now());
    (step(&mut watcher, Time::now()), watcher.take_problems())
}

fn sorted(events: &[Event]) -> Vec<(Time, u64, &'static str)> {
    let mut events: Vec<_> =
        events.iter().map(|event| (event.at, event.id, event.what.kind().name())).collect();
    events.sort_unstable();
    events
}

/// After each change, a follower and a run with a cursor take a step. Each must show the final listing, once.
fn follow_through(name: &str, changes: usize, change: impl Fn(&Sandbox, usize)) {
    let (wanted, sandbox) = (listing(&staged(name)).0, Sandbox::new());
    assert!(wanted.len() > 8, "{name}");
    let mut now = wanted[0].at - 10 * MINUTE;
    let mut follower = Watcher::new(plan(&sandbox, true, None), None, now);
    let mut saved = Watcher::new(plan(&sandbox, false, None), None, now).save(now).unwrap();
    let (mut followed, mut resumed) = (step(&mut follower, now), Vec::new());
    now = wanted[wanted.len() - 1].at;
    for number in 0..changes {
        change(&sandbox, number);
        now = now + Duration::from_secs(2);
        followed.extend(step(&mut follower, now));
        let mut run = Watcher::new(plan(&sandbox, false, None), cursor::decode(saved.as_bytes()).ok(), now);
        resumed.extend(step(&mut run, now));
        saved = run.save(now).unwrap_or(saved);
        assert_eq!([follower.take_problems(), run.take_problems()].concat(), [], "change {number}");
    }
    assert_eq!(sorted(&followed), sorted(&wanted));
    assert_eq!(sorted(&resumed), sorted(&wanted));
}

#[test]
fn a_write_ahead_log_that_grows_in_any_steps_gives_each_event_once() {
    let name = "opencode-1.19.5-killed";
    let [file, wal] = [PLACE, WAL].map(|place| fs::read(recording(name).home().join(place)).unwrap());
    let pieces: Vec<&[u8]> = wal.chunks(9_001).collect();
    follow_through(name, pieces.len(), |sandbox, number| {
        append(&sandbox.home.join(PLACE), if number == 0 { &file[..] } else { &[] });
        append(&sandbox.home.join(WAL), pieces[number]);
    });
}

#[test]
fn rows_that_change_in_place_give_each_event_once() {
    for (version, moments) in
        [("1.19.5", &["approval", "running", "bang", "tui"][..]), ("2.2.5", &["denied", "question", "tui"])]
    {
        follow_through(&format!("opencode-{version}-tui"), moments.len(), |sandbox, number| {
            let home = recording(&format!("opencode-{version}-{}", moments[number])).home();
            fs::create_dir_all(sandbox.home.join(PLACE).parent().unwrap()).unwrap();
            for place in [PLACE, WAL] {
                fs::write(sandbox.home.join(place), fs::read(home.join(place)).unwrap_or_default()).unwrap();
            }
        });
    }
}

#[test]
fn a_commit_with_a_wrong_checksum_ends_the_write_ahead_log() {
    let sandbox = staged("opencode-1.19.5-killed");
    let (path, whole) = (sandbox.home.join(WAL), listing(&sandbox).0.len());
    let mut wal = fs::read(&path).unwrap();
    let at = wal.len() * 3 / 4;
    fs::write(&path, &wal[..at]).unwrap();
    let cut = listing(&sandbox).0;
    wal[at] ^= 1;
    fs::write(&path, wal).unwrap();
    assert!(cut.len() < whole);
    assert_eq!(sorted(&listing(&sandbox).0), sorted(&cut));
}

#[test]
fn the_board_has_the_state_that_the_agent_was_in() {
    for fixture in fixtures::states().iter().filter(|fixture| fixture.is_database()) {
        let sandbox = staged(&fixture.name);
        let last = listing(&sandbox).0.last().unwrap().at;
        files(&sandbox.home).iter().for_each(|path| set_modified(path, last));
        for row in fixture.rows() {
            let now = last + Duration::from_secs(row["age"].parse().unwrap());
            let mut watcher =
                Watcher::new(Plan { states: States::All, ..plan(&sandbox, false, None) }, None, now);
            step(&mut watcher, now);
            let [own] = &watcher.board(now)[..] else { panic!("{}: not one row", fixture.name) };
            let state = format!("{}{}", own.state.name(), if own.certain { "" } else { "?" });
            assert!(row["accept"].split('|').any(|it| it == state), "{}: {state} for {row:?}", fixture.name);
        }
    }
}

#[test]
fn rows_of_any_length_are_read_from_pages_of_any_size() {
    let (mut rows, mut wanted) = (Rows::default(), vec!["turn".to_owned()]);
    rows.at = Time::now().0 / 1000 - 60_000;
    let session = rows.session(PROJECT);
    for length in (0..9_000).step_by(31).chain([600_000, 3_000_000]) {
        rows.ran(&session, &format!("cat {length}"), &".".repeat(length), 1);
        wanted.extend([format!("cat {length}"), format!("error: cat {length}")]);
    }
    for page_size in [512, 4096, 65536] {
        let sandbox = Sandbox::new();
        rows.write(&sandbox.home.join(PLACE), page_size);
        assert_eq!(sandbox.ok(ALL).labels(), wanted, "pages of {page_size}");
    }
}

#[test]
fn a_window_reads_no_history_and_a_named_session_is_found_however_old() {
    let (mut rows, sandbox) = (Rows::default(), Sandbox::new());
    let mut sessions = Vec::new();
    for (age, command) in [(9 * DAY, "named"), (5 * DAY, "broken"), (3 * DAY, "old"), (MINUTE, "new")] {
        rows.at = (Time::now() - age).0 / 1000;
        sessions.push(rows.session(PROJECT));
        rows.ran(&sessions[sessions.len() - 1], command, if command == "broken" { "\\" } else { "" }, 0);
    }
    rows.write(&sandbox.home.join(PLACE), 512);
    let named = format!("events {} --json", sessions[0]);
    for (line, wanted, is_noted) in [
        ("--once --json --since 10m", "new", false),
        ("--once --json", "new", false),
        (ALL, "named old new", true),
    ] {
        let ran = sandbox.ok(line);
        let commands: Vec<_> = ran.labels().into_iter().filter(|label| label != "turn").collect();
        assert_eq!((&*commands.join(" "), ran.err.contains("opencode.db")), (wanted, is_noted), "{line}");
    }
    let events = sandbox.ok(&named).objects();
    assert!(events.len() == 5 && events.iter().all(|event| event["session"] == sessions[0]), "{events:?}");
}

#[test]
fn a_listing_leaves_out_a_stale_session_that_the_board_still_has() {
    let sandbox = staged("opencode-1.19.5-running");
    let now = listing(&sandbox).0[0].at + 60 * MINUTE;
    set_modified(&sandbox.home.join(PLACE), now);
    let mut watcher = Watcher::new(plan(&sandbox, false, None), None, now);
    assert_eq!((step(&mut watcher, now).len(), watcher.board(now)[0].state.name()), (0, "stall"));
}

const USER: &str = r#"{"role":"user","time":{"created":NOW}}"#;
const TEXT: &str = r#"{"type":"text","text":"CANARY_prompt"}"#;
const OPEN: &str = r#"{"role":"assistant","time":{"created":NOW}}"#;
const STEP: &str = r#"{"role":"assistant","time":{"created":NOW,"completed":NOW},"finish":"tool-calls"}"#;
const STOP: &str = r#"{"role":"assistant","time":{"created":NOW,"completed":NOW},"finish":"stop"}"#;
const QUESTION: &str = r#"{"type":"tool","tool":"question","callID":"q","state":{"status":"running"}}"#;
const CALL: &str = r#"{"type":"tool","tool":"glob","callID":"c","state":{"status":"completed"}}"#;

/// A session that began this long ago with a prompt, and has these messages with their parts.
fn conversation(age: Duration, messages: &[(&str, &[&str])]) -> Rows {
    let mut rows = Rows::default();
    rows.at = (Time::now() - age).0 / 1000;
    let session = rows.session(PROJECT);
    messages.iter().for_each(|(data, parts)| rows.message(&session, data, parts));
    rows
}

fn holding(rows: &Rows) -> Sandbox {
    let sandbox = Sandbox::new();
    rows.write(&sandbox.home.join(PLACE), 512);
    sandbox
}

fn states(sandbox: &Sandbox) -> Vec<&'static str> {
    let (plan, now) = (Plan { states: States::All, ..plan(sandbox, false, None) }, Time::now());
    let mut watcher = Watcher::new(plan, None, now);
    step(&mut watcher, now);
    watcher.board(now).iter().map(|row| row.state.name()).collect()
}

#[test]
fn a_queued_prompt_begins_its_turn_with_the_next_reply() {
    let messages = [(OPEN, &[QUESTION][..]), (USER, &[TEXT]), (OPEN, &[])];
    for (count, state) in [(2, "waiting"), (3, "running")] {
        let sandbox = holding(&conversation(MINUTE, &messages[..count]));
        let starts = listing(&sandbox).0.into_iter().filter(|it| matches!(it.what, What::TurnStart { .. }));
        assert_eq!((states(&sandbox), starts.count()), (vec![state], 2));
    }
}

#[test]
fn a_reply_that_stops_ends_the_turn_unless_a_result_is_due_to_the_model() {
    let by_provider = CALL.replacen('{', r#"{"metadata":{"providerExecuted":true},"#, 1);
    for (part, state) in [(TEXT, "idle"), (CALL, "running"), (&by_provider, "idle")] {
        assert_eq!(states(&holding(&conversation(MINUTE, &[(STOP, &[part])]))), [state], "{part}");
    }
}

#[test]
fn an_old_turn_is_on_the_board_while_it_is_open() {
    let synthetic = USER.replace("user", "synthetic");
    for (messages, wanted) in [
        (&[(STEP, &[CALL][..])][..], &["stall"][..]),
        (&[(OPEN, &[QUESTION]), (&synthetic, &[])], &["waiting"]),
        (&[(STEP, &[CALL]), (STOP, &[])], &[]),
    ] {
        assert_eq!(states(&holding(&conversation(30 * MINUTE, messages))), wanted, "{messages:?}");
    }
}

#[test]
fn imported_sessions_do_not_hide_an_active_one() {
    let mut rows = conversation(MINUTE, &[(OPEN, &[QUESTION])]);
    rows.at = (Time::now() - 3 * DAY).0 / 1000;
    for length in [0, 1, 2, 7, 64, 300] {
        let session = rows.session(PROJECT);
        (0..length).for_each(|_| rows.message(&session, STEP, &[]));
        assert_eq!(states(&holding(&rows)), ["waiting"], "{length}");
    }
}

#[test]
fn a_slow_compaction_is_stamped_with_its_end() {
    let began = (Time::now() - 5 * MINUTE).0 / 1000;
    let compaction = format!(r#"{{"role":"compaction","status":"completed","time":{{"created":{began}}}}}"#);
    let rows = conversation(MINUTE, &[(&compaction, &[])]);
    let mut events = listing(&holding(&rows)).0;
    events.retain(|event| matches!(event.what, What::Compact { .. }));
    assert_eq!(Vec::from_iter(events.iter().map(|event| event.at.0 / 1000)), [rows.at]);
}

#[test]
fn a_message_that_nobody_typed_is_not_read_again_once_another_follows() {
    let mut rows = conversation(MINUTE, &[(USER, &[r#"{"type":"compaction"}"#])]);
    let sandbox = holding(&rows);
    let (path, start) = (sandbox.home.join(PLACE), Time::now());
    let mut watcher = Watcher::new(plan(&sandbox, true, Some(Time(0))), None, start);
    for round in 0..3 {
        rows.ran(&format!("ses_{:026}", 0), "make", "", 0);
        rows.write(&path, 4096);
        if round == 2 {
            // This damage would get a note if the part were read.
            let mut bytes = fs::read(&path).unwrap();
            let at = bytes.windows(12).position(|end| end == br#"compaction"}"#).unwrap();
            bytes[at + 10] = b' ';
            fs::write(&path, bytes).unwrap();
        }
        set_modified(&path, start + round * MINUTE);
        let events = step(&mut watcher, start + round * MINUTE);
        assert!(events.iter().any(|event| matches!(event.what, What::ToolStart(_))), "{round}");
        assert_eq!(watcher.take_problems(), [], "{round}");
    }
}

#[test]
fn tables_that_are_not_known_get_a_note() {
    let (sandbox, mut rows) = (Sandbox::new(), Rows::default());
    let path = sandbox.home.join(PLACE);
    rows.session(PROJECT);
    rows.write(&path, 4096);
    let mut bytes = fs::read(&path).unwrap();
    let at = bytes.windows(10).position(|name| name == b"session_id").unwrap();
    bytes[at] = b'x';
    fs::write(&path, bytes).unwrap();
    set_modified(&path, Time::now() - MINUTE);
    assert_eq!(listing(&sandbox).1, [(path, Problem::Drift)]);
    assert!(sandbox.ok("doctor --opencode").shows("possible format drift"));
}

#[test]
fn calls_and_tokens_are_told_in_both_versions() {
    for (name, targets, replies) in [
        ("opencode-1.19.5-subagent", "general", 7),
        ("opencode-2.2.5-subagent", "general", 7),
        ("opencode-2.2.5-tools", "docs/find docs/fail 127.0.0.1:39539", 5),
    ] {
        let (mut found, mut used) = (Vec::new(), Vec::new());
        for event in listing(&staged(name)).0 {
            match event.what {
                What::ToolStart(call) => found.extend(call.target().map(String::from)),
                What::Usage(usage) => used.push(format!("{} {} {}", usage.model, usage.input, usage.output)),
                _ => {}
            }
        }
        assert_eq!(found.join(" "), targets, "{name}");
        assert_eq!(used, vec!["mock-model 100 20"; replies], "{name}");
    }
}

#[test]
fn each_name_and_variable_leads_to_its_database() {
    let bytes = fs::read(recording("opencode-1.2.27-basic").home().join(PLACE)).unwrap();
    for (place, variable, source) in [
        (".local/share/opencode/opencode-beta.db", None, Some("opencode")),
        (".local/share/kilo/kilo.db", None, Some("kilo")),
        ("work/any.sqlite", Some("OPENCODE_DB"), Some("opencode")),
        (".local/share/opencode/other.db", None, None),
        (".local/share/opencode/snapshot/opencode.db", None, None),
    ] {
        let sandbox = Sandbox::new();
        let path = sandbox.home.join(place);
        append(&path, &bytes);
        let ran = sandbox.ok_with(ALL, &Vec::from_iter(variable.zip(path.to_str())));
        assert_eq!(ran.objects().first().map(|line| &line["source"]), source, "{place}");
    }
}

#[test]
fn doctor_names_each_session_of_the_older_layout_once() {
    let sandbox = staged("opencode-2.2.5-upgrade");
    for file in ["session/p/ses_1.json", "message/ses_1/msg_1.json", "part/msg_1/prt_1.json"] {
        append(&sandbox.home.join(".local/share/opencode/storage").join(file), MARK);
    }
    let ran = sandbox.ok("doctor --opencode");
    let is_told = ["1 session log in an older layout", "ses_1.json", "1 log, 402 kB"].map(|it| ran.shows(it));
    assert!(is_told == [true; 3] && !ran.shows("unknown") && !ran.shows(MARK), "{}", ran.out);
}

#[test]
fn a_pointer_that_leads_astray_gets_a_note() {
    let (mut rows, sandbox) = (Rows::default(), Sandbox::new());
    rows.at = Time::now().0 / 1000 - 60_000;
    let (session, path) = (rows.session(PROJECT), sandbox.home.join(PLACE));
    (0..60).for_each(|number| rows.ran(&session, &format!("make {number}"), MARK, 0));
    rows.write(&path, 512);
    let whole = fs::read(&path).unwrap();
    let inner_pages: Vec<usize> =
        (1..whole.len() / 512).filter(|page| matches!(whole[page * 512], 2 | 5)).collect();
    assert!(inner_pages.len() > 4);
    for page in inner_pages {
        // To itself, to no page, to the table of sessions, and beyond the file's end.
        for target in [page as u32 + 1, 0, 2, u32::MAX] {
            let mut bytes = whole.clone();
            bytes[page * 512 + 8..][..4].copy_from_slice(&target.to_be_bytes());
            fs::write(&path, bytes).unwrap();
            assert_eq!(listing(&sandbox).1, [(path.clone(), Problem::Damaged)], "{page} to {target}");
        }
    }
}

#[test]
fn any_damage_is_survived() {
    let (mut random, mut noted) = (Random(17), 0);
    for name in ["opencode-1.19.5-subagent", "opencode-2.2.5-upgrade"] {
        let sandbox = staged(name);
        let (path, events) = (sandbox.home.join(PLACE), listing(&sandbox).0.len());
        let whole = fs::read(&path).unwrap();
        for _ in 0..300 {
            let mut bytes = whole.clone();
            for _ in 0..1 + random.below(60) {
                // Most structure is at the start of a page.
                let within = random.pick(&[16, 120, 4096]);
                let (at, any) =
                    (random.below(bytes.len() / 4096) * 4096 + random.below(within), random.below(256));
                bytes[at] = random.pick(&[0, 1, 0xff, any as u8]);
            }
            fs::write(&path, bytes).unwrap();
            let (left, problems) = listing(&sandbox);
            assert!(left.len() <= 2 * events && !format!("{left:?}").contains(MARK), "{name}: {left:?}");
            noted += problems.len();
        }
    }
    assert!(noted > 200, "only {noted} notes");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs strace; run by make test-system"]
fn it_is_only_read() {
    use crate::sandbox::{BINARY, Ran};
    let sandbox = staged("opencode-1.19.5-killed");
    append(&sandbox.home.join(format!("{PLACE}-shm")), "index");
    for line in [ALL, "events ses_", "summary --since 2020-01-01", "status --since 2020-01-01", "doctor"] {
        let mut strace = sandbox.program("strace");
        Ran::of(strace.args(["-f", "-qq", "-y", "-o", "trace", BINARY]).args(line.split(' '))).exits(0);
        let trace = fs::read_to_string(sandbox.root.join("trace")).unwrap();
        let calls = trace.lines().filter_map(|line| line.split_once(' ')?.1.trim_start().split_once('('));
        let on_database: Vec<_> =
            calls.filter(|(_, rest)| rest.contains("opencode.db") && !rest.starts_with("1<")).collect();
        assert!(on_database.iter().any(|(name, rest)| *name == "read" && rest.contains("-wal>")), "{line}");
        for (name, rest) in on_database {
            let only_reads = ["statx", "newfstatat", "fstat", "lseek", "read", "close"].contains(&name)
                || name.starts_with("open") && rest.contains("O_RDONLY") && !rest.contains("O_CREAT")
                || name == "fcntl" && rest.contains("F_GETFD");
            assert!(only_reads && !rest.contains("-shm"), "{line}: {name}({rest}");
        }
    }
}
