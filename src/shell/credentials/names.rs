//! Whether the name of a variable, flag, header or key says that its value is secret.

use crate::shell::listed;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// Only if the value looks random: `key`, `TOKEN_TTL`.
    Possible,
    /// Whatever the value looks like: `password`, `API_KEY`.
    Certain,
}

/// Every name that says secret holds one of these.
pub const STEMS: &str =
    "token pass secret key auth cookie credential creds pwd _pw _pat sig bearer jwt mnemonic phrase";

/// These count at the end of a longer word too, as in `PGPASSWORD`.
const SECRET_ENDINGS: &str = "token password passwd passphrase secret apikey accesskey secretkey privatekey \
    authkey authorization cookie jwt mnemonic bearer";
/// A longer word that ends in `pass`, such as `storepass`, is a password unless it starts with one of these.
const OTHER_PASSES: &str = "by com encom sur over under tres ask get no x one two multi first second sub render \
    low high band all";
/// These only say which secret it is, as in `DB_PASSWORD_PROD`.
const LABELS: &str = "prod production staging stage dev development test qa local live old new admin root \
    value confirm confirmation";
/// These have everyday meanings as well.
const AMBIGUOUS: &str =
    "key keys pass pwd pw pat auth credential credentials creds secrets sig signature phrase";
/// These make the random words of a pipeline secret, as the certain ones do.
const TELLING: &str = "login signin auth oauth unseal hmac encrypt decrypt wallet pk webhook webhooks hooks \
    secrets credential credentials";
const SECRET_QUALIFIERS: &str =
    "api access secret private auth license encryption master account subscription db";
const HARMLESS_QUALIFIERS: &str = "public pub primary foreign sort partition cache idempotency object host \
    eos bos pad unk mask cls sep per page next continuation project issue recv default gpg kms publishable site routing";
/// A name that starts with one of these is most often a switch or a limit.
const SWITCH_FIRST: &str = "no use with has is skip ask show print max min num total";
/// A name that ends with one of these is about a secret, and does not hold it.
const HARMLESS_LAST: &str = "file path dir id name url uri endpoint arn type stdin sock env ref version port \
    sha sha256 sha512 digest commit fingerprint ed25519 rsa";

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

fn is_certain(word: &str) -> bool {
    let tail = |ending: &str| word.get(word.len().checked_sub(ending.len())?..);
    let ends_with = |ending: &str| tail(ending).is_some_and(|tail| tail.eq_ignore_ascii_case(ending));
    SECRET_ENDINGS.split(' ').any(ends_with)
        || (word.len() > 4 && ends_with("pass") && !listed(OTHER_PASSES, &word[..word.len() - 4]))
}

pub fn speaks_of_secrets(text: &str) -> bool {
    let mut pairs = words(text).zip([""].into_iter().chain(words(text)));
    text.contains("> .env")
        || pairs.any(|(word, before)| {
            is_certain(word)
                || listed(TELLING, word)
                || listed("key", word) && listed(SECRET_QUALIFIERS, before)
        })
}

/// Whether a value after this text is said to be something else, as after `--key-id` or `sha256:`.
pub fn labels_no_secret(before: &str) -> bool {
    let name =
        before.trim_end_matches([' ', '=', ':', '"', '\'']).rsplit([' ', '"']).next().unwrap_or_default();
    listed(HARMLESS_LAST, name.rsplit(['-', '_', '@']).next().unwrap_or(name))
        || name.to_lowercase().contains("pub")
}

pub fn secrecy(name: &str) -> Option<Secrecy> {
    // Vault's name for a role's password.
    if name.eq_ignore_ascii_case("secret_id") {
        return Some(Secrecy::Possible);
    }
    let (mut count, mut qualifier, mut last, mut says_secret) = (0, "", "", false);
    for word in words(name) {
        if says_secret && listed(LABELS, word) {
            continue;
        }
        says_secret |= is_certain(word) || listed(AMBIGUOUS, word);
        (count, qualifier, last) = (count + 1, last, word);
    }
    if !says_secret || listed(HARMLESS_LAST, last) {
        return None;
    }
    if listed(HARMLESS_QUALIFIERS, qualifier) && listed("key keys token", last) {
        return None;
    }
    // These most often hold a secret's name, or one of a model's tokens.
    if listed("existing pull start end stop", qualifier) && listed("secret token key", last) {
        return Some(Secrecy::Possible);
    }
    let is_variable = count > 1 && !name.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_settled = is_variable || listed(SECRET_QUALIFIERS, qualifier) || listed("--pass pwd", name);
    let is_switch = words(name).next().is_some_and(|first| listed(SWITCH_FIRST, first));
    let certain = !is_switch && (is_certain(last) || (is_settled && listed("key pass pwd pw pat", last)));
    Some(if certain { Secrecy::Certain } else { Secrecy::Possible })
}

/// The words of a name in snake, kebab or camel case, less the numbers that end them.
fn words(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|char: char| !char.is_ascii_alphabetic());
        let parts = |pair: &[u8]| {
            !pair[1].is_ascii_alphanumeric() || (pair[0] >= b'a' && pair[1].is_ascii_uppercase())
        };
        let word;
        (word, rest) =
            rest.split_at(rest.as_bytes().windows(2).position(parts).map_or(rest.len(), |at| at + 1));
        let stem = word.trim_end_matches(|char: char| char.is_ascii_digit());
        (!word.is_empty()).then_some(if stem.len() > 1 { stem } else { word })
    })
}
