//! Credentials that are known by their own shape.

use std::ops::Range;

use super::names::is_name_byte;
use super::values::{JUDGED_LENGTH, looks_random};
use crate::shell::cues::long_runs;
use crate::shell::{listed, run_length};

/// How tokens start, as public secret scanners list them. The last are addresses, which lead to a token.
pub const PREFIXES: &str = "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- glcbt- gloas- glft- glimt- \
    glagent- glsoat- glffct- GR1348941 sk- sk_ rk_live_ rk_test_ rk_prod_ whsec_ AKIA ASIA ABSK AIza ya29. GOCSPX- 1//0 \
    xoxb- xoxp- xoxa- xoxr- xoxs- xoxe xoxc- xoxd- xapp- npm_ pypi- hf_ api_org_ gsk_ xai- pplx- r8_ SG. hvs. hvb. hvr. \
    dop_v1_ doo_v1_ dor_v1_ dckr_pat_ dckr_oat_ shpat_ shpss_ shpca_ shppa_ lin_api_ sbp_ sb_secret_ glsa_ glc_ tskey- \
    AGE-SECRET-KEY- eyJ dp.pt. dp.st. dp.sa. dp.ct. EAAA EAAC EAAM sq0atp- sq0csp- PMAK- pscale_tkn_ pscale_pw_ \
    pscale_oauth_ sntryu_ sntrys_ xkeysib- xsmtpsib- ATATT ATCTT ATBB AKCp cmVmd ntn_ secret_ ops_ sha256~ LTAI pnu_ \
    shippo_ dapi pul- rubygems_ CLOJARS_ NRAK- NRII- NRJS- figd_ fo1_ fm1r_ fm2_ duffel_ dt0c01. EZAK EZTK FLWSECK \
    fio-u- HRKU- p8e- rdme_ tfp_ tk-us- sgp_ atlasv1. nfp_ rnd_ pat-na1- pat-eu1- CFPAT- CCIPAT_ bkua_ lsv2_ nvapi- \
    pcsk_ tvly- phx_ napi_ xau_ vcp_ SWMTKN- dnkey- A3- ico- nsec1 xprv re_ sl. oy2 \
    hooks.slack.com/services/ discord.com/api/webhooks/ infura.io/v3/ alchemy.com/v2/ quiknode.pro/ hc-ping.com/ \
    telegram.org/bot with/key/ ?code= &code= appid=";

/// No list of seed words has these, and most sentences do.
const NOT_SEED_WORDS: &str = "the and for with not are was from";

pub fn token(text: &str, prefix: &str, at: usize) -> Option<Range<usize>> {
    let start = at + prefix.len();
    let is_address = prefix.contains(['/', '=']) && !prefix.starts_with('1');
    let joiners: &[u8] = if is_address { b"/:%=" } else { b".+/=" };
    let length = |bytes: &[u8]| run_length(bytes, |byte| is_name_byte(byte) || joiners.contains(&byte));
    let rest = &text.as_bytes()[start..];
    let tail = &text[start..start + length(&rest[..rest.len().min(JUDGED_LENGTH)])];
    // A short prefix also starts names, as in `re_match_utf16be_strings`, so its tail must be random at length.
    let is_distinct = prefix.len() > 3 && prefix != "secret_";
    let mut runs = long_runs(tail, 16, |byte| byte.is_ascii_alphanumeric());
    let is_token = runs
        .any(|run| is_distinct && !prefix.ends_with(char::is_alphabetic) || looks_random(&tail[run]))
        || is_distinct && tail.len() >= 16 && looks_random(tail) && !tail.contains('.');
    is_token.then(|| if is_address { start } else { at }..start + length(rest))
}

/// A wallet's seed phrase is 12 to 24 words, by threes, of 3 to 8 small letters each.
pub fn seed_phrases(text: &str) -> impl Iterator<Item = Range<usize>> {
    long_runs(text, 12 * 4 - 1, |byte| byte.is_ascii_lowercase() || byte == b' ').filter(|run| {
        let words = || text[run.clone()].split(' ');
        text[..run.start].ends_with(['"', '\'', '='])
            && matches!(words().count(), 12 | 15 | 18 | 21 | 24)
            && words().all(|word| (3..=8).contains(&word.len()) && !listed(NOT_SEED_WORDS, word))
    })
}
