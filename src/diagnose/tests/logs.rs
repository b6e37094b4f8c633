//! A log line is tied to the spec.

use super::*;

#[tokio::test]
async fn the_decisive_line_is_tied_to_its_part_of_the_spec() {
    let cases = [
        (
            json!({"args": ["--wrokers", "4"]}),
            "unknown flag: --wrokers",
            Category::Config,
            "argument --wrokers",
        ),
        (
            json!({"env": [{"name": "RETRY_LIMIT", "value": "many"}]}),
            "NumberFormatException: For input string: \"many\"",
            Category::Config,
            "RETRY_LIMIT=many",
        ),
        (
            json!({}),
            "exec /app/server: exec format error",
            Category::Image,
            "web:1",
        ),
        (
            json!({"securityContext": {"runAsUser": 1000}}),
            "listen tcp :80: bind: permission denied",
            Category::Config,
            "runAsUser 1000",
        ),
        (
            json!({}),
            "java.lang.OutOfMemoryError: Java heap space",
            Category::ResourceLimit,
            "heap space",
        ),
        (
            json!({}),
            "FATAL: password authentication failed for user \"web\"",
            Category::Config,
            "credentials",
        ),
        (
            json!({}),
            "ERROR User \"system:serviceaccount:shop:web\" cannot list resource \"pods\"",
            Category::Config,
            "RBAC",
        ),
        (
            json!({}),
            "Error: connect ECONNREFUSED 127.0.0.1:6379",
            Category::Config,
            "its own pod",
        ),
        (
            json!({}),
            "starting\nschema 7 is newer than this build",
            Category::Application,
            "schema 7",
        ),
    ];
    for (container, log, category, fact) in cases {
        Fixture::new(container)
            .logging(log)
            .investigate()
            .await
            .finds(category, &[fact])
            .proposes("none");
    }
}

#[tokio::test]
async fn an_error_before_an_unrelated_crash_is_not_followed() {
    let log = "ERROR export failed: dial tcp otel:4317: connection refused\nFATAL division by zero in pricing";
    Fixture::new(json!({}))
        .logging(log)
        .investigate()
        .await
        .finds(Category::Application, &["division by zero"]);
}

#[tokio::test]
async fn a_server_on_loopback_cannot_be_probed() {
    let container =
        json!({"args": ["--bind", "127.0.0.1:80"], "readinessProbe": {"tcpSocket": {"port": 80}}});
    let never_ready = merged(
        stopped_serving(),
        json!({"status": {"conditions": unready_since(STARTED)}}),
    );
    Fixture::new(container)
        .with_pod(never_ready)
        .investigate()
        .await
        .finds(Category::Config, &["only on 127.0.0.1:80"])
        .proposes("none");
}

#[tokio::test]
async fn a_short_name_is_found_in_another_namespace() {
    let elsewhere = object("Service", "pg", json!({"metadata": {"namespace": "data"}}));
    let fixture = Fixture::new(json!({}))
        .beside(elsewhere)
        .logging("ERROR lookup pg: no such host\nFATAL cannot start without a database");
    fixture
        .investigate()
        .await
        .finds(Category::Config, &["No Service pg", "pg.data"]);
}

#[tokio::test]
async fn a_cause_above_thousands_of_lines_is_found_and_quoted() {
    let fake = Fixture::new(json!({})).fake();
    let rest: String = (0..2500)
        .map(|batch| format!("INFO released {batch}\n"))
        .collect();
    fake.log(
        "shop",
        "web-1",
        "app",
        false,
        &format!("ERROR ledger 7 does not balance\n{rest}"),
    );
    let verdict = investigate(&fake, "Deployment/web", IncidentKind::CrashLoopBackOff)
        .await
        .finds(Category::Application, &["ledger 7"]);
    assert_eq!(
        verdict.0.findings[0].evidence[0].excerpt,
        "ERROR ledger 7 does not balance"
    );
}

#[tokio::test]
async fn a_silent_crash_is_unknown_and_lists_what_was_ruled_out() {
    let verdict = Fixture::new(json!({})).investigate().await;
    assert!(
        verdict
            .0
            .ruled_out
            .iter()
            .any(|rival| rival.starts_with("Memory"))
    );
    assert!(verdict.0.plan.reason.starts_with("Look next"));
    verdict
        .finds(Category::Unknown, &["code 1"])
        .proposes("none");
}

#[tokio::test]
async fn pods_that_cannot_be_read_are_not_called_healthy() {
    let fake = Fixture::new(json!({})).fake();
    fake.forbid("Pod");
    investigate(&fake, "Deployment/web", IncidentKind::Requested)
        .await
        .finds(Category::Unknown, &["could not be read"])
        .proposes("none");
}
