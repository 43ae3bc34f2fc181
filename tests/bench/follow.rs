//! The feed while it follows, with default flags.

use crate::home::{ACTIVE, Home};
use crate::log::Log;
use crate::measure::{against, cpu_time, memory_mb, percentile};
use crate::random::Random;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, Instant};

const MARKER: &str = "marker";

/// A running feed over ten active logs.
struct Follower {
    process: Child,
    logs: Vec<Log>,
    /// When each marker reached the screen.
    arrivals: Receiver<Instant>,
}

impl Follower {
    fn start(home: &mut Home) -> Follower {
        let mut logs: Vec<Log> = (0..10).map(|_| home.log(0, ACTIVE)).collect();
        logs.iter_mut().for_each(Log::flush);
        let mut process = home.agentwatch("").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // It says that it is watching once it has noted where each log ends.
        BufReader::new(process.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        let (sender, arrivals) = channel();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines().map_while(Result::ok);
        thread::spawn(move || {
            lines.filter(|line| line.contains(MARKER)).try_for_each(|_| sender.send(Instant::now()))
        });
        Follower { process, logs, arrivals }
    }

    /// From a write to this log until its line is out.
    fn delay(&mut self, log: usize) -> Duration {
        self.logs[log].run(MARKER, "ok", 0);
        let written = Instant::now();
        self.logs[log].flush();
        self.arrivals.recv_timeout(Duration::from_secs(60)).expect("the command is shown") - written
    }

    fn memory(&self) -> String {
        let [now, peak] = ["VmRSS", "VmHWM"].map(|field| memory_mb(self.process.id(), field).unwrap());
        format!("resident {now:.1} MB, peak {peak:.1} MB")
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

pub fn latency(home: &mut Home) {
    let (mut follower, mut random) = (Follower::start(home), Random(3));
    let sample = |round: usize| {
        // Uneven pauses meet every phase of the polling.
        thread::sleep(Duration::from_micros(random.below(50_000) as u64));
        follower.delay(round % 10)
    };
    let mut delays: Vec<Duration> = (0..200).map(sample).collect();
    for (percent, bar) in [(50, 40.0), (99, 100.0)] {
        println!("  write to screen, p{percent}: {}", against(percentile(&mut delays, percent), bar, "ms"));
    }
}

pub fn idle(home: &mut Home) {
    for stale in [0, 20_000] {
        home.clear();
        home.add_stale(stale);
        let mut follower = Follower::start(home);
        follower.delay(0);
        let (before, began) = (cpu_time(follower.process.id()), Instant::now());
        thread::sleep(Duration::from_secs(15));
        let share = (cpu_time(follower.process.id()) - before).div_duration_f64(began.elapsed());
        let cpu = against(100.0 * share, 1.0, "% of a core");
        println!("  ten active logs among {stale} stale ones: {cpu}, {}", follower.memory());
    }
}

pub fn memory(home: &mut Home) {
    let mut follower = Follower::start(home);
    for records in [0, 10_000, 100_000, 1_000_000] {
        while follower.logs.iter().map(Log::records).sum::<u64>() < records {
            for log in &mut follower.logs {
                (0..200).for_each(|step| log.run(&format!("make step-{step}"), "ok", 0));
                log.flush();
            }
            follower.delay(0);
        }
        println!("  after {records} records: {}", follower.memory());
    }
}
