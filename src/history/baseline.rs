//! The last version seen of each watched object, so that the next one can be told from it.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::controlled::{self, is_autoscaling, is_controller};
use super::draft::Draft;
use super::managed::{self, Writer};
use crate::incident::ChangeSource;
use crate::json::Json;
use crate::k8s::{self, FieldChange, Target};

/// Past this, an object's changes are recorded without the values that they replaced.
const MOST_BYTES: usize = 24 << 20;
const COMPRESSED_FROM: usize = 2_048;
/// More writes than this to one object in an hour, by no tool that people drive, are a program keeping its state there.
const MOST_WRITES_AN_HOUR: u32 = 12;
const PEOPLES_TOOLS: [&str; 6] = [
    "kubectl",
    "helm",
    "argocd",
    "kustomize",
    "watchstand",
    "k9s",
];

#[derive(Default)]
pub struct Baselines {
    objects: HashMap<Target, Baseline>,
    autoscalers: HashMap<Target, Value>,
    hasher: RandomState,
    bytes: usize,
}

struct Baseline {
    uid: Box<str>,
    digest: u64,
    /// The manifest's JSON, compressed if it is long, or nothing if there is no room.
    packed: Box<[u8]>,
    is_compressed: bool,
    /// Hashes of its writers' stamps.
    stamps: Box<[u64]>,
    /// A list of its kind is under way, and has not yet had it.
    is_awaited: bool,
    /// A time within the last hour, and the writes since then.
    recent: (Timestamp, u32),
}

impl Baseline {
    fn manifest(&self) -> Option<Value> {
        match self.is_compressed {
            true => serde_json::from_reader(DeflateDecoder::new(&*self.packed)).ok(),
            false => serde_json::from_slice(&self.packed).ok(),
        }
    }
}

impl Baselines {
    /// Takes note of a version, and gives the change that led to it. `news` is `None` in a kind's first list.
    pub fn see(
        &mut self,
        object: &Value,
        news: Option<ChangeSource>,
        now: Timestamp,
    ) -> Option<Draft> {
        let (target, manifest) = (Target::of(object), controlled::manifest(object));
        let (json, writers) = (manifest.to_string().into_bytes(), managed::writers(object));
        let (digest, uid) = (self.hasher.hash_one(&json), object.text("/metadata/uid"));
        let stamps: Box<[u64]> = writers
            .iter()
            .map(|writer| self.hasher.hash_one(writer.stamp()))
            .collect();
        if let Some(same) = self
            .objects
            .get_mut(&target)
            .filter(|old| old.digest == digest && *old.uid == *uid)
        {
            (same.is_awaited, same.stamps) = (false, stamps);
            return None;
        }
        k8s::remember_secrets(object);
        if target.kind == "HorizontalPodAutoscaler" {
            let aim = json!({"metadata": manifest["metadata"], "spec": {"scaleTargetRef": manifest["spec"]["scaleTargetRef"]}});
            self.autoscalers.insert(target.clone(), aim);
        }
        let old = self.remove(&target);
        let recent = match &old {
            Some(Baseline {
                recent: (from, writes),
                ..
            }) if now.duration_since(*from) < SignedDuration::from_hours(1) => (*from, writes + 1),
            _ => (now, 1),
        };
        let (packed, is_compressed) = self.pack(json);
        self.objects.insert(
            target,
            Baseline {
                uid: uid.into(),
                digest,
                packed,
                is_compressed,
                stamps,
                is_awaited: false,
                recent,
            },
        );

        let mut draft = Draft::to(object, object.text("/metadata/resourceVersion"), now);
        draft.source = news?;
        let mut changed = Vec::new();
        match old.as_ref().map(Baseline::manifest) {
            None if object["kind"] == "Node" => return None,
            None => draft.key = Draft::to(object, "created", now).key,
            Some(None) => draft.written = Some(Vec::new()),
            Some(Some(before)) => {
                changed = controlled::difference(&before, &manifest);
                draft.before = Some(before).filter(|_| !changed.is_empty())?;
            }
        }
        let is_new = |writer: &&Writer| {
            old.as_ref()
                .is_none_or(|old| !old.stamps.contains(&self.hasher.hash_one(writer.stamp())))
        };
        let owns = |writer: &&Writer| {
            changed
                .iter()
                .any(|change| writer.settings().contains(&change.path))
        };
        let stamped = writers.iter().rfind(is_new);
        draft.manager = stamped
            .or_else(|| writers.iter().rfind(owns))
            .map(|writer| writer.manager.to_owned());
        // A watch that resumes delivers its events late.
        draft.at = stamped.and_then(|writer| writer.at).unwrap_or(now);
        if draft.source == ChangeSource::Inferred {
            draft.basis = "the object before and after a gap in watching".into();
        }
        (!self.is_churn(&draft, &changed, recent.1)).then_some(draft)
    }

    /// `object` is its last version, if the watch gave that.
    pub fn see_deleted(
        &mut self,
        target: &Target,
        object: Option<&Value>,
        now: Timestamp,
    ) -> Option<Draft> {
        self.autoscalers.remove(target);
        let old = self.remove(target)?;
        let before = object
            .map(controlled::manifest)
            .or_else(|| old.manifest())?;
        (target.kind != "Node" && target.name != "kube-root-ca.crt").then(|| Draft {
            key: format!("{} {} deleted", target.qualified(), old.uid),
            at: now,
            source: object.map_or(ChangeSource::Inferred, |_| ChangeSource::Observed),
            basis: object
                .map_or("its absence after a gap in watching", |_| "")
                .into(),
            before,
            ..Draft::default()
        })
    }

    /// A list begins, which must have each of these objects again.
    pub fn await_all(&mut self, kind: &str, namespace: &str) {
        self.of_list(kind, namespace)
            .for_each(|(_, old)| old.is_awaited = true);
    }

    /// The objects that the list did not have.
    pub fn missing(&mut self, kind: &str, namespace: &str) -> Vec<Target> {
        let missing = self
            .of_list(kind, namespace)
            .filter(|(_, old)| old.is_awaited);
        missing.map(|(target, _)| target.clone()).collect()
    }

    fn of_list(
        &mut self,
        kind: &str,
        namespace: &str,
    ) -> impl Iterator<Item = (&Target, &mut Baseline)> {
        let all = self.objects.iter_mut();
        all.filter(move |(target, _)| {
            target.kind == kind && (namespace.is_empty() || target.namespace == namespace)
        })
    }

    fn is_churn(&self, draft: &Draft, changed: &[FieldChange], writes: u32) -> bool {
        let manager = draft.manager.as_deref();
        let is_scaling = |replicas: &FieldChange| {
            let number = replicas.after.as_ref().and_then(Value::as_i64).unwrap_or(0);
            replicas.path == "/spec/replicas"
                && self
                    .autoscalers
                    .values()
                    .any(|one| is_autoscaling(one, &draft.after, number))
        };
        // Kubernetes taints a node that is not well, and leaves no writer when it lifts the taint.
        let is_condition = |taints: &FieldChange| {
            let [old, new] = [&taints.before, &taints.after]
                .map(|side| side.as_ref().map_or(&[][..], |all| all.list("")));
            let mut differing = old
                .iter()
                .chain(new)
                .filter(|taint| old.contains(taint) != new.contains(taint));
            taints.path == "/spec/taints"
                && differing.all(|taint| crate::k8s::mirrors_status(taint.text("/key")))
        };
        match manager {
            // Where teammates share their decisions.
            _ if draft.after["metadata"]["name"] == "watchstand-team" => true,
            _ if matches!(changed, [only] if is_condition(only)) => true,
            Some(manager) if PEOPLES_TOOLS.iter().any(|tool| manager.starts_with(tool)) => false,
            _ => {
                manager.is_some_and(is_controller)
                    || writes > MOST_WRITES_AN_HOUR
                    || matches!(changed, [only] if is_scaling(only))
            }
        }
    }

    fn remove(&mut self, target: &Target) -> Option<Baseline> {
        let old = self.objects.remove(target)?;
        self.bytes -= old.packed.len();
        Some(old)
    }

    fn pack(&mut self, mut json: Vec<u8>) -> (Box<[u8]>, bool) {
        let is_compressed = json.len() >= COMPRESSED_FROM;
        if is_compressed {
            let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
            json = encoder
                .write_all(&json)
                .and_then(|()| encoder.finish())
                .unwrap_or_default();
        }
        if self.bytes + json.len() > MOST_BYTES {
            json.clear();
        }
        self.bytes += json.len();
        (json.into(), is_compressed)
    }
}
