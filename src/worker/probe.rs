//! Runs a program for a limited time.

use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, Instant};

/// How much of each stream is kept.
const OUTPUT_LIMIT: u64 = 64 * 1024;

#[derive(Default)]
pub struct Reply {
    /// `None` if it ran out of time or was killed.
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

pub fn run(command: &mut Command, limit: Duration) -> io::Result<Reply> {
    let began = Instant::now();
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let streams = [child.stdout.take().map(collect), child.stderr.take().map(collect)];
    while child.try_wait()?.is_none() {
        if began.elapsed() >= limit {
            child.kill()?;
            return child.wait().map(|_| Reply::default());
        }
        thread::sleep(Duration::from_millis(2));
    }
    // Something that it started may hold the pipes open, so this wait has the limit too.
    let [out, err] = streams
        .map(|stream| stream?.recv_timeout(limit.saturating_sub(began.elapsed())).ok())
        .map(Option::unwrap_or_default);
    Ok(Reply { code: child.wait()?.code(), out, err })
}

fn collect(mut stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        _ = stream.by_ref().take(OUTPUT_LIMIT).read_to_end(&mut bytes);
        _ = sender.send(String::from_utf8_lossy(&bytes).into());
        io::copy(&mut stream, &mut io::sink())
    });
    receiver
}
