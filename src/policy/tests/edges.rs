//! The edges that the properties would not pin.

use std::time::Duration;

use super::*;
use crate::incident::{Observed, Symptom};

#[test]
fn only_the_rules_low_risk_reversible_proposals_run_unattended() {
    let unattended = |origin: Origin| -> Vec<String> {
        let runs = |kind: &ActionType| {
            World::calm(*kind, origin.clone()).approves(Intent::Apply, Approver::Policy)
        };
        ActionType::iter()
            .filter(runs)
            .map(|kind| kind.to_string())
            .collect()
    };
    assert_eq!(
        unattended(Origin::Rules).join(" "),
        "rollback_deployment rollback_statefulset rollback_daemonset scale_workload set_resources suspend_cronjob"
    );
    assert!(unattended(Origin::Model { name: "m".into() }).is_empty());
}

#[test]
fn each_doubt_calls_for_a_person_and_no_more() {
    for (code, doubt) in DOUBTS {
        let mut world = World::scale();
        doubt(&mut world);
        assert_eq!(world.reasons(), [*code]);
        assert!(world.approves(Intent::Apply, Approver::Person), "{code}");
        assert!(!world.approves(Intent::Apply, Approver::Policy), "{code}");
    }
}

#[test]
fn an_undo_passes_only_mode_scope_permission_and_drift() {
    for (code, denial) in DENIALS {
        let mut world = World::scale();
        denial(&mut world);
        let blocks =
            ["mode", "scope", "permission", "drift"].contains(code) || world.facts.subject.is_err();
        assert_eq!(
            world.approves(Intent::Undo, Approver::Person),
            !blocks,
            "{code}"
        );
    }
}

#[test]
fn nothing_is_approved_in_a_dry_run_or_without_asking_rbac() {
    let mut world = World::scale();
    world.facts.permission = Permission::NotAsked;
    assert!(!world.approves(Intent::Apply, Approver::Person));
    let mut world = World::scale();
    world.settings.mode = Mode::DryRun;
    assert!(!world.approves(Intent::Apply, Approver::Person));
}

#[test]
fn a_model_stays_within_the_incident_and_its_images() {
    let strays: [Twist; 3] = [
        |w| w.subject(|s| s.unknown_address = Some("example.test".into())),
        |w| w.action.record.grounds.reach.clear(),
        |w| w.subject(|s| s.unknown_image = Some("theirs:1".into())),
    ];
    for stray in strays {
        for (origin, allowed) in [
            (Origin::Model { name: "m".into() }, false),
            (
                Origin::Mcp {
                    client: "c".into(),
                    reason: "why".into(),
                },
                false,
            ),
            (
                Origin::Operator {
                    reason: "why".into(),
                },
                true,
            ),
        ] {
            let mut world = World::calm(ActionType::SetImage, origin);
            assert!(world.approves(Intent::Apply, Approver::Person));
            stray(&mut world);
            assert_eq!(world.approves(Intent::Apply, Approver::Person), allowed);
        }
    }
}

#[test]
fn a_cooldown_ends_and_concerns_one_type_on_one_workload() {
    let mut world = World::scale();
    world.ran(15);
    world.ran(1).record.steps[0].workload_uid = "recreated".into();
    world.ran(1).id = 1;
    world.settings.actions_per_incident = 9;
    world.facts.sightings = Ok(vec![Sighting {
        kind: ActionType::SetImage,
        at: NOW,
        by: "bo".into(),
    }]);
    assert_eq!(world.reasons(), [""; 0]);
}

#[test]
fn quarantine_takes_three_close_relapses_and_ends_by_time_or_pardon() {
    let held = |origin: Origin, ages: [i64; 3], pardoned| {
        let mut world = World::calm(ActionType::ScaleWorkload, origin);
        ages.into_iter()
            .for_each(|minutes| world.ran(minutes).record.pardoned = pardoned);
        let all = world.history.iter().chain([&world.action]);
        quarantines(all, &world.settings, NOW)
            .pop()
            .map(|held| held.until.duration_since(NOW).unsigned_abs())
    };
    assert_eq!(
        held(Origin::Rules, [180, 120, 60], false),
        Some(Duration::from_hours(23))
    );
    assert_eq!(held(Origin::Rules, [181, 120, 60], false), None);
    assert_eq!(held(Origin::Rules, [1500, 1470, 1440], false), None);
    assert_eq!(held(Origin::Rules, [180, 120, 60], true), None);
    assert_eq!(
        held(
            Origin::Operator {
                reason: "tuning".into()
            },
            [180, 120, 60],
            false
        ),
        None
    );
}

#[test]
fn policy_undoes_only_its_own_failed_action_and_never_a_rollback() {
    let undoes = |kind, state, automatic| {
        let mut world = World::calm(kind, Origin::Rules);
        world.action.state = state;
        world.action.executed_at = Some(NOW);
        world.action.decision = Some(Decision {
            automatic,
            ..person()
        });
        world.approves(Intent::Undo, Approver::Policy)
    };
    assert!(undoes(ActionType::ScaleWorkload, ActionState::Failed, true));
    assert!(!undoes(
        ActionType::ScaleWorkload,
        ActionState::Failed,
        false
    ));
    assert!(!undoes(
        ActionType::ScaleWorkload,
        ActionState::Verified,
        true
    ));
    assert!(!undoes(
        ActionType::RollbackDeployment,
        ActionState::Failed,
        true
    ));
}

#[test]
fn a_person_may_repeat_a_resize_or_an_edit_within_the_cooldown_and_nothing_else() {
    let own = || Origin::Operator {
        reason: "still short".into(),
    };
    for (kind, origin, allowed) in [
        (ActionType::ScaleWorkload, own(), true),
        (ActionType::SetResources, own(), true),
        (ActionType::EditFields, own(), true),
        (ActionType::SetImage, own(), false),
        (ActionType::RolloutRestart, own(), false),
        (ActionType::SetResources, Origin::Rules, false),
    ] {
        let mut world = World::calm(kind, origin);
        world.ran(2);
        assert!(world.reasons().contains(&"cooldown".into()));
        assert_eq!(
            world.approves(Intent::Apply, Approver::Person),
            allowed,
            "{kind}"
        );
    }
}

#[test]
fn a_log_alone_or_stopping_a_neighbour_needs_a_person_in_auto_mode_too() {
    let status = Observed::Status { pod: None };
    let log = Observed::Log {
        pod: "p".into(),
        container: "c".into(),
        template: "t".into(),
        count: 9,
        share: None,
    };
    for (observed, subject, disruption, unattended) in [
        (&status, "web", Disruption::Removes, true),
        (&status, "cart", Disruption::None, true),
        (&status, "cart", Disruption::Removes, false),
        (&log, "web", Disruption::None, false),
    ] {
        let mut world = World::scale();
        world.subject(|s| s.disruption = disruption);
        world.action.record.grounds.symptoms = vec![Symptom {
            subject: Target::new("shop", "Deployment", subject),
            kind: Default::default(),
            onset: NOW,
            message: Default::default(),
            observed: observed.clone(),
        }];
        assert!(world.approves(Intent::Apply, Approver::Person));
        assert_eq!(
            world.approves(Intent::Apply, Approver::Policy),
            unattended,
            "{observed:?} of {subject}"
        );
    }
}
