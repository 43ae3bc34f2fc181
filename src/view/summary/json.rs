//! A session's summary as one JSON object, with nothing left out.

use super::{Session, Sharing, Table};
use crate::json::write::{Json, Object, OrNull};

/// A value that this function writes.
struct Written<F>(F);

impl<F: Fn(&mut String)> Json for Written<F> {
    fn write(&self, out: &mut String) {
        self.0(out)
    }
}

fn list<T>(items: impl Iterator<Item = T> + Clone, write: impl Fn(T, &mut String)) -> impl Json {
    Written(move |out: &mut String| {
        out.push('[');
        for (place, item) in items.clone().enumerate() {
            if place > 0 {
                out.push_str(", ");
            }
            write(item, out);
        }
        out.push(']');
    })
}

fn counted(table: &Table<usize>) -> impl Json {
    list(table.most_frequent_first().into_iter(), |(text, count), out| {
        Object::new(out).field("text", text).field("count", count as i64).end()
    })
}

pub fn write(session: &Session, sharing: &Sharing, out: &mut String) {
    let files = list(session.files.values(), |file, out| {
        let others: Vec<_> = sharing.others(session, file).collect();
        Object::new(out)
            .field("path", &file.path)
            .field("action", file.action().name())
            .field("lines_added", OrNull(file.lines_added))
            .field("lines_removed", OrNull(file.lines_removed))
            .field("outside", session.relative(&file.path).is_none())
            .field("also", list(others.iter(), |other, out| other.session.write(out)))
            .end()
    });
    let tokens = list(session.tokens.iter(), |(model, tokens), out| {
        Object::new(out)
            .field("model", model)
            .field("input", tokens.input)
            .field("cache_read", tokens.cache_read)
            .field("cache_write", tokens.cache_write)
            .field("output", tokens.output)
            .end()
    });
    Object::new(out)
        .field("session", &session.origin.session)
        .field("source", session.origin.source)
        .field("project", session.origin.project())
        .field("cwd", &session.origin.cwd)
        .field("start", session.start)
        .field("end", session.end)
        .field("branch", OrNull(session.branch.as_ref()))
        .field("modes", list(session.modes.names(), str::write))
        .field("turns", session.turns as i64)
        .field("commands", session.commands as i64)
        .field("errors", session.errors() as i64)
        .field("files", files)
        .field("failures", counted(&session.failures))
        .field("calls", counted(&session.calls))
        .field("tokens", tokens)
        .end();
    out.push('\n');
}
