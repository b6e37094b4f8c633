//! `watchstand` and `watchstand demo`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::watch::Listen;
use super::{Exit, Invocation};
use crate::cluster;
use crate::console::{self, Backend, Command, DiffInput, Launch, Tab};
use crate::engine::{Engine, Ground};
use crate::incident::Target;

#[derive(Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Console options")]
pub struct Args {
    /// Open the Diff risk pane on this file; needs no cluster
    #[arg(long, value_name = "FILE")]
    diff: Option<PathBuf>,
    /// Add this project or file to the Prompt lint pane; repeatable, and needs no cluster
    #[arg(long, value_name = "PATH")]
    lint: Vec<PathBuf>,
    /// Start by investigating this object
    #[arg(long, value_name = "KIND/NAME")]
    investigate: Option<String>,
    #[command(flatten)]
    listen: Listen,
}

pub async fn run(args: Args, invocation: &Invocation, is_demo: bool) -> Result<Exit> {
    let mut setup = invocation.queue_setup()?;
    if is_demo {
        setup.ground = Ground::Demo;
    }
    let first_tab = match (&args.diff, args.lint.is_empty()) {
        (Some(_), _) => Tab::Diff,
        (None, false) => Tab::Lint,
        (None, true) => Tab::Incidents,
    };
    if !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
        if first_tab == Tab::Incidents && setup.contexts.is_empty() {
            setup.connect().await?;
        }
        bail!(
            "the console needs a terminal; without one, use `watchstand scan` or `watchstand watch`"
        );
    }
    // A server may yet come up, so the console waits for it, but no wait mends a kubeconfig.
    if first_tab == Tab::Incidents && setup.ground == Ground::Live && setup.contexts.is_empty() {
        setup.options.context = Some(cluster::identify(&setup.options).await?.0);
    }

    let mut commands: Vec<_> = args.lint.into_iter().map(Command::LoadLint).collect();
    commands.extend(
        args.diff
            .map(|file| Command::LoadDiff(DiffInput::File(file))),
    );
    if let Some(target) = args.investigate {
        commands.push(Command::Investigate(Target::parse(
            &target,
            invocation.namespace()?.unwrap_or_default(),
        )?));
    }
    let launch = Launch {
        settings: setup.config.console.clone(),
        theme_folder: setup.config.theme_folder(),
        first_tab,
        commands,
        logins: cluster::Logins::attend(),
    };
    let webhook = args.listen.bind(&setup).await?;
    let (engine, events) = Engine::start(setup.clone(), webhook);
    console::run(launch, Backend::start(&setup, engine, events)).await?;
    Ok(Exit::Clean)
}
