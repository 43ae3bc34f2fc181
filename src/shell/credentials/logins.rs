//! The password of `user:password`.

use std::ops::Range;

use super::names::Secrecy;
use super::values::{JUDGED_LENGTH, Reach, Values, is_quoted, is_reference, looks_random, tail};

/// `start` follows `://`.
pub fn in_url(values: &Values, start: usize) -> Option<Range<usize>> {
    let rest = &values.text[start..];
    let ends =
        |(at, byte): (usize, u8)| b" \t\r\n`".contains(&byte) || rest.as_bytes()[at..].starts_with(b"://");
    let word = &rest[..rest.bytes().enumerate().position(ends).unwrap_or(rest.len())];
    // A quote ends the URL, unless it is a part of the login, as in `user:"password"@host`.
    let has_password = word.split('/').next()?.split_once(':').is_some_and(|(_, rest)| rest.contains('@'));
    let has_quotes = has_password || [":\"", ":'", "\"@", "'@"].iter().any(|sign| word.contains(sign));
    let url = if has_quotes && !word.contains([',', '{']) { word } else { word.split(['"', '\'']).next()? };
    let authority = url.split(['/', '?', '#']).next()?;
    // A password may hold a bare `/` or `#`. Then what looks like the port is no number.
    let is_cut = || {
        !authority.starts_with('[')
            && authority
                .rsplit_once(':')
                .is_some_and(|(_, port)| !port.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let end = authority.rfind('@').or_else(|| url.find('@').filter(|_| is_cut()))?;
    password(values, start..start + end, ':')
}

/// For an address without a scheme, as in `user:password@tcp(host)/db`. `host` follows its bracket.
pub fn before_address(values: &Values, host: usize) -> Option<Range<usize>> {
    let end = host - "@tcp(".len();
    let login = tail(&values.text[..end]).rsplit([' ', '\n', '"', '\'', '`']).next()?;
    (login.contains(':') && !login.contains("://")).then(|| password(values, end - login.len()..end, ':'))?
}

/// The password of a login, or all of it where a token stands for the user.
pub fn password(values: &Values, span: Range<usize>, sign: char) -> Option<Range<usize>> {
    let login = &values.text[span.clone()];
    let (user, password) = login.split_once(sign).unwrap_or((login, ""));
    if matches!(password, "" | "x-oauth-basic") {
        let is_token = user.len() >= 12 && looks_random(user) && !is_reference(user, false);
        return is_token.then(|| span.start..span.start + user.len());
    }
    let start = span.end - password.len();
    // In a quoted script `$name` is still a variable, so the quote must open this very word.
    let opener = tail(&values.text[..start]).bytes().rfind(|byte| b"'\" \n".contains(byte));
    let is_literal = !user.contains('$') && opener == Some(b'\'') && values.in_single_quotes(start);
    (!is_reference(password, is_literal) && !user.contains("${")).then_some(start..span.end)
}

/// The second string of a call such as `login("user", "password")`. `start` follows its bracket.
pub fn in_call(values: &Values, start: usize) -> Option<Range<usize>> {
    let rest = &values.text[start..];
    let comma = rest.bytes().take(JUDGED_LENGTH).position(|byte| b",)".contains(&byte))?;
    let second = rest[comma..].strip_prefix(',')?.trim_start_matches(' ');
    is_quoted(second)
        .then(|| values.secret(values.text.len() - second.len(), Reach::Word, Secrecy::Certain))?
}

/// What any program is given by `-p` or the like, if it looks like a password and a user was named before it.
pub fn after_user(values: &Values, start: usize) -> Option<Range<usize>> {
    let command = tail(&values.text[..start]).rsplit([';', '|', '&', '\n']).next()?;
    let has_user = [" -u ", " -U ", " --user"].iter().any(|sign| command.contains(sign));
    let span = has_user.then(|| values.secret(start, Reach::Word, Secrecy::Possible))??;
    (!values.text[span.clone()].contains(['/', ':'])).then_some(span)
}
