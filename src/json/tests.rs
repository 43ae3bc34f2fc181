use super::index::Marking;
use super::write::Object;
use super::*;
use crate::base::masks::{self, OverMasks};
use crate::base::random::Random;

/// Each piece in short: a record's `n`, `!` for damage and `deep`; then what is left over.
fn pieces(bytes: &[u8]) -> String {
    let mut found: Vec<String> = Vec::new();
    let done = Scanner::default().split(bytes, true, &mut |piece, _| {
        found.push(match piece {
            Piece::Record(record) => record.get("n").int().map_or("?".into(), |n| n.to_string()),
            Piece::Damaged => "!".into(),
            Piece::TooDeep => "deep".into(),
        });
    });
    found.dedup_by(|a, b| a == "!" && b == "!");
    found.extend((done < bytes.len()).then(|| "…".into()));
    found.join(" ")
}

fn with_text<T>(json: &str, read: impl FnOnce(Text) -> T) -> T {
    let record = format!("{{\"t\":\"{json}\"}}");
    Scanner::default().document(record.as_bytes(), |record| read(record.get("t").text())).unwrap()
}

#[test]
fn lines_are_parted_into_records() {
    for (input, wanted) in [
        ("{\"n\":1}\n{\"n\":2}\n", "1 2"),
        ("\u{feff}{\"n\":1}\r\n\n \t\n { \"n\" : 2 } \n", "1 2"),
        ("{\"n\":1}{\"n\":2} {\"n\":3}\n", "1 2 3"),
        ("{\"n\":1}\0\0\0{\"n\":2}", "1 2"),
        ("{\"n\":1}\n{\"n\":", "1 …"),
        ("{\"n\":1}{\"a\":{\"n\":2}", "1 …"),
        ("{\"a\":\"torn\n{\"n\":2}\n", "! 2"),
        ("{\"a\":\"torn \\\n{\"n\":2}\n{\"n\":3}\n", "! 2 3"),
        ("{\"a\":\"torn \\\n", "!"),
        ("{\"a\":\"torn }}{\"n\":2}\n", "! 2"),
        ("{\"a\":\"torn{\"n\":2}", "! 2"),
        ("{\"a\":{\"n\":2}{\"n\":3}{\"b\":[{\"n\":4}\n", "! 2 3 ! 4"),
        ("{\"a\":1,2,\"n\":1}\n{\"n\":2}\n", "? ! 2"),
        ("text\":{\"n\":1},\"b\":2}\n{\"n\":2}\n", "! 2"),
        ("[1]\nprose\n{\"n\":2}\n", "! 2"),
    ] {
        assert_eq!(pieces(input.as_bytes()), wanted, "{input:?}");
    }
}

#[test]
fn nesting_is_limited_exactly() {
    for (levels, wanted) in [(MAX_DEPTH, "1 2"), (MAX_DEPTH + 1, "deep 2"), (100_000, "deep 2")] {
        let line =
            format!("{{\"a\":{}{},\"n\":1}}{{\"n\":2}}\n", "[".repeat(levels - 1), "]".repeat(levels - 1));
        assert_eq!(pieces(line.as_bytes()), wanted);
        assert_eq!(pieces(line.replace("}{", "}\n{").as_bytes()), wanted);
    }
}

#[test]
fn a_record_torn_anywhere_costs_no_other() {
    let torn = r#"{"a":"x \" \\ \u00e9 {y}}","b":[1,{"c":null},"z"],"d":{"e":-1.5}, "f":true}"#;
    for cut in 1..torn.len() {
        for whole in [r#"{"n":7,"m":{"k":[]}}"#, r#"{ "n" : 7 }"#] {
            let line = format!("{{\"n\":6}}{}{whole}{{\"n\":8}}\n", &torn[..cut]);
            let found = pieces(line.as_bytes()).replace("? ", "");
            assert!(found.starts_with("6 !") && found.ends_with("! 7 8"), "{line}: {found}");
        }
    }
}

/// The signs, a byte at a time.
fn naive_signs(bytes: &[u8]) -> Vec<usize> {
    let (mut inside, mut escaped, mut signs) = (false, false, Vec::new());
    for (at, &byte) in bytes.iter().enumerate() {
        let ends_line = ends_line(byte) && !escaped;
        inside = inside != (byte == b'"' && !escaped) && !ends_line;
        escaped = byte == b'\\' && !escaped;
        signs.extend((ends_line || !inside && b",{}[]\x0c".contains(&byte)).then_some(at));
    }
    signs
}

#[test]
fn every_kernel_agrees_with_a_naive_scan() {
    let kernels: &[fn(Marking) -> usize] = &[
        |marking| marking.run(masks::portable, masks::running_xor, masks::take_bits),
        |marking| masks::with_best_kernel(marking),
        #[cfg(target_arch = "x86_64")]
        |marking| masks::x86::with_narrow_kernel(marking),
        #[cfg(target_arch = "x86_64")]
        |marking| marking.run(masks::x86::sse2, masks::running_xor, masks::take_bits),
    ];
    let mut random = Random(3);
    for round in 0..10_000 {
        // Some rounds are nearly all signs, more in a block than any kernel takes at once.
        let usual: &[u8] = if round % 7 == 0 { b"{[,]}\n" } else { b"\"\\\\\\{[,]}\naaaaaaaa" };
        let byte = |_| if random.below(4) == 0 { random.below(256) as u8 } else { random.pick(usual) };
        let bytes: Vec<u8> = (0..if round % 100 == 0 { 40_000 } else { round % 300 }).map(byte).collect();
        for kernel in kernels {
            let mut places = Vec::new();
            let count = kernel(Marking { bytes: &bytes, places: &mut places, by_lines: true });
            let signs: Vec<usize> = places[..count].iter().map(|&at| at as usize).collect();
            assert_eq!(signs, naive_signs(&bytes), "round {round}");
        }
    }
}

#[test]
fn any_bytes_can_be_walked() {
    fn walk(value: Value) -> usize {
        _ = (value.int(), value.text().keep(Kept::Command), value.text().tokens().count(), value.get("n"));
        1 + value.items().chain(value.members().map(|(_, value)| value)).map(walk).sum::<usize>()
    }
    let mut random = Random(4);
    let alphabet =
        ["{", "}", "[", "]", "\"", "\"n\":", ",", ":", "\\", "\\u", "d83d", "1", " ", "\n", "`${", "é"];
    let mut walked = 0;
    for _ in 0..50_000 {
        let input = format!("{{{}}}\n{{\"n\":9}}\n", random.text(&alphabet, 24));
        Scanner::default().split(input.as_bytes(), true, &mut |piece, _| {
            if let Piece::Record(record) = piece {
                walked += walk(*record);
            }
        });
        assert!(pieces(input.as_bytes()).ends_with('9'), "{input:?}");
    }
    assert!(walked > 100_000);
}

#[test]
fn values_are_found_in_any_order_and_spacing() {
    let record = br#"{ "b" : [ 1 , "x" , { "c" : true } ] , "skipped":{"a":"no"}, "a" : "yes", "z":null }"#;
    Scanner::default()
        .document(record, |record| {
            let [a, b, z, absent] = record.fields(["a", "b", "z", "absent"]);
            assert!(a.text().is("yes") && !z.exists() && !absent.get("more").first().exists());
            assert_eq!((b.items().count(), b.first().int()), (3, Some(1)));
            assert!(b.items().last().unwrap().get("c").is_true());
        })
        .unwrap();
}

#[test]
fn kept_text_is_unescaped_and_valid() {
    for (json, kind, wanted) in [
        (r#"a\n\"b\"\\\/\u00e9\ud83e\udd80"#, Kept::Command, Some("a\n\"b\"\\/é🦀")),
        (r"\u{e9} \u{41\n", Kept::Command, Some("é \u{fffd}\n")),
        (r"\ud83d x \udc9b\u12", Kept::Command, Some("\u{fffd} x \u{fffd}\u{fffd}")),
        ("mcp__docs__look-up.v2", Kept::Name, Some("mcp__docs__look-up.v2")),
        ("some prose", Kept::Name, None),
        (r"two\nlines", Kept::Id, None),
        ("", Kept::Path, None),
    ] {
        assert_eq!(with_text(json, |text| text.keep(kind)).as_deref(), wanted);
    }
}

#[test]
fn of_a_url_only_the_host_and_port_are_kept() {
    for (url, wanted) in [
        ("https://docs.example.com/a/b?token=1#c", Some("docs.example.com")),
        (r"http:\/\/localhost:3000\/a", Some("localhost:3000")),
        ("https://example.com?secret", Some("example.com")),
        ("https://bob:p@ss@example.com/", Some("example.com")),
        ("https://example.com/@bob", Some("example.com")),
        ("http://[::1]:80/", Some("[::1]:80")),
        ("example.com/a", Some("example.com")),
        ("https://bob:12/34@example.com/", None),
        ("https://bob:pass/word@example.com/", None),
        ("https://bob:p@ss/word@example.com/", None),
        ("https://tok/en@example.com", None),
        ("https://unpkg.com/react@18", Some("unpkg.com")),
        ("file:///etc/passwd", None),
        ("data:text/plain,words", None),
        ("words", None),
        ("some words. More", None),
    ] {
        assert_eq!(with_text(url, |text| text.keep(Kept::Host)).as_deref(), wanted, "{url}");
    }
}

#[test]
fn no_login_path_or_query_is_ever_kept_as_a_host() {
    let mut random = Random(7);
    for _ in 0..20_000 {
        let mut secret = |signs: &[&str]| -> String {
            (0..random.below(6)).map(|_| format!("S{}", random.pick(signs))).collect()
        };
        let login = secret(&["", ":", "@", ".", "%2F"]);
        let rest = secret(&["", ":", "@", ".", "/", "?", "#"]);
        let (at, start) = (if login.is_empty() { "" } else { "@" }, random.pick(&["/", "?", "#"]));
        let url = format!("https://{login}{at}example.com{start}{rest}");
        assert_eq!(with_text(&url, |text| text.keep(Kept::Host)).as_deref(), Some("example.com"), "{url}");
    }
}

#[test]
fn text_is_matched_through_its_escapes() {
    with_text(r"\u003ctag\u003eExit code -3\\n\nlast\n", |text| {
        assert_eq!(text.after("<tag>Exit code ").and_then(Text::int), Some(-3));
        assert_eq!(text.lines().count(), 2);
        assert!(text.past("\n").unwrap().before("\n").is("last"));
        assert!(text.tail(10).past_last("\n").unwrap().is_empty());
    });
}

#[test]
fn embedded_objects_give_only_their_own_literal_fields() {
    for (json, wanted) in [
        (r#"{\"cmd\": \"echo \\\"a\\\"\\n\\u00e9\"}"#, Some("echo \"a\"\né")),
        (r#"{x:{cmd:'no'}, /* cmd:'no' */ cmd:'it\\'s'}"#, Some("it's")),
        (r#"{r:/['\"}]/, cmd:`a\nb \\${c}`}"#, Some("a\nb ${c}")),
        (r#"{cmd:`ls ${`}`}`}"#, None),
        (r#"{cmd:\"a\" + b}"#, None),
        (r#"{cmd}"#, None),
        (r#"{cmd:'a', x:'torn\n}"#, Some("a")),
        (r#"{x:'torn\n, cmd:'a'}"#, None),
        (r#"{x:['torn\n, cmd:'a'}"#, None),
    ] {
        let found =
            with_text(json, |text| text.fields(["cmd"])[0].text().and_then(|cmd| cmd.keep(Kept::Command)));
        assert_eq!(found.as_deref(), wanted, "{json}");
    }
}

#[test]
fn written_strings_read_back_and_hold_no_control() {
    let mut random = Random(5);
    for _ in 0..5_000 {
        let alphabet =
            ["\"", "\\", "\n", "\x1b", "\u{9b}", "\u{2028}", "\u{e0041}", "🦀", "sixteen plain bytes"];
        let text = format!("x{}", random.text(&alphabet, 12));
        let mut line = String::new();
        Object::new(&mut line).field("absent", None::<i64>).field("t", &text).end();
        assert!(
            line.starts_with("{\"t\": ") && !line.chars().any(crate::base::terminal::is_control),
            "{line}"
        );
        let back =
            Scanner::default().document(line.as_bytes(), |record| record.get("t").text().keep(Kept::Command));
        assert_eq!(back, Some(Some(text)));
    }
}
