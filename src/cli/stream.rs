//! Runs the watcher into a printer, once or until stopped. The feed and `events` both are this.

use super::{Args, options};
use crate::base::failure::{Exit, Failure};
use crate::base::terminal::note;
use crate::base::time::Time;
use crate::sys::{self, OnInterrupt};
use crate::view::{Printer, count, notes};
use crate::watch::cursor::Cursor;
use crate::watch::{Plan, Watcher};
use std::time::{Duration, Instant};

/// A kill repeats at most this much,
const SAVE_PERIOD: Duration = Duration::from_secs(1);
/// unless the cursor is so large that it would be more than this many bytes a second.
const MOST_SAVED_PER_SECOND: f64 = 25_000.0;

pub fn run(args: &Args, plan: Plan, mut printer: Printer, start: Time) -> Exit {
    let (follow, interval) = (plan.follow, plan.interval);
    let (cursor, saved) = args.value("cursor").map(|path| Cursor::open(path.as_ref())).transpose()?.unzip();
    sys::on_interrupt(if follow && cursor.is_some() {
        OnInterrupt::Ask
    } else {
        OnInterrupt::Exit(if follow { 0 } else { 130 })
    });
    let saved = saved.flatten();
    let is_resumed = saved.is_some();
    let mut saver = Saver { cursor, due: Instant::now() };
    let mut watcher = Watcher::new(plan, saved, start);
    saver.save(&mut watcher)?;

    watcher.step(start, &mut printer)?;
    if follow {
        note(&match watcher.active_sessions(start) {
            0 => "waiting for a session to start · Ctrl-C to stop".into(),
            sessions => format!("watching {} · Ctrl-C to stop", count(sessions, "session")),
        });
    }
    tell_problems(&mut watcher);
    if !follow {
        if !printer.has_printed && !is_resumed && printer.is_text() {
            note(&nothing(args, watcher.logs_found_and_read()));
        }
        return saver.save_once_read(&mut watcher).map(|()| 0);
    }
    loop {
        let slept = sys::sleep_while_read(interval).map_err(Failure::stdout);
        if slept.is_err() || sys::interrupted().is_some() {
            saver.save_once_read(&mut watcher)?;
            return slept.map(|()| sys::interrupted().unwrap_or(0));
        }
        if saver.cursor.is_some() && saver.due <= Instant::now() && sys::unread_output() == 0 {
            saver.save(&mut watcher)?;
        }
        watcher.step(Time::now(), &mut printer)?;
        tell_problems(&mut watcher);
    }
}

struct Saver {
    cursor: Option<Cursor>,
    /// When a follower may save next.
    due: Instant,
}

impl Saver {
    fn save(&mut self, watcher: &mut Watcher) -> Result<(), Failure> {
        let Some(cursor) = &self.cursor else { return Ok(()) };
        let Some(content) = watcher.save(Time::now()) else { return Ok(()) };
        let pause = Duration::from_secs_f64(content.len() as f64 / MOST_SAVED_PER_SECOND);
        self.due = Instant::now() + pause.max(SAVE_PERIOD);
        cursor.replace(&content)
    }

    /// Waits until the reader of a pipe has taken the output. If it goes first, the cursor stays where it was.
    fn save_once_read(&mut self, watcher: &mut Watcher) -> Result<(), Failure> {
        let mut pause = Duration::from_millis(1);
        while self.cursor.is_some() && sys::unread_output() > 0 {
            match sys::sleep_while_read(pause) {
                Err(hung_up) if sys::unread_output() > 0 => return Err(Failure::stdout(hung_up)),
                _ => pause = (pause * 2).min(Duration::from_millis(50)),
            }
        }
        self.save(watcher)
    }
}

/// Why a listing is empty.
fn nothing(args: &Args, (found, read): (usize, usize)) -> String {
    match options::selection(args) {
        _ if found == 0 => {
            "no session logs have been written to recently; `agentwatch doctor` says where it looked".into()
        }
        _ if read == 0 && !args.has("since") => {
            "no session logs have been written to recently; --since reaches further back".into()
        }
        Some(flags) => format!("nothing has happened in that window that matches {flags}"),
        None => "nothing has happened in that window".into(),
    }
}

pub fn tell_problems(watcher: &mut Watcher) {
    notes::lines(watcher.take_problems()).iter().for_each(|line| note(line));
}
