//! The tools that need no cluster: diff risk and prompt lint.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Caller};
use crate::engine::Error;
use crate::{diff, lint};

/// Rates the risks in the output of helm diff, helmfile diff, kubectl diff or argocd app diff, worst first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiffRisk {
    /// The diff's text.
    diff: String,
}

/// Checks the Spring AI prompt templates in a project, and their call sites, for what would fail at run time.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LintPrompts {
    /// A file or folder inside the server's working folder.
    path: PathBuf,
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T, Error> {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| Err(error.to_string()))
        .map_err(Error::Refused)
}

impl Call for DiffRisk {
    const NAME: &str = "diff_risk";

    async fn run(self, caller: &Caller<'_>) -> Result<Value, Error> {
        let (source, options) = (
            diff::Source::Text {
                label: "the diff".into(),
                text: self.diff,
            },
            caller.config.diff.options(),
        );
        let report =
            blocking(move || source.analyse(&options).map_err(|error| error.to_string())).await?;
        Ok(
            json!({"summary": report.summary, "complete": report.complete, "problems": report.problems, "risks": report.risks}),
        )
    }
}

impl Call for LintPrompts {
    const NAME: &str = "lint_prompts";

    async fn run(self, caller: &Caller<'_>) -> Result<Value, Error> {
        let settings = caller.config.lint.clone();
        let mut report = blocking(move || {
            let [real, here] =
                [self.path.as_path(), ".".as_ref()].map(|path| path.canonicalize().ok());
            match real.zip(here).filter(|(real, here)| real.starts_with(here)) {
                Some(_) => Ok(lint::check(&[self.path], &settings)),
                None => Err("there is no such path inside the server's working folder".to_owned()),
            }
        })
        .await?;
        let (verdict, checked) = (report.verdict(), report.files.len());
        report.files.retain(|file| !file.issues.is_empty());
        report
            .files
            .sort_by_key(|file| std::cmp::Reverse(file.verdict));
        Ok(
            json!({"verdict": verdict, "files_checked": checked, "notes": report.notes, "files": report.files}),
        )
    }
}
