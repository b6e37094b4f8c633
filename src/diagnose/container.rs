//! One container of a pod: its spec beside its status.

use std::fmt;

use jiff::Timestamp;
use serde_json::Value;

use super::objects::{condition, has_ended, holds, is_ready, scalar};
use super::reading::paths::is_under;
use super::reading::pattern;
use crate::text::Json;

#[derive(Clone, Copy)]
pub struct Container<'a> {
    pub pod: &'a Value,
    pub spec: &'a Value,
    pub status: &'a Value,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Init,
    Sidecar,
    Main,
}

/// How plainly a container is failing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distress {
    None,
    /// It has restarted, and has run well since.
    Past,
    /// It waits for its pod's volumes, network or init containers.
    Waiting,
    Unready,
    /// It cannot start, has exited, or is between two crashes.
    Failing,
}

/// A mount with the volume behind it.
pub struct Mount<'a> {
    pub mount: &'a Value,
    pub volume: &'a Value,
}

impl<'a> Container<'a> {
    /// In the order in which they start.
    pub fn all_of(pod: &'a Value) -> impl Iterator<Item = Self> {
        let group = move |specs: &str, statuses: &'static str, is_init: bool| {
            pod.list(specs).iter().map(move |spec| {
                let status = pod
                    .list(statuses)
                    .iter()
                    .find(|status| status.at("/name") == spec.at("/name"));
                let role = match (is_init, spec.text("/restartPolicy")) {
                    (true, "Always") => Role::Sidecar,
                    (true, _) => Role::Init,
                    (false, _) => Role::Main,
                };
                Self {
                    pod,
                    spec,
                    status: status.unwrap_or(&Value::Null),
                    role,
                }
            })
        };
        group(
            "/spec/initContainers",
            "/status/initContainerStatuses",
            true,
        )
        .chain(group(
            "/spec/containers",
            "/status/containerStatuses",
            false,
        ))
    }

    pub fn name(&self) -> &'a str {
        self.spec.text("/name")
    }

    pub fn restarts(&self) -> i64 {
        self.status.int("/restartCount").unwrap_or(0)
    }

    pub fn waiting_reason(&self) -> &'a str {
        self.status.text("/state/waiting/reason")
    }

    pub fn waiting_message(&self) -> &'a str {
        self.status.text("/state/waiting/message")
    }

    pub fn running_since(&self) -> Option<Timestamp> {
        self.status.time("/state/running/startedAt")
    }

    /// How the latest run that has ended did so. Null if none has.
    pub fn last_exit(&self) -> &'a Value {
        self.status
            .pointer("/state/terminated")
            .unwrap_or(self.status.at("/lastState/terminated"))
    }

    /// Whether Kubernetes starts it again even after a clean exit.
    pub fn must_keep_running(&self) -> bool {
        match self.role {
            Role::Init => false,
            Role::Sidecar => !has_ended(self.pod),
            Role::Main => matches!(self.pod.text("/spec/restartPolicy"), "Always" | ""),
        }
    }

    pub fn distress(&self, now: Timestamp) -> Distress {
        if let Some(since) = self.running_since() {
            // A crash loop is Running for as long as each run lasts, so one must outlive the last by far to count as well.
            let grace = self.last_run_seconds().saturating_mul(2).clamp(60, 3600);
            let is_young = now.duration_since(since).as_secs() < grace;
            let is_ready = self.status.flag("/ready") && self.role != Role::Init;
            return match self.restarts() {
                2.. if is_young => Distress::Failing,
                1 if is_young && !is_ready => Distress::Failing,
                _ if !is_ready => Distress::Unready,
                0 => Distress::None,
                _ => Distress::Past,
            };
        }
        match (
            self.status.int("/state/terminated/exitCode"),
            self.waiting_reason(),
        ) {
            (Some(0), _) if !self.must_keep_running() => Distress::None,
            // A sidecar is stopped when its pod ends.
            (Some(_), _) if self.role == Role::Sidecar && !self.must_keep_running() => {
                Distress::None
            }
            (None, "" | "ContainerCreating" | "PodInitializing")
                if self.last_exit().is_null()
                    || self.role == Role::Main && !holds(self.pod, "Initialized") =>
            {
                Distress::Waiting
            }
            _ => Distress::Failing,
        }
    }

    fn last_run_seconds(&self) -> i64 {
        let exit = self.last_exit();
        let run = exit
            .time("/startedAt")
            .filter(|start| start.as_second() > 0)
            .zip(exit.time("/finishedAt"));
        run.map_or(0, |(start, end)| end.duration_since(start).as_secs())
    }

    /// Whether a probe passed at some time after `moment`. Without a probe, Ready proves nothing.
    pub fn was_ready_after(&self, moment: Option<Timestamp>) -> bool {
        let changed = condition(self.pod, "Ready").time("/lastTransitionTime");
        let is_probed = self
            .spec
            .get("readinessProbe")
            .or(self.spec.get("startupProbe"))
            .is_some();
        is_probed
            && changed
                .zip(moment)
                .is_some_and(|(changed, moment)| changed.duration_since(moment).as_secs() > 1)
    }

    /// Whether the pod is much older than its failed runs and their longest back-off account for.
    pub fn ran_well_at_first(&self, now: Timestamp) -> bool {
        const LONGEST_BACK_OFF: i64 = 300;
        const MARGIN: i64 = 600;
        let Some(start) = self.pod.time("/status/startTime") else {
            return false;
        };
        match self.distress(now) {
            Distress::Failing
                if self.restarts() > 0
                    && matches!(self.waiting_reason(), "" | "CrashLoopBackOff") =>
            {
                let looping = (self.restarts() + 1)
                    .saturating_mul(self.last_run_seconds().saturating_add(LONGEST_BACK_OFF));
                now.duration_since(start).as_secs()
                    > looping.saturating_mul(2).saturating_add(MARGIN)
            }
            Distress::Unready => self.was_ready_after(
                start
                    .checked_add(jiff::SignedDuration::from_secs(MARGIN))
                    .ok(),
            ),
            _ => false,
        }
    }

    /// The command and its arguments as one text.
    pub fn command_line(&self) -> String {
        let words = self
            .spec
            .list("/command")
            .iter()
            .chain(self.spec.list("/args"));
        words
            .map(|word| word.text(""))
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub fn declared_ports(&self) -> impl Iterator<Item = i64> + use<'a> {
        self.spec
            .list("/ports")
            .iter()
            .filter_map(|port| port.int("/containerPort"))
    }

    /// The ports that the spec says the program serves.
    pub fn known_ports(&self) -> Vec<i64> {
        self.ports_apart_from(&Value::Null)
    }

    /// The same, without the word of one probe. What the program is told to listen on outranks what is only declared.
    pub fn ports_apart_from(&self, doubted: &Value) -> Vec<i64> {
        let command = self.command_line();
        let flags = pattern!(
            r"(?:^|\s)(?:-p|--?(?:http-|listen-|server\.)?port|--?listen|--?addr|--?bind)[ =](?:[0-9.]*:)?([0-9]{2,5})(?:\s|;|$)"
        );
        let in_command = flags
            .captures_iter(&command)
            .filter_map(|found| found.get(1)?.as_str().parse().ok());
        let is_port = |variable: &&Value| {
            matches!(
                variable.text("/name"),
                "PORT" | "HTTP_PORT" | "LISTEN_PORT" | "SERVER_PORT" | "APP_PORT"
            )
        };
        let in_env = self
            .spec
            .list("/env")
            .iter()
            .filter(is_port)
            .filter_map(|variable| variable.text("/value").parse().ok());
        let told: Vec<i64> = in_command.chain(in_env).collect();
        if !told.is_empty() && !doubted.is_null() {
            return told;
        }
        let probes =
            ["/readinessProbe", "/livenessProbe", "/startupProbe"].map(|probe| self.spec.at(probe));
        let handlers = probes
            .into_iter()
            .filter(|probe| !std::ptr::eq(*probe, doubted))
            .flat_map(|probe| {
                [
                    probe.at("/httpGet"),
                    probe.at("/tcpSocket"),
                    probe.at("/grpc"),
                ]
            });
        let probed = handlers.filter_map(|handler| self.port_number(handler.get("port")?));
        told.into_iter()
            .chain(self.declared_ports())
            .chain(probed)
            .collect()
    }

    /// The number of a port that is given by number or by name.
    pub fn port_number(&self, port: &Value) -> Option<i64> {
        let named = || {
            self.spec
                .list("/ports")
                .iter()
                .find(|declared| declared.at("/name") == port)?
                .int("/containerPort")
        };
        scalar(port).parse().ok().or_else(named)
    }

    pub fn mounts(&self) -> impl Iterator<Item = Mount<'a>> + use<'a> {
        let volumes = self.pod.list("/spec/volumes");
        self.spec
            .list("/volumeMounts")
            .iter()
            .filter_map(move |mount| {
                let volume = volumes
                    .iter()
                    .find(|volume| volume.at("/name") == mount.at("/name"))?;
                (!mount.text("/name").starts_with("kube-api-access-"))
                    .then_some(Mount { mount, volume })
            })
    }

    /// The innermost mount that holds the path.
    pub fn mount_of(&self, path: &str) -> Option<Mount<'a>> {
        self.mounts()
            .filter(|mount| is_under(path, mount.path()))
            .max_by_key(|mount| mount.path().len())
    }
}

/// Ready, and not only for the moment between two crashes.
pub fn is_steady(pod: &Value, now: Timestamp) -> bool {
    is_ready(pod)
        && Container::all_of(pod).all(|container| container.distress(now) != Distress::Failing)
}

impl fmt::Display for Container<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = match self.role {
            Role::Init => "Init container",
            Role::Sidecar => "Sidecar",
            Role::Main => "Container",
        };
        write!(f, "{role} {}", self.name())
    }
}

impl<'a> Mount<'a> {
    pub fn name(&self) -> &'a str {
        self.mount.text("/name")
    }

    pub fn path(&self) -> &'a str {
        self.mount.text("/mountPath")
    }

    /// The volume's field that says what it is, such as `emptyDir`.
    pub fn kind(&self) -> &'a str {
        let fields = self
            .volume
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.keys());
        fields
            .map(String::as_str)
            .find(|field| *field != "name")
            .unwrap_or("emptyDir")
    }

    /// Whether a new pod gets an empty one.
    pub fn ends_with_pod(&self) -> bool {
        matches!(self.kind(), "emptyDir" | "ephemeral")
    }

    /// Whether its files come from API objects, and not from the program.
    pub fn is_configuration(&self) -> bool {
        matches!(
            self.kind(),
            "configMap" | "secret" | "projected" | "downwardAPI"
        )
    }
}

impl fmt::Display for Mount<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let field = |pointer| self.volume.text(pointer);
        match self.kind() {
            "persistentVolumeClaim" => write!(
                f,
                "PersistentVolumeClaim {}",
                field("/persistentVolumeClaim/claimName")
            ),
            "configMap" => write!(f, "ConfigMap {}", field("/configMap/name")),
            "secret" => write!(f, "Secret {}", field("/secret/secretName")),
            "hostPath" => write!(f, "the node's hostPath {}", field("/hostPath/path")),
            kind => write!(f, "the {kind} volume {}", self.name()),
        }
    }
}
