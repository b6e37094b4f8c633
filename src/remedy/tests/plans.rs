//! Several steps under one review: their order, their undo, and a process that ends between two of them.

use super::edits::EDIT_POOL;
use super::recover::recover;
use super::*;
use crate::actions::{Evictee, StepState, Write};
use crate::incident::{Attempt, PlanStep};

fn written(shop: &Shop) -> String {
    let name = |request: String| request.split(['?', '/']).rev().nth(1).unwrap().to_owned();
    shop.writes()
        .into_iter()
        .map(name)
        .collect::<Vec<_>>()
        .join(" ")
}

#[tokio::test]
async fn one_approval_writes_every_step_and_the_undo_restarts_after_restoring() {
    let shop = Shop::new("").with_settings().await;
    let action = shop.own(EDIT_POOL).await;
    let review = shop.remedy.review(action.id, Intent::Apply).await.unwrap();
    assert!(
        review.diff.contains("Step 2 of 2: rollout_restart") && review.command.lines().count() == 2,
        "{review:?}"
    );
    assert!(
        review
            .risks
            .iter()
            .any(|risk| risk.description.starts_with("Lost with the pods"))
    );
    assert_eq!(review.pods.len(), 2);

    assert_eq!(
        shop.approve(&action).await.action.state,
        ActionState::Verifying
    );
    let restarted = shop.get("deploy/web").await;
    assert_eq!(
        shop.undo(&action).await.action.state,
        ActionState::RolledBack
    );
    assert_eq!(written(&shop), "settings web settings web");
    assert_eq!(shop.get("cm/settings").await["data"]["POOL"], "many");
    assert_ne!(shop.get("deploy/web").await["spec"], restarted["spec"]);
}

#[tokio::test]
async fn no_step_is_written_if_any_is_denied_or_has_drifted() {
    type Twist = fn(&mut Value);
    let twists: [(Twist, _); 2] = [
        (
            |web| web["metadata"]["labels"]["watchstand.dev/protected"] = "".into(),
            ActionState::Denied,
        ),
        (
            |web| web["spec"]["replicas"] = 5.into(),
            ActionState::Expired,
        ),
    ];
    for (twist, state) in twists {
        let shop = Shop::new("").with_settings().await;
        let action = shop.own(EDIT_POOL).await;
        shop.edit("deploy/web", twist).await;
        assert_eq!(shop.approve(&action).await.action.state, state);
        assert_eq!(written(&shop), "");
    }
}

/// The first step has reached the cluster, and the store still shows its attempt.
async fn killed_after_the_first_step(shop: &Shop) -> Action {
    let action = shop.own(EDIT_POOL).await;
    shop.edit("cm/settings", |it| it["data"]["POOL"] = "20".into())
        .await;
    shop.rewrite(&action, |action| {
        (action.state, action.executed_at) = (ActionState::Executing, Some(ago(0)));
        action.record.attempt = Some(Attempt {
            intent: Intent::Apply,
            decision: Default::default(),
            fallback: ActionState::Proposed,
            step: 0,
            write: action.steps()[0].write.clone().unwrap(),
            alive_at: None,
        });
    });
    let found = recover(&shop.remedy).await.unwrap().remove(0);
    assert!(
        found.state == ActionState::Interrupted && found.outcome.contains("1 of 2 steps written"),
        "{}",
        found.outcome
    );
    found
}

#[tokio::test]
async fn a_plan_killed_between_steps_can_be_finished_or_undone() {
    let shop = Shop::new("").with_settings().await;
    let action = killed_after_the_first_step(&shop).await;
    assert_eq!(
        shop.approve(&action).await.action.state,
        ActionState::Verifying
    );
    assert_eq!(written(&shop), "web");

    let shop = Shop::new("").with_settings().await;
    let action = killed_after_the_first_step(&shop).await;
    assert_eq!(
        shop.undo(&action).await.action.state,
        ActionState::RolledBack
    );
    assert_eq!(written(&shop), "settings");
    assert!(!shop.approve(&action).await.done);
}

#[tokio::test]
async fn an_interrupted_plan_that_is_now_denied_keeps_its_undo() {
    let shop = Shop::new("").with_settings().await;
    let action = killed_after_the_first_step(&shop).await;
    shop.edit("deploy/web", |web| web["spec"]["replicas"] = 5.into())
        .await;
    assert_eq!(
        shop.approve(&action).await.action.state,
        ActionState::Interrupted
    );
    assert!(shop.undo(&action).await.done);
}

#[tokio::test]
async fn configuration_is_written_first_and_a_new_template_needs_no_restart() {
    let shop = Shop::new("").with_settings().await;
    let mut proposal = Proposal::new(
        Change::rollback("Deployment", Some(1)).unwrap(),
        shop.incident.signal.target.clone(),
    );
    proposal.then.push(PlanStep {
        change: Change::edit("ConfigMap", [("data.POOL", "20")]).unwrap(),
        target: Target::new("shop", "ConfigMap", "settings"),
    });
    let action = shop
        .remedy
        .propose(&shop.incident, proposal, own_origin())
        .await
        .unwrap();
    assert_eq!(
        steps(&action),
        "edit_fields ConfigMap/settings, rollback_deployment Deployment/web"
    );
    assert!(shop.approve(&action).await.done && shop.undo(&action).await.done);
    assert_eq!(written(&shop), "settings web settings web");
}

impl Shop {
    /// Both pods of web run on n1, beside a DaemonSet's pod and one that nothing owns. A budget holds web-b.
    async fn with_busy_node(self) -> Self {
        self.fake.put(object(
            "Pod",
            "agent",
            Some(("DaemonSet", "agent")),
            json!({"spec": {"containers": []}}),
        ));
        self.fake.put(object(
            "Pod",
            "bare",
            None,
            json!({"spec": {"containers": []}}),
        ));
        for name in ["pod/web-a", "pod/web-b", "pod/agent", "pod/bare"] {
            self.edit(name, |pod| pod["spec"]["nodeName"] = "n1".into())
                .await;
        }
        self.edit("pod/web-b", |pod| {
            pod["metadata"]["labels"]["held"] = "yes".into()
        })
        .await;
        self.allow_disruptions(0);
        self
    }

    fn allow_disruptions(&self, count: u32) {
        let budget = json!({"spec": {"selector": {"matchLabels": {"held": "yes"}}}, "status": {"disruptionsAllowed": count}});
        self.fake
            .put(object("PodDisruptionBudget", "b", None, budget));
    }

    /// Approves a drain, and does this once it waits for the budget.
    async fn drain_until(&self, then: impl AsyncFnOnce(&Action)) -> Decided {
        let action = self.own("drain_node node/n1").await;
        assert_eq!(steps(&action), "cordon_node Node/n1, drain_node Node/n1");
        let watch = async {
            while !self
                .remedy
                .store
                .action(action.id)
                .unwrap()
                .outcome
                .starts_with("Evicted 1 of 2 pods. shop/Pod/web-b waits")
            {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            assert_eq!(recover(&self.remedy).await.unwrap(), []);
            then(&action).await;
        };
        tokio::join!(self.approve(&action), watch).0
    }
}

#[tokio::test(start_paused = true)]
async fn a_drain_waits_for_budgets_lets_other_actions_through_and_leaves_what_would_be_lost() {
    let shop = Shop::new("").with_busy_node().await;
    let decided = shop
        .drain_until(async |_| {
            shop.run(SCALE_UP).await;
            shop.allow_disruptions(1);
        })
        .await;
    assert!(decided.done, "{}", decided.message);
    let left = shop
        .fake
        .reader()
        .list("Pod", None, &Default::default())
        .await
        .unwrap();
    assert_eq!(
        left.iter()
            .map(|pod| pod.text("/metadata/name"))
            .collect::<Vec<_>>(),
        ["agent", "bare"]
    );
    assert_eq!(
        shop.remedy.verdict(decided.action.id).await.unwrap().state,
        ActionState::Verified
    );
    assert!(shop.undo(&decided.action).await.done);
    assert_eq!(shop.get("node/n1").await["spec"], json!({}));
}

#[tokio::test(start_paused = true)]
async fn a_drain_can_be_stopped_and_taken_up_again_or_undone() {
    let shop = Shop::new("").with_busy_node().await;
    let stopped = shop
        .drain_until(async |action| _ = shop.remedy.refuse(action.id, "").unwrap())
        .await;
    assert_eq!(
        (stopped.done, stopped.action.state),
        (false, ActionState::Interrupted)
    );
    shop.get("pod/web-b").await;
    shop.allow_disruptions(1);
    assert_eq!(
        shop.approve(&stopped.action).await.action.state,
        ActionState::Verifying
    );

    let shop = Shop::new("").with_busy_node().await;
    shop.drain_until(async |action| assert!(shop.undo(action).await.done))
        .await;
    assert_eq!(shop.get("node/n1").await["spec"], json!({}));
    shop.get("pod/web-b").await;
}

#[tokio::test]
async fn a_drain_evicts_no_pod_that_the_review_did_not_show() {
    let shop = Shop::new("").with_busy_node().await;
    let action = shop.own("drain_node node/n1").await;
    let step = &action.steps()[1];
    let Some(Write::Drain(pods)) = &step.write else {
        panic!("{step:?}")
    };
    assert_eq!(
        pods.iter()
            .map(|Evictee { pod, .. }| pod.name.as_str())
            .collect::<Vec<_>>(),
        ["web-a", "web-b"]
    );
    let mut late = pod("web-c", 2, Some(600));
    late["spec"]["nodeName"] = "n1".into();
    shop.fake.put(late);
    let voided = shop.approve(&action).await.action;
    assert_eq!(
        (voided.state, voided.steps()[0].state),
        (ActionState::Expired, StepState::Pending)
    );
}

#[tokio::test(start_paused = true)]
async fn two_machines_take_turns_and_never_evict_both_replicas() {
    let mut shop = Shop::new("cooldown = '0'");
    let (first, one) = (shop.own("restart_pod pod/web-a").await, shop.remedy.clone());
    shop.remedy = operator(&shop.fake, "cooldown = '0'");
    shop.own(SCALE_UP).await;
    let second = shop.own("restart_pod pod/web-b").await;
    let (one, other) = tokio::join!(
        one.approve(first.id, Approver::Person),
        shop.approve(&second)
    );
    let loser = [one.unwrap(), other]
        .into_iter()
        .find(|it| !it.done)
        .unwrap();
    assert!(
        loser.message.contains("last Ready replica"),
        "{}",
        loser.message
    );
    assert_eq!(shop.writes().len(), 1);
}
