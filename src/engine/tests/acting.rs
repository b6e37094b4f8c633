//! Requests that propose and commit.

use super::*;

#[tokio::test]
async fn an_action_with_no_scan_before_it_answers_for_the_symptoms_of_its_target() {
    let (fake, store) = (
        Fake::new(set_of([serving_pod("api-0")])),
        Store::in_memory().unwrap(),
    );
    answer(&fake, "api-0", 500);
    let engine = Engine::on(&demo_setup(&[]), fake.cluster.clone(), &store).unwrap();
    let target = Target::new("shop", "StatefulSet", "api");
    let action = engine
        .propose(None, "rollout_restart", &target, &json!({}), "why")
        .await
        .unwrap();
    assert_eq!(
        action.record.grounds.symptoms[0].logging_pod(),
        Some("api-0")
    );

    engine.refuse(action.id, "").await.unwrap();
    engine
        .triage(action.incident, Triage::Close("known".into()))
        .await
        .unwrap();
    let again = engine
        .propose(None, "rollout_restart", &target, &json!({}), "why")
        .await
        .unwrap();
    assert_ne!(again.incident, action.incident);
    assert_eq!(again.record.grounds.symptoms.len(), 1);
}

#[tokio::test]
async fn an_edit_does_not_make_a_denied_suggestion_the_operators() {
    let (fake, store) = (
        Fake::new(set_of([crashing_pod("api-0")])),
        Store::in_memory().unwrap(),
    );
    let engine = Engine::on(&demo_setup(&[]), fake.cluster.clone(), &store).unwrap();
    let incident = engine.scan().await.unwrap().incidents.remove(0);
    let origin = crate::incident::Origin::Mcp {
        client: "c".into(),
        reason: "why".into(),
    };
    let arguments = json!({"container": "app", "image": "unknown/img:1"});
    let denied = engine
        .suggest(
            incident.id,
            "set_image",
            incident.signal.target.clone(),
            &arguments,
            origin,
        )
        .await
        .unwrap();
    let refusal = engine
        .edit(denied.id, &json!({"container": "app"}))
        .await
        .unwrap_err();
    assert!(
        refusal.to_string().contains("propose it yourself"),
        "{refusal}"
    );
}

#[tokio::test]
async fn the_stop_key_holds_a_commit_and_once_armed_the_cure_resolves_the_incident() {
    let mut client = Client::on_demo(&["orders"]);
    let action = client
        .until_state(IncidentState::AwaitingApproval)
        .await
        .actions[0]
        .id;
    client.engine.set_stopped(true).unwrap().await.unwrap();
    let held = client.engine.commit(action, Intent::Apply).await.unwrap();
    assert!(!held.done && held.message.contains("stop"));

    client.engine.set_stopped(false).unwrap().await.unwrap();
    assert!(
        client
            .engine
            .commit(action, Intent::Apply)
            .await
            .unwrap()
            .done
    );
    let resolved = client.until_state(IncidentState::Resolved).await;
    assert!(
        resolved
            .rules
            .as_ref()
            .unwrap()
            .summary
            .contains("worker.lock"),
        "the evidence outlives the cure"
    );
    let refusal = client.engine.rerun(resolved.id).await.unwrap_err();
    assert!(refusal.to_string().contains("evidence stays"));
}
