//! The program runs out of heap, shared memory, file handles or inotify watches.

use super::dependency::Surroundings;
use super::neighbour;
use super::wording::{because, class_of};
use crate::diagnose::context::paths::paths_in;
use crate::diagnose::prelude::*;

cause! {
    id: "out-of-resources",
    on: ErrorLine,
    about: "The program says that it is out of heap, shared memory, file handles or inotify watches. A new pod is proposed where a process that lives on has used them up, unless a new caller holds them.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    let exhausted = |why: &str, brief: &str| {
        because(cx, Category::ResourceLimit, Proof::Strong, why)
            .brief(brief)
            .since(cx.log.onset(cx.line))
    };
    Some(match class_of(cx)? {
        ErrorClass::Memory => exhausted("the program runs out of memory", "out of memory")
            .adding(cx.container.limit("memory").map(|limit| format!("The container's memory limit is {limit}.")))
            .citing([cx.cite(Part::Limits)])
            .advising("Raise the heap size together with the memory limit, or find what grows.")
            .suspecting([Suspect::Lowered("limits.memory"), Suspect::Code, Suspect::Input])
            .curing(leak(cx, "memory").await),
        ErrorClass::SharedMemory => shared_memory(cx, exhausted("its shared memory, /dev/shm, is full", "/dev/shm is full")),
        ErrorClass::DiskFull if is_in_shared_memory(cx) => shared_memory(cx, exhausted("its shared memory, /dev/shm, is full", "/dev/shm is full")),
        ErrorClass::Watches => exhausted(&format!("the inotify limit of node {} is used up", cx.pod.node()), "the node's inotify limit is used up")
            .advising("Raise fs.inotify.max_user_instances or max_user_watches on the node, or have the program watch fewer files. Every pod on the node shares them."),
        ErrorClass::Handles => {
            let found = exhausted("it is at its limit of open files, connections or processes", "out of open files").suspecting([Suspect::Code, Suspect::Input]);
            let around = Surroundings::of(cx).await;
            // It is taking a connection that fails, so its callers may hold the handles.
            let accepts = pattern!(r"(?i-u)accept|worker_connections").is_match(&cx.line.message);
            match if accepts { neighbour::of(cx, &around, cx.workload.target).await } else { None } {
                Some(neighbour) => neighbour.blamed(found, "its connections"),
                None if accepts && !cx.stopped_working() => found.advising("Raise the limit, or find what keeps its connections open."),
                None => found.advising("Find what it does not close, or raise the limit.").curing(leak(cx, "handles").await),
            }
        }
        _ => return None,
    })
}

/// The error itself often names no file, and the lines before it do.
pub fn is_in_shared_memory(cx: &ErrorContext<'_>) -> bool {
    let shared = pattern!(r"(?i-u)/dev/shm|shared[ _]?memory|\bshm_");
    let lines = cx.log.lines();
    let at = lines
        .iter()
        .rposition(|line| line.contains(&cx.line.line))
        .unwrap_or(0);
    // Failing that, the only place that it is set to write to.
    let is_set_to = shared.is_match(&cx.container.command_line())
        || cx.container.env().any(|(_, value)| shared.is_match(value));
    paths_in(&cx.line.message).is_empty()
        && (lines[at.saturating_sub(8)..at]
            .iter()
            .any(|line| shared.is_match(line))
            || is_set_to
                && cx
                    .container
                    .mounts()
                    .all(|it| it.is_read_only() || it.path() == "/dev/shm"))
}

fn shared_memory(cx: &ErrorContext<'_>, found: Diagnosis) -> Diagnosis {
    let mount = cx.container.mount_of("/dev/shm");
    found
        .adding(mount.is_none().then(|| {
            "The pod mounts nothing there, so it has the runtime's default of 64Mi.".to_owned()
        }))
        .citing([mount.map(|mount| cx.cite_mount(&mount))])
        .suspecting([Suspect::Field("volume")])
        .advising("Mount an emptyDir with medium Memory, and enough room, at /dev/shm.")
}

/// A process that lives on keeps what it leaked. One that exits has already lost it.
async fn leak(cx: &ErrorContext<'_>, what: &str) -> Option<Cure> {
    require(
        cx.stopped_working() || cx.is_serving() && cx.log.has_worked_before(cx, cx.line).await,
    )?;
    cx.replacement(format!(
        "The process worked until it ran out of {what}, and a new one starts with none in use."
    ))
}
