//! A change with both whole versions of its object, and how it becomes a redacted and rated record.

use jiff::Timestamp;
use serde_json::Value;

use super::{controlled, words};
use crate::diff;
use crate::incident::{ChangeSource, ObjectChange, Tier};
use crate::json::Json;
use crate::k8s::{self, FieldChange, Target, fields};
use crate::store::NewChange;
use crate::text;
use crate::wording;

const MOST_FIELDS: usize = 50;
/// A longer value is shown as the lines that differ.
const LONGEST_VALUE: usize = 4_000;
/// Kinds whose mere creation can break something, and can be taken back.
const RESTRICTIONS: [&str; 5] = [
    "NetworkPolicy",
    "ResourceQuota",
    "LimitRange",
    "HorizontalPodAutoscaler",
    "PodDisruptionBudget",
];

#[derive(Debug, Clone, Default)]
pub struct Draft {
    pub key: String,
    pub at: Timestamp,
    pub is_undated: bool,
    pub source: ChangeSource,
    pub manager: Option<String>,
    pub basis: String,
    /// Manifests, unredacted. Null is an object that is not there.
    pub before: Value,
    pub after: Value,
    /// Set in place of `before` when that is not known: the paths that may have changed.
    pub written: Option<Vec<String>>,
    pub revisions: Option<(i64, i64)>,
    /// Set when the object is itself what deploys a release, and the change is that it did.
    pub deployed: Option<String>,
}

impl Draft {
    /// A change to this object, which is yet to be given its `before`. `event` tells it from the object's others.
    pub fn to(object: &Value, event: &str, at: Timestamp) -> Self {
        let name = Target::of(object).qualified();
        Self {
            key: format!("{name} {} {event}", object.text("/metadata/uid")),
            at,
            after: controlled::manifest(object),
            ..Self::default()
        }
    }

    fn object(&self) -> &Value {
        if self.after.is_null() {
            &self.before
        } else {
            &self.after
        }
    }

    pub fn target(&self) -> Target {
        Target::of(self.object())
    }

    pub fn finish(self) -> NewChange {
        let exact = match &self.written {
            None => controlled::difference(&self.before, &self.after),
            Some(paths) => paths
                .iter()
                .map(|path| FieldChange {
                    path: path.clone(),
                    before: None,
                    after: None,
                })
                .collect(),
        };
        // A name, such as a variable's, says whether a value is a secret, so whole objects are cleaned.
        let (mut before, mut after) = (self.before.clone(), self.after.clone());
        [&before, &after]
            .into_iter()
            .for_each(k8s::remember_secrets);
        [&mut before, &mut after]
            .into_iter()
            .for_each(k8s::clean_object);
        let redacted = |change: &FieldChange| {
            let path = text::clean(&change.path);
            let [before, after] = [&before, &after].map(|side| {
                fields::get(side, &path)
                    .filter(|value| !value.is_null())
                    .cloned()
            });
            FieldChange {
                path,
                before,
                after,
            }
        };
        let shown: Vec<FieldChange> = fields::itemised(&exact).iter().map(redacted).collect();
        let is_masked = exact.iter().any(|change| redacted(change) != *change);
        let is_known = self.written.is_none() && self.deployed.is_none();
        let is_news = !self.before.is_null() || RESTRICTIONS.contains(&self.after.text("/kind"));
        // A rollback reads its revision from the cluster, so no secret need be stored for it.
        let can_revert = is_known && is_news && !(is_masked && self.revisions.is_some());
        let mut risks = match is_known && is_news {
            true => diff::compare_objects(&self.before, &self.after).preview_risks(),
            false => Vec::new(),
        };
        risks.retain(|risk| risk.level > Tier::Low);
        let release = self
            .deployed
            .clone()
            .or_else(|| controlled::release(self.object(), self.manager.as_deref()));
        let shown = ObjectChange {
            at: self.at,
            is_undated: self.is_undated,
            target: self.target(),
            manager: self.manager.as_deref().map(text::clean),
            release: release.as_deref().map(text::clean),
            source: self.source,
            basis: text::clean(&self.basis),
            summary: text::clean(&match (&self.written, &shown[..]) {
                (None, _) => words::summary(&shown),
                (Some(_), []) => "written to".to_owned(),
                (Some(_), [_]) => format!("set {}", words::names(&shown)),
                (Some(_), _) => format!("set some of {}", words::names(&shown)),
            }),
            fields: shown.into_iter().take(MOST_FIELDS).map(shortened).collect(),
            is_before_unknown: self.written.is_some(),
            revisions: self.revisions,
            risks,
            ..ObjectChange::default()
        };
        NewChange {
            key: self.key,
            shown,
            exact: can_revert.then_some(exact),
        }
    }
}

fn shortened(change: FieldChange) -> FieldChange {
    let is_long = |value: &Value| value.to_string().len() > LONGEST_VALUE;
    if !change.before.iter().chain(&change.after).any(is_long) {
        return change;
    }
    let (old, new) = words::sides(&change);
    FieldChange {
        before: change
            .before
            .map(|_| wording::clip(&old, LONGEST_VALUE).into()),
        after: change
            .after
            .map(|_| wording::clip(&new, LONGEST_VALUE).into()),
        path: change.path,
    }
}
