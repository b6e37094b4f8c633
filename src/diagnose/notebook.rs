//! The one record of an investigation's steps. It calls the tools, numbers the calls and streams their progress.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::step_result::{Observed, StepResult};
use crate::incident::{Progress, Step};
use crate::text;
use crate::tools::{self, GetObject, ListObjects, Object, Tool, ToolResult, ToolSpec, Toolbox};
use crate::wording;

pub struct Notebook {
    tools: Toolbox,
    pages: Mutex<Pages>,
    listener: Box<dyn Fn(Progress) + Send + Sync>,
}

#[derive(Default)]
struct Pages {
    numbered: usize,
    /// Steps of earlier runs can be cited, but are too old to answer a call.
    inherited: Vec<Step>,
    finished: BTreeMap<usize, Arc<Observed>>,
    /// By the call, from the moment that it is made.
    answers: HashMap<String, Arc<OnceCell<Arc<Observed>>>>,
}

impl Notebook {
    /// Goes on from `inherited`, which is empty for a new investigation.
    pub fn new(
        tools: Toolbox,
        inherited: Vec<Step>,
        listener: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Self {
        let numbered = inherited
            .iter()
            .filter_map(|step| step.id.strip_prefix('s')?.parse().ok())
            .max()
            .unwrap_or(0);
        Self {
            tools,
            pages: Mutex::new(Pages {
                numbered,
                inherited,
                ..Pages::default()
            }),
            listener: Box::new(listener),
        }
    }

    pub fn offers<T: Tool>(&self) -> bool {
        self.tools.offers::<T>()
    }

    /// For what is no evidence: the scope, and which custom kinds there are.
    pub fn sources(&self) -> &tools::Sources {
        self.tools.sources()
    }

    pub fn specs(&self) -> Vec<ToolSpec> {
        self.tools.specs()
    }

    /// Runs a tool as a new step. A call that was made before, or is under way, gets that step, even if it failed.
    pub async fn ask<T: Tool>(&self, call: T) -> StepResult<T::Output> {
        let arguments = serde_json::to_value(call).unwrap_or_default();
        StepResult::of::<T>(self.answer(T::NAME, arguments, false).await)
    }

    /// One object of a built-in kind.
    pub async fn get<K: Object>(&self, namespace: &str, name: &str) -> StepResult<K> {
        let call = GetObject::new(&tools::kind_of::<K>(), namespace, name);
        self.ask(call).await.parsed(tools::parse)
    }

    /// The objects of a built-in kind. An empty namespace means the whole scope.
    pub async fn list<K: Object>(&self, namespace: &str) -> StepResult<Vec<K>> {
        let call = ListObjects::new(&tools::kind_of::<K>(), namespace);
        (self.ask(call).await).parsed(|objects| objects.iter().map(tools::parse).collect())
    }

    /// A call as a model wrote it. One that failed before is made again.
    pub async fn call(&self, tool: &str, arguments: Value) -> Arc<Observed> {
        self.answer(tool, arguments, true).await
    }

    async fn answer(&self, tool: &str, arguments: Value, retry: bool) -> Arc<Observed> {
        let mut arguments = tools::without_empty(arguments);
        arguments.sort_all_objects();
        let answer = {
            let answers = &mut self.pages.lock().answers;
            let answer = answers.entry(format!("{tool} {arguments}")).or_default();
            if retry && answer.get().is_some_and(|earlier| earlier.step.failed) {
                *answer = Arc::default();
            }
            answer.clone()
        };
        let run = || self.record(tool, &arguments, self.tools.call(tool, &arguments));
        answer.get_or_init(run).await.clone()
    }

    /// Makes a new step of a call, to one of our tools or to any other.
    pub async fn record(
        &self,
        tool: &str,
        arguments: &Value,
        call: impl Future<Output = ToolResult>,
    ) -> Arc<Observed> {
        let number = {
            let mut pages = self.pages.lock();
            pages.numbered += 1;
            pages.numbered
        };
        // A model chooses these, and they reach the screen and the store.
        let (id, name, shown) = (
            format!("s{number}"),
            wording::clip(&text::clean(tool), 60),
            clean_arguments(arguments),
        );
        self.tell(Progress::StepStarted {
            id: id.clone(),
            tool: name.clone(),
            arguments: shown.clone(),
        });

        let started = Instant::now();
        let result = call.await;
        let step = Step {
            id,
            tool: name,
            arguments: shown,
            result: result.text.clone(),
            headline: result.headline().to_owned(),
            failed: result.failed(),
            millis: u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX),
            series: result.series().to_vec(),
        };
        self.tell(Progress::StepFinished(step.clone()));
        let observed = Arc::new(Observed::new(step, result));
        self.pages.lock().finished.insert(number, observed.clone());
        observed
    }

    /// Every finished step, in order, with the lines that citations added.
    pub fn steps(&self) -> Vec<Step> {
        let pages = self.pages.lock();
        let fresh = pages.finished.values().map(|seen| seen.as_cited());
        pages.inherited.iter().cloned().chain(fresh).collect()
    }

    /// A sentence for each read that failed, and was not then made again with success.
    pub fn failed_reads(&self) -> Vec<String> {
        let pages = self.pages.lock();
        let latest = pages.answers.values().filter_map(|answer| answer.get());
        let mut sentences: Vec<String> = latest.flat_map(|seen| seen.failed_reads()).collect();
        sentences.sort();
        sentences.dedup();
        sentences
    }

    pub fn tell(&self, progress: Progress) {
        (self.listener)(progress);
    }
}

/// Cleans every string in a value that a model wrote.
pub fn clean_arguments(value: &Value) -> Value {
    match value {
        Value::String(string) => text::clean(string).into(),
        Value::Array(items) => items.iter().map(clean_arguments).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, value)| (text::clean(name), clean_arguments(value)))
            .collect(),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use crate::k8s::core::{ConfigMap, Service};
    use serde_json::json;

    use super::*;
    use crate::cluster::Fake;
    use crate::diagnose::grounding::ground;
    use crate::incident::{Evidence, Finding};
    use crate::telemetry::Telemetry;
    use crate::tools::{DescribePod, Field, GetClaims, GetLogs, GetNodes, ListPods, Part};

    fn notebook(fake: &Fake) -> Notebook {
        let tools = Toolbox::new(&fake.cluster, Telemetry::default());
        Notebook::new(tools, Vec::new(), |_| ())
    }

    fn describe_web() -> DescribePod {
        DescribePod {
            namespace: "shop".into(),
            name: "web".into(),
        }
    }

    fn pod(name: &str) -> Value {
        json!({
            "kind": "Pod", "metadata": {"namespace": "shop", "name": name},
            "spec": {"nodeName": "n1", "containers": [{"name": "app", "image": format!("{name}:1")}]},
        })
    }

    /// The quotes that survive, and the reasons for which the others were dropped.
    fn grounded(notebook: &Notebook, evidence: Vec<Evidence>) -> (Vec<String>, Vec<String>) {
        let claim = Finding {
            evidence,
            ..Finding::default()
        };
        let grounded = ground(vec![claim], &notebook.steps());
        let kept = grounded.findings.into_iter().flat_map(|one| one.evidence);
        let dropped = grounded.discarded.into_iter().map(|one| one.excerpt);
        (kept.map(|one| one.excerpt).collect(), dropped.collect())
    }

    #[tokio::test]
    async fn calls_side_by_side_are_one_step_and_one_request() {
        let fake = Fake::new([pod("web")]);
        let notebook = notebook(&fake);
        let ask = || notebook.ask(describe_web());
        let (one, other) = tokio::join!(ask(), ask());
        let by_name = json!({"name": "web", "namespace": "shop", "pod": null});
        let third = notebook.call("describe_pod", by_name).await;
        let cited = [one, other].map(|seen| seen.cite(Field::Summary).step_id);
        assert_eq!([&cited[0], &cited[1], &third.step.id], ["s1"; 3]);
        assert_eq!(fake.requests().len(), 1);
    }

    #[tokio::test]
    async fn a_citation_that_misses_is_shown_as_dropped() {
        let fake = Fake::new([pod("web")]);
        let notebook = notebook(&fake);
        let seen = notebook.ask(describe_web()).await;
        let cited =
            [Part::Image, Part::LivenessProbe].map(|part| seen.cite(Field::Container("app", part)));
        let (kept, dropped) = grounded(&notebook, cited.into());
        assert_eq!(kept, ["container app image: web:1"]);
        assert!(matches!(&dropped[..], [one] if one.contains("LivenessProbe")));
    }

    #[tokio::test]
    async fn what_a_cap_or_a_digest_left_out_can_be_cited() {
        let fake = Fake::new((0..60).map(|n| pod(&format!("web-{n:02}"))));
        let log: String = (0..900).map(|n| format!("served request {n}\n")).collect();
        fake.log("shop", "web-00", "app", false, &log);
        let notebook = notebook(&fake);
        let pods = notebook.ask(ListPods::in_namespace("shop")).await;
        let log = notebook.ask(GetLogs::new("shop", "web-00")).await;
        assert!(!notebook.steps()[0].result.contains("web-59"));
        let last = &pods.items()[59].metadata;
        let cited = vec![
            pods.cite_of(last, Field::Container("app", Part::Image)),
            pods.cite_of(last, Field::Path("spec.nodeName")),
            log.cite(Field::Log("served request 450")),
            log.cite(Field::Log("served request 9000")),
        ];
        let (kept, dropped) = grounded(&notebook, cited);
        let expected = [
            "Pod/web-59 container app image: web-59:1",
            "Pod/web-59 spec.nodeName: n1",
            "served request 450",
        ];
        assert_eq!(
            (kept, dropped.len()),
            (expected.map(String::from).into(), 1)
        );
    }

    #[tokio::test]
    async fn failed_reads_are_recorded_and_an_absent_object_is_none() {
        let map = json!({"kind": "ConfigMap", "metadata": {"namespace": "shop", "name": "keys"},
            "data": {"app.ini": "a=1\n\nb=2"}, "binaryData": {"store.jks": "AAAA"}});
        let fake = Fake::new([map]);
        let notebook = notebook(&fake);
        let map = notebook.get::<ConfigMap>("shop", "keys").await;
        assert!(map.value().is_some_and(|map| map.binary_data.is_some()));
        assert_eq!(
            map.cite(Field::KeyLine("app.ini", 2)).excerpt,
            "data.app.ini: b=2"
        );
        assert!(notebook.get::<Service>("shop", "web").await.is_absent());
        assert_eq!(notebook.failed_reads(), [""; 0]);

        fake.forbid("Node");
        fake.forbid("StorageClass");
        assert!(notebook.ask(GetNodes::all()).await.failure().is_some());
        assert!(
            notebook
                .ask(GetClaims::in_namespace("shop"))
                .await
                .value()
                .is_some()
        );
        let failed = notebook.failed_reads();
        assert!(
            matches!(&failed[..], [part, whole] if part.contains("storage classes") && whole.starts_with("get_nodes")),
            "{failed:?}"
        );
    }
}
