//! `agentwatch doctor` makes a change of log format visible.

use crate::fixtures::{self, MARK};
use crate::json::{Json, objects};
use crate::logs::{CANARY, Claude, Codex};
use crate::sandbox::{Sandbox, copy_home};
use agentwatch::agents::AGENTS;
use std::fs;

#[test]
fn it_says_where_it_looked_what_it_found_and_what_is_new_to_it() {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Claude, &["ls"]);
    log.append(log.record("hologram", r#""a":1"#).repeat(3) + &log.tool("new", "Teleport", ""));
    let wanted = "\
claude
  looked in        ~/.claude/projects
                   ~/.claude/sessions (not there)
                   ~/.config/claude/projects (not there)
                   ~/.config/claude/sessions (not there)
                   ~/Library/Application Support/Claude/local-agent-mode-sessions (not there)
  found            1 log, SIZE kB, 6 events
  versions         2.1.358
  unknown records  hologram (3)
  unknown tools    Teleport (1)
codex
  looked in        ~/.codex/sessions (not there)
                   ~/.codex/archived_sessions (not there)
                   ~/.codex/thread-writer-locks (not there)
  found            no logs
";
    let wanted = wanted.replace("SIZE", &log.path.metadata().unwrap().len().div_ceil(1000).to_string());
    let report = sandbox.ok("doctor --claude --codex").out;
    assert_eq!(report.replace(sandbox.home.to_str().unwrap(), "~").replace('\\', "/"), wanted);
}

#[test]
fn a_log_whose_record_types_were_renamed_is_reported_as_drift() {
    let rename = &mut |value: &mut Json| {
        let Json::Object(members) = value else { return };
        for (key, value) in members {
            if let ("type", Json::Text(name)) = (&**key, value) {
                name.push_str("_v2");
            }
        }
    };
    for agent in AGENTS.iter().filter(|agent| !fixtures::DATABASE_AGENTS.contains(&agent.layout.agent)) {
        let is_own = |fixture: &fixtures::Fixture| {
            fixture.agent() == agent.layout.agent && fixture.name.contains("-tui")
        };
        let (fixture, sandbox) = (fixtures::recordings().into_iter().rfind(is_own).unwrap(), Sandbox::new());
        copy_home(&fixture.home(), &sandbox.home);
        assert!(!sandbox.ok("doctor").shows("drift"));
        for (_, log) in fixture.logs() {
            let mut records = objects(&fs::read_to_string(&log).unwrap());
            records.iter_mut().for_each(|record| record.visit(rename));
            let copy = sandbox.home.join(log.strip_prefix(fixture.home()).unwrap());
            fs::write(copy, records.iter().map(|record| format!("{record}\n")).collect::<String>()).unwrap();
        }
        let ran = sandbox.ok("doctor");
        let is_reported = ["possible format drift", ".jsonl", "_v2 ("].iter().all(|words| ran.shows(words));
        assert!(is_reported && !ran.shows(MARK), "{}\n{}", fixture.name, ran.out);
    }
}

#[test]
fn prose_in_the_place_of_a_name_is_counted_and_not_printed() {
    for prose in
        [format!("please {CANARY}"), format!("{CANARY}\\n"), format!("{CANARY}、お願い"), CANARY.repeat(3)]
    {
        for agent in [Claude, Codex] {
            let sandbox = Sandbox::new();
            let log = crate::logs::Log::new(agent, &sandbox.home, "/p");
            let records = log.header() + &log.record(&prose, r#""a":1"#) + &log.tool("odd", &prose, "");
            log.append(records.replace("2.1.358", &prose).replace("0.177.4", &prose));
            let ran = sandbox.ok("doctor");
            assert!(ran.shows("unknown records  (other) (1)") && !ran.shows(MARK), "{}", ran.out);
        }
    }
}
