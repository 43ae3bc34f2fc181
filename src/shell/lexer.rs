//! Splits command text into tokens, in one pass and without recursion. Any text is accepted.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::mem::take;
use std::ops::Range;

use super::quoting::unquoted;
use super::run_length;

/// The longest here-document delimiter or arithmetic expression. The limit keeps nested ones linear.
const LOOKAHEAD: usize = 256;

/// What ends a simple command.
#[derive(Clone, Copy, PartialEq)]
pub enum Separator {
    /// `;`, a newline, or the end of a script or substitution.
    Sequence,
    And,
    Or,
    Pipe,
    Background,
    Parenthesis,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TokenKind {
    /// `bare_end` is where its first quote or expansion starts. A glob counts as expanding.
    Word {
        bare_end: usize,
        expands: bool,
    },
    /// The operator with its descriptor, as in `2>&`. The next word is its target.
    Redirect,
    Separator(Separator),
    /// The lines of a here-document or of a PowerShell here-string, less the last line ending.
    Body {
        terminated: bool,
    },
    /// From `#` to the end of the line.
    Comment,
    /// The `$(`, `<(` or backtick that opens a substitution.
    Opener,
}

/// The tokens of a substitution come before the word that holds it, one level deeper.
pub struct Token {
    pub kind: TokenKind,
    pub span: Range<usize>,
    pub depth: usize,
}

struct PartialWord {
    start: usize,
    bare_end: usize,
    expands: bool,
    in_double_quotes: bool,
}

/// The state of the whole script, or of one substitution.
#[derive(Default)]
struct Level {
    closer: Option<u8>,
    open_parentheses: usize,
    word: Option<PartialWord>,
    /// Set between `<<` and its delimiter: whether tabs may indent the terminator.
    awaits_delimiter: Option<bool>,
}

#[derive(Default)]
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    level: Level,
    outer: Vec<Level>,
    /// Delimiters whose bodies start at the next newline, each with whether tabs may indent it.
    heredocs: VecDeque<(Cow<'a, str>, bool)>,
    in_bodies: bool,
    finished: bool,
}

/// Bytes that mean nothing to the shell inside a word.
static ORDINARY: [bool; 256] = {
    let (mut table, mut special): (_, &[u8]) = ([true; 256], b" \t\r\n;&|()<>'\"`\\$*?[{");
    while let [byte, rest @ ..] = special {
        table[*byte as usize] = false;
        special = rest;
    }
    table
};

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, ..Self::default() }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn token(&mut self, kind: TokenKind, length: usize) -> Token {
        self.at += length;
        Token { kind, span: self.at - length..self.at, depth: self.outer.len() }
    }

    /// Steps over one thing between words, or starts a word.
    fn between_words(&mut self) -> Option<Token> {
        self.at += run_length(self.rest(), |byte| matches!(byte, b' ' | b'\t' | b'\r'));
        let rest = self.rest();
        let digits = run_length(rest, |byte| byte.is_ascii_digit());
        if rest.is_empty() || (rest.first().copied() == self.level.closer && self.level.open_parentheses == 0)
        {
            let token = self.token(TokenKind::Separator(Separator::Sequence), rest.len().min(1));
            self.finished = self.outer.is_empty();
            self.level = self.outer.pop().unwrap_or_default();
            return Some(token);
        }
        let (separator, length) = match rest {
            [b'\\', b'\n', ..] => return self.skip(2),
            [b'\\', b'\r', b'\n', ..] => return self.skip(3),
            [b'#', ..] => {
                return Some(self.token(TokenKind::Comment, run_length(rest, |byte| byte != b'\n')));
            }
            [b'(', b'(', ..] if is_arithmetic(rest) => return self.skip(bracketed_length(rest, b')')),
            [b'&', b'&', ..] => (Separator::And, 2),
            [b'&', b'>', ..] => return Some(self.redirect(1)),
            [b'&', ..] => (Separator::Background, 1),
            [b'|', b'|', ..] => (Separator::Or, 2),
            [b'|', b'&', ..] => (Separator::Pipe, 2),
            [b'|', ..] => (Separator::Pipe, 1),
            [b';' | b'\n', ..] => (Separator::Sequence, 1),
            [b'(' | b')', ..] => (Separator::Parenthesis, 1),
            _ if matches!(rest[digits..], [b'<' | b'>', next, ..] if next != b'(') => {
                return Some(self.redirect(digits));
            }
            [b'<' | b'>'] => return Some(self.redirect(0)),
            _ => {
                let (start, expands) = (self.at, rest[0] == b'~');
                return self.word(PartialWord {
                    start,
                    bare_end: usize::MAX,
                    expands,
                    in_double_quotes: false,
                });
            }
        };
        match rest[0] {
            b'(' => self.level.open_parentheses += 1,
            b')' => self.level.open_parentheses = self.level.open_parentheses.saturating_sub(1),
            byte => self.in_bodies = byte == b'\n',
        }
        self.level.awaits_delimiter = None;
        Some(self.token(TokenKind::Separator(separator), length))
    }

    fn skip(&mut self, length: usize) -> Option<Token> {
        self.at += length;
        None
    }

    fn redirect(&mut self, descriptor_length: usize) -> Token {
        let (length, awaits_delimiter) = match self.rest()[descriptor_length..] {
            [b'<', b'<', b'<', ..] => (3, None),
            [b'<', b'<', b'-', ..] => (3, Some(true)),
            [b'<', b'<', ..] => (2, Some(false)),
            [_, b'>' | b'&' | b'|', ..] => (2, None),
            _ => (1, None),
        };
        self.level.awaits_delimiter = awaits_delimiter;
        self.token(TokenKind::Redirect, descriptor_length + length)
    }

    /// Reads on to the word's end, or sets the word aside where a substitution opens.
    fn word(&mut self, mut word: PartialWord) -> Option<Token> {
        loop {
            let quoted = word.in_double_quotes;
            self.at += match quoted {
                true => run_length(self.rest(), |byte| !matches!(byte, b'"' | b'\\' | b'$' | b'`')),
                false => run_length(self.rest(), |byte| ORDINARY[usize::from(byte)]),
            };
            let rest = self.rest();
            if matches!(rest, [b'\'' | b'"' | b'$' | b'`' | b'<' | b'>', ..]) {
                word.bare_end = word.bare_end.min(self.at);
            }
            let (length, expands) = match rest {
                // A Windows path may end in a backslash, as in "C:\dev\".
                [b'\\', b'"', b' ', ..]
                    if quoted && matches!(self.text.as_bytes()[word.start..], [b'"', _, b':', b'\\', ..]) =>
                {
                    (1, false)
                }
                [b'\\', ..] => (rest.len().min(2), false),
                [b'\'' | b'"', b'\n', ..] | [b'\'' | b'"', b'\r', b'\n', ..]
                    if !quoted && opens_here_string(&self.text[word.start..self.at]) =>
                {
                    return Some(self.here_string(word));
                }
                // To PowerShell a backtick is an escape, as in "a `"b`" c" or "a`nb".
                [b'`', b'"', ..] if quoted => (2, false),
                [b'`', after @ ..] if quoted && !has_closing_backtick(after) => (1, false),
                [b'\'', ..] => (single_quoted_length(rest, false), false),
                [b'$', b'\'', ..] if !quoted => (1 + single_quoted_length(&rest[1..], true), true),
                [b'"', ..] => {
                    word.in_double_quotes = !quoted;
                    (1, false)
                }
                [b'$', b'(', b'(', ..] if is_arithmetic(&rest[1..]) => {
                    (1 + bracketed_length(&rest[1..], b')'), true)
                }
                [b'$', b'{', ..] => (1 + bracketed_length(&rest[1..], b'}'), true),
                [b'$', b'[', ..] => (1 + bracketed_length(&rest[1..], b']'), true),
                [b'$' | b'<' | b'>', b'(', ..] => return self.substitute(word, 2, b')'),
                [b'`', ..] if quoted || self.level.closer != Some(b'`') || self.at == word.start => {
                    return self.substitute(word, 1, b'`');
                }
                [b'$' | b'*' | b'?' | b'[' | b'{', ..] => (1, true),
                _ => break,
            };
            self.at += length;
            word.expands |= expands;
        }
        let span = word.start..self.at;
        if let Some(indented) = self.level.awaits_delimiter.take().filter(|_| span.len() <= LOOKAHEAD) {
            self.heredocs.push_back((unquoted(&self.text[span.clone()]), indented));
        }
        let kind = TokenKind::Word { bare_end: word.bare_end.min(self.at), expands: word.expands };
        Some(Token { kind, span, depth: self.outer.len() })
    }

    fn substitute(&mut self, word: PartialWord, opener_length: usize, closer: u8) -> Option<Token> {
        let opener = self.token(TokenKind::Opener, opener_length);
        self.level.word = Some(PartialWord { expands: true, ..word });
        self.outer.push(take(&mut self.level));
        self.level.closer = Some(closer);
        Some(opener)
    }

    /// Reads from the quote of `@'` or `@"` to the line that starts with that quote and `@`.
    fn here_string(&mut self, word: PartialWord) -> Token {
        let terminator = if self.rest()[0] == b'"' { "\n\"@" } else { "\n'@" };
        let newline = self.at + run_length(self.rest(), |byte| byte != b'\n');
        let found = self.text[newline..].find(terminator).map(|length| newline + length);
        let end = self.text[..found.unwrap_or(self.text.len())].trim_end_matches('\r').len();
        self.at = found.map_or(self.text.len(), |at| at + terminator.len());
        self.level.word = Some(word);
        let span = newline + 1..end.max(newline + 1);
        Token { kind: TokenKind::Body { terminated: found.is_some() }, span, depth: self.outer.len() }
    }

    fn body(&mut self, delimiter: &str, indented: bool) -> Token {
        let (start, mut end, mut terminated) = (self.at, self.at, false);
        for whole_line in self.text[start..].split_inclusive('\n') {
            let line = whole_line.trim_end_matches(['\r', '\n']);
            let after = if indented { line.trim_start_matches('\t') } else { line }.strip_prefix(delimiter);
            // A substitution may close on the terminator's line, as in `EOF)"`.
            let ends = |after: &&str| after.bytes().next().is_none_or(|byte| Some(byte) == self.level.closer);
            if let Some(after) = after.filter(ends) {
                self.at += if after.is_empty() { whole_line.len() } else { line.len() - after.len() };
                terminated = true;
                // Any other body starts on a line of its own.
                self.in_bodies = after.is_empty();
                break;
            }
            end = self.at + line.len();
            self.at += whole_line.len();
        }
        Token { kind: TokenKind::Body { terminated }, span: start..end, depth: self.outer.len() }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        if take(&mut self.in_bodies)
            && let Some((delimiter, indented)) = self.heredocs.pop_front()
        {
            self.in_bodies = true;
            return Some(self.body(&delimiter, indented));
        }
        while !self.finished {
            let token = match self.level.word.take() {
                Some(word) => self.word(word),
                None => self.between_words(),
            };
            if token.is_some() {
                return token;
            }
        }
        None
    }
}

fn opens_here_string(word: &str) -> bool {
    word.strip_suffix('@').is_some_and(|before| before.is_empty() || before.ends_with(['=', ',', ':', ']']))
}

fn has_closing_backtick(after: &[u8]) -> bool {
    after.iter().take(LOOKAHEAD).take_while(|&&byte| byte != b'\n').any(|&byte| byte == b'`')
}

/// Whether a leading `((` is closed by `))`. If not, it opens two subshells.
fn is_arithmetic(bytes: &[u8]) -> bool {
    let inner = &bytes[1..bytes.len().min(LOOKAHEAD)];
    inner.get(bracketed_length(inner, b')')) == Some(&b')')
}

/// From an opening bracket to its partner, or to the end.
fn bracketed_length(bytes: &[u8], closer: u8) -> usize {
    let mut open = 0;
    let partner = bytes.iter().position(|&byte| {
        open += isize::from(byte == bytes[0]) - isize::from(byte == closer);
        open == 0
    });
    partner.map_or(bytes.len(), |at| at + 1)
}

fn single_quoted_length(bytes: &[u8], has_escapes: bool) -> usize {
    let mut at = 1;
    while at < bytes.len() && bytes[at] != b'\'' {
        at += 1 + usize::from(has_escapes && bytes[at] == b'\\');
    }
    bytes.len().min(at + 1)
}
