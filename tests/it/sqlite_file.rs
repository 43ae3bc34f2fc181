//! Writes a database with OpenCode 1's tables, in SQLite's file format.

use std::fs;
use std::path::Path;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Column {
    Int(i64),
    Text(String),
}

type Row = Vec<Column>;

/// Each table's name and columns, and which of them its index has.
const TABLES: [(&str, &[&str], &[usize]); 3] = [
    ("session", &["id", "directory", "time_created", "time_updated"], &[0]),
    ("message", &["id", "session_id", "time_created", "time_updated", "data"], &[1, 2, 0]),
    ("part", &["id", "message_id", "time_created", "time_updated", "data"], &[1, 0]),
];

#[derive(Default)]
pub struct Rows {
    tables: [Vec<Row>; 3],
    /// The time of the next rows, in milliseconds.
    pub at: i64,
}

impl Rows {
    /// Returns the row's id.
    fn add(&mut self, table: usize, second: &str, data: Option<String>) -> String {
        let id = format!("{}_{:026}", ["ses", "msg", "prt"][table], self.tables[table].len());
        let ids = [id.clone(), second.into()].map(Column::Text);
        let rest = [Column::Int(self.at), Column::Int(self.at)].into_iter().chain(data.map(Column::Text));
        self.tables[table].push(ids.into_iter().chain(rest).collect());
        id
    }

    /// Begins a session with a prompt, and returns its id.
    pub fn session(&mut self, directory: &str) -> String {
        let session = self.add(0, directory, None);
        let message =
            self.add(1, &session, Some(format!(r#"{{"role":"user","time":{{"created":{}}}}}"#, self.at)));
        self.add(2, &message, Some(r#"{"type":"text","text":"CANARY_prompt"}"#.into()));
        session
    }

    /// Adds a message and its parts a millisecond later. `NOW` in them stands for that time.
    pub fn message(&mut self, session: &str, data: &str, parts: &[&str]) {
        self.at += 1;
        let now = self.at.to_string();
        let message = self.add(1, session, Some(data.replace("NOW", &now)));
        for part in parts {
            self.add(2, &message, Some(part.replace("NOW", &now)));
        }
    }

    pub fn ran(&mut self, session: &str, command: &str, output: &str, exit: i32) {
        let reply = r#"{"role":"assistant","time":{"created":NOW,"completed":NOW},"finish":"tool-calls"}"#;
        let result =
            format!(r#""output":"{output}","metadata":{{"exit":{exit}}},"time":{{"start":NOW,"end":NOW}}"#);
        let state = format!(r#"{{"status":"completed","input":{{"command":"{command}"}},{result}}}"#);
        let part = format!(r#"{{"type":"tool","tool":"bash","callID":"cNOW","state":{state}}}"#);
        self.message(session, reply, &[&part]);
    }

    /// The length of the longest row in the file.
    pub fn longest(&self) -> usize {
        self.tables.iter().flatten().map(|row| record(row).len()).max().unwrap_or(0)
    }

    pub fn write(&self, path: &Path, page_size: usize) {
        let (mut file, mut schema) = (File { bytes: vec![0; page_size], page_size }, Vec::new());
        for ((table, columns, indexed), rows) in TABLES.iter().zip(&self.tables) {
            let entry = |(row, rowid): (&Row, i64)| {
                indexed.iter().map(|&at| row[at].clone()).chain([Column::Int(rowid)]).collect()
            };
            let mut entries: Vec<Row> = rows.iter().zip(1..).map(entry).collect();
            entries.sort();
            let (index, keys) =
                (format!("{table}_idx"), Vec::from_iter(indexed.iter().map(|&at| columns[at])));
            for (kind, name, root, sql) in [
                (
                    "table",
                    *table,
                    file.tree(rows, false),
                    format!("CREATE TABLE {table} ({})", columns.join(",")),
                ),
                (
                    "index",
                    &index,
                    file.tree(&entries, true),
                    format!("CREATE INDEX {index} ON {table} ({})", keys.join(",")),
                ),
            ] {
                let text = |text: &str| Column::Text(text.into());
                schema.push(vec![text(kind), text(name), text(table), Column::Int(root.into()), text(&sql)]);
            }
        }
        // The first page has no cell of its own, and leads to the schema's tree.
        let root = file.tree(&schema, false);
        let size = (if page_size == 1 << 16 { 1 } else { page_size } as u16).to_be_bytes();
        let first = &mut file.bytes;
        first[..24].copy_from_slice(&[&b"SQLite format 3\0"[..], &size, &[1, 1, 0, 64, 32, 32]].concat());
        (first[43], first[47], first[59], first[100]) = (1, 4, 1, 5);
        first[105..107].copy_from_slice(&(page_size as u16).to_be_bytes());
        first[108..112].copy_from_slice(&root.to_be_bytes());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, file.bytes).unwrap();
    }
}

fn varint(value: usize) -> Vec<u8> {
    let groups = (0..8).rev().filter(|group| *group == 0 || value >> (7 * group) > 0);
    groups.map(|group| (value >> (7 * group)) as u8 & 0x7f | if group > 0 { 0x80 } else { 0 }).collect()
}

fn record(row: &Row) -> Vec<u8> {
    let (mut header, mut body) = (vec![0], Vec::new());
    for column in row {
        let (kind, bytes) = match column {
            Column::Int(value) => (6, &value.to_be_bytes()[..]),
            Column::Text(text) => (13 + 2 * text.len(), text.as_bytes()),
        };
        header.extend(varint(kind));
        body.extend_from_slice(bytes);
    }
    header[0] = header.len() as u8;
    [header, body].concat()
}

struct File {
    bytes: Vec<u8>,
    page_size: usize,
}

impl File {
    fn next_page(&self) -> u32 {
        (self.bytes.len() / self.page_size + 1) as u32
    }

    /// Writes the row's overflow pages, and returns its cell.
    fn cell(&mut self, row: &Row, rowid: Option<usize>) -> Vec<u8> {
        let (record, size) = (record(row), self.page_size);
        let (least, most) = ((size - 12) * 32 / 255 - 23, size - 35);
        let mut cell = [varint(record.len()), rowid.map(varint).unwrap_or_default()].concat();
        if record.len() <= most {
            return [cell, record].concat();
        }
        let local =
            Some(least + (record.len() - least) % (size - 4)).filter(|&it| it <= most).unwrap_or(least);
        cell.extend(record[..local].iter().chain(&self.next_page().to_be_bytes()));
        let mut pieces = record[local..].chunks(size - 4).peekable();
        while let Some(piece) = pieces.next() {
            let (next, end) = (pieces.peek().map_or(0, |_| self.next_page() + 1), self.bytes.len() + size);
            self.bytes.extend_from_slice(&next.to_be_bytes());
            self.bytes.extend_from_slice(piece);
            self.bytes.resize(end, 0);
        }
        cell
    }

    fn page(&mut self, kind: u8, cells: &[Vec<u8>], last_child: &[u8]) -> u32 {
        let mut starts = Vec::new();
        let mut start = self.page_size;
        let mut page = vec![0; start];
        for cell in cells {
            start -= cell.len();
            page[start..start + cell.len()].copy_from_slice(cell);
            starts.extend((start as u16).to_be_bytes());
        }
        let [count, start] = [cells.len(), start].map(|number| (number as u16).to_be_bytes());
        let header = [&[kind, 0, 0][..], &count, &start, &[0], last_child, &starts].concat();
        page[..header.len()].copy_from_slice(&header);
        let number = self.next_page();
        self.bytes.extend(page);
        number
    }

    /// Builds it from the leaves up, and returns its root. An index's entries must be short.
    fn tree(&mut self, rows: &[Row], is_index: bool) -> u32 {
        let mut cells: Vec<_> =
            rows.iter().zip(1..).map(|(row, id)| self.cell(row, (!is_index).then_some(id))).collect();
        // An inner level's last cell is only the number of its last child.
        let mut is_leaf = true;
        loop {
            let kind = if is_index { 2 } else { 5 } + if is_leaf { 8 } else { 0 };
            let (mut above, mut rest) = (Vec::new(), &cells[..]);
            loop {
                let mut room = self.page_size - if is_leaf { 8 } else { 12 };
                let fits =
                    |cell: &&Vec<u8>| room.checked_sub(cell.len() + 2).map(|left| room = left).is_some();
                let fitting = rest.iter().take_while(fits).count();
                let is_last = fitting == rest.len();
                // But for a table's leaves, the cell after a page moves up a level.
                let moves_up = !is_leaf || is_index && !is_last;
                let count = if !is_last && moves_up { fitting - 2 } else { fitting - usize::from(moves_up) };
                let (child, key) = if moves_up {
                    rest[count].split_at(if is_leaf { 0 } else { 4 })
                } else {
                    Default::default()
                };
                let page = self.page(kind, &rest[..count], child);
                rest = &rest[count + usize::from(moves_up)..];
                if is_last && above.is_empty() {
                    return page;
                }
                let key = if moves_up || is_last { key.into() } else { varint(cells.len() - rest.len()) };
                above.push([page.to_be_bytes().into(), key].concat());
                if is_last {
                    break;
                }
            }
            (cells, is_leaf) = (above, false);
        }
    }
}
