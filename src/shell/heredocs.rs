//! Finds the bodies of here-documents and of PowerShell's here-strings, also in a quoted script.

use std::ops::Range;

use super::commands::NESTING_LIMIT;
use super::lexer::{Lexer, TokenKind};
use super::quoting::search_inside;
use super::scripts::ScriptFinder;

pub fn bodies(command: &str) -> Vec<Range<usize>> {
    if may_hold_body(command) { bodies_in(command, true, 0) } else { Vec::new() }
}

fn may_hold_body(text: &str) -> bool {
    // A fold has no early exit, so it compiles to vector instructions.
    let opens = |(first, second): (u8, u8)| {
        (first == b'<') & (second == b'<') | (first == b'@') & ((second == b'\'') | (second == b'"'))
    };
    text.as_bytes().windows(2).fold(false, |found, pair| found | opens((pair[0], pair[1])))
}

/// Quoted text may be in any language, where `a << b` is a shift. So unless it is known to be a script,
/// only a body with a terminator counts.
fn bodies_in(text: &str, is_script: bool, nesting: usize) -> Vec<Range<usize>> {
    let mut bodies: Vec<Range<usize>> = Vec::new();
    let mut finder = ScriptFinder::default();
    for token in Lexer::new(text) {
        let source = &text[token.span.clone()];
        match token.kind {
            TokenKind::Body { terminated } if (terminated || is_script) && !source.is_empty() => {
                bodies.push(token.span)
            }
            TokenKind::Separator(_) => finder = ScriptFinder::default(),
            TokenKind::Word { bare_end, .. } if nesting + token.depth < NESTING_LIMIT => {
                let (is_script, nesting) = (finder.is_script(source), nesting + token.depth + 1);
                let is_searched = bodies.last().is_some_and(|body| body.start >= token.span.start);
                if bare_end < token.span.end && !is_searched && may_hold_body(source) {
                    bodies.extend(search_inside(text, token.span, |inner| {
                        bodies_in(inner, is_script, nesting)
                    }));
                }
            }
            _ => {}
        }
    }
    bodies
}
