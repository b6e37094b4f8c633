//! The prompt: a line for `/` and `:`, and a box for everything else.

use ratatui::layout::Rect;
use ratatui::widgets::Widget;

use super::footer::hints;
use super::paint::Canvas;
use crate::console::keymap::TYPED;
use crate::console::sheet::{Row, width};
use crate::console::state::{Prompt, Purpose, State};
use crate::console::theme::Role;

const TEXT_LINES: u16 = 2;
const ADVICE_LINES: usize = 3;

pub fn height(state: &State, prompt: &Prompt) -> u16 {
    let advice = advice_height(state, prompt);
    if prompt.is_one_line() {
        advice + 1
    } else {
        advice + TEXT_LINES + 3
    }
}

fn advice_height(state: &State, prompt: &Prompt) -> u16 {
    let columns = usize::from(state.size.width).saturating_sub(4);
    advice(prompt, columns).map_or(0, |row| row.height(columns).min(ADVICE_LINES) as u16)
}

pub fn draw(state: &State, prompt: &Prompt, area: Rect, canvas: &mut Canvas) {
    let lines = advice_height(state, prompt);
    let inside = |y, height| Rect::new(2, y, area.width - 4, height);
    let advice = Vec::from_iter(advice(prompt, usize::from(area.width - 4)));
    let last = Rect {
        y: area.bottom() - 1,
        height: 1,
        ..area
    };
    if prompt.is_one_line() {
        canvas.rows(inside(area.y, lines), &advice, None);
        canvas.rows(
            last,
            &[Row::blank().text(" ").bold(Role::Accent, &prompt.title)],
            None,
        );
        return prompt.area.render(inside(last.y, 1), canvas.buffer);
    }
    let frame = Rect {
        height: area.height - 1,
        ..area
    };
    canvas.border(frame, Role::Accent);
    canvas.title(frame, Row::blank().bold(Role::Text, &prompt.title), "");
    prompt
        .area
        .render(inside(area.y + 1, TEXT_LINES), canvas.buffer);
    canvas.rows(inside(area.y + 1 + TEXT_LINES, lines), &advice, None);
    let enter = match prompt.purpose {
        Purpose::Refuse(_) => "refuse",
        Purpose::Ask(_) => "ask",
        Purpose::Snooze(_) => "snooze",
        Purpose::Note(_) => "add",
        Purpose::Close(_) => "close",
        Purpose::Feedback(..) => "record",
        Purpose::Arguments(..) => "next",
        _ => "review",
    };
    canvas.rows(
        last,
        &[hints([
            ("Enter", enter),
            ("Esc", "cancel"),
            ("Ctrl-u", "clear"),
        ])],
        None,
    );
}

fn advice(prompt: &Prompt, columns: usize) -> Option<Row> {
    if let Some(problem) = &prompt.problem {
        return Some(Row::lead(Role::Danger, "✗ ").then(Role::Danger, problem));
    }
    let text = match &prompt.purpose {
        Purpose::Search(_) => return None,
        Purpose::Command => return Some(completions(prompt, columns)),
        Purpose::Refuse(_) => "A reason is optional. With one, a model plans again.".into(),
        Purpose::Ask(_) => "A question or a hint. The answer is held to its evidence.".into(),
        Purpose::Snooze(_) => "For 30m or 2h, or until 09:00. Empty means 1h.".into(),
        Purpose::Note(_) => "It goes on the timeline and in the handover.".into(),
        Purpose::Close(_) => {
            "It is still failing. Your reason goes on the timeline and in the handover.".into()
        }
        Purpose::Feedback(..) => "A note is optional.".into(),
        Purpose::Reason(..) => {
            "Your reason goes in the journal. Nothing changes before the review.".into()
        }
        Purpose::Edit(_, kind, _) | Purpose::Arguments(kind, _) => {
            let names = kind.arguments().into_iter().map(|argument| {
                let name = argument.name;
                if argument.required {
                    format!("{name}=…")
                } else {
                    format!("[{name}=…]")
                }
            });
            let today = (!prompt.today.is_empty()).then(|| format!("Now: {}\n", prompt.today));
            today.unwrap_or_default() + &names.collect::<Vec<_>>().join(" ")
        }
    };
    Some(Row::new(Role::Muted, text))
}

fn completions(prompt: &Prompt, columns: usize) -> Row {
    let text = prompt.text();
    let command = text.split(' ').next();
    let usage = TYPED.iter().find(|(name, ..)| Some(*name) == command);
    if let (Some((name, arguments, help)), true) =
        (usage, prompt.completions.iter().all(|line| *line == text))
    {
        return Row::new(Role::Text, format!(":{name} {arguments}"))
            .muted(format!("  {help}"))
            .cut();
    }
    let words: Vec<&str> = prompt
        .completions
        .iter()
        .filter_map(|line| line.rsplit(' ').next())
        .collect();
    // Start late enough that the chosen one is in view.
    let chosen = prompt.completed.unwrap_or(0);
    let reach = |first: &usize| {
        words
            .iter()
            .take(chosen + 1)
            .skip(*first)
            .map(|w| width(w) + 2)
            .sum::<usize>()
    };
    let first = (0..chosen)
        .find(|first| reach(first) + 6 < columns)
        .unwrap_or(chosen);
    let row = Row::blank().bold(Role::Accent, if words.is_empty() { "" } else { "Tab" });
    let row = words
        .iter()
        .enumerate()
        .skip(first)
        .take(columns)
        .fold(row, |row, (index, word)| {
            let role = if prompt.completed == Some(index) {
                Role::Selection
            } else {
                Role::Muted
            };
            row.text("  ").then(role, *word)
        });
    row.cut()
}
