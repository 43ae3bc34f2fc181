//! Finds the signs of a buffer, 64 bytes at a time: commas and brackets outside strings, and line ends.
//! Everything else in a record lies between two signs.

use super::masks::{Masks, OverMasks, with_best_kernel};
use super::{MAX_DEPTH, ends_line};
use std::ops::Range;

/// Signs are listed this many at a time, wanted or not: a loop that ends at a varying count is mispredicted.
const AT_ONCE: usize = 4;

#[derive(Clone, Copy, Default)]
pub struct Sign {
    pub at: u32,
    /// For an opening bracket, how many signs later its closing one is passed; 0 for any other sign.
    pub span: u32,
}

#[derive(Default)]
pub struct Index {
    /// It is kept at its longest, and `unread` is what is left to take.
    signs: Vec<Sign>,
    unread: Range<usize>,
}

impl Index {
    /// Without `by_lines`, a line end is white space like any other.
    pub fn mark(&mut self, bytes: &[u8], by_lines: bool) {
        self.unread = 0..with_best_kernel(Marking { bytes, signs: &mut self.signs, by_lines });
    }

    /// Pairs the brackets of the object at `start` and returns its signs,
    /// unless the line or the bytes end first or it is nested too deep.
    pub fn pair(&mut self, bytes: &[u8], start: usize) -> Option<&[Sign]> {
        self.pass(start);
        let signs = &mut self.signs[self.unread.clone()];
        signs.first().filter(|first| first.at as usize == start && bytes[start] == b'{')?;
        // Until it closes, an open bracket's span holds the number of the one around it.
        let (mut innermost, mut depth) = (0, 1);
        for number in 1..signs.len() {
            let byte = bytes[signs[number].at as usize];
            if byte == b',' {
                continue;
            }
            if byte | 0x20 == b'{' && depth < MAX_DEPTH {
                signs[number].span = std::mem::replace(&mut innermost, number) as u32;
                depth += 1;
            } else if byte | 0x20 == b'}' && depth > 1 {
                innermost =
                    std::mem::replace(&mut signs[innermost].span, (number + 1 - innermost) as u32) as usize;
                depth -= 1;
            } else {
                signs[0].span = number as u32 + 1;
                self.unread.start += number;
                return (byte == b'}').then(|| &signs[..=number]);
            }
        }
        None
    }

    /// Where the line that `start` is in ends.
    pub fn line_end(&mut self, bytes: &[u8], start: usize) -> Option<usize> {
        self.pass(start);
        self.signs[self.unread.clone()].iter().map(|sign| sign.at as usize).find(|&at| ends_line(bytes[at]))
    }

    fn pass(&mut self, position: usize) {
        self.unread.start +=
            self.signs[self.unread.clone()].iter().take_while(|sign| (sign.at as usize) < position).count();
    }
}

pub struct Marking<'a> {
    pub bytes: &'a [u8],
    pub signs: &'a mut Vec<Sign>,
    pub by_lines: bool,
}

impl OverMasks for Marking<'_> {
    /// How many signs there are.
    type Output = usize;

    #[inline(always)]
    fn run(self, classify: impl Fn(&[u8; 64]) -> Masks, running_xor: impl Fn(u64) -> u64) -> usize {
        let (whole, rest) = self.bytes.as_chunks::<64>();
        let mut padded = [b' '; 64];
        padded[..rest.len()].copy_from_slice(rest);
        let mut state = State {
            signs: std::mem::take(self.signs),
            count: 0,
            escape: 0,
            outside: !0,
            line_ends: if self.by_lines { !0 } else { 0 },
        };
        for (number, block) in whole.iter().enumerate() {
            state.block(number, classify(block), &running_xor);
        }
        state.block(whole.len(), classify(&padded), &running_xor);
        *self.signs = state.signs;
        state.count as usize
    }
}

/// What one block must know of the blocks before it.
struct State {
    signs: Vec<Sign>,
    count: u32,
    /// 1 if the last block ended in a backslash that escapes this block's first byte.
    escape: u64,
    /// All ones if the last block ended outside a string.
    outside: u64,
    /// All ones if line ends are signs.
    line_ends: u64,
}

impl State {
    #[inline(always)]
    fn block(&mut self, number: usize, masks: Masks, running_xor: impl Fn(u64) -> u64) {
        let stops = masks.stops & !self.escaped(masks.backslashes);
        // Most blocks lie wholly inside a string.
        if stops | self.outside == 0 {
            return;
        }
        // A running XOR of the quotes is set from each opening quote up to its closing one.
        let mut outside = running_xor(stops & masks.quotes) ^ self.outside;
        let line_ends = stops & !masks.quotes;
        // A torn string ends with its line.
        while line_ends & !outside != 0 {
            outside ^= !0 << (line_ends & !outside).trailing_zeros();
        }
        self.outside = (outside as i64 >> 63) as u64;
        self.list(number as u32 * 64, masks.signs & outside | line_ends & self.line_ends);
    }

    #[inline(always)]
    fn list(&mut self, start: u32, mut bits: u64) {
        let mut next = self.count;
        self.count += bits.count_ones();
        loop {
            let Some(slots) = self.signs.get_mut(next as usize..next as usize + AT_ONCE) else {
                self.signs = grown(std::mem::take(&mut self.signs));
                continue;
            };
            for slot in slots {
                *slot = Sign { at: start + bits.trailing_zeros(), span: 0 };
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                return;
            }
            next += AT_ONCE as u32;
        }
    }

    /// The bytes that follow an odd run of backslashes. The subtraction carries through each run,
    /// which leaves its parity in the bit after it.
    #[inline(always)]
    fn escaped(&mut self, backslashes: u64) -> u64 {
        const ODD_BITS: u64 = 0xaaaa_aaaa_aaaa_aaaa;
        let starts = backslashes & !self.escape;
        let codes = (starts << 1 | ODD_BITS).wrapping_sub(starts) ^ ODD_BITS;
        let escaped = codes ^ (backslashes | self.escape);
        self.escape = (codes & backslashes) >> 63;
        escaped
    }
}

#[cold]
fn grown(mut signs: Vec<Sign>) -> Vec<Sign> {
    signs.resize(signs.len() + 1024, Sign::default());
    signs
}
