//! Finds the signs of a buffer, 64 bytes at a time: commas and brackets outside strings, and line ends.
//! Everything else in a record lies between two signs.

use super::{MAX_DEPTH, ends_line};
use crate::base::masks::{Masks, OverMasks, with_best_kernel};
use std::ops::Range;

/// Room for signs is made for this many blocks at a time.
const STRETCH: usize = 32;

/// One value's signs, in order.
#[derive(Clone, Copy)]
pub struct Signs<'a> {
    pub places: &'a [u32],
    /// For an opening bracket, how many signs later its closing one is passed; 0 for any other sign.
    pub spans: &'a [u32],
}

impl Signs<'_> {
    /// The position after the value.
    pub fn end(self) -> usize {
        self.places[self.places.len() - 1] as usize + 1
    }
}

#[derive(Default)]
pub struct Index {
    /// It is kept at its longest, and `unread` is what is left to take.
    places: Vec<u32>,
    unread: Range<usize>,
    /// Of the last object that was paired.
    spans: Vec<u32>,
}

impl Index {
    /// Without `by_lines`, a line end is white space like any other.
    pub fn mark(&mut self, bytes: &[u8], by_lines: bool) {
        self.unread = 0..with_best_kernel(Marking { bytes, places: &mut self.places, by_lines });
        self.spans.resize(self.places.len(), 0);
    }

    /// Pairs the brackets of the object at `start` and returns its signs,
    /// unless the line or the bytes end first or it is nested too deep.
    pub fn pair(&mut self, bytes: &[u8], start: usize) -> Option<Signs<'_>> {
        self.pass(start);
        let places = &self.places[self.unread.clone()];
        let spans = &mut self.spans[..places.len()];
        places.first().filter(|&&first| first as usize == start && bytes[start] == b'{')?;
        // Until it closes, an open bracket's span holds the number of the one around it.
        let (mut innermost, mut depth) = (0, 1);
        for number in 1..places.len() {
            let byte = bytes[places[number] as usize];
            spans[number] = 0;
            if byte == b',' {
                continue;
            }
            if byte | 0x20 == b'{' && depth < MAX_DEPTH {
                spans[number] = std::mem::replace(&mut innermost, number) as u32;
                depth += 1;
            } else if byte | 0x20 == b'}' && depth > 1 {
                innermost =
                    std::mem::replace(&mut spans[innermost], (number + 1 - innermost) as u32) as usize;
                depth -= 1;
            } else {
                spans[0] = number as u32 + 1;
                self.unread.start += number;
                return (byte == b'}')
                    .then(|| Signs { places: &places[..=number], spans: &spans[..=number] });
            }
        }
        None
    }

    /// Where the line that `start` is in ends.
    pub fn line_end(&mut self, bytes: &[u8], start: usize) -> Option<usize> {
        self.pass(start);
        self.places[self.unread.clone()].iter().map(|&at| at as usize).find(|&at| ends_line(bytes[at]))
    }

    #[inline(always)]
    fn pass(&mut self, position: usize) {
        self.unread.start +=
            self.places[self.unread.clone()].iter().take_while(|&&at| (at as usize) < position).count();
    }
}

pub struct Marking<'a> {
    pub bytes: &'a [u8],
    pub places: &'a mut Vec<u32>,
    pub by_lines: bool,
}

impl OverMasks for Marking<'_> {
    /// How many signs there are.
    type Output = usize;

    #[inline(always)]
    fn run<const N: usize>(
        self,
        classify: impl Fn(&[u8; 64]) -> Masks,
        running_xor: impl Fn(u64) -> u64,
        take_bits: impl Fn(&mut u64) -> [u32; N],
    ) -> usize {
        let (whole, rest) = self.bytes.as_chunks::<64>();
        let mut padded = [[b' '; 64]];
        padded[0][..rest.len()].copy_from_slice(rest);
        let mut state = State { escape: 0, outside: !0, line_ends: if self.by_lines { !0 } else { 0 } };
        let (mut count, mut start) = (0, 0);
        for stretch in whole.chunks(STRETCH).chain([&padded[..]]) {
            if self.places.len() < count + 64 * STRETCH + N {
                grow(self.places, count + 128 * STRETCH);
            }
            let places = &mut self.places[..];
            for block in stretch {
                if let Some(mut bits) = state.signs(classify(block), &running_xor) {
                    let mut next = count;
                    count += bits.count_ones() as usize;
                    // Several at a time, wanted or not: a loop that ends at a varying count is mispredicted.
                    loop {
                        places[next..next + N].copy_from_slice(&take_bits(&mut bits).map(|bit| start + bit));
                        if bits == 0 {
                            break;
                        }
                        next += N;
                    }
                }
                start += 64;
            }
        }
        count
    }
}

#[cold]
fn grow(places: &mut Vec<u32>, length: usize) {
    places.resize(length, 0);
}

/// What one block must know of the blocks before it.
struct State {
    /// 1 if the last block ended in a backslash that escapes this block's first byte.
    escape: u64,
    /// All ones if the last block ended outside a string.
    outside: u64,
    /// All ones if line ends are signs.
    line_ends: u64,
}

impl State {
    /// A bit for each sign of the next block, unless it lies wholly inside a string, as most do.
    #[inline(always)]
    fn signs(&mut self, masks: Masks, running_xor: impl Fn(u64) -> u64) -> Option<u64> {
        let stops = masks.stops & !self.escaped(masks.backslashes);
        if stops | self.outside == 0 {
            return None;
        }
        // A running XOR of the quotes is set from each opening quote up to its closing one.
        let mut outside = running_xor(stops & masks.quotes) ^ self.outside;
        let line_ends = stops & !masks.quotes;
        // A torn string ends with its line.
        while line_ends & !outside != 0 {
            outside ^= !0 << (line_ends & !outside).trailing_zeros();
        }
        self.outside = (outside as i64 >> 63) as u64;
        Some(masks.signs & outside | line_ends & self.line_ends)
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
