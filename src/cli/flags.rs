//! Every command and flag, described once. Parsing, help and completions all walk these tables.

use super::manual;
use crate::agents::AGENTS;
use crate::model::event;
use crate::view::feed::Mark;
use crate::worker::verdict;
use Command::*;
use Offer::*;

pub const SHELLS: [&str; 3] = ["bash", "zsh", "fish"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Feed,
    Events,
    Status,
    Summary,
    Doctor,
    Launch,
    Check,
    Preflight,
    Completions,
    Help,
}

/// What a shell offers for a flag's value or a command's arguments.
#[derive(Clone, Copy)]
pub enum Offer {
    Nothing,
    Files,
    Folders,
    OneOf(fn() -> Vec<&'static str>),
    /// Any number of them, with commas.
    ListOf(fn() -> Vec<&'static str>),
}

pub struct Usage {
    pub command: Command,
    /// The word that selects it; the feed needs none.
    pub word: &'static str,
    /// Each way to call it: the arguments, and what that does.
    pub forms: &'static [(&'static str, &'static str)],
    pub offer: Offer,
    /// The page of the manual that describes it, if one does.
    pub page: &'static str,
}

#[rustfmt::skip]
pub const COMMANDS: &[Usage] = &[
    Usage { command: Feed, word: "", offer: Nothing, page: "feed", forms: &[
        ("", "the feed: one line per action, live"),
    ] },
    Usage { command: Events, word: "events", offer: OneOf(|| vec!["tail"]), page: "events", forms: &[
        ("[tail] [SESSION]", "the whole lifecycle, for programs"),
    ] },
    Usage { command: Status, word: "status", offer: Nothing, page: "status", forms: &[
        ("", "which session needs a person"),
    ] },
    Usage { command: Summary, word: "summary", offer: Nothing, page: "summary", forms: &[
        ("[SESSION]", "what each session did today"),
    ] },
    Usage { command: Doctor, word: "doctor", offer: Nothing, page: "status", forms: &[
        ("", "what it can and cannot see"),
    ] },
    Usage { command: Launch, word: "launch", offer: Files, page: "workers", forms: &[
        ("NAME LOGDIR -- COMMAND…", "start a background worker"),
    ] },
    Usage { command: Check, word: "check", offer: Files, page: "workers", forms: &[
        ("LOGDIR [NAME…]", "whether a folder's workers are done"),
        ("NAME PID LOG KIND EXIT_FILE", "whether one worker is done"),
    ] },
    Usage { command: Preflight, word: "preflight", offer: Nothing, page: "workers", forms: &[
        ("", "is it the network or the credential"),
    ] },
    Usage { command: Completions, word: "completions", offer: OneOf(|| SHELLS.into()), page: "", forms: &[
        ("bash|zsh|fish", "print a shell's completion script"),
    ] },
    Usage { command: Help, word: "help", offer: OneOf(manual::topics), page: "", forms: &[
        ("[TOPIC]", "the manual"),
    ] },
];

#[derive(Clone, Copy)]
pub struct Flag {
    pub name: &'static str,
    /// What its value is called; empty if it takes none.
    pub value: &'static str,
    pub commands: &'static [Command],
    pub help: &'static str,
    pub offer: Offer,
}

const fn flag(
    name: &'static str,
    value: &'static str,
    commands: &'static [Command],
    help: &'static str,
) -> Flag {
    Flag { name, value, commands, help, offer: Nothing }
}

impl Flag {
    const fn offering(self, offer: Offer) -> Flag {
        Flag { offer, ..self }
    }
}

pub fn worker_kinds() -> Vec<&'static str> {
    verdict::WorkerKind::ALL.iter().map(|kind| kind.name()).collect()
}

const ALL: &[Command] = &[Feed, Events, Status, Summary, Doctor, Launch, Check, Preflight, Completions, Help];
const READERS: &[Command] = &[Feed, Events, Status, Summary, Doctor];
const VIEWS: &[Command] = &[Feed, Events, Status, Summary];
const FOLLOWERS: &[Command] = &[Feed, Events, Status];
const STREAMS: &[Command] = &[Feed, Events];

#[rustfmt::skip]
const FLAGS: &[Flag] = &[
    flag("since", "WHEN", READERS, "go back to 30s, 10m, 2h, 3d, 1w, today, yesterday, 09:00 or 2026-08-03")
        .offering(OneOf(|| vec!["10m", "1h", "1d", "1w", "today", "yesterday"])),
    flag("until", "WHEN", &[Feed, Events, Summary], "end before that moment, and do not follow")
        .offering(OneOf(|| vec!["10m", "1h", "1d", "today", "yesterday"])),
    flag("once", "", &[Feed], "print what is there and exit"),
    flag("only", "KINDS", &[Feed], "with commas: turn, cmd, write, read, call, error, compact, wait, done")
        .offering(ListOf(|| Mark::ALL.iter().map(|mark| mark.name()).collect())),
    flag("reads", "", &[Feed], "also show file reads"),
    flag("kind", "KINDS", &[Events], "only these kinds of event, with commas")
        .offering(ListOf(|| event::EventKind::ALL.iter().map(|kind| kind.name()).collect())),
    flag("project", "NAME", VIEWS, "only projects whose path contains NAME; . is the current directory"),
    flag("session", "ID", VIEWS, "only sessions whose id contains ID"),
    flag("json", "", &[Feed, Events, Status, Summary, Check], "one JSON object per line"),
    flag("redis", "", &[Events], "Redis XADD commands, for redis-cli --pipe"),
    flag("raw", "", VIEWS, "commands whole, with credentials, here-documents and long quoted text"),
    flag("ids", "", STREAMS, "add a column with the session's short id"),
    flag("bell", "", &[Feed, Status], "ring the terminal's bell when a session waits, is done or dies"),
    flag("ports", "", &[Events], "also report ports that an agent's children listen on (Linux)"),
    flag("watch", "", &[Status], "redraw the board in place"),
    flag("cursor", "FILE", STREAMS, "resume where the last run with FILE stopped")
        .offering(Files),
    flag("interval", "SECONDS", FOLLOWERS, "how often a log in use is looked at (default 0.05)"),
    flag("stale", "SECONDS", FOLLOWERS, "a log untouched for this long is stale (default 900)"),
    flag("home", "DIR", READERS, "read the logs under DIR, not under the home directory")
        .offering(Folders),
    flag("color", "", VIEWS, "use colour, even in a pipe"),
    flag("no-color", "", VIEWS, "never use colour"),
    flag("kind", "KIND", &[Check], "what the workers are: codex, codex-json, claude-json or other")
        .offering(OneOf(worker_kinds)),
    flag("gate", "", &[Check], "for CI: exit 0 only if every worker is DONE"),
    flag("wait", "", &[Check], "answer once no worker is RUNNING"),
    flag("auth", "", &[Preflight], "then ask gh whether its credential works"),
    flag("host", "HOST", &[Preflight], "the host to reach (default github.com)"),
    flag("api", "URL", &[Preflight], "the endpoint to reach (default https://api.github.com/rate_limit)"),
    flag("help", "", ALL, "show this help"),
    flag("version", "", ALL, "show the version"),
];

/// The table above, and a flag per agent.
pub fn flags() -> impl Iterator<Item = Flag> {
    let agents = AGENTS.iter().map(|agent| flag(agent.layout.agent, "", READERS, agent.help));
    let (general, own) =
        (FLAGS.iter().filter(|it| it.commands == ALL), FLAGS.iter().filter(|it| it.commands != ALL));
    own.copied().chain(agents).chain(general.copied())
}

impl Usage {
    pub fn flags(&self) -> impl Iterator<Item = Flag> {
        flags().filter(|flag| flag.commands.contains(&self.command))
    }
}
