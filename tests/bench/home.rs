//! A generated home, in a folder that goes when it does.

use crate::log::{Agent, Log};
use crate::random::Random;
use agentwatch::base::time::{DAY, Time};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

pub const MB: usize = 1_000_000;
/// The age of a log that is in use.
pub const ACTIVE: Duration = Duration::from_secs(60);

pub struct Home {
    pub path: PathBuf,
    pub logs: Vec<PathBuf>,
    random: Random,
}

impl Home {
    /// The place is fixed, so that a run also clears what an interrupted one left.
    pub fn new() -> Home {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench");
        let mut home = Home { path, logs: Vec::new(), random: Random(1) };
        home.clear();
        home
    }

    pub fn clear(&mut self) {
        _ = fs::remove_dir_all(&self.path);
        fs::create_dir_all(&self.path).unwrap();
        self.logs.clear();
    }

    /// Opens the next log, of the two agents in turn. After `size` bytes its clock is `age` behind.
    pub fn log(&mut self, size: usize, age: Duration) -> Log {
        let number = self.logs.len();
        let agent = [Agent::Claude, Agent::Codex][number % 2];
        let log = Log::create(&self.path, agent, number, size, Time::now() - age);
        self.logs.push(log.path.clone());
        log
    }

    /// Sessions of ordinary work that come to about `size` bytes, from the last month. The first two are active.
    pub fn fill(&mut self, size: usize) {
        let mut left = size;
        while left > 0 {
            let own = (self.random.pick(&[1, 2, 3, 5, 5, 8, 10, 16, 40]) * MB / 10).min(size / 4).min(left);
            let age =
                if self.logs.len() < 2 { ACTIVE } else { DAY / 24 * (1 + self.random.below(720) as u32) };
            self.log(own, age).work(own);
            left -= own;
        }
    }

    /// Logs of one command each, days old, in folders as old.
    pub fn add_stale(&mut self, count: usize) {
        for _ in 0..count {
            let days = 2 + self.logs.len() as u32 / 200;
            self.log(0, DAY * days).run("cargo test", "ok", 0);
        }
        for folder in self.logs.iter().flat_map(|log| log.ancestors().skip(1).take(4)) {
            if folder.starts_with(&self.path) {
                fs::File::open(folder).unwrap().set_modified(std::time::SystemTime::now() - DAY).unwrap();
            }
        }
    }

    pub fn bytes(&self) -> u64 {
        self.logs.iter().map(|log| log.metadata().unwrap().len()).sum()
    }

    /// The figures that decide how hard the logs are to scan.
    pub fn describe(&self) -> String {
        let (mut in_strings, mut backslashes, mut lines) = (0, 0, Vec::new());
        for content in self.logs.iter().map(|log| fs::read(log).unwrap()) {
            lines.extend(content.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::len));
            let (mut inside, mut escaped) = (false, false);
            for byte in content {
                in_strings += u64::from(inside && (escaped || byte != b'"'));
                backslashes += u64::from(byte == b'\\');
                inside ^= byte == b'"' && !escaped;
                escaped = byte == b'\\' && !escaped;
            }
        }
        lines.sort_unstable();
        let bytes = self.bytes();
        format!(
            "{:.1} MB, {} logs, {} records; median line {} bytes, {}% in strings, a backslash every {} bytes",
            bytes as f64 / MB as f64,
            self.logs.len(),
            lines.len(),
            lines[lines.len() / 2],
            100 * in_strings / bytes,
            bytes / backslashes.max(1)
        )
    }

    /// The binary, with this home and none of the caller's environment.
    pub fn agentwatch(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_agentwatch"));
        command.args(arguments.split_whitespace()).env_clear().env("HOME", &self.path);
        command.current_dir(&self.path).stdin(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// `wc -l` over every log: the cost of merely reading them.
    pub fn count_lines(&self) -> Command {
        let list: String = self.logs.iter().map(|log| format!("{}\0", log.display())).collect();
        fs::write(self.path.join("list"), list).unwrap();
        let mut command = Command::new("wc");
        command.args(["-l", "--files0-from=list"]).current_dir(&self.path);
        command
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.path);
    }
}
