//! Marks a record's structure, 64 bytes at a time, and finds where it ends.

use super::MAX_DEPTH;
use super::masks::{Masks, OverMasks};

/// The structure of 64 bytes: quotes that are not escaped, and brackets that are not in a string.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    pub quotes: u64,
    pub opens: u64,
    pub closes: u64,
}

impl Block {
    /// Follows the brackets from `depth`, and returns the position past the one that brings it to 0.
    #[inline(always)]
    pub fn descend(self, depth: &mut usize) -> Option<usize> {
        let closed = self.closes.count_ones() as usize;
        if closed >= *depth {
            let mut closes = self.closes;
            for count in 1..=closed {
                let at = closes.trailing_zeros();
                if *depth + (self.opens & !(!0 << at)).count_ones() as usize == count {
                    return Some(at as usize + 1);
                }
                closes &= closes - 1;
            }
        }
        *depth = *depth + self.opens.count_ones() as usize - closed;
        None
    }
}

#[derive(Debug, PartialEq)]
pub enum Extent {
    /// The brackets close after this many bytes.
    Closed(usize),
    /// The line ends first, or the nesting may be over the limit.
    Suspect,
    /// The bytes run out first.
    Unfinished,
}

/// Indexes the record that starts with the bracket at `bytes[0]`.
pub struct Index<'a> {
    pub bytes: &'a [u8],
    pub blocks: &'a mut Vec<Block>,
    /// The record is known to be valid, so nothing in it is suspect.
    pub trusted: bool,
}

impl OverMasks for Index<'_> {
    type Output = Extent;

    #[inline(always)]
    fn run(self, classify: impl Fn(&[u8; 64]) -> Masks) -> Extent {
        let (whole, rest) = self.bytes.as_chunks::<64>();
        let mut padded;
        let mut strings = Strings::default();
        let mut depth = 0;
        self.blocks.clear();
        for number in 0..=whole.len() {
            let masks = classify(match whole.get(number) {
                Some(bytes) => bytes,
                None => {
                    padded = [b' '; 64];
                    padded[..rest.len()].copy_from_slice(rest);
                    &padded
                }
            });
            let block = strings.structure(masks);
            self.blocks.push(block);
            let end = block.descend(&mut depth);
            // A block opens at most 64 levels, so the exact limit is left to the strict reader.
            if end.is_some() || masks.line_ends != 0 || depth > MAX_DEPTH - 64 {
                let line_end = masks.line_ends.trailing_zeros() as usize;
                match end {
                    Some(end) if self.trusted || end <= line_end => return Extent::Closed(number * 64 + end),
                    _ if self.trusted => {}
                    _ => return Extent::Suspect,
                }
            }
        }
        Extent::Unfinished
    }
}

/// What one block must know of the blocks before it.
#[derive(Default)]
struct Strings {
    /// 1 if the last block ended in a backslash that escapes this block's first byte.
    escape: u64,
    /// All ones if the last block ended inside a string.
    inside: u64,
}

impl Strings {
    #[inline(always)]
    fn structure(&mut self, masks: Masks) -> Block {
        let quotes = masks.quotes & !self.escaped(masks.backslashes);
        // A running XOR of the quotes is set from each opening quote up to its closing one.
        let inside =
            [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, shift| bits ^ bits << shift) ^ self.inside;
        self.inside = (inside as i64 >> 63) as u64;
        Block { quotes, opens: masks.opens & !inside, closes: masks.closes & !inside }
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
