//! Times a whole run of a program, and reads what the kernel counts of a running one.

use crate::home::{Home, MB};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// Runs go on until they have taken this long, within these counts.
const PATIENCE: Duration = Duration::from_secs(1);
const FEWEST_RUNS: usize = 5;
const MOST_RUNS: usize = 101;

pub struct Figures {
    pub millis: f64,
    pub peak_mb: f64,
    /// Lines of output, which show that the work was done.
    pub lines: usize,
}

pub fn measure(home: &Home, command: &mut Command) -> Figures {
    memory_mb(std::process::id(), "VmHWM").expect("the benchmark needs Linux's /proc");
    // The peak has runs of its own, since watching for it takes a core.
    // A short run may end before it is seen at work.
    let (output, began, mut peak_mb) = (home.path.join("output"), Instant::now(), 0.0_f64);
    while peak_mb < 0.5 || began.elapsed() < PATIENCE / 4 {
        let mut child = command.stdout(File::create(&output).unwrap()).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            peak_mb = peak_mb.max(memory_mb(child.id(), "VmHWM").unwrap_or(0.0));
        }
        assert!(child.wait().unwrap().success(), "{command:?} failed");
    }
    let lines = BufReader::new(File::open(&output).unwrap()).split(b'\n').count();
    fs::remove_file(output).unwrap();

    command.stdout(Stdio::null());
    let (began, mut runs) = (Instant::now(), Vec::new());
    while runs.len() < FEWEST_RUNS || runs.len() < MOST_RUNS && began.elapsed() < PATIENCE {
        let started = Instant::now();
        assert!(command.status().unwrap().success(), "{command:?} failed");
        runs.push(started.elapsed());
    }
    Figures { millis: percentile(&mut runs, 50), peak_mb, lines }
}

/// In milliseconds.
pub fn percentile(samples: &mut [Duration], percent: usize) -> f64 {
    samples.sort_unstable();
    samples[(samples.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1000.0
}

/// A line of the process's `status`, such as `VmRSS`.
pub fn memory_mb(pid: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kibibytes: f64 = status.split_once(field)?.1.split_whitespace().nth(1)?.parse().ok()?;
    Some(kibibytes * 1024.0 / MB as f64)
}

/// The processor time of all its threads, in steps of 10 ms.
pub fn cpu_time(pid: u32) -> Duration {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let user_and_system = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
    Duration::from_millis(user_and_system.map(|ticks| 10 * ticks.parse::<u64>().unwrap()).sum())
}

/// How a figure stands to the most that it may be.
pub fn against(figure: f64, bar: f64, unit: &str) -> String {
    format!("{figure:.2} {unit} (bar {bar}{})", if figure > bar { ", MISSED" } else { "" })
}
