//! Finds credentials. One scan looks for cues, and each cue has a rule. The rules read the text as typed,
//! so they hold inside quoted scripts, JSON and other languages too.

mod bindings;
mod input;
mod logins;
mod names;
mod programs;
mod shapes;
mod values;

use std::ops::Range;
use std::sync::LazyLock;

use super::run_length;
use names::is_name_byte;
use programs::{PROGRAMS, Program};
use values::Values;

#[derive(Clone, Copy)]
enum Rule {
    Name,
    Shape,
    Url,
    Address,
    PrivateKey,
    Input,
    Program(&'static Program),
}

struct Cues {
    rules: Vec<(&'static str, Rule)>,
    /// For each of a cue's first four bytes: bit `n % 64` is set where cue `n` allows that byte.
    /// Boxed, or the static's empty room would take 8 KB of the binary.
    allowed: Box<[[u64; 256]; 4]>,
}

static CUES: LazyLock<Cues> = LazyLock::new(|| {
    let mut rules = vec![("://", Rule::Url), ("@tcp(", Rule::Address), ("PRIVATE KEY", Rule::PrivateKey)];
    rules.extend(shapes::PREFIXES.split(' ').map(|prefix| (prefix, Rule::Shape)));
    rules.extend(names::STEMS.split(' ').map(|stem| (stem, Rule::Name)));
    rules.extend(input::READERS.split(',').map(|reader| (reader, Rule::Input)));
    for program in &PROGRAMS {
        rules.extend(program.names.split(',').map(|name| (name, Rule::Program(program))));
    }
    let mut allowed = Box::new([[0; 256]; 4]);
    for (index, (cue, _)) in rules.iter().enumerate() {
        for (place, table) in allowed.iter_mut().enumerate() {
            match cue.as_bytes().get(place) {
                Some(byte) => [byte.to_ascii_lowercase(), byte.to_ascii_uppercase()]
                    .iter()
                    .for_each(|&byte| table[usize::from(byte)] |= 1 << (index % 64)),
                None => table.iter_mut().for_each(|bits| *bits |= 1 << (index % 64)),
            }
        }
    }
    Cues { rules, allowed }
});

/// Where a cue may start next, and which. Inlined, this loop would lose its registers.
#[inline(never)]
fn next_cue(text: &[u8], from: usize, allowed: &[[u64; 256]; 4]) -> Option<(usize, u64)> {
    // The cues whose first one, two and three bytes end at the last byte.
    let mut begun = [0; 3];
    let mut scan = |start: usize, bytes: &[u8]| {
        for (offset, &byte) in bytes.iter().enumerate() {
            let [first, second, third, fourth] = [0, 1, 2, 3].map(|place| allowed[place][usize::from(byte)]);
            if begun[2] & fourth != 0 {
                return Some((start + offset - 3, begun[2] & fourth));
            }
            begun = [first, begun[0] & second, begun[1] & third];
        }
        None
    };
    // Blocks of a fixed size let the compiler unroll the loop.
    let (blocks, rest) = text[from..].as_chunks::<6>();
    for (index, block) in blocks.iter().enumerate() {
        if let Some(cue) = scan(from + index * block.len(), block) {
            return Some(cue);
        }
    }
    scan(text.len() - rest.len(), rest)
}

pub fn find(text: &str) -> Vec<Range<usize>> {
    let Cues { rules, allowed } = &*CUES;
    let mut search =
        Search { values: Values::new(text), found: Vec::new(), named: 0, fed: 0, masked: 0, unended: false };
    let mut next = 0;
    while let Some((at, mut candidates)) = next_cue(text.as_bytes(), next, allowed) {
        next = at + 1;
        while candidates != 0 {
            for &(cue, rule) in rules[candidates.trailing_zeros() as usize..].iter().step_by(64) {
                search.apply(rule, cue, at);
            }
            candidates &= candidates - 1;
        }
    }
    search.found
}

struct Search<'a> {
    values: Values<'a>,
    found: Vec<Range<usize>>,
    /// Names before this offset have been judged.
    named: usize,
    /// The last reader of standard input stands here, so a later one's pipe starts after it.
    fed: usize,
    /// The last credential found at a cue ends here.
    masked: usize,
    unended: bool,
}

impl Search<'_> {
    #[inline(never)]
    fn apply(&mut self, rule: Rule, cue: &str, at: usize) {
        let (values, text, end) = (&self.values, self.values.text, at + cue.len());
        let is_cue = |found: &&str| found.eq_ignore_ascii_case(cue) && at >= self.masked;
        let Some(found) = text.get(at..end).filter(is_cue) else { return };
        let before = &text[..at];
        let starts_word =
            !before.ends_with(|char: char| char.is_ascii_alphanumeric()) || ends_with_escape(before);
        let secret = match rule {
            Rule::Name if at >= self.named => {
                let name = name_around(text, at);
                self.named = name.end;
                bindings::value_of(values, name)
            }
            _ if found != cue => None,
            Rule::Url => logins::in_url(values, end),
            Rule::Address => logins::before_address(values, at),
            Rule::PrivateKey => shapes::private_key(text, end, &mut self.unended),
            Rule::Shape if starts_word => shapes::token(text, cue, at),
            // What these two find may lie beyond other cues, so the scan does not skip to it.
            Rule::Program(program) if starts_word => return program.find(values, cue, at, &mut self.found),
            Rule::Input if starts_word => {
                input::piped(values, self.fed..at, &mut self.found);
                self.fed = at;
                return self.found.extend(input::here_string(values, end));
            }
            _ => None,
        };
        if let Some(secret) = secret {
            self.masked = secret.end;
            self.found.push(secret);
        }
    }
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
