//! Every command and flag, described once. Parsing, help and completions all walk these tables.

use crate::agents::AGENTS;
use Command::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Feed,
    Events,
    Status,
    Doctor,
    Launch,
    Check,
    Preflight,
    Help,
}

pub struct Usage {
    pub command: Command,
    /// The word that selects it; the feed needs none.
    pub word: &'static str,
    pub arguments: &'static str,
    pub summary: &'static str,
}

#[rustfmt::skip]
pub const COMMANDS: &[Usage] = &[
    Usage { command: Feed, word: "", arguments: "", summary: "the feed: one line per action, live" },
    Usage { command: Events, word: "events", arguments: "[tail] [SESSION]", summary: "the whole lifecycle, for programs" },
    Usage { command: Status, word: "status", arguments: "", summary: "which session needs a person" },
    Usage { command: Doctor, word: "doctor", arguments: "", summary: "what it can and cannot see" },
    Usage { command: Launch, word: "launch", arguments: "NAME LOGDIR -- COMMAND…", summary: "start a background worker" },
    Usage { command: Check, word: "check", arguments: "LOGDIR [NAME…]", summary: "whether workers are done" },
    Usage { command: Preflight, word: "preflight", arguments: "", summary: "is it the network or the credential" },
    Usage { command: Help, word: "help", arguments: "[TOPIC]", summary: "the manual" },
];

#[derive(Clone, Copy)]
pub struct Flag {
    pub name: &'static str,
    /// What its value is called; empty if it takes none.
    pub value: &'static str,
    pub commands: &'static [Command],
    pub help: &'static str,
}

const fn flag(
    name: &'static str,
    value: &'static str,
    commands: &'static [Command],
    help: &'static str,
) -> Flag {
    Flag { name, value, commands, help }
}

const ALL: &[Command] = &[Feed, Events, Status, Doctor, Launch, Check, Preflight, Help];
const READERS: &[Command] = &[Feed, Events, Status, Doctor];
const VIEWS: &[Command] = &[Feed, Events, Status];
const STREAMS: &[Command] = &[Feed, Events];

#[rustfmt::skip]
const FLAGS: &[Flag] = &[
    flag("since", "WHEN", READERS, "replay from 30s, 10m, 2h, 3d, 1w, today, yesterday, 09:00 or 2026-08-03"),
    flag("once", "", &[Feed], "print what is there and exit"),
    flag("only", "KINDS", &[Feed], "only these, with commas: turn, cmd, write, read, error, compact, wait"),
    flag("reads", "", &[Feed], "also show file reads"),
    flag("kind", "KINDS", &[Events], "only these kinds of event, with commas"),
    flag("project", "NAME", VIEWS, "only projects whose path contains NAME; . is the current directory"),
    flag("session", "ID", VIEWS, "only sessions whose id contains ID"),
    flag("json", "", &[Feed, Events, Status, Check], "one JSON object per line"),
    flag("redis", "", &[Events], "Redis XADD commands, for redis-cli --pipe"),
    flag("raw", "", VIEWS, "commands verbatim, with credentials and here-documents"),
    flag("ids", "", STREAMS, "add a column with the end of the session's id"),
    flag("bell", "", &[Feed, Status], "ring the terminal's bell when a session starts to wait"),
    flag("ports", "", &[Events], "also report ports that an agent's children listen on (Linux)"),
    flag("watch", "", &[Status], "redraw the board in place"),
    flag("cursor", "FILE", STREAMS, "resume where the last run with FILE stopped"),
    flag("interval", "SECONDS", VIEWS, "how often a log in use is looked at (default 0.05)"),
    flag("stale", "SECONDS", VIEWS, "a log untouched for this long is stale (default 900)"),
    flag("home", "DIR", READERS, "read the logs under DIR, not under the home directory"),
    flag("color", "", VIEWS, "use colour, even in a pipe"),
    flag("no-color", "", VIEWS, "never use colour"),
    flag("kind", "KIND", &[Check], "what the workers are: codex, codex-json, claude-json or other"),
    flag("gate", "", &[Check], "for CI: exit 0 only if every worker is DONE"),
    flag("auth", "", &[Preflight], "then ask gh whether its credential works"),
    flag("host", "HOST", &[Preflight], "the host to reach (default github.com)"),
    flag("api", "URL", &[Preflight], "the endpoint to reach (default https://api.github.com/rate_limit)"),
    flag("help", "", ALL, "show this help"),
    flag("version", "", ALL, "show the version"),
];

/// The table above, and a flag per agent.
pub fn flags() -> impl Iterator<Item = Flag> {
    let agents = AGENTS.iter().map(|agent| flag(agent.name, "", READERS, agent.help));
    let (general, own) =
        (FLAGS.iter().filter(|it| it.commands == ALL), FLAGS.iter().filter(|it| it.commands != ALL));
    own.copied().chain(agents).chain(general.copied())
}
