//! What users feel, and when a symptom may be said to have ended.

use super::*;
use crate::incident::{Effect, Presence};
use crate::symptoms::status::{presence, was_read};

#[tokio::test]
async fn the_effect_goes_by_the_pods_that_serve() {
    let effect = async |objects: Vec<Value>| signals_of(&Fake::new(objects)).await[0].effect;
    let of_new_revision = crashing().owned_by("apps/v1", "ReplicaSet", "web-6e9");
    assert_eq!(effect(vec![web(0, 1), crashing()]).await, Effect::Down);
    assert_eq!(
        effect(vec![web(1, 2), crashing(), pod("web-5d8-b")]).await,
        Effect::Degraded
    );
    assert_eq!(
        effect(vec![web(1, 1), of_new_revision, pod("web-5d8-b")]).await,
        Effect::None
    );
}

#[tokio::test]
async fn a_symptom_ends_only_when_it_was_looked_for_and_is_not_there() {
    let service =
        |app: &str| object("Service", "web").with(json!({"spec": {"selector": {"app": app}}}));
    let fake = Fake::new([web(1, 1), pod("web-5d8-a"), service("wbe")]);
    let symptom = signals_of(&fake).await.remove(0).symptoms.remove(0);
    let look = async || presence(&fake.reader(), &symptom).await;

    // An edit that is wrong too starts the hold time again, and must not pass for a fix.
    fake.put(service("other").aged(1));
    assert!(matches!(look().await, Presence::Present(_)));
    fake.put(service("web"));
    assert_eq!(look().await, Presence::Gone);
    fake.forbid("Event");
    assert!(was_read(
        &watched(&fake).await.cache(),
        &symptom.subject,
        symptom.kind
    ));

    fake.forbid("Service");
    assert!(matches!(look().await, Presence::Unknown(_)));
    assert!(!was_read(
        &watched(&fake).await.cache(),
        &symptom.subject,
        symptom.kind
    ));
}
