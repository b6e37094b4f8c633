//! Certificates and proxies, with a server that has only HTTP/1.1.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::server::{tls_file, tls_server};
use super::{fails_saying, user_of_cluster};

/// As `base64` prints it without `-w0`.
fn wrapped(name: &str) -> String {
    let encoded = STANDARD.encode(std::fs::read(tls_file(name)).unwrap());
    let lines = encoded.as_bytes().chunks(76);
    lines
        .flat_map(|line| [str::from_utf8(line).unwrap(), "\n"])
        .collect()
}

#[test]
fn wrapped_base64_an_old_client_certificate_and_an_address_without_a_scheme_are_taken() {
    let port = tls_server("server.crt", None);
    let cluster = json!({"server": format!("127.0.0.1:{port}"), "certificate-authority-data": wrapped("server.crt")});
    let user = |key| json!({"client-certificate-data": wrapped("client-v1.crt"), "client-key-data": wrapped(key)});
    user_of_cluster(&cluster, &user("client.key"))
        .run(&["scan"])
        .exits(0);
    fails_saying(
        &user_of_cluster(&cluster, &user("server.crt")),
        &[],
        &["client-key is no"],
    );
}

#[test]
fn a_self_signed_server_must_be_the_trusted_one_in_date_and_rightly_named() {
    for (served, trusted, name) in [
        ("server.crt", "expired.crt", "api.invalid"),
        ("expired.crt", "expired.crt", "api.invalid"),
        ("server.crt", "server.crt", "other.invalid"),
    ] {
        let server = format!("https://127.0.0.1:{}", tls_server(served, None));
        let cluster = json!({"server": server, "certificate-authority": tls_file(trusted), "tls-server-name": name});
        fails_saying(
            &user_of_cluster(&cluster, &json!({})),
            &[],
            &["Check the certificate authority"],
        );
        let unchecked = json!({"server": server, "insecure-skip-tls-verify": true});
        user_of_cluster(&unchecked, &json!({}))
            .run(&["scan"])
            .exits(0);
    }
}

#[test]
fn https_proxy_is_used_with_its_login_but_not_for_loopback() {
    let proxy = tls_server("server.crt", Some("a2ltOnBAc3M="));
    let through = |server: &str, login: &str| {
        let cluster = json!({"server": server, "certificate-authority": tls_file("server.crt")});
        user_of_cluster(&cluster, &json!({}))
            .with("HTTPS_PROXY", format!("http://{login}@127.0.0.1:{proxy}"))
            .with("NO_PROXY", ".corp.invalid,")
    };
    through("https://api.invalid", "kim:p%40ss")
        .run(&["scan"])
        .exits(0);
    let said = fails_saying(
        &through("https://api.invalid", "kim:canary"),
        &[],
        &["through a proxy"],
    );
    assert!(!said.contains("canary"), "{said}");
    let near = format!("https://127.0.0.1:{}", tls_server("server.crt", None));
    through(&near, "kim:wrong").run(&["scan"]).exits(0);
}
