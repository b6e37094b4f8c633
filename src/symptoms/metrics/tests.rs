use jiff::Timestamp;

use super::*;
use crate::k8s::Target;
use crate::telemetry::Measure::{self, *};
use crate::telemetry::Measured;

/// Each series has 40 samples, 15 seconds apart. Steps happen at the 20th, and the alert fires at the 28th.
const STEP: u32 = 15;

fn workload(name: &str) -> Target {
    match name.starts_with("node") {
        true => Target::new("", "Node", name),
        false => Target::new("shop", "Deployment", name),
    }
}

fn series(name: &str, measure: Measure, value: impl Fn(usize) -> f64) -> Measured {
    let mut jitter = fastrand::Rng::with_seed(name.len() as u64 + measure as u64);
    Measured {
        target: workload(name),
        measure,
        start: Timestamp::UNIX_EPOCH,
        step_seconds: STEP,
        values: (0..40)
            .map(|at| Some(value(at) * (0.9 + jitter.f64() / 5.0)))
            .collect(),
    }
}

/// `edge` calls `cart`, `search` and `ads`; `cart` calls `stock`; `cart` and `search` call `db`, which has no latency.
struct Shop(Vec<Measured>);

impl Shop {
    fn new() -> Self {
        let mut shop = Self(Vec::new());
        for name in ["edge", "cart", "search", "ads", "stock", "mail"] {
            shop = shop.slow(name, 1.0, 1.0).step(name, CpuCores, 0.1, 0.1);
        }
        shop
    }

    fn with(mut self, new: Measured) -> Self {
        self.0
            .retain(|old| (&old.target, old.measure) != (&new.target, new.measure));
        self.0.push(new);
        self
    }

    fn step(self, name: &str, measure: Measure, before: f64, after: f64) -> Self {
        self.with(series(
            name,
            measure,
            |at| if at < 20 { before } else { after },
        ))
    }

    fn slow(self, name: &str, median: f64, tail: f64) -> Self {
        self.step(name, LatencyP50, 0.02, 0.02 * median)
            .step(name, LatencyP90, 0.05, 0.05 * tail)
    }

    fn origin_in(&self, topology: &Topology) -> Option<(String, Mechanism)> {
        let onset = Timestamp::from_second(28 * i64::from(STEP)).unwrap();
        let found = origin(&Movements::around(self.0.iter(), onset), topology)?;
        Some((found.target.name, found.mechanism))
    }

    #[track_caller]
    fn starts_at(&self, name: &str, mechanism: Mechanism) {
        assert_eq!(self.origin_in(&topology()), Some((name.into(), mechanism)));
    }
}

fn topology() -> Topology {
    let calls = "edge>cart edge>search edge>ads cart>stock cart>db search>db";
    let placed = "edge@node1 cart@node1 search@node1 mail@node1 db@node1 ads@node2 stock@node2";
    let pairs = |all: &'static str, by| all.split(' ').filter_map(move |pair| pair.split_once(by));
    Topology {
        calls: pairs(calls, '>')
            .map(|(a, b)| (workload(a), workload(b)))
            .collect(),
        placement: pairs(placed, '@')
            .map(|(a, node)| (workload(a), [node.into()].into()))
            .collect(),
    }
}

#[test]
fn steady_chronic_spiky_and_finished_disturbances_have_no_origin() {
    let spiky = |at| if at % 10 < 4 { 2.0 } else { 0.05 };
    let finished = |at| if (8..14).contains(&at) { 2.0 } else { 0.05 };
    let shop = Shop::new()
        .step("cart", CpuThrottled, 0.6, 0.7)
        .step("search", RequestRate, 5.0, 50.0)
        .step("stock", LatencyP90, 0.0003, 0.0012)
        .with(series("ads", LatencyP90, spiky))
        .with(series("mail", LatencyP90, finished));
    assert_eq!(shop.origin_in(&topology()), None);
}

#[test]
fn the_deepest_slow_workload_is_the_origin_though_its_caller_moved_further() {
    let shop = Shop::new()
        .slow("stock", 40.0, 30.0)
        .slow("cart", 60.0, 60.0)
        .slow("edge", 1.0, 40.0);
    shop.starts_at("stock", Mechanism::Waiting);
    shop.step("stock", CpuCores, 0.1, 0.9)
        .starts_at("stock", Mechanism::Busy);
}

#[test]
fn with_no_graph_the_origin_is_where_most_requests_are_slow() {
    let shop = Shop::new()
        .slow("stock", 20.0, 20.0)
        .slow("edge", 1.0, 40.0);
    let found = shop.origin_in(&Topology::default());
    assert_eq!(found, Some(("stock".into(), Mechanism::Waiting)));
}

#[test]
fn throttling_that_began_with_the_slowness_is_its_cause_even_without_a_latency() {
    let shop = Shop::new().slow("cart", 5.0, 8.0).slow("edge", 1.0, 6.0);
    shop.step("db", CpuThrottled, 0.0, 0.7)
        .starts_at("db", Mechanism::Throttled);
}

#[test]
fn a_little_throttling_does_not_explain_a_great_slowdown() {
    let shop = Shop::new()
        .slow("stock", 300.0, 300.0)
        .step("stock", CpuThrottled, 0.0, 0.07);
    shop.starts_at("stock", Mechanism::Waiting);
}

#[test]
fn throttling_that_only_the_last_sample_shows_counts_beside_slowness() {
    let late = || series("stock", CpuThrottled, |at| if at < 39 { 0.0 } else { 0.4 });
    Shop::new()
        .slow("stock", 9.0, 9.0)
        .with(late())
        .starts_at("stock", Mechanism::Throttled);
    assert_eq!(Shop::new().with(late()).origin_in(&topology()), None);
}

#[test]
fn an_earlier_incident_neither_hides_this_one_nor_stands_for_it() {
    let twice = |at| {
        if (4..11).contains(&at) || at >= 24 {
            2.0
        } else {
            0.05
        }
    };
    let shop = Shop::new().with(series("stock", LatencyP90, twice));
    shop.starts_at("stock", Mechanism::Waiting);
    let nearly_back = |at| match at {
        4..22 => 9.0,
        22..30 => 0.15,
        _ => 0.05,
    };
    let shop = shop.with(series("ads", LatencyP90, nearly_back));
    shop.starts_at("stock", Mechanism::Waiting);
}

#[test]
fn several_slow_workloads_lead_to_what_they_share() {
    let slow = |names: &[&str]| {
        names
            .iter()
            .fold(Shop::new(), |shop, name| shop.slow(name, 30.0, 30.0))
    };
    slow(&["edge", "cart", "search"]).starts_at("db", Mechanism::SharedDependency);
    slow(&["edge", "cart", "search", "ads"]).starts_at("edge", Mechanism::OwnNetwork);
    slow(&["edge", "cart", "ads", "stock"]).starts_at("node2", Mechanism::NodeDelay);
}

#[test]
fn a_node_is_blamed_only_under_the_slow_workload() {
    let shop = || Shop::new().slow("mail", 10.0, 10.0);
    let lossy = |node| shop().step(node, TcpRetransmits, 0.2, 30.0);
    lossy("node1")
        .step("node2", TcpRetransmits, 0.2, 4.0)
        .starts_at("node1", Mechanism::NodeLoss);
    lossy("node2").starts_at("mail", Mechanism::Waiting);
    shop()
        .step("node1", CpuRatio, 0.4, 0.99)
        .starts_at("node1", Mechanism::NodeCpu);
}

#[test]
fn errors_are_followed_to_where_they_begin() {
    let shop = Shop::new()
        .step("edge", ErrorRatio, 0.001, 0.2)
        .step("search", ErrorRatio, 0.0, 0.6);
    shop.starts_at("search", Mechanism::Failing);
}
