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
pub struct Field<'a>(Option<Tokens<'a>>);

impl<'a> Field<'a> {
    /// The string, if the value is one literal and nothing more.
    pub fn text(&self) -> Option<Text<'a>> {
        self.clone().0?.literal()
    }

    pub fn int(&self) -> Option<i64> {
        let rest = self.0.as_ref()?.rest.trim_start();
        rest.after("\"").unwrap_or(rest).int()
    }

    /// The tokens from the value's start.
    pub fn tokens(self) -> Option<Tokens<'a>> {
        self.0
    }
}

impl<'a> Tokens<'a> {
    /// The fields of the object that starts here, with keys bare or quoted.
    pub fn fields<const N: usize>(mut self, keys: [&str; N]) -> [Field<'a>; N] {
        let mut found = [const { Field(None) }; N];
        let mut key = None;
        let is_object = self.sign(b'{');
        while is_object && let Some(token) = self.next() {
            match token {
                Token::Sign(b'{' | b'[' | b'(') => _ = self.skip_to_closer(),
                Token::Sign(b'}' | b']' | b')') => break,
                Token::Sign(b':') => {
                    if let Some(slot) =
                        key.and_then(|key: Text| keys.iter().position(|wanted| key.is(wanted)))
                    {
                        found[slot] = Field(Some(self.clone()));
                    }
                    if found.iter().all(|field| field.0.is_some()) {
                        break;
                    }
                }
                _ => {}
            }
            key = if let Token::Word(text) | Token::Quoted(text) = token { Some(text) } else { None };
        }
        found
    }

    /// The next value, if it is a string literal that ends its field or item.
    pub fn literal(&mut self) -> Option<Text<'a>> {
        match (self.next()?, self.next()?) {
            (Token::Quoted(text), Token::Sign(b',' | b'}' | b']')) => Some(text),
            _ => None,
        }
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
                self.rest.take_plain(quote);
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
        self.raw = matches!(token, Token::Word(word) if word.is("raw"));
        Some(token)
    }
}
