//! Ready alone is not fixed.

use super::*;
use crate::incident::ActionState::{Failed, Unverified, Verified, Verifying};
use crate::incident::{Alert, IncidentKind, Observed, Symptom};

const ERROR: &str = "ERROR cannot connect to db:5432: connection refused";

fn symptom(subject: &str, observed: Observed) -> Symptom {
    Symptom {
        subject: Target::parse(subject, "shop").unwrap(),
        kind: IncidentKind::NotReady,
        onset: ago(900),
        message: Default::default(),
        observed,
    }
}

impl Shop {
    /// Scales up for the sake of the incident's symptoms, and the new pod has long been Ready.
    async fn scale_up(&self) -> Action {
        let decided = self.approve(&self.propose(SCALE_UP).await).await;
        self.fake.put(pod("web-c", 2, Some(600)));
        decided.action
    }

    /// Every pod logs the error each second, until so many seconds ago.
    fn logs_errors_until(&mut self, last: i64) {
        let lines: String = (last..last + 200)
            .rev()
            .map(|at| format!("{} {ERROR}\n", ago(at)))
            .collect();
        let template = crate::logs::Log::parse(&lines).errors[0].template.clone();
        for pod in ["web-a", "web-b", "web-c"] {
            self.fake.log("shop", pod, "app", false, &lines);
        }
        let log = Observed::Log {
            pod: "web-a".into(),
            container: "app".into(),
            template,
            count: 200,
            share: None,
        };
        self.incident.signal.symptoms = vec![symptom("deploy/web", log)];
    }
}

#[tokio::test]
async fn it_fails_if_the_quoted_error_goes_on_and_is_a_fix_if_that_stops() {
    let mut shop = Shop::new("");
    shop.logs_errors_until(0);
    let action = shop.scale_up().await;
    assert_eq!(shop.check_after(&action, 40).await.state, Verifying);
    let checked = shop.check_after(&action, 140).await;
    assert!(
        checked.state == Failed && checked.outcome.contains("connection refused"),
        "{}",
        checked.outcome
    );

    let mut shop = Shop::new("");
    shop.logs_errors_until(100);
    let checked = shop.check_after(&shop.scale_up().await, 100).await;
    let checked = shop.check_after(&checked, 130).await;
    assert!(
        checked.is_fix() && checked.outcome.contains("the errors have stopped"),
        "{}",
        checked.outcome
    );
}

#[tokio::test]
async fn a_log_that_cannot_be_read_is_neither_a_fix_nor_a_failure() {
    let mut shop = Shop::new("");
    let log = Observed::Log {
        pod: "web-a".into(),
        container: "app".into(),
        template: ERROR.into(),
        count: 9,
        share: None,
    };
    shop.incident.signal.symptoms = vec![symptom("sts/db", log)];
    shop.fake.forbid("StatefulSet");
    let action = shop.scale_up().await;
    shop.check_after(&action, 40).await;
    let checked = shop.check_after(&action, 140).await;
    assert!(
        checked.state == Unverified && checked.outcome.contains("cannot be told"),
        "{}",
        checked.outcome
    );
    assert!(checked.can_undo() && !checked.record.failed);
    assert!(!shop.check_after(&action, 900).await.is_in_progress());
}

#[tokio::test]
async fn a_fix_for_a_fault_that_no_source_reports_is_not_called_verified() {
    let mut shop = Shop::new("");
    shop.incident.signal.kind = IncidentKind::Requested;
    let action = shop.scale_up().await;
    shop.check_after(&action, 40).await;
    assert_eq!(shop.check_after(&action, 140).await.state, Unverified);
}

#[tokio::test]
async fn an_alert_must_clear_and_has_until_the_last_check_to_do_so() {
    for (clears, state) in [(true, Verified), (false, Failed)] {
        let mut shop = Shop::new("");
        shop.remedy = shop
            .remedy
            .clone()
            .with_telemetry(Telemetry::connect(&Default::default(), &shop.fake.cluster));
        let mut alert = Alert {
            fingerprint: "a1".into(),
            name: "Errors".into(),
            firing: true,
            posted: true,
            ..Alert::default()
        };
        shop.remedy
            .store
            .receive_alerts(std::slice::from_ref(&alert), ago(0))
            .unwrap();
        shop.incident.signal.alerts = vec![alert.clone()];
        let action = shop.scale_up().await;
        shop.check_after(&action, 40).await;
        let waiting = shop.check_after(&action, 300).await;
        assert!(
            waiting.state == Verifying && waiting.outcome.contains("Errors is still firing"),
            "{}",
            waiting.outcome
        );
        alert.firing = !clears;
        shop.remedy.store.receive_alerts(&[alert], ago(0)).unwrap();
        assert_eq!(shop.check_after(&action, 900).await.state, state);
    }
}

#[tokio::test]
async fn stopping_a_workload_is_a_fix_only_for_the_others_that_it_relieves() {
    for (victim, is_fix) in [("deploy/web", true), ("job/reprice", false)] {
        let mut shop = Shop::new("");
        shop.fake
            .put(object("Job", "reprice", None, json!({"spec": {}})));
        shop.incident.signal.symptoms = vec![symptom(victim, Observed::Status { pod: None })];
        let checked = shop
            .check_after(&shop.run("delete_job job/reprice").await, 40)
            .await;
        assert_eq!(
            (checked.state, checked.is_fix()),
            (Verified, is_fix),
            "{}",
            checked.outcome
        );
    }
}

#[tokio::test]
async fn a_model_may_aim_at_what_a_spec_calls_and_not_at_what_only_the_rules_traced() {
    let mut shop = Shop::new("");
    shop.incident.model = shop.incident.rules.clone();
    for name in ["cache", "ledger"] {
        let mut template = template("app:1");
        template["metadata"]["labels"]["app"] = name.into();
        let spec = json!({"replicas": 1, "selector": {"matchLabels": {"app": name}}, "template": template});
        shop.fake.put(object(
            "Deployment",
            name,
            None,
            json!({"spec": spec, "status": {"observedGeneration": 1}}),
        ));
        shop.fake.put(object(
            "Service",
            name,
            None,
            json!({"spec": {"selector": {"app": name}, "ports": [{"port": 6379}]}}),
        ));
    }
    shop.edit("deploy/web", |web| {
        web["spec"]["template"]["spec"]["containers"][0]["env"] =
            json!([{"name": "CACHE_URL", "value": "redis://cache:6379"}])
    })
    .await;
    shop.incident.rules.as_mut().unwrap().traced =
        vec![Target::new("shop", "Deployment", "ledger")];
    let model = || Origin::Model { name: "m".into() };
    for (name, origin, state) in [
        ("cache", model(), ActionState::Proposed),
        ("ledger", model(), ActionState::Denied),
        ("ledger", Origin::Rules, ActionState::Proposed),
    ] {
        let action = shop
            .propose_as(&format!("scale_workload deploy/{name} replicas=2"), origin)
            .await;
        assert_eq!(action.state, state, "{name}: {}", action.outcome);
    }
}
