//! Paths as logs spell them. They are text from any platform, so `std::path` does not apply.

use crate::base::search;
use std::borrow::Cow;

/// A longer one is not put before each of many paths: the copies could far outgrow the log.
pub const LONGEST_DIRECTORY: usize = 512;

const WINDOWS_SEPARATORS: [char; 2] = ['\\', '/'];

pub fn is_windows(path: &str) -> bool {
    match path.as_bytes() {
        [drive, b':', b'\\' | b'/', ..] => drive.is_ascii_alphabetic(),
        [b'\\', b'\\', ..] | [b'/', b'/', b'?', b'/', ..] => true,
        _ => false,
    }
}

/// A Windows path from its drive or host on: without `\\`, `\\?\` or `\\?\UNC\`.
fn from_volume(path: &str) -> &str {
    let after = |text, word: &str| {
        let (start, rest) = str::split_at_checked(text, word.len())?;
        rest.strip_prefix(WINDOWS_SEPARATORS).filter(|_| start.eq_ignore_ascii_case(word))
    };
    let path = path.trim_start_matches(WINDOWS_SEPARATORS);
    after(path, "?").map_or(path, |rest| after(rest, "unc").unwrap_or(rest))
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || is_windows(path)
}

pub fn starts_at_home(path: &str) -> bool {
    matches!(path.as_bytes(), [b'~', b'/' | b'\\', ..])
}

/// The names in a path, from its root.
pub fn parts(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    let (path, separator) = if is_windows(path) { (from_volume(path), '\\') } else { (path, '/') };
    path.split(['/', separator]).filter(|part| !part.is_empty())
}

pub fn base_name(path: &str) -> &str {
    parts(path).next_back().unwrap_or(path)
}

/// `path` made absolute against `folder`, without `.` and `..`. No log says where `~` is, so that stays.
pub fn resolve(folder: &str, path: String) -> String {
    if starts_at_home(&path) {
        return path;
    }
    let is_absolute = is_absolute(&path);
    if is_absolute && is_plain(&path) || !is_absolute && folder.is_empty() {
        return path;
    }
    let whole = match folder.get(..2) {
        _ if is_absolute => path,
        // On Windows, `\a` starts at the top of the folder's drive.
        Some(drive) if path.starts_with('\\') && is_windows(folder) && drive.ends_with(':') => {
            [drive, &path].concat()
        }
        _ => [folder, "/", &path].concat(),
    };
    let is_windows = is_windows(&whole);
    let separator = if is_windows && whole.contains('\\') { '\\' } else { '/' };
    let is_separator = |byte: u8| (byte == b'/') | is_windows & (byte == b'\\');
    let mut rest = if is_windows { from_volume(&whole) } else { whole.strip_prefix('/').unwrap_or(&whole) };
    let root = whole.len() - rest.len();
    let mut resolved = String::with_capacity(whole.len());
    resolved.push_str(&whole[..root]);
    // No `..` goes back past this.
    let mut floor = root;
    while !rest.is_empty() {
        let (part, after) = rest.split_at(search::until(rest.as_bytes(), is_separator));
        rest = after.get(1..).unwrap_or_default();
        match part {
            "" | "." => {}
            // Unless the root is `/`, the first name stays: it is a drive, a host, or all that is known.
            ".." => match resolved[floor..].bytes().rposition(is_separator) {
                Some(last) => resolved.truncate(floor + last),
                None if root == 1 => resolved.truncate(root),
                None => floor = resolved.len(),
            },
            _ => {
                if resolved.len() > root {
                    resolved.push(separator);
                }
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
    let names = parts(path).collect::<Vec<_>>().join("\\").to_lowercase();
    if names.get(1..2) == Some(":") { names.into() } else { [r"\\", &names].concat().into() }
}

/// What is left of a path that lies inside `folder`. Below `/` a path is better left whole.
pub fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let rest = if is_windows(folder) {
        parts(folder).try_fold(is_windows(path).then(|| from_volume(path))?, |rest, wanted| {
            let (name, rest) = rest.split_once(WINDOWS_SEPARATORS)?;
            let is_same = name.eq_ignore_ascii_case(wanted) || name.to_lowercase() == wanted.to_lowercase();
            is_same.then(|| rest.trim_start_matches(WINDOWS_SEPARATORS))
        })?
    } else {
        let folder = Some(folder.trim_end_matches('/')).filter(|folder| !folder.is_empty())?;
        path.strip_prefix(folder)?.strip_prefix('/')?
    };
    (!rest.is_empty()).then_some(rest)
}

/// Whether it is `folder` itself, or lies inside it.
pub fn is_within(folder: &str, path: &str) -> bool {
    folder == "/" || comparable(folder) == comparable(path) || inside(folder, path).is_some()
}

/// Whether `part`, which is in lower case, occurs in some spelling of the path.
pub fn contains(path: &str, part: &str) -> bool {
    if !is_windows(path) {
        return path.to_lowercase().contains(part);
    }
    comparable(path).contains(comparable(part).replace('/', "\\").trim_end_matches('\\'))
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
            (r"\\?\C:\dev", r"..\..\b", r"\\?\C:\b", None),
            (r"\\?\C:\dev", "a/b", r"\\?\C:\dev\a\b", Some(r"a\b")),
            (r"C:\dev", r"\temp\a", r"C:\temp\a", None),
            (r"C:\dev", r"~\a", r"~\a", None),
            (r"C:\", "a", r"C:\a", Some("a")),
        ] {
            assert_eq!(resolve(folder, path.into()), wanted);
            assert_eq!(inside(folder, wanted), relative);
        }
        assert_eq!([base_name(r"C:\dev\api\"), base_name("/a/b\\c"), base_name("/")], ["api", "b\\c", "/"]);
    }

    #[test]
    fn every_spelling_of_a_windows_path_is_that_path() {
        let drive = [r"C:\dev\Café", "c:/DEV/CAFÉ/", r"\\?\c:\dev\café\", "//?/C:/dev/Café", r"C:\\dev/Café"];
        let share = [r"\\Host\dev\Café", r"\\?\UNC\host\DEV\café\", r"\\host/dev/CAFÉ"];
        for (spellings, other) in [(&drive[..], share[0]), (&share[..], drive[0])] {
            for (one, another) in spellings.iter().flat_map(|one| spellings.iter().map(move |it| (one, it))) {
                assert_eq!(comparable(one), comparable(another));
                assert_eq!(
                    inside(one, &format!(r"{another}\Src\a.cs")),
                    Some(r"Src\a.cs"),
                    "{one} {another}"
                );
                assert_eq!(inside(one, another), None);
                assert!(is_within(one, another) && contains(one, &another.to_lowercase()), "{one} {another}");
                assert!(contains(one, "dev/café") && contains(one, r"\café\") && !contains(one, "?"));
                assert!(!is_within(one, other) && !is_within(one, &format!(r"{}-old\a", comparable(one))));
                assert_eq!(base_name(one).to_lowercase(), "café");
            }
        }
    }

    #[test]
    fn a_posix_path_has_one_spelling() {
        assert!(
            is_within("/srv/api", "/srv/api/") && is_within("/", "/srv") && contains("/srv/API", "v/api")
        );
        assert!(!is_within("/srv/api", "/srv/API") && !is_within("/srv", r"/srv\api"));
        assert!(!contains("/srv/api", r"srv\api") && !is_within(r"\\srv\api", "/srv/api/a"));
    }

    #[test]
    fn what_is_inside_is_an_end_of_the_path_whatever_the_text() {
        let mut random = crate::base::random::Random(7);
        let pieces = [r"\", r"\\?\", "/", "C:", "c:", "UNC", "É", "é", "İ", ".", "..", "?"];
        for _ in 0..5_000 {
            let folder = random.text(&pieces, 5);
            let path = resolve(&folder, random.text(&pieces, 5));
            if let Some(rest) = inside(&folder, &path) {
                assert!(path.ends_with(rest) && is_within(&folder, &path), "{folder} {path}");
            }
            assert!(is_within(&path, &path) && path.contains(base_name(&path)), "{path}");
        }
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
