//! A plain JSON tree that shares no code with the product: to read its output, and to respell its input.

use std::fmt::{self, Display, Write};
use std::ops::Index;

#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    /// A number, `true`, `false` or `null`, as written.
    Bare(String),
    Text(String),
    List(Vec<Json>),
    Object(Vec<(String, Json)>),
}

/// An object per line.
#[track_caller]
pub fn objects(lines: &str) -> Vec<Json> {
    lines.lines().map(|line| Json::parse(line).unwrap_or_else(|| panic!("not JSON: {line:.400}"))).collect()
}

/// The text as a JSON string.
pub fn quoted(text: &str) -> String {
    Json::Text(text.into()).to_string()
}

impl Json {
    pub fn parse(mut text: &str) -> Option<Json> {
        value(&mut text).filter(|_| text.trim_ascii().is_empty())
    }

    /// A string or a bare value. `input.path` looks inside `input`.
    pub fn get(&self, key: &str) -> Option<&str> {
        let (key, inner) = key.split_once('.').map_or((key, None), |(key, inner)| (key, Some(inner)));
        let Json::Object(members) = self else { return None };
        match (&members.iter().find(|(name, _)| name == key)?.1, inner) {
            (Json::Bare(text) | Json::Text(text), None) => Some(text),
            (value, inner) => value.get(inner?),
        }
    }

    /// An event in short: a command is its own text, and anything else is `kind` or `kind: text`.
    pub fn label(&self) -> String {
        match (&self["kind"], self.get("text").or(self.get("command")).unwrap_or_default()) {
            ("cmd" | "command_start", command) => command.into(),
            (kind, "") => kind.into(),
            (kind, text) => format!("{kind}: {text}"),
        }
    }

    /// Visits every value, the inner ones first.
    pub fn visit(&mut self, each: &mut impl FnMut(&mut Json)) {
        match self {
            Json::List(items) => items.iter_mut().for_each(|item| item.visit(each)),
            Json::Object(members) => members.iter_mut().for_each(|(_, value)| value.visit(each)),
            _ => {}
        }
        each(self);
    }

    /// Written with `gap` around each token, and a `\u` escape for each character that `escapes` picks.
    pub fn spelled(&self, gap: &str, escapes: fn(char) -> bool) -> String {
        let joined = |parts: Vec<String>| [gap, &parts.join(&[gap, ",", gap].concat()), gap].concat();
        match self {
            Json::Bare(text) => text.clone(),
            Json::Text(text) => string(text, escapes),
            Json::List(items) => {
                format!("[{}]", joined(items.iter().map(|item| item.spelled(gap, escapes)).collect()))
            }
            Json::Object(members) => {
                let member = |(key, value): &(String, Json)| {
                    [&string(key, escapes), gap, ":", gap, &value.spelled(gap, escapes)].concat()
                };
                format!("{{{}}}", joined(members.iter().map(member).collect()))
            }
        }
    }
}

/// A field that is left out reads as empty.
impl Index<&str> for Json {
    type Output = str;

    fn index(&self, key: &str) -> &str {
        self.get(key).unwrap_or_default()
    }
}

impl Display for Json {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.spelled("", |_| false))
    }
}

fn string(text: &str, escapes: fn(char) -> bool) -> String {
    let mut out = String::from('"');
    for character in text.chars() {
        match character {
            _ if escapes(character) || character < ' ' && !"\n\t".contains(character) => {
                character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}"));
            }
            '"' | '\\' | '\n' | '\t' => out.extend(character.escape_default()),
            _ => out.push(character),
        }
    }
    out + "\""
}

fn skip(rest: &mut &str, sign: char) -> Option<()> {
    rest.trim_ascii_start().strip_prefix(sign).map(|after| *rest = after)
}

fn value(rest: &mut &str) -> Option<Json> {
    if skip(rest, '"').is_some() {
        text(rest).map(Json::Text)
    } else if skip(rest, '[').is_some() {
        sequence(rest, ']', value).map(Json::List)
    } else if skip(rest, '{').is_some() {
        let member = |rest: &mut &str| {
            let key = skip(rest, '"').and_then(|()| text(rest))?;
            Some((key, skip(rest, ':').and_then(|()| value(rest))?))
        };
        sequence(rest, '}', member).map(Json::Object)
    } else {
        let bare = rest.split([',', ']', '}']).next()?;
        *rest = &rest[bare.len()..];
        let bare = bare.trim_ascii();
        (matches!(bare, "true" | "false" | "null") || bare.parse::<f64>().is_ok())
            .then(|| Json::Bare(bare.into()))
    }
}

fn sequence<T>(rest: &mut &str, close: char, item: impl Fn(&mut &str) -> Option<T>) -> Option<Vec<T>> {
    let mut items = Vec::new();
    while skip(rest, close).is_none() {
        if !items.is_empty() {
            skip(rest, ',')?;
        }
        items.push(item(rest)?);
    }
    Some(items)
}

/// From after the opening quote.
fn text(rest: &mut &str) -> Option<String> {
    let (mut characters, mut units) = (rest.chars(), Vec::new());
    loop {
        match characters.next().filter(|&character| character >= ' ')? {
            '"' => break,
            '\\' => units.push(match characters.next()? {
                'u' => u16::from_str_radix(&characters.by_ref().take(4).collect::<String>(), 16).ok()?,
                letter => b"\"\\/\x08\x0c\n\r\t"["\"\\/bfnrt".find(letter)?].into(),
            }),
            character => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
        }
    }
    *rest = characters.as_str();
    Some(String::from_utf16_lossy(&units))
}
