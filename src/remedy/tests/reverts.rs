//! `revert_change`, on entries of the history.

use super::edits::service;
use super::*;
use crate::incident::ObjectChange;
use crate::k8s::{FieldChange, fields};
use crate::store::NewChange;

impl Shop {
    /// Records a change made so many seconds ago, and gives the words that revert it.
    fn recorded(&self, target: &str, seconds: i64, exact: Option<Vec<FieldChange>>) -> String {
        let shown = ObjectChange {
            at: ago(seconds),
            target: Target::parse(target, "shop").unwrap(),
            ..ObjectChange::default()
        };
        let change = NewChange {
            key: format!("{target} {seconds}"),
            shown,
            exact,
        };
        format!(
            "revert_change {target} change={}",
            self.remedy.store.save_changes(vec![change]).unwrap()[0].id
        )
    }
}

fn pool(before: &str) -> Option<Vec<FieldChange>> {
    Some(fields::between(
        &json!({"data": {"POOL": before}}),
        &json!({"data": {"POOL": "many"}}),
    ))
}

fn whole(before: Option<Value>, after: Option<Value>) -> Option<Vec<FieldChange>> {
    Some(vec![FieldChange {
        path: String::new(),
        before,
        after,
    }])
}

#[tokio::test]
async fn it_restarts_only_the_pods_that_started_with_the_wrong_value() {
    for (changed, restarts) in [(900, true), (60, false)] {
        let shop = Shop::new("").with_settings().await;
        let action = shop
            .run(&shop.recorded("cm/settings", changed, pool("20")))
            .await;
        assert_eq!(steps(&action).contains("rollout_restart"), restarts);
        assert_eq!(shop.get("cm/settings").await["data"]["POOL"], "20");
        assert!(shop.undo(&action).await.done);
        assert_eq!(shop.get("cm/settings").await["data"]["POOL"], "many");
    }
}

#[tokio::test]
async fn a_deleted_service_comes_back_and_a_new_policy_goes() {
    let shop = Shop::new("");
    shop.fake.put(service());
    let deleted = shop.get("svc/web").await;
    shop.fake.remove(&deleted);
    let words = shop.recorded("svc/web", 60, whole(Some(deleted.clone()), None));
    let (late, action) = (shop.own(&words).await, shop.run(&words).await);
    assert_eq!(shop.get("svc/web").await["spec"], deleted["spec"]);
    assert_eq!(shop.approve(&late).await.action.state, ActionState::Expired);
    assert_eq!(
        shop.remedy.verdict(action.id).await.unwrap().state,
        ActionState::Verified
    );
    assert!(shop.undo(&action).await.done);
    assert!(
        shop.fake
            .reader()
            .get("Service", "shop", "web")
            .await
            .is_err()
    );

    shop.fake.put(object(
        "NetworkPolicy",
        "deny",
        None,
        json!({"spec": {"podSelector": {}}}),
    ));
    let created = shop.get("netpol/deny").await;
    let action = shop
        .run(&shop.recorded("netpol/deny", 60, whole(None, Some(created.clone()))))
        .await;
    assert!(
        shop.fake
            .reader()
            .get("NetworkPolicy", "shop", "deny")
            .await
            .is_err()
    );
    assert!(shop.undo(&action).await.done);
    assert_eq!(shop.get("netpol/deny").await["spec"], created["spec"]);
}

#[tokio::test]
async fn what_cannot_be_put_back_exactly_is_refused() {
    let shop = Shop::new("").with_settings().await;
    let later = Some(fields::between(
        &json!({"data": {"POOL": "1"}}),
        &json!({"data": {"POOL": "2"}}),
    ));
    let web = Some(shop.get("deploy/web").await);
    for (words, why) in [
        (
            "revert_change cm/settings change=99".to_owned(),
            "no change 99",
        ),
        (shop.recorded("cm/settings", 1, None), "not known"),
        (
            shop.recorded("cm/settings", 2, pool("<REDACTED>")),
            "a masked value is never written",
        ),
        (
            shop.recorded("cm/settings", 3, later),
            r#"data.POOL from "2" to "many"; revert that change first"#,
        ),
        (
            shop.recorded("deploy/web", 4, whole(None, web.clone())),
            "stop Deployment/web in another way",
        ),
        (
            shop.recorded("deploy/gone", 5, whole(web, None)),
            "deploy it again",
        ),
    ] {
        let action = shop.own(&words).await;
        assert!(
            action.state == ActionState::Denied && action.outcome.contains(why),
            "{words}: {}",
            action.outcome
        );
    }
}
