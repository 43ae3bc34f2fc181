//! Lexes the JSON or JavaScript inside a string, in place and through its escapes.

use super::text::Text;

/// Template literals nested deeper than this count as broken.
const MAX_TEMPLATE_DEPTH: u8 = 16;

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
    start: Option<Text<'a>>,
    literal: Option<Text<'a>>,
}

impl<'a> Field<'a> {
    /// The string, if the value is one literal and nothing more.
    pub fn text(&self) -> Option<Text<'a>> {
        self.literal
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
        let (mut slot, mut previous, mut length) = (None, Token::Broken, 0);
        let is_object = self.sign(b'{');
        while is_object && let Some(token) = self.next() {
            length += 1;
            match (token, previous) {
                (Token::Sign(b'{' | b'[' | b'('), _) if !self.skip_to_closer() => break,
                (Token::Broken, _) => break,
                (Token::Sign(b':'), Token::Word(key) | Token::Quoted(key)) if length == 2 => {
                    slot = keys.iter().position(|wanted| key.is(wanted));
                    slot.into_iter().for_each(|slot| found[slot].start = Some(self.rest));
                }
                (Token::Sign(sign @ (b',' | b'}' | b']' | b')')), _) => {
                    // A key, a colon, the literal and this sign.
                    if let (Some(slot), Token::Quoted(text), 4) = (slot.take(), previous, length) {
                        found[slot].literal = Some(text);
                    }
                    if sign != b',' || found.iter().all(|field| field.start.is_some()) {
                        break;
                    }
                    length = 0;
                }
                _ => {}
            }
            previous = token;
        }
        found
    }

    /// Takes the next token if it is this sign.
    pub fn sign(&mut self, wanted: u8) -> bool {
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
            if matches!(quote, b'"' | b'\'') {
                self.rest.take_plain(Some(quote));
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

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let in_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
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
        self.after_value = !matches!(token, Token::Sign(sign) if sign != b')' && sign != b']');
        self.raw = matches!(token, Token::Word(word) if word.among(&["raw"]).is_some());
        Some(token)
    }
}
