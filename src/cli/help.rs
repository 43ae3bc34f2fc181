//! `--help`, from the flag table.

use super::flags::{COMMANDS, Command, flags};

/// The command's usage and flags. The feed's also lists the other commands.
pub fn usage(command: Command) -> String {
    let mut out = String::new();
    if command == Command::Feed {
        out += "agentwatch: tail -f for coding agents. It never prints message text.\n\n";
    }
    for usage in COMMANDS.iter().filter(|usage| command == Command::Feed || usage.command == command) {
        out += &format!("  {:<44}{}\n", ["agentwatch", usage.word, usage.arguments].join(" "), usage.summary);
    }
    out += "\nFlags:\n";
    for flag in flags().filter(|flag| flag.commands.contains(&command)) {
        out += &format!("  --{:<18}{}\n", [flag.name, flag.value].join(" "), flag.help);
    }
    out + "\n`agentwatch COMMAND --help` lists a command's flags, and `agentwatch help` the manual's pages.\n"
}
