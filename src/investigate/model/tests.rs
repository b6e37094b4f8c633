//! What only the console asks of the investigator. `tests/suite/model.rs` covers the rest.

use axum::Json;
use serde_json::{Value, json};

use super::*;
use crate::cluster::Fake;
use crate::incident::{
    Action, ActionState, Decision, FollowUp, Origin, Progress, Proposal, Ruling, Signal, Step,
    Target,
};
use crate::json::Json as _;
use crate::telemetry::Telemetry;
use crate::text::Clean;
use crate::tools::Toolbox;

struct Scene {
    investigator: Investigator,
    case: Case,
    notebook: Notebook,
    requests: Arc<Mutex<Vec<Value>>>,
    progress: Arc<Mutex<Vec<Progress>>>,
}

/// A model that prints `replies` in turn, and a notebook with one earlier step.
async fn scene(replies: Vec<String>) -> Scene {
    let (requests, progress) = (
        Arc::new(Mutex::new(Vec::new())),
        Arc::new(Mutex::new(Vec::new())),
    );
    let (asked, heard) = (requests.clone(), progress.clone());
    let answer = async move |Json(request): Json<Value>| {
        let mut asked = asked.lock();
        asked.push(request);
        let usage = json!({"prompt_tokens": 90, "completion_tokens": 10});
        Json(
            json!({"choices": [{"message": {"content": replies[asked.len() - 1]}}], "usage": usage}),
        )
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base_url = Some(format!("http://{}", listener.local_addr().unwrap()));
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());

    let settings = config::Llm {
        model: Some("m".into()),
        base_url,
        ..config::Llm::default()
    };
    let fake = Fake::new([]);
    let tools = Toolbox::new(&fake.cluster, Telemetry::default());
    let step = Step {
        id: "s1".into(),
        result: Clean::new("queue is full"),
        ..Step::default()
    };
    let signal = Signal {
        target: Target::new("shop", "Deployment", "web"),
        ..Signal::default()
    };
    Scene {
        investigator: Investigator::new(&settings, Arc::new(Prompts::load(None, &settings)))
            .unwrap(),
        case: Case {
            signal,
            ..Case::default()
        },
        notebook: Notebook::new(tools, vec![step], move |event| heard.lock().push(event)),
        requests,
        progress,
    }
}

fn conclusion(excerpt: &str) -> String {
    let finding = json!({"category": "resource-limit", "hypothesis": "h", "confidence": 0.8, "step_id": "s1", "excerpt": excerpt});
    json!({"summary": "Too few replicas.", "findings": [finding]}).to_string()
}

fn scale_to(counts: &[u32]) -> String {
    let action = |count| json!({"type": "scale_workload", "target": "web", "replicas": count, "evidence_finding_ids": ["f1"]});
    json!({"actions": counts.iter().map(action).collect::<Value>()}).to_string()
}

fn refused(proposal: Proposal, reason: &str) -> Action {
    Action {
        id: 1,
        version: 0,
        incident: 1,
        workload: proposal.target.clone(),
        proposal,
        origin: Origin::Rules,
        state: ActionState::Refused,
        ruling: Ruling::default(),
        proposed_at: jiff::Timestamp::default(),
        workload_uid: String::new(),
        decision: Some(Decision {
            reason: reason.into(),
            ..Decision::default()
        }),
        executed_at: None,
        record: Default::default(),
        checks: Vec::new(),
        undone: None,
        outcome: String::new(),
    }
}

#[tokio::test]
async fn a_follow_up_is_grounded_like_any_conclusion_and_plans_nothing() {
    let Scene {
        investigator,
        case,
        notebook,
        requests,
        ..
    } = scene(vec![
        conclusion("queue is full"),
        conclusion("disk is full"),
    ])
    .await;
    let answer = investigator
        .ask(&case, &notebook, &Incident::default(), "Is it load?")
        .await;
    assert_eq!(
        (answer.summary.as_str(), answer.findings.len(), &answer.plan),
        ("Too few replicas.", 1, &Plan::default())
    );

    let earlier = FollowUp {
        question: "Is it load?".into(),
        answer,
        ..FollowUp::default()
    };
    let incident = Incident {
        follow_ups: vec![earlier],
        ..Incident::default()
    };
    let invented = investigator
        .ask(&case, &notebook, &incident, "And the disk?")
        .await;
    assert!(invented.summary.is_empty() && invented.error.is_some());
    assert_eq!(invented.discarded[0].excerpt, "disk is full");
    let opening = requests.lock()[1].text("/messages/1/content").to_owned();
    assert!(
        ["Is it load?", "Too few replicas.", "And the disk?"]
            .iter()
            .all(|said| opening.contains(said))
    );
}

#[tokio::test]
async fn a_new_plan_hears_the_reason_and_cannot_repeat_what_was_refused() {
    let Scene {
        investigator,
        mut case,
        notebook,
        requests,
        ..
    } = scene(vec![
        conclusion("queue is full"),
        scale_to(&[9]),
        scale_to(&[9, 3]),
    ])
    .await;
    let first = investigator.investigate(&case, &notebook, None).await;
    case.tried.push(refused(
        first.plan.proposals[0].clone(),
        "the database takes three at most",
    ));

    let second = investigator.replan(&case, &notebook, &first).await;
    assert!(
        requests.lock()[2]
            .text("/messages/1/content")
            .contains("the database takes three at most")
    );
    let proposed: Vec<_> = second
        .plan
        .proposals
        .iter()
        .map(|proposal| proposal.change.arguments_text())
        .collect();
    assert_eq!(proposed, ["replicas=3"]);
    assert_eq!(second.plan.rejected[0].code, "already_refused");
    assert_eq!(
        (second.findings, second.usage.tokens),
        (first.findings, 300)
    );
}

#[tokio::test]
async fn the_models_text_and_spending_are_shown_clean() {
    let said = format!(
        "Using \u{1b}[2Jpostgres://app:canary-77aa@db {}",
        conclusion("queue is full")
    );
    let Scene {
        investigator,
        case,
        notebook,
        progress,
        ..
    } = scene(vec![said]).await;
    investigator
        .ask(&case, &notebook, &Incident::default(), "Why?")
        .await;
    let shown = format!("{:?}", progress.lock());
    assert!(
        shown.contains("Using postgres://app:") && !shown.contains("canary-77aa"),
        "{shown}"
    );
    let last = progress.lock().pop();
    assert!(
        matches!(last, Some(Progress::Spent { used, budget }) if used.tokens == 100 && budget.steps == 12)
    );
}

#[tokio::test]
async fn the_probe_passes_only_with_a_tool_round_trip() {
    let call = json!({"name": "get_status", "arguments": {"service": "demo"}}).to_string();
    let Scene {
        investigator,
        requests,
        ..
    } = scene(vec!["Hello".into(), call, "Healthy".into()]).await;
    assert!(
        investigator
            .probe()
            .await
            .unwrap_err()
            .contains("called no tool")
    );
    assert!(investigator.probe().await.is_ok());
    assert_eq!(requests.lock()[2].text("/messages/3/role"), "tool");
}
