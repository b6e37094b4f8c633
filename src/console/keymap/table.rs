//! The one table of commands. It drives the keys, the footer, the help and the manual.

use strum::{EnumString, IntoStaticStr};

use super::Key::{self, Char, Ctrl};

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Verb {
    Approve,
    Refuse,
    RollBack,
    Edit,
    OwnAction,
    Ask,
    Cancel,
    Rerun,
    Logs,
    PreviousLogs,
    Describe,
    Yaml,
    Events,
    Timeline,
    Acknowledge,
    Note,
    Map,
    Investigate,
    Revert,
    CopyLastingFix,
    OnlyErrors,
    RawLines,
    WorkloadsTab,
    ChangesTab,
    Snooze,
    Close,
    Right,
    Wrong,
    StatusUpdate,
    Report,
    Prompts,
    NextObject,
    Wrap,
    OnlyMatches,
    Reload,
    Fix,
    OpenEditor,
    Open,
    Back,
    Down,
    Up,
    PageDown,
    PageUp,
    Top,
    Bottom,
    ScrollLeft,
    ScrollRight,
    NextPane,
    PreviousPane,
    Zoom,
    Search,
    NextMatch,
    PreviousMatch,
    Copy,
    IncidentsTab,
    DiffTab,
    LintTab,
    JournalTab,
    History,
    Reliability,
    Warnings,
    Stop,
    Command,
    Help,
    Redraw,
    Suspend,
    Quit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Incident,
    /// The object of an incident, a workload or a change.
    Object,
    Browsing,
    Changes,
    Review,
    Logs,
    Diff,
    Lint,
    Moving,
    Everywhere,
}

impl Scope {
    pub fn title(self) -> &'static str {
        match self {
            Self::Incident => "On an incident",
            Self::Object => "On an incident, a workload, a pod or a change",
            Self::Browsing => "In Workloads and Changes",
            Self::Changes => "On a change",
            Self::Review => "In a review",
            Self::Logs => "In logs, describe, YAML and events",
            Self::Diff => "Diff risk",
            Self::Lint => "Prompt lint",
            Self::Moving => "Moving",
            Self::Everywhere => "Everywhere",
        }
    }

    /// Whether both can be in force at once, so that they cannot share a key.
    pub fn overlaps(self, other: Self) -> bool {
        // A bit for each of: an incident, an object without one, a review, Diff risk and Prompt lint.
        let places = |scope| match scope {
            Self::Incident => 0b00001,
            Self::Browsing | Self::Changes => 0b00010,
            Self::Object | Self::Logs => 0b00011,
            Self::Review => 0b00100,
            Self::Diff => 0b01000,
            Self::Lint => 0b10000,
            Self::Moving | Self::Everywhere => 0b11111,
        };
        places(self) & places(other) != 0
    }
}

pub struct Entry {
    pub verb: Verb,
    pub scope: Scope,
    pub keys: &'static [Key],
    /// For the footer. Empty keeps it out of there.
    pub label: &'static str,
    pub help: &'static str,
}

const fn entry(
    verb: Verb,
    scope: Scope,
    keys: &'static [Key],
    label: &'static str,
    help: &'static str,
) -> Entry {
    Entry {
        verb,
        scope,
        keys,
        label,
        help,
    }
}

/// In the order of the help and, as far as there is room, of the footer.
#[rustfmt::skip]
pub const TABLE: &[Entry] = {
    use Scope::{Browsing, Changes, Diff, Everywhere, Incident, Lint, Logs, Moving, Object, Review};
    &[
    entry(Verb::Approve, Incident, &[Char('a')], "review", "Review the proposal; Enter in the review applies it"),
    entry(Verb::Refuse, Incident, &[Char('x')], "refuse", "Refuse the proposal, with an optional reason; stop a drain"),
    entry(Verb::RollBack, Incident, &[Char('u')], "undo", "Review the undo of an applied action"),
    entry(Verb::Cancel, Incident, &[Char('X')], "cancel", "Cancel the running investigation"),
    entry(Verb::Ask, Incident, &[Char('i')], "ask", "Ask the model a question, or give it a hint"),
    entry(Verb::Timeline, Incident, &[Char('t')], "timeline", "Timeline, trends and earlier incidents"),
    entry(Verb::Edit, Incident, &[Char('e')], "edit", "Edit the proposal's arguments"),
    entry(Verb::Rerun, Incident, &[Char('r')], "rerun", "Investigate again"),
    entry(Verb::Acknowledge, Incident, &[Char('A')], "ack", "Acknowledge"),
    entry(Verb::Note, Incident, &[Char('#')], "note", "Add a note, for the timeline and the handover"),
    entry(Verb::Snooze, Incident, &[Char('s')], "snooze", "Snooze for a while, or until a time"),
    entry(Verb::Close, Incident, &[Char('C')], "close", "Close, until it recovers and fails again; asks why"),
    entry(Verb::Right, Incident, &[Char('+')], "", "Mark the diagnosis right, with a note"),
    entry(Verb::Wrong, Incident, &[Char('-')], "", "Mark the diagnosis wrong, with a note"),
    entry(Verb::StatusUpdate, Incident, &[Char('U')], "", "Copy a short status update"),
    entry(Verb::Report, Incident, &[Char('R')], "", "Write the postmortem as Markdown"),
    entry(Verb::Prompts, Incident, &[Char('P')], "", "Show what the model is told"),
    entry(Verb::Investigate, Browsing, &[Char('i')], "investigate", "Investigate the object"),
    entry(Verb::Revert, Changes, &[Char('u')], "revert", "Review putting back what the change replaced"),
    entry(Verb::Logs, Object, &[Char('l')], "logs", "Follow the logs of all of its pods"),
    entry(Verb::Describe, Object, &[Char('d')], "describe", "Describe the object"),
    entry(Verb::PreviousLogs, Object, &[Char('p')], "previous", "The log of the container's previous run"),
    entry(Verb::Yaml, Object, &[Char('y')], "yaml", "The object as YAML"),
    entry(Verb::Events, Object, &[Char('v')], "events", "The object's events"),
    entry(Verb::OwnAction, Object, &[Char('o')], "own action", "Start an action of your own"),
    entry(Verb::Map, Object, &[Char('M')], "map", "What it calls, and what calls it"),
    entry(Verb::CopyLastingFix, Review, &[Char('L')], "copy lasting fix", "Copy the Helm command or the patch for Git"),
    entry(Verb::OnlyErrors, Logs, &[Char('E')], "errors", "Show only a log's errors, grouped and counted"),
    entry(Verb::NextObject, Logs, &[Char(']')], "next", "One container's log at a time, or the next object"),
    entry(Verb::RawLines, Logs, &[Char('J')], "raw", "Show lines of JSON as they were written"),
    entry(Verb::Wrap, Logs, &[Char('w')], "wrap", "Wrap long lines, or cut them"),
    entry(Verb::OnlyMatches, Logs, &[Char('m')], "only matches", "Show only the log lines that match the search"),
    entry(Verb::Reload, Diff, &[Char('r')], "reload", "Read the file or run the command again"),
    entry(Verb::Fix, Lint, &[Char('f')], "fix", "Preview the file's safe fixes; Enter there applies them"),
    entry(Verb::OpenEditor, Lint, &[Char('e')], "edit", "Open $EDITOR at the issue's line"),
    entry(Verb::Open, Moving, &[Key::Enter], "open", "Open what is selected; commit, in a review"),
    entry(Verb::Back, Moving, &[Key::Esc], "back", "Clear the search, or go back"),
    entry(Verb::Down, Moving, &[Char('j'), Key::Down], "", "Down"),
    entry(Verb::Up, Moving, &[Char('k'), Key::Up], "", "Up"),
    entry(Verb::PageDown, Moving, &[Key::PageDown, Ctrl('f'), Char(' ')], "", "A page down"),
    entry(Verb::PageUp, Moving, &[Key::PageUp, Ctrl('b')], "", "A page up"),
    entry(Verb::Top, Moving, &[Char('g'), Key::Home], "", "To the top"),
    entry(Verb::Bottom, Moving, &[Char('G'), Key::End], "", "To the bottom; in a log, follow again"),
    entry(Verb::ScrollLeft, Moving, &[Key::Left], "", "Left, where lines are cut"),
    entry(Verb::ScrollRight, Moving, &[Key::Right], "", "Right, where lines are cut"),
    entry(Verb::NextMatch, Moving, &[Char('n')], "next match", "The next match"),
    entry(Verb::PreviousMatch, Moving, &[Char('N')], "", "The previous match"),
    entry(Verb::NextPane, Moving, &[Key::Tab], "pane", "The next pane"),
    entry(Verb::PreviousPane, Moving, &[Key::BackTab], "", "The previous pane"),
    entry(Verb::Zoom, Moving, &[Char('z')], "zoom", "Give the pane the whole screen, or give it back"),
    entry(Verb::Copy, Everywhere, &[Char('c')], "copy", "Copy the quote, command, suggestion or page"),
    entry(Verb::Search, Everywhere, &[Char('/')], "search", "Filter a list, or search a text"),
    entry(Verb::Command, Everywhere, &[Char(':')], "command", "Type a command"),
    entry(Verb::IncidentsTab, Everywhere, &[Char('1')], "", "Incidents"),
    entry(Verb::DiffTab, Everywhere, &[Char('2')], "", "Diff risk"),
    entry(Verb::LintTab, Everywhere, &[Char('3')], "", "Prompt lint"),
    entry(Verb::JournalTab, Everywhere, &[Char('4')], "", "Journal"),
    entry(Verb::WorkloadsTab, Everywhere, &[Char('5')], "", "Workloads"),
    entry(Verb::ChangesTab, Everywhere, &[Char('6')], "", "Changes"),
    entry(Verb::History, Everywhere, &[Char('H')], "", "Past incidents"),
    entry(Verb::Reliability, Everywhere, &[Char('B')], "", "How reliable the stated confidence has been"),
    entry(Verb::Warnings, Everywhere, &[Char('W')], "", "Connection, warnings, paused syncs and quarantines"),
    entry(Verb::Stop, Everywhere, &[Char('!')], "", "Stop all acting, until :arm"),
    entry(Verb::Help, Everywhere, &[Char('?')], "help", "All keys and commands"),
    entry(Verb::Redraw, Everywhere, &[Ctrl('l')], "", "Draw the screen afresh"),
    entry(Verb::Suspend, Everywhere, &[Ctrl('z')], "", "Suspend; fg resumes"),
    entry(Verb::Quit, Everywhere, &[Char('q')], "", "Close the page, or quit; Ctrl-c always quits"),
    ]
};

/// What can be typed after `:`, as name, arguments and help.
#[rustfmt::skip]
pub const TYPED: &[(&str, &str, &str)] = &[
    ("ns", "NAME... or all", "Watch these namespaces"),
    ("ctx", "NAME", "Switch to another kube context"),
    ("investigate", "[NS/]KIND/NAME", "Investigate an object, healthy or not; -n NS works too"),
    ("act", "TYPE [NS/]KIND/NAME [ARG=VALUE...]", "Start an action of your own on any object"),
    ("workloads", "[TEXT]", "List the workloads, or those that match"),
    ("changes", "[TIME]", "List what changed in the last 24h, or in this long"),
    ("history", "[TEXT]", "Search past incidents"),
    ("diff", "[FILE]", "Rate a diff file, or the configured command's output"),
    ("lint", "PATH", "Add a project to Prompt lint"),
    ("theme", "NAME", "Change the theme"),
    ("stop", "", "Stop all acting"),
    ("arm", "", "Enable actions again"),
    ("lift", "[[NS/]KIND/NAME]", "Lift a workload's quarantine"),
    ("help", "", "All keys and commands"),
    ("quit", "", "Quit; :q is enough"),
];
