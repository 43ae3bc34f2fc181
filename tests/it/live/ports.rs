//! `--ports`. The test binary runs itself as the child that listens.

use super::{shows, sidecar};
use crate::logs::Claude;
use crate::sandbox::{Following, Sandbox};
use std::net::TcpListener;
use std::process::Stdio;

const AS_SERVER: &str = "AGENTWATCH_TEST_SERVER";

/// A shell, which stands for an agent, with a server below it until its input is closed. Also the server's port.
fn serve(sandbox: &Sandbox) -> (Following, String) {
    let mut shell = sandbox.program("sh");
    let script = r#""$0" --nocapture only_the_ports_of_an_agents_descendants; exec sleep 600"#;
    shell.args(["-c", script]).arg(std::env::current_exe().unwrap());
    let shell = Following::of(shell.env(AS_SERVER, "1").stdin(Stdio::piped()));
    let port = shell.until("a port", |ran| !ran.err.is_empty()).err.trim().into();
    (shell, port)
}

#[test]
fn only_the_ports_of_an_agents_descendants_are_reported() {
    if std::env::var_os(AS_SERVER).is_some() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        eprintln!("{}", listener.local_addr().unwrap().port());
        std::io::stdin().read_line(&mut String::new()).unwrap();
        return;
    }
    let sandbox = Sandbox::new();
    let ((mut agent, port), _stranger) = (serve(&sandbox), serve(&sandbox));
    let log = sandbox.log(Claude, &["npm run dev"]);
    sidecar(&sandbox, &log, agent.process.id(), "busy");
    let tail =
        sandbox.follow(&["events", "tail", "--json", "--ports", "--kind", "port_exposed,port_unexposed"]);
    shows(&tail, &["port_exposed"]);
    drop(agent.process.stdin.take());
    let program = std::env::current_exe().unwrap();
    for event in shows(&tail, &["port_exposed", "port_unexposed"]).objects() {
        let url = format!("http://localhost:{port}");
        assert_eq!([&event["port"], &event["preview_url"], &event["session"]], [&port, &url, &log.session]);
        assert_eq!(event["process"], program.file_name().unwrap().to_str().unwrap()[..15]);
    }
}
