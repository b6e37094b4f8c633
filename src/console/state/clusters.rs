//! The clusters in the queue, and which of them the operator is looking at.

use super::{Content, State, Tab};
use crate::engine::{Link, Status};

impl State {
    pub fn has_several_clusters(&self) -> bool {
        self.clusters.len() > 1
    }

    /// The context of whatever is in front. A prompt or a page keeps the one that it was opened in.
    pub fn context(&self) -> &str {
        let of_prompt = self
            .prompt
            .as_ref()
            .and_then(|prompt| prompt.context.as_deref());
        let of_page = self
            .pages
            .last()
            .and_then(|page| match (&page.content, &page.incident) {
                (Content::Review(open), _) if open.review().is_some() => {
                    open.review().map(|it| it.context.as_str())
                }
                (_, Some(incident)) => Some(incident.context.as_str()),
                (_, None) => page.context.as_deref(),
            });
        let selected = || match self.tab() {
            Tab::Workloads => Some(self.workload()?.place.context.as_str()),
            Tab::Changes => Some(self.selected_change()?.0),
            _ => Some(self.subject()?.context.as_str()),
        };
        let chosen = self
            .has_several_clusters()
            .then(|| of_prompt.or(of_page).or_else(selected));
        chosen.flatten().unwrap_or(&self.clusters[0].context)
    }

    /// Of the cluster in front.
    pub fn status(&self) -> &Status {
        self.status_of(self.context())
    }

    pub fn status_of(&self, context: &str) -> &Status {
        let named = self
            .clusters
            .iter()
            .find(|status| status.context == context);
        named.unwrap_or(&self.clusters[0])
    }

    /// A cluster's first status may come before its name is known.
    pub fn take_status(&mut self, status: Status) {
        let is_it =
            |known: &&mut Status| known.context == status.context || known.context.is_empty();
        match self.clusters.iter_mut().find(is_it) {
            Some(known) => *known = status,
            None if status.link == Link::Connecting => self.clusters.push(status),
            None => self.clusters[0] = status,
        }
    }
}
