//! Kubeconfigs that kubectl takes.

use serde_json::json;

use super::{FORBIDDEN, Server, UNAUTHORIZED, fails_saying, kubeconfig, user_of};
use crate::support::Home;

fn wants_good_token() -> Server {
    Server::start(|_, token| UNAUTHORIZED.filter(|_| token != "good"))
}

#[test]
fn a_token_may_end_in_a_newline_wherever_it_is() {
    let server = wants_good_token();
    let printed = r#"{"status": {"token": "good\n"}}"#;
    for user in [
        json!({"token": "good\n"}),
        json!({"tokenFile": "token"}),
        json!({"tokenFile": "token", "token": "older"}),
        json!({"tokenFile": "absent", "token": "good"}),
        json!({"exec": {"command": "printf", "args": ["%s", printed]}}),
    ] {
        let home = user_of(&server.url, &user);
        home.write("token", "\u{feff}good\r\n");
        home.run(&["scan"]).exits(0);
    }
}

#[test]
fn a_token_that_cannot_be_sent_is_named_but_not_quoted() {
    let server = wants_good_token();
    for (user, words) in [
        (json!({"token": "canary\nrest"}), "line break"),
        (json!({"tokenFile": "absent"}), "absent cannot be read"),
    ] {
        let said = fails_saying(&user_of(&server.url, &user), &[], &[words]);
        assert!(!said.contains("canary"), "{said}");
    }
}

#[test]
fn an_empty_value_is_no_value() {
    let server = wants_good_token();
    let user = json!({"token": "", "tokenFile": "token", "username": "", "as": "", "client-certificate": "", "client-key-data": ""});
    let cluster = json!({"server": server.url, "certificate-authority": "", "proxy-url": "", "tls-server-name": ""});
    let home = super::user_of_cluster(&cluster, &user);
    home.write("token", "good");
    let first = home.write(
        "first",
        "apiVersion: v1\nkind: Config\ncurrent-context: \"\"\nclusters: null\n",
    );
    let paths = std::env::join_paths([first, home.path("kubeconfig")]).unwrap();
    home.with("KUBECONFIG", paths).run(&["scan"]).exits(0);
}

#[test]
fn a_kubeconfig_may_come_from_a_pipe() {
    let server = wants_good_token();
    let config = kubeconfig(&server.url, &json!({"token": "good"}));
    // It reads the kubeconfig both to connect and to list the contexts.
    let run = Home::new().run_with_input(&["check", "--kubeconfig", "/dev/stdin"], config);
    assert!(
        run.stdout.contains("prod") && !run.stdout.contains("no contexts"),
        "{run:?}"
    );
}

#[test]
fn as_and_as_group_reach_every_request() {
    let server = Server::answering(|request| {
        let values = |name| Vec::from_iter(request.headers().get_all(name));
        let is_kim =
            values("impersonate-user") == ["kim"] && values("impersonate-group") == ["sre", "dev"];
        (!is_kim).then(|| (403, FORBIDDEN.unwrap().1.into()))
    });
    let home = user_of(&server.url, &json!({"as": "lee", "as-groups": ["other"]}));
    home.run(&["scan"]).exits(1);
    let run = home
        .run(&["scan", "--as", "kim", "--as-group", "sre", "--as-group=dev"])
        .exits(0);
    assert!(!run.stderr.contains("forbidden"), "{run:?}");
    fails_saying(
        &user_of(&server.url, &json!({})),
        &["--as-group", "sre"],
        &["needs --as"],
    );
}

#[test]
fn scanning_one_cluster_behind_a_gateway_leaves_the_others_incidents_open() {
    const CLAIM: &str = r#"{"metadata": {"resourceVersion": "1"}, "items": [{"metadata": {"namespace": "shop", "name": "data", "uid": "u", "creationTimestamp": "2020-01-01T00:00:00Z"}, "spec": {"storageClassName": "gone"}, "status": {"phase": "Pending"}}]}"#;
    let server = Server::answering(|request| {
        let is_prod = request.headers()["authorization"] == "Bearer prod";
        let is_list = !request.uri().to_string().contains("watch=");
        (is_prod && is_list && request.uri().path().ends_with("/persistentvolumeclaims"))
            .then(|| (200, CLAIM.into()))
    });
    let home = Home::new();
    let scan = |cluster: &str| {
        let script = r#"printf '{"status": {"token": "%s"}}' "${1#*=}""#;
        let user = json!({"exec": {"command": "sh", "args": ["-c", script, "sh", format!("--kube-cluster={cluster}")]}});
        home.write(
            "kubeconfig",
            kubeconfig(&server.url, &user).replace("\"prod\"", &format!("\"{cluster}\"")),
        );
        home.run(&["scan", "-o", "json"]).json()["incidents"].clone()
    };
    let id = scan("prod")[0]["id"].clone();
    assert!(!id.is_null());
    assert_eq!(scan("staging"), json!([]));
    let open = home.run(&["incidents", "-o", "json"]).json();
    assert_eq!(open["incidents"][0]["id"], id, "{open}");
    assert_ne!(open["incidents"][0]["state"], "resolved", "{open}");
}
