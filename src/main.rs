use agentwatch::base::terminal;
use agentwatch::cli;
use std::io::{Write, stderr};
use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(cli::run(std::env::args_os()).unwrap_or_else(|failure| {
        if !failure.message.is_empty() {
            _ = writeln!(stderr(), "agentwatch: {}", terminal::harmless(&failure.message));
        }
        failure.code
    }))
}
