//! `make bench`: the release binary on generated homes. It needs Linux's `/proc` and GNU `wc`.
//!
//! The first argument is a part of a group's name, and the second a part of a row's.

mod database;
mod follow;
mod home;
mod log;
mod measure;
#[path = "../../src/base/random.rs"]
#[allow(dead_code)]
mod random;
mod replay;
mod shapes;
#[path = "../it/sqlite_file.rs"]
#[allow(dead_code)]
mod sqlite_file;

use home::{Home, MB};
use std::process::ExitCode;

/// Fills an empty home, and prints the rows that the filter lets through.
type Group = fn(&mut Home, &str);

const GROUPS: &[(&str, Group)] = &[
    ("replay-small", |home, rows| replay::every_form(home, 3 * MB, rows)),
    ("replay-usual", |home, rows| replay::every_form(home, 150 * MB, rows)),
    ("replay-tenfold", |home, rows| replay::every_form(home, 1500 * MB, rows)),
    ("shape-huge-log", shapes::huge_log),
    ("shape-tiny-logs", shapes::tiny_logs),
    ("shape-long-command", shapes::long_command),
    ("shape-many-paths", shapes::many_paths),
    ("shape-escaped-output", shapes::escaped_output),
    ("shape-escaped-command", shapes::escaped_command),
    ("database", database::listing),
    ("status", replay::status_among_stale_logs),
    ("check", replay::check_with_a_huge_log),
    ("follow-latency", |home, _| follow::latency(home)),
    ("follow-idle", |home, _| follow::idle(home)),
    ("follow-memory", |home, _| follow::memory(home)),
];

fn main() -> ExitCode {
    let (flags, words): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word.starts_with("--"));
    if !flags.iter().any(|flag| flag == "--bench") {
        // `cargo test --all-targets` starts it too.
        return ExitCode::SUCCESS;
    }
    let [groups, rows] = [0, 1].map(|index| words.get(index).map_or("", String::as_str));
    let chosen: Vec<_> = GROUPS.iter().filter(|(name, _)| name.contains(groups)).collect();
    if chosen.is_empty() {
        let names: Vec<_> = GROUPS.iter().map(|&(name, _)| name).collect();
        eprintln!("no group has '{groups}' in its name: {}", names.join(", "));
        return ExitCode::from(2);
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    println!(
        "{cores} cores. Times are medians of whole runs, with the files cached and the output discarded."
    );
    for (name, group) in chosen {
        println!("\n{name}");
        group(&mut Home::new(), rows);
    }
    ExitCode::SUCCESS
}
