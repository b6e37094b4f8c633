//! Stands between the binary and the API server, and can stop one request at a chosen moment.
//! It speaks plain HTTP, and leaves TLS and the login to `kubectl proxy`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use parking_lot::Mutex;
use serde_json::json;

use crate::support::PATIENCE;

pub struct Proxy {
    port: u16,
    trap: Arc<Mutex<Option<Trap>>>,
    kubectl: Child,
}

struct Trap {
    is_it: fn(&str) -> bool,
    sprung: SyncSender<Held>,
}

/// A request that has left the binary and not reached the server. Dropping it cuts the connection.
pub struct Held {
    request: Vec<u8>,
    client: TcpStream,
    upstream: String,
}

pub struct Ambush(Receiver<Held>);

impl Proxy {
    pub fn start(kubeconfig: &Path) -> Self {
        let mut kubectl = Command::new("kubectl")
            .env("KUBECONFIG", kubeconfig)
            .args(["proxy", "--port", "0"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut greeting = String::new();
        BufReader::new(kubectl.stdout.as_mut().unwrap())
            .read_line(&mut greeting)
            .unwrap();
        let upstream = greeting.split_whitespace().last().unwrap().to_owned();

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self {
            port: listener.local_addr().unwrap().port(),
            trap: Arc::default(),
            kubectl,
        };
        let trap = proxy.trap.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (upstream, trap) = (upstream.clone(), trap.clone());
                thread::spawn(move || relay(client, upstream, &trap));
            }
        });
        proxy
    }

    pub fn kubeconfig(&self) -> String {
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "proxy",
            "clusters": [{"name": "proxy", "cluster": {"server": format!("http://127.0.0.1:{}", self.port)}}],
            "users": [{"name": "proxy", "user": {}}],
            "contexts": [{"name": "proxy", "context": {"cluster": "proxy", "user": "proxy"}}],
        });
        config.to_string()
    }

    /// Holds the next request whose first line passes the test.
    pub fn ambush(&self, is_it: fn(&str) -> bool) -> Ambush {
        let (sprung, caught) = sync_channel(1);
        *self.trap.lock() = Some(Trap { is_it, sprung });
        Ambush(caught)
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        let _ = self.kubectl.kill();
        let _ = self.kubectl.wait();
    }
}

impl Ambush {
    pub fn wait(self) -> Held {
        self.0
            .recv_timeout(PATIENCE)
            .expect("the request never came")
    }
}

impl Held {
    /// Hands the request to the server, and keeps the answer from the binary. Gives its status.
    pub fn deliver(&self) -> u16 {
        let mut server = TcpStream::connect(&self.upstream).unwrap();
        server.write_all(&self.request).unwrap();
        let mut status = String::new();
        BufReader::new(server).read_line(&mut status).unwrap();
        status.split(' ').nth(1).unwrap().parse().unwrap()
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let _ = self.client.shutdown(Shutdown::Both);
    }
}

fn relay(client: TcpStream, upstream: String, trap: &Mutex<Option<Trap>>) -> io::Result<()> {
    let mut server = TcpStream::connect(&upstream)?;
    let (mut answers, mut back) = (server.try_clone()?, client.try_clone()?);
    thread::spawn(move || io::copy(&mut answers, &mut back));
    let mut requests = BufReader::new(client.try_clone()?);
    while let Ok((first_line, request)) = read_request(&mut requests) {
        if let Some(trap) = trap.lock().take_if(|trap| (trap.is_it)(&first_line)) {
            let _ = trap.sprung.send(Held {
                request,
                client,
                upstream,
            });
            break;
        }
        server.write_all(&request)?;
    }
    server.shutdown(Shutdown::Both)
}

fn read_request(from: &mut BufReader<TcpStream>) -> io::Result<(String, Vec<u8>)> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if from.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let length = head
        .to_lowercase()
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    from.read_exact(&mut body)?;
    Ok((
        head.lines().next().unwrap().to_owned(),
        [head.as_bytes(), &body].concat(),
    ))
}
