//! The one action that goes to Alertmanager.

use axum::routing::{delete, get};
use axum::{Json as Body, Router};

use super::*;
use crate::incident::Alert;

/// Keeps silences as Alertmanager does.
async fn alertmanager() -> (Silencer, Arc<Mutex<Vec<Value>>>) {
    let silences: Arc<Mutex<Vec<Value>>> = Arc::default();
    let [listed, added, expired] = [(); 3].map(|()| silences.clone());
    let list = move || async move { Body(Value::from(listed.lock().clone())) };
    let add = move |Body(mut silence): Body<Value>| async move {
        (silence["id"], silence["status"]) = ("ours".into(), json!({"state": "active"}));
        added.lock().insert(0, silence);
        Body(json!({"silenceID": "ours"}))
    };
    let expire = move || async move { expired.lock()[0]["status"]["state"] = "expired".into() };
    let routes = Router::new()
        .route("/api/v2/silences", get(list).post(add))
        .route("/api/v2/silence/ours", delete(expire));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let settings = format!(
        "timeout = '60s'\nalertmanager.url = 'http://{}'",
        listener.local_addr().unwrap()
    );
    tokio::spawn(axum::serve(listener, routes).into_future());
    (
        Silencer::new(&toml::from_str(&settings).unwrap()).unwrap(),
        silences,
    )
}

#[tokio::test]
async fn a_silence_covers_the_incidents_alert_and_its_undo_expires_no_other() {
    let (silencer, silences) = alertmanager().await;
    silences
        .lock()
        .push(json!({"id": "theirs", "comment": "planned work", "status": {"state": "active"}}));
    let mut shop = Shop::new("");
    shop.remedy = Remedy::new(
        shop.fake.cluster.clone(),
        shop.remedy.store.clone(),
        Settings::default(),
        Some(silencer),
    );
    let words = "silence_alert deploy/web duration=2h";
    assert!(shop.propose(words).await.outcome.contains("no alert fires"));

    let labels = [("alertname".to_owned(), "Slow".to_owned())].into();
    shop.incident.signal.alerts = vec![Alert {
        firing: true,
        labels,
        ..Alert::default()
    }];
    let action = shop.run(words).await;
    let made = silences.lock()[0].clone();
    assert_eq!(
        (made.text("/matchers/0/value"), made.time("/endsAt")),
        ("Slow", Some(ago(-7200)))
    );
    let checked = shop.remedy.verdict(action.id).await.unwrap();
    assert!(checked.state == ActionState::Verified && !checked.is_fix());
    assert!(
        checked
            .outcome
            .contains("silenced until 2026-01-01 14:00 UTC"),
        "{}",
        checked.outcome
    );

    assert!(shop.undo(&action).await.done);
    let states: Vec<String> = silences
        .lock()
        .iter()
        .map(|silence| silence.text("/status/state").to_owned())
        .collect();
    assert_eq!(states, ["expired", "active"]);
}
