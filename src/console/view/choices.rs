//! The actions that the operator can start on some objects.

use strum::IntoEnumIterator;

use super::words;
use crate::console::sheet::Row;
use crate::console::state::{Item, State};
use crate::console::theme::Role;
use crate::incident::{ActionType, Target};

pub fn rows(state: &State, objects: &[Target]) -> Vec<Row> {
    let query = &state.cursor(state.focus()).query;
    let has_alerts = state
        .subject()
        .is_some_and(|incident| !incident.signal.alerts.is_empty());
    let mut rows = Vec::new();
    for (index, target) in objects.iter().enumerate() {
        let fits = |kind: &ActionType| match kind.spec().kinds {
            // A change is reverted from its line in Changes, where its id need not be typed.
            _ if *kind == ActionType::RevertChange => false,
            [] if *kind == ActionType::SilenceAlert => has_alerts && index == 0,
            [] => false,
            kinds => kinds.contains(&&*target.kind),
        };
        let choices = ActionType::iter().filter(fits).map(|kind| {
            let spec = kind.spec();
            (Row::new(Role::Text, " ")
                .bold(Role::Text, format!("{:21}", kind.to_string()))
                .hang())
            .text(spec.does)
            .muted(if spec.undo.is_none() {
                " · no undo"
            } else {
                ""
            })
            .item(Item::Choice(kind, target.clone()))
        });
        words::section(
            &mut rows,
            target.qualified(),
            choices.filter(|row| query.matches(&row.plain())),
        );
    }
    if let ([], [object, ..], true) = (&rows[..], objects, query.is_empty()) {
        rows.push(Row::new(
            Role::Text,
            format!("No action applies to {}.", object.qualified()),
        ));
    }
    rows.push(Row::blank());
    rows.push(Row::new(Role::Muted, "Yours passes the same policy, review and journal as a proposal. For any other object, such as a node: :act TYPE KIND/NAME"));
    rows
}
