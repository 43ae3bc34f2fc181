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

#[test]
fn a_file_that_a_call_names_twice_has_one_change() {
    use ChangeKind::{Create, Delete, Edit};
    let change = |kind, path: &str, added| Change {
        path: path.into(),
        kind: Some(kind),
        lines_added: Some(added),
        lines_removed: (kind != Delete).then_some(0),
        moved_from: None,
    };
    let moved = Change { moved_from: Some("/b".into()), ..change(Edit, "/a", 1) };
    let replaced = |change| Change { lines_removed: None, ..change };
    for (first, second, wanted) in [
        (change(Edit, "a", 1), change(Edit, "/a", 2), change(Edit, "/a", 3)),
        (change(Create, "a", 1), change(Edit, "a", 2), change(Create, "/a", 3)),
        (change(Edit, "a", 1), change(Delete, "a", 0), change(Delete, "/a", 1)),
        (change(Delete, "./a", 0), change(Create, "a", 2), replaced(change(Edit, "/a", 2))),
        (change(Delete, "a", 0), moved.clone(), replaced(moved)),
    ] {
        let other = change(Edit, "/other", 1);
        let named = vec![first, other.clone(), second];
        for (action, changes) in [(Action::Patch(named.clone()), None), (Action::Other, Some(named))] {
            let told = happenings("/", action, End { changes, ..End::new(Status::Ok) })
                .filter_map(|what| if let What::FileChange(change) = what { Some(*change) } else { None });
            assert_eq!(Vec::from_iter(told), [wanted.clone(), other.clone()]);
        }
    }
}
