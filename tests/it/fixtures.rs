//! The homes in `fixtures/`, and their tables. `fixtures/README.md` says what they hold.

use agentwatch::agents::{AGENTS, Agent};
use agentwatch::logs::{Role, Root, Sighting, Tree};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// All message text holds this.
pub const MARK: &str = "CANARY_";

pub const DATABASE_AGENTS: [&str; 2] = ["opencode", "kilo"];

pub type Row = BTreeMap<String, String>;

pub struct Fixture {
    pub name: String,
    pub folder: PathBuf,
}

pub fn cases() -> Vec<Fixture> {
    within("cases")
}

pub fn recordings() -> Vec<Fixture> {
    of_every_agent("recordings")
}

pub fn states() -> Vec<Fixture> {
    of_every_agent("recordings/states")
}

pub fn all() -> impl Iterator<Item = Fixture> {
    [cases(), recordings(), states()].into_iter().flatten()
}

fn within(group: &str) -> Vec<Fixture> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(group)).unwrap();
    let mut fixtures: Vec<_> = entries
        .map(Result::unwrap)
        .map(|entry| Fixture { name: entry.file_name().into_string().unwrap(), folder: entry.path() })
        .filter(|fixture| fixture.name != "states")
        .collect();
    fixtures.sort_by(|a, b| a.name.cmp(&b.name));
    fixtures
}

fn of_every_agent(group: &str) -> Vec<Fixture> {
    let mut fixtures = within(group);
    fixtures.retain(|fixture| AGENTS.iter().any(|agent| agent.layout.agent == fixture.agent()));
    // Kilo's states are OpenCode's.
    let is_needed = |name: &&str| *name != "kilo" || group == "recordings";
    for name in AGENTS.iter().map(|agent| agent.layout.agent).filter(is_needed) {
        assert!(
            fixtures.iter().any(|fixture| fixture.agent() == name),
            "fixtures/{group} has nothing of {name}"
        );
    }
    fixtures
}

impl Fixture {
    /// The agent that made a recording.
    pub fn agent(&self) -> &str {
        self.name.split('-').next().unwrap()
    }

    pub fn home(&self) -> PathBuf {
        self.folder.join("home")
    }

    /// The agent's own variable and its value, if the recording was made with one.
    pub fn variable(&self) -> Option<(String, PathBuf)> {
        let line = fs::read_to_string(self.folder.join("env")).ok()?;
        line.trim().split_once('=').map(|(name, folder)| (name.into(), self.home().join(folder)))
    }

    pub fn roots(&self) -> Vec<Root> {
        let variable = |wanted: &str| self.variable().filter(|(name, _)| name == wanted).map(|set| set.1);
        AGENTS.iter().flat_map(|agent| agent.layout.roots(Some(&self.home()), variable)).collect()
    }

    pub fn is_database(&self) -> bool {
        DATABASE_AGENTS.contains(&self.agent())
    }

    /// Those that are lines of JSON.
    pub fn logs(&self) -> Vec<(&'static Agent, PathBuf)> {
        let mut logs = Vec::new();
        Tree::new(&self.roots(), None).refresh(&|_| true, &mut |sighting| {
            if let Sighting::File(Role::Log, found) = sighting {
                logs.push((agentwatch::agents::of(found.layout), found.path()));
            }
        });
        logs.sort_by(|a, b| a.1.cmp(&b.1));
        logs
    }

    pub fn table(&self) -> String {
        fs::read_to_string(self.folder.join("expected.tsv")).unwrap()
    }

    pub fn rows(&self) -> Vec<Row> {
        self.rows_of("expected.tsv")
    }

    pub fn rows_of(&self, file: &str) -> Vec<Row> {
        let table = fs::read_to_string(self.folder.join(file)).unwrap();
        let mut lines = table.lines().map(|line| line.split('\t').map(String::from));
        let heading = lines.next().unwrap();
        lines.map(|cells| heading.clone().zip(cells).collect()).collect()
    }
}
