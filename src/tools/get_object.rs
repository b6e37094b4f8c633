//! Any one object but a Secret, field by field.

use serde_json::Value;

use super::page::Page;
use super::render::{self, fields};
use super::tool::{Outcome, Parameter, Tool};
use super::{Arguments, Sources};
use crate::text::{self, Json};

pub(super) const TOOL: Tool = Tool {
    name: "get_object",
    description: "Any object but a Secret, field by field.",
    parameters: &[
        Parameter::text("kind").required(),
        Parameter::text("name").required(),
        Parameter::text("namespace"),
    ],
    needs: None,
    run: |sources, arguments| Box::pin(run(sources, arguments)),
};

/// So that one long file in a ConfigMap leaves room for the other keys.
const MOST_LINES_OF_A_VALUE: usize = 120;

async fn run(sources: &Sources, arguments: Arguments<'_>) -> Outcome {
    let (kind, name) = (arguments.required("kind")?, arguments.name("name")?);
    let object = sources
        .get(&kind, &sources.namespace(arguments)?, &name)
        .await?;
    let mut page = Page::default();
    render::identity(&mut page, sources, &object);
    page.lines(digest(&object));
    render::conditions(&mut page, sources, &object);
    page.fact("labels", render::pairs(object.at("/metadata/labels")));
    let mut fields = content(&object);
    let annotations = render::entries(object.at("/metadata/annotations"));
    fields.extend(
        annotations.map(|(key, value)| (format!("annotations.{key}"), render::plain(value))),
    );
    for (path, value) in &fields {
        let lines = value.lines().filter(|line| !line.trim().is_empty());
        page.lines(
            lines
                .clone()
                .take(MOST_LINES_OF_A_VALUE)
                .map(|line| format!("{path}: {line}")),
        );
        page.rest(lines.count(), MOST_LINES_OF_A_VALUE, "line");
    }
    Ok(page.finish(text::count(fields.len(), "field"), object))
}

/// The fields that say what an object does, without its identity, conditions and certificates.
pub(super) fn content(object: &Value) -> Vec<(String, String)> {
    let mut fields = fields::flatten(object);
    fields.retain(|(path, _)| {
        let said_apart = ["metadata.", "status.conditions"]
            .iter()
            .any(|part| path.starts_with(part));
        !said_apart
            && !matches!(path.as_str(), "kind" | "apiVersion")
            && !path.ends_with("caBundle")
    });
    fields
}

/// For some kinds the deciding fact lies across several fields. These lines each hold one whole.
pub(super) fn digest(object: &Value) -> Vec<String> {
    let facts = match object.text("/kind") {
        "ConfigMap" => {
            let keys = render::entries(object.at("/data"))
                .chain(render::entries(object.at("/binaryData")));
            let keys = render::joined(keys.map(|(key, _)| key), ", ");
            vec![render::or_else(render::labelled("keys", keys), "no keys")]
        }
        "ResourceQuota" => render::entries(object.at("/status/hard"))
            .map(|(resource, hard)| {
                let used = render::or_else(render::plain(&object["status"]["used"][resource]), "0");
                format!("{resource} used {used} of {}", render::plain(hard))
            })
            .collect(),
        "HorizontalPodAutoscaler" => vec![format!(
            "scales {}/{} between {} and {} replicas, now {}, wants {}",
            object.text("/spec/scaleTargetRef/kind"),
            object.text("/spec/scaleTargetRef/name"),
            object.int("/spec/minReplicas").unwrap_or(1),
            object.at("/spec/maxReplicas"),
            object.int("/status/currentReplicas").unwrap_or(0),
            object.int("/status/desiredReplicas").unwrap_or(0),
        )],
        "Ingress" => routes(object),
        _ => Vec::new(),
    };
    facts
        .into_iter()
        .map(|fact| format!("{}: {fact}", render::title(object)))
        .collect()
}

fn routes(ingress: &Value) -> Vec<String> {
    let route = |from: String, backend: &Value| {
        let port = backend
            .pointer("/service/port/number")
            .unwrap_or(backend.at("/service/port/name"));
        match backend.text("/service/name") {
            "" => format!("routes {from} to {}", fields::inline(backend)),
            service => format!(
                "routes {from} to Service/{service} port {}",
                render::plain(port)
            ),
        }
    };
    let class = render::labelled("ingress class", ingress.text("/spec/ingressClassName"));
    let mut facts = vec![render::or_else(class, "names no ingress class")];
    for rule in ingress.list("/spec/rules") {
        let paths = rule.list("/http/paths").iter();
        facts.extend(paths.map(|path| {
            route(
                format!("{}{}", rule.text("/host"), path.text("/path")),
                path.at("/backend"),
            )
        }));
    }
    facts.extend(
        ingress
            .pointer("/spec/defaultBackend")
            .map(|backend| route("all else".into(), backend)),
    );
    facts
}
