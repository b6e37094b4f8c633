//! Reads each step of an action that is still to be written, and gathers the facts that policy judges it by.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;

use super::{Error, Remedy, facts, reading, subject};
use crate::actions::common::step::due;
use crate::actions::{Purpose, StepRecord, TargetState, Write};
use crate::cluster::{self, Reader};
use crate::incident::{Action, Intent, PreviewRisk, Ruling, Tier, Verdict};
use crate::policy::{self, Facts, Permission, Request, Settings};
use crate::text;

const DAY: Duration = Duration::from_hours(24);
const MAX_STEPS: usize = 25;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// Nothing but GETs.
    Proposal,
    /// A review or a commit, which also asks the server about permission.
    Keystroke(Intent),
}

pub type Read = (StepRecord, Result<TargetState, cluster::Error>);

pub struct Assessed {
    pub step: StepRecord,
    /// The state and the write, or why there is none to make.
    pub plan: Result<(TargetState, Write), String>,
    pub risks: Vec<PreviewRisk>,
    /// Why no approval of it can ever stand: its target changed or is gone.
    void: Option<String>,
    facts: Facts,
}

pub struct Assessment {
    pub intent: Intent,
    /// In the order of writing.
    pub steps: Vec<Assessed>,
    /// The numbers of the steps that are left out.
    pub dropped: Vec<usize>,
    history: Vec<Action>,
}

impl Assessment {
    pub fn requests<'a>(&'a self, action: &'a Action, settings: &'a Settings) -> Vec<Request<'a>> {
        let request = |assessed: &'a Assessed| Request {
            action,
            step: &assessed.step,
            intent: self.intent,
            facts: &assessed.facts,
            history: &self.history,
            settings,
        };
        self.steps.iter().map(request).collect()
    }

    pub fn ruling(&self, action: &Action, settings: &Settings) -> Ruling {
        cleaned(policy::judge(&self.requests(action, settings)))
    }

    pub fn void(&self) -> Option<&str> {
        self.steps.iter().find_map(|step| step.void.as_deref())
    }

    /// A fix goes ahead without a pause that is not allowed, and an undo without one that is over, or a restart of what is gone.
    fn drop_optional_steps(&mut self, action: &Action, settings: &Settings) {
        let is_pause = |it: &Assessed| it.step.purpose == Purpose::Pause;
        let bars = |request: Request| {
            let ruling = policy::judge(&[request]);
            let mut denials = ruling
                .reasons()
                .filter(|gate| gate.verdict == Verdict::Deny);
            let lacks = matches!(request.facts.permission, Permission::Lacking(_));
            let bar =
                denials.find(|gate| gate.code == "scope" || (gate.code == "permission" && lacks));
            bar.map(|gate| gate.message.clone())
        };
        let requests = self.requests(action, settings).into_iter();
        let barred = requests
            .filter(|it| it.step.purpose == Purpose::Pause)
            .find_map(bars);
        let is_dropped = |it: &Assessed| match self.intent {
            Intent::Apply => is_pause(it) && barred.is_some(),
            Intent::Undo => {
                (is_pause(it) || it.step.purpose == Purpose::Refresh) && it.void.is_some()
            }
        };
        self.dropped = self
            .steps
            .iter()
            .filter(|it| is_dropped(it))
            .map(|it| it.step.number)
            .collect();
        self.steps
            .retain(|it| !self.dropped.contains(&it.step.number));

        for Assessed {
            step, facts, risks, ..
        } in self
            .steps
            .iter_mut()
            .filter(|_| self.intent == Intent::Apply)
        {
            let told: Vec<String> = step
                .managers
                .iter()
                .map(|it| it.sentence(barred.is_none()))
                .collect();
            if let Some(why) = barred
                .as_ref()
                .filter(|_| step.managers.iter().any(|it| !it.pauses.is_empty()))
            {
                risks.push(PreviewRisk::new(
                    Tier::Medium,
                    format!("Its sync is not paused: {why}."),
                    "Have someone pause it, or the change will not last.",
                ));
            }
            if let (Ok(subject), false) = (&mut facts.subject, told.is_empty()) {
                subject.other_owners =
                    Ok([told, subject.other_owners.clone().unwrap_or_default()].concat());
            }
        }
    }
}

/// Gates quote names and values from the cluster.
pub fn cleaned(mut ruling: Ruling) -> Ruling {
    for gate in &mut ruling.gates {
        gate.message = text::clean(&gate.message);
    }
    ruling
}

/// `read` holds the targets that the caller has just read, in the order of the action's steps.
pub async fn assess(
    remedy: &Remedy,
    action: &Action,
    occasion: Occasion,
    read: Vec<Read>,
) -> Result<Assessment, Error> {
    let (intent, reader) = match occasion {
        Occasion::Proposal => (Intent::Apply, remedy.proposing.clone()),
        Occasion::Keystroke(intent) => (intent, remedy.cluster.reader()),
    };
    let mut states = read.into_iter().map(|(_, state)| state);
    let steps = due(action.steps(), intent).into_iter();
    let steps =
        steps.map(|step| assess_step(remedy, &reader, action, step, occasion, states.next()));
    let (mut steps, nodes) = tokio::join!(
        join_all(steps),
        facts::nodes(remedy, &reader, occasion == Occasion::Proposal)
    );
    for step in &mut steps {
        step.facts.nodes = nodes.clone();
    }
    let mut assessment = Assessment {
        intent,
        steps,
        dropped: Vec::new(),
        history: recent_actions(remedy)?,
    };
    assessment.drop_optional_steps(action, &remedy.settings);
    Ok(assessment)
}

async fn assess_step(
    remedy: &Remedy,
    reader: &Reader,
    action: &Action,
    step: &StepRecord,
    occasion: Occasion,
    read: Option<Result<TargetState, cluster::Error>>,
) -> Assessed {
    let intent = if let Occasion::Keystroke(intent) = occasion {
        intent
    } else {
        Intent::Apply
    };
    let state = async {
        match read {
            Some(state) => state,
            None => reading::of_step(remedy, reader, action, step, intent).await,
        }
    };
    let ask = async |write: Option<&Write>| match write {
        Some(write) if occasion != Occasion::Proposal && remedy.writer.is_some() => {
            facts::permission(remedy, write.right(&step.target).as_ref()).await
        }
        _ => Permission::NotAsked,
    };
    // The right is asked for beside the read, by the write on record.
    let expected = if intent == Intent::Undo {
        step.write.as_ref().and_then(Write::reversed)
    } else {
        step.write.clone()
    };
    let (state, around, mut permission) = tokio::join!(
        state,
        facts::surroundings(reader, step),
        ask(expected.as_ref())
    );

    let (plan, risks, subject, void) = match state {
        Ok(state) => {
            let write = misfit(action, step).map_or_else(|| step.plan(intent, &state), Err);
            let right = |write: &Write| write.right(&step.target);
            if write.is_ok() && write.as_ref().ok().map(right) != expected.as_ref().map(right) {
                permission = ask(write.as_ref().ok()).await;
            }
            let risks = write.as_ref().map_or(Vec::new(), |write| {
                subject::risks(step, intent, &state, write)
            });
            let mut subject = subject::subject(step, intent, &state, &write, &around, &risks);
            if action.origin.is_untrusted() {
                subject.unknown_address =
                    subject::unknown_address(remedy, reader, step, &state).await;
            }
            let void = subject.drift.clone();
            (write.map(|write| (state, write)), risks, Ok(subject), void)
        }
        Err(error) => {
            let gone = error
                .is_not_found()
                .then(|| format!("{} no longer exists", step.target));
            (Err(error.message()), Vec::new(), Err(error.message()), gone)
        }
    };
    let facts = Facts {
        now: remedy.now(),
        stopped: remedy.store.is_stopped(),
        team_quarantines: remedy
            .store
            .team_limits()
            .ok()
            .flatten()
            .unwrap_or_default()
            .quarantines,
        permission,
        subject,
        nodes: Err("they were not listed".into()),
        sightings: around.sightings,
    };
    Assessed {
        step: step.clone(),
        plan,
        risks,
        void,
        facts,
    }
}

/// Why the step cannot be a part of this plan.
fn misfit(action: &Action, step: &StepRecord) -> Option<String> {
    let chosen = action
        .steps()
        .iter()
        .filter(|it| it.purpose == Purpose::Fix);
    if action.steps().len() > MAX_STEPS {
        Some(format!(
            "it would take {} steps, and a plan has at most {MAX_STEPS}; make the change with kubectl",
            action.steps().len()
        ))
    } else {
        let is_twice = chosen.filter(|it| it.target == step.target).count() > 1;
        is_twice.then(|| {
            format!(
                "a plan changes {} once; propose the second change afterwards",
                step.target
            )
        })
    }
}

/// Every write that a gate may count and, where those could add up to a quarantine, the
/// proposals that show whether they lasted.
pub fn recent_actions(remedy: &Remedy) -> Result<Vec<Action>, Error> {
    let (settings, store) = (&remedy.settings, &remedy.store);
    let reach = (settings.quarantine + settings.quarantine_window)
        .max(settings.cooldown)
        .max(DAY);
    let mut actions =
        store.actions_executed_since(remedy.now().checked_sub(reach).unwrap_or(Timestamp::MIN))?;
    let mut writes: BTreeMap<String, u32> = BTreeMap::new();
    for action in &actions {
        *writes.entry(action.workload_uid.clone()).or_default() += 1;
    }
    writes.retain(|_, count| *count >= settings.quarantine_after);
    for workload in writes.keys() {
        let all = store.actions_on(workload)?.into_iter();
        actions.extend(all.filter(|action| action.executed_at.is_none()));
    }
    Ok(actions)
}
