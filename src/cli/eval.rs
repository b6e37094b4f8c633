//! `watchstand eval`

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::{Exit, Invocation, output};
use crate::eval::{self, Answer, Results, Suite};
use crate::incident::IncidentId;
use crate::text;

/// Grade the rules, or the named model, on recorded cases; exit 2 if any is missed
#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Examples:
  watchstand eval                                                The rules, on the built-in suite
  watchstand eval --llm-model NAME --repeat 3 --results a.jsonl  A model; the same command resumes it
  watchstand eval compare a.jsonl b.jsonl
  watchstand eval capture 7 cases/stale-lock --matches emptyDir"
)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Folders of cases [default: the built-in suite]
    folders: Vec<PathBuf>,
    /// Run only this case; repeatable
    #[arg(long = "case", value_name = "NAME")]
    cases: Vec<String>,
    /// Run each case this many times
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeat: u32,
    /// Write each result here as it comes, and go on from what it already holds
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// A folder of prompt overrides, in place of the one beside the config
    #[arg(long, value_name = "FOLDER")]
    prompts: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Say whether two results files differ by more than chance
    Compare { first: PathBuf, second: PathBuf },
    /// Turn an open incident into a case: a snapshot, and a key that starts from its diagnosis
    Capture {
        incident: IncidentId,
        folder: PathBuf,
        /// The right categories, such as 'config|image'
        #[arg(long)]
        category: Option<String>,
        /// A pattern that the hypothesis must match, such as the deciding value
        #[arg(long, value_name = "REGEX")]
        matches: Option<String>,
        /// The acceptable actions, such as 'none|set_resources'
        #[arg(long)]
        actions: Option<String>,
    },
}

pub async fn run(args: Args, invocation: &Invocation) -> Result<Exit> {
    let as_json = invocation.wants_json()?;
    match args.command {
        Some(Command::Compare { first, second }) => print(
            &eval::compare(Results::read(&first)?, Results::read(&second)?)?,
            as_json,
        )?,
        Some(Command::Capture {
            incident,
            folder,
            category,
            matches,
            actions,
        }) => {
            let answer = Answer {
                categories: category,
                matches,
                actions,
            };
            output::print(
                &eval::capture(&invocation.engine_on_one()?, incident, &folder, answer).await?,
            )?;
            output::progress(format_args!(
                "Check that answer, then run `watchstand eval {}`.",
                text::shell_word(&folder.to_string_lossy())
            ));
        }
        None => return grade(args, invocation, as_json).await,
    }
    Ok(Exit::Clean)
}

async fn grade(args: Args, invocation: &Invocation, as_json: bool) -> Result<Exit> {
    let mut config = invocation.config()?;
    if let Some(folder) = args.prompts {
        anyhow::ensure!(
            folder.is_dir(),
            "{} is not a folder; `watchstand prompts --help` says how to make one",
            folder.display()
        );
        config.prompt_folder = Some(folder);
    }
    let setup = invocation.setup_with(config);
    setup.prompts("").warnings().iter().for_each(output::warn);
    let suite = Suite::find(&args.folders, &args.cases)?;
    let results = Results::begin(&setup, args.results.as_deref())?;
    let report = eval::run(&setup, suite, args.repeat, results, |line| {
        output::progress(line)
    })
    .await?;
    report
        .malformed
        .iter()
        .for_each(|problem| output::progress(format_args!("error: {problem}")));
    print(&report, as_json)?;
    Ok(Exit::of(!report.passed, report.malformed.is_empty()))
}

fn print(result: &(impl Serialize + ToString), as_json: bool) -> Result<()> {
    if as_json {
        output::print_json(result)
    } else {
        output::print(&text::clean(&result.to_string()))
    }
}
