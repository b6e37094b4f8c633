//! `watchstand diff`: the risk report, as a gate for CI.

use std::{
    io::IsTerminal,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use serde::Serialize;

use super::{Exit, Invocation, flags::Format, output};
use crate::{
    config::Config,
    diff::{Report, Source},
    prompts::Prompts,
    review,
};

const EXAMPLES: &str = "\
Examples:
  watchstand diff -- helmfile -e prod diff           Run the tool, and read its stderr too
  kubectl diff -f k8s/ 2>&1 | watchstand diff        Read stdin
  watchstand diff change.diff -o markdown            A comment for a pull request
  watchstand diff --old before.yaml --new after/     Compare two sets of manifests

Exits 2 on a high risk, 1 if the input is no diff or is incomplete, and 0 otherwise.";

/// Rate the risks in the output of helm diff, helmfile diff, kubectl diff or argocd app diff
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A saved diff [default: stdin]
    #[arg(conflicts_with_all = ["command", "old"])]
    file: Option<PathBuf>,
    /// A diff tool and its arguments, run without a shell
    #[arg(last = true, conflicts_with = "old")]
    command: Vec<String>,
    /// The manifests as they are: a file or a folder
    #[arg(long, value_name = "PATH", requires = "new")]
    old: Option<PathBuf>,
    /// The manifests as they will be
    #[arg(long, value_name = "PATH", requires = "old")]
    new: Option<PathBuf>,
    /// Report a high risk, and do not exit 2 for it
    #[arg(long)]
    force: bool,
    /// What is being deployed to, as context for the model
    #[arg(short, long, value_name = "NAME", help_heading = "Model options")]
    environment: Option<String>,
}

#[derive(Serialize)]
struct Stamped<'a> {
    #[serde(flatten)]
    report: &'a Report,
    /// Set when the input held nothing but a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a String>,
    duration: String,
    timestamp: String,
}

pub async fn run(args: Args, invocation: &Invocation) -> Result<Exit> {
    let started = Instant::now();
    let format = invocation.format(&[Format::Text, Format::Json, Format::Markdown])?;
    let report = match assess(&args, invocation).await {
        Ok(report) => report,
        Err(error) if format == Format::Json => {
            output::print_json(&serde_json::json!({"error": output::explain(&error)}))?;
            return Err(error);
        }
        Err(error) => return Err(error),
    };
    match format {
        Format::Json => output::print_json(&Stamped {
            report: &report,
            error: report
                .problems
                .first()
                .filter(|_| report.affected_resources.is_empty()),
            duration: in_go_form(started.elapsed()),
            timestamp: format!("{:.0}", jiff::Timestamp::now()),
        })?,
        Format::Markdown => output::print(&report.to_markdown())?,
        Format::Text | Format::Sarif => output::print(&report.to_text(output::has_colour()))?,
    }
    if report.has_high_risk() && args.force {
        output::warn("there is a high risk, and --force lets it pass");
    }
    Ok(Exit::of(
        report.has_high_risk() && !args.force,
        report.complete,
    ))
}

async fn assess(args: &Args, invocation: &Invocation) -> Result<Report> {
    let config = invocation.config_with_llm_variables(&["HELMFILE_LLM", "WATCHSTAND_LLM"])?;
    let options = config.diff.options();
    let mut report = source(args)?.analyse(&options)?;
    // The ambient context may be any cluster, so only one that is named is asked.
    if invocation.flags.context.is_some() || invocation.flags.snapshot.is_some() {
        match invocation.engine_on_one()?.cluster(None).await {
            Ok(cluster) => review::add_users(&mut report, &cluster, &options.waivers).await,
            Err(error) => output::warn(format_args!(
                "the cluster was not asked who uses what goes: {error}"
            )),
        }
    }
    if config.llm.is_enabled() && !report.sections.is_empty() {
        ask_model(&mut report, args, &config).await;
    }
    Ok(report)
}

fn source(args: &Args) -> Result<Source> {
    Ok(match (&args.file, args.old.clone().zip(args.new.clone())) {
        (_, Some((old, new))) => Source::Pair { old, new },
        (Some(file), _) if file.as_os_str() != "-" => Source::File(file.clone()),
        _ if !args.command.is_empty() => Source::Command(args.command.clone()),
        (None, _) if std::io::stdin().is_terminal() => {
            bail!(
                "give a file, pipe a diff in, or name a command, as in `watchstand diff -- helmfile diff`"
            )
        }
        _ => Source::Stdin,
    })
}

async fn ask_model(report: &mut Report, args: &Args, config: &Config) {
    let prompts = Prompts::load(config.prompt_folder.as_deref(), &config.llm);
    prompts.warnings().iter().for_each(output::warn);
    review::add_to(report, config, &prompts, args.environment.as_deref()).await;
    if let Some(error) = report
        .opinion
        .as_ref()
        .and_then(|opinion| opinion.llm_error.as_ref())
    {
        output::warn(format_args!(
            "the model's review failed, and the rules still gate: {error}"
        ));
    }
}

/// As `helmfile doctor` writes it: `4ms`, `8.2s`.
fn in_go_form(duration: Duration) -> String {
    match duration.as_millis() {
        millis @ 0..1000 => format!("{millis}ms"),
        _ => format!("{:.1}s", duration.as_secs_f64()),
    }
}
