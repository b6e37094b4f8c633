//! What a cause is: an id, an explanation for the manual, and a check over one typed context.

use futures::future::BoxFuture;

use super::context::{ContainerContext, ErrorContext, ObjectContext, PodContext, WorkloadContext};
use super::diagnosis::Diagnosis;
use super::inquiry::Inquiry;

pub struct Cause {
    pub id: &'static str,
    #[cfg_attr(
        not(test),
        expect(dead_code, reason = "the manual is generated from it")
    )]
    pub about: &'static str,
    pub check: Check,
}

/// `None` unless the cause's mechanism shows.
pub type Answer<'a> = BoxFuture<'a, Option<Diagnosis>>;

#[derive(Clone, Copy)]
pub enum Check {
    /// Once, for the incident itself.
    Signal(for<'a> fn(&'a Inquiry<'a>) -> Answer<'a>),
    /// Every examined object, of any kind.
    Object(for<'a> fn(&'a ObjectContext<'a>) -> Answer<'a>),
    /// An object that something needs, and that does not exist. It is the inquiry's subject.
    Absent(for<'a> fn(&'a Inquiry<'a>) -> Answer<'a>),
    /// Every workload, Ready or not.
    Workload(for<'a> fn(&'a WorkloadContext<'a>) -> Answer<'a>),
    /// The pod that fails worst.
    Pod(for<'a> fn(&'a PodContext<'a>) -> Answer<'a>),
    /// Each failing container of that pod.
    Container(for<'a> fn(&'a ContainerContext<'a>) -> Answer<'a>),
    /// Each container of one Ready pod, when no pod fails.
    ReadyContainer(for<'a> fn(&'a ContainerContext<'a>) -> Answer<'a>),
    /// Each telling line in the log of a failing or a Ready container.
    ErrorLine(for<'a> fn(&'a ErrorContext<'a>) -> Answer<'a>),
}

/// Declares the file's cause, whose check is the file's `async fn check`.
macro_rules! cause {
    (id: $id:literal, on: $on:ident, about: $about:expr $(,)?) => {
        pub const CAUSE: $crate::diagnose::cause::Cause = $crate::diagnose::cause::Cause {
            id: $id,
            about: $about,
            check: $crate::diagnose::cause::Check::$on(|cx| Box::pin(check(cx))),
        };
    };
}
pub(super) use cause;

/// Declares a folder's modules, and registers the cause in each. Their order means nothing.
macro_rules! causes {
    ($($file:ident),* $(,)?) => {
        $(pub mod $file;)*
        pub const CAUSES: &[$crate::diagnose::cause::Cause] = &[$($file::CAUSE),*];
    };
}
pub(super) use causes;

/// Turns a precondition into something that `?` can leave on.
pub fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
