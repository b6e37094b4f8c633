//! `watchstand lint`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use strum::IntoEnumIterator;

use super::flags::Format;
use super::{Exit, Invocation, output};
use crate::lint::{self, Delimiters, Report, Rule, Verdict};
use crate::wording;

const EXAMPLES: &str = "\
Examples:
  watchstand lint .                     A Spring project: its prompts, and the Java that feeds them
  watchstand lint prompts/user.st       One template by itself
  watchstand lint . --fix --dry-run     The safe fixes, as a diff
  watchstand lint . -o sarif --report   For code scanning, and for a quality gate
  watchstand lint --explain json-brace  Why a rule exists

Exits 0 on OK or WARN, and 2 on BLOCK.";

/// Check prompt templates against Spring AI's engine, and against the code that feeds them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Prompt files, or folders to search for prompts and Java
    #[arg(value_name = "PATH", required_unless_present = "explain")]
    paths: Vec<PathBuf>,
    /// The delimiters where no call site sets them, such as '<>'
    #[arg(long, value_name = "PAIR")]
    delimiters: Option<Delimiters>,
    /// Apply the safe fixes, then report what is left
    #[arg(long)]
    fix: bool,
    /// With --fix, show the diff and write nothing
    #[arg(long, requires = "fix")]
    dry_run: bool,
    /// Also write prompt-check-<timestamp>.md into this folder
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".sylvain/reports")]
    report: Option<PathBuf>,
    /// Explain a rule; with no name, list them all
    #[arg(long, value_name = "RULE", conflicts_with_all = ["paths", "fix", "report"])]
    explain: Option<Option<String>>,
}

pub fn run(args: Args, invocation: &Invocation) -> Result<Exit> {
    if let Some(rule) = &args.explain {
        return output::print(&explain(rule.as_deref())?).map(|()| Exit::Clean);
    }
    let format = invocation.format(&[Format::Text, Format::Json, Format::Sarif])?;
    let mut settings = invocation.config()?.lint;
    settings.delimiters = args.delimiters.unwrap_or(settings.delimiters);
    for path in &args.paths {
        path.symlink_metadata()
            .with_context(|| format!("cannot lint {}", path.display()))?;
    }

    let mut report = lint::check(&args.paths, &settings);
    let mut all_fixed = true;
    if args.dry_run {
        show_fixes(&report, format)?;
    } else if args.fix {
        all_fixed = apply_fixes(&report);
        report = lint::check(&args.paths, &settings);
    }
    report.notes.iter().for_each(output::warn);
    match format {
        Format::Json => output::print_json(&report)?,
        Format::Sarif => output::print_json(&report.to_sarif())?,
        // The diff is the result, so that it can be piped.
        _ if args.dry_run => output::progress(report.totals()),
        _ => output::print(&report.to_text(output::has_colour()))?,
    }
    if let Some(folder) = &args.report {
        let written = report.write_markdown(folder, jiff::Timestamp::now());
        let path =
            written.with_context(|| format!("cannot write a report into {}", folder.display()))?;
        output::progress(format_args!("Wrote {}", path.display()));
    }
    Ok(Exit::of(report.verdict() == Verdict::Block, all_fixed))
}

fn explain(name: Option<&str>) -> Result<String> {
    let Some(name) = name else {
        return Ok(Rule::iter()
            .map(|rule| format!("{rule:<24} {}\n", rule.about().summary))
            .collect());
    };
    name.parse().map(Rule::to_markdown).map_err(|_| {
        let near = wording::near_miss(name, Rule::iter().map(<&str>::from));
        let hint = near.map_or(String::new(), |near| format!("did you mean `{near}`? "));
        anyhow!("there is no rule `{name}`; {hint}`watchstand lint --explain` lists them")
    })
}

fn show_fixes(report: &Report, format: Format) -> Result<()> {
    let diff: String = report
        .files
        .iter()
        .filter_map(|file| Some(file.fix.as_ref()?.diff()))
        .collect();
    if diff.is_empty() {
        output::progress(NOTHING_TO_FIX);
    } else if format == Format::Text {
        output::print(&diff)?;
    } else {
        output::progress(diff);
    }
    Ok(())
}

const NOTHING_TO_FIX: &str = "There is no safe fix to make.";

/// One file that cannot be written does not stop the others.
fn apply_fixes(report: &Report) -> bool {
    let fixes: Vec<_> = report
        .files
        .iter()
        .filter_map(|file| Some((file, file.fix.as_ref()?)))
        .collect();
    if fixes.is_empty() {
        output::progress(NOTHING_TO_FIX);
    }
    let mut all_applied = true;
    for (file, fix) in fixes {
        match fix.apply() {
            Ok(()) => output::progress(format_args!("Fixed {}", file.path)),
            Err(error) => {
                all_applied = false;
                output::error(&error.into());
            }
        }
    }
    all_applied
}
