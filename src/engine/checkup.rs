//! Tests each part of the set-up by itself, so that one fault hides no other.

use std::sync::Arc;

use futures::future::join_all;
use serde::Serialize;

use super::{Ground, Setup};
use crate::cluster::{self, Cluster};
use crate::investigate::model::Investigator;
use crate::policy::Mode;
use crate::remedy::{self, Need};
use crate::team::{self, Team};
use crate::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    #[strum(to_string = "✓ ok")]
    Ok,
    #[strum(to_string = "- skipped")]
    Skipped,
    #[strum(to_string = "! warning")]
    Warning,
    #[strum(to_string = "✗ failed")]
    Failed,
}

#[derive(Debug, Serialize)]
pub struct Checkup {
    pub part: &'static str,
    #[serde(rename = "status")]
    pub grade: Grade,
    /// What was seen and, for a fault, how to fix it.
    pub detail: String,
}

impl Checkup {
    pub fn new(part: &'static str, grade: Grade, detail: impl ToString) -> Self {
        Self {
            part,
            grade,
            detail: text::clean(&detail.to_string()),
        }
    }

    /// One for each fault, or else one that says `otherwise`.
    fn each(
        part: &'static str,
        faults: impl IntoIterator<Item = (Grade, String)>,
        otherwise: impl ToString,
    ) -> Vec<Self> {
        let found: Vec<_> = faults
            .into_iter()
            .map(|(grade, detail)| Self::new(part, grade, detail))
            .collect();
        if found.is_empty() {
            vec![Self::new(part, Grade::Ok, otherwise)]
        } else {
            found
        }
    }
}

pub async fn check(setup: &Setup) -> Vec<Checkup> {
    let on_cluster = |setup: Setup| async move {
        let setup = &setup;
        match setup.connect().await {
            Ok(cluster) => {
                let reached = Checkup::new(
                    "cluster",
                    Grade::Ok,
                    format!("context {}, {}", cluster.context(), cluster.scope()),
                );
                let (permissions, telemetry, team) = tokio::join!(
                    permissions(setup, &cluster),
                    telemetry(setup, &cluster),
                    team(setup, &cluster)
                );
                [reached]
                    .into_iter()
                    .chain(permissions)
                    .chain(telemetry)
                    .chain(team)
                    .collect()
            }
            Err(error) => {
                let skipped = ["permissions", "telemetry"]
                    .map(|part| Checkup::new(part, Grade::Skipped, "it needs the cluster"));
                [Checkup::new("cluster", Grade::Failed, error)]
                    .into_iter()
                    .chain(skipped)
                    .collect::<Vec<_>>()
            }
        }
    };
    let (on_cluster, model, sinks) = tokio::join!(
        join_all(setup.each().into_iter().map(on_cluster)),
        model(setup),
        sinks(setup)
    );
    [
        config(setup),
        on_cluster.into_iter().flatten().collect(),
        vec![model],
        sinks,
        prompts(setup),
        store(setup),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn config(setup: &Setup) -> Vec<Checkup> {
    let known = cluster::contexts(setup.options.kubeconfig.as_deref()).unwrap_or_default();
    // A slip in the name would leave that context on the general policy.
    let unknown = setup
        .config
        .context_names()
        .filter(|name| !known.is_empty() && !known.iter().any(|known| known == name));
    let faults = unknown.map(|name| (Grade::Warning, format!("[contexts.{name}] applies to nothing, since the kubeconfig has no such context; it has {}", known.join(", "))));
    let source = setup.config.path.as_ref().filter(|path| path.exists());
    Checkup::each(
        "config",
        faults,
        source.map_or_else(
            || "no file, so the defaults; `watchstand config` prints them".to_owned(),
            |path| path.display().to_string(),
        ),
    )
}

async fn permissions(setup: &Setup, cluster: &Cluster) -> Vec<Checkup> {
    if setup.ground != Ground::Live {
        return vec![Checkup::new(
            "permissions",
            Grade::Skipped,
            "a recording has none",
        )];
    }
    let acts = setup.settings(cluster.context()).policy.mode != Mode::Observe;
    let faults = match remedy::permissions(cluster).await {
        Err(error) => vec![(Grade::Failed, error.to_string())],
        Ok(all) => {
            let missing = all.into_iter().filter(|access| {
                !access.missing_in.is_empty() && (acts || access.level != Need::Acting)
            });
            missing
                .map(|access| {
                    let grade = if access.level == Need::Essential {
                        Grade::Failed
                    } else {
                        Grade::Warning
                    };
                    (
                        grade,
                        format!(
                            "you may not {} in {}, so {}; {}",
                            access.what,
                            access.missing_in.join(", "),
                            access.without,
                            access.fix
                        ),
                    )
                })
                .collect()
        }
    };
    Checkup::each(
        "permissions",
        faults,
        if acts {
            "you may read and act"
        } else {
            "you may read"
        },
    )
}

async fn telemetry(setup: &Setup, cluster: &Cluster) -> Vec<Checkup> {
    let settings = setup.settings(cluster.context());
    let telemetry = crate::telemetry::Telemetry::connect(&settings.telemetry, cluster);
    let sources = telemetry.probe().await;
    let found = telemetry.find(cluster).await;
    let mut checkups: Vec<_> = found
        .iter()
        .map(|found| Checkup::new("telemetry", Grade::Skipped, found))
        .collect();
    if sources.is_empty() && checkups.is_empty() {
        return vec![Checkup::new(
            "telemetry",
            Grade::Skipped,
            "none is configured; see [telemetry] in `watchstand config`",
        )];
    }
    let checkup = |health: crate::telemetry::Health| match health.problem {
        Some(problem) => Checkup::new(
            "telemetry",
            Grade::Failed,
            format!("{}: {problem}", health.source),
        ),
        None => Checkup::new("telemetry", Grade::Ok, format!("{} answers", health.source)),
    };
    checkups.extend(sources.into_iter().map(checkup));
    checkups
}

async fn team(setup: &Setup, cluster: &Cluster) -> Option<Checkup> {
    (setup.ground == Ground::Live).then_some(())?;
    let namespace = &setup.config.team.namespace;
    let place = format!("ConfigMap {namespace}/{}", team::NAME);
    let (grade, detail) = match Team::new(cluster, namespace, false).read().await {
        Ok(None) => (
            Grade::Skipped,
            "nothing is shared; `watchstand team --manifest | kubectl apply -f -` sets that up"
                .into(),
        ),
        Err(error) if error.is_forbidden() => (
            Grade::Skipped,
            format!("you may not read {place}, so nothing is shared"),
        ),
        Err(error) => (Grade::Warning, error.to_string()),
        Ok(Some(board)) => {
            let may_write = cluster
                .can_i(
                    "patch",
                    "",
                    "configmaps",
                    "",
                    Some(namespace),
                    Some(team::NAME),
                )
                .await;
            match board.limits(cluster.now()).stopped_by {
                Some(by) => (
                    Grade::Warning,
                    format!("{by} has stopped all acting; `watchstand arm` allows it again"),
                ),
                None if may_write.unwrap_or(false) => {
                    (Grade::Ok, format!("you read and write {place}"))
                }
                None => (
                    Grade::Warning,
                    format!(
                        "you read {place}, but teammates do not see your decisions; ask for the Role watchstand-team-write"
                    ),
                ),
            }
        }
    };
    Some(Checkup::new("team", grade, detail))
}

async fn sinks(setup: &Setup) -> Vec<Checkup> {
    let tested = crate::notify::check(&setup.config.notify).await.into_iter();
    let checkup = |(name, outcome)| match outcome {
        Ok(()) => Checkup::new("notify", Grade::Ok, format!("{name} took a test message")),
        Err(why) => Checkup::new("notify", Grade::Failed, format!("{name} fails: {why}")),
    };
    tested.map(checkup).collect()
}

async fn model(setup: &Setup) -> Checkup {
    if !setup.config.llm.is_enabled() {
        return Checkup::new(
            "model",
            Grade::Skipped,
            "none is named, so the rules work alone; --llm-model names one",
        );
    }
    let round_trip = async {
        Investigator::new(&setup.config.llm, Arc::new(setup.prompts("")))
            .map_err(|error| error.to_string())?
            .probe()
            .await
    };
    match round_trip.await {
        Ok(said) => Checkup::new("model", Grade::Ok, said),
        Err(why) => Checkup::new("model", Grade::Failed, why),
    }
}

fn prompts(setup: &Setup) -> Vec<Checkup> {
    let prompts = setup.prompts("");
    Checkup::each(
        "prompts",
        prompts
            .warnings()
            .iter()
            .map(|refused| (Grade::Failed, refused.clone())),
        format!("all pass the lint; their hash is {}", prompts.hash()),
    )
}

fn store(setup: &Setup) -> Vec<Checkup> {
    let store = match setup.open_store() {
        Ok(store) => store,
        Err(error) => return vec![Checkup::new("store", Grade::Failed, error)],
    };
    let grade = if store.fault().is_some() {
        Grade::Failed
    } else {
        Grade::Warning
    };
    let unread = store.read_everything().err();
    let mut warnings = store.warnings();
    warnings.extend(store.damage_since(jiff::Timestamp::MIN));
    warnings.dedup();
    let mut faults: Vec<_> = warnings
        .into_iter()
        .map(|warning| (grade, warning))
        .collect();
    faults.extend(unread.map(|error| (Grade::Failed, error.to_string())));
    faults.extend(
        store
            .try_writing()
            .err()
            .map(|error| (Grade::Failed, error.to_string())),
    );
    faults.extend(store.is_stopped().then(|| {
        (
            Grade::Warning,
            "all acting is stopped; `watchstand arm` allows it again".to_owned(),
        )
    }));
    Checkup::each("store", faults, "it takes writes")
}
