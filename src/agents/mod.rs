//! Per agent: where its files are, and records → facts. Nothing here opens a file or reads a clock.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;
mod patch;
mod pi;
mod qwen;
#[cfg(test)]
mod tests;
mod tools;

use crate::base::hash::Key;
use crate::json::{Kept, Text, Value};
use crate::logs::{Layout, Row};
use crate::model::fact::{Fact, Unknown};
use crate::model::pid_file::PidFile;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const AGENTS: &[&Agent] = &[
    &claude::AGENT,
    &codex::AGENT,
    &gemini::AGENT,
    &copilot::AGENT,
    &qwen::AGENT,
    &pi::AGENT,
    &opencode::AGENT,
    &opencode::KILO,
];

pub struct Agent {
    pub layout: Layout,
    /// The help for its flag.
    pub help: &'static str,
    /// A decoder for the log at this path, and what the path alone says.
    pub decoder: fn(&Path, &mut Facts) -> Box<dyn Decoder>,
    /// Reads a file whose role is `PidFile`. Only a `.json` file comes with its content.
    pub pid_file: fn(&Path, Option<Value>) -> Option<PidFile>,
}

/// The agent whose files these are.
pub fn of(layout: &Layout) -> &'static Agent {
    AGENTS.iter().find(|agent| agent.layout.agent == layout.agent).unwrap_or(&AGENTS[0])
}

/// Where a decoder puts what it finds.
pub struct Facts {
    list: Vec<Fact>,
    counter: Counter,
    /// Whether tokens, the model, the branch and the mode are asked for.
    details: bool,
}

impl Facts {
    /// Without `line_counts`, a change may lack them.
    pub fn new(line_counts: bool, details: bool) -> Facts {
        Facts { list: Vec::new(), counter: Counter { is_on: line_counts }, details }
    }

    pub fn ends_in_unknown_record(&self) -> bool {
        matches!(self.list.last(), Some(Fact::Unknown(Unknown::Record, _)))
    }

    pub fn take(&mut self) -> impl Iterator<Item = Fact> {
        self.list.drain(..)
    }

    #[inline]
    fn push(&mut self, fact: Fact) {
        self.list.push(fact);
    }

    #[inline]
    fn extend(&mut self, facts: impl IntoIterator<Item = Fact>) {
        facts.into_iter().for_each(|fact| self.push(fact));
    }
}

/// Turns one log's records into facts, in order from its first.
pub trait Decoder: Send + Sync {
    fn record(&mut self, record: Value, facts: &mut Facts);

    /// As `record`, for one session of a database. Returns whether the current message will change no more.
    fn row(&mut self, _row: Row, _facts: &mut Facts) -> bool {
        true
    }

    /// A file that says what the log does not. It is looked for before each read until it has been found.
    fn companion_path(&self, _log: &Path) -> Option<PathBuf> {
        None
    }

    fn companion(&mut self, _content: Companion, _facts: &mut Facts) {}
}

pub enum Companion<'a> {
    /// A `.json` file's.
    Json(Value<'a>),
    Plain(Text<'a>),
}

/// A field that every record repeats. It is copied out only when it changes.
#[derive(Default)]
struct Repeated(Option<u64>);

impl Repeated {
    fn changed(&mut self, value: Value, kind: Kept) -> Option<String> {
        let text = Some(value.text()).filter(|text| !text.is_empty())?;
        let hash = Some(text.hash());
        (std::mem::replace(&mut self.0, hash) != hash).then(|| text.keep(kind))?
    }
}

fn id(value: Value) -> Option<String> {
    value.text().keep(Kept::Id)
}

/// For an id that is only looked up.
fn key(value: Value) -> Option<Key> {
    value.is_text().then(|| value.text().key())
}

/// A record's key, from its own id.
fn record_key(id: Value) -> Option<u64> {
    Some(id.text()).filter(|id| !id.is_empty()).map(Text::hash)
}

fn path(value: Value) -> Option<String> {
    value.text().keep(Kept::Path)
}

fn name(value: Value) -> Option<String> {
    value.text().keep(Kept::Name)
}

fn tool_name(value: Value) -> String {
    name(value).unwrap_or_else(|| "tool".into())
}

/// A message's content is a string, or blocks of which the first has the text.
fn text_of(content: Value) -> Text {
    if content.is_text() { content.text() } else { content.first().get("text").text() }
}

/// Where an agent appends a verdict to a command's output.
fn last_line(output: Text) -> Text {
    output.tail(1024).lines().last().unwrap_or_default()
}

fn http_status(text: Text) -> Option<i64> {
    text.trim_start().int().filter(|status| (400..600).contains(status))
}

fn millis(count: Option<i64>) -> Option<Duration> {
    Some(Duration::from_millis(count?.try_into().ok()?))
}

/// For a record whose type the decoder does not know.
fn unknown(kind: Value) -> Fact {
    Fact::Unknown(Unknown::Record, name(kind).unwrap_or_default())
}

/// A count of tokens that a log leaves out, or gives as nonsense, is 0.
fn tokens(count: Value) -> i64 {
    count.int().filter(|count| (0..1 << 40).contains(count)).unwrap_or(0)
}

fn tokens_dropped(before: Value, after: Value) -> Option<i64> {
    Some(before.int()?.saturating_sub(after.int()?).max(0))
}

/// Counts a change's lines, if that is asked for: it means reading the change whole.
#[derive(Clone, Copy)]
struct Counter {
    is_on: bool,
}

impl Counter {
    fn lines(self, text: Text) -> Option<i64> {
        self.is_on.then(|| text.lines().count() as i64)
    }

    /// How many of a diff's lines are added and removed.
    fn diff<'a>(self, lines: impl Iterator<Item = Text<'a>>) -> (Option<i64>, Option<i64>) {
        let count = |(added, removed), line: Text| {
            (added + i64::from(line.starts_with("+")), removed + i64::from(line.starts_with("-")))
        };
        self.is_on.then(|| lines.fold((0, 0), count)).unzip()
    }
}

/// A file's name without its extension.
fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}
