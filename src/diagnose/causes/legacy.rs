//! Runs the causes that have not been ported to typed contexts. It goes with the last of them.

use super::{autoscaler, finalizer, ingress, service};
use crate::diagnose::cause::{Cause, Check};
use crate::diagnose::context::{ObjectContext, WorkloadContext};
use crate::diagnose::diagnosis::Diagnosis;
use crate::diagnose::patient::Workload;

macro_rules! first {
    ($($cause:expr),+ $(,)?) => {
        'found: {
            $(if let Some(diagnosis) = $cause { break 'found Some(diagnosis); })+
            None
        }
    };
}

const fn legacy(id: &'static str, check: Check) -> Cause {
    Cause {
        id,
        about: "",
        check,
    }
}

pub const CAUSES: &[Cause] = &[
    // Services, Ingresses, autoscalers and finalizers.
    legacy("legacy-object", Check::Object(|cx| Box::pin(object(cx)))),
    legacy(
        "legacy-workload",
        Check::Workload(|cx| Box::pin(workload(cx))),
    ),
];

async fn object(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let (inquiry, target) = (cx.inquiry, cx.target);
    let found = match target.kind.as_str() {
        "Service" => service::diagnose(inquiry, target).await,
        "Ingress" => ingress::diagnose(inquiry, target).await,
        "PersistentVolumeClaim" => finalizer::of_claim(inquiry, target).await,
        "HorizontalPodAutoscaler" => autoscaler::diagnose(inquiry, target).await,
        _ => None,
    };
    let seen = inquiry
        .object(&target.api_kind(), &target.namespace, &target.name)
        .await;
    found.or_else(|| finalizer::diagnose(inquiry, target, &seen))
}

async fn workload(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    if cx.failing_pod().is_some() {
        return None;
    }
    let workload = &Workload::read(cx.inquiry, cx.target).await;
    first!(
        finalizer::of_pods(cx.inquiry, workload).await,
        autoscaler::of_workload(cx.inquiry, workload).await,
    )
}
