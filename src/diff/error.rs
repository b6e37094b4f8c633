//! Why no report could be made.

use super::{MAX_BYTES, tree::MAX_DEPTH};
use crate::text::DecodeError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {what}: {cause}")]
    Read { what: String, cause: std::io::Error },
    #[error("cannot read {what}: {cause}")]
    Decode { what: String, cause: DecodeError },
    #[error(
        "cannot run `{program}`: {cause}; it is run without a shell, so give the program and each argument separately"
    )]
    Run {
        program: String,
        cause: std::io::Error,
    },
    #[error("`{program}` did not finish in {limit}; run it yourself and pipe its output in")]
    Timeout { program: String, limit: String },
    #[error("the input is over the limit of {} MB; diff fewer releases at a time", MAX_BYTES >> 20)]
    TooLarge,
    #[error("an object is nested more than {MAX_DEPTH} levels deep, which is the limit")]
    TooDeep,
    #[error("an object's YAML aliases expand to more than 4 MB, which is the limit")]
    TooManyAliases,
    #[error("it is not valid YAML: {0}")]
    Yaml(String),
    #[error("cannot read the manifests in {path}: {cause}")]
    Manifests { path: String, cause: String },
    #[error("the JSON is {} (its line {line}), so nothing was reviewed; give all of helm-diff's output", if *cut { "cut short" } else { "not helm-diff's" })]
    Json { cut: bool, line: usize },
    #[error(
        "the JSON lists a change whose kind it does not give; run helm-diff with `--output diff`"
    )]
    Unidentified,
    #[error("this is not a deployment diff: {0}")]
    NotADiff(&'static str),
}

impl Error {
    /// Says what the text seems to be instead, and what to do about it.
    pub(super) fn not_a_diff(text: &str) -> Self {
        let has_line = |start: &str| text.lines().any(|line| line.starts_with(start));
        Self::NotADiff(
            if text.contains("± value change")
                || text.contains("map entry added")
                || text.contains("map entry removed")
            {
                "it is dyff output; run helm-diff with `--output diff`, or unset KUBECTL_EXTERNAL_DIFF"
            } else if has_line("diff --git") || has_line("@@ -") {
                "it is a patch of files, which names no objects; render both versions and pass `--old A --new B`"
            } else if has_line("kind: ") {
                "it is a set of manifests; compare two of them with `--old A --new B`"
            } else if has_line("+ ") || has_line("- ") {
                "no object's header is in it; if it is an excerpt, start it at a line such as `NAMESPACE, NAME, KIND (API) has changed:`"
            } else {
                "expected the output of helm diff, helmfile diff, kubectl diff or argocd app diff"
            },
        )
    }
}
