use crate::diagnose::prelude::*;
use crate::k8s::health::Failure;
use crate::wording;

cause! {
    id: "job-held-by-sidecar",
    on: Workload,
    about: "A Job's work has ended well, and a sidecar that never exits keeps its pod, and so the Job, from completing.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let (pod, sidecar, since) = cx.judged().find_map(|(pod, health)| {
        let fault = health
            .fault()
            .filter(|fault| health.is_failing() && fault.failure == Failure::Exited)?;
        let blamed =
            Container::all_of(pod).find(|one| Some(one.name()) == fault.container.as_deref())?;
        blamed
            .running_since()
            .map(|_| (pod, blamed.name(), fault.onset()))
    })?;
    let done = Container::all_of(pod)
        .find(|one| one.role == Role::Main && one.is_terminated())?
        .name();
    let waited = wording::span(cx.inquiry.now().duration_since(since).unsigned_abs());
    let hypothesis = format!(
        "Container {done} of {} finished its work {waited} ago, but the sidecar {sidecar} never exits, so the Job cannot complete.",
        cx.target
    );
    let state = |name| {
        cx.pod_list
            .cite_of(&pod.metadata, Field::Container(name, Part::State))
    };
    Some(
        Diagnosis::new(Category::Config, Proof::Stated, hypothesis)
            .brief(format!("held open by sidecar {sidecar}"))
            .citing([state(done), state(sidecar)])
            .since(since)
            .advising(format!(
                "Run {sidecar} as a native sidecar (an init container with restartPolicy Always), or have the work stop it. The work itself is done."
            )),
    )
}
