//! The cursor file: numbers only, replaced whole, and used by one run at a time. `src/manual/cursor.md` has the format.

use super::log::{Progress, Trust};
use super::seen::Seen;
use crate::base::failure::Failure;
use crate::base::hash;
use crate::base::time::Time;
use crate::logs::Position;
use std::collections::BTreeMap;
use std::fmt::{Display, Write as _};
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write as _};
use std::path::{Path, PathBuf};

const MAGIC: &str = "agentwatch cursor ";
const VERSION: u32 = 2;
/// Enough to know a copy of what the last runs showed, should its original be gone.
const IDS_KEPT: usize = 1000;

#[derive(Default)]
pub struct Saved {
    pub(super) start: Time,
    pub(super) seen: Seen,
    pub(super) logs: Vec<(u64, Progress)>,
    pub(super) hidden: BTreeMap<u64, Time>,
}

pub struct Cursor {
    path: PathBuf,
    _lock: File,
}

impl Cursor {
    /// Takes the cursor for this run, and makes sure that it can be replaced before anything is shown.
    pub fn open(given: &Path) -> Result<(Cursor, Option<Saved>), Failure> {
        let refuse = |cause: &dyn Display| Failure::usage(format!("--cursor {}: {cause}", given.display()));
        let unusable = |error: io::Error| match error.kind() {
            ErrorKind::NotFound => refuse(&"cannot be written: its folder does not exist"),
            cause => refuse(&format!("cannot be read or written: {cause}")),
        };
        if given.metadata().is_ok_and(|metadata| !metadata.is_file()) || given.file_name().is_none() {
            return Err(refuse(&"is not a regular file"));
        }
        let path = given.canonicalize().unwrap_or(given.into());
        // Windows locks only a file that is open for reading or writing, and appending is neither.
        let lock = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(beside(&path, ".lock"))
            .map_err(unusable)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => refuse(&"is in use by another agentwatch"),
            TryLockError::Error(error) => unusable(error),
        })?;
        let saved = match File::options().read(true).write(true).open(&path).and_then(read) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            bytes => Some(decode(&bytes.map_err(unusable)?).map_err(|cause| refuse(&cause))?),
        };
        let scratch = beside(&path, ".tmp");
        create(&scratch).and_then(|_| fs::remove_file(&scratch)).map_err(unusable)?;
        Ok((Cursor { path, _lock: lock }, saved))
    }

    pub fn replace(&self, content: &str) -> Result<(), Failure> {
        let scratch = beside(&self.path, ".tmp");
        let write = |mut file: File| file.write_all(content.as_bytes()).and_then(|()| file.sync_data());
        create(&scratch).and_then(write).and_then(|()| fs::rename(&scratch, &self.path)).map_err(|error| {
            _ = fs::remove_file(&scratch);
            Failure::usage(format!("--cursor {}: cannot be written: {}", self.path.display(), error.kind()))
        })
    }
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// A new file, so that nothing is written through a link left in its place.
fn create(path: &Path) -> io::Result<File> {
    _ = fs::remove_file(path);
    File::create_new(path)
}

/// The whole file, unless its first bytes show that it is something else.
fn read(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    (&file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
    if bytes == MAGIC.as_bytes() {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

pub(super) fn encode(
    start: Time,
    seen: &Seen,
    logs: &BTreeMap<u64, Progress>,
    hidden: &BTreeMap<u64, Time>,
    now: Time,
) -> String {
    let time = |time: Option<Time>| time.map_or("-".into(), |time| time.0.to_string());
    let (ids, forgotten) = seen.latest(IDS_KEPT, now);
    let mut out = format!("{MAGIC}{VERSION}\nstart {} {}\n", start.0, time(forgotten));
    for (file, Progress { name, folder, position, trust, newest, last_event, not_before, last_found }) in logs
    {
        let [folder, last_event] =
            [folder, last_event].map(|it| it.map_or("-".into(), |it| format!("{it:x}")));
        let times = [*newest, *not_before, Some(*last_found)].map(time).join(" ");
        _ = writeln!(
            out,
            "log {file:x} {name:x} {folder} {} {last_event} {times} {}",
            trust.name(),
            position.words()
        );
    }
    hidden.iter().for_each(|(folder, since)| _ = writeln!(out, "hidden {folder:x} {}", since.0));
    ids.for_each(|(id, at)| _ = writeln!(out, "shown {id:016x} {}", at.0));
    let checksum = hash::of(&out);
    out + &format!("end {checksum:016x}\n")
}

pub fn decode(bytes: &[u8]) -> Result<Saved, String> {
    let text = str::from_utf8(bytes).ok().filter(|text| text.starts_with(MAGIC));
    let text = text.ok_or("is not a cursor file, or is damaged; name a new file to start afresh")?;
    match text[MAGIC.len()..].split_once('\n').and_then(|(version, _)| version.parse::<u32>().ok()) {
        Some(version) if version > VERSION => {
            Err(format!("has format version {version}, and this agentwatch reads up to version {VERSION}"))
        }
        version => parse(text, version == Some(1)).ok_or("is damaged; delete it to start afresh".into()),
    }
}

fn parse(text: &str, is_version_1: bool) -> Option<Saved> {
    let hex = |word| u64::from_str_radix(word, 16).ok();
    let time = |word: &str| word.parse().ok().map(Time);
    let optional_hex = |word| if word == "-" { Some(None) } else { hex(word).map(Some) };
    let optional_time = |word| if word == "-" { Some(None) } else { time(word).map(Some) };
    let (body, checksum) = text.strip_suffix('\n')?.rsplit_once("end ")?;
    let mut saved = Saved::default();
    for line in (hex(checksum)? == hash::of(body)).then_some(body)?.lines().skip(1) {
        let words: Vec<&str> = line.split(' ').collect();
        match if is_version_1 { migrated(words) } else { words }[..] {
            ["start", start, forgotten] => {
                saved.start = time(start)?;
                saved.seen.forgotten = optional_time(forgotten)?;
            }
            ["shown", id, at] => _ = saved.seen.insert(hex(id)?, time(at)?, saved.start),
            ["hidden", folder, since] => _ = saved.hidden.insert(hex(folder)?, time(since)?),
            [
                "log",
                file,
                name,
                folder,
                trust,
                last_event,
                newest,
                not_before,
                last_found,
                ref position @ ..,
            ] => {
                let progress = Progress {
                    name: hex(name)?,
                    folder: optional_hex(folder)?,
                    position: Position::from_words(position)?,
                    trust: Trust::from_name(trust)?,
                    newest: optional_time(newest)?,
                    last_event: optional_hex(last_event)?,
                    not_before: optional_time(not_before)?,
                    last_found: time(last_found)?,
                };
                saved.logs.push((hex(file)?, progress));
            }
            _ => return None,
        }
    }
    Some(saved)
}

/// A line of version 1 as version 2 has it. Only those of logs differ, in their order and three names.
#[rustfmt::skip]
fn migrated(words: Vec<&str>) -> Vec<&str> {
    let ["log", file, name, fingerprint, last, size, offset, phase, modified, newest, not_before, found] = words[..]
    else { return words };
    let trust = match phase { "growing" => "trusted", "copying" => "suspect", "retelling" => "rewritten", _ => "" };
    vec!["log", file, name, "-", trust, last, newest, not_before, found, size, modified, offset, fingerprint]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::logs::Stat;

    fn sample(random: &mut Random) -> (String, BTreeMap<u64, Progress>) {
        let (mut seen, mut logs, mut hidden) = (Seen::default(), BTreeMap::new(), BTreeMap::new());
        let mut number = || random.below(usize::MAX) as u64;
        for _ in 0..number() % 4 {
            seen.insert(number(), Time(number() as i64), Time(9));
            hidden.insert(number(), Time(number() as i64));
            let end =
                Position::end_of(Stat { size: number(), modified: Time(number() as i64), ..Stat::default() });
            let position = if number() % 2 == 0 { end } else { end.inherited() };
            let progress = Progress {
                last_event: Some(number()).filter(|id| id % 2 == 0),
                newest: Some(Time(number() as i64)).filter(|at| at.0 % 2 == 0),
                ..Progress::new(number(), position, Trust::ALL[number() as usize % 3], Time(8))
            };
            logs.insert(number(), progress);
        }
        (encode(Time(7), &seen, &logs, &hidden, Time(9)), logs)
    }

    #[test]
    fn what_is_saved_reads_back() {
        let mut random = Random(8);
        for _ in 0..500 {
            let (text, logs) = sample(&mut random);
            let saved = decode(text.as_bytes()).unwrap();
            assert_eq!(BTreeMap::from_iter(saved.logs), logs);
            assert_eq!(encode(saved.start, &saved.seen, &logs, &saved.hidden, Time(9)), text);
        }
    }

    #[test]
    fn any_damage_is_refused() {
        let mut random = Random(9);
        for _ in 0..5_000 {
            let mut bytes = sample(&mut random).0.into_bytes();
            let at = random.below(bytes.len());
            match random.below(3) {
                0 => bytes.truncate(at),
                1 => bytes[at] ^= 1 << random.below(5),
                _ => bytes.insert(at, random.pick(b"1 \n\xff")),
            }
            assert!(decode(&bytes).is_err(), "{}", String::from_utf8_lossy(&bytes));
        }
    }
}
