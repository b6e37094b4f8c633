//! What every cause uses.

pub(super) use super::cause::{cause, require};
pub(super) use super::context::{
    Container, ContainerContext, ErrorContext, Mount, ObjectContext, PodContext, WorkloadContext,
    latest, revision_hash,
};
pub(super) use super::diagnosis::{Cure, Diagnosis, Proof, Source, Suspect, listed, quoted};
pub(super) use super::inquiry::Inquiry;
pub(super) use crate::incident::{Category, Change, Evidence, IncidentKind, Target};
pub(super) use crate::k8s::health::ContainerHealth;
pub(super) use crate::k8s::{self, Conditions, Meta, Role, items, text as or_empty};
pub(super) use crate::logs::{ErrorClass, ErrorLine, Weight, capture, mentions, pattern};
pub(super) use crate::text;
pub(super) use crate::tools::{Field, Part};

pub(super) fn message(event: &k8s::core::Event) -> &str {
    or_empty(&event.message)
}

/// The candidate that `wrong` comes close to, if only one does. An edit needs that much.
pub(super) fn only_near_miss<'a>(
    wrong: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let mut near = candidates
        .into_iter()
        .filter_map(|candidate| crate::wording::near_miss(wrong, [candidate]));
    let first = near.next()?;
    near.all(|other| other == first).then_some(first)
}
