//! What changed: in a namespace, on one object and the ConfigMaps that it uses, or between two revisions.

use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::render::{self, labelled};
use super::sources::spelled;
use super::{Cited, Failure, Field, Page, Sources, Tool, arguments};
use crate::cluster::Scope;
use crate::history::{self, words};
use crate::incident::{Changes, ObjectChange};
use crate::k8s::{FieldChange, References, Revision, Target, Workload};
use crate::text;
use crate::wording;

const USUAL_SINCE: Duration = Duration::from_secs(3600);
const LONGEST_SINCE: Duration = Duration::from_secs(30 * 86_400);
const MOST_SHOWN: usize = 30;
/// Of one object's changes, so many are told field by field.
const MOST_DETAILED: usize = 4;
const MOST_MOUNTS: usize = 12;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetChanges {
    pub namespace: String,
    /// Kind/name
    pub workload: Option<String>,
    /// e.g. 6h
    pub since: Option<String>,
    /// revision
    pub from: Option<u32>,
    pub to: Option<u32>,
}

impl GetChanges {
    /// Of any object. A workload's include those of the ConfigMaps that it uses.
    pub fn of(target: &Target) -> Self {
        Self {
            namespace: target.namespace.clone(),
            workload: Some(spelled(target)),
            ..Self::default()
        }
    }

    pub fn between(workload: &Target, from: i64, to: i64) -> Self {
        Self {
            from: from.try_into().ok(),
            to: to.try_into().ok(),
            ..Self::of(workload)
        }
    }

    async fn of_revisions(&self, sources: &Sources, target: &Target) -> Result<Changes, Failure> {
        sources.object(target).await?;
        // Unredacted, so that a changed password is a change though both sides are masked.
        let workload = sources
            .reader
            .get(&target.api_kind(), &target.namespace, &target.name)
            .await?;
        let revisions = sources.reader.revisions(&workload).await?;
        let to = numbered(&revisions, self.to)?.or(revisions.last());
        let before = || {
            revisions
                .iter()
                .rfind(|one| to.is_some_and(|to| one.number < to.number))
        };
        let pair = numbered(&revisions, self.from)?.or_else(before).zip(to);
        let change = pair.map(|(from, to)| history::between_revisions(&workload, from, to));
        Ok(Changes {
            changes: change.into_iter().collect(),
            ..Changes::default()
        })
    }
}

impl Tool for GetChanges {
    /// A change is cited as the `Item` at its index, and one of its fields as `Changed`.
    type Output = Changes;

    const NAME: &str = "get_changes";
    const DESCRIPTION: &str =
        "What changed and when: in a namespace, or in one object and its ConfigMaps.";

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Changes, Failure> {
        let target = self
            .workload
            .as_ref()
            .map(|given| sources.target(given, &self.namespace))
            .transpose()?;
        sources.admit(&self.namespace)?;
        let length = arguments::span("since", self.since.as_deref(), LONGEST_SINCE)?;
        let length = length.or(target.is_none().then_some(USUAL_SINCE));
        let since = length
            .and_then(|length| page.now.checked_sub(length).ok())
            .unwrap_or(Timestamp::UNIX_EPOCH);
        let (found, subject) = match &target {
            Some(target) if self.from.or(self.to).is_some_and(|number| number > 0) => {
                let found = self.of_revisions(sources, target).await?;
                if found.changes.is_empty() {
                    page.line(format!("{target} has no earlier revision to compare with"));
                }
                describe(page, &found, MOST_DETAILED);
                page.headline(wording::count(
                    found.changes.first().map_or(0, |one| one.fields.len()),
                    "change",
                ));
                return Ok(found);
            }
            Some(target) => (
                of_object(sources, target, since).await?,
                format!("to {target} or what it uses"),
            ),
            None => {
                let one = Scope::Namespaces(vec![self.namespace.clone()]);
                let scope = if self.namespace.is_empty() {
                    &sources.scope
                } else {
                    &one
                };
                (
                    sources
                        .history
                        .in_scope(&sources.reader, scope, since)
                        .await,
                    sources.place(&self.namespace),
                )
            }
        };
        let period = labelled(
            " in the last",
            length.map(wording::span).unwrap_or_default(),
        );
        page.line(match found.changes.len() {
            0 => format!("No change {subject} is known{period}"),
            number => format!(
                "{} {subject}{period}, newest first",
                wording::count(number, "known change")
            ),
        });
        page.headline(wording::count(found.changes.len(), "change"));
        page.lines(found.unread.iter().cloned());
        page.failed_reads
            .extend(found.unread.iter().map(|sentence| text::clean(sentence)));
        if let Some(gap) = found.gaps.first() {
            let until = page.ago(Some(gap.until));
            page.line(format!("[Nothing was watching until {until}: deletions and overwritten edits before then are not known]"));
        }
        describe(page, &found, target.map_or(0, |_| MOST_DETAILED));
        Ok(found)
    }

    fn supply(found: &Changes, cited: &Cited) -> Option<String> {
        match cited.field {
            Field::Item(index) => Some(headline(&Page::unshown(cited), found.changes.get(index)?)),
            Field::Changed(index, path) => {
                let change = found.changes.get(index)?;
                Some(field_line(
                    change,
                    change.fields.iter().find(|field| field.path == path)?,
                ))
            }
            _ => None,
        }
    }
}

async fn of_object(
    sources: &Sources,
    target: &Target,
    since: Timestamp,
) -> Result<Changes, Failure> {
    let kind = sources.reader.resource(&target.api_kind()).await?.kind;
    let own = Target {
        kind,
        ..target.clone()
    };
    let mounted = async {
        let workload = sources.object(target).await.ok().map(Workload::new);
        let references = workload.and_then(|it| it.pod_spec().map(References::of));
        config_maps(&references.unwrap_or_default(), target)
    };
    Ok(sources
        .history
        .about(&sources.reader, &own, mounted, since)
        .await)
}

pub(super) fn config_maps(references: &References, workload: &Target) -> Vec<Target> {
    let maps = references
        .mounts
        .iter()
        .filter(|mount| mount.kind == "ConfigMap" && &*mount.name != "kube-root-ca.crt");
    let mut maps: Vec<Target> = maps
        .map(|mount| Target::new(&workload.namespace, "ConfigMap", &mount.name))
        .collect();
    maps.dedup();
    maps.truncate(MOST_MOUNTS);
    maps
}

fn numbered(revisions: &[Revision], number: Option<u32>) -> Result<Option<&Revision>, Failure> {
    let find = |number: u32| {
        revisions
            .iter()
            .find(|revision| revision.number == i64::from(number))
            .ok_or_else(|| {
                let kept = render::joined(
                    revisions.iter().map(|revision| revision.number.to_string()),
                    ", ",
                );
                Failure::Usage(format!(
                    "there is no revision {number}; those kept are: {}",
                    render::or_else(kept, "none")
                ))
            })
    };
    number.filter(|number| *number > 0).map(find).transpose()
}

fn describe(page: &mut Page, found: &Changes, detailed: usize) {
    for (index, change) in found.changes.iter().enumerate().take(MOST_SHOWN) {
        page.line(headline(page, change));
        if index < detailed {
            let fields = change.fields.iter().filter(|field| !field.path.is_empty());
            page.lines(fields.map(|field| field_line(change, field)));
            page.lines(
                change
                    .risks
                    .iter()
                    .map(|risk| format!("{} risk of that: {}", risk.level, risk.description)),
            );
        }
    }
    page.rest(found.changes.len(), MOST_SHOWN, "change");
}

/// `Deployment/web from revision 1 to revision 2 (6m ago, by helm, inferred, change 41): image from a to b`.
fn headline(page: &Page, change: &ObjectChange) -> String {
    let revisions = change
        .revisions
        .map(|(from, to)| format!(" from revision {from} to revision {to}"));
    let facts = [
        format!(
            "{}{}",
            render::when(change.is_undated, "at most "),
            page.ago(Some(change.at))
        ),
        labelled("by", change.author()),
        change.source.to_string(),
        render::when(change.can_revert, &format!("change {}", change.id)).to_owned(),
    ];
    format!(
        "{}{} ({}): {}",
        change.target,
        revisions.unwrap_or_default(),
        render::joined(facts, ", "),
        change.summary
    )
}

fn field_line(change: &ObjectChange, field: &FieldChange) -> String {
    format!(
        "{} {}",
        change.target,
        words::line(field, !change.is_before_unknown)
    )
}
