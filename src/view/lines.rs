//! What every line of text shares: day rules, the clock, the project, and fitting the window.

use super::labels::Labels;
use super::{Colour, DIM, PLAIN, Style, short_id};
use crate::base::paths;
use crate::base::terminal::{cells, cut_end, cut_front, harmless, pad};
use crate::base::time::{Date, Time, write_clock};
use crate::model::event::{Event, Origin};
use crate::sys;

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
    pub text: Content<'a>,
    pub suffix: &'a str,
}

pub enum Content<'a> {
    /// A command, or words that may hold one.
    Words(&'a str),
    /// One of the program's own labels, and the command that it is about.
    Labelled(&'a str, &'a str),
    Path(&'a str),
}

/// Writes lines that follow one another.
pub struct Lines {
    style: Style,
    width: Option<usize>,
    pub labels: Labels,
    /// The current project's, padded.
    label: String,
    this_year: i64,
    /// The local day of the last line; at first, today.
    day: i64,
    /// A minute, and the offset from UTC in it.
    zone: Option<(i64, i64)>,
}

impl Lines {
    pub fn new(style: Style) -> Lines {
        let now = Time::now();
        let day = (now.seconds() + sys::utc_offset(now)).div_euclid(86_400);
        let (labels, this_year) = (Labels::new(LABEL_WIDTH), Date::from_days(day).year);
        Lines { style, width: None, labels, label: String::new(), this_year, day, zone: None }
    }

    pub fn measure_window(&mut self) {
        self.width = self.style.width();
    }

    /// The next lines are from this origin.
    pub fn turn_to(&mut self, origin: &Origin) {
        self.labels.add([origin.cwd.as_str()].into_iter());
        self.label.clear();
        pad(self.labels.get(&origin.cwd), LABEL_COLUMN, &mut self.label);
    }

    pub fn write(&mut self, event: &Event, line: Line, out: &mut String) {
        let (style, origin) = (self.style, &event.origin);
        let seconds = self.local_seconds(event.at);
        self.day_rule(seconds.div_euclid(86_400), out);
        let fixed = if style.ids { ID_COLUMN } else { 0 } + cells(line.mark) + 1 + cells(line.suffix);
        let mut room = self.width.map_or(usize::MAX, |width| width.saturating_sub(fixed));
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
            Content::Words("") => {}
            Content::Words(words) => out.extend([" ", &cut_end(&style.command(words, &origin.cwd), room)]),
            Content::Labelled(label, command) => {
                out.extend([" ", &cut_end(&[label, &style.command(command, &origin.cwd)].concat(), room)])
            }
            Content::Path(path) => {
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
        self.zone.take_if(|(known, _)| *known != minute);
        at.seconds() + self.zone.get_or_insert_with(|| (minute, sys::utc_offset(at))).1
    }

    fn day_rule(&mut self, day: i64, out: &mut String) {
        if std::mem::replace(&mut self.day, day) == day {
            return;
        }
        let date = Date::from_days(day);
        let year = if date.year == self.this_year { String::new() } else { format!(" {}", date.year) };
        let (weekday, month) = (WEEKDAYS[day.rem_euclid(7) as usize], MONTHS[date.month as usize - 1]);
        let width = self.width.unwrap_or(RULE_IN_A_PIPE);
        let title = format!("── {weekday} {} {month}{year} ", date.day);
        self.style.paint(DIM, out, |out| out.extend(title.chars().chain(std::iter::repeat('─')).take(width)));
        out.push('\n');
    }
}
