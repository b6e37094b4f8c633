//! The Changes tab: the history of each cluster, as one list.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use super::{Content, Item, Pane, State, Tab};
use crate::incident::{Changes, ObjectChange, Period};

pub struct ChangeList {
    pub within: Duration,
    pub by_context: BTreeMap<String, Changes>,
    /// The cluster is being listed, for what changed while nothing watched.
    pub is_inferring: bool,
    /// What to ask for when the tab is next drawn: `true` to infer as well.
    pub due: Option<bool>,
}

pub enum Listed<'a> {
    Change(&'a ObjectChange),
    Gap(&'a Period),
}

impl Default for ChangeList {
    fn default() -> Self {
        Self {
            within: Duration::from_hours(24),
            by_context: BTreeMap::new(),
            is_inferring: false,
            due: Some(true),
        }
    }
}

pub fn change_item(change: &ObjectChange) -> Item {
    Item::Change(change.id, change.at, change.target.clone())
}

impl State {
    /// Those that match, and the gaps among them, newest first. Each has its context.
    pub fn listed_changes(&self) -> Vec<(&str, Listed<'_>)> {
        let query = &self.cursor(Pane::Changes).query;
        let mut listed = Vec::new();
        for (context, found) in &self.changes.by_context {
            let matching = found.changes.iter().filter(|change| {
                let (target, name) = (&change.target, change.target.qualified());
                query.is_empty()
                    || query.matches(&format!(
                        "{}/{} {name} {} {} {}",
                        target.namespace,
                        target.name,
                        change.author(),
                        change.source,
                        change.summary
                    ))
            });
            let gaps = found
                .gaps
                .iter()
                .filter(|_| query.is_empty())
                .map(Listed::Gap);
            listed.extend(
                matching
                    .map(Listed::Change)
                    .chain(gaps)
                    .map(|it| (context.as_str(), it)),
            );
        }
        listed.sort_by_key(|(_, it)| match it {
            Listed::Change(change) => Reverse(change.at),
            Listed::Gap(gap) => Reverse(gap.until),
        });
        listed
    }

    /// In the list, with its context.
    pub fn selected_change(&self) -> Option<(&str, &ObjectChange)> {
        let changes = self
            .listed_changes()
            .into_iter()
            .filter_map(|(context, it)| match it {
                Listed::Change(change) => Some((context, change)),
                Listed::Gap(_) => None,
            });
        self.chosen(Pane::Changes, changes, |(_, change)| change_item(change))
    }

    /// The one in front.
    pub fn change(&self) -> Option<&ObjectChange> {
        match self.content() {
            Some(Content::Change(change)) => Some(change),
            None if self.tab() == Tab::Changes => Some(self.selected_change()?.1),
            _ => None,
        }
    }
}
