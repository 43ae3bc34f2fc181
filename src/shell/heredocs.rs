//! Finds the bodies of here-documents, also in a quoted script such as that of `bash -c` or `ssh`.

use std::ops::Range;

use super::commands::{NESTING_LIMIT, SHELLS};
use super::lexer::{Kind, Lexer, unquote};
use super::listed;

pub fn bodies(command: &str) -> Vec<Range<usize>> {
    if command.contains("<<") { bodies_in(command, true, 0) } else { Vec::new() }
}

/// Quoted text may be in any language, where `a << b` is a shift. So unless it is known to be a script,
/// only a here-document with a terminator counts.
fn bodies_in(text: &str, is_script: bool, nesting: usize) -> Vec<Range<usize>> {
    let mut bodies: Vec<Range<usize>> = Vec::new();
    let mut runs_script = false;
    for token in Lexer::new(text) {
        let (start, source) = (token.span.start, &text[token.span.clone()]);
        match token.kind {
            Kind::Body { terminated } if (terminated || is_script) && !source.is_empty() => {
                bodies.push(token.span)
            }
            Kind::Separator(_) => runs_script = false,
            Kind::Word { bare_end, .. } if bare_end == token.span.end => {
                runs_script |= source.ends_with("sh") && (source == "ssh" || listed(SHELLS, source));
            }
            Kind::Word { .. }
                if nesting + token.depth < NESTING_LIMIT
                    && bodies.last().is_none_or(|body| body.start < start)
                    && source.contains("<<") =>
            {
                let (mut script, mut offsets, mut end) = (String::new(), Vec::new(), 0);
                unquote(source, |char, written| {
                    script.push(char);
                    offsets.resize(script.len(), start + written.start);
                    end = start + written.end;
                });
                offsets.push(end);
                let inner = bodies_in(&script, runs_script, nesting + token.depth + 1);
                bodies.extend(inner.into_iter().map(|body| offsets[body.start]..offsets[body.end]));
            }
            _ => {}
        }
    }
    bodies
}
