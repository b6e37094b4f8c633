//! A Service, its endpoints and the pods that it selects.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::render::{self, pod, pod_spec, service};
use super::sources::bare;
use super::{Cited, Failure, Field, Page, Sources, Tool};
use crate::cluster::Selector;
use crate::k8s::core::{Pod, Service};
use crate::k8s::discovery::EndpointSlice;
use crate::wording;

const MOST_PODS_SHOWN: usize = 10;
/// Labels that controllers make up, and that would make every pod's set look different.
const GENERATED_LABELS: [&str; 4] = ["hash", "controller-uid", "pod-name", "pod-index"];

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetService {
    pub namespace: String,
    pub name: String,
}

/// `None` is what could not be read.
#[derive(Debug, Clone)]
pub struct ServiceView {
    pub service: Service,
    pub slices: Option<Vec<EndpointSlice>>,
    pub pods: Option<Vec<Pod>>,
    /// The namespace's pods, when the selector matches none of them.
    pub unselected: Vec<Pod>,
}

impl GetService {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        }
    }

    async fn with_pods(
        &self,
        sources: &Sources,
    ) -> Result<(Service, Result<Vec<Pod>, Failure>), Failure> {
        let service = sources.get(&self.namespace, &self.name).await?;
        let pods = match service::selector(&service).as_str() {
            "" => Ok(Vec::new()),
            labels => {
                sources
                    .list(&self.namespace, &Selector::labels(labels))
                    .await
            }
        };
        Ok((service, pods))
    }
}

impl Tool for GetService {
    type Output = ServiceView;

    const NAME: &str = "get_service";
    const DESCRIPTION: &str = "A Service: selector, ports, endpoints and selected pods.";

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<ServiceView, Failure> {
        let of_service =
            Selector::labels(format!("kubernetes.io/service-name={}", bare(&self.name)));
        let (found, slices) = tokio::join!(
            self.with_pods(sources),
            sources.list(&self.namespace, &of_service)
        );
        let (service, mut pods) = found?;
        let (title, selector) = (render::title(&service), service::selector(&service));
        service::describe(page, &service);
        match &slices {
            Ok(slices) => {
                page.show(
                    Field::Status,
                    format!("{title} has {}", endpoint_tally(slices)),
                );
                page.headline(endpoint_tally(slices));
            }
            Err(failure) => {
                page.unread(&format!("The endpoints of {title}"), failure);
                page.headline("endpoints unknown");
            }
        }
        let mut unselected = Vec::new();
        match &mut pods {
            Err(failure) => page.unread(&format!("The pods of {title}"), failure),
            Ok(_) if selector.is_empty() => {}
            Ok(pods) => {
                let tally = wording::count(pods.len(), "pod");
                page.show(
                    Field::Selected,
                    format!("{title} selects {tally} with {selector}"),
                );
                pods.sort_by_cached_key(|pod| pod::rank(pod, page.moment()));
                for pod in pods.iter().take(MOST_PODS_SHOWN) {
                    page.line(pod_line(page, pod));
                }
                page.rest(pods.len(), MOST_PODS_SHOWN, "pod");
                if pods.is_empty() {
                    match sources.list(&self.namespace, &Selector::default()).await {
                        Ok(others) => unselected = others,
                        Err(failure) => page.unread("The other pods", &failure),
                    }
                }
            }
        }
        describe_unselected(page, &unselected);
        Ok(ServiceView {
            service,
            slices: slices.ok(),
            pods: pods.ok(),
            unselected,
        })
    }

    fn supply(view: &ServiceView, cited: &Cited) -> Option<String> {
        render::supply(&view.service, cited)
            .or_else(|| {
                cited
                    .object
                    .and(render::supply_listed(view.pods.as_ref()?, cited, pod_line))
            })
            .or_else(|| {
                cited
                    .object
                    .and(render::supply_listed(&view.unselected, cited, |_, pod| {
                        unselected_line(pod)
                    }))
            })
    }
}

fn endpoint_tally(slices: &[EndpointSlice]) -> String {
    let endpoints = slices.iter().flat_map(|slice| &slice.endpoints);
    // The API says that an unknown readiness counts as ready.
    let (unready, ready): (Vec<_>, Vec<_>) = endpoints.partition(|endpoint| {
        endpoint.conditions.as_ref().and_then(|all| all.ready) == Some(false)
    });
    format!(
        "{}, {} not ready",
        wording::count(ready.len(), "ready endpoint"),
        unready.len()
    )
}

fn pod_line(page: &Page, pod: &Pod) -> String {
    let containers = pod.spec.iter().flat_map(pod_spec::containers);
    let ports = render::joined(containers.map(|(_, one)| pod_spec::ports(one)), ", ");
    let ports = render::or_else(ports, "none declared");
    format!(
        "{}: {}, container ports {ports}",
        render::title(pod),
        pod::summary(pod, page.moment())
    )
}

/// What the selector could have matched instead.
fn describe_unselected(page: &mut Page, pods: &[Pod]) {
    let mut seen = BTreeSet::new();
    for pod in pods {
        if seen.insert(chosen_labels(pod)) && seen.len() <= MOST_PODS_SHOWN {
            page.line(unselected_line(pod));
        }
    }
    page.rest(seen.len(), MOST_PODS_SHOWN, "label set");
}

fn unselected_line(pod: &Pod) -> String {
    format!(
        "{} is not selected, and has labels {}",
        render::title(pod),
        chosen_labels(pod)
    )
}

fn chosen_labels(pod: &Pod) -> String {
    let labels = pod.metadata.labels.iter().flatten();
    let chosen = labels.filter(|(key, _)| !GENERATED_LABELS.iter().any(|end| key.ends_with(end)));
    render::or_else(
        render::joined(chosen.map(|(key, value)| format!("{key}={value}")), ","),
        "none",
    )
}
