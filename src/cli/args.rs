//! Sorts the command line into a command, flags and words. It asks nothing of the machine.

use super::flags::{COMMANDS, Command, flags};
use crate::base::failure::Failure;
use std::ffi::{OsStr, OsString};
use std::path::Path;

/// Under these names, the binary is that command.
const ALIASES: &[(&str, Command)] = &[
    ("agent-launch", Command::Launch),
    ("agent-watch", Command::Check),
    ("agent-preflight", Command::Preflight),
];

pub struct Args {
    pub command: Command,
    /// The arguments that are not flags, byte for byte.
    pub words: Vec<OsString>,
    flags: Vec<(&'static str, OsString)>,
}

impl Args {
    /// Takes the program's name first.
    pub fn parse(mut line: impl Iterator<Item = OsString>) -> Result<Args, Failure> {
        let program = line.next().unwrap_or_default();
        let alias = ALIASES.iter().find(|(name, _)| Path::new(&program).file_stem() == Some(name.as_ref()));
        let mut command = alias.map(|&(_, command)| command);
        let (mut words, mut given) = (Vec::new(), Vec::new());
        while let Some(argument) = line.next() {
            let text = argument.to_string_lossy();
            if text == "--" && command == Some(Command::Launch) && words.len() == 1 {
                return Err(Failure::usage("LOGDIR is missing: agentwatch launch NAME LOGDIR -- COMMAND…"));
            } else if text == "--" {
                words.extend(&mut line);
            } else if command == Some(Command::Launch) && words.len() == 2 {
                // From here on the arguments are the worker's.
                words.extend([argument].into_iter().chain(&mut line));
            } else if let Some(spelling) = text.strip_prefix("--").or(short(&text)) {
                add(flag(spelling, crate::sys::after_equals(&argument), &mut line)?, &mut given)?;
            } else if command.is_some() {
                words.push(argument);
            } else {
                command = Some(command_named(&text)?);
            }
        }
        let args = Args { command: command.unwrap_or(Command::Feed), words, flags: given };
        let applies = |name| flags().any(|flag| flag.name == name && flag.commands.contains(&args.command));
        match args.flags.iter().find(|(name, _)| !applies(*name)) {
            Some((name, _)) => {
                let usage = args.invocation();
                Err(Failure::usage(format!(
                    "--{name} is not a flag of `{usage}`; `{usage} --help` lists them"
                )))
            }
            None => Ok(args),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    /// The value that the flag was last given.
    pub fn value(&self, name: &str) -> Option<&OsStr> {
        self.flags.iter().rfind(|(given, _)| *given == name).map(|(_, value)| value.as_os_str())
    }

    /// The flag's value as `read` understands it, or a usage error that says what would work.
    pub fn parsed<T>(
        &self,
        name: &str,
        hint: &str,
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, Failure> {
        let Some(value) = self.value(name).map(OsStr::to_string_lossy) else { return Ok(None) };
        read(&value)
            .map(Some)
            .ok_or_else(|| Failure::usage(format!("--{name} cannot be '{value}': give {hint}")))
    }

    /// Refuses more than `count` words.
    pub fn at_most(&self, count: usize) -> Result<(), Failure> {
        let Some(extra) = self.words.get(count) else { return Ok(()) };
        Err(Failure::usage(format!(
            "unexpected argument '{}'; see `{} --help`",
            extra.display(),
            self.invocation()
        )))
    }

    fn invocation(&self) -> String {
        let word = COMMANDS.iter().find(|usage| usage.command == self.command).map_or("", |usage| usage.word);
        format!("agentwatch {word}").trim_end().into()
    }
}

fn short(word: &str) -> Option<&'static str> {
    [("-h", "help"), ("-V", "version")].into_iter().find(|&(short, _)| short == word).map(|(_, name)| name)
}

/// Lists of kinds add up. A second selection would silently hide what the first asks for; otherwise the last counts.
fn add(
    (name, value): (&'static str, OsString),
    given: &mut Vec<(&'static str, OsString)>,
) -> Result<(), Failure> {
    match (name, given.iter_mut().find(|(earlier, _)| *earlier == name)) {
        ("only" | "kind", Some((_, list))) => list.extend([OsStr::new(","), &value]),
        ("project" | "session", Some(_)) => {
            return Err(Failure::usage(format!("--{name} can be given only once")));
        }
        _ => given.push((name, value)),
    }
    Ok(())
}

fn command_named(word: &str) -> Result<Command, Failure> {
    if word.starts_with('-') {
        return Err(Failure::usage(format!("unknown flag {word}; `agentwatch --help` lists the flags")));
    }
    let named = || COMMANDS.iter().filter(|usage| !usage.word.is_empty());
    named().find(|usage| usage.word == word).map(|usage| usage.command).ok_or_else(|| {
        let words: Vec<_> = named().map(|usage| usage.word).collect();
        Failure::usage(format!(
            "unknown command '{word}': give flags for the feed, or one of {}",
            words.join(", ")
        ))
    })
}

/// Reads `name`, `name VALUE` or `name=VALUE`.
fn flag(
    spelling: &str,
    attached: Option<&OsStr>,
    line: &mut impl Iterator<Item = OsString>,
) -> Result<(&'static str, OsString), Failure> {
    let name = spelling.split('=').next().unwrap_or(spelling);
    let unknown = || Failure::usage(format!("unknown flag --{name}; `agentwatch --help` lists the flags"));
    let flag = flags().find(|flag| flag.name == name).ok_or_else(unknown)?;
    let value = match (flag.value, attached) {
        ("", None) => Some(OsString::new()),
        ("", Some(_)) => return Err(Failure::usage(format!("--{name} takes no value"))),
        (_, Some(value)) => Some(value.into()),
        (_, None) => line.next().filter(|value| !value.as_encoded_bytes().starts_with(b"--")),
    };
    let missing = || Failure::usage(format!("--{name} needs a value: --{name} {}", flag.value));
    Ok((flag.name, value.ok_or_else(missing)?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;

    fn parse(line: &str) -> String {
        match Args::parse(line.split(' ').map(OsString::from)) {
            Ok(args) => format!("{:?} {:?} {:?}", args.command, args.words, args.flags).replace('"', ""),
            Err(failure) => failure.message,
        }
    }

    #[test]
    fn command_lines() {
        for (line, wanted) in [
            ("agentwatch --once --since=1h", "Feed [] [(once, ), (since, 1h)]"),
            ("agentwatch --home events events tail --json", "Events [tail] [(home, events), (json, )]"),
            ("agentwatch launch w logs -- codex -- --json", "Launch [w, logs, codex, --, --json] []"),
            ("/bin/agent-launch w logs codex --help", "Launch [w, logs, codex, --help] []"),
            ("agent-watch logs --gate", "Check [logs] [(gate, )]"),
            ("agentwatch -V --only cmd --only=error", "Feed [] [(version, ), (only, cmd,error)]"),
            ("agentwatch --project a --project b", "--project can be given only once"),
            (
                "agentwatch launch w -- make install",
                "LOGDIR is missing: agentwatch launch NAME LOGDIR -- COMMAND…",
            ),
            ("agentwatch -f", "unknown flag -f; `agentwatch --help` lists the flags"),
            ("agentwatch --since --once", "--since needs a value: --since WHEN"),
            ("agentwatch --once=yes", "--once takes no value"),
            ("agentwatch --watch", "--watch is not a flag of `agentwatch`; `agentwatch --help` lists them"),
        ] {
            assert_eq!(parse(line), wanted);
        }
    }

    #[test]
    fn a_workers_arguments_pass_through_whatever_they_are() {
        let mut random = Random(6);
        for _ in 0..2_000 {
            let own =
                format!("x{}", random.text(&[" --", " --json", " -h", " events", "=", " é", " --since"], 8));
            let wanted = format!("Launch [w, logs, {}] []", own.replace(' ', ", "));
            assert_eq!(parse(&format!("agentwatch launch w logs -- {own}")), wanted);
        }
    }
}
