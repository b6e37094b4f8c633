//! Nodes: their health, taints, labels and room.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::render::{self, node, pod};
use super::sources::bare;
use super::{Cited, Failure, Field, Page, Sources, Tool};
use crate::cluster::{Scope, Selector};
use crate::k8s;
use crate::k8s::core::{Node, Pod};
use crate::wording;

const MOST_DETAILED: usize = 5;
const PAGE_SIZE: usize = 50;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetNodes {
    pub name: Option<String>,
    pub selector: Option<String>,
    pub page: Option<u32>,
}

impl GetNodes {
    pub fn all() -> Self {
        Self::default()
    }

    pub fn named(name: &str) -> Self {
        Self {
            name: Some(name.to_owned()),
            ..Self::default()
        }
    }

    async fn nodes(&self, sources: &Sources) -> Result<Vec<Node>, Failure> {
        match &self.name {
            Some(name) => Ok(vec![sources.get("", name).await?]),
            None => {
                sources
                    .list("", &Selector::labels(render::text(&self.selector)))
                    .await
            }
        }
    }

    /// The named node's pods. Within a narrower scope their sum would leave some out.
    async fn pods(&self, sources: &Sources) -> Option<Vec<Pod>> {
        let name = self.name.as_ref().filter(|_| sources.scope == Scope::All)?;
        let on_node = Selector::fields(format!("spec.nodeName={}", bare(name)));
        sources.list("", &on_node).await.ok()
    }
}

impl Tool for GetNodes {
    type Output = Vec<Node>;

    const NAME: &str = "get_nodes";
    const DESCRIPTION: &str = "Nodes: conditions, taints, labels and capacity.";

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Vec<Node>, Failure> {
        let (nodes, pods) = tokio::join!(self.nodes(sources), self.pods(sources));
        let mut nodes = nodes?;
        nodes.sort_by_cached_key(|one| (node::is_ready(one), node::problems(one).is_empty()));
        let ready = nodes.iter().filter(|one| node::is_ready(one)).count();
        let which = render::labelled(" with labels", render::text(&self.selector));
        let tally = format!(
            "{}{which}, {ready} Ready",
            wording::count(nodes.len(), "node")
        );
        page.line(&tally);
        page.headline(tally);
        let shown = page.turn_to(&nodes, self.page, PAGE_SIZE);
        page.lines(shown.iter().map(node::summary));
        for one in shown.iter().take(MOST_DETAILED) {
            node::describe(page, one);
        }
        if shown.len() > MOST_DETAILED {
            page.line("[name a node to see its conditions and labels]");
        }
        if let (Some(pods), [one]) = (pods, shown) {
            page.show(
                Field::Selected,
                format!("{} {}", render::title(one), requested(&pods)),
            );
        }
        Ok(nodes)
    }

    fn supply(nodes: &Vec<Node>, cited: &Cited) -> Option<String> {
        render::supply_listed(nodes, cited, |_, one| node::summary(one))
    }
}

fn requested(pods: &[Pod]) -> String {
    let running = pods
        .iter()
        .filter(|one| !matches!(pod::phase(one), "Succeeded" | "Failed"));
    let sum = |resource: &str| {
        let containers = running
            .clone()
            .flat_map(|one| &one.spec)
            .flat_map(|spec| &spec.containers);
        let amounts = containers.filter_map(|container| {
            k8s::quantity(
                &container
                    .resources
                    .as_ref()?
                    .requests
                    .as_ref()?
                    .get(resource)?
                    .0,
            )
        });
        amounts.fold(0.0, |sum, amount| sum + amount)
    };
    format!(
        "runs {}, whose containers request cpu={:.0}m memory={}",
        wording::count(running.clone().count(), "pod"),
        sum("cpu") * 1000.0,
        k8s::bytes_quantity(sum("memory")),
    )
}
