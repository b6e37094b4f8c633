//! Replays each case through the real engine.

use std::sync::Arc;

use super::grade::Trial;
use super::suite::{Group, SNAPSHOT_FILE};
use super::{Error, Report, Results, Suite};
use crate::config::Config;
use crate::engine::{self, Engine, Ground, Setup};
use crate::incident::{Inaction, Target};
use crate::store::Store;

/// Runs what `results` does not hold yet, and tells `progress` of each trial.
pub async fn run(
    setup: &Setup,
    suite: Suite,
    rounds: u32,
    mut results: Results,
    progress: impl Fn(&str),
) -> Result<Report, Error> {
    let setup = for_replay(setup);
    let total = suite
        .groups
        .iter()
        .map(|group| group.cases.len())
        .sum::<usize>()
        * rounds as usize;
    let (mut problems, mut trials) = (suite.problems, Vec::new());
    for group in suite.groups.iter().filter(|group| !group.cases.is_empty()) {
        for round in 1..=rounds {
            let engine = match replay(&setup, group) {
                Ok(engine) => engine,
                Err(engine::Error::Cluster(unreadable)) => {
                    problems.push(unreadable.to_string());
                    break;
                }
                Err(error) => return Err(error.into()),
            };
            let survey = engine.scan_where(|_| false).await?;
            for (name, key) in &group.cases {
                // Otherwise a mistyped healthy case would pass for ever.
                if !key.namespace.is_empty() && !survey.namespaces.contains(&key.namespace) {
                    problems.push(
                        Error::file(
                            group.path(SNAPSHOT_FILE),
                            format!(
                                "it holds nothing in the namespace {}, which the key names",
                                key.namespace
                            ),
                        )
                        .to_string(),
                    );
                    continue;
                }
                if let Some(earlier) = results.find(name, round) {
                    trials.push(earlier.clone());
                    continue;
                }
                let in_case = |target: &Target| target.namespace == key.namespace;
                let scan = engine.scan_where(in_case).await?;
                let trial = Trial {
                    case: name.clone(),
                    round,
                    ..Trial::grade(key, &scan.incidents, setup.config.llm.is_enabled())
                };
                let is_answered = trial.inaction != Some(Inaction::NoAnswer);
                let outcome = match trial.passed() {
                    true => "right",
                    false if is_answered => "wrong",
                    false => "no answer",
                };
                // After a colon, a case named like a secret would have its outcome masked.
                progress(&format!(
                    "[{}/{total}] {name} ({outcome})",
                    trials.len() + 1
                ));
                // An outage is not kept, so that the same command tries that case again.
                if is_answered {
                    results.add(trial.clone())?;
                }
                trials.push(trial);
            }
        }
    }
    problems.sort();
    problems.dedup();
    Ok(Report::new(results.subject, trials, problems))
}

fn for_replay(setup: &Setup) -> Setup {
    let mut config = Config::clone(&setup.config);
    // The hourly limits guard against a storm, and would only fail the later cases.
    let budget = &mut config.llm.budget;
    (
        budget.investigations_per_hour,
        budget.tokens_per_hour,
        budget.cost_per_hour,
    ) = (u32::from(u16::MAX), None, None);
    // A key was written for the default hold time.
    config.detection = Default::default();
    Setup {
        config: Arc::new(config),
        ground: Ground::Snapshot(SNAPSHOT_FILE.into()),
        ..setup.clone()
    }
}

/// An engine that remembers nothing of any other round.
fn replay(setup: &Setup, group: &Group) -> Result<Engine, engine::Error> {
    Engine::on(setup, group.open()?, &Store::in_memory()?)
}
