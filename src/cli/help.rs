//! `--help`, from the flag table, and `agentwatch help`, from the manual.

use super::Args;
use super::flags::{COMMANDS, Command, flags};
use super::manual::{PAGES, Page, topics};
use crate::base::failure::{Exit, Failure};
use crate::view::print;

pub fn run(args: &Args) -> Exit {
    args.at_most(1)?;
    let Some(asked) = args.words.first() else { return print(&contents()).map(|()| 0) };
    let command = COMMANDS.iter().find(|usage| !asked.is_empty() && asked == usage.word);
    let is_wanted =
        |page: &&Page| asked == page.topic || command.is_some_and(|usage| usage.page == page.topic);
    match (PAGES.iter().find(is_wanted), command) {
        (Some(page), _) => print(&crate::view::page::render(page.text)),
        (None, Some(command)) => print(&usage(command.command)),
        (None, None) => Err(Failure::usage(format!(
            "the manual has no page '{}': give one of {}",
            asked.display(),
            topics().join(", ")
        ))),
    }
    .map(|()| 0)
}

fn contents() -> String {
    let rows = columns(PAGES.iter().map(|page| (page.topic.into(), page.summary)).collect());
    format!(
        "`agentwatch help TOPIC` prints a page of the manual:\n{rows}\n`agentwatch --help` lists the commands.\n"
    )
}

/// The command's forms and flags. The feed's also lists the other commands.
pub fn usage(command: Command) -> String {
    let shown = || COMMANDS.iter().filter(|usage| command == Command::Feed || usage.command == command);
    let forms = columns(Vec::from_iter(shown().flat_map(|usage| {
        usage
            .forms
            .iter()
            .map(|&(arguments, summary)| (format!("agentwatch {} {arguments}", usage.word), summary))
    })));
    let own = flags().filter(|flag| flag.commands.contains(&command));
    let flags = columns(own.map(|flag| (format!("--{} {}", flag.name, flag.value), flag.help)).collect());
    if command == Command::Feed {
        return format!(
            "agentwatch: tail -f for coding agents. It prints commands and paths, never prompts, replies or\n\
             tool output. A command may quote them, and long quoted text is cut.\n\n\
             Usage:\n{forms}\nFlags of the feed:\n{flags}\n\
             `agentwatch COMMAND --help` lists a command's flags, and `agentwatch help` the manual's pages.\n"
        );
    }
    let page = PAGES.iter().find(|page| shown().any(|usage| usage.page == page.topic));
    let more = page.map(|page| format!("\n`agentwatch help {}` says more.\n", page.topic));
    format!("Usage:\n{forms}\nFlags:\n{flags}{}", more.unwrap_or_default())
}

fn columns(rows: Vec<(String, &str)>) -> String {
    let width = rows.iter().map(|(left, _)| left.trim_end().chars().count()).max().unwrap_or(0);
    rows.iter().map(|(left, right)| format!("  {:<width$}  {right}\n", left.trim_end())).collect()
}
