//! A database as a log of many sessions: which of them have changed, and each one's rows in order.
//!
//! Rows are updated in place and rowids are used again, so no offset marks what has been read. New messages are
//! at the end of their table, and an unfinished one is handed out again until its reader calls it final.

use super::sqlite::{Cell, Pages, Record, Seek, Trees, Wal};
use super::tables::{Description, Found, Version};
use super::{Reader, Stat};
use crate::base::hash::IdSet;
use crate::base::time::Time;
use crate::json::{Kept, Piece, Scanner, Text, Value};
use crate::model::problem::Problem;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::ops::ControlFlow;
use std::path::Path;
use std::rc::Rc;

/// A read that a writer overtakes this often, with no headway, is given up for now.
const ATTEMPTS: usize = 200;
/// A walk through a table can be taken up again after each so many rows.
const BATCH: usize = 64;
/// An import puts old rows at a table's end, so history begins only after this many old sessions in a row.
const OLD_SESSIONS: usize = 16;

pub struct Database<'a> {
    trees: Trees<'a>,
    scanner: &'a mut Scanner,
    description: &'static Description,
    /// With the schema's number when they were found.
    versions: Rc<[Version]>,
    schema: Option<u32>,
    /// From before the first read.
    pub stat: Stat,
    attempts: usize,
}

#[derive(Clone)]
pub struct Session {
    pub id: String,
    pub parent: Option<String>,
    pub directory: Option<String>,
    pub version: Option<String>,
    pub created: Time,
}

pub enum Row<'a> {
    Session(&'a Session),
    /// Its parts follow, and then `MessageEnd`.
    Message {
        id: Text<'a>,
        kind: Text<'a>,
        updated: Time,
        data: Value<'a>,
    },
    Part {
        updated: Time,
        data: Value<'a>,
    },
    MessageEnd,
}

/// How far a session has been read.
pub struct Bookmark {
    /// Of the messages from before this, only the last is read.
    from: Time,
    has_begun: bool,
    finished: IdSet,
    /// Some message will change yet.
    pub is_open: bool,
}

/// A message, as an index has it. They sort in the order of the conversation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    created: Time,
    version: usize,
    rowid: i64,
    id: u64,
}

/// Is given a row. For `MessageEnd`, returns whether the message is final.
type Each<'a> = &'a mut dyn FnMut(Row) -> bool;

/// A walk may be broken off with a lower rowid to go on from.
type Walk = ControlFlow<Option<i64>>;

impl Bookmark {
    pub fn new(from: Time) -> Bookmark {
        Bookmark { from, has_begun: false, finished: IdSet::default(), is_open: false }
    }
}

impl<'a> Database<'a> {
    /// If the path has become another file's, the database counts as not found.
    pub fn open(
        path: &'a Path,
        file_id: u64,
        description: &'static Description,
        wal: Wal,
        reader: &'a mut Reader,
    ) -> io::Result<Database<'a>> {
        let (file, stat) = super::open(path)?;
        if stat.file != file_id {
            return Err(ErrorKind::NotFound.into());
        }
        let stat = stat.with_wal(path);
        let (cache, row, scanner) = reader.halves();
        let trees = Trees::new(Pages::new(path, file, wal, cache), row);
        Ok(Database { trees, scanner, description, versions: Rc::default(), schema: None, stat, attempts: 0 })
    }

    /// Returns what was wrong, and what spares the next read the write-ahead log up to here.
    pub fn close(self) -> (BTreeSet<Problem>, Wal) {
        (self.trees.pages.problems, self.trees.pages.wal)
    }

    /// Does the reading again, at a later commit, until no writer has overtaken it.
    fn steadily<T>(&mut self, mut read: impl FnMut(&mut Database) -> T) -> io::Result<T> {
        self.attempts = 0;
        while self.attempts < ATTEMPTS {
            self.attempts += 1;
            let schema = self.trees.pages.catch_up()?;
            if schema.is_none() || schema != self.schema {
                self.versions =
                    schema.map(|_| self.description.find(&mut self.trees)).unwrap_or_default().into();
                self.schema = schema.filter(|_| self.trees.pages.confirm());
            }
            let result = read(self);
            if self.trees.pages.confirm() {
                return Ok(result);
            }
        }
        Err(ErrorKind::ResourceBusy.into())
    }

    /// Goes through one table of each version from its end. After a torn read, some rows come again.
    fn walk_back(
        &mut self,
        table: fn(&Version) -> &Found,
        each: &mut dyn FnMut(&mut Database, &Found, Cell) -> Walk,
    ) -> io::Result<()> {
        let mut reached = HashMap::new();
        self.steadily(|database| {
            for table in database.versions.clone().iter().map(table) {
                let last = reached.entry(table.root).or_insert(i64::MAX);
                let mut batch = BATCH;
                loop {
                    let mut cells = Vec::new();
                    database.trees.walk_back(table.root, Seek::UpTo(*last), &mut |_, cell| {
                        cells.push(cell);
                        if cells.len() < batch { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                    });
                    let flow = cells.iter().try_for_each(|&cell| each(database, table, cell));
                    let next = flow.break_value().unwrap_or_else(|| cells.last()?.rowid.checked_sub(1));
                    let Some(next) = next.filter(|_| database.trees.pages.confirm()) else { break };
                    // One leap is mostly followed by another.
                    batch = if flow.is_break() { 1 } else { BATCH };
                    (*last, database.attempts) = (next, 0);
                }
            }
        })
    }

    /// Whether it has a schema, and no tables that are known.
    pub fn is_unknown(&self) -> bool {
        self.schema.is_some_and(|changes| changes > 0)
            && self.versions.is_empty()
            && self.trees.pages.problems.is_empty()
    }

    pub fn sessions(&mut self) -> io::Result<Vec<Session>> {
        let mut sessions = BTreeMap::new();
        self.walk_back(|version| &version.sessions, &mut |database, table, cell| {
            sessions.extend(session_at(&mut database.trees, table, cell).map(|it| (it.id.clone(), it)));
            ControlFlow::Continue(())
        })?;
        Ok(sessions.into_values().collect())
    }

    /// The sessions with a message that has changed `since`, or with an unanswered last one from after `reach`,
    /// which is how far back messages are looked at. Also returns the time of the latest change.
    pub fn changed(&mut self, since: Time, reach: Time) -> io::Result<(BTreeSet<String>, Time)> {
        let (mut changed, mut newest) = (BTreeSet::new(), Time::default());
        let mut created: HashMap<(u32, String), Time> = HashMap::new();
        let mut old = Vec::new();
        self.walk_back(|version| &version.messages, &mut |database, table, cell| {
            let Database { trees, scanner, description, versions, .. } = database;
            let head = table.head(trees, cell);
            let head =
                head.and_then(|row| row.text(table.key).keep(Kept::Id).zip(row.time(table.at.updated)));
            let Some((session, updated)) = head.or_else(|| trees.pages.damaged()) else {
                return ControlFlow::Continue(());
            };
            let known = created.get(&(table.root, session.clone())).copied();
            let began =
                known.or_else(|| Some(find_session(trees, versions, &session)?.created)).unwrap_or(updated);
            // A fork's copies may keep their old times.
            let written = updated.max(began);
            newest = newest.max(written);
            if written < reach {
                old.retain(|&(root, rowid)| root == table.root && rowid > cell.rowid);
                old.push((table.root, cell.rowid));
                let goes_on = old.len() < OLD_SESSIONS;
                return ControlFlow::Break(if goes_on {
                    table.before_run(trees, cell, &session)
                } else {
                    None
                });
            }
            old.clear();
            let mut is_wanted = written >= since;
            if !is_wanted && known.is_none() {
                with_data(trees, scanner, table, cell, &mut |row, data| {
                    is_wanted = (description.is_unanswered)(row.text(table.at.kind), data);
                });
            }
            if known.is_none() && trees.pages.confirm() {
                created.insert((table.root, session.clone()), began);
            }
            if is_wanted {
                changed.insert(session);
            }
            ControlFlow::Continue(())
        })?;
        Ok((changed, newest))
    }

    /// Hands out the session's rows after the bookmark, and returns the session unless it is gone.
    /// No row is torn, but a message may be broken off and begun again.
    pub fn read(&mut self, id: &str, bookmark: &mut Bookmark, each: Each) -> io::Result<Option<Session>> {
        bookmark.is_open = false;
        let mut handed = IdSet::default();
        self.steadily(|database| {
            let session = find_session(&mut database.trees, &database.versions, id)?;
            if !std::mem::replace(&mut bookmark.has_begun, true) {
                each(Row::Session(&session));
            }
            let mut entries = database.entries(id);
            // What is older than the session was copied from another.
            entries.retain(|entry| entry.created >= session.created);
            let first = entries.partition_point(|entry| entry.created < bookmark.from).saturating_sub(1);
            for entry in &entries[first..] {
                if bookmark.finished.contains(&entry.id) || handed.contains(&entry.id) {
                    continue;
                }
                let Some(is_final) = database.read_message(*entry, each) else { continue };
                if is_final { &mut bookmark.finished } else { &mut handed }.insert(entry.id);
                bookmark.is_open |= !is_final;
                database.attempts = 0;
            }
            Some(session)
        })
    }

    fn entries(&mut self, session: &str) -> Vec<Entry> {
        let (mut entries, trees) = (Vec::new(), &mut self.trees);
        for (version, Version { messages: table, .. }) in self.versions.iter().enumerate() {
            let mut add = |rowid, row: Record, (id, created)| {
                let id = row.text(id).hash();
                entries.extend(row.time(created).map(|created| Entry { created, version, rowid, id }));
            };
            if let Some(columns) = table.indexed {
                table.each_with(trees, session, &mut |rowid, entry| add(rowid, entry, columns));
                continue;
            }
            for rowid in table.rowids_with(trees, session) {
                if let Some(row) = trees.find(table.root, rowid).and_then(|cell| table.head(trees, cell)) {
                    add(rowid, row, (table.at.id, table.at.created));
                }
            }
        }
        entries.sort_unstable();
        entries
    }

    /// Returns whether it is final, if it could be read whole.
    fn read_message(&mut self, entry: Entry, each: Each) -> Option<bool> {
        let Database { trees, scanner, versions, .. } = self;
        let Version { messages, parts, .. } = &versions[entry.version];
        let (cell, mut message) = (trees.find(messages.root, entry.rowid)?, None);
        with_data(trees, scanner, messages, cell, &mut |row, data| {
            let (id, kind) = (row.text(messages.at.id), row.text(messages.at.kind));
            message = id.keep(Kept::Id);
            each(Row::Message { id, kind, updated: row.time(messages.at.updated).unwrap_or_default(), data });
        });
        let message = message?;
        if let Some(parts) = parts {
            for rowid in parts.rowids_with(trees, &message) {
                let Some(cell) = trees.find(parts.root, rowid) else { continue };
                with_data(trees, scanner, parts, cell, &mut |row, data| {
                    each(Row::Part { updated: row.time(parts.at.updated).unwrap_or_default(), data });
                });
            }
        }
        trees.pages.confirm().then(|| each(Row::MessageEnd))
    }
}

/// From the latest version that has it.
fn find_session(trees: &mut Trees, versions: &[Version], id: &str) -> Option<Session> {
    versions.iter().rev().find_map(|Version { sessions: table, .. }| {
        let rowid = table.rowids_with(trees, id).pop()?;
        let cell = trees.find(table.root, rowid)?;
        session_at(trees, table, cell)
    })
}

fn session_at(trees: &mut Trees, table: &Found, cell: Cell) -> Option<Session> {
    let (row, at) = (table.whole(trees, cell)?, table.at);
    let session = row.text(at.id).keep(Kept::Id).zip(row.time(at.created)).map(|(id, created)| Session {
        id,
        parent: row.text(at.parent).keep(Kept::Id),
        directory: row.text(at.directory).keep(Kept::Path),
        version: row.text(at.version).keep(Kept::Name),
        created,
    });
    session.or_else(|| trees.pages.damaged())
}

fn with_data(
    trees: &mut Trees,
    scanner: &mut Scanner,
    table: &Found,
    cell: Cell,
    each: &mut dyn FnMut(Record, Value),
) {
    let Some(row) = table.whole(trees, cell) else { return };
    let (data, mut problem, mut own) = (row.bytes(table.at.data), Some(Problem::Damaged), None);
    // A long row's index goes with it.
    let scanner = if data.len() > super::READ_BUFFER { own.insert(Scanner::default()) } else { scanner };
    let done = scanner.split(data, true, &mut |piece, _| {
        problem = match piece {
            Piece::Record(data) => {
                each(row, *data);
                None
            }
            Piece::Damaged => Some(Problem::Damaged),
            Piece::TooDeep => Some(Problem::TooDeep),
        }
    });
    if done < data.len() {
        problem = Some(Problem::Damaged);
    }
    problem.and_then(|problem| trees.pages.give_up::<()>(problem));
}
