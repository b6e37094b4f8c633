//! A Service, its endpoints and the pods that it selects.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::page::Page;
use super::render::{self, pod_spec, pod_status};
use super::sources::cleaned;
use super::tool::{NAMESPACE, Outcome, Parameter, Tool};
use super::{Arguments, Sources};
use crate::cluster::{Selector, selector_text};
use crate::text::{self, Json};

pub(super) const TOOL: Tool = Tool {
    name: "get_service",
    description: "A Service: selector, ports, endpoints and selected pods.",
    parameters: &[NAMESPACE, Parameter::text("name").required()],
    needs: None,
    run: |sources, arguments| Box::pin(run(sources, arguments)),
};

const MOST_PODS_SHOWN: usize = 10;
const MOST_PODS_IN_DATA: usize = 200;
/// Labels that controllers make up, and that would make every pod's set look different.
const GENERATED_LABELS: [&str; 4] = ["hash", "controller-uid", "pod-name", "pod-index"];

async fn run(sources: &Sources, arguments: Arguments<'_>) -> Outcome {
    let (namespace, name) = (sources.namespace(arguments)?, arguments.name("name")?);
    let service = sources.get("Service", &namespace, &name).await?;
    let (title, selector) = (
        render::title(&service),
        selector_text(service.at("/spec/selector")),
    );
    let of_service = Selector::labels(format!("kubernetes.io/service-name={name}"));
    let (slices, pods) = tokio::join!(
        sources.list("EndpointSlice", &namespace, &of_service),
        sources.reader.pods_of(&service)
    );

    let mut page = Page::default();
    render::identity(&mut page, sources, &service);
    describe_spec(&mut page, &title, &service);
    page.fact(
        format!("{title} selector"),
        render::or_else(selector.clone(), "none"),
    );
    let endpoints = match &slices {
        Ok(slices) => endpoint_tally(slices),
        Err(failure) => format!("endpoints that could not be read: {failure}"),
    };
    page.line(format!("{title} has {endpoints}"));
    match &pods {
        Err(error) => page.line(format!("The pods of {title} could not be read: {error}")),
        Ok(_) if selector.is_empty() => {}
        Ok(pods) => page.line(format!(
            "{title} selects {} with {selector}",
            text::count(pods.len(), "pod")
        )),
    }
    let mut pods = pods.unwrap_or_default();
    let total = pods.len();
    pods.sort_by_cached_key(pod_status::is_healthy);
    pods.truncate(MOST_PODS_IN_DATA);
    let pods = cleaned(pods);
    page.lines(pods.iter().take(MOST_PODS_SHOWN).map(pod_line));
    page.rest(total, MOST_PODS_SHOWN, "pod");
    if pods.is_empty() && !selector.is_empty() {
        describe_other_pods(&mut page, sources, &namespace).await;
    }
    Ok(page.finish(
        endpoints,
        json!({"service": service, "slices": slices.ok(), "pods": pods}),
    ))
}

fn describe_spec(page: &mut Page, title: &str, service: &Value) {
    let kind = [
        service.text("/spec/type").to_owned(),
        render::labelled("cluster IP", service.text("/spec/clusterIP")),
        render::labelled("external name", service.text("/spec/externalName")),
    ];
    page.fact(format!("{title} type"), render::joined(kind, ", "));
    for port in service.list("/spec/ports") {
        let target = port.get("targetPort").unwrap_or(port.at("/port"));
        let details = render::joined(
            [
                port.text("/name"),
                port.get("protocol").map_or("TCP", |set| set.text("")),
            ],
            ", ",
        );
        page.line(format!(
            "{title} port {} -> targetPort {} ({details})",
            port.at("/port"),
            render::plain(target)
        ));
    }
}

fn endpoint_tally(slices: &[Value]) -> String {
    let endpoints = slices.iter().flat_map(|slice| slice.list("/endpoints"));
    // The API says that an unknown readiness counts as ready.
    let (unready, ready): (Vec<_>, Vec<_>) =
        endpoints.partition(|endpoint| endpoint.at("/conditions/ready") == false);
    format!(
        "{}, {} not ready",
        text::count(ready.len(), "ready endpoint"),
        unready.len()
    )
}

fn pod_line(pod: &Value) -> String {
    let ports =
        pod_spec::containers(pod.at("/spec")).map(|(_, container)| pod_spec::ports(container));
    let ports = render::or_else(render::joined(ports, ", "), "none declared");
    format!(
        "{}: {}, container ports {ports}",
        render::title(pod),
        pod_status::summary(pod)
    )
}

/// What the selector could have matched instead.
async fn describe_other_pods(page: &mut Page, sources: &Sources, namespace: &str) {
    let pods = sources
        .list_raw("Pod", namespace, &Selector::default())
        .await
        .unwrap_or_default();
    let mut seen = BTreeSet::new();
    for pod in &pods {
        let chosen = render::entries(pod.at("/metadata/labels"))
            .filter(|(key, _)| !GENERATED_LABELS.iter().any(|end| key.ends_with(end)))
            .map(|(key, value)| format!("{key}={}", render::plain(value)));
        let labels = render::or_else(render::joined(chosen, ","), "none");
        if seen.insert(labels.clone()) && seen.len() <= MOST_PODS_SHOWN {
            page.line(format!(
                "{} is not selected, and has labels {labels}",
                render::title(pod)
            ));
        }
    }
    page.rest(seen.len(), MOST_PODS_SHOWN, "label set");
}
