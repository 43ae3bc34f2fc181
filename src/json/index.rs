//! Marks a record's commas and brackets, 64 bytes at a time, and pairs the brackets.

use super::MAX_DEPTH;
use super::masks::{Masks, OverMasks, with_best_kernel};

/// The signs of one record: its commas and brackets outside strings. All else lies between two of them.
#[derive(Default)]
pub struct Index {
    /// Their positions. The vectors are kept at their longest, and `count` of each is in use.
    signs: Vec<u32>,
    /// For an opening bracket, the number of the sign after its closing one; for any other sign, its own.
    past: Vec<u32>,
    count: usize,
    open: Vec<u32>,
}

impl Index {
    pub fn signs(&self) -> (&[u32], &[u32]) {
        (&self.signs[..self.count], &self.past[..self.count])
    }

    /// Marks the signs up to the end of the line, and returns where that is.
    pub fn mark(&mut self, bytes: &[u8], one_line: bool) -> Option<usize> {
        let line_ends = if one_line { !0 } else { 0 };
        let (end, count) = with_best_kernel(Marking { bytes, signs: &mut self.signs, line_ends });
        self.count = count;
        end
    }

    /// Pairs the marked brackets, and says whether `line` is exactly one object within the limit of depth.
    pub fn pair(&mut self, line: &[u8]) -> bool {
        if line.first() != Some(&b'{') {
            return false;
        }
        if self.past.len() < self.count {
            self.past.resize(self.count, 0);
        }
        self.open.clear();
        let past = &mut self.past[..self.count];
        for (number, &at) in self.signs[..self.count].iter().enumerate() {
            past[number] = number as u32;
            match line[at as usize] | 0x20 {
                b',' => {}
                b'{' if self.open.len() < MAX_DEPTH => self.open.push(number as u32),
                b'{' => return false,
                _ => {
                    let Some(opener) = self.open.pop() else { return false };
                    past[opener as usize] = number as u32 + 1;
                    if opener == 0 {
                        return at as usize + 1 == line.len();
                    }
                }
            }
        }
        false
    }

    /// Indexes a record that the strict reader has passed, on any number of lines.
    pub fn of_valid(&mut self, record: &[u8]) {
        self.mark(record, false);
        self.pair(record);
    }
}

pub struct Marking<'a> {
    pub bytes: &'a [u8],
    pub signs: &'a mut Vec<u32>,
    /// All ones if the end of the line ends the marking.
    pub line_ends: u64,
}

impl OverMasks for Marking<'_> {
    /// The end of the line, and how many signs there are.
    type Output = (Option<usize>, usize);

    #[inline(always)]
    fn run(self, classify: impl Fn(&[u8; 64]) -> Masks) -> Self::Output {
        let (whole, rest) = self.bytes.as_chunks::<64>();
        let mut state =
            State { signs: self.signs, count: 0, escape: 0, inside: 0, line_ends: self.line_ends };
        for (number, block) in whole.iter().enumerate() {
            if let Some(end) = state.block(number * 64, classify(block)) {
                return (Some(end), state.count);
            }
        }
        let mut padded = [b' '; 64];
        padded[..rest.len()].copy_from_slice(rest);
        (state.block(whole.len() * 64, classify(&padded)), state.count)
    }
}

/// What one block must know of the blocks before it.
struct State<'a> {
    signs: &'a mut Vec<u32>,
    count: usize,
    /// 1 if the last block ended in a backslash that escapes this block's first byte.
    escape: u64,
    /// All ones if the last block ended inside a string.
    inside: u64,
    line_ends: u64,
}

impl State<'_> {
    /// Returns where the line ends, if that is in this block.
    #[inline(always)]
    fn block(&mut self, start: usize, masks: Masks) -> Option<usize> {
        let quotes = masks.quotes & !self.escaped(masks.backslashes);
        // Most blocks lie wholly inside a string.
        if quotes | masks.line_ends | !self.inside == 0 {
            return None;
        }
        // A running XOR of the quotes is set from each opening quote up to its closing one.
        let inside =
            [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, shift| bits ^ bits << shift) ^ self.inside;
        self.inside = (inside as i64 >> 63) as u64;
        let line_ends = masks.line_ends & self.line_ends;
        self.push(start as u32, masks.signs & !inside & line_ends.wrapping_sub(1) & !line_ends);
        (line_ends != 0).then(|| start + line_ends.trailing_zeros() as usize)
    }

    /// Writes several at a time, wanted or not: a loop that ends at a varying count is mispredicted.
    #[inline(always)]
    fn push(&mut self, start: u32, mut bits: u64) {
        const AT_ONCE: usize = 6;
        if self.signs.len() < self.count + 64 + AT_ONCE {
            self.signs.resize(self.count + 4096, 0);
        }
        let slots = &mut self.signs[self.count..][..64 + AT_ONCE];
        self.count += bits.count_ones() as usize;
        for slots in slots.chunks_exact_mut(AT_ONCE) {
            for slot in slots {
                *slot = start.wrapping_add(bits.trailing_zeros());
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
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
