//! A series as a small column chart, made of rows like any other text.

use jiff::Timestamp;

use super::words;
use crate::console::sheet::Row;
use crate::console::state::State;
use crate::console::theme::Role;
use crate::handover;
use crate::incident::{Incident, Series};

const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const NEAR_LIMIT: f64 = 0.9;

const MOST_LINES: usize = 5;

/// What is marked on the axis of time.
#[derive(Default)]
pub struct Marks {
    onset: Option<Timestamp>,
    changes: Vec<Timestamp>,
    /// The series' limit is where an alert fires, on whichever side that is.
    is_threshold: bool,
}

impl Marks {
    fn of(incident: &Incident) -> Self {
        let change = handover::change(incident).filter(|change| !change.is_undated);
        Self {
            onset: Some(incident.signal.since),
            changes: change.map(|change| change.at).into_iter().collect(),
            is_threshold: false,
        }
    }
}

/// The live series of the incident's alert. In one line of columns it has no caption.
pub fn of_alert(state: &State, incident: &Incident, columns: usize, lines: usize) -> Vec<Row> {
    match state
        .queue
        .chart
        .as_ref()
        .filter(|(id, _)| *id == incident.id && !incident.signal.alerts.is_empty())
    {
        None => Vec::new(),
        Some((_, Err(why))) => vec![Row::new(Role::Warning, format!("No chart: {why}")).cut()],
        Some((_, Ok(chart))) => {
            let mut marks = Marks {
                is_threshold: true,
                ..Marks::of(incident)
            };
            marks.changes.extend(&chart.changes);
            // A failure that is older than the chart has its alert's start marked.
            let start = chart.series.points.first().map_or(0, |(second, _)| *second);
            let fired = handover::gravest_alert(incident).map(|alert| alert.since);
            marks.onset = marks.onset.filter(|at| at.as_second() >= start).or(fired);
            if lines > 1 {
                return rows(state, &chart.series, columns, lines, &marks);
            }
            let caption = caption(
                &Series {
                    label: String::new(),
                    ..chart.series.clone()
                },
                &marks,
            );
            let drawn = rows(
                state,
                &chart.series,
                columns.saturating_sub(caption.width() + 1),
                1,
                &marks,
            );
            let mut drawn = drawn.into_iter().skip(1);
            drawn
                .next()
                .map(|bars| bars.text(" ").join(caption))
                .into_iter()
                .chain(drawn)
                .collect()
        }
    }
}

/// Its alert's chart and its trends, as tall as `lines` allow.
pub fn all(state: &State, incident: &Incident, columns: usize, lines: usize) -> Vec<Row> {
    let has_alert = state
        .queue
        .chart
        .as_ref()
        .is_some_and(|(id, _)| *id == incident.id);
    let count = incident.trends.len() + usize::from(has_alert);
    let each = (lines / count.max(1))
        .saturating_sub(2)
        .clamp(1, MOST_LINES);
    let mut all = of_alert(state, incident, columns, each.max(2));
    all.extend(
        incident
            .trends
            .iter()
            .flat_map(|series| rows(state, series, columns, each, &Marks::of(incident))),
    );
    all
}

fn caption(series: &Series, marks: &Marks) -> Row {
    let amount = |value: f64| match value.abs() {
        _ if series.bytes => crate::k8s::bytes_quantity(value),
        100.0.. => format!("{value:.0}"),
        _ => format!("{value:.2e}").parse().unwrap_or(value).to_string(),
    };
    let values = || series.points.iter().map(|(_, value)| *value);
    let (peak, last) = (
        values().fold(f64::MIN, f64::max),
        values().next_back().unwrap_or_default(),
    );
    let caption = Row::blank().bold(Role::Text, amount(last));
    let caption = match series.limit {
        Some(limit) if marks.is_threshold => caption.muted(format!(", fires at {}", amount(limit))),
        Some(limit) => caption.muted(format!(" of {}", amount(limit))),
        None if peak > last => caption.muted(format!(", peak {}", amount(peak))),
        None => caption,
    };
    caption.text(format!(" {}", series.label).trim_end()).cut()
}

/// A caption, `lines` of columns, and the axis of time.
pub fn rows(
    state: &State,
    series: &Series,
    columns: usize,
    lines: usize,
    marks: &Marks,
) -> Vec<Row> {
    let Some(&(_, last)) = series.points.last() else {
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
    let mut rows = vec![caption(series, marks)];
    if series.points.len() < 2 {
        return rows;
    }

    // The alert fires on the side that the series was on once it had begun.
    let onset = marks.onset.map_or(i64::MAX, |at| at.as_second());
    let firing = series
        .points
        .iter()
        .find(|(second, _)| *second >= onset)
        .map_or(last, |(_, value)| *value);
    let fires_above = |limit| {
        firing > limit
            || series.points.iter().any(|(second, value)| {
                *second >= onset && *value > limit && series.points[0].1 <= limit
            })
    };
    let is_above = series.limit.is_some_and(fires_above);
    let sampled = sample(&series.points, columns);
    for line in (0..lines).rev() {
        let cell = |value: &f64| {
            let eighths = ((value - floor) / (ceiling - floor) * (lines * 8) as f64)
                .round()
                .max(1.0) as usize;
            let is_near = series.limit.is_some_and(|limit| match marks.is_threshold {
                true => (*value > limit) == is_above,
                false => *value >= limit * NEAR_LIMIT,
            });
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
    rows.push(axis(state, &series.points, columns, marks));
    rows
}

/// The time at the start, and a mark under the onset and under each change. Words follow where there is room.
fn axis(state: &State, points: &[(i64, f64)], columns: usize, marks: &Marks) -> Row {
    let (start, span) = extent(points);
    let column = |at: Timestamp| {
        let share = (at.as_second() as f64 - start) / span;
        (0.0..1.0)
            .contains(&share)
            .then_some((share * columns as f64) as usize)
    };
    let mut cells = vec![(Role::Muted, ' '); columns];
    let onset = marks.onset.and_then(column);
    // A change just before the onset is the news, so it is never covered.
    let changes = marks.changes.iter().filter_map(|at| column(*at)).map(|at| {
        if Some(at) == onset {
            at.saturating_sub(1)
        } else {
            at
        }
    });
    let marked: Vec<_> = changes
        .map(|at| (at, Role::Accent, '◆', "change"))
        .chain(onset.map(|at| (at, Role::Danger, '▲', "onset")))
        .collect();
    for &(at, role, glyph, _) in &marked {
        if let Some(cell) = cells.get_mut(at) {
            *cell = (role, glyph);
        }
    }
    let mut write = |at: usize, text: &str| {
        let room = cells
            .get_mut(at..at + text.len())
            .filter(|room| room.iter().all(|cell| cell.1 == ' '));
        room.map(|room| {
            room.iter_mut()
                .zip(text.chars())
                .for_each(|(cell, letter)| cell.1 = letter)
        })
        .is_some()
    };
    for &(at, _, _, word) in marked.iter().rev().take(2) {
        let _ = write(at + 1, &format!(" {word} "))
            || at
                .checked_sub(word.len() + 2)
                .is_some_and(|left| write(left, &format!(" {word} ")));
    }
    let time = |point: Option<&(i64, f64)>| {
        point
            .and_then(|it| Timestamp::from_second(it.0).ok())
            .map(|at| words::time(state, at))
            .unwrap_or_default()
    };
    let (from, to) = (time(points.first()), time(points.last()));
    write(0, &format!("{from} "));
    write(columns.saturating_sub(to.len() + 1), &format!(" {to}"));
    cells
        .into_iter()
        .fold(Row::blank(), |row, (role, glyph)| row.then(role, glyph))
        .cut()
}

/// The first second, and how many the chart spans. The last point gets a share of the time too, or it would be a sliver.
fn extent(points: &[(i64, f64)]) -> (f64, f64) {
    let time = |point: Option<&(i64, f64)>| point.map_or(0.0, |(second, _)| *second as f64);
    let (start, end, count) = (
        time(points.first()),
        time(points.last()),
        points.len() as f64,
    );
    (
        start,
        (end - start).max(1.0) * count / (count - 1.0).max(1.0),
    )
}

/// The highest value in each column's share of the time, so that no spike is lost. A gap holds the last value.
fn sample(points: &[(i64, f64)], columns: usize) -> Vec<f64> {
    let (start, span) = extent(points);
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
