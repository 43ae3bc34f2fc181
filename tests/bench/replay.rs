//! The commands that read what is there and exit.

use crate::home::{ACTIVE, Home, MB};
use crate::log::session;
use crate::measure::{Figures, against, measure};
use std::fs::{self, File};
use std::io::Write;

pub const FEED: &str = "--once --since 2020-01-01";
pub const EVENTS: &str = "events --since 2020-01-01";
const SUMMARY: &str = "summary --since 2020-01-01";

pub fn every_form(home: &mut Home, size: usize, rows: &str) {
    home.fill(size);
    println!("  {}", home.describe());
    let floor = measure(home, &mut home.count_lines());
    let row = |name: &str, Figures { millis, peak_mb, lines }: &Figures| {
        println!("  {name:<28}{millis:>10.1}{:>10.2}{peak_mb:>10.1}{lines:>10}", millis / floor.millis);
    };
    println!("  {:<28}{:>10}{:>10}{:>10}{:>10}", "", "ms", "× wc -l", "peak MB", "lines");
    row("wc -l", &floor);
    let forms = [
        ("feed text", FEED.into()),
        ("feed json", format!("{FEED} --json")),
        ("feed raw", format!("{FEED} --raw")),
        ("feed reads", format!("{FEED} --reads")),
        ("feed of the last hour", "--once --since 1h".into()),
        ("events text", EVENTS.into()),
        ("events json", format!("{EVENTS} --json")),
        ("events redis", format!("{EVENTS} --redis")),
        ("events of a named session", format!("events {} --json", session(1))),
        ("cursor with nothing new", format!("{EVENTS} --json --cursor cursor")),
        ("summary text", SUMMARY.into()),
        ("summary json", format!("{SUMMARY} --json")),
        ("status text", "status".into()),
        ("status json", "status --json".into()),
        ("status of every session", "status --since 2020-01-01".into()),
        ("doctor", "doctor".into()),
    ];
    for (name, arguments) in forms.iter().filter(|(name, _)| name.contains(rows)) {
        if arguments.contains("--cursor") {
            assert!(home.agentwatch(arguments).output().unwrap().status.success());
        }
        row(name, &measure(home, &mut home.agentwatch(arguments)));
    }
}

pub fn status_among_stale_logs(home: &mut Home, rows: &str) {
    home.add_stale(2_000);
    (0..10).for_each(|_| home.log(5 * MB, ACTIVE).work(5 * MB));
    println!("  ten active logs of 5 MB among 2,000 stale ones");
    hold_to(home, 25.0, &["status", "status --json"], rows);
}

pub fn check_with_a_huge_log(home: &mut Home, rows: &str) {
    let item =
        r#"{"type":"item.completed","item":{"id":"item_1","type":"agent_message","text":"Still at work."}}"#;
    let block = format!("{item}\n").repeat(MB / item.len());
    let mut log = File::create(home.path.join("worker.log")).unwrap();
    writeln!(log, r#"{{"type":"thread.started","thread_id":"{}"}}"#, session(0)).unwrap();
    (0..1000).for_each(|_| log.write_all(block.as_bytes()).unwrap());
    writeln!(log, r#"{{"type":"turn.completed","usage":{{"output_tokens":412}}}}"#).unwrap();
    // No process has a pid this large.
    fs::write(home.path.join("worker.pid"), "99999999\n").unwrap();
    fs::write(home.path.join("worker.exit"), "0\n").unwrap();
    println!("  a finished worker with a log of 1 GB");
    hold_to(home, 10.0, &["check .", "check . --json", "check . --kind other", "check . --kind codex"], rows);
}

fn hold_to(home: &Home, bar: f64, commands: &[&str], rows: &str) {
    for command in commands.iter().filter(|command| command.contains(rows)) {
        let Figures { millis, peak_mb, lines } = measure(home, &mut home.agentwatch(command));
        println!("  {command:<28}{}, peak {peak_mb:.1} MB, lines: {lines}", against(millis, bar, "ms"));
    }
}
