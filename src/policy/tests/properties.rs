//! What must hold for every plan, history and setting.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;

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
        origin in select(vec![Origin::Rules, Origin::Model { name: "m".into() }, Origin::Mcp { client: "c".into(), reason: "why".into() }, Origin::Operator { reason: "why".into() }]),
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
            world.action.record.steps[0].target = proposal.target.clone();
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
