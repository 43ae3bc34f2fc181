//! `--redis` into a real server, on a unix socket in the sandbox and with no TCP port.

use crate::live::Process;
use crate::logs::{Claude, Codex, Log};
use crate::sandbox::{Ran, Sandbox, until};
use std::process::{Command, Stdio};

pub fn server(sandbox: &Sandbox) -> Process {
    let mut server = sandbox.program("redis-server");
    server.args(["--port", "0", "--unixsocket", "redis.sock", "--save", ""]).stdout(Stdio::null());
    let server = Process(server.spawn().expect("redis-server is installed"));
    until("Redis to start", || Ran::of(client(sandbox).arg("ping")).out == "PONG\n");
    server
}

fn client(sandbox: &Sandbox) -> Command {
    let mut client = sandbox.program("redis-cli");
    client.args(["-s", "redis.sock", "--raw"]);
    client
}

/// The events in a session's stream.
fn stream(sandbox: &Sandbox, log: &Log) -> Vec<String> {
    let key = format!("session:{}:stream", log.session);
    let ran = Ran::of(client(sandbox).args(["xrange", &key, "-", "+"])).exits(0);
    let entries = ran.lines();
    let event = |entry: &[&str; 3]| (entry[1] == "event").then(|| entry[2].to_owned()).unwrap();
    entries.as_chunks().0.iter().map(event).collect()
}

/// agentwatch, and the `redis-cli --pipe` that reads it.
fn pipeline(sandbox: &Sandbox, args: &[&str]) -> (Process, Command) {
    let mut producer = sandbox.command(args).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut consumer = client(sandbox);
    consumer.arg("--pipe").stdin(producer.stdout.take().unwrap());
    (Process(producer), consumer)
}

#[test]
#[ignore = "needs redis-server; run by make test-system"]
fn each_session_has_a_stream_of_its_events() {
    let sandbox = Sandbox::new();
    let _server = server(&sandbox);
    let commands = ["echo 'é🦀'", "echo '\r\n*1\r\n$8\r\nFLUSHALL\r\n'"];
    let logs = [Claude, Codex].map(|agent| sandbox.log(agent, &commands));
    let (_producer, mut consumer) = pipeline(&sandbox, &["events", "--redis"]);
    let piped = Ran::of(&mut consumer).exits(0);
    assert!(piped.out.contains("errors: 0, replies: 18"), "{piped:?}");
    for log in &logs {
        assert_eq!(stream(&sandbox, log), sandbox.run(&["events", "--json", &log.session]).lines());
    }
}

#[test]
#[ignore = "needs redis-server; run by make test-system"]
fn a_stream_is_fed_as_the_log_grows() {
    let sandbox = Sandbox::new();
    let (_server, log) = (server(&sandbox), sandbox.log(Claude, &["old"]));
    let args = ["events", "tail", "--redis", "--since", "1h", "--kind", "command_start"];
    let (_producer, mut consumer) = pipeline(&sandbox, &args);
    let _consumer = Process(consumer.stdout(Stdio::null()).spawn().unwrap());
    until("the replay", || stream(&sandbox, &log).len() == 1);
    log.append(log.call("new"));
    until("the new event", || stream(&sandbox, &log).len() == 2);
    assert!(stream(&sandbox, &log)[1].contains(r#""new""#));
}
