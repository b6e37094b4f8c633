//! An answer rests on the evidence: neither names nor the order of unrelated log lines change it.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const CHATTER: [&str; 6] = [
    "INFO loaded 14 templates",
    "level=info msg=\"cache warmed\" entries=812",
    "10.0.0.7 - - [01/Jan/2026:11:52:09 +0000] \"GET /health HTTP/1.1\" 200 2",
    "{\"level\":\"debug\",\"msg\":\"tick\"}",
    "WARN the option color is deprecated",
    "processed batch 7 in 12ms",
];

/// Faults of several kinds, each with the last line of its log.
fn faults() -> Vec<(Fixture, &'static str)> {
    let mounted = json!({"volumeMounts": [{"name": "state", "mountPath": "/state"}]});
    let on_empty_dir = json!({"spec": {"volumes": [{"name": "state", "emptyDir": {}}]}});
    let killed = json!({"status": {"containerStatuses": [crashing("OOMKilled", 137)]}});
    let probed = json!({"readinessProbe": {"tcpSocket": {"port": 80}}});
    vec![
        (
            Fixture::new(json!({})).then(json!({"image": "shop:2"})),
            "panic: assignment to entry in nil map",
        ),
        (
            Fixture::new(mounted.clone()).with_pod(on_empty_dir),
            "FATAL /state/a.lock exists",
        ),
        (
            Fixture::new(json!({"env": [{"name": "POOL_SIZE", "value": "many"}]})),
            "fatal: invalid POOL_SIZE",
        ),
        (
            Fixture::new(json!({"resources": {"limits": {"memory": "24Mi"}}})).with_pod(killed),
            "allocating",
        ),
        (
            Fixture::new(probed).with_pod(stopped_serving()),
            "ERROR deadlock among the workers",
        ),
        (
            Fixture::new(json!({})),
            "ERROR dial tcp pay.example.com:443: connect: connection refused",
        ),
        (
            Fixture::new(json!({})),
            "FATAL open /etc/keys.json: permission denied",
        ),
    ]
}

/// All that an operator acts on.
fn answer(
    fault: usize,
    [workload, container]: [&str; 2],
    chatter: &[&str],
) -> impl PartialEq + std::fmt::Debug + use<> {
    let (fixture, last) = faults().swap_remove(fault);
    let renamed = |object: Value| {
        let text = object
            .to_string()
            .replace("\"web\"", &format!("\"{workload}\""));
        let text = text.replace("\"web-", &format!("\"{workload}-"));
        serde_json::from_str(
            &text.replace("\"name\":\"app\"", &format!("\"name\":\"{container}\"")),
        )
        .unwrap()
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let verdict = runtime.block_on(async {
        let fake = Fake::new(fixture.objects().into_iter().map(renamed));
        let log = [chatter, &[last]].concat().join("\n");
        fake.log("shop", &format!("{workload}-1"), container, false, &log);
        investigate(
            &fake,
            &format!("Deployment/{workload}"),
            IncidentKind::CrashLoopBackOff,
        )
        .await
    });
    let primary = verdict.0.primary().unwrap();
    assert!(!verdict.0.cause.is_empty(), "{}", primary.hypothesis);
    (
        verdict.0.cause.clone(),
        primary.category,
        primary.confidence,
        verdict.action(),
    )
}

fn name() -> impl Strategy<Value = String> {
    let misleading = [
        "error", "fatal", "lock", "timeout", "oom", "secret", "probe", "quota", "tmp",
    ];
    prop_oneof![
        "[a-z]{3,9}(-[a-z0-9]{1,5})?",
        prop::sample::select(misleading.to_vec()).prop_map(str::to_owned)
    ]
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn names_and_the_order_of_unrelated_lines_change_no_answer(
        fault in 0..faults().len(),
        workload in name(),
        container in name(),
        chatter in Just(CHATTER.to_vec()).prop_shuffle(),
    ) {
        prop_assert_eq!(answer(fault, [&workload, &container], &chatter), answer(fault, ["web", "app"], &CHATTER));
    }
}
