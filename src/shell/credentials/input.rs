//! Secrets typed into a program's standard input.

use std::ops::Range;

use super::names::Secrecy;
use super::values::{JUDGED_LENGTH, Reach, Values};
use crate::shell::lexer::{Lexer, Separator, TokenKind};

/// A command that holds one of these reads a secret. Parted by commas.
pub const READERS: &str = "--password-stdin,--with-token,--passphrase-fd,sudo -S,sudo -kS,chpasswd,passwd --stdin,\
    secret set,secret put,secret create,secrets create,secrets versions add,kinit,ConvertTo-SecureString";

/// Adds the words of the `echo` or `printf` that is piped to the command in which `before` ends.
pub fn piped(values: &Values, before: Range<usize>, found: &mut Vec<Range<usize>>) {
    let text = &values.text[before.clone()];
    let writes = |&(at, _): &(usize, _)| text[..at].ends_with("echo") || text[..at].ends_with("printf");
    // PowerShell pipes a bare string.
    let string = || text.trim_end_matches([' ', '|']).strip_suffix(['"', '\''])?.rfind(['"', '\'']);
    let Some(start) = text.rmatch_indices(' ').find(writes).map(|(at, _)| at).or_else(string) else { return };
    let (is_printf, script) = (text[..start].ends_with('f'), &text[start..]);
    let mut tokens = Lexer::new(script).filter(|token| token.depth == 0);
    let mut secrets = Vec::new();
    for token in tokens.by_ref() {
        let word = &script[token.span.clone()];
        match token.kind {
            TokenKind::Separator(Separator::Pipe) => break,
            TokenKind::Word { .. } if word.starts_with('-') || (is_printf && word.contains("%s")) => {}
            TokenKind::Word { .. } => {
                let at = before.start + start + token.span.start;
                secrets.extend(values.secret(at, Reach::Word, Secrecy::Certain));
            }
            TokenKind::Opener => {}
            _ => return,
        }
    }
    // The reader may be on the next line, but not in a later command.
    let mut reader = tokens.skip_while(|token| &script[token.span.clone()] == "\n");
    if reader.all(|token| !matches!(token.kind, TokenKind::Separator(_)) || token.span.is_empty()) {
        found.append(&mut secrets);
    }
}

/// The here-string of the command that goes on at `start`.
pub fn here_string(values: &Values, start: usize) -> Option<Range<usize>> {
    let rest = &values.text[start..];
    let end = rest.bytes().take(JUDGED_LENGTH).position(|byte| b"<;|\n".contains(&byte))?;
    let word =
        rest[end..].strip_prefix("<<<").filter(|_| !rest[..end].contains("&&"))?.trim_start_matches(' ');
    values.secret(values.text.len() - word.len(), Reach::Word, Secrecy::Certain)
}
