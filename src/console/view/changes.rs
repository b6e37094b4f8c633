//! The Changes tab: what changed, newest first, and below it the selected change field by field.

use ratatui::layout::Rect;

use super::panel::{Panel, columns_in, list_lines, split};
use super::words::{self, field, labelled};
use crate::console::keymap::Verb;
use crate::console::sheet::{Row, Sheet, cut, cut_start, width};
use crate::console::state::{Listed, Pane, State, change_item};
use crate::console::theme::Role;
use crate::history::words as told;
use crate::incident::{ChangeSource, ObjectChange, Target};
use crate::wording;

/// From this many columns on, a line names who made the change.
const ROOMY: usize = 100;
const AUTHOR: usize = 24;

pub fn panels(state: &State, area: Rect) -> Vec<Panel<'_>> {
    let list = list(state, columns_in(area.width));
    let Some((context, change)) = state.selected_change() else {
        return vec![list.at(area)];
    };
    let context = if state.has_several_clusters() {
        context
    } else {
        ""
    };
    let detail = Panel::of_rows(
        state,
        Pane::Change,
        change.target.qualified(),
        details(state, change),
    );
    let spare = area
        .height
        .saturating_sub(detail.wanted(area.width, area.height) + 3);
    let least = list_lines(area, list.sheet.len(), state.pane == Pane::Changes);
    let (above, below) = split(area, least.max(list.sheet.len().min(spare.into())));
    vec![
        list.at(above),
        detail.noting(Role::Accent, context).at(below),
    ]
}

fn when(state: &State, change: &ObjectChange) -> String {
    format!(
        "{}{}",
        if change.is_undated { "after " } else { "" },
        words::time(state, change.at)
    )
}

/// When, by what, and what. `of` names the object, where that is not plain.
pub fn sentence(state: &State, change: &ObjectChange, of: Option<&Target>) -> Row {
    let author = Some(change.author())
        .filter(|it| !it.is_empty())
        .map(|it| format!(" {it}"));
    Row::new(Role::Text, when(state, change))
        .muted(format!("{}: ", author.unwrap_or_default()))
        .text(of.map(|target| format!("{target} ")).unwrap_or_default())
        .text(&change.summary)
        .muted(if change.source == ChangeSource::Inferred {
            " (inferred)"
        } else {
            ""
        })
}

fn list(state: &State, columns: usize) -> Panel<'_> {
    let (listed, all) = (state.listed_changes(), &state.changes);
    let changes = || {
        listed.iter().filter_map(|(_, it)| {
            if let Listed::Change(change) = it {
                Some(*change)
            } else {
                None
            }
        })
    };
    let title = format!("Changes {}", changes().count());
    let time = changes()
        .map(|change| width(&when(state, change)))
        .max()
        .unwrap_or(0);
    let name = changes()
        .map(|change| width(&change.target.qualified()))
        .max()
        .unwrap_or(0)
        .min(columns * 2 / 5);
    let blamed: Vec<_> = state
        .queue
        .incidents
        .values()
        .filter(|it| !it.state.is_over())
        .filter_map(|it| crate::handover::change(it))
        .collect();
    let is_empty = changes().next().is_none();
    let items = listed
        .iter()
        .map(|(_, it)| {
            if let Listed::Change(change) = it {
                Some(change_item(change))
            } else {
                None
            }
        })
        .collect();

    let line = move |index: usize| {
        let (context, entry) = &listed[index];
        let context = if state.has_several_clusters() {
            format!("{} ", cut_start(context, 12))
        } else {
            String::new()
        };
        let change = match entry {
            Listed::Change(change) => change,
            Listed::Gap(gap) => {
                let (from, until) = (words::time(state, gap.from), words::time(state, gap.until));
                return words::rule(
                    format!("{context}Not watched from {from} to {until}; ~ is inferred"),
                    columns,
                );
            }
        };
        let risk = change
            .risks
            .first()
            .map(|risk| words::tier_badge(risk.level));
        let (glyph, role) = risk.map_or((" ", Role::Text), |badge| (badge.glyph, badge.role));
        let is_blamed = blamed
            .iter()
            .any(|it| (it.at.as_second(), &it.target) == (change.at.as_second(), &change.target));
        Row::new(
            Role::Muted,
            format!(
                "{:>time$}{}",
                when(state, change),
                if change.source == ChangeSource::Inferred {
                    "~"
                } else {
                    " "
                }
            ),
        )
        .bold(role, format!("{glyph} "))
        .then(Role::Accent, context)
        .text(cut(&cut_start(&change.target.qualified(), name), name) + " ")
        .muted(if columns >= ROOMY {
            cut(change.author(), AUTHOR) + " "
        } else {
            String::new()
        })
        .text(&change.summary)
        .right(Role::Danger, if is_blamed { "incident" } else { "" })
    };
    let sheet = if is_empty {
        Sheet::Rows(nothing(state))
    } else {
        Sheet::List(items, Box::new(line))
    };
    let mut panel = Panel::new(state, Pane::Changes, title, sheet)
        .noting(Role::Muted, format!("last {}", wording::span(all.within)))
        .noting(Role::Accent, if all.is_inferring { "reading…" } else { "" });
    let mut unread = all.by_context.values().flat_map(|found| &found.unread);
    if let Some(first) = unread.next() {
        let more = Some(unread.count())
            .filter(|more| *more > 0)
            .map(|more| format!("and {more} more"));
        panel.heading = Some(
            Row::new(Role::Warning, format!("▲ {first}"))
                .right(Role::Warning, more.unwrap_or_default()),
        );
    }
    panel.listed()
}

fn nothing(state: &State) -> Vec<Row> {
    let all = &state.changes;
    let has_gaps = all.by_context.values().any(|found| !found.gaps.is_empty());
    let caveat = if has_gaps {
        "Nothing was watching for part of that time, and deletions leave no trace. "
    } else {
        ""
    };
    match &state.status().link {
        _ if !state.cursor(Pane::Changes).query.is_empty() => words::no_match(),
        crate::engine::Link::Failed(cause) => words::message(Role::Danger, "✗ No cluster", cause),
        _ if all.is_inferring => words::message(Role::Accent, "Reading the history…", ""),
        _ => words::message(
            Role::Muted,
            format!(
                "No change is known in the last {}.",
                wording::span(all.within)
            ),
            format!("{caveat}:changes 7d looks further back."),
        ),
    }
}

pub fn details(state: &State, change: &ObjectChange) -> Vec<Row> {
    let author = Some(change.author())
        .filter(|it| !it.is_empty())
        .map(|it| format!(" by {it}"));
    let source = match (change.source, change.basis.as_str()) {
        (ChangeSource::Inferred, basis) if !basis.is_empty() => format!("inferred from {basis}"),
        (source, _) => source.to_string(),
    };
    let revision = change
        .revisions
        .map(|(from, to)| format!(" · revision {from} to {to}"));
    let mut rows = vec![
        field("When")
            .text(when(state, change) + &author.unwrap_or_default())
            .muted(format!(" · {source}{}", revision.unwrap_or_default())),
    ];
    let fields = change.fields.iter().flat_map(|it| {
        let (before, after) = told::sides(it);
        if change.is_before_unknown || it.path.is_empty() || before == after {
            return vec![Row::new(
                Role::Text,
                told::line(it, !change.is_before_unknown),
            )];
        }
        let side = |role, sign, text: String| {
            (!text.is_empty())
                .then(|| Row::lead(role, sign).then(role, super::document::bounded(&text)))
        };
        [
            Some(Row::new(Role::Text, told::name(&it.path))),
            side(Role::Removed, "- ", before),
            side(Role::Added, "+ ", after),
        ]
        .into_iter()
        .flatten()
        .collect()
    });
    rows.extend(labelled("Fields", fields));
    rows.extend(labelled(
        "Risks",
        change.risks.iter().flat_map(words::risk_rows),
    ));
    let recorded = state
        .changes
        .by_context
        .values()
        .flat_map(|found| &found.changes);
    let together = recorded
        .filter(|other| other.id == change.id && change.id != 0 && other.target != change.target);
    rows.extend(labelled(
        "With",
        together.map(|other| {
            Row::new(Role::Text, format!("{} ", other.target))
                .muted(&other.summary)
                .cut()
        }),
    ));
    if change.can_revert {
        rows.push(
            field("Revert")
                .bold(Role::Accent, state.keymap.key(Verb::Revert))
                .text(" reviews putting back what this change replaced."),
        );
    }
    rows
}
