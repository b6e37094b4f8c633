//! Each gate through the real fact gatherer: quiet on a calm cluster, and firing on its own cause.

use super::*;

/// Each gate that speaks up in auto mode, with a `!` if it denies.
async fn reasons(shop: &Shop, words: &str) -> String {
    let action = shop.propose(words).await;
    let always = |code: &str| {
        matches!(code, "mode" | "irreversible")
            || (code == "risk_tier" && !words.starts_with("scale"))
    };
    let spoken = action.ruling.reasons().filter(|gate| !always(&gate.code));
    spoken
        .map(|gate| {
            format!(
                "{}{}",
                gate.code,
                if gate.verdict == Verdict::Deny {
                    "!"
                } else {
                    ""
                }
            )
        })
        .collect::<Vec<_>>()
        .join(" ")
}

const RESTART: &str = "restart_pod pod/web-a";
const ROLLBACK: &str = "rollback_deployment deploy/web";

#[tokio::test]
async fn a_calm_cluster_trips_no_gate() {
    let shop = Shop::new(AUTO);
    for words in [RESTART, ROLLBACK, SCALE_UP] {
        assert_eq!(reasons(&shop, words).await, "", "{words}");
    }
    assert_eq!(shop.propose(SCALE_UP).await.ruling.verdict, Verdict::Allow);
}

#[tokio::test]
async fn a_protected_label_anywhere_around_the_target_denies() {
    for labelled in ["pod/web-a", "deploy/web", "ns/shop"] {
        let shop = Shop::new(AUTO);
        shop.fake
            .put(json!({"kind": "Namespace", "metadata": {"name": "shop"}}));
        shop.edit(labelled, |object| {
            object["metadata"]["labels"]["watchstand.dev/protected"] = "".into()
        })
        .await;
        assert_eq!(reasons(&shop, RESTART).await, "scope!", "{labelled}");
    }
}

#[tokio::test]
async fn a_change_that_cannot_be_made_says_what_can() {
    let shop = Shop::new(AUTO);
    shop.fake.put(object("Pod", "bare", None, json!({})));
    shop.fake.put(object(
        "Deployment",
        "other",
        None,
        json!({"spec": {"replicas": 1}}),
    ));
    for (words, why) in [
        (
            "set_image deploy/web container=ap image=app:1",
            "choose one of app",
        ),
        (
            "set_image deploy/web container=app image=evil:1",
            "not in the workload's revision history",
        ),
        (
            "rollback_deployment deploy/web revision=8",
            "choose one of 1, 2",
        ),
        ("scale_workload deploy/web replicas=2", "nothing to do"),
        (
            "scale_workload deploy/other replicas=2",
            "neither the incident's workload",
        ),
        (
            "scale_workload deploy/absent replicas=2",
            "could not be read",
        ),
        (
            "silence_alert deploy/web duration=1h",
            "telemetry.alertmanager.url",
        ),
        ("delete_job deploy/web", "aim it at a Job"),
    ] {
        let action = shop.propose(words).await;
        assert!(
            action.state == ActionState::Denied && action.outcome.contains(why),
            "{words}: {}",
            action.outcome
        );
    }
    let bare = shop
        .propose_as(
            "restart_pod pod/bare",
            Origin::Operator {
                reason: "why".into(),
            },
        )
        .await;
    assert!(
        bare.outcome.contains("no controller owns"),
        "{}",
        bare.outcome
    );
}

#[tokio::test]
async fn the_last_ready_replica_is_kept_and_a_crash_loop_does_not_count_as_one() {
    let shop = Shop::new(AUTO);
    shop.fake.put(pod("web-b", 2, None));
    assert_eq!(reasons(&shop, RESTART).await, "blast_radius!");
    let mut between_crashes = crash_looping(pod("web-a", 2, Some(1)));
    between_crashes["spec"]["containers"] = json!([{"name": "app"}]);
    shop.fake.put(between_crashes);
    assert_eq!(reasons(&shop, RESTART).await, "");
}

#[tokio::test]
async fn only_a_rollout_that_is_making_progress_blocks_and_a_rollback_spares_the_good_pods() {
    let shop = Shop::new(&format!("max_ready_pods = 1\n{AUTO}"));
    assert_eq!(reasons(&shop, ROLLBACK).await, "blast_radius!");
    shop.edit("deploy/web", |web| {
        (web["status"]["replicas"], web["status"]["updatedReplicas"]) = (3.into(), 1.into())
    })
    .await;
    for name in ["web-a", "web-b"] {
        shop.fake.put(pod(name, 1, Some(600)));
    }
    let mut overdue = pod("web-new", 2, None);
    overdue["metadata"]["creationTimestamp"] = json!(ago(61));
    overdue["status"]["conditions"][1]["lastTransitionTime"] = json!(ago(61));
    overdue["status"]["containerStatuses"][0]["state"]["running"]["startedAt"] = json!(ago(61));
    let mut pulling = pod("web-new", 2, None);
    pulling["status"]["containerStatuses"][0]["state"] =
        json!({"waiting": {"reason": "ErrImagePull"}});
    let mut slow_by_design = overdue.clone();
    slow_by_design["spec"]["containers"][0]["startupProbe"] = json!({"failureThreshold": 30});
    for (new_pod, expected) in [
        (pod("web-new", 2, None), "rollout_in_flight!"),
        (slow_by_design, "rollout_in_flight!"),
        (overdue, ""),
        (pulling, ""),
        (crashed(pod("web-new", 2, Some(20))), ""),
        (crashed(pod("web-new", 2, None)), ""),
    ] {
        shop.fake.put(new_pod);
        assert_eq!(reasons(&shop, ROLLBACK).await, expected);
    }
}

#[tokio::test]
async fn budgets_autoscalers_and_dead_nodes_are_seen() {
    let shop = Shop::new(AUTO);
    let budget = |app: &str, allowed: u32| {
        object(
            "PodDisruptionBudget",
            "b",
            None,
            json!({"spec": {"selector": {"matchLabels": {"app": app}}}, "status": {"disruptionsAllowed": allowed}}),
        )
    };
    for (budget, expected) in [
        (budget("web", 0), "disruption_budget!"),
        (budget("db", 0), ""),
        (budget("web", 1), ""),
    ] {
        shop.fake.put(budget);
        assert_eq!(reasons(&shop, RESTART).await, expected);
    }
    shop.fake.put(object(
        "HorizontalPodAutoscaler",
        "h",
        None,
        json!({"spec": {"scaleTargetRef": {"kind": "Deployment", "name": "web"}}}),
    ));
    assert_eq!(reasons(&shop, SCALE_UP).await, "another_owner");
    assert_eq!(reasons(&shop, ROLLBACK).await, "");

    let shop = Shop::new(AUTO);
    shop.fake.put(node("n2", "True"));
    shop.fake.put(node("n3", "Unknown"));
    assert_eq!(reasons(&shop, SCALE_UP).await, "wide_outage");
}

#[tokio::test]
async fn a_wider_fact_that_cannot_be_read_needs_approval_and_the_pods_deny() {
    for (kind, words, expected) in [
        ("Node", SCALE_UP, "wide_outage"),
        ("Event", SCALE_UP, "cooldown"),
        ("Namespace", SCALE_UP, "scope"),
        ("HorizontalPodAutoscaler", SCALE_UP, "another_owner"),
        ("PodDisruptionBudget", RESTART, "disruption_budget"),
        ("Pod", ROLLBACK, "blast_radius!"),
    ] {
        let shop = Shop::new(AUTO);
        shop.fake.forbid(kind);
        assert_eq!(reasons(&shop, words).await, expected, "{kind}");
    }
}

#[tokio::test]
async fn a_cooldown_counts_another_operators_event_on_another_pod() {
    let mut shop = Shop::new(AUTO);
    shop.run("restart_pod pod/web-b").await;
    shop.fake.put(pod("web-c", 2, Some(600)));
    shop.remedy = operator(&shop.fake, AUTO);
    assert_eq!(reasons(&shop, RESTART).await, "cooldown!");
    assert_eq!(reasons(&shop, SCALE_UP).await, "");
}

#[tokio::test]
async fn a_denial_lifts_with_its_cause() {
    let shop = Shop::new("cooldown = '0'");
    shop.remedy.store.set_stopped(true).unwrap();
    let action = shop.propose(SCALE_UP).await;
    assert_eq!(
        shop.approve(&action).await.action.state,
        ActionState::Denied
    );
    shop.remedy.store.set_stopped(false).unwrap();
    assert_eq!(
        shop.remedy.reconsider(action.id).await.unwrap().state,
        ActionState::Proposed
    );

    for seconds in [300, 200, 100] {
        let restart = shop.run("rollout_restart deploy/web").await;
        shop.rewrite(&restart, |restart| {
            (restart.proposed_at, restart.executed_at) = (ago(seconds + 1), Some(ago(seconds)))
        });
        shop.edit("deploy/web", |web| {
            (web["spec"]["template"], web["status"]["observedGeneration"]) =
                (template("app:2"), 99.into())
        })
        .await;
    }
    assert_eq!(shop.remedy.quarantines().unwrap(), []);
    let fourth = shop.propose("rollout_restart deploy/web").await;
    assert!(
        fourth
            .outcome
            .contains("quarantine --lift Deployment/web -n shop"),
        "{}",
        fourth.outcome
    );
    assert_eq!(shop.remedy.quarantines().unwrap().len(), 1);
    assert_eq!(reasons(&shop, SCALE_UP).await, "quarantine! budget");
    assert!(
        shop.remedy.lift(&fourth.workload).unwrap() && !shop.remedy.lift(&fourth.workload).unwrap()
    );
    assert!(shop.approve(&fourth).await.done);
}

#[tokio::test]
async fn revisions_that_cannot_be_read_deny_a_rollback_and_do_not_void_it() {
    let shop = Shop::new("");
    let action = shop.propose("rollback_deployment deploy/web").await;
    shop.fake.forbid("ReplicaSet");
    assert_eq!(
        shop.approve(&action).await.action.state,
        ActionState::Denied
    );
    assert_eq!(shop.writes(), Vec::<String>::new());
}
