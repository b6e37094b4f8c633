//! Arguments, one command a file, and exit codes. No product rules.

mod act;
mod changes;
mod check;
mod completions;
mod console;
mod debug_log;
mod decide;
mod default_config;
mod diff;
mod eval;
mod flags;
mod investigate;
mod invocation;
mod lint;
mod mcp;
mod metrics;
mod output;
mod prompts;
mod records;
mod scan;
mod show;
mod snapshot;
mod stop;
mod team;
mod triage;
mod watch;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use flags::Flags;
use invocation::Invocation;

use crate::engine::Triage;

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
    console: console::Args,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Subcommand)]
enum Command {
    /// Open the console on a recording of a real cluster; needs no cluster, key or set-up
    #[command(after_help = "Example:\n  watchstand demo --theme light")]
    Demo(console::Args),
    Scan(scan::Args),
    Watch(watch::Args),
    Investigate(investigate::Args),
    Incidents(records::Incidents),
    Changes(changes::Args),
    Ack(triage::Ack),
    Note(triage::Note),
    Close(triage::Close),
    Review(decide::Review),
    Approve(decide::Approve),
    Refuse(decide::Refuse),
    Rollback(decide::Rollback),
    Act(act::Act),
    Edit(act::Edit),
    /// Stop all acting, on this machine and for your teammates, until `arm`
    #[command(after_help = "Example:\n  watchstand stop")]
    Stop,
    /// Allow acting again
    #[command(after_help = "Example:\n  watchstand arm")]
    Arm,
    Quarantine(stop::Quarantine),
    Team(team::Args),
    Mcp(mcp::Args),
    Diff(diff::Args),
    Lint(lint::Args),
    Report(records::Report),
    Feedback(records::Feedback),
    Snapshot(snapshot::Args),
    Eval(eval::Args),
    Check(check::Args),
    Config(default_config::Args),
    Prompts(prompts::Args),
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

impl Exit {
    fn of(has_finding: bool, is_complete: bool) -> Self {
        match (has_finding, is_complete) {
            (true, _) => Self::Finding,
            (false, true) => Self::Clean,
            (false, false) => Self::Incomplete,
        }
    }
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
        // As the main thread has. Causes follow one another in nested futures, and unused stack costs no memory.
        .thread_stack_size(8 << 20)
        .enable_all()
        .build()?;
    let exit = runtime.block_on(dispatch(cli.command, cli.console, &invocation));
    runtime.block_on(invocation.finish());
    // A hung login plugin or name lookup must not hold up the exit.
    runtime.shutdown_background();
    exit
}

async fn dispatch(
    command: Option<Command>,
    of_console: console::Args,
    invocation: &Invocation,
) -> anyhow::Result<Exit> {
    let Some(command) = command else {
        return console::run(of_console, invocation, false).await;
    };
    anyhow::ensure!(
        of_console == console::Args::default(),
        "--diff, --lint, --investigate and --listen go after `demo` or `watch`, or with no command at all"
    );
    match command {
        Command::Demo(args) => console::run(args, invocation, true).await,
        Command::Scan(_) => scan::run(invocation).await,
        Command::Watch(args) => watch::run(args, invocation).await,
        Command::Investigate(args) => investigate::run(args, invocation).await,
        Command::Incidents(args) => records::incidents(args, invocation),
        Command::Changes(args) => changes::run(args, invocation).await,
        Command::Ack(args) => triage::run(args.incident, Triage::Acknowledge, invocation).await,
        Command::Note(args) => {
            triage::run(args.incident, Triage::Note(args.text), invocation).await
        }
        Command::Close(args) => {
            triage::run(args.incident, Triage::Close(args.reason), invocation).await
        }
        Command::Review(args) => decide::review(args, invocation).await,
        Command::Approve(args) => decide::approve(args, invocation).await,
        Command::Refuse(args) => decide::refuse(args, invocation).await,
        Command::Rollback(args) => decide::rollback(args, invocation).await,
        Command::Act(args) => act::act(args, invocation).await,
        Command::Edit(args) => act::edit(args, invocation).await,
        Command::Stop => stop::set_stopped(true, invocation).await,
        Command::Arm => stop::set_stopped(false, invocation).await,
        Command::Quarantine(args) => stop::quarantine(args, invocation).await,
        Command::Team(args) => team::run(&args, invocation).await,
        Command::Mcp(_) => mcp::run(invocation).await,
        Command::Diff(args) => diff::run(args, invocation).await,
        Command::Lint(args) => lint::run(args, invocation),
        Command::Report(args) => records::report(&args, invocation).await,
        Command::Feedback(args) => records::feedback(&args, invocation),
        Command::Snapshot(args) => snapshot::run(&args, invocation).await,
        Command::Eval(args) => eval::run(args, invocation).await,
        Command::Check(_) => check::run(invocation).await,
        Command::Config(_) => default_config::run(),
        Command::Prompts(args) => prompts::run(args, invocation).await,
        Command::Completions(args) => completions::run(&args),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_arguments_collide() {
        super::command().debug_assert();
    }
}
