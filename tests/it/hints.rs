//! The kernel's hints on which files have changed.

use crate::sandbox::{Sandbox, append};
use agentwatch::sys::Hints;

#[test]
fn hints_name_each_changed_file_once() {
    let sandbox = Sandbox::new();
    let hints = Hints::open();
    let number = hints.ask_about(&sandbox.home).unwrap();
    let long = "a-name-longer-than-its-header";
    ["a", long, "a"].iter().for_each(|name| append(&sandbox.home.join(name), "x"));
    assert_eq!(hints.take(), [(number, "a".into()), (number, long.into())].into());
    assert!(hints.take().is_empty());
}
