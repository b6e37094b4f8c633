//! One slim record for every controller of pods.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::object::{conditions, count, labels, last_write, seconds};
use super::{Condition, Kind, Labels, Name, Pool, Seconds};
use crate::json::Json;
use crate::k8s::core::PodSpec;
use crate::k8s::{Owner, References, items, selector, template_pointer, text, typed};

const MAX_MENTIONED_NUMBERS: usize = 64;
const PORT_SETTINGS: [&str; 7] = [
    "-p",
    "--port",
    "--listen",
    "PORT",
    "HTTP_PORT",
    "LISTEN_PORT",
    "SERVER_PORT",
];

#[derive(Debug, PartialEq)]
pub struct Workload {
    pub desired: u32,
    /// How many pods it has made, and how many of those are ready or have the current template.
    pub made: u32,
    pub ready: u32,
    pub updated: u32,
    /// Paused or suspended.
    pub paused: bool,
    /// Whether its controller has seen the current spec.
    pub observed: bool,
    /// When its status last changed, as far as the object tells.
    pub progressed: Seconds,
    /// Only those that tell of trouble or of a Job's end.
    pub conditions: Box<[Condition]>,
    pub selector: Box<str>,
    pub template_labels: Labels,
    /// Numbers in its containers' commands and environment, any of which may be a port that it listens on.
    pub mentioned_numbers: Box<[u16]>,
    /// The port that a usual flag or variable tells it to listen on.
    pub configured_port: Option<u16>,
    /// Empty for a ReplicaSet of a Deployment and a Job of a CronJob, whose controllers have them.
    pub references: References,
    /// The names in its pods' hosts file.
    pub aliases: Box<[Name]>,
    /// Set if its pods do not ask the cluster's DNS.
    pub dns: Option<Box<Dns>>,
    /// The same for two workloads that run one program, whatever its version.
    pub program: u64,
    /// Its controller has not taken up its spec, although it has seen an earlier one or made no pod.
    pub ignored: bool,
    pub job: Option<Job>,
    pub schedule: Option<Schedule>,
}

/// Where pods look names up, other than in the cluster's DNS.
#[derive(Debug, PartialEq)]
pub enum Dns {
    /// The node's resolver, by `dnsPolicy: Default`.
    Node,
    /// The node's resolver, which `ClusterFirst` means on the host's network.
    HostNetwork,
    /// `dnsPolicy: None`.
    Own {
        nameservers: Vec<String>,
        searches: Vec<String>,
    },
}

impl Dns {
    pub fn of(spec: &PodSpec) -> Option<Self> {
        let config = spec.dns_config.as_ref();
        match text(&spec.dns_policy) {
            "Default" => Some(Self::Node),
            "" | "ClusterFirst" if spec.host_network == Some(true) => Some(Self::HostNetwork),
            "None" => Some(Self::Own {
                nameservers: items(&config?.nameservers).to_vec(),
                searches: items(&config?.searches).to_vec(),
            }),
            _ => None,
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Job {
    pub active: u32,
    pub failed: u32,
    pub succeeded: u32,
}

#[derive(Debug, PartialEq)]
pub struct Schedule {
    pub expression: Name,
    pub time_zone: Name,
    pub last_run: Option<Seconds>,
    pub last_success: Option<Seconds>,
    pub forbids_overlap: bool,
}

impl Workload {
    pub fn from_json(kind: Kind, object: &Value, pool: &mut Pool) -> Self {
        let status = |field: &str| count(object.at("/status"), field).unwrap_or(0);
        let replicas = count(object, "/spec/replicas").unwrap_or(1);
        let (desired, made, ready, updated) = match kind {
            Kind::DaemonSet => (
                status("/desiredNumberScheduled"),
                status("/currentNumberScheduled"),
                status("/numberReady"),
                status("/updatedNumberScheduled"),
            ),
            Kind::Job | Kind::CronJob => (1, 0, 0, 0),
            Kind::ReplicaSet => (
                replicas,
                status("/replicas"),
                status("/readyReplicas"),
                status("/replicas"),
            ),
            _ => (
                replicas,
                status("/replicas"),
                status("/readyReplicas"),
                status("/updatedReplicas"),
            ),
        };
        let template = object.at(template_pointer(kind.name()));
        let is_copy = Owner::of(object).is_some_and(|owner| owner.watched.is_some());
        let spec: Option<PodSpec> = if is_copy {
            None
        } else {
            typed(template.at("/spec"))
        };
        let condition_times = object
            .list("/status/conditions")
            .iter()
            .flat_map(|condition| {
                [
                    seconds(condition, "/lastUpdateTime"),
                    seconds(condition, "/lastTransitionTime"),
                ]
            });
        Self {
            desired,
            made,
            ready,
            updated,
            paused: object.flag("/spec/paused")
                || object.flag("/spec/suspend")
                || count(object, "/spec/parallelism") == Some(0),
            observed: object.int("/status/observedGeneration")
                >= object.int("/metadata/generation"),
            progressed: condition_times
                .chain([last_write(object, "status"), last_write(object, "scale")])
                .flatten()
                .max()
                .unwrap_or(0),
            conditions: conditions(object, pool, |name, holds| match name {
                "Progressing" => holds == Some(false),
                "ReplicaFailure" | "Failed" | "FailureTarget" | "Complete"
                | "SuccessCriteriaMet" => holds == Some(true),
                _ => false,
            }),
            selector: selector::text(object.at("/spec/selector")).into(),
            template_labels: labels(template.at("/metadata/labels"), pool),
            mentioned_numbers: words(template)
                .filter_map(port_in)
                .take(MAX_MENTIONED_NUMBERS)
                .collect(),
            configured_port: words(template).zip(words(template).skip(1)).find_map(
                |(setting, value)| port_in(value).filter(|_| PORT_SETTINGS.contains(&setting)),
            ),
            aliases: spec
                .iter()
                .flat_map(|spec| items(&spec.host_aliases))
                .flat_map(|alias| items(&alias.hostnames))
                .map(|host| pool.name(host))
                .collect(),
            references: spec.as_ref().map(References::of).unwrap_or_default(),
            dns: spec.as_ref().and_then(Dns::of).map(Box::new),
            program: program(template),
            ignored: match object.int("/status/observedGeneration") {
                Some(observed) => Some(observed) < object.int("/metadata/generation"),
                None => {
                    object.int("/metadata/generation").is_some()
                        && made == 0
                        && desired > 0
                        && kind != Kind::Job
                        && kind != Kind::CronJob
                }
            },
            job: (kind == Kind::Job).then(|| Job {
                active: status("/active"),
                failed: status("/failed"),
                succeeded: status("/succeeded"),
            }),
            schedule: (kind == Kind::CronJob).then(|| Schedule {
                expression: pool.name(object.text("/spec/schedule")),
                time_zone: pool.name(object.text("/spec/timeZone")),
                last_run: seconds(object, "/status/lastScheduleTime"),
                last_success: seconds(object, "/status/lastSuccessfulTime"),
                forbids_overlap: object.text("/spec/concurrencyPolicy") == "Forbid",
            }),
        }
    }

    /// Whether it is short of ready or current pods, or has more than it wants.
    pub fn is_unfinished(&self) -> bool {
        self.desired > 0
            && (self.ready < self.desired
                || self.updated < self.desired
                || self.made > self.desired)
    }

    pub fn job_success(&self) -> Option<&Condition> {
        self.condition(&["Complete", "SuccessCriteriaMet"])
    }

    pub fn job_failure(&self) -> Option<&Condition> {
        self.condition(&["Failed", "FailureTarget"])
    }

    /// The first of its conditions with one of these names.
    pub fn condition(&self, names: &[&str]) -> Option<&Condition> {
        self.conditions
            .iter()
            .find(|condition| names.contains(&&*condition.name))
    }
}

fn program(template: &Value) -> u64 {
    let main = template.at("/spec/containers/0");
    let image = main.text("/image").rsplit('/').next().unwrap_or_default();
    let mut hasher = DefaultHasher::new();
    (
        image.split([':', '@']).next(),
        main.at("/command"),
        main.at("/args"),
    )
        .hash(&mut hasher);
    hasher.finish()
}

/// The words of its containers' commands, arguments and environment, in order.
fn words(template: &Value) -> impl Iterator<Item = &str> {
    let texts = template
        .list("/spec/containers")
        .iter()
        .flat_map(|container| {
            let arguments = container
                .list("/command")
                .iter()
                .chain(container.list("/args"))
                .filter_map(Value::as_str);
            arguments.chain(
                container
                    .list("/env")
                    .iter()
                    .flat_map(|variable| [variable.text("/name"), variable.text("/value")]),
            )
        });
    // The port in `db:5432` is one that it calls.
    let is_call = |word: &&str| {
        word.rsplit_once(':').is_some_and(|(host, port)| {
            host.ends_with(|c: char| c.is_ascii_alphabetic())
                && !host.ends_with("localhost")
                && port.starts_with(|c: char| c.is_ascii_digit())
        })
    };
    let words = texts
        .flat_map(str::split_whitespace)
        .filter(move |word| !is_call(word))
        .flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)));
    words.filter(|word| !word.is_empty())
}

fn port_in(word: &str) -> Option<u16> {
    word.trim_start_matches(|c: char| !c.is_ascii_digit())
        .parse()
        .ok()
        .filter(|number| *number >= 20)
}
