//! However a fixture is cut, spelled or damaged, it gives the same events, or loses only what was damaged.

use crate::fixtures::{self, MARK};
use crate::json::{Json, objects};
use crate::privacy::READERS;
use crate::random::Random;
use crate::sandbox::{Sandbox, append};
use agentwatch::agents::{AGENTS, Agent};
use agentwatch::base::time::Time;
use agentwatch::json::{Piece, Scanner};
use agentwatch::logs::Reader;
use agentwatch::session::Demand;
use agentwatch::watch::Transcript;
use std::fs::{self, File};
use std::io::Seek;
use std::path::PathBuf;
use std::sync::LazyLock;

struct Sample {
    agent: &'static Agent,
    path: PathBuf,
    /// Its path below the home.
    place: PathBuf,
    text: String,
    records: Vec<Json>,
}

#[derive(Default)]
struct Decoded {
    events: Vec<String>,
    skipped: usize,
}

/// Every recorded log of every agent.
static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let mut samples = Vec::new();
    for fixture in fixtures::recordings() {
        for (agent, path) in fixture.logs() {
            let text = fs::read_to_string(&path).unwrap();
            let place = path.strip_prefix(fixture.home()).unwrap().into();
            samples.push(Sample { agent, path, place, records: objects(&text), text });
        }
    }
    samples
});

impl Sample {
    fn transcript(&self) -> Transcript {
        Transcript::new(self.agent, &self.path, Time(0), Demand::everything())
    }

    fn decode(&self, bytes: impl AsRef<[u8]>) -> Decoded {
        let (mut transcript, mut decoded) = (self.transcript(), Decoded::default());
        Scanner::default().split(bytes.as_ref(), true, &mut |piece, _| match piece {
            Piece::Record(record) => {
                decoded.events.extend(transcript.record(record).map(|event| format!("{event:?}")))
            }
            _ => decoded.skipped += 1,
        });
        decoded
    }

    /// Reads the file as if it had grown to each of these sizes in turn.
    fn grow(&self, sizes: impl Iterator<Item = usize>) -> Decoded {
        let (mut transcript, mut decoded) = (self.transcript(), Decoded::default());
        let (mut file, mut reader, mut range) = (File::open(&self.path).unwrap(), Reader::default(), 0..0);
        for size in sizes.chain([self.text.len()]) {
            range.end = size as u64;
            file.rewind().unwrap();
            let read = reader.records(&file, &mut range, true, &mut |record, _| match record {
                Ok(record) => {
                    decoded.events.extend(transcript.record(record).map(|event| format!("{event:?}")))
                }
                Err(_) => decoded.skipped += 1,
            });
            read.unwrap();
        }
        decoded
    }

    #[track_caller]
    fn same(&self, how: &str, got: &Decoded, wanted: &Decoded) {
        let count = got.events.len().max(wanted.events.len());
        for at in 0..count {
            assert_eq!(got.events.get(at), wanted.events.get(at), "{how}: {:?}", self.path);
        }
    }

    #[track_caller]
    fn reads_clean(&self, how: &str, got: Decoded) {
        self.same(how, &got, &self.decode(&self.text));
        assert_eq!(got.skipped, 0, "{how}: {:?}", self.path);
    }

    fn lines(&self) -> Vec<Vec<u8>> {
        self.text.split_inclusive('\n').map(Vec::from).collect()
    }

    fn spelled(&self, gap: &str, escapes: fn(char) -> bool) -> String {
        self.records.iter().map(|record| record.spelled(gap, escapes) + "\n").collect()
    }
}

#[test]
fn a_log_that_grows_a_byte_at_a_time_gives_the_same_events() {
    for agent in AGENTS.iter().filter(|agent| !fixtures::DATABASE_AGENTS.contains(&agent.layout.agent)) {
        // The work is the square of a line's length, so this takes the logs whose lines are shortest.
        let mut own: Vec<_> =
            SAMPLES.iter().filter(|sample| sample.agent.layout.agent == agent.layout.agent).collect();
        own.retain(|sample| sample.decode(&sample.text).events.len() >= 8);
        own.sort_by_key(|sample| sample.text.lines().map(|line| line.len().pow(2)).sum::<usize>());
        for sample in &own[..2] {
            sample.reads_clean("byte by byte", sample.grow(0..sample.text.len()));
        }
    }
}

#[test]
fn a_log_that_grows_in_any_steps_gives_the_same_events() {
    let mut random = Random(1);
    for sample in &*SAMPLES {
        for longest in [500, 5_000, 200_000] {
            let sizes = std::iter::successors(Some(0), |size| Some(size + random.below(longest)));
            sample.reads_clean("in steps", sample.grow(sizes.take_while(|&size| size < sample.text.len())));
        }
    }
}

fn with_keys_reversed(sample: &Sample) -> String {
    // Where the keys are paths, their order is the order of the changes.
    let reverse = &mut |value: &mut Json| match value {
        Json::Object(members) if !members.iter().any(|(key, _)| key.contains('/')) => members.reverse(),
        _ => {}
    };
    let mut records = sample.records.clone();
    records.iter_mut().for_each(|record| record.visit(reverse));
    records.iter().map(|record| format!("{record}\n")).collect()
}

#[test]
fn logs_as_they_really_are_on_disk_read_like_clean_ones() {
    type Respell = fn(&Sample) -> String;
    let spellings: &[(&str, Respell)] = &[
        ("CRLF", |log| log.text.replace('\n', "\r\n")),
        ("a BOM", |log| format!("\u{feff}{}", log.text)),
        ("blank lines", |log| log.text.replace('\n', " \n\n\t\n")),
        ("no last newline", |log| log.text.trim_end().into()),
        ("NUL runs", |log| log.text.replace('\n', &format!("\n{}", "\0".repeat(100)))),
        ("NULs for newlines", |log| log.text.replace('\n', "\0\0")),
        ("glued records", |log| log.text.replace('\n', "")),
        ("spaces", |log| log.spelled(" \t", |_| false)),
        ("reversed keys", with_keys_reversed),
        ("only ASCII", |log| log.spelled("", |sign| !sign.is_ascii())),
        ("escaped markup", |log| log.spelled("", |sign| "<>&'`\"".contains(sign))),
        ("escaped newlines", |log| log.spelled("", |sign| "\n\t\\".contains(sign))),
        ("escaped slashes", |log| log.text.replace('/', "\\/")),
    ];
    for sample in &*SAMPLES {
        spellings.iter().for_each(|(how, respell)| sample.reads_clean(how, sample.decode(respell(sample))));
    }
}

#[test]
fn a_torn_record_costs_no_other() {
    let mut random = Random(2);
    for sample in &*SAMPLES {
        for _ in 0..8 {
            let mut lines = sample.lines();
            let torn = random.below(lines.len());
            let whole = std::mem::take(&mut lines[torn]);
            let without = sample.decode(lines.concat());
            for after in ["\n", "\0\0\0", ""] {
                let length = 1 + random.below(whole.len() - 2);
                lines[torn] = [&whole[..length], after.as_bytes()].concat();
                let how = format!("line {} torn at byte {length}, then {after:?}", torn + 1);
                sample.same(&how, &sample.decode(lines.concat()), &without);
            }
        }
    }
}

#[test]
fn an_object_inside_a_torn_record_is_no_record() {
    let line = br#"{"a":[{"inner":1}{"whole":2}"#;
    let mut records = Vec::new();
    Scanner::default().split(&[line, &b"\n"[..]].concat(), true, &mut |piece, _| {
        if let Piece::Record(record) = piece {
            records.push(record.get("whole").int());
        }
    });
    assert_eq!(records, [Some(2)]);
}

fn scramble(line: &mut Vec<u8>, random: &mut Random) {
    for _ in 0..=random.below(4) {
        let (at, byte) = (random.below(line.len()), random.pick(b"\"\\{}[],:\0\n u9-\xff\xe2"));
        match random.below(3) {
            0 => line[at] ^= 1 << random.below(8),
            1 => line[at] = byte,
            _ => line.insert(at, byte),
        }
    }
}

#[test]
fn a_scrambled_record_costs_no_other() {
    let mut random = Random(3);
    for sample in &*SAMPLES {
        for _ in 0..20 {
            let mut lines = sample.lines();
            let hit = random.below(lines.len());
            scramble(&mut lines[hit], &mut random);
            lines[hit].push(b'\n');
            let mut ends = Vec::new();
            Scanner::default().split(&lines.concat(), true, &mut |piece, end| {
                ends.extend(matches!(piece, Piece::Record(_)).then_some(end));
            });
            let mut offset = 0;
            for (number, line) in lines.iter().enumerate() {
                offset += line.len();
                assert!(
                    number == hit || ends.contains(&(offset - 1)),
                    "{:?} lost line {number}",
                    sample.path
                );
            }
        }
    }
}

#[rustfmt::skip]
const ODD_VALUES: &[&str] = &[
    "null", "true", "0", "-1", "1.5", "1e999", "9223372036854775807", "-9223372036854775808", "253402300799999",
    "99999999999999999999999999", "[]", "{}", "[[{}]]", "[null]", r#""""#, r#""é漢🦀é漢🦀é漢🦀é漢🦀""#, r#""\ud800""#,
    r#""9999-12-31T23:59:59Z""#, r#""1970-01-01T00:00:00Z""#, r#""/""#, r#""../..""#, r#""{\"cmd\":\"\\""#,
];

/// The log with values swapped, records dropped, doubled or moved, and perhaps bytes changed.
fn mutated(sample: &Sample, scrambles: bool, random: &mut Random) -> Vec<u8> {
    let mut lines = sample.lines();
    for _ in 0..=random.below(lines.len()) {
        let (at, other) = (random.below(sample.records.len()), random.below(lines.len()));
        match random.below(8) {
            0 => lines[at] = b"\n".into(),
            1 => lines.insert(at, lines[other].clone()),
            2 => lines.swap(at, other),
            3 if scrambles => scramble(&mut lines[at], random),
            _ => {
                let mut record = sample.records[at].clone();
                record.visit(&mut |value| {
                    let is_number = matches!(value, Json::Bare(_));
                    if random.below(if is_number { 3 } else { 15 }) == 0 {
                        *value = Json::Bare(random.pick(ODD_VALUES).into());
                    }
                });
                lines[at] = format!("{record}\n").into();
            }
        }
    }
    lines.concat()
}

#[test]
fn no_mutation_of_a_log_causes_a_panic() {
    let (mut random, mut events) = (Random(4), 0);
    for sample in &*SAMPLES {
        for round in 0..25 {
            let log = mutated(sample, true, &mut random);
            let decoded = std::panic::catch_unwind(|| sample.decode(log));
            events += decoded.unwrap_or_else(|_| panic!("round {round} of {:?}", sample.path)).events.len();
        }
    }
    assert!(events > SAMPLES.len() * 25, "the mutations left only {events} events");
}

#[test]
fn every_command_gets_through_a_home_of_mutated_logs_and_prints_no_message_text() {
    for seed in 0..4 {
        let (sandbox, mut random) = (Sandbox::new(), Random(seed));
        // A changed byte can join a command to the text after it, and then that text is the command.
        let scrambles = seed % 2 == 1;
        for sample in &*SAMPLES {
            append(&sandbox.home.join(&sample.place), mutated(sample, scrambles, &mut random));
        }
        for (_, line) in READERS {
            let ran = sandbox.ok_with(line, &[("COLUMNS", "60")]);
            assert!(!ran.out.is_empty() && (scrambles || !ran.shows(MARK)), "seed {seed}: {line}");
            assert!(line == "doctor" || !sandbox.ok(&format!("{line} --json")).objects().is_empty());
        }
    }
}
