//! Who calls whom in a namespace, and what shows it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cited, Failure, Field, Page, Sources, Tool};
use crate::graph::{Edge, Graph, Relation, Source};
use crate::k8s::Target;
use crate::wording;

const MOST_EDGES: usize = 60;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetGraph {
    pub namespace: String,
    /// Kind/name: only what is joined to it
    pub workload: Option<String>,
}

impl GetGraph {
    pub fn in_namespace(namespace: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            workload: None,
        }
    }
}

/// An edge is cited as the [`Field::Item`] of its place in [`Graph::edges`].
impl Tool for GetGraph {
    type Output = Graph;

    const NAME: &str = "get_graph";
    const DESCRIPTION: &str = "Who calls whom, and through which Service.";

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Graph, Failure> {
        let namespace = &self.namespace;
        sources.admit(namespace)?;
        if namespace.is_empty() {
            return Err(Failure::Usage("give the namespace".into()));
        }
        let centre = self
            .workload
            .as_ref()
            .map(|it| sources.target(it, namespace))
            .transpose()?;
        let is_ours = |other: &str| sources.scope.contains(other);
        let (mut graph, measured) = tokio::join!(
            Graph::read_within(&sources.reader, namespace, &is_ours),
            sources.telemetry.calls(namespace)
        );
        for call in measured.iter().flat_map(|calls| calls.iter()) {
            let ends = graph
                .named(&call.from_namespace, &call.from)
                .zip(graph.named(&call.to_namespace, &call.to));
            if let Some((from, to)) = ends {
                graph.add_call(&from, &to, Source::Metric, "request metrics");
            }
        }
        if let Some(centre) = &centre {
            add_logged_calls(sources, &mut graph, centre).await;
        }

        let is_called = |service: &Target| graph.edges_to(service).next().is_some();
        let is_shown = |edge: &&Edge| match &centre {
            Some(centre) if edge.relation == Relation::Mounts => edge.from == *centre,
            Some(centre) => is_near(&graph, centre, edge),
            None => {
                edge.relation <= Relation::RoutesTo
                    || edge.relation == Relation::Selects && is_called(&edge.from)
            }
        };
        let mut shown: Vec<&Edge> = graph.edges().iter().filter(is_shown).collect();
        shown.sort_by_key(|edge| (edge.relation, &edge.from, &edge.to));
        let tally = wording::count(shown.len(), "edge");
        page.line(format!("The graph of namespace {namespace} has {tally}"));
        page.lines(shown.iter().take(MOST_EDGES).map(|edge| line(&graph, edge)));
        page.rest(shown.len(), MOST_EDGES, "edge");
        for (what, error) in &graph.unread {
            page.unread(what, &error.clone().into());
        }
        page.headline(tally);
        Ok(graph)
    }

    fn supply(graph: &Graph, cited: &Cited) -> Option<String> {
        let Field::Item(at) = cited.field else {
            return None;
        };
        Some(line(graph, graph.edges().get(at)?))
    }
}

/// The edges of the workload and of its Services, and those of what it calls.
fn is_near(graph: &Graph, centre: &Target, edge: &Edge) -> bool {
    let touches = |target: &Target| {
        target == centre
            || graph
                .edges_from(centre)
                .any(|it| it.relation == Relation::Calls && it.to == *target)
            || graph.backends(target).contains(&centre)
    };
    touches(&edge.from) || touches(&edge.to)
}

/// The Services that the workload's errors and requests name. Its log is an extra, so a failure to read it is none here.
async fn add_logged_calls(sources: &Sources, graph: &mut Graph, workload: &Target) {
    let Ok(log) = super::get_logs::recent(sources, workload).await else {
        return;
    };
    let requested = log
        .requests
        .iter()
        .filter_map(|(_, request)| request.host.clone());
    let named = log
        .errors
        .iter()
        .flat_map(|it| crate::logs::Address::all_in(&it.error.message));
    for address in requested.chain(named) {
        let service = graph.resolve(&address, &workload.namespace);
        if let Some(service) = service.filter(|it| graph.ports(it).is_some()) {
            graph.add_call(workload, &service, Source::Log, "its log");
        }
    }
}

fn line(graph: &Graph, edge: &Edge) -> String {
    let to = match edge.to.namespace == edge.from.namespace {
        true => edge.to.to_string(),
        false => edge.to.qualified(),
    };
    let absence = if graph.is_absent(&edge.to) {
        ", which does not exist"
    } else {
        ""
    };
    let via = match edge.relation {
        Relation::Calls | Relation::RoutesTo if !edge.via.is_empty() => {
            format!(" (by {})", edge.via)
        }
        _ => String::new(),
    };
    format!("{} {} {to}{via}{absence}", edge.from, edge.relation)
}
