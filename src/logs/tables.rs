//! How an agent describes its database, and where that leads in one file. No other table is entered.

use super::sqlite::{Cell, Record, Seek, Table, Tree, Trees};
use crate::json::{Text, Value};
use std::ops::ControlFlow;

/// Sessions hold messages, and messages may hold parts.
#[derive(Debug)]
pub struct Description {
    /// Each version's tables. A message that several hold is read from the first.
    pub versions: &'static [Names],
    pub columns: Columns<&'static str>,
    /// Whether a session that ends in this message, given by its kind and data, may still be at work.
    pub is_unanswered: fn(Text, Value) -> bool,
}

impl PartialEq for Description {
    fn eq(&self, other: &Description) -> bool {
        std::ptr::eq(self, other)
    }
}

#[derive(Debug)]
pub struct Names {
    pub sessions: Name,
    pub messages: Name,
    pub parts: Option<Name>,
}

#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub table: &'static str,
    /// How each row's id starts. A damaged pointer can lead to any other table's rows.
    pub id_prefix: &'static str,
    /// The column that its rows are looked up by.
    pub key: &'static str,
}

/// Times are in milliseconds, and `data` is JSON. A table need not have them all.
#[derive(Clone, Copy, Debug)]
pub struct Columns<T> {
    pub id: T,
    pub created: T,
    pub updated: T,
    pub kind: T,
    pub data: T,
    pub parent: T,
    pub directory: T,
    pub version: T,
}

/// A table that was found, with its index by the key.
pub(super) struct Found {
    pub root: u32,
    pub at: Columns<usize>,
    pub key: usize,
    id_prefix: &'static str,
    index: Tree,
    /// Where the index has a row's id and the time of its creation, if it has both.
    pub indexed: Option<(usize, usize)>,
}

pub(super) struct Version {
    pub sessions: Found,
    pub messages: Found,
    pub parts: Option<Found>,
}

/// The place of a column that a table lacks.
const ABSENT: usize = usize::MAX;

impl Description {
    /// The versions whose tables are all there.
    pub(super) fn find(&self, trees: &mut Trees) -> Vec<Version> {
        let mut find = |name: Name| Found::new(&Table::find(trees, name.table)?, name, self.columns);
        let version = |names: &Names| {
            let parts = if let Some(parts) = names.parts { Some(find(parts)?) } else { None };
            Some(Version { sessions: find(names.sessions)?, messages: find(names.messages)?, parts })
        };
        self.versions.iter().filter_map(version).collect()
    }
}

impl Found {
    fn new(table: &Table, name: Name, columns: Columns<&str>) -> Option<Found> {
        let place = |column| table.tree.column(column).unwrap_or(ABSENT);
        let index = table.index(name.key, &[columns.id, columns.created])?;
        let at = Columns {
            id: table.tree.column(columns.id)?,
            created: table.tree.column(columns.created)?,
            updated: table.tree.column(columns.updated)?,
            kind: place(columns.kind),
            data: place(columns.data),
            parent: place(columns.parent),
            directory: place(columns.directory),
            version: place(columns.version),
        };
        let indexed = index.column(columns.id).zip(index.column(columns.created));
        let key = table.tree.column(name.key)?;
        Some(Found { root: table.tree.root, at, key, id_prefix: name.id_prefix, index, indexed })
    }

    /// A row as far as its ids and times.
    pub fn head<'a>(&self, trees: &'a mut Trees, cell: Cell) -> Option<Record<'a>> {
        self.check(trees, cell)?;
        trees.record(cell, self.at.id.max(self.key).max(self.at.created).max(self.at.updated))
    }

    /// Only this may go to a decoder, since it is confirmed.
    pub fn whole<'a>(&self, trees: &'a mut Trees, cell: Cell) -> Option<Record<'a>> {
        self.check(trees, cell)?;
        trees.confirmed_record(cell)
    }

    fn check(&self, trees: &mut Trees, cell: Cell) -> Option<()> {
        let is_own = trees.record(cell, self.at.id)?.text(self.at.id).starts_with(self.id_prefix);
        if is_own { Some(()) } else { trees.pages.damaged() }
    }

    /// Gives the rowid and the index entry of each row with this key.
    pub fn each_with(&self, trees: &mut Trees, key: &str, each: &mut dyn FnMut(i64, Record)) {
        let rowid = self.index.columns.len();
        trees.walk_back(self.index.root, Seek::Key(key.as_bytes()), &mut |trees, cell| {
            match trees.record(cell, rowid).and_then(|entry| Some((entry.int(rowid)?, entry))) {
                Some((rowid, entry)) => each(rowid, entry),
                None => _ = trees.pages.damaged::<()>(),
            }
            ControlFlow::Continue(())
        });
    }

    /// The rowid before the run of rows with this key that ends at `last`. Only a few of them are read.
    pub fn before_run(&self, trees: &mut Trees, last: Cell, key: &str) -> Option<i64> {
        let (mut first, mut stride) = (last.rowid, 1_i64);
        while stride > 0 {
            let mut found = None;
            trees.walk_back(self.root, Seek::UpTo(first.checked_sub(stride)?), &mut |trees, cell| {
                found = self.head(trees, cell).filter(|row| row.text(self.key).is(key)).map(|_| cell.rowid);
                ControlFlow::Break(())
            });
            (first, stride) = found.map_or((first, stride / 2), |rowid| (rowid, stride.saturating_mul(2)));
        }
        first.checked_sub(1)
    }

    /// In the order in which they were added.
    pub fn rowids_with(&self, trees: &mut Trees, key: &str) -> Vec<i64> {
        let mut rowids = Vec::new();
        self.each_with(trees, key, &mut |rowid, _| rowids.push(rowid));
        rowids.sort_unstable();
        rowids.dedup();
        rowids
    }
}
