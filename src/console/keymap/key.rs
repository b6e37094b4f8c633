//! A key, and its name in the config and on the screen.

use std::fmt;
use std::str::FromStr;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Char(char),
    Ctrl(char),
    Function(u8),
    Enter,
    Esc,
    Tab,
    BackTab,
    Backspace,
    Delete,
    Up,
    Down,
    Left,
    Right,
    Home,
    End,
    PageUp,
    PageDown,
}

const NAMES: [(&str, Key); 15] = [
    ("Enter", Key::Enter),
    ("Esc", Key::Esc),
    ("Tab", Key::Tab),
    ("Shift-Tab", Key::BackTab),
    ("Backspace", Key::Backspace),
    ("Delete", Key::Delete),
    ("Up", Key::Up),
    ("Down", Key::Down),
    ("Left", Key::Left),
    ("Right", Key::Right),
    ("Home", Key::Home),
    ("End", Key::End),
    ("PgUp", Key::PageUp),
    ("PgDn", Key::PageDown),
    ("Space", Key::Char(' ')),
];

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (NAMES.iter().find(|(_, key)| key == self), self) {
            (Some((name, _)), _) => f.write_str(name),
            (None, Self::Char(letter)) => write!(f, "{letter}"),
            (None, Self::Ctrl(letter)) => write!(f, "Ctrl-{letter}"),
            (None, Self::Function(number)) => write!(f, "F{number}"),
            (None, other) => write!(f, "{other:?}"),
        }
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let only = |text: &str| text.parse::<char>().ok();
        if let Some(letter) = only(name).or_else(|| only(name.trim())) {
            return Ok(Self::Char(letter));
        }
        let lower = name.trim().to_lowercase().replace('+', "-");
        let lower = lower.replace("pageup", "pgup").replace("pagedown", "pgdn");
        let letter_after =
            |prefix| only(lower.strip_prefix(prefix)?).filter(char::is_ascii_lowercase);
        let named = NAMES.iter().find(|(n, _)| n.eq_ignore_ascii_case(&lower));
        let function = lower.strip_prefix('f').and_then(|n| n.parse().ok());
        (named.map(|(_, key)| *key))
            // A terminal sends these four as Backspace, Tab and Enter.
            .or_else(|| letter_after("ctrl-").filter(|l| !"hijm".contains(*l)).map(Self::Ctrl))
            .or_else(|| letter_after("shift-").map(|l| Self::Char(l.to_ascii_uppercase())))
            .or_else(|| function.filter(|n| (1..=12).contains(n)).map(Self::Function))
            .ok_or_else(|| {
                format!("\"{name}\" is no key that a terminal sends; write one such as \"b\", \"ctrl-r\" or \"f5\"")
            })
    }
}
