//! No node takes the pod. The nodes that come closest show why.

mod node_fit;
mod occupied;
mod placement;

use self::node_fit::Obstacle;
use super::device_claim::is_about_devices;
use super::unbound_claim::claim_names;
use crate::diagnose::causes::pods::scheduler::filtering;
use crate::diagnose::prelude::*;
use crate::k8s::core::PersistentVolume;
use crate::tools::GetNodes;

cause! {
    id: "unschedulable",
    on: Pod,
    about: "The pod is tested against each node, and the obstacles on the closest are named: a cordon, a taint, a selector, affinity, a volume's zone, size, free capacity, a host port or spread. The autoscaler's or Karpenter's answer is added.",
}

/// One obstacle, put into words.
struct Reason {
    /// Continues "No node can take a pod of X:".
    why: String,
    advice: String,
    suspect: Suspect,
    cure: Option<Cure>,
}

impl Reason {
    fn new(why: String, advice: impl Into<String>, suspect: Suspect) -> Self {
        Self {
            why,
            advice: advice.into(),
            suspect,
            cure: None,
        }
    }
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    require(cx.is_unscheduled() && items(&cx.spec.scheduling_gates).is_empty())?;
    let state = cx
        .pod
        .condition("PodScheduled")
        .filter(|state| !state.message.is_empty())?;
    let said = filtering(&state.message);
    let (seen, volumes) = tokio::join!(cx.inquiry.ask(GetNodes::all()), volumes(cx, said));
    let nodes = seen.items();
    let closest = node_fit::closest(cx.spec, nodes, &volumes);
    // These are found before any node is tried.
    let is_of_pod = is_about_devices(said)
        || said.contains("PersistentVolumeClaim")
        || said.contains("persistentvolumeclaim");
    let obstacles = closest
        .first()
        .map_or(&[Obstacle::Occupied][..], |fit| &fit.obstacles);

    let opening = format!("No node can take a pod of {}", cx.target);
    if let ([Obstacle::Unwell], Some(fit), false) = (obstacles, closest.first(), is_of_pod)
        && let Some(unwell) = cx.inquiry.follow(&fit.node.target()).await
    {
        let diagnosis = Diagnosis::new(
            unwell.category,
            unwell.proof,
            format!("{opening}, because the node that would do is unwell:"),
        );
        return Some(
            diagnosis
                .citing([cx.cite(Field::Condition("PodScheduled"))])
                .because(unwell),
        );
    }
    let mut reasons: Vec<Reason> = obstacles
        .iter()
        .filter(|_| !is_of_pod)
        .filter_map(|obstacle| match obstacle {
            Obstacle::Occupied => occupied::explain(cx, said),
            obstacle => placement::explain(cx, *obstacle, &closest, nodes),
        })
        .collect();
    let why = reasons
        .iter()
        .map(|reason| reason.why.as_str())
        .collect::<Vec<_>>()
        .join("; and ");
    let diagnosis = match reasons.as_mut_slice() {
        [] => Diagnosis::new(Category::Scheduling, Proof::Strong, format!("{opening}."))
            .descriptive()
            .advising("Change the pod's constraints, or add a node that meets them."),
        [only] => Diagnosis::new(
            Category::Scheduling,
            Proof::Stated,
            format!("{opening}: {why}."),
        )
        .advising(&only.advice)
        .curing(only.cure.take()),
        several => Diagnosis::new(
            Category::Scheduling,
            Proof::Strong,
            format!("{opening}: {why}."),
        )
        .advising(
            several
                .iter()
                .map(|reason| reason.advice.as_str())
                .collect::<Vec<_>>()
                .join(" "),
        ),
    };
    cx.inquiry
        .rule_out("The image and the program: the pod never reached a node.");
    let witness = closest
        .first()
        .map(|fit| seen.cite_of(&fit.node.metadata, Field::Summary));
    let diagnosis = diagnosis
        .brief(if why.is_empty() {
            "no node takes it"
        } else {
            &why
        })
        .citing([Some(cx.cite(Field::Condition("PodScheduled"))), witness])
        .suspecting(reasons.into_iter().map(|reason| reason.suspect))
        .suspecting([
            Suspect::Field("nodeSelector"),
            Suspect::Field("nodeAffinity"),
        ]);
    Some(
        with_autoscaler(cx, diagnosis)
            .adding(Some(format!("The scheduler says {}.", quoted(said)))),
    )
}

/// Those that the pod's claims are bound to, where the scheduler speaks of them.
async fn volumes(cx: &PodContext<'_>, said: &str) -> Vec<PersistentVolume> {
    if !pattern!(r"volume node affinity|PersistentVolume's node affinity").is_match(said) {
        return Vec::new();
    }
    let (all, claims) = (
        cx.inquiry.list::<PersistentVolume>("").await,
        claim_names(cx),
    );
    let is_own = |volume: &&PersistentVolume| {
        let claim = volume
            .spec
            .as_ref()
            .and_then(|spec| spec.claim_ref.as_ref());
        claim.is_some_and(|claim| {
            or_empty(&claim.namespace) == cx.namespace()
                && claims.iter().any(|name| name == or_empty(&claim.name))
        })
    };
    all.items().iter().filter(is_own).cloned().collect()
}

/// What the cluster autoscaler or Karpenter does about the pod.
fn with_autoscaler(cx: &PodContext<'_>, diagnosis: Diagnosis) -> Diagnosis {
    /// A node that was asked for arrives within this many seconds, or something is wrong.
    const PATIENCE: i64 = 600;
    let event = cx
        .events
        .iter()
        .rfind(|event| match or_empty(&event.reason) {
            "FailedScheduling" => message(event).starts_with("Failed to schedule pod"),
            reason => matches!(
                reason,
                "TriggeredScaleUp" | "Nominated" | "NotTriggerScaleUp" | "FailedScaleUp"
            ),
        });
    let Some(event) = event else {
        return diagnosis;
    };
    let said = quoted(message(event));
    let mut diagnosis = diagnosis.citing([cx.cite_event(event)]);
    if matches!(or_empty(&event.reason), "TriggeredScaleUp" | "Nominated") {
        let asked = event
            .first_timestamp
            .as_ref()
            .map(|time| time.0)
            .or(event.created());
        if asked.is_some_and(|asked| cx.inquiry.moment().age(asked.as_second()) < PATIENCE) {
            let coming = diagnosis
                .adding(Some(format!("A node is being added for it: {said}.")))
                .clearing();
            return coming
                .brief("a node is on its way")
                .advising("Wait for the new node.");
        }
        let late = diagnosis.adding(Some(format!(
            "A scale-up was asked for, and no node has come: {said}."
        )));
        return late
            .advising("Check the cloud's quota and capacity, and whether new nodes can join.");
    }
    if pattern!(r"(?i-u)max|limit|quota|backoff|stockout|capacity").is_match(message(event)) {
        diagnosis.advice =
            "Raise the limit that the autoscaler names, or free capacity.".to_owned();
    }
    diagnosis.adding(Some(format!(
        "No node will be added, as the autoscaler says {said}."
    )))
}
