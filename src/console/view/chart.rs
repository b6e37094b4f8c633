//! A series as a small column chart, made of rows like any other text.

use super::words;
use crate::console::sheet::Row;
use crate::console::state::State;
use crate::console::theme::Role;
use crate::incident::Series;
use crate::text;

const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const NEAR_LIMIT: f64 = 0.9;

/// A caption, `lines` of columns, and the times at both ends.
pub fn rows(state: &State, series: &Series, columns: usize, lines: usize) -> Vec<Row> {
    let (Some(&(start, _)), Some(&(end, last))) = (series.points.first(), series.points.last())
    else {
        return Vec::new();
    };
    let values = || series.points.iter().map(|(_, value)| *value);
    let peak = values().fold(f64::MIN, f64::max);
    let floor = values().fold(0.0, f64::min);
    let ceiling = series
        .limit
        .unwrap_or(peak)
        .max(peak)
        .max(floor + f64::EPSILON);
    let amount = |value: f64| match series.bytes {
        true => text::bytes_quantity(value),
        false => format!("{value:.2}")
            .trim_end_matches('0')
            .trim_end_matches('.')
            .into(),
    };
    let mut caption = Row::blank().bold(Role::Text, amount(last));
    caption = match series.limit {
        Some(limit) => caption.muted(format!(" of {}", amount(limit))),
        None if peak > last => caption.muted(format!(", peak {}", amount(peak))),
        None => caption,
    };
    let mut rows = vec![caption.text(format!(" {}", series.label)).cut()];
    if series.points.len() < 2 {
        return rows;
    }

    let sampled = sample(&series.points, columns);
    for line in (0..lines).rev() {
        let cell = |value: &f64| {
            let eighths = ((value - floor) / (ceiling - floor) * (lines * 8) as f64)
                .round()
                .max(1.0) as usize;
            let is_near = series
                .limit
                .is_some_and(|limit| *value >= limit * NEAR_LIMIT);
            match EIGHTHS[eighths.saturating_sub(line * 8).min(8)] {
                ' ' if line + 1 == lines && series.limit == Some(ceiling) => (Role::Danger, '╌'),
                glyph => (if is_near { Role::Danger } else { Role::Info }, glyph),
            }
        };
        rows.push(
            sampled
                .iter()
                .map(cell)
                .fold(Row::blank(), |row, (role, glyph)| row.then(role, glyph))
                .cut(),
        );
    }
    let time = |second| {
        jiff::Timestamp::from_second(second)
            .map(|at| words::time(state, at))
            .unwrap_or_default()
    };
    let (from, to) = (time(start), time(end));
    rows.push(
        Row::new(
            Role::Muted,
            format!("{from}{to:>0$}", columns.saturating_sub(from.len())),
        )
        .cut(),
    );
    rows
}

/// The highest value in each column's share of the time, so that no spike is lost. A gap holds the last value.
fn sample(points: &[(i64, f64)], columns: usize) -> Vec<f64> {
    let time = |point: Option<&(i64, f64)>| point.map_or(0.0, |(second, _)| *second as f64);
    let (start, end) = (time(points.first()), time(points.last()));
    // The last point gets a share of the time too, or it would be a sliver.
    let span = (end - start).max(1.0) * points.len() as f64 / (points.len() as f64 - 1.0).max(1.0);
    let mut points = points.iter().peekable();
    let mut held = 0.0;
    let column = |index: usize| {
        let until = start + span * (index + 1) as f64 / columns as f64;
        let inside = std::iter::from_fn(|| points.next_if(|(second, _)| (*second as f64) < until));
        let highest = inside
            .map(|(_, value)| *value)
            .inspect(|value| held = *value)
            .reduce(f64::max);
        highest.unwrap_or(held)
    };
    (0..columns).map(column).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spike_survives_and_a_gap_holds() {
        let points = [(0, 1.0), (1, 9.0), (2, 2.0), (12, 3.0)];
        assert_eq!(sample(&points, 4), [9.0, 2.0, 2.0, 3.0]);
    }
}
