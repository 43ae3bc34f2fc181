//! What a watcher holds follows the sessions in use, and not the time that it has run.

use super::{labels, plan, step};
use crate::logs::{Claude, Codex, Log, PROJECT};
use crate::sandbox::Sandbox;
use agentwatch::base::recent::LIMIT;
use agentwatch::base::time::{DAY, Time};
use agentwatch::watch::Watcher;
use std::fs;
use std::time::Duration;

const HOUR: Duration = Duration::from_secs(3600);

/// Steps through two days, which is time for every recurring job however busy the processor is.
fn two_days(watcher: &mut Watcher, now: &mut Time) -> Vec<String> {
    let hour = |_| {
        *now = *now + HOUR;
        step(watcher, *now)
    };
    (0..48).map(hour).flat_map(labels).collect()
}

#[test]
fn a_stale_log_gives_its_state_back_and_regains_it() {
    for agent in [Claude, Codex] {
        let sandbox = Sandbox::new();
        let log = sandbox.log(agent, &[]);
        log.append(log.call("make"));
        let mut now = Time::now();
        let mut watcher = Watcher::new(plan(&sandbox, HOUR), None, now);
        assert!(step(&mut watcher, now).is_empty() && watcher.logs_found_and_read().1 > 0);
        assert!(two_days(&mut watcher, &mut now).is_empty() && watcher.logs_found_and_read().1 == 0);
        log.append(log.result("make", 1));
        assert_eq!(two_days(&mut watcher, &mut now), ["end of make"]);
    }
}

/// A call that is no longer held cannot be paired, so the ends count the calls that are.
#[test]
fn calls_that_never_end_do_not_pile_up() {
    for agent in [Claude, Codex] {
        let (sandbox, mut now) = (Sandbox::new(), Time::now());
        let mut watcher = Watcher::new(plan(&sandbox, DAY * 7), None, now);
        let log = sandbox.log(agent, &[]);
        let commands: Vec<String> = (0..LIMIT * 3).map(|number| format!("job {number}")).collect();
        log.append(commands.iter().map(|command| log.call(command)).collect::<String>());
        assert_eq!(two_days(&mut watcher, &mut now), commands);
        // Codex's item is left out, since it needs no call to be paired with.
        let result = |command: &String| log.result(command, 0).lines().last().unwrap().to_owned() + "\n";
        log.append(commands.iter().map(result).collect::<String>());
        let newest = commands[LIMIT * 2..].iter().map(|command| format!("end of {command}"));
        assert_eq!(two_days(&mut watcher, &mut now), newest.collect::<Vec<_>>());
    }
}

#[test]
fn a_long_sleep_forgets_the_deleted_logs_and_no_others() {
    let sandbox = Sandbox::new();
    let [kept, deleted] = [Claude, Codex].map(|agent| sandbox.log(agent, &["old"]));
    let mut now = Time::now() + DAY;
    let mut watcher = Watcher::new(plan(&sandbox, HOUR), None, now);
    std::fs::remove_file(deleted.path).unwrap();
    now = now + DAY * 90;
    let cursor = watcher.save(now).unwrap();
    assert_eq!(cursor.lines().filter(|line| line.starts_with("log ")).count(), 1, "{cursor}");
    kept.append(kept.call("new"));
    assert_eq!(two_days(&mut watcher, &mut now), ["new"]);
}

#[test]
fn the_files_that_a_log_has_replaced_are_forgotten() {
    let sandbox = Sandbox::new();
    let (log, scratch) = (sandbox.log(Claude, &[]), sandbox.root.join("scratch"));
    let mut now = Time::now();
    let mut watcher = Watcher::new(plan(&sandbox, HOUR), None, now);
    for round in ["a", "b", "c"] {
        fs::write(&scratch, fs::read_to_string(&log.path).unwrap() + &log.call(round)).unwrap();
        fs::rename(&scratch, &log.path).unwrap();
        assert_eq!(two_days(&mut watcher, &mut now), [round]);
    }
    assert_eq!(watcher.logs_found_and_read().0, 1);
}

#[test]
fn a_fork_repeats_nothing_though_its_originals_ids_are_forgotten_in_the_same_step() {
    for fork_is_read_first in [true, false] {
        let sandbox = Sandbox::new();
        let long = Log::new(Claude, &sandbox.home, PROJECT);
        long.append((0..17_000).map(|second| long.ago(90_000 - second).call("old")).collect::<String>());
        long.date();
        let mut watcher = Watcher::new(plan(&sandbox, Duration::from_secs(900)), None, Time::now());
        let mut now = Time::now();
        let mut next_step = || {
            now = now + Duration::from_secs(2);
            labels(step(&mut watcher, now))
        };
        assert_eq!(next_step(), [""; 0]);
        let original = sandbox.log(Claude, &[]);
        original.append(original.call("copied"));
        assert_eq!(next_step(), ["copied"]);

        // The smaller log is read first.
        let fork = Log::new(Claude, &sandbox.home, PROJECT);
        let padding =
            if fork_is_read_first { 0 } else { long.path.metadata().unwrap().len() as usize + 9_000 };
        fork.append(fs::read(&original.path).unwrap());
        fork.append(fork.record("summary", &format!(r#""padding":"{}""#, "x".repeat(padding))));
        long.append(long.ago(0).call("new"));
        assert_eq!(next_step(), ["new"], "{fork_is_read_first}");
    }
}
