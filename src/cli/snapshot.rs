//! `watchstand snapshot`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{Exit, Invocation, output};
use crate::cluster;
use crate::telemetry::Telemetry;
use crate::wording;

/// Record the cluster's objects, events, logs, alerts and measures, redacted, for `--snapshot FILE`
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  watchstand snapshot outage.json.gz -n shop\n  watchstand --snapshot outage.json.gz"
)]
pub struct Args {
    /// Where to write it. An existing file is replaced only if it is a snapshot
    file: PathBuf,
}

pub async fn run(args: &Args, invocation: &Invocation) -> Result<Exit> {
    let (json, path) = (invocation.wants_json()?, &args.file);
    let unwritable = || format!("cannot write {}", path.display());
    let is_empty = path
        .metadata()
        .map_or(true, |file| file.is_file() && file.len() == 0);
    ensure!(
        is_empty || cluster::is_snapshot(path),
        "{} exists and is not a snapshot, so it was left alone. Name another file",
        path.display()
    );
    // Made first, so that a bad path fails at once, and renamed last, so that no half file is left.
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))
        .with_context(unwritable)?;

    let setup = invocation.setup()?;
    let cluster = setup.connect().await?;
    let telemetry = Telemetry::connect(&setup.settings(cluster.context()).telemetry, &cluster);
    output::progress(format_args!(
        "recording {}, {}",
        cluster.context(),
        cluster.scope()
    ));
    let captured = telemetry.snapshot(&cluster).await?;
    draft.write_all(&captured.bytes).with_context(unwritable)?;
    draft.persist(path).with_context(unwritable)?;

    for gap in &captured.gaps {
        output::warn(format_args!("not recorded: {gap}"));
    }
    if json {
        let file = path.display().to_string();
        output::print_json(
            &json!({"file": file, "objects": captured.objects, "logs": captured.logs, "not_recorded": captured.gaps}),
        )?;
    } else {
        output::print(&format!(
            "Recorded {} and {} in {}. Secrets were not read, and what looked like one is masked; look it over before you share it.",
            wording::count(captured.objects, "object"),
            wording::count(captured.logs, "log"),
            path.display(),
        ))?;
    }
    Ok(Exit::Clean)
}
