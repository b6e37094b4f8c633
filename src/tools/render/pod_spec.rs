//! A pod's spec, for pods and for the templates of workloads.

use serde_json::Value;

use super::fields::inline;
use super::{amounts, items, joined, json, labelled, or_else, plain, text, when};
use crate::k8s::core::{Container, ContainerPort, EnvFromSource, EnvVar, PodSpec, Probe, Volume};
use crate::k8s::{self, Role, port_text};
use crate::text::shell_word;
use crate::tools::{Field, Page, Part};

/// Each container, after its name in a sentence: `init container migrate`, `container app`.
pub(in crate::tools) fn containers(spec: &PodSpec) -> impl Iterator<Item = (String, &Container)> {
    k8s::declared_containers(spec).map(|(container, role)| {
        let init = when(role != Role::Main, "init ");
        (format!("{init}container {}", container.name), container)
    })
}

/// The environment comes last, because it is what grows past the size cap.
pub(in crate::tools) fn describe(page: &mut Page, spec: &PodSpec) {
    for (who, container) in containers(spec) {
        describe_container(page, &who, container);
    }
    for volume in items(&spec.volumes) {
        describe_volume(page, spec, volume);
    }
    describe_settings(page, spec);
    for (who, container) in containers(spec) {
        let whole = items(&container.env_from).iter().filter_map(whole_source);
        for (part, entry) in whole.chain(items(&container.env).iter().map(variable)) {
            page.show(
                Field::Container(&container.name, part),
                format!("{who} env {entry}"),
            );
        }
    }
}

fn describe_settings(page: &mut Page, spec: &PodSpec) {
    // Every pod is given two tolerations of five minutes.
    let tolerations = items(&spec.tolerations).iter();
    let tolerations: Vec<_> = tolerations
        .filter(|one| one.toleration_seconds != Some(300))
        .collect();
    // Each with the value at which it is not worth a line.
    let settings = [
        ("restartPolicy", inline(&spec.restart_policy), ""),
        ("serviceAccountName", inline(&spec.service_account_name), ""),
        ("imagePullSecrets", inline(&spec.image_pull_secrets), ""),
        ("securityContext", inline(&spec.security_context), ""),
        ("resources", inline(&spec.resources), ""),
        ("resourceClaims", inline(&spec.resource_claims), ""),
        ("nodeSelector", inline(&spec.node_selector), ""),
        ("affinity", inline(&spec.affinity), ""),
        (
            "topologySpreadConstraints",
            inline(&spec.topology_spread_constraints),
            "",
        ),
        ("schedulingGates", inline(&spec.scheduling_gates), ""),
        ("priorityClassName", inline(&spec.priority_class_name), ""),
        ("runtimeClassName", inline(&spec.runtime_class_name), ""),
        ("hostNetwork", inline(&spec.host_network), ""),
        ("hostAliases", inline(&spec.host_aliases), ""),
        ("dnsConfig", inline(&spec.dns_config), ""),
        (
            "activeDeadlineSeconds",
            inline(&spec.active_deadline_seconds),
            "",
        ),
        ("readinessGates", inline(&spec.readiness_gates), ""),
        ("dnsPolicy", inline(&spec.dns_policy), "ClusterFirst"),
        (
            "schedulerName",
            inline(&spec.scheduler_name),
            "default-scheduler",
        ),
        (
            "terminationGracePeriodSeconds",
            inline(&spec.termination_grace_period_seconds),
            "30",
        ),
        ("tolerations", inline(&tolerations), ""),
    ];
    for (key, value, usual) in settings {
        match value.is_empty() || value == usual {
            true => page.hold(
                Field::Setting(key),
                format!("pod {key}: {}", or_else(value, "none")),
            ),
            false => page.fact(Field::Setting(key), format!("pod {key}"), value),
        }
    }
}

fn describe_container(page: &mut Page, who: &str, container: &Container) {
    let words = |words: &Option<Vec<String>>| {
        joined(items(words).iter().map(|word| shell_word(word)), " ").replace('\n', "\\n")
    };
    let probe = |probe: &Option<Probe>| probe.as_ref().map(probe_text).unwrap_or_default();
    let resources = container.resources.clone().unwrap_or_default();
    let pull_policy = text(&container.image_pull_policy);
    let parts = [
        (Part::Image, "image", text(&container.image).to_owned()),
        (
            Part::PullPolicy,
            "imagePullPolicy",
            when(pull_policy == "Never", "Never").into(),
        ),
        (Part::Command, "command", words(&container.command)),
        (Part::Args, "args", words(&container.args)),
        (
            Part::Requests,
            "requests",
            or_else(amounts(&resources.requests), "none"),
        ),
        (
            Part::Limits,
            "limits",
            or_else(amounts(&resources.limits), "none"),
        ),
        (Part::Ports, "ports", ports(container)),
        (
            Part::StartupProbe,
            "startup probe",
            probe(&container.startup_probe),
        ),
        (
            Part::LivenessProbe,
            "liveness probe",
            probe(&container.liveness_probe),
        ),
        (
            Part::ReadinessProbe,
            "readiness probe",
            probe(&container.readiness_probe),
        ),
        (
            Part::SecurityContext,
            "securityContext",
            inline(&container.security_context),
        ),
    ];
    let field = |part| Field::Container(&container.name, part);
    for (part, label, value) in parts {
        page.fact(field(part), format!("{who} {label}"), value);
    }
    page.hold(field(Part::Ports), format!("{who} ports: none declared"));
    if !pull_policy.is_empty() {
        page.hold(
            field(Part::PullPolicy),
            format!("{who} imagePullPolicy: {pull_policy}"),
        );
    }
    let others = [
        ("lifecycle", inline(&container.lifecycle)),
        ("workingDir", inline(&container.working_dir)),
        ("restartPolicy", inline(&container.restart_policy)),
    ];
    for (label, value) in others.iter().filter(|(_, value)| !value.is_empty()) {
        page.line(format!("{who} {label}: {value}"));
    }
}

/// `8080 (http), 53/UDP`.
pub(in crate::tools) fn ports(container: &Container) -> String {
    let one = |port: &ContainerPort| {
        let protocol = text(&port.protocol);
        let number = [
            &port.container_port.to_string(),
            when(protocol != "TCP", protocol),
        ];
        let name = port.name.as_ref().map(|name| format!("({name})"));
        let on_host = labelled("on hostPort", inline(&port.host_port));
        joined(
            [joined(number, "/"), name.unwrap_or_default(), on_host],
            " ",
        )
    };
    joined(items(&container.ports).iter().map(one), ", ")
}

fn probe_text(probe: &Probe) -> String {
    let check = if let Some(http) = &probe.http_get {
        let scheme = http.scheme.as_deref().unwrap_or("HTTP");
        let path = http.path.as_deref().unwrap_or("/");
        format!("{scheme} GET {path} on port {}", port_text(&http.port))
    } else if let Some(exec) = &probe.exec {
        format!("exec {}", items(&exec.command).join(" "))
    } else if let Some(grpc) = &probe.grpc {
        format!("gRPC on port {}", grpc.port)
    } else {
        let number = probe.tcp_socket.as_ref().map(|tcp| port_text(&tcp.port));
        format!("TCP on port {}", number.unwrap_or_default())
    };
    format!(
        "{check}, initial delay {}s, period {}s, timeout {}s, failure threshold {}",
        probe.initial_delay_seconds.unwrap_or(0),
        probe.period_seconds.unwrap_or(10),
        probe.timeout_seconds.unwrap_or(1),
        probe.failure_threshold.unwrap_or(3),
    )
}

fn describe_volume(page: &mut Page, spec: &PodSpec, volume: &Volume) {
    let (name, source) = (&volume.name, volume_source(volume));
    let is_shown = !name.starts_with("kube-api-access-");
    let mut is_mounted = false;
    for (who, container) in containers(spec) {
        let mounts = items(&container.volume_mounts).iter();
        for mount in mounts.filter(|mount| mount.name == *name) {
            let sub_path = labelled("with subPath", text(&mount.sub_path));
            let place = [
                &mount.mount_path,
                when(mount.read_only, "read-only"),
                &sub_path,
                "in",
                &who,
            ];
            let line = format!("{name}: {source}, mounted at {}", joined(place, " "));
            page.hold(
                Field::Container(&container.name, Part::Mount(&mount.mount_path)),
                &line,
            );
            page.hold(Field::Volume(name), &line);
            page.lines(is_shown.then_some(line));
            is_mounted = true;
        }
    }
    if !is_mounted {
        page.show(
            Field::Volume(name),
            format!("{name}: {source}, not mounted"),
        );
    }
}

/// There are thirty kinds of source, so it is read as JSON.
fn volume_source(volume: &Volume) -> String {
    let volume = json(volume);
    let mut sources = volume.as_object().into_iter().flatten();
    let Some((kind, Value::Object(source))) = sources.find(|(key, _)| *key != "name") else {
        return "emptyDir".into();
    };
    let (kind, named_by) = match kind.as_str() {
        "configMap" => ("ConfigMap", "name"),
        "secret" => ("Secret", "secretName"),
        "persistentVolumeClaim" => ("PersistentVolumeClaim", "claimName"),
        "hostPath" => ("hostPath", "path"),
        other => (other, ""),
    };
    let mut details = source.clone();
    let name = details.remove(named_by).unwrap_or_default();
    details.retain(|key, value| (key.as_str(), value.as_i64()) != ("defaultMode", Some(420)));
    let details = Some(inline(&details)).filter(|details| !details.is_empty());
    let details = details.map(|details| format!("({details})"));
    joined([kind, &plain(&name), &details.unwrap_or_default()], " ")
}

fn whole_source(source: &EnvFromSource) -> Option<(Part<'_>, String)> {
    let (kind, name, optional) = match (&source.config_map_ref, &source.secret_ref) {
        (Some(map), _) => ("ConfigMap", &map.name, map.optional),
        (_, Some(secret)) => ("Secret", &secret.name, secret.optional),
        _ => return None,
    };
    let (optional, prefix) = (
        when(optional, " (optional)"),
        labelled(", with prefix", text(&source.prefix)),
    );
    Some((
        Part::EnvFrom(name),
        format!("from every key of {kind} {name}{optional}{prefix}"),
    ))
}

fn variable(variable: &EnvVar) -> (Part<'_>, String) {
    let name = &variable.name;
    let from_key = |kind: &str, holder: &str, key: &str, optional: Option<bool>| {
        format!(
            "{name} from key {key} of {kind} {holder}{}",
            when(optional, " (optional)")
        )
    };
    let entry = match &variable.value_from {
        None => format!("{name}={}", or_else(text(&variable.value).into(), "\"\"")),
        Some(source) => match (&source.config_map_key_ref, &source.secret_key_ref) {
            (Some(map), _) => from_key("ConfigMap", &map.name, &map.key, map.optional),
            (_, Some(secret)) => from_key("Secret", &secret.name, &secret.key, secret.optional),
            _ => format!("{name} from {}", inline(source)),
        },
    };
    (Part::Env(name), entry)
}
