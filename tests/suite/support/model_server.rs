//! A model whose every reply a test writes, served over any of the three protocols.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::Home;
pub use super::model_wire::Protocol;

/// The only key that the server takes.
pub const KEY: &str = "scripted-key-5f2c9a";
pub const MODEL: &str = "scripted";

/// One request.
#[derive(Clone, Debug)]
pub struct Asked {
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    pub system: String,
    /// The user messages and tool results, in order.
    pub heard: Vec<String>,
    /// How many turns the model has already had in this conversation.
    pub turn: usize,
}

pub enum Say {
    Text(String),
    /// Tool names, and their arguments as JSON text.
    Calls(Vec<(String, String)>),
    /// A status, header lines that each end in CRLF, and a body.
    Http(u16, &'static str, String),
    /// The stream ends inside the arguments of a call.
    CutMidCall,
    /// Repeats this text for ever, with this pause.
    Endless(String, Duration),
}

impl Say {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub fn call(tool: &str, arguments: Value) -> Self {
        Self::Calls(vec![(tool.to_owned(), arguments.to_string())])
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::Http(
            status,
            "retry-after-ms: 1\r\n",
            json!({"error": {"message": message}}).to_string(),
        )
    }

    pub fn conclude(findings: &[Value]) -> Self {
        Self::call(
            "conclude",
            json!({"summary": "The scripted summary.", "findings": findings}),
        )
    }

    pub fn plan(actions: &[Value]) -> Self {
        Self::text(
            json!({"no_action_required": actions.is_empty(), "reason": "The scripted reason.", "actions": actions}),
        )
    }
}

/// A confident primary finding with one quote.
pub fn finding(category: &str, step_id: &str, excerpt: &str) -> Value {
    json!({"primary": true, "category": category, "hypothesis": "The scripted hypothesis.", "confidence": 0.9,
           "evidence": [{"step_id": step_id, "excerpt": excerpt}]})
}

/// An action that rests on the first finding.
pub fn action(kind: &str, namespace: &str, target: &str, arguments: Value) -> Value {
    json!({"type": kind, "namespace": namespace, "target": target, "arguments": arguments,
           "predicted_effect": "A new pod is Ready.", "evidence_finding_ids": ["f1"], "rollback": null})
}

impl Asked {
    /// Planning and a diff's review have no tools.
    pub fn has_tools(&self) -> bool {
        self.body.get("tools").is_some()
    }

    pub fn last_heard(&self) -> &str {
        self.heard.last().map_or("", String::as_str)
    }

    /// The id of the newest step that shows `excerpt`.
    pub fn step_with(&self, excerpt: &str) -> Option<String> {
        let all = self.heard.join("\n");
        let steps: Vec<_> = all.split("step_id: ").skip(1).collect();
        Some(
            steps
                .iter()
                .rfind(|step| step.contains(excerpt))?
                .lines()
                .next()?
                .to_owned(),
        )
    }

    /// A finding that quotes `excerpt` from where it stands, or from no step if it stands nowhere.
    pub fn quoting(&self, category: &str, excerpt: &str) -> Value {
        finding(
            category,
            &self.step_with(excerpt).unwrap_or_default(),
            excerpt,
        )
    }

    /// The first of the incident's failing pods.
    pub fn pod(&self) -> String {
        let listed = self.heard[0]
            .split_once(r#""pods":[""#)
            .map_or("", |(_, rest)| rest);
        listed.split('"').next().unwrap_or_default().to_owned()
    }
}

pub struct ModelServer {
    address: SocketAddr,
    protocol: Protocol,
    requests: Arc<Mutex<Vec<Asked>>>,
    stopped: Arc<AtomicBool>,
}

impl ModelServer {
    /// As a real server does, it refuses a wrong key, a wrong path and a call that has no result.
    pub fn start(
        protocol: Protocol,
        script: impl Fn(&Asked) -> Say + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap(),
            protocol,
            requests: Arc::default(),
            stopped: Arc::default(),
        };
        let (script, requests, stopped) = (
            Arc::new(script),
            server.requests.clone(),
            server.stopped.clone(),
        );
        std::thread::spawn(move || {
            for mut socket in listener
                .incoming()
                .flatten()
                .take_while(|_| !stopped.load(Ordering::SeqCst))
            {
                let (script, requests) = (script.clone(), requests.clone());
                std::thread::spawn(move || {
                    let asked = read_request(protocol, &socket)?;
                    requests.lock().push(asked.clone());
                    let say = protocol.objection(&asked).unwrap_or_else(|| script(&asked));
                    reply(protocol, &asked, say, &mut socket)
                });
            }
        });
        server
    }

    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// `home`, with this server as its model.
    pub fn serving(&self, home: Home) -> Home {
        home.with("WATCHSTAND_LLM_PROVIDER", self.protocol.provider())
            .with("WATCHSTAND_LLM_BASE_URL", self.base_url())
            .with("WATCHSTAND_LLM_MODEL", MODEL)
            .with("WATCHSTAND_LLM_API_KEY", KEY)
    }

    pub fn requests(&self) -> Vec<Asked> {
        self.requests.lock().clone()
    }

    /// The bodies of all requests, as one text.
    pub fn sent(&self) -> String {
        self.requests
            .lock()
            .iter()
            .map(|asked| asked.body.to_string())
            .collect()
    }
}

impl Drop for ModelServer {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

fn read_request(protocol: Protocol, socket: &TcpStream) -> io::Result<Asked> {
    let mut reader = BufReader::new(socket);
    let mut lines = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty());
    let path = lines
        .next()
        .unwrap_or_default()
        .split(' ')
        .nth(1)
        .unwrap_or_default()
        .to_owned();
    let header = |line: String| {
        line.split_once(": ")
            .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
    };
    let headers: BTreeMap<_, _> = lines.filter_map(header).collect();
    let length = headers
        .get("content-length")
        .and_then(|length| length.parse().ok());
    let body: Value = serde_json::from_reader(reader.take(length.unwrap_or(0)))?;
    let (system, heard, turn) = protocol.conversation(&body);
    Ok(Asked {
        path,
        headers,
        body,
        system,
        heard,
        turn,
    })
}

fn reply(protocol: Protocol, asked: &Asked, say: Say, socket: &mut TcpStream) -> io::Result<()> {
    const STREAM: &str = "content-type: text/event-stream\r\n";
    let mut respond = |status: u16, headers: &str, body: &str| {
        socket.write_all(
            format!("HTTP/1.1 {status} Scripted\r\nconnection: close\r\n{headers}\r\n{body}")
                .as_bytes(),
        )
    };
    match say {
        Say::Http(status, headers, body) => respond(status, headers, &body),
        Say::Text(text) => respond(
            200,
            STREAM,
            &protocol.events(asked.turn, &text, &[]).concat(),
        ),
        Say::Calls(calls) => respond(
            200,
            STREAM,
            &protocol.events(asked.turn, "Let me look.", &calls).concat(),
        ),
        Say::CutMidCall => {
            let arguments = json!({"kind": "HalfSent", "padding": "until the stream drops"});
            let events = protocol.events(0, "", &[("list_objects".into(), arguments.to_string())]);
            let end = events
                .iter()
                .position(|event| event.contains("HalfSent"))
                .unwrap();
            respond(200, STREAM, &events[..=end].concat())
        }
        Say::Endless(text, pause) => {
            respond(200, STREAM, "")?;
            loop {
                socket.write_all(protocol.text_event(&text).as_bytes())?;
                std::thread::sleep(pause);
            }
        }
    }
}
