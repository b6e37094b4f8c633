use serde_json::{Value, json};

use super::*;
use crate::cluster::Fake;

fn deployment(namespace: &str, name: &str, mut container: Value) -> Value {
    container["name"] = "app".into();
    json!({"kind": "Deployment", "metadata": {"namespace": namespace, "name": name}, "spec": {"selector": {},
        "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}}}})
}

fn service(namespace: &str, name: &str) -> Value {
    json!({"kind": "Service", "metadata": {"namespace": namespace, "name": name},
        "spec": {"selector": {"app": name}, "ports": [{"port": 80}]}})
}

fn shop() -> Fake {
    let calling = |url: &str| json!({"env": [{"name": "URL", "value": url}]});
    Fake::new([
        deployment("shop", "web", calling("http://cart/")),
        deployment(
            "shop",
            "cart",
            json!({"envFrom": [{"configMapRef": {"name": "wiring"}}]}),
        ),
        deployment(
            "shop",
            "report",
            json!({"args": ["--dsn=postgres://pg.data/x", "https://example.com"]}),
        ),
        deployment("shop", "other", calling("http://gone/")),
        deployment("data", "pg", json!({})),
        service("shop", "web"),
        service("shop", "cart"),
        service("data", "pg"),
        json!({"kind": "ConfigMap", "metadata": {"namespace": "shop", "name": "wiring"}, "data": {"DB_HOST": "pg.data"}}),
        json!({"kind": "Ingress", "metadata": {"namespace": "shop", "name": "door"},
            "spec": {"defaultBackend": {"service": {"name": "web"}}}}),
    ])
}

fn at(namespace: &str, target: &str) -> Target {
    Target::parse(target, namespace).unwrap()
}

#[tokio::test]
async fn calls_are_found_in_variables_arguments_and_config_maps() {
    let graph = Graph::read(&shop().reader(), "shop").await;
    let traffic = graph
        .edges()
        .iter()
        .filter(|edge| edge.relation <= Relation::RoutesTo);
    let mut shown: Vec<_> = traffic
        .map(|it| format!("{} {} ({})", it.from, it.to.qualified(), it.via))
        .collect();
    shown.sort();
    let expected = [
        "Deployment/cart data/Service/pg (DB_HOST in ConfigMap/wiring)",
        "Deployment/other shop/Service/gone (env URL)",
        "Deployment/report data/Service/pg (its command)",
        "Deployment/web shop/Service/cart (env URL)",
        "Ingress/door shop/Service/web (default backend)",
    ];
    assert_eq!(shown, expected);
    assert_eq!(
        graph.callees(&at("shop", "deploy/cart")),
        [&at("data", "deploy/pg")].into()
    );
    assert!(graph.unread.is_empty());
}

#[tokio::test]
async fn only_specs_join_a_target_to_an_incident() {
    let mut graph = Graph::read(&shop().reader(), "shop").await;
    let (cart, other) = (at("shop", "deploy/cart"), at("shop", "deploy/other"));
    graph.add_call(&cart, &other, Source::Log, "its log");
    for joined in ["deploy/cart", "svc/cart", "cm/wiring", "deploy/report"] {
        assert!(graph.joined(&cart, &at("shop", joined)), "{joined}");
    }
    assert!(graph.joined(&cart, &at("data", "deploy/pg")));
    assert!(graph.callees(&cart).contains(&other) && !graph.joined(&cart, &other));
    let web = at("shop", "deploy/web");
    assert!(!graph.joined(&cart, &web));
    assert!(graph.joined(&web, &at("data", "deploy/pg")));
    assert!(!graph.joined(&web, &at("shop", "deploy/report")));
}

#[tokio::test]
async fn a_list_that_fails_is_reported() {
    let fake = shop();
    fake.forbid("Service");
    let graph = Graph::read(&fake.reader(), "shop").await;
    assert_eq!(graph.unread[0].0, "The Service list");
}
