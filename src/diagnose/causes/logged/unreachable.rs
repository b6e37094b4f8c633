//! The program cannot reach something that it calls, or gets no good answer from it.

use super::dependency::{Dependency, Surroundings, site_of};
use super::environment::secrets;
use super::network_policy;
use super::upstream::{self, Upstream};
use super::wording::{because, victim_of};
use crate::diagnose::StepResult;
use crate::diagnose::prelude::*;
use crate::tools::ServiceView;

cause! {
    id: "unreachable",
    on: ErrorLine,
    about: "A connection is refused or times out, a name does not resolve, or a server answers with an error. The address is followed to its Service, the NetworkPolicies on the way and the workload behind it.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    let class = cx.line.class().filter(|class| class.is_network())?;
    let around = Surroundings::of(cx).await;
    require(super::stale_address::find(cx, &around).is_none())?;
    let named = around.named_in(cx.line);
    if let Some(first) = named.first()
        && let Some(found) = relayed(cx, &around, first).await
    {
        return Some(found);
    }
    // Time-outs and the like have many causes, so one that names no host is blamed on a Service only if that is broken.
    let is_named = !named.is_empty();
    let all = if is_named { named } else { around.configured() };
    let is_error = cx.is_serving()
        || cx.line.weight >= Weight::Error
        || cx.log.decisive().is_none() && cx.exits();
    let logs = || Some(format!("It logs {}.", quoted(&cx.line.message)));
    let mut unproven = None;
    for dependency in all.iter().take(3) {
        let found = match upstream::trace(cx, dependency, is_answered(cx, class)).await {
            Upstream::Serving(service) => {
                cx.inquiry.rule_out(format!(
                    "An outage of {}: its Service has ready endpoints.",
                    dependency.address
                ));
                match is_error
                    && (is_named
                        || all.len() == 1 && cx.is_serving() && !around.has_hidden_settings())
                {
                    true => still_serving(cx, class, dependency, &service).await,
                    false => continue,
                }
            }
            Upstream::Outside if is_error && (is_named || class != ErrorClass::Timeout) => {
                let found = match network_policy::of_egress(cx, &dependency.address).await {
                    Some(blocked) => blocked,
                    None => elsewhere(cx, dependency, class),
                };
                upstream::calling(cx, dependency, Upstream::Wrong(found), Some(cx.cite_line()))?
            }
            Upstream::Wrong(_) if !is_named && class == ErrorClass::Timeout => continue,
            upstream => match upstream::calling(cx, dependency, upstream, Some(cx.cite_line())) {
                Some(found) if cx.is_serving() && found.root.is_some() => return Some(found),
                Some(found) => return Some(found.adding(logs())),
                None => continue,
            },
        };
        unproven = unproven.or(Some(found.adding(logs())));
    }
    unproven.or_else(|| {
        require(is_error && class != ErrorClass::Timeout)?;
        let why = "it cannot reach something that it calls, and does not say what";
        let found = because(cx, Category::Dependency, Proof::Plausible, why);
        let found = found
            .brief(&cx.line.message)
            .descriptive_if(cx.is_serving());
        Some(
            found
                .advising("Find out from its settings what it calls, and check that.")
                .suspecting(cx.is_serving().then_some(Suspect::Input)),
        )
    })
}

/// The address is one that something further down is set to call, and the error was passed up.
async fn relayed(
    cx: &ErrorContext<'_>,
    around: &Surroundings<'_>,
    dependency: &Dependency,
) -> Option<Diagnosis> {
    let (callee, call) = around.relayed_from(dependency)?;
    let found = match cx.inquiry.follow(callee).await {
        Some(found) => found,
        None => {
            let Upstream::Wrong(found) = upstream::trace(cx, dependency, false).await else {
                return None;
            };
            let found = found.opening_with(format!(
                "{callee} cannot reach {} (from {}):",
                dependency.address,
                call.place()
            ));
            Diagnosis {
                site: site_of(callee),
                ..found
            }
            .rooted_at(callee.clone())
        }
    };
    Some(victim_of(
        cx,
        found,
        &format!("fails in its calls to {callee}"),
        cx.cite_line(),
    ))
}

/// Whether the error is an HTTP status, which only something that was reached can give.
fn is_answered(cx: &ErrorContext<'_>, class: ErrorClass) -> bool {
    class == ErrorClass::Unavailable
        && pattern!(r"(?-u:\b)50[0-9](?-u:\b)").is_match(&cx.line.message)
}

async fn still_serving(
    cx: &ErrorContext<'_>,
    class: ErrorClass,
    dependency: &Dependency,
    service: &StepResult<ServiceView>,
) -> Diagnosis {
    let (who, address) = (
        format!("{} {}", cx.who(), cx.symptom()),
        dependency.describe(),
    );
    let claim = |category, proof, hypothesis: String| {
        Diagnosis::new(category, proof, hypothesis)
            .citing([cx.cite_line(), service.cite(Field::Status)])
    };
    let unreached = format!(
        "{who} because it cannot reach {address}, though that Service has ready endpoints now."
    );
    let is_connected =
        !pattern!(r"(?i-u)dial|connect(?:ing| to|\(| ?time)|ETIMEDOUT").is_match(&cx.line.message);
    match class {
        ErrorClass::Lookup => lookup_fails(cx, claim(Category::Infrastructure, Proof::Plausible, unreached)).await,
        ErrorClass::Timeout | ErrorClass::Unavailable if cx.is_serving() && is_connected => {
            let how = if class == ErrorClass::Timeout { "does not answer in time" } else { "answers with errors" };
            let hypothesis = format!("{} is Ready and {how}, and its own log does not say why. So {} fails in its calls to {address}.", dependency.name(), cx.workload.target);
            let found = claim(Category::Dependency, Proof::Plausible, hypothesis).brief(format!("Ready, but {how}"));
            let found = found.advising(format!("Look at what {} is busy with or waiting for.", dependency.name()));
            match super::rejected_call::has_own_change(cx, [Suspect::Input]).await {
                true => found.suspecting([Suspect::Input]),
                false => super::silent_server::blame(cx, dependency, found).await,
            }
        }
        ErrorClass::Refused if dependency.call.is_none() && dependency.address.port.is_none() && let Some((secret, part)) = secrets(cx.container).first() => {
            let hypothesis = format!(
                "{who} because its connection to {} is refused, though that server is Ready. Its address can only come from Secret {secret}, which is not read: that may hold a wrong port or host.",
                dependency.name()
            );
            claim(Category::Config, Proof::Plausible, hypothesis)
                .brief(format!("wrong port or host in Secret {secret}?"))
                .citing([cx.cite(*part)])
                .advising(format!("Compare the host and the port in Secret {secret} with Service {}.", dependency.address.host))
        }
        _ if class != ErrorClass::Unavailable && cx.stopped_working() => claim(Category::Application, Proof::Plausible, unreached)
            .brief("holds on to a dead connection")
            .adding(Some("So the process holds on to a dead connection.".to_owned()))
            .advising("Make the program reconnect.")
            .curing(cx.replacement("The dependency is back, and the dead connection is in the process's memory.".to_owned())),
        _ => claim(Category::Dependency, Proof::Plausible, unreached)
            .brief(format!("cannot reach {}", dependency.address))
            .suspecting([Suspect::Readdressed(dependency.address.host.clone())])
            .advising("If the dependency has just come back, this clears by itself. If not, read its log."),
    }
}

/// The name of a Service that exists does not resolve.
async fn lookup_fails(cx: &ErrorContext<'_>, found: Diagnosis) -> Diagnosis {
    let policy = cx.pod.spec.dns_policy.as_deref().unwrap_or("ClusterFirst");
    if let Some(blocked) = network_policy::of_dns(cx).await {
        return found.because(blocked);
    }
    found
        .brief("a Service's name does not resolve")
        .adding(Some(format!(
            "The name should resolve, so the pod's DNS fails (dnsPolicy {policy})."
        )))
        .advising("Check the cluster's DNS, and the pod's dnsPolicy and dnsConfig.")
        .suspecting([Suspect::Field("dns"), Suspect::Field("hostNetwork")])
}

/// An address that is no Service.
fn elsewhere(
    cx: &ErrorContext<'_>,
    Dependency { address, .. }: &Dependency,
    class: ErrorClass,
) -> Diagnosis {
    if address.is_local() {
        let found = match cx
            .pod
            .containers()
            .filter(|it| it.role != Role::Init)
            .count()
        {
            1 => Diagnosis::new(
                Category::Config,
                Proof::Likely,
                "that is its own pod, where nothing else runs.",
            ),
            _ => Diagnosis::new(
                Category::Dependency,
                Proof::Plausible,
                "no container of its own pod answers there.",
            ),
        };
        let found = found
            .brief(format!("calls {address}, its own pod"))
            .suspecting([Suspect::Input]);
        return found.advising("Give the program the right address, such as a Service's name.");
    }
    let alias = items(&cx.pod.spec.host_aliases)
        .iter()
        .find(|it| it.ip == address.host || items(&it.hostnames).contains(&address.host));
    if let Some(alias) = alias {
        let why = format!(
            "the pod's hostAliases send {} to {}.",
            listed(items(&alias.hostnames)),
            alias.ip
        );
        let found = Diagnosis::new(Category::Config, Proof::Strong, why)
            .brief("hostAliases point at a dead address");
        return found
            .advising("Correct or remove that entry of hostAliases.")
            .suspecting([Suspect::Field("hostAliases")]);
    }
    let why = match class {
        ErrorClass::Lookup => "that name does not resolve, and is no Service of this cluster.",
        _ => "that is outside the cluster's Services.",
    };
    Diagnosis::new(Category::Dependency, Proof::Likely, why)
        .brief(format!("cannot reach {address}"))
        .advising(format!(
            "Check {address} and the way to it. Nothing in this workload can fix that."
        ))
}
