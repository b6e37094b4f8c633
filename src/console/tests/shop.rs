//! A shop whose pods are all Ready while its customers cannot pay.

use std::sync::Arc;

use serde_json::json;

use super::Console;
use super::samples::{self, ago, arrival, parsed};
use crate::actions::{self, Purpose, StepRecord};
use crate::console::backend::{Answer, Command};
use crate::engine::*;
use crate::incident::*;
use crate::k8s::health::ContainerHealth;
use crate::text::Clean;

pub fn deployment(name: &str) -> Target {
    Target::new("shop", "Deployment", name)
}

pub fn place(name: &str) -> Arc<Place> {
    Arc::new(Place {
        target: deployment(name),
        context: "prod-eu".into(),
    })
}

pub fn change() -> ObjectChange {
    ObjectChange {
        id: 41,
        at: ago(10),
        target: deployment("cache"),
        release: Some("Helm release cache".into()),
        source: ChangeSource::Observed,
        summary: "args (added: --requirepass)".into(),
        fields: parsed(
            json!([{"path": "/spec/template/spec/containers/[app]/args", "before": ["--save"], "after": ["--save", "--requirepass"]}]),
        ),
        revisions: Some((6, 7)),
        can_revert: true,
        ..ObjectChange::default()
    }
}

pub fn outage() -> Incident {
    const REFUSAL: &str = "NOAUTH Authentication required";
    let mut incident = samples::plain(7, "shop", "cache", 8);
    (
        incident.state,
        incident.only_victims,
        incident.diagnosed_through,
    ) = (IncidentState::AwaitingApproval, true, Some(8));
    let observed = Observed::Log {
        pod: "cart-5d-x1".into(),
        container: "app".into(),
        template: REFUSAL.into(),
        count: 212,
        share: Some(0.3),
    };
    let symptom = Symptom {
        subject: deployment("cart"),
        kind: IncidentKind::LogErrors,
        onset: ago(8),
        message: Clean::new(REFUSAL),
        observed,
    };
    let alert = json!({"name": "CheckoutErrors", "since": ago(7), "labels": {"severity": "critical"}, "expression": "rate(errors[5m]) > 0.05", "annotations": {
        "summary": "Customers cannot pay",
        "description": "More than 5% of checkouts have failed for five minutes, in every region that this cluster serves.",
        "runbook_url": "https://runbooks.example/checkout",
    }});
    incident.signal = Signal {
        target: deployment("cache"),
        kind: IncidentKind::LogErrors,
        since: ago(8),
        effect: Effect::Down,
        dependents: vec![deployment("cart"), deployment("checkout")],
        symptoms: vec![symptom],
        alerts: vec![parsed(alert)],
        ..Signal::default()
    };
    incident.steps = parsed(json!([
        {"id": "s1", "tool": "get_logs", "arguments": {"pod": "cart-5d-x1"}, "headline": "212 errors", "millis": 31, "result": REFUSAL},
        {"id": "s2", "tool": "get_changes", "headline": "1 change", "millis": 4, "result": "args gained --requirepass"},
    ]));
    incident.rules = Some(parsed(json!({
        "investigator": RULES, "cause": "password-required", "brief": "cache wants a password", "change": change(),
        "traced": [deployment("checkout"), deployment("cart"), Target::new("shop", "Service", "cache"), deployment("cache")],
        "findings": [{
            "id": "f1", "primary": true, "category": "config", "confidence": 0.85,
            "hypothesis": "Deployment/cache has required a password since 03:02, and cart sends none.",
            "evidence": [{"step_id": "s1", "excerpt": REFUSAL}, {"step_id": "s2", "excerpt": "args gained --requirepass"}],
        }],
    })));
    let rollback = Change::RollbackDeployment(actions::Rollback { revision: Some(6) });
    let mut action = samples::action(70, &incident, rollback.clone());
    let sync = Target::new("argocd", "Application", "shop");
    action.record.steps = vec![
        StepRecord::new(
            Change::PauseSync(actions::PauseSync {}),
            sync,
            Purpose::Pause,
        ),
        StepRecord {
            number: 1,
            ..StepRecord::new(rollback, deployment("cache"), Purpose::Fix)
        },
    ];
    incident.actions = vec![action];
    incident
}

pub fn review() -> Review {
    let lost = "Lost with the pods: their logs, their memory, and files written outside volumes.";
    Review {
        action: outage().actions.remove(0),
        diff: "  Step 2 of 2: rollback_deployment\n-   args: [--save, --requirepass]\n+   args: [--save]".into(),
        risks: vec![PreviewRisk::new(Tier::Low, lost, "Claims are kept.")],
        command: "kubectl --context prod-eu -n shop rollout undo deployment/cache --to-revision=6".into(),
        lasting_fix: Some("# This goes back one revision.\nhelm --kube-context prod-eu -n shop rollback cache".into()),
        pods: vec!["cache-7c-b2".into()],
        ..samples::review(20, Intent::Apply)
    }
}

pub fn row(name: &str, condition: Condition) -> WorkloadRow {
    WorkloadRow {
        place: place(name),
        condition,
        ready: 2,
        desired: Some(2),
        restarts: 0,
        changed: Some(ago(3000)),
    }
}

impl Console {
    /// With the outage selected.
    pub fn shop() -> Self {
        let points = (0..30)
            .map(|n| (ago(29 - n).as_second(), if n < 21 { 0.004 } else { 0.3 }))
            .collect();
        let series = Series {
            label: "CheckoutErrors".into(),
            points,
            limit: Some(0.05),
            bytes: false,
        };
        let mut console = Self::new();
        console.hears(arrival(outage())).hears(Answer::Chart(
            7,
            Ok(AlertChart {
                series,
                changes: vec![ago(20)],
            }),
        ));
        console.effects.clear();
        console
    }

    /// With `cart` selected.
    pub fn in_workloads(&mut self) -> &mut Self {
        let rows = [
            WorkloadRow {
                ready: 1,
                restarts: 3,
                ..row("search", Condition::Starting)
            },
            WorkloadRow {
                changed: Some(ago(10)),
                ..row("cache", Condition::Ready)
            },
            row("cart", Condition::Ready),
            row("checkout", Condition::Ready),
            row("site", Condition::Ready),
        ];
        let container = |name: &str| ContainerRow {
            name: name.into(),
            is_init: false,
            health: ContainerHealth::Healthy,
            state: "running".into(),
            restarts: 0,
            run: Some(0),
            is_running: true,
        };
        let pod = |name| PodRow {
            target: Target::new("shop", "Pod", name),
            condition: Condition::Ready,
            fault: String::new(),
            node: "node-1".into(),
            created: ago(3000),
            containers: vec![container("app"), container("proxy")],
        };
        let entry = |depth, target, via: &str| MapEntry {
            depth,
            target,
            via: via.into(),
            fault: None,
        };
        let map = Map {
            callers: vec![
                entry(0, Some(deployment("checkout")), "env CART_URL"),
                entry(1, Some(Target::new("shop", "Ingress", "www")), "/pay"),
            ],
            callees: vec![
                entry(0, Some(deployment("cache")), "env CACHE"),
                entry(0, None, "tax.example:443, by env TAX_URL"),
            ],
            gaps: Vec::new(),
        };
        self.types("5")
            .hears(Answer::Workloads(rows.into()))
            .hears(Answer::ErrorRatios(
                "prod-eu".into(),
                "shop".into(),
                [(deployment("site"), 0.0)].into(),
            ))
            .types("j")
            .hears(Answer::Pods(
                place("cart"),
                vec![pod("cart-5d-x1"), pod("cart-5d-y2")],
                None,
            ))
            .hears(Answer::Map(place("cart"), map))
    }

    pub fn in_changes(&mut self) -> &mut Self {
        let inferred = ObjectChange {
            id: 39,
            at: ago(95),
            target: Target::new("shop", "ConfigMap", "site"),
            manager: Some("kubectl-edit".into()),
            summary: "data.BANNER".into(),
            is_before_unknown: true,
            ..ObjectChange::default()
        };
        let gaps = vec![Period {
            from: ago(180),
            until: ago(60),
        }];
        let changes = Changes {
            changes: vec![change(), inferred],
            gaps,
            ..Changes::default()
        };
        self.types("6").hears(Answer::Changes {
            context: "prod-eu".into(),
            changes,
            inferred: true,
        })
    }

    /// Two pods' logs, in JSON.
    pub fn in_logs(&mut self) -> &mut Self {
        let Some(Command::Tail(request)) = self.types("l").sent().pop() else {
            panic!("no tail was asked for");
        };
        let streams = ["cart-5d-x1", "cart-5d-y2"].map(|pod| {
            Arc::new(Stream {
                pod: Target::new("shop", "Pod", pod),
                container: "app".into(),
            })
        });
        self.hears(Answer::Log(
            request.clone(),
            Tail::Streams {
                streams: streams.to_vec(),
                notes: Vec::new(),
            },
        ));
        for (which, stream) in (0..).zip(streams) {
            let line = |n: i64| {
                let (level, message) = if n % 3 == 0 {
                    ("error", format!("order {n}: NOAUTH"))
                } else {
                    ("info", format!("order {n} stored"))
                };
                LogLine {
                    at: Some(ago(12 - n)),
                    stream: stream.clone(),
                    text: json!({"level": level, "msg": message}).to_string(),
                    readable: Some(format!("{} {message}", level.to_uppercase())),
                    error: (n % 3 == 0).then(|| "order #: NOAUTH".into()),
                }
            };
            let lines = (0..6).map(|n| line(2 * n + which)).collect();
            self.hears(Answer::Log(
                request.clone(),
                Tail::Lines { lines, skipped: 0 },
            ));
        }
        self
    }
}
