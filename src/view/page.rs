//! A page of the manual for a terminal: Markdown's tables become columns, and its links name `help`.

use crate::base::terminal::{cells, pad};

const WIDTH: usize = 100;
const GAP: usize = 2;

pub fn render(markdown: &str) -> String {
    let lines: Vec<String> = markdown.lines().map(without_links).collect();
    let is_row = |line: &String| line.starts_with('|');
    let mut out = String::new();
    for block in lines.chunk_by(|a, b| is_row(a) && is_row(b)) {
        if is_row(&block[0]) {
            write_table(block, &mut out);
        } else {
            out.extend([&block[0], "\n"]);
        }
    }
    out
}

/// `[status](status.md)` becomes `help status`, in backticks.
fn without_links(line: &str) -> String {
    let mut line = line.to_owned();
    while let Some((before, after)) = line.split_once(".md)")
        && let Some((before, topic)) = before.rsplit_once("](")
        && let Some((before, _)) = before.rsplit_once('[')
    {
        line = format!("{before}`help {topic}`{after}");
    }
    line
}

/// The second line only parts the heading from the rows.
fn write_table(lines: &[String], out: &mut String) {
    let cells_of = |line: &String| -> Vec<String> {
        line.trim_matches('|').split(" | ").map(|cell| cell.trim().replace("\\|", "|")).collect()
    };
    let mut rows: Vec<Vec<String>> = lines[..1].iter().chain(lines.iter().skip(2)).map(cells_of).collect();
    let widths = widths(&rows);
    rows.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
    for row in rows {
        let wrapped: Vec<Vec<String>> =
            row.iter().zip(&widths).map(|(cell, &width)| wrap(cell, width)).collect();
        for number in 0..wrapped.iter().map(Vec::len).max().unwrap_or(0) {
            for (cell, width) in wrapped.iter().zip(&widths) {
                pad(cell.get(number).map_or("", String::as_str), width + GAP, out);
            }
            out.truncate(out.trim_end_matches(' ').len());
            out.push('\n');
        }
    }
}

/// The widest column gives way until all fit. None gets narrower than its longest word.
fn widths(rows: &[Vec<String>]) -> Vec<usize> {
    let column = |number| rows.iter().filter_map(move |row| row.get(number));
    let numbers = 0..rows[0].len();
    let mut widths: Vec<usize> =
        numbers.clone().filter_map(|it| column(it).map(|cell| cells(cell)).max()).collect();
    let words = |number| column(number).flat_map(|cell| cell.split(' '));
    let least: Vec<usize> = numbers.clone().filter_map(|it| words(it).map(cells).max()).collect();
    while widths.iter().map(|width| width + GAP).sum::<usize>() > WIDTH + GAP
        && let Some(widest) =
            numbers.clone().filter(|&it| widths[it] > least[it]).max_by_key(|&it| widths[it])
    {
        widths[widest] -= 1;
    }
    widths
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if cells(line) + 1 + cells(word) <= width => line.extend([" ", word]),
            _ => lines.push(word.into()),
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    #[test]
    fn tables_are_aligned_and_wrapped_and_links_name_their_page() {
        let long = "word ".repeat(19);
        let page =
            format!("See [feed](feed.md).\n| Flag | Does |\n|---|---|\n| `a \\| b` | {long}|\n| c | |\n");
        let (rule, first) = ("-".repeat(91), "word ".repeat(18));
        let wanted = format!(
            "See `help feed`.\nFlag     Does\n-------  {rule}\n`a | b`  {}\n         word\nc\n",
            first.trim_end()
        );
        assert_eq!(super::render(&page), wanted);
    }
}
