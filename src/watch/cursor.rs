//! The cursor file: numbers only, replaced whole, and used by one run at a time. `src/manual/events.md` has the format.

use super::log::{Phase, Position};
use crate::failure::Failure;
use crate::hash;
use crate::logs::Stat;
use crate::session::Shown;
use crate::time::Time;
use std::fmt::{Display, Write as _};
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write as _};
use std::path::{Path, PathBuf};

const MAGIC: &str = "agentwatch cursor ";
const VERSION: &str = "1";
/// Enough to know a copy of what the last runs showed, should its original be gone.
const IDS_KEPT: usize = 1000;

pub struct Saved {
    pub(super) start: Time,
    pub(super) shown: Shown,
    pub(super) positions: Vec<Position>,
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
        let lock =
            File::options().append(true).create(true).open(beside(&path, ".lock")).map_err(unusable)?;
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

pub(super) fn encode(start: Time, shown: &Shown, positions: &[Position], now: Time) -> String {
    let time = |time: Time| if time == Time::MIN { "-".into() } else { time.0.to_string() };
    let (ids, forgotten) = shown.latest(IDS_KEPT, now);
    let mut out = format!("{MAGIC}{VERSION}\nstart {} {}\n", time(start), time(forgotten));
    for position in positions {
        let Position { stat: Stat { file, size, modified }, name, offset, .. } = *position;
        let [fingerprint, last] = [position.fingerprint, position.last]
            .map(|hash| hash.map_or("-".into(), |hash| format!("{hash:x}")));
        let times = [modified, position.newest, position.not_before, position.last_found].map(time).join(" ");
        _ = writeln!(
            out,
            "log {file:x} {name:x} {fingerprint} {last} {size} {offset} {} {times}",
            position.phase.name()
        );
    }
    ids.for_each(|(id, at)| _ = writeln!(out, "shown {id:016x} {}", time(at)));
    let checksum = hash::of(&out);
    out + &format!("end {checksum:016x}\n")
}

pub fn decode(bytes: &[u8]) -> Result<Saved, String> {
    let text = str::from_utf8(bytes).ok().filter(|text| text.starts_with(MAGIC));
    let text = text.ok_or("is not a cursor file, or is damaged; name a new file to start afresh")?;
    match text[MAGIC.len()..].split_once('\n').and_then(|(version, _)| version.parse::<u32>().ok()) {
        Some(version) if version.to_string() != VERSION => {
            Err(format!("has format version {version}, and this agentwatch reads version {VERSION}"))
        }
        _ => parse(text).ok_or("is damaged; delete it to start afresh".into()),
    }
}

fn parse(text: &str) -> Option<Saved> {
    let hex = |word| u64::from_str_radix(word, 16).ok();
    let optional = |word| if word == "-" { Some(None) } else { hex(word).map(Some) };
    let time = |word: &str| if word == "-" { Some(Time::MIN) } else { word.parse().ok().map(Time) };
    let (body, checksum) = text.strip_suffix('\n')?.rsplit_once("end ")?;
    let mut saved = Saved { start: Time::MIN, shown: Shown::default(), positions: Vec::new() };
    for line in (hex(checksum)? == hash::of(body)).then_some(body)?.lines().skip(1) {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["start", start, forgotten] => {
                (saved.start, saved.shown.forgotten) = (time(start)?, time(forgotten)?)
            }
            ["shown", id, at] => _ = saved.shown.insert(hex(id)?, time(at)?),
            [
                "log",
                file,
                name,
                fingerprint,
                last,
                size,
                offset,
                phase,
                modified,
                newest,
                not_before,
                last_found,
            ] => {
                saved.positions.push(Position {
                    stat: Stat { file: hex(file)?, size: size.parse().ok()?, modified: time(modified)? },
                    name: hex(name)?,
                    offset: offset.parse().ok()?,
                    fingerprint: optional(fingerprint)?,
                    last: optional(last)?,
                    phase: Phase::from_name(phase)?,
                    newest: time(newest)?,
                    not_before: time(not_before)?,
                    last_found: time(last_found)?,
                });
            }
            _ => return None,
        }
    }
    Some(saved)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    fn sample(random: &mut Random) -> (String, Vec<Position>) {
        let mut shown = Shown::default();
        let mut number = || random.below(usize::MAX) as u64;
        let positions: Vec<Position> = (0..number() % 4)
            .map(|_| {
                shown.insert(number(), Time(number() as i64));
                let stat = Stat { file: number(), size: number(), modified: Time(number() as i64) };
                let (fingerprint, phase) =
                    (Some(number()).filter(|hash| hash % 2 == 0), Phase::ALL[number() as usize % 3]);
                Position {
                    fingerprint,
                    phase,
                    last: Some(number()).filter(|id| id % 2 == 0),
                    newest: Time(number() as i64),
                    ..Position::at_end(stat, number())
                }
            })
            .collect();
        (encode(Time(7), &shown, &positions, Time(9)), positions)
    }

    #[test]
    fn what_is_saved_reads_back() {
        let mut random = Random(8);
        for _ in 0..500 {
            let (text, positions) = sample(&mut random);
            let saved = decode(text.as_bytes()).unwrap();
            assert_eq!(saved.positions, positions);
            assert_eq!(encode(saved.start, &saved.shown, &saved.positions, Time(9)), text);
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
