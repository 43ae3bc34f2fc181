//! What a JavaScript snippet certainly does, told by its tokens alone.

use super::patch;
use super::request::{self, Reading, Request};
use crate::agents::millis;
use crate::json::{Kept, Text, Token, Tokens};
use crate::model::fact::{Action, Change};
use std::time::Duration;

/// A snippet answers after this long, unless its `// @exec:` line says otherwise.
const DEFAULT_YIELD: Duration = Duration::from_secs(30);

const BRANCHES: &[&str] = &["if", "for", "while", "do", "switch", "catch", "function", "class"];
/// What follows one of these may never run.
const EXITS: &[&str] = &["return", "throw", "exit"];

const TIMERS: &[&str] = &["setTimeout", "setInterval"];

/// A call that has a command's result.
pub enum Step {
    /// A literal command that is certain to be issued.
    Command(Request),
    /// A `write_stdin` to this process.
    Poll(i64),
    Unknown,
}

#[derive(Default)]
pub struct Snippet {
    pub steps: Vec<Step>,
    /// Each step runs exactly once.
    pub is_straight: bool,
    /// The files of every patch in it.
    pub patches: Vec<Change>,
    /// Where the last of those that is sent as a command applies.
    pub patch_workdir: Option<String>,
    pub yields_after: Duration,
    /// It names a tool that runs a command or applies a patch.
    pub acts: bool,
    /// It names another tool or a timer, so it can take time with no process to show for it.
    pub may_wait: bool,
    pub names_mcp: bool,
    /// It runs commands that are no step of their own: it builds them, or chooses among them.
    pub computes: bool,
    /// The other tools that it is certain to call.
    pub others: Vec<String>,
}

/// Where the log has items, a snippet with a branch anywhere leaves its commands to them.
/// Elsewhere nothing better will come, and the commands before the first branch are certain enough.
pub fn read(source: Text, log_has_items: bool, reading: Reading) -> Snippet {
    let pragma = source.trim_start().after("// @exec:").map(|options| options.fields(["yield_time_ms"]));
    let yields_after = pragma.and_then(|[asked]| millis(asked.int())).unwrap_or(DEFAULT_YIELD);
    let mut snippet = Snippet { yields_after, ..Snippet::default() };
    let mut tokens = source.tokens();
    let (mut closers, mut closes) = (Vec::new(), true);
    let (mut branched, mut exited, mut previous) = (false, false, 0);
    while let Some(token) = tokens.next() {
        match token {
            Token::Sign(b'(') => closers.push(b')'),
            Token::Sign(b'[') => closers.push(b']'),
            Token::Sign(b'{') => closers.push(b'}'),
            Token::Sign(closer @ (b')' | b']' | b'}')) => closes &= closers.pop() == Some(closer),
            Token::Sign(sign) => {
                branched |= matches!((previous, sign), (_, b'?') | (b'&', b'&') | (b'|', b'|') | (b'=', b'>'))
            }
            Token::Word(word) if previous != b'.' && word.is("tools") => {
                // A step inside another's arguments is not read, which also keeps this linear.
                closes &= snippet.tool_call(&mut tokens, !branched && !exited, reading);
            }
            Token::Word(word) if previous != b'.' => {
                branched |= word.among(BRANCHES).is_some();
                exited |= word.among(EXITS).is_some();
                snippet.may_wait |= word.among(TIMERS).is_some();
            }
            Token::Quoted(text) | Token::Computed(text) if patch::is_envelope(text) => {
                snippet.patches.extend(patch::from_envelope(text, reading.counter));
            }
            Token::Broken => closes = false,
            _ => {}
        }
        previous = if let Token::Sign(sign) = token { sign } else { 0 };
    }
    let is_broken = !closes || !closers.is_empty();
    if is_broken {
        (snippet.computes, snippet.others) = (false, Vec::new());
    }
    if is_broken || branched && log_has_items {
        snippet.steps.fill_with(|| Step::Unknown);
    }
    snippet.is_straight = !branched || snippet.steps.iter().all(|step| !matches!(step, Step::Unknown));
    snippet
}

impl Snippet {
    /// Reads what follows the word `tools`, and takes the arguments of a step from `tokens`.
    /// Returns false if those never close.
    fn tool_call(&mut self, tokens: &mut Tokens, is_certain: bool, reading: Reading) -> bool {
        let mut call = tokens.clone();
        let (true, Some(Token::Word(tool)), true) = (call.sign(b'.'), call.next(), call.sign(b'(')) else {
            self.may_wait = true;
            return true;
        };
        match tool.among(&["exec_command", "shell_command", "apply_patch"]) {
            Some(_) => self.acts = true,
            None => self.may_wait = true,
        }
        let step = match tool.among(&["exec_command", "shell_command", "write_stdin"]) {
            Some("write_stdin") => call.clone().fields(["session_id"])[0].int().map(Step::Poll),
            Some(_) => {
                let request = request::from_arguments(call.clone(), reading);
                self.computes |=
                    request.as_ref().is_none_or(|it| !is_certain && !matches!(it.action, Action::Patch(_)));
                request.map(Step::Command)
            }
            None => {
                self.names_mcp |= tool.starts_with("mcp__");
                if is_certain {
                    self.others.extend(tool.keep(Kept::Name));
                }
                return true;
            }
        };
        match step {
            Some(Step::Command(Request { action: Action::Patch(changes), workdir, .. })) => {
                self.patch_workdir = workdir;
                self.patches.extend(changes);
                self.steps.push(Step::Unknown);
            }
            step => self.steps.push(step.filter(|_| is_certain).unwrap_or(Step::Unknown)),
        }
        *tokens = call;
        tokens.skip_to_closer()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::json::write::Object;
    use crate::json::{Scanner, Value};

    fn steps(source: &str, log_has_items: bool) -> String {
        let mut record = String::new();
        Object::new(&mut record).field("input", source).end();
        let in_record =
            |record: Value| read(record.get("input").text(), log_has_items, super::super::tests::READING);
        let snippet = Scanner::default().document(record.as_bytes(), in_record).unwrap();
        let step = |step: &Step| match step {
            Step::Command(Request { action: Action::Command { text, .. }, .. }) => text.clone(),
            Step::Poll(process) => format!("poll {process}"),
            _ => "?".into(),
        };
        let patches = snippet.patches.iter().map(|change| format!("patch {}", change.path));
        snippet.steps.iter().map(step).chain(patches).collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn only_certain_literals_are_commands() {
        for (source, with_items, without) in [
            (r#"text(await tools.exec_command({"cmd": "a \"b\""}));"#, "a \"b\"", "a \"b\""),
            (
                "await Promise.all([tools.exec_command({cmd:'a'}), tools.write_stdin({session_id:7})])",
                "a; poll 7",
                "a; poll 7",
            ),
            ("await tools.exec_command({cmd:`a`}); throw x; tools.exec_command({cmd:'b'})", "a; ?", "a; ?"),
            ("r = await tools.exec_command({cmd:'a'}); if (r) tools.exec_command({cmd:'b'})", "?; ?", "a; ?"),
            ("tools.exec_command({cmd:'a\nb'})", "?", "?"),
            ("ok && tools.exec_command({cmd:'a'})", "?", "?"),
            ("xs.map(x => tools.exec_command({cmd:'a'}))", "?", "?"),
            ("tools.exec_command({cmd:`a ${b}`}); tools.exec_command({cmd})", "?; ?", "?; ?"),
            ("tools.exec_command({cmd:'a'}", "?", "?"),
            ("tools.exec_command({cmd:'a'}); text('b)", "?", "?"),
            ("// tools.exec_command({cmd:'a'})\ntext(\"tools.exec_command({cmd:'if b'})\")", "", ""),
            (
                r"tools.apply_patch('*** Begin Patch\n*** Add File: f\n+tools.exec_command({cmd:1})')",
                "patch f",
                "patch f",
            ),
            (
                r"tools.exec_command({cmd:'apply_patch <<E\n*** Begin Patch\n*** Add File: f\n+x\nE'})",
                "?; patch f",
                "?; patch f",
            ),
        ] {
            assert_eq!([steps(source, true), steps(source, false)], [with_items, without], "{source}");
        }
    }

    #[test]
    fn a_command_after_a_branch_is_never_certain() {
        let mut random = Random(7);
        let pieces = [
            "tools.exec_command(",
            "{cmd:",
            "'a'",
            "}",
            ")",
            "(",
            "[",
            "`",
            "${",
            "/",
            "\\",
            "\"",
            ";",
            "é",
            "\n",
        ];
        for _ in 0..20_000 {
            let source = format!("if (x) {}", random.text(&pieces, 14));
            assert!(!steps(&source, false).contains('a'), "{source}");
        }
    }
}
