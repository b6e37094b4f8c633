//! Starts one Job from a CronJob's template.

use super::common::state::{fingerprint, uid};
use super::prelude::*;
use crate::k8s::Conditions;

pub const SPEC: ActionSpec = ActionSpec {
    does: "start one run now",
    kinds: &["CronJob"],
    undo: None,
    tier: Tier::Medium,
    class: Class::Control,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunCronjob {}

impl Act for RunCronjob {
    fn write(&self, state: &TargetState) -> Result<Write, String> {
        let Target {
            namespace, name, ..
        } = &state.target;
        let running = state.object.list("/status/active").first();
        if let Some(run) =
            running.filter(|_| state.object.text("/spec/concurrencyPolicy") != "Allow")
        {
            return Err(format!(
                "Job/{} is still running, and its concurrencyPolicy allows one run at a time; wait, or use delete_job",
                run.text("/name")
            ));
        }
        let template = state.object.at("/spec/jobTemplate");
        let mut annotations = template
            .at("/metadata/annotations")
            .as_object()
            .cloned()
            .unwrap_or_default();
        annotations.insert("cronjob.kubernetes.io/instantiate".into(), "manual".into());
        let owner = json!({"apiVersion": "batch/v1", "kind": "CronJob", "name": name, "uid": uid(&state.object), "controller": true});
        // The name follows from the proposal, so that a lost answer cannot make a second run.
        let name = format!("{name:.48}-manual-{:.6}", fingerprint(&json!(state.stamp)));
        Ok(Write::Create(json!({
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {
                "name": name, "namespace": namespace, "ownerReferences": [owner],
                "labels": template.at("/metadata/labels").as_object().cloned().unwrap_or_default(),
                "annotations": annotations,
            },
            "spec": template["spec"],
        })))
    }

    fn changes_what_is_declared(&self) -> bool {
        false
    }

    fn command(&self, kubectl: &Kubectl) -> String {
        let job = kubectl.write.object(&kubectl.state.target);
        kubectl.run(&[
            "create",
            "job",
            &job.name,
            &format!("--from={}", kubectl.object()),
        ])
    }

    fn expected(&self, _: &Target, _: &str) -> String {
        "The new Job completes.".into()
    }

    fn check(&self, sight: &Sight) -> Look {
        let job = sight.write.object(&sight.step.target);
        let failure = sight
            .object
            .condition("Failed")
            .filter(|it| it.holds == Some(true));
        match failure {
            Some(end) => Look::Failed(format!("{job} failed: {}", end.message)),
            None if sight.object.holds("Complete") => Look::Healthy(format!("{job} has completed")),
            None if sight.object.is_null() => Look::Overtaken(format!("{job} has been deleted")),
            None => Look::Steadying(format!("{job} has not finished")),
        }
    }
}
