//! Per agent: where its files are, and records → facts. Nothing here opens a file or reads a clock.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod patch;
mod pi;
mod qwen;
#[cfg(test)]
mod tests;

use crate::fact::{Action, Call, Claim, Fact};
use crate::hash::Key;
use crate::json::{Kept, Text, Value};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const AGENTS: &[&Agent] =
    &[&claude::AGENT, &codex::AGENT, &gemini::AGENT, &copilot::AGENT, &qwen::AGENT, &pi::AGENT];

pub struct Agent {
    /// Its `source` in the output, and its flag.
    pub name: &'static str,
    /// The help for that flag.
    pub help: &'static str,
    /// Its roots under the home directory.
    pub roots: &'static [&'static str],
    /// The variable that names another root, and the path from its value to that root.
    pub variable: (&'static str, &'static str),
    /// The folders under a root that are looked in, to any depth.
    pub places: &'static [&'static str],
    /// Names of folders that hold no log.
    pub skipped: &'static [&'static str],
    /// What a file is, from its folder and its name. No other file is opened.
    pub role: fn(&Path, &str) -> Option<Role>,
    /// A decoder for the log at this path, and what the path alone says.
    pub decoder: fn(&Path, &mut Facts) -> Box<dyn Decoder>,
    /// Reads a file whose role is `Claim`. Only a `.json` file comes with its content.
    pub claim: fn(&Path, Option<Value>) -> Option<Claim>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Log,
    /// A file in which a process says which session it runs.
    Claim,
}

/// Where a decoder puts what it finds.
pub struct Facts {
    list: Vec<Fact>,
    counter: Counter,
}

impl Facts {
    /// Without `line_counts`, a change may lack them.
    pub fn new(line_counts: bool) -> Facts {
        Facts { list: Vec::new(), counter: Counter { is_on: line_counts } }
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

fn path(value: Value) -> Option<String> {
    value.text().keep(Kept::Path)
}

fn tool_name(value: Value) -> String {
    value.text().keep(Kept::Name).unwrap_or_else(|| "tool".into())
}

fn command(value: Value) -> Option<Action> {
    patch::left_out(value.text()).map(Action::command)
}

fn new_call(call: Value, name: Value, action: Option<Action>) -> Call {
    Call::new(id(call).unwrap_or_default(), tool_name(name), action.unwrap_or(Action::Other))
}

/// For a tool that neither runs a command nor touches a file: it has no action, and is counted unless it is known.
fn plain_tool(name: Value, known: &[&'static str], is_mcp: bool, facts: &mut Facts) -> Option<Action> {
    facts.extend((!is_mcp && name.text().among(known).is_none()).then(|| unknown("tool", name)));
    None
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

fn unknown(what: &'static str, name: Value) -> Fact {
    Fact::Unknown(what, name.text().keep(Kept::Name).unwrap_or_default())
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
