//! A session's summary as a few lines that fit the window.

use super::{File, Session, Sharing, Table, total};
use crate::base::paths;
use crate::base::terminal::{cells, cut_end, cut_front, harmless, pad};
use crate::base::time::{Date, Time};
use crate::view::board::rounded;
use crate::view::labels::Labels;
use crate::view::{
    CYAN, Colour, DIM, GREEN, MAGENTA, PLAIN, RED, Style, YELLOW, count, local, short_id, steps,
};
use std::borrow::Cow;
use std::cmp::Reverse;

/// A pipe has no width, but its lists have to end too.
const WIDTH_IN_A_PIPE: usize = 160;
const LABEL_WIDTH: usize = 32;
const INDENT: &str = "  ";
/// With the gap after it.
const TITLE_COLUMN: usize = 9;
/// An item after the first is left out rather than cut to less than this.
const LEAST_ITEM: usize = 24;
const MORE: &str = ", …";
/// How many lines of shared files a session gets, and how many other sessions each of them names.
const MOST_SHARED: usize = 3;

const TEMPORARY: [&str; 5] =
    ["/tmp/", "/var/tmp/", "/var/folders/", "/private/tmp/", "/private/var/folders/"];
const TEMPORARY_ON_WINDOWS: &str = r"\appdata\local\temp\";
/// Folders in an agent's own, where it keeps notes for itself.
const NOTES: [&str; 7] = ["plans", "memory", "memories", "agent-memory", "projects", "session-state", "tmp"];

pub struct Page {
    style: Style,
    width: usize,
    labels: Labels,
    today: i64,
    has_begun: bool,
}

impl Page {
    pub fn new(sessions: &[Session], style: Style, now: Time) -> Page {
        let width = style.width().unwrap_or(WIDTH_IN_A_PIPE);
        let mut labels = Labels::new(LABEL_WIDTH);
        labels.add(sessions.iter().map(|session| &*session.origin.cwd));
        Page { style, width, labels, today: local(now).0, has_begun: false }
    }

    pub fn write(&mut self, session: &Session, sharing: &Sharing, out: &mut String) {
        if std::mem::replace(&mut self.has_begun, true) {
            out.push('\n');
        }
        self.heading(session, out);
        self.counts(session, out);
        let room = self.room_in_row();
        self.row("changed", GREEN, &changed(session, room), out);
        self.row("outside", YELLOW, &outside(session, room), out);
        for line in shared(session, sharing, room) {
            self.row("shared", MAGENTA, &line, out);
        }
        self.row("failed", RED, &self.tally(&session.failures, session, room), out);
        self.row("calls", CYAN, &self.tally(&session.calls, session, room), out);
    }

    fn heading(&self, session: &Session, out: &mut String) {
        let origin = &session.origin;
        let modes = session.modes.names().map(|mode| harmless(mode).into_owned());
        let parts = [
            (PLAIN, self.labels.get(&origin.cwd)),
            (DIM, &harmless(short_id(&origin.session))),
            (DIM, origin.source),
            (PLAIN, &self.period(session.start, session.end)),
            (PLAIN, &fit(modes, self.width.saturating_sub(INDENT.len()), cut_end)),
            (PLAIN, &harmless(session.branch.as_deref().unwrap_or_default())),
        ];
        self.flow("", &parts, "  ", out);
    }

    fn counts(&self, session: &Session, out: &mut String) {
        let models = || session.tokens.values();
        let input = total(models().flat_map(|it| [it.input, it.cache_read, it.cache_write]));
        let output = total(models().map(|it| it.output));
        let tokens = input.zip(output).map_or(String::new(), |(input, output)| {
            format!("{} tokens in, {} out", rounded(input), rounded(output))
        });
        let parts = [
            (PLAIN, &*(count(session.turns, "turn") + ",")),
            (PLAIN, &(count(session.commands, "command") + ",")),
            (PLAIN, &(count(session.errors(), "error") + if tokens.is_empty() { "" } else { ";" })),
            (PLAIN, &tokens),
        ];
        self.flow(INDENT, &parts, " ", out);
    }

    /// Writes a line. The parts for which it has no room go on to the next.
    fn flow(&self, indent: &str, parts: &[(Colour, &str)], gap: &str, out: &mut String) {
        let mut used = 0;
        for &(colour, part) in parts.iter().filter(|(_, part)| !part.is_empty()) {
            let mut lead = if used == 0 { indent } else { gap };
            if used > 0 && used + gap.len() + cells(part) > self.width {
                out.push('\n');
                (used, lead) = (0, INDENT);
            }
            let part = cut_end(part, self.width.saturating_sub(used + lead.len()));
            if !part.is_empty() {
                out.push_str(lead);
                self.style.paint(colour, out, |out| out.push_str(&part));
                used += lead.len() + cells(&part);
            }
        }
        out.push('\n');
    }

    fn room_in_row(&self) -> usize {
        self.width.saturating_sub(INDENT.len() + TITLE_COLUMN)
    }

    fn row(&self, title: &str, colour: Colour, text: &str, out: &mut String) {
        let room = self.room_in_row();
        if text.is_empty() || room == 0 {
            return;
        }
        out.push_str(INDENT);
        self.style.paint(colour, out, |out| pad(title, TITLE_COLUMN, out));
        out.extend([&cut_end(text, room), "\n"]);
    }

    /// `6× bun run lint, make`.
    fn tally(&self, table: &Table<usize>, session: &Session, room: usize) -> String {
        let item = |(text, times)| {
            let text = self.style.command(text, &session.origin.cwd);
            if times > 1 { format!("{times}× {text}") } else { text.into_owned() }
        };
        fit(table.most_frequent_first().into_iter().map(item), room, steps::fit)
    }

    /// `09:12 to 11:22`. A time has its day, unless that is today for the start, or the start's for the end.
    fn period(&self, start: Time, end: Time) -> String {
        let written = |(day, minute): (i64, i64), known_day| {
            let (date, clock) = (Date::from_days(day), format!("{:02}:{:02}", minute / 60, minute % 60));
            if day == known_day {
                clock
            } else if day == self.today {
                format!("today {clock}")
            } else {
                format!("{}-{:02}-{:02} {clock}", date.year, date.month, date.day)
            }
        };
        let (start, end) = (local(start), local(end));
        format!("{} to {}", written(start, self.today), written(end, start.0))
    }
}

/// The totals of all files, and then those in the project, the most changed first.
fn changed(session: &Session, room: usize) -> String {
    let mut files: Vec<&File> = session.files.values().collect();
    if files.is_empty() {
        return String::new();
    }
    let lines = |sign, of: fn(&File) -> Option<i64>| match total(session.files.values().filter_map(of)) {
        Some(lines @ 1..) => format!(" {sign}{lines}"),
        _ => String::new(),
    };
    let totals =
        count(files.len(), "file") + &lines('+', |it| it.lines_added) + &lines('-', |it| it.lines_removed);
    files.retain(|file| session.relative(&file.path).is_some());
    files.sort_by_key(|file| Reverse(total([file.lines_added, file.lines_removed].into_iter().flatten())));
    let list = names(session, &files, room.saturating_sub(totals.len() + ": ".len()));
    if list.is_empty() { totals } else { format!("{totals}: {list}") }
}

fn outside(session: &Session, room: usize) -> String {
    let mut files: Vec<_> =
        session.files.values().filter(|file| session.relative(&file.path).is_none()).collect();
    files.sort_by_cached_key(|file| is_scratch(&file.path, session.origin.source));
    names(session, &files, room)
}

/// Whether it is a temporary file, or a plan or a memory of the agent's own.
pub fn is_scratch(path: &str, agent: &str) -> bool {
    let path = paths::comparable(path);
    let hidden = paths::parts(&path).skip_while(|folder| !folder.starts_with('.'));
    let mut in_agents_folder = hidden.skip_while(|folder| !folder.trim_start_matches('.').starts_with(agent));
    TEMPORARY.iter().any(|folder| path.starts_with(folder))
        || path.contains(TEMPORARY_ON_WINDOWS)
        || in_agents_folder.any(|folder| NOTES.contains(&folder))
}

/// A line for each set of other sessions, with the files that they changed too.
fn shared(session: &Session, sharing: &Sharing, room: usize) -> Vec<String> {
    let mut by_others = Table::<Vec<&File>>::default();
    for file in session.files.values() {
        let others = sharing.others(session, file).take(MOST_SHARED + 1);
        let mut ids: Vec<_> = others.map(|other| harmless(short_id(&other.session))).collect();
        ids.sort();
        if let Some(extra) = ids.get_mut(MOST_SHARED) {
            *extra = "…".into();
        }
        if !ids.is_empty() {
            by_others.row(&ids.join(", ")).push(file);
        }
    }
    let line = |(others, files): (&str, &Vec<&File>)| {
        let others = format!(", also by {others}");
        names(session, files, room.saturating_sub(cells(&others)).max(room / 2)) + &others
    };
    let mut lines: Vec<String> = by_others.iter().take(MOST_SHARED + 1).map(line).collect();
    if let Some(extra) = lines.get_mut(MOST_SHARED) {
        *extra = "…".into();
    }
    lines
}

fn names(session: &Session, files: &[&File], room: usize) -> String {
    let name = |file: &&File| {
        let path = harmless(session.relative(&file.path).unwrap_or(&file.path));
        [&*path, if file.is_gone { " (deleted)" } else { "" }].concat()
    };
    fit(files.iter().map(name), room, cut_middle)
}

/// A path's front says where the file is, and its end which one.
pub fn cut_middle(path: &str, room: usize) -> Cow<'_, str> {
    if cells(path) <= room {
        return path.into();
    }
    let front = cut_end(path, room / 3 + 1);
    let front = front.trim_end_matches('…');
    [front, &cut_front(path, room - cells(front))].concat().into()
}

/// As many of the items as fit, with commas, and `…` for the rest.
pub fn fit(items: impl Iterator<Item = String>, room: usize, cut: fn(&str, usize) -> Cow<'_, str>) -> String {
    let (mut list, mut items) = (String::new(), items.peekable());
    while let Some(item) = items.next() {
        let comma = if list.is_empty() { "" } else { ", " };
        let kept_for_more = if items.peek().is_some() { cells(MORE) } else { 0 };
        let left = room.saturating_sub(cells(&list) + comma.len() + kept_for_more);
        if left == 0 || !list.is_empty() && left < cells(&item).min(LEAST_ITEM) {
            return if list.is_empty() || list.ends_with('…') { list } else { list + MORE };
        }
        list.extend([comma, &cut(&item, left)]);
    }
    list
}
