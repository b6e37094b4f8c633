//! Looking changes nothing.

use super::cures::bad_rollout;
use crate::support::terminal::Terminal;

#[test]
#[ignore = "needs a cluster"]
fn a_scan_and_a_read_only_console_send_nothing_but_reads() {
    let site = bad_rollout("looking");
    let operator = site.operator();
    let action = operator.offered("rollback_deployment");

    let namespace = &site.namespace.name;
    let mut console = Terminal::open(&operator.home, &["--read-only", "--namespace", namespace]);
    console
        .shows("● live")
        .choose(namespace, "web")
        .shows("rollback_deployment");
    assert_eq!(
        operator.decide("review --read-only", &action, 0)["verdict"],
        "deny"
    );
    operator.decide("approve --read-only", &action, 2);
    console.press("q").ends_cleanly();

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
