//! Login plugins: slow ones, failing ones, and those that need the terminal.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{Server, UNAUTHORIZED, fails_saying, user_of};
use crate::support::terminal::Terminal;
use crate::support::{holds, until};

const PRINT_TOKEN: &str = r#"printf '{"status": {"token": "%s"}}' "$token""#;

fn plugin(script: &str) -> Value {
    json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script], "interactiveMode": "IfAvailable"}})
}

/// A server that takes one token, which the test may change.
fn server_for(token: &'static str) -> (Server, Arc<Mutex<&'static str>>) {
    let accepted = Arc::new(Mutex::new(token));
    let required = accepted.clone();
    let server = Server::start(move |_, token| UNAUTHORIZED.filter(|_| token != *required.lock()));
    (server, accepted)
}

#[test]
fn an_expired_login_is_named_with_the_plugins_own_words() {
    let server = Server::start(|_, _| UNAUTHORIZED);
    for (user, words) in [
        (json!({"token": "old"}), "the login has expired"),
        (
            plugin("echo 'SSO session expired' >&2; exit 3"),
            "SSO session expired",
        ),
        (plugin("echo hello"), "printed no ExecCredential"),
        (
            json!({"exec": {"command": "no-such-login-plugin", "installHint": "Ask the platform team"}}),
            "Ask the platform team",
        ),
    ] {
        fails_saying(&user_of(&server.url, &user), &[], &[words, "og in again"]);
    }
}

#[test]
fn a_login_that_expires_is_renewed_in_place() {
    let (server, accepted) = server_for("first");
    let home = user_of(
        &server.url,
        &plugin(r#"token=$(cat token) && printf '{"status": {"token": "%s"}}' "$token""#),
    );
    home.write("token", "first");
    let watch = home.spawn(&["watch"]);
    let link_becomes = |link: &str, cause: &str| {
        until(link, || {
            let last = watch
                .json_lines()
                .into_iter()
                .rfind(|line| line["event"] == "status")
                .unwrap_or_default();
            holds(
                last["link"] == link && last["cause"].to_string().contains(cause),
                watch.output(),
            )
        });
    };
    link_becomes("live", "");
    *accepted.lock() = "second";
    link_becomes("stale", "login has expired");
    home.write("token", "second");
    link_becomes("live", "");
}

#[test]
fn a_slow_plugin_is_waited_for_and_its_words_are_shown() {
    let (server, _) = server_for("good");
    let script = format!(
        "echo 'Open the browser' >&2; sleep 5; echo 'Still here' >&2; until [ -f done ]; do sleep 0.1; done; token=good; {PRINT_TOKEN}"
    );
    let home = user_of(&server.url, &plugin(&script));
    let mut scan = home.spawn(&["scan"]);
    for words in [
        "Waiting for the login plugin `sh`",
        "Open the browser",
        "Still here",
    ] {
        until(words, || {
            holds(scan.output().contains(words), scan.output())
        });
    }
    home.write("done", "");
    assert!(scan.child.wait().unwrap().success(), "{}", scan.output());
}

#[test]
fn a_plugin_that_leaves_a_browser_running_is_not_waited_for() {
    let (server, _) = server_for("good");
    let script =
        format!("(while [ -f kubeconfig ]; do sleep 0.2; done) & token=good; {PRINT_TOKEN}");
    let run = user_of(&server.url, &plugin(&script))
        .run(&["scan"])
        .exits(0);
    assert!(!run.stderr.contains("did not finish"), "{run:?}");
}

#[test]
fn a_plugin_may_prompt_on_the_terminal_of_a_command() {
    let (server, _) = server_for("typed");
    let script = format!(
        r#"case $KUBERNETES_EXEC_INFO in *'"interactive":true'*) printf 'Code: ' >&2; read token; {PRINT_TOKEN};; esac"#
    );
    let home = user_of(&server.url, &plugin(&script));
    let mut terminal = Terminal::open(&home, &["scan", "-o", "json"]);
    terminal
        .shows("Code:")
        .press("typed\r")
        .shows("\"complete\": true");
}

#[test]
fn the_console_lends_the_terminal_for_a_login_and_again_for_a_renewal_that_needs_it() {
    let (server, accepted) = server_for("first");
    let script = format!(
        r#"stty -echo </dev/tty; printf 'Code after [%s]: ' "$(cat last)" >/dev/tty; read token </dev/tty; stty echo </dev/tty; printf "$token" >last; {PRINT_TOKEN}"#
    );
    let home = user_of(&server.url, &plugin(&script));
    home.write("last", "none");
    let mut terminal = Terminal::open(&home, &[]);
    terminal
        .shows("Code after [none]:")
        .press("first\r")
        .shows("● live");
    *accepted.lock() = "second";
    terminal
        .shows("Code after [first]:")
        .press("second\r")
        .shows("● live");
    terminal.signal("TERM").ends_cleanly();
}

#[test]
fn the_console_keeps_the_screen_and_says_so_while_a_plugin_waits_for_a_browser() {
    let (server, _) = server_for("good");
    let mut user = plugin(&format!(
        "echo 'Visit the portal' >&2; until [ -f done ]; do sleep 0.1; done; token=good; {PRINT_TOKEN}"
    ));
    user["exec"]["interactiveMode"] = "Never".into();
    let home = user_of(&server.url, &user);
    let mut terminal = Terminal::open(&home, &[]);
    terminal
        .shows("Waiting for the login plugin `sh`: Visit the portal")
        .shows("Incidents");
    home.write("done", "");
    terminal.shows("● live");
}
