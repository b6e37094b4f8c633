//! Who wants this, of what, and whether they may.

use super::{Answer, ask, deny, pass, with_subject};
use crate::actions::Class;
use crate::actions::common::impact::Disruption;
use crate::incident::{Intent, Observed, Origin, PROTECTED_LABEL, Symptom};
use crate::policy::{Mode, Permission, Request};

pub fn mode(request: &Request) -> Answer {
    match request.settings.mode {
        Mode::Observe => deny(
            "observe mode changes nothing; start without --read-only and with --mode approve to act",
        ),
        _ if request.facts.stopped => {
            deny("all acting is stopped; `watchstand arm` allows it again")
        }
        Mode::DryRun => ask("dry-run mode: an approval goes as far as the server's dry run"),
        Mode::Approve => ask("approve mode: every action needs a person"),
        Mode::Auto => auto(request),
    }
}

fn auto(request: &Request) -> Answer {
    let Request {
        action,
        step,
        settings,
        ..
    } = request;
    let (kind, namespace) = (step.kind(), &step.target.namespace);
    let was_undone = request.history.iter().any(|other| {
        other.undone.is_some() && other.kind() == kind && other.workload_uid == step.workload_uid
    });
    if request.intent == Intent::Undo && !action.undoes_itself() {
        ask("this undo needs a person")
    } else if request.intent == Intent::Apply && was_undone {
        ask(format!(
            "an earlier {kind} on this workload was undone, so this one needs a person"
        ))
    } else if !settings.auto.types.contains(&kind) {
        ask(format!("{kind} is not in policy.auto.types"))
    } else if !settings.auto.namespaces.contains(namespace) {
        ask(format!(
            "{} is outside policy.auto.namespaces",
            step.target.qualified()
        ))
    } else {
        pass(format!("auto mode lists {kind} in {namespace}"))
    }
}

pub fn scope(request: &Request) -> Answer {
    let (settings, target) = (request.settings, &request.step.target);
    let namespace = &target.namespace;
    if settings.protected_namespaces.contains(namespace) {
        return deny(format!(
            "{namespace} is protected; take it out of policy.protected_namespaces to act there"
        ));
    }
    if settings
        .namespaces
        .as_ref()
        .is_some_and(|listed| !listed.contains(namespace))
    {
        return deny(format!(
            "{} is outside policy.namespaces; widen or remove that list to act on it",
            target.qualified()
        ));
    }
    with_subject(request, |subject| match &subject.protected {
        Ok(Some(object)) => deny(format!(
            "{object} is labelled {PROTECTED_LABEL}; remove the label to act on it"
        )),
        Ok(None) => pass("in scope, and not protected"),
        Err(why) => ask(format!("its namespace may be labelled as protected: {why}")),
    })
}

pub fn evidence(request: &Request) -> Answer {
    let action = request.action;
    if let Origin::Operator { reason } = &action.origin {
        return match reason.trim() {
            "" => deny("your own action needs a reason; state one"),
            reason => pass(format!("the operator's reason: {reason}")),
        };
    }
    if let Origin::Mcp { reason, .. } = &action.origin {
        return match reason.trim() {
            "" => deny("a client's action needs a reason; state one"),
            reason => ask(format!("only the client's own word supports it: {reason}")),
        };
    }
    let cited = action.proposal.evidence_finding_ids.iter();
    let grounded: Vec<&str> = cited
        .filter(|id| action.record.grounds.findings.contains(id))
        .map(String::as_str)
        .collect();
    if grounded.is_empty() {
        deny("no grounded finding supports it; start it as your own action, with a reason")
    } else {
        pass(format!("grounded in {}", grounded.join(", ")))
    }
}

pub fn target(request: &Request) -> Answer {
    let action = request.action;
    let (kind, target) = (request.step.kind(), &request.step.target);
    let kinds = kind.spec().kinds;
    if !kinds.is_empty() && !kinds.contains(&target.kind.as_str()) {
        return deny(format!(
            "{kind} does not apply to {target}; aim it at a {}",
            kinds.join(" or ")
        ));
    }
    let subject = match &request.facts.subject {
        Ok(subject) => subject,
        Err(why) => {
            return deny(format!(
                "{target} could not be read; try again once it can be: {why}"
            ));
        }
    };
    let is_own = matches!(action.origin, Origin::Operator { .. });
    let is_untrusted = action.origin.is_untrusted();
    let within_reach = subject
        .lineage
        .iter()
        .any(|it| action.record.grounds.reach.contains(it));
    // The rules take their further steps from the history, not from text.
    let must_reach = if is_untrusted {
        request.is_chosen()
    } else {
        request.is_main() && !is_own
    };
    if must_reach && !within_reach {
        return deny(format!(
            "{} is neither the incident's workload nor joined to it by a spec; start it as your own action if you mean it",
            target.qualified()
        ));
    }
    if let Some(image) = subject.unknown_image.as_ref().filter(|_| !is_own) {
        return deny(format!(
            "{image} is not in the workload's revision history; start it as your own action if you trust that image"
        ));
    }
    if let Some(address) = subject.unknown_address.as_ref().filter(|_| is_untrusted) {
        return deny(format!(
            "{address} is neither a Service nor in the history of {target}; start it as your own action if you trust that address"
        ));
    }
    (subject.obstacle.as_ref()).map_or_else(|| pass(format!("{kind} applies to {target}")), deny)
}

pub fn drift(request: &Request) -> Answer {
    let drift = request.facts.subject.as_ref().map(|subject| &subject.drift);
    match (request.intent, drift) {
        (Intent::Apply, Ok(None)) => pass("unchanged since it was proposed"),
        (Intent::Apply, Ok(Some(how))) => {
            deny(format!("{how}; investigate again for a fresh proposal"))
        }
        (Intent::Apply, Err(_)) => ask("not checked, since the target could not be read"),
        (Intent::Undo, Ok(None)) => pass("the fields still hold what the action wrote"),
        (Intent::Undo, Ok(Some(how))) => deny(format!(
            "{how}; an undo would overwrite that, so make the change by hand"
        )),
        (Intent::Undo, Err(why)) => deny(format!(
            "the target could not be read; try again once it can be: {why}"
        )),
    }
}

pub fn permission(request: &Request) -> Answer {
    match &request.facts.permission {
        Permission::NotAsked => pass("your RBAC is asked when it is approved"),
        Permission::Granted => pass("your RBAC allows it"),
        Permission::Lacking(right) => deny(format!(
            "you may not {right}; ask for the roles in assets/rbac/act.yaml"
        )),
        Permission::Unknown(why) => deny(format!(
            "your permission could not be checked; try again: {why}"
        )),
    }
}

/// A planted log line is valid evidence, so a model is never trusted to act.
pub fn origin(request: &Request) -> Answer {
    match &request.action.origin {
        Origin::Rules => rules(request),
        Origin::Model { name } => ask(format!(
            "proposed by the model {name}, which always needs a person"
        )),
        Origin::Mcp { client, .. } => ask(format!(
            "proposed by the MCP client {client}, which always needs a person"
        )),
        Origin::Operator { .. } => ask("an operator's action waits for their approval"),
    }
}

/// What even the rules may not do unattended.
fn rules(request: &Request) -> Answer {
    let (step, symptoms) = (request.step, &request.action.record.grounds.symptoms);
    let removes =
        (request.facts.subject.as_ref()).is_ok_and(|it| it.disruption == Disruption::Removes);
    let is_neighbour = symptoms
        .iter()
        .any(|symptom| symptom.subject != step.workload);
    let is_logged = |symptom: &Symptom| matches!(symptom.observed, Observed::Log { .. });
    if step.change.class() == Class::Edit {
        ask("an edit or a revert always needs a person")
    } else if is_neighbour && (removes || step.change.class() == Class::Stop) {
        ask("stopping one workload for another's sake always needs a person")
    } else if !symptoms.is_empty() && symptoms.iter().all(is_logged) {
        ask("it rests on log text alone, which always needs a person")
    } else {
        pass("proposed by the rules")
    }
}
