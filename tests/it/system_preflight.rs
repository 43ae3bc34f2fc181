//! `preflight` with the real `curl`, against servers on loopback that the tests start.

use crate::sandbox::{Ran, Sandbox, append, until};
use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::process::Child;

/// Answers 200 over TLS, with the certificate in `cert.pem`.
struct Server {
    process: Child,
    host: String,
}

impl Server {
    fn start(sandbox: &Sandbox) -> Server {
        let certificate = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -days 1 \
            -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1";
        Ran::of(sandbox.program("openssl").args(certificate.split(' '))).exits(0);
        let output = sandbox.root.join("server.out");
        let mut command = sandbox.program("openssl");
        command.args("s_server -www -accept 127.0.0.1:0 -cert cert.pem -key key.pem".split(' '));
        command
            .stdout(File::create(&output).unwrap())
            .stderr(File::create(sandbox.root.join("server.err")).unwrap());
        let mut server = Server { process: command.spawn().unwrap(), host: String::new() };
        until("the server to listen", || {
            let said = fs::read_to_string(&output).unwrap();
            let address = said.split_once("ACCEPT ").and_then(|(_, rest)| rest.split_once('\n'));
            address.map(|(host, _)| server.host = host.into()).is_some()
        });
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    (listener, host)
}

/// The client's end of a connection: nothing listens on its port, and nothing else can take it.
fn closed_port() -> (impl Sized, String) {
    let (listener, host) = listen();
    let client = TcpStream::connect(host).unwrap();
    let closed = client.local_addr().unwrap().to_string();
    ((listener, client), closed)
}

fn preflight(sandbox: &Sandbox, host: &str, api_host: &str, variables: &[(&str, &str)]) -> Ran {
    let mut command =
        sandbox.command(&["preflight", "--host", host, "--api", &format!("https://{api_host}/health")]);
    Ran::of(command.envs(variables.iter().copied()))
}

#[test]
#[ignore = "needs curl and openssl; run by make test-system"]
fn a_server_is_reached_only_if_its_certificate_is_trusted() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let (host, trusted) = (&server.host, [("CURL_CA_BUNDLE", "cert.pem")]);
    append(&sandbox.home.join(".curlrc"), "insecure\n");
    let untrusted = preflight(&sandbox, host, host, &[]).exits(3);
    assert_eq!(untrusted.lines()[0], format!("NET_DISABLED dns={host} reason=tls_failed rc=60"));
    let reached = preflight(&sandbox, host, host, &trusted).exits(0);
    assert_eq!(reached.lines(), [format!("NET_OK dns={host} api=https://{host}/health http=200")]);
    let (_held, closed) = closed_port();
    let no_api = preflight(&sandbox, host, &closed, &trusted).exits(4);
    assert_eq!(no_api.lines()[0], format!("API_UNAVAILABLE api=https://{closed}/health http=000"));
}

#[test]
#[ignore = "needs curl; run by make test-system"]
fn a_closed_or_silent_port_is_a_transport_failure() {
    let (_listener, silent) = listen();
    let (_held, closed) = closed_port();
    for (host, code) in [(closed, 7), (silent, 28)] {
        let ran = preflight(&Sandbox::new(), &host, &host, &[("PREFLIGHT_TIMEOUT", "0.5")]).exits(3);
        assert_eq!(ran.lines()[0], format!("NET_DISABLED dns={host} reason=transport_failed rc={code}"));
        assert!(ran.lines()[1].starts_with(&format!("  curl: ({code})")), "{ran:?}");
    }
}
