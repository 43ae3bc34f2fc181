//! Makes any text safe to show, and measures it in cells.

use crate::base::search;
use std::borrow::Cow;
use std::io::Write;

/// What a terminal would obey, or what would reorder or hide the text around it.
pub fn is_control(character: char) -> bool {
    character.is_control()
        || matches!(
            u32::from(character),
            0xad | 0x61c | 0x180e | 0x200b..=0x200f | 0x2028..=0x202e | 0x2060..=0x206f | 0xfeff
                | 0xfff9..=0xfffb | 0xe0000..=0xe007f
        )
}

/// How many bytes at the start are printable ASCII other than `except`.
#[inline(always)]
pub fn plain_prefix<const N: usize>(text: impl AsRef<[u8]>, except: [u8; N]) -> usize {
    search::until(text.as_ref(), |byte| {
        except.iter().fold(!(b' '..0x7f).contains(&byte), |found, &sign| found | (byte == sign))
    })
}

/// Whether a CI runner would obey a `#` before this text. GitHub's and Azure's do, anywhere in a line.
pub fn completes_ci_command(after: &str) -> bool {
    after.starts_with("#[") || after.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("#vso["))
}

/// One line that cannot drive a terminal or a CI runner: line breaks and tabs become a space, other
/// controls U+FFFD, and a backslash parts the two `#` of a runner's command.
pub fn harmless(text: &str) -> Cow<'_, str> {
    on_one_line(text, "")
}

/// As `harmless`, with each line break marked: else the next line would read as arguments, or as a comment.
pub fn harmless_command(text: &str) -> Cow<'_, str> {
    on_one_line(text, "↵ ")
}

fn on_one_line<'a>(text: &'a str, line_break: &str) -> Cow<'a, str> {
    if plain_prefix(text, [b'#']) == text.len() {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    loop {
        let (plain, other) = rest.split_at(plain_prefix(rest, [b'#']));
        out.push_str(plain);
        let Some(character) = other.chars().next() else { return Cow::Owned(out) };
        rest = &other[character.len_utf8()..];
        if !is_control(character) {
            out.push(character);
            if character == '#' && completes_ci_command(rest) {
                out.push('\\');
            }
        } else if character.is_whitespace() {
            rest = rest.trim_start();
            if !rest.is_empty() && !out.is_empty() {
                let is_break = other[..other.len() - rest.len()].contains('\n') && !out.ends_with('\\');
                out.extend([
                    if out.ends_with(' ') { "" } else { " " },
                    if is_break { line_break } else { "" },
                ]);
            }
        } else {
            out.push(char::REPLACEMENT_CHARACTER);
        }
    }
}

/// Says something on stderr, so that stdout holds only results.
pub fn note(text: &str) {
    _ = std::io::stderr().write_all(format!("  {}\n", harmless(text)).as_bytes());
}

fn cells_of(character: char) -> usize {
    match u32::from(character) {
        ..0x300 => 1,
        0x300..=0x36f
        | 0x483..=0x489
        | 0x591..=0x5bd
        | 0x610..=0x61a
        | 0x64b..=0x65f
        | 0xe31
        | 0xe34..=0xe3a => 0,
        0xe47..=0xe4e | 0x1160..=0x11ff | 0x1ab0..=0x1aff | 0x1dc0..=0x1dff | 0x20d0..=0x20ff => 0,
        0x3099..=0x309a | 0xfe00..=0xfe0e | 0xfe20..=0xfe2f => 0,
        0x1100..=0x115f | 0x2e80..=0x303e | 0x3041..=0xa4cf | 0xa960..=0xa97f | 0xac00..=0xd7a3 => 2,
        0xf900..=0xfaff | 0xfe10..=0xfe6f | 0xff00..=0xff60 | 0xffe0..=0xffe6 | 0x16fe0..=0x1b2ff => 2,
        0x1f004 | 0x1f0cf | 0x1f18e..=0x1f19a | 0x1f200..=0x1faff | 0x20000..=0x3fffd => 2,
        // The emoji among the older symbols.
        0x231a..=0x231b | 0x23e9..=0x23ec | 0x23f0 | 0x23f3 | 0x25fd..=0x25fe | 0x2614..=0x2615 => 2,
        0x2648..=0x2653 | 0x267f | 0x2693 | 0x26a1 | 0x26aa..=0x26ab | 0x26bd..=0x26be | 0x26c4..=0x26c5 => 2,
        0x26ce | 0x26d4 | 0x26ea | 0x26f2..=0x26f5 | 0x26fa | 0x26fd | 0x2705 | 0x270a..=0x270b | 0x2728 => 2,
        0x274c | 0x274e | 0x2753..=0x2757 | 0x2795..=0x2797 | 0x27b0 | 0x27bf | 0x2b1b..=0x2b1c => 2,
        0x2b50 | 0x2b55 => 2,
        _ => 1,
    }
}

pub fn cells(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().map(cells_of).sum() }
}

/// The length in bytes of as many of the characters as fit.
fn fitting(characters: impl Iterator<Item = char>, room: usize) -> usize {
    let mut used = 0;
    let fits = |&character: &char| {
        used += cells_of(character);
        used <= room
    };
    characters.take_while(fits).map(char::len_utf8).sum()
}

/// The text in at most `room` cells, with `…` for its end.
pub fn cut_end(text: &str, room: usize) -> Cow<'_, str> {
    match room {
        _ if text.len() <= room || fitting(text.chars(), room) == text.len() => Cow::Borrowed(text),
        0 => Cow::Borrowed(""),
        _ => Cow::Owned([&text[..fitting(text.chars(), room - 1)], "…"].concat()),
    }
}

/// The text in at most `room` cells, with `…` for its front.
pub fn cut_front(text: &str, room: usize) -> Cow<'_, str> {
    match cut_end(text, room) {
        Cow::Owned(_) => {
            Cow::Owned(["…", &text[text.len() - fitting(text.chars().rev(), room - 1)..]].concat())
        }
        whole => whole,
    }
}

/// Appends the text and the spaces that make it `width` cells.
pub fn pad(text: &str, width: usize, out: &mut String) {
    out.push_str(text);
    out.extend(std::iter::repeat_n(' ', width.saturating_sub(cells(text))));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;

    #[test]
    fn controls_never_pass() {
        for (text, wanted) in [
            ("echo  two  spaces", "echo  two  spaces"),
            ("make \\\n    test\r\n", "make \\ test"),
            ("\n# why\r\n\n  rm\ta", "# why ↵ rm a"),
            ("a\x1b[2Jb\u{9b}c\u{202e}d", "a\u{fffd}[2Jb\u{fffd}c\u{fffd}d"),
            ("é 漢 🦀", "é 漢 🦀"),
            ("###[error] ##VSO[a] #[b] ## [c]", r"##\#[error] #\#VSO[a] #[b] ## [c]"),
        ] {
            assert_eq!([harmless_command(text), harmless(text)], [wanted, &wanted.replace("↵ ", "")]);
        }
    }

    #[test]
    fn cut_text_fits_and_wastes_at_most_a_cell() {
        let mut random = Random(2);
        for _ in 0..5_000 {
            let text = random.text(&["a", "é", "e\u{301}", "漢", "🦀", "/"], 20);
            let room = random.below(30);
            for cut in [cut_end(&text, room), cut_front(&text, room)] {
                let wanted = room.min(cells(&text));
                assert!(cells(&cut) <= wanted && cells(&cut) + 1 >= wanted, "{text} in {room}: {cut}");
            }
        }
    }
}
