//! What differs between the pod templates of two revisions.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::render::{self, fields};
use super::{Failure, Page, Sources, Tool};
use crate::cluster::Revision;
use crate::text;

const LONGEST_SIDE: usize = 500;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetChanges {
    pub namespace: String,
    /// Kind/name
    pub workload: String,
    pub from: Option<u32>,
    pub to: Option<u32>,
}

impl Tool for GetChanges {
    type Output = Value;

    const NAME: &str = "get_changes";
    const DESCRIPTION: &str =
        "What changed between two revisions, by default the previous and the current.";

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Self::Output, Failure> {
        let title = sources.target(&self.workload, &self.namespace)?;
        let workload = sources.object(&title).await?;
        let revisions = sources.reader.revisions(&workload).await?;
        let to = numbered(&revisions, self.to)?.or(revisions.last());
        let before = || {
            revisions
                .iter()
                .rfind(|revision| to.is_some_and(|to| revision.number < to.number))
        };
        let (Some(from), Some(to)) = (numbered(&revisions, self.from)?.or_else(before), to) else {
            page.line(format!("{title} has no earlier revision to compare with"));
            page.headline("no earlier revision");
            return Ok(json!({"to": to.map(|to| to.number), "changes": []}));
        };
        let changes = compare(&from.template, &to.template);
        let tally = text::count(changes.len(), "change");
        let created = sources.ago(to.created);
        page.line(format!(
            "{title} from revision {} to revision {} (created {created}): {tally}",
            from.number, to.number
        ));
        page.lines(changes.iter().map(|change| render::plain(&change["line"])));
        page.headline(tally);
        Ok(json!({"from": from.number, "to": to.number, "created": to.created, "changes": changes}))
    }

    fn json(output: &Self::Output) -> serde_json::Value {
        super::render::json(output)
    }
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

/// Each field as it is shown, and as it really is.
fn fields_of(template: &Value) -> BTreeMap<String, (String, String)> {
    let mut shown = template.clone();
    text::clean_object(&mut shown);
    let mut real: BTreeMap<String, String> = fields::flatten(template).into_iter().collect();
    let with_real = |(path, shown): (String, String)| {
        let real = real.remove(&path).unwrap_or_default();
        (path, (shown, real))
    };
    // An empty map is the same as none, but for `emptyDir: {}`, which is a volume's whole type.
    let is_set = |(path, shown): &(String, String)| shown != "{}" || path.ends_with(".emptyDir");
    fields::flatten(&shown)
        .into_iter()
        .filter(is_set)
        .map(with_real)
        .collect()
}

/// The real values are compared, so that a changed password is a change though both sides are masked.
fn compare(old: &Value, new: &Value) -> Vec<Value> {
    let (old, new) = (fields_of(old), fields_of(new));
    let paths: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let change = |path: &String| {
        let [old, new] = [&old, &new].map(|side| side.get(path).map(|(shown, _)| shown.as_str()));
        let side = |value: &str| text::clip(&value.replace('\n', "\\n"), LONGEST_SIDE);
        let what = match (old, new) {
            (Some(old), Some(new)) if old == new => "changed in a part that is redacted".to_owned(),
            (Some(old), Some(new)) => format!("changed from {} to {}", side(old), side(new)),
            (Some(old), None) => format!("was removed, and had been {}", side(old)),
            (None, new) => format!("was added as {}", side(new.unwrap_or_default())),
        };
        let line = text::clean(&format!(
            "{} {what}",
            path.strip_prefix("spec.").unwrap_or(path)
        ));
        json!({"path": path, "old": old, "new": new, "line": line})
    };
    paths
        .into_iter()
        .filter(|path| old.get(*path) != new.get(*path))
        .map(change)
        .collect()
}
