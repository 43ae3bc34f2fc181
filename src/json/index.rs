//! Marks a record's commas and brackets, 64 bytes at a time, and pairs the brackets.

use super::MAX_DEPTH;
use super::masks::{Masks, OverMasks, with_best_kernel};

/// The signs of one record: its commas and brackets outside strings. All else lies between two of them.
#[derive(Default)]
pub struct Index {
    /// Their positions. It is kept at its longest, and as many are in use as there are `spans`.
    signs: Vec<u32>,
    /// For an opening bracket, how many signs later its closing one is passed; 0 for any other sign.
    spans: Vec<u32>,
}

impl Index {
    pub fn signs(&self) -> (&[u32], &[u32]) {
        (&self.signs[..self.spans.len()], &self.spans)
    }

    /// Marks the signs, with `one_line` up to the end of the line, and returns where that is.
    pub fn mark(&mut self, bytes: &[u8], one_line: bool) -> Option<usize> {
        let (end, count) = with_best_kernel(Marking { bytes, signs: &mut self.signs, one_line });
        self.spans.clear();
        self.spans.resize(count, 0);
        end
    }

    /// Pairs the marked brackets, and says whether `line` is exactly one object within the limit of depth.
    pub fn pair(&mut self, line: &[u8]) -> bool {
        let spans = &mut self.spans[..];
        // Until it closes, an open bracket's span holds the number of the one around it.
        let (mut innermost, mut depth) = (0, 0);
        for (number, &at) in self.signs[..spans.len()].iter().enumerate() {
            match line.get(at as usize) {
                Some(b',') => {}
                Some(b'{' | b'[') if depth < MAX_DEPTH => {
                    spans[number] = std::mem::replace(&mut innermost, number as u32);
                    depth += 1;
                }
                Some(b'}' | b']') if depth > 0 => {
                    innermost =
                        std::mem::replace(&mut spans[innermost as usize], number as u32 + 1 - innermost);
                    depth -= 1;
                    if depth == 0 {
                        return line[0] == b'{' && at as usize + 1 == line.len();
                    }
                }
                _ => break,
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
    pub one_line: bool,
}

impl OverMasks for Marking<'_> {
    /// The end of the line, and how many signs there are.
    type Output = (Option<usize>, usize);

    #[inline(always)]
    fn run(self, classify: impl Fn(&[u8; 64]) -> Masks, running_xor: impl Fn(u64) -> u64) -> Self::Output {
        let (whole, rest) = self.bytes.as_chunks::<64>();
        let mut state = State { count: 0, escape: 0, outside: !0, one_line: self.one_line };
        let mut start = 0;
        // Room is made for a stretch of blocks at a time, which keeps that out of the inner loop.
        for stretch in whole.chunks(STRETCH) {
            let signs = room(self.signs, state.count);
            for block in stretch {
                if let Some(end) = state.block(start, classify(block), &running_xor, signs) {
                    return (Some(end), state.count);
                }
                start += 64;
            }
        }
        let mut padded = [b' '; 64];
        padded[..rest.len()].copy_from_slice(rest);
        let signs = room(self.signs, state.count);
        (state.block(start, classify(&padded), &running_xor, signs), state.count)
    }
}

const STRETCH: usize = 64;
/// Signs are written this many at a time, wanted or not: a loop that ends at a varying count is mispredicted.
const AT_ONCE: usize = 4;

#[inline(always)]
fn room(signs: &mut Vec<u32>, count: usize) -> &mut [u32] {
    if signs.len() < count + STRETCH * 64 + AT_ONCE {
        signs.resize(count + 2 * STRETCH * 64, 0);
    }
    signs
}

/// What one block must know of the blocks before it.
struct State {
    count: usize,
    /// 1 if the last block ended in a backslash that escapes this block's first byte.
    escape: u64,
    /// All ones if the last block ended outside a string.
    outside: u64,
    one_line: bool,
}

impl State {
    /// Returns where the line ends, if that is in this block.
    #[inline(always)]
    fn block(
        &mut self,
        start: u32,
        masks: Masks,
        running_xor: impl Fn(u64) -> u64,
        signs: &mut [u32],
    ) -> Option<usize> {
        let quotes = masks.quotes & !self.escaped(masks.backslashes);
        // Most blocks lie wholly inside a string.
        if quotes | masks.line_ends | self.outside == 0 {
            return None;
        }
        // A running XOR of the quotes is set from each opening quote up to its closing one.
        let outside = running_xor(quotes) ^ self.outside;
        self.outside = (outside as i64 >> 63) as u64;
        if masks.line_ends != 0 && self.one_line {
            let end = masks.line_ends.trailing_zeros();
            self.push(start, masks.signs & outside & !(!0 << end), signs);
            return Some((start + end) as usize);
        }
        self.push(start, masks.signs & outside, signs);
        None
    }

    #[inline(always)]
    fn push(&mut self, start: u32, mut bits: u64, signs: &mut [u32]) {
        let mut next = self.count;
        self.count += bits.count_ones() as usize;
        loop {
            for slot in &mut signs[next..next + AT_ONCE] {
                *slot = start + bits.trailing_zeros();
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                return;
            }
            next += AT_ONCE;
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
