//! What every line of text shares: day rules, the clock, the project, and fitting the window.

use super::labels::Labels;
use super::{Colour, DIM, PLAIN, Style, local, place, short_id, steps};
use crate::base::terminal::{cells, cut_end, cut_front, harmless, pad};
use crate::base::time::{Date, Time, write_clock};
use crate::model::event::{Event, Origin, What};
use crate::sys;
use std::slice;

const LEAST_LABEL: usize = 12;
const LABEL_IN_A_PIPE: usize = 32;
/// With the gap after each.
const CLOCK_COLUMN: usize = 10;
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
    Words(&'a str),
    /// Words that may hold a command, after one of the program's own labels.
    /// Paths in them are made relative to `base`.
    Command {
        label: &'a str,
        text: &'a str,
        base: &'a str,
    },
    /// A command that runs in this folder, which is not the project.
    Elsewhere {
        folder: &'a str,
        text: &'a str,
    },
    Path(&'a str),
}

impl<'a> Content<'a> {
    /// What these words for the event are.
    pub fn of(event: &'a Event, text: &'a str) -> Content<'a> {
        let project = event.origin.cwd.as_str();
        match &event.what {
            What::FileChange(_) | What::FileRead(_) => Content::Path(place::shown(project, text)),
            What::CommandStart(call) => match place::workdir(call, project) {
                Some(folder) => Content::Elsewhere { folder: place::shown(project, folder), text },
                None => Content::Command { label: "", text, base: project },
            },
            What::CommandEnd { call, .. } | What::ToolEnd { call, .. } => {
                Content::Command { label: "", text, base: place::base(slice::from_ref(call), project) }
            }
            _ => Content::Words(text),
        }
    }

    /// Appends a space and at most `room` cells.
    fn write(self, room: usize, style: Style, out: &mut String) {
        match self {
            Content::Words("") | Content::Command { label: "", text: "", .. } => {}
            Content::Words(words) => out.extend([" ", &cut_end(&harmless(words), room)]),
            Content::Path(path) => out.extend([" ", &cut_front(&harmless(path), room)]),
            Content::Command { label, text, base } => {
                write_command(label, &style.command(text, base), room, out)
            }
            Content::Elsewhere { folder, text } => {
                let command = style.command(text, "");
                let left = room.saturating_sub("(in ) ".len() + cells(&command));
                let label = ["(in ", &cut_front(&harmless(folder), left.max(room / 3)), ") "].concat();
                write_command(&label, &command, room, out);
            }
        }
    }
}

fn write_command(label: &str, command: &str, room: usize, out: &mut String) {
    match room.checked_sub(cells(label)) {
        Some(left @ 1..) => out.extend([" ", label, &steps::fit(command, left)]),
        _ => out.extend([" ", &cut_end(&[label, command].concat(), room)]),
    }
}

/// Writes lines that follow one another.
pub struct Lines {
    style: Style,
    width: Option<usize>,
    pub labels: Labels,
    /// The current project's.
    label: String,
    /// The widest label that has been shown.
    widest_label: usize,
    this_year: i64,
    /// The local day of the last line; at first, today.
    day: i64,
    /// A minute, and the offset from UTC in it.
    zone: Option<(i64, i64)>,
}

impl Lines {
    pub fn new(style: Style) -> Lines {
        let (day, _) = local(Time::now());
        Lines {
            style,
            width: None,
            labels: Labels::new(LABEL_IN_A_PIPE),
            label: String::new(),
            widest_label: LEAST_LABEL,
            this_year: Date::from_days(day).year,
            day,
            zone: None,
        }
    }

    pub fn measure_window(&mut self) {
        self.width = self.style.width();
        let most = self.width.map_or(LABEL_IN_A_PIPE, |width| (width / 5).max(LEAST_LABEL));
        self.labels.resize(most);
        self.widest_label = self.widest_label.min(most);
    }

    /// The next lines are from this origin.
    pub fn turn_to(&mut self, origin: &Origin) {
        self.labels.add([origin.cwd.as_str()].into_iter());
        self.labels.get(&origin.cwd).clone_into(&mut self.label);
    }

    pub fn write(&mut self, event: &Event, line: Line, out: &mut String) {
        let (style, origin) = (self.style, &event.origin);
        let seconds = self.local_seconds(event.at);
        self.day_rule(seconds.div_euclid(86_400), out);
        let fixed = if style.ids { ID_COLUMN } else { 0 } + cells(line.mark) + 1 + cells(line.suffix);
        let mut room = self.width.map_or(usize::MAX, |width| width.saturating_sub(fixed));
        self.widest_label = self.widest_label.max(cells(&self.label));
        let label_column = self.widest_label + 2;
        if room >= CLOCK_COLUMN + label_column + LEAST_ROOM {
            style.paint(DIM, out, |out| write_clock(seconds, out));
            out.push_str("  ");
            room -= CLOCK_COLUMN;
        }
        if room >= label_column + LEAST_ROOM {
            pad(&self.label, label_column, out);
            room -= label_column;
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
        line.text.write(room, style, out);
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
