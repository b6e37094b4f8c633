//! A workload's revisions.

use serde_json::json;

use super::page::Page;
use super::render::{self, pod_spec};
use super::sources::cleaned;
use super::tool::{NAMESPACE, Outcome, Tool, WORKLOAD};
use super::{Arguments, Sources};
use crate::text::{self, Json};

pub(super) const TOOL: Tool = Tool {
    name: "get_rollout_history",
    description: "Revisions of a workload, with age and images.",
    parameters: &[NAMESPACE, WORKLOAD],
    needs: None,
    run: |sources, arguments| Box::pin(run(sources, arguments)),
};

const MOST_SHOWN: usize = 20;

async fn run(sources: &Sources, arguments: Arguments<'_>) -> Outcome {
    let workload = sources.workload(arguments).await?;
    let revisions = sources.reader.revisions(&workload).await?;
    let (title, tally) = (
        render::title(&workload),
        text::count(revisions.len(), "revision"),
    );
    let mut page = Page::default();
    page.line(match revisions.len() {
        0 => format!("{title} keeps no revision history"),
        1 => format!("{title} has 1 revision, and no earlier one to return to"),
        _ => format!("{title} has {tally}, newest first"),
    });
    for (age, revision) in revisions.iter().rev().take(MOST_SHOWN).enumerate() {
        let images = pod_spec::containers(revision.template.at("/spec"))
            .map(|(_, container)| container.text("/image"));
        page.line(format!(
            "revision {}{}: image {}, created {} as {}{}",
            revision.number,
            if age == 0 { " (current)" } else { "" },
            render::joined(images, " and "),
            sources.ago(revision.created),
            revision.name,
            render::labelled(", change cause:", &revision.change_cause),
        ));
    }
    page.rest(revisions.len(), MOST_SHOWN, "revision");
    let data = revisions.into_iter().map(|revision| {
        json!({"number": revision.number, "created": revision.created, "name": revision.name, "template": revision.template})
    });
    Ok(page.finish(tally, cleaned(data.collect()).into()))
}
