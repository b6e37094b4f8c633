//! A workload's revisions.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::render::{self, pod_spec};
use super::{Failure, Field, Page, Sources, Tool, parse};
use crate::k8s::Target;
use crate::k8s::core::PodTemplateSpec;
use crate::text;
use crate::wording;

const MOST_SHOWN: usize = 20;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetRolloutHistory {
    pub namespace: String,
    /// Kind/name
    pub workload: String,
}

#[derive(Debug, Clone)]
pub struct Revision {
    pub number: i64,
    pub created: Option<Timestamp>,
    /// Of the ReplicaSet or ControllerRevision that holds it.
    pub name: String,
    pub change_cause: String,
    pub template: PodTemplateSpec,
}

impl GetRolloutHistory {
    pub fn of(workload: &Target) -> Self {
        Self {
            namespace: workload.namespace.clone(),
            workload: super::sources::spelled(workload),
        }
    }
}

impl Tool for GetRolloutHistory {
    /// Oldest first.
    type Output = Vec<Revision>;

    const NAME: &str = "get_rollout_history";
    const DESCRIPTION: &str = "Revisions of a workload, with age and images.";

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Self::Output, Failure> {
        let target = sources.target(&self.workload, &self.namespace)?;
        let mut revisions = Vec::new();
        for mut raw in sources
            .reader
            .revisions(&sources.object(&target).await?)
            .await?
        {
            crate::k8s::clean_object(&mut raw.template);
            revisions.push(Revision {
                number: raw.number,
                created: raw.created,
                name: text::clean(&raw.name),
                change_cause: text::clean(&raw.change_cause),
                template: parse(&raw.template)?,
            });
        }
        let tally = wording::count(revisions.len(), "revision");
        page.line(match revisions.len() {
            0 => format!("{target} keeps no revision history"),
            1 => format!("{target} has 1 revision, and no earlier one to return to"),
            _ => format!("{target} has {tally}, newest first"),
        });
        for (age, revision) in revisions.iter().rev().enumerate() {
            let containers = revision.template.spec.iter().flat_map(pod_spec::containers);
            let line = format!(
                "revision {}{}: image {}, created {} as {}{}",
                revision.number,
                render::when(age == 0, " (current)"),
                render::joined(containers.map(|(_, one)| render::text(&one.image)), " and "),
                page.ago(revision.created),
                revision.name,
                render::labelled(", change cause:", &revision.change_cause),
            );
            page.hold(Field::Revision(revision.number), &line);
            page.lines((age < MOST_SHOWN).then_some(line));
        }
        page.rest(revisions.len(), MOST_SHOWN, "revision");
        page.headline(tally);
        Ok(revisions)
    }
}
