//! Finds what to cut from long quoted text and comments, which hold prose and files' content.

use std::ops::Range;

use super::commands::NESTING_LIMIT;
use super::lexer::{Lexer, TokenKind};
use super::quoting::{Unquoted, search_inside, unquote};
use super::scripts::ScriptFinder;
use crate::base::search;

/// In characters: text on one line stays whole up to this length.
const LONGEST_WHOLE: usize = 120;
/// Of text that is cut, the words that fit in this many characters stay.
const KEPT: usize = 40;
const MOST_BLANKS_IN_A_PATH: usize = 3;

pub fn cuts(command: &str) -> Vec<Range<usize>> {
    cuts_in(command, 0)
}

fn may_be_cut(text: &str) -> bool {
    let quoted = &text[search::until(text.as_bytes(), |byte| matches!(byte, b'"' | b'\'' | b'#'))..];
    quoted.len() > LONGEST_WHOLE || quoted.contains('\n') || quoted.contains(r"\n")
}

fn cuts_in(script: &str, nesting: usize) -> Vec<Range<usize>> {
    let mut cuts = Vec::new();
    if nesting > NESTING_LIMIT || !may_be_cut(script) {
        return cuts;
    }
    let mut finder = ScriptFinder::default();
    // The `$(…)` and here-strings in the word that is being read. They are not its text.
    let mut holes: Vec<Range<usize>> = Vec::new();
    let mut in_substitution = false;
    let mut comments: Vec<Range<usize>> = Vec::new();
    for token in Lexer::new(script) {
        let (span, source) = (token.span.clone(), &script[token.span]);
        match token.kind {
            _ if token.depth > 0 => {
                if let (true, Some(hole)) = (in_substitution, holes.last_mut()) {
                    hole.end = span.end;
                }
            }
            // Between backticks there is more often Markdown than a command, so that counts as text.
            TokenKind::Opener if source == "`" => in_substitution = false,
            TokenKind::Opener | TokenKind::Body { .. } => {
                in_substitution = true;
                holes.push(span);
            }
            TokenKind::Comment => match comments.last_mut() {
                Some(last) if is_next_line(&script[last.end..span.start]) => last.end = span.end,
                _ => comments.push(span),
            },
            TokenKind::Separator(_) => finder = ScriptFinder::default(),
            TokenKind::Word { bare_end, .. } => {
                holes.retain(|hole| hole.start >= span.start);
                let is_script = finder.is_script(source);
                if bare_end == span.end || !may_be_cut(source) {
                    continue;
                }
                if is_script {
                    cuts.extend(search_inside(script, span, |inner| cuts_in(inner, nesting + 1)));
                    continue;
                }
                for hole in &holes {
                    let start = hole.start + script[hole.clone()].find('(').map_or(0, |at| at + 1);
                    let inner = cuts_in(&script[start..hole.end], nesting + 1);
                    cuts.extend(inner.into_iter().map(|cut| start + cut.start..start + cut.end));
                }
                cuts.extend(cuts_in_word(script, bare_end..span.end, &holes));
            }
            TokenKind::Redirect => {}
        }
    }
    for comment in comments {
        let start = comment.start + 1;
        let characters = script[start..comment.end].char_indices();
        cuts.extend(
            cut_point(characters.map(|(at, character)| (character, start + at))).map(|at| at..comment.end),
        );
    }
    cuts
}

fn is_next_line(gap: &str) -> bool {
    gap.trim_matches([' ', '\t']) == "\n"
}

/// The word's quoted text from the cut point on, around its holes: a command inside it still shows.
fn cuts_in_word(script: &str, word: Range<usize>, holes: &[Range<usize>]) -> Vec<Range<usize>> {
    // Filled with NULs, a hole keeps its place and its quotes mean nothing.
    let mut text = String::from(&script[word.clone()]);
    for hole in holes {
        text.replace_range(hole.start - word.start..hole.end - word.start, &"\0".repeat(hole.len()));
    }
    let is_text = |it: &Unquoted| it.quote.is_some() && it.character != '\0';
    let characters = unquote(&text).filter(is_text).map(|it| (it.character, word.start + it.written.start));
    let Some(mut start) = cut_point(characters) else { return Vec::new() };
    let end = if text.ends_with(['"', '\'']) && !text[..text.len() - 1].ends_with('\\') {
        word.end - 1
    } else {
        unquote(&text).filter(is_text).last().map_or(start, |it| word.start + it.written.end)
    };
    let mut cuts = Vec::new();
    for hole in holes.iter().chain([&(end..end)]) {
        if start < hole.start.min(end) && !script[start..hole.start].trim().is_empty() {
            cuts.push(start..hole.start.min(end));
        }
        start = start.max(hole.end);
    }
    cuts
}

/// Takes a text's characters with their places, and says from where it is cut, if it is.
fn cut_point(characters: impl Iterator<Item = (char, usize)>) -> Option<usize> {
    let (mut point, mut blanks, mut lines, mut is_ascii) = (None, 0, 1, true);
    // Whether it starts like a path or a URL, once that is known.
    let mut is_path = None;
    let mut previous = ' ';
    for (count, (character, at)) in characters.enumerate() {
        let is_blank = character.is_ascii_whitespace();
        let ends_word = is_blank && !previous.is_ascii_whitespace();
        if count == 0 || ends_word && count <= KEPT && lines == 1 {
            point = Some(at);
        }
        if is_path.is_none() && !character.is_ascii_alphanumeric() && !"._-~$:{}%".contains(character) {
            is_path = Some(matches!(character, '/' | '\\'));
        }
        blanks += usize::from(is_blank);
        lines += usize::from(character == '\n');
        is_ascii &= character.is_ascii();
        previous = character;
        let is_prose =
            if is_path == Some(true) { blanks > MOST_BLANKS_IN_A_PATH } else { blanks > 0 || !is_ascii };
        if lines > 1 && !is_blank || count >= LONGEST_WHOLE && is_prose {
            return point;
        }
    }
    None
}
