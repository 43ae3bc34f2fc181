//! `agentwatch completions SHELL`, from the flag table.
//!
//! Each script finds the command as the parser does: it is the first word that is neither a flag nor a flag's value.

use super::Args;
use super::flags::{COMMANDS, Command, Flag, Offer, SHELLS, Usage, flags};
use crate::base::failure::{Exit, Failure};
use crate::view::print;
use std::collections::BTreeSet;

pub fn run(args: &Args) -> Exit {
    args.at_most(1)?;
    let script = match args.words.first().and_then(|word| word.to_str()) {
        Some("bash") => bash(),
        Some("zsh") => zsh(),
        Some("fish") => fish(),
        _ => {
            return Err(Failure::usage(format!(
                "completions needs a shell: give one of {}",
                SHELLS.join(", ")
            )));
        }
    };
    print(&script).map(|()| 0)
}

fn takes_value(flag: &Flag) -> bool {
    !flag.value.is_empty()
}

fn value_flags(separator: &str) -> String {
    let names: BTreeSet<String> =
        flags().filter(takes_value).map(|flag| format!("--{}", flag.name)).collect();
    Vec::from_iter(names).join(separator)
}

/// Each command's word and summary.
fn commands() -> impl Iterator<Item = (&'static str, &'static str)> {
    COMMANDS.iter().filter(|usage| usage.command != Command::Feed).map(|usage| (usage.word, usage.forms[0].1))
}

/// One word, in any of the shells.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn bash() -> String {
    let action = |offer| match offer {
        Offer::Nothing => String::new(),
        Offer::Files => "paths=-f".into(),
        Offer::Folders => "paths=-d".into(),
        Offer::OneOf(words) => format!("words='{}'", words().join(" ")),
        Offer::ListOf(words) => format!("words='{}' list=1", words().join(" ")),
    };
    let cases = |usage: &Usage| {
        let case = |pattern: &str, action: String| format!("        {}/{pattern}) {action} ;;\n", usage.word);
        let values = usage
            .flags()
            .filter(takes_value)
            .map(|flag| case(&format!("--{}/*", flag.name), action(flag.offer)));
        let names = usage.flags().map(|flag| format!("--{}", flag.name)).collect::<Vec<_>>().join(" ");
        let arguments = match usage.command {
            Command::Feed => Offer::OneOf(|| commands().map(|(word, _)| word).collect()),
            _ => usage.offer,
        };
        values
            .chain([case("/-*", format!("words='{names}'")), case("/*", action(arguments))])
            .collect::<String>()
    };
    format!(
        r#"_agentwatch() {{
    local current=$2 command='' flag='' words='' list='' paths='' head='' word
    for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
        case $flag/$word in
            */=) ;;
            --*) flag='' ;;
            /{}) flag=$word ;;
            /-*) ;;
            *) command=${{command:-$word}} ;;
        esac
    done
    case $command/$flag/$current in
{}    esac
    COMPREPLY=()
    if [[ $paths ]]; then
        compopt -o filenames 2>/dev/null
        while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen "$paths" -- "$current")
    fi
    [[ $list ]] && head=${{current%"${{current##*,}}"}}
    for word in $words; do
        [[ $head$word == "$current"* ]] && COMPREPLY+=("$head$word")
    done
    return 0
}}
complete -F _agentwatch agentwatch
"#,
        value_flags(" | /"),
        COMMANDS.iter().map(cases).collect::<String>()
    )
}

fn zsh() -> String {
    let action = |offer| match offer {
        Offer::Nothing => " ".into(),
        Offer::Files => "_files".into(),
        Offer::Folders => "_files -/".into(),
        Offer::OneOf(words) => format!("({})", words().join(" ")),
        Offer::ListOf(words) => format!("_sequence compadd - {}", words().join(" ")),
    };
    let flag = |flag: Flag| match flag.value {
        "" => format!("--{}[{}]", flag.name, flag.help),
        value => format!("--{}=[{}]:{value}:{}", flag.name, flag.help, action(flag.offer)),
    };
    let described: Vec<_> = commands().map(|(word, summary)| format!(r#"{word}\:"{summary}""#)).collect();
    let case = |usage: &Usage| {
        let first = format!("1:command:(({}))", described.join(" "));
        let arguments = match (usage.command, usage.offer) {
            (Command::Feed, _) => vec![first],
            (_, Offer::Nothing) => vec!["1:command:".into()],
            _ => vec!["1:command:".into(), format!("*:argument:{}", action(usage.offer))],
        };
        let specs = usage
            .flags()
            .map(flag)
            .chain(arguments)
            .map(|spec| format!(" \\\n            {}", quoted(&spec)));
        format!("        '{}') _arguments -S{} ;;\n", usage.word, specs.collect::<String>())
    };
    format!(
        r#"#compdef agentwatch
_agentwatch() {{
    local command='' flag='' word
    for word in "${{(@)words[2,CURRENT-1]}}"; do
        case $flag/$word in
            --*) flag='' ;;
            /{}) flag=$word ;;
            /-*) ;;
            *) command=${{command:-$word}} ;;
        esac
    done
    case $command in
{}    esac
}}
if [[ $funcstack[1] == _agentwatch ]]; then _agentwatch "$@"; else compdef _agentwatch agentwatch; fi
"#,
        value_flags(" | /"),
        COMMANDS.iter().map(case).collect::<String>()
    )
}

fn fish() -> String {
    let action = |offer| match offer {
        Offer::Nothing => " -f".into(),
        Offer::Files => " -F".into(),
        Offer::Folders => " -f -a '(__fish_complete_directories)'".into(),
        Offer::OneOf(words) => format!(" -f -a '{}'", words().join(" ")),
        Offer::ListOf(words) => format!(" -f -a '(__agentwatch_list {})'", words().join(" ")),
    };
    let rules = |usage: &Usage| {
        let flags = usage.flags().map(|flag| {
            let value = if takes_value(&flag) { format!(" -r{}", action(flag.offer)) } else { String::new() };
            format!(" -l {} -d {}{value}", flag.name, quoted(flag.help))
        });
        let arguments = match usage.command {
            Command::Feed => {
                commands().map(|(word, summary)| format!(" -a {word} -d {}", quoted(summary))).collect()
            }
            _ => vec![action(usage.offer)],
        };
        let rules = flags.chain(arguments);
        rules
            .map(|rule| format!("complete -c agentwatch -n '__agentwatch_is \"{}\"'{rule}\n", usage.word))
            .collect::<String>()
    };
    format!(
        r#"function __agentwatch_is
    set -l words (commandline -opc)[2..]
    while string match -q -- '-*' $words[1]
        contains -- $words[1] {}; and set -e words[2]
        set -e words[1]
    end
    test "$words[1]" = "$argv[1]"
end
function __agentwatch_list
    set -l head (commandline -ct | string replace -r -- '^--.*=' '' | string replace -r -- '[^,]*$' '')
    printf '%s\n' "$head"$argv
end
complete -c agentwatch -f
{}"#,
        value_flags(" "),
        COMMANDS.iter().map(rules).collect::<String>()
    )
}
