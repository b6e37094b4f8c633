//! The connection to a real API server.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::support::cluster::{self, Namespace, kubectl};
use crate::support::{Home, holds, until};

/// A relay to the cluster, which counts connections and can make them fall silent.
#[derive(Default)]
struct Relay {
    opened: AtomicUsize,
    silent_below: AtomicUsize,
}

fn through_relay() -> (Home, Arc<Relay>) {
    let config = kubectl(&["config", "view", "--minify", "--flatten"]);
    let server = kubectl(&[
        "config",
        "view",
        "--minify",
        "-o",
        "jsonpath={..cluster.server}",
    ]);
    let server = server.trim_start_matches("https://").to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let home = Home::new();
    home.write(
        "kubeconfig",
        config.replace(&server, &listener.local_addr().unwrap().to_string()),
    );
    let relay = Arc::new(Relay::default());
    let shared = relay.clone();
    std::thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let (number, far) = (
                shared.opened.fetch_add(1, SeqCst),
                TcpStream::connect(&server).unwrap(),
            );
            for (mut from, mut to) in [
                (near.try_clone().unwrap(), far.try_clone().unwrap()),
                (far, near),
            ] {
                let relay = shared.clone();
                std::thread::spawn(move || {
                    let is_silent = || number < relay.silent_below.load(SeqCst);
                    let mut bytes = vec![0; 1 << 16];
                    while let Ok(length @ 1..) = from.read(&mut bytes)
                        && (is_silent() || to.write_all(&bytes[..length]).is_ok())
                    {
                    }
                    let _ = to.shutdown(Shutdown::Write);
                });
            }
        }
    });
    (home, relay)
}

#[test]
#[ignore = "needs a cluster"]
fn a_scan_takes_one_connection() {
    let (home, relay) = through_relay();
    let run = home.run(&["scan", "-n", "default,kube-public", "-o", "json"]);
    assert_eq!(run.json()["complete"], true);
    assert_eq!(relay.opened.load(SeqCst), 1);
}

#[test]
#[ignore = "needs a cluster"]
fn more_watches_than_one_connection_carries_take_another() {
    let namespaces: Vec<_> = (0..10).map(|_| Namespace::new("access")).collect();
    let names: Vec<&str> = namespaces
        .iter()
        .map(|namespace| namespace.name.as_str())
        .collect();
    let (home, relay) = through_relay();
    let run = home.run(&["scan", "-n", &names.join(","), "-o", "json"]);
    assert_eq!(run.json()["complete"], true);
    assert!((2..=4).contains(&relay.opened.load(SeqCst)));
}

#[test]
#[ignore = "needs a cluster"]
fn a_connection_that_falls_silent_is_replaced() {
    let (home, relay) = through_relay();
    let watch = home.spawn(&["watch", "-n", "kube-public"]);
    let link_has_been = |states: &[&str]| {
        until(&states.join(", then "), || {
            let lines = watch.json_lines();
            let mut statuses = lines.iter().filter(|line| line["event"] == "status");
            let is_in_order = states
                .iter()
                .all(|state| statuses.any(|it| it["link"] == *state));
            holds(is_in_order, watch.output())
        })
    };
    link_has_been(&["live"]);
    relay.silent_below.store(relay.opened.load(SeqCst), SeqCst);
    link_has_been(&["live", "stale", "live"]);
    assert_eq!(relay.opened.load(SeqCst), 2);
}

#[test]
#[ignore = "needs a cluster"]
fn an_impersonated_user_who_may_not_list_pods_is_told_so_in_words() {
    let run = cluster::home()
        .run(&["scan", "--as", "nobody", "-n", "default"])
        .exits(1);
    assert!(
        run.stderr
            .contains(r#"User "nobody" cannot list resource "pods""#),
        "{run:?}"
    );
    assert!(
        !run.stderr.contains("Failure") && !run.stderr.contains("HTTP 403"),
        "{run:?}"
    );
}
