//! Which logs are read, and which of their lines are shown.

use crate::logs::{Claude, Codex, PROJECT};
use crate::sandbox::Sandbox;

#[test]
fn both_agents_give_the_same_lines_for_the_same_work() {
    for agent in [Claude, Codex] {
        let sandbox = Sandbox::new();
        let log = sandbox.log(agent, &["ls"]);
        let following = sandbox.follow(&["--json"]).started();
        log.append(log.prompt() + &log.ran("make", 2) + &log.edit(&format!("{PROJECT}/a.py")) + &log.reply());
        let wanted = ["turn", "make", "error: make", "write: /home/dev/api-server/a.py"];
        assert_eq!(following.until("the edit", |ran| ran.out.contains("a.py")).labels(), wanted);
        assert_eq!(sandbox.run(&["--once", "--json"]).exits(0).labels(), [&["ls"], &wanted[..]].concat());
    }
}
