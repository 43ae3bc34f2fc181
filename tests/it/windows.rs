//! What was written on Windows is understood on every platform.

use crate::logs::{Claude, Log};
use crate::sandbox::{Sandbox, append};

#[test]
fn a_project_is_found_and_its_files_are_relative_however_its_path_is_spelled() {
    let sandbox = Sandbox::new();
    sandbox.log(Claude, &["ls"]);
    let shop = Log::new(Claude, &sandbox.home, r"c:\dev\Shop");
    shop.append(shop.header() + &shop.edit(r"C:\dev\shop\src\a.cs"));
    for spelling in ["c:/dev/shop/", r"C:\DEV\shop\", r"\\?\C:\dev\Shop", "dev/shop"] {
        let ran = sandbox.run(&["--once", "--project", spelling]).exits(0);
        assert!(ran.lines().len() == 1 && ran.out.contains(r"✎ src\a.cs"), "{ran:#?}");
    }
}

#[test]
fn a_workers_log_in_utf16_is_a_stall_that_says_why() {
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for (code, wanted) in [("0", "STALL w — log is in UTF-16"), ("3", "FAILED w — exit=3")] {
        let sandbox = Sandbox::new();
        for (suffix, text) in [("log", r#"{"type":"turn.failed"}"#), ("pid", "2147483632"), ("exit", code)] {
            append(&sandbox.root.join(format!("logs/w.{suffix}")), wide(&format!("\u{feff}{text}\r\n")));
        }
        let ran = sandbox.run(&["check", "logs"]).exits(2);
        assert!(ran.out.starts_with(wanted), "{ran:#?}");
    }
}
