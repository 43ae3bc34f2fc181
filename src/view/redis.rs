//! `events --redis`: an `XADD` per event, in Redis's protocol.

use super::event_json;
use crate::base::terminal::harmless;
use crate::model::event::Event;
use std::fmt::Write;

/// Every argument goes with its length, so no text can end one early.
pub fn write(event: &Event, origin: &str, out: &mut String) {
    let mut json = String::with_capacity(512);
    event_json::write(event, origin, &mut json);
    let session = harmless(&event.origin.session);
    let key_length = "session::stream".len() + session.len();
    _ = write!(out, "*5\r\n$4\r\nXADD\r\n${key_length}\r\nsession:{session}:stream\r\n");
    _ = write!(out, "$1\r\n*\r\n$5\r\nevent\r\n${}\r\n{json}\r\n", json.len());
}
