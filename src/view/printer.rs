//! Writes a stream of events to stdout, in one of its forms.

use super::feed::{self, Mark};
use super::lines::Lines;
use super::{Style, event_json, event_text, ring};
use crate::event::Event;
use crate::failure::{Failure, print};
use crate::sys;
use crate::terminal::harmless;
use std::fmt::Write;
use std::sync::{Arc, mpsc};

/// Output is written in pieces of about this size.
const CHUNK: usize = 64 << 10;
/// From this many events on, writing them is worth a thread of its own.
const MANY: usize = 2000;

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
    lines: Lines,
    /// The JSON fields of the current origin.
    origin: String,
    json: String,
}

impl Printer {
    pub fn new(form: Form, style: Style) -> Printer {
        Printer {
            form,
            bell: style.bell,
            lines: Lines::new(style),
            origin: String::new(),
            json: String::new(),
        }
    }

    pub fn print(&mut self, events: &[Event]) -> Result<(), Failure> {
        std::thread::scope(|scope| {
            let (sender, receiver) = mpsc::sync_channel::<String>(4);
            let write = move || receiver.into_iter().try_for_each(|chunk| print(&chunk));
            match (events.len() >= MANY).then(|| sys::spawn_beside(scope, write)).flatten() {
                Some(join) => {
                    // Sending fails only once the writer has, and that has the cause.
                    _ = self.render(events, move |chunk| sender.send(chunk));
                    join()
                }
                None => self.render(events, |chunk| print(&chunk)),
            }
        })
    }

    /// Hands out whole lines, a chunk at a time.
    fn render<E>(
        &mut self,
        events: &[Event],
        mut emit: impl FnMut(String) -> Result<(), E>,
    ) -> Result<(), E> {
        if matches!(self.form, Form::FeedText | Form::EventText) && !events.is_empty() {
            self.lines.prepare(events);
        }
        let mut out = String::new();
        for run in events.chunk_by(|a, b| Arc::ptr_eq(&a.origin, &b.origin)) {
            self.origin.clear();
            match self.form {
                Form::FeedText | Form::EventText => self.lines.turn_to(&run[0].origin),
                Form::FeedJson => feed::json_origin(&run[0].origin, &mut self.origin),
                Form::EventJson | Form::Redis => event_json::origin(&run[0].origin, &mut self.origin),
            }
            for event in run {
                self.write(event, &mut out);
                if out.len() >= CHUNK {
                    emit(std::mem::replace(&mut out, String::with_capacity(CHUNK + CHUNK / 8)))?;
                }
            }
        }
        if out.is_empty() { Ok(()) } else { emit(out) }
    }

    fn write(&mut self, event: &Event, out: &mut String) {
        match self.form {
            Form::FeedText => feed::text(event, &mut self.lines, out),
            Form::FeedJson => feed::json(event, &self.origin, out),
            Form::EventText => event_text::write(event, &mut self.lines, out),
            Form::EventJson => event_json::write(event, &self.origin, out),
            Form::Redis => {
                self.json.clear();
                event_json::write(event, &self.origin, &mut self.json);
                // Every argument goes with its length, so no text can end one early.
                let (session, json) = (harmless(&event.origin.session), &self.json);
                let key_length = "session::stream".len() + session.len();
                _ = write!(out, "*5\r\n$4\r\nXADD\r\n${key_length}\r\nsession:{session}:stream\r\n");
                _ = write!(out, "$1\r\n*\r\n$5\r\nevent\r\n${}\r\n{json}\r", json.len());
            }
        }
        if self.bell && Mark::of(&event.what) == Some(Mark::Wait) {
            // JSON on stdout stays clean.
            if self.form == Form::FeedText { out.push('\x07') } else { ring() }
        }
        out.push('\n');
    }
}
