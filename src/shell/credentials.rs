//! Finds credentials. One scan looks for cues, and each cue has a rule. The rules read the text as typed,
//! so they hold inside quoted scripts, JSON and other languages too.

use std::ops::Range;
use std::sync::LazyLock;

use super::lexer::{Kind, Lexer};
use super::names::{STEMS, Secrecy, secrecy};
use super::values::{JUDGED_LENGTH, Reach, Values, is_reference, looks_random};
use super::{listed, run_length};

/// The prefixes of well-known tokens.
const SHAPES: &str = "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- sk- sk_live_ sk_test_ \
    rk_live_ rk_test_ whsec_ AKIA ASIA AIza ya29. GOCSPX- xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp- npm_ pypi- hf_ \
    gsk_ xai- pplx- r8_ SG. hvs. dop_v1_ dckr_pat_ shpat_ lin_api_ sbp_ glsa_ tskey- AGE-SECRET-KEY- eyJ \
    hooks.slack.com/services/ discord.com/api/webhooks/";

#[derive(Clone, Copy, PartialEq)]
enum Argument {
    Password,
    /// Only `-pSECRET`: with a space, the program prompts.
    Attached,
    UserAndPassword,
}

/// Flags that take a credential in one program and something else in others.
const PROGRAMS: [(&str, &str, Argument); 11] = [
    ("curl ", "-u -su -sSu -U --user --proxy-user", Argument::UserAndPassword),
    ("curl ", "-b", Argument::Password),
    ("http ,https ", "-a", Argument::UserAndPassword),
    ("mysql ,mysqldump ,mysqladmin ,mariadb ,mariadb-dump ", "-p", Argument::Attached),
    ("sshpass ,mongo ,mongosh ,mongodump ,mongorestore ", "-p", Argument::Password),
    ("docker login ,podman login ,registry login ,az login ,oc login ,cf login ", "-p", Argument::Password),
    ("redis-cli ,valkey-cli ", "-a", Argument::Password),
    ("sqlcmd ,zip ,unzip ", "-P", Argument::Password),
    ("ldapsearch ,ldapadd ,ldapmodify ", "-w", Argument::Password),
    ("gh secret set ", "-b --body", Argument::Password),
    ("IDENTIFIED ,identified ", "BY by", Argument::Password),
];

#[derive(Clone, Copy)]
enum Rule {
    Name,
    Shape,
    Url,
    PrivateKey,
    Program(&'static str, Argument),
}

struct Cues {
    rules: Vec<(&'static str, Rule)>,
    /// For each of a cue's first four bytes: bit `n % 64` is set where cue `n` allows that byte.
    allowed: [[u64; 256]; 4],
}

static CUES: LazyLock<Cues> = LazyLock::new(|| {
    let mut rules = vec![("://", Rule::Url), ("PRIVATE KEY", Rule::PrivateKey)];
    rules.extend(SHAPES.split(' ').map(|prefix| (prefix, Rule::Shape)));
    rules.extend(STEMS.split(' ').map(|stem| (stem, Rule::Name)));
    for (names, flags, argument) in PROGRAMS {
        rules.extend(names.split(',').map(|name| (name, Rule::Program(flags, argument))));
    }
    let mut allowed = [[0; 256]; 4];
    for (index, (cue, _)) in rules.iter().enumerate() {
        for (place, table) in allowed.iter_mut().enumerate() {
            match cue.as_bytes().get(place) {
                Some(byte) => [byte.to_ascii_lowercase(), byte.to_ascii_uppercase()]
                    .iter()
                    .for_each(|&byte| table[usize::from(byte)] |= 1 << (index % 64)),
                None => table.iter_mut().for_each(|bits| *bits |= 1 << (index % 64)),
            }
        }
    }
    Cues { rules, allowed }
});

/// Where a cue may start next, and which. Inlined, this loop would lose its registers.
#[inline(never)]
fn next_cue(text: &[u8], from: usize, allowed: &[[u64; 256]; 4]) -> Option<(usize, u64)> {
    // The cues whose first one, two and three bytes end at the last byte.
    let mut begun = [0; 3];
    for (last, &byte) in text.iter().enumerate().skip(from) {
        let [first, second, third, fourth] = [0, 1, 2, 3].map(|place| allowed[place][usize::from(byte)]);
        if begun[2] & fourth != 0 {
            return Some((last - 3, begun[2] & fourth));
        }
        begun = [first, begun[0] & second, begun[1] & third];
    }
    None
}

pub fn find(text: &str) -> Vec<Range<usize>> {
    let Cues { rules, allowed } = &*CUES;
    let mut search =
        Search { text, values: Values::new(text), found: Vec::new(), named: 0, masked: 0, unended: false };
    let mut next = 0;
    while let Some((at, mut candidates)) = next_cue(text.as_bytes(), next, allowed) {
        next = at + 1;
        while candidates != 0 {
            for &(cue, rule) in rules[candidates.trailing_zeros() as usize..].iter().step_by(64) {
                search.apply(rule, cue, at);
            }
            candidates &= candidates - 1;
        }
    }
    search.found
}

struct Search<'a> {
    text: &'a str,
    values: Values<'a>,
    found: Vec<Range<usize>>,
    /// Names before this offset have been judged.
    named: usize,
    /// The last credential found at a cue ends here.
    masked: usize,
    /// No private key ends in the rest of the text.
    unended: bool,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

impl Search<'_> {
    #[inline(never)]
    fn apply(&mut self, rule: Rule, cue: &str, at: usize) {
        let end = at + cue.len();
        let is_cue = |found: &&str| found.eq_ignore_ascii_case(cue) && at >= self.masked;
        let Some(found) = self.text.get(at..end).filter(is_cue) else { return };
        let before = &self.text[..at];
        let starts_word =
            !before.ends_with(|char: char| char.is_ascii_alphanumeric()) || ends_with_escape(before);
        let secret = match rule {
            Rule::Name if at >= self.named => self.named_value(at),
            _ if found != cue => None,
            Rule::Url => self.url_credential(end),
            Rule::PrivateKey => self.private_key(end),
            Rule::Shape if starts_word => self.token(cue, at),
            Rule::Program(flags, argument)
                if starts_word && (!before.ends_with('/') || before.ends_with("bin/")) =>
            {
                // The argument may lie beyond other cues, so the scan does not skip to it.
                return self.found.extend(self.argument(cue, end, flags, argument));
            }
            _ => None,
        };
        if let Some(secret) = secret {
            self.masked = secret.end;
            self.found.push(secret);
        }
    }

    /// The value given to the name around `at`.
    fn named_value(&mut self, at: usize) -> Option<Range<usize>> {
        let (text, bytes) = (self.text, self.text.as_bytes());
        let mut start = at - bytes[..at].iter().rev().take_while(|&&byte| is_name_byte(byte)).count();
        start += usize::from(start < at && ends_with_escape(&text[..=start]));
        self.named = at + run_length(&bytes[at..], is_name_byte);
        let (before, name, after) = (&text[..start], &text[start..self.named], &text[self.named..]);

        let unclosed = after.trim_start_matches(['\\', '"', '\'', ']']);
        let spaced = skip_blanks(unclosed);
        let operator =
            [":-", ":=", "=>", "=", ":", ","].into_iter().find(|operator| spaced.starts_with(operator));
        let joined = &spaced[operator.map_or(0, str::len)..];
        let (is_key, is_flag) = (unclosed.len() < after.len(), name.starts_with('-'));
        let is_tight = spaced.len() == unclosed.len() && operator == Some("=");
        let value = if is_tight { joined } else { skip_blanks(joined) };
        let is_quoted = value.trim_start_matches('\\').starts_with(['"', '\'']);
        let value_at = text.len() - value.len();
        let lead = previous_word(before);
        let fills_quotes = before.ends_with(['"', '\'']) && !is_key;

        // How far the form lets the name be trusted: prose and code give values to names too.
        let (reach, trust) = match operator {
            _ if value.starts_with(['=', ':']) || before.ends_with('$') => return None,
            None if is_key || spaced.len() == after.len() || value.starts_with(['-', '#']) => return None,
            None if is_flag || listed("set setx setenv config --global -x -gx", lead) => (Reach::Word, true),
            None if listed("password bearer", name) => {
                (Reach::Word, name == "PASSWORD" && value.starts_with('\''))
            }
            None => return None,
            Some(",") if is_key && is_quoted => (Reach::Word, is_flag),
            Some(",") => return None,
            Some("=") if fills_quotes && matches!(lead, "-e" | "--env" | "export") => (Reach::Line, true),
            Some("=") if is_tight && !is_key => (Reach::Word, is_quoted || !is_keyword_argument(before)),
            Some(":-") => (Reach::Word, false),
            Some(":") if !is_key && (lead == "-H" || lead.starts_with("--header")) => (Reach::Line, true),
            Some(":") if !is_key && listed("authorization proxy-authorization cookie", name) => {
                let line = &bytes[value_at..bytes.len().min(value_at + JUDGED_LENGTH)];
                (Reach::Line, line.starts_with(b"Bearer ") || line.starts_with(b"Basic "))
            }
            Some(":") if !is_quoted && !is_key => {
                (Reach::Word, joined.starts_with(' ') && is_last_on_line(value))
            }
            Some(_) => (Reach::Word, is_quoted),
        };
        let secrecy = secrecy(name)?;
        self.values.secret(value_at, reach, if trust { secrecy } else { Secrecy::Possible })
    }

    fn token(&self, prefix: &str, at: usize) -> Option<Range<usize>> {
        let start = at + prefix.len();
        let is_web_token = prefix == "eyJ";
        let joiner = if is_web_token { b'.' } else { prefix.as_bytes()[prefix.len() - 1] };
        let length = |bytes: &[u8]| run_length(bytes, |byte| is_name_byte(byte) || byte == joiner);
        let rest = &self.text.as_bytes()[start..];
        let tail = &self.text[start..start + length(&rest[..rest.len().min(JUDGED_LENGTH)])];
        let is_random = looks_random(tail) || tail.split(['-', '_', '.', '/']).any(|run| run.len() >= 16);
        let is_whole = !is_web_token || tail.contains('.') || tail.len() == JUDGED_LENGTH;
        (tail.len() >= 16 && is_random && is_whole)
            .then(|| if joiner == b'/' { start } else { at }..start + length(rest))
    }

    /// `start` follows `://`.
    fn url_credential(&self, start: usize) -> Option<Range<usize>> {
        let rest = &self.text[start..];
        let ends = |(at, byte): (usize, u8)| {
            b" \t\r\n\"'`".contains(&byte) || rest.as_bytes()[at..].starts_with(b"://")
        };
        let url = &rest[..rest.bytes().enumerate().position(ends).unwrap_or(rest.len())];
        let authority = url.split(['/', '?', '#']).next()?;
        // A password may hold a bare `/` or `#`. Then what looks like the port is no number.
        let is_cut = || {
            authority
                .rsplit_once(':')
                .is_some_and(|(_, port)| !port.bytes().all(|byte| byte.is_ascii_digit()))
        };
        let end = authority.rfind('@').or_else(|| url.find('@').filter(|_| is_cut()))?;
        self.user_and_password(start..start + end)
    }

    /// The password of `user:password`, or all of it where a token stands for the user.
    fn user_and_password(&self, span: Range<usize>) -> Option<Range<usize>> {
        let pair = &self.text[span.clone()];
        let (user, password) = pair.split_once(':').unwrap_or((pair, ""));
        if matches!(password, "" | "x-oauth-basic") {
            let is_token = user.len() >= 12 && looks_random(user) && !is_reference(user, false);
            return is_token.then(|| span.start..span.start + user.len());
        }
        let is_secret = !is_reference(password, false) && !user.contains("${");
        is_secret.then(|| span.end - password.len()..span.end)
    }

    /// `at` follows the words `PRIVATE KEY`.
    fn private_key(&mut self, at: usize) -> Option<Range<usize>> {
        let rest = self.text[at..].trim_start_matches(" BLOCK").strip_prefix("-----")?;
        let label =
            self.text[..at].trim_end_matches(|char: char| char.is_ascii_alphanumeric() || char == ' ');
        self.text[label.len()..].starts_with("BEGIN ").then_some(())?;
        let end = if self.unended { None } else { rest.find("-----END") };
        self.unended = end.is_none();
        let is_encoded = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=\\ \r\n".contains(&byte);
        let body = &rest[..end.unwrap_or_else(|| run_length(rest.as_bytes(), is_encoded))];
        let start = self.text.len() - rest.len();
        (body.len() > JUDGED_LENGTH || body.split_whitespace().any(|line| line.len() >= 8))
            .then(|| start..start + body.len())
    }

    /// The value of one of `flags` among the arguments that begin at `start`.
    fn argument(&self, program: &str, start: usize, flags: &str, argument: Argument) -> Option<Range<usize>> {
        let arguments = self.text[start..].split(program).next()?;
        let mut words = Lexer::new(arguments)
            .filter(|token| token.depth == 0)
            .take_while(|token| !matches!(token.kind, Kind::Separator(_)))
            .map(|token| (start + token.span.start, &arguments[token.span]))
            // The options after these are theirs, not those of `sshpass`.
            .take_while(|(_, word)| !listed("ssh scp sftp rsync", word));
        let at = loop {
            let (at, word) = words.next()?;
            let Some(flag) = flags.split(' ').find(|flag| word.starts_with(flag)) else { continue };
            match &word[flag.len()..] {
                "" if argument == Argument::Attached => return None,
                "" => break words.next().filter(|(_, next)| !next.starts_with('-'))?.0,
                attached if flag.len() == 2 || attached.starts_with('=') => {
                    break at + flag.len() + usize::from(attached.starts_with('='));
                }
                _ => {}
            }
        };
        if argument == Argument::UserAndPassword {
            return self.user_and_password(self.values.extent(at, Reach::Word, start + arguments.len()));
        }
        let is_port_mapping = |span: &Range<usize>| {
            self.text[span.clone()].split_once(':').is_some_and(|(host, _)| host.parse::<u16>().is_ok())
        };
        self.values.secret(at, Reach::Word, Secrecy::Certain).filter(|span| !is_port_mapping(span))
    }
}

fn ends_with_escape(text: &str) -> bool {
    matches!(text.as_bytes(), [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'2' | b'3', _])
}

/// Whether a name after this text is in a call, as in `f(token=token)`.
fn is_keyword_argument(before: &str) -> bool {
    matches!(before.as_bytes(), [.., b',', b' '] | [.., b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z', b'('])
}

fn skip_blanks(mut text: &str) -> &str {
    while let Some(rest) = text.strip_prefix([' ', '\t']).or_else(|| text.strip_prefix("\\\n")) {
        text = rest;
    }
    text
}

/// The word before the one that `before` ends in, or an option attached to it by a quote.
fn previous_word(before: &str) -> &str {
    let near = &before[(before.len().saturating_sub(JUDGED_LENGTH)..)
        .find(|&at| before.is_char_boundary(at))
        .unwrap_or(0)..];
    let lead = near.rfind([' ', '"', '\'']).map_or("", |at| near[..at].trim_end_matches([' ', '\\']));
    lead.rsplit([' ', '\n']).next().unwrap_or(lead)
}

/// Whether one word is all that is left of a line or string, as in YAML and unlike in a sentence.
fn is_last_on_line(value: &str) -> bool {
    value.bytes().take(JUDGED_LENGTH).find(|byte| b" \r\n\"'\\".contains(byte)) != Some(b' ')
}
