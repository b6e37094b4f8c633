//! What tools read through. It keeps them within the scope, and cleans every object.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::try_join_all;
use jiff::Timestamp;
use serde_json::Value;

use super::{Arguments, Failure};
use crate::cluster::{Reader, Scope, Selector};
use crate::config;
use crate::incident::Target;
use crate::telemetry::{Labels, Telemetry, Window};
use crate::text;

/// The labels in which metrics and logs name a Kubernetes namespace.
const NAMESPACE_LABELS: [&str; 4] = [
    "namespace",
    "exported_namespace",
    "k8s_namespace_name",
    "kubernetes_namespace",
];
const USUAL_LOOKBACK: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub(super) struct Sources {
    pub reader: Reader,
    pub scope: Scope,
    pub telemetry: Telemetry,
}

/// The configured telemetry, with this cluster as the way to any source that is named as a Service.
pub fn connect_telemetry(settings: &config::Telemetry, reader: Reader) -> Telemetry {
    let proxy = move |path: String| {
        let reader = reader.clone();
        async move {
            reader
                .get_path(&path)
                .await
                .map_err(|error| (error.status(), error.message()))
        }
        .boxed()
    };
    Telemetry::new(settings, Arc::new(proxy))
}

pub(super) fn cleaned(mut objects: Vec<Value>) -> Vec<Value> {
    objects.iter_mut().for_each(text::clean_object);
    objects
}

impl Sources {
    /// The call's namespace, or the scope's when it has only one. Empty means the whole scope.
    pub fn namespace(&self, arguments: Arguments) -> Result<String, Failure> {
        Ok(
            match (
                arguments.optional("namespace")?,
                self.scope.parts().as_slice(),
            ) {
                (Some(given), _) => given,
                (None, [Some(only)]) => (*only).to_owned(),
                (None, _) => String::new(),
            },
        )
    }

    pub fn admit(&self, namespace: &str) -> Result<(), Failure> {
        match self.scope.contains(namespace) {
            true => Ok(()),
            false => Err(Failure::OutOfScope {
                namespace: namespace.to_owned(),
                scope: self.scope.clone(),
            }),
        }
    }

    /// Whether a series or a stream names no namespace, or one within the scope.
    pub fn admits_labels(&self, labels: &Labels) -> bool {
        let mut named = NAMESPACE_LABELS
            .iter()
            .filter_map(|label| labels.get(*label))
            .peekable();
        named.peek().is_none() || named.any(|namespace| self.scope.contains(namespace))
    }

    /// `in namespace shop`, for a sentence about a list.
    pub fn place(&self, namespace: &str) -> String {
        match namespace {
            "" => format!("in {}", self.scope),
            namespace => format!("in namespace {namespace}"),
        }
    }

    pub async fn get(&self, kind: &str, namespace: &str, name: &str) -> Result<Value, Failure> {
        let resource = self.reader.resource(kind).await?;
        if resource.namespaced {
            self.admit(namespace)?;
        }
        match self.reader.get(kind, namespace, name).await {
            Ok(mut object) => {
                text::clean_object(&mut object);
                Ok(object)
            }
            Err(error) if error.is_not_found() => {
                let place = if resource.namespaced {
                    self.place(namespace)
                } else {
                    "in the cluster".into()
                };
                Err(Failure::Absent(format!(
                    "{}/{name} does not exist {place}",
                    resource.kind
                )))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// The object that the `workload` argument names.
    pub async fn workload(&self, arguments: Arguments<'_>) -> Result<Value, Failure> {
        let target = arguments.target("workload", &self.namespace(arguments)?)?;
        let usage =
            || Failure::Usage("give `workload` as Kind/name, such as Deployment/web".into());
        self.fetch(&target.ok_or_else(usage)?).await
    }

    pub async fn fetch(&self, target: &Target) -> Result<Value, Failure> {
        self.get(&target.kind, &target.namespace, &target.name)
            .await
    }

    pub async fn list(
        &self,
        kind: &str,
        namespace: &str,
        selector: &Selector,
    ) -> Result<Vec<Value>, Failure> {
        self.list_raw(kind, namespace, selector).await.map(cleaned)
    }

    /// For a tool that keeps few of many objects, and passes those to [`cleaned`] itself.
    pub async fn list_raw(
        &self,
        kind: &str,
        namespace: &str,
        selector: &Selector,
    ) -> Result<Vec<Value>, Failure> {
        let parts = if !self.reader.resource(kind).await?.namespaced {
            vec![None]
        } else if namespace.is_empty() {
            self.scope.parts()
        } else {
            self.admit(namespace)?;
            vec![Some(namespace)]
        };
        let lists = parts
            .into_iter()
            .map(|part| self.reader.list(kind, part, selector));
        Ok(try_join_all(lists).await?.into_iter().flatten().collect())
    }

    /// `6m ago`.
    pub fn ago(&self, time: Option<Timestamp>) -> String {
        let Some(time) = time else {
            return "at an unknown time".into();
        };
        let elapsed = self
            .reader
            .now()
            .duration_since(time)
            .try_into()
            .unwrap_or_default();
        format!("{} ago", text::span(elapsed))
    }

    /// The time that the `since` argument asks for, and its length in words.
    pub fn lookback(&self, arguments: Arguments) -> Result<(Window, String), Failure> {
        let length = arguments
            .span("since", Window::LONGEST)?
            .unwrap_or(USUAL_LOOKBACK);
        Ok((self.window(length), text::span(length)))
    }

    pub fn window(&self, length: Duration) -> Window {
        // Windows are in whole seconds, and the newest sample must fall inside.
        Window::ending(Timestamp::now() + Duration::from_secs(1), length)
    }
}
