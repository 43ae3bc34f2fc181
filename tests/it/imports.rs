//! The folders depend on one another in one direction, as `src/README.md` draws it, and so do the files in one.

use crate::audit::{product_sources, tokens};
use std::collections::{BTreeMap, BTreeSet};

/// What each folder may use, besides `base`.
const ALLOWED: &[(&str, &str)] = &[
    ("base", ""),
    ("model", ""),
    ("sys", ""),
    ("json", ""),
    ("shell", ""),
    ("logs", "json model sys"),
    ("agents", "json logs model shell"),
    ("session", "model shell"),
    ("watch", "agents json logs model session sys"),
    ("view", "json model sys"),
    ("worker", "json shell sys"),
    ("cli", "agents json logs model session sys view watch worker"),
];

/// The names that follow `start::`, also in braces.
fn names_after<'a>(start: &str, source: &'a str) -> BTreeSet<&'a str> {
    let (code, mut names) = (tokens(source), BTreeSet::new());
    for at in 0..code.len() {
        match code[at..] {
            [first, "::", "{", ..] if first == start => {
                let group = code[at + 2..].windows(2).take_while(|pair| pair[1] != "}");
                names.extend(group.filter(|pair| matches!(pair[0], "{" | ",")).map(|pair| pair[1]));
            }
            [first, "::", name, ..] if first == start => _ = names.insert(name),
            _ => {}
        }
    }
    names
}

fn forbidden(path: &str, source: &str) -> Vec<String> {
    let Some((folder, _)) = path["src/".len()..].split_once('/') else { return Vec::new() };
    let allowed = ALLOWED.iter().find(|(name, _)| *name == folder).expect("a folder that is not listed").1;
    let is_allowed =
        |name: &str| [folder, "base", "named"].contains(&name) || allowed.split(' ').any(|it| it == name);
    let used = names_after("crate", source).into_iter().filter(|name| !is_allowed(name));
    used.map(|name| format!("{path} uses {name}")).collect()
}

#[test]
fn no_folder_uses_one_that_it_must_not_know() {
    let found: Vec<String> = product_sources().flat_map(|(path, source)| forbidden(&path, &source)).collect();
    assert!(found.is_empty(), "{found:#?}");
    assert_eq!(forbidden("src/logs/a.rs", "use crate::agents::Agent;"), ["src/logs/a.rs uses agents"]);
    assert_eq!(forbidden("src/view/a.rs", "use crate::{sys, watch::Plan};"), ["src/view/a.rs uses watch"]);
}

/// The files that are in a circle, or use one that is.
fn in_circles(files: impl Iterator<Item = (String, String)>) -> Vec<String> {
    let siblings = |(path, source): (String, String)| {
        let (folder, _) = path.rsplit_once('/').unwrap();
        let own = names_after(folder.rsplit('/').next().unwrap(), &source);
        let used =
            names_after("super", &source).into_iter().chain(own).map(|name| format!("{folder}/{name}.rs"));
        (path.clone(), used.collect())
    };
    let mut uses: BTreeMap<String, Vec<String>> = files.map(siblings).collect();
    while let Some(leaf) = uses.iter().find(|(_, used)| used.iter().all(|file| !uses.contains_key(file))) {
        uses.remove(&leaf.0.clone());
    }
    uses.into_keys().collect()
}

#[test]
fn no_files_use_one_another_in_a_circle() {
    assert_eq!(in_circles(product_sources()), [""; 0]);
    let sample =
        [("src/x/a.rs", "use super::b::B;"), ("src/x/b.rs", "use super::{a, c};"), ("src/x/c.rs", "")];
    assert_eq!(
        in_circles(sample.map(|(path, source)| (path.into(), source.into())).into_iter()),
        ["src/x/a.rs", "src/x/b.rs"]
    );
}
