//! Several people at once, and a target that moves.

use std::thread;

use serde_json::Value;

use super::{NEXT_IMAGE, Operator, Site, id, reasons, workload};

/// The exit codes, in order, of approvals made at the same moment.
pub fn race<'a>(approvals: impl Iterator<Item = (&'a Operator, &'a Value)>) -> Vec<i32> {
    let mut codes: Vec<i32> = thread::scope(|scope| {
        let approve = |(operator, action): (&'a Operator, &'a Value)| {
            scope.spawn(move || operator.run(&format!("approve {}", id(action))).code)
        };
        let racing: Vec<_> = approvals.map(approve).collect();
        racing
            .into_iter()
            .map(|racer| racer.join().unwrap())
            .collect()
    });
    codes.sort();
    codes
}

#[test]
#[ignore = "needs a cluster"]
fn six_simultaneous_approvals_write_once() {
    const ONE_WINS: [i32; 6] = [0, 2, 2, 2, 2, 2];
    let site = Site::new("races");
    site.deploy(&workload("Deployment", "idle", 0));
    site.deploy(&workload("Deployment", "pair", 2));

    let shared = site.operator();
    let action = shared.act(&format!("set_image deploy/idle {NEXT_IMAGE}"));
    assert_eq!(race([(&shared, &action); 6].into_iter()), ONE_WINS);
    site.assert_writes(1);
    site.settle("deploy/idle");

    let apart = [(); 6].map(|()| site.operator());
    for words in [
        "rollout_restart deploy/idle".to_owned(),
        format!("restart_pod pod/{}", site.pods("pair")[0]),
    ] {
        let actions = apart.each_ref().map(|operator| operator.act(&words));
        assert_eq!(race(apart.iter().zip(&actions)), ONE_WINS, "{words}");
    }
    site.assert_writes(3);

    site.settle("deploy/idle");
    assert_eq!(
        reasons(&site.operator().act("rollout_restart deploy/idle")),
        "cooldown!"
    );
}

#[test]
#[ignore = "needs a cluster"]
fn a_target_edited_after_its_preview_is_not_written_and_one_edited_after_the_write_is_not_undone() {
    let site = Site::new("drift");
    let (operator, web) = (site.operator(), workload("Deployment", "web", 0));
    site.deploy(&web);
    let set_image = format!("set_image deploy/web {NEXT_IMAGE}");

    let action = operator.act(&set_image);
    assert_eq!(
        operator.decide("review", &action, 0)["dry_run"]["accepted"],
        true
    );
    site.kubectl("delete deploy/web --cascade=foreground");
    site.deploy(&web);
    assert_eq!(operator.decide("approve", &action, 2)["state"], "expired");

    let action = operator.act(&set_image);
    site.kubectl("set env deploy/web EDITED=yes");
    assert_eq!(operator.decide("approve", &action, 2)["state"], "expired");
    site.assert_writes(0);

    site.settle("deploy/web");
    let action = operator.act(&set_image);
    operator.decide("approve", &action, 0);
    site.kubectl("set image deploy/web app=theirs:3");
    let refused = operator.decide("rollback", &action, 2);
    assert!(
        refused["outcome"]
            .as_str()
            .unwrap()
            .contains(r#"to "theirs:3""#),
        "{refused}"
    );
    site.assert_writes(1);
}

#[test]
#[ignore = "needs a cluster"]
fn two_machines_never_evict_both_replicas() {
    let site = Site::new("turns");
    site.deploy(&workload("Deployment", "pair", 2));
    let mut slow = workload("Deployment", "pair", 2);
    // A replacement is not Ready before the other machine has judged.
    slow["spec"]["template"]["spec"]["containers"][0]["readinessProbe"] =
        serde_json::json!({"exec": {"command": ["true"]}, "initialDelaySeconds": 15});
    site.deploy(&slow);
    let machines = [(); 2].map(|()| site.operator());
    let restart = |(operator, pod): (&Operator, String)| {
        operator.set_policy("cooldown = '0'");
        operator.act(&format!("restart_pod pod/{pod}"))
    };
    let actions: Vec<Value> = machines
        .iter()
        .zip(site.pods("pair"))
        .map(restart)
        .collect();
    assert_eq!(race(machines.iter().zip(&actions)), [0, 2]);
    site.assert_writes(1);
}
