//! The program cannot reach something that it calls.

use super::upstream::{self, State, Upstream};
use super::{legacy as wedged, network_policy};
use crate::diagnose::container::{Container, Role};
use crate::diagnose::diagnosis::{Diagnosis, LIKELY, PLAUSIBLE, Suspect, quoted};
use crate::diagnose::environment::Environment;
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::objects::{has_labels, name};
use crate::diagnose::old_log::Log;
use crate::diagnose::patient::Patient;
use crate::diagnose::reading::address::Address;
use crate::diagnose::reading::complaint::{Complaint, Weight};
use crate::diagnose::reading::trouble::Trouble;
use crate::diagnose::reading::{mentions, pattern};
use crate::incident::Category;
use crate::text::Json;

const MOST_ADDRESSES: usize = 3;

pub async fn diagnose(
    inquiry: &Inquiry<'_>,
    patient: &Patient<'_>,
    log: &Log,
    complaint: &Complaint,
) -> Option<Diagnosis> {
    let trouble = Trouble::of(&complaint.message).filter(|trouble| trouble.is_network())?;
    let environment = Environment::read(inquiry, patient).await;
    let stated = stated_addresses(inquiry, patient, &environment, complaint).await;
    // Time-outs and the like have many causes, so one that names no host is blamed on a Service only if that is down.
    let is_stated = !stated.is_empty();
    let addresses = if is_stated {
        stated
    } else {
        configured_addresses(patient, &environment)
    };
    let is_error = complaint.weight >= Weight::Error || log.decisive().is_none() && patient.exits();
    let mut unproven = None;
    for address in addresses.iter().take(MOST_ADDRESSES) {
        let calling = |diagnosis| {
            blame(
                patient,
                &environment,
                address,
                Some((log, complaint)),
                diagnosis,
            )
        };
        match upstream::trace(inquiry, patient.namespace(), address).await {
            Some(upstream) if upstream.state == State::Serving => {
                if let Some(blocked) =
                    network_policy::diagnose(inquiry, patient, address, &upstream).await
                {
                    return Some(calling(blocked));
                }
                inquiry.rule_out(format!(
                    "An outage of {address}: its Service has ready endpoints."
                ));
                if is_stated && is_error {
                    unproven =
                        unproven.or(Some(calling(still_serving(patient, trouble, upstream))));
                }
            }
            Some(upstream)
                if is_stated || upstream.state == State::Down || trouble != Trouble::Timeout =>
            {
                return Some(calling(upstream.diagnosis));
            }
            None if is_error && (is_stated || trouble != Trouble::Timeout) => {
                let outside = match network_policy::of_egress(inquiry, patient, address).await {
                    Some(blocked) => blocked,
                    None => elsewhere(patient, address, trouble),
                };
                unproven = unproven.or(Some(calling(outside)));
            }
            _ => {}
        }
    }
    unproven.or_else(|| {
        let hypothesis = format!(
            "{} {}: it cannot reach something that it calls, and does not say what: {}.",
            patient.who(),
            patient.symptom(),
            quoted(&complaint.message)
        );
        let unnamed = Diagnosis::new(Category::Dependency, PLAUSIBLE, hypothesis)
            .citing([log.quote(complaint)]);
        (is_error && trouble != Trouble::Timeout)
            .then(|| unnamed.advising("Find out from its settings what it calls, and check that."))
    })
}

/// A program that waits or fails without a word for error, while a Service that it is set to call is down.
pub async fn unspoken(
    inquiry: &Inquiry<'_>,
    patient: &Patient<'_>,
    log: &Log,
) -> Option<Diagnosis> {
    let last = log.decisive().cloned().or_else(|| log.last_words());
    let speaks_of_waiting = |last: &Complaint| {
        pattern!(r"(?i-u)wait|retry|connect|not (?:yet )?(?:ready|up|available)|unavailable|upstream|backend|depend").is_match(&last.message)
    };
    let waits = last
        .as_ref()
        .filter(|last| last.weight != Weight::Crash && speaks_of_waiting(last));
    if waits.is_none()
        && (log.decisive().is_some()
            || patient
                .exit_code()
                .is_some_and(|code| code == 0 || code > 128))
    {
        return None;
    }
    let environment = Environment::read(inquiry, patient).await;
    let mut addresses = match waits {
        Some(last) => stated_addresses(inquiry, patient, &environment, last).await,
        None => Vec::new(),
    };
    let is_waiting = waits.is_some() || patient.container.role == Role::Init;
    addresses.extend(configured_addresses(patient, &environment));
    for address in addresses.iter().take(MOST_ADDRESSES) {
        let Some(upstream) = upstream::trace(inquiry, patient.namespace(), address).await else {
            continue;
        };
        let found = match upstream.state {
            State::Down => Some(upstream.diagnosis),
            State::Serving if is_waiting => {
                network_policy::diagnose(inquiry, patient, address, &upstream).await
            }
            _ => is_waiting.then_some(upstream.diagnosis),
        };
        if let Some(diagnosis) = found {
            let diagnosis = Diagnosis {
                proof: diagnosis.proof.min(LIKELY),
                ..diagnosis
            };
            return Some(blame(
                patient,
                &environment,
                address,
                waits.map(|last| (log, last)),
                diagnosis,
            ));
        }
    }
    None
}

/// Puts the caller's side before what was found out about the address.
fn blame(
    patient: &Patient<'_>,
    environment: &Environment,
    address: &Address,
    said: Option<(&Log, &Complaint)>,
    found: Diagnosis,
) -> Diagnosis {
    let host = address
        .host
        .split('.')
        .next()
        .filter(|_| !address.is_ip())
        .unwrap_or(&address.host);
    let variable = environment
        .variables()
        .find(|variable| mentions(&variable.value, host));
    let origin = variable
        .map(|variable| format!(" (from {})", variable.name))
        .unwrap_or_default();
    let hypothesis = format!(
        "{} {} because it cannot reach {address}{origin}: {}",
        patient.who(),
        patient.symptom(),
        found.hypothesis
    );
    let evidence = said
        .and_then(|(log, complaint)| log.quote(complaint))
        .into_iter()
        .chain(found.evidence)
        .collect();
    // Only a change of the address itself can be rolled back. A dependency that is down stays down.
    let is_address_wrong = found.category == Category::Config && found.traced.is_empty();
    let readdressed = variable
        .filter(|_| is_address_wrong)
        .map(|variable| Suspect::Named(variable.name.clone()));
    Diagnosis {
        hypothesis,
        evidence,
        ..found
    }
    .adding(said.map(|(_, complaint)| format!("It logs {}.", quoted(&complaint.message))))
    .citing([variable.and_then(|variable| variable.proof.clone())])
    .suspecting(
        readdressed
            .into_iter()
            .chain([Suspect::Readdressed(address.host.clone())]),
    )
}

/// The addresses in the message, or else in the lines before it, or else behind a variable or a Service that it names.
async fn stated_addresses(
    inquiry: &Inquiry<'_>,
    patient: &Patient<'_>,
    environment: &Environment,
    complaint: &Complaint,
) -> Vec<Address> {
    let own_port = |address: &Address| {
        address.is_local()
            && patient
                .container
                .declared_ports()
                .any(|port| Some(port) == address.port)
    };
    let in_line = |line: &str| -> Vec<Address> {
        let is_announcement = Address::listened_on(line).is_some();
        Address::all_in(line)
            .into_iter()
            .filter(|address| !is_announcement && !own_port(address))
            .collect()
    };
    let is_about_calling = |line: &&String| {
        pattern!(r"(?i-u)connect|dial|call|fetch|request|wait|reach|resolve|\bGET\b|\bPOST\b")
            .is_match(line)
    };
    let mut found = in_line(&complaint.message);
    if found.is_empty() {
        let named = environment
            .variables()
            .filter(|variable| variable.is_named_in(&complaint.message));
        found = named.filter_map(|variable| variable.address()).collect();
    }
    if found.is_empty() {
        let services = inquiry.list_kind("Service", patient.namespace()).await;
        let is_own = |service: &&serde_json::Value| {
            service.at("/spec/selector").is_object()
                && has_labels(
                    service.at("/spec/selector"),
                    patient.pod().at("/metadata/labels"),
                )
        };
        let named = services
            .items()
            .iter()
            .filter(|service| !is_own(service))
            .map(name)
            .filter(|name| mentions(&complaint.message, name));
        found = named
            .map(|host| Address {
                host: host.to_owned(),
                port: None,
            })
            .collect();
    }
    if found.is_empty() {
        found = complaint
            .context
            .iter()
            .take(3)
            .filter(is_about_calling)
            .map(|line| in_line(line))
            .find(|found| !found.is_empty())
            .unwrap_or_default();
    }
    // Many clients leave the port out of their errors, and the settings have it.
    let configured = configured_addresses(patient, environment);
    for address in found.iter_mut().filter(|address| address.port.is_none()) {
        let is_same = |known: &&Address| {
            known.host == address.host || address.is_ip() && configured.len() == 1
        };
        address.port = configured.iter().find(is_same).and_then(|known| known.port);
    }
    found
}

fn configured_addresses(patient: &Patient<'_>, environment: &Environment) -> Vec<Address> {
    let probe = patient
        .container
        .spec
        .list("/readinessProbe/exec/command")
        .iter()
        .map(|word| word.text(""));
    let commands = probe.fold(patient.container.command_line(), |all, word| {
        format!("{all} {word}")
    });
    let all = environment
        .variables()
        .filter_map(|variable| variable.address())
        .chain(Address::all_in(&commands));
    all.filter(|address| !address.is_local()).collect()
}

fn still_serving(patient: &Patient<'_>, trouble: Trouble, upstream: Upstream) -> Diagnosis {
    let diagnosis = upstream.diagnosis;
    if trouble == Trouble::Lookup {
        return Diagnosis {
            category: Category::Infrastructure,
            ..diagnosis
        }
        .adding(Some(format!(
            "The name should resolve, so the pod's DNS fails (dnsPolicy {}).",
            patient.pod().text("/spec/dnsPolicy")
        )))
        .advising("Check the cluster's DNS, and the pod's dnsPolicy and dnsConfig.")
        .suspecting([Suspect::Field("dns")]);
    }
    if trouble != Trouble::Unavailable && wedged::stopped_working(patient) {
        return Diagnosis {
            category: Category::Application,
            ..diagnosis
        }
        .adding(Some(
            "So the process holds on to a dead connection.".to_owned(),
        ))
        .advising("Make the program reconnect.")
        .curing(
            patient.replacement(
                "The dependency is back, and the dead connection is in the process's memory."
                    .to_owned(),
            ),
        );
    }
    diagnosis.advising(
        "If the dependency has just come back, this clears by itself. If not, read its log.",
    )
}

/// An address that is no Service.
fn elsewhere(patient: &Patient<'_>, address: &Address, trouble: Trouble) -> Diagnosis {
    if address.is_local() {
        let is_alone = Container::all_of(patient.pod())
            .filter(|container| container.role != Role::Init)
            .count()
            == 1;
        let (category, why) = if is_alone {
            (
                Category::Config,
                "that is its own pod, where nothing else runs.",
            )
        } else {
            (
                Category::Dependency,
                "no container of its own pod answers there.",
            )
        };
        let diagnosis = Diagnosis::new(category, if is_alone { LIKELY } else { PLAUSIBLE }, why);
        return diagnosis
            .advising("Give the program the right address, such as a Service's name.")
            .suspecting([Suspect::Input]);
    }
    let why = if trouble == Trouble::Lookup {
        "that name does not resolve, and is no Service of this cluster."
    } else {
        "that is outside the cluster's Services."
    };
    Diagnosis::new(Category::Dependency, LIKELY, why).advising(format!(
        "Check {address} and the way to it. Nothing in this workload can mend that."
    ))
}
