//! A run's results as JSON lines, written as they come so that an interrupted run can go on.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::grade::Trial;
use super::{Error, read_text};
use crate::engine::Setup;
use crate::incident::RULES;

const VERSION: u32 = 1;
const MAX_MIB: u64 = 64;

/// Who was graded. It is the file's first line.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    pub version: u32,
    pub investigator: String,
    pub prompts_hash: Option<String>,
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let prompts = self
            .prompts_hash
            .as_ref()
            .map(|hash| format!(" (prompts {hash})"))
            .unwrap_or_default();
        write!(f, "{}{prompts}", self.investigator)
    }
}

pub struct Results {
    pub(super) subject: Subject,
    pub(super) trials: Vec<Trial>,
    path: Option<PathBuf>,
}

impl Results {
    /// Goes on from what `path` holds, if anything.
    pub fn begin(setup: &Setup, path: Option<&Path>) -> Result<Self, Error> {
        let model = setup.config.llm.model.clone();
        let subject = Subject {
            version: VERSION,
            prompts_hash: model.is_some().then(|| setup.prompts("").hash()),
            investigator: model.unwrap_or_else(|| RULES.into()),
        };
        if let Some(path) = path.filter(|path| path.metadata().is_ok_and(|file| file.len() > 0)) {
            let earlier = Self::read(path)?;
            if earlier.subject != subject {
                return Err(Error::file(
                    path,
                    format!(
                        "it holds a run of {}, and this is {subject}; name another file",
                        earlier.subject
                    ),
                ));
            }
            return Ok(earlier);
        }
        let results = Self {
            subject,
            trials: Vec::new(),
            path: path.map(Path::to_owned),
        };
        results.append(&results.subject)?;
        Ok(results)
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        let source = read_text(path, MAX_MIB)?;
        let mut lines = source.lines().filter(|line| !line.trim().is_empty());
        let subject = lines
            .next()
            .and_then(|line| serde_json::from_str::<Subject>(line).ok());
        let subject = subject.ok_or_else(|| {
            Error::file(
                path,
                "it holds no results; `watchstand eval --results FILE` writes them",
            )
        })?;
        if subject.version > VERSION {
            return Err(Error::file(
                path,
                format!(
                    "it has format {}, and this Watchstand reads up to {VERSION}; upgrade Watchstand",
                    subject.version
                ),
            ));
        }
        // A line that an interruption cut short is a trial that did not finish.
        let trials = lines
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect();
        Ok(Self {
            subject,
            trials,
            path: Some(path.to_owned()),
        })
    }

    pub(super) fn find(&self, case: &str, round: u32) -> Option<&Trial> {
        self.trials
            .iter()
            .find(|trial| trial.case == case && trial.round == round)
    }

    pub(super) fn add(&mut self, trial: Trial) -> Result<(), Error> {
        self.append(&trial)?;
        self.trials.push(trial);
        Ok(())
    }

    fn append(&self, record: &impl Serialize) -> Result<(), Error> {
        let Some(path) = &self.path else {
            return Ok(());
        };
        let write = || -> std::io::Result<()> {
            let mut file = OpenOptions::new().create(true).append(true).open(path)?;
            // The break comes first, so that a line that was cut short spoils no other.
            let separator = if file.metadata()?.len() == 0 {
                ""
            } else {
                "\n"
            };
            file.write_all(format!("{separator}{}", serde_json::to_string(record)?).as_bytes())
        };
        write().map_err(|error| Error::file(path, error))
    }
}
