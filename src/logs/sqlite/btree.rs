//! Walks the tree of a table or an index, and puts its rows together. What is damaged is noted and passed over.

use super::pages::{FILE_HEADER, Pages};
use super::record::{self, Record, varint};
use super::{be16, be32};
use crate::model::problem::{MAX_RECORD, Problem};
use std::cmp::Ordering;
use std::collections::HashSet;
use std::ops::ControlFlow;

/// As in SQLite.
const MAX_DEPTH: usize = 20;
/// Enough of a row for its header, and mostly for its short columns too.
const ROW_START: usize = 400;

pub struct Trees<'a> {
    pub pages: Pages<'a>,
    /// The part of the read buffer that holds the current row.
    row: &'a mut [u8],
    /// Holds it instead if it is longer, and has exactly its length.
    long_row: Vec<u8>,
}

#[derive(Clone, Copy)]
pub enum Seek<'a> {
    /// In a table.
    UpTo(i64),
    Rowid(i64),
    /// In an index: the entries whose first column is this.
    Key(&'a [u8]),
}

impl Seek<'_> {
    pub const EVERY: Self = Seek::UpTo(i64::MAX);
}

/// Where a row or an index entry is.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    page: u32,
    start: usize,
    length: u64,
    is_index: bool,
    pub rowid: i64,
    /// The page with all that sorts before it.
    child: u32,
}

#[derive(Clone, Copy)]
struct Node {
    page: u32,
    is_leaf: bool,
    is_index: bool,
    cells: usize,
    pointers: usize,
    last_child: u32,
}

type Each<'e, 'a> = &'e mut dyn FnMut(&mut Trees<'a>, Cell) -> ControlFlow<()>;

impl<'a> Trees<'a> {
    pub fn new(pages: Pages<'a>, row: &'a mut [u8]) -> Trees<'a> {
        Trees { pages, row, long_row: Vec::new() }
    }

    /// Goes from the last match to the first.
    pub fn walk_back(&mut self, root: u32, seek: Seek, each: Each<'_, 'a>) {
        _ = self.descend(root, seek, 0, &mut HashSet::new(), each);
    }

    /// A row that an index names. So it is damage if there is none.
    pub fn find(&mut self, root: u32, rowid: i64) -> Option<Cell> {
        let mut found = None;
        self.walk_back(root, Seek::Rowid(rowid), &mut |_, cell| {
            found = Some(cell);
            ControlFlow::Break(())
        });
        found.or_else(|| self.pages.damaged())
    }

    fn descend(
        &mut self,
        page: u32,
        seek: Seek,
        depth: usize,
        visited: &mut HashSet<u32>,
        each: Each<'_, 'a>,
    ) -> ControlFlow<()> {
        let is_fitting = |node: &Node| node.is_index == matches!(seek, Seek::Key(_));
        let node =
            self.node(page).filter(|node| is_fitting(node) && depth < MAX_DEPTH && visited.insert(page));
        let Some((node, end)) = node.and_then(|node| Some((node, self.end_of_matches(node, seek)?))) else {
            self.pages.damaged::<()>();
            return ControlFlow::Continue(());
        };
        if !node.is_leaf {
            let child = self.cell(node, end).map_or(node.last_child, |cell| cell.child);
            self.descend(child, seek, depth + 1, visited, each)?;
        }
        for number in (0..end).rev() {
            let Some(cell) = self.cell(node, number).or_else(|| self.pages.damaged()) else { continue };
            match self.compare(cell, seek) {
                Some(Ordering::Equal) => {}
                Some(Ordering::Less) => break,
                _ => {
                    self.pages.damaged::<()>();
                    continue;
                }
            }
            if node.is_leaf || node.is_index {
                each(self, cell)?;
            }
            if !node.is_leaf {
                self.descend(cell.child, seek, depth + 1, visited, each)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// The number of the first cell that comes after every match.
    fn end_of_matches(&mut self, node: Node, seek: Seek) -> Option<usize> {
        let seek = if let Seek::UpTo(last) = seek { Seek::Rowid(last) } else { seek };
        let (mut low, mut high) = (0, node.cells);
        while low < high {
            let middle = low.midpoint(high);
            let cell = self.cell(node, middle)?;
            match self.compare(cell, seek)? {
                // A table's inner cell is no row: it has the highest rowid of its child.
                Ordering::Equal if !node.is_leaf && !node.is_index => high = middle,
                Ordering::Greater => high = middle,
                _ => low = middle + 1,
            }
        }
        Some(low)
    }

    fn compare(&mut self, cell: Cell, seek: Seek) -> Option<Ordering> {
        Some(match seek {
            Seek::UpTo(last) => cell.rowid.cmp(&last).max(Ordering::Equal),
            Seek::Rowid(rowid) => cell.rowid.cmp(&rowid),
            Seek::Key(key) => self.record(cell, 0)?.bytes(0).cmp(key),
        })
    }

    fn node(&mut self, page: u32) -> Option<Node> {
        let start = if page == 1 { FILE_HEADER } else { 0 };
        let bytes = self.pages.get(page)?;
        let (is_leaf, is_index) = match bytes[start] {
            2 => (false, true),
            5 => (false, false),
            10 => (true, true),
            13 => (true, false),
            _ => return None,
        };
        let (cells, pointers) = (be16(bytes, start + 3)?, start + if is_leaf { 8 } else { 12 });
        let node = Node { page, is_leaf, is_index, cells, pointers, last_child: be32(bytes, start + 8)? };
        (pointers + 2 * cells <= bytes.len()).then_some(node)
    }

    fn cell(&mut self, node: Node, number: usize) -> Option<Cell> {
        let bytes = self.pages.get(node.page).filter(|_| number < node.cells)?;
        let mut rest = bytes.get(be16(bytes, node.pointers + 2 * number)?..)?;
        let mut cell = Cell { page: node.page, is_index: node.is_index, ..Cell::default() };
        if !node.is_leaf {
            cell.child = be32(rest, 0)?;
            rest = &rest[4..];
        }
        if node.is_leaf || node.is_index {
            cell.length = varint(&mut rest)?;
        }
        if !node.is_index {
            cell.rowid = varint(&mut rest)? as i64;
        }
        Some(Cell { start: bytes.len() - rest.len(), ..cell })
    }

    /// The row as far as this column. The overflow pages that hold only later ones are not read.
    pub fn record(&mut self, cell: Cell, last_column: usize) -> Option<Record<'_>> {
        let length = self.load_columns(cell, last_column)?;
        Some(self.loaded(length))
    }

    /// The whole row, if it and all that led to it are sure not to be torn.
    pub fn confirmed_record(&mut self, cell: Cell) -> Option<Record<'_>> {
        let length = self.load_columns(cell, usize::MAX)?;
        self.pages.confirm().then(|| self.loaded(length))
    }

    fn loaded(&self, length: usize) -> Record<'_> {
        Record(self.row.get(..length).unwrap_or(&self.long_row))
    }

    fn load_columns(&mut self, cell: Cell, last_column: usize) -> Option<usize> {
        let start = cell.length.min(ROW_START as u64) as usize;
        let length = self.load(cell, start).and_then(|()| record::length(&self.row[..start], last_column));
        let is_possible = |&length: &u64| length <= cell.length && cell.length <= self.pages.bytes();
        let length = length.filter(is_possible).or_else(|| self.pages.damaged())?;
        if length > MAX_RECORD {
            return self.pages.give_up(Problem::TooLong);
        }
        let length = length as usize;
        if length > start {
            self.load(cell, length).or_else(|| self.pages.damaged())?;
        }
        Some(length)
    }

    /// Copies the first bytes of a row from its page and its overflow pages.
    fn load(&mut self, cell: Cell, length: usize) -> Option<()> {
        let local = self.local_length(cell);
        self.long_row = if length > self.row.len() { vec![0; length] } else { Vec::new() };
        let row = self.row.get_mut(..length).unwrap_or(&mut self.long_row);
        let (start, rest) = row.split_at_mut(local.min(length));
        let bytes = self.pages.get(cell.page)?.get(cell.start..)?;
        start.copy_from_slice(bytes.get(..start.len())?);
        if rest.is_empty() {
            return Some(());
        }
        let (mut next, mut visited) = (be32(bytes, local)?, HashSet::new());
        for piece in rest.chunks_mut(self.pages.usable - 4) {
            let bytes = self.pages.get(next).filter(|_| visited.insert(next))?;
            piece.copy_from_slice(&bytes[4..4 + piece.len()]);
            next = be32(bytes, 0)?;
        }
        Some(())
    }

    /// How much of a row is on its own page, by the formula of the file format.
    fn local_length(&self, cell: Cell) -> usize {
        let usable = self.pages.usable as u64;
        let most = if cell.is_index { (usable - 12) * 64 / 255 - 23 } else { usable - 35 };
        let least = (usable - 12) * 32 / 255 - 23;
        if cell.length <= most {
            return cell.length as usize;
        }
        let filling = least + (cell.length - least) % (usable - 4);
        (if filling <= most { filling } else { least }) as usize
    }
}
