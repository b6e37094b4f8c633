//! The probe that holds a container down.

use strum::Display;

use crate::diagnose::context::probe_port;
use crate::diagnose::log::Log;
use crate::diagnose::prelude::*;
use crate::k8s::core::{self, Event};
use crate::wording;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Startup,
    Liveness,
    Readiness,
}

pub struct Probe<'a> {
    pub kind: Kind,
    pub spec: &'a core::Probe,
    /// The kubelet's latest report of its failure. None if the events have expired.
    pub event: Option<&'a Event>,
}

impl Kind {
    pub fn spec(self, container: &core::Container) -> Option<&core::Probe> {
        match self {
            Self::Startup => container.startup_probe.as_ref(),
            Self::Liveness => container.liveness_probe.as_ref(),
            Self::Readiness => container.readiness_probe.as_ref(),
        }
    }

    pub fn field(self) -> &'static str {
        match self {
            Self::Startup => "startupProbe",
            Self::Liveness => "livenessProbe",
            Self::Readiness => "readinessProbe",
        }
    }

    pub fn is_failure(self, event: &Event) -> bool {
        message(event)
            .to_lowercase()
            .starts_with(&format!("{self} probe"))
    }
}

impl<'a> Probe<'a> {
    pub fn of(cx: &ContainerContext<'a>, kind: Kind) -> Option<Self> {
        Some(Self {
            kind,
            spec: kind.spec(cx.container.spec)?,
            event: cx.events().find(|event| kind.is_failure(event)),
        })
    }

    /// The one that kills the container, or else keeps it from being Ready, with the log of that run.
    pub async fn failing<'c>(cx: &'c ContainerContext<'a>) -> Option<(Self, &'c Log)> {
        require(cx.container.has_run() && cx.container.probes().next().is_some())?;
        let log = cx.log().await;
        let was_signalled = matches!(cx.exit_code(), Some(137 | 143));
        let died_by_itself = !was_signalled
            && log
                .decisive()
                .is_some_and(|last| last.weight >= Weight::Fatal);
        let has_killed = |probe: &Self| {
            let record = format!("failed {} probe", probe.kind);
            cx.events().any(|event| message(event).contains(&record)) && !died_by_itself
                || (was_signalled || cx.exit_code() == Some(0)) && probe.event.is_some()
        };
        let killers = || {
            [Kind::Liveness, Kind::Startup]
                .into_iter()
                .filter_map(|kind| Self::of(cx, kind))
        };
        let probe = if cx.exits() {
            require(cx.container.last_exit_reason() != "OOMKilled")?;
            let unrecorded = killers()
                .next_back()
                .filter(|_| was_signalled && cx.pod.events.is_empty());
            killers().find(has_killed).or(unrecorded)
        } else {
            let has_started = cx
                .container
                .status
                .is_some_and(|status| status.started == Some(true));
            Self::of(cx, Kind::Startup)
                .filter(|_| !has_started)
                .or_else(|| Self::of(cx, Kind::Readiness))
        };
        Some((probe?, log))
    }

    pub fn failure(&self) -> &'a str {
        self.event.map_or("", message)
    }

    /// The telling end of the kubelet's report.
    pub fn cause(&self) -> &'a str {
        let detail = self
            .failure()
            .split_once(": ")
            .map_or(self.failure(), |(_, detail)| detail);
        detail.split_once("\": ").map_or(detail, |(_, cause)| cause)
    }

    /// Its number or name, or nothing for a command.
    pub fn port(&self) -> String {
        probe_port(self.spec)
            .as_ref()
            .map(k8s::port_text)
            .unwrap_or_default()
    }

    pub fn path(&self) -> &'a str {
        self.spec
            .http_get
            .as_ref()
            .map_or("", |get| or_empty(&get.path))
    }

    /// A startup probe that has killed before will do so again, even while the container runs.
    pub fn kills(&self, cx: &ContainerContext<'_>) -> bool {
        cx.exits() || self.kind == Kind::Startup && cx.container.restarts() > 0
    }

    /// No connection came about. A gRPC probe tries until its time is up, and so reports that as a time-out.
    pub fn is_refused(&self) -> bool {
        pattern!(r"connection refused|failed to connect service").is_match(self.failure())
            || self.event.is_none() && !self.port().is_empty()
    }

    pub fn is_timed_out(&self) -> bool {
        !self.is_refused()
            && pattern!(r"deadline exceeded|timed out|[Tt]imeout").is_match(self.failure())
    }

    pub fn timeout(&self) -> i32 {
        self.spec.timeout_seconds.unwrap_or(1)
    }

    /// `liveness probe (GET /healthz on port 8080)`
    pub fn describe(&self) -> String {
        let action = match (&self.spec.http_get, &self.spec.exec) {
            (Some(_), _) => format!("GET {} on port {}", self.path(), self.port()),
            (_, Some(exec)) => wording::clip(&items(&exec.command).join(" "), 120),
            _ => format!("port {}", self.port()),
        };
        format!("{} probe ({action})", self.kind)
    }

    pub fn cite_failure(&self, cx: &ContainerContext<'_>) -> Option<Evidence> {
        Some(cx.pod.cite_event(self.event?))
    }

    pub fn finding(
        &self,
        cx: &ContainerContext<'_>,
        category: Category,
        proof: Proof,
        why: &str,
    ) -> Diagnosis {
        let effect = if self.kills(cx) {
            "is killed again and again by"
        } else {
            "fails"
        };
        let part = match self.kind {
            Kind::Startup => Part::StartupProbe,
            Kind::Liveness => Part::LivenessProbe,
            Kind::Readiness => Part::ReadinessProbe,
        };
        Diagnosis::new(
            category,
            proof,
            format!("{} {effect} its {}: {why}.", cx.who(), self.describe()),
        )
        .brief(format!("{} probe: {why}", self.kind))
        .citing([self.cite_failure(cx), Some(cx.cite(part))])
        .suspecting([self.kind.field(), "startupProbe", ".ports"].map(Suspect::Field))
        .suspecting([Suspect::Code, Suspect::Input])
    }
}
