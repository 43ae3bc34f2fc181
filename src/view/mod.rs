//! Events and rows → text, JSON and RESP. Nothing here knows a log.

pub mod board;
pub mod doctor;
mod event_json;
mod event_text;
pub mod feed;
mod labels;
mod lines;
pub mod notes;
mod screen;

pub use screen::Screen;

use crate::event::Event;
use crate::failure::{Failure, print};
use crate::sys;
use lines::Lines;
use std::fmt::Write;
use std::time::Duration;

/// Output is written in pieces of about this size.
const CHUNK: usize = 64 << 10;

#[derive(Clone, Copy, Default)]
pub struct Style {
    pub colour: bool,
    /// From `COLUMNS`. Without it a terminal is asked each time, and a pipe has no width.
    pub columns: Option<usize>,
    pub ids: bool,
    pub bell: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    FeedText,
    FeedJson,
    EventText,
    EventJson,
    Redis,
}

/// An SGR colour code.
#[derive(Clone, Copy, PartialEq)]
pub struct Colour(&'static str);

const PLAIN: Colour = Colour("");
const DIM: Colour = Colour("2");
const RED: Colour = Colour("31");
const GREEN: Colour = Colour("32");
const YELLOW: Colour = Colour("1;33");
const BLUE: Colour = Colour("34");
const MAGENTA: Colour = Colour("35");
const CYAN: Colour = Colour("36");

impl Style {
    fn width(self) -> Option<usize> {
        self.columns.or_else(|| Some(sys::window_size()?.0))
    }

    /// Appends what `write` does, in this colour.
    fn paint(self, colour: Colour, out: &mut String, write: impl FnOnce(&mut String)) {
        let is_painted = self.colour && colour != PLAIN;
        if is_painted {
            out.extend(["\x1b[", colour.0, "m"]);
        }
        write(out);
        if is_painted {
            out.push_str("\x1b[0m");
        }
    }
}

/// Writes a stream of events to stdout.
pub struct Printer {
    form: Form,
    bell: bool,
    lines: Lines,
    out: String,
    json: String,
}

impl Printer {
    pub fn new(form: Form, style: Style) -> Printer {
        Printer { form, bell: style.bell, lines: Lines::new(style), out: String::new(), json: String::new() }
    }

    pub fn print(&mut self, events: &[Event]) -> Result<(), Failure> {
        if events.is_empty() {
            return Ok(());
        }
        if matches!(self.form, Form::FeedText | Form::EventText) {
            self.lines.prepare(events);
        }
        for (count, event) in (1..).zip(events) {
            self.write(event);
            if self.out.len() >= CHUNK || count == events.len() {
                print(&self.out)?;
                self.out.clear();
            }
        }
        Ok(())
    }

    fn write(&mut self, event: &Event) {
        let out = &mut self.out;
        match self.form {
            Form::FeedText => feed::text(event, &mut self.lines, out),
            Form::FeedJson => feed::json(event, out),
            Form::EventText => event_text::write(event, &mut self.lines, out),
            Form::EventJson => event_json::write(event, out),
            Form::Redis => {
                self.json.clear();
                event_json::write(event, &mut self.json);
                // Every argument goes with its length, so no text can end one early.
                out.push_str("*5\r\n");
                for argument in [
                    "XADD",
                    &["session:", &event.origin.session, ":stream"].concat(),
                    "*",
                    "event",
                    &self.json,
                ] {
                    _ = write!(out, "${}\r\n{argument}\r\n", argument.len());
                }
                return;
            }
        }
        if self.bell && feed::Mark::of(&event.what) == Some(feed::Mark::Wait) {
            // JSON on stdout stays clean.
            if self.form == Form::FeedText { out.push('\x07') } else { ring() }
        }
        out.push('\n');
    }
}

pub fn ring() {
    _ = std::io::Write::write_all(&mut std::io::stderr(), b"\x07");
}

/// `850ms`, `4.5s`, `12s`, `3m07s`, `2h05m`, `3d04h`.
fn span(duration: Duration) -> String {
    match duration.as_secs() {
        0 => format!("{}ms", duration.as_millis()),
        seconds @ ..10 => format!("{seconds}.{}s", duration.subsec_millis() / 100),
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds @ ..86_400 => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{}d{:02}h", seconds / 86_400, seconds / 3600 % 24),
    }
}

/// The last 8 characters: ids that sort by time share their first.
fn short_id(session: &str) -> &str {
    &session[session.char_indices().rev().nth(7).map_or(0, |(at, _)| at)..]
}

/// `1 log`, `2,048 logs`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", thousands(number as i64), if number == 1 { "" } else { "s" })
}

fn thousands(number: i64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", thousands(number / 1000), number % 1000)
    }
}
