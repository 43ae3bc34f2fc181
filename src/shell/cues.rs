//! Finds any of some hundred short strings in one pass over a text.

use std::ops::Range;

use super::run_length;

pub struct Cues<T> {
    cues: Vec<(&'static str, T)>,
    /// The cues are in 64 groups of this many.
    group: usize,
    /// For each of a cue's first four bytes: a bit per group that has a cue with that byte there.
    allowed: [[u64; 256]; 4],
}

impl<T: Copy> Cues<T> {
    /// A cue that passes the test is also found in capitals.
    pub fn new(mut cues: Vec<(&'static str, T)>, ignores_case: fn(T) -> bool) -> Cues<T> {
        // Cues that start alike share a group, which then allows few other bytes.
        cues.sort_by_key(|&(cue, _)| (cue.len() < 4, cue));
        let (group, mut allowed) = (cues.len().div_ceil(64), [[0; 256]; 4]);
        for (index, &(cue, meaning)) in cues.iter().enumerate() {
            let bit = 1 << (index / group);
            for (place, table) in allowed.iter_mut().enumerate() {
                let Some(&byte) = cue.as_bytes().get(place) else {
                    table.iter_mut().for_each(|bits| *bits |= bit);
                    continue;
                };
                table[usize::from(byte)] |= bit;
                if ignores_case(meaning) {
                    table[usize::from(byte.to_ascii_uppercase())] |= bit;
                }
            }
        }
        Cues { cues, group, allowed }
    }

    /// Calls `each` with every cue that the text may hold, its meaning and its place. Letters match in either case.
    pub fn find(&self, text: &[u8], mut each: impl FnMut(&'static str, T, usize)) {
        let mut next = 0;
        while let Some((at, mut groups)) = self.next_candidate(text, next) {
            next = at + 1;
            while groups != 0 {
                let first = groups.trailing_zeros() as usize * self.group;
                for &(cue, meaning) in self.cues[first..].iter().take(self.group) {
                    if text[at..].get(..cue.len()).is_some_and(|it| it.eq_ignore_ascii_case(cue.as_bytes())) {
                        each(cue, meaning, at);
                    }
                }
                groups &= groups - 1;
            }
        }
    }

    /// Where a cue may start next, and in which groups. Inlined, this loop would lose its registers.
    #[inline(never)]
    fn next_candidate(&self, text: &[u8], from: usize) -> Option<(usize, u64)> {
        // The groups whose first one, two and three bytes end at the last byte.
        let mut begun = [0; 3];
        for (offset, &byte) in text[from..].iter().enumerate() {
            let [first, second, third, fourth] =
                [0, 1, 2, 3].map(|place| self.allowed[place][usize::from(byte)]);
            if begun[2] & fourth != 0 {
                return Some((from + offset - 3, begun[2] & fourth));
            }
            begun = [first, begun[0] & second, begun[1] & third];
        }
        None
    }
}

/// The runs of at least `least` bytes that pass the test. Most bytes are never looked at.
pub fn long_runs(
    text: &str,
    least: usize,
    belongs: impl Fn(u8) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut start) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        while let Some(gap) = bytes.get(start..start + least)?.iter().rposition(|&byte| !belongs(byte)) {
            start += gap + 1;
        }
        let end = start + run_length(&bytes[start..], &belongs);
        Some(std::mem::replace(&mut start, end)..end)
    })
}
