//! A command of the user's own, which has the terminal while it runs.

use std::path::Path;

use crate::console::update::Program;

pub async fn run(program: &Program, kubeconfig: Option<&Path>) -> Result<(), String> {
    let Some((name, arguments)) = program.words.split_first() else {
        return Ok(());
    };
    let mut command = tokio::process::Command::new(name);
    command
        .args(arguments)
        .envs(kubeconfig.map(|path| ("KUBECONFIG", path)));
    let status = command.status().await.map_err(|error| {
        format!("Cannot start {name}: {error}. Check `run` under [[console.command]].")
    })?;
    if program.wait {
        eprint!("\nEnter returns to Watchstand. ");
        let _ =
            tokio::task::spawn_blocking(|| std::io::stdin().read_line(&mut String::new())).await;
    }
    match status.success() {
        true => Ok(()),
        false => Err(format!(
            "{name} failed: {status}. With `wait = true` its output stays on the screen."
        )),
    }
}
