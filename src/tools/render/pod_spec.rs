//! A pod's spec, for pods and for the templates of workloads.

use serde_json::Value;

use super::fields::inline;
use super::{entries, joined, labelled, or_else, pairs, plain};
use crate::text::{self, Json};
use crate::tools::page::Page;

/// Settings that are worth a line whenever they are set.
const POD_SETTINGS: [&str; 15] = [
    "restartPolicy",
    "serviceAccountName",
    "imagePullSecrets",
    "securityContext",
    "nodeSelector",
    "affinity",
    "topologySpreadConstraints",
    "schedulingGates",
    "priorityClassName",
    "runtimeClassName",
    "hostNetwork",
    "hostAliases",
    "dnsConfig",
    "activeDeadlineSeconds",
    "readinessGates",
];

/// Settings that are worth a line only when they are not the default.
const POD_DEFAULTS: [(&str, &str); 2] = [
    ("dnsPolicy", "ClusterFirst"),
    ("schedulerName", "default-scheduler"),
];

/// Each container, after its name in a sentence: `init container migrate`, `container app`.
pub(in crate::tools) fn containers(spec: &Value) -> impl Iterator<Item = (String, &Value)> {
    let of = |list: &str, role: &'static str| {
        spec.list(list)
            .iter()
            .map(move |container| (format!("{role} {}", container.text("/name")), container))
    };
    of("/initContainers", "init container").chain(of("/containers", "container"))
}

/// The environment comes last, because it is what grows past the size cap.
pub(in crate::tools) fn describe(page: &mut Page, spec: &Value) {
    for (who, container) in containers(spec) {
        describe_container(page, &who, container);
    }
    for volume in spec.list("/volumes") {
        describe_volume(page, spec, volume);
    }
    for setting in POD_SETTINGS {
        page.fact(format!("pod {setting}"), setting_text(&spec[setting]));
    }
    for (setting, default) in POD_DEFAULTS {
        page.fact(
            format!("pod {setting}"),
            spec[setting]
                .as_str()
                .filter(|set| *set != default)
                .unwrap_or_default(),
        );
    }
    for toleration in spec
        .list("/tolerations")
        .iter()
        .filter(|one| one.int("/tolerationSeconds") != Some(300))
    {
        page.fact("pod tolerates", inline(toleration));
    }
    for (who, container) in containers(spec) {
        page.lines(environment(container).map(|entry| format!("{who} env {entry}")));
    }
}

fn setting_text(value: &Value) -> String {
    match value {
        Value::Object(map) if map.is_empty() => String::new(),
        Value::Array(items) => joined(items.iter().map(inline), "; "),
        other => inline(other),
    }
}

fn describe_container(page: &mut Page, who: &str, container: &Value) {
    page.fact(format!("{who} image"), container.text("/image"));
    if container.text("/imagePullPolicy") == "Never" {
        page.fact(format!("{who} imagePullPolicy"), "Never");
    }
    for part in ["command", "args"] {
        let words = container[part]
            .list("")
            .iter()
            .map(|word| text::shell_word(&plain(word)));
        page.fact(
            format!("{who} {part}"),
            joined(words, " ").replace('\n', "\\n"),
        );
    }
    for bound in ["requests", "limits"] {
        page.fact(
            format!("{who} {bound}"),
            or_else(pairs(&container["resources"][bound]), "none"),
        );
    }
    page.fact(format!("{who} ports"), ports(container));
    for kind in ["startup", "liveness", "readiness"] {
        if let Some(probe) = container.get(format!("{kind}Probe")) {
            page.fact(format!("{who} {kind} probe"), probe_text(probe));
        }
    }
    for setting in [
        "securityContext",
        "lifecycle",
        "workingDir",
        "restartPolicy",
    ] {
        page.fact(
            format!("{who} {setting}"),
            setting_text(&container[setting]),
        );
    }
}

/// `8080 (http), 53/UDP`.
pub(in crate::tools) fn ports(container: &Value) -> String {
    let port = |port: &Value| {
        let protocol = Some(port.text("/protocol"))
            .filter(|protocol| *protocol != "TCP")
            .unwrap_or_default();
        let name = port
            .get("name")
            .map(|name| format!("({})", plain(name)))
            .unwrap_or_default();
        let number = joined([&plain(port.at("/containerPort")), protocol], "/");
        joined(
            [
                number,
                name,
                labelled("on hostPort", plain(port.at("/hostPort"))),
            ],
            " ",
        )
    };
    joined(container.list("/ports").iter().map(port), ", ")
}

fn probe_text(probe: &Value) -> String {
    let check = if let Some(http) = probe.get("httpGet") {
        let scheme = or_else(http.text("/scheme").to_owned(), "HTTP");
        let path = or_else(http.text("/path").to_owned(), "/");
        format!("{scheme} GET {path} on port {}", plain(http.at("/port")))
    } else if let Some(exec) = probe.get("exec") {
        format!(
            "exec {}",
            joined(exec.list("/command").iter().map(plain), " ")
        )
    } else if let Some(grpc) = probe.get("grpc") {
        format!("gRPC on port {}", plain(grpc.at("/port")))
    } else {
        format!("TCP on port {}", plain(probe.at("/tcpSocket/port")))
    };
    let setting = |field: &str, default: i64| probe.int(field).unwrap_or(default);
    format!(
        "{check}, initial delay {}s, period {}s, timeout {}s, failure threshold {}",
        setting("/initialDelaySeconds", 0),
        setting("/periodSeconds", 10),
        setting("/timeoutSeconds", 1),
        setting("/failureThreshold", 3),
    )
}

fn describe_volume(page: &mut Page, spec: &Value, volume: &Value) {
    let name = volume.text("/name");
    if name.starts_with("kube-api-access-") {
        return;
    }
    let mut places = Vec::new();
    for (who, container) in containers(spec) {
        for mount in container
            .list("/volumeMounts")
            .iter()
            .filter(|mount| mount.text("/name") == name)
        {
            let read_only = if mount.flag("/readOnly") {
                "read-only"
            } else {
                ""
            };
            let sub_path = labelled("with subPath", mount.text("/subPath"));
            places.push(joined(
                [
                    "mounted at",
                    mount.text("/mountPath"),
                    read_only,
                    &sub_path,
                    "in",
                    &who,
                ],
                " ",
            ));
        }
    }
    if places.is_empty() {
        places.push("not mounted".into());
    }
    let source = volume_source(volume);
    page.lines(
        places
            .into_iter()
            .map(|place| format!("{name}: {source}, {place}")),
    );
}

fn volume_source(volume: &Value) -> String {
    let Some((kind, source)) = entries(volume).find(|(key, _)| *key != "name") else {
        return "emptyDir".into();
    };
    let (kind, named_by) = match kind.as_str() {
        "configMap" => ("ConfigMap", "name"),
        "secret" => ("Secret", "secretName"),
        "persistentVolumeClaim" => ("PersistentVolumeClaim", "claimName"),
        "hostPath" => ("hostPath", "path"),
        other => (other, ""),
    };
    let is_detail = |key: &str, value: &Value| {
        key != named_by && (key, value.as_i64()) != ("defaultMode", Some(420))
    };
    let details = entries(source).filter(|(key, value)| is_detail(key, value));
    let details = setting_text(
        &details
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect(),
    );
    let details = if details.is_empty() {
        details
    } else {
        format!("({details})")
    };
    joined([kind, &plain(&source[named_by]), &details], " ")
}

fn environment(container: &Value) -> impl Iterator<Item = String> {
    let optional = |reference: &Value| {
        if reference.flag("/optional") {
            " (optional)"
        } else {
            ""
        }
    };
    let whole = container.list("/envFrom").iter().filter_map(move |source| {
        let (kind, reference) = referred(source, "Ref")?;
        let prefix = labelled(", with prefix", source.text("/prefix"));
        Some(format!(
            "from every key of {kind} {}{}{prefix}",
            reference.text("/name"),
            optional(reference)
        ))
    });
    let single = container.list("/env").iter().map(move |variable| {
        let name = variable.text("/name");
        match (
            variable.get("valueFrom"),
            referred(variable.at("/valueFrom"), "KeyRef"),
        ) {
            (_, Some((kind, reference))) => {
                let (key, holder) = (reference.text("/key"), reference.text("/name"));
                format!(
                    "{name} from key {key} of {kind} {holder}{}",
                    optional(reference)
                )
            }
            (Some(source), None) => format!("{name} from {}", inline(source)),
            (None, None) => format!("{name}={}", or_else(plain(variable.at("/value")), "\"\"")),
        }
    });
    whole.chain(single)
}

fn referred<'a>(source: &'a Value, suffix: &str) -> Option<(&'static str, &'a Value)> {
    let kinds = [("ConfigMap", "configMap"), ("Secret", "secret")];
    kinds
        .into_iter()
        .find_map(|(kind, field)| Some((kind, source.get(format!("{field}{suffix}"))?)))
}
