//! Previews, writes and undo.

use super::*;

fn cron_job() -> Value {
    object(
        "CronJob",
        "nightly",
        None,
        json!({"spec": {"suspend": false, "jobTemplate": {"spec": {"template": template("app:1")}}}}),
    )
}

#[tokio::test]
async fn every_patch_shows_its_change_and_its_undo_restores_the_spec() {
    for (words, shown, command) in [
        (
            SCALE_UP,
            "- spec.replicas: 2\n+ spec.replicas: 3",
            "scale deployment/web --replicas=3",
        ),
        (
            "rollback_deployment deploy/web",
            "+ spec.template.spec.containers[app].image: app:1",
            "rollout undo deployment/web --to-revision=1",
        ),
        (
            "set_image deploy/web container=app image=app:9",
            "image: app:9",
            "set image deployment/web app=app:9",
        ),
        (
            "set_resources deploy/web container=app memory_limit=1Gi",
            "resources.limits.memory: 1Gi",
            "-c app --limits=memory=1Gi",
        ),
        (
            "set_image cj/nightly container=app image=app:9",
            "+ spec.jobTemplate.spec.template",
            "set image cronjob/nightly",
        ),
        (
            "suspend_cronjob cj/nightly",
            "+ spec.suspend: true",
            r#""path":"/spec/suspend""#,
        ),
        (
            "cordon_node node/n1",
            "+ spec.unschedulable: true",
            "kubectl --context fake cordon n1",
        ),
    ] {
        let shop = Shop::new("");
        shop.fake.put(cron_job());
        let target = words.split(' ').nth(1).unwrap();
        let before = shop.get(target).await;

        let action = shop
            .propose_as(
                words,
                Origin::Operator {
                    reason: "testing".into(),
                },
            )
            .await;
        let review = shop.remedy.review(action.id, Intent::Apply).await.unwrap();
        assert!(
            review.diff.contains(shown) && review.command.contains(command),
            "{}\n{}",
            review.diff,
            review.command
        );
        assert!(
            review.dry_run.is_ok() && shop.writes().is_empty(),
            "{review:?}"
        );

        assert!(shop.approve(&action).await.done, "{words}");
        assert_ne!(shop.get(target).await["spec"], before["spec"], "{words}");
        assert_eq!(
            shop.undo(&action).await.action.state,
            ActionState::RolledBack
        );
        assert_eq!(shop.get(target).await["spec"], before["spec"], "{words}");
        assert!(!shop.approve(&action).await.done && !shop.undo(&action).await.done);
        assert_eq!(shop.writes().len(), 2, "{words}");
    }
}

#[tokio::test]
async fn proposing_checking_and_refusing_send_only_gets() {
    let shop = Shop::new("");
    let action = shop.propose("restart_pod pod/web-a").await;
    assert_eq!(
        (action.state, action.workload.to_string()),
        (ActionState::Proposed, "Deployment/web".into())
    );
    shop.remedy.reconsider(action.id).await.unwrap();
    shop.remedy.run_due_checks().await.unwrap();
    shop.remedy.refuse(action.id, "not now").unwrap();
    assert!(!shop.approve(&action).await.done);
    assert!(
        shop.fake
            .requests()
            .iter()
            .all(|request| request.starts_with("GET "))
    );
}

#[tokio::test]
async fn observe_mode_sends_only_gets_and_dry_run_mode_writes_nothing() {
    let shop = Shop::new("mode = 'observe'");
    let action = shop.propose(SCALE_UP).await;
    assert!(
        shop.remedy
            .review(action.id, Intent::Apply)
            .await
            .unwrap()
            .dry_run
            .is_err()
    );
    assert_eq!(
        shop.approve(&action).await.action.state,
        ActionState::Denied
    );
    assert!(
        shop.remedy.writer.is_none()
            && shop
                .fake
                .requests()
                .iter()
                .all(|request| request.starts_with("GET "))
    );

    let shop = Shop::new("mode = 'dry-run'");
    let decided = shop
        .approve(&shop.propose("restart_pod pod/web-a").await)
        .await;
    assert_eq!(
        (decided.done, decided.action.state),
        (true, ActionState::DryRun)
    );
    assert!(
        shop.fake.requests().last().unwrap().ends_with("dryRun=All") && shop.writes().is_empty()
    );
    shop.get("pod/web-a").await;
}

#[tokio::test]
async fn a_changed_replaced_or_old_target_voids_the_approval_and_a_new_status_does_not() {
    for (pointer, state) in [
        (
            "/spec/template/spec/containers/0/image",
            ActionState::Expired,
        ),
        ("/metadata/uid", ActionState::Expired),
        ("/metadata/resourceVersion", ActionState::Verifying),
    ] {
        let shop = Shop::new("");
        let action = shop.propose(SCALE_UP).await;
        shop.edit("deploy/web", |web| {
            *web.pointer_mut(pointer).unwrap() = "7".into()
        })
        .await;
        assert_eq!(shop.approve(&action).await.action.state, state, "{pointer}");
        assert_eq!(shop.writes().is_empty(), state == ActionState::Expired);
    }
    let shop = Shop::new("");
    let action = shop.rewrite(&shop.propose(SCALE_UP).await, |action| {
        action.proposed_at = ago(3600)
    });
    assert_eq!(
        shop.approve(&action).await.action.state,
        ActionState::Expired
    );
}

#[tokio::test]
async fn an_undo_keeps_other_changes_and_refuses_to_overwrite_one() {
    let shop = Shop::new("");
    let action = shop.run(SCALE_UP).await;
    shop.edit("deploy/web", |web| web["spec"]["replicas"] = 5.into())
        .await;
    let refused = shop.undo(&action).await;
    assert!(
        !refused.done && refused.message.contains("spec.replicas from 3 to 5"),
        "{}",
        refused.message
    );

    shop.edit("deploy/web", |web| {
        (web["spec"]["replicas"], web["spec"]["minReadySeconds"]) = (3.into(), 9.into())
    })
    .await;
    assert!(shop.undo(&action).await.done);
    let web = shop.get("deploy/web").await;
    assert_eq!(
        (web.int("/spec/replicas"), web.int("/spec/minReadySeconds")),
        (Some(2), Some(9))
    );
}

#[tokio::test]
async fn a_secret_in_the_prior_state_is_restored_exactly_and_never_shown() {
    let shop = Shop::new("");
    let env = json!([{"name": "DB_PASSWORD", "value": "plum-kettle-42"}]);
    shop.edit("deploy/web", |web| {
        web["spec"]["template"]["spec"]["containers"][0]["env"] = env.clone()
    })
    .await;
    let action = shop
        .propose("rollback_deployment deploy/web revision=1")
        .await;
    for intent in [Intent::Apply, Intent::Undo] {
        let review = shop.remedy.review(action.id, intent).await.unwrap();
        let shown = format!(
            "{} {} {:?} {:?}",
            review.diff, review.command, review.risks, review.ruling
        );
        assert!(
            shown.contains("DB_PASSWORD") && !shown.contains("plum-kettle"),
            "{shown}"
        );
        assert_eq!(review.command.starts_with('#'), intent == Intent::Undo);
        let decided = if intent == Intent::Apply {
            shop.approve(&action).await
        } else {
            shop.undo(&action).await
        };
        assert!(decided.done, "{}", decided.message);
    }
    assert_eq!(
        shop.get("deploy/web")
            .await
            .at("/spec/template/spec/containers/0/env"),
        &env
    );
}

#[tokio::test]
async fn simultaneous_approvals_write_once() {
    let shop = Shop::new("");
    let action = shop.propose("rollout_restart deploy/web").await;
    let decided = futures::future::join_all((0..6).map(|_| shop.approve(&action))).await;
    assert_eq!(
        (
            decided.iter().filter(|decided| decided.done).count(),
            shop.writes().len()
        ),
        (1, 1)
    );
    assert!(
        shop.undo(&action)
            .await
            .message
            .contains("cannot be undone")
    );
}

#[tokio::test]
async fn a_rollback_restores_the_change_cause_of_its_revision() {
    const CAUSE: &str = "kubernetes.io/change-cause";
    let shop = Shop::new("");
    shop.edit("rs/web-r1", |set| {
        set["metadata"]["annotations"][CAUSE] = "release 1".into()
    })
    .await;
    shop.edit("deploy/web", |web| {
        web["metadata"]["annotations"] = json!({CAUSE: "release 2"})
    })
    .await;
    let action = shop.run("rollback_deployment deploy/web").await;
    assert_eq!(
        shop.get("deploy/web").await["metadata"]["annotations"][CAUSE],
        "release 1"
    );
    assert!(shop.undo(&action).await.done);
    assert_eq!(
        shop.get("deploy/web").await["metadata"]["annotations"][CAUSE],
        "release 2"
    );
}

#[tokio::test]
async fn the_review_of_a_pods_replacement_names_what_is_lost() {
    for (path, level) in [("/tmp", Tier::Low), ("/data", Tier::High)] {
        let shop = Shop::new("");
        shop.edit("pod/web-a", |pod| {
            pod["spec"]["volumes"] = json!([{"name": "files", "emptyDir": {}}]);
            let app = &mut pod["spec"]["containers"][0];
            app["volumeMounts"] = json!([{"name": "files", "mountPath": path}]);
            app["env"] = json!([{"name": "PGDATA", "value": "/data/pg"}]);
        })
        .await;
        for words in [
            "restart_pod pod/web-a",
            "rollout_restart deploy/web",
            "rollback_deployment deploy/web",
        ] {
            let review = shop
                .remedy
                .review(shop.propose(words).await.id, Intent::Apply)
                .await
                .unwrap();
            let named = format!("everything in the emptyDir files (at {path})");
            assert!(
                review
                    .risks
                    .iter()
                    .any(|it| it.level == level && it.description.contains(&named)),
                "{words}: {:?}",
                review.risks
            );
        }
    }
}

#[tokio::test]
async fn a_cron_job_runs_once_and_is_judged_by_its_job() {
    for (end, state) in [
        ("Complete", ActionState::Verified),
        ("Failed", ActionState::Failed),
    ] {
        let shop = Shop::new("");
        shop.fake.put(cron_job());
        let action = shop.run("run_cronjob cj/nightly").await;
        assert!(!shop.approve(&action).await.done && !shop.undo(&action).await.done);
        let mut jobs = shop
            .fake
            .reader()
            .list("Job", Some("shop"), &Default::default())
            .await
            .unwrap();
        let mut job = jobs.remove(0);
        assert!(jobs.is_empty() && job.text("/metadata/ownerReferences/0/name") == "nightly");
        job["status"] = json!({"conditions": [{"type": end, "status": "True"}]});
        shop.fake.put(job);
        assert_eq!(shop.remedy.verdict(action.id).await.unwrap().state, state);
    }
}

#[tokio::test]
async fn what_was_stopped_is_started_again_and_the_undo_stops_it() {
    for (words, field) in [
        ("resume_cronjob cj/nightly", "suspend"),
        ("uncordon_node node/n1", "unschedulable"),
    ] {
        let (shop, target) = (Shop::new(""), words.split(' ').nth(1).unwrap());
        shop.fake.put(cron_job());
        assert!(shop.own(words).await.outcome.contains("nothing to do"));
        shop.edit(target, |it| it["spec"][field] = true.into())
            .await;
        let action = shop.run(words).await;
        assert_ne!(shop.get(target).await["spec"][field], true);
        assert!(shop.undo(&action).await.done);
        assert_eq!(shop.get(target).await["spec"][field], true);
    }
}
