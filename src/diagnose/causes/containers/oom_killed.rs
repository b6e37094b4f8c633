//! The kernel kills the container for its memory. Only the reason `OOMKilled` says so: exit code 137 is any kill.

use crate::actions::SetResources;
use crate::diagnose::prelude::*;

cause! {
    id: "oom-killed",
    on: Container,
    about: "The kernel kills a container for its memory: at its own limit, the pod's, a LimitRange's default, or with a heap set above the limit.",
}

/// What a runtime needs beside its heap.
const HEAP_HEADROOM: f64 = 1.25;

/// Whether the runtime was killed before the program could start.
pub fn is_killed_at_start(message: &str) -> bool {
    message.contains("OOM-killed") || message.contains("memory limit too low")
}

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    let (container, who) = (cx.container, cx.who());
    let killed = match super::runtime_refusal::refusal(cx) {
        Some((message, proof)) => is_killed_at_start(message).then_some(proof)?,
        None if cx.exits() && container.last_exit_reason() != "OOMKilled" => {
            let reason = container.last_exit_reason();
            cx.inquiry.rule_out(format!(
                "Memory: the last run of {} ended as {reason}, not OOMKilled.",
                container.name()
            ));
            return None;
        }
        None => cx.cite_exit()?,
    };
    let Some(limit) = container.limit("memory") else {
        return Some(without_own_limit(cx).led_by(killed));
    };
    cx.inquiry
        .rule_out("A liveness probe: the kill's reason is OOMKilled.");
    let heap = heap_setting(&container)
        .filter(|(_, bytes)| k8s::quantity(limit).is_some_and(|limit| *bytes >= limit));
    let defaulted = cx
        .pod
        .pod
        .annotation("kubernetes.io/limit-ranger")
        .unwrap_or_default();
    let is_default = defaulted.split(';').any(|part| {
        part.contains("memory")
            && part.ends_with(&format!("limit for container {}", container.name()))
    });
    let altered = altered(cx, limit).filter(|_| !is_default);
    let suspects = [
        Suspect::Lowered("limits.memory"),
        Suspect::Code,
        Suspect::Input,
    ];
    let suspects = suspects.into_iter().filter(|_| altered.is_none());
    // What altered the limit is the deeper cause, where another check can name it.
    let proof = if altered.is_some() {
        Proof::Strong
    } else {
        Proof::Stated
    };
    let in_memory = container.mounts().find(|mount| {
        mount
            .volume
            .empty_dir
            .as_ref()
            .is_some_and(|dir| or_empty(&dir.medium) == "Memory")
    });
    let log = if container.has_run() {
        Some(cx.log().await)
    } else {
        None
    };
    Some(
        Diagnosis::new(Category::ResourceLimit, proof, format!("{who} is OOMKilled at its memory limit of {limit}."))
            .brief(format!("OOMKilled at {limit}"))
            .adding(is_default.then(|| "The manifest sets no limit: that is the default of the namespace's LimitRange.".to_owned()))
            .adding(heap.as_ref().map(|(setting, _)| format!("Its {setting} lets the heap alone grow to that limit or past it.")))
            .adding(in_memory.map(|mount| format!("The files on {mount} are held in memory, and count against it.")))
            .citing([killed, cx.cite(Part::Limits)])
            .citing(log.and_then(|log| Some(log.quote(log.decisive()?))))
            .advising(format!("Raise the memory limit above {limit}, or find what grows. Nothing here shows how much it needs, and a new pod would be OOMKilled too."))
            .suspecting(suspects)
            .adding(altered)
            .curing(heap.and_then(|(setting, bytes)| room_for_heap(cx, &setting, bytes))),
    )
}

/// Why the limit in force is not the one that the manifest shows.
fn altered(cx: &ContainerContext<'_>, limit: &str) -> Option<String> {
    let of = |spec: &k8s::core::Container| {
        Some(
            spec.resources
                .as_ref()?
                .limits
                .as_ref()?
                .get("memory")?
                .0
                .clone(),
        )
    };
    let differs =
        |other: &Option<String>| other.as_deref().and_then(k8s::quantity) != k8s::quantity(limit);
    let own = of(cx.container.spec);
    if differs(&own) {
        return Some(format!("Its resize to {} has not taken effect.", own?));
    }
    let is_current = cx.workload.object.state.updated as usize >= cx.workload.pods.len();
    let (declared, _) = k8s::declared_containers(cx.workload.template()?)
        .find(|(one, _)| one.name == cx.container.name())?;
    let declared = of(declared);
    (is_current && differs(&declared)).then(|| {
        let declared = declared.as_deref().unwrap_or("no limit");
        format!("Its template has {declared}, so a mutating webhook or an autoscaler set that one when the pod was created.")
    })
}

fn without_own_limit(cx: &ContainerContext<'_>) -> Diagnosis {
    let shared = cx
        .pod
        .spec
        .resources
        .as_ref()
        .and_then(|pod| pod.limits.as_ref()?.get("memory"));
    let diagnosis = match shared {
        Some(limit) => Diagnosis::new(
            Category::ResourceLimit,
            Proof::Stated,
            format!(
                "{} is OOMKilled at the memory limit of {} that the whole pod shares.",
                cx.who(),
                limit.0
            ),
        )
        .brief(format!("OOMKilled at the pod's {}", limit.0))
        .citing([cx.pod.cite(Field::Path("spec.resources"))])
        .advising("Raise the pod's memory limit, or find what grows."),
        None => Diagnosis::new(
            Category::ResourceLimit,
            Proof::Strong,
            format!(
                "{} is OOMKilled with no memory limit of its own, so node {} ran out of memory.",
                cx.who(),
                cx.pod.node()
            ),
        )
        .brief("OOMKilled: its node ran out of memory")
        .advising(
            "Give it a memory request that covers its use, and look at what else runs on the node.",
        ),
    };
    diagnosis.suspecting([Suspect::Lowered("limits.memory"), Suspect::Code])
}

/// The largest heap that the JVM or Node is told to use.
fn heap_setting(container: &Container<'_>) -> Option<(String, f64)> {
    let settings = container
        .env()
        .fold(container.command_line(), |all, (_, value)| {
            format!("{all} {value}")
        });
    let found = pattern!(r"(?:-Xmx|--max[-_]old[-_]space[-_]size=)([0-9]+)([mMgG]?)(?-u:\b)")
        .captures(&settings)?;
    let (setting, [amount, unit]) = found.extract();
    let unit = match unit {
        "g" | "G" => "Gi",
        "" if setting.starts_with("-Xmx") => "",
        _ => "Mi",
    };
    Some((
        setting.to_owned(),
        k8s::quantity(&format!("{amount}{unit}"))?,
    ))
}

fn room_for_heap(cx: &ContainerContext<'_>, setting: &str, heap: f64) -> Option<Cure> {
    let (target, container) = (cx.workload.target, cx.container.name());
    require(
        matches!(
            target.kind.as_str(),
            "Deployment" | "StatefulSet" | "DaemonSet"
        ) && !cx.is_injected(),
    )?;
    let limit = k8s::bytes_quantity(heap * HEAP_HEADROOM);
    Some(Cure {
        reason: format!(
            "{setting} says how much the program means to use; {limit} holds that and a quarter more."
        ),
        predicted_effect: format!(
            "Container {container} runs with a limit of {limit} and is not OOMKilled again."
        ),
        target: target.clone(),
        change: Change::SetResources(SetResources {
            container: container.to_owned(),
            memory_limit: Some(limit),
            ..SetResources::default()
        }),
    })
}
