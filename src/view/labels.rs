//! A short label per directory. No two directories ever get the same one.

use crate::base::paths;
use crate::base::terminal::{cells, cut_end, cut_front, harmless};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

const WORKTREES: &str = "worktrees";

pub struct Labels {
    width: usize,
    /// By `paths::comparable`.
    by_directory: HashMap<String, String>,
    taken: HashSet<String>,
    /// The directories whose plain label is the same, by that label.
    rivals: HashMap<String, Vec<String>>,
}

impl Labels {
    pub fn new(width: usize) -> Labels {
        Labels { width, by_directory: HashMap::new(), taken: HashSet::new(), rivals: HashMap::new() }
    }

    /// Labels all directories anew, if that is another width.
    pub fn resize(&mut self, width: usize) {
        if width != self.width {
            let old = std::mem::replace(self, Labels::new(width));
            self.add(old.rivals.values().flatten().map(String::as_str));
        }
    }

    /// Labels the directories that have none. Those added together are told apart from the first line on.
    pub fn add<'a>(&mut self, directories: impl Iterator<Item = &'a str>) {
        let keyed = directories.map(|directory| (paths::comparable(directory), directory));
        let new: BTreeMap<Cow<str>, &str> =
            keyed.filter(|(key, _)| !self.by_directory.contains_key(&**key)).collect();
        let places: Vec<usize> = new.values().map(|&directory| self.enlist(directory)).collect();
        for ((key, directory), place) in new.into_iter().zip(places) {
            let plain = self.plain(directory);
            let rivals = &self.rivals[&plain];
            let rival = rivals.get(usize::from(place == 0));
            let telling = rival.map_or(plain.clone(), |rival| self.apart(directory, rival));
            let numbered = (place + 1..).map(|number| {
                let number = format!("~{number}");
                [&cut_end(&plain, self.width.saturating_sub(number.len())), &*number].concat()
            });
            let label = [telling]
                .into_iter()
                .chain(numbered)
                .find(|label| !self.taken.contains(label))
                .unwrap_or_default();
            self.taken.insert(label.clone());
            self.by_directory.insert(key.into(), label);
        }
    }

    pub fn get(&self, directory: &str) -> &str {
        self.by_directory.get(&*paths::comparable(directory)).map_or("", String::as_str)
    }

    fn enlist(&mut self, directory: &str) -> usize {
        let rivals = self.rivals.entry(self.plain(directory)).or_default();
        rivals.push(directory.into());
        rivals.len() - 1
    }

    fn plain(&self, directory: &str) -> String {
        let directory = harmless(if directory.is_empty() { "-" } else { directory });
        match worktree(&directory) {
            Some((repository, name)) => self.joined(repository, ":", name),
            None => cut_end(paths::base_name(&directory), self.width).into(),
        }
    }

    /// The front gives way first: down to a third, or to three cells if the name is then whole.
    fn joined(&self, front: &str, sign: &str, name: &str) -> String {
        let room = self.width.saturating_sub(cells(name) + 1);
        let front = cut_end(front, if room >= 3 { room } else { self.width / 3 });
        cut_end(&[&front, sign, name].concat(), self.width).into()
    }

    /// A label that shows where this directory differs from its rival.
    fn apart(&self, directory: &str, rival: &str) -> String {
        let (directory, rival) = (harmless(directory), harmless(rival));
        let (name, other) = (paths::base_name(&directory), paths::base_name(&rival));
        if name != other {
            let shared = name.char_indices().zip(other.chars()).take_while(|((_, own), other)| own == other);
            let word = shared
                .filter(|((_, own), _)| !own.is_alphanumeric())
                .last()
                .map_or(0, |((at, own), _)| at + own.len_utf8());
            return match word {
                0 => cut_front(name, self.width).into(),
                _ if cells(&name[word..]) < self.width => cut_front(name, self.width).into(),
                _ => cut_end(&["…", &name[word..]].concat(), self.width).into(),
            };
        }
        let mut others = paths::parts(&rival).rev();
        let folder =
            paths::parts(&directory).rev().find(|&part| others.next() != Some(part)).unwrap_or_default();
        let plain = self.plain(&directory);
        let name = if cells(folder) + 1 + cells(&plain) <= self.width { &plain } else { name };
        self.joined(folder, "/", name)
    }
}

/// The repository and the name of a directory that is below a folder of worktrees.
fn worktree(directory: &str) -> Option<(&str, &str)> {
    fn before_worktrees(folder: &str) -> Option<&str> {
        let (rest, end) = folder.split_at_checked(folder.len().checked_sub(WORKTREES.len())?)?;
        end.eq_ignore_ascii_case(WORKTREES).then(|| rest.trim_end_matches(['.', '-', '_', ' ']))
    }
    let parts: Vec<&str> = paths::parts(directory).collect();
    let (&name, folders) = parts.split_last()?;
    let (at, rest) =
        folders.iter().enumerate().rev().find_map(|(at, it)| Some((at, before_worktrees(it)?)))?;
    match (&parts[..at], &parts[at + 1..]) {
        _ if !rest.is_empty() => Some((rest, name)),
        ([.., ".codex"], &[id, repository]) => Some((repository, id)),
        ([.., ".codex"], &[_, repository, ..]) => Some((repository, name)),
        (above, _) => {
            let repository = above.iter().rfind(|folder| !folder.starts_with('.'))?;
            // A drive is no repository.
            (!repository.ends_with(':')).then_some((repository, name))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;

    #[test]
    fn labels_show_the_difference() {
        for (directories, wanted) in [
            (["/dev/api", "/dev/a-rather-long-name"], ["api", "a-rather-lo…"]),
            (["/dev/acme/api", "/dev/globex/api"], ["acme/api", "globex/api"]),
            (["/dev/topper/git-sync", "/dev/x/git-sync"], ["to…/git-sync", "x/git-sync"]),
            (["/home/ana/src/api-server", "/home/bo/src/api-server"], ["ana/api-ser…", "bo/api-serv…"]),
            (["/w/api-worktree-billing-retry", "/w/api-worktree-login"], ["…billing-re…", "…ktree-login"]),
            ([r"C:\acme\api", ""], ["api", "-"]),
        ] {
            let mut labels = Labels::new(12);
            labels.add(directories.into_iter());
            assert_eq!(directories.map(|directory| labels.get(directory)), wanted);
        }
    }

    #[test]
    fn a_worktree_is_named_after_its_repository() {
        for (directory, wanted) in [
            ("/dev/cli/.worktrees/1", "cli:1"),
            ("/dev/cli/.worktrees/ana/fix-date", "cli:fix-date"),
            ("/dev/api/.claude/worktrees/side", "api:side"),
            ("/dev/shop.worktrees/fix-login", "shop:fix-login"),
            ("/dev/payment-gateway-worktrees/fix-login", "payment-g…:fix-login"),
            ("/dev/.codex/worktrees/ab12/web", "web:ab12"),
            ("/dev/.codex/worktrees/ab12/web/docs", "web:docs"),
            (r"C:\dev\Api\.Worktrees\side\", "Api:side"),
            (r"C:\worktrees\side", "side"),
            ("/dev/worktrees", "worktrees"),
        ] {
            let mut labels = Labels::new(20);
            labels.add([directory].into_iter());
            assert_eq!(labels.get(directory), wanted);
        }
    }

    #[test]
    fn every_spelling_of_a_directory_has_one_label_at_any_width() {
        let spellings = [r"C:\dev\api-server-next", "c:/DEV/api-server-next/", r"\\?\C:\dev\api-server-next"];
        let mut labels = Labels::new(12);
        labels.add(spellings.into_iter());
        assert_eq!(spellings.map(|directory| labels.get(directory)), ["api-server-…"; 3]);
        labels.resize(20);
        assert_eq!(spellings.map(|directory| labels.get(directory)), ["api-server-next"; 3]);
    }

    #[test]
    fn labels_are_never_shared_or_too_wide() {
        let mut random = Random(10);
        let mut labels = Labels::new(12);
        for _ in 0..3_000 {
            let directory = random.text(&["/", "api", "-", "漢字", "long-worktree", "s/", "~2", "\x1b"], 7);
            labels.add([&*directory].into_iter());
            assert!(cells(labels.get(&directory)) <= 12, "{directory}");
        }
        assert_eq!(labels.by_directory.values().collect::<HashSet<_>>().len(), labels.by_directory.len());
    }
}
