//! Reads a log backwards through one buffer. A line is a range of positions, so its length costs no memory.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

/// How much is read at a time.
pub const WINDOW: u64 = 64 * 1024;
/// A record with more than this outside its long strings is skipped.
pub const STRUCTURE_LIMIT: usize = 8 * 1024 * 1024;
/// Every key and type name that is looked for is shorter.
const LONG_STRING: usize = 128;

pub struct Tail<R> {
    source: R,
    pub length: u64,
    pub skipped_a_record: bool,
    buffer: Vec<u8>,
    /// The part of the log that the buffer holds.
    held: Range<u64>,
}

impl<R: Read + Seek> Tail<R> {
    pub fn new(mut source: R) -> io::Result<Self> {
        let length = source.seek(SeekFrom::End(0))?;
        Ok(Tail { source, length, skipped_a_record: false, buffer: Vec::new(), held: 0..0 })
    }

    /// The bytes in a range of at most `WINDOW`.
    #[inline]
    pub fn bytes(&mut self, range: Range<u64>) -> io::Result<&[u8]> {
        if range.start < self.held.start || range.end > self.held.end {
            let window = range.end.saturating_sub(WINDOW)..range.end;
            self.read(window.clone(), 0)?;
            self.held = window;
        }
        Ok(&self.buffer[(range.start - self.held.start) as usize..(range.end - self.held.start) as usize])
    }

    /// Whether it starts or ends in UTF-16, which Windows PowerShell's `>` and `>>` write.
    pub fn is_utf16(&mut self) -> io::Result<bool> {
        const SAMPLE: u64 = 16;
        let is_wide = |bytes: &[u8]| {
            let nuls = |from| bytes.iter().skip(from).step_by(2).filter(|&&byte| byte == 0).count() as u64;
            nuls(0).abs_diff(nuls(1)) == SAMPLE / 2 && bytes.iter().any(u8::is_ascii_graphic)
        };
        let start = self.bytes(0..SAMPLE.min(self.length))?;
        if matches!(start, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) || is_wide(start) {
            return Ok(true);
        }
        Ok(is_wide(self.bytes(self.length.saturating_sub(SAMPLE)..self.length)?))
    }

    /// The line whose last byte is the one before `end`. It includes its terminator.
    pub fn line_before(&mut self, end: u64, ends_line: impl Fn(u8) -> bool) -> io::Result<Range<u64>> {
        let mut before = end.saturating_sub(1);
        while before > 0 {
            let start = before.saturating_sub(64);
            let block = self.bytes(start..before)?;
            // Without a branch per byte, the compiler checks the whole block at once.
            if block.iter().fold(false, |any, &byte| any | ends_line(byte))
                && let Some(at) = block.iter().rposition(|&byte| ends_line(byte))
            {
                return Ok(start + at as u64 + 1..end);
            }
            before = start;
        }
        Ok(0..end)
    }

    /// A line of JSON. If it is longer than the window, its long strings are emptied in the buffer as it is read.
    pub fn record(&mut self, line: Range<u64>) -> io::Result<&[u8]> {
        if line.end - line.start <= WINDOW {
            return self.bytes(line);
        }
        let (mut kept, mut opened, mut length, mut escaped) = (0, None, 0, false);
        for start in line.clone().step_by(WINDOW as usize) {
            self.read(start..line.end.min(start + WINDOW), kept)?;
            let fresh = kept..self.buffer.len();
            for at in fresh {
                let byte = self.buffer[at];
                self.buffer[kept] = byte;
                kept += 1;
                match opened {
                    None if byte == b'"' => (opened, length) = (Some(kept), 0),
                    None => {}
                    Some(_) if byte == b'"' && !escaped => opened = None,
                    Some(content) => {
                        escaped = byte == b'\\' && !escaped;
                        length += 1;
                        if length > LONG_STRING {
                            kept = content;
                        }
                    }
                }
            }
            if kept > STRUCTURE_LIMIT {
                self.skipped_a_record = true;
                return Ok(&[]);
            }
        }
        Ok(&self.buffer[..kept])
    }

    /// Reads the range into the buffer, after its first `keep` bytes.
    fn read(&mut self, range: Range<u64>, keep: usize) -> io::Result<()> {
        self.held = 0..0;
        self.buffer.resize(keep + (range.end - range.start) as usize, 0);
        self.source.seek(SeekFrom::Start(range.start))?;
        self.source.read_exact(&mut self.buffer[keep..])
    }
}
