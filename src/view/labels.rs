//! A short label per directory. No two directories ever get the same one.

use crate::base::paths;
use crate::base::terminal::{cells, cut_end, cut_front, harmless};
use std::collections::{BTreeSet, HashMap, HashSet};

pub struct Labels {
    width: usize,
    by_directory: HashMap<String, String>,
    taken: HashSet<String>,
    /// The directories whose plain label is the same, by that label.
    rivals: HashMap<String, Vec<String>>,
}

impl Labels {
    pub fn new(width: usize) -> Labels {
        Labels { width, by_directory: HashMap::new(), taken: HashSet::new(), rivals: HashMap::new() }
    }

    /// Labels the directories that have none. Those added together are told apart from the first line on.
    pub fn add<'a>(&mut self, directories: impl Iterator<Item = &'a str>) {
        let new: BTreeSet<&str> = directories.filter(|&it| !self.by_directory.contains_key(it)).collect();
        let places: Vec<usize> = new.iter().map(|&directory| self.enlist(directory)).collect();
        for (directory, place) in new.into_iter().zip(places) {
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
            self.by_directory.insert(directory.into(), label);
        }
    }

    pub fn get(&self, directory: &str) -> &str {
        self.by_directory.get(directory).map_or("", String::as_str)
    }

    fn enlist(&mut self, directory: &str) -> usize {
        let rivals = self.rivals.entry(self.plain(directory)).or_default();
        rivals.push(directory.into());
        rivals.len() - 1
    }

    fn plain(&self, directory: &str) -> String {
        cut_end(&harmless(if directory.is_empty() { "-" } else { paths::base_name(directory) }), self.width)
            .into()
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
        let folder = cut_end(folder, self.width.saturating_sub(cells(name) + 1).max(self.width / 2));
        cut_end(&[&folder, "/", name].concat(), self.width).into()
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
    fn labels_are_never_shared_or_too_wide() {
        let mut random = Random(10);
        let mut labels = Labels::new(12);
        for _ in 0..3_000 {
            let directory = random.text(&["/", "api", "-", "漢字", "long-worktree", "~2", "\x1b"], 7);
            labels.add([&*directory].into_iter());
            assert!(cells(labels.get(&directory)) <= 12, "{directory}");
        }
        assert_eq!(labels.by_directory.values().collect::<HashSet<_>>().len(), labels.by_directory.len());
    }
}
