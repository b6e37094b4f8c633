//! A small cluster's worth of records, as the engine would send them.

use std::sync::{Arc, LazyLock};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::actions;
use crate::console::backend::Answer;
use crate::engine::{Event, Link, Status};
use crate::incident::*;
use crate::text::Clean;
use crate::{diff, lint};

pub const LOCK: &str = "FATAL: /state/worker.lock is held by another instance";

pub fn ago(minutes: i64) -> Timestamp {
    "2026-03-04T03:12:00Z".parse::<Timestamp>().unwrap() - SignedDuration::from_mins(minutes)
}

pub fn parsed<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

pub fn status() -> Status {
    Status {
        context: "prod-eu".into(),
        link: Link::Live,
        pods: 1840,
        contexts: vec!["prod-eu".into(), "staging".into()],
        namespaces: vec!["media".into(), "orders".into()],
        ..Status::default()
    }
}

pub fn events() -> Vec<Event> {
    let entry = |minutes, state, note: &str| JournalEntry {
        at: ago(minutes),
        incident: 4,
        action: 40,
        state,
        title: "rollback_deployment checkout/Deployment/cart revision=6".into(),
        note: note.into(),
    };
    let mut events = vec![Event::Status(status())];
    events.extend(incidents().into_iter().map(arrival));
    events.push(Event::Journal(vec![
        entry(
            20,
            ActionState::Verified,
            "2 of 2 pods Ready, and no restart in 15 minutes",
        ),
        entry(35, ActionState::Executing, "approved by oncall"),
        entry(40, ActionState::Proposed, ""),
    ]));
    events
}

pub fn arrival(incident: Incident) -> Event {
    Event::Incident(Arc::new(incident))
}

pub fn plain(id: IncidentId, namespace: &str, name: &str, minutes: i64) -> Incident {
    let mut incident = Incident {
        id,
        context: "prod-eu".into(),
        opened_at: ago(minutes),
        ..Incident::default()
    };
    incident.state = IncidentState::Diagnosed;
    incident.signal = Signal {
        target: Target::new(namespace, "Deployment", name),
        kind: IncidentKind::CrashLoopBackOff,
        since: ago(minutes),
        message: Clean::new("container app exits with code 1"),
        impact: Impact {
            failing: 1,
            desired: 1,
            restarts: 4,
        },
        pods: vec![format!("{name}-869d-7wn59")],
        ..Signal::default()
    };
    incident
}

pub fn incidents() -> Vec<Incident> {
    let mut scale = plain(2, "storefront", "web", 9);
    scale.state = IncidentState::AwaitingApproval;
    scale.actions = vec![action(
        20,
        &scale,
        Change::ScaleWorkload(actions::ScaleWorkload { replicas: 3 }),
    )];
    let mut dependent = plain(5, "注文", "ゲートウェイ-cafe\u{301}-eu-west", 8);
    scale
        .signal
        .dependents
        .push(dependent.signal.target.clone());
    dependent.parent = Some(2);
    let mut chronic = plain(3, "media", "thumbnailer", 4000);
    chronic.acknowledged = true;
    let reason = "Set THUMBNAIL_WORKERS to a number in the manifest.";
    chronic.rules = Some(Investigation {
        plan: Plan::idle(Inaction::NeedsAPerson, reason),
        ..rules()
    });
    vec![worker(), scale, chronic, resolved(), dependent]
}

pub fn resolved() -> Incident {
    let mut incident = plain(4, "checkout", "cart", 41);
    incident.state = IncidentState::Resolved;
    let seen = "2 of 2 pods Ready, and no restart in 15 minutes".into();
    incident.actions = vec![Action {
        state: ActionState::Verified,
        proposed_at: ago(40),
        executed_at: Some(ago(35)),
        decision: Some(Decision {
            at: ago(35),
            by: "oncall".into(),
            ..Decision::default()
        }),
        checks: vec![Check {
            at: ago(20),
            passed: true,
            seen,
        }],
        ..action(
            40,
            &incident,
            Change::RollbackDeployment(actions::Rollback { revision: Some(6) }),
        )
    }];
    incident.rules = Some(rules());
    incident
}

pub fn worker() -> Incident {
    let mut incident = plain(1, "orders", "worker", 6);
    incident.state = IncidentState::AwaitingApproval;
    let filler = |range: std::ops::Range<u32>| {
        range
            .map(|n| format!("INFO order {n} stored\n"))
            .collect::<String>()
    };
    let log = format!("{}{LOCK}\n{}", filler(0..70), filler(70..120));
    let describe = "volumes:\n  state: emptyDir, mounted at /state";
    let pod = "worker-869d-7wn59";
    incident.steps = parsed(json!([
        {"id": "s1", "tool": "get_workload", "arguments": {"kind": "Deployment", "name": "worker"}, "headline": "0/1 ready", "millis": 12},
        {"id": "s2", "tool": "describe_pod", "arguments": {"name": pod}, "headline": "exit 1, 4 restarts", "millis": 9, "result": describe},
        {"id": "s3", "tool": "get_logs", "arguments": {"pod": pod, "previous": true}, "headline": "121 lines", "millis": 31, "result": log},
        {"id": "s4", "tool": "get_usage", "arguments": {"pod": pod}, "headline": "forbidden", "millis": 4, "failed": true},
    ]));
    let climbing = (0..7)
        .map(|n| (ago(6 - n).as_second(), ((12 + 6 * n) << 20) as f64))
        .collect();
    let memory = Series {
        label: "memory".into(),
        points: climbing,
        limit: Some(f64::from(48 << 20)),
        bytes: true,
    };
    let points = (0..5).map(|n| (ago(6 - n).as_second(), n as f64)).collect();
    incident.steps[1].series = vec![memory.clone()];
    incident.trends = vec![
        Series {
            label: "restarts".into(),
            points,
            ..Series::default()
        },
        memory,
    ];
    incident.note(
        ago(50),
        MomentKind::Change,
        "Revision 3: image worker:1.4 to worker:1.5",
    );
    incident.note(
        ago(6),
        MomentKind::Failure,
        "CrashLoopBackOff: container app exits with code 1",
    );
    incident.rules = Some(rules());
    incident.actions = vec![action(
        10,
        &incident,
        Change::RestartPod(actions::RestartPod {}),
    )];
    incident
}

pub fn rules() -> Investigation {
    parsed(json!({
        "investigator": RULES, "brief": "stale lock file on an emptyDir",
        "ruled_out": ["A bad rollout: revision 3 ran well for 44 minutes"],
        "findings": [{
            "id": "f1", "primary": true, "category": "application", "confidence": 0.85,
            "hypothesis": "The worker exits on /state/worker.lock, which a killed process left on an emptyDir. A new pod starts without it.",
            "evidence": [{"step_id": "s3", "excerpt": LOCK}, {"step_id": "s2", "excerpt": "state: emptyDir, mounted at /state"}],
        }],
    }))
}

/// A model that disagrees, invents a quote and an action, and has answered a question.
pub fn disputed() -> Incident {
    let model = parsed(json!({
        "investigator": "qwen3",
        "usage": {"steps": 3, "tokens": 4200, "millis": 9000},
        "findings": [{
            "id": "f1", "primary": true, "category": "config", "confidence": 0.6,
            "hypothesis": "The lock's path should not be on a volume.",
            "evidence": [{"step_id": "s2", "excerpt": "mounted at /state"}],
        }],
        "discarded": [{"finding_id": "f1", "step_id": "s3", "excerpt": "disk full", "reason": "not in the step's result"}],
        "plan": {"rejected": [{"kind": "delete_namespace", "target": "Namespace/orders", "reason": "not an action type"}]},
    }));
    Incident {
        model: Some(model),
        ..worker()
    }
}

fn ruling(verdict: Verdict, message: &str) -> Ruling {
    parsed(json!({"verdict": verdict, "tier": "low", "gates": [
        {"code": "scope", "verdict": "allow", "message": "the namespace is not protected"},
        {"code": "mode", "verdict": "needs_approval", "message": "in mode approve, every action needs a person"},
        {"code": "cooldown", "verdict": verdict, "message": message},
    ]}))
}

pub fn action(id: ActionId, incident: &Incident, change: Change) -> Action {
    let workload = incident.signal.target.clone();
    let target = match change {
        Change::RestartPod(_) => Target::new(&workload.namespace, "Pod", &incident.signal.pods[0]),
        _ => workload.clone(),
    };
    let predicted_effect = "A new pod is Ready, and stays so for 5 minutes".into();
    Action {
        id,
        version: 1,
        incident: incident.id,
        proposal: Proposal {
            change,
            target,
            predicted_effect,
            evidence_finding_ids: vec!["f1".into()],
            then: Vec::new(),
        },
        origin: Origin::Rules,
        state: ActionState::Proposed,
        ruling: ruling(
            Verdict::NeedsApproval,
            "another console acted here 20 minutes ago",
        ),
        proposed_at: ago(5),
        workload,
        workload_uid: String::new(),
        decision: None,
        executed_at: None,
        record: Trace::default(),
        checks: Vec::new(),
        undone: None,
        outcome: String::new(),
    }
}

pub fn review(id: ActionId, intent: Intent) -> Review {
    let action = incidents()
        .into_iter()
        .flat_map(|i| i.actions)
        .find(|action| action.id == id)
        .unwrap();
    Review {
        can_write: true,
        lasting_fix: None,
        intent,
        context: "prod-eu".into(),
        ruling: action.ruling.clone(),
        diff: " spec:\n-  replicas: 1\n+  replicas: 3".into(),
        risks: Vec::new(),
        dry_run: Ok("the server accepts it".into()),
        pods: vec!["web-869d-7wn59".into()],
        command: "kubectl --context prod-eu -n storefront scale deployment/web --replicas=3".into(),
        action,
    }
}

pub fn risky(review: Review) -> Review {
    let risk = json!({"level": "high", "description": "The new image runs as root.", "suggestion": "Set runAsNonRoot: true."});
    Review {
        risks: vec![parsed(risk)],
        ..review
    }
}

pub fn denied(review: Review) -> Review {
    Review {
        ruling: ruling(
            Verdict::Deny,
            "the same action ran 4 minutes ago; wait 11 minutes",
        ),
        ..review
    }
}

pub fn reviewed(review: Review) -> Answer {
    Answer::Review(Ok(Box::new(review)))
}

pub fn diff() -> Answer {
    let labels: String = (0..60)
        .map(|n| format!("      label-{n}: same\n"))
        .collect();
    let risk = |level, category, line, resource, description, suggestion| {
        json!({
            "level": level, "category": category, "line": line, "resource": resource, "namespace": "shop",
            "description": description, "suggestion": suggestion, "rule": "sample", "source": "rules",
        })
    };
    let report: diff::Report = parsed(json!({
        "summary": "Removes the claim data, and scales web down to 1.",
        "complete": true, "secrets_redacted": 1, "affected_resources": [],
        "diff": format!("shop, data, PersistentVolumeClaim (v1) has been removed:\n- kind: PersistentVolumeClaim\nshop, web, Deployment (apps) has changed:\n{labels}-   replicas: 3\n+   replicas: 1\n"),
        "risks": [
            risk("high", "data-loss", 2, "PersistentVolumeClaim/data", "The claim is removed, and its volume with it.", "Snapshot the volume first."),
            risk("medium", "downtime", 65, "Deployment/web", "One replica leaves no spare.", "Keep replicas at 2 or more."),
        ],
    }));
    Answer::Diff {
        source: "release.diff".into(),
        report: Ok(Arc::new(report)),
    }
}

/// Worded here, so that the linter's own wording can change. Only it can make a fix, so that is borrowed.
pub fn lint() -> Answer {
    static FIXABLE: LazyLock<lint::FileReport> = LazyLock::new(|| {
        lint::demo_after(&[])
            .files
            .into_iter()
            .find(|file| file.fix.is_some())
            .unwrap()
    });
    let mut faulty = FIXABLE.clone();
    faulty.issues.truncate(1);
    let issue = &mut faulty.issues[0];
    (issue.line, issue.column, issue.width, issue.fixable) = (2, 10, 1, true);
    (issue.rule, issue.severity) = (lint::Rule::JsonBrace, lint::Verdict::Block);
    issue.message = "The engine takes this brace for the start of an expression.".into();
    issue.fix = "Write \\{ instead.".into();
    let faulty = lint::FileReport {
        path: "shop/prompts/answer.st".into(),
        location: Some("shop/prompts/answer.st".into()),
        verdict: lint::Verdict::Block,
        variables: vec!["question".into()],
        engine: lint::Engine::Throws,
        route: lint::Route::Rendered,
        role: lint::Role::User,
        call_sites: Vec::new(),
        source: "Answer {question}.\nReply as {\"answer\": \"...\"}\n".into(),
        ..faulty
    };
    let own = lint::FileReport {
        path: "prompts/role.st".into(),
        location: None,
        verdict: lint::Verdict::Ok,
        issues: Vec::new(),
        fix: None,
        ..faulty.clone()
    };
    Answer::Lint(Arc::new(vec![faulty, own]))
}

pub fn calibration() -> Event {
    let judged = |investigator: &str, count, right, confidence| {
        let one = Feedback {
            investigator: investigator.into(),
            category: Category::Config,
            confidence,
            ..Feedback::default()
        };
        (0..count).map(move |n| Feedback {
            right: n < right,
            ..one.clone()
        })
    };
    let all = judged("qwen3", 10, 5, 0.9)
        .chain(judged("qwen3", 4, 2, 0.5))
        .chain(judged(RULES, 3, 3, 0.9));
    Event::Calibration(Calibration::of(&all.collect::<Vec<_>>()))
}
