use super::edit;
use super::services::{Member, Selection};
use crate::diagnose::prelude::*;
use crate::k8s::wiring;

cause! {
    id: "selector-too-wide",
    on: Object,
    about: "A Service also selects the pods of another program, so a share of its requests fails. The selector is narrowed by a label that only the right pods have.",
}

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let selection = Selection::read(cx)
        .await
        .filter(|it| !it.service.headless)?;
    let name = &cx.target.name;
    let (members, pods): (Vec<&Member>, Vec<_>) = selection
        .healthy()
        .filter_map(|member| Some((member, member.slim()?)))
        .unzip();
    let (server, stray, proof, how) = match wiring::stray(&selection.service, &pods) {
        Some(found) => {
            let port = &selection.service.ports[found.port].target;
            (
                members[found.server],
                members[found.stray],
                Proof::Stated,
                format!("do not serve port {port}"),
            )
        }
        // Two programs on one port may be meant, so this only explains requests that are known to fail.
        None => {
            require(cx.inquiry.is_followed())?;
            let server = members
                .iter()
                .position(|member| member.workload().name == *name)?;
            let stray = pods
                .iter()
                .position(|(_, workload)| workload.program != pods[server].1.program)?;
            (
                members[server],
                members[stray],
                Proof::Likely,
                "run another program".to_owned(),
            )
        }
    };
    let (meant, other) = (server.workload(), stray.workload());
    require(meant != other)?;
    let program = server.slim()?.1.program;
    let (right, wrong): (Vec<&Member>, Vec<&Member>) =
        selection.members.iter().partition(|member| {
            member.workload() == meant
                || member
                    .slim()
                    .is_some_and(|(_, workload)| workload.program == program)
        });
    let has = |member: &&Member, key: &str, value: &str| member.pod.label(key) == Some(value);
    let telling = server.pod.labels().iter().filter(|(key, value)| {
        !key.ends_with("hash")
            && !key.contains("pod-")
            && !key.contains("version")
            && !key.ends_with("chart")
            && right.iter().all(|it| has(it, key, value))
            && !wrong.iter().any(|it| has(it, key, value))
    });
    let label = telling.max_by_key(|(_, value)| *value == name);
    let cure = label.and_then(|(key, value)| {
        edit(
            cx.target,
            [(format!("spec.selector.{key}"), value.as_str())],
            format!("The pods of {meant} have {key}={value}, and those of {other} do not."),
            format!("Service {name} sends every request to {meant}."),
        )
    });
    let hypothesis = format!(
        "The selector {} of Service {name} selects the pods of {other} beside those of {meant}. They {how}, so the requests that reach them fail.",
        selection.selector_text()
    );
    Some(
        Diagnosis::new(Category::Config, proof, hypothesis)
            .brief(format!("selector also matches {}", other.name))
            .citing([
                selection.seen.cite(Field::Selected),
                selection.cite_pod(stray),
                selection.cite_pod(server),
            ])
            .curing(cure)
            .advising(format!(
                "Add a label to the selector that only the pods of {meant} have."
            )),
    )
}
