//! Gathers the facts that policy judges by, for the action's own target.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::scene::{Scene, fingerprint, target_of, template_path, uid};
use super::write::{self, Write};
use super::{
    Error, Remedy, desired, events, fields, impact, owners, pods, preview, rollout, unread,
};
use crate::cluster::{self, Selector};
use crate::incident::{
    Action, ActionType, Baseline, Intent, PROTECTED_LABEL, PreviewRisk, Ruling, Target, Tier,
};
use crate::policy::{self, Facts, History, Nodes, Permission, Request, Settings, Subject};
use crate::text::{self, Json};

/// A storm of proposals lists the nodes once. A keystroke always lists them afresh.
const NODES_LIFETIME: Duration = Duration::from_secs(15);
const DAY: Duration = Duration::from_hours(24);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// Nothing but GETs.
    Proposal,
    /// A review or a commit, which also asks the server about permission.
    Keystroke(Intent),
}

pub struct Assessment {
    pub intent: Intent,
    /// The scene and the write, or why there is none to make.
    pub plan: Result<(Scene, Write), String>,
    pub risks: Vec<PreviewRisk>,
    /// Why no approval of this proposal can ever stand: its target changed or is gone.
    pub void: Option<String>,
    facts: Facts,
    history: History,
}

impl Assessment {
    pub fn request<'a>(&'a self, action: &'a Action, settings: &'a Settings) -> Request<'a> {
        Request {
            action,
            intent: self.intent,
            facts: &self.facts,
            history: &self.history,
            settings,
        }
    }

    pub fn ruling(&self, action: &Action, settings: &Settings) -> Ruling {
        cleaned(policy::judge(&self.request(action, settings)))
    }
}

/// Gates quote names and values from the cluster.
pub fn cleaned(mut ruling: Ruling) -> Ruling {
    for gate in &mut ruling.gates {
        gate.message = text::clean(&gate.message);
    }
    ruling
}

/// Covers the planned fields too, since "the previous revision" can change while the spec does not.
pub fn baseline(scene: &Scene, write: Option<&Write>) -> Baseline {
    let planned = write.map(Write::fields).unwrap_or_default();
    Baseline {
        uid: uid(&scene.object).to_owned(),
        spec_hash: fingerprint(&json!([scene.object.at("/spec"), planned])),
    }
}

impl Remedy {
    pub(super) async fn read_scene(&self, action: &Action) -> Result<Scene, cluster::Error> {
        Scene::read(&self.cluster.reader(), &action.proposal).await
    }

    pub(super) fn plan(
        &self,
        action: &Action,
        intent: Intent,
        scene: &Scene,
    ) -> Result<Write, String> {
        Write::plan(action, intent, scene, self.can_silence)
    }

    pub(super) async fn assess(
        &self,
        action: &Action,
        scene: Result<Scene, cluster::Error>,
        occasion: Occasion,
    ) -> Result<Assessment, Error> {
        let intent = match occasion {
            Occasion::Proposal => Intent::Apply,
            Occasion::Keystroke(intent) => intent,
        };
        let reader = self.cluster.reader();
        let (permission, nodes, sightings) = tokio::join!(
            self.permission(action, occasion),
            self.nodes(occasion),
            events::sightings(&reader, action)
        );
        let (plan, risks, subject, void) = match scene {
            Ok(scene) => {
                let write = self.plan(action, intent, &scene);
                let risks = write
                    .as_ref()
                    .map(|write| preview::risks(&scene, write, self.now()))
                    .unwrap_or_default();
                let subject = self.subject(action, intent, &scene, &write, &risks).await;
                let void = subject.drift.clone();
                (write.map(|write| (scene, write)), risks, Ok(subject), void)
            }
            Err(error) => {
                let gone = error
                    .is_not_found()
                    .then(|| format!("{} no longer exists", action.proposal.target));
                (Err(error.message()), Vec::new(), Err(error.message()), gone)
            }
        };
        let facts = Facts {
            now: self.now(),
            stopped: self.store.is_stopped(),
            permission,
            subject,
            nodes,
        };
        Ok(Assessment {
            intent,
            plan,
            risks,
            void,
            facts,
            history: History {
                actions: self.recent_actions()?,
                sightings,
            },
        })
    }

    /// Every write that a gate may count and, where those could add up to a quarantine, the
    /// proposals that show whether they lasted.
    pub(super) fn recent_actions(&self) -> Result<Vec<Action>, Error> {
        let settings = &self.settings;
        let reach = (settings.quarantine + settings.quarantine_window)
            .max(settings.cooldown)
            .max(DAY);
        let mut actions = self
            .store
            .actions_executed_since(self.now().checked_sub(reach).unwrap_or(Timestamp::MIN))?;
        let mut writes: BTreeMap<String, u32> = BTreeMap::new();
        for action in &actions {
            *writes.entry(action.workload_uid.clone()).or_default() += 1;
        }
        for (workload, _) in writes
            .iter()
            .filter(|(_, count)| **count >= settings.quarantine_after)
        {
            actions.extend(
                self.store
                    .actions_on(workload)?
                    .into_iter()
                    .filter(|action| action.executed_at.is_none()),
            );
        }
        Ok(actions)
    }

    async fn subject(
        &self,
        action: &Action,
        intent: Intent,
        scene: &Scene,
        write: &Result<Write, String>,
        risks: &[PreviewRisk],
    ) -> Subject {
        let now = self.now();
        let target = &action.proposal.target;
        let nothing = Write::Patch(Vec::new());
        let planned = write.as_ref().unwrap_or(&nothing);
        let affected = impact::affected(scene, planned, now);
        let budgets = async {
            if affected.is_empty() {
                return Ok(Vec::new());
            }
            Ok(impact::guarding(
                &self.list("PodDisruptionBudget", target).await?,
                &affected,
            ))
        };
        let (budgets, protected, other_owners) = tokio::join!(
            budgets,
            self.protection(target, scene, &affected),
            self.other_owners(action, scene, planned)
        );
        let workload = scene.workload();
        let templates = scene
            .revisions
            .iter()
            .flatten()
            .map(|revision| &revision.template)
            .chain([workload.at(template_path(workload))]);
        Subject {
            lineage: scene.lineage(target),
            protected,
            drift: drift(action, intent, scene, write.as_ref().ok()),
            obstacle: write.as_ref().err().cloned(),
            known_images: templates
                .flat_map(desired::containers)
                .map(|(_, container)| container.text("/image").to_owned())
                .collect(),
            impact: impact::impact(scene, planned, now),
            budgets,
            rollout: rollout::progress(scene, now)
                .filter(|_| action.kind() != ActionType::SilenceAlert),
            other_owners,
            diff_risk: risks
                .iter()
                .map(|risk| risk.level)
                .max()
                .unwrap_or(Tier::Low),
        }
    }

    async fn list(&self, kind: &str, beside: &Target) -> Result<Vec<Value>, String> {
        self.cluster
            .reader()
            .list(kind, Some(&beside.namespace), &Selector::default())
            .await
            .map_err(unread)
    }

    async fn protection(
        &self,
        target: &Target,
        scene: &Scene,
        affected: &[&Value],
    ) -> Result<Option<Target>, String> {
        let is_protected =
            |object: &&Value| object.at("/metadata/labels").get(PROTECTED_LABEL).is_some();
        let mut around = [&scene.object]
            .into_iter()
            .chain(&scene.owners)
            .chain(affected.iter().copied());
        if let Some(object) = around.find(is_protected) {
            return Ok(Some(target_of(object)));
        }
        if target.namespace.is_empty() {
            return Ok(None);
        }
        match self
            .cluster
            .reader()
            .get("Namespace", "", &target.namespace)
            .await
        {
            Ok(namespace) => Ok(Some(&namespace).filter(is_protected).map(target_of)),
            Err(error) if error.is_not_found() => Ok(None),
            Err(error) => Err(unread(error)),
        }
    }

    async fn other_owners(
        &self,
        action: &Action,
        scene: &Scene,
        write: &Write,
    ) -> Result<Vec<String>, String> {
        if write.fields().is_empty() {
            return Ok(Vec::new());
        }
        let mut found = owners::managers(&scene.object);
        if action.kind() == ActionType::ScaleWorkload {
            match self
                .list("HorizontalPodAutoscaler", &action.proposal.target)
                .await
            {
                Ok(autoscalers) => found.extend(owners::autoscalers(&scene.object, &autoscalers)),
                Err(why) if found.is_empty() => return Err(why),
                Err(_) => {}
            }
        }
        Ok(found)
    }

    async fn nodes(&self, occasion: Occasion) -> Result<Nodes, String> {
        let remembered = *self.memory.nodes.lock();
        if let Some((_, nodes)) = remembered
            .filter(|(at, _)| occasion == Occasion::Proposal && at.elapsed() < NODES_LIFETIME)
        {
            return Ok(nodes);
        }
        let mut nodes = Nodes {
            total: 0,
            not_ready: 0,
        };
        for node in self
            .cluster
            .reader()
            .list("Node", None, &Selector::default())
            .await
            .map_err(unread)?
        {
            nodes.total += 1;
            nodes.not_ready += u32::from(pods::condition(&node, "Ready").text("/status") != "True");
        }
        *self.memory.nodes.lock() = Some((Instant::now(), nodes));
        Ok(nodes)
    }

    async fn permission(&self, action: &Action, occasion: Occasion) -> Permission {
        if occasion == Occasion::Proposal || self.writer.is_none() {
            return Permission::NotAsked;
        }
        let target = &action.proposal.target;
        let Some((verb, subresource)) = write::right(action.kind()) else {
            return Permission::Granted;
        };
        let asked = async {
            let resource = self.cluster.reader().resource(&target.kind).await?;
            let namespace = Some(target.namespace.as_str()).filter(|_| resource.namespaced);
            let granted = self
                .cluster
                .can_i(
                    verb,
                    resource.group(),
                    &resource.plural,
                    subresource,
                    namespace,
                    Some(&target.name),
                )
                .await?;
            let right = format!("{verb} {}/{subresource}", resource.plural);
            Ok(if granted {
                Permission::Granted
            } else {
                Permission::Lacking(right.trim_end_matches('/').to_owned())
            })
        };
        asked
            .await
            .unwrap_or_else(|error| Permission::Unknown(unread(error)))
    }
}

fn drift(action: &Action, intent: Intent, scene: &Scene, write: Option<&Write>) -> Option<String> {
    let (object, target) = (&scene.object, &action.proposal.target);
    if action.kind() == ActionType::SilenceAlert {
        None
    } else if action.baseline.uid.is_empty() && !uid(object).is_empty() {
        Some(format!("{target} could not be read when this was proposed"))
    } else if uid(object) != action.baseline.uid {
        Some(format!(
            "{target} was deleted, and another has taken its name"
        ))
    } else if pods::is_leaving(object) {
        Some(format!("{target} is already being deleted"))
    } else if intent == Intent::Undo {
        let drifted = fields::drifted(object, &action.record.fields);
        (!drifted.is_empty()).then(|| {
            format!(
                "someone has changed {}",
                preview::drift_in_words(object, &drifted)
            )
        })
    } else if action.kind().is_rollback() && scene.revisions.is_err() {
        // The baseline covers the revision's fields. The target gate denies until they can be read.
        None
    } else {
        (baseline(scene, write) != action.baseline)
            .then(|| format!("{target} has changed since this was proposed"))
    }
}
