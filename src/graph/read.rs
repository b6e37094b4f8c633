//! Reads a namespace, and the few others that it calls, into a graph.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures::future::join_all;
use parking_lot::Mutex;

use super::Graph;
use super::build::Runner;
use super::route::HttpRoute;
use crate::cluster::{Error, Reader, Selector, Typed};
use crate::k8s::apps::{DaemonSet, Deployment, ReplicaSet, StatefulSet};
use crate::k8s::batch::{CronJob, Job};
use crate::k8s::core::{ConfigMap, Pod, Service};
use crate::k8s::networking::Ingress;
use crate::k8s::slim::Kind;
use crate::k8s::{Destination, Meta, Target, destinations_in};

const MOST_OTHER_NAMESPACES: usize = 3;
/// With more ConfigMaps in use, one list is cheaper than a request for each.
const MOST_SINGLE_READS: usize = 24;
/// The pods that no built-in controller made, so that the rest need not be listed.
const OTHER_PODS: &str = "!pod-template-hash,!controller-revision-hash,!job-name";
/// A name such as `example.com` reads like a Service in a namespace.
const PUBLIC_ENDINGS: [&str; 8] = ["com", "org", "net", "io", "ai", "co", "local", "internal"];

struct Reading<'a> {
    reader: &'a Reader,
    unread: Mutex<Vec<(String, Error)>>,
}

struct Namespace {
    runners: Vec<Runner>,
    services: Arc<Vec<Service>>,
    ingresses: Arc<Vec<Ingress>>,
    routes: Arc<Vec<HttpRoute>>,
    config_maps: HashMap<Target, Box<[Destination]>>,
}

impl Graph {
    /// The edges that specs show. Callers in other namespaces are not looked for.
    pub async fn read(reader: &Reader, namespace: &str) -> Self {
        Self::read_within(reader, namespace, &|_| true).await
    }

    /// The same, reading only those other namespaces that are admitted.
    pub async fn read_within(
        reader: &Reader,
        namespace: &str,
        admits: &(dyn Fn(&str) -> bool + Sync),
    ) -> Self {
        let reading = Reading {
            reader,
            unread: Mutex::default(),
        };
        let own = reading.namespace(namespace).await;
        let settings = own
            .runners
            .iter()
            .flat_map(|runner| &runner.references.destinations);
        let called: BTreeSet<&str> = settings
            .chain(own.config_maps.values().flatten())
            .filter_map(|it| Some(it.address.service(namespace)?.1))
            .filter(|other| *other != namespace && !PUBLIC_ENDINGS.contains(other) && admits(other))
            .filter(|other| own.services.iter().all(|service| service.name() != *other))
            .collect();
        let unread = reading.unread.lock().clone();
        // Another namespace may well be none of ours to read.
        let others = called.into_iter().take(MOST_OTHER_NAMESPACES);
        let others: Vec<_> = others.map(|other| reading.namespace(other)).collect();
        let others = join_all(others).await;

        let known = unread
            .iter()
            .all(|(what, _)| !what.contains("Service"))
            .then(|| namespace.to_owned());
        let mut graph = Self {
            unread,
            known,
            ..Self::default()
        };
        let all = || [&own].into_iter().chain(&others);
        all().for_each(|it| graph.add_services(&it.services, &it.runners));
        for part in all() {
            part.runners
                .iter()
                .for_each(|runner| graph.add_runner(runner, &part.config_maps));
            part.ingresses
                .iter()
                .for_each(|ingress| graph.add_ingress(ingress));
            part.routes.iter().for_each(|route| graph.add_route(route));
        }
        graph
    }
}

impl Reading<'_> {
    async fn list<K: Typed>(&self, namespace: &str, selector: Selector) -> Arc<Vec<K>> {
        let listed = self.reader.list_as(Some(namespace), &selector).await;
        listed.unwrap_or_else(|error| {
            // Most clusters have no such kind, and many roles do not name it.
            if !(K::KIND == "HTTPRoute" && matches!(error.status(), Some(403 | 404))) {
                self.unread
                    .lock()
                    .push((format!("The {} list", K::KIND), error));
            }
            Arc::default()
        })
    }

    async fn namespace(&self, name: &str) -> Namespace {
        let all = Selector::default;
        let workloads = async {
            let runners = self.runners(name).await;
            let config_maps = self.config_maps(name, &runners).await;
            (runners, config_maps)
        };
        let ((runners, config_maps), services, ingresses, routes) = tokio::join!(
            workloads,
            self.list(name, all()),
            self.list(name, all()),
            self.list(name, all())
        );
        Namespace {
            runners,
            services,
            ingresses,
            routes,
            config_maps,
        }
    }

    async fn runners(&self, namespace: &str) -> Vec<Runner> {
        let all = Selector::default;
        let (deployments, sets, daemons, jobs, crons, mut runners) = tokio::join!(
            self.list::<Deployment>(namespace, all()),
            self.list::<StatefulSet>(namespace, all()),
            self.list::<DaemonSet>(namespace, all()),
            self.list::<Job>(namespace, all()),
            self.list::<CronJob>(namespace, all()),
            self.other_runners(namespace),
        );
        macro_rules! add {
            ($objects:expr, |$spec:ident| $template:expr, |$status:ident| $running:expr) => {
                runners.extend($objects.iter().map(|object| {
                    let template = object.spec.as_ref().and_then(|$spec| $template);
                    Runner::new(
                        object,
                        template,
                        object.status.as_ref().and_then(|$status| $running),
                    )
                }))
            };
        }
        add!(deployments, |spec| Some(&spec.template), |status| status
            .replicas);
        add!(sets, |spec| Some(&spec.template), |status| Some(
            status.replicas
        ));
        add!(daemons, |spec| Some(&spec.template), |status| Some(
            status.current_number_scheduled
        ));
        add!(jobs, |spec| Some(&spec.template), |status| status.active);
        add!(
            crons,
            |spec| spec.job_template.spec.as_ref().map(|job| &job.template),
            |_status| None
        );
        runners
    }

    /// Bare pods, and custom controllers as one of their pods shows them.
    async fn other_runners(&self, namespace: &str) -> Vec<Runner> {
        let pods = self
            .list::<Pod>(namespace, Selector::labels(OTHER_PODS))
            .await;
        let mut owners = BTreeSet::new();
        let distinct = pods
            .iter()
            .filter(|pod| pod.controller().is_none_or(|it| owners.insert(it.name)));
        let reads: Vec<_> = distinct.map(|pod| self.runner_of(pod)).collect();
        join_all(reads).await.into_iter().flatten().collect()
    }

    async fn runner_of(&self, pod: &Pod) -> Option<Runner> {
        let (namespace, mut owner) = (pod.namespace(), pod.controller());
        if let Some(set) = owner
            .as_ref()
            .filter(|it| it.watched == Some(Kind::ReplicaSet))
        {
            owner = Some(
                self.reader
                    .get_as::<ReplicaSet>(namespace, &set.name)
                    .await
                    .ok()?
                    .controller()?,
            );
        }
        let is_running = pod
            .status
            .as_ref()
            .is_some_and(|it| it.phase.as_deref() == Some("Running"));
        let runner = Runner::of_spec(pod, pod.labels().clone(), pod.spec.as_ref(), is_running);
        match owner {
            Some(owner) if owner.watched.is_some() => None,
            Some(owner) => Some(Runner {
                target: owner.target(namespace),
                owner: None,
                ..runner
            }),
            None => Some(runner),
        }
    }

    async fn config_maps(
        &self,
        namespace: &str,
        runners: &[Runner],
    ) -> HashMap<Target, Box<[Destination]>> {
        let mounts = runners.iter().flat_map(|runner| &runner.references.mounts);
        let used: BTreeSet<&str> = mounts
            .filter(|mount| mount.kind == "ConfigMap" && &*mount.name != "kube-root-ca.crt")
            .map(|mount| &*mount.name)
            .collect();
        let addresses = |map: &ConfigMap| {
            let data = map
                .data
                .iter()
                .flatten()
                .map(|(key, value)| (key.as_str(), value.as_str()));
            (map.target(), destinations_in(data))
        };
        if used.len() > MOST_SINGLE_READS {
            let all = self.list::<ConfigMap>(namespace, Selector::default()).await;
            return all
                .iter()
                .filter(|map| used.contains(map.name()))
                .map(addresses)
                .collect();
        }
        let reads: Vec<_> = used
            .iter()
            .map(|name| self.reader.get_as::<ConfigMap>(namespace, name))
            .collect();
        let mut found = HashMap::new();
        for (name, read) in used.iter().zip(join_all(reads).await) {
            match read {
                Ok(map) => found.extend([addresses(&map)]),
                Err(error) if error.status() == Some(404) => {}
                Err(error) => self
                    .unread
                    .lock()
                    .push((format!("ConfigMap/{name}"), error)),
            }
        }
        found
    }
}
