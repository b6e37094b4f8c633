//! Where the config and the state live.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use super::Error;

fn from_environment(name: &str) -> Option<PathBuf> {
    std::env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// The file that the flag or the environment names, which must then exist.
pub(super) fn named_config(flag: Option<&Path>) -> Option<PathBuf> {
    flag.map(Path::to_owned)
        .or_else(|| from_environment("WATCHSTAND_CONFIG"))
}

pub(super) fn usual_config() -> Option<PathBuf> {
    Some(
        etcetera::choose_base_strategy()
            .ok()?
            .config_dir()
            .join("watchstand/config.toml"),
    )
}

pub fn state_folder() -> Result<PathBuf, Error> {
    let usual = || {
        let base = etcetera::choose_base_strategy().ok()?;
        Some(
            base.state_dir()
                .unwrap_or_else(|| base.data_dir())
                .join("watchstand"),
        )
    };
    from_environment("WATCHSTAND_STATE_DIR")
        .or_else(usual)
        .ok_or(Error::NoHome)
}
