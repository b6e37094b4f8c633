//! The addresses that a workload is set to call, and what its log says of them.

use futures::future::join_all;

use crate::diagnose::StepResult;
use crate::diagnose::prelude::*;
use crate::k8s::core::{ConfigMap, Service};
use crate::k8s::wiring::{Services, mounted_destinations};
use crate::k8s::{Destination, Origin, References, destinations_in, slim};
use crate::logs::ErrorLine;
use crate::tools::GetLogs;

const MOST_CONFIG_MAPS: usize = 8;
const MOST_CONTAINERS: usize = 2;
const MOST_NAMESPACES: usize = 4;

pub struct Setting {
    pub destination: Destination,
    /// Where it is, if not in the workload's own spec.
    pub config_map: Option<StepResult<ConfigMap>>,
}

/// Whether the workload fails in a way that a call that goes nowhere could bring about.
pub fn may_be_miswired(cx: &WorkloadContext<'_>) -> bool {
    use IncidentKind::{Alert, LogErrors, Miswired};
    let runs_and_fails = |pod| {
        Container::all_of(pod).any(|one| one.has_run() && one.last_exit_reason() != "OOMKilled")
    };
    cx.failing_pod().is_some_and(runs_and_fails)
        || cx.inquiry.is_reported(&[Miswired, Alert, LogErrors])
        || cx.inquiry.is_followed()
}

pub async fn read(cx: &WorkloadContext<'_>) -> Vec<Setting> {
    let references = cx.template().map(References::of).unwrap_or_default();
    let mounts = references
        .mounts
        .iter()
        .filter(|mount| mount.kind == "ConfigMap")
        .take(MOST_CONFIG_MAPS);
    let reads: Vec<_> = mounts
        .clone()
        .map(|mount| {
            cx.inquiry
                .get::<ConfigMap>(&cx.target.namespace, &mount.name)
        })
        .collect();
    let own = references.destinations.iter().map(|it| Setting {
        destination: it.clone(),
        config_map: None,
    });
    let mut settings: Vec<Setting> = own.collect();
    for (mount, map) in mounts.zip(join_all(reads).await) {
        let data = map
            .value()
            .into_iter()
            .flat_map(|map| map.data.iter().flatten());
        let held = destinations_in(data.map(|(key, value)| (key.as_str(), value.as_str())));
        settings.extend(mounted_destinations(mount, &held).map(|it| Setting {
            destination: it.clone(),
            config_map: Some(map.clone()),
        }));
    }
    let aliases = || {
        cx.template()
            .into_iter()
            .flat_map(|spec| items(&spec.host_aliases))
            .flat_map(|alias| items(&alias.hostnames))
    };
    settings.retain(|setting| aliases().all(|alias| *alias != setting.destination.address.host));
    settings
}

impl Setting {
    /// Such as `REDIS_ADDR of Deployment/cart`.
    pub fn place(&self, workload: &Target) -> String {
        match (&self.destination.origin, self.holder()) {
            (Origin::Key { key, .. }, Some(map)) => {
                format!("{key} in {map}, which {workload} reads,")
            }
            (Origin::Env { name, .. } | Origin::Key { key: name, .. }, _) => {
                format!("{name} of {workload}")
            }
            (Origin::Command { .. }, _) => format!("The command of {workload}"),
        }
    }

    pub fn holder(&self) -> Option<Target> {
        Some(self.config_map.as_ref()?.value()?.target())
    }

    pub fn cite(&self, cx: &WorkloadContext<'_>) -> Option<Evidence> {
        Some(match &self.destination.origin {
            Origin::Env {
                container, name, ..
            } => cx.cite(Field::Container(container, Part::Env(name))),
            Origin::Command { container } => {
                let mut fields = [Part::Args, Part::Command]
                    .map(|part| Field::Container(container, part))
                    .into_iter();
                cx.cite(fields.find(|field| cx.seen.shows(*field))?)
            }
            Origin::Key { key, .. } => {
                let map = self.config_map.as_ref()?;
                let mut lines = map.value()?.data.as_ref()?.get(&**key)?.lines();
                map.cite(Field::KeyLine(
                    key,
                    lines.position(|line| line.contains(&self.destination.address.host))?,
                ))
            }
        })
    }
}

/// The Services of the namespaces that the settings name, as far as they could be read.
pub struct Directory {
    lists: Vec<StepResult<Vec<Service>>>,
    records: Vec<(Target, slim::Service)>,
}

impl Directory {
    /// Nothing if those of the workload's own namespace could not be read. An empty name adds the whole scope.
    pub async fn read(
        cx: &WorkloadContext<'_>,
        settings: &[Setting],
        also: Option<&str>,
    ) -> Option<Self> {
        let own = cx.target.namespace.as_str();
        let addresses = settings.iter().map(|setting| &setting.destination.address);
        let named = addresses
            .filter(|address| address.host.contains(".svc"))
            .filter_map(|address| Some(address.service(own)?.1));
        let mut namespaces = vec![own];
        for namespace in also.into_iter().chain(named) {
            if !namespaces.contains(&namespace)
                && namespaces.len() < MOST_NAMESPACES
                && cx.inquiry.sources().admit(namespace).is_ok()
            {
                namespaces.push(namespace);
            }
        }
        let reads: Vec<_> = namespaces
            .into_iter()
            .map(|namespace| cx.inquiry.list::<Service>(namespace))
            .collect();
        let lists = join_all(reads).await;
        lists.first()?.value()?;
        let records = lists
            .iter()
            .flat_map(StepResult::items)
            .map(|it| (it.target(), slim::Service::of(it)))
            .collect();
        Some(Self { lists, records })
    }

    pub fn services(&self) -> Services<'_> {
        let records = self.records.iter();
        records
            .map(|(target, service)| ((target.namespace.as_str(), target.name.as_str()), service))
            .collect()
    }

    pub fn cite(&self, service: &Target) -> Option<Evidence> {
        self.lists.iter().find_map(|list| {
            let listed = list.items().iter().find(|it| it.target() == *service)?;
            Some(list.cite_of(&listed.metadata, Field::Summary))
        })
    }
}

/// The latest error that passes the test, in the log of the pod that fails or else of one that is Ready.
pub async fn logged(
    cx: &WorkloadContext<'_>,
    test: impl Fn(&ErrorLine) -> bool,
) -> Option<Evidence> {
    let pod = cx.failing_pod().or(cx.healthy_pods().next())?;
    let health = |one: &Container<'_>| one.health(cx.inquiry.moment());
    let mut containers: Vec<_> = Container::all_of(pod)
        .filter(|one| {
            one.has_run() && (one.role != Role::Init || health(one) >= ContainerHealth::Unready)
        })
        .collect();
    containers.sort_by_key(|one| (std::cmp::Reverse(health(one)), one.role != Role::Main));
    for container in containers.iter().take(MOST_CONTAINERS) {
        let has_crashed = health(container) == ContainerHealth::Failing && container.restarts() > 0;
        for previous in [false, true]
            .into_iter()
            .filter(|previous| !previous || has_crashed)
        {
            let call = GetLogs {
                container: Some(container.name().to_owned()),
                previous,
                ..GetLogs::new(pod.namespace(), pod.name())
            };
            let log = cx.inquiry.ask(call).await;
            let errors = log.value().into_iter().flat_map(|log| &log.read.errors);
            if let Some(found) = errors
                .filter(|it| test(&it.error))
                .max_by_key(|it| it.last().line)
            {
                return Some(log.cite(Field::Log(&found.error.line)));
            }
        }
    }
    None
}
