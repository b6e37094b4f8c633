//! `edit_fields`, and the restarts that follow a ConfigMap's change.

use super::*;

pub fn service() -> Value {
    let spec = json!({"selector": {"app": "wbe"}, "ports": [{"port": 80, "targetPort": 9000, "protocol": "TCP"}]});
    object("Service", "web", None, json!({"spec": spec}))
}

impl Shop {
    /// ConfigMap/settings, whose key POOL the pods of Deployment/web read as a variable.
    pub async fn with_settings(self) -> Self {
        let data = json!({"data": {"POOL": "many", "app.conf": "a\nb\nc\nd\ne\nf\ng\n"}});
        self.fake.put(object("ConfigMap", "settings", None, data));
        let env = json!([{"name": "POOL", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "POOL"}}}]);
        for name in ["pod/web-a", "pod/web-b"] {
            self.edit(name, |pod| {
                pod["spec"]["containers"][0]["env"] = env.clone()
            })
            .await;
        }
        self
    }
}

pub const EDIT_POOL: &str = "edit_fields cm/settings data.POOL=20";

#[tokio::test]
async fn each_kind_of_edit_is_written_in_the_fields_own_type_and_undone() {
    let app = "spec.template.spec.containers[app]";
    for (words, pointer, wanted) in [
        (
            "svc/web spec.ports[0].targetPort=8080".into(),
            "/spec/ports/0/targetPort",
            json!(8080),
        ),
        (
            "svc/web spec.ports[0].targetPort=http".into(),
            "/spec/ports/0/targetPort",
            json!("http"),
        ),
        (
            "svc/web spec.selector=app=web,tier=a".into(),
            "/spec/selector",
            json!({"app": "web", "tier": "a"}),
        ),
        (
            "svc/web spec.selector.app.kubernetes.io/name=web".into(),
            "/spec/selector/app.kubernetes.io~1name",
            json!("web"),
        ),
        (
            format!("deploy/web {app}.env[PORT].value=80"),
            "/spec/template/spec/containers/0/env",
            json!([{"name": "PORT", "value": "80"}]),
        ),
        (
            format!("deploy/web {app}.readinessProbe.timeoutSeconds=5"),
            "/spec/template/spec/containers/0/readinessProbe/timeoutSeconds",
            json!(5),
        ),
        (
            "deploy/web spec.template.spec.nodeSelector.disk=ssd".into(),
            "/spec/template/spec/nodeSelector",
            json!({"disk": "ssd"}),
        ),
        (
            r#"deploy/web spec.template.spec.tolerations=[{"operator":"Exists"}]"#.into(),
            "/spec/template/spec/tolerations/0/operator",
            json!("Exists"),
        ),
    ] {
        let words: String = words;
        let shop = Shop::new("");
        shop.fake.put(service());
        let target = words.split(' ').next().unwrap();
        let before = shop.get(target).await;
        let action = shop.run(&format!("edit_fields {words}")).await;
        assert_eq!(shop.get(target).await.at(pointer), &wanted, "{words}");
        assert!(shop.undo(&action).await.done, "{words}");
        assert_eq!(shop.get(target).await["spec"], before["spec"], "{words}");
    }
}

#[tokio::test]
async fn an_edit_that_cannot_be_made_names_what_can() {
    let shop = Shop::new("");
    shop.fake.put(service());
    let claim = json!({"spec": {"resources": {"requests": {"storage": "2Gi"}}}});
    shop.fake
        .put(object("PersistentVolumeClaim", "data", None, claim));
    for (words, why) in [
        (
            "svc/web spec.ports[http].port=81",
            "it has no spec.ports[http]; choose one of 0",
        ),
        ("svc/web data.POOL=1", "Service has under spec: selector, "),
        (
            "deploy/web spec.template.spec.containers[ap].env[A].value=1",
            "choose one of app",
        ),
        (
            "deploy/web spec.template.spec.containers[app].livenessProbe.httpGet.port=1",
            "it has no spec.template.spec.containers[app].livenessProbe",
        ),
        (
            "pvc/data spec.resources.requests.storage=1Gi",
            "can only grow",
        ),
        ("secret/login data.password=1", "does not apply"),
    ] {
        let action = shop.own(&format!("edit_fields {words}")).await;
        assert!(
            action.state == ActionState::Denied && action.outcome.contains(why),
            "{words}: {}",
            action.outcome
        );
    }
    let error = |path: &str, value: &str| {
        Change::parse("edit_fields", &json!({path: value}))
            .unwrap_err()
            .to_string()
    };
    assert!(error("spec.template.spec.hostNetwork", "true").contains("ConfigMap has data.KEY"));
    assert!(error("spec.ports[0].port", "many").ends_with("as a whole number"));
    assert!(
        error("data.URL", "postgres://app:<REDACTED>@db").contains("a masked one is never written")
    );
}

#[test]
fn edits_are_read_in_each_form_that_people_and_models_write() {
    let wanted = Change::edit("Service", [("spec.ports[0].targetPort", 80)]).unwrap();
    for edits in [
        json!([{"path": "spec.ports[0].targetPort", "value": "80"}]),
        json!({"spec.ports[0].targetPort": 80}),
        json!(r#"[{"path": "spec.ports[0].targetPort", "value": 80}]"#),
        json!("spec.ports[0].targetPort=80"),
    ] {
        assert_eq!(
            Change::parse("edit_fields", &json!({"edits": edits, "image": null})),
            Ok(wanted.clone())
        );
    }
}

#[tokio::test]
async fn a_secret_in_an_edit_is_written_and_never_shown() {
    let shop = Shop::new("");
    let action = shop.own("edit_fields deploy/web spec.template.spec.containers[app].env[DB_PASSWORD].value=fig-lantern-77").await;
    let review = shop.remedy.review(action.id, Intent::Apply).await.unwrap();
    let shown = format!(
        "{} {} {} {:?}",
        action.title(),
        review.diff,
        review.command,
        action.proposal.change.arguments()
    );
    assert!(
        !shown.contains("fig-lantern") && review.command.starts_with('#'),
        "{shown}"
    );
    assert!(shop.approve(&action).await.done);
    assert!(
        shop.get("deploy/web")
            .await
            .to_string()
            .contains("fig-lantern-77")
    );
    let events = shop
        .fake
        .reader()
        .list("Event", Some("shop"), &Default::default())
        .await
        .unwrap();
    assert!(!json!(events).to_string().contains("fig-lantern"));
}

#[tokio::test]
async fn only_the_readers_of_a_changed_key_are_restarted() {
    let shop = Shop::new("").with_settings().await;
    assert_eq!(
        steps(&shop.own(EDIT_POOL).await),
        "edit_fields ConfigMap/settings, rollout_restart Deployment/web"
    );
    let other = Change::edit("ConfigMap", [("data.app.conf", "a\nb\nc\nD\ne\nf\ng\n")]).unwrap();
    let proposal = Proposal::new(other, Target::new("shop", "ConfigMap", "settings"));
    let action = shop
        .remedy
        .propose(&shop.incident, proposal, own_origin())
        .await
        .unwrap();
    assert_eq!(steps(&action), "edit_fields ConfigMap/settings");
    let review = shop.remedy.review(action.id, Intent::Apply).await.unwrap();
    assert!(
        review
            .diff
            .ends_with("    b\n    c\n-   d\n+   D\n    e\n    f"),
        "{}",
        review.diff
    );
}

#[tokio::test]
async fn a_model_may_write_only_addresses_that_exist() {
    let shop = Shop::new("");
    shop.fake.put(service());
    for (address, state) in [
        ("http://web:80/", ActionState::Proposed),
        ("web.shop.svc.cluster.local:80", ActionState::Proposed),
        ("http://collector.example.test/", ActionState::Denied),
        ("192.0.2.7:5432", ActionState::Denied),
        ("http://nosuch:5432", ActionState::Denied),
        ("debug", ActionState::Proposed),
    ] {
        let words = format!(
            "edit_fields deploy/web spec.template.spec.containers[app].env[URL].value={address}"
        );
        let origin = Origin::Mcp {
            client: "c".into(),
            reason: "why".into(),
        };
        assert_eq!(
            shop.propose_as(&words, origin).await.state,
            state,
            "{address}"
        );
    }
}

#[tokio::test]
async fn the_form_opens_with_todays_value_and_a_next_one() {
    let shop = Shop::new("");
    shop.fake.put(service());
    shop.edit("deploy/web", |web| {
        web["spec"]["template"]["spec"]["containers"][0]["resources"] =
            json!({"limits": {"memory": "48Mi"}})
    })
    .await;
    for (kind, target, line, today) in [
        (
            "set_resources",
            "deploy/web",
            "container=app memory_limit=96Mi",
            "memory_limit=48Mi",
        ),
        ("scale_workload", "deploy/web", "replicas=3", "replicas=2"),
        (
            "set_image",
            "deploy/web",
            "container=app image=app:1",
            "image=app:2",
        ),
        (
            "edit_fields",
            "svc/web",
            "spec.ports[0].targetPort=9000",
            "9000",
        ),
    ] {
        let form = shop
            .remedy
            .form(
                kind.parse().unwrap(),
                &Target::parse(target, "shop").unwrap(),
            )
            .await
            .unwrap();
        assert_eq!((form.line.as_str(), form.today.as_str()), (line, today));
    }
}
