use super::evidence::ending;
use super::preflight::{Api, is_host};
use super::tail::{STRUCTURE_LIMIT, Tail, WINDOW};
use super::verdict::{Ending, Evidence, Log, Verdict, WorkerKind, WorkerKind::*};
use crate::base::random::Random;
use std::io::{self, Cursor, Read, Seek, SeekFrom};

const STARTED: &str = "{\"type\":\"turn.started\"}\n";
const COMPLETED: &str = "{\"type\":\"turn.completed\",\"usage\":{}}\n";
const FAILED: &str = "{\"error\":{\"message\":\"no\"},\"type\":\"turn.failed\"}\n";
const ERROR: &str = "{\"type\":\"error\",\"message\":\"no\"}\n";
const GOOD: &str =
    "{\"is_error\":false,\"result\":\"FAILED\",\"permission_denials\":[],\"type\":\"result\"}\n";
const BAD: &str = "{\"subtype\":\"success\",\"is_error\":true,\"type\":\"result\"}\n";
const NO_TURN: &str = "no terminal turn.* event in tail (log may be truncated)";
const REPORTED: &str = "worker reported failure";

/// The diagnostic or the reason for failing, of a worker that exited 0.
fn judged(kind: impl Into<Option<WorkerKind>>, log: &str) -> String {
    match ending(&mut Tail::new(Cursor::new(log)).unwrap(), kind.into()).unwrap().verdict() {
        Verdict::Done { diagnostic: text } | Verdict::Failed(text) => text,
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_first_fact_that_applies_decides() {
    let failure = Log::Read(Ending::Prose { failure: true, tokens_used: false, conclusion: true });
    for (pid, alive, exit, log, wanted) in [
        ("", true, Some("0"), failure, "STALL w — invalid pid record"),
        ("012", true, Some("0"), failure, "STALL w — invalid pid record"),
        ("+7", true, Some("0"), failure, "STALL w — invalid pid record"),
        ("7", true, Some("1"), Log::Missing, "RUNNING w pid=7"),
        ("7", false, None, Log::Missing, "STALL w — log missing"),
        ("7", false, None, failure, "STALL w — process exited but exit code is unavailable"),
        ("7", false, Some(""), failure, "STALL w — invalid exit code record"),
        ("7", false, Some("1 2"), failure, "STALL w — invalid exit code record"),
        ("7", false, Some("-1"), failure, "STALL w — invalid exit code record"),
        ("7", false, Some("010"), Log::Unread, "FAILED w — exit=10"),
        ("7", false, Some("18446744073709551616"), failure, "FAILED w — exit=18446744073709551616"),
        ("7", false, Some("3"), Log::Utf16, "FAILED w — exit=3"),
        ("7", false, Some("00"), Log::Unread, "STALL w — log unreadable"),
        ("7", false, Some("0"), failure, "FAILED w — worker reported failure"),
    ] {
        let evidence = Evidence { pid: pid.into(), alive, exit: exit.map(String::from), log };
        assert_eq!(evidence.verdict().line("w"), wanted, "{evidence:?}");
    }
}

#[test]
fn failed_is_a_whole_word_and_no_count_of_zero() {
    let signals = [
        "FAILED",
        "test_a ... FAILED\r\n",
        "✗FAILED",
        "\x1b[1;31mFAILED\x1b[0m",
        "10 FAILED",
        "1,000 FAILED",
        "build 1.0 FAILED",
        "shard-0 FAILED",
        "PASSED: 0 FAILED: 3",
        "PASSED 0 FAILED 3",
        "PASSED 0 FAILED 3 SKIPPED 1",
        "PASSED 0 FAILED 3 tests",
        "job FAILED 0 retries left",
        "3 FAILED 0 PASSED",
        "0 FAILED, then 2 FAILED",
        "FAILED: 0x80004005",
        "FAILED: 0.5s",
        "FAILED: 0_init.sql",
        "DONE: 3 FAILED",
        "FAILED\nnot DONE\n DONE\nDONE_NOT",
    ];
    let harmless = [
        "UNFAILED FAILED_JOBS failed",
        "0 FAILED, 9 passed",
        "9 passed (0 FAILED)",
        "0 FAILED 9 PASSED",
        "PASSED: 9, FAILED: 0\r\n",
        "PASSED 9 FAILED 0",
        "FAILED 0 PASSED 9",
        "PASSED 9 FAILED 0 SKIPPED 1",
        "9 PASSED 0 FAILED 2 SKIPPED",
        "FAILED=0, OK=9",
        "FAILED: 0.",
        "\x1b[32m0\x1b[0m \x1b[31mFAILED\x1b[0m",
        "\x1b[31mFAILED\x1b[0m: \x1b[32m0\x1b[0m",
        "FAILED\nDONE",
        "FAILED\n\x1b[32mDONE\x1b[0m: ok\nbye\n",
    ];
    signals.iter().for_each(|log| assert_eq!(judged(Other, log), REPORTED, "{log:?}"));
    harmless.iter().for_each(|log| assert_ne!(judged(Other, log), REPORTED, "{log:?}"));
}

#[test]
fn endings() {
    let denied = "{\"permission_denials\":[{\"a\":[1,2]},{}],\"type\":\"result\"}";
    let rows: &[(WorkerKind, &[&str], &str)] = &[
        (Other, &[], "none"),
        (Other, &["ABANDONED\ntokens used\n"], "none"),
        (Other, &["all DONE.\n"], "conclusion line seen"),
        (Codex, &["DONE\ntokens used\n1,234\n"], "codex 'tokens used' seen"),
        (Other, &["FAILED\n", &"\n".repeat(39)], REPORTED),
        (Other, &["FAILED\n", &"\n".repeat(39), "x"], "none"),
        (CodexJson, &[], NO_TURN),
        (CodexJson, &[STARTED, ERROR], "codex error event"),
        (CodexJson, &[FAILED, STARTED], "codex turn.failed"),
        (CodexJson, &[COMPLETED, STARTED, ERROR], "turn started and never ended"),
        (CodexJson, &[FAILED, STARTED, ERROR, COMPLETED, "FAILED\n"], "codex turn.completed"),
        (CodexJson, &["\u{feff} { \"type\" : \"turn\\u002efailed\" }\r\n"], "codex turn.failed"),
        (CodexJson, &["bin\0\0", FAILED.trim_end()], "codex turn.failed"),
        (CodexJson, &[COMPLETED.trim_end(), FAILED], "codex turn.failed"),
        (CodexJson, &[FAILED, "{\"item\":", COMPLETED], "codex turn.failed"),
        (CodexJson, &["ERROR the server said ", ERROR], NO_TURN),
        (ClaudeJson, &[], "no result event (log may be truncated)"),
        (ClaudeJson, &[GOOD, BAD, "bye\n"], "claude error result"),
        (ClaudeJson, &[BAD, GOOD], "claude result seen"),
        (ClaudeJson, &[denied], "denied calls: 2"),
    ];
    for (kind, pieces, wanted) in rows {
        assert_eq!(judged(*kind, &pieces.concat()), *wanted, "{kind:?} {pieces:?}");
    }
}

#[test]
fn a_log_tells_its_kind_from_either_end() {
    let noise = "a line from stderr\n".repeat(120_000);
    let rows: &[(&[&str], &str)] = &[
        (&[&noise, BAD], "claude error result"),
        (&[STARTED, &noise, FAILED, &noise], "codex turn.failed"),
        (&["{\"type\":\"system\",\"session_id\":\"s\"}\n"], "no result event (log may be truncated)"),
        (&[ERROR, "{\"type\":\"result\"}\n{\"type\":\"user\"}\n", "FAILED\n"], REPORTED),
    ];
    rows.iter().for_each(|(pieces, wanted)| assert_eq!(judged(None, &pieces.concat()), *wanted));
}

#[test]
fn events_decide_whatever_stands_between_them() {
    let mut random = Random(11);
    for _ in 0..300 {
        let (mut events, mut log) = (String::new(), String::new());
        for _ in 0..random.below(6) {
            let event = random.pick(&[STARTED, COMPLETED, FAILED, ERROR, GOOD, BAD]);
            let piece = random.text(&["\\\\", "\\\"", "x", "}", "{\\\"type\\\":\\\"error\\\"}", "é"], 6);
            let text = piece.repeat(random.pick(&[0, 1, 20, 9_000]));
            events += event;
            log += &format!("{{\"text\":\"{text}\",{}", &event[1..]);
            log += &match random.below(4) {
                0 => format!(
                    "{{\"item\":{},\"text\":\"{text}\",\"type\":\"item.completed\"}}\n",
                    FAILED.trim_end()
                ),
                1 => format!("warning {text} {COMPLETED}"),
                2 => format!("{{\"type\":\"turn.completed\",\"torn\":\"{}\n", "x".repeat(text.len())),
                _ => random.text(&["\n", "\0", "\r\n"], 200),
            };
        }
        for kind in [CodexJson, ClaudeJson] {
            assert_eq!(judged(kind, &log), judged(kind, &events), "{events}");
        }
    }
}

#[test]
fn an_array_of_claudes_records_is_judged_as_its_items_would_be_on_lines() {
    let mut random = Random(14);
    for _ in 0..200 {
        let mut items = Vec::new();
        for _ in 0..=random.below(4) {
            let piece = random.text(&["\\\\", "\\\"", "x", "}", "{", "]", ",", "é"], 6);
            let text = piece.repeat(random.pick(&[0, 1, 20, 9_000]));
            let nested = format!("{{\"type\":\"user\",\"content\":[{}]}}", GOOD.trim_end());
            let record = random.pick(&[GOOD, BAD, FAILED, &nested]).trim_end();
            items.push(format!("{{\"text\":\"{text}\",{}", &record[1..]));
        }
        let (comma, end) = (random.pick(&[",", " , "]), random.pick(&["", "\n", " \r\nbye\n"]));
        let array = format!("a warning\n[{}]{end}", items.join(comma));
        assert_eq!(judged(ClaudeJson, &array), judged(ClaudeJson, &items.join("\n")));
        assert_eq!(judged(CodexJson, &array), NO_TURN);
    }
}

#[test]
fn an_array_may_have_any_length_but_must_be_whole() {
    let long = format!("[{}{}]", "{\"type\":\"user\"},".repeat(STRUCTURE_LIMIT / 8), BAD.trim_end());
    assert_eq!(judged(None, &long), "claude error result");
    let torn = format!("[{{\"content\":[{}", GOOD.trim_end());
    assert_eq!(judged(ClaudeJson, &torn), "no result event (log may be truncated)");
    assert_eq!(judged(None, &format!("[{}]\nFAILED\n", COMPLETED.trim_end())), REPORTED);
}

#[test]
fn utf16_is_known_by_its_mark_or_its_nuls() {
    let little = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let big = |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
    for (log, wanted) in [
        (little("\u{feff}失敗"), true),
        (big("\u{feff}x"), true),
        (little(FAILED), true),
        ([STARTED.into(), big(FAILED)].concat(), true),
        (Vec::new(), false),
        (format!("\u{feff}{FAILED}").into(), false),
        ([FAILED.into(), vec![0; 99]].concat(), false),
    ] {
        assert_eq!(Tail::new(Cursor::new(&log)).unwrap().is_utf16().unwrap(), wanted, "{log:?}");
    }
}

#[test]
fn words_mean_the_same_wherever_a_long_line_is_cut() {
    let pieces = ["FAILED", "DONE", "tokens used", "0", "3", " ", ": ", "x", "\n", "\x1b[31m", "\x1b["];
    let mut random = Random(12);
    for _ in 0..2_000 {
        let text = random.text(&pieces, 8);
        let long = "-".repeat(WINDOW as usize - random.pick(&[0, 256, 512, 768]) - random.below(24));
        assert_eq!(judged(Codex, &format!("{long}{text}")), judged(Codex, &format!("-{text}")), "{text:?}");
    }
}

#[test]
fn only_a_record_with_too_much_structure_is_skipped() {
    let size = STRUCTURE_LIMIT + 1;
    for (value, skipped, wanted) in [
        (format!("\"{}\"", "x".repeat(size)), false, Verdict::Failed("codex turn.failed".into())),
        ("1".repeat(size), true, Verdict::Done { diagnostic: "codex turn.completed".into() }),
    ] {
        let mut tail =
            Tail::new(Cursor::new(format!("{COMPLETED}{{\"a\":{value},{}", &FAILED[1..]))).unwrap();
        assert_eq!(ending(&mut tail, Some(CodexJson)).unwrap().verdict(), wanted);
        assert_eq!(tail.skipped_a_record, skipped);
    }
}

/// A log that counts the bytes read from it.
struct Metered<'a>(Cursor<&'a str>, &'a mut usize);

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        assert!(buffer.len() <= WINDOW as usize);
        self.0.read(buffer).inspect(|count| *self.1 += count)
    }
}

impl Seek for Metered<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

#[test]
fn a_normal_ending_is_read_from_the_end_and_any_other_in_linear_time() {
    const SIZE: usize = 16 << 20;
    let lines = "a line of output\n".repeat(SIZE / 17);
    for (kind, log, most) in [
        (None, format!("{lines}{COMPLETED}"), 1 << 18),
        (None, format!("{lines}{GOOD}"), 1 << 18),
        (Some(Other), lines.clone(), 1 << 18),
        (None, lines.clone(), 5 << 20),
        (Some(CodexJson), lines, 3 * SIZE),
        (Some(Other), "x".repeat(SIZE), 3 * SIZE),
        (Some(ClaudeJson), format!("{{\"a\":\"{}\"}}", "x".repeat(SIZE)), 3 * SIZE),
    ] {
        let mut read = 0;
        ending(&mut Tail::new(Metered(Cursor::new(&log), &mut read)).unwrap(), kind).unwrap();
        assert!(read <= most, "{kind:?} read {read} bytes");
    }
}

#[test]
fn hosts() {
    for host in ["example.com", "example.com:8443", "127.0.0.1:1", "[::1]", "[::1]:8443"] {
        assert!(is_host(host), "{host}");
    }
    for host in ["", "https://example.com", "a b", "a/b", "u:p@example.com", "a:", "a:70000", "::1", "{a,b}"]
    {
        assert!(!is_host(host), "{host}");
    }
}

#[test]
fn a_urls_login_is_neither_requested_nor_shown() {
    for (url, requested, shown) in [
        ("https://h/a@b?c", "https://h/a@b?c", "https://h/a@b?c"),
        ("https://user:p@ss@h:1/x", "https://h:1/x", "https://user:***@h:1/x"),
        ("http://token@h", "http://h", "http://***@h"),
    ] {
        assert_eq!(Api::parse(url), Some(Api { requested: requested.into(), shown: shown.into() }));
    }
    for url in ["h/x", "file:///etc/hosts", "-K", "https://", "https://user:pa/ss@h/", "https://h/a b"] {
        assert_eq!(Api::parse(url), None, "{url}");
    }
    let mut random = Random(13);
    for _ in 0..2_000 {
        let password = random.text(&["secret", "@", ":", "%2f", "1", "é", " "], 6);
        let api = Api::parse(&format!("https://user:{password}@h/x")).unwrap();
        assert!(api.requested == "https://h/x" && !api.shown.contains("secret"), "{api:?}");
    }
}
