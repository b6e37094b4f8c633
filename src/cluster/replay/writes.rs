//! Writes against a recording: the preconditions of a real server, then a recorded outcome.

use std::sync::Arc;

use http::Method;
use serde_json::{Value, json};

use super::{Query, Refusal, Route, Server, patch};
use crate::text::Json;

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
            ("POST", "") if route.resource.kind == "Event" => {
                Ok(self.post_event(route, body, dry_run))
            }
            ("POST", "eviction") => self.delete(route, body.at("/deleteOptions"), dry_run),
            ("DELETE", "") => self.delete(route, body, dry_run),
            ("PATCH", "") => self.patch(route, body.list(""), dry_run),
            _ => Err((405, "a recording does not take this request".into())),
        }
    }

    fn post_event(&self, route: &Route, body: &Value, dry_run: bool) -> Value {
        let mut state = self.state.lock();
        let name = match body.text("/metadata/name") {
            "" => format!(
                "{}{:08x}",
                body.text("/metadata/generateName"),
                fastrand::u32(..)
            ),
            name => name.to_owned(),
        };
        let mut metadata = body
            .at("/metadata")
            .as_object()
            .cloned()
            .unwrap_or_default();
        metadata.extend([
            ("name".into(), json!(name)),
            ("namespace".into(), json!(route.namespace)),
            ("creationTimestamp".into(), json!(self.clock.now())),
        ]);
        let mut event = body.as_object().cloned().unwrap_or_default();
        event.extend([
            ("apiVersion".into(), json!("v1")),
            ("kind".into(), json!("Event")),
            ("metadata".into(), metadata.into()),
        ]);
        if dry_run {
            event.into()
        } else {
            state.objects.put(event.into())
        }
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
        operations: &[Value],
        dry_run: bool,
    ) -> Result<Value, Refusal> {
        let mut state = self.state.lock();
        let before = state.objects.get(route)?;
        let mut after = before.clone();
        patch::apply(&mut after, operations).map_err(|problem| (422, problem))?;
        if after.at("/metadata/resourceVersion") != before.at("/metadata/resourceVersion") {
            return Err(conflict(route));
        }
        let mut outcome = None;
        if after.at("/spec") != before.at("/spec") {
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

fn conflict(route: &Route) -> Refusal {
    let object = format!("{} \"{}\"", route.resource.plural_with_group(), route.name);
    (
        409,
        format!("Operation cannot be fulfilled on {object}: the object has been modified"),
    )
}
