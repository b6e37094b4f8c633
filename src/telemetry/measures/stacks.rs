//! What each mesh, proxy and library calls its count of requests, its errors and its latency.

use super::names::Naming;

/// A label that names the server, and the labels that may then name its namespace.
type NameLabel = (&'static str, Naming, &'static [&'static str]);

pub(super) struct Stack {
    pub count: &'static str,
    /// Matchers that keep one count of each request that the workload served.
    pub served: &'static str,
    /// A request failed if any of these matches.
    pub failed: &'static [&'static str],
    /// Without `_bucket`, `_sum` or `_count`.
    pub histogram: &'static str,
    pub units_a_second: u32,
    /// The best first.
    namings: &'static [NameLabel],
}

/// A stack with the labels that it has in one Prometheus.
pub(super) struct Layout {
    pub stack: &'static Stack,
    pub name_label: &'static str,
    pub naming: Naming,
    pub namespace_label: Option<&'static str>,
}

impl Stack {
    pub(super) fn layout(&'static self, labels: &[String]) -> Option<Layout> {
        let has = |label: &str| labels.iter().any(|known| known == label);
        let (name_label, naming, namespaces) = self.namings.iter().find(|(name, ..)| has(name))?;
        Some(Layout {
            stack: self,
            name_label,
            naming: *naming,
            namespace_label: namespaces.iter().copied().find(|label| has(label)),
        })
    }
}

/// Behind a collector, `namespace` and `pod` are the collector's own.
const OF_COLLECTED: &[&str] = &["k8s_namespace_name", "exported_namespace"];
const OF_APPLICATIONS: &[NameLabel] = &[
    ("k8s_deployment_name", Naming::Workload, OF_COLLECTED),
    ("k8s_pod_name", Naming::Pod, OF_COLLECTED),
    ("exported_pod", Naming::Pod, OF_COLLECTED),
    ("exported_job", Naming::Job, OF_COLLECTED),
    ("pod", Naming::Pod, &["namespace"]),
    (
        "kubernetes_pod_name",
        Naming::Pod,
        &["kubernetes_namespace"],
    ),
    ("service", Naming::Workload, &["namespace"]),
    ("app", Naming::Workload, &["namespace"]),
    (
        "service_name",
        Naming::Workload,
        &["k8s_namespace_name", "namespace"],
    ),
    ("job", Naming::Job, &["k8s_namespace_name", "namespace"]),
];
const OF_SPANS: &[NameLabel] = &[
    ("service_name", Naming::Workload, OF_COLLECTED),
    ("service", Naming::Workload, OF_COLLECTED),
];

const ISTIO: Stack = Stack {
    count: "istio_requests_total",
    served: r#"reporter="destination""#,
    failed: &[
        r#"response_code=~"5..|0""#,
        r#"grpc_response_status=~"2|4|12|13|14|15""#,
    ],
    histogram: "istio_request_duration_milliseconds",
    units_a_second: 1000,
    namings: &[(
        "destination_workload",
        Naming::Workload,
        &["destination_workload_namespace"],
    )],
};
const OTEL_HTTP: Stack = Stack {
    count: "http_server_request_duration_seconds_count",
    served: "",
    failed: &[r#"http_response_status_code=~"5..""#, r#"error_type!="""#],
    histogram: "http_server_request_duration_seconds",
    units_a_second: 1,
    namings: OF_APPLICATIONS,
};
const SPANS: Stack = Stack {
    count: "traces_span_metrics_calls_total",
    served: r#"span_kind="SPAN_KIND_SERVER""#,
    failed: &[r#"status_code="STATUS_CODE_ERROR""#],
    histogram: "traces_span_metrics_duration_milliseconds",
    units_a_second: 1000,
    namings: OF_SPANS,
};

/// Where several know a workload, the first is used.
pub(super) static STACKS: [Stack; 14] = [
    // The caller's proxy comes first: it also sees the requests that a dead server never answers.
    Stack {
        served: r#"reporter=~"source|waypoint""#,
        ..ISTIO
    },
    ISTIO,
    Stack {
        count: "response_total",
        served: r#"direction="inbound""#,
        failed: &[r#"classification="failure""#],
        histogram: "response_latency_ms",
        units_a_second: 1000,
        namings: &[
            ("pod", Naming::Pod, &["namespace"]),
            ("deployment", Naming::Workload, &["namespace"]),
        ],
    },
    OTEL_HTTP,
    Stack {
        count: "http_server_duration_milliseconds_count",
        failed: &[r#"http_status_code=~"5..""#],
        histogram: "http_server_duration_milliseconds",
        units_a_second: 1000,
        ..OTEL_HTTP
    },
    Stack {
        count: "rpc_server_call_duration_seconds_count",
        failed: &[r#"error_type!="""#],
        histogram: "rpc_server_call_duration_seconds",
        ..OTEL_HTTP
    },
    Stack {
        count: "rpc_server_duration_milliseconds_count",
        failed: &[r#"rpc_grpc_status_code=~"2|4|12|13|14|15""#],
        histogram: "rpc_server_duration_milliseconds",
        units_a_second: 1000,
        ..OTEL_HTTP
    },
    Stack {
        count: "http_server_requests_seconds_count",
        served: r#"uri!~"/actuator.*""#,
        failed: &[r#"status=~"5..""#],
        histogram: "http_server_requests_seconds",
        ..OTEL_HTTP
    },
    // What Prometheus's own client libraries and their middlewares use.
    Stack {
        count: "http_request_duration_seconds_count",
        failed: &[
            r#"code=~"5..""#,
            r#"status=~"5..""#,
            r#"status_code=~"5..""#,
        ],
        histogram: "http_request_duration_seconds",
        ..OTEL_HTTP
    },
    SPANS,
    Stack {
        count: "calls_total",
        histogram: "duration_milliseconds",
        ..SPANS
    },
    Stack {
        count: "traces_spanmetrics_calls_total",
        histogram: "traces_spanmetrics_latency",
        units_a_second: 1,
        ..SPANS
    },
    Stack {
        count: "nginx_ingress_controller_requests",
        served: "",
        failed: &[r#"status=~"5..""#],
        histogram: "nginx_ingress_controller_request_duration_seconds",
        units_a_second: 1,
        namings: &[
            (
                "exported_service",
                Naming::Service,
                &["exported_namespace", "namespace"],
            ),
            (
                "service",
                Naming::Service,
                &["exported_namespace", "namespace"],
            ),
        ],
    },
    SERVICE_GRAPH,
];

/// It counts failures in a metric of their own.
const SERVICE_GRAPH: Stack = Stack {
    count: "traces_service_graph_request_total",
    served: "",
    failed: &[r#"__name__="traces_service_graph_request_failed_total""#],
    histogram: "traces_service_graph_request_server_seconds",
    units_a_second: 1,
    namings: &[("server", Naming::Workload, &["server_k8s_namespace_name"])],
};
