//! Themes give each role a style. Panes speak only of roles, so a theme never names a widget.

mod depth;
mod file;
mod glyphs;

use ratatui::style::{Modifier, Style};
use strum::{EnumCount, EnumString, VariantNames};

pub use depth::Depth;
pub use file::{Error, built_in_names, load, user_names};
pub use glyphs::{spinner, to_ascii};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, EnumCount, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Role {
    #[default]
    Text,
    Muted,
    Border,
    Accent,
    Good,
    Warning,
    Danger,
    Info,
    Added,
    Removed,
    Selection,
    Highlight,
    Banner,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Theme {
    styles: [Style; Role::COUNT],
}

impl Theme {
    pub fn style(&self, role: Role) -> Style {
        self.styles[role as usize]
    }

    /// Attributes alone: what `NO_COLOR` gets.
    pub fn plain() -> Self {
        let mut styles = [Style::new(); Role::COUNT];
        for (role, modifier) in [
            (Role::Muted, Modifier::DIM),
            (Role::Border, Modifier::DIM),
            (Role::Accent, Modifier::BOLD),
            (Role::Warning, Modifier::BOLD),
            (Role::Danger, Modifier::BOLD),
            (Role::Selection, Modifier::REVERSED),
            (Role::Highlight, Modifier::REVERSED | Modifier::UNDERLINED),
            (Role::Banner, Modifier::REVERSED | Modifier::BOLD),
        ] {
            styles[role as usize] = Style::new().add_modifier(modifier);
        }
        Self { styles }
    }

    /// The same theme in the colours that the terminal has.
    pub fn at_depth(mut self, depth: Depth) -> Self {
        if depth == Depth::None {
            return Self::plain();
        }
        for style in &mut self.styles {
            style.fg = style.fg.map(|colour| depth.nearest(colour));
            style.bg = style.bg.map(|colour| depth.nearest(colour));
        }
        // Fewer colours can merge a subtle shade with the ground, which would hide it altogether.
        if let Some(ground) = self.style(Role::Text).bg {
            for style in &mut self.styles {
                if style.fg == Some(ground) && style.bg.is_none() {
                    *style = Style::new().add_modifier(Modifier::DIM);
                }
            }
            if self.style(Role::Selection).bg == Some(ground) {
                self.styles[Role::Selection as usize] = Self::plain().style(Role::Selection);
            }
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use ratatui::style::Color;

    use super::*;

    #[test]
    fn no_built_in_theme_loses_its_selection_or_text_in_fewer_colours() {
        for name in built_in_names() {
            for depth in [Depth::Ansi16, Depth::Ansi256, Depth::True] {
                let theme = load(name, None).unwrap().at_depth(depth);
                let ground = theme.style(Role::Text).bg;
                let selection = theme.style(Role::Selection);
                let reversed = selection.add_modifier.contains(Modifier::REVERSED);
                assert!(reversed || selection.bg != ground, "{name} {depth:?}");
                for style in theme.styles {
                    let behind = style.bg.or(ground);
                    assert!(behind.is_none() || style.fg != behind, "{name} {depth:?}");
                    let rgb = matches!(style.fg, Some(Color::Rgb(..)));
                    assert!(depth == Depth::True || !rgb, "{name} {depth:?}");
                }
            }
        }
    }

    #[test]
    fn no_color_leaves_no_colour() {
        let theme = load("dark", None).unwrap().at_depth(Depth::None);
        assert!(theme.styles.iter().all(|s| s.fg.or(s.bg).is_none()));
    }
}
