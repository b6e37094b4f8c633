//! `watchstand prompts`

use anyhow::{Result, anyhow};
use serde_json::json;
use strum::IntoEnumIterator;

use super::{Exit, Invocation, output};
use crate::cluster::{self, Cluster};
use crate::diagnose::Case;
use crate::incident::IncidentKind;
use crate::investigate::model;
use crate::lint::{FileReport, Verdict};
use crate::prompts::Prompts;
use crate::telemetry::Telemetry;
use crate::tools::Toolbox;
use crate::wording;

/// Print exactly what the model is told
#[derive(clap::Args)]
#[command(after_help = "Examples:
  watchstand prompts --kind OOMKilled
  watchstand prompts --shipped runbooks/OOMKilled")]
pub struct Args {
    /// Use the runbook for this kind of incident [default: the default runbook]
    #[arg(long, value_name = "KIND")]
    kind: Option<String>,
    /// List the prompts, and which of them are overridden
    #[arg(long, conflicts_with = "kind")]
    list: bool,
    /// Print one shipped file, to start an override from
    #[arg(long, value_name = "NAME", conflicts_with_all = ["kind", "list"])]
    shipped: Option<String>,
}

pub async fn run(args: Args, invocation: &Invocation) -> Result<Exit> {
    let wants_json = invocation.wants_json()?;
    let kind = args.kind.as_deref().map(parse_kind).transpose()?.flatten();
    let mut config = invocation.config()?;
    let context = context_name(invocation).await?;
    let settings = config.context(&context).clone();
    config.llm.notes = settings.notes.or(config.llm.notes);
    let prompts = Prompts::load(config.prompt_folder.as_deref(), &config.llm);
    prompts.warnings().iter().for_each(output::warn);

    let text = if let Some(name) = &args.shipped {
        shipped(name)?.to_owned()
    } else if args.list {
        list(&prompts)
    } else {
        let case = Case {
            context,
            scope: invocation.flags.namespaces.clone(),
            protected: settings.policy.protected_namespaces,
            ..Case::default()
        };
        // Which tools there are depends on the telemetry alone, so any cluster will do.
        let stand_in = Cluster::demo()?;
        let telemetry = Telemetry::new(
            &settings.telemetry,
            std::sync::Arc::new(|_| Box::pin(std::future::pending())),
        );
        let tools = Toolbox::new(&stand_in, telemetry).specs();
        model::what_is_told_for(kind, &prompts, &config.llm, &case, &tools)
    };
    if wants_json {
        output::print_json(&json!({"hash": prompts.hash(), "text": text}))?;
    } else {
        output::print(&text)?;
    }
    Ok(Exit::Clean)
}

fn parse_kind(typed: &str) -> Result<Option<IncidentKind>> {
    if typed.trim().eq_ignore_ascii_case("default") {
        return Ok(None);
    }
    typed.trim().parse().map(Some).map_err(|_| {
        let kinds: Vec<&str> = IncidentKind::iter().map(Into::into).collect();
        anyhow!(
            "{typed:?} is not a kind of incident; the kinds are {}",
            kinds.join(", ")
        )
    })
}

/// The prompts can be read with no cluster, and with no kubeconfig unless a flag names one.
async fn context_name(invocation: &Invocation) -> Result<String> {
    let flags = &invocation.flags;
    if let Some(path) = &flags.snapshot {
        return Ok(Cluster::open_snapshot(path)?.context().to_owned());
    }
    let options = cluster::Options {
        kubeconfig: flags.kubeconfig.clone(),
        context: flags.context.clone(),
        ..cluster::Options::default()
    };
    match cluster::identify(&options).await {
        Ok((name, _)) => Ok(name),
        Err(error) if flags.kubeconfig.is_some() => Err(error.into()),
        Err(_) => Ok(flags
            .context
            .clone()
            .unwrap_or_else(|| "your kube context".into())),
    }
}

fn shipped(name: &str) -> Result<&'static str> {
    let name = name.trim().trim_end_matches(".md");
    let found = Prompts::shipped().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|(_, text)| text).ok_or_else(|| {
        anyhow!("no prompt is named {name:?}; `watchstand prompts --list` names them")
    })
}

fn list(prompts: &Prompts) -> String {
    let row = |((name, _), report): ((String, _), FileReport)| {
        let source = match (report.location, report.verdict) {
            (None, _) => "shipped".to_owned(),
            (Some(_), Verdict::Block) => format!("shipped, since {} is refused", report.path),
            (Some(_), _) => report.path,
        };
        [name, report.verdict.to_string(), source]
    };
    let rows: Vec<_> = Prompts::shipped()
        .zip(prompts.lint_reports())
        .map(row)
        .collect();
    wording::table(&rows)
}
