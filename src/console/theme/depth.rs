//! How many colours the terminal has, and the nearest of them to a theme's.

use ratatui::style::Color;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    None,
    Ansi16,
    Ansi256,
    True,
}

/// In the order of their ANSI numbers, whose three low bits are red, green and blue.
pub(super) const ANSI: [Color; 16] = [
    Color::Black,
    Color::Red,
    Color::Green,
    Color::Yellow,
    Color::Blue,
    Color::Magenta,
    Color::Cyan,
    Color::Gray,
    Color::DarkGray,
    Color::LightRed,
    Color::LightGreen,
    Color::LightYellow,
    Color::LightBlue,
    Color::LightMagenta,
    Color::LightCyan,
    Color::White,
];

/// The levels of each channel in the 6x6x6 cube of a 256-colour terminal.
const CUBE: [u8; 6] = [0, 95, 135, 175, 215, 255];

impl Depth {
    pub fn detect(variable: impl Fn(&str) -> Option<String>) -> Self {
        let value = |name| variable(name).unwrap_or_default().to_lowercase();
        let term = value("TERM");
        if !value("NO_COLOR").is_empty() || term == "dumb" {
            Self::None
        } else if matches!(&*value("COLORTERM"), "truecolor" | "24bit") || term.contains("direct") {
            Self::True
        } else if term.contains("256") {
            Self::Ansi256
        } else {
            Self::Ansi16
        }
    }

    pub(super) fn nearest(self, colour: Color) -> Color {
        match (self, colour) {
            (Self::Ansi256, Color::Rgb(r, g, b)) => Color::Indexed(nearest_of_256([r, g, b])),
            (Self::Ansi16, Color::Rgb(r, g, b)) => nearest_of_16([r, g, b]),
            (Self::Ansi16, Color::Indexed(index)) => ANSI
                .get(usize::from(index))
                .copied()
                .unwrap_or_else(|| nearest_of_16(channels_of(index))),
            _ => colour,
        }
    }
}

fn channels_of(index: u8) -> [u8; 3] {
    match index.checked_sub(232) {
        Some(grey) => [8 + grey * 10; 3],
        None => {
            let cell = usize::from(index.saturating_sub(16));
            [CUBE[cell / 36], CUBE[cell / 6 % 6], CUBE[cell % 6]]
        }
    }
}

fn nearest_of_256(wanted: [u8; 3]) -> u8 {
    let distance = |index: &u8| -> u32 {
        let pairs = channels_of(*index).into_iter().zip(wanted);
        pairs.map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
    };
    (16..=255).min_by_key(distance).unwrap_or(16)
}

/// By hue, since by distance every pastel would come out grey and lose its meaning.
fn nearest_of_16([r, g, b]: [u8; 3]) -> Color {
    let (high, low) = (r.max(g).max(b), r.min(g).min(b));
    if high - low < 48 {
        return match high {
            0..=75 => Color::Black,
            76..=150 => Color::DarkGray,
            151..=220 => Color::Gray,
            _ => Color::White,
        };
    }
    let lit = |channel: u8| usize::from(channel > low + (high - low) / 2);
    ANSI[lit(r) + 2 * lit(g) + 4 * lit(b) + 8 * usize::from(high > 200)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_environment_decides_the_depth() {
        let depth = |pairs: &[(&str, &str)]| {
            Depth::detect(|name| pairs.iter().find(|p| p.0 == name).map(|p| p.1.into()))
        };
        assert_eq!(depth(&[("TERM", "xterm")]), Depth::Ansi16);
        assert_eq!(depth(&[("TERM", "tmux-256color")]), Depth::Ansi256);
        let true_colour = ("COLORTERM", "truecolor");
        assert_eq!(depth(&[true_colour, ("NO_COLOR", "")]), Depth::True);
        assert_eq!(depth(&[true_colour, ("NO_COLOR", "1")]), Depth::None);
    }

    #[test]
    fn pastels_keep_their_hue() {
        let pink = Color::Rgb(0xf4, 0x7c, 0x7c);
        assert_eq!(Depth::Ansi16.nearest(pink), Color::LightRed);
        assert_eq!(Depth::Ansi256.nearest(pink), Color::Indexed(210));
        assert_eq!(Depth::Ansi16.nearest(Color::Indexed(28)), Color::Green);
    }
}
