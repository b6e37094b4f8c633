//! What is read again and again, for as long as it is on the screen.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::join_all;
use parking_lot::Mutex;
use tokio::time::sleep;

use super::{Answer, Tell};
use crate::engine::{Browser, Engine, Map, Notice, Place, WorkloadRow};
use crate::graph::Graph;
use crate::incident::IncidentId;

const LIST_EVERY: Duration = Duration::from_secs(1);
/// A large cluster is listed less often, so that listing takes at most this share of a core.
const LIST_COST_DIVISOR: u32 = 100;
const CHART_EVERY: Duration = Duration::from_secs(15);
const READ_EVERY: Duration = Duration::from_secs(30);
/// A selection that only passes by causes no request.
const SETTLED_AFTER: Duration = Duration::from_millis(120);
/// The error rates of other namespaces are read when one of their workloads is selected.
const NAMESPACES_WITH_RATES: usize = 8;

/// The graph that was read last, with its context and namespace.
#[derive(Clone, Default)]
pub struct LastGraph(Arc<Mutex<Option<Kept>>>);

type Kept = ((String, String), Instant, Arc<Graph>);

pub async fn incident(engine: Engine, id: IncidentId, tell: Tell) {
    if let Ok(earlier) = engine.select(id).await {
        tell(Answer::Earlier(id, earlier).into());
    }
    sleep(SETTLED_AFTER).await;
    loop {
        let mut pause = LIST_EVERY * 3;
        for browser in engine.browsers() {
            if let Some(chart) = browser.alert_chart(id).await {
                tell(Answer::Chart(id, chart).into());
                pause = CHART_EVERY;
            }
        }
        sleep(pause).await;
    }
}

pub async fn workloads(engine: Engine, tell: Tell) {
    let told: Mutex<Option<Arc<[WorkloadRow]>>> = Mutex::default();
    let list = async {
        loop {
            let began = Instant::now();
            let mut rows: Vec<_> = engine
                .browsers()
                .iter()
                .flat_map(Browser::workloads)
                .collect();
            rows.sort_by(|a, b| (a.condition, &a.place).cmp(&(b.condition, &b.place)));
            if told.lock().as_deref() != Some(&rows[..]) {
                tell(Answer::Workloads(told.lock().insert(rows.into()).clone()).into());
            }
            sleep((began.elapsed() * LIST_COST_DIVISOR).clamp(LIST_EVERY, LIST_EVERY * 5)).await;
        }
    };
    let rates = async {
        loop {
            sleep(LIST_EVERY).await;
            let rows = told.lock().clone().unwrap_or_default();
            let mut met = BTreeSet::new();
            let places = rows.iter().map(|row| &*row.place);
            let firsts =
                places.filter(|place| met.insert((&place.context, &place.target.namespace)));
            let firsts: Vec<_> = firsts.take(NAMESPACES_WITH_RATES).collect();
            join_all(
                firsts
                    .into_iter()
                    .map(|place| error_ratios(&engine, place, &tell)),
            )
            .await;
            sleep(READ_EVERY).await;
        }
    };
    tokio::join!(biased; list, rates);
}

async fn error_ratios(engine: &Engine, place: &Place, tell: &Tell) {
    if let Ok(browser) = engine.browser(Some(&place.context)).await {
        let namespace = &place.target.namespace;
        let ratios = browser.error_ratios(namespace).await;
        tell(Answer::ErrorRatios(place.context.clone(), namespace.clone(), ratios).into());
    }
}

pub async fn object(engine: Engine, place: Arc<Place>, last: LastGraph, tell: Tell) {
    let Ok(browser) = engine.browser(Some(&place.context)).await else {
        return;
    };
    let target = &place.target;
    let pods = async {
        let mut told = None;
        loop {
            let news = (browser.pods(target), browser.last_change(target));
            if told.replace(news.clone()).as_ref() != Some(&news) {
                tell(Answer::Pods(place.clone(), news.0, news.1).into());
            }
            sleep(LIST_EVERY).await;
        }
    };
    let map = async {
        let key = (place.context.clone(), target.namespace.clone());
        loop {
            let kept = last
                .0
                .lock()
                .clone()
                .filter(|(of, at, _)| *of == key && at.elapsed() < READ_EVERY);
            let is_new = kept.is_none();
            let graph = match kept {
                Some((.., graph)) => graph,
                None => {
                    sleep(SETTLED_AFTER).await;
                    let graph = Arc::new(browser.graph(&target.namespace).await);
                    *last.0.lock() = Some((key.clone(), Instant::now(), graph.clone()));
                    graph
                }
            };
            tell(Answer::Map(place.clone(), Map::around(&graph, target)).into());
            if is_new {
                error_ratios(&engine, &place, &tell).await;
            }
            sleep(READ_EVERY).await;
        }
    };
    tokio::join!(pods, map);
}

/// What is stored shows at once, and what can be inferred follows.
pub async fn changes(engine: Engine, within: Duration, infer: bool, tell: Tell) {
    let (engine, tell) = (&engine, &tell);
    let each = engine.browsers().into_iter().map(|browser| async move {
        let context = browser.context();
        let show = |found, inferred| match found {
            Ok(changes) => tell(
                Answer::Changes {
                    context: context.into(),
                    changes,
                    inferred,
                }
                .into(),
            ),
            Err(error) => tell(Notice::failed(error).into()),
        };
        show(engine.recorded_changes(Some(context), within).await, false);
        if infer {
            show(engine.changes(Some(context), within).await, true);
        }
    });
    join_all(each).await;
}
