//! `PATH` holds nothing but fakes, so no network is touched.

use super::{install, read, refused};
use crate::sandbox::{Ran, Sandbox};

const HOST: &str = "127.0.0.1:1";
const API: &str = "https://127.0.0.1:1/health";
const OK: &str = "printf 200";

/// Each of the three probes runs its script, and leaves its arguments and environment in `curl` or `gh`.
fn network(host: &str, api: &str, gh: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let record = |file| format!("echo \"$*\" >> {file}; export -p >> {file}");
    install(
        &sandbox,
        "curl",
        &format!("{}; case \"$*\" in */health*) {api};; *) {host};; esac", record("curl")),
    );
    if !gh.is_empty() {
        install(&sandbox, "gh", &format!("{}; {gh}", record("gh")));
    }
    sandbox
}

fn preflight(sandbox: &Sandbox, flags: &[&str], variables: &[(&str, &str)]) -> Ran {
    let mut command = sandbox.command(&["preflight", "--host", HOST, "--api", API]);
    Ran::of(command.args(flags).env("PATH", sandbox.root.join("bin")).envs(variables.iter().copied()))
}

#[test]
fn each_failure_is_put_down_to_its_layer() {
    let disabled = |reason| format!("NET_DISABLED dns={HOST} reason={reason}");
    let unavailable = |status| format!("API_UNAVAILABLE api={API} http={status}");
    let reached = |status, then| format!("NET_OK dns={HOST} api={API} http={status}|{then}");
    let login = "echo someone";
    let app = "echo '{}'; echo 'gh: Resource not accessible by integration (HTTP 403)' >&2; exit 1";
    for (host, api, gh, code, wanted) in [
        ("printf 000; exit 6", OK, login, 3, disabled("resolve_failed")),
        ("echo 'Resolving timed out' >&2; exit 28", OK, login, 3, disabled("resolve_failed")),
        ("exit 35", OK, login, 3, disabled("tls_failed rc=35")),
        ("exit 60", OK, login, 3, disabled("tls_failed rc=60")),
        ("printf 000; exit 7", OK, login, 3, disabled("transport_failed rc=7")),
        (OK, "printf 000; exit 56", login, 4, unavailable("000")),
        (OK, "printf 502", login, 4, unavailable("502")),
        ("printf 503", "printf 401", login, 0, reached(401, "AUTH_OK user=someone")),
        ("printf 200; exit 28", "printf 302", "", 0, reached(302, "AUTH_SKIPPED gh not installed")),
        (OK, OK, "echo 'Bad (HTTP 401)' >&2; exit 1", 5, reached(200, "AUTH_FAILED transport=ok")),
        (OK, OK, app, 0, reached(200, "AUTH_OK user=[app]")),
        (OK, OK, "exit 4", 5, reached(200, "AUTH_FAILED transport=ok")),
        (OK, OK, "echo '(HTTP 403)' >&2; exit 1", 4, reached(200, "API_UNAVAILABLE api=gh http=000")),
        (OK, OK, "exit 0", 4, reached(200, "API_UNAVAILABLE api=gh http=000")),
    ] {
        let sandbox = network(host, api, gh);
        let ran = preflight(&sandbox, &["--auth"], &[]).exits(code);
        assert_eq!(
            ran.out.lines().filter(|line| !line.starts_with(' ')).collect::<Vec<_>>().join("|"),
            wanted
        );
        assert!(
            wanted.starts_with("NET_OK") || read(&sandbox, "gh").is_empty(),
            "gh waits for the transport"
        );
    }
}

#[test]
fn a_probe_that_hangs_is_ended() {
    let hang = "exec /bin/sleep 600";
    let short = [("PREFLIGHT_TIMEOUT", "0.5")];
    assert!(preflight(&network(hang, OK, ""), &[], &short).exits(3).out.contains("transport_failed rc=28"));
    assert!(preflight(&network(OK, OK, hang), &["--auth"], &short).exits(4).out.contains("api=gh http=000"));
}

#[test]
fn only_gh_gets_credentials() {
    let sandbox = network(OK, OK, "echo someone");
    let variables = [("GH_TOKEN", "made-up"), ("ANYTHING", "made-up"), ("no_proxy", "needed")];
    let with_login = API.replace("//", "//user:made-up@");
    let ran = preflight(&sandbox, &["--api", &with_login], &variables).exits(0);
    assert_eq!(ran.lines(), [format!("NET_OK dns={HOST} api=https://user:***@{HOST}/health http=200")]);
    let calls = read(&sandbox, "curl");
    assert_eq!(calls.lines().filter(|line| line.starts_with("-q ")).count(), 2);
    assert!(calls.contains("needed") && !calls.contains("made-up") && !calls.contains("HOME"), "{calls}");
    assert_eq!(read(&sandbox, "gh"), "");
    preflight(&sandbox, &["--auth"], &variables).exits(0);
    assert!(
        read(&sandbox, "gh").starts_with("api user --jq .login\n")
            && read(&sandbox, "gh").contains("made-up")
    );
}

#[test]
fn curls_error_is_shown_without_a_proxys_password() {
    let sandbox = network(r#"printf 'bad proxy %s\033\nmore\n' "$https_proxy" >&2; exit 5"#, OK, "");
    let ran = preflight(&sandbox, &[], &[("https_proxy", "http://user:made-up@127.0.0.1:x")]).exits(3);
    assert_eq!(ran.lines()[1..], ["  bad proxy ***\u{fffd}"]);
}

#[test]
fn without_curl() {
    assert_eq!(preflight(&Sandbox::new(), &[], &[]).exits(2).lines(), ["PREFLIGHT_ERROR curl not found"]);
}

#[test]
fn a_usage_error_starts_no_probe() {
    let sandbox = network(OK, OK, "");
    refused(preflight(&sandbox, &["extra"], &[]), "unexpected argument");
    refused(preflight(&sandbox, &["--host", API], &[]), "--host");
    refused(preflight(&sandbox, &["--api", HOST], &[]), "--api");
    for seconds in ["soon", "0", "-1", "nan", "1e30"] {
        refused(preflight(&sandbox, &[], &[("PREFLIGHT_TIMEOUT", seconds)]), "PREFLIGHT_TIMEOUT");
    }
    assert_eq!(read(&sandbox, "curl"), "");
}
