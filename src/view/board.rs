//! `status`: a row per session.

use super::labels::Labels;
use super::{
    Colour, DIM, GREEN, MAGENTA, PLAIN, RED, Style, YELLOW, count, place, short_id, span, steps, words,
};
use crate::base::terminal::{cells, cut_end, harmless, pad};
use crate::base::time::Time;
use crate::json::write::{Object, OrNull};
use crate::model::board::{Details, Row};
use crate::model::event::State;

/// The id and the agent give way rather than leave the current call less room than this.
const LEAST_ROOM: usize = 24;
/// The details line up after the calls that are no longer than this.
const LONGEST_ALIGNED: usize = 60;
const LONGEST_DETAIL: usize = 28;
/// Keeps the details from reading as more of the command.
const DIVIDER: &str = "│ ";

pub fn json(rows: &[Row]) -> String {
    let mut out = String::new();
    for row in rows {
        Object::new(&mut out)
            .field("session", &row.origin.session)
            .field("source", row.origin.source)
            .field("project", row.origin.project())
            .field("cwd", &row.origin.cwd)
            .field("state", row.state.name())
            .field("since", row.since)
            .field("certain", row.certain)
            .field("waiting_for", OrNull(row.waiting_for.map(|what| what.name())))
            .field("current", OrNull((!row.current.is_empty()).then(|| words::of_calls(&row.current))))
            .field("pid", OrNull(row.pid.map(i64::from)))
            .field("subagents", row.subagents as i64)
            .field("branch", OrNull(row.details.settings.branch.as_ref()))
            .field("model", OrNull(row.details.model.as_ref()))
            .field("mode", OrNull(row.details.settings.mode.as_ref()))
            .field("context_tokens", OrNull(row.details.context_tokens))
            .field("context_window", OrNull(row.details.context_window))
            .field("pane", OrNull(row.pane.as_ref()))
            .end();
        out.push('\n');
    }
    out
}

fn colour(state: State) -> Colour {
    match state {
        State::Waiting => YELLOW,
        State::Stall => MAGENTA,
        State::Failed => RED,
        State::Running => GREEN,
        State::Idle => PLAIN,
        State::Done => DIM,
    }
}

/// The lines, without newlines.
pub fn text(rows: &[Row], style: Style, now: Time) -> Vec<String> {
    let width = style.width().unwrap_or(usize::MAX);
    let mut labels = Labels::new((width / 4).clamp(8, 28));
    labels.add(rows.iter().map(|row| &*row.origin.cwd));
    let columns = |row: &Row| {
        let age = now.since(row.since);
        [
            [&*row.state.name().to_uppercase(), if row.certain { "" } else { "?" }].concat(),
            if age.as_secs() < 60 { format!("{}s", age.as_secs()) } else { span(age) },
            labels.get(&row.origin.cwd).into(),
            harmless(short_id(&row.origin.session)).into(),
            row.origin.source.into(),
        ]
    };
    let table: Vec<[String; 5]> = rows.iter().map(columns).collect();
    let gap = if width < 60 { 1 } else { 2 };
    let mut widths = column_widths(&table, gap);
    while widths.len() > 3 && widths.iter().sum::<usize>() + LEAST_ROOM > width
        || widths.iter().sum::<usize>() > width
    {
        widths.pop();
    }
    let room = width - widths.iter().sum::<usize>();
    let calls: Vec<String> = rows.iter().map(|row| current(row, style, room)).collect();
    let longest_call = calls.iter().map(|call| cells(call)).max().unwrap_or(0).min(LONGEST_ALIGNED);
    let details: Vec<[String; 5]> = rows.iter().map(details).collect();
    let detail_widths = column_widths(&details, gap);
    let line = |(at, row): (usize, &Row)| {
        let mut out = String::new();
        for ((column, &width), colour) in
            table[at].iter().zip(&widths).zip([colour(row.state), DIM, PLAIN, DIM, DIM])
        {
            style.paint(colour, &mut out, |out| out.push_str(column));
            pad("", width - cells(column), &mut out);
        }
        out.push_str(&calls[at]);
        let used = cells(&calls[at]);
        let end = room.min(used.max(longest_call) + cells(DIVIDER) + detail_widths.iter().sum::<usize>());
        let rest = flush_right(&details[at], &detail_widths, gap, end - used);
        if !rest.is_empty() {
            style.paint(DIM, &mut out, |out| out.push_str(&rest));
        }
        out.trim_end().to_owned()
    };
    rows.iter().enumerate().map(line).collect()
}

/// Each with its gap, unless the column is empty.
fn column_widths(table: &[[String; 5]], gap: usize) -> Vec<usize> {
    let widest = |at: usize| table.iter().map(|row| cells(&row[at])).max().filter(|&width| width > 0);
    (0..5).map(|at| widest(at).map_or(0, |width| width + gap)).collect()
}

/// What the session is doing, or waits for, or failed at.
fn current(row: &Row, style: Style, room: usize) -> String {
    let is_narrow = room < LEAST_ROOM;
    let helpers = match row.subagents {
        0 => String::new(),
        number if is_narrow => format!("[+{number}] "),
        number => format!("[{}] ", count(number, "subagent")),
    };
    let subject = match &row.failure {
        Some(failure) => words::of_event_as_text(failure).into(),
        None => words::wait_subject_as_text(row.waiting_for, &row.current, &row.origin.cwd),
    };
    // Where room is short, the state has said enough of why.
    let label = if is_narrow && !subject.is_empty() {
        String::new()
    } else {
        words::wait_label(row.waiting_for, true, &row.current)
    };
    let (lead, command) =
        (helpers + &label, style.command(&subject, place::base(&row.current, &row.origin.cwd)));
    let whole = [&*lead, &steps::fit(&command, room.saturating_sub(cells(&lead)))].concat();
    cut_end(harmless(&whole).trim_end(), room).into()
}

/// How the session runs, and where. The first of them is the first to give way.
fn details(row: &Row) -> [String; 5] {
    let Details { settings, model, context_tokens, context_window } = &row.details;
    let context = context_tokens.map(|tokens| match *context_window {
        Some(window @ 1..) => format!("ctx {:.0}%", tokens as f64 / window as f64 * 100.0),
        _ => format!("ctx {}", rounded(tokens)),
    });
    [model, &settings.mode, &settings.branch, &context, &row.pane]
        .map(|text| cut_end(&harmless(text.as_deref().unwrap_or_default()), LONGEST_DETAIL).into())
}

/// As many of the last columns as fit, at the far end of the room.
fn flush_right(columns: &[String], widths: &[usize], gap: usize, room: usize) -> String {
    let needed = |first: usize| cells(DIVIDER) + widths[first..].iter().sum::<usize>();
    let fitting = (0..widths.len()).find(|&first| needed(first) <= room);
    let Some(first) = fitting.filter(|&first| columns[first..].iter().any(|column| !column.is_empty()))
    else {
        return String::new();
    };
    let mut out = " ".repeat(room - needed(first) + gap) + DIVIDER;
    for (column, &width) in columns.iter().zip(widths).skip(first) {
        pad(column, width, &mut out);
    }
    out.trim_end().into()
}

/// A count of tokens: `950`, `1.2k`, `143k`, `31M`.
pub(super) fn rounded(tokens: i64) -> String {
    let mut number = tokens as f64;
    for unit in ["", "k", "M"] {
        match number {
            ..9.95 if !unit.is_empty() => return format!("{number:.1}{unit}"),
            ..999.5 => return format!("{number:.0}{unit}"),
            _ => number /= 1000.0,
        }
    }
    format!("{number:.1}B")
}

#[cfg(test)]
mod tests {
    #[test]
    fn tokens_are_rounded() {
        let counts = [0, 999, 1_240, 9_960, 143_400, 999_600, 31_000_000, 2_500_000_000];
        assert_eq!(counts.map(super::rounded), ["0", "999", "1.2k", "10k", "143k", "1.0M", "31M", "2.5B"]);
    }
}
