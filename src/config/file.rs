//! Reading the config file. Every mistake is an error on its line.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::{Table, Value};

use super::{
    Config, Console, Context, Detection, Diff, Ignore, Llm, Queue, Storage, Team, Telemetry, paths,
};
use crate::text;
use crate::{lint, logs, policy};

const VERSION: i64 = 1;
const PROMPTS: &str = "prompts";
const MAX_MIB: u64 = 1;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the config {}: {cause}; `watchstand config` prints one to start from", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("{}, line {line}: {problem}", path.display())]
    Mistake {
        path: PathBuf,
        line: usize,
        problem: String,
    },
    #[error("{}: {problem}", path.display())]
    Invalid { path: PathBuf, problem: String },
    #[error("there is no home folder to keep the store in; set WATCHSTAND_STATE_DIR")]
    NoHome,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    #[serde(rename = "version")]
    _version: u32,
    console: Console,
    llm: Llm,
    policy: policy::Settings,
    telemetry: Telemetry,
    detection: Detection,
    ignore: Vec<Ignore>,
    notify: Vec<super::Notify>,
    queue: Queue,
    team: Team,
    store: Storage,
    diff: Diff,
    lint: lint::Settings,
    logs: logs::Entries,
    contexts: BTreeMap<String, Context>,
}

impl Config {
    /// The file that `flag` or the environment names, or else the usual one, which may be absent.
    pub fn load(flag: Option<&Path>) -> Result<Self, Error> {
        let path = match (paths::named_config(flag), paths::usual_config()) {
            (Some(named), _) => named,
            (None, Some(usual)) if usual.symlink_metadata().is_ok() => usual,
            (None, usual) => {
                return Ok(Self {
                    prompt_folder: usual.as_ref().map(|path| path.with_file_name(PROMPTS)),
                    path: usual,
                    ..Self::default()
                });
            }
        };
        let source = read_text(&path, MAX_MIB).map_err(|cause| Error::Unreadable {
            path: path.clone(),
            cause,
        })?;
        parse(&source, path)
    }
}

/// A text file of at most `limit_mib`, however it was saved. The error is the cause alone.
pub fn read_text(path: &Path, limit_mib: u64) -> Result<String, String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take((limit_mib << 20) + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > limit_mib << 20 {
        return Err(format!("it is larger than the limit of {limit_mib} MiB"));
    }
    text::decode(&bytes).map_err(|error| error.to_string())
}

fn parse(source: &str, path: PathBuf) -> Result<Config, Error> {
    // The library's own message repeats the line, which may hold a credential.
    let mistake =
        |error: toml::de::Error| match error.span().and_then(|span| source.get(..span.start)) {
            Some(before) => Error::Mistake {
                path: path.clone(),
                line: before.matches('\n').count() + 1,
                problem: text::clean(error.message()),
            },
            None => Error::Invalid {
                path: path.clone(),
                problem: text::clean(error.message()),
            },
        };
    let table: Table = source.parse().map_err(mistake)?;
    if let Some(newer) = table
        .get("version")
        .and_then(Value::as_integer)
        .filter(|version| *version > VERSION)
    {
        let problem = format!(
            "it has format {newer}, and this Watchstand reads up to {VERSION}; upgrade Watchstand"
        );
        return Err(Error::Invalid { path, problem });
    }
    let mut written: Written = toml::from_str(source).map_err(mistake)?;

    for (name, own) in table
        .get("contexts")
        .and_then(Value::as_table)
        .into_iter()
        .flatten()
    {
        let inherited = ["policy", "telemetry"]
            .iter()
            .filter_map(|key| Some((key.to_string(), table.get(*key)?.clone())));
        let mut merged = Value::Table(inherited.collect());
        lay_over(&mut merged, own, false);
        written
            .contexts
            .insert(name.clone(), merged.try_into().map_err(mistake)?);
    }
    if let Err(problem) = written.logs.check() {
        let problem = text::clean(&format!("in [logs], {problem}"));
        return Err(Error::Invalid { path, problem });
    }
    Ok(Config {
        prompt_folder: Some(path.with_file_name(PROMPTS)),
        path: Some(path),
        console: written.console,
        llm: written.llm,
        detection: written.detection,
        ignore: written.ignore,
        notify: written.notify,
        queue: written.queue,
        team: written.team,
        store: written.store,
        diff: written.diff,
        lint: written.lint,
        logs: written.logs,
        every_context: Context {
            policy: written.policy,
            telemetry: written.telemetry,
            ..Context::default()
        },
        contexts: written.contexts,
    })
}

/// Key by key, but for a telemetry source, which is replaced whole so that one server's credentials never go to another.
fn lay_over(base: &mut Value, own: &Value, whole_values: bool) {
    let (Value::Table(base), Value::Table(own)) = (&mut *base, own) else {
        *base = own.clone();
        return;
    };
    for (key, value) in own {
        match base.get_mut(key) {
            Some(inherited) if !whole_values => lay_over(inherited, value, key == "telemetry"),
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::policy::Mode;

    fn parsed(source: &str) -> Result<Config, String> {
        parse(source, "c.toml".into()).map_err(|error| error.to_string())
    }

    #[test]
    fn a_context_inherits_what_it_does_not_set() {
        let config = parsed(
            "[policy]\ncooldown = '1h'\n[contexts.eu]\nproduction = true\npolicy.mode = 'observe'",
        )
        .unwrap();
        let (eu, other) = (config.context("eu"), config.context("us"));
        assert_eq!(
            (eu.production, eu.policy.mode, eu.policy.cooldown),
            (true, Mode::Observe, Duration::from_secs(3600))
        );
        assert_eq!(
            (other.production, other.policy.mode),
            (false, Mode::Approve)
        );
    }

    #[test]
    fn the_template_shows_the_real_defaults_and_its_examples_are_valid() {
        let with_defaults = super::super::TEMPLATE.replace("\n# ", "\n");
        assert_eq!(
            format!("{:?}", parsed(&with_defaults)),
            format!("{:?}", parsed(""))
        );
        assert!(
            parsed(&with_defaults.replace("\n#: ", "\n"))
                .unwrap()
                .context("prod-eu")
                .production
        );
    }

    #[test]
    fn a_mistake_names_its_line() {
        for mistake in [
            "[polcy]",
            "policy.Mode = 'auto'",
            "contexts.eu.policy.cooldown = 'soon'",
            "store.retention = 30",
            "= 1",
        ] {
            let error = parsed(&format!("version = 1\n\n{mistake}\n")).unwrap_err();
            assert!(error.starts_with("c.toml, line 3: "), "{error}");
        }
    }

    #[test]
    fn a_newer_format_is_refused_before_its_keys_are_judged() {
        assert!(
            parsed("version = 2\nnovelty = 1")
                .unwrap_err()
                .ends_with("upgrade Watchstand")
        );
    }
}
