//! Tells a network failure from a refused credential, by asking the system's `curl` and `gh`.

use super::probe::{self, Reply};
use super::verdict::is_digits;
use std::io::{self, ErrorKind};
use std::process::Command;
use std::time::Duration;

/// All that `curl` gets of the environment. Windows cannot open a socket without `SystemRoot`.
pub const CURL_VARIABLES: &[&str] = &[
    "PATH",
    "SystemRoot",
    "http_proxy",
    "HTTP_PROXY",
    "https_proxy",
    "HTTPS_PROXY",
    "all_proxy",
    "ALL_PROXY",
    "no_proxy",
    "NO_PROXY",
    "CURL_CA_BUNDLE",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

/// `curl` keeps its own time and says what timed out, so it is stopped only this long after.
const CURL_GRACE: Duration = Duration::from_secs(1);
const CURL_TIMED_OUT: i32 = 28;

/// A line, the advice under it, and the exit code.
pub struct Finding {
    pub line: String,
    pub advice: Vec<String>,
    pub code: u8,
}

fn finding(code: u8, line: impl Into<String>, advice: &[&str]) -> Finding {
    let advice = advice.iter().filter(|text| !text.is_empty()).map(|text| text.to_string()).collect();
    Finding { line: line.into(), advice, code }
}

/// A name or an address, with or without a port.
pub fn is_host(text: &str) -> bool {
    let (name, port) = text.rsplit_once(':').filter(|_| !text.ends_with(']')).unwrap_or((text, "443"));
    let made_of = |text: &str, marks: &str| {
        !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || marks.contains(letter))
    };
    let address = name.strip_prefix('[').and_then(|name| name.strip_suffix(']'));
    address.map_or(made_of(name, ".-_"), |address| made_of(address, ":.%"))
        && is_digits(port)
        && port.parse::<u16>().is_ok()
}

/// A URL without the credential that it came with.
#[derive(Debug, PartialEq)]
pub struct Api {
    pub requested: String,
    pub shown: String,
}

impl Api {
    pub fn parse(url: &str) -> Option<Api> {
        let (scheme, rest) = url.split_once("://")?;
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        let masked = match login.split_once(':') {
            _ if login.is_empty() => String::new(),
            Some((user, password)) if !password.is_empty() => format!("{user}:***@"),
            // A name with no password is a token.
            _ => "***@".into(),
        };
        let is_web = ["http", "https"].iter().any(|web| scheme.eq_ignore_ascii_case(web));
        (is_web && is_host(host) && !path.contains(char::is_whitespace)).then(|| Api {
            requested: format!("{scheme}://{host}{path}"),
            shown: format!("{scheme}://{masked}{host}{}", crate::shell::mask(path)),
        })
    }
}

/// Asks the host, then the API, with no credential.
pub fn transport(host: &str, api: &Api, limit: Duration) -> Finding {
    let probes = || {
        let reply = curl(&format!("https://{host}"), limit)?;
        if reply.code != Some(0) && http_status(&reply).is_none() {
            return Ok(unreachable(host, &reply));
        }
        let url = &api.shown;
        io::Result::Ok(match http_status(&curl(&api.requested, limit)?) {
            None => finding(
                4,
                format!("API_UNAVAILABLE api={url} http=000"),
                &["The host answers but this endpoint does not. Suspect a proxy allowlist that lacks it."],
            ),
            Some(status @ 500..600) => finding(
                4,
                format!("API_UNAVAILABLE api={url} http={status}"),
                &["This is a server error, not a problem with credentials."],
            ),
            Some(status) => finding(0, format!("NET_OK dns={host} api={url} http={status}"), &[]),
        })
    };
    probes().unwrap_or_else(|error| match error.kind() {
        ErrorKind::NotFound => finding(2, "PREFLIGHT_ERROR curl not found", &[]),
        _ => finding(2, format!("PREFLIGHT_ERROR cannot run curl: {error}"), &[]),
    })
}

fn unreachable(host: &str, reply: &Reply) -> Finding {
    let line = |reason: &str| format!("NET_DISABLED dns={host} reason={reason}");
    let code = reply.code.unwrap_or(CURL_TIMED_OUT);
    if code == 6 || reply.err.contains("Resolving timed out") {
        let advice = [
            "The name does not resolve. This is not a credential problem.",
            "In Codex, workspace-write has no network until sandbox_workspace_write.network_access is set.",
        ];
        return finding(3, line("resolve_failed"), &advice);
    }
    let reason = if matches!(code, 35 | 60) { "tls_failed" } else { "transport_failed" };
    // curl quotes a proxy setting that it cannot parse, password and all.
    let settings = CURL_VARIABLES.iter().filter_map(|name| std::env::var(name).ok());
    let error = settings
        .filter(|value| value.contains('@'))
        .fold(reply.err.clone(), |error, value| error.replace(&value, "***"));
    finding(3, line(&format!("{reason} rc={code}")), &[error.trim().lines().next().unwrap_or_default()])
}

fn curl(url: &str, limit: Duration) -> io::Result<Reply> {
    let nowhere = if cfg!(windows) { "NUL" } else { "/dev/null" };
    let mut curl = Command::new("curl");
    curl.env_clear().envs(CURL_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    // `-q` keeps `.curlrc` out only when it comes first.
    curl.args(["-q", "-sS", "--globoff", "-o", nowhere, "-w", "%{http_code}", "--max-time"]);
    probe::run(curl.arg(limit.as_secs_f64().to_string()).arg(url), limit + CURL_GRACE)
}

fn http_status(reply: &Reply) -> Option<u16> {
    reply.out.trim().parse().ok().filter(|&status| status >= 100)
}

/// Asks `gh` who is logged in. Only a refusal says anything about the credential.
pub fn auth(limit: Duration) -> Finding {
    const GH_HAS_NO_CREDENTIAL: i32 = 4;
    let reply = match probe::run(Command::new("gh").args(["api", "user", "--jq", ".login"]), limit) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return finding(0, "AUTH_SKIPPED gh not installed", &[]);
        }
        reply => reply.unwrap_or_default(),
    };
    let login = reply.out.trim();
    if reply.code == Some(0) && login.split_whitespace().count() == 1 {
        finding(0, format!("AUTH_OK user={login}"), &[])
    } else if reply.err.contains("not accessible by integration") {
        // GitHub has accepted the token. A 403 in other words may be a proxy's, or a rate limit.
        finding(0, "AUTH_OK user=[app]", &["The token is an Actions or App token, which belongs to no user."])
    } else if reply.code == Some(GH_HAS_NO_CREDENTIAL) || reply.err.contains("HTTP 401") {
        finding(5, "AUTH_FAILED transport=ok", &["The network works, so this is a credential problem."])
    } else {
        let advice = "gh could not ask, which says nothing about the credential. `gh api user` shows why.";
        finding(4, "API_UNAVAILABLE api=gh http=000", &[advice])
    }
}
