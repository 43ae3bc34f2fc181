//! Lexes the JSON or JavaScript inside a string, in place and through its escapes.

use super::text::Text;

/// Template literals nested deeper than this count as broken.
const MAX_TEMPLATE_DEPTH: u8 = 16;

static IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([true; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$');
        byte += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub enum Token<'a> {
    /// A name or a number.
    Word(Text<'a>),
    /// A string literal's content.
    Quoted(Text<'a>),
    /// A template literal with `${…}` in it, or a regular expression.
    Computed(Text<'a>),
    Sign(u8),
    /// A literal that never closes.
    Broken,
}

#[derive(Clone)]
pub struct Tokens<'a> {
    rest: Text<'a>,
    /// After a value a slash divides; elsewhere it starts a regular expression.
    after_value: bool,
    /// `String.raw` came last, so a template's backslashes are its own.
    raw: bool,
    depth: u8,
}

impl<'a> Text<'a> {
    pub fn tokens(self) -> Tokens<'a> {
        Tokens { rest: self, after_value: false, raw: false, depth: 0 }
    }

    /// The fields of the object that this text holds.
    pub fn fields<const N: usize>(self, keys: [&str; N]) -> [Field<'a>; N] {
        self.tokens().fields(keys)
    }
}

/// A value in an embedded object.
#[derive(Clone, Default)]
pub struct Field<'a> {
    /// Empty where the value is not written out, as in `{key}` or `{...others}`.
    start: Option<Text<'a>>,
    literal: Option<Text<'a>>,
}

impl<'a> Field<'a> {
    /// The string, if the value is one literal and nothing more.
    pub fn text(&self) -> Option<Text<'a>> {
        self.literal
    }

    /// Whether the object certainly gives it no value.
    pub fn is_absent(&self) -> bool {
        let is_nothing =
            |token| matches!(token, Token::Word(word) if word.among(&["null", "undefined"]).is_some());
        self.literal.is_none() && self.start.is_none_or(|start| start.tokens().next().is_some_and(is_nothing))
    }

    pub fn int(&self) -> Option<i64> {
        self.literal.or(self.start)?.trim_start().int()
    }

    /// The tokens from the value's start.
    pub fn tokens(self) -> Option<Tokens<'a>> {
        self.start.map(Text::tokens)
    }
}

impl<'a> Tokens<'a> {
    /// The fields of the object that starts here, with keys bare or quoted.
    /// It reads no further than `skip_to_closer` would, so a run of broken objects takes linear time.
    pub fn fields<const N: usize>(mut self, keys: [&str; N]) -> [Field<'a>; N] {
        let mut found = std::array::from_fn(|_| Field::default());
        self.find(&keys, &mut found);
        found
    }

    #[inline(never)]
    fn find(&mut self, keys: &[&str], found: &mut [Field<'a>]) {
        let mut has_spread = false;
        let mut goes_on = self.sign(b'{');
        while goes_on {
            let mut ahead = self.clone();
            let mut field = None;
            match ahead.next() {
                Some(Token::Word(key) | Token::Quoted(key)) => {
                    *self = ahead;
                    field = keys.iter().position(|wanted| key.is(wanted)).map(|slot| &mut found[slot]);
                }
                Some(Token::Sign(b'.')) => has_spread = true,
                _ => {}
            }
            let start = Some(if self.sign(b':') { self.rest } else { Text::default() });
            let (literal, end) = self.value();
            if let Some(field) = field {
                *field = Field { start, literal };
            }
            goes_on = end == Some(b',') && found.iter().any(|field| field.start.is_none());
        }
        for field in found.iter_mut().filter(|_| has_spread) {
            field.start.get_or_insert_default();
        }
    }

    /// Takes a field's value and the sign that ends it. Returns the string, if that is all of it, and the sign.
    fn value(&mut self) -> (Option<Text<'a>>, Option<u8>) {
        let (mut literal, mut is_first) = (None, true);
        loop {
            literal = match self.next() {
                Some(Token::Sign(end @ (b',' | b'}' | b']' | b')'))) => return (literal, Some(end)),
                Some(Token::Sign(b'{' | b'[' | b'(')) if !self.skip_to_closer() => return (None, None),
                Some(Token::Broken) | None => return (None, None),
                Some(Token::Quoted(text)) if is_first => Some(text),
                _ => None,
            };
            is_first = false;
        }
    }

    /// Takes the next token if it is this sign.
    pub fn sign(&mut self, wanted: u8) -> bool {
        if let Some(rest) = self.rest.after_byte(wanted) {
            (self.rest, self.after_value, self.raw) = (rest, ends_value(wanted), false);
            return true;
        }
        let mut ahead = self.clone();
        let found = matches!(ahead.next(), Some(Token::Sign(sign)) if sign == wanted);
        if found {
            *self = ahead;
        }
        found
    }

    /// Takes the tokens up to the bracket that closes the one just taken, and says whether there was one.
    pub fn skip_to_closer(&mut self) -> bool {
        let mut depth = 1;
        while depth > 0 {
            match self.next() {
                Some(Token::Sign(b'{' | b'[' | b'(')) => depth += 1,
                Some(Token::Sign(b'}' | b']' | b')')) => depth -= 1,
                Some(Token::Broken) | None => return false,
                _ => {}
            }
        }
        true
    }

    fn quoted(&mut self, quote: u8) -> Option<Token<'a>> {
        let start = self.rest;
        let mut computed = quote == b'/';
        let mut in_class = false;
        loop {
            match quote {
                b'/' => {}
                b'`' => self.rest.skip_template_text(),
                _ => _ = self.rest.take_plain(Some(quote)),
            }
            let content = start.up_to(self.rest);
            match self.rest.byte()? {
                b'\\' => _ = self.rest.byte()?,
                b'\n' if quote != b'`' => return None,
                byte @ (b'[' | b']') if quote == b'/' => in_class = byte == b'[',
                b'$' if quote == b'`' && self.rest.starts_with("{") => {
                    computed = true;
                    self.skip_substitution()?;
                }
                byte if byte == quote && !in_class => {
                    let content = if self.raw { content } else { content.unquoted() };
                    return Some(if computed { Token::Computed(content) } else { Token::Quoted(content) });
                }
                _ => {}
            }
        }
    }

    fn skip_substitution(&mut self) -> Option<()> {
        let depth = Some(self.depth + 1).filter(|&depth| depth < MAX_TEMPLATE_DEPTH)?;
        let mut inner = Tokens { depth, ..self.rest.after("{")?.tokens() };
        inner.skip_to_closer().then(|| self.rest = inner.rest)
    }
}

fn ends_value(sign: u8) -> bool {
    matches!(sign, b')' | b']')
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let in_word = |byte: u8| IN_WORD[usize::from(byte)];
        let token = loop {
            let start = self.rest;
            match self.rest.byte()? {
                ..=b' ' => {}
                b'/' if self.rest.starts_with("/") => self.rest = self.rest.past("\n").unwrap_or_default(),
                b'/' if self.rest.starts_with("*") => self.rest = self.rest.past("*/").unwrap_or_default(),
                b'/' if self.after_value => break Token::Sign(b'/'),
                quote @ (b'"' | b'\'' | b'`' | b'/') => break self.quoted(quote).unwrap_or(Token::Broken),
                byte if in_word(byte) => {
                    self.rest = self.rest.skip_while(in_word);
                    break Token::Word(start.up_to(self.rest));
                }
                sign => break Token::Sign(sign),
            }
        };
        self.after_value = !matches!(token, Token::Sign(sign) if !ends_value(sign));
        self.raw = matches!(token, Token::Word(word) if word.among(&["raw"]).is_some());
        Some(token)
    }
}
