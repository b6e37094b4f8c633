//! Whatever a model server does wrong, the operator is told what, and keeps the rules' answer.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::model::{finish, on_recording, scan};
use crate::support::model_server::{KEY, MODEL, ModelServer, Protocol, Say};
use crate::support::{Home, repository};

#[track_caller]
fn rules_stand(home: &Home, because: &str) -> Value {
    let incident = scan(home, "orders");
    let error = incident["llm_error"].as_str().unwrap_or_default();
    assert!(error.contains(because), "expected {because:?} in {error:?}");
    assert_eq!(
        (&incident["investigator"], &incident["state"]),
        (&json!("rules"), &json!("awaiting_approval"))
    );
    incident
}

#[test]
fn a_wrong_key_is_named_but_never_shown() {
    let server = ModelServer::start(Protocol::Chat, finish);
    let home = server
        .serving(Home::new())
        .with("WATCHSTAND_LLM_API_KEY", "plainwrongwords");
    let log = home.path("debug.log");
    let home = home.with("WATCHSTAND_DEBUG_LOG", &log);
    let incident = rules_stand(&home, "HTTP 401");
    assert_eq!(server.requests().len(), 1);
    for seen in [
        incident.to_string(),
        home.stored(),
        std::fs::read_to_string(log).unwrap(),
    ] {
        assert!(seen.contains("Incorrect API key") && !seen.contains("plainwrongwords"));
    }
}

#[test]
fn a_vendors_key_is_not_sent_to_another_server() {
    let server = ModelServer::start(Protocol::Chat, finish);
    let home = server
        .serving(Home::new())
        .with("WATCHSTAND_LLM_API_KEY", "")
        .with("OPENAI_API_KEY", KEY);
    rules_stand(&home, "HTTP 401");
    assert!(!server.requests()[0].headers.contains_key("authorization"));
}

#[test]
fn a_key_command_runs_again_when_its_key_has_expired() {
    let server = ModelServer::start(Protocol::Anthropic, finish);
    let command = format!("if test -e ran; then echo {KEY}; else : > ran; echo expired; fi");
    let home =
        server.serving(Home::new().with_config(&format!("[llm]\napi_key_command = '{command}'")));
    assert_eq!(
        scan(&home.with("WATCHSTAND_LLM_API_KEY", ""), "orders")["investigator"],
        MODEL
    );
}

#[test]
fn a_redirect_is_not_followed() {
    let server = ModelServer::start(Protocol::Anthropic, |_| {
        Say::Http(307, "location: /elsewhere\r\n", String::new())
    });
    rules_stand(&server.serving(Home::new()), "Redirects are not followed");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_dead_server() {
    // Bound, so that no other test takes the port, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let home = Home::new()
        .with("WATCHSTAND_LLM_MODEL", MODEL)
        .with("WATCHSTAND_LLM_BASE_URL", &url);
    rules_stand(
        &home,
        &format!("cannot connect to the model server at {url}"),
    );
}

#[test]
fn a_rate_limit_is_retried_a_few_times_and_a_long_wait_not_at_all() {
    for (header, requests) in [("retry-after-ms: 1\r\n", 4), ("retry-after: 3600\r\n", 1)] {
        let server = ModelServer::start(Protocol::Chat, move |_| {
            Say::Http(429, header, "slow down".into())
        });
        rules_stand(&server.serving(Home::new()), "HTTP 429: slow down");
        assert_eq!(server.requests().len(), requests);
    }
}

#[test]
fn passing_faults_are_ridden_out() {
    let seen = AtomicUsize::new(0);
    let server = ModelServer::start(Protocol::Anthropic, move |asked| {
        match seen.fetch_add(1, Ordering::SeqCst) {
            0 => Say::error(429, "slow down"),
            1 => Say::Http(
                200,
                "",
                format!(
                    "event: error\ndata: {}\n\n",
                    json!({"type": "error", "error": {"type": "overloaded_error"}})
                ),
            ),
            _ => finish(asked),
        }
    });
    assert_eq!(
        scan(&server.serving(Home::new()), "orders")["investigator"],
        MODEL
    );
}

#[test]
fn a_stream_cut_mid_call_runs_nothing() {
    for protocol in Protocol::ALL {
        let server = ModelServer::start(protocol, |_| Say::CutMidCall);
        let incident = rules_stand(&server.serving(Home::new()), "stream was cut");
        assert!(!incident.to_string().contains("HalfSent"));
    }
}

#[test]
fn an_endless_stream_ends_at_the_first_limit() {
    let flood = ModelServer::start(Protocol::Responses, |_| {
        Say::Endless("and on ".repeat(2000), Duration::ZERO)
    });
    rules_stand(&flood.serving(Home::new()), "did not end");
    let drip = ModelServer::start(Protocol::Chat, |_| {
        Say::Endless("and on ".into(), Duration::from_millis(50))
    });
    rules_stand(
        &drip
            .serving(Home::new())
            .with("WATCHSTAND_LLM_TIMEOUT", "1s"),
        "no complete reply within 1s",
    );
    rules_stand(
        &drip.serving(Home::new().with_config("[llm.budget]\ntime = '1s'")),
        "time budget of 1s",
    );
}

#[test]
fn nonsense() {
    let page = ModelServer::start(Protocol::Chat, |_| {
        Say::Http(200, "", "<html>Sign in</html>".into())
    });
    rules_stand(&page.serving(Home::new()), "not valid for this provider");
    let chatter = ModelServer::start(Protocol::Chat, |_| {
        Say::text("As a poet, I \u{1b}[2J decline.")
    });
    rules_stand(&chatter.serving(Home::new()), "it called no tool");
    assert_eq!(chatter.requests().len(), 4);
}

#[test]
fn a_planner_that_fails_is_an_error_and_not_inaction() {
    let server = ModelServer::start(Protocol::Chat, |asked| {
        if asked.has_tools() {
            finish(asked)
        } else {
            Say::text("All fine.")
        }
    });
    let incident = scan(&server.serving(Home::new()), "orders");
    assert!(
        incident["llm_error"]
            .as_str()
            .unwrap()
            .contains("planning failed"),
        "{incident:#}"
    );
    assert_eq!(
        (&incident["investigator"], &incident["no_action_required"]),
        (&json!(MODEL), &json!(false))
    );
}

#[test]
fn a_fussy_server_is_adapted_to_and_the_operator_is_told() {
    let server = ModelServer::start(Protocol::Chat, |asked| match &asked.body {
        body if body.get("max_tokens").is_some() => {
            Say::error(400, "Unsupported parameter: 'max_tokens'")
        }
        body if asked.has_tools() && body["reasoning_effort"] != "none" => {
            Say::error(400, "tools need reasoning_effort none")
        }
        body if body.get("response_format").is_some() => {
            Say::error(400, "This type is unavailable now")
        }
        _ => finish(asked),
    });
    let run = on_recording(&server.serving(Home::new()), &["scan", "-n", "orders"]).exits(2);
    assert_eq!(run.json()["incidents"][0]["no_action_required"], true);
    assert!(run.stderr.contains("openai-responses"), "{}", run.stderr);
    assert_eq!(server.requests().len(), 6);
}

#[test]
fn a_request_that_overflows_the_servers_window_is_shortened() {
    let overflow = std::fs::read_to_string(repository(
        "tests/fixtures/streams/context-overflow-400.json",
    ))
    .unwrap();
    let server = ModelServer::start(Protocol::Chat, move |asked| {
        let fits = asked.body.to_string().len() < 4096 * 7 / 2;
        if fits {
            finish(asked)
        } else {
            Say::Http(400, "", overflow.clone())
        }
    });
    let incident = scan(&server.serving(Home::new()), "orders");
    assert_eq!(
        (&incident["investigator"], &incident["no_action_required"]),
        (&json!(MODEL), &json!(true)),
        "{incident:#}"
    );
}

#[test]
fn the_key_flag_beats_the_variable() {
    let server = ModelServer::start(Protocol::Chat, finish);
    let home = server
        .serving(Home::new())
        .with("WATCHSTAND_LLM_API_KEY", "another");
    let run = on_recording(&home, &["scan", "-n", "orders", "--llm-api-key", KEY]).exits(2);
    assert_eq!(run.json()["incidents"][0]["investigator"], MODEL);
}
