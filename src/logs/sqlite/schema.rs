//! Finds tables, columns and indexes by name. An upgraded database has them in other places than a new one.

use super::btree::{Seek, Trees};
use std::ops::ControlFlow;

/// The schema's own table starts on the first page, and has these columns.
const ROOT: u32 = 1;
const KIND: usize = 0;
const NAME: usize = 1;
const TABLE: usize = 2;
const ROOT_PAGE: usize = 3;
const SQL: usize = 4;

/// A table or an index.
#[derive(Clone)]
pub struct Tree {
    pub root: u32,
    pub columns: Vec<String>,
}

pub struct Table {
    pub tree: Tree,
    indexes: Vec<Tree>,
}

impl Tree {
    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column == name)
    }
}

impl Table {
    pub fn find(trees: &mut Trees, name: &str) -> Option<Table> {
        let (mut table, mut indexes, mut primary) = (None, Vec::new(), None);
        let primary_name = format!("sqlite_autoindex_{name}_1");
        trees.walk_back(ROOT, Seek::EVERY, &mut |trees, cell| {
            let kinds = ["table", "index", "view", "trigger"];
            if trees.record(cell, KIND).is_some_and(|row| row.text(KIND).among(&kinds).is_none()) {
                trees.pages.damaged::<()>();
            } else if trees.record(cell, TABLE).is_some_and(|row| row.text(TABLE).is(name))
                && let Some(row) = trees.record(cell, SQL)
                && let Some(root @ 1..) = row.int(ROOT_PAGE).and_then(|root| u32::try_from(root).ok())
            {
                let (columns, is_partial) = columns_in(row.bytes(SQL));
                if row.text(NAME).is(name) {
                    table = Some(Tree { root, columns });
                } else if row.text(NAME).is(&primary_name) {
                    primary = Some(root);
                } else if !is_partial {
                    indexes.push(Tree { root, columns });
                }
            }
            ControlFlow::Continue(())
        });
        let tree = table?;
        // The index of the primary key has no SQL. The key is taken to be the first column.
        indexes.extend(
            primary.map(|root| Tree { root, columns: tree.columns.iter().take(1).cloned().collect() }),
        );
        Some(Table { tree, indexes })
    }

    /// Of the indexes that begin with this column, the one that has most of the others.
    pub fn index(&self, first: &str, others: &[&str]) -> Option<Tree> {
        let fitting = self.indexes.iter().filter(|index| index.column(first) == Some(0));
        fitting.max_by_key(|index| others.iter().filter_map(|name| index.column(name)).count()).cloned()
    }
}

/// The first word of each item between a statement's outer brackets, and whether a clause follows them.
fn columns_in(sql: &[u8]) -> (Vec<String>, bool) {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let (mut columns, mut depth, mut is_quoted) = (Vec::new(), 0, false);
    for (at, &byte) in sql.iter().enumerate() {
        is_quoted ^= byte == b'\'';
        match byte {
            _ if is_quoted => continue,
            b'(' => depth += 1,
            b')' if depth == 1 => return (columns, sql[at..].iter().any(is_word)),
            b')' => depth -= 1,
            _ => {}
        }
        if depth == 1 && matches!(byte, b'(' | b',') {
            let item =
                sql[at + 1..].iter().skip_while(|byte| byte.is_ascii_whitespace() || b"`\"[".contains(byte));
            columns.push(item.take_while(|byte| is_word(byte)).map(|&byte| char::from(byte)).collect());
        }
    }
    (columns, false)
}

#[cfg(test)]
mod tests {
    #[test]
    fn columns_are_found_in_sql() {
        for (sql, columns, is_partial) in [
            ("CREATE TABLE t (\n\t`a` text DEFAULT ',(', \"b\" decimal(1,2), c_1)", "a b c_1", false),
            ("CREATE INDEX i ON t (`a`,`b`) WHERE a is not null", "a b", true),
            ("CREATE ) TABLE", "", false),
        ] {
            let found = super::columns_in(sql.as_bytes());
            assert_eq!((&*found.0.join(" "), found.1), (columns, is_partial));
        }
    }
}
