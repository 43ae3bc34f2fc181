use super::*;
use crate::base::random::Random;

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
    "echo ", "sudo -S", "@tcp(", "${A:-", "pass", "'\\''", "[", "]", "-m ", "openssl -passin pass:",
    "@'\n", "\n'@", "ssh h ", "net user ", "sqlplus ", "login(", " -u ", " -p ", "hook", "s/", "sk_",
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
        ("x $(cat <<A <<B\na\nA) y\nb\nB", "x $(cat <<A <<B\n…\nA) y\n…\nB"),
        ("x `cat <<A\na\nA\n` y", "x `cat <<A\n…\nA\n` y"),
        ("# it's <<B\ncat <<A\na\nA", "# it's <<B\ncat <<A\n…\nA"),
        ("sh -c 'cat <<'\\''A'\\''\nit'\\''s\nA' && ls", "sh -c 'cat <<'\\''A'\\''\n…\nA' && ls"),
        ("ssh h \"cat <<\\\"A\\\"\n$(date) é\nA\"", "ssh h \"cat <<\\\"A\\\"\n…\nA\""),
        ("ssh h \"sh -c 'cat <<A\né'\"", "ssh h \"sh -c 'cat <<A\n…'\""),
        ("@'\nit's\n'@ | Set-Content a; ls", "@'\n…\n'@ | Set-Content a; ls"),
        ("$a=@\"\r\nb\r\n\"@\r\nls", "$a=@\"\r\n…\r\n\"@\r\nls"),
        ("[IO.File]::WriteAllText('f',@'\nit's\n'@)", "[IO.File]::WriteAllText('f',@'\n…\n'@)"),
        ("pwsh -c \"@'\nb\n'@ | sc a\"", "pwsh -c \"@'\n…\n'@ | sc a\""),
        ("bash -c $'cat <<A\\na\\nA'", "bash -c $'cat <<A\\n…\\nA'"),
    ] {
        assert_eq!(mask(command), shown);
    }
}

/// What is masked stands between `«` and `»`.
const MARKED: &str = r#"curl -ku a:«b» x; curl -fsSLu a:«b» x; curl -sua:«b» x; curl.exe -vu a:«b» -U c:«d» x
curl -H "User-Agent: curl 8" -u a:«b» x
psql "postgres://bob:«pa'ss»@db/x"; curl https://bob:«pa\'ss»@h/; curl 'http://h:80' -d a@b
NET USER bob «pw» /add; Net.exe user bob «pw»; MYSQL.EXE -p«pw»; echo Mysql -p x
curl -ou a:b -c cj -b cj x; curl -sb «a=b» x
mysql -uapp -h mysql -p«b»; mongosh -uapp shop; unzip -oP «b» a.zip
sshpass -p «b» autossh -p 22 h
docker run -d --name mongo -p 127.0.0.1:27017:27017 mongo:7; docker run --link mongo -p 127.0.0.1:1:1 a
find . -name mysql -print
psql 'postgres://a:«$up3r»@db/x'; curl -u 'a:«$up3r»' -d 'a=b&password=«$up3rS3cret99»'
curl -u "a:$pass" 'x://a:$PASS@h' x://a:$pass@h; ssh h 'curl -u $user:$pass x; TOKEN=$token make'
jq --arg p "$P" '{password: $p, token: .access_token}'; jq '{token: .access_token}'
$password = "«opensesame»"; $token="«a»"; php -r '$secret = "«a»";'
echo $token = a $password: "b"; [ "$token" = "c" ]
redis-server --requirepass «a»; keytool -storepass «a»; ADMINPASS=«a» curl x?jwt=«a»
GIT_ASKPASS=echo x --bypass cache -af lowpass=3000
x 'UID=sa;PWD=«opensesame»' "Pwd=«a»;Uid=b"; PWD=/tmp/a1b2c3d4e5 make
psql -c "alter user a with password '«opensesame»'" -c 'create role a password '\''«b»'\'''
grep -i password 'notes'; grep "password '" notes
wget x/a.zip -P downloads; x --cls-token 101 --cost-per-token 3; ./mysql -p«a»
curl -d 'user[password]=«opensesame»&user[name]=a'
DB_PASSWORD_PROD=«opensesame» PASSWORD_HASHER=argon2 PASSWORD_MIN_LENGTH=8 make
PASSWORD=${PASSWORD:-«opensesame»} TOKEN="${A:-«b»}" x "${DB_PASSWORD:=«a»}"
TOKEN=${A:-$B} SECRET=${A:-${B:-}} echo "${API_KEY:-not set}" ${TOKEN:-MISSING} "${TOKEN:-}x"
openssl rsa -passin pass:«changeit» -passout 'pass:«a b»'; openssl enc -pass env:PW
x 'root:«a»@tcp(db:3306)/x' 'mysql://root:«a»@tcp(db)/x' 'root@tcp(db:3306)/x' "root:$PW@tcp(db)/x"
PASSWORD=«123» x --password «1234» --token «12»
MYSQL_ALLOW_EMPTY_PASSWORD=1 PASS=12 TOTAL_PASS=12 x --max-tokens 100 --key 2
echo «hunter2» | docker login -u a --password-stdin; gh auth login --with-token <<< «abc»
printf '%s\n' '«a b»' | sudo -S ls; ssh h "echo -n «root:a» | sudo chpasswd"; sudo -S ls <<<"«a»"
echo "$TOKEN" | docker login --password-stdin; echo "root:$PW" | chpasswd
echo start; cat f | sudo -S ls; echo a | cat; sudo -S ls && wc <<< b; echo y | sudo pacman -S a
git commit -m 'update config token handling' -m "Add --token support" -m "fix token: refresh"
git commit -m 'try --token «Sup3rS3cret99» and PASSWORD=«a»'; echo "set token expiry"
x config set token «a»; ssh h 'x config set api_key «a»; git config --global github.token «a»'
docker build -t auth:a1b2c3d4e5 .; http x api-key:«a1b2c3d4e5» X-Auth:«a1b2c3d4e5»
curl http://[::1]/users/a@b.com http://a:«b»@[::1]/
node -e "get({Authorization:'Bearer «a»'})"; git -c http.extraheader="AUTHORIZATION: basic «a»" fetch
redis-cli AUTH «Sup3rS3cret99»; ngrok authtoken «Sup3rS3cret99»; netlify env:set API_KEY «a»
ssh-keygen -N «a» -f id; ssh-keygen -N '' -f id; curl --oauth2-bearer «a» x
helm install --set auth.existingSecret=db,imagePullSecret=registry a
ssh h "npm config set password «hunter2»"; http x x-rapidapi-key:«3f2a9c1bde77aa99» x-auth:«3f2a9c1bde77»
mosquitto_pub -m 'password: «hunter2»'; sqlcmd "a;Pwd=«/hunter2abc123X»;"; PULL_SECRET=«eyAB1234abcd5678» make
git grep -n "password 'x" file && make
sh -c 'psql postgres://app:$db_pass@db/x; curl -u admin:$pass x'; docker run --link mongo -p 1:1/tcp a
echo "${GITHUB_TOKEN:-absent}"; curl -H "X-Api-Key: ${KEY:-«abc»}def" x
cargo login «cioA1b2C3d4E5f6G7h8»; echo «a1B2c3D4e5F6g7H8+/x=» | tool secret add db; docker logs a1b2c3d4e5f6a7b8
sed -i 's/your-api-key/«a1B2c3D4e5F6g7H8/»' a; curl https://a.example/webhook/7/«a1B2c3D4e5F6g7H8»
cat /run/secrets/a1b2c3d4e5f6a7b8; echo ssh-ed25519 a1B2c3D4e5F6g7H8 >> authorized_keys
git checkout 0a1b2c3d4e5f6a7b8c9d0a1b2c3d4e5f6a7b8c9d -- src/auth.rs; tool auth --key-id a1b2c3d4e5f6a7b8
go test -run TestOAuth2RefreshTokenRotatesAfter24Hours ./auth; grep re_match_utf16be_strings_2025 a
git log -S«sk_live_a1B2c3D4e5F6g7H8»; x «PMAK-a1b2c3d4e5f6a7b8-a1b2» «dp.pt.a1B2c3D4e5F6g7H8»
git clone https://ci:«"abc"»@h/a; git clone https://ci:«'abc'»@h/a
x '«abandon ability able about above absent absorb abstract absurd abuse access accident»'
git commit -m 'make the login form keep the email when the password was wrong'
plink -pw «a» h; net user ana «b» /add; net use Z: \\nas\a /user:ana «c»; cmdkey /pass:«d»
'«a»' | ConvertTo-SecureString; ConvertTo-SecureString '«b»'; Set-Item Env:API_KEY '«c»'; ${env:API_KEY} = '«d»'
& "C:\My SQL\mysql.exe" -p«a»; [Environment]::SetEnvironmentVariable("API_KEY", "«b»", "User")
security unlock-keychain -p «a» x; security add-generic-password -a bob -w «b»
htpasswd -bc f ana «a»; htpasswd -c f ana; sqlplus ana/«b»@db; smbclient //h/a -U ana%«c»; openssl enc -k «d» -keyout e
python -c "get(u, auth=('ana', '«a»')); s.login(user, password)"; vsql -U ana -w «Tidetable42»
mkdir mongo -p x; journalctl -u a -p err; docker run -d mongo -p 27017; mvn -Dsonar.projectKey=shop2025api
gpg --recv-keys 3AA5C34371567BD2; gcloud secrets versions access 3 --secret db; S3_KEY=exports/a.csv x"#;

/// What is cut stands between `«` and `»`, `¶` is a line break, and `~` is 100 characters of prose.
const CUT: &str = r#"gh pr comment --body 'One two three four five six seven eight« nine ~»' && ls
git commit -m "Count once«¶¶Asked on Monday.»" && git commit -m "Done¶"
x --text=$'One«\ntwo»'; IFS=$'\n' read a
echo 'It'\''s short«¶and it'\''s two lines»' > a
echo "One«¶two»$(date)« three»" "$(a¶b)" "$(echo 'One«¶two»')"
bash -lc 'cd a¶echo "One«¶two»"'; ssh -i key -t host 'a¶b'; ssh host echo 'One«¶two»'
sudo /bin/sh -euc 'a¶b'; pwsh.exe -NoProfile -Command "a¶b"; sh run.sh -c 'One«¶two»'
gh pr create --head fix/ssh x 'One«¶two»'; gh issue create --label ssh --body 'One«¶two»'
gh issue close 4 -R fish-shell/fish -c 'One«¶two»'; venv/bin/bash -c 'a¶b'
git -C "C:\dev\api\" commit -m "One«¶two»"
make # One two three four five six seven eight« nine ~»¶ls # short
# One«¶  # two»¶ls
Write-Host "One `"two`"«¶three»"; ls
cat '/srv/a b/c d/e f/%%%%' 'https://example.com/%%%%' '%%%%'
echo '«é%%%%»' '/srv/a b c d e« %%%%»'"#;

#[test]
fn long_quoted_text_keeps_its_first_words() {
    for line in CUT.lines() {
        let line =
            line.replace('¶', "\n").replace('~', &"and so on ".repeat(10)).replace('%', &"a".repeat(31));
        let parts = line.split(['«', '»']);
        assert_eq!(mask(&parts.clone().collect::<String>()), parts.step_by(2).collect::<Vec<_>>().join(" …"));
    }
}

#[test]
fn each_form_of_credentials_is_told_from_its_look_alikes() {
    let faults = MARKED.lines().filter_map(|line| {
        let parts = line.split(['«', '»']);
        let shown = mask(&parts.clone().collect::<String>()).into_owned();
        (shown != parts.step_by(2).collect::<Vec<_>>().join("***")).then(|| format!("{line}\n{shown}\n"))
    });
    let faults: String = faults.collect();
    assert!(faults.is_empty(), "{faults}");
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
        let found: Vec<String> = cloned_repos(command).into_iter().map(|clone| clone.repo).collect();
        assert_eq!(found, *repos, "{command}");
    }
}
