//! The same few measures of every workload and node, whatever a Prometheus calls its metrics.

mod calls;
mod names;
mod queries;
mod series;
mod stacks;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use jiff::Timestamp;

pub use self::calls::Call;
pub use self::names::Names;
pub(super) use self::names::workload_of;
use self::queries::{MEASURE, Query};
pub use self::series::{Measure, Measured};
use self::stacks::{Layout, STACKS};
use super::memo::Memo;
use super::{Error, Labels, Source, Telemetry, Window};

/// Which metrics exist changes seldom.
const LAYOUT_LIFE: Duration = Duration::from_secs(60);
const SERIES_LIFE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Default)]
pub struct Measures {
    pub series: Vec<Measured>,
    /// Prometheus's warning. A series that is absent may then exist.
    pub partial: Option<String>,
}

impl Measures {
    /// A length that shows the time before an onset too. There are few, so that incidents share their queries.
    pub fn length_for(onset: Timestamp, now: Timestamp) -> Duration {
        let minutes = now.duration_since(onset).as_mins();
        let mut lengths = [30, 60, 180, 720].into_iter();
        let length = lengths.find(|length| minutes <= length * 2 / 3 - 10);
        Duration::from_secs(60 * length.unwrap_or(2880) as u64)
    }
}

#[derive(Default)]
pub(super) struct Memos {
    layouts: Memo<(), Layouts>,
    series: Memo<(String, Duration), Measures>,
    calls: Memo<String, Vec<Call>>,
}

struct Layouts {
    present: Vec<Layout>,
    partial: Option<String>,
}

impl Telemetry {
    pub fn has_measures(&self) -> bool {
        let recorded = self.recorded.as_ref();
        self.has(Source::Prometheus) || recorded.is_some_and(|all| all.series.is_some())
    }

    /// The measures of a namespace's workloads, or of the nodes for an empty one, over the `length` before `now`.
    /// A recording gives all that it has.
    pub async fn measures(
        &self,
        namespace: &str,
        names: &Names,
        now: Timestamp,
        length: Duration,
    ) -> Result<Arc<Measures>, Error> {
        if let Some(all) = self.recorded.as_ref().and_then(|all| all.series.as_ref()) {
            let own = all.iter().filter(|one| one.target.namespace == namespace);
            return Ok(Arc::new(Measures {
                series: own.cloned().collect(),
                partial: None,
            }));
        }
        let read = self.read_measures(namespace, names, Window::ending(now, length));
        let memo = &self.known.measures.series;
        memo.get((namespace.to_owned(), length), SERIES_LIFE, read)
            .await
    }

    async fn read_measures(
        &self,
        namespace: &str,
        names: &Names,
        window: Window,
    ) -> Result<Measures, Error> {
        let mut measures = Measures::default();
        // A rate needs two samples, and a minute between scrapes is common.
        let span = (2 * window.step()).max(120);
        let queries = if namespace.is_empty() {
            vec![queries::of_nodes(span)]
        } else {
            let layouts = self.layouts(window.last_hour()).await?;
            measures.partial.clone_from(&layouts.partial);
            let of_requests = layouts.present.iter();
            let of_requests = of_requests.map(|stack| queries::of_requests(stack, namespace, span));
            of_requests
                .chain([queries::of_containers(namespace, span)])
                .collect()
        };
        let ask = async |query: &Query| {
            let parts = query
                .parts
                .iter()
                .map(|part| self.query(part, Some(window)));
            try_join_all(parts).await
        };
        let answers = try_join_all(queries.iter().map(ask)).await?;
        let mut with_requests = BTreeSet::new();
        for (query, answers) in queries.iter().zip(answers) {
            let mut found = BTreeMap::new();
            for answer in answers {
                measures.partial = measures.partial.or(answer.partial);
                for metric in answer.found {
                    let read = |labels: &Labels| {
                        let target = names.resolve(query.naming, namespace, labels)?;
                        Some((target, labels.get(MEASURE)?.parse::<Measure>().ok()?))
                    };
                    if let Some((target, measure)) = read(&metric.labels) {
                        let series = Measured::sampled(target.clone(), measure, window, &metric);
                        found.entry((target, measure)).or_insert(series);
                    }
                }
            }
            // Two stacks would count the same requests twice, so the first that knows a workload speaks for it.
            found.retain(|(target, measure), series| {
                !(measure.is_of_requests() && with_requests.contains(target))
                    && series.values.iter().any(Option::is_some)
            });
            let counted = found.keys().filter(|(_, measure)| measure.is_of_requests());
            with_requests.extend(counted.map(|(target, _)| target.clone()));
            measures.series.extend(found.into_values());
        }
        Ok(measures)
    }

    /// The stacks whose metrics exist, each with the labels that it has here.
    async fn layouts(&self, window: Window) -> Result<Arc<Layouts>, Error> {
        let find = async {
            let counts = STACKS.iter().map(|stack| stack.count);
            let any = format!(
                r#"{{__name__=~"{}"}}"#,
                counts.collect::<Vec<_>>().join("|")
            );
            let existing = self.names(Some("__name__"), Some(&any), window).await?;
            let present = STACKS
                .iter()
                .filter(|stack| existing.found.iter().any(|name| name == stack.count));
            let layouts = present.map(|stack| async move {
                let labels = self.names(None, Some(stack.count), window).await?;
                Ok::<_, Error>(stack.layout(&labels.found))
            });
            let present = try_join_all(layouts).await?;
            Ok(Layouts {
                present: present.into_iter().flatten().collect(),
                partial: existing.partial,
            })
        };
        self.known.measures.layouts.get((), LAYOUT_LIFE, find).await
    }
}
