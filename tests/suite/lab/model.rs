//! A scripted model diagnoses a real fault, and its proposal cures it.

use super::stock::stale_lock;
use crate::model::careful_model;
use crate::support::cluster;
use crate::support::model_server::{MODEL, ModelServer, Protocol};
use crate::support::{holds, until};

#[test]
#[ignore = "needs a cluster"]
fn a_models_proposal_on_each_protocol_can_be_approved() {
    let namespace = stale_lock();
    let scan = ["scan", "-n", &namespace.name, "-o", "json"];

    let proposals = Protocol::ALL.map(|protocol| {
        let server = ModelServer::start(protocol, careful_model(&namespace.name));
        until("the model's proposal awaits approval", || {
            let home = server.serving(cluster::home());
            let incident = home.run(&scan).json()["incidents"][0].clone();
            let action = &incident["actions"][0];
            holds(
                incident["investigator"] == MODEL && action["verdict"] == "needs_approval",
                &incident,
            )?;
            Ok((home, action["id"].as_str().unwrap().to_owned()))
        })
    });

    let (home, action) = &proposals[0];
    home.run(&["approve", action]).exits(0);
    until("a new pod is Ready", || {
        let status = namespace.get("deployment/worker")["status"].take();
        holds(status["readyReplicas"] == 1, &status)
    });
}
