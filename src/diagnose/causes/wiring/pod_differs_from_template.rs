use k8s_openapi::api::admissionregistration::v1::MutatingWebhookConfiguration;

use super::only;
use crate::diagnose::prelude::*;
use crate::k8s::core::Container as Spec;

cause! {
    id: "pod-differs-from-template",
    on: Container,
    about: "The field that a pod fails by is not as its template has it: admission rewrote it, or the pod is older than the template and nothing replaces it.",
}

/// One field of a container.
type Read = fn(&Spec) -> Option<String>;

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    let (workload, own) = (cx.workload, cx.container.spec);
    let (template, _) =
        k8s::declared_containers(workload.template()?).find(|(spec, _)| spec.name == own.name)?;
    let (part, what, read): (Part, &str, Read) = match cx.container.waiting_reason() {
        _ if cx.container.last_exit_reason() == "OOMKilled" => {
            (Part::Limits, "memory limit", memory_limit)
        }
        "ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" => {
            (Part::Image, "image", |spec| spec.image.clone())
        }
        _ => (Part::Command, "command", |spec| {
            spec.command.as_ref().map(|words| words.join(" "))
        }),
    };
    let (has, wanted) = (read(own)?, read(template)?);
    let is_same_amount =
        k8s::quantity(&has).is_some_and(|amount| k8s::quantity(&wanted) == Some(amount));
    require(has != wanted && !is_same_amount)?;
    let (target, state, field) = (
        workload.target,
        &workload.object.state,
        Field::Container(&own.name, part),
    );
    let opening = format!(
        "{} fails with the {what} {has}, but its template says {wanted}",
        cx.who()
    );
    // Injectors wrap the commands of healthy pods too.
    let proof = if matches!(part, Part::Command) {
        Proof::Plausible
    } else {
        Proof::Stated
    };
    let found = |hypothesis| {
        Diagnosis::new(Category::Config, proof, hypothesis)
            .citing([cx.pod.cite(field), workload.cite(field)])
    };
    require(
        state.observed
            && matches!(
                target.kind.as_str(),
                "Deployment" | "StatefulSet" | "DaemonSet"
            ),
    )?;
    if state.updated < state.made {
        // A Deployment's rollout replaces it. Under `OnDelete`, or behind a pod that is not Ready, nothing does.
        require(target.kind != "Deployment" && state.updated == 0)?;
        return Some(
            found(format!("{opening}: the pod is older than the template, and its controller does not replace it."))
                .brief("its pod predates its template")
                .curing(cx.replacement(format!("A new pod gets the template's {what}, {wanted}.")))
                .advising("Delete the pod, so that it is made again from the template."),
        );
    }
    // The cause for memory says this itself.
    require(!matches!(part, Part::Limits))?;
    let found = found(format!(
        "{opening}: it was rewritten after the template was applied."
    ))
    .brief(format!("its {what} is rewritten at admission"))
    .advising(
        "Fix or remove what rewrites the pods. An edit of the template would be rewritten too.",
    );
    let hooks = cx.inquiry.list::<MutatingWebhookConfiguration>("").await;
    let of_pods: Vec<_> = hooks.items().iter().filter(|it| takes_pods(it)).collect();
    let named = (!of_pods.is_empty()).then(|| {
        format!(
            "The mutating webhooks that take pods: {}.",
            listed(of_pods.iter().map(|it| it.name()))
        )
    });
    Some(match only(of_pods.iter().map(|it| it.target())) {
        Some(hook) => found.adding(named).rooted_at(hook),
        None => found.adding(named),
    })
}

fn memory_limit(spec: &Spec) -> Option<String> {
    Some(
        spec.resources
            .as_ref()?
            .limits
            .as_ref()?
            .get("memory")?
            .0
            .clone(),
    )
}

fn takes_pods(configuration: &MutatingWebhookConfiguration) -> bool {
    let rules = items(&configuration.webhooks)
        .iter()
        .flat_map(|hook| items(&hook.rules));
    rules
        .flat_map(|rule| items(&rule.resources))
        .any(|resource| resource == "pods" || resource == "*")
}
