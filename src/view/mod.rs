//! Events and rows → text, JSON and RESP. Nothing here knows a log.

pub mod board;
pub mod doctor;
mod event_json;
mod event_text;
pub mod feed;
mod labels;
mod lines;
pub mod notes;
pub mod page;
mod place;
mod printer;
mod redis;
mod screen;
mod shorten;
mod steps;
pub mod summary;
pub mod words;

pub use printer::{Form, Printer};
pub use screen::Screen;

use crate::base::failure::Failure;
use crate::base::terminal::harmless_command;
use crate::base::time::Time;
use crate::sys;
use std::borrow::Cow;
use std::time::Duration;

#[derive(Clone, Copy, Default)]
pub struct Style {
    pub colour: bool,
    /// From `COLUMNS`. Without it a terminal is asked each time, and a pipe has no width.
    pub columns: Option<usize>,
    pub ids: bool,
    pub bell: bool,
    /// Commands keep their whole paths.
    pub raw: bool,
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

    /// A command as it is shown.
    fn command<'a>(self, text: &'a str, project: &str) -> Cow<'a, str> {
        match if self.raw { text.into() } else { shorten::shorten(text, project) } {
            Cow::Borrowed(text) => harmless_command(text),
            Cow::Owned(text) => harmless_command(&text).into_owned().into(),
        }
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

/// Writes to stdout, and has written by the time it returns.
pub fn print(text: &str) -> Result<(), Failure> {
    sys::write_stdout(text.as_bytes()).map_err(Failure::stdout)
}

pub fn ring() {
    _ = std::io::Write::write_all(&mut std::io::stderr(), b"\x07");
}

/// The local day, and the minute in it.
fn local(at: Time) -> (i64, i64) {
    let seconds = at.seconds() + sys::utc_offset(at);
    (seconds.div_euclid(86_400), seconds.rem_euclid(86_400) / 60)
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

/// The first 8 characters, as agents show them, or the last 8 of an id that begins with a time.
fn short_id(session: &str) -> &str {
    let is_uuid_7 = session.get(13..15) == Some("-7") && session.get(8..9) == Some("-");
    if is_uuid_7 || session.starts_with("ses_") {
        &session[session.char_indices().rev().nth(7).map_or(0, |(at, _)| at)..]
    } else {
        &session[..session.char_indices().nth(8).map_or(session.len(), |(at, _)| at)]
    }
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_short_id_is_the_end_only_where_ids_begin_with_a_time() {
        for (session, wanted) in [
            ("bcd6e11d-ec87-4cc6-82c5-45cb9a2bac98", "bcd6e11d"),
            ("019fcc25-dfae-7afe-9bb5-1ecf01b8aa50", "01b8aa50"),
            ("ses_4f1c2a9e7ffeAbCdEfGhIjKlMn", "GhIjKlMn"),
            ("ééééééééé", "éééééééé"),
            ("ab", "ab"),
        ] {
            assert_eq!(super::short_id(session), wanted);
        }
    }
}
