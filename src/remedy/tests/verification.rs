//! What each check makes of what it sees, and when.

use super::*;
use crate::incident::ActionState::{Failed, RolledBack, Verified, Verifying};

impl Shop {
    /// Checks the action as if it had been written this many seconds ago, with its controller up to date.
    pub async fn check_after(&self, action: &Action, seconds: i64) -> Action {
        self.edit("deploy/web", |web| {
            web["status"]["observedGeneration"] = web["metadata"]["generation"].clone()
        })
        .await;
        let aged = self.rewrite(action, |action| {
            let shift = action
                .executed_at
                .replace(ago(seconds))
                .unwrap()
                .duration_since(ago(seconds));
            action.checks.iter_mut().for_each(|check| check.at -= shift);
            action
                .record
                .settled_at
                .iter_mut()
                .for_each(|at| *at -= shift);
        });
        verify::check(&self.remedy, aged.clone())
            .await
            .unwrap()
            .unwrap_or(aged)
    }
}

#[tokio::test]
async fn it_is_verified_once_stable_and_checked_again_at_each_time() {
    let shop = Shop::new("");
    let action = shop.run(SCALE_UP).await;
    for (seconds, ready_for, state, checks) in [
        (5, None, Verifying, 0),
        (25, Some(20), Verifying, 0),
        (35, Some(30), Verified, 1),
        (50, Some(45), Verified, 1),
        (60, Some(55), Verified, 2),
        (299, Some(290), Verified, 2),
        (300, Some(290), Verified, 3),
    ] {
        shop.fake.put(pod("web-c", 2, ready_for));
        let checked = shop.check_after(&action, seconds).await;
        assert_eq!(
            (checked.state, checked.checks.len(), checked.awaits_checks()),
            (state, checks, true),
            "{seconds}"
        );
    }
    assert!(!shop.check_after(&action, 900).await.is_in_progress());
}

#[tokio::test]
async fn a_crash_after_a_good_look_is_a_failure_though_the_pod_is_ready_again() {
    let shop = Shop::new("");
    let action = shop.run("restart_pod pod/web-a").await;
    shop.fake.put(pod("web-c", 2, Some(40)));
    assert_eq!(shop.check_after(&action, 45).await.state, Verified);
    shop.fake.put(crashed(pod("web-c", 2, Some(40))));
    let checked = shop.check_after(&action, 100).await;
    assert!(
        checked.state == Failed && checked.outcome.contains("web-c crashed"),
        "{}",
        checked.outcome
    );
}

#[tokio::test]
async fn a_slow_start_is_reported_at_the_first_check_and_fails_only_at_the_last() {
    let shop = Shop::new("");
    let action = shop.run(SCALE_UP).await;
    shop.fake.put(pod("web-c", 2, None));
    let first = shop.check_after(&action, 60).await;
    assert_eq!(
        (first.state, first.checks[0].seen.as_str()),
        (Verifying, "not yet: 2 of 3 pods Ready; web-c is not Ready")
    );
    shop.rewrite(&action, |action| action.executed_at = Some(ago(331)));
    assert_eq!(
        shop.remedy.verdict(action.id).await.unwrap().state,
        Verifying
    );
    let last = shop.check_after(&action, 900).await;
    assert!(
        last.state == Failed && last.outcome.contains("watchstand rollback"),
        "{}",
        last.outcome
    );
    assert_eq!(shop.remedy.run_due_writes().await.unwrap(), []);
}

#[tokio::test]
async fn old_pods_that_are_still_ready_do_not_verify_a_new_template() {
    let shop = Shop::new("");
    let action = shop
        .run("set_image deploy/web container=app image=app:9")
        .await;
    shop.edit("deploy/web", |web| {
        web["status"]["updatedReplicas"] = 0.into()
    })
    .await;
    assert_eq!(shop.check_after(&action, 59).await.state, Verifying);
}

#[tokio::test]
async fn a_revert_fails_the_action_and_a_later_change_only_ends_its_checks() {
    for (replicas, state) in [(2, Failed), (7, Verified)] {
        let shop = Shop::new("");
        let action = shop.run(SCALE_UP).await;
        shop.fake.put(pod("web-c", 2, Some(40)));
        shop.check_after(&action, 45).await;
        shop.edit("deploy/web", |web| {
            web["spec"]["replicas"] = replicas.into()
        })
        .await;
        let checked = shop.check_after(&action, 50).await;
        assert_eq!((checked.state, checked.awaits_checks()), (state, false));
    }
}

#[tokio::test]
async fn what_cannot_be_read_is_neither_verified_nor_failed() {
    let shop = Shop::new("");
    let action = shop.run(SCALE_UP).await;
    shop.fake.forbid("Pod");
    let checked = shop.check_after(&action, 900).await;
    assert!(
        checked.state == Verifying && checked.outcome.contains("could not be read"),
        "{}",
        checked.outcome
    );
}

#[tokio::test]
async fn a_failed_automatic_action_is_undone_unless_it_is_a_rollback_or_long_past() {
    for (words, seconds, state) in [
        (SCALE_UP, 10, RolledBack),
        ("rollback_deployment deploy/web", 10, Failed),
        (SCALE_UP, 9000, Failed),
    ] {
        let shop = Shop::new(AUTO);
        let action = shop.propose(words).await;
        let decided = shop
            .remedy
            .approve(action.id, Approver::Policy)
            .await
            .unwrap();
        assert!(decided.done, "{}", decided.message);
        shop.fake.put(crashed(pod("web-c", 2, None)));
        assert_eq!(shop.check_after(&action, seconds).await.state, Failed);
        shop.remedy.run_due_writes().await.unwrap();
        let action = shop.remedy.store.action(action.id).unwrap();
        assert_eq!(
            (action.state, action.is_in_progress()),
            (state, false),
            "{words}"
        );
    }
}

#[tokio::test]
async fn a_failure_that_was_recorded_long_ago_is_not_undone_by_a_later_start() {
    let shop = Shop::new(AUTO);
    let action = shop.propose(SCALE_UP).await;
    shop.remedy
        .approve(action.id, Approver::Policy)
        .await
        .unwrap();
    shop.fake.put(crashed(pod("web-c", 2, None)));
    assert!(shop.check_after(&action, 10).await.awaits_automatic_undo());
    shop.rewrite(&action, |action| action.executed_at = Some(ago(9000)));
    shop.remedy.run_due_writes().await.unwrap();
    assert_eq!(shop.get("deploy/web").await["spec"]["replicas"], 3);
}
