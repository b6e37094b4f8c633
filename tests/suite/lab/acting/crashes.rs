//! The process is killed at each step of an action, and its connection is cut mid-write.

use serde_json::Value;

use super::proxy::{Held, Proxy};
use super::{NEXT_IMAGE, Operator, Site, id, workload};
use crate::support::{Background, holds, until};

fn is_dry_run(request: &str) -> bool {
    request.contains("dryRun=All")
}

pub fn is_write(request: &str) -> bool {
    request.contains("?fieldManager=watchstand ") && !is_event(request)
}

fn is_event(request: &str) -> bool {
    request.starts_with("POST") && request.contains("/events?fieldManager=watchstand ")
}

pub struct Rig {
    pub site: Site,
    proxy: Proxy,
    pub operator: Operator,
}

impl Rig {
    pub fn new(purpose: &str) -> Self {
        let site = Site::new(purpose);
        let proxy = Proxy::start(&site.kubeconfig());
        let mut operator = site.operator();
        let kubeconfig = operator.home.write("kubeconfig", proxy.kubeconfig());
        operator.home = operator.home.with("KUBECONFIG", kubeconfig);
        Self {
            site,
            proxy,
            operator,
        }
    }

    /// A proposal to change a new Deployment, and the spec before it.
    fn proposal(&self, name: &str) -> (Value, Value) {
        self.site.deploy(&workload("Deployment", name, 0));
        (
            self.operator
                .act(&format!("set_image deploy/{name} {NEXT_IMAGE}")),
            self.site.spec(&format!("deploy/{name}")),
        )
    }

    /// Starts the command, and lets it run up to the request.
    pub fn run_until(
        &self,
        command: &str,
        action: &Value,
        is_it: fn(&str) -> bool,
    ) -> (Background, Held) {
        let ambush = self.proxy.ambush(is_it);
        let process = self.operator.home.spawn(
            &self
                .operator
                .arguments(&format!("{command} {}", id(action))),
        );
        (process, ambush.wait())
    }

    pub fn state(&self, action: &Value) -> String {
        self.operator.stored(action)["state"]
            .as_str()
            .unwrap()
            .replace("verified", "verifying")
    }

    /// The action's state once a later process has looked at the cluster.
    pub fn recovered(&self, action: &Value) -> String {
        self.operator.run("scan").json();
        self.state(action)
    }

    /// A second approval must not write, and the undo must bring back the spec.
    fn assert_applied_and_undoable(&self, action: &Value, before: &Value) {
        let target = action["target"].as_str().unwrap();
        self.operator.decide("approve", action, 2);
        assert_ne!(self.site.spec(target), *before);
        self.operator.decide("rollback", action, 0);
        assert_eq!(self.site.spec(target), *before);
    }
}

pub fn exit_code(mut process: Background) -> i32 {
    until("the process ends", || {
        process
            .child
            .try_wait()
            .unwrap()
            .ok_or_else(|| process.output())
    })
    .code()
    .unwrap()
}

#[test]
#[ignore = "needs a cluster"]
fn a_kill_at_any_step_loses_nothing_and_repeats_nothing() {
    type Step = (
        &'static str,
        fn(&str) -> bool,
        bool,
        &'static str,
        &'static str,
    );
    let steps: [Step; 5] = [
        (
            "before-the-journal",
            is_dry_run,
            true,
            "proposed",
            "proposed",
        ),
        ("before-the-write", is_write, false, "executing", "proposed"),
        (
            "before-its-record",
            is_write,
            true,
            "executing",
            "verifying",
        ),
        (
            "before-the-event",
            is_event,
            false,
            "verifying",
            "verifying",
        ),
        ("after-the-event", is_event, true, "verifying", "verifying"),
    ];
    let rig = Rig::new("kills");
    for (name, is_it, arrives, left, found) in steps {
        let (action, before) = rig.proposal(name);
        let (process, held) = rig.run_until("approve", &action, is_it);
        assert!(!arrives || held.deliver() < 300);
        drop(process);
        assert_eq!(
            [rig.state(&action), rig.recovered(&action)],
            [left, found],
            "{name}"
        );
        if found == "proposed" {
            assert_eq!(rig.site.spec(&format!("deploy/{name}")), before);
            rig.operator.decide("approve", &action, 0);
        }
        rig.assert_applied_and_undoable(&action, &before);
    }
    rig.site.assert_writes(2 * steps.len());
    assert_eq!(rig.site.events().len(), 2 * steps.len());
}

#[test]
#[ignore = "needs a cluster"]
fn a_cut_connection_is_unknown_until_the_cluster_has_been_asked() {
    let rig = Rig::new("cuts");

    let (action, before) = rig.proposal("answer-lost");
    let (process, held) = rig.run_until("approve", &action, is_write);
    assert_eq!(held.deliver(), 200);
    drop(held);
    exit_code(process);
    assert_eq!(rig.recovered(&action), "verifying");
    rig.assert_applied_and_undoable(&action, &before);

    let (action, before) = rig.proposal("request-lost");
    let (process, held) = rig.run_until("approve", &action, is_write);
    drop(held);
    assert_eq!(exit_code(process), 2);
    assert_eq!(
        [rig.state(&action), rig.recovered(&action)],
        ["unknown", "proposed"]
    );
    rig.operator.decide("approve", &action, 0);
    rig.assert_applied_and_undoable(&action, &before);

    let (action, before) = rig.proposal("lands-late");
    let (process, held) = rig.run_until("approve", &action, is_write);
    drop(process);
    assert_eq!(rig.recovered(&action), "proposed");
    assert_eq!(held.deliver(), 200);
    rig.assert_applied_and_undoable(&action, &before);
    rig.site.assert_writes(6);
}

#[test]
#[ignore = "needs a cluster"]
fn a_killed_undo_and_a_killed_eviction_are_found_out() {
    let rig = Rig::new("undo-kill");
    let (action, before) = rig.proposal("web");
    rig.operator.decide("approve --wait", &action, 0);
    rig.site.settle("deploy/web");
    for (arrives, found) in [(false, "verifying"), (true, "rolled_back")] {
        let (process, held) = rig.run_until("rollback", &action, is_write);
        assert!(!arrives || held.deliver() == 200);
        drop(process);
        assert_eq!(rig.recovered(&action), found);
    }
    assert_eq!(rig.site.spec("deploy/web"), before);

    rig.site.deploy(&workload("Deployment", "pair", 2));
    let action = rig
        .operator
        .act(&format!("restart_pod pod/{}", rig.site.pods("pair")[0]));
    until(
        "an eviction arrives with no status update in its way",
        || {
            let (_process, held) = rig.run_until("approve", &action, is_write);
            let status = held.deliver();
            holds(status == 201, status)
        },
    );
    assert_eq!(rig.recovered(&action), "verifying");
    rig.operator.decide("approve", &action, 2);
    rig.site.assert_writes(3);
}

#[test]
#[ignore = "needs a cluster"]
fn a_write_is_refused_if_the_target_changed_while_it_was_on_its_way() {
    let rig = Rig::new("precondition");
    let (action, _) = rig.proposal("web");
    let (_process, held) = rig.run_until("approve", &action, is_write);
    rig.site.kubectl("set env deploy/web EDITED=yes");
    assert_eq!(held.deliver(), 409);
    rig.site.assert_writes(0);
}
