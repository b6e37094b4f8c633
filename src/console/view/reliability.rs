//! Stated confidence against the operators' feedback.

use super::words;
use crate::console::keymap::Verb;
use crate::console::sheet::Row;
use crate::console::state::State;
use crate::console::theme::Role;
use crate::incident::{Bin, ENOUGH_FEEDBACK, Score};

pub fn rows(state: &State, columns: usize) -> Vec<Row> {
    let (right, wrong) = (state.keymap.key(Verb::Right), state.keymap.key(Verb::Wrong));
    if state.calibration.scores.is_empty() {
        let next = format!(
            "On an incident, {right} marks its diagnosis right and {wrong} wrong. A score needs {ENOUGH_FEEDBACK} of those."
        );
        return words::message(Role::Muted, "No feedback yet.", next);
    }
    let legend = "A bar is the share judged right, and ◆ the confidence that was stated: they should meet. A Brier score of 0 is perfect, and 0.25 a coin.";
    let mut rows = vec![Row::new(Role::Muted, legend)];
    let width = columns.saturating_sub(36).clamp(10, 60);
    for scores in state
        .calibration
        .scores
        .chunk_by(|a, b| a.investigator == b.investigator)
    {
        let body = scores.iter().flat_map(|score| {
            let has_chart = score.category.is_none() && score.brier.is_some();
            let chart = score
                .bins
                .iter()
                .filter(move |_| has_chart)
                .map(|bin| bar(bin, width));
            [summary(score)].into_iter().chain(chart)
        });
        words::section(&mut rows, &scores[0].investigator, body);
    }
    rows
}

fn summary(score: &Score) -> Row {
    let name = score
        .category
        .map_or("all".into(), |category| category.to_string());
    let Bin {
        count, share_right, ..
    } = score.overall;
    let row = Row::blank().bold(Role::Text, format!("{name:15}")).hang();
    match score.brier {
        None => row.muted(format!("too little feedback: {count} of {ENOUGH_FEEDBACK}")),
        Some(brier) => (row.text(format!(
            "Brier {brier:.2} · {:.0}% right of {count}",
            share_right * 100.0
        )))
        .then(
            Role::Warning,
            if score.overconfident {
                " · ▲ overconfident"
            } else {
                ""
            },
        ),
    }
}

fn bar(bin: &Bin, width: usize) -> Row {
    let cells = |share: f64| (share * width as f64).round() as usize;
    let stated = cells(bin.mean_confidence).clamp(1, width) - 1;
    let row = Row::new(
        Role::Muted,
        format!("  said {:.2}    ", bin.mean_confidence),
    );
    let row = (0..width).fold(row, |row, cell| match cell {
        _ if cell == stated => row.bold(Role::Warning, "◆"),
        _ if cell < cells(bin.share_right) => row.then(Role::Info, "█"),
        _ => row.then(Role::Border, "░"),
    });
    row.text(format!(
        " {:3.0}% of {}",
        bin.share_right * 100.0,
        bin.count
    ))
    .cut()
}
