//! What a sink is told. A webhook and a command get it as JSON, just as it stands here.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::incident::{ActionState, Effect, Incident, IncidentId, IncidentKind, Severity};
use crate::text;
use crate::wording;

const MOST_QUOTES: usize = 3;
pub(super) const MOST_NAMED: usize = 20;
const LONGEST_TEXT: usize = 1_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Opened,
    Escalated,
    Resolved,
    Test,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub event: Event,
    /// The same in every message about one cause, from any machine.
    pub key: String,
    pub at: Timestamp,
    pub incident: Report,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub storm: Option<Storm>,
}

/// The other incidents that one message stands for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Storm {
    /// With the one that the message describes.
    pub count: usize,
    pub targets: Vec<String>,
}

/// An incident in brief. All of its text is cleaned and bounded.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub id: IncidentId,
    pub context: String,
    pub namespace: String,
    pub target: String,
    pub kind: IncidentKind,
    pub state: String,
    pub impact: Effect,
    pub severity: Option<Severity>,
    pub since: Timestamp,
    pub summary: String,
    pub cause: Option<String>,
    pub confidence: Option<f64>,
    pub proof: Vec<String>,
    pub change: Option<String>,
    pub next_step: Option<String>,
    pub dependents: Vec<String>,
}

fn bounded(raw: &str) -> String {
    wording::clip(&text::clean(raw), LONGEST_TEXT)
}

impl Report {
    pub fn of(incident: &Incident) -> Self {
        let (signal, found) = (&incident.signal, incident.standing());
        let finding = found.and_then(|found| found.primary());
        let brief = found
            .map(|found| found.brief.as_str())
            .filter(|brief| !brief.is_empty());
        let change = found.and_then(|found| found.change.as_ref()).map(|change| {
            let by = change.manager.as_ref().map(|tool| format!(" by {tool}"));
            let at = change.at.strftime("%F %R UTC");
            format!(
                "{}, {at}{}: {}",
                change.target,
                by.unwrap_or_default(),
                change.summary
            )
        });
        let proposed = incident
            .actions
            .iter()
            .find(|one| one.state == ActionState::Proposed);
        let next_step = match proposed {
            Some(one) => Some(format!(
                "Review and approve in Watchstand: {} (action {}).",
                one.title(),
                one.id
            )),
            None => found
                .map(|found| found.plan.reason.clone())
                .filter(|it| !it.is_empty()),
        };
        let quotes = finding
            .iter()
            .flat_map(|finding| &finding.evidence)
            .take(MOST_QUOTES);
        let victims = signal.dependents.iter().take(MOST_NAMED);
        Self {
            id: incident.id,
            context: bounded(&incident.context),
            namespace: bounded(&signal.target.namespace),
            target: bounded(&signal.target.to_string()),
            kind: signal.kind,
            state: incident.state.to_string(),
            impact: signal.effect,
            severity: signal.severity(),
            since: signal.since,
            summary: bounded(&match incident.state.is_over() {
                true => incident.state_words(),
                false => brief.unwrap_or(signal.message.as_str()).to_owned(),
            }),
            cause: finding.map(|finding| bounded(&finding.hypothesis)),
            confidence: finding.map(|finding| finding.confidence),
            proof: quotes.map(|quote| bounded(&quote.excerpt)).collect(),
            change: change.as_deref().map(bounded),
            next_step: next_step
                .filter(|_| !incident.state.is_over())
                .as_deref()
                .map(bounded),
            dependents: victims.map(|victim| bounded(&victim.qualified())).collect(),
        }
    }
}

impl Message {
    pub fn test(at: Timestamp) -> Self {
        Self {
            event: Event::Test,
            key: "watchstand/test".into(),
            at,
            incident: Report {
                summary: "Watchstand can reach this. Nothing is wrong.".into(),
                since: at,
                ..Report::default()
            },
            storm: None,
        }
    }

    /// The same for each attempt to send it.
    pub fn id(&self) -> String {
        format!("{}/{}/{}", self.key, self.event, self.at.as_millisecond())
    }

    /// `DOWN prod shop/Deployment/web: OOMKilled at 48Mi`
    pub fn title(&self) -> String {
        let report = &self.incident;
        let impact = report.impact.to_string().to_uppercase();
        let lead = match self.event {
            Event::Test => return format!("Test: {}", report.summary),
            Event::Opened if report.impact == Effect::None => "NOTICE".to_owned(),
            Event::Opened => impact,
            Event::Escalated => format!("ESCALATED, {impact}"),
            Event::Resolved => "RESOLVED".to_owned(),
        };
        let place = [report.namespace.as_str(), &report.target].join("/");
        let more = self
            .storm
            .as_ref()
            .map(|storm| format!(" and {} more", storm.count - 1));
        let (place, more) = (place.trim_start_matches('/'), more.unwrap_or_default());
        inert(&format!(
            "{lead} {} {place}{more}: {}",
            report.context, report.summary
        ))
    }

    /// What a person reads below the title, each under its heading.
    pub fn sections(&self) -> Vec<(&'static str, String)> {
        let report = &self.incident;
        if matches!(self.event, Event::Resolved | Event::Test) {
            return Vec::new();
        }
        let all = [
            ("Cause", report.cause.clone()),
            ("Proof", Some(report.proof.join("\n"))),
            ("Change", report.change.clone()),
            ("Affected", Some(report.dependents.join(", "))),
            ("Next step", report.next_step.clone()),
            (
                "Also failing",
                self.storm.as_ref().map(|storm| storm.targets.join("\n")),
            ),
        ];
        let present = all
            .into_iter()
            .filter_map(|(heading, body)| Some((heading, inert(&body?))));
        present.filter(|(_, body)| !body.is_empty()).collect()
    }
}

/// Chat and paging apps turn any address into a link, and whoever can write to a log chooses these words.
fn inert(words: &str) -> String {
    words.replace("://", "[:]//").replace("www.", "www[.]")
}
