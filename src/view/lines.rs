//! What every line of text shares: day rules, the clock, the project, and fitting the window.

use super::labels::Labels;
use super::{Colour, DIM, PLAIN, Style, short_id};
use crate::event::{Event, Origin};
use crate::terminal::{cells, cut_end, cut_front, harmless, pad};
use crate::time::{Date, Time, write_clock};
use crate::{paths, sys};
use std::sync::Arc;

const LABEL_WIDTH: usize = 12;
/// With the gap after each.
const CLOCK_COLUMN: usize = 10;
const LABEL_COLUMN: usize = LABEL_WIDTH + 2;
const ID_COLUMN: usize = 11;
/// The clock, and then the project, give way rather than leave the text less room than this.
const LEAST_ROOM: usize = 6;
const RULE_IN_A_PIPE: usize = 44;
const WEEKDAYS: [&str; 7] = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"];
const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

pub struct Line<'a> {
    /// It is never cut, and neither is the suffix.
    pub mark: &'a str,
    /// Cells before the mark. They give way before the text does.
    pub indent: usize,
    pub colour: Colour,
    pub text: Text<'a>,
    pub suffix: &'a str,
}

pub enum Text<'a> {
    /// A command, or words that may hold one.
    Words(&'a str),
    /// One of the program's own labels, and the command that it is about.
    Labelled(&'a str, &'a str),
    Path(&'a str),
}

/// What lasts from one batch of lines to the next.
pub struct Page {
    style: Style,
    width: Option<usize>,
    labels: Labels,
    this_year: i64,
    /// The time on the last line; at first, now.
    pub last_line: Time,
}

/// Writes lines that follow one another.
pub struct Lines<'a> {
    page: &'a Page,
    /// The current project's, padded.
    label: String,
    /// The local day of the last line.
    day: i64,
    /// A minute, and the offset from UTC in it.
    zone: (i64, i64),
}

fn local_day(at: Time) -> i64 {
    (at.seconds() + sys::utc_offset(at)).div_euclid(86_400)
}

impl Page {
    pub fn new(style: Style) -> Page {
        let now = Time::now();
        let this_year = Date::from_days(local_day(now)).year;
        Page { style, width: None, labels: Labels::new(LABEL_WIDTH), this_year, last_line: now }
    }

    /// Measures the window as it is now, and labels these events' projects.
    pub fn prepare(&mut self, events: &[&Event]) {
        self.width = self.style.width();
        let runs = events.chunk_by(|a, b| Arc::ptr_eq(&a.origin, &b.origin));
        self.labels.add(runs.map(|run| &*run[0].origin.cwd));
    }

    /// For the lines after one with this time, or else after the last batch.
    pub fn lines_after(&self, line: Option<Time>) -> Lines<'_> {
        let day = local_day(line.unwrap_or(self.last_line));
        Lines { page: self, label: String::new(), day, zone: (i64::MIN, 0) }
    }
}

impl Lines<'_> {
    /// The next lines are from this origin.
    pub fn turn_to(&mut self, origin: &Origin) {
        self.label.clear();
        pad(self.page.labels.get(&origin.cwd), LABEL_COLUMN, &mut self.label);
    }

    pub fn write(&mut self, event: &Event, line: Line, out: &mut String) {
        let (style, origin) = (self.page.style, &event.origin);
        let seconds = self.local_seconds(event.at);
        self.day_rule(seconds.div_euclid(86_400), out);
        let fixed = if style.ids { ID_COLUMN } else { 0 } + cells(line.mark) + 1 + cells(line.suffix);
        let mut room = self.page.width.map_or(usize::MAX, |width| width.saturating_sub(fixed));
        if room >= CLOCK_COLUMN + LABEL_COLUMN + LEAST_ROOM {
            style.paint(DIM, out, |out| write_clock(seconds, out));
            out.push_str("  ");
            room -= CLOCK_COLUMN;
        }
        if room >= LABEL_COLUMN + LEAST_ROOM {
            out.push_str(&self.label);
            room -= LABEL_COLUMN;
        }
        if style.ids {
            let id =
                [&*harmless(short_id(&origin.session)), if origin.subagent.is_some() { "+" } else { "" }]
                    .concat();
            style.paint(DIM, out, |out| pad(&id, ID_COLUMN, out));
        }
        let indent = line.indent.min(room.saturating_sub(LEAST_ROOM));
        pad("", indent, out);
        room -= indent;
        style.paint(line.colour, out, |out| out.push_str(line.mark));
        match line.text {
            Text::Words("") => {}
            Text::Words(words) => out.extend([" ", &cut_end(&style.command(words, &origin.cwd), room)]),
            Text::Labelled(label, command) => {
                out.extend([" ", &cut_end(&[label, &style.command(command, &origin.cwd)].concat(), room)])
            }
            Text::Path(path) => {
                out.extend([
                    " ",
                    &cut_front(&harmless(paths::inside(&origin.cwd, path).unwrap_or(path)), room),
                ]);
            }
        }
        style.paint(if line.suffix.is_empty() { PLAIN } else { DIM }, out, |out| out.push_str(line.suffix));
    }

    fn local_seconds(&mut self, at: Time) -> i64 {
        let minute = at.seconds().div_euclid(60);
        if self.zone.0 != minute {
            self.zone = (minute, sys::utc_offset(at));
        }
        at.seconds() + self.zone.1
    }

    fn day_rule(&mut self, day: i64, out: &mut String) {
        if std::mem::replace(&mut self.day, day) == day {
            return;
        }
        let date = Date::from_days(day);
        let year = if date.year == self.page.this_year { String::new() } else { format!(" {}", date.year) };
        let (weekday, month) = (WEEKDAYS[day.rem_euclid(7) as usize], MONTHS[date.month as usize - 1]);
        let width = self.page.width.unwrap_or(RULE_IN_A_PIPE);
        let title = format!("── {weekday} {} {month}{year} ", date.day);
        self.page
            .style
            .paint(DIM, out, |out| out.extend(title.chars().chain(std::iter::repeat('─')).take(width)));
        out.push('\n');
    }
}
