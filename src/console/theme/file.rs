//! Reading theme files: the built-in ones, and the user's.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;
use strum::VariantNames;
use toml::Spanned;

use super::depth::ANSI;
use super::{Role, Theme};
use crate::text;

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 64 * 1024;
const BUILT_IN: [(&str, &str); 5] = [
    ("terminal", include_str!("../../../themes/terminal.toml")),
    ("dark", include_str!("../../../themes/dark.toml")),
    ("light", include_str!("../../../themes/light.toml")),
    (
        "high-contrast",
        include_str!("../../../themes/high-contrast.toml"),
    ),
    (
        "colour-blind",
        include_str!("../../../themes/colour-blind.toml"),
    ),
];
const HUES: [&str; 8] = [
    "black", "red", "green", "yellow", "blue", "magenta", "cyan", "white",
];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no theme \"{name}\"; choose from {known}")]
    Unknown { name: String, known: String },
    #[error("cannot read the theme {file}: {reason}")]
    Unreadable { file: String, reason: String },
    #[error("{file} line {line}: {reason}")]
    Invalid {
        file: String,
        line: usize,
        reason: String,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ThemeFile {
    version: Option<Spanned<u32>>,
    extends: Option<Spanned<String>>,
    #[serde(default)]
    roles: BTreeMap<String, Spanned<String>>,
}

pub fn built_in_names() -> impl Iterator<Item = &'static str> {
    BUILT_IN.iter().map(|(name, _)| *name)
}

pub fn user_names(folder: Option<&Path>) -> Vec<String> {
    let entries = folder.and_then(|folder| fs::read_dir(folder).ok());
    let mut names: Vec<String> = (entries.into_iter().flatten().flatten())
        .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".toml")?.into()))
        .collect();
    names.sort();
    names
}

/// `name` is a path, a file in `folder`, or a built-in theme, in that order.
pub fn load(name: &str, folder: Option<&Path>) -> Result<Theme, Error> {
    let name = name.trim();
    if name.contains('/') || name.ends_with(".toml") {
        return read(&PathBuf::from(name));
    }
    let own = user_names(folder);
    let found = own.iter().find(|own| own.eq_ignore_ascii_case(name));
    if let (Some(folder), Some(found)) = (folder, found) {
        return read(&folder.join(format!("{found}.toml")));
    }
    built_in(name).unwrap_or_else(|| {
        let known: Vec<String> = built_in_names().map(String::from).chain(own).collect();
        Err(Error::Unknown {
            name: name.into(),
            known: known.join(", "),
        })
    })
}

fn built_in(name: &str) -> Option<Result<Theme, Error>> {
    let name = name.trim().to_lowercase().replace([' ', '_'], "-");
    let name = name.replace("color", "colour").replace("rblind", "r-blind");
    let name = name.trim_end_matches("-safe");
    let (name, source) = BUILT_IN.iter().find(|(known, _)| *known == name)?;
    Some(parse(name, source, None))
}

fn read(path: &Path) -> Result<Theme, Error> {
    let unreadable = |reason: String| Error::Unreadable {
        file: path.display().to_string(),
        reason,
    };
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(error.to_string()))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(unreadable("it is larger than 64 KiB".into()));
    }
    let source = text::decode(&bytes).map_err(|error| unreadable(error.to_string()))?;
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    parse(&file, &source, Some("terminal"))
}

fn parse(file: &str, source: &str, default_base: Option<&str>) -> Result<Theme, Error> {
    let invalid = |offset: usize, reason: String| Error::Invalid {
        file: file.into(),
        line: 1 + source.bytes().take(offset).filter(|b| *b == b'\n').count(),
        reason,
    };
    let parsed: ThemeFile = toml::from_str(source).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        invalid(offset, error.message().into())
    })?;
    if let Some(version) = parsed.version.filter(|v| *v.get_ref() > VERSION) {
        let reason = format!("version {version} is newer than this Watchstand reads; upgrade it");
        return Err(invalid(version.span().start, reason));
    }
    let mut theme = match &parsed.extends {
        Some(base) => built_in(base.get_ref()).ok_or_else(|| {
            let known = built_in_names().collect::<Vec<_>>().join(", ");
            invalid(base.span().start, format!("extends must be one of {known}"))
        })??,
        None => (default_base.and_then(built_in)).unwrap_or_else(|| Ok(Theme::plain()))?,
    };
    for (name, words) in &parsed.roles {
        let at = words.span().start;
        let role: Role = name.trim().parse().map_err(|_| {
            let known = Role::VARIANTS.join(", ");
            invalid(at, format!("\"{name}\" is no role; the roles are {known}"))
        })?;
        theme.styles[role as usize] = style(words.get_ref()).map_err(|why| invalid(at, why))?;
    }
    Ok(theme)
}

/// Reads `[COLOUR] [on COLOUR] [ATTRIBUTE...]`.
fn style(words: &str) -> Result<Style, String> {
    let words = words.to_lowercase();
    let mut words = words.split_whitespace();
    let mut style = Style::new();
    while let Some(word) = words.next() {
        style = match word {
            "default" => style,
            "bold" => style.add_modifier(Modifier::BOLD),
            "dim" => style.add_modifier(Modifier::DIM),
            "italic" => style.add_modifier(Modifier::ITALIC),
            "underline" => style.add_modifier(Modifier::UNDERLINED),
            "reverse" => style.add_modifier(Modifier::REVERSED),
            "on" => style.bg(colour(
                words.next().ok_or("\"on\" needs a colour after it")?,
            )?),
            _ => style.fg(colour(word)?),
        };
    }
    Ok(style)
}

fn colour(word: &str) -> Result<Color, String> {
    let (hue, bright) = word.strip_prefix("bright-").map_or((word, 0), |h| (h, 8));
    match HUES.iter().position(|known| *known == hue) {
        Some(index) => Ok(ANSI[index + bright]),
        None => word.parse().map_err(|_| {
            format!("\"{word}\" is no colour; write #rrggbb, 0 to 255, or a name such as red")
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn own(bytes: &[u8]) -> Result<Theme, String> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("mine.toml"), bytes).unwrap();
        load("Mine", Some(folder.path())).map_err(|error| error.to_string())
    }

    #[test]
    fn a_theme_changes_only_the_roles_that_it_names() {
        let theme =
            own(b"extends = 'dark'\n[roles]\ngood = 'bright-blue on #010203 bold'").unwrap();
        let good = Style::new().fg(Color::LightBlue).bg(Color::Rgb(1, 2, 3));
        assert_eq!(theme.style(Role::Good), good.add_modifier(Modifier::BOLD));
        let dark = load("dark", None).unwrap();
        assert_eq!(theme.style(Role::Danger), dark.style(Role::Danger));
    }

    #[test]
    fn a_bom_crlf_letter_case_and_spaces_change_nothing() {
        assert_eq!(
            own(b"\xef\xbb\xbfextends = ' Dark '\r\n[roles]\r\nGood = ' #AABBCC  Bold '\r\n"),
            Ok(own(b"extends = 'dark'\n[roles]\ngood = '#aabbcc bold'\n").unwrap())
        );
    }

    #[test]
    fn a_bad_theme_names_its_line() {
        for (source, message) in [
            (
                "[roles]\n\ngood = 'grean'",
                "line 3: \"grean\" is no colour",
            ),
            (
                "[roles]\ngood = '#é1234'",
                "line 2: \"#é1234\" is no colour",
            ),
            ("[roles]\ngod = 'red'", "line 2: \"god\" is no role"),
            ("[roles]\ngood = 'red on'", "line 2: \"on\" needs a colour"),
            ("\nversion = 2", "line 2: version 2 is newer"),
            ("extends = 'mine'", "line 1: extends must be one of"),
            ("\n\n[roles", "mine.toml line 3"),
        ] {
            let error = own(source.as_bytes()).unwrap_err();
            assert!(error.contains(message), "{error}");
        }
        assert!(own(&[b'#'; 70_000]).unwrap_err().contains("64 KiB"));
    }
}
