//! One pod: how each container is doing, and what it was told to run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::render::{self, pod};
use super::{Cited, Failure, Page, Sources, Tool};
use crate::k8s::core::Pod;
use crate::k8s::health::Moment;
use crate::wording;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DescribePod {
    pub namespace: String,
    pub name: String,
}

impl Tool for DescribePod {
    type Output = Pod;

    const NAME: &str = "describe_pod";
    const DESCRIPTION: &str = "One pod: container states, command, env, probes, resources, and the volume behind each mount.";

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Pod, Failure> {
        let pod = sources.get(&self.namespace, &self.name).await?;
        pod::describe(page, &pod);
        page.headline(headline(&pod, page.moment()));
        Ok(pod)
    }

    fn supply(pod: &Pod, cited: &Cited) -> Option<String> {
        render::supply(pod, cited)
    }
}

fn headline(pod: &Pod, moment: Moment) -> String {
    let ended = pod::failing_container(pod, moment)
        .and_then(|status| pod::ended(&status.state).or(pod::ended(&status.last_state)));
    let Some(ended) = ended else {
        return pod::summary(pod, moment);
    };
    let how = match render::text(&ended.reason) {
        "" | "Error" | "Completed" => format!("exit {}", ended.exit_code),
        reason => reason.to_owned(),
    };
    format!("{how}, {}", wording::count(pod::restarts(pod), "restart"))
}
