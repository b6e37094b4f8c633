//! An incident in a few plain words each, the same on screen and in reports.

use crate::incident::{
    Action, ActionState, Alert, Category, Effect, Finding, Inaction, Incident, IncidentKind,
    IncidentState, ObjectChange, Observed, Target,
};
use crate::wording;

const KEEPERS: [&str; 4] = ["Deployment", "StatefulSet", "DaemonSet", "Rollout"];

/// The first of the gravest.
pub fn gravest_alert(incident: &Incident) -> Option<&Alert> {
    let alerts = incident.signal.alerts.iter().rev();
    alerts.max_by_key(|alert| alert.severity())
}

/// What its author wrote for whoever is paged, or else its name.
pub fn headline(alert: &Alert) -> &str {
    let mut written = ["summary", "title", "message"]
        .into_iter()
        .filter_map(|key| alert.annotations.get(key));
    written
        .find(|text| !text.trim().is_empty())
        .unwrap_or(&alert.name)
        .trim()
}

/// New pods fail, while enough of the others serve.
pub fn is_stuck_rollout(incident: &Incident) -> bool {
    let signal = &incident.signal;
    let has_failing_pods = signal.impact.failing > 0 && KEEPERS.contains(&&*signal.target.kind);
    signal.effect == Effect::None
        && signal.kind != IncidentKind::StuckTerminating
        && (signal.kind == IncidentKind::RolloutStalled || has_failing_pods)
}

/// What users feel, in one word.
pub fn impact(incident: &Incident) -> &'static str {
    match incident.signal.effect {
        _ if incident.signal.kind == IncidentKind::Requested => "ASKED",
        Effect::Down => "DOWN",
        Effect::Degraded => "DEGRADED",
        Effect::None if is_stuck_rollout(incident) => "ROLLOUT",
        Effect::None => "MINOR",
    }
}

/// What fails, by the numbers. `None` where there are none.
pub fn harm(incident: &Incident) -> Option<String> {
    let signal = &incident.signal;
    let logged = signal
        .symptoms
        .iter()
        .filter_map(|symptom| match symptom.observed {
            Observed::Log { count, share, .. } => Some((count, share)),
            _ => None,
        });
    let (errors, share) = logged.fold((0u32, None::<f64>), |(sum, worst), (count, share)| {
        (
            sum.saturating_add(count),
            worst.into_iter().chain(share).reduce(f64::max),
        )
    });
    let (failing, all) = (
        signal.impact.failing as usize,
        signal.impact.desired.max(signal.impact.failing) as usize,
    );
    Some(match share {
        Some(share) => format!("{:.0}% of requests fail", (share * 100.0).max(1.0)),
        None if errors > 0 => format!("{} logged", wording::count(errors as usize, "error")),
        None if signal.kind == IncidentKind::NoEndpoints => "no endpoints".into(),
        None if failing == 0 || !is_of_pods(signal.kind) => return None,
        None if incident.only_victims => {
            format!("{} failing", wording::count(failing, "dependent pod"))
        }
        None if is_stuck_rollout(incident) => format!(
            "{} failing, old pods still serve",
            wording::count(failing, "new pod")
        ),
        None if signal.effect == Effect::Down && KEEPERS.contains(&&*signal.target.kind) => {
            format!("0 of {} serving", wording::count(all, "pod"))
        }
        None => format!("{failing} of {} failing", wording::count(all, "pod")),
    })
}

fn is_of_pods(kind: IncidentKind) -> bool {
    use IncidentKind::*;
    matches!(
        kind,
        OomKilled
            | CrashLoopBackOff
            | ImagePullBackOff
            | CreateContainerError
            | FailedMount
            | Unschedulable
            | FailedCreate
            | Evicted
            | NotReady
            | RolloutStalled
            | NodeNotReady
            | NodePressure
    )
}

/// The standing diagnosis, unless it only says that the cause is not known or that nothing is wrong.
pub fn cause(incident: &Incident) -> Option<&Finding> {
    let standing = incident.standing().filter(|it| !it.found_nothing)?;
    standing
        .primary()
        .filter(|it| it.category != Category::Unknown)
}

/// The cause in a few words, or else the symptom.
pub fn brief(incident: &Incident) -> &str {
    let standing = incident.standing();
    let brief = standing
        .map(|it| it.brief.as_str())
        .filter(|it| !it.is_empty());
    match (cause(incident), gravest_alert(incident)) {
        (Some(finding), _) => brief.unwrap_or(&finding.hypothesis),
        (None, Some(alert)) => headline(alert),
        (None, None) if standing.is_some_and(|it| it.found_nothing) => {
            "nothing wrong in what was checked"
        }
        (None, None) => brief.unwrap_or(&incident.signal.message),
    }
}

/// The change that explains it. Only the rules look for one.
pub fn change(incident: &Incident) -> Option<&ObjectChange> {
    incident.rules.as_ref()?.change.as_ref()
}

/// From what shows the symptom to the object to fix, by the longest way that a diagnosis took. Empty when they are one.
/// `others` may hold its victims' incidents.
pub fn path<'a>(
    incident: &'a Incident,
    others: impl IntoIterator<Item = &'a Incident>,
) -> Vec<&'a Target> {
    let root = &incident.signal.target;
    let way = |from: Option<&'a Target>, of: &'a Incident| {
        let traced = of.rules.iter().flat_map(|rules| &rules.traced);
        let mut way: Vec<_> = from.into_iter().chain(traced).collect();
        if !way.contains(&root) {
            way.push(root);
        }
        way.dedup();
        way
    };
    let blames_it = |other: &&Incident| {
        other.parent == Some(incident.id)
            && other
                .rules
                .as_ref()
                .is_some_and(|rules| rules.root.as_ref() == Some(root))
    };
    let of_victims = others
        .into_iter()
        .filter(blames_it)
        .map(|victim| way(Some(&victim.signal.target), victim));
    let is_own = incident.diagnosed_through.is_none()
        && !incident
            .rules
            .iter()
            .any(|rules| rules.traced.contains(root));
    let own = way(is_own.then_some(root), incident);
    let path = of_victims
        .chain([own])
        .max_by_key(Vec::len)
        .unwrap_or_default();
    // A Service only stands for the workload after it.
    let stands_in = |at: usize| {
        path[at].kind == "Service"
            && path
                .get(at + 1)
                .is_some_and(|next| next.name == path[at].name)
    };
    let hops: Vec<_> = (0..path.len())
        .filter(|at| !stands_in(*at))
        .map(|at| path[at])
        .collect();
    if hops.len() > 1 { hops } else { Vec::new() }
}

pub fn last_written(incident: &Incident) -> Option<&Action> {
    let written = incident
        .current_actions()
        .filter(|action| action.executed_at.is_some());
    written.max_by_key(|action| action.executed_at)
}

/// The action that is verified as having ended it.
pub fn fixed_by(incident: &Incident) -> Option<&Action> {
    let is_resolved = incident.state == IncidentState::Resolved;
    last_written(incident)
        .filter(|action| action.is_fix() || (is_resolved && action.state == ActionState::Verified))
}

/// What was done about it, and what came of that.
pub fn outcome(incident: &Incident) -> Option<String> {
    let words = |action: &Action| action.state.to_string().replace('_', " ");
    Some(match (fixed_by(incident), last_written(incident)) {
        (Some(fix), _) => format!("Fixed by {}", fix.title()),
        (None, Some(action)) => format!(
            "Applied {}: {}",
            action.title(),
            words(action).replace("rolled back", "undone")
        ),
        (None, None)
            if incident.recovered_at.is_some()
                && incident.signal.kind != IncidentKind::Requested =>
        {
            "It recovered with no action from here".into()
        }
        (None, None) => return None,
    })
}

pub fn waiting(incident: &Incident) -> Option<&Action> {
    incident
        .current_actions()
        .rfind(|action| action.state == ActionState::Proposed)
}

/// What whoever has it should do next.
pub fn next_step(incident: &Incident) -> Option<String> {
    if incident.state.is_over() {
        return None;
    }
    let plan = incident.standing().map(|standing| &standing.plan);
    let denied = incident
        .current_actions()
        .rfind(|action| action.state == ActionState::Denied);
    Some(
        match (
            waiting(incident),
            incident.state,
            last_written(incident),
            denied,
        ) {
            (Some(action), ..) => format!("Review action {}: {}", action.id, action.title()),
            (_, IncidentState::Acting | IncidentState::Verifying, Some(action), _) => {
                format!("Wait for the check of action {}", action.id)
            }
            (_, IncidentState::Escalated, Some(action), _) => {
                format!("Needs a person: action {} did not fix it", action.id)
            }
            (.., Some(action)) => format!("Action {} is denied; its review says why", action.id),
            _ => match plan {
                Some(plan)
                    if plan.inaction.is_some_and(|why| why != Inaction::NoAnswer)
                        && !plan.reason.is_empty() =>
                {
                    plan.reason.clone()
                }
                Some(_) => "Needs a person: nothing is proposed".into(),
                None => "Investigate it".into(),
            },
        },
    )
}
