use super::*;
use crate::random::Random;

const WORD: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

/// A placeholder, its pattern, in which `<N>` is N random characters, and their alphabet.
const PLACEHOLDERS: [(&str, &str, &str); 18] = [
    ("{pw}", "<6>3<7>", WORD),
    ("{pw2}", "<9>2<4>", WORD),
    ("{hex}", "<40>", "0123456789abcdef"),
    ("{b64}", "<62>==", WORD),
    ("{ghp}", "ghp_<36>", WORD),
    ("{ghs}", "ghs_<36>", WORD),
    ("{ghpat}", "github_pat_<22>_<59>", WORD),
    ("{glpat}", "glpat-<20>", WORD),
    ("{anthropic}", "sk-ant-api03-<93>AA", WORD),
    ("{openai}", "sk-proj-<64>", WORD),
    ("{aws_id}", "AKIA<16>", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"),
    ("{slack}", "xoxb-<12>-<13>-<24>", "0123456789"),
    ("{stripe}", "sk_live_<24>", WORD),
    ("{google}", "AIza<35>", WORD),
    ("{npm}", "npm_<36>", WORD),
    ("{hf}", "hf_<34>", WORD.split_at(52).0),
    ("{jwt}", "eyJ<17>.eyJ<40>.<43>", WORD),
    ("{private}", "PRIVATE KEY", ""),
];

#[rustfmt::skip]
const PIECES: &[&str] = &[
    " ", " ", "\n", "\r\n", "\t", "'", "\"", "\\", "`", "$(", "$((", "${", "$'", "$", "(", ")", "}", "<", ">", "<<",
    "<<-", "<<<", "EOF", "#", ";", "&", "|", "=", ":", ",", "@", "/", "-", "2", "é", "…", "🦀", "token", "key",
    "--password", "Authorization: ", "Bearer ", "-H ", "x://", "curl -u", "mysql -p", "ghp_", "eyJ", "a1B2c3D4e5F6g7H8",
    "-----BEGIN PRIVATE KEY-----", "-----END", "bash -c ", "cat ", "sed -n ", "cd ", "git clone ", "\\n", "%2",
];

struct Row {
    command: String,
    absent: Vec<String>,
    remain: Vec<String>,
}

/// The line with fresh credentials for its placeholders.
fn planted(line: &str, random: &mut Random) -> String {
    PLACEHOLDERS.iter().fold(line.to_owned(), |line, (placeholder, pattern, alphabet)| {
        let parts = pattern.split(['<', '>']).map(|part| match part.parse() {
            Ok(length) if pattern.contains(&format!("<{part}>")) => {
                (0..length).map(|_| char::from(random.pick(alphabet.as_bytes()))).collect()
            }
            _ => part.to_owned(),
        });
        line.replace(placeholder, &parts.collect::<String>())
    })
}

fn rows(random: &mut Random) -> Vec<Row> {
    let table = include_str!("../../fixtures/secrets.tsv");
    let row = |line: &str| {
        let line = planted(line, random);
        let line = line.split("\\\\").map(|part| part.replace("\\n", "\n")).collect::<Vec<_>>().join("\\");
        let mut cells = line.split('\t');
        let command = cells.next().unwrap().to_owned();
        let mut list =
            || cells.next().map_or(Vec::new(), |cell| cell.split(" | ").map(String::from).collect());
        Row { command, absent: list(), remain: list() }
    };
    table.lines().filter(|line| !line.starts_with('#')).map(row).collect()
}

impl Row {
    /// Either end of a secret is as bad as the whole.
    fn leaks(&self, shown: &str) -> bool {
        self.absent.iter().any(|secret| {
            let part = secret.len().min(12);
            shown.contains(&secret[..part]) || shown.contains(&secret[secret.len() - part..])
        })
    }
}

#[test]
fn credentials_go_and_look_alikes_stay() {
    for seed in 0..20 {
        let mut faults = String::new();
        for row in rows(&mut Random(seed)) {
            let shown = mask(&row.command);
            let right = match row.absent.is_empty() {
                true => matches!(shown, Cow::Borrowed(_)),
                false => !row.leaks(&shown) && row.remain.iter().all(|text| shown.contains(text)),
            };
            if !right {
                faults += &format!("{:?} gave {shown:?}\n", row.command);
            }
        }
        assert!(faults.is_empty(), "seed {seed}\n{faults}");
    }
}

#[test]
fn masks_replace_only_the_secret() {
    for (command, shown) in [
        ("API_TOKEN=opensesame make", "API_TOKEN=*** make"),
        ("PASSWORD='it'\\''s me' make", "PASSWORD=*** make"),
        ("x --token \"open sesame\" y", "x --token \"***\" y"),
        ("curl -H 'Authorization: Bearer abc' x", "curl -H 'Authorization: Bearer ***' x"),
        ("curl -u ana:abc x://ana:abc@host", "curl -u ana:*** x://ana:***@host"),
        ("cat <<A <<-'B' >f\na\nA\n\tb\n\tB\nls", "cat <<A <<-'B' >f\n…\nA\n…\n\tB\nls"),
        ("cat <<A\r\na\r\nA\r\nls", "cat <<A\r\n…\r\nA\r\nls"),
        ("cat << \\A\n A\nAA\nnever ends", "cat << \\A\n…"),
        ("cat <<A\nA\nls", "cat <<A\nA\nls"),
        ("x \"$(cat <<A\n) \" '\nA)\" && ls", "x \"$(cat <<A\n…\nA)\" && ls"),
        ("x `cat <<A\na\nA\n` y", "x `cat <<A\n…\nA\n` y"),
        ("# it's <<B\ncat <<A\na\nA", "# it's <<B\ncat <<A\n…\nA"),
        ("sh -c 'cat <<'\\''A'\\''\nit'\\''s\nA' && ls", "sh -c 'cat <<'\\''A'\\''\n…\nA' && ls"),
        ("ssh h \"cat <<\\\"A\\\"\n$(date) é\nA\"", "ssh h \"cat <<\\\"A\\\"\n…\nA\""),
        ("ssh h \"sh -c 'cat <<A\né'\"", "ssh h \"sh -c 'cat <<A\n…'\""),
        ("bash -c $'cat <<A\\na\\nA'", "bash -c $'cat <<A\\n…\\nA'"),
    ] {
        assert_eq!(mask(command), shown);
    }
}

#[test]
fn a_planted_secret_never_survives_and_masking_is_idempotent() {
    let mut random = Random(1);
    let rows = rows(&mut random);
    for _ in 0..5000 {
        let parts = [0; 3].map(|_| &rows[random.below(rows.len())]);
        let script = parts.map(|row| row.command.as_str()).join("\n");
        let (open, close) =
            random.pick(&[("", ""), ("(", "\n)"), ("x=\"$(", "\n)\""), ("if a; then ", "\nfi")]);
        let command = format!("{open}{script}{close}");
        let shown = mask(&command);
        assert!(!parts.iter().any(|row| row.leaks(&shown)), "{command:?} gave {shown:?}");
        assert_eq!(mask(&shown), shown, "{command:?}");
    }
}

#[test]
fn any_text_is_accepted() {
    let mut random = Random(2);
    for _ in 0..50_000 {
        let command = random.text(PIECES, 24).repeat(random.pick(&[1, 1, 1, 9]));
        let shown = mask(&command);
        assert!(shown == command || shown.contains("***") || shown.contains('…'), "{command:?}");
        assert!(files_read(&command).iter().all(|path| !path.is_empty()), "{command:?}");
        assert!(cloned_repos(&shown).len() <= shown.matches("clone").count(), "{command:?}");
    }
}

#[test]
fn deep_nesting_and_long_values_hide_nothing() {
    for opener in ["$(", "\"$(", "( ", "cat <<A\nA\n"] {
        let start = opener.repeat(100_000);
        let command = format!("{start}TOKEN={} cat <<B\nprose\nB", "é".repeat(1000));
        assert!(mask(&command).strip_prefix(&start) == Some("TOKEN=*** cat <<B\n…\nB"), "{opener}");
    }
}

#[test]
fn only_certain_reads_are_reported() {
    let table: &[(&str, &[&str])] = &[
        ("cat a 'b c' \"d\" e\\ f", &["a", "b c", "d", "e f"]),
        ("sed -n '1,20p' a; sed -n -e 1p -e '/x/,$p' b", &["a", "b"]),
        ("head -n 5 a && tail -20 b\ntail -n +3 c; head --lines 5 d", &["a", "b", "c", "d"]),
        ("nl -ba a | sed -n 1,20p; nl -b a -w 3 b", &["a", "b"]),
        ("cat a 2>/dev/null || cat b; cat c 2>&1", &["a", "c"]),
        ("cd x && cat a /b; cd y/ && cat c; cd /z; cat d", &["x/a", "/b", "x/y/c", "/z/d"]),
        ("cd x || exit 1\ncat a", &["x/a"]),
        ("cd $X && cat a /b", &["/b"]),
        ("a || cd x; cat b", &[]),
        ("cd; cat a", &[]),
        ("cat -- -a # b", &["-a"]),
        ("cat \\\n a", &["a"]),
        ("cat 'app/[id].ts' 'C:\\a\\b' C:\\a\\b", &["app/[id].ts", "C:\\a\\b"]),
        ("cat $A *.rs ~/a {a,b} \"$(ls a)\" <(cat b) - /dev/null", &[]),
        ("sed -i s/a/b/ a; sed -n -i 1p a; sed -ni 1p a; sed s/a/b/ a; sed -n 'w b' a", &[]),
        ("cat a > b; cat a >>b; cat a &>b; cat a | sort > b; >b cat a", &[]),
        ("cat <<A\ncat a\nA\ncat b", &["b"]),
        ("cat a; if b; then\ncat c\nfi", &["a"]),
        ("for a in b; do\ncat c\ndone", &[]),
        ("f() {\ncat a\n}", &[]),
        ("[ -f a ] && cat a", &[]),
        ("a ||\ncat b", &[]),
        ("exit; cat a", &[]),
        ("echo 'a; cat b' | head c; x=$(a; cat b); cat --help a; catalog a", &[]),
    ];
    for (command, files) in table {
        assert_eq!(files_read(command), *files, "{command}");
    }
}

#[test]
fn only_clones_that_run_are_reported() {
    let table: &[(&str, &[&str])] = &[
        ("git clone https://***@host/a.git dir", &["https://***@host/a.git"]),
        ("git clone --depth 1 -b main --filter=blob:none -q 'a' 2>&1 | tail", &["a"]),
        ("git clone -qb main a; git clone -bdemo -- b", &["a", "b"]),
        ("cd x && git -C y -c a=b clone a && gh repo clone o/b -- --depth 1", &["a", "o/b"]),
        ("A=1 sudo -u ci timeout 60 /usr/bin/git clone a", &["a"]),
        ("[ -d a ] || (git clone a); if ! git clone b; then :; fi", &["a", "b"]),
        ("x=$(git clone a 2>&1); bash -lc 'git clone b'", &["a", "b"]),
        ("echo git clone a; echo 'b; git clone c' # git clone d", &[]),
        ("bash -c \"x $(git clone a)\"", &["a"]),
        ("cat <<A\ngit clone a\nA", &[]),
        ("git log clone a; git clone; git clone --help a; git clone -b", &[]),
    ];
    for (command, repos) in table {
        assert_eq!(cloned_repos(command), *repos, "{command}");
    }
}
