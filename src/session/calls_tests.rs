use super::*;
use crate::session::{Demand, Tracker};

/// The events of one call.
fn happenings(directory: &str, action: Action, end: End) -> impl Iterator<Item = What> {
    let (mut tracker, mut events) = (Tracker::new("test", Time(0)), Events::new(Demand::everything()));
    let call = Call::new("a".into(), "tool".into(), action);
    for fact in [Fact::Directory(directory.into()), Fact::CallBegan(call), Fact::CallEnded("a".into(), end)] {
        tracker.apply(fact, &mut events);
    }
    events.list.into_iter().map(|event| event.what)
}

#[test]
fn a_directory_is_put_before_a_path_once_and_within_bounds() {
    let files = |count, path: &str| vec![Change { path: path.into(), ..Change::default() }; count];
    let long = "/d".repeat(paths::LONGEST_DIRECTORY);
    for (directory, action, changes, wanted) in [
        ("work/api", Action::edit("a".into()), None, "work/api/a"),
        ("work/api", Action::edit("a".into()), Some(files(1, "")), "work/api/a"),
        ("work/api", Action::edit("a".into()), Some(files(1, "b")), "work/api/b"),
        ("work/api", Action::Patch(files(1000, "a")), None, "work/api/a"),
        (&long, Action::Patch(files(2, "a")), None, &format!("{long}/a")),
        (&long, Action::Patch(files(1000, "a")), None, "a"),
        (&long, Action::Other, Some(files(1000, "a")), "a"),
    ] {
        let path = happenings(directory, action, End { changes, ..End::new(Status::Ok) })
            .find_map(|what| if let What::FileChange(change) = what { Some(change.path) } else { None });
        assert_eq!(path.as_deref(), Some(wanted));
    }
}

#[test]
fn a_clone_ends_only_as_its_commands_status_proves() {
    // The repositories that a success makes `done`, and those that a failure makes `error`.
    for (command, done, failed) in [
        ("git clone a", "a", "a"),
        ("cd x && git clone a 2>&1;\n", "a", "a"),
        ("git clone a &&\n cd a && make | tail", "a", ""),
        ("git clone a && git clone b", "ab", "b"),
        ("git clone a; git clone b", "b", "b"),
        ("git clone a 2>&1 | tail -3", "", ""),
        ("git clone a || true", "", ""),
        ("git clone a && make || true", "", ""),
        ("git clone a && make &", "", ""),
        ("git clone a &", "", ""),
        ("test -d a || git clone a", "", "a"),
        ("test -d a && exit; git clone a", "", ""),
        ("! git clone a", "", ""),
        ("echo $(git clone a)", "", ""),
        ("if true; then git clone a; fi", "", ""),
        ("true || (cd x && git clone a)", "", ""),
        ("bash -c 'git clone a && git clone b'", "ab", "b"),
        ("bash -c 'git clone a' | tail", "", ""),
    ] {
        let repos = |status, wanted: Stage| -> String {
            let events = happenings("/", Action::command(command.into()), End::new(status));
            let at_stage = events.filter_map(|what| match what {
                What::RepoClone { repo, stage } if stage == wanted => Some(repo),
                _ => None,
            });
            at_stage.collect()
        };
        assert_eq!(
            [repos(Status::Ok, Stage::Done), repos(Status::Error, Stage::Error)],
            [done, failed],
            "{command}"
        );
        assert_eq!(repos(Status::Denied, Stage::Error), repos(Status::Denied, Stage::Starting), "{command}");
    }
}
