//! A world in which everything is allowed, and the twists that should each change that.

mod edges;
mod properties;

use jiff::{SignedDuration, Timestamp};
use strum::IntoEnumIterator;

use super::*;
use crate::actions::Class;
use crate::actions::common::impact::{Budget, Disruption, Impact};
use crate::incident::{ActionState, ActionType, Change, Decision, Origin, Proposal, Target};

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

#[derive(Debug, Clone)]
struct World {
    action: Action,
    facts: Facts,
    history: Vec<Action>,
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
        let target = Target::new(
            "shop",
            kind.spec().kinds.first().unwrap_or(&"Deployment"),
            "web",
        );
        let workload = Target::new("shop", "Deployment", "web");
        let proposal = Proposal {
            change: Change::sample(kind),
            target: target.clone(),
            predicted_effect: String::new(),
            evidence_finding_ids: vec!["f1".into()],
            then: Vec::new(),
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
            unknown_image: None,
            unknown_address: None,
            disruption: Disruption::Rolls,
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
                team_quarantines: Vec::new(),
                now: NOW,
                stopped: false,
                permission: Permission::Granted,
                subject: Ok(subject),
                nodes: Ok(Nodes {
                    total: 6,
                    not_ready: 1,
                }),
                sightings: Ok(Vec::new()),
            },
            history: Vec::new(),
            settings,
        }
    }

    fn scale() -> Self {
        Self::calm(ActionType::ScaleWorkload, Origin::Rules)
    }

    fn request(&self, intent: Intent) -> [Request<'_>; 1] {
        [Request {
            action: &self.action,
            step: &self.action.steps()[0],
            intent,
            facts: &self.facts,
            history: &self.history,
            settings: &self.settings,
        }]
    }

    fn subject(&mut self, edit: impl FnOnce(&mut Subject)) {
        if let Ok(subject) = &mut self.facts.subject {
            edit(subject);
        }
    }

    /// The same action, written some time ago.
    fn ran(&mut self, minutes: i64) -> &mut Action {
        let earlier = Action {
            id: 100 + self.history.len() as i64,
            state: ActionState::Verified,
            proposed_at: minutes_ago(minutes + 1),
            executed_at: Some(minutes_ago(minutes)),
            decision: Some(person()),
            ..self.action.clone()
        };
        self.history.push_mut(earlier)
    }

    /// Only a person may repeat a resize or an edit.
    fn forgo_repeating(&mut self) {
        if matches!(self.action.kind().spec().class, Class::Resize | Class::Edit) {
            self.action.origin = Origin::Rules;
        }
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
        if let Origin::Operator { reason } | Origin::Mcp { reason, .. } = &mut w.action.origin {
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
    ("cooldown", |w| {
        w.forgo_repeating();
        w.ran(14);
    }),
    ("cooldown", |w| {
        w.forgo_repeating();
        w.facts.sightings = Ok(vec![Sighting {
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
    ("mode", |w| w.ran(600).undone = Some(person())),
    ("mode", |w| w.settings.auto.namespaces.clear()),
    ("scope", |w| {
        w.subject(|s| s.protected = Err("forbidden".into()))
    }),
    ("disruption_budget", |w| {
        w.subject(|s| s.budgets = Err("forbidden".into()))
    }),
    ("cooldown", |w| w.facts.sightings = Err("forbidden".into())),
    ("budget", |w| {
        (0..3).for_each(|n| w.ran(600).workload_uid = n.to_string())
    }),
    ("budget", |w| {
        for n in 0..10 {
            let other = w.ran(59);
            (other.incident, other.workload_uid) = (2, n.to_string());
            other.record.steps[0].workload_uid = n.to_string();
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
