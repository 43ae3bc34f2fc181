//! Random things happen to logs under a watcher with an injected clock. Every action must show exactly once.

use super::{label, plan, step};
use crate::logs::{Claude, Codex, Log, PROJECT, set_modified};
use crate::random::Random;
use crate::sandbox::{Sandbox, append};
use agentwatch::base::time::{DAY, Time};
use agentwatch::watch::{Watcher, cursor};
use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

const STALE: Duration = DAY;
const FOLDERS: [&str; 3] = ["a", "b", "c"];
/// A step sweeps at least one folder, however busy the processor is. This many finish a round and do a whole one.
const SWEEP_STEPS: usize = 24;
/// Commands whose events are more than a cursor remembers, and more than a running watcher does.
const FLOODS: [usize; 2] = [520, 12_100];

/// Records, and the command that they begin and end.
#[derive(Clone)]
struct Entry {
    records: String,
    command: Option<String>,
}

struct Modelled {
    log: Log,
    /// The first is the header.
    entries: Vec<Entry>,
    /// How many of their bytes are on disk.
    written: usize,
    links: Vec<PathBuf>,
    /// Its place in `Model::sessions`. A copy in another folder shares it.
    session: usize,
}

impl Modelled {
    fn bytes(&self) -> Vec<u8> {
        self.entries.iter().map(|entry| entry.records.as_bytes()).collect::<Vec<_>>().concat()
    }

    fn on_disk(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().scan(0, |end, entry| {
            *end += entry.records.len();
            (*end <= self.written).then_some(entry)
        })
    }
}

struct Model {
    sandbox: Sandbox,
    random: Random,
    now: Time,
    watcher: Option<Watcher>,
    saved: Option<String>,
    logs: Vec<Modelled>,
    commands: usize,
    /// The ids that each session has had: Claude Code's is its file's name.
    sessions: Vec<Vec<String>>,
    /// The session that ran each command.
    makers: HashMap<String, usize>,
    /// What has been shown, and what was there before the start.
    told: HashSet<String>,
    /// A copy can be told for one only while its original is there.
    has_unseen_copy: bool,
    has_unseen_replacement: bool,
    /// Held open, so that no inode is used twice within a tick of the file system's clock.
    removed: Vec<File>,
    emptied: HashSet<PathBuf>,
    story: Vec<String>,
}

type Happening = (&'static str, fn(&mut Model, usize));

const HAPPENINGS: &[Happening] = &[
    ("append", |model, at| model.append(at, 2)),
    ("append in part", |model, at| {
        model.run(at, 2, model.now);
        model.write_some(at);
    }),
    ("write on", Model::write_some),
    ("append with the time unchanged", |model, at| {
        let path = model.logs[at].log.path.clone();
        let before = path.metadata().unwrap().modified().unwrap();
        model.append(at, 1);
        set_modified(&path, before.into());
    }),
    ("append with an old stamp", |model, at| {
        // After a rewrite, an old stamp is taken for history until something new has come.
        model.append(at, 1);
        model.settle();
        model.run(at, 1, model.now - DAY * 400);
        model.settle();
    }),
    ("new log", |model, _| {
        let at = model.create();
        model.run(at, 2, model.now);
        model.write_some(at);
    }),
    ("move", |model, at| {
        let Some(to) = model.free_path(at) else { return };
        fs::rename(std::mem::replace(&mut model.logs[at].log.path, to.clone()), to).unwrap();
    }),
    ("rename", |model, at| {
        // With both a new inode and a new name, nothing would tie it to the log that it was.
        if model.has_unseen_replacement {
            model.settle();
        }
        let Modelled { log, session, .. } = &mut model.logs[at];
        let named = Log::new(log.agent, &log.path, PROJECT);
        let to = log.path.with_file_name(named.path.file_name().unwrap());
        model.sessions[*session].push(named.session);
        fs::rename(std::mem::replace(&mut log.path, to.clone()), to).unwrap();
        model.has_unseen_copy = true;
    }),
    ("hard link", |model, at| {
        let Some(to) = model.free_path(at) else { return };
        fs::hard_link(&model.logs[at].log.path, &to).unwrap();
        model.logs[at].links.push(to);
    }),
    ("truncate", |model, at| {
        model.lose_some(at);
        let log = &mut model.logs[at];
        log.written = log.bytes().len();
        File::options().write(true).open(&log.log.path).unwrap().set_len(log.written as u64).unwrap();
        model.write_all(at);
    }),
    ("rewrite", |model, at| {
        model.revise(at);
        fs::write(&model.logs[at].log.path, "").unwrap();
        model.write_in_pieces(at);
    }),
    ("write over", |model, at| {
        model.revise(at);
        let log = &mut model.logs[at];
        let (bytes, mut file) = (log.bytes(), File::options().write(true).open(&log.log.path).unwrap());
        file.write_all(&bytes).and_then(|()| file.set_len(bytes.len() as u64)).unwrap();
        log.written = bytes.len();
        model.write_all(at);
    }),
    ("replace", |model, at| {
        model.revise(at);
        model.remove(at);
        model.write_all(at);
    }),
    ("delete and restore", |model, at| {
        model.prepare_loss(at);
        model.remove(at);
        model.look();
        model.write_in_pieces(at);
    }),
    ("delete", |model, at| {
        model.prepare_loss(at);
        model.remove(at);
        model.logs.remove(at);
    }),
    ("copy to another folder", |model, at| {
        let (Some(path), original) = (model.free_path(at), &model.logs[at]) else { return };
        let mut log = Log::new(original.log.agent, &path, PROJECT);
        (log.path, log.session) = (path, original.log.session.clone());
        let header = original.entries[0].clone();
        model.copy(at, log, header, |records| records.into());
    }),
    ("fork", |model, at| {
        let parent = model.logs[at].log.session.clone();
        let log = model.blank(model.logs[at].log.agent);
        let (session, mut header) = (log.session.clone(), log.header());
        if log.agent == Claude {
            let header = Entry { records: header, command: None };
            return model.copy(at, log, header, |records| records.replace(&parent, &session));
        }
        header = header.replace(r#""cwd""#, &format!(r#""forked_from_id":"{parent}","cwd""#));
        let stamp = header[..header.find(r#""type""#).unwrap()].to_owned();
        let restamp = |line: &str| stamp.clone() + &line[line.find(r#""type""#).unwrap()..];
        let header = Entry { records: header, command: None };
        model.copy(at, log, header, |records| records.split_inclusive('\n').map(restamp).collect());
        // Restamped copies are never actions, even if their originals go unseen.
        model.logs.last_mut().unwrap().entries.iter_mut().for_each(|entry| entry.command = None);
    }),
    ("another log of the same name", |model, at| {
        // In the place of a log that is gone, it would be taken for that log's replacement.
        model.settle();
        let Some(path) = model.free_path(at).filter(|path| !model.emptied.contains(path)) else { return };
        let (other, twin) = (model.logs[at].session, model.create_for(model.logs[at].log.agent));
        fs::rename(std::mem::replace(&mut model.logs[twin].log.path, path.clone()), path).unwrap();
        let ids = model.sessions[other].clone();
        model.sessions[model.logs[twin].session].extend(ids);
        model.run(twin, 2, model.now - DAY * 30);
        model.settle();
    }),
    ("touch", |model, at| set_modified(&model.logs[at].log.path, model.now)),
    ("a clock that is ahead", |model, at| {
        model.run(at, 2, model.now + Duration::from_secs(120));
        model.settle();
    }),
    ("go stale", |model, _| {
        model.now = model.now + STALE * 2;
        model.step(Duration::ZERO);
    }),
    ("restart", |model, _| model.restart()),
    ("stop for a while", |model, _| model.stop()),
    ("settle", |model, _| model.settle()),
];

impl Model {
    fn new(seed: u64) -> Model {
        let mut model = Model {
            sandbox: Sandbox::new(),
            random: Random(seed),
            now: Time::from_seconds(1_700_000_000),
            watcher: None,
            saved: None,
            logs: Vec::new(),
            commands: 0,
            sessions: Vec::new(),
            makers: HashMap::new(),
            told: HashSet::new(),
            has_unseen_copy: false,
            has_unseen_replacement: false,
            removed: Vec::new(),
            emptied: HashSet::new(),
            story: vec![format!("seed {seed}")],
        };
        for silence in [STALE, STALE, Duration::ZERO, Duration::from_secs(1)] {
            let at = model.create();
            model.append(at, 4);
            model.now = model.now + silence;
        }
        model.told = model.due().collect();
        model.restart();
        model
    }

    /// The starts and ends that are whole on disk.
    fn due(&self) -> impl Iterator<Item = String> {
        let commands = self.logs.iter().flat_map(Modelled::on_disk).filter_map(|entry| entry.command.clone());
        commands.flat_map(|command| [format!("end of {command}"), command])
    }

    fn happen(&mut self, (name, happening): Happening) {
        let at = if self.logs.is_empty() { self.create() } else { self.random.below(self.logs.len()) };
        self.now = self.now + Duration::from_secs(1);
        self.story.push(format!(
            "{name}: {}",
            self.logs[at].log.path.strip_prefix(&self.sandbox.home).unwrap().display()
        ));
        happening(self, at);
        self.look();
    }

    fn step(&mut self, later: Duration) {
        self.now = self.now + later;
        let events = self.watcher.as_mut().map(|watcher| step(watcher, self.now)).unwrap_or_default();
        for event in &events {
            let label = label(event);
            assert!(self.told.insert(label.clone()), "{label} is no news: {:#?}", self.story);
            let job = label.trim_start_matches("end of ");
            let makers = &self.sessions[self.makers[job]];
            assert!(makers.contains(&event.origin.session), "{label} is not {makers:?}'s: {:#?}", self.story);
        }
    }

    /// The watcher may miss this moment, poll the logs in use, or look at folders too.
    fn look(&mut self) {
        if let Some(millis) = self.random.pick(&[None, Some(50), Some(600_000)]) {
            self.story.push(format!("  look after {millis} ms"));
            self.step(Duration::from_millis(millis));
        }
    }

    fn stop(&mut self) {
        let saved = self.watcher.take().and_then(|mut watcher| watcher.save(self.now));
        self.saved = saved.or(self.saved.take());
    }

    fn restart(&mut self) {
        self.stop();
        let saved = self.saved.as_ref().map(|text| cursor::decode(text.as_bytes()).unwrap());
        self.watcher = Some(Watcher::new(plan(&self.sandbox, STALE), saved, self.now));
        self.step(Duration::ZERO);
    }

    /// Writers finish, the watcher gets all the time that it needs, and then nothing may be missing.
    fn settle(&mut self) {
        self.story.push("  settle".into());
        (0..self.logs.len())
            .filter(|&at| self.is_behind(at))
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|at| self.write_all(at));
        if self.watcher.is_none() {
            self.restart();
        }
        (0..SWEEP_STEPS).for_each(|_| self.step(Duration::from_secs(600)));
        let missing = self.due().find(|label| !self.told.contains(label));
        assert!(missing.is_none(), "{missing:?} was not shown: {:#?}", self.story);
        (self.has_unseen_copy, self.has_unseen_replacement) = (false, false);
    }

    fn is_behind(&self, at: usize) -> bool {
        self.logs[at].on_disk().count() < self.logs[at].entries.len()
    }

    fn blank(&mut self, agent: crate::logs::Agent) -> Log {
        let mut log = Log::new(agent, &self.sandbox.home, PROJECT);
        let place = if agent == Claude { ".claude/projects" } else { ".codex/sessions" };
        let folder = self.sandbox.home.join(place).join(self.random.pick(&FOLDERS));
        log.path = folder.join(log.path.file_name().unwrap());
        log.clock.set(Some(self.now));
        log
    }

    fn create(&mut self) -> usize {
        let agent = self.random.pick(&[Claude, Codex]);
        self.create_for(agent)
    }

    fn create_for(&mut self, agent: crate::logs::Agent) -> usize {
        let log = self.blank(agent);
        append(&log.path, "");
        let entries = vec![Entry { records: log.header(), command: None }];
        self.add(log, entries)
    }

    fn add(&mut self, log: Log, entries: Vec<Entry>) -> usize {
        let known = self.sessions.iter().position(|ids| ids[0] == log.session);
        if known.is_none() {
            self.sessions.push(vec![log.session.clone()]);
        }
        let session = known.unwrap_or(self.sessions.len() - 1);
        self.logs.push(Modelled { log, entries, written: 0, links: Vec::new(), session });
        self.logs.len() - 1
    }

    /// The log's name in another folder, unless that is taken.
    fn free_path(&mut self, at: usize) -> Option<PathBuf> {
        let path = &self.logs[at].log.path;
        let folder = path.parent()?.with_file_name(self.random.pick(&FOLDERS));
        fs::create_dir_all(&folder).unwrap();
        Some(folder.join(path.file_name()?)).filter(|path| !path.exists())
    }

    /// Adds commands to what the log is to hold.
    fn run(&mut self, at: usize, count: usize, stamp: Time) {
        let Modelled { log, entries, session, .. } = &mut self.logs[at];
        log.clock.set(Some(stamp));
        for command in (self.commands..self.commands + count).map(|number| format!("job {number}")) {
            self.makers.insert(command.clone(), *session);
            entries.push(Entry { records: log.ran(&command, 0), command: Some(command) });
        }
        self.story.push(format!("  jobs {:?}", self.commands..self.commands + count));
        self.commands += count;
    }

    fn append(&mut self, at: usize, count: usize) {
        self.run(at, count, self.now);
        self.write_all(at);
    }

    fn write(&mut self, at: usize, most: usize) {
        let log = &mut self.logs[at];
        let rest = &log.bytes()[log.written..];
        let piece = &rest[..rest.len().min(most)];
        append(&log.log.path, piece);
        log.written += piece.len();
        set_modified(&log.log.path, self.now);
    }

    fn write_all(&mut self, at: usize) {
        self.write(at, usize::MAX);
    }

    fn write_some(&mut self, at: usize) {
        let most = self.random.below((self.logs[at].bytes().len() - self.logs[at].written) * 3 / 2 + 1);
        self.write(at, most);
    }

    fn write_in_pieces(&mut self, at: usize) {
        for _ in 0..self.random.below(4) {
            self.write_some(at);
            self.look();
        }
        self.write_all(at);
    }

    fn copy(&mut self, at: usize, log: Log, header: Entry, respell: impl Fn(&str) -> String) {
        let respelt = |entry: &Entry| Entry { records: respell(&entry.records), ..entry.clone() };
        let entries = [header].into_iter().chain(self.logs[at].on_disk().skip(1).map(respelt)).collect();
        let copy = self.add(log, entries);
        self.has_unseen_copy = true;
        self.write_some(copy);
    }

    fn prepare_loss(&mut self, at: usize) {
        if self.has_unseen_copy {
            self.settle();
        }
        self.write_all(at);
        self.now = self.now + Duration::from_secs(1);
    }

    fn lose_some(&mut self, at: usize) {
        self.prepare_loss(at);
        let entries = &mut self.logs[at].entries;
        entries.truncate(1 + self.random.below(entries.len() * 2));
    }

    /// The log is to be written anew: perhaps with records gone, spelt otherwise or added.
    fn revise(&mut self, at: usize) {
        self.lose_some(at);
        let end = self.random.pick(&["\n", "\r\n", &[&" ".repeat(300), "\n"].concat()]).to_owned();
        for entry in &mut self.logs[at].entries {
            entry.records = entry.records.lines().flat_map(|line| [line.trim_end(), &end]).collect();
        }
        let count = self.random.below(4);
        self.run(at, count, self.now);
        self.logs[at].written = 0;
    }

    fn remove(&mut self, at: usize) {
        let log = &mut self.logs[at];
        self.removed.push(File::open(&log.log.path).unwrap());
        for path in log.links.drain(..).chain([log.log.path.clone()]) {
            fs::remove_file(&path).unwrap();
            self.emptied.insert(path);
        }
        (log.written, self.has_unseen_replacement) = (0, true);
    }

    /// So much happens in a log of its own that the ids of all earlier events are forgotten.
    fn flood(&mut self, count: usize) {
        self.story.push(format!("flood of {count}"));
        self.settle();
        let at = self.create();
        self.append(at, count);
        self.settle();
        self.remove(at);
        self.logs.remove(at);
    }
}

/// `AGENTWATCH_SEEDS=N` multiplies the number of runs.
fn explore(first_seed: u64, runs: u64, flood: usize) {
    let factor = std::env::var("AGENTWATCH_SEEDS").map_or(1, |factor| factor.parse().unwrap());
    for seed in first_seed..first_seed + runs * factor {
        let mut model = Model::new(seed);
        for number in 0..60 {
            if number == 20 && flood > 0 {
                model.flood(flood);
            }
            let happening = model.random.pick(HAPPENINGS);
            // A restart forgets more than a running watcher does, and would hide its faults.
            if flood < FLOODS[1] || !["restart", "stop for a while"].contains(&happening.0) {
                model.happen(happening);
            }
        }
        model.settle();
    }
}

#[test]
fn every_action_shows_once() {
    explore(0, 40, 0);
}

#[test]
fn also_after_a_cursor_has_forgotten_ids() {
    explore(1_000_000, 90, FLOODS[0]);
}

#[test]
fn also_after_a_running_watcher_has_forgotten_ids() {
    explore(2_000_000, 3, FLOODS[1]);
}
