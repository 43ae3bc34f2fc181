//! `events` for a person to read.

use super::feed::cause;
use super::lines::{Content, Line, Lines};
use super::words::of_event as words;
use super::{CYAN, DIM, GREEN, MAGENTA, PLAIN, RED, YELLOW, place, span, thousands};
use crate::model::event::{Event, Outcome, Stage, State, What};
use crate::model::fact::{Change, Status, Usage};
use std::borrow::Cow;

/// Deeper subagents are indented no further.
const DEEPEST: usize = 8;
const KIND_WIDTH: usize = 13;

pub fn write(event: &Event, lines: &mut Lines, out: &mut String) {
    let what = &event.what;
    let (colour, text, details): (_, Cow<str>, _) = match what {
        What::TurnStart { typed } => (MAGENTA, if *typed { "you" } else { "" }.into(), vec![]),
        What::TurnEnd { status, duration, at_limit, .. } => (
            if *status == Status::Error { RED } else { MAGENTA },
            if *at_limit { words(what) } else { "".into() },
            vec![status.name().into(), span(*duration)],
        ),
        What::ToolStart(call) => {
            let subject = call.path().map(|path| place::shown(&event.origin.cwd, path)).or(call.target());
            (
                DIM,
                subject.map_or(call.tool.as_str().into(), |it| [&call.tool, " ", it].concat().into()),
                vec![],
            )
        }
        What::ToolEnd { call, outcome, .. } => (
            if outcome.failed() { RED } else { DIM },
            call.tool.as_str().into(),
            result(Outcome { exit_code: None, ..*outcome }),
        ),
        What::CommandStart(_) => (CYAN, words(what), vec![]),
        What::CommandEnd { outcome, .. } => {
            (if outcome.failed() { RED } else { CYAN }, words(what), result(*outcome))
        }
        What::FileChange(change) => (GREEN, words(what), changed(change)),
        What::FileRead(_) | What::Compact { .. } => (PLAIN, words(what), vec![]),
        What::Thinking { duration, .. } => (DIM, "".into(), duration.map(span).into_iter().collect()),
        What::ApiError { .. } => (RED, words(what), vec![]),
        What::AgentDisconnected => (RED, "".into(), vec![]),
        What::RepoClone { repo, stage } => {
            (if *stage == Stage::Error { RED } else { PLAIN }, repo.into(), vec![stage.name().into()])
        }
        What::StateChange { state, certain, waiting_for, .. } => {
            let text = [state.name(), if *certain { "" } else { "?" }].concat();
            let reason = waiting_for.map(|what| what.name().into());
            (if *state == State::Waiting { YELLOW } else { PLAIN }, text.into(), reason.into_iter().collect())
        }
        What::Usage(usage) => (DIM, tokens(usage).into(), vec![]),
        What::Settings(settings) => {
            let named = [("branch ", &settings.branch), ("mode ", &settings.mode)];
            let known = named.into_iter().filter_map(|(name, value)| Some([name, value.as_ref()?].concat()));
            (DIM, known.collect::<Vec<_>>().join(", ").into(), vec![])
        }
        What::AgentReconnected => (PLAIN, "".into(), vec![]),
        What::Port { port, process, .. } => (PLAIN, format!("{port} {process}").into(), vec![]),
    };
    let suffix = if details.is_empty() { String::new() } else { [" (", &details.join(", "), ")"].concat() };
    let (mut mark, indent) = (String::new(), 2 * event.origin.depth().min(DEEPEST));
    crate::base::terminal::pad(
        what.kind().name(),
        if text.is_empty() && suffix.is_empty() { 0 } else { KIND_WIDTH },
        &mut mark,
    );
    let text = Content::of(event, &text);
    lines.write(event, Line { mark: &mark, indent, colour, text, suffix: &suffix }, out);
}

fn tokens(usage: &Usage) -> String {
    let [input, read, written, output] =
        [usage.input, usage.cache_read, usage.cache_write, usage.output].map(thousands);
    format!("{}: {input} in, {output} out, cache {read} read, {written} written", usage.model)
}

fn result(outcome: Outcome) -> Vec<String> {
    cause(outcome)
        .or(outcome.status.map(|status| status.name().into()))
        .into_iter()
        .chain([span(outcome.duration)])
        .collect()
}

fn changed(change: &Change) -> Vec<String> {
    let action = if change.moved_from.is_some() { Some("move") } else { change.kind.map(|kind| kind.name()) };
    let counts = [('+', change.lines_added), ('-', change.lines_removed)];
    let counts: Vec<_> =
        counts.into_iter().filter_map(|(sign, count)| Some(format!("{sign}{}", count?))).collect();
    action.map(String::from).into_iter().chain((!counts.is_empty()).then(|| counts.join(" "))).collect()
}
