//! Writes against a recording: the preconditions of a real server, then a recorded outcome.

use std::sync::Arc;

use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Query, Refusal, Route, Server, State};
use crate::actions::common::state::content;
use crate::json::Json;
use crate::k8s::{self, Conditions};

impl Server {
    pub(super) fn write(
        self: &Arc<Self>,
        method: &Method,
        route: &Route,
        query: &Query,
        body: &Value,
    ) -> Result<Value, Refusal> {
        let dry_run = query.contains_key("dryRun")
            || !body.list("/dryRun").is_empty()
            || !body.list("/deleteOptions/dryRun").is_empty();
        match (method.as_str(), route.subresource.as_str()) {
            ("POST", "") => self.create(route, body, dry_run),
            ("POST", "eviction") => self.delete(route, body.at("/deleteOptions"), dry_run),
            ("DELETE", "") => self.delete(route, body, dry_run),
            ("PATCH", "" | "status") => self.patch(route, body, dry_run),
            _ => Err((405, "a recording does not take this request".into())),
        }
    }

    fn create(
        self: &Arc<Self>,
        route: &Route,
        body: &Value,
        dry_run: bool,
    ) -> Result<Value, Refusal> {
        let (mut state, mut object) = (self.state.lock(), body.clone());
        let metadata = object.get_mut("metadata").and_then(Value::as_object_mut);
        metadata
            .ok_or((400, "the object has no metadata".to_owned()))?
            .extend([
                ("namespace".into(), json!(route.namespace)),
                ("uid".into(), json!(format!("{:032x}", fastrand::u128(..)))),
                ("creationTimestamp".into(), json!(self.clock.now())),
            ]);
        let key = state.objects.key_of(&object);
        if state.objects.find(&key).is_some() {
            return Err((409, format!("{} \"{}\" already exists", key.0, key.2)));
        }
        let outcome = match route.resource.kind.as_str() {
            "Event" => None,
            _ => self.outcome_of(&state, route, |outcome| outcome.follows_from(&object))?,
        };
        if dry_run {
            return Ok(object);
        }
        self.play(&mut state, outcome);
        Ok(state.objects.put(object))
    }

    fn delete(
        self: &Arc<Self>,
        route: &Route,
        options: &Value,
        dry_run: bool,
    ) -> Result<Value, Refusal> {
        let mut state = self.state.lock();
        let object = state.objects.get(route)?;
        for field in ["uid", "resourceVersion"] {
            let expected = options.at("/preconditions").get(field);
            if expected.is_some_and(|expected| Some(expected) != object.at("/metadata").get(field))
            {
                return Err(conflict(route));
            }
        }
        if route.subresource == "eviction" && is_held_by_budget(&state, &object) {
            return Err((
                429,
                "Cannot evict pod as it would violate the pod's disruption budget.".into(),
            ));
        }
        let outcome = self.outcome_of(&state, route, |outcome| {
            outcome.evicted.as_ref() == Some(&route.name)
        })?;
        if !dry_run {
            state.objects.remove(&object);
            self.play(&mut state, outcome);
        }
        Ok(json!({"kind": "Status", "status": "Success"}))
    }

    fn patch(
        self: &Arc<Self>,
        route: &Route,
        operations: &Value,
        dry_run: bool,
    ) -> Result<Value, Refusal> {
        let mut state = self.state.lock();
        let before = state.objects.get(route)?;
        let mut after = before.clone();
        let patch =
            json_patch::Patch::deserialize(operations).map_err(|error| (400, error.to_string()))?;
        json_patch::patch(&mut after, &patch).map_err(|error| (422, error.to_string()))?;
        if after.at("/metadata/resourceVersion") != before.at("/metadata/resourceVersion") {
            return Err(conflict(route));
        }
        let mut outcome = None;
        if content(&after) != content(&before) {
            outcome = self.outcome_of(&state, route, |outcome| outcome.follows_from(&after))?;
            if let Some(generation) = after.pointer_mut("/metadata/generation") {
                *generation = generation.as_i64().unwrap_or(0).saturating_add(1).into();
            }
        }
        if dry_run {
            return Ok(after);
        }
        self.play(&mut state, outcome);
        Ok(state.objects.put(after))
    }
}

fn is_held_by_budget(state: &State, pod: &Value) -> bool {
    let labels = k8s::typed(pod.at("/metadata/labels")).unwrap_or_default();
    let keys = state
        .objects
        .keys_in(pod.text("/metadata/namespace"))
        .into_iter();
    let mut budgets = keys
        .filter(|key| key.0 == "poddisruptionbudgets.policy")
        .filter_map(|key| state.objects.find(&key));
    pod.holds("Ready")
        && budgets.any(|budget| {
            budget.int("/status/disruptionsAllowed") == Some(0)
                && k8s::typed(budget.at("/spec/selector"))
                    .is_some_and(|it| k8s::selector::selects(&it, &labels))
        })
}

fn conflict(route: &Route) -> Refusal {
    let object = format!("{} \"{}\"", route.resource.plural_with_group(), route.name);
    (
        409,
        format!("Operation cannot be fulfilled on {object}: the object has been modified"),
    )
}
