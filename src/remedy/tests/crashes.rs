//! The store as a crash leaves it, and what the next process makes of that.

use super::recover::recover;
use super::*;
use crate::actions::StepState;
use crate::incident::{Attempt, Decision};

/// Scales to 3, and then takes the store back to just after the journal, and the cluster to `replicas`.
async fn interrupted(shop: &Shop, replicas: u32) -> Action {
    let action = shop.run(SCALE_UP).await;
    shop.edit("deploy/web", |web| {
        web["spec"]["replicas"] = replicas.into()
    })
    .await;
    shop.rewrite(&action, |action| {
        action.state = ActionState::Executing;
        action.record.attempt = Some(Attempt {
            intent: Intent::Apply,
            decision: action.decision.clone().unwrap(),
            fallback: ActionState::Proposed,
            step: 0,
            write: action.steps()[0].write.clone().unwrap(),
            alive_at: None,
        });
        action.record.steps[0].state = StepState::Pending;
    })
}

#[tokio::test]
async fn the_cluster_shows_what_became_of_an_interrupted_write() {
    for (replicas, state, undoes) in [
        (3, ActionState::Verifying, true),
        (2, ActionState::Proposed, false),
        (8, ActionState::Failed, false),
    ] {
        let shop = Shop::new("");
        let action = interrupted(&shop, replicas).await;
        let sent = shop.fake.requests().len();
        assert_eq!(recover(&shop.remedy).await.unwrap()[0].state, state);
        assert!(
            shop.fake.requests()[sent..]
                .iter()
                .all(|request| request.starts_with("GET "))
        );
        assert_eq!(shop.undo(&action).await.done, undoes);
    }
}

#[tokio::test]
async fn a_write_that_lands_late_is_adopted_and_not_repeated() {
    let shop = Shop::new("");
    let action = interrupted(&shop, 2).await;
    recover(&shop.remedy).await.unwrap();
    shop.edit("deploy/web", |web| web["spec"]["replicas"] = 3.into())
        .await;
    assert_eq!(
        shop.approve(&action).await.action.state,
        ActionState::Verifying
    );
    assert_eq!(shop.writes().len(), 1);
    assert!(shop.undo(&action).await.done);
}

#[tokio::test]
async fn it_stays_unknown_while_the_target_cannot_be_read() {
    let shop = Shop::new("");
    let action = interrupted(&shop, 3).await;
    shop.fake.forbid("Deployment");
    assert_eq!(
        recover(&shop.remedy).await.unwrap()[0].state,
        ActionState::Unknown
    );
    assert!(!shop.approve(&action).await.done);
}

#[tokio::test]
async fn an_interrupted_undo_is_found_out_too() {
    for (replicas, state) in [(2, ActionState::RolledBack), (3, ActionState::Verified)] {
        let shop = Shop::new("");
        shop.rewrite(&interrupted(&shop, replicas).await, |action| {
            action.record.steps[0].state = StepState::Written;
            action.record.attempt = Some(Attempt {
                intent: Intent::Undo,
                decision: Decision::default(),
                fallback: ActionState::Verified,
                step: 0,
                write: action.steps()[0]
                    .write
                    .as_ref()
                    .unwrap()
                    .reversed()
                    .unwrap(),
                alive_at: None,
            });
        });
        assert_eq!(recover(&shop.remedy).await.unwrap()[0].state, state);
    }
}

#[tokio::test]
async fn a_live_processes_write_is_left_alone_and_no_journal_means_no_write() {
    let folder = tempfile::tempdir().unwrap();
    let open = || Store::open(folder.path()).unwrap().for_cluster("fake");
    let mut shop = Shop::new("");
    shop.remedy.store = open();
    let pending = shop.propose("restart_pod pod/web-a").await;
    interrupted(&shop, 2).await;
    let other_process = open().try_turn().unwrap().unwrap();
    assert_eq!(recover(&shop.remedy).await.unwrap(), []);
    drop(other_process);

    std::fs::remove_file(folder.path().join("lock")).unwrap();
    std::fs::create_dir(folder.path().join("lock")).unwrap();
    shop.remedy.store = open();
    let refused = shop.remedy.approve(pending.id, Approver::Person).await;
    assert!(
        matches!(refused, Err(Error::Store(store::Error::NoJournal(_)))),
        "{refused:?}"
    );
    assert_eq!(shop.writes().len(), 1);
}

#[tokio::test]
async fn a_write_that_landed_says_so_when_the_store_cannot_take_its_record() {
    let folder = tempfile::tempdir().unwrap();
    let mut shop = Shop::new("");
    shop.remedy.store = Store::open(folder.path()).unwrap().for_cluster("fake");
    let action = shop.propose(SCALE_UP).await;
    let database = rusqlite::Connection::open(folder.path().join("watchstand.db")).unwrap();
    let full = "CREATE TRIGGER full BEFORE UPDATE ON actions WHEN NEW.state = 'verifying' BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END";
    database.execute_batch(full).unwrap();
    let error = shop
        .remedy
        .approve(action.id, Approver::Person)
        .await
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with("scale_workload Deployment/web replicas=3 WAS WRITTEN")
            && error.contains("disk is full"),
        "{error}"
    );

    database.execute_batch("DROP TRIGGER full").unwrap();
    assert_eq!(
        recover(&shop.remedy).await.unwrap()[0].state,
        ActionState::Verifying
    );
    assert!(shop.undo(&action).await.done);
    assert_eq!(shop.writes().len(), 2);
}

#[tokio::test]
async fn an_action_journalled_in_format_1_is_undone() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("watchstand.db"),
        include_bytes!("../../../tests/fixtures/formats/store-1.db"),
    )
    .unwrap();
    let mut shop = Shop::new("");
    shop.remedy.store = Store::open(folder.path())
        .unwrap()
        .for_cluster("8b1ad5a3c5c18ace");
    let mut cart = shop.get("deploy/web").await;
    cart["metadata"] = json!({"name": "cart", "namespace": "checkout", "uid": "bb559d12-a44f-4cbb-95d6-d48e8a02e0a3"});
    cart["spec"]["template"]["spec"]["containers"][0]["env"] =
        json!([{"name": "POOL_SIZE", "value": "20"}]);
    shop.fake.put(cart);
    let undone = shop.remedy.undo(1, Approver::Person).await.unwrap();
    assert!(undone.done, "{}", undone.message);
    let cart = shop
        .fake
        .reader()
        .get("Deployment", "checkout", "cart")
        .await
        .unwrap();
    assert_eq!(
        cart.text("/spec/template/spec/containers/0/env/0/value"),
        "2O"
    );
}
