//! The one place where the operator types, and what the text is for.

use ratatui::style::Style;
use serde_json::Value;
use tui_textarea::{TextArea, WrapMode};

use super::Pane;
use crate::incident::{ActionId, ActionType, IncidentId, Target};

pub struct Prompt {
    /// It names its own target, so nothing that arrives meanwhile can redirect the text.
    pub purpose: Purpose,
    pub title: String,
    /// The context that it was opened in.
    pub context: Option<String>,
    /// What the target of an action has now.
    pub today: String,
    pub area: TextArea<'static>,
    /// Why the last Enter was not taken. The text stays, to be mended.
    pub problem: Option<String>,
    /// Whole command lines that Tab goes through, and the one that it is on.
    pub completions: Vec<String>,
    pub completed: Option<usize>,
    /// How far back in the history the line is from.
    pub recalled: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Purpose {
    Search(Pane),
    Command,
    Refuse(ActionId),
    Ask(IncidentId),
    Snooze(IncidentId),
    Note(IncidentId),
    Close(IncidentId),
    Feedback(IncidentId, bool),
    Edit(ActionId, ActionType, Target),
    Arguments(ActionType, Target),
    Reason(ActionType, Target, Value),
}

impl Prompt {
    pub fn new(purpose: Purpose, title: impl Into<String>, text: &str) -> Self {
        let mut prompt = Self {
            purpose,
            title: title.into(),
            context: None,
            today: String::new(),
            area: TextArea::default(),
            problem: None,
            completions: Vec::new(),
            completed: None,
            recalled: 0,
        };
        prompt.area.set_cursor_line_style(Style::new());
        if !prompt.is_one_line() {
            prompt.area.set_wrap_mode(WrapMode::WordOrGlyph);
        }
        prompt.set_text(text);
        prompt
    }

    /// It takes the footer's place, instead of a box.
    pub fn is_one_line(&self) -> bool {
        matches!(self.purpose, Purpose::Search(_) | Purpose::Command)
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    pub fn set_text(&mut self, text: &str) {
        self.area.clear();
        self.area.insert_str(text);
    }
}
