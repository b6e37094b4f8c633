//! `watchstand incidents`, `report` and `feedback`: the commands that need only the store.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::flags::Format;
use super::show::{Detail, Listing};
use super::{Exit, Invocation, output};
use crate::incident::{Calibration, ENOUGH_FEEDBACK, Incident, IncidentId};
use crate::store::Store;
use crate::{handover, text};

const MAX_FOUND: u32 = 1000;

/// List the stored incidents, or show one; needs no cluster
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  watchstand incidents --search 'shop oom'\n  watchstand incidents 7 -o json"
)]
pub struct Incidents {
    id: Option<IncidentId>,
    /// Only those whose target, symptom or diagnosis holds all of these words
    #[arg(long, value_name = "WORDS", conflicts_with = "id")]
    search: Option<String>,
}

/// Print an incident's postmortem, or a shift's handover, as Markdown; needs no cluster
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  watchstand report 7 > postmortem.md\n  watchstand report --since 12h"
)]
pub struct Report {
    #[arg(required_unless_present = "since", conflicts_with = "since")]
    id: Option<IncidentId>,
    /// Every incident that was open in this long, such as 12h
    #[arg(long, value_name = "TIME", value_parser = text::parse_span)]
    since: Option<Duration>,
}

/// Mark a diagnosis right or wrong; with no arguments, show how well confidence has matched
#[derive(clap::Args)]
#[command(after_help = "Example:\n  watchstand feedback 7 wrong --note 'it was the node'")]
pub struct Feedback {
    #[arg(requires = "judgement")]
    id: Option<IncidentId>,
    #[arg(ignore_case = true)]
    judgement: Option<Judgement>,
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true,
        requires = "id"
    )]
    note: String,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Judgement {
    Right,
    Wrong,
}

/// Those that `--context` and `-n` select.
fn selected(incidents: Vec<Incident>, invocation: &Invocation) -> Vec<Arc<Incident>> {
    let flags = &invocation.flags;
    let is_selected = |incident: &Incident| {
        flags
            .context
            .as_ref()
            .is_none_or(|name| *name == incident.context)
            && (flags.namespaces.is_empty()
                || flags.namespaces.contains(&incident.signal.target.namespace))
    };
    incidents
        .into_iter()
        .filter(is_selected)
        .map(Arc::new)
        .collect()
}

/// An incident, and those among which its dependents are.
fn with_neighbours(store: &Store, id: IncidentId) -> Result<(Arc<Incident>, Vec<Arc<Incident>>)> {
    let incident = store.incident(id)?;
    let neighbours = store
        .incidents_since(incident.opened_at)?
        .into_iter()
        .map(Arc::new)
        .collect();
    Ok((Arc::new(incident), neighbours))
}

pub fn incidents(args: Incidents, invocation: &Invocation) -> Result<Exit> {
    let (as_json, store) = (invocation.wants_json()?, invocation.store()?);
    let (shown, all, detail) = match (args.id, args.search) {
        (Some(id), _) => with_neighbours(&store, id)
            .map(|(incident, all)| (vec![incident], all, Detail::Steps))?,
        (None, Some(words)) => (
            selected(store.search(&words, MAX_FOUND)?, invocation),
            Vec::new(),
            Detail::Line,
        ),
        (None, None) => {
            let all = selected(store.incidents_since(Timestamp::MIN)?, invocation);
            let is_on_top = |incident: &&Arc<Incident>| {
                incident
                    .parent
                    .is_none_or(|parent| all.iter().all(|other| other.id != parent))
            };
            (
                all.iter().filter(is_on_top).cloned().collect(),
                all,
                Detail::Line,
            )
        }
    };
    Listing {
        shown: &shown,
        all: &all,
        complete: true,
        warnings: &[],
    }
    .print(as_json, detail)?;
    Ok(Exit::Clean)
}

pub fn report(args: &Report, invocation: &Invocation) -> Result<Exit> {
    invocation.format(&[Format::Text, Format::Markdown])?;
    let (store, now) = (invocation.store()?, Timestamp::now());
    output::print(&match args.id {
        Some(id) => with_neighbours(&store, id)
            .map(|(incident, all)| handover::postmortem(&incident, &all, now))?,
        None => {
            let since = now.checked_sub(args.since.unwrap_or_default())?;
            handover::shift(
                &selected(store.incidents_since(since)?, invocation),
                since,
                now,
            )
        }
    })?;
    Ok(Exit::Clean)
}

pub fn feedback(args: &Feedback, invocation: &Invocation) -> Result<Exit> {
    let (as_json, store) = (invocation.wants_json()?, invocation.store()?);
    if let Some(id) = args.id {
        anyhow::ensure!(store.fault().is_none(), "the feedback cannot be saved");
        let right = args.judgement == Some(Judgement::Right);
        let feedback = store
            .incident(id)?
            .judged(right, &args.note, Timestamp::now());
        let feedback =
            feedback.with_context(|| format!("incident {id} has no diagnosis to judge yet"))?;
        output::progress(format_args!(
            "The diagnosis of incident {id}, by {}, is marked {}.",
            feedback.investigator,
            if right { "right" } else { "wrong" }
        ));
        store.change_incident(id, |incident| incident.feedback = Some(feedback))?;
    }
    let calibration = Calibration::of(&store.feedback()?);
    if as_json {
        output::print_json(&calibration)?
    } else {
        output::print(&scores(&calibration))?
    }
    Ok(Exit::Clean)
}

fn scores(calibration: &Calibration) -> String {
    let mut rows = vec![
        [
            "INVESTIGATOR",
            "CATEGORY",
            "JUDGED",
            "RIGHT",
            "CONFIDENCE",
            "BRIER",
        ]
        .map(String::from),
    ];
    rows.extend(calibration.scores.iter().map(|score| {
        let brier = match score.brier {
            Some(brier) => format!(
                "{brier:.3}{}",
                if score.overconfident {
                    ", overconfident"
                } else {
                    ""
                }
            ),
            None => format!("too little feedback; it takes {ENOUGH_FEEDBACK}"),
        };
        let category = score
            .category
            .map_or_else(|| "all".to_owned(), |category| category.to_string());
        let all = score.overall;
        [
            text::clean(&score.investigator),
            category,
            all.count.to_string(),
            format!("{:.0}%", all.share_right * 100.0),
            format!("{:.2}", all.mean_confidence),
            brier,
        ]
    }));
    if calibration.scores.is_empty() {
        "There is no feedback yet. Give some with `watchstand feedback ID right|wrong`.".into()
    } else {
        text::table(&rows)
    }
}
