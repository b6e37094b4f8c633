//! `watchstand incidents`, `report` and `feedback`: the commands that need only the store.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use tokio::time::timeout;

use super::flags::Format;
use super::show::{Detail, Listing};
use super::{Exit, Invocation, output};
use crate::handover;
use crate::incident::{Calibration, ENOUGH_FEEDBACK, IncidentId};
use crate::text;
use crate::wording;

/// How long a report waits to learn whether our changes are still live.
const ASK_CLUSTER_FOR: Duration = Duration::from_secs(5);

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
    #[arg(long, value_name = "TIME", value_parser = wording::parse_span)]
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

pub fn incidents(args: Incidents, invocation: &Invocation) -> Result<Exit> {
    let as_json = invocation.wants_json()?;
    let (shown, detail) = invocation.in_archive(|archive| {
        Ok(match (args.id, args.search) {
            (Some(id), _) => (vec![archive.incident(id)?], Detail::Steps),
            (None, Some(words)) => (archive.search(&words)?, Detail::Line),
            (None, None) => (archive.causes()?, Detail::Line),
        })
    })?;
    Listing::stored(&shown).print(as_json, detail)?;
    Ok(Exit::Clean)
}

pub async fn report(args: &Report, invocation: &Invocation) -> Result<Exit> {
    invocation.format(&[Format::Text, Format::Markdown])?;
    let now = Timestamp::now();
    let since = now.checked_sub(args.since.unwrap_or_default())?;
    let read = || {
        invocation.in_archive(|archive| {
            Ok(args.id.map_or_else(
                || archive.since(since),
                |id| Ok(vec![archive.incident(id)?]),
            )?)
        })
    };
    let mut incidents = read()?;
    let with_changes = incidents
        .iter()
        .filter(|incident| incident.live_actions(now).next().is_some());
    let contexts: BTreeSet<_> = with_changes
        .map(|incident| incident.context.clone())
        .collect();
    if !contexts.is_empty() {
        let mut setup = invocation.setup_with(invocation.config().unwrap_or_default());
        setup.contexts = contexts.into_iter().collect();
        let engine = invocation.engine_with(setup);
        if !matches!(
            timeout(ASK_CLUSTER_FOR, engine.look_for_overwritten()).await,
            Ok(Ok(()))
        ) {
            output::warn(
                "the cluster could not be asked, so \"Still live\" is as of the last look at it",
            );
        }
        incidents = read()?;
    }
    output::print(&match (args.id, incidents.first()) {
        (Some(_), Some(incident)) => handover::postmortem(incident, now),
        _ => handover::shift(&incidents, since, now),
    })?;
    Ok(Exit::Clean)
}

pub fn feedback(args: &Feedback, invocation: &Invocation) -> Result<Exit> {
    let as_json = invocation.wants_json()?;
    let calibration = invocation.in_archive(|archive| {
        if let Some(id) = args.id {
            let feedback =
                archive.judge(id, args.judgement == Some(Judgement::Right), &args.note)?;
            let judgement = if feedback.right { "right" } else { "wrong" };
            output::progress(format_args!(
                "The diagnosis of incident {id}, by {}, is marked {judgement}.",
                feedback.investigator
            ));
        }
        Ok(archive.calibration()?)
    })?;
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
        wording::table(&rows)
    }
}
