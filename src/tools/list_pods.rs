//! Pods and their state, the unhealthy first.

use serde_json::Value;

use super::page::Page;
use super::render::{self, pod_status};
use super::sources::cleaned;
use super::tool::{NAMESPACE, Outcome, Parameter, Tool};
use super::{Arguments, Sources};
use crate::cluster::Selector;
use crate::text::{self, Json};

pub(super) const TOOL: Tool = Tool {
    name: "list_pods",
    description: "Pods with state, restarts and node, unhealthy first.",
    parameters: &[
        NAMESPACE,
        Parameter::text("workload").hint("Kind/name"),
        Parameter::text("selector"),
        Parameter::text("node"),
    ],
    needs: None,
    run: |sources, arguments| Box::pin(run(sources, arguments)),
};

const MOST_SHOWN: usize = 40;
const MOST_IN_DATA: usize = 500;

async fn run(sources: &Sources, arguments: Arguments<'_>) -> Outcome {
    let namespace = sources.namespace(arguments)?;
    let labels = arguments.optional("selector")?.unwrap_or_default();
    let (node, workload) = match arguments.target("workload", &namespace)? {
        // Through the selector, since all of a node's pods would reach beyond the scope.
        Some(target) if target.kind == "Node" => (target.name, None),
        workload => (arguments.optional("node")?.unwrap_or_default(), workload),
    };
    let (mut pods, asked) = match workload {
        Some(target) => (
            sources
                .reader
                .pods_of(&sources.fetch(&target).await?)
                .await?,
            format!("of {target}"),
        ),
        None => {
            let asked = render::labelled("with labels", &labels);
            let fields = if node.is_empty() {
                String::new()
            } else {
                format!("spec.nodeName={node}")
            };
            (
                sources
                    .list_raw("Pod", &namespace, &Selector { labels, fields })
                    .await?,
                asked,
            )
        }
    };
    pods.retain(|pod| {
        sources.scope.contains(pod.text("/metadata/namespace"))
            && (node.is_empty() || pod.text("/spec/nodeName") == node)
    });
    pods.sort_by_cached_key(pod_status::rank);
    let total = pods.len();
    let unhealthy = pods
        .iter()
        .filter(|pod| !pod_status::is_healthy(pod))
        .count();
    pods.truncate(MOST_IN_DATA);
    let pods = cleaned(pods);

    let mut page = Page::default();
    let which = render::joined(
        [
            asked,
            render::labelled("on node", node),
            sources.place(&namespace),
        ],
        " ",
    );
    page.line(match total {
        0 => format!("There are no pods {which}"),
        _ => format!(
            "{} {which}, {unhealthy} not ready",
            text::count(total, "pod")
        ),
    });
    page.lines(
        pods.iter()
            .take(MOST_SHOWN)
            .map(|pod| line(sources, pod, namespace.is_empty())),
    );
    page.rest(total, MOST_SHOWN, "pod");
    Ok(page.finish(
        format!("{}, {unhealthy} not ready", text::count(total, "pod")),
        pods.into(),
    ))
}

fn line(sources: &Sources, pod: &Value, with_namespace: bool) -> String {
    let namespace = if with_namespace {
        pod.text("/metadata/namespace")
    } else {
        ""
    };
    let last_end = pod_status::failing_container(pod)
        .map_or("", |status| status.text("/lastState/terminated/reason"));
    let parts = [
        pod_status::summary(pod),
        render::labelled("last ended as", last_end),
        render::or_else(
            render::labelled("on node", pod.text("/spec/nodeName")),
            "on no node",
        ),
        format!(
            "created {}",
            sources.ago(pod.time("/metadata/creationTimestamp"))
        ),
    ];
    format!(
        "{}: {}",
        render::joined([namespace, &render::title(pod)], "/"),
        render::joined(parts, ", ")
    )
}
