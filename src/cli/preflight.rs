//! `agentwatch preflight`: is it the network or the credential.

use super::Args;
use crate::base::failure::{Exit, Failure};
use crate::base::terminal::harmless;
use crate::view::print;
use crate::worker::preflight::{Api, Finding, auth, is_host, transport};
use std::time::Duration;

pub fn run(args: &Args) -> Exit {
    args.at_most(0)?;
    // A value that is refused is not repeated, since it may hold a password.
    let value = |flag, default| args.value(flag).map_or(Some(default), |value| value.to_str());
    let host = value("host", "github.com").filter(|host| is_host(host)).ok_or_else(|| {
        Failure::usage("--host is not a host: give a name such as example.com or example.com:8443")
    })?;
    let api = value("api", "https://api.github.com/rate_limit").and_then(Api::parse).ok_or_else(|| {
        Failure::usage("--api is not a web address: give one such as https://example.com/health")
    })?;
    let limit = time_limit()?;
    match show(transport(host, &api, limit))? {
        0 if args.has("auth") => show(auth(limit)),
        code => Ok(code),
    }
}

fn time_limit() -> Result<Duration, Failure> {
    let value = std::env::var_os("PREFLIGHT_TIMEOUT").filter(|value| !value.is_empty()).unwrap_or("8".into());
    let seconds = value.to_str().and_then(|text| text.parse().ok());
    seconds.filter(|seconds| (0.001..=86_400.0).contains(seconds)).map(Duration::from_secs_f64).ok_or_else(
        || {
            let value = value.display();
            Failure::usage(format!(
                "PREFLIGHT_TIMEOUT cannot be '{value}': give seconds, from 0.001 to 86400"
            ))
        },
    )
}

fn show(finding: Finding) -> Exit {
    let advice: String = finding.advice.iter().map(|advice| format!("  {}\n", harmless(advice))).collect();
    print(&format!("{}\n{advice}", harmless(&finding.line))).map(|()| finding.code)
}
