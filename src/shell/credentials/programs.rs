//! Flags that take a credential in one program and something else in others.

use std::ops::Range;

use super::logins;
use super::names::Secrecy;
use super::values::{Reach, Values, previous_word};
use crate::shell::lexer::{Kind, Lexer};
use crate::shell::listed;

#[derive(Clone, Copy, PartialEq)]
enum Argument {
    Password,
    /// Only `-pSECRET`: with a space, the program prompts.
    Attached,
    /// `user:password`
    Login,
    /// `name=value`. Anything else is a file.
    Cookie,
    /// `pass:SECRET`, as opposed to `env:NAME` or `file:PATH`.
    Source,
}

pub struct Program {
    /// Parted by commas.
    pub names: &'static str,
    /// The letters that take no value, and so may stand before a flag's letter, as in `-sku`.
    switches: &'static str,
    flags: &'static [(&'static str, Argument)],
}

const fn program(
    names: &'static str,
    switches: &'static str,
    flags: &'static [(&'static str, Argument)],
) -> Program {
    Program { names, switches, flags }
}

pub static PROGRAMS: [Program; 12] = {
    use Argument::*;
    [
        program(
            "curl",
            "#012346aBfgGiIjJklLnNOpqRsSvZ",
            &[("-u -U --user --proxy-user", Login), ("-b", Cookie), ("--oauth2-bearer", Password)],
        ),
        program("http,https", "fFjv", &[("-a --auth", Login)]),
        program("mysql,mysqldump,mysqladmin,mariadb,mariadb-dump,7z", "ABNstv", &[("-p", Attached)]),
        program(
            "sshpass,mongo,mongosh,mongodump,mongorestore,mongoimport,mongoexport",
            "v",
            &[("-p", Password)],
        ),
        program(
            "docker login,podman login,registry login,az login,oc login,cf login,twine upload",
            "",
            &[("-p", Password)],
        ),
        program("redis-cli,valkey-cli", "c", &[("-a", Password)]),
        program("sqlcmd,zip,unzip,mosquitto_pub,mosquitto_sub", "09ejoqr", &[("-P", Password)]),
        program("ldapsearch,ldapadd,ldapmodify", "cLvxZ", &[("-w", Password)]),
        program("ssh-keygen", "pq", &[("-N -P", Password)]),
        program("openssl", "", &[("-pass -passin -passout", Source)]),
        program("gh secret set", "", &[("-b --body", Password)]),
        program("IDENTIFIED,identified", "", &[("BY by", Password)]),
    ]
};

/// A program's arguments may repeat its name this often. The limit keeps the work linear.
const REPEATS: usize = 7;

impl Program {
    /// Adds the credentials among the arguments, if the `name` that stands at `at` runs the program.
    pub fn find(&self, values: &Values, name: &str, at: usize, found: &mut Vec<Range<usize>>) {
        let (before, after) = (&values.text[..at], &values.text[at + name.len()..]);
        let Some(rest) = after.strip_prefix(".exe").unwrap_or(after).strip_prefix(' ') else { return };
        // `lib/mysql`, `a.zip` and `--name mongo` run nothing.
        let is_path = before.ends_with(['/', '.']) && !before.ends_with("bin/") && !before.ends_with("./");
        let lead = previous_word(before);
        if is_path || (lead.starts_with('-') && lead.ends_with("name")) {
            return;
        }
        let start = values.text.len() - rest.len();
        let arguments = &rest[..rest.match_indices(name).nth(REPEATS).map_or(rest.len(), |(end, _)| end)];
        let words = Lexer::new(arguments)
            .filter(|token| token.depth == 0)
            .take_while(|token| !matches!(token.kind, Kind::Separator(_)))
            .map(|token| (start + token.span.start, &arguments[token.span]))
            // The options after these are theirs, not those of `sshpass`.
            .take_while(|(_, word)| name != "sshpass" || !listed("ssh scp sftp rsync", word));
        let mut awaited = None;
        for (at, word) in words {
            let (argument, value) = match (awaited.take(), self.flag(word)) {
                (Some(argument), _) if !word.starts_with('-') => (argument, word),
                (_, None | Some((Argument::Attached, ""))) => continue,
                (_, Some((argument, ""))) => {
                    awaited = Some(argument);
                    continue;
                }
                (_, Some(attached)) => attached,
            };
            found.extend(argument.credential(values, at + word.len() - value.len()..at + word.len()));
            // The rest is the command that it runs.
            if name == "sshpass" {
                return;
            }
        }
    }

    /// What the word takes if it is one of the flags, and the value attached to it.
    fn flag<'a>(&self, word: &'a str) -> Option<(Argument, &'a str)> {
        let letters =
            word.strip_prefix('-').map(|word| word.trim_start_matches(|char| self.switches.contains(char)));
        let attached = |flag: &str| match flag.as_bytes() {
            [b'-', letter] => letters?.strip_prefix(char::from(*letter)),
            _ => word.strip_prefix(flag).filter(|rest| rest.is_empty() || rest.starts_with('=')),
        };
        self.flags.iter().find_map(|&(flags, argument)| {
            let value = flags.split(' ').find_map(attached)?;
            Some((argument, value.strip_prefix('=').unwrap_or(value)))
        })
    }
}

impl Argument {
    fn credential(self, values: &Values, word: Range<usize>) -> Option<Range<usize>> {
        let span = values.extent(word.start, Reach::Word, word.end);
        let value = &values.text[span.clone()];
        let ports = value.trim_end_matches("/tcp").trim_end_matches("/udp");
        let is_port_mapping =
            ports.contains(':') && ports.bytes().all(|byte| b"0123456789.:".contains(&byte));
        match self {
            Self::Login => logins::password(values, span),
            Self::Source if value.starts_with("pass:") => logins::password(values, span),
            Self::Source => None,
            Self::Cookie if !value.contains('=') => None,
            _ if is_port_mapping => None,
            _ => values.secret(word.start, Reach::Word, Secrecy::Certain),
        }
    }
}
