//! Fixes to what Helm, Argo CD or Flux manages.

use super::*;

const ROLLBACK: &str = "rollback_deployment deploy/web";

fn custom(api_version: &str, kind: &str, name: &str, mut rest: Value) -> Value {
    rest["apiVersion"] = api_version.into();
    object(kind, name, None, rest)
}

fn application(name: &str, automated: Value, owns: (&str, &str)) -> Value {
    let spec = json!({"source": {"repoURL": "https://git.example.test/shop.git", "path": "prod"}, "syncPolicy": {"automated": automated}});
    let status = json!({"sync": {"revision": "4f2a"}, "resources": [{"kind": owns.0, "name": owns.1, "namespace": "shop"}]});
    custom(
        "argoproj.io/v1alpha1",
        "Application",
        name,
        json!({"spec": spec, "status": status}),
    )
}

fn tracked_by(name: &str) -> Value {
    json!({"argocd.argoproj.io/tracking-id": format!("{name}:apps/Deployment:shop/web")})
}

impl Shop {
    async fn under_argo(self, automated: Value) -> Self {
        self.fake
            .put(application("shop", automated, ("Deployment", "web")));
        self.edit("deploy/web", |web| {
            web["metadata"]["annotations"] = tracked_by("shop")
        })
        .await;
        self
    }

    fn paused(&self) -> Vec<String> {
        self.remedy
            .paused_syncs()
            .unwrap()
            .into_iter()
            .map(|it| it.sync.name)
            .collect()
    }
}

fn owner_gate(action: &Action) -> &str {
    &action
        .ruling
        .gates
        .iter()
        .find(|gate| gate.code == "another_owner")
        .unwrap()
        .message
}

#[tokio::test]
async fn a_self_healing_application_is_paused_first_and_listed_until_it_is_resumed() {
    let policy = json!({"selfHeal": true, "prune": true});
    let shop = Shop::new("").under_argo(policy.clone()).await;
    let action = shop.propose(ROLLBACK).await;
    assert_eq!(
        steps(&action),
        "pause_sync Application/shop, rollback_deployment Deployment/web"
    );
    assert!(
        owner_gate(&action).contains(
            "(https://git.example.test/shop.git prod at 4f2a) would revert this within seconds"
        ),
        "{}",
        owner_gate(&action)
    );
    let lasting = shop
        .remedy
        .review(action.id, Intent::Apply)
        .await
        .unwrap()
        .lasting_fix
        .unwrap();
    assert!(
        lasting.contains("revert the commit") && lasting.contains("app:1"),
        "{lasting}"
    );

    assert!(shop.approve(&action).await.done);
    assert_eq!(shop.paused(), ["shop"]);
    let resume = shop.own("resume_sync Application/shop").await;
    let review = shop.remedy.review(resume.id, Intent::Apply).await.unwrap();
    assert!(
        review.needs_typed_name() && review.risks[0].description.starts_with("Git is unchanged"),
        "{review:?}"
    );
    shop.edit("Application/shop", |it| {
        it["status"]["sync"]["revision"] = "77c1".into()
    })
    .await;
    assert!(
        !shop
            .remedy
            .review(resume.id, Intent::Apply)
            .await
            .unwrap()
            .needs_typed_name()
    );

    assert!(shop.approve(&resume).await.done);
    assert_eq!(
        shop.get("Application/shop").await["spec"]["syncPolicy"]["automated"],
        policy
    );
    assert_eq!(shop.paused(), [""; 0]);
    assert!(
        shop.undo(&action).await.done,
        "a pause that is over does not bar the undo"
    );
}

#[tokio::test]
async fn nothing_is_paused_that_would_not_revert_the_fix_soon() {
    let shop = Shop::new("").under_argo(json!({"prune": true})).await;
    let action = shop.propose(ROLLBACK).await;
    assert!(
        action.steps().len() == 1
            && owner_gate(&action).contains("will revert this at the next commit")
    );

    let shop = Shop::new("").under_argo(json!({"selfHeal": true})).await;
    assert_eq!(
        shop.own("rollout_restart deploy/web").await.steps().len(),
        1
    );
    let ignored =
        json!([{"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]}]);
    shop.edit("Application/shop", |it| {
        it["spec"]["ignoreDifferences"] = ignored
    })
    .await;
    assert_eq!(shop.propose(SCALE_UP).await.steps().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn what_would_undo_the_pause_is_paused_before_it_and_resumed_after_it() {
    let shop = Shop::new("").under_argo(json!({"selfHeal": true})).await;
    shop.fake.put(application(
        "root",
        json!({"selfHeal": true}),
        ("Application", "shop"),
    ));
    shop.edit("Application/shop", |it| {
        it["metadata"]["annotations"] = tracked_by("root")
    })
    .await;
    let action = shop.run(ROLLBACK).await;
    assert_eq!(shop.paused(), ["root", "shop"]);
    assert!(shop.undo(&action).await.done);
    let order: Vec<String> = shop
        .writes()
        .iter()
        .map(|it| it.split(['?', '/']).rev().nth(1).unwrap().to_owned())
        .collect();
    assert_eq!(order, ["root", "shop", "web", "web", "shop", "root"]);
    assert_eq!(shop.paused(), [""; 0]);
}

#[tokio::test]
async fn under_an_application_set_it_says_what_would_let_a_pause_hold() {
    let shop = Shop::new("").under_argo(json!({"selfHeal": true})).await;
    shop.fake.put(custom(
        "argoproj.io/v1alpha1",
        "ApplicationSet",
        "all",
        json!({"spec": {}}),
    ));
    let owner = json!([{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "name": "all", "controller": true}]);
    shop.edit("Application/shop", |it| {
        it["metadata"]["ownerReferences"] = owner
    })
    .await;
    let action = shop.propose(ROLLBACK).await;
    assert!(
        action.steps().len() == 1 && owner_gate(&action).contains("ignoreApplicationDifferences"),
        "{}",
        owner_gate(&action)
    );
}

#[tokio::test(start_paused = true)]
async fn a_pause_that_does_not_hold_stops_the_plan_before_the_fix() {
    let shop = Shop::new("").under_argo(json!({"selfHeal": true})).await;
    shop.edit("Application/shop", |it| {
        it["metadata"]["annotations"] = tracked_by("in-another-cluster")
    })
    .await;
    let (action, unpaused) = (
        shop.propose(ROLLBACK).await,
        shop.get("Application/shop").await,
    );
    let parent = async {
        while shop.writes().is_empty() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        shop.fake.put(unpaused);
    };
    let decided = tokio::join!(shop.approve(&action), parent).0;
    assert!(
        !decided.done && decided.message.contains("did not hold"),
        "{}",
        decided.message
    );
    assert_eq!((shop.writes().len(), shop.paused().len()), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn the_fix_waits_for_a_sync_that_was_under_way_but_not_for_ever() {
    for (lasts, written_after) in [(5, 5..7), (600, 20..22)] {
        let shop = Shop::new("").under_argo(json!({"selfHeal": true})).await;
        let phase = |phase: &'static str| {
            shop.edit("Application/shop", move |it| {
                it["status"]["operationState"] = json!({"phase": phase})
            })
        };
        phase("Running").await;
        let action = shop.propose(ROLLBACK).await;
        let started = tokio::time::Instant::now();
        let argo = async {
            tokio::time::sleep(Duration::from_secs(lasts)).await;
            phase("Succeeded").await;
        };
        let operator = async {
            (
                shop.approve(&action).await.done,
                started.elapsed().as_secs(),
            )
        };
        let (done, took) = tokio::join!(operator, argo).0;
        assert!(done && written_after.contains(&took), "{took}");
    }
}

#[tokio::test]
async fn a_sync_that_may_not_be_paused_does_not_bar_the_fix() {
    let shop = Shop::new("").under_argo(json!({"selfHeal": true})).await;
    shop.edit("Application/shop", |it| {
        it["metadata"]["labels"]["watchstand.dev/protected"] = "".into()
    })
    .await;
    let action = shop.propose(ROLLBACK).await;
    let review = shop.remedy.review(action.id, Intent::Apply).await.unwrap();
    assert!(
        review
            .risks
            .iter()
            .any(|risk| risk.description.starts_with("Its sync is not paused"))
    );
    assert!(owner_gate(&action).contains("will revert this within seconds"));
    assert_eq!(
        shop.approve(&action).await.action.state,
        ActionState::Verifying
    );
    assert_eq!(shop.writes().len(), 1);
}

#[tokio::test]
async fn a_kustomization_is_suspended_and_a_helm_release_gets_its_command() {
    let shop = Shop::new("");
    let spec = json!({"interval": "10m0s", "path": "./prod", "sourceRef": {"kind": "GitRepository", "name": "infra"}});
    shop.fake.put(custom(
        "kustomize.toolkit.fluxcd.io/v1",
        "Kustomization",
        "apps",
        json!({"spec": spec}),
    ));
    shop.fake.put(custom(
        "source.toolkit.fluxcd.io/v1",
        "GitRepository",
        "infra",
        json!({"spec": {"url": "ssh://git.example.test/infra"}}),
    ));
    let labels = json!({"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "shop"});
    shop.edit("deploy/web", |web| web["metadata"]["labels"] = labels)
        .await;
    let action = shop.run(SCALE_UP).await;
    assert!(
        owner_gate(&action)
            .contains("(ssh://git.example.test/infra ./prod) would revert this within 10m")
    );
    assert_eq!(
        shop.get("Kustomization/apps").await["spec"]["suspend"],
        true
    );

    let shop = Shop::new("");
    let annotations =
        json!({"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "shop"});
    shop.edit("deploy/web", |web| {
        web["metadata"]["annotations"] = annotations
    })
    .await;
    for (words, ending) in [
        (ROLLBACK, "\nhelm --kube-context fake -n shop rollback shop"),
        (SCALE_UP, "has:\nspec.replicas: 3"),
    ] {
        let review = shop
            .remedy
            .review(shop.propose(words).await.id, Intent::Apply)
            .await
            .unwrap();
        assert!(
            review.lasting_fix.as_ref().unwrap().ends_with(ending),
            "{:?}",
            review.lasting_fix
        );
    }
}

#[tokio::test]
async fn an_update_is_aborted_on_its_status_and_retried_by_the_undo() {
    let shop = Shop::new("");
    let status = json!({"stableRS": "a", "currentPodHash": "b", "availableReplicas": 1});
    shop.fake.put(custom(
        "argoproj.io/v1alpha1",
        "Rollout",
        "api",
        json!({"spec": {"replicas": 1}, "status": status}),
    ));
    let action = shop.run("abort_rollout Rollout/api").await;
    assert!(shop.writes()[0].contains("/rollouts/api/status?"));
    shop.edit("Rollout/api", |it| {
        it["status"]["abortedAt"] = json!(ago(0))
    })
    .await;
    assert_eq!(
        shop.remedy.verdict(action.id).await.unwrap().state,
        ActionState::Verified
    );
    assert!(shop.undo(&action).await.done);
    assert!(!shop.get("Rollout/api").await.flag("/status/abort"));
}

#[tokio::test]
async fn helm_is_not_rolled_back_for_a_change_that_kubectl_made() {
    let shop = Shop::new("");
    let wrote = |manager, seconds| json!({"manager": manager, "operation": "Update", "time": ago(seconds), "fieldsV1": {"f:spec": {"f:template": {}}}});
    for (kubectl_wrote, has_command) in [(900, true), (60, false)] {
        shop.edit("deploy/web", |web| {
            web["metadata"]["annotations"] = json!({"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "shop"});
            web["metadata"]["managedFields"] = json!([wrote("helm", 300), wrote("kubectl-set", kubectl_wrote)]);
        })
        .await;
        let review = shop
            .remedy
            .review(shop.own(ROLLBACK).await.id, Intent::Apply)
            .await
            .unwrap();
        assert_eq!(review.lasting_fix.is_some(), has_command);
    }
}
