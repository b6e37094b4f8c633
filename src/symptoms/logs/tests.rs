use serde_json::{Value, json};

use super::*;
use crate::cluster::{Fake, Watch};
use crate::config::Detection;
use crate::incident::{Effect, Presence};

const SPAN: i64 = 300;

fn now() -> Timestamp {
    Fake::NOW.parse().unwrap()
}

fn ago(seconds: i64) -> Timestamp {
    now() - jiff::SignedDuration::from_secs(seconds)
}

/// Five minutes of log, from what is printed in each second of them.
fn printed(each: impl Fn(i64) -> String) -> String {
    let second = |n| {
        each(n)
            .lines()
            .map(|line| format!("{} {line}\n", ago(SPAN - n)))
            .collect::<String>()
    };
    (0..SPAN).map(second).collect()
}

fn symptoms(each: impl Fn(i64) -> String) -> Vec<String> {
    let log = Log::parse(&printed(each));
    let view = View {
        now: now(),
        hold: Duration::from_secs(60),
        is_cut: false,
    };
    failures(&log, view)
        .iter()
        .filter(|it| it.is_sustained)
        .map(Failure::describe)
        .collect()
}

fn access(path: &str, status: u16) -> String {
    format!("\"GET {path} HTTP/1.1\" {status} 12\n")
}

fn when(holds: bool, line: &str) -> String {
    if holds {
        format!("{line}\n")
    } else {
        String::new()
    }
}

type Program = fn(i64) -> String;

#[test]
fn noise_is_no_symptom() {
    let programs: [(&str, Program); 20] = [
        ("an idle consumer", |n| {
            when(n % 5 == 0, "poll timed out, no messages")
        }),
        ("a standby", |_| {
            "ERROR could not acquire advisory lock".into()
        }),
        ("a database's deadlocks", |n| {
            when(n % 10 == 0, "[7] ERROR:  deadlock detected")
        }),
        ("a greedy client", |n| {
            access("/", 200)
                + &when(
                    n > 100,
                    &access("/feed", if n % 5 == 0 { 200 } else { 429 }),
                )
        }),
        ("a cache that is done without", |n| {
            when(n > 100, "ERROR cache:6379: connection refused") + &format!("INFO priced {n}")
        }),
        ("a checker", |_| {
            "ERROR old-site: connection refused\nINFO new-site is up".into()
        }),
        ("scanners", |n| {
            access("/", 200) + &access("/.env", 404) + &access(&format!("/admin{n}"), 403)
        }),
        ("a trickle", |n| {
            access("/", if n % 15 == 0 { 500 } else { 200 })
                + &when(n % 15 == 0, "ERROR upstream timed out")
        }),
        ("start-up", |n| {
            if n < 90 {
                "ERROR dial tcp db:5432: connection refused".into()
            } else {
                access("/", 200)
            }
        }),
        ("recovered", |n| {
            access("/", if (150..285).contains(&n) { 503 } else { 200 })
        }),
        ("a blip", |n| access("/", if n > 285 { 503 } else { 200 })),
        ("retried", |n| {
            format!("ERROR attempt 1 of 3 failed: connection refused\nINFO sent {n}")
        }),
        ("retried in silence", |_| {
            "WARN attempt 1/5 failed: 503 Service Unavailable".into()
        }),
        ("a fallback", |_| {
            "ERROR cache unreachable, falling back to the database".into()
        }),
        ("no collector", |n| {
            when(
                n % 5 == 0,
                "ERROR traces export: dial tcp otel:4317: connection refused",
            )
        }),
        ("a database's clients", |n| {
            format!("[{n}] FATAL:  role \"root\" does not exist")
        }),
        ("bad input", |n| {
            format!("INFO stored {n}\n") + &when(n % 3 == 0, "ERROR row is not a valid address")
        }),
        ("always slow", |n| {
            when(n % 5 == 0, "GET /report 200 4.1s") + "GET / 200 3ms"
        }),
        ("failing health checks of another", |_| {
            access("/healthz", 503)
        }),
        ("now and then", |n| {
            when(
                n % 70 == 10,
                "java.lang.IllegalStateException: basket is gone",
            )
        }),
    ];
    for (name, program) in programs {
        assert_eq!(symptoms(program), Vec::<String>::new(), "{name}");
    }
}

#[test]
fn failing_work_and_broken_mechanisms_are_symptoms() {
    let programs: [(&str, Program); 12] = [
        ("MAX_ROWS", |n| {
            format!("ERROR batch failed: {n} rows is above MAX_ROWS")
        }),
        ("fail with 429", |n| {
            access("/", if n > 100 && n % 4 > 0 { 429 } else { 200 })
        }),
        ("password", |n| {
            format!("INFO processing {n}\nERROR password authentication failed for user \"a\"")
        }),
        ("100% of requests fail with 502", |n| {
            access("/", if n > 200 { 502 } else { 200 })
        }),
        ("34% of requests fail with 500", |n| {
            access("/", if n % 3 == 0 { 500 } else { 200 })
        }),
        ("100% of requests fail with 404", |n| {
            access("/cart", if n > 200 { 404 } else { 200 })
        }),
        ("requests take 4.0s, up from 20ms", |n| {
            format!("GET / 200 {}", if n > 200 { "4s" } else { "20ms" })
        }),
        ("No space left", |n| {
            access("/", 200) + &when(n % 10 == 0, "ERROR write /data/a: No space left on device")
        }),
        ("connection refused", |n| {
            when(n % 5 == 0, "ERROR dial tcp mq:5672: connection refused")
        }),
        ("retrying", |n| {
            if n > 200 {
                "WARN broker said no, retrying in 1s".into()
            } else {
                format!("INFO sent {n}")
            }
        }),
        ("ledger", |n| {
            format!(
                "INFO took job {n}\n{}",
                if n > 200 {
                    "ERROR ledger does not balance"
                } else {
                    "INFO done"
                }
            )
        }),
        ("cannot list", |n| {
            when(
                n % 20 == 0,
                "ERROR User \"system:serviceaccount:a:b\" cannot list resource \"pods\"",
            )
        }),
    ];
    for (expected, program) in programs {
        let found = symptoms(program);
        assert!(
            found.first().is_some_and(|it| it.contains(expected)),
            "{expected}: {found:?}"
        );
    }
}

fn pod(name: &str) -> Value {
    json!({"kind": "Pod", "metadata": {"namespace": "shop", "name": name, "uid": name},
        "spec": {"nodeName": "n", "containers": [{"name": "app"}]},
        "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": ago(9000)}],
            "containerStatuses": [{"name": "app", "ready": true, "restartCount": 0, "image": "", "imageID": "",
                "state": {"running": {"startedAt": ago(9000)}}}]}})
}

async fn sample(fake: &Fake, log_reads: u16, focus: &Focus) -> Sampler {
    let watch = Watch::start(&fake.cluster);
    watch.synced().await;
    let sampler = Sampler::new(&Detection {
        log_reads,
        ..Detection::default()
    });
    let plan = sampler.plan(&watch.cache(), now(), focus);
    sampler
        .read(
            plan,
            &fake.reader(),
            &crate::telemetry::Telemetry::default(),
        )
        .await;
    sampler
}

async fn has_read(fake: &Fake, sampler: &Sampler, symptom: &crate::incident::Symptom) -> bool {
    let watch = Watch::start(&fake.cluster);
    watch.synced().await;
    sampler.has_read(symptom, &watch.cache())
}

#[tokio::test]
async fn the_budget_holds_and_a_suspect_is_read_first() {
    let fake = Fake::new((0..20).map(|n| pod(&format!("p{n}"))));
    (0..20).for_each(|n| {
        fake.log(
            "shop",
            &format!("p{n}"),
            "app",
            false,
            &printed(|_| access("/", 500)),
        )
    });
    let suspect = crate::k8s::Target::new("shop", "Pod", "p9");
    let sampler = sample(
        &fake,
        1,
        &Focus {
            targets: [suspect.clone()].into(),
            ..Focus::default()
        },
    )
    .await;
    assert_eq!(
        fake.requests()
            .iter()
            .filter(|it| it.contains("/log?"))
            .count(),
        4
    );
    assert_eq!(
        sampler.coverage().to_string(),
        "The logs of 4 of 20 workloads with Ready pods were read"
    );
    let signal = sampler
        .signals()
        .into_iter()
        .find(|it| it.target == suspect)
        .unwrap();
    assert_eq!(signal.effect, Effect::Down);
    let mut unread = signal.symptoms[0].clone();
    unread.subject.name = "p8".into();
    assert!(
        has_read(&fake, &sampler, &signal.symptoms[0]).await
            && !has_read(&fake, &sampler, &unread).await
    );
}

#[tokio::test]
async fn a_log_that_the_kubelet_refuses_is_read_from_loki() {
    let fake = Fake::new([pod("web")]);
    fake.refuse_log("shop", "web", "app", 500);
    let line = |seconds| json!([ago(seconds).as_nanosecond().to_string(), access("/", 500)]);
    let stream = json!({"stream": {"namespace": "shop", "pod": "web", "container": "app"}, "values": (0..200).map(line).collect::<Vec<_>>()});
    let answer = json!({"data": {"resultType": "streams", "result": [stream]}});
    let loki = crate::telemetry::tests::Mock::answering(answer).await;
    loki.on(
        "/labels",
        json!({"data": ["namespace", "pod", "container"]}),
    );
    let (watch, sampler) = (
        Watch::start(&fake.cluster),
        Sampler::new(&Detection::default()),
    );
    watch.synced().await;
    let plan = sampler.plan(&watch.cache(), now(), &Focus::default());
    sampler
        .read(plan, &fake.reader(), &loki.serving_as("loki"))
        .await;
    assert_eq!(sampler.signals()[0].effect, Effect::Down);
    assert_eq!(sampler.coverage().failed, 0);
}

#[tokio::test]
async fn only_work_that_succeeds_shows_that_failed_requests_are_over() {
    let fake = Fake::new([pod("web")]);
    fake.log("shop", "web", "app", false, &printed(|_| access("/", 500)));
    let symptom = sample(&fake, 60, &Focus::default()).await.signals()[0].symptoms[0].clone();
    let after_the_fix = async |line: &str| {
        fake.log(
            "shop",
            "web",
            "app",
            false,
            &printed(|n| {
                if n < 240 {
                    access("/", 500)
                } else {
                    line.into()
                }
            }),
        );
        presence(&fake.reader(), &symptom, ago(60)).await
    };
    assert_eq!(after_the_fix(&access("/", 200)).await, Presence::Gone);
    assert!(matches!(
        after_the_fix(&access("/", 503)).await,
        Presence::Present(_)
    ));
    assert!(matches!(after_the_fix("").await, Presence::Unknown(_)));
    fake.forbid("Pod");
    assert!(matches!(
        after_the_fix(&access("/", 200)).await,
        Presence::Unknown(_)
    ));
}

#[tokio::test]
async fn slowness_is_not_over_because_the_quick_past_has_left_the_log() {
    let fake = Fake::new([pod("web")]);
    let taking = |before: &str, after: &str| {
        let log = printed(|n| format!("GET / 200 {}", if n < 100 { before } else { after }));
        fake.log("shop", "web", "app", false, &log);
    };
    taking("9ms", "4s");
    let symptom = sample(&fake, 60, &Focus::default()).await.signals()[0].symptoms[0].clone();
    taking("4s", "4s");
    assert!(!has_read(&fake, &sample(&fake, 60, &Focus::default()).await, &symptom).await);
    taking("4s", "9ms");
    assert!(has_read(&fake, &sample(&fake, 60, &Focus::default()).await, &symptom).await);
}
