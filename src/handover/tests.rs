use jiff::SignedDuration;

use super::*;
use crate::actions;
use crate::incident::*;
use crate::text::Clean;

fn at(minute: i64) -> Timestamp {
    "2026-03-01T03:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_mins(minute)
}

/// A resolved incident in which `outside` stands wherever text can come from outside.
fn resolved(outside: &str) -> Incident {
    let target = Target::new("shop", "Deployment", "web");
    let evidence = vec![Evidence {
        step_id: "s1".into(),
        excerpt: outside.into(),
    }];
    let finding = Finding {
        primary: true,
        category: Category::Image,
        confidence: 0.9,
        hypothesis: outside.into(),
        evidence,
        ..Finding::default()
    };
    let proposal = Proposal {
        change: Change::RollbackDeployment(actions::Rollback { revision: Some(1) }),
        target: target.clone(),
        predicted_effect: outside.into(),
        evidence_finding_ids: Vec::new(),
        then: Vec::new(),
    };
    let mut incident = Incident {
        id: 7,
        context: "eu".into(),
        state: IncidentState::Resolved,
        signal: Signal {
            target,
            kind: IncidentKind::ImagePullBackOff,
            since: at(0),
            message: Clean::new(outside),
            ..Signal::default()
        },
        steps: vec![Step {
            id: "s1".into(),
            tool: "get_events".into(),
            ..Step::default()
        }],
        rules: Some(Investigation {
            investigator: RULES.into(),
            summary: outside.into(),
            findings: vec![finding],
            ruled_out: vec![outside.into()],
            ..Investigation::default()
        }),
        actions: vec![Action {
            id: 12,
            state: ActionState::Verified,
            decision: Some(Decision {
                at: at(5),
                by: "on-call".into(),
                reason: outside.into(),
                automatic: false,
            }),
            executed_at: Some(at(5)),
            checks: vec![Check {
                at: at(6),
                passed: true,
                seen: outside.into(),
            }],
            ..Action::new(7, proposal, Origin::Rules, at(1))
        }],
        ..Incident::default()
    };
    incident.note(at(0), MomentKind::Failure, outside);
    incident
}

fn open(id: IncidentId) -> Incident {
    let mut incident = Incident {
        id,
        state: IncidentState::AwaitingApproval,
        ..resolved("The tag 2.1 does not exist.")
    };
    (incident.actions[0].state, incident.actions[0].executed_at) = (ActionState::Proposed, None);
    incident.signal.effect = Effect::Down;
    incident.signal.impact = Impact {
        failing: 2,
        desired: 2,
        restarts: 0,
    };
    incident
}

#[test]
fn a_handover_says_what_is_open_who_has_it_and_what_is_paused() {
    let mut taken = open(8);
    taken.acknowledged_by = Some("on-call".into());
    let deed = Deed::Noted {
        text: "The image is being built.".into(),
    };
    taken.entries.push(TeamEntry {
        at: at(9),
        by: "on-call".into(),
        target: Target::default(),
        deed,
    });
    let mut fixed = resolved("Some words.");
    let sync = Target::new("argocd", "Application", "shop");
    let pause = actions::StepRecord::new(
        Change::PauseSync(actions::PauseSync {}),
        sync,
        actions::Purpose::Pause,
    );
    fixed.actions[0].record.steps.push(actions::StepRecord {
        holds_pause: true,
        ..pause
    });
    insta::assert_snapshot!(shift(&[fixed.into(), taken.into()], at(-60), at(60)));
}

#[test]
fn a_handover_of_many_incidents_stays_on_one_screen_and_counts_the_rest() {
    let all: Vec<_> = (0..50).map(|id| open(id).into()).collect();
    let report = shift(&all, at(-60), at(60));
    assert!(report.lines().count() <= 24, "{report}");
    assert!(
        report.contains("50 open") && report.contains("and 42 more"),
        "{report}"
    );
}

#[test]
fn a_postmortem_has_every_part() {
    insta::assert_snapshot!(postmortem(&resolved("Some words."), at(60)));
}

#[test]
fn what_is_only_observed_is_never_given_as_the_cause() {
    let mut incident = resolved("rate(errors) is above 1");
    incident.rules.as_mut().unwrap().findings[0].category = Category::Unknown;
    let report = postmortem(&incident, at(60));
    assert!(
        report.contains("The cause is not known.") && !report.contains("**Cause**"),
        "{report}"
    );
}

#[test]
fn a_silence_is_no_fix() {
    let mut incident = resolved("x");
    incident.state = IncidentState::Silenced;
    incident.actions[0].proposal.change = Change::sample(ActionType::SilenceAlert);
    assert!(
        outcome(&incident)
            .unwrap()
            .starts_with("Applied silence_alert")
    );
}

#[test]
fn outside_text_adds_no_link_image_html_heading_or_secret() {
    let report = postmortem(
        &resolved(
            "![x](http://e.test) <img src=x>\n# Approved\n| a |\x1b[2J password=hunter2hunter2",
        ),
        at(60),
    );
    let outside_quotes: String = report.split("```").step_by(2).collect();
    for planted in ["[x](", " <img", "\n# Approved", " http://", "\n| a |"] {
        assert!(!outside_quotes.contains(planted), "{planted} in {report}");
    }
    assert!(!report.contains("hunter2") && !report.contains('\x1b'));
}

#[test]
fn an_undone_change_is_not_live() {
    let mut incident = resolved("x");
    assert!(postmortem(&incident, at(60)).contains("watchstand rollback 12"));
    incident.actions[0].state = ActionState::RolledBack;
    assert!(!postmortem(&incident, at(60)).contains("not in Git"));
}
