//! Which commands work right now. The footer and the keys both ask here, so they cannot disagree.

use super::{Content, State, Tab};
use crate::console::keymap::{Scope, Verb};
use crate::engine::Document;
use crate::incident::{ActionState, IncidentState};

impl State {
    pub fn in_force(&self, scope: Scope) -> bool {
        match (scope, self.content()) {
            (Scope::Moving | Scope::Everywhere, _) => true,
            (_, Some(Content::Review(_))) => false,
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
            Verb::NextObject => match self.content()? {
                Content::Log(log) => {
                    unless(log.containers.len() > 1, "This pod has one container.")
                }
                Content::Document(Document::Prompts(_), _) => {
                    Some("This page has no other object.")
                }
                _ => unless(self.objects().len() > 1, "This incident has one object."),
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
            Verb::Refuse => (
                self.proposal()
                    .is_some_and(|a| a.state == ActionState::Proposed),
                no_proposal,
            ),
            Verb::Edit => match self.proposal() {
                Some(action) => (
                    !action.proposal.change.kind().arguments().is_empty(),
                    "This action has no arguments to edit.",
                ),
                None => (false, no_proposal),
            },
            Verb::RollBack => (
                self.undoable().is_some(),
                "Nothing here can be rolled back.",
            ),
            Verb::Cancel => (is_working, "No investigation is running."),
            Verb::Ask | Verb::Rerun | Verb::Prompts if !is_queued => {
                (false, "This incident is past.")
            }
            Verb::Ask => (
                self.status.model.is_some(),
                "Asking needs a model: start with --llm-model, or name one in the config.",
            ),
            Verb::Rerun => (!is_working, "An investigation is already running."),
            Verb::Acknowledge if incident.acknowledged => (false, "It is already acknowledged."),
            Verb::Acknowledge | Verb::Snooze | Verb::Close => (is_open, "This incident is over."),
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
