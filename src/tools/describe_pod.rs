//! One pod: how each container is doing, and what it was told to run.

use serde_json::Value;

use super::page::Page;
use super::render::{self, pod_spec, pod_status};
use super::tool::{NAMESPACE, Outcome, Parameter, Tool};
use super::{Arguments, Sources};
use crate::text::{self, Json};

pub(super) const TOOL: Tool = Tool {
    name: "describe_pod",
    description: "One pod: container states, command, env, probes, resources, and the volume behind each mount.",
    parameters: &[NAMESPACE, Parameter::text("name").required()],
    needs: None,
    run: |sources, arguments| Box::pin(run(sources, arguments)),
};

async fn run(sources: &Sources, arguments: Arguments<'_>) -> Outcome {
    let name = arguments
        .name("name")
        .or_else(|usage| arguments.name("pod").map_err(|_| usage))?;
    let pod = sources
        .get("Pod", &sources.namespace(arguments)?, &name)
        .await?;
    let mut page = Page::default();
    render::identity(&mut page, sources, &pod);
    page.fact(render::title(&pod), pod_status::summary(&pod));
    let status =
        ["/status/phase", "/status/reason", "/status/message"].map(|field| pod.text(field));
    page.fact("pod phase", render::joined(status, ": "));
    page.fact(
        "pod node",
        render::or_else(
            pod.text("/spec/nodeName").into(),
            "none, it is not scheduled",
        ),
    );
    page.fact("pod IP", pod.text("/status/podIP"));
    page.fact("pod labels", render::pairs(pod.at("/metadata/labels")));
    for (who, container) in pod_spec::containers(pod.at("/spec")) {
        if let Some(status) =
            pod_status::statuses(&pod).find(|status| status["name"] == container["name"])
        {
            describe_status(&mut page, sources, &who, status);
        }
    }
    render::conditions(&mut page, sources, &with_telling_conditions(&pod));
    pod_spec::describe(&mut page, pod.at("/spec"));
    Ok(page.finish(headline(&pod), pod))
}

fn describe_status(page: &mut Page, sources: &Sources, who: &str, status: &Value) {
    page.fact(
        format!("{who} state"),
        pod_status::state(sources, status.at("/state")),
    );
    page.fact(
        format!("{who} last state"),
        pod_status::state(sources, status.at("/lastState")),
    );
    let ready = if status.flag("/ready") {
        "ready"
    } else {
        "not ready"
    };
    let restarts = usize::try_from(status.int("/restartCount").unwrap_or(0)).unwrap_or(0);
    page.line(format!(
        "{who} is {ready}, {}",
        text::count(restarts, "restart")
    ));
}

/// The pod's name, with only the conditions that say more than "so far so good".
fn with_telling_conditions(pod: &Value) -> Value {
    let tells = |condition: &&Value| {
        condition.text("/type") == "Ready"
            || condition.text("/status") != "True"
            || !condition.text("/reason").is_empty()
    };
    let conditions: Vec<&Value> = pod
        .list("/status/conditions")
        .iter()
        .filter(tells)
        .collect();
    serde_json::json!({"kind": "Pod", "metadata": {"name": render::name(pod)}, "status": {"conditions": conditions}})
}

fn headline(pod: &Value) -> String {
    let ended = pod_status::failing_container(pod).and_then(|status| {
        status
            .pointer("/state/terminated")
            .or(status.pointer("/lastState/terminated"))
    });
    let Some(ended) = ended else {
        return pod_status::summary(pod);
    };
    let how = match ended.text("/reason") {
        "" | "Error" | "Completed" => format!("exit {}", ended.at("/exitCode")),
        reason => reason.to_owned(),
    };
    format!(
        "{how}, {}",
        text::count(pod_status::restarts(pod), "restart")
    )
}
