//! Finds credentials. One scan looks for cues, and each cue has a rule. The rules read the text as typed,
//! so they hold inside quoted scripts, JSON and other languages too.

mod bindings;
mod input;
mod logins;
mod names;
mod pipelines;
mod programs;
mod shapes;
mod values;

use std::ops::Range;
use std::sync::LazyLock;

use super::cues::Cues;
use super::run_length;
use names::is_name_byte;
use programs::{PROGRAMS, Program};
use values::Values;

#[derive(Clone, Copy)]
enum Rule {
    Name,
    Shape,
    /// Is given the place after the cue.
    Login(fn(&Values, usize) -> Option<Range<usize>>),
    Input,
    Program(&'static Program),
}

static CUES: LazyLock<Cues<Rule>> = LazyLock::new(|| {
    let mut rules =
        vec![("://", Rule::Login(logins::in_url)), ("@tcp(", Rule::Login(logins::before_address))];
    rules.extend(
        ["auth=(", "auth(", "Auth(", "login(", "Credential("]
            .map(|call| (call, Rule::Login(logins::in_call))),
    );
    rules.extend([" -p ", " -P ", " -w "].map(|flag| (flag, Rule::Login(logins::after_user))));
    rules.extend(shapes::PREFIXES.split(' ').map(|prefix| (prefix, Rule::Shape)));
    rules.extend(names::STEMS.split(' ').map(|stem| (stem, Rule::Name)));
    rules.extend(input::READERS.split(',').map(|reader| (reader, Rule::Input)));
    rules.extend(PROGRAMS.iter().flat_map(|it| it.0.split(',').map(move |name| (name, Rule::Program(it)))));
    Cues::new(rules, |rule| matches!(rule, Rule::Name | Rule::Program(_)))
});

pub fn find(text: &str) -> Vec<Range<usize>> {
    let (values, mut found) = (&Values::new(text), Vec::from_iter(shapes::seed_phrases(text)));
    // No text is judged twice: these are the ends of the last name, reader of standard input and credential.
    let (mut named, mut fed, mut masked) = (0, 0, 0);
    CUES.find(text.as_bytes(), |cue, rule, at| {
        let (before, end) = (&text[..at], at + cue.len());
        let typed = &text[at..end];
        let starts_word = !before.ends_with(|last: char| last.is_ascii_alphanumeric())
            || ends_with_escape(before)
            || cue.starts_with(['-', '?', '&']);
        let follows_flag = matches!(before.as_bytes(), [.., b' ', b'-', _]);
        let secret = match rule {
            _ if at < masked => None,
            Rule::Name if at >= named => {
                let name = name_around(text, at);
                named = name.end;
                bindings::value_of(values, name)
            }
            // What a program or a reader is given may lie beyond other cues, so the scan does not skip to it.
            Rule::Program(program) if starts_word && is_usual_spelling(typed, cue) => {
                return program.find(values, typed, at, &mut found);
            }
            _ if typed != cue => None,
            Rule::Login(password) => password(values, end),
            Rule::Shape if starts_word || follows_flag => shapes::token(text, cue, at),
            Rule::Input if starts_word => {
                input::piped(values, std::mem::replace(&mut fed, at)..at, &mut found);
                return found.extend(input::here_string(values, end));
            }
            _ => None,
        };
        if let Some(secret) = secret {
            masked = secret.end;
            found.push(secret);
        }
    });
    pipelines::random_words(text, &mut found);
    found
}

/// Windows takes a program's name in any case, and people write `net`, `Net` or `NET`.
fn is_usual_spelling(typed: &str, name: &str) -> bool {
    typed[1..] == name[1..] || !typed.contains(|letter: char| letter.is_ascii_lowercase())
}

fn name_around(text: &str, at: usize) -> Range<usize> {
    let bytes = text.as_bytes();
    let start = at - bytes[..at].iter().rev().take_while(|&&byte| is_name_byte(byte)).count();
    start + usize::from(start < at && ends_with_escape(&text[..=start]))
        ..at + run_length(&bytes[at..], is_name_byte)
}

fn ends_with_escape(text: &str) -> bool {
    matches!(text.as_bytes(), [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'2' | b'3', _])
}
