//! On logs that the real agents wrote: each response's tokens count once, and each call is named.

use crate::fixtures::{self, Fixture, Row};
use crate::recordings::{hold, list};
use std::collections::BTreeMap;

const COUNTS: [&str; 4] = ["input", "cache_read", "cache_write", "output"];

fn with_table(name: &str) -> Vec<Fixture> {
    let mut recordings = fixtures::recordings();
    recordings.retain(|fixture| fixture.folder.join(name).exists());
    assert!(!recordings.is_empty());
    recordings
}

fn difference<T: PartialEq + std::fmt::Debug>(found: T, wanted: T) -> Vec<String> {
    if found == wanted { Vec::new() } else { vec![format!("found {found:?}, not {wanted:?}")] }
}

#[test]
fn usage_events_add_up_to_what_the_model_server_sent() {
    hold(with_table("usage.tsv"), |fixture| {
        let mut found: BTreeMap<[String; 2], [i64; 4]> = BTreeMap::new();
        for event in list(fixture, "events --kind usage") {
            let sums = found.entry(["session", "model"].map(|key| event[key].to_owned())).or_default();
            for (sum, key) in sums.iter_mut().zip(COUNTS) {
                *sum += event[key].parse::<i64>().unwrap();
            }
        }
        let totals = |row: Row| {
            (
                ["session", "model"].map(|key| row[key].clone()),
                COUNTS.map(|key| row[key].parse().unwrap_or(0)),
            )
        };
        difference(found, fixture.rows_of("usage.tsv").into_iter().map(totals).collect())
    });
}

#[test]
fn settings_events_give_the_branch_and_the_mode() {
    hold(with_table("usage.tsv"), |fixture| {
        let events = list(fixture, "events --kind settings");
        let mut faults = Vec::new();
        for row in fixture.rows_of("usage.tsv") {
            for key in ["branch", "mode"].into_iter().filter(|&key| row[key] != "-") {
                if !events.iter().any(|event| event["session"] == row["session"] && event[key] == row[key]) {
                    faults.push(format!("no {key} {}", row[key]));
                }
            }
        }
        faults
    });
}

#[test]
fn calls_that_reach_out_have_their_kind_and_target() {
    hold(with_table("calls.tsv"), |fixture| {
        let (mut found, mut wanted) = (Vec::new(), Vec::new());
        for event in list(fixture, "events --kind tool_start") {
            if matches!(&event["tool_kind"], "web" | "mcp" | "subagent") {
                found.push(format!("{} {}", &event["tool_kind"], event.get("target").unwrap_or("-")));
            }
        }
        for row in fixture.rows_of("calls.tsv") {
            match (&*row["kind"], &*row["target"]) {
                // Its URL is inside a prompt, where none is looked for.
                ("web", _) if fixture.agent() == "gemini" => wanted.push("web -".into()),
                ("web", url) => wanted.push(format!("web {}", url.split('/').next().unwrap())),
                ("agent", target) => wanted.push(format!("subagent {target}")),
                ("mcp", target) => wanted.push(format!("mcp {target}")),
                _ => {}
            }
        }
        found.sort();
        wanted.sort();
        difference(found, wanted)
    });
}
