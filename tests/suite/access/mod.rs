//! Getting into a cluster, and failing to: each failure names its cause and the next step.

mod kubeconfigs;
mod logins;
mod server;
mod transport;

use std::net::TcpListener;

use serde_json::{Value, json};

use self::server::{Refusal, Server};
use crate::support::Home;

const UNAUTHORIZED: Refusal = Some((401, r#"{"message": "Unauthorized"}"#));
const FORBIDDEN: Refusal = Some((403, r#"{"message": "User \"kim\" cannot list this"}"#));

fn kubeconfig(server: &str, user: &Value) -> String {
    let config = json!({
        "current-context": "prod",
        "contexts": [{"name": "prod", "context": {"cluster": "c", "user": "u", "namespace": "shop"}}],
        "clusters": [{"name": "c", "cluster": {"server": server}}],
        "users": [{"name": "u", "user": user}],
    });
    serde_json::to_string_pretty(&config).unwrap()
}

fn user_of(server: &str, user: &Value) -> Home {
    let home = Home::new();
    home.write("kubeconfig", kubeconfig(server, user));
    home
}

/// A user of a cluster entry that has more than an address.
fn user_of_cluster(cluster: &Value, user: &Value) -> Home {
    let mut config: Value = serde_json::from_str(&kubeconfig("", user)).unwrap();
    config["clusters"][0]["cluster"] = cluster.clone();
    let home = Home::new();
    home.write("kubeconfig", config.to_string());
    home
}

#[track_caller]
fn fails_saying(home: &Home, arguments: &[&str], words: &[&str]) -> String {
    let said = home.run(&[&["scan"], arguments].concat()).exits(1).stderr;
    for word in words {
        assert!(said.contains(word), "no `{word}` in: {said}");
    }
    said
}

#[test]
fn without_a_kubeconfig_it_points_to_the_demo() {
    let home = Home::new();
    fails_saying(&home, &[], &["no kubeconfig", "watchstand demo"]);
    home.write("kubeconfig", "");
    fails_saying(&home, &[], &["no contexts", "watchstand demo"]);
}

#[test]
fn a_broken_kubeconfig_is_named_but_not_quoted() {
    let home = Home::new();
    home.write(
        "kubeconfig",
        "users:\n- name: u\n  user: {token: canary-7f3a\ncontexts: [",
    );
    let said = fails_saying(&home, &[], &["kubeconfig", "cannot be used", "line"]);
    assert!(!said.contains("canary"), "{said}");
}

#[test]
fn an_unknown_context_lists_the_known_ones() {
    let server = Server::start(|_, _| None);
    fails_saying(
        &user_of(&server.url, &json!({})),
        &["--context", "prd"],
        &["no context named prd", "--context: prod"],
    );
}

#[test]
fn a_kubeconfig_from_windows_works_beside_a_missing_one() {
    let (server, home) = (Server::start(|_, _| None), Home::new());
    let saved = home.write(
        "saved",
        format!(
            "\u{feff}{}",
            kubeconfig(&server.url, &json!({})).replace('\n', "\r\n")
        ),
    );
    let paths = std::env::join_paths([home.path("absent"), saved]).unwrap();
    home.with("KUBECONFIG", paths).run(&["scan"]).exits(0);
}

#[test]
fn a_server_that_never_answers_or_is_no_api_server_is_unreachable() {
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let portal = Server::start(|_, _| Some((200, "<html>Sign in to the Wi-Fi</html>")));
    for (url, cause) in [
        (
            &format!("http://{}", mute.local_addr().unwrap()),
            "no answer",
        ),
        (&portal.url, "not what a Kubernetes"),
    ] {
        fails_saying(
            &user_of(url, &json!({})),
            &[],
            &["cannot reach", url, cause, "VPN"],
        );
    }
}

#[test]
fn a_user_of_one_namespace_gets_that_one_and_is_told_what_is_hidden() {
    let server = Server::start(|path, _| FORBIDDEN.filter(|_| !path.contains("/namespaces/shop/")));
    let run = user_of(&server.url, &json!({}))
        .run(&["scan", "-o", "json"])
        .exits(0);
    assert_eq!(run.json()["complete"], true);
    assert!(run.stderr.contains("nodes"), "{run:?}");
}

#[test]
fn a_scan_that_may_not_read_pods_is_not_a_clean_one() {
    let server = Server::start(|path, _| FORBIDDEN.filter(|_| path.ends_with("/pods")));
    let run = user_of(&server.url, &json!({}))
        .run(&["scan", "-o", "json"])
        .exits(1);
    assert_eq!(run.json()["complete"], false);
    assert!(
        run.stderr.contains("cannot list this") && run.stderr.contains("administrator"),
        "{run:?}"
    );
}

#[test]
fn a_mistyped_namespace_is_not_a_healthy_one() {
    let server = Server::start(|path, _| match path {
        "/api/v1/namespaces" => Some((200, r#"{"items": [{"metadata": {"name": "orders"}}]}"#)),
        _ => Some((404, r#"{"message": "namespaces \"ordres\" not found"}"#)),
    });
    fails_saying(
        &user_of(&server.url, &json!({})),
        &["-n", "ordres"],
        &["does not exist", "Did you mean orders?"],
    );
}
