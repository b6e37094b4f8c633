//! A cordoned node cannot be emptied.

use k8s_openapi::api::policy::v1::PodDisruptionBudget;

use crate::diagnose::prelude::*;
use crate::k8s::core::Node;
use crate::tools::ListPods;

cause! {
    id: "blocked-drain",
    on: Object,
    about: "A cordoned node still holds a pod whose PodDisruptionBudget allows no disruption, so a drain or an upgrade hangs.",
}

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    require(cx.target.kind == "Node")?;
    let node: Node = k8s::typed(cx.object.value()?)?;
    require(node.holds("Ready") && node.spec?.unschedulable?)?;
    let (pods, budgets) = tokio::join!(
        cx.inquiry.ask(ListPods::of(cx.target)),
        cx.inquiry.list::<PodDisruptionBudget>("")
    );
    let (budget, status, pod) = budgets.items().iter().find_map(|budget| {
        let status = budget
            .status
            .as_ref()
            .filter(|status| status.disruptions_allowed == 0)?;
        let selector = budget.spec.as_ref()?.selector.as_ref()?;
        let mut covered = pods
            .items()
            .iter()
            .filter(|pod| pod.namespace() == budget.namespace() && pod.holds("Ready"));
        Some((
            budget,
            status,
            covered.find(|pod| k8s::selector::selects(selector, pod.labels()))?,
        ))
    })?;
    let hypothesis = format!(
        "{} is cordoned and cannot be drained: the PodDisruptionBudget {}/{} allows no disruption of pod {}, with {} healthy and {} required.",
        cx.target,
        budget.namespace(),
        budget.name(),
        pod.name(),
        status.current_healthy,
        status.desired_healthy
    );
    Some(
        Diagnosis::new(Category::Config, Proof::Likely, hypothesis)
            .brief(format!("budget {} blocks its drain", budget.name()))
            .through(budget.target())
            .citing([
                budgets.cite_of(&budget.metadata, Field::Summary),
                pods.cite_of(&pod.metadata, Field::Summary),
            ])
            .advising("Add a replica on another node, or relax the budget."),
    )
}
