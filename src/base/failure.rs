//! How a command ends badly: an exit code, and a line that names the cause.

use std::io;

#[derive(Debug)]
pub struct Failure {
    pub code: u8,
    /// Empty where there is nothing to say.
    pub message: String,
}

/// What a command returns: its exit code, or why it could not do its work.
pub type Exit = Result<u8, Failure>;

impl Failure {
    /// The arguments, or what they name, cannot be used.
    pub fn usage(message: impl Into<String>) -> Failure {
        Failure { code: 2, message: message.into() }
    }

    pub fn stdout(error: io::Error) -> Failure {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Failure { code: 141, message: String::new() },
            _ => Failure { code: 74, message: format!("cannot write to stdout: {error}") },
        }
    }
}
