//! Arguments, one command a file, and exit codes. No product rules.

mod completions;
mod debug_log;
mod flags;
mod invocation;
mod output;
mod show;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use flags::Flags;
use invocation::Invocation;

const EXAMPLES: &str = "\
Examples:
  watchstand demo                            Try it on a recording, with no cluster
  watchstand --context prod -n shop          The console, on one namespace
  watchstand scan -o json                    Diagnose everything once; exit 2 if anything is broken
  watchstand investigate deploy/web -n shop  Look into one object
  watchstand diff -- helmfile -e prod diff   The risks in a deployment; exit 2 on a high one
  watchstand lint src/main                   Check prompt templates; exit 2 on BLOCK
  watchstand check                           Test the set-up

Every error exits 1, so that 2 always means a finding.";

/// A terminal incident console for Kubernetes. With no command, it opens on the current context.
#[derive(Parser)]
#[command(name = "watchstand", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Subcommand)]
enum Command {
    Completions(completions::Args),
}

/// How a command ends when it has no error to report.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Clean = 0,
    /// It has said itself what it could not do.
    Incomplete = 1,
    Finding = 2,
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    let parsed = command()
        .try_get_matches()
        .and_then(|matches| Cli::from_arg_matches(&matches));
    let cli = match parsed {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return ExitCode::from(u8::from(usage.use_stderr()));
        }
    };
    match execute(cli) {
        Ok(exit) => ExitCode::from(exit as u8),
        Err(error) => {
            output::error(&error);
            ExitCode::FAILURE
        }
    }
}

/// The definition of the command line, under the name by which it was called.
fn command() -> clap::Command {
    let is_plugin = std::env::args_os()
        .next()
        .is_some_and(|program| program.to_string_lossy().ends_with("kubectl-watchstand"));
    Cli::command().bin_name(if is_plugin {
        "kubectl watchstand"
    } else {
        "watchstand"
    })
}

fn execute(cli: Cli) -> anyhow::Result<Exit> {
    let invocation = Invocation::start(cli.flags)?;
    // The screen is drawn on this thread, so the workers' waits never hold it up.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()?;
    let exit = runtime.block_on(dispatch(cli.command, &invocation));
    // A hung login plugin or name lookup must not hold up the exit.
    runtime.shutdown_background();
    exit
}

async fn dispatch(command: Option<Command>, _invocation: &Invocation) -> anyhow::Result<Exit> {
    match command {
        None => anyhow::bail!("name a command"),
        Some(Command::Completions(args)) => completions::run(&args),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_arguments_collide() {
        super::command().debug_assert();
    }
}
