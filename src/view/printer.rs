//! Writes a stream of events to stdout, in one of its forms.

use super::feed::{self, Mark};
use super::lines::{Lines, Page};
use super::{Style, event_json, event_text, redis, ring};
use crate::cores;
use crate::event::Event;
use crate::failure::{Failure, print};
use std::hint::black_box;
use std::sync::Arc;

/// This many events are rendered by one thread, and written at once.
const PIECE: usize = 512;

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
    bell: bool,
    page: Page,
}

impl Printer {
    pub fn new(form: Form, style: Style) -> Printer {
        Printer { form, bell: style.bell, page: Page::new(style) }
    }

    pub fn print(&mut self, events: &[&Event]) -> Result<(), Failure> {
        let Some(last) = events.last() else { return Ok(()) };
        if matches!(self.form, Form::FeedText | Form::EventText) {
            self.page.prepare(events);
        }
        let render = |number: usize, out: &mut String| {
            let (before, rest) = events.split_at(number * PIECE);
            let lines = self.page.lines_after(before.last().map(|event| event.at));
            self.render(&rest[..rest.len().min(PIECE)], lines, out);
        };
        cores::in_order(events.len().div_ceil(PIECE), render, print)?;
        self.page.last_line = last.at;
        Ok(())
    }

    fn render(&self, events: &[&Event], mut lines: Lines, out: &mut String) {
        // The texts lie all over the heap. Touched in one quick pass, their cache misses overlap.
        events.iter().for_each(|event| _ = black_box(feed::words(&event.what).bytes().next()));
        let mut origin = String::new();
        for run in events.chunk_by(|a, b| Arc::ptr_eq(&a.origin, &b.origin)) {
            origin.clear();
            match self.form {
                Form::FeedText | Form::EventText => lines.turn_to(&run[0].origin),
                Form::FeedJson => feed::json_origin(&run[0].origin, &mut origin),
                Form::EventJson | Form::Redis => event_json::origin(&run[0].origin, &mut origin),
            }
            run.iter().for_each(|event| self.write(event, &origin, &mut lines, out));
        }
    }

    /// `origin` is the event's, as JSON fields.
    fn write(&self, event: &Event, origin: &str, lines: &mut Lines, out: &mut String) {
        match self.form {
            Form::FeedText => feed::text(event, lines, out),
            Form::FeedJson => feed::json(event, origin, out),
            Form::EventText => event_text::write(event, lines, out),
            Form::EventJson => event_json::write(event, origin, out),
            Form::Redis => return redis::write(event, origin, out),
        }
        if self.bell && Mark::of(&event.what) == Some(Mark::Wait) {
            // JSON on stdout stays clean.
            if self.form == Form::FeedText { out.push('\x07') } else { ring() }
        }
        out.push('\n');
    }
}
