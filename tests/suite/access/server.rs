//! API servers on loopback, in which every list is empty.

use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::support::repository;

const EMPTY_LIST: &str = r#"{"metadata": {"resourceVersion": "1"}, "items": []}"#;

pub struct Server {
    pub url: String,
    _runtime: tokio::runtime::Runtime,
}

pub type Refusal = Option<(u16, &'static str)>;

impl Server {
    /// `refuse` sees each path and bearer token.
    pub fn start(refuse: impl Fn(&str, &str) -> Refusal + Clone + Send + Sync + 'static) -> Self {
        Self::answering(move |request| {
            let header = request.headers().get("authorization");
            let token = header.map_or("", |value| value.to_str().unwrap());
            let refusal = refuse(request.uri().path(), token.trim_start_matches("Bearer "));
            refusal.map(|(status, body)| (status, body.into()))
        })
    }

    pub fn answering(
        special: impl Fn(&Request) -> Option<(u16, Body)> + Clone + Send + Sync + 'static,
    ) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let answer = move |request: Request| async move {
            let watching = request
                .uri()
                .query()
                .is_some_and(|query| query.contains("watch="));
            let usual = if watching { "" } else { EMPTY_LIST };
            let (status, body) = special(&request).unwrap_or((200, usual.into()));
            Response::builder().status(status).body(body).unwrap()
        };
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        Self {
            url,
            _runtime: runtime,
        }
    }
}

pub fn tls_file(name: &str) -> String {
    repository(&format!("tests/fixtures/tls/{name}"))
        .display()
        .to_string()
}

/// A server with TLS and only HTTP/1.1. Gives its port.
/// With `proxy_login` it is first a proxy, which wants that in base64 and leads only to itself.
pub fn tls_server(certificate: &str, proxy_login: Option<&'static str>) -> u16 {
    let chain = vec![CertificateDer::from_pem_file(tls_file(certificate)).unwrap()];
    let key = PrivateKeyDer::from_pem_file(tls_file("server.key")).unwrap();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider);
    let config = config
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let config = Arc::new(config.with_single_cert(chain, key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let session = rustls::ServerConnection::new(config.clone()).unwrap();
            std::thread::spawn(move || -> io::Result<()> {
                if let Some(login) = proxy_login {
                    if !head(&mut BufReader::new(&socket))?.contains(login) {
                        return socket.write_all(b"HTTP/1.1 407 Log in\r\n\r\n");
                    }
                    socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
                }
                let mut stream = BufReader::new(rustls::StreamOwned::new(session, socket));
                loop {
                    let body = if head(&mut stream)?.contains("watch=") {
                        ""
                    } else {
                        EMPTY_LIST
                    };
                    let length = body.len();
                    let answer =
                        format!("HTTP/1.1 200 OK\r\ncontent-length: {length}\r\n\r\n{body}");
                    stream.get_mut().write_all(answer.as_bytes())?;
                }
            });
        }
    });
    port
}

fn head(from: &mut impl BufRead) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if from.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}
