//! Who wants this, of what, and whether they may.

use super::{Answer, ask, deny, pass, with_subject};
use crate::actions;
use crate::incident::{Change, Intent, Origin, PROTECTED_LABEL};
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
        action, settings, ..
    } = request;
    let (kind, namespace) = (action.kind(), &action.proposal.target.namespace);
    let was_undone = request.history.actions.iter().any(|other| {
        other.undone.is_some() && other.kind() == kind && other.workload_uid == action.workload_uid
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
            action.proposal.target.qualified()
        ))
    } else {
        pass(format!("auto mode lists {kind} in {namespace}"))
    }
}

pub fn scope(request: &Request) -> Answer {
    let (settings, target) = (request.settings, &request.action.proposal.target);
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
    let (kind, target) = (action.kind(), &action.proposal.target);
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
    let within_reach = subject
        .lineage
        .iter()
        .any(|object| action.record.grounds.reach.contains(object));
    if !within_reach && !matches!(action.origin, Origin::Operator { .. }) {
        return deny(format!(
            "{} is neither the incident's workload nor a dependency that the rules traced; start it as your own action if you mean it",
            target.qualified()
        ));
    }
    match (&action.proposal.change, &action.origin) {
        (Change::RestartPod(_), _) if subject.lineage.len() < 2 => deny(format!(
            "no controller owns {target}, so nothing would replace it; recreate it from its manifest"
        )),
        (
            Change::SetImage(actions::SetImage { image, .. }),
            Origin::Model { .. } | Origin::Mcp { .. } | Origin::Rules,
        ) if !subject.known_images.contains(image) => deny(format!(
            "{image} is not in the workload's revision history; start it as your own action if you trust that image"
        )),
        _ => subject
            .obstacle
            .as_ref()
            .map_or_else(|| pass(format!("{kind} applies to {target}")), deny),
    }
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
        Origin::Rules => pass("proposed by the rules"),
        Origin::Model { name } => ask(format!(
            "proposed by the model {name}, which always needs a person"
        )),
        Origin::Mcp { client, .. } => ask(format!(
            "proposed by the MCP client {client}, which always needs a person"
        )),
        Origin::Operator { .. } => ask("an operator's action waits for their approval"),
    }
}
