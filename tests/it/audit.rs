//! What the manifest and the source may not hold. Each audit also runs on samples that break its rule.

use crate::sandbox::{files, repository};
use agentwatch::agents::AGENTS;
use agentwatch::json::{Field, Text, Token, Tokens, Value};
use agentwatch::worker::preflight::CURL_VARIABLES;
use std::fs;
use std::marker::PhantomData;

const TOP_LEVEL: &[&str] =
    &["Cargo.toml", "Cargo.lock", "Makefile", "README.md", "src", "tests", "fixtures", "target"];

/// Every function that the source may declare in an `extern` block. None of them can reach a network.
#[rustfmt::skip]
const FOREIGN_FUNCTIONS: &[&str] = &[
    "_exit", "alarm", "clock", "close", "dup2", "fork", "inotify_add_watch", "inotify_init1", "ioctl", "kill",
    "localtime_r", "mktime", "poll", "raise", "setsid", "signal", "sigprocmask", "statfs", "__errno_location",
    "sched_getaffinity", "sched_getcpu", "sched_setaffinity",
    // macOS.
    "__error", "gethostname", "proc_pidinfo",
    // Windows.
    "GetComputerNameExW", "GetConsoleMode", "GetConsoleScreenBufferInfo", "GetCurrentProcess", "GetExitCodeProcess",
    "GetProcessTimes", "OpenProcess", "SetConsoleCtrlHandler", "SetConsoleMode", "SystemTimeToTzSpecificLocalTime",
    "TzSpecificLocalTimeToSystemTime", "NtQueryInformationFile",
];

#[rustfmt::skip]
const VARIABLES: &[&str] = &[
    "HOME", "USERPROFILE", "AGENTWATCH_HOME", "COLUMNS", "NO_COLOR", "TERM", "PREFLIGHT_TIMEOUT",
    // The agents' own.
    "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "QWEN_HOME", "PI_CODING_AGENT_DIR",
    "PI_CODING_AGENT_SESSION_DIR", "QWEN_RUNTIME_DIR", "XDG_DATA_HOME", "OPENCODE_DB",
    // Passed on to `curl`.
    "PATH", "SystemRoot", "http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY",
    "no_proxy", "NO_PROXY", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR",
];

/// The files that read a variable whose name is not written at the call.
const READ_BY_NAME: &[&str] = &["src/cli/options.rs", "src/worker/preflight.rs"];

/// Words, signs and strings (with their opening quote), without comments and character literals.
pub fn tokens(mut source: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = source.chars().next() {
        let through = |from: usize, end: &str| {
            source[from..].find(end).map_or(source.len(), |at| from + at + end.len())
        };
        let unprefixed = source.strip_prefix("br").or(source.strip_prefix('r'));
        let raw = unprefixed
            .and_then(|rest| rest.split_once('"'))
            .filter(|(hashes, _)| hashes.bytes().all(|byte| byte == b'#'));
        let (token, length) = match first {
            '/' if source.starts_with("//") => (None, through(2, "\n")),
            '/' if source.starts_with("/*") => (None, through(2, "*/")),
            '\'' if source.starts_with("'\\") => (None, through(3, "'")),
            '\'' if source.chars().nth(2) == Some('\'') => (None, through(1, "'")),
            '\'' if source.starts_with("'static") => (None, "'static".len()),
            '"' => {
                let mut end = 1;
                while source.as_bytes()[end] != b'"' {
                    end += if source.as_bytes()[end] == b'\\' { 2 } else { 1 };
                }
                (Some(0..end), end + 1)
            }
            _ if raw.is_some() => {
                let (quote, closer) = (through(0, "\""), format!("\"{}", raw.unwrap().0));
                (Some(quote - 1..through(quote, &closer) - closer.len()), through(quote, &closer))
            }
            _ => {
                let word =
                    source.find(|sign: char| !sign.is_alphanumeric() && sign != '_').unwrap_or(source.len());
                let length = word.max(if source.starts_with("::") { 2 } else { first.len_utf8() });
                ((!first.is_whitespace()).then_some(0..length), length)
            }
        };
        tokens.extend(token.map(|range| &source[range]));
        source = &source[length..];
    }
    tokens
}

/// The path and the text of each Rust file in `src/`.
pub fn sources() -> impl Iterator<Item = (String, String)> {
    let code = files(&repository("src")).into_iter().filter(|file| file.extension() == Some("rs".as_ref()));
    code.map(|file| {
        let path = file.strip_prefix(repository("")).unwrap().to_str().unwrap().replace('\\', "/");
        (path, fs::read_to_string(file).unwrap())
    })
}

/// As `sources`, without the unit tests.
pub fn product_sources() -> impl Iterator<Item = (String, String)> {
    let without_tests = |source: &str| source.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned();
    sources()
        .filter(|(path, _)| !path.ends_with("tests.rs"))
        .map(move |(path, source)| (path, without_tests(&source)))
}

/// Holds every file in `src/` to a rule, which is given the file's path and the tokens from each place on.
/// Each of the `samples` is a path and a text that the rule has to object to.
#[track_caller]
fn audit(objects: impl Fn(&str, &[&str]) -> bool, samples: &[(&str, &str)]) {
    let objections = |path: &str, source: &str| -> Vec<String> {
        let tokens = tokens(source);
        let places = (0..tokens.len()).map(|at| &tokens[at..]).filter(|rest| objects(path, rest));
        places.map(|rest| format!("{path}: {}", rest[..rest.len().min(12)].join(" "))).collect()
    };
    let found: Vec<String> = sources().flat_map(|(path, source)| objections(&path, &source)).collect();
    assert!(found.is_empty(), "{found:#?}");
    for (path, sample) in samples {
        assert!(!objections(path, sample).is_empty(), "no objection to {sample} in {path}");
    }
}

#[test]
fn the_audits_see_code_and_skip_comments() {
    let source = r##"a('"', '\'', &'b r#"c"d"#) // e
        /* f */ g::h("i\"//") j"##;
    assert_eq!(tokens(source).join(" "), r#"a ( , , & ' b "c"d ) g :: h ( "i\"// ) j"#);
}

/// The lines of a manifest that bring in other code.
fn dependencies(manifest: &str) -> Vec<&str> {
    let is_outside = |key: &str| {
        key.ends_with("dependencies") || matches!(key, "build" | "links" | "patch" | "replace" | "workspace")
    };
    let names_outside = |line: &&str| {
        let keys =
            if line.contains('{') || line.starts_with('[') { line } else { line.split('=').next().unwrap() };
        keys.split(['[', ']', '.', '=', '{', ',', '"', '\'', ' ']).any(is_outside)
    };
    manifest.lines().map(str::trim).filter(|line| !line.starts_with('#')).filter(names_outside).collect()
}

#[test]
fn there_are_no_dependencies_and_no_build_script() {
    let read = |name| fs::read_to_string(repository(name)).unwrap();
    assert_eq!(dependencies(&read("Cargo.toml")), [""; 0]);
    assert_eq!(read("Cargo.lock").matches("[[package]]").count(), 1);
    assert!(!repository("build.rs").exists());
    for sample in [
        "[dependencies]",
        "[dev-dependencies]",
        "[build_dependencies]",
        "  [ dependencies.libc ]",
        "[target.'cfg(target_os = \"linux\")'.dependencies]",
        "dependencies.libc = \"0.2\"",
        "target = { wasm32-wasip1 = { \"dependencies\" = { libc = \"0.2\" } } }",
        "build = \"src/make.rs\"",
    ] {
        assert_eq!(dependencies(sample), [sample.trim()]);
    }
}

#[test]
fn the_top_level_holds_nothing_else() {
    let is_stray =
        |name: &str| !name.starts_with('.') && !TOP_LEVEL.contains(&name.trim_end_matches(".orig"));
    for entry in fs::read_dir(repository("")).unwrap() {
        let name = entry.unwrap().file_name();
        assert!(!is_stray(name.to_str().unwrap()), "{name:?}");
    }
    assert!(is_stray("docs") && is_stray("build.rs"));
}

#[test]
fn the_source_cannot_open_a_socket() {
    let objects = |_: &str, code: &[&str]| match code {
        ["net" | "asm" | "global_asm" | "naked_asm" | "link_name" | "link_ordinal" | "include", ..] => true,
        ["#", "[", "path", "=", file, ..] => file.contains('/') || !file.ends_with(".rs"),
        ["extern", "crate", ..] => true,
        ["extern", "{", block @ ..] | ["extern", _, "{", block @ ..] => {
            block.windows(2).take_while(|pair| pair[0] != "}").any(|pair| {
                matches!(pair[0], "fn" | "static") && pair[1] != "(" && !FOREIGN_FUNCTIONS.contains(&pair[1])
            })
        }
        _ => false,
    };
    let samples = [
        ("src/a.rs", "use std::net::TcpStream;"),
        ("src/a.rs", "use std::{io, net as wire};"),
        ("src/a.rs", "std::os::unix::net::UnixStream::connect(path)"),
        ("src/sys/a.rs", r#"unsafe extern "C" { fn close(fd: c_int); fn socket(domain: c_int) -> c_int; }"#),
        ("src/sys/a.rs", r#"unsafe extern "system" { safe fn WSAStartup(); }"#),
        ("src/sys/a.rs", r#"unsafe extern "C" { #[link_name = "connect"] fn close(); }"#),
        ("src/sys/a.rs", r#"asm!("syscall")"#),
        ("src/a.rs", r#"#[path = "../elsewhere.rs"] mod unaudited;"#),
    ];
    audit(objects, &samples);
}

#[test]
fn only_listed_variables_are_read_and_none_is_a_credential() {
    let is_unlisted = |token: &str| token.strip_prefix('"').is_none_or(|name| !VARIABLES.contains(&name));
    let is_name = |token: &str| {
        let name = token.strip_prefix('"').filter(|name| name.len() > 1 && *name != "NUL");
        name.is_some_and(|name| name.chars().all(|sign| sign.is_ascii_uppercase() || sign == '_'))
    };
    let objects = |path: &str, code: &[&str]| match *code {
        ["vars" | "vars_os" | "home_dir" | "temp_dir", ..] | ["var" | "var_os", "as", ..] => true,
        ["var" | "var_os" | "variable", "(", name, ..] if name.starts_with('"') => is_unlisted(name),
        ["var" | "var_os", ..] => !READ_BY_NAME.contains(&path),
        [token, ..] => READ_BY_NAME.contains(&path) && is_name(token) && is_unlisted(token),
        [] => false,
    };
    let samples = [
        ("src/a.rs", r#"std::env::var("GITHUB_TOKEN")"#),
        ("src/a.rs", "std::env::var_os(name)"),
        ("src/cli/options.rs", "env::vars().collect()"),
        ("src/cli/options.rs", r#"variable("editor")"#),
        ("src/cli/options.rs", r#"["HOME", "OPENAI_API_KEY"].map(variable)"#),
    ];
    audit(objects, &samples);
    for name in
        AGENTS.iter().flat_map(|agent| agent.layout.variables).map(|(name, _)| name).chain(CURL_VARIABLES)
    {
        assert!(VARIABLES.contains(name), "{name} is not listed");
    }
    for word in ["TOKEN", "KEY", "SECRET", "PASS", "AUTH", "CREDENTIAL", "COOKIE"] {
        assert!(VARIABLES.iter().all(|name| !name.to_uppercase().contains(word)), "{word}");
    }
}

#[test]
fn processes_are_started_only_in_worker() {
    let objects = |path: &str, code: &[&str]| match code {
        _ if path.starts_with("src/worker/") => false,
        ["process", "::", "ExitCode" | "exit" | "id", ..] => false,
        ["process", "::" | "as", ..] | ["supervise", "::" | "as", ..] => true,
        ["fork", "(", ..] => path != "src/sys/supervise.rs",
        _ => false,
    };
    let samples = [
        ("src/cli/a.rs", r#"std::process::Command::new("date")"#),
        ("src/watch/a.rs", "use std::{fs, process::{self, Command}};"),
        ("src/watch/a.rs", "use std::process as task;"),
        ("src/view/a.rs", "sys::supervise::split_off()"),
        ("src/sys/unix.rs", "unsafe { fork() }"),
    ];
    audit(objects, &samples);
}

#[test]
fn unsafe_code_is_only_in_sys_and_the_vector_kernels() {
    let objects = |path: &str, code: &[&str]| {
        matches!(code[0], "unsafe" | "unsafe_code")
            && !path.starts_with("src/sys/")
            && !["src/base/masks.rs", "src/worker/launch.rs"].contains(&path)
    };
    audit(
        objects,
        &[
            ("src/json/text.rs", "unsafe { from_utf8_unchecked(raw) }"),
            ("src/lib.rs", "#![allow(unsafe_code)]"),
        ],
    );
}

/// Whether a type has a trait: an inherent constant wins over a trait's, but only where its bound holds.
macro_rules! implements {
    ($type:ty: $($bound:tt)+) => {{
        struct Probe<T>(PhantomData<T>);
        #[allow(dead_code)]
        trait Otherwise {
            const HOLDS: bool = false;
        }
        impl<T> Otherwise for Probe<T> {}
        #[allow(dead_code)]
        impl<T: $($bound)+> Probe<T> {
            const HOLDS: bool = true;
        }
        <Probe<$type>>::HOLDS
    }};
}

#[test]
fn text_in_the_read_buffer_cannot_be_printed() {
    macro_rules! ways_out {
        ($($type:ty),+) => {[$([
            implements!($type: std::fmt::Display),
            implements!($type: std::fmt::Debug),
            implements!($type: AsRef<[u8]>),
            implements!($type: AsRef<str>),
            implements!($type: Into<String>),
            implements!($type: std::ops::Deref),
        ]),+]};
    }
    assert_eq!(ways_out!(Text, Value, Token, Tokens, Field), [[false; 6]; 5]);
    assert_eq!(ways_out!(&str), [[true; 6]]);
}
