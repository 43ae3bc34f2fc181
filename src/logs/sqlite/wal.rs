//! The write-ahead log: which pages it holds as of its last commit. Only their offsets are kept.

use super::{be32, read_at};
use std::collections::HashMap;
use std::fs::File;
use std::io;

const HEADER: usize = 32;
const FRAME_HEADER: usize = 24;
/// The last bit says in which byte order the checksums read their words.
const MAGIC: u32 = 0x377f_0682;
pub const LARGEST_FRAME: usize = FRAME_HEADER + (1 << 16);

/// It changes whenever the log is started over.
#[derive(Clone, Copy, PartialEq)]
pub struct Header([u8; HEADER]);

#[derive(Default)]
pub struct Wal {
    pub(super) header: Option<Header>,
    /// Where the last commit ends, and the running checksum there.
    pub(super) end: u64,
    checksum: [u32; 2],
    /// The offset of each page, as of the commit that is being read and in those after it.
    pages: HashMap<u32, u64>,
    newer: HashMap<u32, u64>,
    /// The page and checksum of each valid frame after `end`, so that a long transaction is read only once.
    pub(super) tail: Vec<(u32, [u32; 2])>,
}

impl Header {
    /// A log without a valid header counts as empty.
    pub fn read(file: Option<&File>) -> io::Result<Option<Header>> {
        let mut header = Header([0; HEADER]);
        let Some(file) = file else { return Ok(None) };
        let is_valid = read_at(file, 0, &mut header.0)?
            && be32(&header.0, 0).is_some_and(|magic| magic & !1 == MAGIC)
            && super::is_page_size(header.page_size())
            && header.sum([0, 0], &header.0[..24]) == stored_checksum(&header.0);
        Ok(is_valid.then_some(header))
    }

    pub fn page_size(self) -> usize {
        be32(&self.0, 8).unwrap_or(0) as usize
    }

    fn sum(self, start: [u32; 2], bytes: &[u8]) -> [u32; 2] {
        let is_big_endian = self.0[3] & 1 == 1;
        let word = |bytes| if is_big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) };
        bytes.as_chunks::<4>().0.as_chunks::<2>().0.iter().fold(start, |[first, second], &[a, b]| {
            let first = first.wrapping_add(word(a)).wrapping_add(second);
            [first, second.wrapping_add(word(b)).wrapping_add(first)]
        })
    }
}

/// Both kinds of header end in one.
fn stored_checksum(header: &[u8]) -> [u32; 2] {
    [8, 4].map(|back| be32(header, header.len() - back).unwrap_or(0))
}

impl Wal {
    pub(super) fn new(header: Option<Header>) -> Wal {
        let checksum = header.map_or([0, 0], |header| stored_checksum(&header.0));
        Wal { header, end: HEADER as u64, checksum, ..Wal::default() }
    }

    /// Where the page is, if the commit that is being read has it here.
    pub(super) fn offset_of(&self, page: u32) -> Option<u64> {
        self.pages.get(&page).copied()
    }

    pub(super) fn has_newer(&self, page: u32) -> bool {
        self.newer.contains_key(&page)
    }

    /// Goes on to the last commit that `extend` found, and returns whether that is another.
    pub(super) fn advance(&mut self) -> bool {
        let has_newer = !self.newer.is_empty();
        self.pages.extend(std::mem::take(&mut self.newer));
        has_newer
    }

    /// Finds the commits since the last call.
    pub(super) fn extend(&mut self, file: Option<&File>, buffer: &mut [u8]) -> io::Result<()> {
        let (Some(header), Some(file)) = (self.header, file) else { return Ok(()) };
        let frame = &mut buffer[..FRAME_HEADER + header.page_size()];
        let length = frame.len() as u64;
        // A writer goes over the tail from its start after a rollback, and up to its end to mend checksums.
        for number in [0, self.tail.len().saturating_sub(1)] {
            let Some(&(_, checksum)) = self.tail.get(number) else { break };
            let start = &mut frame[..FRAME_HEADER];
            if !read_at(file, self.end + number as u64 * length, start)? || stored_checksum(start) != checksum
            {
                self.tail.clear();
            }
        }
        let mut at = self.end + self.tail.len() as u64 * length;
        let mut checksum = self.tail.last().map_or(self.checksum, |&(_, checksum)| checksum);
        // Frames of an earlier round have other salts.
        while read_at(file, at, frame)? && frame[8..16] == header.0[16..24] {
            checksum = header.sum(header.sum(checksum, &frame[..8]), &frame[FRAME_HEADER..]);
            if checksum != stored_checksum(&frame[..FRAME_HEADER]) {
                break;
            }
            self.tail.push((be32(frame, 0).unwrap_or(0), checksum));
            at += length;
            let ends_commit = be32(frame, 4) != Some(0);
            if ends_commit {
                let offsets = (self.end + FRAME_HEADER as u64..).step_by(frame.len());
                self.newer.extend(self.tail.drain(..).map(|(page, _)| page).zip(offsets));
                (self.end, self.checksum) = (at, checksum);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
#[path = "wal_tests.rs"]
mod tests;
