//! Two properties over generated plans, facts and settings, and the edges that they would not pin.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use strum::IntoEnumIterator;

use super::*;
use crate::incident::{ActionState, ActionType, Change, Decision, Origin, Proposal, Shape, Target};

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);
const KNOWN_IMAGE: &str = "app:1";

#[derive(Debug, Clone)]
struct World {
    action: Action,
    facts: Facts,
    history: History,
    settings: Settings,
}

fn minutes_ago(minutes: i64) -> Timestamp {
    NOW - SignedDuration::from_mins(minutes)
}

fn person() -> Decision {
    Decision {
        by: "ana".into(),
        ..Decision::default()
    }
}

impl World {
    /// Everything is in order, and `auto` mode lists everything.
    fn calm(kind: ActionType, origin: Origin) -> Self {
        let sample = |shape| match shape {
            Shape::Duration => "2h",
            Shape::Name => KNOWN_IMAGE,
            _ => "2",
        };
        let arguments: Value = kind
            .spec()
            .arguments
            .iter()
            .map(|a| (a.name, sample(a.shape)))
            .collect();
        let target = Target::new(
            "shop",
            kind.spec().kinds.first().unwrap_or(&"Deployment"),
            "web",
        );
        let workload = Target::new("shop", "Deployment", "web");
        let proposal = Proposal {
            change: Change::parse(&kind.to_string(), &arguments).unwrap(),
            target: target.clone(),
            predicted_effect: String::new(),
            evidence_finding_ids: vec!["f1".into()],
        };
        let mut action = Action::new(1, proposal, origin, NOW);
        action.id = 1;
        action.record.grounds.findings = vec!["f1".into()];
        action.record.grounds.reach = vec![workload.clone()];
        let subject = Subject {
            lineage: vec![target, workload],
            protected: Ok(None),
            drift: None,
            obstacle: None,
            known_images: vec![KNOWN_IMAGE.into()],
            impact: Ok(Impact {
                ready: 3,
                disturbed: 1,
                at_once: 1,
            }),
            budgets: Ok(Vec::new()),
            rollout: None,
            other_owners: Ok(Vec::new()),
            diff_risk: Tier::Low,
        };
        let mut settings = Settings {
            mode: Mode::Auto,
            ..Settings::default()
        };
        settings.auto.types = ActionType::iter().collect();
        settings.auto.namespaces = vec!["shop".into()];
        Self {
            action,
            facts: Facts {
                now: NOW,
                stopped: false,
                permission: Permission::Granted,
                subject: Ok(subject),
                nodes: Ok(Nodes {
                    total: 6,
                    not_ready: 1,
                }),
            },
            history: History {
                actions: Vec::new(),
                sightings: Ok(Vec::new()),
            },
            settings,
        }
    }

    fn scale() -> Self {
        Self::calm(ActionType::ScaleWorkload, Origin::Rules)
    }

    fn request(&self, intent: Intent) -> Request<'_> {
        Request {
            action: &self.action,
            intent,
            facts: &self.facts,
            history: &self.history,
            settings: &self.settings,
        }
    }

    fn subject(&mut self, edit: impl FnOnce(&mut Subject)) {
        if let Ok(subject) = &mut self.facts.subject {
            edit(subject);
        }
    }

    /// The same action, written some time ago.
    fn ran(&mut self, minutes: i64) -> &mut Action {
        let earlier = Action {
            id: 100 + self.history.actions.len() as i64,
            state: ActionState::Verified,
            proposed_at: minutes_ago(minutes + 1),
            executed_at: Some(minutes_ago(minutes)),
            decision: Some(person()),
            ..self.action.clone()
        };
        self.history.actions.push_mut(earlier)
    }

    fn reasons(&self) -> Vec<String> {
        judge(&self.request(Intent::Apply))
            .reasons()
            .map(|gate| gate.code.clone())
            .collect()
    }

    fn approves(&self, intent: Intent, approver: Approver) -> bool {
        approve(&self.request(intent), approver).1.is_some()
    }
}

type Twist = fn(&mut World);

/// Each is a reason to deny that holds for every plan, with the gate that must give it.
const DENIALS: &[(&str, Twist)] = &[
    ("mode", |w| w.settings.mode = Mode::Observe),
    ("mode", |w| w.facts.stopped = true),
    ("scope", |w| {
        w.settings
            .protected_namespaces
            .push(w.action.proposal.target.namespace.clone())
    }),
    ("scope", |w| {
        w.settings.namespaces = Some(vec!["elsewhere".into()])
    }),
    ("scope", |w| {
        w.subject(|s| s.protected = Ok(Some(Target::default())))
    }),
    ("evidence", |w| {
        w.action.record.grounds.findings.clear();
        if let Origin::Operator { reason } = &mut w.action.origin {
            *reason = " \n".into();
        }
    }),
    ("target", |w| w.facts.subject = Err("timed out".into())),
    ("target", |w| {
        w.subject(|s| s.obstacle = Some("no such container".into()))
    }),
    ("drift", |w| {
        w.subject(|s| s.drift = Some("its spec changed".into()))
    }),
    ("permission", |w| {
        w.facts.permission = Permission::Lacking("patch".into())
    }),
    ("permission", |w| {
        w.facts.permission = Permission::Unknown("timed out".into())
    }),
    ("blast_radius", |w| {
        w.subject(|s| {
            s.impact = Ok(Impact {
                ready: 50,
                disturbed: 11,
                at_once: 1,
            })
        })
    }),
    ("blast_radius", |w| {
        w.subject(|s| s.impact = Err("forbidden".into()))
    }),
    ("disruption_budget", |w| {
        w.subject(|s| {
            s.budgets = Ok(vec![Budget {
                name: "web".into(),
                disruptions_allowed: 0,
                holds_unready: false,
            }])
        });
    }),
    ("rollout_in_flight", |w| {
        w.subject(|s| s.rollout = Some("1 of 3".into()))
    }),
    ("cooldown", |w| _ = w.ran(14)),
    ("cooldown", |w| {
        w.history.sightings = Ok(vec![Sighting {
            kind: w.action.kind(),
            at: minutes_ago(-3),
            by: "bo".into(),
        }])
    }),
    ("quarantine", |w| {
        [300, 270, 200]
            .into_iter()
            .for_each(|minutes| w.ran(minutes).record.failed = true)
    }),
];

/// Each calls for a person, and must not hide a denial.
const DOUBTS: &[(&str, Twist)] = &[
    ("mode", |w| {
        w.settings.mode = w.settings.mode.min(Mode::Approve)
    }),
    ("mode", |w| w.settings.auto.types.clear()),
    ("mode", |w| w.settings.auto.namespaces.clear()),
    ("scope", |w| {
        w.subject(|s| s.protected = Err("forbidden".into()))
    }),
    ("disruption_budget", |w| {
        w.subject(|s| s.budgets = Err("forbidden".into()))
    }),
    ("cooldown", |w| {
        w.history.sightings = Err("forbidden".into())
    }),
    ("budget", |w| {
        (0..3).for_each(|n| w.ran(600).workload_uid = n.to_string())
    }),
    ("budget", |w| {
        for n in 0..10 {
            let other = w.ran(59);
            (other.incident, other.workload_uid) = (2, n.to_string());
        }
    }),
    ("risk_tier", |w| w.subject(|s| s.diff_risk = Tier::Medium)),
    ("risk_tier", |w| {
        _ = w.settings.risk.insert(w.action.kind(), Tier::High)
    }),
    ("wide_outage", |w| {
        w.facts.nodes = Ok(Nodes {
            total: 3,
            not_ready: 1,
        })
    }),
    ("wide_outage", |w| w.facts.nodes = Err("forbidden".into())),
    ("maintenance", |w| {
        w.settings.maintenance.push(window::Window::Once {
            from: minutes_ago(1),
            to: minutes_ago(-1),
        })
    }),
    ("another_owner", |w| {
        w.subject(|s| s.other_owners = Ok(vec!["Flux".into()]))
    }),
    ("another_owner", |w| {
        w.subject(|s| s.other_owners = Err("forbidden".into()))
    }),
];

const TIGHTENINGS: &[fn(&mut Settings)] = &[
    |s| s.mode = s.mode.min(Mode::Approve),
    |s| s.mode = s.mode.min(Mode::DryRun),
    |s| s.mode = Mode::Observe,
    |s| {
        s.namespaces
            .get_or_insert_with(|| vec!["shop".into()])
            .truncate(1)
    },
    |s| s.protected_namespaces.push("shop".into()),
    |s| s.max_ready_pods /= 11,
    |s| s.cooldown *= 4,
    |s| s.quarantine *= 4,
    |s| s.quarantine_after = s.quarantine_after.saturating_sub(1).max(1),
    |s| s.quarantine_window *= 4,
    |s| s.actions_per_incident /= 2,
    |s| s.actions_per_hour /= 4,
    |s| s.outage_percent = s.outage_percent.div_ceil(3),
    |s| s.outage_min_nodes /= 2,
    |s| {
        s.maintenance.push(window::Window::Once {
            from: minutes_ago(5),
            to: minutes_ago(-5),
        })
    },
    |s| {
        s.risk
            .extend(ActionType::iter().map(|kind| (kind, Tier::High)))
    },
    |s| _ = s.auto.types.pop(),
    |s| _ = s.auto.namespaces.pop(),
];

prop_compose! {
    /// Any type on any kind in any namespace, citing anything, after any history.
    fn hostile_world()(
        kind in select(ActionType::iter().collect::<Vec<_>>()),
        origin in select(vec![Origin::Rules, Origin::Model { name: "m".into() }, Origin::Operator { reason: "why".into() }]),
        aim in prop::option::weighted(0.3, (select(vec!["shop", "kube-system", ""]), select(vec!["Pod", "Secret", "Node"]))),
        effect in "[ -~]{0,20}",
        invented in prop::collection::vec("f[0-9]", 0..3),
        past in prop::collection::vec((0..3000_i64, any::<bool>()), 0..5),
        doubts in prop::collection::vec(select(DOUBTS), 0..3),
    ) -> World {
        let mut world = World::calm(kind, origin);
        let proposal = &mut world.action.proposal;
        proposal.predicted_effect = effect;
        proposal.evidence_finding_ids.extend(invented);
        if let Some((namespace, kind)) = aim {
            proposal.target = Target::new(namespace, kind, "web");
        }
        for (minutes, failed) in past {
            world.ran(minutes).record.failed = failed;
        }
        doubts.iter().for_each(|(_, doubt)| doubt(&mut world));
        world
    }
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_plan_gets_past_a_denying_gate(mut world in hostile_world(), (code, denial) in select(DENIALS)) {
        denial(&mut world);
        for approver in [Approver::Person, Approver::Policy] {
            let (ruling, approved) = approve(&world.request(Intent::Apply), approver);
            prop_assert!(approved.is_none());
            prop_assert_eq!(ruling.verdict, Verdict::Deny);
            let gate = ruling.reasons().find(|gate| gate.code == code);
            prop_assert_eq!(gate.map(|gate| gate.verdict), Some(Verdict::Deny), "{}", code);
        }
    }

    #[test]
    fn a_stricter_setting_never_allows_more(loose in hostile_world(), steps in prop::collection::vec(select(TIGHTENINGS), 1..3)) {
        let mut strict = loose.clone();
        steps.iter().for_each(|tighten| tighten(&mut strict.settings));
        for intent in [Intent::Apply, Intent::Undo] {
            let (before, after) = (judge(&loose.request(intent)), judge(&strict.request(intent)));
            for (before, after) in before.gates.iter().zip(&after.gates) {
                prop_assert!(after.verdict >= before.verdict, "{:?} became {:?}", before, after);
            }
            for approver in [Approver::Person, Approver::Policy] {
                prop_assert!(loose.approves(intent, approver) || !strict.approves(intent, approver));
            }
        }
    }
}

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
    let strays: [Twist; 2] = [
        |w| w.action.record.grounds.reach.clear(),
        |w| w.subject(|s| s.known_images.clear()),
    ];
    for stray in strays {
        for (origin, allowed) in [
            (Origin::Model { name: "m".into() }, false),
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
    world.ran(1).workload_uid = "recreated".into();
    world.ran(1).id = 1;
    world.settings.actions_per_incident = 9;
    world.history.sightings = Ok(vec![Sighting {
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
        let all = world.history.actions.iter().chain([&world.action]);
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
