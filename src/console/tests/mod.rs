//! Tests of the console as a whole, with no terminal and no engine.

mod behaviour;
mod browsing;
mod clusters;
mod random;
mod reviews;
mod samples;
mod screens;
mod shop;

use jiff::SignedDuration;
use jiff::tz::TimeZone;
use ratatui::buffer::Buffer;
use ratatui::layout::Size;

use super::keymap::{Key, Keymap};
use super::sheet::width;
use super::state::{Clock, MIN_SIZE, State, Tab};
use super::theme::Theme;
use super::update::{Effect, Input, Msg, update};
use super::view;
use crate::console::backend::Command;

struct Console {
    state: State,
    effects: Vec<Effect>,
    ascii: bool,
}

impl Console {
    fn empty() -> Self {
        let clock = Clock {
            wall: samples::ago(0),
            zone: TimeZone::UTC,
        };
        let state = State::new(MIN_SIZE, clock, Keymap::default(), Tab::Incidents);
        Self {
            state,
            effects: Vec::new(),
            ascii: false,
        }
    }

    /// On the sample cluster, with its first incident selected.
    fn new() -> Self {
        let mut console = Self::empty();
        for event in samples::events() {
            console.hears(event);
        }
        console.effects.clear();
        console
    }

    fn take(&mut self, msg: Msg) -> &mut Self {
        self.effects.extend(update(&mut self.state, msg));
        self
    }

    /// An event, and the frame that follows it.
    fn hears(&mut self, message: impl Into<Msg>) -> &mut Self {
        self.take(message.into()).take(Msg::Drawn)
    }

    fn waits(&mut self, seconds: i64) -> &mut Self {
        self.take(Msg::Clock(
            self.state.clock.wall + SignedDuration::from_secs(seconds),
        ))
    }

    /// Keys in one burst, with no frame between them. `⏎`, `⎋`, `⇥` and `↑` are Enter, Esc, Tab and Up.
    fn bursts(&mut self, keys: &str) -> &mut Self {
        for letter in keys.chars() {
            self.take(Msg::Input(Input::Key(match letter {
                '⏎' => Key::Enter,
                '⎋' => Key::Esc,
                '⇥' => Key::Tab,
                '↑' => Key::Up,
                '⌧' => Key::Ctrl('u'),
                letter => Key::Char(letter),
            })));
        }
        self
    }

    /// Keys with a frame after each.
    fn types(&mut self, keys: &str) -> &mut Self {
        for letter in keys.chars() {
            self.bursts(&letter.to_string()).take(Msg::Drawn);
        }
        self
    }

    /// What the engine has been asked for since the last look, but for keeping the screen current.
    fn sent(&mut self) -> Vec<Command> {
        let commands = self.effects.drain(..).filter_map(|effect| match effect {
            Effect::Send(command) if command.is_upkeep() => None,
            Effect::Send(command) => Some(command),
            _ => None,
        });
        commands.collect()
    }

    fn buffer(&self) -> Buffer {
        let mut buffer = Buffer::empty(self.state.size.into());
        view::draw(&self.state, &Theme::plain(), self.ascii, &mut buffer);
        buffer
    }

    fn screen(&self) -> String {
        let buffer = self.buffer();
        let lines = buffer
            .content
            .chunks(buffer.area.width.max(1).into())
            .map(|cells| {
                let mut covered = 0;
                let mut line = String::new();
                for cell in cells {
                    if covered == 0 {
                        line.push_str(cell.symbol());
                        covered = width(cell.symbol()).max(1);
                    }
                    covered -= 1;
                }
                line.trim_end().to_owned()
            });
        lines.collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(text), "no {text:?} in:\n{screen}");
        self
    }

    fn resized(&mut self, columns: u16, lines: u16) -> &mut Self {
        self.take(Msg::Resize(Size::new(columns, lines)))
            .take(Msg::Drawn)
    }
}
