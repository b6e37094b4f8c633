//! Follows an address to its Service, and the Service to whatever is really wrong.

use futures::future::join_all;

use super::dependency::{Dependency, Surroundings};
use super::network_policy;
use super::wording::victim_of;
use crate::diagnose::StepResult;
use crate::diagnose::prelude::*;
use crate::k8s::core::{Namespace, Service};
use crate::tools::{GetService, ServiceView};
use crate::wording;

const MOST_BACKENDS: usize = 2;
/// How many of a program's dependencies are looked at when it does not say which one fails.
const MOST_UNNAMED: usize = 4;

pub enum Upstream {
    /// The address itself cannot work. The hypothesis is a sentence about it, to follow one about the caller.
    Wrong(Diagnosis),
    /// A cause in the Service, behind it or on the way to it.
    Broken(Diagnosis),
    /// It has ready endpoints, and no cause was found behind it.
    Serving(StepResult<ServiceView>),
    /// It is no Service, or could not be read.
    Outside,
}

/// `answers` says that the caller does connect, so that only what is behind the Service can be at fault.
pub async fn trace(cx: &ContainerContext<'_>, dependency: &Dependency, answers: bool) -> Upstream {
    let Some(target) = &dependency.service else {
        return elsewhere_in_cluster(cx, dependency)
            .await
            .map_or(Upstream::Outside, Upstream::Wrong);
    };
    let seen = cx
        .inquiry
        .ask(GetService::new(&target.namespace, &target.name))
        .await;
    if seen.is_absent() {
        return match answers {
            true => Upstream::Outside,
            false => absent(cx, dependency, target, &seen).await,
        };
    }
    let spec = seen.value().and_then(|view| view.service.spec.as_ref());
    let Some(spec) = spec.filter(|spec| spec.external_name.is_none()) else {
        return Upstream::Outside;
    };
    let ports = || items(&spec.ports).iter().map(|it| it.port);
    if let Some(port) = dependency.address.port
        && !answers
        && or_empty(&spec.cluster_ip) != "None"
        && ports().all(|offered| offered != i32::from(port))
    {
        let hypothesis = format!(
            "Service {} has no port {port}: it offers {}.",
            target.name,
            listed(ports())
        );
        let wrong = Diagnosis::new(Category::Config, proof_of_address(dependency), hypothesis)
            .brief(format!("{} has no port {port}", target.name))
            .citing(ports().take(2).map(|port| seen.cite(Field::Port(port))))
            .advising("Call the Service on a port that it has, or add this one to it.")
            .suspecting([Suspect::Named(port.to_string())]);
        return Upstream::Wrong(wrong);
    }
    if let Some(found) = absent_member(cx, dependency).await {
        return Upstream::Wrong(found);
    }
    if let Some(found) = cx.inquiry.follow(target).await {
        return Upstream::Broken(found);
    }
    if !answers && let Some(blocked) = network_policy::between(cx, &dependency.address, &seen).await
    {
        return Upstream::Wrong(blocked);
    }
    let backends: Vec<_> = dependency
        .backends
        .iter()
        .take(MOST_BACKENDS)
        .map(|it| cx.inquiry.follow(it))
        .collect();
    match join_all(backends)
        .await
        .into_iter()
        .flatten()
        .max_by_key(|it| (!it.is_descriptive, it.proof))
    {
        Some(mut found) => {
            found.traced.insert(0, target.clone());
            Upstream::Broken(found)
        }
        None => Upstream::Serving(seen),
    }
}

/// The best cause behind any of the things that the program is set to call, when it does not say which one fails.
pub async fn any_broken(
    cx: &ContainerContext<'_>,
    around: &Surroundings<'_>,
    effect: &str,
    proof: Option<Evidence>,
) -> Option<Diagnosis> {
    let mut all = around.configured();
    all.retain(|it| !it.backends.is_empty());
    all.truncate(MOST_UNNAMED);
    let traces: Vec<_> = all.iter().map(|it| trace(cx, it, true)).collect();
    let broken = all
        .iter()
        .zip(join_all(traces).await)
        .filter_map(|(dependency, upstream)| match upstream {
            Upstream::Broken(found) => Some((dependency, found)),
            _ => None,
        });
    let (dependency, found) = broken.max_by_key(|(_, it)| (!it.is_descriptive, it.proof))?;
    let effect = format!("{effect}, since it calls {}", dependency.describe());
    let call = dependency
        .backend()
        .and_then(|server| around.cite_call(cx.workload.target, server));
    let found = victim_of(cx, found, &effect, proof).citing([call]);
    Some(Diagnosis {
        proof: found.proof.min(Proof::Likely),
        ..found
    })
}

/// An address in a setting is judged by the causes about wiring too, which can also correct it.
fn proof_of_address(dependency: &Dependency) -> Proof {
    match dependency.call {
        Some(_) => Proof::Likely,
        None => Proof::Strong,
    }
}

/// With a near miss the name is wrong. Without one, the dependency was never installed or is gone.
async fn absent(
    cx: &ContainerContext<'_>,
    dependency: &Dependency,
    wanted: &Target,
    seen: &StepResult<ServiceView>,
) -> Upstream {
    let (why, local) = tokio::join!(
        cx.inquiry.why_absent(wanted),
        cx.inquiry.list::<Service>(&wanted.namespace)
    );
    if let Some(why) = why {
        return Upstream::Broken(why.citing([seen.cite(Field::Summary)]));
    }
    let near = wording::near_miss(&wanted.name, local.items().iter().map(Meta::name));
    let near = match local.items().iter().find(|it| Some(it.name()) == near) {
        Some(near) => Some((
            near.name().to_owned(),
            local.cite_of(&near.metadata, Field::Summary),
        )),
        None => namesake(cx, &wanted.name, |_| true).await,
    };
    let (category, proof) = match near {
        Some(_) => (Category::Config, proof_of_address(dependency)),
        None => (Category::Dependency, Proof::Strong),
    };
    let (name, namespace) = (&wanted.name, &wanted.namespace);
    Upstream::Wrong(
        Diagnosis::new(
            category,
            proof,
            format!("No Service {name} exists in namespace {namespace}."),
        )
        .brief(format!("no Service {name}"))
        .suggesting("Service", near.as_ref().map(|(near, _)| near.as_str()))
        .citing([
            Some(seen.cite(Field::Summary)),
            near.map(|(_, proof)| proof),
        ])
        .suspecting([Suspect::Named(name.clone())])
        .advising(format!(
            "Correct the host name, or create the Service {name}. A new pod would fail alike."
        )),
    )
}

/// A Service of this name in another namespace.
async fn namesake(
    cx: &ContainerContext<'_>,
    name: &str,
    fits: impl Fn(&str) -> bool,
) -> Option<(String, Evidence)> {
    let all = cx.inquiry.list::<Service>("").await;
    let found = all
        .items()
        .iter()
        .find(|it| it.name() == name && fits(it.namespace()))?;
    let described = format!("{name}.{}, in another namespace", found.namespace());
    Some((described, all.cite_of(&found.metadata, Field::Summary)))
}

/// A name of two labels that is no Service may be a public one, or have a slip in either label.
async fn elsewhere_in_cluster(
    cx: &ContainerContext<'_>,
    dependency: &Dependency,
) -> Option<Diagnosis> {
    let (name, namespace) = dependency.address.service(cx.namespace())?;
    let near = namesake(cx, name, |home| {
        wording::near_miss(namespace, [home]).is_some()
    })
    .await;
    let seen = cx.inquiry.ask(GetService::new(namespace, name)).await;
    require(
        near.is_some()
            || seen.is_absent()
                && cx
                    .inquiry
                    .get::<Namespace>("", namespace)
                    .await
                    .value()
                    .is_some(),
    )?;
    let category = if near.is_some() {
        Category::Config
    } else {
        Category::Dependency
    };
    Some(
        Diagnosis::new(
            category,
            Proof::Strong,
            format!("No Service {name} exists in namespace {namespace}."),
        )
        .brief(format!("no Service {name}.{namespace}"))
        .suggesting("Service", near.as_ref().map(|(near, _)| near.as_str()))
        .citing([near.map(|(_, proof)| proof)])
        .advising(format!(
            "Correct the host name, or create the Service {name}. A new pod would fail alike."
        )),
    )
}

/// The host is one pod of a StatefulSet, such as `db-2.db`, past the number that it runs.
async fn absent_member(cx: &ContainerContext<'_>, dependency: &Dependency) -> Option<Diagnosis> {
    let (pod, _) = dependency.address.host.split_once('.')?;
    let (name, ordinal) = pod.rsplit_once('-')?;
    let ordinal: i32 = ordinal.parse().ok()?;
    let set = dependency
        .backends
        .iter()
        .find(|it| it.kind == "StatefulSet" && it.name == name)?;
    let seen = cx
        .inquiry
        .get::<k8s::apps::StatefulSet>(&set.namespace, name)
        .await;
    let spec = seen.value()?.spec.as_ref()?;
    let replicas = spec.replicas.filter(|replicas| *replicas > 0)?;
    require(
        ordinal.saturating_sub(spec.ordinals.as_ref().and_then(|it| it.start).unwrap_or(0))
            >= replicas,
    )?;
    Some(
        Diagnosis::new(
            Category::Config,
            Proof::Strong,
            format!("No pod {pod} exists, because {set} has replicas: {replicas}."),
        )
        .brief(format!("no pod {pod}"))
        .citing([seen.cite(Field::Path("spec.replicas"))])
        .advising(format!(
            "Scale {set} to as many members as the program lists, or take {pod} off that list."
        )),
    )
}

/// Puts the caller's side beside what was found out about the address.
pub fn calling(
    cx: &ContainerContext<'_>,
    dependency: &Dependency,
    upstream: Upstream,
    said: Option<Evidence>,
) -> Option<Diagnosis> {
    let (address, symptom) = (dependency.describe(), cx.symptom());
    let setting = dependency
        .call
        .as_ref()
        .filter(|call| call.config_map.is_none());
    let setting = setting
        .and(dependency.variable())
        .map(|name| cx.cite(Part::Env(name)));
    match upstream {
        Upstream::Wrong(found) => {
            let readdressed = dependency
                .variable()
                .filter(|_| found.category == Category::Config);
            let found = found.opening_with(format!(
                "{} {symptom} because it cannot reach {address}:",
                cx.who()
            ));
            let found = found.led_by(said).citing([setting]);
            let found = found.suspecting(readdressed.map(|name| Suspect::Named(name.to_owned())));
            Some(found.suspecting([Suspect::Readdressed(dependency.address.host.clone())]))
        }
        Upstream::Broken(found) if cx.is_serving() => Some(victim_of(
            cx,
            found,
            &format!("fails in its calls to {address}"),
            said,
        )),
        Upstream::Broken(found) => {
            let hypothesis = format!("{} {symptom} because it cannot reach {address}:", cx.who());
            let proof = if found.is_past {
                Proof::Plausible
            } else {
                Proof::Strong
            };
            Some(
                Diagnosis::new(Category::Dependency, proof, hypothesis)
                    .citing([said])
                    .because(found)
                    .citing([setting]),
            )
        }
        Upstream::Serving(_) | Upstream::Outside => None,
    }
}
