//! Credentials that are known by their own shape.

use std::ops::Range;

use super::names::is_name_byte;
use super::values::{JUDGED_LENGTH, looks_random};
use crate::shell::run_length;

/// The prefixes of well-known tokens.
pub const PREFIXES: &str = "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- sk- sk_live_ sk_test_ \
    rk_live_ rk_test_ whsec_ AKIA ASIA AIza ya29. GOCSPX- xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp- npm_ pypi- hf_ \
    gsk_ xai- pplx- r8_ SG. hvs. dop_v1_ dckr_pat_ shpat_ lin_api_ sbp_ glsa_ tskey- AGE-SECRET-KEY- eyJ \
    hooks.slack.com/services/ discord.com/api/webhooks/";

pub fn token(text: &str, prefix: &str, at: usize) -> Option<Range<usize>> {
    let start = at + prefix.len();
    let is_web_token = prefix == "eyJ";
    let joiner = if is_web_token { b'.' } else { prefix.as_bytes()[prefix.len() - 1] };
    let length = |bytes: &[u8]| run_length(bytes, |byte| is_name_byte(byte) || byte == joiner);
    let rest = &text.as_bytes()[start..];
    let tail = &text[start..start + length(&rest[..rest.len().min(JUDGED_LENGTH)])];
    let is_random = looks_random(tail) || tail.split(['-', '_', '.', '/']).any(|run| run.len() >= 16);
    let is_whole = !is_web_token || tail.contains('.') || tail.len() == JUDGED_LENGTH;
    (tail.len() >= 16 && is_random && is_whole)
        .then(|| if joiner == b'/' { start } else { at }..start + length(rest))
}

/// `at` follows the words `PRIVATE KEY`. `unended` remembers that no key ends in the rest of the text.
pub fn private_key(text: &str, at: usize, unended: &mut bool) -> Option<Range<usize>> {
    let rest = text[at..].trim_start_matches(" BLOCK").strip_prefix("-----")?;
    let label = text[..at].trim_end_matches(|char: char| char.is_ascii_alphanumeric() || char == ' ');
    text[label.len()..].starts_with("BEGIN ").then_some(())?;
    let end = if *unended { None } else { rest.find("-----END") };
    *unended = end.is_none();
    let is_encoded = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=\\ \r\n".contains(&byte);
    let body = &rest[..end.unwrap_or_else(|| run_length(rest.as_bytes(), is_encoded))];
    let start = text.len() - rest.len();
    (body.len() > JUDGED_LENGTH || body.split_whitespace().any(|line| line.len() >= 8))
        .then(|| start..start + body.len())
}
