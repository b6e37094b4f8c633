//! A probe asks the wrong port or path, or kills a slow start.

use serde_json::Value;
use strum::Display;

use super::wedged;
use crate::diagnose::container::Container;
use crate::diagnose::diagnosis::{Diagnosis, LIKELY, PLAUSIBLE, STRONG, Suspect, quoted};
use crate::diagnose::log::Log;
use crate::diagnose::objects::{listed, scalar};
use crate::diagnose::patient::Patient;
use crate::diagnose::reading::complaint::Weight;
use crate::diagnose::reading::{capture, pattern};
use crate::incident::{Category, Evidence};
use crate::text::Json;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Startup,
    Liveness,
    Readiness,
}

/// The probe that holds a container down.
pub struct Probe<'a> {
    pub kind: Kind,
    pub spec: &'a Value,
    /// The kubelet's latest complaint. Empty if the events have expired.
    pub failure: &'a str,
}

impl Kind {
    pub fn of<'a>(self, container: &Container<'a>) -> Option<&'a Value> {
        container.spec.get(format!("{self}Probe"))
    }
}

pub fn failure<'a>(patient: &Patient<'a>, kind: Kind) -> Option<&'a str> {
    let opening = format!("{kind} probe");
    patient.container_events().find(|message| {
        message
            .get(..opening.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(&opening))
    })
}

/// The telling end of the kubelet's complaint.
pub fn cause(failure: &str) -> &str {
    let detail = failure
        .split_once(": ")
        .map_or(failure, |(_, detail)| detail);
    detail.split_once("\": ").map_or(detail, |(_, cause)| cause)
}

impl<'a> Probe<'a> {
    fn failing(patient: &Patient<'a>, log: &Log) -> Option<Self> {
        let probe = |kind: Kind| {
            Some(Self {
                kind,
                spec: kind.of(&patient.container)?,
                failure: failure(patient, kind).unwrap_or_default(),
            })
        };
        if !patient.exits() {
            let has_started = patient.container.status.flag("/started");
            return probe(Kind::Startup)
                .filter(|_| !has_started)
                .or_else(|| probe(Kind::Readiness));
        }
        let was_signalled = matches!(patient.exit_code(), Some(137 | 143));
        let died_by_itself = log
            .decisive()
            .is_some_and(|last| last.weight >= Weight::Fatal)
            && !was_signalled;
        let killed = |probe: &Self| {
            let is_on_record = patient
                .container_events()
                .any(|message| message.contains(&format!("failed {} probe", probe.kind)));
            is_on_record && !died_by_itself
                || (was_signalled || patient.exit_code() == Some(0)) && !probe.failure.is_empty()
        };
        let killers = || {
            [Kind::Liveness, Kind::Startup]
                .into_iter()
                .filter_map(probe)
        };
        killers().find(killed).or_else(|| {
            killers()
                .next_back()
                .filter(|_| was_signalled && patient.events.is_empty())
        })
    }

    fn port(&self) -> &'a Value {
        let handlers = ["/httpGet/port", "/tcpSocket/port", "/grpc/port"];
        handlers
            .iter()
            .find_map(|field| self.spec.pointer(field))
            .unwrap_or(&Value::Null)
    }

    /// A startup probe that has killed before will do so again, even while the container runs.
    fn kills(&self, patient: &Patient<'_>) -> bool {
        patient.exits() || self.kind == Kind::Startup && patient.container.restarts() > 0
    }

    fn is_refused(&self) -> bool {
        self.failure.contains("connection refused")
            || self.failure.is_empty() && !self.port().is_null()
    }

    pub fn is_timed_out(&self) -> bool {
        pattern!(r"deadline exceeded|timed out|[Tt]imeout").is_match(self.failure)
    }

    /// `liveness probe (GET /healthz on port 8080)`
    pub fn describe(&self) -> String {
        let command: Vec<_> = self
            .spec
            .list("/exec/command")
            .iter()
            .map(|word| word.text(""))
            .collect();
        let action = match self.spec.get("httpGet") {
            Some(get) => format!("GET {} on port {}", get.text("/path"), scalar(self.port())),
            None if command.is_empty() => format!("port {}", scalar(self.port())),
            None => crate::text::clip(&command.join(" "), 120),
        };
        format!("{} probe ({action})", self.kind)
    }

    fn finding(
        &self,
        patient: &Patient<'_>,
        category: Category,
        confidence: f64,
        why: &str,
    ) -> Diagnosis {
        let effect = if self.kills(patient) {
            "is killed again and again by"
        } else {
            "fails"
        };
        let field = match self.kind {
            Kind::Startup => "startupProbe",
            Kind::Liveness => "livenessProbe",
            Kind::Readiness => "readinessProbe",
        };
        Diagnosis::new(
            category,
            confidence,
            format!("{} {effect} its {}: {why}.", patient.who(), self.describe()),
        )
        .citing([patient.quote_message(self.failure), self.quote(patient)])
        .suspecting([
            Suspect::Field(field),
            Suspect::Field("startupProbe"),
            Suspect::Field(".ports"),
            Suspect::Code,
            Suspect::Input,
        ])
    }

    fn quote(&self, patient: &Patient<'_>) -> Option<Evidence> {
        patient.quote(&[&self.kind.to_string()])
    }
}

/// The probe asks for something that the program never offered.
pub fn misdirected(patient: &Patient<'_>, log: &Log) -> Option<Diagnosis> {
    let probe = Probe::failing(patient, log).filter(|_| !wedged::stopped_working(patient))?;
    let container = patient.container;
    let asked = container.port_number(probe.port());
    let announced = log.listening();
    let heard = announced
        .iter()
        .find(|(address, _)| address.port == asked)
        .or(announced.first());
    let others = [Kind::Readiness, Kind::Liveness, Kind::Startup]
        .into_iter()
        .filter(|kind| *kind != probe.kind)
        .filter_map(|kind| kind.of(&container));
    let served: Vec<i64> = match heard {
        Some(_) => announced
            .iter()
            .filter_map(|(address, _)| address.port)
            .collect(),
        None => container.ports_apart_from(probe.spec),
    };
    let command = container.command_line();
    let bound = pattern!(
        r"(?:-p|-b|--?listen|--?addr|--?bind|--host)[ =]((?:127\.0\.0\.1|localhost)(?::[0-9]+)?)"
    );
    let loopback = match heard {
        Some((address, _)) => address.is_loopback().then(|| address.to_string()),
        None => capture(bound, &command).map(str::to_owned),
    };
    let status = capture(pattern!(r"statuscode: (40[0-5])"), probe.failure);
    let why = if !probe.port().is_null() && asked.is_none() {
        let names = container
            .spec
            .list("/ports")
            .iter()
            .filter_map(|port| port.get("name")?.as_str());
        format!(
            "the container has no port named {} (its port names: {})",
            scalar(probe.port()),
            listed(names)
        )
    } else if let Some(asked) =
        asked.filter(|asked| probe.is_refused() && !served.is_empty() && !served.contains(asked))
    {
        format!(
            "nothing listens on port {asked}, and the program serves on {}",
            listed(&served)
        )
    } else if let Some(address) = loopback.filter(|_| probe.is_refused()) {
        format!(
            "the program listens only on {address}, and the kubelet calls the pod's own address"
        )
    } else if let Some(status) = status.filter(|_| {
        log.complaints()
            .next()
            .is_none_or(|last| last.weight < Weight::Fatal && !last.is_consequence())
    }) {
        let path = probe.spec.text("/httpGet/path");
        let other = others
            .filter_map(|other| other.pointer("/httpGet/path")?.as_str())
            .find(|other| *other != path);
        let hint = other
            .map(|other| format!(", while another probe asks for {other}"))
            .unwrap_or_default();
        format!("the server is up, and answers the path {path} with {status}{hint}")
    } else if pattern!(
        r"HTTP response to HTTPS|malformed HTTP|first record does not look like a TLS"
    )
    .is_match(probe.failure)
    {
        format!(
            "the probe's scheme {} is not the server's",
            probe.spec.text("/httpGet/scheme")
        )
    } else if pattern!(r"executable file not found|exec: .*no such file|sh: .*not found")
        .is_match(probe.failure)
    {
        "its command does not exist in the image".to_owned()
    } else {
        return None;
    };
    let diagnosis = probe.finding(patient, Category::Config, STRONG, &why);
    let served_proof = heard
        .and_then(|(_, line)| log.seen.quote_message(line))
        .or_else(|| patient.quote(&["ports"]));
    Some(
        diagnosis
            .citing([served_proof])
            .advising("Make the probe and the program agree. A new pod would get the same probe."),
    )
}

/// The probe asks the right thing, and does not wait for the answer.
pub fn kills(patient: &Patient<'_>, log: &Log) -> Option<Diagnosis> {
    let probe = Probe::failing(patient, log).filter(|probe| probe.kills(patient))?;
    let setting = |field: &str, default: i64| {
        probe
            .spec
            .get(field)
            .and_then(Value::as_i64)
            .unwrap_or(default)
    };
    let (delay, period, tries) = (
        setting("initialDelaySeconds", 0),
        setting("periodSeconds", 10),
        setting("failureThreshold", 3),
    );
    let allowed = delay.saturating_add(period.saturating_mul(tries));
    let last = log.decisive().cloned().or_else(|| log.last_words());
    let is_hung = log
        .decisive()
        .is_some_and(|last| last.weight >= Weight::Fatal || wedged::is_hung(&last.message));
    let diagnosis = if is_hung || probe.failure.contains("statuscode: 5") {
        probe.finding(patient, Category::Application, LIKELY, &format!("the program turns unhealthy, {}", quoted(cause(probe.failure))))
            .advising("Find out why the program stops answering. The probe already restarts it, so a new pod adds nothing.")
    } else if probe.is_timed_out() {
        let why = format!(
            "the answer takes longer than its timeoutSeconds of {}",
            setting("timeoutSeconds", 1)
        );
        probe
            .finding(patient, Category::Config, LIKELY, &why)
            .suspecting([Suspect::Lowered("limits.cpu")])
            .advising("Raise timeoutSeconds, or find out why it answers slowly.")
    } else {
        let state = if probe.is_refused() {
            "it is not listening yet".to_owned()
        } else {
            format!("it fails with {}", quoted(cause(probe.failure)))
        };
        let why = format!(
            "that allows {allowed}s to start (initialDelaySeconds {delay}, periodSeconds {period}, failureThreshold {tries}), and by then {state}"
        );
        probe.finding(patient, Category::Config, if probe.failure.is_empty() { PLAUSIBLE } else { STRONG }, &why)
            .suspecting([Suspect::Lowered("limits.cpu")])
            .advising("Give it a startup probe that allows for its start. A new pod would be killed alike.")
    };
    let diagnosis = diagnosis.adding(
        last.as_ref()
            .map(|last| format!("It logs {}.", quoted(&last.message))),
    );
    Some(diagnosis.citing([patient.quote_exit(), last.and_then(|last| log.quote(&last))]))
}

/// It runs, was never Ready, and neither the probe nor the log is plainly at fault.
pub fn never_passes(patient: &Patient<'_>, log: &Log) -> Option<Diagnosis> {
    let probe = Probe::failing(patient, log).filter(|probe| !probe.failure.is_empty())?;
    let (category, why) = if probe.is_refused() {
        (
            Category::Config,
            format!("nothing listens on port {}", scalar(probe.port())),
        )
    } else if probe.failure.contains("statuscode") {
        (
            Category::Application,
            format!(
                "the program says that it is not ready, {}",
                quoted(cause(probe.failure))
            ),
        )
    } else if probe.is_timed_out() {
        (
            Category::Config,
            format!(
                "no answer comes within its timeoutSeconds of {}",
                probe.spec.int("/timeoutSeconds").unwrap_or(1)
            ),
        )
    } else {
        (
            Category::Config,
            format!("it ends in {}", quoted(cause(probe.failure))),
        )
    };
    let last = log.last_words();
    let diagnosis = probe.finding(patient, category, PLAUSIBLE, &why).adding(
        last.as_ref()
            .map(|last| format!("Its last line is {}.", quoted(&last.message))),
    );
    Some(
        diagnosis
            .citing([last.and_then(|last| log.quote(&last))])
            .advising("Compare the probe with what the program really serves, and when."),
    )
}
