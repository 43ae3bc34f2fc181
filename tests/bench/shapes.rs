//! Awkward inputs, each at a size and at ten times that size, so that growth shows.

use crate::home::{ACTIVE, Home, MB};
use crate::measure::{Figures, measure};
use crate::replay::{EVENTS, FEED};

/// Each agent runs an awkward command this many times, so that starting up is not all that is timed.
const REPEATS: usize = 4;

pub fn huge_log(home: &mut Home, rows: &str) {
    grow(home, rows, "bytes in one log", 50 * MB, |home, size| home.log(size, ACTIVE).work(size));
}

pub fn tiny_logs(home: &mut Home, rows: &str) {
    grow(home, rows, "logs", 2_000, Home::add_stale);
}

pub fn long_command(home: &mut Home, rows: &str) {
    let piece = "API_TOKEN=made-up make -C \"$(dirname \"$dir\")\" 'a b' 2>&1 | grep -v warning && ";
    grow(home, rows, "bytes in a command", MB / 10, |home, size| {
        run(home, &(piece.repeat(size / piece.len()) + "true"), "ok")
    });
}

pub fn many_paths(home: &mut Home, rows: &str) {
    grow(home, rows, "paths in a command", 2_000, |home, count| {
        let paths: String = (0..count).map(|number| format!(" src/part_{number}.rs")).collect();
        run(home, &format!("cat{paths}"), "ok")
    });
}

pub fn escaped_output(home: &mut Home, rows: &str) {
    let piece = r#"\\\"\n\u00e9\t\\\\"#;
    grow(home, rows, "bytes of escapes in an output", MB, |home, size| {
        run(home, "make", &piece.repeat(size / piece.len()))
    });
}

pub fn escaped_command(home: &mut Home, rows: &str) {
    let piece = "\\\\\\\"\n";
    grow(home, rows, "bytes of escapes in a command", MB / 10, |home, size| {
        run(home, &format!("echo \"{}\"", piece.repeat(size / piece.len())), "ok")
    });
}

/// In a log of each agent, succeeding and failing in turn.
fn run(home: &mut Home, command: &str, output: &str) {
    for mut log in [home.log(0, ACTIVE), home.log(0, ACTIVE)] {
        (0..REPEATS).for_each(|round| log.run(command, output, round as u8 % 2));
    }
}

fn grow(home: &mut Home, rows: &str, unit: &str, size: usize, fill: impl Fn(&mut Home, usize)) {
    let mut forms = vec![
        ("feed text", format!("{FEED} --reads")),
        ("feed json", format!("{FEED} --reads --json")),
        ("events text", EVENTS.into()),
        ("events json", format!("{EVENTS} --json")),
        ("status", "status --since 2020-01-01".into()),
    ];
    forms.retain(|(name, _)| name.contains(rows));
    let [(few_bytes, few), (many_bytes, many)] = [size, 10 * size].map(|size| {
        home.clear();
        fill(home, size);
        let commands =
            [home.count_lines()].into_iter().chain(forms.iter().map(|(_, form)| home.agentwatch(form)));
        let figures: Vec<Figures> = commands.map(|mut command| measure(home, &mut command)).collect();
        (home.bytes() as f64 / MB as f64, figures)
    });
    println!("  {size} and {} {unit}: {few_bytes:.1} and {many_bytes:.1} MB", 10 * size);
    let heads = ["ms", "ms", "growth", "× wc -l", "peak MB", "peak MB", "lines"];
    println!("  {:<14}{}", "", heads.map(|head| format!("{head:>10}")).concat());
    let names = ["wc -l"].into_iter().chain(forms.iter().map(|&(name, _)| name));
    for (name, (small, large)) in names.zip(few.iter().zip(&many)) {
        let ratios = [large.millis / small.millis, large.millis / many[0].millis];
        let cells = [[small.millis, large.millis], ratios, [small.peak_mb, large.peak_mb]].concat();
        let cells: String = cells.iter().map(|cell| format!("{cell:>10.1}")).collect();
        println!("  {name:<14}{cells}{:>10}", large.lines);
    }
}
