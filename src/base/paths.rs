//! Paths as logs spell them. They are text from any platform, so `std::path` does not apply.

use crate::base::search;
use std::borrow::Cow;

/// A longer one is not put before each of many paths: the copies could far outgrow the log.
pub const LONGEST_DIRECTORY: usize = 512;

fn is_windows(path: &str) -> bool {
    matches!(path.as_bytes(), [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic())
        || path.starts_with("\\\\")
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || is_windows(path)
}

fn separators(path: &str) -> &'static [char] {
    if is_windows(path) { &['\\', '/'] } else { &['/'] }
}

/// The names in a path, from its root.
pub fn parts(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    let separators = separators(path);
    path.split(move |character| character == '/' || character == separators[0])
        .filter(|part| !part.is_empty())
}

pub fn base_name(path: &str) -> &str {
    parts(path).next_back().unwrap_or(path)
}

/// `path` made absolute against `folder`, without `.` and `..`. No log says where `~` is, so that stays.
pub fn resolve(folder: &str, path: String) -> String {
    if path.starts_with("~/") {
        return path;
    }
    let is_absolute = is_absolute(&path);
    if is_absolute && is_plain(&path) || !is_absolute && folder.is_empty() {
        return path;
    }
    let whole = if is_absolute { path } else { [folder, "/", &path].concat() };
    let is_windows = is_windows(&whole);
    let separator = if is_windows && whole.contains('\\') { '\\' } else { '/' };
    let is_separator = |byte: u8| (byte == b'/') | is_windows & (byte == b'\\');
    let lead = whole.bytes().take_while(|&byte| is_separator(byte)).count();
    let root = if is_windows { lead } else { lead.min(1) };
    let mut resolved = String::with_capacity(whole.len());
    resolved.push_str(&whole[..root]);
    // No `..` goes back past this.
    let mut floor = root;
    let mut rest = &whole[lead..];
    while !rest.is_empty() {
        let (part, after) = rest.split_at(search::until(rest.as_bytes(), is_separator));
        rest = after.get(1..).unwrap_or_default();
        match part {
            "" | "." => {}
            // Without a root the first name stays: it is a drive, or all that is known.
            ".." => match resolved[floor..].bytes().rposition(is_separator) {
                Some(last) => resolved.truncate(floor + last),
                None if root > 0 => resolved.truncate(root),
                None => floor = resolved.len(),
            },
            _ => {
                resolved.extend((resolved.len() > root).then_some(separator));
                resolved.push_str(part);
            }
        }
    }
    resolved
}

/// Whether it has nothing to tidy away. A fold has no early exit, so it compiles to vector instructions.
fn is_plain(path: &str) -> bool {
    let is_odd = |pair: &[u8]| matches!(pair[0], b'/' | b'\\') & matches!(pair[1], b'.' | b'/');
    !path.ends_with('/') && !path.as_bytes().windows(2).fold(false, |found, pair| found | is_odd(pair))
}

/// The same for every spelling of one path. On Windows, case, the slashes' direction and `\\?\` mean nothing.
pub fn comparable(path: &str) -> Cow<'_, str> {
    if !is_windows(path) {
        return path.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(path).into();
    }
    let path = path.to_lowercase().replace('/', "\\");
    let plain = path
        .strip_prefix(r"\\?\")
        .map(|rest| rest.strip_prefix(r"unc\").map_or(rest.into(), |share| [r"\\", share].concat()));
    plain.unwrap_or(path).trim_end_matches('\\').to_owned().into()
}

/// What is left of a path that lies inside `folder`.
pub fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let separators = separators(folder);
    let folder = Some(folder.trim_end_matches(separators)).filter(|folder| !folder.is_empty())?;
    path.strip_prefix(folder)?.strip_prefix(separators).filter(|rest| !rest.is_empty())
}

/// The path of a `file://` URL; anything else as it is.
pub fn from_url(url: String) -> String {
    let Some(encoded) = url.strip_prefix("file://") else { return url };
    let encoded = encoded.strip_prefix('/').filter(|rest| is_windows(rest)).unwrap_or(encoded);
    let mut pieces = encoded.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let code = piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok());
        bytes.push(code.unwrap_or(b'%'));
        bytes.extend(&piece.as_bytes()[if code.is_some() { 2 } else { 0 }..]);
    }
    let path = String::from_utf8_lossy(&bytes);
    if is_windows(&path) { path.replace('/', "\\") } else { path.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_resolve_in_their_own_platforms_way() {
        for (folder, path, wanted, relative) in [
            ("/srv/api", "src/a.rs", "/srv/api/src/a.rs", Some("src/a.rs")),
            ("/srv/api/", "./src/../.env", "/srv/api/.env", Some(".env")),
            ("/srv/api", "../api-old/a\\b", "/srv/api-old/a\\b", None),
            ("/srv/api", "/etc/../../x", "/x", None),
            ("/srv/api", ".github//a", "/srv/api/.github/a", Some(".github/a")),
            ("/srv/api", ".github/a/.", "/srv/api/.github/a", Some(".github/a")),
            ("/srv/api", "a/", "/srv/api/a", Some("a")),
            ("/", "a", "/a", None),
            ("/srv/api", "~/notes.md", "~/notes.md", None),
            ("", "a/b", "a/b", None),
            ("work", "../../a/../b", "work/b", Some("b")),
            (r"C:\dev\api", "src/a.rs", r"C:\dev\api\src\a.rs", Some(r"src\a.rs")),
            (r"C:\dev\api", r"..\..\..\b", r"C:\b", None),
            (r"\\host\share", "a", r"\\host\share\a", Some("a")),
        ] {
            assert_eq!(resolve(folder, path.into()), wanted);
            assert_eq!(inside(folder, wanted), relative);
        }
        assert_eq!([base_name(r"C:\dev\api\"), base_name("/a/b\\c"), base_name("/")], ["api", "b\\c", "/"]);
    }

    #[test]
    fn urls_are_decoded() {
        for (url, wanted) in [
            ("file:///a%20b/%C3%A9%", "/a b/é%"),
            ("file:///C:/dev/api", r"C:\dev\api"),
            ("/a%20b", "/a%20b"),
        ] {
            assert_eq!(from_url(url.into()), wanted);
        }
    }
}
