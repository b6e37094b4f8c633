//! Pods and their state, the unhealthy first.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::render::{self, pod};
use super::sources::{bare, spelled, typed};
use super::{Cited, Failure, Page, Sources, Tool};
use crate::cluster::Selector;
use crate::k8s::Target;
use crate::k8s::core::Pod;
use crate::wording;

const PAGE_SIZE: usize = 40;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListPods {
    pub namespace: String,
    /// Kind/name
    pub workload: Option<String>,
    pub selector: Option<String>,
    pub node: Option<String>,
    pub page: Option<u32>,
}

impl ListPods {
    /// Of a workload, a Service or a node. A pod gives itself.
    pub fn of(target: &Target) -> Self {
        Self {
            workload: Some(spelled(target)),
            ..Self::in_namespace(&target.namespace)
        }
    }

    /// An empty namespace means the whole scope.
    pub fn in_namespace(namespace: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            ..Self::default()
        }
    }
}

impl Tool for ListPods {
    type Output = Vec<Pod>;

    const NAME: &str = "list_pods";
    const DESCRIPTION: &str = "Pods with state, restarts and node, unhealthy first.";

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Vec<Pod>, Failure> {
        let namespace = &self.namespace;
        let workload = self
            .workload
            .as_ref()
            .map(|given| sources.target(given, namespace));
        let (node, workload) = match workload.transpose()? {
            // Through the selector, since all of a node's pods would reach beyond the scope.
            Some(target) if target.kind == "Node" => (target.name, None),
            workload => (bare(render::text(&self.node)).to_owned(), workload),
        };
        let labels = render::text(&self.selector).to_owned();
        let (mut pods, asked): (Vec<Pod>, _) = match workload {
            Some(target) => {
                let pods = sources
                    .reader
                    .pods_of(&sources.object(&target).await?)
                    .await?;
                (typed(pods)?, format!("of {target}"))
            }
            None => {
                let asked = render::labelled("with labels", &labels);
                let fields = render::when(!node.is_empty(), "spec.nodeName=").to_owned() + &node;
                let selector = Selector { labels, fields };
                (sources.list(namespace, &selector).await?, asked)
            }
        };
        pods.retain(|pod| {
            sources
                .scope
                .contains(render::text(&pod.metadata.namespace))
                && (node.is_empty() || pod::node(pod) == node)
        });
        pods.sort_by_cached_key(|pod| pod::rank(pod, page.moment()));

        let unhealthy = pods
            .iter()
            .filter(|pod| !pod::is_healthy(pod, page.moment()))
            .count();
        let which = [
            asked,
            render::labelled("on node", node),
            sources.place(namespace),
        ];
        let (which, tally) = (
            render::joined(which, " "),
            wording::count(pods.len(), "pod"),
        );
        page.line(match pods.len() {
            0 => format!("There are no pods {which}"),
            _ => format!("{tally} {which}, {unhealthy} not healthy"),
        });
        for pod in page.turn_to(&pods, self.page, PAGE_SIZE) {
            let home = render::when(namespace.is_empty(), render::text(&pod.metadata.namespace));
            page.line(render::joined([home, &line(page, pod)], "/"));
        }
        page.headline(format!("{tally}, {unhealthy} not healthy"));
        Ok(pods)
    }

    fn supply(pods: &Vec<Pod>, cited: &Cited) -> Option<String> {
        render::supply_listed(pods, cited, line)
    }
}

fn line(page: &Page, pod: &Pod) -> String {
    let last_end = pod::failing_container(pod, page.moment())
        .and_then(|status| pod::ended(&status.last_state));
    let parts = [
        pod::summary(pod, page.moment()),
        render::labelled(
            "last ended as",
            last_end.map_or("", |end| render::text(&end.reason)),
        ),
        render::or_else(render::labelled("on node", pod::node(pod)), "on no node"),
        format!(
            "created {}",
            page.ago(render::time(&pod.metadata.creation_timestamp))
        ),
    ];
    format!("{}: {}", render::title(pod), render::joined(parts, ", "))
}
