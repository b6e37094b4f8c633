//! The burden of proof is on a rollback: it must reach what is broken, and the old version must still be able to run.

use futures::future::join_all;

use super::rollout::is_of;
use super::{Blamed, suspects};
use crate::diagnose::prelude::*;
use crate::diff;
use crate::k8s::References;
use crate::k8s::core::ConfigMap;
use crate::tools::{GetLogs, Revision};

/// Why any version of the program would fail alike, if the failure is in state that no rollout holds.
pub fn lies_elsewhere(diagnosis: &Diagnosis) -> Option<&'static str> {
    use ErrorClass::{Connections, Lock, StoreFull, StoreReadOnly, Watches};
    let is_half_migrated = pattern!(
        r"(?i)\bdirty\b.*\b(?:database|migration|version)\b|\bfailed migrations?\b|\bmigration.*\bchecksum\b"
    );
    let quotes = || {
        diagnosis
            .evidence
            .iter()
            .map(|evidence| evidence.excerpt.as_str())
    };
    let classes: Vec<ErrorClass> = quotes().filter_map(ErrorClass::of).collect();
    if classes
        .iter()
        .any(|class| matches!(class, Lock | Connections | StoreFull | StoreReadOnly))
        || quotes().any(|quote| is_half_migrated.is_match(quote))
    {
        Some("the failure is in a database's state, which any revision would meet")
    } else if diagnosis.category == Category::Infrastructure || classes.contains(&Watches) {
        Some("the failure is in the node's state, which any revision would meet")
    } else {
        None
    }
}

/// Why `good` must not be returned to, as a sentence, with the line that shows it.
pub async fn objection(
    cx: &WorkloadContext<'_>,
    blamed: &Blamed<'_>,
    good: &Revision,
    current: &Revision,
) -> Option<(String, Option<Evidence>)> {
    let (lost, rewritten) = tokio::join!(
        lost_config_map(cx, good, current),
        rewritten_data(cx, blamed, good, current)
    );
    rewritten.or(lost)
}

/// A generator that names a ConfigMap by its content often prunes the old one.
async fn lost_config_map(
    cx: &WorkloadContext<'_>,
    good: &Revision,
    current: &Revision,
) -> Option<(String, Option<Evidence>)> {
    let [old, new] = [good, current].map(|revision| {
        revision
            .template
            .spec
            .as_ref()
            .map(|spec| References::of(spec).mounts)
            .unwrap_or_default()
    });
    let needed = old.iter().filter(|mount| {
        mount.kind == "ConfigMap"
            && new
                .iter()
                .all(|kept| (kept.kind, &kept.name) != (mount.kind, &mount.name))
    });
    let reads: Vec<_> = needed
        .map(async |mount| {
            (
                mount,
                cx.inquiry
                    .get::<ConfigMap>(&cx.target.namespace, &mount.name)
                    .await,
            )
        })
        .collect();
    let (mount, seen) = join_all(reads)
        .await
        .into_iter()
        .find(|(_, seen)| seen.is_absent())?;
    let caution = format!(
        "Revision {} needs ConfigMap/{}, which no longer exists, so it is not rolled back to.",
        good.number, mount.name
    );
    Some((caution, Some(seen.cite(Field::Summary))))
}

/// A version that never started has written nothing.
async fn rewritten_data(
    cx: &WorkloadContext<'_>,
    blamed: &Blamed<'_>,
    good: &Revision,
    current: &Revision,
) -> Option<(String, Option<Evidence>)> {
    let pods = cx.pods.iter().filter(|pod| is_of(pod, current));
    let pod = pods
        .filter(|pod| Container::all_of(pod).any(|one| one.has_run()))
        .min_by_key(|pod| pod.created())?;
    let hazard = data_hazard(cx, good);
    require(hazard.is_some() || blamed.change.fields.iter().any(suspects::is_code))?;
    let runs = Container::all_of(pod)
        .filter(Container::has_run)
        .flat_map(|one| {
            let run = |previous| GetLogs {
                container: Some(one.name().to_owned()),
                previous,
                ..GetLogs::new(pod.namespace(), pod.name())
            };
            [Some(run(false)), (one.restarts() > 0).then(|| run(true))]
        });
    let logs = join_all(
        runs.flatten()
            .map(|call| cx.inquiry.ask(call))
            .collect::<Vec<_>>(),
    )
    .await;
    let line = |is_it: fn(&str) -> bool| {
        logs.iter().find_map(|seen| {
            let line = seen.value()?.lines.iter().rfind(|line| is_it(line))?;
            Some(seen.cite(Field::Log(line)))
        })
    };
    let revision = good.number;
    if let Some(risk) = hazard.filter(|_| line(refuses_old_data).is_none()) {
        let caution = format!(
            "It is not rolled back to revision {revision}, since the new version has run on its data, and going back is rated high risk: {risk}. Fix it forward, or restore a backup."
        );
        Some((caution, None))
    } else if let proof @ Some(_) = line(is_one_way).or_else(|| line(has_migrated)) {
        let caution = format!(
            "It is not rolled back, since the new version has migrated stored data, which revision {revision} may not be able to use. Fix it forward, or restore a backup."
        );
        Some((caution, proof))
    } else {
        let caution = "It is not rolled back, since its log could not be read to see whether the new version has migrated stored data.";
        logs.iter()
            .any(|seen| seen.failure().is_some())
            .then(|| (caution.to_owned(), None))
    }
}

/// What the diff rules say that the rollback would do to stored data.
fn data_hazard(cx: &WorkloadContext<'_>, good: &Revision) -> Option<String> {
    let (now, mut then) = (&cx.object.json, cx.object.json.clone());
    *then.pointer_mut(k8s::template_pointer(&cx.target.kind))? =
        serde_json::to_value(&good.template).ok()?;
    let mut risks = diff::compare_objects(now, &then).risks.into_iter();
    let risk = risks.find(|risk| {
        risk.level == diff::Level::High
            && (risk.category == diff::Category::DataLoss || risk.rule == "database-major-version")
    })?;
    Some(risk.description.trim_end_matches('.').to_owned())
}

/// A server that will not open files of an older format has left them as they were.
fn refuses_old_data(line: &str) -> bool {
    pattern!(r"(?i)database files are incompatible|data directory was initialized by")
        .is_match(line)
}

fn is_one_way(line: &str) -> bool {
    let says_so = pattern!(
        r"(?i)\birreversible|\b(?:non|not)[- ]?reversible|\bone[- ]way\b|\b(?:cannot|can ?not|can't|unable to) (?:be )?(?:undo|undone|revert|reverse|roll(?:ed)? ?back|downgrade)|\bno (?:down|reverse|rollback|undo) (?:migration|script|step)|downgrad\w+ (?:is )?(?:not|un)"
    );
    says_so.is_match(line)
        && pattern!(r"(?i)migrat|schema|upgrad|downgrad|\bdata|\btable|\bcolumn|\bformat")
            .is_match(line)
}

fn has_migrated(line: &str) -> bool {
    let did = pattern!(
        r"(?i)\bapplied [1-9][0-9]* migration|\bappl(?:ied|ying) (?:\S+ )?migration|\bmigrations? \S* ?(?:applied|complete|succeeded)|: migrated\b|\bmigrated (?:to|from|schema|data)|\bApplying \w+\.[0-9]+\w*\.\.\. OK|\brunning upgrade \S* ?->|\bchange ?set \S+ ran successfully"
    );
    let did_not =
        pattern!(r"(?i)(?:^|\s)0\s|\b(?:no|already|not|fail\w*|error|skipp\w+|up[- ]to[- ]date)\b");
    did.is_match(line) && !did_not.is_match(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_migration_that_ran_is_told_from_one_that_did_not() {
        let bars = |line: &&str| is_one_way(line) || has_migrated(line);
        let ran = [
            "Successfully applied 2 migrations to schema \"public\", now at version v14",
            "  Applying orders.0007_drop_legacy_total... OK",
            "== 20260101 RemoveNickname: migrated (0.0123s) ==",
            "INFO  [alembic.runtime.migration] Running upgrade 1a2b -> 3c4d, split names",
            "WARN migration 42 drops column total and cannot be undone",
            "on-disk format upgraded; downgrading is not supported",
        ];
        let did_not = [
            "No migrations to apply.",
            "Schema \"public\" is up to date. No migration necessary.",
            "0 migrations applied",
            "Error applying migration 7: connection refused",
            "order 17 cannot be undone",
        ];
        assert_eq!(ran.into_iter().filter(bars).collect::<Vec<_>>(), ran);
        assert_eq!(
            did_not.into_iter().filter(bars).collect::<Vec<_>>(),
            [""; 0]
        );
    }
}
