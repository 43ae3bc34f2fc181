//! What every platform's file must do.

use super::*;
use crate::base::time::{Date, Time};
use std::path::Path;
use std::time::{Duration, Instant};

#[test]
fn this_process_lives_and_started_a_short_while_ago() {
    let own = process(std::process::id()).unwrap();
    assert!(!own.stopped);
    let (started, now) = (start_time(own.start.unwrap()).unwrap(), Time::now());
    assert!(
        (now - Duration::from_secs(3600)..now + Duration::from_secs(5)).contains(&started),
        "{started:?}"
    );
}

#[test]
fn an_impossible_pid_is_no_process() {
    for pid in [0, 0x7fff_fff0, u32::MAX - 15] {
        assert_eq!(process(pid), None, "{pid}");
    }
}

#[test]
fn local_time_and_the_offset_agree_in_both_seasons() {
    for date in [Date { year: 2026, month: 1, day: 15 }, Date { year: 2026, month: 7, day: 15 }] {
        let at = local_time(date, 12 * 60 + 34);
        assert_eq!(at.seconds() + utc_offset(at), date.days() * 86_400 + (12 * 60 + 34) * 60);
    }
}

#[test]
fn the_offset_is_less_than_a_day_at_any_time() {
    for time in [Time(i64::MIN), Time(-1), Time(0), Time(253_402_300_799_000_000), Time(i64::MAX)] {
        assert!(utc_offset(time).abs() < 86_400, "{time:?}");
    }
}

#[test]
fn work_costs_processor_time() {
    let (before, began) = (cpu_time(), Instant::now());
    while cpu_time() <= before {
        assert!(began.elapsed() < Duration::from_secs(30));
    }
}

#[test]
fn the_machine_has_a_name() {
    let name = host_name().unwrap();
    assert!(!name.is_empty() && !name.contains(['\0', '\n']), "{name:?}");
}

#[test]
fn a_file_has_one_id_however_it_is_looked_at_and_another_file_has_another() {
    let ids = ["Cargo.toml", "Cargo.lock"].map(|name| {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
        [path.symlink_metadata(), open_plain(&path).unwrap().metadata()]
            .map(|metadata| file_id(&metadata.unwrap(), || path.clone()))
    });
    assert!(ids.iter().all(|[named, opened]| named == opened) && ids[0] != ids[1], "{ids:?}");
}
