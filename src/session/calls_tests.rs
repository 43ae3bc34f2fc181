use super::*;
use crate::session::{Demand, Tracker};

/// The events of one call.
fn happenings(directory: &str, action: Action, end: End) -> impl Iterator<Item = What> {
    let (mut tracker, mut events) = (Tracker::new("test", Time(0), false), Events::new(Demand::everything()));
    let call = Call::new("a".into(), "tool".into(), action);
    for fact in [Fact::Directory(directory.into()), Fact::CallBegan(call), Fact::CallEnded("a".into(), end)] {
        tracker.apply(fact, &mut events);
    }
    events.list.into_iter().map(|event| event.what)
}

#[test]
fn a_directory_is_put_before_a_path_once_and_within_bounds() {
    let files = |count, path: &str| vec![Change { path: path.into(), ..Change::default() }; count];
    let long = "/d".repeat(LONG_DIRECTORY);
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
