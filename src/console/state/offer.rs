//! Which commands work right now. The footer and the keys both ask here, so they cannot disagree.

use super::{Content, State, Tab};
use crate::console::keymap::{Scope, Verb};
use crate::engine::Document;
use crate::incident::IncidentState;

impl State {
    pub fn in_force(&self, scope: Scope) -> bool {
        match (scope, self.content()) {
            (Scope::Moving | Scope::Everywhere, _) => true,
            (_, Some(Content::Review(_))) => scope == Scope::Review,
            (Scope::Review, _) => false,
            (Scope::Object, None) => !matches!(self.tab(), Tab::Diff | Tab::Lint),
            (Scope::Object, Some(_)) => self.object().is_some(),
            (Scope::Browsing, _) => self.in_force(Scope::Object) && !self.in_force(Scope::Incident),
            (Scope::Changes, _) => self.change().is_some(),
            (Scope::Incident, None) => matches!(self.tab(), Tab::Incidents | Tab::Journal),
            (Scope::Incident, Some(_)) => self.subject().is_some(),
            (Scope::Logs, content) => {
                matches!(content, Some(Content::Log(_) | Content::Document(..)))
            }
            (Scope::Diff, content) => content.is_none() && self.tab() == Tab::Diff,
            (Scope::Lint, content) => content.is_none() && self.tab() == Tab::Lint,
        }
    }

    /// Why a command in force has nothing to work on.
    pub fn hindrance(&self, scope: Scope, verb: Verb) -> Option<&'static str> {
        let unless = |works: bool, why| (!works).then_some(why);
        match verb {
            // The journal outlives the queue, so there the engine decides.
            Verb::RollBack if self.subject().is_none() && self.tab() == Tab::Journal => {
                unless(self.entry().is_some(), "Nothing has been done yet.")
            }
            _ if scope == Scope::Incident => self.incident_hindrance(verb),
            _ if matches!(scope, Scope::Object | Scope::Browsing) => match self.object() {
                None => Some("Nothing is selected."),
                Some(object) => unless(
                    verb != Verb::Map || !object.namespace.is_empty(),
                    "Only an object in a namespace has a map.",
                ),
            },
            Verb::Revert => match self.change()? {
                change if change.can_revert => None,
                change if change.is_before_unknown => {
                    Some("The values from before this change are not known.")
                }
                _ => Some("This change cannot be reverted from here."),
            },
            Verb::CopyLastingFix => unless(
                self.review_page()?
                    .review()
                    .is_some_and(|review| review.lasting_fix.is_some()),
                "Neither Helm nor GitOps is known to own this.",
            ),
            Verb::OnlyErrors => unless(
                matches!(self.content(), Some(Content::Log(_))),
                "This is not a log.",
            ),
            Verb::RawLines => unless(
                matches!(self.content(), Some(Content::Log(log)) if log.lines.iter().any(|line| line.readable.is_some())),
                "No line here is JSON.",
            ),
            Verb::NextObject => match self.content()? {
                Content::Log(log) => unless(
                    log.only.is_some() || log.streams.as_ref().is_some_and(|all| all.len() > 1),
                    "This log has one container.",
                ),
                Content::Document(Document::Prompts(_), _) => {
                    Some("This page has no other object.")
                }
                _ => unless(self.objects().len() > 1, "There is no other object here."),
            },
            Verb::OnlyMatches => unless(
                matches!(self.content(), Some(Content::Log(_)))
                    && !self.cursor(self.focus()).query.is_empty(),
                "Search a log first.",
            ),
            Verb::NextMatch | Verb::PreviousMatch => unless(
                !self.cursor(self.focus()).query.is_empty(),
                "Nothing is being searched for.",
            ),
            Verb::Reload => unless(
                self.diff.input.is_some(),
                "This diff came from no file or command.",
            ),
            Verb::Fix => unless(
                self.file().is_some_and(|file| file.fix.is_some()),
                "This file has no safe fix.",
            ),
            Verb::OpenEditor => unless(
                self.file().is_some_and(|file| file.location.is_some()),
                "This file is built in, so there is nothing on disk to edit.",
            ),
            _ => None,
        }
    }

    fn incident_hindrance(&self, verb: Verb) -> Option<&'static str> {
        let Some(incident) = self.subject() else {
            return Some("No incident is selected.");
        };
        let is_working = self.queue.live.contains_key(&incident.id);
        let is_queued = self.queue.incidents.contains_key(&incident.id);
        let is_open = is_queued && !incident.state.is_over();
        let no_proposal = match incident.state {
            IncidentState::Investigating => {
                "Nothing is proposed yet: the investigation is still running."
            }
            _ => "No proposal is waiting here.",
        };
        let (works, why) = match verb {
            Verb::Approve => (self.proposal().is_some(), no_proposal),
            Verb::Refuse => (self.refusable().is_some(), no_proposal),
            Verb::Edit => match self.proposal() {
                Some(action) => (
                    !action.proposal.change.kind().arguments().is_empty(),
                    "This action has no arguments to edit.",
                ),
                None => (false, no_proposal),
            },
            Verb::RollBack => (self.undoable().is_some(), "Nothing here can be undone."),
            Verb::Cancel => (is_working, "No investigation is running."),
            Verb::Ask | Verb::Rerun | Verb::Prompts | Verb::Note if !is_queued => {
                (false, "This incident is past.")
            }
            Verb::Ask => (
                self.status().model.is_some(),
                "Asking needs a model: start with --llm-model, or name one in the config.",
            ),
            Verb::Rerun => (!is_working, "An investigation is already running."),
            Verb::Acknowledge if incident.acknowledged => (false, "It is already acknowledged."),
            Verb::Acknowledge | Verb::Snooze | Verb::Close => (is_open, "This incident is closed."),
            Verb::Right | Verb::Wrong => (
                incident
                    .standing()
                    .is_some_and(|standing| standing.primary().is_some()),
                "There is no diagnosis to judge yet.",
            ),
            _ => return None,
        };
        (!works).then_some(why)
    }
}
