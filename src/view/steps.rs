//! Fits a command into a line step by step, so that a `git push` at its end is still seen.

use crate::base::terminal::{cells, cut_end};
use std::borrow::Cow;
use std::ops::Range;

/// What stands for a line break in a command that has been put on one line.
const BREAK: &str = "↵";
/// What is left of a here-document's body, with the line breaks around it.
const BODY: &str = "↵ … ↵";
/// A step keeps its first two words, or this many cells of them.
const LONGEST_HEAD: usize = 12;

struct Step {
    place: Range<usize>,
    cells: usize,
    /// Of those, how many it keeps in any case.
    least: usize,
    /// The cells between the step before and this one.
    gap: usize,
    /// It stands for the steps that have no room for their first words.
    is_rest: bool,
}

/// The command, which is on one line, in at most `room` cells.
pub fn fit(command: &str, room: usize) -> Cow<'_, str> {
    if command.len() <= room || cells(command) <= room {
        return command.into();
    }
    let mut steps = measure(command);
    if steps.len() < 2 || !merge_until_heads_fit(&mut steps, room) {
        return cut_end(command, room);
    }
    // The steps that lack least go first, so what they leave of their share goes to the longer ones.
    let mut spare = room - steps.iter().map(|step| step.gap + step.least).sum::<usize>();
    steps.sort_by_key(|step| (step.is_rest, step.cells - step.least));
    let sharers = steps.iter().filter(|step| !step.is_rest).count();
    let mut cuts = Vec::with_capacity(steps.len());
    for (served, step) in steps.iter().enumerate() {
        let cut =
            cut_end(&command[step.place.clone()], step.least + spare / sharers.saturating_sub(served).max(1));
        spare = spare + step.least - cells(&cut);
        cuts.push((step.place.clone(), cut));
    }
    cuts.sort_by_key(|(place, _)| place.start);
    let (mut out, mut done) = (String::new(), 0);
    for (place, cut) in cuts {
        out.extend([&command[done..place.start], &cut]);
        done = place.end;
    }
    out.into()
}

fn measure(command: &str) -> Vec<Step> {
    let mut done = 0;
    let step = |place: Range<usize>| {
        let text = &command[place.clone()];
        let head = text.match_indices(' ').nth(1).map_or(text, |(at, _)| &text[..at]);
        let gap = cells(&command[std::mem::replace(&mut done, place.end)..place.start]);
        let whole = cells(text);
        Step { place, cells: whole, least: whole.min(cells(head).min(LONGEST_HEAD) + 1), gap, is_rest: false }
    };
    split(command).into_iter().map(step).collect()
}

/// Where there is no room for every step's first words, the steps after the first become one, of which
/// only `…` need be left. A command builds up to its end, so that is kept. False if even that is too long.
fn merge_until_heads_fit(steps: &mut Vec<Step>, room: usize) -> bool {
    let mut needed: usize = steps.iter().map(|step| step.gap + step.least).sum();
    let mut end = 1;
    while needed > room && end + 1 < steps.len() {
        let step = &steps[end];
        needed -= if end == 1 { step.least.saturating_sub(1) } else { step.gap + step.least };
        end += 1;
    }
    if end > 1 {
        steps[1].cells += steps[2..end].iter().map(|step| step.gap + step.cells).sum::<usize>();
        steps[1].place.end = steps[end - 1].place.end;
        steps[1].least = steps[1].least.min(1);
        steps[1].is_rest = true;
        steps.drain(2..end);
    }
    needed <= room
}

/// The steps, which `&&`, `||`, `;` and line breaks part unless they are quoted or in a `$(…)`.
fn split(command: &str) -> Vec<Range<usize>> {
    let (bytes, mut steps) = (command.as_bytes(), Vec::new());
    let mut add = |start: usize, end: usize| {
        let text = command[start..end].trim_start();
        if !text.is_empty() {
            steps.push(end - text.len()..end - text.len() + text.trim_end().len());
        }
    };
    // What closes each quote or substitution that is open.
    let mut closers = Vec::new();
    let (mut start, mut at) = (0, 0);
    while at < bytes.len() {
        let (open, mut length) = (closers.last().copied(), 1);
        match (&bytes[at..], open) {
            ([byte, ..], Some(closer)) if *byte == closer => _ = closers.pop(),
            (_, Some(b'\'')) => {}
            ([b'\\', ..], _) => length = 2,
            ([b'$', b'(', ..], _) => {
                closers.push(b')');
                length = 2;
            }
            (_, Some(b'"')) => {}
            ([quote @ (b'"' | b'\''), ..], _) => closers.push(*quote),
            ([b'`', ..], _) if command[at + 1..].contains('`') => closers.push(b'`'),
            ([b'(', ..], Some(_)) => closers.push(b')'),
            (_, Some(_)) => {}
            ([b'#', ..], None) if at == 0 || bytes[at - 1] == b' ' => {
                length = command[at..].find(BREAK).unwrap_or(bytes.len() - at);
            }
            (rest, None) if rest.starts_with(BODY.as_bytes()) => length = BODY.len(),
            (rest, None) => {
                let separator = match rest {
                    [b'&', b'&', ..] | [b'|', b'|', ..] => 2,
                    [b';', ..] => 1,
                    _ if !rest.starts_with(BREAK.as_bytes()) => 0,
                    // A pipeline goes on after a line break.
                    _ if command[start..at].trim_end().ends_with('|') => 0,
                    _ => BREAK.len(),
                };
                if separator > 0 {
                    add(start, at);
                    (start, length) = (at + separator, separator);
                }
            }
        }
        at += length;
    }
    add(start, bytes.len());
    // A separator at the very end goes with the last step, so that the steps reach to the end.
    if let Some(last) = steps.last_mut() {
        last.end = bytes.len();
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;

    #[test]
    fn steps_are_parted_outside_quotes_and_pipelines() {
        for (command, wanted) in [
            ("a && b||c; d ↵ e;", &["a", "b", "c", "d", "e;"][..]),
            ("a | b 2>&1 | ↵ c && ↵ d", &["a | b 2>&1 | ↵ c", "d"]),
            (r#"a "b; \" c" 'd && \' ; e"#, &[r#"a "b; \" c" 'd && \'"#, "e"]),
            (r#"a "$(b "c; d")" $(e; (f)) `g; h`; i"#, &[r#"a "$(b "c; d")" $(e; (f)) `g; h`"#, "i"]),
            (r"find -exec a {} \; && b", &[r"find -exec a {} \;", "b"]),
            ("# it's; a note ↵ a $#; b", &["# it's; a note", "a $#", "b"]),
            ("cat <<EOF ↵ … ↵ EOF ↵ b", &["cat <<EOF ↵ … ↵ EOF", "b"]),
        ] {
            assert_eq!(split(command).into_iter().map(|step| &command[step]).collect::<Vec<_>>(), wanted);
        }
    }

    #[test]
    fn each_step_keeps_its_first_words_as_long_as_it_can() {
        let command = "git add src/a.rs src/b.rs && git commit -m 'Count once' && git push origin main";
        for (room, wanted) in [
            (79, command),
            (54, "git add src/a… && git commit -m 'C… && git push origi…"),
            (36, "git add… && git commit… && git push…"),
            (26, "git add… && … && git push…"),
            (20, "git add src/a.rs sr…"),
        ] {
            assert_eq!(fit(command, room), wanted);
        }
    }

    #[test]
    fn a_cut_command_fills_its_room() {
        let mut random = Random(15);
        let pieces =
            ["git ", "a", "long-word ", " && ", ";", " ↵ ", "|", "\"", "'", "$(", ")", "\\", "漢", " #", "…"];
        for _ in 0..5_000 {
            let (command, room) = (random.text(&pieces, 40), random.below(90));
            let (cut, wanted) = (fit(&command, room), room.min(cells(&command)));
            assert!(cells(&cut) <= wanted && cells(&cut) + 2 >= wanted, "{command} in {room}: {cut}");
        }
    }
}
