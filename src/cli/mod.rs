//! The command line: a table of flags, and a short file per command.

mod args;
pub mod flags;

pub use args::Args;

use crate::failure::{Exit, Failure, print};

pub fn run(line: impl Iterator<Item = std::ffi::OsString>) -> Exit {
    let args = Args::parse(line)?;
    if args.has("version") {
        return print(concat!("agentwatch ", env!("CARGO_PKG_VERSION"), "\n")).map(|()| 0);
    }
    Err(Failure::usage(format!("{:?} is not built yet", args.command)))
}
