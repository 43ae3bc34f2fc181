//! What a word stands for once its quotes and escapes are taken away. Expansions stay as typed.

use std::borrow::Cow;
use std::ops::Range;

/// One character of a word's meaning.
pub struct Unquoted {
    pub character: char,
    /// Where it is written in the word, with its escape.
    pub written: Range<usize>,
    /// The quote that it stands in. `$` is for `$'…'`.
    pub quote: Option<char>,
}

pub fn unquote(word: &str) -> impl Iterator<Item = Unquoted> {
    let mut quote = None;
    let mut characters = word.char_indices().peekable();
    std::iter::from_fn(move || {
        loop {
            let (at, character) = characters.next()?;
            match (quote, character, characters.peek().map(|&(_, next)| next)) {
                (None, '\'' | '"', _) => quote = Some(character),
                (None, '$', Some('\'')) => quote = characters.next().and(Some('$')),
                (Some('\'' | '$'), '\'', _) | (Some('"'), '"', _) => quote = None,
                (None | Some('$' | '"'), '\\', Some('\n')) => _ = characters.next(),
                (None | Some('$'), '\\', Some(next))
                | (Some('"'), '\\', Some(next @ ('"' | '\\' | '$' | '`'))) => {
                    characters.next();
                    let character = if quote == Some('$') && next == 'n' { '\n' } else { next };
                    return Some(Unquoted { character, written: at..at + 1 + next.len_utf8(), quote });
                }
                _ => return Some(Unquoted { character, written: at..at + character.len_utf8(), quote }),
            }
        }
    })
}

pub fn unquoted(word: &str) -> Cow<'_, str> {
    let is_plain = |text: &str| !text.bytes().any(|byte| matches!(byte, b'\'' | b'"' | b'\\'));
    let inner =
        ['\'', '"'].iter().find_map(|&quote| word.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(word);
    if is_plain(inner) { inner.into() } else { unquote(word).map(|it| it.character).collect() }
}

/// Searches the script that a word quotes, and gives the spans that `search` finds as they are in `text`.
pub fn search_inside(
    text: &str,
    word: Range<usize>,
    search: impl FnOnce(&str) -> Vec<Range<usize>>,
) -> Vec<Range<usize>> {
    let (mut script, mut places) = (String::new(), Vec::new());
    for Unquoted { character, written, .. } in unquote(&text[word.clone()]) {
        script.push(character);
        places.resize(script.len(), word.start + written.start..word.start + written.end);
    }
    search(&script).into_iter().map(|span| places[span.start].start..places[span.end - 1].end).collect()
}
