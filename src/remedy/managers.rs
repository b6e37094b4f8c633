//! Finds the Helm release, Argo CD Application or Flux object that owns an object, and what owns that in turn.

use serde_json::Value;

use super::reading::get;
use crate::actions::Write;
use crate::actions::gitops::{Manager, Mark, marks, sync};
use crate::cluster::{Reader, Selector};
use crate::incident::Target;

const MAX_DEPTH: usize = 5;
const ARGO_NAMESPACE: &str = "argocd";

pub async fn of(reader: &Reader, object: &Value, write: &Write) -> Vec<Manager> {
    let fields = write.essential_fields();
    let paths: Vec<&str> = fields.iter().map(|field| field.path.as_str()).collect();
    let mut managers = Vec::new();
    for mark in marks(object) {
        let Some(owner) = find(reader, &mark, object).await else {
            let is_guess = matches!(mark, Mark::Application { is_guess: true, .. });
            managers.extend((!is_guess).then(|| Manager::marked(&mark)));
            continue;
        };
        let source = match sync::source_of(&owner) {
            Some(source) => get(reader, &source).await.ok(),
            None => None,
        };
        managers.extend(Manager::of(
            &chain(reader, owner).await,
            source.as_ref(),
            object,
            &paths,
        ));
    }
    // A chart that Argo CD renders keeps Helm's labels.
    if managers.iter().any(|it| it.applies_git) {
        managers.retain(|it| it.applies_git);
    }
    managers
}

async fn chain(reader: &Reader, owner: Value) -> Vec<Value> {
    let mut chain = vec![owner];
    while let Some(child) = chain.last().filter(|_| chain.len() < MAX_DEPTH) {
        let mut parent = None;
        // An ApplicationSet comes last among the marks, and has the last word.
        for mark in marks(child).iter().rev() {
            if parent.is_none() {
                parent = find(reader, mark, child).await;
            }
        }
        // A root often manages itself.
        match parent.filter(|parent| {
            chain
                .iter()
                .all(|known| Target::of(known) != Target::of(parent))
        }) {
            Some(parent) => chain.push(parent),
            None => break,
        }
    }
    chain
}

async fn find(reader: &Reader, mark: &Mark, object: &Value) -> Option<Value> {
    match mark {
        Mark::Helm { .. } | Mark::Other(_) => None,
        Mark::Object(owner) => get(reader, owner).await.ok(),
        Mark::Application { name, .. } => {
            let named = Selector::fields(format!("metadata.name={}", name.name));
            let namespace = Some(name.namespace.as_str()).filter(|it| !it.is_empty());
            let found = match reader.list(&name.api_kind(), namespace, &named).await {
                Err(error) if error.is_forbidden() => {
                    reader
                        .list(&name.api_kind(), Some(ARGO_NAMESPACE), &named)
                        .await
                }
                listed => listed,
            };
            found
                .ok()?
                .into_iter()
                .find(|application| sync::lists(application, object))
        }
    }
}
