//! `watchstand config`

use anyhow::Result;

use super::{Exit, output};
use crate::config;

/// Print a commented config with every default
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  mkdir -p ~/.config/watchstand && watchstand config > ~/.config/watchstand/config.toml"
)]
pub struct Args {}

pub fn run() -> Result<Exit> {
    output::print(config::TEMPLATE)?;
    Ok(Exit::Clean)
}
