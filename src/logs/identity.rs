//! What a path alone says of which log it is, and whose.

use crate::base::hash;
use std::ffi::OsStr;
use std::path::Path;

fn is_uuid(name: &OsStr) -> bool {
    name.len() == 36
        && name.as_encoded_bytes().split(|&byte| byte == b'-').map(<[u8]>::len).eq([8, 4, 4, 4, 12])
}

/// A hash that a copy or a replacement of the log shares. A file's name may be too short to be unique, so the
/// session's folder counts too, where there is one.
pub fn name(path: &Path) -> u64 {
    match path.iter().nth_back(2).filter(|folder| is_uuid(folder)) {
        Some(session) => hash::mix(short_name(path), hash::of(session.as_encoded_bytes())),
        None => short_name(path),
    }
}

/// Of the file and its own folder only. Cursors of format 1 know logs by this.
pub fn short_name(path: &Path) -> u64 {
    let mut names = path.iter().rev();
    let (file, folder) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
    let stem = file
        .to_str()
        .and_then(|name| name.split(".json").next())
        .map_or(file.as_encoded_bytes(), str::as_bytes);
    let folder_counts = !stem.iter().any(u8::is_ascii_digit) || is_uuid(folder);
    hash::mix(hash::of(stem), hash::of(if folder_counts { folder.as_encoded_bytes() } else { b"" }))
}

/// Stands for the session whose own folder this is, or lies in.
pub fn session_of_folder(folder: &Path) -> Option<u64> {
    folder.iter().rev().take(4).find(|name| is_uuid(name)).map(|name| hash::of(name.as_encoded_bytes()))
}

/// How a session's id starts. Some logs' names hold no more of it than this.
pub fn id_start(session: &str) -> Option<&[u8]> {
    session.as_bytes().get(..8)
}

/// The words of a log's name and its folder's. One is the `id_start` of its session.
pub fn words(path: &Path) -> impl Iterator<Item = &[u8]> {
    path.iter()
        .rev()
        .take(2)
        .flat_map(|name| name.as_encoded_bytes().split(|byte| !byte.is_ascii_alphanumeric()))
}

pub fn path_key(path: &Path) -> u64 {
    hash::of(path.as_os_str().as_encoded_bytes())
}
