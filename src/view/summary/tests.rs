use super::*;
use crate::base::random::Random;
use crate::base::terminal::cut_end;
use ChangeKind::{Create, Delete, Edit};

fn change(session: usize, minute: i64, change: Change) -> Event {
    let origin = Origin { session: session.to_string(), cwd: "/srv/api".into(), ..Origin::default() };
    Event::new(Time::from_seconds(minute * 60), 0, &Arc::new(origin), What::FileChange(Box::new(change)))
}

fn edit(path: &str) -> Change {
    Change { path: path.into(), ..Change::default() }
}

fn folded(events: impl IntoIterator<Item = Event>) -> Vec<Session> {
    let mut summary = Summary::new(true);
    assert!(summary.take(&Vec::from_iter(events)).is_ok());
    summary.sessions
}

#[test]
fn a_files_changes_come_to_one_action() {
    for (kinds, wanted) in [
        (&[Create, Edit][..], Create),
        (&[Create, Delete], Delete),
        (&[Create, Delete, Create], Create),
        (&[Edit, Delete], Delete),
        (&[Delete, Create], Edit),
        (&[Edit, Create], Edit),
    ] {
        let sessions =
            folded(kinds.iter().map(|&kind| change(0, 0, Change { kind: Some(kind), ..edit("/a") })));
        assert_eq!(Vec::from_iter(sessions[0].files.values().map(File::action)), [wanted], "{kinds:?}");
    }
}

#[test]
fn the_line_counts_that_are_known_add_up() {
    for (counts, wanted) in [
        ([None, None], None),
        ([Some(2), None], Some(2)),
        ([Some(2), Some(3)], Some(5)),
        ([Some(i64::MAX), Some(1)], Some(i64::MAX)),
    ] {
        let sessions = folded(counts.map(|lines_added| change(0, 0, Change { lines_added, ..edit("/a") })));
        assert_eq!(Vec::from_iter(sessions[0].files.values().map(|file| file.lines_added)), [wanted]);
    }
}

#[test]
fn a_file_is_one_however_it_is_spelled_and_shared_only_if_its_place_is_known() {
    for (spellings, others) in [([r"C:\dev\A.rs", "c:/dev/a.rs", r"\\?\C:\DEV\a.rs"], 1), (["a.rs"; 3], 0)] {
        let sessions =
            folded([0, 0, 1].into_iter().zip(spellings).map(|(by, path)| change(by, 0, edit(path))));
        let files: Vec<_> = sessions[0].files.values().collect();
        assert_eq!(Vec::from_iter(files.iter().map(|file| &file.path)), [spellings[0]]);
        assert_eq!(Sharing::among(&sessions).others(&sessions[0], files[0]).count(), others);
    }
}

#[test]
fn sharing_agrees_with_comparing_every_two_changes() {
    let mut random = Random(16);
    for _ in 0..200 {
        let mut one = |_| (random.below(5), random.below(60) as i64 * 10, random.pick(&["/a", "/b"]));
        let changes: Vec<_> = (0..20).map(&mut one).collect();
        let sessions = folded(changes.iter().map(|&(by, minute, path)| change(by, minute, edit(path))));
        let sharing = Sharing::among(&sessions);
        for session in &sessions {
            for file in session.files.values() {
                let to_it = changes.iter().filter(|(.., path)| *path == file.path);
                let (own, others): (Vec<_>, Vec<_>) = to_it
                    .map(|&(by, at, _)| (by.to_string(), at))
                    .partition(|it| it.0 == session.origin.session);
                let near = others.iter().filter(|(_, at)| own.iter().any(|(_, own)| (own - at).abs() <= 60));
                let wanted: std::collections::BTreeSet<_> = near.map(|(by, _)| by).collect();
                let mut got: Vec<_> = sharing.others(session, file).map(|other| &other.session).collect();
                got.sort();
                assert_eq!(got, Vec::from_iter(wanted), "{changes:?}");
            }
        }
    }
}

#[test]
fn scratch_files_are_told_from_those_that_matter() {
    for (path, wanted) in [
        ("/tmp/a.py", true),
        ("/private/var/folders/x/T/a", true),
        (r"C:\Users\dev\AppData\Local\Temp\a", true),
        ("/home/dev/.claude/plans/a.md", true),
        ("/home/dev/.claude/projects/-srv-api/memory/a.md", true),
        ("/home/dev/.claude/settings.json", false),
        ("/home/dev/.codex/memories/a.md", false),
        ("/home/claude/plans/a.md", false),
        ("/tmpl/a", false),
    ] {
        assert_eq!(text::is_scratch(path, "claude"), wanted, "{path}");
    }
}

#[test]
fn a_list_that_does_not_fit_ends_in_an_ellipsis() {
    let items = || ["src/auth.py", "b.py", "README.md"].map(String::from).into_iter();
    for (room, wanted) in
        [(28, "src/auth.py, b.py, README.md"), (27, "src/auth.py, b.py, …"), (19, "src/auth.py, …"), (3, "")]
    {
        assert_eq!(text::fit(items(), room, cut_end), wanted);
    }
    assert_eq!(text::fit(items(), 12, text::cut_middle), "src…th.py, …");
    assert_eq!(text::fit(items(), 12, cut_end), "src/auth…");
}

#[test]
fn a_moved_file_has_its_new_name_and_is_missed_only_outside() {
    for (first, from, wanted) in [
        (Some(Create), "/srv/api/a", "/srv/api/other edit 2, /srv/api/b create 2"),
        (Some(Edit), "/srv/api/a", "/srv/api/other edit 2, /srv/api/b edit 2"),
        (None, "/srv/api/a", "/srv/api/other edit 2, /srv/api/b edit 1"),
        (Some(Create), "/tmp/a", "/srv/api/other edit 2, /srv/api/b create 2"),
        (None, "/etc/a", "/srv/api/other edit 2, /etc/a delete 0, /srv/api/b edit 1"),
    ] {
        let line = |path| Change { lines_added: Some(1), ..edit(path) };
        let moved = Change { moved_from: Some(from.into()), ..line("/srv/api/b") };
        let first = first.map(|kind| Change { kind: Some(kind), ..line(from) });
        let changes = first.into_iter().chain([line("/srv/api/other"), moved, line("/srv/api/other")]);
        let sessions = folded(changes.map(|it| change(0, 0, it)));
        let told = |it: &File| format!("{} {} {}", it.path, it.action().name(), it.lines_added.unwrap_or(0));
        assert_eq!(Vec::from_iter(sessions[0].files.values().map(told)).join(", "), wanted);
    }
}

#[test]
fn a_file_is_outside_only_if_it_is_known_to_be_elsewhere() {
    for (cwd, path, wanted) in [
        ("/srv", "/srv/a", Some("a")),
        ("/srv", "~/a", None),
        (r"C:\dev", r"~\a", None),
        ("/", "/app/a", Some("/app/a")),
        ("", "a", Some("a")),
    ] {
        let origin = Arc::new(Origin { cwd: cwd.into(), ..Origin::default() });
        assert_eq!(Session { origin, ..Session::default() }.relative(path), wanted);
    }
}
