//! A temporary folder with a home in it, and the binary run there with nothing of this machine's environment.

use crate::json::{self, Json};
use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

pub const BINARY: &str = env!("CARGO_BIN_EXE_agentwatch");
pub const HOME: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Every file below a folder, sorted.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

pub fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::File::options().create(true).append(true).open(path).unwrap().write_all(bytes.as_ref()).unwrap();
}

/// Copies the files of one home into another.
pub fn copy_home(from: &Path, to: &Path) {
    for source in files(from) {
        let copy = to.join(source.strip_prefix(from).unwrap());
        _ = fs::remove_file(&copy);
        append(&copy, fs::read(source).unwrap());
    }
}

/// Waits for a condition, and fails with `what` if it never holds.
#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(30), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub struct Sandbox {
    pub root: PathBuf,
    pub home: PathBuf,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name =
            format!("agentwatch-test-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let root = std::env::temp_dir().join(name);
        let home = root.join("home");
        fs::create_dir_all(&home).unwrap();
        Sandbox { root, home }
    }

    /// Any program, in the sandbox's folder and with its home.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env(HOME, &self.home)
            .env("TZ", "UTC")
            .current_dir(&self.root)
            .stdin(Stdio::null());
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// As `command`, with spaces between the arguments.
    pub fn words(&self, line: &str) -> Command {
        self.command(&line.split_whitespace().collect::<Vec<_>>())
    }

    /// Runs a command line that has to succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> Ran {
        self.ok_with(line, &[])
    }

    #[track_caller]
    pub fn ok_with(&self, line: &str, variables: &[(&str, &str)]) -> Ran {
        Ran::of(self.words(line).envs(variables.iter().copied())).exits(0)
    }

    pub fn follow(&self, args: &[&str]) -> Following {
        Following::of(&mut self.command(args))
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.root);
    }
}

/// A finished command. A failed assertion prints all of it.
#[derive(Debug)]
pub struct Ran {
    pub command: String,
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).expect("output is UTF-8");
        Ran { command: format!("{command:?}"), code: status.code(), out: text(stdout), err: text(stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, Some(code), "{}\nstdout:\n{}\nstderr:\n{}", self.command, self.out, self.err);
        self
    }

    pub fn lines(&self) -> Vec<&str> {
        self.out.lines().collect()
    }

    /// Whether either stream has this text, in any case.
    pub fn shows(&self, text: &str) -> bool {
        [&self.out, &self.err].iter().any(|stream| stream.to_lowercase().contains(&text.to_lowercase()))
    }

    pub fn objects(&self) -> Vec<Json> {
        json::objects(&self.out)
    }

    /// Each line of `--json`, in short.
    pub fn labels(&self) -> Vec<String> {
        self.objects().iter().map(Json::label).collect()
    }
}

/// A running command, whose whole lines are collected as they come. It is killed when dropped.
pub struct Following {
    pub process: Child,
    command: String,
    streams: [Arc<Mutex<String>>; 2],
    readers: Vec<JoinHandle<()>>,
}

impl Following {
    pub fn of(command: &mut Command) -> Following {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let streams: [Arc<Mutex<String>>; 2] = Default::default();
        let readers = vec![
            collect(process.stdout.take().unwrap(), streams[0].clone()),
            collect(process.stderr.take().unwrap(), streams[1].clone()),
        ];
        Following { process, command: format!("{command:?}"), streams, readers }
    }

    /// What it has printed until now.
    pub fn so_far(&self) -> Ran {
        let [out, err] = self.streams.each_ref().map(|stream| stream.lock().unwrap().clone());
        Ran { command: self.command.clone(), code: None, out, err }
    }

    /// Waits for a condition on what it has printed.
    #[track_caller]
    pub fn until(&self, what: &str, mut holds: impl FnMut(&Ran) -> bool) -> Ran {
        until(what, || {
            let (has_ended, so_far) = (self.readers.iter().all(JoinHandle::is_finished), self.so_far());
            let held = holds(&so_far);
            assert!(held || !has_ended, "it ended without {what}: {so_far:#?}");
            held
        });
        self.so_far()
    }

    /// Waits for the opening note. What is written to a log from then on is new.
    #[track_caller]
    pub fn started(self) -> Following {
        self.until("the opening note", |ran| ran.err.contains("Ctrl-C to stop"));
        self
    }

    /// Sends it a signal, such as `INT`.
    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        signal(&self.process, name);
    }

    /// Waits for it to exit.
    #[track_caller]
    pub fn finish(mut self) -> Ran {
        until("an exit", || self.readers.iter().all(JoinHandle::is_finished));
        Ran { code: self.process.wait().unwrap().code(), ..self.so_far() }
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
        if std::thread::panicking() {
            eprintln!("{:#?}", self.so_far());
        }
    }
}

#[cfg(unix)]
pub fn signal(process: &Child, name: &str) {
    Ran::of(Command::new("/bin/sh").args(["-c", &format!("kill -{name} {}", process.id())])).exits(0);
}

fn collect(stream: impl Read + Send + 'static, lines: Arc<Mutex<String>>) -> JoinHandle<()> {
    std::thread::spawn(move || {
        let (mut stream, mut line) = (BufReader::new(stream), String::new());
        while stream.read_line(&mut line).expect("output is UTF-8") > 0 {
            lines.lock().unwrap().push_str(&std::mem::take(&mut line));
        }
    })
}
