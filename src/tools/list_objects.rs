//! The objects of any kind but Secret, in brief.

use serde_json::Value;

use super::page::Page;
use super::sources::cleaned;
use super::tool::{Outcome, Parameter, Tool};
use super::{Arguments, Sources};
use super::{get_object, get_workload, render};
use crate::cluster::{Selector, selector_text};
use crate::text::{self, Json};

pub(super) const TOOL: Tool = Tool {
    name: "list_objects",
    description: "Objects of any kind but Secret, e.g. ConfigMap, Service, ResourceQuota, NetworkPolicy.",
    parameters: &[
        Parameter::text("kind").required(),
        Parameter::text("namespace"),
        Parameter::text("selector"),
    ],
    needs: None,
    run: |sources, arguments| Box::pin(run(sources, arguments)),
};

const MOST_SHOWN: usize = 150;
const MOST_IN_DATA: usize = 2_000;
/// The room that all summaries share, so that a long list still names every object.
const SUMMARY_CHARS: usize = 6_000;

async fn run(sources: &Sources, arguments: Arguments<'_>) -> Outcome {
    let (kind, namespace) = (arguments.required("kind")?, sources.namespace(arguments)?);
    let labels = arguments.optional("selector")?.unwrap_or_default();
    let resource = sources.reader.resource(&kind).await?;
    let mut objects = sources
        .list_raw(&kind, &namespace, &Selector::labels(&labels))
        .await?;
    let total = objects.len();
    objects.truncate(MOST_IN_DATA);
    let objects = cleaned(objects);

    let mut page = Page::default();
    let place = if resource.namespaced {
        sources.place(&namespace)
    } else {
        "in the cluster".into()
    };
    let which = render::joined([render::labelled("with labels", labels), place], " ");
    let tally = text::count(total, &resource.kind);
    page.line(match total {
        0 => format!("There is no {} {which}", resource.kind),
        _ => format!("{tally} {which}"),
    });
    let room = SUMMARY_CHARS / total.clamp(1, MOST_SHOWN);
    for object in objects.iter().take(MOST_SHOWN) {
        let home = if namespace.is_empty() {
            object.text("/metadata/namespace")
        } else {
            ""
        };
        let mut lines = get_object::digest(object);
        if lines.is_empty() {
            lines.push(render::joined(
                [
                    render::title(object),
                    text::clip(&summary(sources, object), room),
                ],
                ": ",
            ));
        }
        page.lines(lines.iter().map(|line| render::joined([home, line], "/")));
    }
    page.rest(total, MOST_SHOWN, "object");
    Ok(page.finish(tally, objects.into()))
}

fn summary(sources: &Sources, object: &Value) -> String {
    match object.text("/kind") {
        "Pod" | "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet" | "Job" | "CronJob" => {
            let labels = render::pairs(object.at("/spec/template/metadata/labels"));
            render::joined(
                [
                    get_workload::progress(sources, object),
                    render::labelled("pod labels", labels),
                ],
                ", ",
            )
        }
        "Service" => {
            let ports = object
                .list("/spec/ports")
                .iter()
                .map(|port| port.at("/port").to_string());
            let selector = render::or_else(selector_text(object.at("/spec/selector")), "none");
            render::joined(
                [
                    render::labelled("ports", render::joined(ports, " ")),
                    format!("selector {selector}"),
                ],
                ", ",
            )
        }
        _ => {
            let pair = |(path, value): (String, String)| {
                format!("{}={value}", path.trim_start_matches("spec."))
            };
            render::joined(get_object::content(object).into_iter().map(pair), ", ")
        }
    }
}
