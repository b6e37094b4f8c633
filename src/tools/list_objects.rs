//! The objects of any kind but Secret, in brief.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::render::{self, object, plain, service, workload};
use super::{Cited, Failure, Field, Page, Sources, Tool, parse};
use crate::cluster::Selector;
use crate::k8s::Workload;
use crate::wording;

const PAGE_SIZE: usize = 150;
/// The room that all summaries share, so that a long list still names every object.
const SUMMARY_CHARS: usize = 6_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListObjects {
    pub kind: String,
    #[serde(default)]
    pub namespace: String,
    pub selector: Option<String>,
    pub page: Option<u32>,
}

impl ListObjects {
    /// An empty namespace means the whole scope.
    pub fn new(kind: &str, namespace: &str) -> Self {
        Self {
            kind: kind.to_owned(),
            namespace: namespace.to_owned(),
            ..Self::default()
        }
    }
}

impl Tool for ListObjects {
    type Output = Vec<Value>;

    const NAME: &str = "list_objects";
    const DESCRIPTION: &str =
        "Objects of any kind but Secret, e.g. ConfigMap, Service, ResourceQuota, NetworkPolicy.";

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Vec<Value>, Failure> {
        let (namespace, labels) = (&self.namespace, render::text(&self.selector));
        let resource = sources.reader.resource(&self.kind).await?;
        let mut objects = sources
            .list_raw(&self.kind, namespace, &Selector::labels(labels))
            .await?;
        objects.iter_mut().for_each(crate::k8s::clean_object);

        let place = match resource.namespaced {
            true => sources.place(namespace),
            false => "in the cluster".into(),
        };
        let which = render::joined([render::labelled("with labels", labels), place], " ");
        let tally = wording::count(objects.len(), &resource.kind);
        page.line(match objects.len() {
            0 => format!("There is no {} {which}", resource.kind),
            _ => format!("{tally} {which}"),
        });
        page.headline(tally);
        let shown = page.turn_to(&objects, self.page, PAGE_SIZE);
        for object in shown {
            let home = plain(&object["metadata"]["namespace"]);
            for line in lines(page, object, SUMMARY_CHARS / shown.len()) {
                page.line(render::joined(
                    [render::when(namespace.is_empty(), &home), &line],
                    "/",
                ));
            }
        }
        Ok(objects)
    }

    fn supply(objects: &Vec<Value>, cited: &Cited) -> Option<String> {
        let name = cited.object?.name.as_deref()?;
        let mut namesakes = objects
            .iter()
            .filter(|object| object["metadata"]["name"] == name);
        let object = namesakes
            .find(|object| parse(&object["metadata"]).is_ok_and(|own| cited.names(&own)))?;
        match cited.field {
            Field::Summary => lines(&Page::new(cited.now, cited.hold), object, SUMMARY_CHARS)
                .into_iter()
                .next(),
            _ => render::supply(object, cited),
        }
    }
}

fn lines(page: &Page, object: &Value, room: usize) -> Vec<String> {
    let mut facts = Vec::new();
    object::digest(object, |_, fact| facts.push(fact));
    if facts.is_empty() {
        facts.push(wording::clip(&summary(page, object), room));
    }
    let title = format!(
        "{}/{}",
        plain(&object["kind"]),
        plain(&object["metadata"]["name"])
    );
    facts
        .iter()
        .map(|fact| render::joined([&title, fact], ": "))
        .collect()
}

fn summary(page: &Page, object: &Value) -> String {
    if object["kind"] == "Service"
        && let Ok(service) = parse(object)
    {
        return service::summary(&service);
    }
    if object["kind"] == "Pod"
        || object["spec"]["template"]["spec"].is_object()
        || object["kind"] == "CronJob"
    {
        let workload = Workload::new(object.clone());
        let labels = render::labelled("pod labels", workload::pod_labels(&workload));
        return render::joined([workload::progress(page, &workload), labels], ", ");
    }
    let pair =
        |(path, value): (String, String)| format!("{}={value}", path.trim_start_matches("spec."));
    render::joined(object::content(object).into_iter().map(pair), ", ")
}
