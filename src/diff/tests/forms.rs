//! Writes a change to objects as each tool would print it.

use serde_json::{Value, json};
use similar::{DiffOp, TextDiff};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Full,
    /// helm-diff with three lines of context.
    Context,
    Kubectl,
    Argo,
}

pub const FORMS: [Form; 4] = [Form::Full, Form::Context, Form::Kubectl, Form::Argo];

/// The order in which charts tend to write keys. The others follow, sorted.
const CHART_ORDER: &str = "apiVersion kind name metadata namespace image labels annotations type replicas serviceName selector \
    securityContext env ports containers template spec";

/// A plain, healthy object to lay a case over.
pub fn plain(kind: &str, name: &str) -> Value {
    let container = json!({
        "name": "app", "image": "example.com/app:1.0.0", "imagePullPolicy": "IfNotPresent",
        "env": [{"name": "PORT", "value": "8080"}, {"name": "MODE", "value": "fast"}],
        "ports": [{"name": "http", "containerPort": 8080}],
        "readinessProbe": {"httpGet": {"path": "/ready", "port": "http"}, "periodSeconds": 5},
        "resources": {"limits": {"cpu": "1", "memory": "1Gi"}, "requests": {"cpu": "100m", "memory": "256Mi"}},
        "securityContext": {"runAsGroup": 1000},
    });
    let pod = json!({"containers": [container], "dnsPolicy": "ClusterFirst", "priorityClassName": "normal", "schedulerName": "default-scheduler"});
    let template = json!({"metadata": {"labels": {"app": "app"}}, "spec": pod});
    let selector = json!({"matchLabels": {"app": "app"}});
    let claim =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "8Gi"}}});
    let rbac = "rbac.authorization.k8s.io/v1";
    let (version, mut object) = match kind {
        "Deployment" => (
            "apps/v1",
            json!({"spec": {"replicas": 3, "selector": selector, "template": template}}),
        ),
        "DaemonSet" => (
            "apps/v1",
            json!({"spec": {"selector": selector, "template": template}}),
        ),
        "StatefulSet" => (
            "apps/v1",
            json!({"spec": {"replicas": 3, "serviceName": "app", "selector": selector, "template": template, "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}]}}),
        ),
        "Job" => ("batch/v1", json!({"spec": {"template": template}})),
        "CronJob" => (
            "batch/v1",
            json!({"spec": {"schedule": "0 1 * * *", "jobTemplate": {"spec": {"template": template}}}}),
        ),
        "Pod" => ("v1", json!({"spec": pod})),
        "Service" => (
            "v1",
            json!({"spec": {"ports": [{"name": "http", "port": 80}], "selector": {"app": "app"}}}),
        ),
        "PersistentVolumeClaim" => ("v1", json!({"spec": claim})),
        "PersistentVolume" => ("v1", json!({"spec": {"capacity": {"storage": "8Gi"}}})),
        "Ingress" => (
            "networking.k8s.io/v1",
            json!({"spec": {"rules": [{"host": "a.example.com"}]}}),
        ),
        "NetworkPolicy" => (
            "networking.k8s.io/v1",
            json!({"spec": {"podSelector": selector}}),
        ),
        "PodDisruptionBudget" => ("policy/v1", json!({"spec": {"selector": selector}})),
        "HorizontalPodAutoscaler" => ("autoscaling/v2", json!({"spec": {"maxReplicas": 9}})),
        "Role" | "ClusterRole" => (rbac, json!({})),
        "RoleBinding" | "ClusterRoleBinding" => (
            rbac,
            json!({"roleRef": {"kind": "ClusterRole", "name": "view"}, "subjects": [{"kind": "User", "name": "a"}]}),
        ),
        "CustomResourceDefinition" => (
            "apiextensions.k8s.io/v1",
            json!({"spec": {"group": "example.com", "names": {"kind": "Widget"}, "scope": "Namespaced"}}),
        ),
        _ => ("v1", json!({})),
    };
    let labels = json!({"app.kubernetes.io/name": "app", "app.kubernetes.io/managed-by": "Helm", "helm.sh/chart": "app-1.0.0"});
    merge(
        &mut object,
        json!({"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": "shop", "labels": labels}}),
    );
    object
}

pub fn merge(base: &mut Value, overlay: Value) {
    match (base, overlay) {
        (Value::Object(base), Value::Object(overlay)) => {
            for (key, value) in overlay {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, overlay) => *base = overlay,
    }
}

fn yaml(value: &Value, form: Form) -> Vec<String> {
    let is_chart = matches!(form, Form::Full | Form::Context);
    let indented = |lines: Vec<String>| lines.into_iter().map(|line| format!("  {line}"));
    match value {
        Value::Object(fields) if fields.values().any(|value| !value.is_null()) => {
            let mut fields: Vec<_> = fields
                .iter()
                .filter(|(_, value)| !value.is_null())
                .collect();
            let rank = |key: &str| {
                CHART_ORDER
                    .split(' ')
                    .position(|own| is_chart && own == key)
                    .unwrap_or(usize::MAX)
            };
            fields.sort_by_key(|(key, _)| (rank(key), *key));
            let field = |(key, value): (&String, &Value)| -> Vec<String> {
                let lines = yaml(value, form);
                let head = std::iter::once(format!("{key}:"));
                match value {
                    Value::Array(items) if !items.is_empty() && !is_chart => {
                        head.chain(lines).collect()
                    }
                    Value::Array(_) | Value::Object(_) if !matches!(&*lines[0], "[]" | "{}") => {
                        head.chain(indented(lines)).collect()
                    }
                    _ => std::iter::once(format!("{key}: {}", lines[0]))
                        .chain(indented(lines[1..].to_vec()))
                        .collect(),
                }
            };
            fields.into_iter().flat_map(field).collect()
        }
        Value::Object(_) => vec!["{}".into()],
        Value::Array(items) if !items.is_empty() => {
            let item = |item| {
                yaml(item, form)
                    .into_iter()
                    .enumerate()
                    .map(|(index, line)| format!("{} {line}", if index == 0 { '-' } else { ' ' }))
            };
            items.iter().flat_map(item).collect()
        }
        Value::String(text) if text.contains('\n') => std::iter::once("|")
            .chain(text.lines())
            .map(String::from)
            .collect(),
        Value::String(text)
            if !text.is_empty() && !text.contains([' ', '*']) && !text.ends_with(':') =>
        {
            vec![text.clone()]
        }
        other => vec![other.to_string()],
    }
}

/// `Value::Null` is an absent side.
pub fn write(old: &Value, new: &Value, form: Form) -> String {
    let object = if old.is_null() { new } else { old };
    let [version, kind, name] = ["/apiVersion", "/kind", "/metadata/name"]
        .map(|path| object.pointer(path).unwrap().as_str().unwrap());
    let group = version.rsplit_once('/').map_or("", |(group, _)| group);
    let [before, after] = [old, new].map(|side| {
        if side.is_null() {
            String::new()
        } else {
            yaml(side, form).join("\n") + "\n"
        }
    });
    let diff = TextDiff::from_lines(&before, &after);
    match form {
        _ if before == after => String::new(),
        Form::Kubectl => {
            let file = format!("{}.{kind}.shop.{name}", version.replace('/', "."));
            let [live, merged] =
                ["LIVE-1", "MERGED-2"].map(|folder| format!("/tmp/{folder}/{file}"));
            format!(
                "diff -u -N {live} {merged}\n{}",
                diff.unified_diff().header(&live, &merged)
            )
        }
        Form::Argo => format!(
            "\n===== {group}/{kind} shop/{name} ======\n{}",
            plain_diff(&diff)
        ),
        Form::Full | Form::Context => {
            let (verb, first, last) = match (old.is_null(), new.is_null()) {
                (true, _) => ("been added", "- \n", ""),
                (_, true) => ("been removed", "", "+ \n"),
                _ => ("changed", "", ""),
            };
            let api = if group.is_empty() { version } else { group };
            format!(
                "shop, {name}, {kind} ({api}) has {verb}:\n{first}{}{last}",
                helm_body(&diff, form)
            )
        }
    }
}

fn helm_body<'a>(diff: &TextDiff<'a, 'a, 'a, str>, form: Form) -> String {
    let lines: Vec<String> = diff
        .iter_all_changes()
        .map(|change| format!("{} {}", change.tag(), change.value()))
        .collect();
    let is_near = |index: usize| {
        lines[index.saturating_sub(3)..lines.len().min(index + 4)]
            .iter()
            .any(|line| !line.starts_with(' '))
    };
    let mut shown: Vec<&str> = (0..lines.len())
        .map(|index| {
            if form == Form::Full || is_near(index) {
                &lines[index]
            } else {
                "...\n"
            }
        })
        .collect();
    shown.dedup_by(|a, b| *a == "...\n" && a == b);
    shown.concat()
}

fn plain_diff<'a>(diff: &TextDiff<'a, 'a, 'a, str>) -> String {
    let span = |range: std::ops::Range<usize>| match range.len() {
        0 | 1 => range.end.to_string(),
        _ => format!("{},{}", range.start + 1, range.end),
    };
    let hunk = |op: &DiffOp| {
        let (letter, divider) = match op {
            DiffOp::Equal { .. } => return String::new(),
            DiffOp::Delete { .. } => ('d', ""),
            DiffOp::Insert { .. } => ('a', ""),
            DiffOp::Replace { .. } => ('c', "---\n"),
        };
        let side = |sign: &str, lines: &[&str]| {
            lines
                .iter()
                .flat_map(|line| [sign, line])
                .collect::<String>()
        };
        let (old, new) = (
            side("< ", &diff.old_slices()[op.old_range()]),
            side("> ", &diff.new_slices()[op.new_range()]),
        );
        format!(
            "{}{letter}{}\n{old}{divider}{new}",
            span(op.old_range()),
            span(op.new_range())
        )
    };
    diff.ops().iter().map(hunk).collect()
}
