//! From incidents, through the store, to each kind of sink.

use super::services::{ROUTING_KEY, SLACK_PATH, Services};
use super::*;
use crate::json::Json;

fn notifier(kind: &str, services: &Services, store: &Store) -> Notifier {
    let url = &services.url;
    let keys = match kind {
        "slack" => "url_env = 'SLACK'".to_owned(),
        "pagerduty" => format!("url = '{url}/v2/enqueue'\nrouting_key_env = 'KEY'"),
        _ => format!("url = '{url}/hook'"),
    };
    let settings = toml::from_str(&format!("type = '{kind}'\n{keys}")).unwrap();
    let variables = |name: &str| match name {
        "SLACK" => Some(format!("{url}{SLACK_PATH}\n")),
        _ => Some(ROUTING_KEY.to_owned()),
    };
    Notifier::with_variables(&[settings], store.for_cluster("c"), "cluster", &variables)
}

impl Notifier {
    async fn at(&self, second: i64, incidents: &[Incident]) {
        self.turn(&self.sinks[0], shared(incidents), at(second))
            .await;
    }
}

#[tokio::test]
async fn restarts_and_two_copies_tell_once() {
    let (services, folder) = (Services::start().await, tempfile::tempdir().unwrap());
    let start = || notifier("webhook", &services, &Store::open(folder.path()).unwrap());
    services.state.lock().refusals.push_back(503);
    for second in (5..600).step_by(50) {
        let web = [if second < 300 {
            failing(1, "web")
        } else {
            closed(failing(1, "web"))
        }];
        let (one, other) = (start(), start());
        tokio::join!(one.at(second, &web), other.at(second, &web));
    }
    let bodies = services.bodies();
    let events: Vec<_> = bodies.iter().map(|body| body.text("/event")).collect();
    assert_eq!(events, ["opened", "resolved"]);
    assert_eq!(bodies[0].text("/incident/target"), "Deployment/web");
    assert_eq!(bodies[0].text("/incident/proof/0"), "OOMKilled");
    assert_eq!(bodies[0].text("/key"), bodies[1].text("/key"));
}

#[tokio::test]
async fn a_message_that_a_dead_copy_had_claimed_is_sent() {
    let (services, store) = (Services::start().await, Store::in_memory().unwrap());
    let (copy, web) = (notifier("webhook", &services, &store), [failing(1, "web")]);
    let route = &copy.sinks[0];
    let claim = |outbox: &mut Outbox| {
        let news = outbox
            .pages
            .update(&shared(&web), &route.settings, "cluster", at(5));
        outbox.add(news, at(5));
        outbox.claim(at(5))
    };
    assert!(
        copy.store
            .change_outbox(&route.key, claim)
            .unwrap()
            .is_some()
    );
    copy.at(6, &web).await;
    assert_eq!(services.bodies().len(), 0);
    copy.at(30, &web).await;
    assert_eq!(services.bodies().len(), 1);
}

#[tokio::test]
async fn each_refusal_is_retried_by_its_rule_and_shown_without_the_secret() {
    for kind in ["slack", "pagerduty"] {
        let (services, store) = (Services::start().await, Store::in_memory().unwrap());
        let (copy, mut all) = (notifier(kind, &services, &store), vec![failing(1, "web")]);
        services.state.lock().refusals.extend([429, 400]);
        let attempts = || services.state.lock().attempts;
        copy.at(5, &all).await;
        copy.at(90, &all).await;
        let warning = copy.warnings().concat();
        assert!(
            warning.contains("429") && warning.ends_with("1 message to send"),
            "{warning}"
        );
        assert!(
            !warning.contains("plumtree") && !warning.contains("abcd"),
            "{warning}"
        );
        assert_eq!(attempts(), 1);
        copy.at(200, &all).await;
        copy.at(900, &all).await;
        assert_eq!(attempts(), 2);
        assert!(copy.warnings()[0].ends_with("a message was dropped"));

        all.extend([failing(2, "api"), failing(3, "db")]);
        copy.at(1000, &all).await;
        copy.at(1000, &all).await;
        assert_eq!(
            (attempts(), copy.warnings().len()),
            (3, 0),
            "it keeps to the service's pace"
        );
    }
}

#[tokio::test]
async fn cluster_text_is_redacted_stays_text_and_fits() {
    let line = format!(
        "<!channel> <https://a.test|pay> password=hunter2 {}",
        "é ".repeat(4000)
    );
    let loud = [with(failing(1, &"n".repeat(253)), |it| {
        let rules = it.rules.as_mut().unwrap();
        rules.brief.clone_from(&line);
        rules.findings[0].hypothesis.clone_from(&line);
        rules.findings[0].evidence = vec![
            Evidence {
                step_id: "s1".into(),
                excerpt: line.clone()
            };
            9
        ];
    })];
    let (services, store) = (Services::start().await, Store::in_memory().unwrap());
    for kind in ["slack", "pagerduty"] {
        let copy = notifier(kind, &services, &store);
        for (second, incidents) in [(5, &loud[..]), (60, &[]), (120, &[])] {
            copy.at(second, incidents).await;
        }
        let sink = copy.sinks[0].sink.as_ref().unwrap();
        sink.send(&Message::test(at(0))).await.unwrap();
    }
    let bodies = services.bodies();
    assert_eq!(bodies.len(), 6);
    let all = serde_json::json!(bodies).to_string();
    assert!(!all.contains("hunter2") && !all.contains("https://"));
    assert!(bodies[0].text("/text").contains("&lt;!channel&gt;"));
    assert!(
        bodies[0]
            .list("/blocks")
            .iter()
            .all(|block| block.text("/text/type") == "plain_text")
    );
    assert_eq!(bodies[4].text("/event_action"), "resolve");
    assert_eq!(bodies[3].text("/dedup_key"), bodies[4].text("/dedup_key"));
    assert_eq!(services.state.lock().accepted[5].0, "/v2/change/enqueue");
}

#[tokio::test]
async fn a_command_reads_the_message_and_its_failure_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("told").display().to_string();
    let sink =
        |words: &[&str]| toml::from_str(&format!("type = 'command'\ncommand = {words:?}")).unwrap();
    let unset = toml::from_str("type = 'slack'\nurl_env = 'WATCHSTAND_TEST_UNSET'").unwrap();
    let sinks = [
        sink(&["tee", &file]),
        sink(&["false"]),
        sink(&["no-such-program"]),
        unset,
    ];
    let outcomes = check(&sinks)
        .await
        .into_iter()
        .map(|(_, outcome)| outcome.err());
    let outcomes: Vec<_> = outcomes.map(Option::unwrap_or_default).collect();
    assert_eq!(outcomes[..2], ["", "false ended with exit status: 1"]);
    assert!(outcomes[2].contains("cannot be run") && outcomes[3].ends_with("is not set"));
    let told: serde_json::Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    assert_eq!(told.text("/event"), "test");
}
