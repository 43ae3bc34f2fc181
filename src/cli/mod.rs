//! The command line: a table of flags, and a short file per command.

mod args;
mod check;
mod completions;
mod doctor;
mod events;
mod feed;
pub mod flags;
mod help;
mod launch;
mod manual;
mod options;
mod preflight;
mod session;
mod status;
mod stream;
mod summary;
mod when;

pub use args::Args;

use crate::base::failure::Exit;
use crate::view::print;
use flags::Command;

/// Takes the program's name first.
pub fn run(line: impl Iterator<Item = std::ffi::OsString>) -> Exit {
    let args = Args::parse(line)?;
    crate::sys::prepare_terminal();
    match args.command {
        _ if args.has("version") => {
            print(concat!("agentwatch ", env!("CARGO_PKG_VERSION"), "\n")).map(|()| 0)
        }
        command if args.has("help") => print(&help::usage(command)).map(|()| 0),
        Command::Feed => feed::run(&args),
        Command::Events => events::run(&args),
        Command::Status => status::run(&args),
        Command::Summary => summary::run(&args),
        Command::Doctor => doctor::run(&args),
        Command::Launch => launch::run(&args),
        Command::Check => check::run(&args),
        Command::Preflight => preflight::run(&args),
        Command::Completions => completions::run(&args),
        Command::Help => help::run(&args),
    }
}
