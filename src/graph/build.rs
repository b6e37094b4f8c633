//! From objects to edges, in time that grows with their number and not with its square.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;

use super::{Call, Graph, Relation, Source, Workload};
use crate::k8s::core::{PodSpec, PodTemplateSpec, Service};
use crate::k8s::networking::Ingress;
use crate::k8s::{Destination, Meta, Origin, References, Target, items, text};
use crate::logs::Address;

/// What the graph needs of anything that runs pods.
pub struct Runner {
    pub target: Target,
    pub owner: Option<Target>,
    pub created: Option<Timestamp>,
    pub is_running: bool,
    pub labels: BTreeMap<String, String>,
    pub references: References,
}

impl Runner {
    pub fn new(
        object: &impl Meta,
        template: Option<&PodTemplateSpec>,
        running: Option<i32>,
    ) -> Self {
        let labels = template.and_then(|it| it.metadata.as_ref()?.labels.clone());
        let spec = template.and_then(|it| it.spec.as_ref());
        Self::of_spec(object, labels.unwrap_or_default(), spec, running > Some(0))
    }

    pub fn of_spec(
        object: &impl Meta,
        labels: BTreeMap<String, String>,
        spec: Option<&PodSpec>,
        is_running: bool,
    ) -> Self {
        Self {
            target: object.target(),
            owner: object
                .controller()
                .map(|owner| owner.target(object.namespace())),
            created: object.created(),
            is_running,
            labels,
            references: spec.map(References::of).unwrap_or_default(),
        }
    }
}

impl Graph {
    /// The Services and workloads of one namespace.
    pub(super) fn add_services(&mut self, services: &[Service], runners: &[Runner]) {
        let mut by_label: HashMap<_, Vec<&Runner>> = HashMap::new();
        for runner in runners {
            runner
                .labels
                .iter()
                .for_each(|label| by_label.entry(label).or_default().push(runner));
        }
        for (service, spec) in services
            .iter()
            .filter_map(|it| Some((it.target(), it.spec.as_ref()?)))
        {
            // A selector may also name one pod of a StatefulSet, by a label that no template has.
            let wanted = spec
                .selector
                .iter()
                .flatten()
                .filter(|(key, _)| !is_set_on_pods(key));
            let fewest = wanted
                .clone()
                .map(|label| by_label.get(&label).map_or(&[][..], Vec::as_slice))
                .min_by_key(|it| it.len());
            for runner in fewest.unwrap_or_default() {
                if wanted
                    .clone()
                    .all(|(key, value)| runner.labels.get(key) == Some(value))
                {
                    self.add(
                        &service,
                        Relation::Selects,
                        &runner.target,
                        Source::Spec,
                        "selector",
                    );
                }
            }
            let alias = Address {
                host: text(&spec.external_name).to_owned(),
                port: None,
            };
            if let Some(real) = self
                .resolve(&alias, &service.namespace)
                .filter(|_| alias.host.contains(".svc"))
            {
                self.add(
                    &service,
                    Relation::RoutesTo,
                    &real,
                    Source::Spec,
                    "externalName",
                );
            }
            self.by_ip
                .insert(text(&spec.cluster_ip).to_owned(), service.clone());
            self.services.insert(
                service,
                items(&spec.ports).iter().map(|it| it.port).collect(),
            );
        }
    }

    pub(super) fn add_ingress(&mut self, ingress: &Ingress) {
        let Some(spec) = &ingress.spec else { return };
        let paths = items(&spec.rules)
            .iter()
            .flat_map(|rule| &rule.http)
            .flat_map(|http| &http.paths);
        let backends = paths.map(|path| (&path.backend, text(&path.path)));
        for (backend, path) in backends.chain(
            spec.default_backend
                .iter()
                .map(|it| (it, "default backend")),
        ) {
            if let Some(service) = &backend.service {
                let service = Target::new(ingress.namespace(), "Service", &service.name);
                self.add(
                    &ingress.target(),
                    Relation::RoutesTo,
                    &service,
                    Source::Spec,
                    path,
                );
            }
        }
    }

    /// After the Services of every namespace that it may call.
    pub(super) fn add_runner(
        &mut self,
        runner: &Runner,
        config_maps: &HashMap<Target, Box<[Destination]>>,
    ) {
        let (target, namespace) = (&runner.target, &runner.target.namespace);
        let mut settings: Vec<_> = runner
            .references
            .destinations
            .iter()
            .map(|it| (it, None))
            .collect();
        for mount in &runner.references.mounts {
            let mounted = Target::new(namespace, mount.kind, &mount.name);
            self.add(target, Relation::Mounts, &mounted, Source::Spec, "");
            let is_used = |it: &&Destination| match (&mount.key, &it.origin) {
                (Some(used), Origin::Key { key, .. }) => used == key,
                _ => true,
            };
            let held = config_maps
                .get(&mounted)
                .into_iter()
                .flatten()
                .filter(is_used);
            settings.extend(held.map(|it| (it, Some(mounted.clone()))));
        }
        let call = |(destination, config_map): (&Destination, _)| Call {
            service: self.resolve(&destination.address, namespace),
            destination: destination.clone(),
            config_map,
        };
        let calls: Vec<Call> = settings.into_iter().map(call).collect();
        for call in &calls {
            if let Some(service) = &call.service {
                self.add(
                    target,
                    Relation::Calls,
                    service,
                    Source::Spec,
                    &call.place(),
                );
            }
        }
        if let Some(owner) = &runner.owner {
            self.add(owner, Relation::Owns, target, Source::Spec, "");
        }
        let workload = Workload {
            created: runner.created,
            is_running: runner.is_running,
            calls,
        };
        self.workloads.insert(target.clone(), workload);
    }
}

fn is_set_on_pods(label: &str) -> bool {
    label.ends_with("/pod-name")
        || label.ends_with("/pod-index")
        || label.ends_with("template-hash")
}

impl Call {
    /// Such as `env REDIS_URL`.
    pub fn place(&self) -> String {
        match (&self.destination.origin, &self.config_map) {
            (Origin::Env { name, .. }, _) => format!("env {name}"),
            (Origin::Command { .. }, _) => "its command".to_owned(),
            (Origin::Key { key, .. }, Some(map)) => format!("{key} in {map}"),
            (Origin::Key { key, .. }, None) => key.to_string(),
        }
    }
}
