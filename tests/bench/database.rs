//! A listing of OpenCode's database: whole, and a window at its end.

use crate::home::{Home, MB};
use crate::measure::{Figures, measure};
use crate::sqlite_file::Rows;
use agentwatch::base::time::{DAY, Time};

const SESSIONS: u32 = 1_000;

pub fn listing(home: &mut Home, rows: &str) {
    let (mut database, output) = (Rows::default(), "a line of output\\n".repeat(400));
    for left in (0..SESSIONS).rev() {
        database.at = (Time::now() - 60 * DAY * left / SESSIONS).0 / 1000 - 1000;
        let session = database.session("/home/dev/api-server");
        (0..20).for_each(|number| database.ran(&session, &format!("make {number}"), &output, 0));
    }
    let path = home.path.join(".local/share/opencode/opencode.db");
    database.write(&path, 4096);
    println!("  a database of {} MB, with sixty days of work", path.metadata().unwrap().len() as usize / MB);
    let commands =
        ["--once --since 2020-01-01", "events --json --since 2020-01-01", "--once --since 10m", "status"];
    for command in commands.iter().filter(|command| command.contains(rows)) {
        let Figures { millis, peak_mb, lines } = measure(home, &mut home.agentwatch(command));
        println!("  {command:<36}{millis:.1} ms, peak {peak_mb:.1} MB, lines: {lines}");
    }
}
