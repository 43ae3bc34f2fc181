//! Runs the watcher into a printer, once or until stopped. The feed and `events` both are this.

use super::{Args, options};
use crate::failure::{Exit, Failure};
use crate::sys::{self, OnInterrupt};
use crate::terminal::note;
use crate::time::Time;
use crate::view::{Form, Printer, count, notes};
use crate::watch::cursor::Cursor;
use crate::watch::{Pace, Plan, Watcher};
use std::time::Duration;

/// A kill repeats at most this much, unless the cursor is so large that saving it must be rarer.
const SAVE_PERIOD: Duration = Duration::from_secs(1);

pub fn run(args: &Args, plan: Plan, form: Form, start: Time) -> Exit {
    let (follow, interval) = (plan.follow, plan.interval);
    let opened = args.value("cursor").map(|path| Cursor::open(path.as_ref())).transpose()?;
    let (cursor, saved) = opened.map_or((None, None), |(cursor, saved)| (Some(cursor), saved));
    sys::on_interrupt(if follow && cursor.is_some() {
        OnInterrupt::Ask
    } else {
        OnInterrupt::Exit(if follow { 0 } else { 130 })
    });
    let save = |watcher: &mut Watcher| match &cursor {
        Some(cursor) => watcher.save(Time::now()).map_or(Ok(()), |content| cursor.replace(&content)),
        None => Ok(()),
    };
    let is_resumed = saved.is_some();
    let mut watcher = Watcher::new(plan, saved, start);
    save(&mut watcher)?;

    let mut printer = Printer::new(form, options::style(args));
    let news = watcher.step(start);
    if follow {
        note(&match watcher.active_sessions(start) {
            0 => "waiting for a session to start · Ctrl-C to stop".into(),
            sessions => format!("watching {} · Ctrl-C to stop", count(sessions, "session")),
        });
    }
    tell_problems(&mut watcher);
    printer.print(&news.in_order())?;
    if !follow {
        if news.is_empty() && !is_resumed && matches!(form, Form::FeedText | Form::EventText) {
            note(&nothing(args, watcher.logs_found_and_read()));
        }
        save(&mut watcher)?;
        // The process is about to end, and freeing these one by one would only delay that.
        std::mem::forget((news, watcher));
        return Ok(0);
    }
    drop(news);

    let mut saves = Pace::new(SAVE_PERIOD, 500, start);
    loop {
        let slept = sys::sleep_while_read(interval).map_err(Failure::stdout);
        if slept.is_err() || sys::interrupted().is_some() {
            save(&mut watcher)?;
            return slept.map(|()| sys::interrupted().unwrap_or(0));
        }
        let now = Time::now();
        let news = watcher.step(now);
        tell_problems(&mut watcher);
        printer.print(&news.in_order())?;
        if cursor.is_some() && saves.begins(now) {
            let before = sys::cpu_time();
            save(&mut watcher)?;
            saves.charge(before, now);
        }
    }
}

/// Why a listing is empty.
fn nothing(args: &Args, (found, read): (usize, usize)) -> String {
    match options::selection(args) {
        _ if found == 0 => {
            "no session logs have been written to recently; `agentwatch doctor` says where it looked".into()
        }
        _ if read == 0 => {
            "no session logs have been written to recently; --since reaches further back".into()
        }
        Some(flags) => format!("nothing has happened in that window that matches {flags}"),
        None => "nothing has happened in that window".into(),
    }
}

pub fn tell_problems(watcher: &mut Watcher) {
    notes::lines(watcher.take_problems()).iter().for_each(|line| note(line));
}
