//! Each stack's metrics in a real Prometheus, to the same measures in a snapshot.

use std::io::Read;
use std::time::Instant;

use super::*;

/// A workload, its count of requests, its histogram and that one's units a second, the labels that name it, and those of a failure.
const STACKS: [(&str, &str, &str, f64, &str, &str); 9] = [
    (
        "istio",
        "istio_requests_total",
        "istio_request_duration_milliseconds",
        1e3,
        r#"reporter="destination",destination_workload="istio",destination_workload_namespace="NS",source_workload="otel",source_workload_namespace="NS""#,
        r#"response_code="503""#,
    ),
    (
        "linkerd",
        "response_total",
        "response_latency_ms",
        1e3,
        r#"direction="inbound",namespace="NS",deployment="linkerd""#,
        r#"classification="failure""#,
    ),
    (
        "nginx",
        "nginx_ingress_controller_requests",
        "nginx_ingress_controller_request_duration_seconds",
        1.0,
        r#"namespace="ingress",exported_namespace="NS",exported_service="front""#,
        r#"status="502""#,
    ),
    (
        "otel",
        "",
        "http_server_request_duration_seconds",
        1.0,
        r#"job="NS/otel""#,
        r#"error_type="timeout""#,
    ),
    (
        "rpc",
        "",
        "rpc_server_call_duration_seconds",
        1.0,
        r#"k8s_namespace_name="NS",k8s_deployment_name="rpc""#,
        r#"error_type="UNAVAILABLE""#,
    ),
    (
        "spans",
        "traces_span_metrics_calls_total",
        "traces_span_metrics_duration_milliseconds",
        1e3,
        r#"service_name="spans",span_kind="SPAN_KIND_SERVER""#,
        r#"status_code="STATUS_CODE_ERROR""#,
    ),
    (
        "graph",
        "traces_service_graph_request_total",
        "traces_service_graph_request_server_seconds",
        1.0,
        r#"client="spans",server="graph""#,
        r#"failed="true""#,
    ),
    (
        "client",
        "",
        "http_request_duration_seconds",
        1.0,
        r#"namespace="NS",pod="client-7d9f8b6c5d-x2x4z""#,
        r#"code="500""#,
    ),
    (
        "spring",
        "",
        "http_server_requests_seconds",
        1.0,
        r#"namespace="NS",pod="spring-7d9f8b6c5d-q7w8r",uri="/cart""#,
        r#"status="500""#,
    ),
];

/// A quarter of the requests fail, and all take from 0.1 to 0.3 seconds. Another cluster's all fail.
fn page(namespace: &str, pod: &str, seconds: f64) -> String {
    let mut page = String::new();
    for (cluster, pod, failing) in [("here", pod, 1.0), ("there", "other-0", 1000.0)] {
        let mut add = |metric: &str, labels: &str, rate: f64| {
            let labels = labels.replace("NS", namespace);
            page += &format!(
                "{metric}{{cluster=\"{cluster}\",{labels}}} {}\n",
                rate * seconds
            );
        };
        add("kube_pod_info", &format!(r#"pod="{pod}""#), 0.0);
        for (name, count, histogram, units, labels, failure) in STACKS {
            for (labels, rate) in [
                (labels.to_owned(), 3.0),
                (format!("{labels},{failure}"), failing),
            ] {
                if !count.is_empty() {
                    add(count, &labels, rate);
                }
                add(&format!("{histogram}_count"), &labels, rate);
                add(&format!("{histogram}_sum"), &labels, rate * 0.2 * units);
                let buckets = [
                    (0.1 * units, 0.0),
                    (0.3 * units, rate),
                    (f64::INFINITY, rate),
                ];
                for (bound, rate) in buckets.into_iter().filter(|_| name != "spring") {
                    add(
                        &format!("{histogram}_bucket"),
                        &format!(r#"{labels},le="{bound}""#),
                        rate,
                    );
                }
            }
        }
        add(
            "traces_service_graph_request_failed_total",
            r#"client="spans",server="graph""#,
            failing,
        );
        add(
            "node_netstat_Tcp_RetransSegs",
            r#"instance="lab-node:9100""#,
            1.0,
        );
        let container = r#"namespace="NS",pod="otel-7d9f8b6c5d-x2x4z",container="app""#;
        add("container_cpu_usage_seconds_total", container, 0.5);
        add("container_cpu_cfs_throttled_periods_total", container, 5.0);
    }
    page
}

#[test]
#[ignore = "needs a cluster"]
fn every_stack_gives_the_same_measures_of_this_cluster_alone() {
    let namespace = Namespace::new("stacks");
    namespace.apply(HEALTHY_WORKLOAD);
    namespace.kubectl(&["rollout", "status", "deployment/mailer", "--timeout=240s"]);
    // These pods need only exist.
    let unplaced = HEALTHY_WORKLOAD.replace(
        "      containers:",
        "      nodeSelector: {absent: 'yes'}\n      containers:",
    );
    namespace.apply(
        &STACKS
            .map(|(name, ..)| unplaced.replace("mailer", name))
            .join("---"),
    );
    namespace.kubectl(&["expose", "deployment/nginx", "--name=front", "--port=80"]);
    let pod = namespace.kubectl(&[
        "get",
        "pods",
        "-l",
        "app=mailer",
        "-o",
        "jsonpath={.items[0].metadata.name}",
    ]);

    let (folder, name, began) = (Home::new(), namespace.name.clone(), Instant::now());
    let prometheus = prometheus(
        &folder,
        exporter(move || page(&name, pod.trim(), began.elapsed().as_secs_f64())),
    );
    let config = format!(
        "[telemetry]\ntimeout = '2m'\nprometheus.url = 'http://{}'\n",
        prometheus.address()
    );
    let home = cluster::home().with_config(&config);
    let last = |recording: &Value, target: &str, measure: &str| {
        let mut all = recording["series"].as_array()?.iter();
        let own = all.find(|one| one["target"] == target && one["measure"] == measure)?;
        own["values"].as_array()?.last()?.as_f64()
    };
    let recording = until("every workload's requests are recorded", || {
        let run = home
            .run(&["snapshot", "now.json.gz", "-n", &namespace.name])
            .exits(0);
        let (file, mut json) = (
            std::fs::File::open(home.path("now.json.gz")).unwrap(),
            String::new(),
        );
        flate2::read::GzDecoder::new(file)
            .read_to_string(&mut json)
            .unwrap();
        let recording: Value = serde_json::from_str(&json).unwrap();
        let absent = STACKS.iter().find(|(name, ..)| {
            last(&recording, &format!("Deployment/{name}"), "request_rate").is_none()
        });
        holds(
            last(&recording, "Node/lab-node", "tcp_retransmits").is_some(),
            "the node's",
        )?;
        absent.map_or(Ok(recording), |(name, ..)| Err(format!("{name}: {run:?}")))
    });

    let is_near = |value: Option<f64>, expected: f64| {
        value.is_some_and(|it| (it / expected - 1.0).abs() < 0.02)
    };
    for (name, ..) in STACKS {
        let of = |measure| last(&recording, &format!("Deployment/{name}"), measure);
        let (latency, other) = if name == "spring" {
            ("latency_mean", "latency_p50")
        } else {
            ("latency_p50", "latency_mean")
        };
        assert!(
            is_near(of("error_ratio"), 0.25),
            "{name}: {:?}",
            of("error_ratio")
        );
        assert!(
            is_near(of(latency), 0.2) && of(other).is_none(),
            "{name}: {:?}",
            of(latency)
        );
    }
    let of_otel = |measure| last(&recording, "Deployment/otel", measure);
    assert!(is_near(
        of_otel("cpu_throttled"),
        of_otel("cpu_cores").unwrap()
    ));
    let calls = recording["calls"].as_array().unwrap().iter();
    let calls: Vec<_> = calls
        .map(|call| json!([call["from"], call["to"]]))
        .collect();
    assert_eq!(calls, [json!(["otel", "istio"]), json!(["spans", "graph"])]);
}
