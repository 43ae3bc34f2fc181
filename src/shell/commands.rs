//! Groups tokens into simple commands.

use std::borrow::Cow;

use super::lexer::{Lexer, Separator, TokenKind};
use super::quoting::unquoted;

/// How many substitutions and quoted scripts deep the text is read again. The limit keeps the work linear.
pub const NESTING_LIMIT: usize = 4;

pub struct Word<'a> {
    pub typed: &'a str,
    pub expands: bool,
    depth: usize,
    /// The operator that this word is the target of.
    redirect: Option<&'a str>,
}

impl<'a> Word<'a> {
    pub fn text(&self) -> Cow<'a, str> {
        unquoted(self.typed)
    }

    pub fn base_name(&self) -> &'a str {
        self.typed.rsplit('/').next().unwrap_or(self.typed)
    }
}

pub struct Command<'a> {
    /// The program and its arguments, without redirections.
    pub words: &'a [Word<'a>],
    /// Its output goes to a file, or its input is a here-document.
    pub redirected: bool,
    pub depth: usize,
    pub end: Separator,
}

pub fn for_each_command(text: &str, mut each: impl FnMut(Command)) {
    let mut words: Vec<Word> = Vec::with_capacity(16);
    let mut redirects: Vec<(usize, &str)> = Vec::new();
    for token in Lexer::new(text).filter(|token| token.depth < NESTING_LIMIT) {
        let (typed, depth) = (&text[token.span], token.depth);
        match token.kind {
            TokenKind::Redirect => redirects.push((depth, typed)),
            TokenKind::Word { expands, .. } => {
                let redirect = redirects.pop_if(|(level, _)| *level == depth).map(|(_, operator)| operator);
                words.push(Word { typed, expands, depth, redirect });
            }
            TokenKind::Separator(end) => {
                let first = words.iter().rposition(|word| word.depth < depth).map_or(0, |outer| outer + 1);
                let targets = words.extract_if(first.., |word| word.redirect.is_some());
                let diverts = |operator: &str| operator != "<" && !operator.starts_with('2');
                let redirected = targets.filter(|target| target.redirect.is_some_and(diverts)).count() > 0;
                each(Command { words: &words[first..], redirected, depth, end });
                words.truncate(first);
            }
            TokenKind::Body { .. } | TokenKind::Comment | TokenKind::Opener => {}
        }
    }
}
