//! Which file an error is about.

use crate::diagnose::context::paths::paths_in;
use crate::diagnose::prelude::*;

pub struct Place<'a> {
    /// Empty when only the volume could be told.
    pub path: String,
    /// None for the container's own filesystem.
    pub mount: Option<Mount<'a>>,
    /// The error itself names the path.
    pub is_stated: bool,
}

impl<'a> Place<'a> {
    /// A path in the message, or else one on a volume in the lines before, or else the only volume that the
    /// program writes to.
    pub fn of(container: Container<'a>, line: &ErrorLine) -> Option<Self> {
        let at = |path: &str, is_stated| Self {
            path: path.to_owned(),
            mount: container.mount_of(path),
            is_stated,
        };
        let stated = paths_in(&line.message)
            .into_iter()
            .map(|path| at(path, true));
        let earlier = line.context.iter().flat_map(|line| paths_in(line));
        let is_written = |place: &Self| place.mount.is_some_and(|mount| !mount.is_configuration());
        let mut writable = container.mounts().filter(|mount| !mount.is_read_only());
        let only = writable.next().filter(|_| writable.next().is_none());
        stated
            .min_by_key(|place| place.mount.is_none())
            .or_else(|| earlier.map(|path| at(path, false)).find(is_written))
            .or(only.map(|only| Self {
                path: String::new(),
                mount: Some(only),
                is_stated: false,
            }))
    }

    /// The same, for an error of this class that is more than a warning.
    pub fn of_error(cx: &ErrorContext<'a>, class: ErrorClass) -> Option<Option<Self>> {
        require(cx.line.weight != Weight::Warning && cx.line.class() == Some(class))?;
        Some(Self::of(cx.container, cx.line).filter(|place| !place.path.is_empty()))
    }
}

/// `Container app of Deployment/web exits with code 1 because WHY: “the error”.`
pub fn because(cx: &ErrorContext<'_>, category: Category, proof: Proof, why: &str) -> Diagnosis {
    let said = quoted(&cx.line.message);
    let hypothesis = format!("{} {} because {why}: {said}.", cx.who(), cx.symptom());
    Diagnosis::new(category, proof, hypothesis).citing([cx.cite_line()])
}
