//! Writes a stream of events to stdout, in one of its forms.

use super::feed::{self, Guesses, Mark};
use super::lines::Lines;
use super::{Style, event_json, event_text, print, redis, ring};
use crate::base::failure::Failure;
use crate::model::event::{Event, Sink, What};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    FeedText,
    FeedJson,
    EventText,
    EventJson,
    Redis,
}

pub struct Printer {
    form: Form,
    /// For the feed: the kinds of line that are shown.
    marks: Option<Vec<Mark>>,
    guesses: Guesses,
    bell: bool,
    lines: Lines,
    suffix: String,
    out: String,
    pub has_printed: bool,
}

impl Printer {
    pub fn new(form: Form, marks: Option<Vec<Mark>>, style: Style) -> Printer {
        Printer {
            form,
            marks,
            guesses: Guesses::default(),
            bell: style.bell,
            lines: Lines::new(style),
            suffix: String::new(),
            out: String::new(),
            has_printed: false,
        }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.form, Form::FeedText | Form::EventText)
    }

    /// `origin` is the event's, as JSON fields.
    fn write(&mut self, event: &Event, origin: &str) {
        let (out, mark) = (&mut self.out, Mark::of(&event.what));
        if let Some(marks) = &self.marks
            && !(self.guesses.is_news(event) && mark.is_some_and(|mark| marks.contains(&mark)))
        {
            return;
        }
        match self.form {
            Form::FeedText => feed::text(event, &mut self.lines, &mut self.suffix, out),
            Form::FeedJson => feed::json(event, origin, out),
            Form::EventText => event_text::write(event, &mut self.lines, out),
            Form::EventJson => event_json::write(event, origin, out),
            Form::Redis => return redis::write(event, origin, out),
        }
        let needs_person =
            matches!(mark, Some(Mark::Wait | Mark::Done)) || matches!(event.what, What::AgentDisconnected);
        if self.bell && needs_person {
            // JSON on stdout stays clean.
            if self.form == Form::FeedText { out.push('\x07') } else { ring() }
        }
        out.push('\n');
    }
}

impl Sink for Printer {
    fn expect(&mut self, directories: &[&str]) {
        if self.is_text() && !directories.is_empty() {
            self.lines.measure_window();
            self.lines.labels.add(directories.iter().copied());
        }
    }

    fn take(&mut self, events: &[Event]) -> Result<(), Failure> {
        if self.is_text() && !events.is_empty() {
            self.lines.measure_window();
        }
        let mut origin = String::new();
        for run in events.chunk_by(|a, b| Arc::ptr_eq(&a.origin, &b.origin)) {
            origin.clear();
            match self.form {
                Form::FeedText | Form::EventText => self.lines.turn_to(&run[0].origin),
                Form::FeedJson => feed::json_origin(&run[0].origin, &mut origin),
                Form::EventJson | Form::Redis => event_json::origin(&run[0].origin, &mut origin),
            }
            run.iter().for_each(|event| self.write(event, &origin));
        }
        self.has_printed |= !self.out.is_empty();
        let result = print(&self.out);
        self.out.clear();
        result
    }
}
