//! `doctor`: what can and cannot be seen of one agent.

use super::{count, notes, thousands};
use crate::base::terminal::harmless;
use crate::model::fact::Unknown;
use crate::model::inventory::Inventory;
use std::path::Path;

/// A longer name from a log may be more than a name.
const LONGEST_NAME: usize = 48;
const MOST_LISTED: usize = 20;

pub fn report(agent: &str, places: &[(&Path, bool)], inventory: Inventory) -> String {
    let place = |&(path, exists): &(&Path, bool)| {
        format!("{}{}", path.display(), if exists { "" } else { " (not there)" })
    };
    let mut versions: Vec<&str> =
        inventory.census.versions.iter().map(|version| identifier(version)).collect();
    versions.sort_by_cached_key(|version| {
        version.split('.').map(|part| part.parse::<u64>().ok()).collect::<Vec<_>>()
    });
    versions.dedup();
    let versions = match versions[..] {
        [first, _, _, _, _, .., last] => format!("{first} to {last} ({} in all)", versions.len()),
        _ => versions.join(", "),
    };
    let unknown = |wanted: Unknown| -> Vec<String> {
        let names = inventory.census.unknown.iter().filter(|((what, _), _)| *what == wanted);
        names
            .map(|((_, name), &times)| format!("{} ({})", identifier(name), thousands(times as i64)))
            .collect()
    };
    let size = match inventory.bytes {
        bytes @ ..1_000_000 => format!("{} kB", bytes.div_ceil(1000)),
        bytes => format!("{:.1} MB", bytes as f64 / 1e6),
    };
    let found = format!("{}, {size}, {}", count(inventory.logs, "log"), count(inventory.events, "event"));
    let drift = inventory.silent.iter().map(|path| format!("  {}", path.display()));
    let heading =
        format!("possible format drift: {} with records and no event", count(inventory.silent.len(), "log"));
    let sections = [
        ("looked in", places.iter().map(place).collect()),
        ("found", vec![if inventory.logs == 0 { "no logs".into() } else { found }]),
        ("versions", Some(versions).filter(|versions| !versions.is_empty()).into_iter().collect()),
        ("unknown records", unknown(Unknown::Record)),
        ("unknown tools", unknown(Unknown::Tool)),
        ("not read", notes::lines(inventory.problems)),
        ("warning", (!inventory.silent.is_empty()).then_some(heading).into_iter().chain(drift).collect()),
    ];
    let mut out = format!("{agent}\n");
    for (title, lines) in sections {
        let more = (lines.len() > MOST_LISTED).then(|| format!("and {} more", lines.len() - MOST_LISTED));
        for (number, line) in lines.into_iter().take(MOST_LISTED).chain(more).enumerate() {
            out += &format!("  {:<17}{}\n", if number == 0 { title } else { "" }, harmless(&line));
        }
    }
    out
}

fn identifier(name: &str) -> &str {
    let is_part = |character: char| character.is_ascii_alphanumeric() || "_-.+".contains(character);
    if (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(is_part) { name } else { "(other)" }
}
