//! Looking changes nothing.

use super::cures::bad_rollout;
use crate::support::{holds, until};

#[test]
#[ignore = "needs a cluster"]
fn a_scan_and_a_read_only_engine_send_nothing_but_reads() {
    let site = bad_rollout("looking");
    let operator = site.operator();
    let action = operator.offered("rollback_deployment");

    let watch = operator
        .home
        .spawn(&operator.arguments("watch --read-only"));
    until("the incident is shown", || {
        holds(
            watch
                .json_lines()
                .iter()
                .any(|line| line["event"] == "incident"),
            watch.output(),
        )
    });
    assert_eq!(
        operator.decide("review --read-only", &action, 0)["verdict"],
        "deny"
    );
    operator.decide("approve --read-only", &action, 2);
    drop(watch);

    let requests = site.requests();
    assert!(
        requests
            .iter()
            .any(|request| request.uri.contains("/replicasets"))
    );
    let others: Vec<_> = requests
        .iter()
        .filter(|request| !request.is_read())
        .collect();
    assert!(others.is_empty(), "{others:#?}");
}
