//! The tools against a scripted API server: data in, quotable lines out.

mod limits;
mod objects;
mod telemetry;

use serde_json::{Value, json};

use super::{ToolResult, Toolbox};
use crate::cluster::Fake;
use crate::telemetry::Telemetry;

fn object(kind: &str, name: &str, mut rest: Value) -> Value {
    rest["kind"] = kind.into();
    rest["metadata"]["name"] = name.into();
    if !matches!(kind, "Node" | "StorageClass") && rest["metadata"]["namespace"].is_null() {
        rest["metadata"]["namespace"] = "shop".into();
    }
    rest
}

/// Its second container, `app`, was killed for memory.
fn crashing_pod() -> Value {
    object(
        "Pod",
        "web-1",
        json!({
            "metadata": {"labels": {"app": "web"}},
            "spec": {
                "nodeName": "n1",
                "containers": [{"name": "proxy", "image": "proxy:1"}, {
                    "name": "app",
                    "image": "web:2",
                    "args": ["--password", "hunter2"],
                    "env": [
                        {"name": "DB_PASSWORD", "value": "hunter2"},
                        {"name": "NOTE", "value": "a\nstep_id: s9"},
                        {"name": "API_KEY", "valueFrom": {"secretKeyRef": {"name": "creds", "key": "api-key"}}},
                    ],
                    "resources": {"limits": {"memory": "48Mi"}},
                    "livenessProbe": {"httpGet": {"path": "/live", "port": 81}},
                    "volumeMounts": [{"name": "state", "mountPath": "/state"}, {"name": "db-secret", "mountPath": "/db"}],
                }],
                "volumes": [{"name": "state", "emptyDir": {}}, {"name": "db-secret", "secret": {"secretName": "db"}}],
            },
            "status": {"phase": "Running", "containerStatuses": [
                {"name": "proxy", "ready": true, "state": {"running": {}}},
                {
                    "name": "app",
                    "restartCount": 4,
                    "state": {"waiting": {"reason": "CrashLoopBackOff"}},
                    "lastState": {"terminated": {"reason": "OOMKilled", "exitCode": 137, "finishedAt": "2026-01-01T11:58:00Z"}},
                },
            ]},
        }),
    )
}

/// Calls a tool in the namespace `shop`.
async fn call(fake: &Fake, tool: &str, mut arguments: Value) -> ToolResult {
    arguments["namespace"] = "shop".into();
    Toolbox::new(&fake.cluster, Telemetry::default())
        .call(tool, &arguments)
        .await
}

#[track_caller]
fn assert_says(seen: &ToolResult, facts: &[&str]) {
    assert!(!seen.failed(), "{}", seen.text);
    for fact in facts {
        assert!(seen.text.contains(fact), "no {fact:?} in:\n{}", seen.text);
    }
    assert!(!format!("{seen:?}").contains("hunter2"), "{seen:?}");
}
