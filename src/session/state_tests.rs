use super::*;
use crate::model::event::What;
use crate::model::fact::{Action, Call, End, Fact, Subagent};
use crate::model::pid_file::PidFile;
use crate::session::{Changes, Demand, Events, Tracker};
use crate::view::words;

const START: Time = Time(1_800_000_000_000_000);
const STALE: Duration = Duration::from_secs(900);

/// The row, `age` seconds after a log of these steps was written.
fn row_with(steps: &str, process: Option<AgentProcess>, workers: Option<Workers>, age: u64) -> Option<Row> {
    let call = |id: &str, action| Call::new(id.into(), "tool".into(), action);
    let (mut tracker, mut events) = (Tracker::new("test", START), Events::new(Demand::everything()));
    tracker.apply(Fact::Session("s".into()), &mut events);
    for step in steps.split_whitespace() {
        let fact = match step {
            "prompt" => Fact::TurnBegan,
            "notice" => Fact::Notified,
            "spawned" => Fact::Spawned { call: "d".into(), link: "run".into() },
            "launched" => Fact::CallEnded("d".into(), End::running()),
            "returned" => Fact::CallEnded("d".into(), End::new(Status::Ok)),
            "completed" => Fact::Finished("d".into(), End::new(Status::Ok)),
            "later" => Fact::Record { at: Some(START + Duration::from_secs(1)), key: Some(1) },
            "linked" => Fact::Actor(Some(Subagent { link: Some("run".into()), ..Subagent::default() })),
            "call" => Fact::CallBegan(call("a", Action::command("make".into()))),
            "timed" => Fact::CallBegan(Call {
                patience: Some(Duration::from_secs(10)),
                ..call("a", Action::command("make".into()))
            }),
            "command" => Fact::CallBegan(Call {
                patience: Some(Duration::from_secs(10)),
                needs_worker: true,
                ..call("c", Action::command("push".into()))
            }),
            "question" => Fact::CallBegan(call("q", Action::Ask(WaitingFor::Question))),
            "asked" => Fact::Asked("a".into()),
            "approved" => Fact::Approved("a".into()),
            "result" => Fact::CallEnded("a".into(), End::new(Status::Ok)),
            "delegate" => Fact::CallBegan(call("d", Action::Delegate(None))),
            "killed" => Fact::CallEnded("d".into(), End::new(Status::Interrupted)),
            "reply" => Fact::Replied,
            "quick" => Fact::RepliesSettle(Duration::from_millis(500)),
            "end" => Fact::TurnEnded(Status::Ok, None),
            "escape" => Fact::TurnEnded(Status::Interrupted, None),
            "fail" => Fact::ApiFailed(None),
            "exit" => Fact::Exited,
            "unattended" => Fact::Unattended(true),
            "subagent" => Fact::Actor(Some(Subagent {
                id: "child".into(),
                parent_call: Some("d".into()),
                ..Subagent::default()
            })),
            other => panic!("no step {other}"),
        };
        tracker.apply(fact, &mut events);
    }
    let actors = tracker.actors(START);
    let evidence = Evidence {
        origin: Arc::default(),
        listed_from: START + Duration::from_secs(age) - STALE,
        actors: actors.iter().collect(),
        process: process.as_ref(),
    };
    judge(&evidence, &|_, _| workers, START + Duration::from_secs(age), STALE)
}

/// The same, with a pid file that names its namespace.
fn row(steps: &str, pid_file: Option<(Option<ReportedState>, Life)>, age: u64) -> Option<Row> {
    let process = pid_file.map(|(reported, life)| {
        let reported = reported.map(|reported| (reported, START));
        let presence = match life {
            Life::Alive => Presence::Alive,
            Life::Unknown => Presence::Unknown,
            Life::Dead => Presence::Dead,
        };
        let file = PidFile { reported, pid_namespace: Some("here".into()), ..PidFile::default() };
        AgentProcess { file, presence, ..AgentProcess::default() }
    });
    row_with(steps, process, None, age)
}

fn said(row: Option<Row>) -> String {
    row.map_or("absent".into(), |row| {
        let reason = words::wait_label(row.waiting_for, true, &row.current)
            + &words::wait_subject(row.waiting_for, &row.current);
        format!("{}{} {reason}", row.state.name(), if row.certain { "" } else { "?" }).trim_end().into()
    })
}

fn after(seconds: i64) -> Time {
    Time(START.0 + seconds * 1_000_000)
}

#[test]
fn a_state_claims_no_more_than_its_evidence() {
    use Life::*;
    let approval = Some(ReportedState::Waiting(WaitingFor::Approval));
    for (steps, pid_file, age, wanted) in [
        ("prompt call", None, 1, "running make"),
        ("prompt call", None, 1000, "stall? make"),
        ("prompt call", None, 90_000, "absent"),
        ("prompt call", Some((None, Alive)), 90_000, "running make"),
        ("prompt call", Some((Some(ReportedState::Busy), Dead)), 1, "stall make"),
        ("prompt call", Some((Some(ReportedState::Busy), Unknown)), 1000, "stall? make"),
        ("prompt call", Some((approval, Alive)), 7200, "waiting approval: make"),
        ("prompt call", Some((approval, Unknown)), 1, "waiting? approval: make"),
        ("prompt call", Some((approval, Dead)), 1, "stall make"),
        ("prompt call exit", None, 1, "done"),
        ("prompt call asked", None, 1, "waiting approval: make"),
        ("prompt call asked approved", None, 1, "running make"),
        ("prompt question", None, 1, "waiting question"),
        ("prompt timed", None, 9, "running make"),
        ("prompt timed", None, 11, "waiting? approval: make"),
        ("prompt timed result", None, 60, "running"),
        ("prompt timed prompt", None, 60, "running"),
        ("prompt", Some((Some(ReportedState::Idle), Alive)), 1, "idle"),
        ("prompt", Some((Some(ReportedState::Idle), Dead)), 1, "done"),
        ("prompt reply", None, 9, "running"),
        ("prompt reply", None, 11, "idle?"),
        ("prompt call escape", None, 1, "idle"),
        ("prompt end", None, 1000, "absent"),
        ("prompt end", Some((Some(ReportedState::Idle), Alive)), 90_000, "idle"),
        ("quick prompt reply", None, 0, "running"),
        ("quick prompt reply", None, 1, "idle?"),
        ("prompt end exit", None, 1, "done"),
        ("prompt end exit", Some((Some(ReportedState::Idle), Alive)), 1, "idle"),
        ("unattended prompt end", None, 1, "done"),
        ("prompt end fail exit", None, 1, "failed"),
        ("prompt fail prompt end", None, 1, "idle"),
        ("prompt end subagent call", None, 1, "running make"),
        ("prompt end subagent call", Some((approval, Alive)), 1, "waiting approval: make"),
        ("prompt delegate killed end subagent call", None, 1, "idle"),
        ("prompt end subagent call exit", None, 1, "done"),
        ("prompt delegate spawned launched end linked call", None, 1, "running make"),
        ("prompt delegate spawned returned end linked call", None, 1, "running make"),
        ("prompt delegate spawned killed end linked call", None, 1, "idle"),
        ("prompt delegate spawned launched completed end linked call", None, 1, "idle"),
        ("prompt delegate launched completed end subagent call", None, 1, "idle"),
        ("prompt delegate spawned launched completed end later linked call", None, 1, "running make"),
        ("prompt end notice notice", None, 1, "idle"),
        ("prompt end notice", Some((Some(ReportedState::Busy), Alive)), 1, "running"),
        ("prompt end exit notice", None, 1, "done"),
        ("prompt end exit notice call", None, 1, "running make"),
        ("prompt end notice fail", None, 1, "failed"),
        ("prompt reply notice", None, 11, "idle?"),
        ("prompt notice", None, 1, "running"),
        ("prompt exit", None, 1, "done"),
        ("prompt exit prompt", None, 1, "running"),
        ("", Some((None, Alive)), 1, "idle"),
    ] {
        assert_eq!(said(row(steps, pid_file, age)), wanted, "{steps} with {pid_file:?} after {age} s");
    }
}

#[test]
fn changes_are_told_once() {
    let approval = Some(ReportedState::Waiting(WaitingFor::Approval));
    let mut changes = Changes::default();
    for (millis, steps, pid_file, wanted) in [
        (0, "prompt", (Some(ReportedState::Busy), Life::Alive), ""),
        (100, "prompt", (approval, Life::Alive), ""),
        (400, "prompt", (approval, Life::Alive), ""),
        (500, "prompt call", (approval, Life::Alive), "waiting (approval: make)"),
        (900, "prompt call", (approval, Life::Alive), ""),
        (1000, "prompt call", (approval, Life::Dead), "agent_disconnected, stall"),
        (1100, "prompt call", (approval, Life::Dead), ""),
        (1200, "prompt call prompt", (Some(ReportedState::Busy), Life::Alive), "agent_reconnected, running"),
    ] {
        let events =
            changes.update(&[row(steps, Some(pid_file), 1).unwrap()], START + Duration::from_millis(millis));
        let said = events.iter().map(|event| match &event.what {
            What::StateChange { state, new_wait: Some(_), .. } => {
                format!("{} ({})", state.name(), words::of_event(&event.what))
            }
            What::StateChange { state, .. } => state.name().into(),
            other => other.kind().name().into(),
        });
        assert_eq!(said.collect::<Vec<_>>().join(", "), wanted, "at {millis} ms");
    }
}

#[test]
fn the_process_table_decides_before_the_clock() {
    let none_since = |seconds| Some(Workers::NoneSince(after(seconds)));
    for (steps, presence, workers, age, wanted) in [
        ("prompt command", Presence::Alive, none_since(0), 1, "running push"),
        ("prompt command", Presence::Alive, none_since(0), 2, "waiting? approval: push"),
        ("prompt command", Presence::Alive, Some(Workers::AtWork), 60, "running push"),
        ("prompt command", Presence::Alive, none_since(59), 60, "running push"),
        ("prompt command", Presence::Alive, None, 9, "running push"),
        ("prompt command", Presence::Alive, None, 11, "waiting? approval: push"),
        ("prompt command", Presence::Unknown, none_since(0), 9, "running push"),
        ("prompt command", Presence::Dead, none_since(0), 60, "stall push"),
        ("prompt command call", Presence::Alive, none_since(0), 60, "running make"),
        ("prompt delegate subagent command", Presence::Alive, none_since(0), 2, "waiting? approval: push"),
    ] {
        let lock = AgentProcess { presence, is_lock: true, ..AgentProcess::default() };
        assert_eq!(said(row_with(steps, Some(lock), workers, age)), wanted, "{steps}, {workers:?}, {age} s");
    }
}

#[test]
fn a_process_speaks_only_for_its_own_time_and_place() {
    let bare = |presence| AgentProcess { presence, ..AgentProcess::default() };
    let placed = |presence| AgentProcess {
        file: PidFile { host: Some("here".into()), ..PidFile::default() },
        ..bare(presence)
    };
    let left = |seconds, process| AgentProcess { moved_on: Some(after(seconds)), ..process };
    let taken = |seconds| AgentProcess {
        file: PidFile { written: Some(after(seconds)), ..PidFile::default() },
        is_lock: true,
        ..bare(Presence::Alive)
    };
    for (steps, process, wanted) in [
        ("prompt call", bare(Presence::Dead), "stall? make"),
        ("prompt call", placed(Presence::DeadAfter(after(0))), "stall make"),
        ("prompt call", placed(Presence::DeadAfter(after(-1))), "running make"),
        ("prompt end", left(1, placed(Presence::Alive)), "done"),
        ("prompt call", left(1, placed(Presence::Alive)), "done"),
        ("prompt call", left(1, placed(Presence::Dead)), "done"),
        ("prompt end", left(-1, placed(Presence::Alive)), "idle"),
        ("prompt end", left(1, bare(Presence::Alive)), "done"),
        ("prompt call", left(1, bare(Presence::Alive)), "running make"),
        ("prompt call", taken(-1), "running make"),
        ("prompt question", taken(1), "idle"),
        ("prompt end subagent call", taken(1), "idle"),
    ] {
        assert_eq!(said(row_with(steps, Some(process.clone()), None, 5)), wanted, "{steps} with {process:?}");
    }
}

/// Boards are a second apart. Each has the session's steps and its process, or lacks the session.
fn ends_told(first_board: i64, boards: &[(&str, Life)]) -> Vec<&'static str> {
    let (mut changes, mut told) = (Changes::default(), Vec::new());
    for (&(steps, life), second) in boards.iter().zip(first_board..) {
        let row = row(steps, Some((None, life)), 20).filter(|_| !steps.is_empty());
        for event in changes.update(row.as_slice(), after(second)) {
            match event.what {
                What::StateChange { probably_done: true, .. } => told.push("done"),
                What::AgentDisconnected => told.push("died"),
                _ => {}
            }
        }
    }
    told
}

#[test]
fn an_end_is_told_once_and_only_if_it_came_while_following() {
    use Life::*;
    let (turn, two_turns) = (("prompt reply", Alive), ("prompt reply later prompt reply", Alive));
    for (first_board, boards, wanted) in [
        (5, &[("prompt", Alive), turn, turn][..], &["done"][..]),
        (5, &[turn, turn], &[]),
        (5, &[("", Alive), turn], &[]),
        (-1, &[("", Alive), turn, turn], &["done"]),
        (0, &[turn, two_turns, two_turns], &["done"]),
        (-1, &[("prompt", Alive), turn, ("prompt reply", Dead), turn], &["done"]),
        (5, &[("prompt", Alive), ("prompt", Dead), ("prompt", Dead)], &["died"]),
        (-1, &[("", Alive), ("prompt", Dead)], &["died"]),
        (5, &[("", Alive), ("prompt", Dead)], &[]),
        (5, &[("prompt", Alive), ("prompt exit", Dead)], &[]),
        (5, &[("prompt", Alive), ("prompt end", Dead)], &[]),
    ] {
        assert_eq!(ends_told(first_board, boards), wanted, "{boards:?} from {first_board} s");
    }
}
