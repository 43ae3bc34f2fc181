//! `status`: a row per session.

use super::labels::Labels;
use super::{Colour, DIM, GREEN, MAGENTA, PLAIN, RED, Style, YELLOW, count, short_id, span, words};
use crate::base::terminal::{cells, cut_end, harmless, pad};
use crate::base::time::Time;
use crate::json::write::{Object, OrNull};
use crate::model::board::Row;
use crate::model::event::State;

/// The id and the agent give way rather than leave the current call less room than this.
const LEAST_ROOM: usize = 24;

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
    let mut widths: Vec<usize> =
        (0..5).map(|at| table.iter().map(|row| cells(&row[at]) + gap).max().unwrap_or(0)).collect();
    while widths.len() > 3 && widths.iter().sum::<usize>() + LEAST_ROOM > width
        || widths.iter().sum::<usize>() > width
    {
        widths.pop();
    }
    let room = width - widths.iter().sum::<usize>();
    let line = |(row, columns): (&Row, &[String; 5])| {
        let helpers = if row.subagents > 0 {
            format!("[{}] ", count(row.subagents, "subagent"))
        } else {
            String::new()
        };
        let helpers =
            if room < LEAST_ROOM && row.subagents > 0 { format!("[+{}] ", row.subagents) } else { helpers };
        let subject = match &row.failure {
            Some(failure) => words::of_event(failure).into(),
            None => words::wait_subject(row.waiting_for, &row.current),
        };
        // Where room is short, the state has said enough of why.
        let label = if room < LEAST_ROOM && !subject.is_empty() {
            String::new()
        } else {
            words::wait_label(row.waiting_for, true, &row.current)
        };
        let detail = helpers + &label + &style.command(&subject, &row.origin.cwd);
        let mut out = String::new();
        for ((column, &width), colour) in
            columns.iter().zip(&widths).zip([colour(row.state), DIM, PLAIN, DIM, DIM])
        {
            style.paint(colour, &mut out, |out| out.push_str(column));
            pad("", width - cells(column), &mut out);
        }
        out.push_str(&cut_end(harmless(&detail).trim_end(), room));
        out.trim_end().to_owned()
    };
    rows.iter().zip(&table).map(line).collect()
}
